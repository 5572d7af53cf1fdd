//! `SV_Position` at the centroid. Only Direct3D has that, so for other targets it is computed.
//!
//! Section 3.5.5 of the Direct3D 11.3 Functional Specification puts the centroid of a partly
//! covered pixel at its first covered sample, and that of any other at its centre. Section 16.3.1
//! has z and w interpolated at the same place.

use crate::{Builder, Fineness, Inst, Module, Op, Pass, Scalar, Value, VaryingId};
use dxshift_interface::{Parameter, Result, Side, Stage, SystemValue, Varying};

/// Makes a pixel shader move a `centroid` position from the pixel's centre to its centroid.
///
/// The shader then reads [`Parameter::SampleCount`]; with one sample it moves nothing. A shader
/// that runs for each sample stays as it is, because it sees only that sample's coverage.
///
/// # Errors
/// If the builder has no source for the sample count that suits its target.
pub fn emulate_centroid_position(b: &mut Builder, module: Module) -> Result<Module> {
    let interface = &module.interface;
    if interface.stage != Stage::Pixel || interface.runs_per_sample() {
        return Ok(module);
    }
    let Some(index) = interface.inputs.iter().position(is_centroid_position) else {
        return Ok(module);
    };
    let position = VaryingId::new(Side::Input, index);
    if !module.main.insts().iter().any(|inst| loads(inst, position)) {
        return Ok(module);
    }
    b.rewrite(module, &mut Centroid { position, moved: Value::NONE })
}

fn is_centroid_position(input: &Varying) -> bool {
    input.system_value == Some(SystemValue::Position) && input.interpolation.is_centroid()
}

fn loads(inst: &Inst, varying: VaryingId) -> bool {
    inst.op == Op::LoadVarying && inst.varying() == varying
}

struct Centroid {
    position: VaryingId,
    /// What each load of the position gives from now on.
    moved: Value,
}

impl Pass for Centroid {
    /// The move takes derivatives, so it comes before any branch.
    fn begin(&mut self, b: &mut Builder, _is_patch_function: bool) {
        let centre = b.load_varying(self.position, Value::NONE);
        let samples = b.parameter(Parameter::SampleCount);
        if b.code().splat_bits(samples) == Some(1) {
            self.moved = centre;
            return;
        }
        let coverage = b.system_value(SystemValue::Coverage);
        let first_covered = b.unary(Op::LowestBit, coverage);
        let operands = [Value::NONE, first_covered];
        let offset = b.emit(Inst::new(Op::SamplePosition, Scalar::F32.times(2), operands));
        let is_partial = is_partly_covered(b, coverage, samples);
        let first_lane = b.module.varying(self.position).first_lane();
        let mut lanes = Vec::new();
        for lane in 0..b.type_of(centre).lanes() {
            let at_centre = b.extract(centre, lane);
            let at_sample = moved_by(b, offset, at_centre, first_lane + lane);
            // Choosing, and not adding zero, keeps a covered pixel's position bit for bit.
            lanes.push(b.select(is_partial, at_sample, at_centre));
        }
        self.moved = b.concatenate(&lanes);
    }

    fn visit(&mut self, _b: &mut Builder, inst: &Inst, _operands: &[Value]) -> Option<Value> {
        loads(inst, self.position).then_some(self.moved)
    }
}

/// Whether some samples are covered, but not all. A helper lane has none.
fn is_partly_covered(b: &mut Builder, coverage: Value, samples: Value) -> Value {
    let covered = b.unary(Op::CountBits, coverage);
    let has_some = b.binary_bits(Op::INe, coverage, 0);
    let lacks_some = b.binary(Op::ULt, covered, samples);
    b.binary(Op::And, has_some, lacks_some)
}

/// One lane of the position, at `offset` from the pixel's centre.
fn moved_by(b: &mut Builder, offset: Value, at_centre: Value, lane: usize) -> Value {
    match lane {
        0 | 1 => {
            let step = b.extract(offset, lane);
            b.binary(Op::FAdd, at_centre, step)
        }
        // Across a primitive, z is linear on the screen, and so is the reciprocal of w.
        2 => along_plane(b, offset, at_centre),
        _ => {
            let reciprocal = b.unary(Op::Reciprocal, at_centre);
            let moved = along_plane(b, offset, reciprocal);
            b.unary(Op::Reciprocal, moved)
        }
    }
}

/// A value that is linear on the screen, at `offset` from the pixel's centre.
fn along_plane(b: &mut Builder, offset: Value, at_centre: Value) -> Value {
    let slopes =
        [Op::DerivativeX, Op::DerivativeY].map(|op| b.derivative(op, Fineness::Any, at_centre));
    let gradient = b.concatenate(&slopes);
    let change = b.binary(Op::Dot, gradient, offset);
    b.binary(Op::FAdd, at_centre, change)
}

#[cfg(test)]
mod tests {
    use super::*;
    use dxshift_interface::{Interpolation, ParameterSource};

    static TARGET: crate::Lowering = crate::Lowering::new(crate::Exits::Any, &[Op::Parameter], &[]);

    /// Whether a shader that puts out its position reads the coverage after the pass.
    fn reads_coverage(interpolation: Interpolation, samples: f64, runs_per_sample: bool) -> bool {
        let mut b = Builder::default();
        let count = (Parameter::SampleCount, ParameterSource::Literal(vec![samples]));
        b.set_target(&TARGET, &[count].into());
        b.begin_module();
        b.module.interface.stage = Stage::Pixel;
        b.begin_function(0);
        let position = Varying::system(SystemValue::Position).with_interpolation(interpolation);
        let position = b.declare_varying(Side::Input, position);
        let target = b.system_varying(Side::Output, SystemValue::Target);
        if runs_per_sample {
            b.system_varying(Side::Input, SystemValue::SampleIndex);
        }
        let value = b.load_varying(position, Value::NONE);
        b.store_varying(target, 0, value, Value::NONE);
        b.ret();
        b.module.main = b.finish_function().unwrap();
        let module = b.finish_module();

        let module = emulate_centroid_position(&mut b, module).unwrap();
        let mut loads = module.main.insts().iter().filter(|inst| inst.loads_varying());
        loads.any(|load| module.varying(load.varying()).system_value == Some(SystemValue::Coverage))
    }

    #[test]
    fn only_a_centroid_among_several_samples_depends_on_the_coverage() {
        assert!(reads_coverage(Interpolation::NoPerspectiveCentroid, 4.0, false));
        assert!(!reads_coverage(Interpolation::NoPerspectiveCentroid, 1.0, false));
        assert!(!reads_coverage(Interpolation::NoPerspectiveCentroid, 4.0, true));
        assert!(!reads_coverage(Interpolation::NoPerspective, 4.0, false));
    }
}
