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
    let (sample, centre) = (b.system_value(SystemValue::SampleIndex), b.swizzle(position, 0..2));
    let offset = b.emit(Inst::new(Op::SamplePosition, Scalar::F32.times(2), [Value::NONE, sample]));
    let (moved, lanes) = (b.binary(Op::FAdd, centre, offset), b.type_of(position).lanes());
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
        let input = (inst.op == Op::LoadVarying).then(|| b.module.varying(inst.varying()))?;
        if !self.is_asked_for(input) {
            return None;
        }
        if is_sample_position(input) && inst.ty.scalar() == Scalar::F32 {
            let position = b.load_varying(inst.varying(), Value::NONE);
            return Some(move_to_sample(b, position));
        }
        let value = input.system_value.filter(|_| inst.ty == Type::I32)?;
        let base = b.parameter(base_of(value)?);
        if matches!(value, SystemValue::StartVertex | SystemValue::StartInstance) {
            return Some(base);
        }
        let number = b.load_varying(inst.varying(), Value::NONE);
        Some(b.binary(Op::ISub, number, base))
    }
}
