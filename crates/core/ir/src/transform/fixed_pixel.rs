//! Fixed-function state in a pixel shader.

use super::held::Held;
use crate::{Builder, Inst, Lane, Module, Op, Pass, Scalar, Type, Value, VaryingId};
use dxshift_interface::{
    AlphaTest, FixedFunction, Fog, Interpolation, Parameter, Result, Side, SystemValue,
};
use std::f64::consts::LOG2_E;

pub(super) fn apply(b: &mut Builder, mut module: Module, state: &FixedFunction) -> Result<Module> {
    let interface = &mut module.interface;
    if state.flat_shading {
        for input in
            interface.inputs.iter_mut().filter(|input| input.semantic.eq_ignore_ascii_case("COLOR"))
        {
            input.interpolation = Interpolation::Constant;
        }
    }
    let fog = state.fog_in(interface);
    if fog.is_none() && state.alpha_test == AlphaTest::Always && !state.point_sprites {
        return Ok(module);
    }
    let fog_input =
        state.add_fog_varying(interface).map(|place| VaryingId::new(Side::Input, place));
    let colour = Held::find(&interface.outputs, |output| {
        (output.system_value, output.index) == (Some(SystemValue::Target), 0)
    });
    b.rewrite(module, &mut Pixel { state, fog, fog_input, colour })
}

struct Pixel<'a> {
    state: &'a FixedFunction,
    fog: Option<Fog>,
    fog_input: Option<VaryingId>,
    colour: Option<Held>,
}

impl Pixel<'_> {
    fn test_alpha(&self, b: &mut Builder, alpha: Value) {
        let reference = b.parameter(Parameter::AlphaReference);
        // Direct3D 9 compares in eight bits.
        let [alpha, reference] = [alpha, reference].map(|value| {
            let steps = b.binary_float(Op::FMul, value, 255.0);
            b.unary(Op::RoundEven, steps)
        });
        let function = match self.state.alpha_test {
            AlphaTest::Dynamic => b.parameter(Parameter::AlphaFunction),
            known => b.uint(known as u32),
        };
        // One less than the code has a bit for each of less, equal and greater.
        let bits = b.binary_bits(Op::ISub, function, 1);
        let mut passes = b.binary_bits(Op::IEq, function, AlphaTest::Always as u64);
        for (bit, op, left, right) in [
            (1, Op::FLt, alpha, reference),
            (2, Op::FEq, alpha, reference),
            (4, Op::FLt, reference, alpha),
        ] {
            let bit = b.binary_bits(Op::And, bits, bit);
            let counts = b.binary_bits(Op::INe, bit, 0);
            let holds = b.binary(op, left, right);
            let holds = b.binary(Op::And, counts, holds);
            passes = b.binary(Op::Or, passes, holds);
        }
        let fails = b.unary(Op::Not, passes);
        b.emit(Inst::new(Op::Discard, Type::VOID, [fails]));
    }

    fn distance(&self, b: &mut Builder) -> Value {
        let id = b.system_varying(Side::Input, SystemValue::Position);
        let input = b.module.varying(id);
        let lane = if self.state.fog_by_depth { 2 } else { 3 };
        let first = input.first_lane();
        let has_lane = input.span() & 1 << lane != 0;
        if has_lane {
            let position = b.load_varying(id, Value::NONE);
            return b.extract(position, lane - first);
        }
        let whole = b.declare_varying(
            Side::Input,
            dxshift_interface::Varying::system(SystemValue::Position),
        );
        let position = b.load_varying(whole, Value::NONE);
        b.extract(position, lane)
    }

    fn fog_factor(&self, b: &mut Builder, fog: Fog) -> Value {
        if let Some(input) = self.fog_input {
            let factor = b.load_varying(input, Value::NONE);
            return b.extract(factor, 0);
        }
        let distance = self.distance(b);
        if fog == Fog::Linear {
            let range = b.parameter(Parameter::FogRange);
            let start = b.extract(range, 0);
            let end = b.extract(range, 1);
            let left = b.binary(Op::FSub, end, distance);
            let length = b.binary(Op::FSub, end, start);
            return b.binary(Op::FDiv, left, length);
        }
        let density = b.parameter(Parameter::FogDensity);
        let depth = b.binary(Op::FMul, distance, density);
        let depth = if fog == Fog::Exp2 { b.binary(Op::FMul, depth, depth) } else { depth };
        let exponent = b.binary_float(Op::FMul, depth, -LOG2_E);
        b.unary(Op::Exp2, exponent)
    }

    fn blend_fog(&self, b: &mut Builder, colour: Held, fog: Fog) {
        // In this order NaN gives 1, which is no fog.
        let factor = self.fog_factor(b, fog);
        let factor = b.binary_float(Op::FMin, factor, 1.0);
        let factor = b.binary_float(Op::FMax, factor, 0.0);
        let one = b.float(Type::F32, 1.0);
        let rest = b.binary(Op::FSub, one, factor);
        let own = colour.read(b);
        let [own, mist] =
            [(b.swizzle(own, 0..3), factor), (b.parameter(Parameter::FogColour), rest)].map(
                |(colour, weight)| {
                    let weight = b.broadcast(weight, 3);
                    b.binary(Op::FMul, colour, weight)
                },
            );
        let blended = b.binary(Op::FAdd, own, mist);
        colour.replace(b, blended);
    }

    fn finish(&self, b: &mut Builder) {
        if self.state.alpha_test != AlphaTest::Always {
            let alpha = match self.colour {
                Some(colour) => colour.lane(b, 3),
                None => b.float(Type::F32, 1.0),
            };
            self.test_alpha(b, alpha);
        }
        if let Some((colour, fog)) = self.colour.zip(self.fog) {
            self.blend_fog(b, colour, fog);
        }
    }
}

impl Pass for Pixel<'_> {
    fn begin(&mut self, b: &mut Builder, _: bool) {
        if let Some(colour) = &mut self.colour {
            colour.declare(b);
        }
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        match inst.op {
            Op::StoreVarying => {
                if let Some(colour) = &self.colour {
                    colour.note(b, inst, operands);
                }
            }
            Op::Return => self.finish(b),
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset
                if self.state.point_sprites
                    && inst.ty.scalar() == Scalar::F32
                    && b.module
                        .varying(inst.varying())
                        .semantic
                        .eq_ignore_ascii_case("TEXCOORD") =>
            {
                let point = b.system_value(SystemValue::PointCoordinate);
                let lanes = [b.lane(point, 0), b.lane(point, 1), Lane::UNDEFINED, Lane::UNDEFINED];
                return Some(b.cast(&lanes[..inst.ty.lanes()], Scalar::F32));
            }
            _ => {}
        }
        None
    }
}
