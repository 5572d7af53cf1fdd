//! The system values that WebGPU, Metal and OpenGL define differently, in terms of parameters.

use crate::{Builder, Inst, Module, Op, Pass, Scalar, Type, Value};
use dxshift_interface::{Parameter, Result, Stage, SystemValue, Varying};

/// Emulates those of these that are among `values`. Afterwards `VertexId` and `InstanceId` include
/// the draw's bases, nothing reads `StartVertex` and `StartInstance`, and only the pixel of
/// `Position` counts.
pub fn emulate_system_values(
    b: &mut Builder,
    module: Module,
    values: &[SystemValue],
) -> Result<Module> {
    let mut pass = Emulate { values };
    let is_affected = |input: &Varying| match module.interface.stage {
        _ if !pass.is_asked_for(input) => false,
        Stage::Vertex => input.system_value.and_then(base_of).is_some(),
        _ => is_sample_position(input),
    };
    if module.interface.inputs.iter().any(is_affected) {
        b.rewrite(module, &mut pass)
    } else {
        Ok(module)
    }
}

fn base_of(value: SystemValue) -> Option<Parameter> {
    match value {
        SystemValue::VertexId | SystemValue::StartVertex => Some(Parameter::FirstVertex),
        SystemValue::InstanceId | SystemValue::StartInstance => Some(Parameter::FirstInstance),
        _ => None,
    }
}

fn is_sample_position(input: &Varying) -> bool {
    input.system_value == Some(SystemValue::Position)
        && input.interpolation.is_per_sample()
        && input.mask & 3 == 3
}

fn move_to_sample(b: &mut Builder, position: Value) -> Value {
    let sample = b.system_value(SystemValue::SampleIndex);
    let centre = b.swizzle(position, 0..2);
    let offset = b.emit(Inst::new(Op::SamplePosition, Scalar::F32.times(2), [Value::NONE, sample]));
    let moved = b.binary(Op::FAdd, centre, offset);
    let lanes = b.type_of(position).lanes();
    let all: Vec<_> =
        (0..lanes).map(|lane| b.lane(if lane < 2 { moved } else { position }, lane)).collect();
    b.compose(&all)
}

struct Emulate<'a> {
    values: &'a [SystemValue],
}

impl Emulate<'_> {
    fn is_asked_for(&self, input: &Varying) -> bool {
        input.system_value.is_some_and(|value| self.values.contains(&value))
    }
}

impl Pass for Emulate<'_> {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, _: &[Value]) -> Option<Value> {
        if inst.op != Op::LoadVarying {
            return None;
        }
        let input = b.module.varying(inst.varying());
        if !self.is_asked_for(input) {
            return None;
        }
        if is_sample_position(input) && inst.ty.scalar() == Scalar::F32 {
            let position = b.load_varying(inst.varying(), Value::NONE);
            return Some(move_to_sample(b, position));
        }
        if inst.ty != Type::I32 {
            return None;
        }
        let value = input.system_value?;
        let base = b.parameter(base_of(value)?);
        if matches!(value, SystemValue::StartVertex | SystemValue::StartInstance) {
            return Some(base);
        }
        let number = b.load_varying(inst.varying(), Value::NONE);
        Some(b.binary(Op::ISub, number, base))
    }
}

/// For a target whose own base vertex is 0 in a draw without indices, as `gl_BaseVertex` is.
/// Wherever it is 0, [`Parameter::FirstVertex`] stands in for it.
pub fn complete_base_vertex(b: &mut Builder, module: Module) -> Result<Module> {
    let has_base =
        |input: &Varying| input.system_value.and_then(base_of) == Some(Parameter::FirstVertex);
    if module.interface.stage == Stage::Vertex && module.interface.inputs.iter().any(has_base) {
        b.rewrite(module, &mut CompleteBase)
    } else {
        Ok(module)
    }
}

struct CompleteBase;

impl Pass for CompleteBase {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, _: &[Value]) -> Option<Value> {
        if inst.op != Op::LoadVarying || inst.ty != Type::I32 {
            return None;
        }
        let correction = match b.module.varying(inst.varying()).system_value? {
            SystemValue::VertexId => Op::ISub,
            SystemValue::StartVertex => Op::IAdd,
            _ => return None,
        };
        let own_base = b.system_value(SystemValue::StartVertex);
        let is_unknown = b.binary_bits(Op::IEq, own_base, 0);
        let first = b.parameter(Parameter::FirstVertex);
        let zero = b.uint(0);
        let missing = b.select(is_unknown, first, zero);
        let number = b.load_varying(inst.varying(), Value::NONE);
        Some(b.binary(correction, number, missing))
    }
}
