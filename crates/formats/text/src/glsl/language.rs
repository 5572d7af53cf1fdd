//! GLSL's answers to the printer's questions.

use super::{Emit, Feature, Glsl, Version, spelling};
use crate::language::{Abilities, Language, Spelling};
use crate::loops::Count;
use crate::names::Identifier;
use crate::operations::Form;
use crate::pieces::{Binding, Typed, put, put_line, uint};
use dxshift_interface::SystemValue;
use dxshift_ir::{Flags, Hint, Inst, Op, Scalar, Type, Value};

impl Language for Glsl {
    const NAME: &'static str = "GLSL";

    fn abilities(&self) -> Abilities {
        // Desktop OpenGL accepts the qualifiers, and ignores them.
        let has_medium_precision = self.version == Version::Vulkan || self.version.is_es();
        Abilities { has_medium_precision, ..spelling::ABILITIES }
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

    #[inline(always)]
    fn idiom(p: &mut Emit, value: Value, inst: &Inst, _: Binding) -> bool {
        p.idiom(value, inst)
    }

    #[inline(never)]
    fn access(p: &mut Emit, value: Value, inst: &Inst) {
        p.access(value, inst);
    }

    /// Some built-ins are arrays of scalars, which are accessed lane by lane. Others are copied to a
    /// location.
    fn repeats_operands(p: &Emit, inst: &Inst) -> bool {
        use SystemValue::*;
        match inst.op {
            Op::LoadVarying => true,
            Op::StoreVarying => {
                let system_value = p.module.varying(inst.varying()).system_value;
                !matches!(system_value, None | Some(Position | Target))
            }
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

    fn branch_attribute(p: &mut Emit, opener: Value) -> &'static str {
        p.hint_attribute(opener, "[[dont_flatten]] ", "[[flatten]] ")
    }

    fn loop_attribute(p: &mut Emit, opener: Value, _: Option<Count>) -> &'static str {
        p.hint_attribute(opener, "[[dont_unroll]] ", "[[unroll]] ")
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
    /// One of two attributes, as the construct's hint says. OpenGL's drivers need not know them.
    fn hint_attribute(
        &mut self,
        opener: Value,
        keep: &'static str,
        straighten: &'static str,
    ) -> &'static str {
        let attribute = match self.function[opener].hint() {
            Hint::Keep if self.is_vulkan() => keep,
            Hint::Straighten if self.is_vulkan() => straighten,
            _ => return "",
        };
        self.need(Feature::Hints);
        attribute
    }
}
