//! HLSL's answers to the printer's questions.

use super::{Emit, Hlsl, spelling};
use crate::constants::MemberRead;
use crate::language::{Abilities, Language, Spelling};
use crate::loops::Count;
use crate::names::Identifier;
use crate::operations::Form;
use crate::pieces::{Binding, Typed, put, put_line, uint};
use dxshift_interface::Parameter;
use dxshift_ir::{Flags, Inst, Lane, Op, Scalar, Type, Value};

impl Language for Hlsl {
    const NAME: &'static str = "HLSL";

    fn abilities(&self) -> Abilities {
        spelling::abilities(self.target)
    }

    fn spelling(&self) -> Spelling {
        spelling::spelling(self.target)
    }

    fn type_name(p: &mut Emit, ty: Typed) {
        put!(p, spelling::scalar_name(ty.scalar(), ty.is_signed || p.is_legacy()));
        if ty.lanes() > 1 {
            put!(p, ty.lanes());
        }
    }

    #[inline]
    fn need_scalar(p: &mut Emit, scalar: Scalar) {
        if matches!(scalar, Scalar::I16 | Scalar::F16) {
            p.language.has_16_bits = true;
            p.need_model(6, 2);
        }
    }

    fn bitcast_name(p: &mut Emit, _: Typed, to: Typed) {
        put!(p, spelling::bitcast_name(to));
    }

    fn special_float(p: &mut Emit, scalar: Scalar, bits: u64) {
        let low = bits as u32;
        let high = bits >> 32;
        match scalar {
            Scalar::F64 => put!(p, format_args!("asdouble({low:#x}u, {high:#x}u)")),
            // Direct3D 9 has no casts of bits.
            Scalar::F32 if p.is_legacy() => match f32::from_bits(low) {
                f32::INFINITY => put!(p, "1.#INF"),
                f32::NEG_INFINITY => put!(p, "-1.#INF"),
                number if number.is_nan() => p.lack("a NaN in Shader Model 3"),
                _ => put!(p, "0.0"),
            },
            _ => p.float_from_bits(scalar, bits),
        }
    }

    fn form(p: &mut Emit, op: Op, ty: Type) -> Option<Form> {
        spelling::form(p.language.target, op, ty)
    }

    #[inline]
    fn idiom(p: &mut Emit, value: Value, inst: &Inst, binding: Binding) -> bool {
        p.idiom(value, inst, binding)
    }

    fn access(p: &mut Emit, value: Value, inst: &Inst) {
        p.access(value, inst);
    }

    /// An access to a structured buffer names its element once for each member or word.
    fn repeats_operands(p: &Emit, inst: &Inst) -> bool {
        matches!(inst.op, Op::LoadBuffer | Op::StoreBuffer)
            && p.function.as_buffer_access(inst).element.is_some()
            && Self::member_type(p, inst).is_none()
    }

    fn non_uniform(_: &mut Emit) -> &'static str {
        "NonUniformResourceIndex"
    }

    fn built_in_parameter(parameter: Parameter) -> Option<&'static str> {
        (parameter == Parameter::SampleCount).then_some("GetRenderTargetSampleCount()")
    }

    /// A matrix is declared as one. Its subscript is a row, so a column is a swizzle of elements.
    fn select_in_member(p: &mut Emit, read: &MemberRead) {
        let Some(matrix) = read.field.matrix else { return p.select_in_rows(read) };
        if read.field.elements > 0 {
            put!(p, "[", read.row / matrix.rows, "]");
        }
        let vector = read.row % matrix.rows;
        if matrix.is_column_major {
            put!(p, ".");
            for lane in read.lanes() {
                put!(p, "_m", lane, vector);
            }
        } else {
            put!(p, "[", vector, "]");
            p.select_lanes(read.swizzle(), read.field.ty.lanes());
        }
    }

    fn member_type(p: &Emit, inst: &Inst) -> Option<Typed> {
        match &p.member_runs(inst)?[..] {
            [only] => Some(only.ty),
            _ => None,
        }
    }

    fn is_split(p: &Emit, inst: &Inst) -> bool {
        inst.flags().is_empty() && p.member_runs(inst).is_some_and(|runs| runs.len() > 1)
    }

    fn split_lanes(p: &mut Emit, lanes: &[Lane], ty: Typed) {
        p.load_members(lanes, ty);
    }

    fn statement(p: &mut Emit, value: Value, inst: &Inst) -> bool {
        p.effect(value, inst)
    }

    /// These give their results through parameters.
    fn is_statement(inst: &Inst) -> bool {
        use Op::*;
        matches!(inst.op, TextureSize | TextureLevels | TextureSamples | BufferWords)
            || inst.flags().contains(Flags::SPARSE)
    }

    fn leave(p: &mut Emit, is_last: bool) {
        match p.language.result {
            Some(result) => put_line!(p, "return ", result, ";"),
            None if is_last => {}
            None => put_line!(p, "return;"),
        }
    }

    fn discard(_: &mut Emit) -> &'static str {
        "discard;"
    }

    fn precise_qualifier(p: &mut Emit) -> &'static str {
        if p.is_legacy() { "" } else { "precise " }
    }

    fn branch_attribute(p: &mut Emit, opener: Value) -> &'static str {
        p.branch_attribute(opener)
    }

    fn loop_attribute(p: &mut Emit, opener: Value, count: Option<Count>) -> &'static str {
        p.loop_attribute(opener, count)
    }

    fn begin_table(p: &mut Emit, _: Typed) {
        put!(p, " = {");
    }

    fn declare_constant(p: &mut Emit, inst: &Inst, name: Identifier) {
        let default = uint(inst.as_spec_constant().default);
        put!(p, "uniform ", Typed::unsigned(inst.ty), " ", name, " = ", default, ";\n");
    }
}
