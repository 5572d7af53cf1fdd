//! GLSL's answers to the printer's questions.

use super::{Emit, Feature, Glsl, spelling};
use crate::language::{Abilities, Language, Spelling};
use crate::names::Identifier;
use crate::operations::Form;
use crate::pieces::{Binding, Typed, put, put_line, signed_if, uint};
use dxshift_ir::view::Select;
use dxshift_ir::{Flags, Inst, Op, Scalar, Type, Value};

impl Language for Glsl {
    const NAME: &'static str = "GLSL";

    fn abilities(&self) -> Abilities {
        spelling::ABILITIES
    }

    fn spelling(&self) -> Spelling {
        spelling::SPELLING
    }

    fn type_name(p: &mut Emit, ty: Typed) {
        p.out.push_word(&spelling::TYPE_NAMES[ty.ty.index()][usize::from(ty.is_signed)]);
    }

    #[inline]
    fn need_scalar(p: &mut Emit, scalar: Scalar) {
        match scalar {
            Scalar::I16 | Scalar::F16 => p.need(Feature::Bits16),
            Scalar::I64 => p.need(Feature::Int64),
            Scalar::F64 => p.need(Feature::Doubles),
            _ => {}
        }
    }

    fn bitcast_name(p: &mut Emit, from: Typed, to: Typed) {
        put!(p, spelling::bitcast_name(from, to));
    }

    fn special_float(p: &mut Emit, scalar: Scalar, bits: u64) {
        if scalar != Scalar::F64 {
            return p.float_from_bits(scalar, bits);
        }
        // Two halves need no 64-bit integers.
        let low = bits as u32;
        let high = bits >> 32;
        put!(p, format_args!("packDouble2x32(uvec2({low:#x}u, {high:#x}u))"));
    }

    #[inline(always)]
    fn form(p: &mut Emit, op: Op, ty: Type) -> Option<Form> {
        let form = spelling::form(op, ty)?;
        if let Some(feature) = spelling::feature(op) {
            p.need(feature);
        }
        Some(form)
    }

    /// `?:` takes one condition, so a choice for each lane is `mix`.
    #[inline(always)]
    fn idiom(p: &mut Emit, value: Value, inst: &Inst, _: Binding) -> bool {
        let is_mix =
            inst.op == Op::Select && inst.ty.lanes() > 1 && !p.is_splat(inst.as_select().condition);
        if is_mix {
            p.mix(value, inst.as_select());
        }
        is_mix
    }

    #[inline(never)]
    fn access(p: &mut Emit, value: Value, inst: &Inst) {
        p.access(value, inst);
    }

    /// Some built-ins are arrays of scalars, which are accessed lane by lane.
    fn repeats_operands(p: &Emit, inst: &Inst) -> bool {
        match inst.op {
            Op::LoadVarying => true,
            Op::StoreVarying => p.module.varying(inst.varying()).system_value.is_some(),
            _ => false,
        }
    }

    fn non_uniform(p: &mut Emit) -> &'static str {
        p.need(Feature::NonUniform);
        "nonuniformEXT"
    }

    fn statement(p: &mut Emit, value: Value, inst: &Inst) -> bool {
        p.effect(value, inst)
    }

    fn is_statement(inst: &Inst) -> bool {
        inst.flags().contains(Flags::SPARSE)
    }

    fn leave(p: &mut Emit, is_last: bool) {
        if p.language.defers_discard {
            put_line!(p, "if (is_discarded) discard;");
        }
        if !is_last {
            put_line!(p, "return;");
        }
    }

    /// `discard` ends the invocation, which spoils its neighbours' derivatives.
    fn discard(p: &mut Emit) -> &'static str {
        if p.has(Feature::Demote) {
            p.need(Feature::Demote);
            "demote;"
        } else if p.language.defers_discard {
            "is_discarded = true;"
        } else {
            "discard;"
        }
    }

    fn precise_qualifier(p: &mut Emit) -> &'static str {
        p.need(Feature::Precise);
        "precise "
    }

    fn begin_table(p: &mut Emit, element: Typed) {
        put!(p, " = ", element, "[](");
    }

    /// OpenGL has no specialization constants, and in ES a uniform has no initializer.
    fn declare_constant(p: &mut Emit, inst: &Inst, name: Identifier) {
        if p.is_vulkan() {
            put!(p, "layout(constant_id = ", inst.spec_id(), ") const ");
        } else {
            put!(p, "uniform ");
        }
        put!(p, Typed::unsigned(inst.ty), " ", name);
        if p.has(Feature::Desktop) {
            put!(p, " = ", uint(inst.as_spec_constant().default));
        }
        put!(p, ";\n");
    }
}

impl Emit<'_> {
    #[inline(never)]
    fn mix(&mut self, value: Value, select: Select) {
        let Select { condition, if_true, if_false } = select;
        let ty = self.typed(value);
        if !ty.scalar().is_float() {
            self.need(Feature::IntegerMix);
        }
        put!(self, "mix(", signed_if(ty.is_signed, if_false), ", ");
        put!(self, signed_if(ty.is_signed, if_true), ", ", condition, ")");
    }
}
