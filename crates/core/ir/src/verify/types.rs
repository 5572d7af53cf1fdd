//! The type of every operand and result, as the table of operations and the views demand them.

use crate::view::{Form, Rule};
use crate::{Combine, Effect, Function, Inst, Module, Op, RayProperty, Scalar, Shape, Type, Value};
use dxshift_interface::Resource;

/// One instruction, whose operands are in scope and whose immediate is valid.
pub(super) struct Typing<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub value: Value,
    pub inst: &'a Inst,
}

fn is_data(ty: Type) -> bool {
    let scalar = ty.scalar();
    scalar == Scalar::Bool || scalar.is_integer() || scalar.is_float()
}

fn width(ty: Type) -> u32 {
    ty.scalar().bits() * ty.lanes() as u32
}

impl Typing<'_> {
    pub fn check(&self) -> Result<(), String> {
        let Some((form, result)) = self.inst.op.signature() else {
            return if self.fits_shape() { Ok(()) } else { Err("the types do not fit".into()) };
        };
        if form == Form::List {
            if !self.fits_list() {
                return Err("the list of operands does not fit".into());
            }
        } else {
            self.check_operands(form)?;
        }
        if !self.meets(result, self.value) {
            return Err(format!("the result is no {result:?}"));
        }
        Ok(())
    }

    fn operands(&self) -> &[Value] {
        self.function.operands(self.inst)
    }

    fn operand_types(&self) -> impl Iterator<Item = Type> {
        self.operands().iter().map(|&operand| self.function[operand].ty)
    }

    fn first_type(&self) -> Type {
        self.operand_types().next().unwrap_or(Type::VOID)
    }

    /// The resource of an access. Its handle has been checked before any rule that asks for this.
    fn resource(&self) -> &Resource {
        self.module.resource(self.function, self.function.handle_of(self.inst))
    }

    fn check_operands(&self, form: Form) -> Result<(), String> {
        if self.operands().iter().skip(form.operands().len()).any(|operand| operand.is_some()) {
            return Err("it has too many operands".into());
        }
        for (position, &(name, rules)) in form.operands().iter().enumerate() {
            let operand = self.operands().get(position).copied().unwrap_or_default();
            if !rules.iter().any(|&rule| self.meets(rule, operand)) {
                return Err(format!("its {name} is no {:?}", rules[0]));
            }
        }
        Ok(())
    }

    fn fits_shape(&self) -> bool {
        let shape = self.inst.op.shape();
        let ty = self.inst.ty;
        let first = self.first_type();
        let has_count = Some(self.operands().len()) == shape.operand_count();
        if !has_count || !is_data(first) || self.operand_types().any(|other| other != first) {
            return false;
        }
        let is_test = ty == first.with_scalar(Scalar::Bool);
        match shape {
            Shape::Float(_) => ty == first && ty.scalar().is_float(),
            Shape::Integer(_) => ty == first && ty.scalar().is_integer(),
            Shape::Logic(_) => ty == first && !ty.scalar().is_float(),
            Shape::FloatTest(_) => is_test && first.scalar().is_float(),
            Shape::IntegerTest => is_test && !first.scalar().is_float(),
            Shape::Conversion => first.lanes() == ty.lanes() && self.converts(first.scalar()),
            Shape::Reduction(_) => {
                let is_boolean = matches!(self.inst.op, Op::Any | Op::All);
                let suits = if is_boolean { ty == Type::BOOL } else { ty.scalar().is_float() };
                suits && first.lane() == ty && first != ty
            }
            // The table gives each of these a view.
            Shape::Resource | Shape::Other => false,
        }
    }

    fn converts(&self, from: Scalar) -> bool {
        let to = self.inst.ty.scalar();
        match self.inst.op {
            Op::Mask => from == Scalar::Bool && to.is_integer(),
            Op::FloatToSint | Op::FloatToUint => from.is_float() && to.is_integer(),
            Op::SintToFloat | Op::UintToFloat => from.is_integer() && to.is_float(),
            Op::FloatResize => from.is_float() && to.is_float() && from != to,
            Op::SintResize | Op::UintResize => from.is_integer() && to.is_integer() && from != to,
            Op::PackHalf => (from, to) == (Scalar::F32, Scalar::I32),
            Op::UnpackHalf => (from, to) == (Scalar::I32, Scalar::F32),
            _ => false,
        }
    }

    fn fits_list(&self) -> bool {
        let function = self.function;
        let inst = self.inst;
        let feeds_results_after = |receiver: Value| {
            function.results(receiver).map(|result| function[result].ty).eq(self.operand_types())
        };
        match inst.op {
            Op::Compose => {
                let fits = |index: usize| {
                    let lane = inst.composed(index);
                    let source = &function[lane.value()];
                    source.op != Op::Compose
                        && source.ty.scalar() == inst.ty.scalar()
                        && lane.index() < source.ty.lanes()
                };
                self.operands().len() == inst.ty.lanes() && (0..inst.ty.lanes()).all(fits)
            }
            Op::Loop => feeds_results_after(self.value),
            Op::Continue => feeds_results_after(inst.partner()),
            Op::Exit => feeds_results_after(function[inst.partner()].partner()),
            _ => false,
        }
    }

    /// Whether an operand, or the instruction's own value, meets a rule.
    fn meets(&self, rule: Rule, value: Value) -> bool {
        let inst = self.inst;
        let ty = self.function[value].ty;
        let first = self.first_type();
        let is_absent = !value.is_some();
        match rule {
            Rule::Absent => is_absent,
            Rule::Void => ty == Type::VOID,
            Rule::Bool => ty == Type::BOOL,
            Rule::Uint => ty == Type::I32,
            Rule::Uint2 => ty == Scalar::I32.times(2),
            Rule::Uint3 => ty == Scalar::I32.times(3),
            Rule::Uint4 => ty == Scalar::I32.times(4),
            Rule::ConstantBool => ty == Type::BOOL && self.function[value].is_constant(),
            Rule::ConstantUint => ty == Type::I32 && self.function[value].is_constant(),
            Rule::Float => ty == Type::F32,
            Rule::Float2 => ty == Scalar::F32.times(2),
            Rule::Float3 => ty == Scalar::F32.times(3),
            Rule::Handle => ty == Type::HANDLE && self.function[value].op == Op::Handle,
            Rule::Data => is_data(ty),
            Rule::Word => is_data(ty) && ty.lanes() == 1 && ty != Type::BOOL,
            Rule::Result => ty == inst.ty,
            Rule::Same => ty == first,
            Rule::SameFloats => ty == first && ty.scalar().is_float(),
            Rule::SameWidth => is_data(ty) && ty != first && width(ty) == width(first),
            Rule::Conditions => ty == inst.ty.with_scalar(Scalar::Bool),
            Rule::Bools => ty == Type::BOOL || ty == first.with_scalar(Scalar::Bool),
            Rule::Varying => ty == self.module.varying_type(inst.varying()),
            Rule::Parameter => ty == Type::of_parameter(inst.parameter()),
            Rule::RayProperty => {
                let code = self.function[inst.as_ray_read().property].bits() as u32;
                RayProperty::from_code(code).is_some_and(|property| ty == property.ty())
            }
            Rule::Element => ty == self.module.objects[inst.object()].element,
            Rule::Row => ty.lanes() == 4 && ty.scalar().bits() == 32,
            Rule::Written => self.is_written(ty),
            Rule::Comparand => {
                let is_atomic = inst.op.effect() == Effect::Write && inst.ty != Type::VOID;
                let compares = is_atomic && inst.atomic() == Combine::CompareExchange;
                if compares { ty == inst.ty } else { is_absent }
            }
            Rule::Probed => ty == Type::VOID || ty == Type::F32 && first == Type::F32,
            Rule::Coordinate => self.is_coordinate(ty),
            Rule::Sampler if inst.op == Op::Fetch => is_absent,
            Rule::Sampler => self.meets(Rule::Handle, value),
            Rule::Level => match inst.op {
                Op::Sample => is_absent || ty == Type::F32,
                Op::SampleLevel => ty == Type::F32,
                Op::Fetch => is_absent || ty == Type::I32,
                _ => is_absent,
            },
            Rule::Offset => ty == Scalar::I32.times(self.resource().kind.dimensions()),
            Rule::Gradient if inst.op != Op::SampleGradient => is_absent,
            Rule::Gradient => ty == Scalar::F32.times(self.resource().kind.dimensions()),
            Rule::Texel => self.is_texel(ty),
            Rule::Size => ty == Scalar::I32.times(self.resource().kind.size_lanes()),
        }
    }

    fn is_written(&self, ty: Type) -> bool {
        let inst = self.inst;
        let is_part_of = |whole: Type| {
            ty.scalar() == whole.scalar() && inst.first_lane() + ty.lanes() <= whole.lanes()
        };
        match inst.op {
            Op::Load | Op::LoadBuffer | Op::LoadWord => ty == Type::VOID,
            Op::StoreVarying => is_part_of(self.module.varying_type(inst.varying())),
            Op::Store => is_part_of(self.module.objects[inst.object()].element),
            Op::StoreBuffer => is_data(ty),
            Op::StoreTexel => ty.scalar() == Scalar::from(self.resource().component),
            Op::StoreWord => is_data(ty) && ty.lanes() == 1,
            // An atomic gives back what its operand replaced.
            _ => ty == inst.ty,
        }
    }

    fn is_coordinate(&self, ty: Type) -> bool {
        let kind = self.resource().kind;
        let expected = match self.inst.op {
            Op::QueryLevel => Scalar::F32.times(kind.dimensions()),
            Op::Fetch | Op::StoreTexel | Op::AtomicTexel => {
                Scalar::I32.times(kind.coordinate_lanes())
            }
            _ => Scalar::F32.times(kind.coordinate_lanes()),
        };
        ty == expected
    }

    fn is_texel(&self, ty: Type) -> bool {
        let compares = self.function.as_texture(self.inst).reference.is_some();
        ty == Type::of_texel(self.inst.op, self.resource().component, compares)
    }
}
