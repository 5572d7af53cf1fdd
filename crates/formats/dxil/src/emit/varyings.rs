//! Inputs, outputs, and the operations that belong to one stage.

use super::assembly::{F16, F32, I16, I32, VOID, type_of};
use super::signature::Place;
use super::{Emit, unsupported};
use crate::model::{Cast, TypeId, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{
    Domain, MinPrecision, Result, Side, Stage, SystemValue, bail, ensure, lanes_of,
};
use dxshift_ir::view::StoreVarying;
use dxshift_ir::{Barrier, Inst, Op, Value, VaryingId};
use smallvec::SmallVec;

impl Emit<'_> {
    fn place_of(&self, id: VaryingId) -> Option<Place> {
        self.signatures[id.side() as usize].places[id.index()]
    }

    /// The element's number, the row and the column of one lane, and the type that the signature
    /// gives it.
    fn address(&mut self, side: Side, place: Place, lane: usize) -> ([ValueId; 3], TypeId) {
        let element = &mut self.signatures[side as usize].elements[place.element];
        element.used |= 1 << lane;
        let ty = match element.min_precision {
            Some(MinPrecision::Float16 | MinPrecision::Float10) => F16,
            Some(_) => I16,
            None => type_of(element.component.into()),
        };
        (
            [
                self.out.int(place.element as u32),
                self.out.int(place.row),
                self.out.byte(lane as u8),
            ],
            ty,
        )
    }

    /// A system value that has an operation of its own, and whether that takes a lane.
    fn intrinsic_for(&self, value: SystemValue) -> Option<(Opcode, bool)> {
        Some(match value {
            SystemValue::DispatchThreadId => (Opcode::ThreadId, true),
            SystemValue::GroupId => (Opcode::GroupId, true),
            SystemValue::GroupThreadId => (Opcode::ThreadIdInGroup, true),
            SystemValue::DomainLocation => (Opcode::DomainLocation, true),
            SystemValue::GroupIndex => (Opcode::FlattenedThreadIdInGroup, false),
            SystemValue::OutputControlPointId => (Opcode::OutputControlPointID, false),
            SystemValue::GsInstanceId => (Opcode::GSInstanceID, false),
            SystemValue::PrimitiveId if self.module.interface.stage != Stage::Pixel => {
                (Opcode::PrimitiveID, false)
            }
            SystemValue::SampleIndex => (Opcode::SampleIndex, false),
            SystemValue::Coverage => (Opcode::Coverage, false),
            SystemValue::InnerCoverage => (Opcode::InnerCoverage, false),
            SystemValue::ViewId => (Opcode::ViewID, false),
            SystemValue::StartVertex => (Opcode::StartVertexLocation, false),
            SystemValue::StartInstance => (Opcode::StartInstanceLocation, false),
            SystemValue::WaveLaneIndex => (Opcode::WaveGetLaneIndex, false),
            SystemValue::WaveLaneCount => (Opcode::WaveGetLaneCount, false),
            _ => return None,
        })
    }

    fn load_system_value(&mut self, value: Value, opcode: Opcode, takes_lane: bool) {
        let ty = type_of(self.function[value].ty.scalar());
        let overload = if matches!(opcode, Opcode::WaveGetLaneIndex | Opcode::WaveGetLaneCount) {
            VOID
        } else {
            ty
        };
        let has_third = self.module.interface.execution.domain == Some(Domain::Triangle);
        self.each_lane(value, |emit, lane| {
            let out = &mut *emit.out;
            let lane = match opcode {
                // Only a triangle has a third coordinate.
                Opcode::DomainLocation if lane == 2 && !has_third => return out.constant(F32, 0),
                Opcode::DomainLocation => out.byte(lane as u8),
                _ => out.int(lane as u32),
            };
            let arguments: &[ValueId] = if takes_lane { &[lane] } else { &[] };
            out.call(opcode, overload, ty, arguments)
        });
    }

    /// The operation that loads an element, and its arguments after the address.
    fn loading(&mut self, inst: &Inst, can_evaluate: bool) -> Result<(Opcode, Vec<ValueId>)> {
        let vertex =
            if inst.op == Op::LoadVarying { inst.as_load_varying().vertex } else { Value::NONE };
        let is_pixel = self.module.interface.stage == Stage::Pixel;
        Ok(match (inst.op, inst.varying().side()) {
            (Op::AtCentroid, _) if can_evaluate => (Opcode::EvalCentroid, Vec::new()),
            (Op::AtSample, _) if can_evaluate => {
                (Opcode::EvalSampleIndex, vec![self.lane(inst.as_at_sample().sample, 0)])
            }
            (Op::AtOffset, _) if can_evaluate => {
                (Opcode::EvalSnapped, self.padded::<2>(inst.as_at_offset().offset, I32).to_vec())
            }
            (_, Side::Input) if is_pixel && vertex.is_some() => {
                let vertex = self.function.splat_bits(vertex).ok_or_else(|| unsupported(inst))?;
                (Opcode::AttributeAtVertex, vec![self.out.byte(vertex as u8)])
            }
            (_, Side::Input) => (Opcode::LoadInput, self.padded::<1>(vertex, I32).to_vec()),
            (_, Side::Patch) => (Opcode::LoadPatchConstant, Vec::new()),
            (_, Side::Output) => (Opcode::LoadOutputControlPoint, vec![self.lane(vertex, 0)]),
        })
    }

    pub(super) fn load_varying(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let id = inst.varying();
        let stage = self.module.interface.stage;
        let own = type_of(inst.ty.scalar());
        let varying = self.module.varying(id);
        let side = id.side();
        if let Some((opcode, takes_lane)) =
            varying.system_value.and_then(|value| self.intrinsic_for(value))
        {
            self.load_system_value(value, opcode, takes_lane);
            return Ok(());
        }
        let Some(place) = self.place_of(id) else {
            bail!(Unsupported, "DXIL has no {side} {varying} in {stage} shaders")
        };
        let mode = self.signatures[side as usize].elements[place.element].interpolation;
        let can_evaluate =
            mode.is_interpolated() && varying.system_value != Some(SystemValue::Position);
        let (opcode, further) = self.loading(inst, can_evaluate)?;
        self.each_lane(value, |emit, lane| {
            let (address, ty) = emit.address(side, place, lane);
            let mut arguments = SmallVec::<[ValueId; 5]>::from_slice(&address);
            arguments.extend_from_slice(&further);
            let loaded = emit.out.call(opcode, ty, ty, &arguments);
            match (varying.system_value, ty) {
                // DXIL promises only that a front face is not zero.
                (Some(SystemValue::IsFrontFace), I32) => {
                    let is_front = emit.is_not_zero(loaded);
                    let mask = emit.cast(Cast::SExt, is_front, I32);
                    emit.cast(Cast::Bitcast, mask, own)
                }
                (_, F16) => emit.cast(Cast::FpExt, loaded, own),
                (_, I16) if varying.component.is_signed_integer() => {
                    emit.cast(Cast::SExt, loaded, own)
                }
                (_, I16) => emit.cast(Cast::ZExt, loaded, own),
                _ => emit.cast(Cast::Bitcast, loaded, own),
            }
        });
        Ok(())
    }

    fn store_lane(
        &mut self,
        id: VaryingId,
        place: Place,
        lane: usize,
        scalar: ValueId,
        vertex: Option<ValueId>,
    ) {
        let (address, ty) = self.address(id.side(), place, lane);
        let scalar = match (self.out.module[scalar].ty, ty) {
            (F32, F16) => self.narrow(scalar),
            (_, I16) => self.cast(Cast::Trunc, scalar, ty),
            _ => self.cast(Cast::Bitcast, scalar, ty),
        };
        let opcode = match (id.side(), vertex) {
            (Side::Patch, None) => Opcode::StorePatchConstant,
            (Side::Patch, Some(_)) => Opcode::StorePrimitiveOutput,
            (_, None) => Opcode::StoreOutput,
            (_, Some(_)) => Opcode::StoreVertexOutput,
        };
        let mut arguments = SmallVec::<[ValueId; 5]>::from_slice(&address);
        arguments.push(scalar);
        arguments.extend(vertex);
        self.out.call(opcode, ty, VOID, &arguments);
    }

    pub(super) fn store_varying(&mut self, inst: &Inst) -> Result<()> {
        let StoreVarying { value, vertex } = inst.as_store_varying();
        let id = inst.varying();
        let is_size = self.module.varying(id).system_value == Some(SystemValue::PointSize);
        ensure!(
            !is_size || self.function.splat_bits(value) == Some(1_f32.to_bits().into()),
            Unsupported,
            "DXIL has no point size other than 1"
        );
        let Some(place) = self.place_of(id) else { return Ok(()) };
        let vertex = vertex.some().map(|vertex| self.lane(vertex, 0));
        for lane in 0..self.function[value].ty.lanes() {
            let scalar = self.lane(value, lane);
            self.store_lane(id, place, inst.first_lane() + lane, scalar, vertex);
        }
        Ok(())
    }

    /// The validator wants a store to each lane of each system value; those that the code lacks get
    /// zero.
    pub(super) fn complete_outputs(&mut self) {
        let side =
            if std::ptr::eq(self.function, &self.module.main) { Side::Output } else { Side::Patch };
        if self.module.interface.stage == Stage::Mesh {
            return;
        }
        for index in 0..self.module.interface.signature(side).len() {
            let id = VaryingId::new(side, index);
            let Some(place) = self.place_of(id) else { continue };
            let element = &self.signatures[side as usize].elements[place.element];
            if element.system_value.is_some_and(|value| value != SystemValue::Target) {
                let zero = self.out.constant(type_of(element.component.into()), 0);
                let missing =
                    ((1 << element.columns) - 1) & !self.survey.stored[side as usize][index];
                for lane in lanes_of(missing) {
                    self.store_lane(id, place, lane, zero, None);
                }
            }
        }
    }

    pub(super) fn stage_operation(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (opcode, arguments) = match inst.op {
            Op::Discard => (Opcode::Discard, vec![self.lane(inst.as_conditional().condition, 0)]),
            Op::EmitVertex => (Opcode::EmitStream, vec![self.out.byte(inst.stream() as u8)]),
            Op::EndPrimitive => (Opcode::CutStream, vec![self.out.byte(inst.stream() as u8)]),
            Op::Barrier => {
                // The validator takes one kind of fence on resources, and no barrier without a
                // fence.
                let mut barrier = inst.barrier();
                if barrier.contains(Barrier::DEVICE_MEMORY) {
                    barrier.remove(Barrier::GROUP_MEMORY);
                }
                if barrier == Barrier::THREADS {
                    barrier.insert(Barrier::SHARED_MEMORY);
                }
                (Opcode::Barrier, vec![self.out.int(barrier.bits())])
            }
            Op::Parameter => {
                // The lowering leaves only the sample count.
                self.lanes[value.index()][0] =
                    self.out.call(Opcode::RenderTargetGetSampleCount, VOID, I32, &[]);
                return Ok(());
            }
            Op::Clock => {
                let pair = self.out.dx_struct("twoi32", VOID, &[I32; 2]);
                let count = self.out.call(Opcode::CycleCounterLegacy, VOID, pair, &[]);
                self.each_lane(value, |emit, lane| emit.out.extract(count, lane, I32));
                return Ok(());
            }
            _ => return Err(unsupported(inst)),
        };
        self.out.call(opcode, VOID, VOID, &arguments);
        Ok(())
    }
}
