//! Inputs and outputs. An element of a signature is one varying for each of its rows.

use super::Lift;
use crate::model::ValueId;
use crate::opcode::Opcode;
use dxshift_interface::{
    Feature, Result, Side, Stage, SystemValue, Topology, ensure, error, lane_runs, limits,
};
use dxshift_ir::{Flags, Inst, Lane, Op, Scalar, Type, Value, VaryingId};
use std::ops::Range;

/// Lanes of one varying that wait to be stored together.
#[derive(Default)]
pub(super) struct PendingStore {
    target: Option<(VaryingId, Value)>,
    mask: u8,
    lanes: [Lane; 4],
}

/// What an access names of a signature.
struct Address {
    /// The varyings that it may reach.
    rows: Range<usize>,
    /// Which of them it reaches, if that is computed.
    row: Value,
    lane: usize,
}

impl Lift<'_> {
    /// Reads the first three arguments: the element, its row and its column.
    fn element(&mut self, side: Side) -> Result<Address> {
        let id = self.immediate(0)?;
        let lane = self.immediate(2)? as usize;
        let rows = self.entry.elements[side as usize].get(id as usize).cloned();
        let rows =
            rows.ok_or_else(|| error!(Invalid, "the {side} signature has no element {id}"))?;
        let varying = &self.b.module.interface.signature(side)[rows.start];
        ensure!(lane < varying.lanes(), Invalid, "{varying} has no lane {lane}");
        let row = self.integer(1)?;
        let Some(known) = self.b.code().lane_bits(row, 0) else {
            return Ok(Address { rows, row, lane });
        };
        // A constant row past the end reaches nothing.
        let rows = rows.clone().nth(known as usize).map_or(0..0, |index| index..index + 1);
        Ok(Address { rows, row: Value::NONE, lane })
    }

    /// The vertex in an argument, if the signature is an array of them.
    fn vertex(&mut self, side: Side, position: usize) -> Result<Value> {
        let Some(count) = self.b.module.interface.vertex_count(side) else {
            return Ok(Value::NONE);
        };
        let vertex = self.integer(position)?;
        let is_past_end =
            self.b.code().lane_bits(vertex, 0).is_some_and(|vertex| vertex >= count.into());
        Ok(if is_past_end { self.b.uint(0) } else { vertex })
    }

    pub(super) fn load_varying(&mut self, opcode: Opcode, result: ValueId) -> Result<Value> {
        let (side, stage) = match opcode {
            Opcode::LoadOutputControlPoint => (Side::Output, Some(Stage::Hull)),
            Opcode::LoadPatchConstant => (Side::Patch, None),
            Opcode::LoadInput => (Side::Input, None),
            _ => (Side::Input, Some(Stage::Pixel)),
        };
        let own_stage = self.b.module.interface.stage;
        ensure!(
            stage.is_none_or(|it| it == own_stage),
            Invalid,
            "a {own_stage} shader cannot use {}",
            opcode.name()
        );
        let (op, operand) = match opcode {
            Opcode::EvalCentroid => (Op::AtCentroid, Value::NONE),
            Opcode::EvalSampleIndex => (Op::AtSample, self.integer(3)?),
            Opcode::EvalSnapped => {
                let offset = self.vector(3, Scalar::I32.times(2))?;
                // Only four bits of each offset count, with their sign.
                let raised = self.b.binary_bits(Op::Shl, offset, 28);
                (Op::AtOffset, self.b.binary_bits(Op::SShr, raised, 28))
            }
            Opcode::AttributeAtVertex => {
                self.b.module.interface.features.insert(Feature::Barycentrics);
                let vertex = self.integer(3)?;
                (Op::LoadVarying, self.b.binary_bits(Op::UMin, vertex, 2))
            }
            _ => (Op::LoadVarying, self.vertex(side, 3)?),
        };
        let mut flags = Flags::empty();
        // A hull shader reads back the patch constants that it has stored.
        if (own_stage, side) == (Stage::Hull, Side::Patch) {
            self.flush_store();
            flags = Flags::MUTABLE;
        }
        let Address { rows, row, lane } = self.element(side)?;
        let scalar = self.result_scalar(result)?;
        let mut chosen = Value::NONE;
        for (step, index) in rows.enumerate() {
            let id = VaryingId::new(side, index);
            let load = Inst::new(op, self.b.module.varying_type(id), [operand])
                .with_varying(id)
                .with_flags(flags);
            let whole = self.b.emit(load);
            let value = self.b.extract(whole, lane);
            chosen = if step == 0 {
                value
            } else {
                let is_chosen = self.b.binary_bits(Op::IEq, row, step as u64);
                self.b.select(is_chosen, value, chosen)
            };
        }
        Ok(if chosen.is_some() {
            self.coerce(chosen, scalar, false)
        } else {
            self.b.constant(scalar, 0)
        })
    }

    pub(super) fn system_value(&mut self, system_value: SystemValue) -> Result<Value> {
        let whole = self.b.system_value(system_value);
        let lanes = self.b.type_of(whole).lanes();
        let lane = if lanes == 1 { 0 } else { self.immediate(0)? as usize };
        ensure!(lane < lanes, Invalid, "{system_value} has no lane {lane}");
        Ok(self.b.extract(whole, lane))
    }

    pub(super) fn store_varying(&mut self, opcode: Opcode) -> Result<Value> {
        let stage = self.b.module.interface.stage;
        let (side, is_allowed) = match opcode {
            Opcode::StoreOutput => (Side::Output, stage != Stage::Mesh),
            Opcode::StorePatchConstant => (Side::Patch, stage == Stage::Hull),
            Opcode::StoreVertexOutput => (Side::Output, stage == Stage::Mesh),
            _ => (Side::Patch, stage == Stage::Mesh),
        };
        ensure!(is_allowed, Invalid, "{stage} shaders cannot use {}", opcode.name());
        let Address { rows, row, lane } = self.element(side)?;
        let value = self.argument(3)?;
        let vertex = if stage == Stage::Mesh { self.vertex(side, 4)? } else { Value::NONE };
        for (step, index) in rows.enumerate() {
            let id = VaryingId::new(side, index);
            let component = self.b.module.varying(id).component;
            let value = self.with_sign(value, self.arguments[3], component.is_signed_integer());
            let value = self.coerce(value, component.into(), component.is_signed_integer());
            self.tables.stored.resize(self.tables.stored.len().max(id.0 as usize + 1), false);
            self.tables.stored[id.0 as usize] = true;
            if self.pending_store.target != Some((id, vertex)) || row.is_some() {
                self.flush_store();
            }
            if row.is_some() {
                let is_chosen = self.b.binary_bits(Op::IEq, row, step as u64);
                self.b.begin_if(is_chosen);
                self.b.store_varying(id, lane, value, vertex);
                self.b.end();
            } else {
                let pending = &mut self.pending_store;
                pending.target = Some((id, vertex));
                pending.lanes[lane] = self.b.lane(value, 0);
                pending.mask |= 1 << lane;
            }
        }
        Ok(Value::NONE)
    }

    #[inline]
    pub(super) fn flush_store(&mut self) {
        if let Some((id, vertex)) = self.pending_store.target.take() {
            for run in lane_runs(std::mem::take(&mut self.pending_store.mask)) {
                let value = self.b.compose(&self.pending_store.lanes[run.clone()]);
                self.b.store_varying(id, run.start, value, vertex);
            }
        }
    }

    /// Returns. The next stage may read an output that this one never writes, so the last return
    /// makes it exist.
    pub(super) fn leave(&mut self, is_last: bool) {
        self.flush_store();
        let stage = self.b.module.interface.stage;
        let side = if self.is_patch { Side::Patch } else { Side::Output };
        if is_last && !matches!(stage, Stage::Pixel | Stage::Mesh) {
            for index in 0..self.b.module.interface.signature(side).len() {
                let id = VaryingId::new(side, index);
                if self.tables.stored.get(id.0 as usize) != Some(&true)
                    && self.b.module.varying(id).system_value.is_none()
                {
                    let zero = self.b.splat(self.b.module.varying_type(id), 0);
                    self.b.store_varying(id, 0, zero, Value::NONE);
                }
            }
        }
        self.b.ret();
    }

    /// A hull shader without a control point function copies each input to the output at the same
    /// place.
    pub(super) fn pass_control_points(&mut self) -> Result<()> {
        let own = self.b.system_value(SystemValue::OutputControlPointId);
        for index in 0..self.b.module.interface.outputs.len() {
            let interface = &self.b.module.interface;
            let output = &self.b.module.interface.outputs[index];
            let place = |it: &dxshift_interface::Varying| (it.register, it.mask, it.component);
            let input = interface.inputs.iter().position(|input| place(input) == place(output));
            let input = input
                .ok_or_else(|| error!(Invalid, "no input matches the control point's {output}"))?;
            let value = self.b.load_varying(VaryingId::new(Side::Input, input), own);
            self.b.store_varying(VaryingId::new(Side::Output, index), 0, value, Value::NONE);
        }
        Ok(())
    }

    pub(super) fn emit_to_stream(&mut self, opcode: Opcode) -> Result<Value> {
        let stream = self.immediate(0)?;
        ensure!(stream < limits::STREAMS as u32, Invalid, "there is no stream {stream}");
        self.flush_store();
        if opcode != Opcode::CutStream {
            self.b.emit(Inst::new(Op::EmitVertex, Type::VOID, []).with_stream(stream));
        }
        if opcode != Opcode::EmitStream {
            self.b.emit(Inst::new(Op::EndPrimitive, Type::VOID, []).with_stream(stream));
        }
        Ok(Value::NONE)
    }

    pub(super) fn mesh_output(&mut self, opcode: Opcode) -> Result<Value> {
        let is_lines = self.b.module.interface.execution.topology == Some(Topology::LineList);
        let (op, lanes) = match opcode {
            Opcode::EmitIndices => (Op::StoreIndices, if is_lines { 2 } else { 3 }),
            _ => (Op::SetMeshCounts, 1),
        };
        let operands = [self.integer(0)?, self.vector(1, Scalar::I32.times(lanes))?];
        Ok(self.b.emit(Inst::new(op, Type::VOID, operands)))
    }
}
