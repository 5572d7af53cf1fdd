//! Sampling. A sampler and its texture are one register.

use super::{Emit, Instruction};
use crate::encode::{BIAS, PROJECT};
use crate::{Dimension, File, Opcode};
use dxshift_interface::{ResourceKind, Result, bail, ensure};
use dxshift_ir::{Inst, Lane, Op, TextureOperands, Value};
use dxshift_registers::{Kind, Modifier, Source, Term, Traits, Vector};
use smallvec::{SmallVec, smallvec};

/// What one `s` register samples.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sampler {
    pub dimension: Dimension,
    /// The places in the interface, each with the element if it is an array.
    pub texture: (usize, u32),
    pub sampler: (usize, u32),
}

pub(super) type Samplers = [Option<Sampler>; crate::declarations::SAMPLERS];

impl Emit<'_> {
    fn sampler(&mut self, access: &TextureOperands) -> Result<u32> {
        let (function, profile) = (self.function, self.limits.profile);
        let [texture, sampler] = [access.texture, access.sampler].map(|handle| {
            let element =
                function[handle].args[0].some().map_or(Some(0), |index| function.splat_bits(index));
            element.map(|element| (function[handle].imm as usize, element as u32))
        });
        let Some((texture, sampler)) = texture.zip(sampler) else {
            bail!(Unsupported, "{profile} cannot index samplers")
        };
        let resources = &self.module.interface.resources;
        let dimension = match resources[texture.0].kind {
            ResourceKind::Texture1D | ResourceKind::Texture2D => Dimension::Flat,
            ResourceKind::Texture3D => Dimension::Volume,
            ResourceKind::TextureCube => Dimension::Cube,
            kind => bail!(Unsupported, "{profile} has no {kind}"),
        };
        let (number, most) = (
            resources[sampler.0].register.index.saturating_add(sampler.1),
            if self.limits.is_pixel() { 16 } else { 4 },
        );
        ensure!(number < most, Unsupported, "{profile} has {most} samplers, and so no s{number}");
        let pair = Sampler { dimension, texture, sampler };
        let known = *self.registers.samplers[number as usize].get_or_insert(pair);
        ensure!(known == pair, Unsupported, "{profile} cannot use s{number} with two textures");
        Ok(number)
    }

    /// The dividends and the divisor, if one number divides all these lanes.
    fn projection(&self, lanes: &[Lane]) -> Option<(SmallVec<[Lane; 4]>, Lane)> {
        let part = |lane: &Lane, at: usize| {
            let inst = &self.function[lane.value()];
            (inst.op == Op::FDiv).then(|| self.function.lane(inst.args[at], lane.index()))
        };
        let divisor =
            part(&lanes[0], 1).filter(|divisor| !self.function[divisor.value()].is_constant())?;
        let dividends =
            lanes.iter().map(|lane| part(lane, 0).filter(|_| part(lane, 1) == Some(divisor)));
        Some((dividends.collect::<Option<_>>()?, divisor))
    }

    pub(super) fn sample(&mut self, inst: &Inst) -> Result<Vector> {
        let (function, profile) = (self.function, self.limits.profile);
        let access = TextureOperands::from_list(function.operands(inst));
        let number = self.sampler(&access)?;
        let has_offset = access.offset.is_some() && function.splat_bits(access.offset) != Some(0);
        ensure!(
            !has_offset && !access.clamp.is_some(),
            Unsupported,
            "{profile} samples without offsets and clamps"
        );
        let is_first_model = self.limits.version.major == 1;
        let (opcode, mut controls) = match inst.op {
            Op::Sample if !is_first_model || !access.level.is_some() => {
                (Opcode::Tex, if access.level.is_some() { BIAS } else { 0 })
            }
            Op::SampleLevel if self.limits.is_model_3() => (Opcode::TexLdL, 0),
            Op::SampleGradient if self.has_gradients() => (Opcode::TexLdD, 0),
            _ => return Err(self.unsupported(inst)),
        };
        let count = function[access.coordinate].ty.lanes();
        let mut lanes: SmallVec<[Lane; 4]> =
            (0..count.max(2)).map(|at| function.lane(access.coordinate, at % count)).collect();
        // A depth texture compares with the lane after the position, limited to its range.
        lanes.extend(access.reference.some().map(|reference| {
            let lane = function.lane(reference, 0);
            if function[lane.value()].op == Op::Saturate {
                function.lane(function[lane.value()].args[0], lane.index())
            } else {
                lane
            }
        }));
        let mut last = access.level.some().map(|level| function.lane(level, 0));
        ensure!(
            lanes.len() < 4 || last.is_none(),
            Unsupported,
            "{profile} cannot compare with a cube at a level"
        );
        if let Some((dividends, divisor)) = self.projection(&lanes).filter(|_| {
            (opcode, controls) == (Opcode::Tex, 0) && lanes.len() < 4 && !is_first_model
        }) {
            (lanes, last, controls) = (dividends, Some(divisor), PROJECT);
        }
        let mut positions = ((1 << lanes.len()) - 1) | u8::from(last.is_some()) << 3;
        let lane_at =
            |at: usize| last.filter(|_| at == 3).unwrap_or(lanes[at.min(lanes.len() - 1)]);
        let mut position =
            Vector::from_fn(4, |at| self.s.words(lane_at(at).value())[lane_at(at).index()]);
        if is_first_model {
            let input = &function[lanes[0].value()];
            let is_as_it_is = input.op == Op::LoadVarying
                && (0..count).all(|at| lanes[at] == Lane::new(lanes[0].value(), at));
            let port = is_as_it_is
                .then(|| self.port(input))
                .transpose()?
                .filter(|port| port.file == File::Texture && !access.reference.is_some());
            position = port.map_or(position, |port| {
                Vector::register(self.register(port.file, port.number), 0, 4)
            });
            positions = super::stages::COLOUR;
        }
        let mut sources: SmallVec<[Source; 4]> = smallvec![self.position(position, positions)];
        sources.push(Source::whole(Vector::register(self.register(File::Sampler, number), 0, 4)));
        for gradient in access.gradients().into_iter().filter_map(Value::some) {
            sources
                .push(self.position(self.s.vector(gradient).resized(4), (1 << count.max(2)) - 1));
        }
        let instruction =
            Instruction::new(opcode, Kind::Pure).with(Traits::WHOLE).controlled(controls);
        Ok(self.s.result(instruction, 4, &sources).resized(inst.ty.lanes()))
    }

    /// A source that has these terms at these positions.
    fn position(&mut self, terms: Vector, positions: u8) -> Source {
        let mut terms = terms;
        if !terms.is_uniform() || !terms[0].modifier.is_empty() {
            let (home, all): (_, [Term; 4]) =
                (self.s.code.temp(false), std::array::from_fn(|at| terms[at]));
            self.s.copy(Kind::Copy, home, positions, all);
            terms = Vector::register(home, 0, 4);
        }
        Source { positions, modifier: Modifier::empty(), ..Source::whole(terms) }
    }
}
