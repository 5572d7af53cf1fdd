//! Sampling. A sampler and its texture are one register.

use super::{Emit, Instruction};
use crate::declarations::SAMPLERS;
use crate::encode::{BIAS, PROJECT};
use crate::{ALPHA, COLOUR, Dimension, File, Opcode, first_lanes};
use dxshift_interface::{ResourceKind, Result, bail, ensure};
use dxshift_ir::view::Binary;
use dxshift_ir::{Inst, Lane, Op, TextureOperands, Value};
use dxshift_registers::{Kind, Modifier, Source, Traits, Vector};
use smallvec::{SmallVec, smallvec};

const VERTEX_SAMPLERS: u32 = 4;

/// One texture or sampler of the interface.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Element {
    /// The resource's place.
    pub place: usize,
    /// It is 0 unless that is an array.
    pub element: u32,
}

/// What a sample reads its place from.
struct Position {
    /// The coordinates, and then any reference.
    lanes: SmallVec<[Lane; 4]>,
    /// The level, the bias or the divisor, which goes in `w`.
    last: Option<Lane>,
}

/// What one `s` register samples.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sampler {
    pub dimension: Dimension,
    pub texture: Element,
    pub sampler: Element,
}

pub(super) type Samplers = [Option<Sampler>; SAMPLERS];

impl Emit<'_> {
    /// What a handle names, unless its index is computed.
    fn element(&self, handle: Value) -> Option<Element> {
        let inst = &self.function[handle];
        let element = match inst.as_handle().index.some() {
            Some(index) => self.function.splat_bits(index)? as u32,
            None => 0,
        };
        Some(Element { place: inst.resource(), element })
    }

    /// The number of the `s` register for an access.
    fn sampler(&mut self, access: &TextureOperands) -> Result<u32> {
        let profile = self.limits.profile;
        let (Some(texture), Some(sampler)) =
            (self.element(access.texture), self.element(access.sampler))
        else {
            bail!(Unsupported, "{profile} cannot index samplers")
        };
        let resources = &self.module.interface.resources;
        let dimension = match resources[texture.place].kind {
            ResourceKind::Texture1D | ResourceKind::Texture2D => Dimension::Flat,
            ResourceKind::Texture3D => Dimension::Volume,
            ResourceKind::TextureCube => Dimension::Cube,
            kind => bail!(Unsupported, "{profile} has no {kind}"),
        };
        let number = resources[sampler.place].register.index.saturating_add(sampler.element);
        let most = if self.limits.is_pixel() { SAMPLERS as u32 } else { VERTEX_SAMPLERS };
        ensure!(number < most, Unsupported, "{profile} has {most} samplers, and so no s{number}");
        let pair = Sampler { dimension, texture, sampler };
        let known = *self.registers.samplers[number as usize].get_or_insert(pair);
        ensure!(known == pair, Unsupported, "{profile} cannot use s{number} with two textures");
        Ok(number)
    }

    /// The position for `texldp`, if one computed number divides all these lanes.
    fn projection(&self, lanes: &[Lane]) -> Option<Position> {
        let mut position = Position { lanes: SmallVec::new(), last: None };
        for lane in lanes {
            let inst = &self.function[lane.value()];
            if inst.op != Op::FDiv {
                return None;
            }
            let Binary { left, right } = inst.as_binary();
            let divisor = self.function.lane(right, lane.index());
            let shared = *position.last.get_or_insert(divisor);
            if divisor != shared || self.function[divisor.value()].is_constant() {
                return None;
            }
            position.lanes.push(self.function.lane(left, lane.index()));
        }
        Some(position)
    }

    fn position_of(&self, access: &TextureOperands) -> Position {
        let function = self.function;
        // A texture of one dimension is sampled as one of two.
        let count = function[access.coordinate].ty.lanes();
        let mut lanes: SmallVec<[Lane; 4]> =
            (0..count.max(2)).map(|at| function.lane(access.coordinate, at % count)).collect();
        // A depth texture compares with the lane after the position, limited to its range.
        if access.reference.is_some() {
            let mut lane = function.lane(access.reference, 0);
            let inst = &function[lane.value()];
            if inst.op == Op::Saturate {
                lane = function.lane(inst.as_unary().operand, lane.index());
            }
            lanes.push(lane);
        }
        Position { lanes, last: access.level.some().map(|level| function.lane(level, 0)) }
    }

    /// The `t` register that these coordinates are, lane for lane. `ps_1_x` samples straight from
    /// it.
    fn coordinate_register(&mut self, lanes: &[Lane]) -> Result<Option<Vector>> {
        let value = lanes[0].value();
        let input = &self.function[value];
        let is_in_order = lanes.iter().enumerate().all(|(at, &lane)| lane == Lane::new(value, at));
        if input.op != Op::LoadVarying || !is_in_order {
            return Ok(None);
        }
        let port = self.port(input)?;
        if port.file != File::Texture {
            return Ok(None);
        }
        Ok(Some(Vector::register(self.register(port.file, port.number), 0, 4)))
    }

    pub(super) fn sample(&mut self, inst: &Inst) -> Result<Vector> {
        let function = self.function;
        let profile = self.limits.profile;
        let access = function.as_texture(inst);
        let number = self.sampler(&access)?;
        let has_offset = access.offset.is_some() && function.splat_bits(access.offset) != Some(0);
        ensure!(
            !has_offset && !access.clamp.is_some(),
            Unsupported,
            "{profile} samples without offsets and clamps"
        );
        let is_first_model = self.limits.version.major == 1;
        let (opcode, mut controls) = match inst.op {
            Op::Sample if !access.level.is_some() => (Opcode::Tex, 0),
            Op::Sample if !is_first_model => (Opcode::Tex, BIAS),
            Op::SampleLevel if self.limits.is_model_3() => (Opcode::TexLdL, 0),
            Op::SampleGradient if self.has_gradients() => (Opcode::TexLdD, 0),
            _ => return Err(self.unsupported(inst)),
        };
        let count = function[access.coordinate].ty.lanes();
        let mut position = self.position_of(&access);
        let has_room = position.lanes.len() < 4;
        ensure!(
            has_room || position.last.is_none(),
            Unsupported,
            "{profile} cannot compare with a cube at a level"
        );
        let may_project = opcode == Opcode::Tex && controls == 0 && has_room && !is_first_model;
        if may_project && let Some(projected) = self.projection(&position.lanes) {
            position = projected;
            controls = PROJECT;
        }
        let Position { lanes, last } = position;
        let mut positions = first_lanes(lanes.len());
        if last.is_some() {
            positions |= ALPHA;
        }
        let mut terms = Vector::from_fn(4, |at| match last {
            Some(last) if at == 3 => self.term(last),
            _ => self.term(lanes[at.min(lanes.len() - 1)]),
        });
        if is_first_model {
            if !access.reference.is_some()
                && let Some(register) = self.coordinate_register(&lanes[..count])?
            {
                terms = register;
            }
            positions = COLOUR;
        }
        let mut sources: SmallVec<[Source; 4]> = smallvec![self.position(terms, positions)];
        sources.push(Source::whole(Vector::register(self.register(File::Sampler, number), 0, 4)));
        for gradient in access.gradients().into_iter().filter_map(Value::some) {
            let terms = self.selector.vector(gradient).resized(4);
            sources.push(self.position(terms, first_lanes(count.max(2))));
        }
        let instruction =
            Instruction::new(opcode, Kind::Pure).with(Traits::WHOLE).controlled(controls);
        Ok(self.selector.result(instruction, 4, &sources).resized(inst.ty.lanes()))
    }

    /// A source that has these terms at these positions.
    fn position(&mut self, mut terms: Vector, positions: u8) -> Source {
        if !terms.is_uniform() || !terms[0].modifier.is_empty() {
            let home = self.selector.code.temp(false);
            self.selector.copy(Kind::Copy, home, positions, std::array::from_fn(|at| terms[at]));
            terms = Vector::register(home, 0, 4);
        }
        Source { positions, modifier: Modifier::empty(), ..Source::whole(terms) }
    }
}
