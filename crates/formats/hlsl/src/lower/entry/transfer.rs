//! The code that reads an entry point's inputs and writes its outputs.

use super::ports::Ports;
use crate::fault::{Result, fault, require};
use crate::lower::Lower;
use crate::lower::signature::Wiring;
use crate::types::Base;
use dxshift_interface::{Stage, SystemValue, Variant};
use dxshift_ir::{Inst, Lane, Op, Scalar, Value, VaryingId};

impl Lower<'_> {
    /// One lane of an input, as a number of the type `base`.
    pub(in crate::lower) fn input(
        &mut self,
        id: VaryingId,
        lane: usize,
        base: Base,
        vertex: Value,
    ) -> Lane {
        let system = self.b.module.varying(id).system_value;
        let mut value = self.b.load_varying(id, vertex);
        let from =
            if self.b.type_of(value).scalar() == Scalar::F32 { Base::Float } else { Base::Uint };
        value = match system {
            Some(SystemValue::IsFrontFace)
                if base.is_float() || self.is_legacy() && base != Base::Bool =>
            {
                let is_front = self.b.reinterpret(value, Scalar::Bool);
                let [front, back] =
                    [1.0, -1.0].map(|sign| self.b.float(dxshift_ir::Type::F32, sign));
                self.b.select(is_front, front, back)
            }
            Some(SystemValue::Position) if self.is_legacy() => {
                let centre = self.b.constants(
                    Scalar::F32,
                    &[0.5_f32, 0.5, 0.0, 0.0].map(|it| it.to_bits().into()),
                );
                self.b.binary(Op::FSub, value, centre)
            }
            _ if self.is_legacy() && base != Base::Bool => value,
            _ => self.convert_value(value, from, base),
        };
        self.b.lane(value, lane.min(self.b.type_of(value).lanes() - 1))
    }

    pub(in crate::lower) fn vertex_input(
        &mut self,
        wiring: u32,
        vertex: Value,
        component: u32,
    ) -> Lane {
        let wires = &self.t.wirings[wiring as usize].wires;
        let own = component / wires.len() as u32;
        let (id, lane, base) = wires[component as usize % wires.len()];
        let vertex = if vertex.is_some() { vertex } else { self.b.uint(own) };
        let is_array = self.b.module.varying(id).register.is_some();
        self.input(id, lane, base, if is_array { vertex } else { Value::NONE })
    }

    pub(super) fn store_outputs(
        &mut self,
        wires: &[(VaryingId, usize, Base)],
        parts: &[Lane],
    ) -> Result<()> {
        self.warn_of_half_written(parts);
        let mut cells: Vec<_> = wires
            .iter()
            .zip(parts)
            .map(|(&(id, lane, base), &part)| (id.0, lane, base, part))
            .collect();
        cells.sort_unstable_by_key(|cell| (cell.0, cell.1));
        if parts.contains(&Lane::UNDEFINED) {
            self.warn(fault!(
                self.at,
                UnwrittenOutput,
                "an output value is not completely initialized"
            ));
        }
        for cell in cells.iter().filter(|cell| cell.3 == Lane::UNDEFINED && !self.is_legacy()) {
            let varying = self.b.module.varying(VaryingId(cell.0));
            let is_optional = matches!(varying.system_value, None | Some(SystemValue::Target));
            require!(
                is_optional,
                self.at,
                PartialSystemValue,
                "the system value {varying} must be written in full"
            );
        }
        // As with FXC, a lane that gets nothing is left alone.
        if !self.is_legacy() {
            cells.retain(|cell| cell.3 != Lane::UNDEFINED);
        }
        for element in cells.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1) {
            let id = VaryingId(element[0].0);
            let lanes = element.iter().map(|cell| cell.3).collect::<crate::lower::Parts>();
            let mut value = self.vector(&lanes, element[0].2);
            if self.is_legacy() {
                value = self.convert_value(value, element[0].2, Base::Float);
            }
            let mut value = self.b.reinterpret(value, self.b.module.varying_type(id).scalar());
            // A driver may take `[maxtessfactor]` as a promise, so the shader has to keep it.
            if let Some(most) = self.b.module.interface.execution.max_tess_factor
                && let Some(SystemValue::TessFactor | SystemValue::InsideTessFactor) =
                    self.b.module.varying(id).system_value
            {
                value = self.b.binary_float(Op::FMin, value, most.into());
            }
            self.b.store_varying(id, element[0].1, value, Value::NONE);
        }
        Ok(())
    }

    fn require_written(&self, parts: &[Lane]) -> Result<()> {
        require!(
            !parts.contains(&Lane::UNDEFINED),
            self.at,
            Uninitialized,
            "a variable is used without having been completely initialized"
        );
        Ok(())
    }

    /// Direct3D 9 profiles need all of an entry point's result, and level 9 all of a pixel's.
    pub(super) fn check_result(&self, parts: &[Lane]) -> Result<()> {
        if self.is_legacy() {
            return self.require_written(parts);
        }
        let is_level_9 = matches!(self.profile.variant, Variant::Level9(_));
        require!(
            !(is_level_9 && self.profile.stage == Stage::Pixel && parts.contains(&Lane::UNDEFINED)),
            self.at,
            UnwrittenParameter,
            "the entry point's return value is not completely initialized"
        );
        Ok(())
    }

    /// Carries out `[clipplanes]`.
    pub(super) fn store_clip_distances(
        &mut self,
        function: &crate::tree::Function,
        position: &[Lane],
        ports: &Ports,
    ) -> Result<()> {
        let Some(planes) =
            self.attribute(function, "clipplanes").filter(|_| !ports.distances.is_empty())
        else {
            return Ok(());
        };
        require!(position.len() == 4, planes.at, EntryAttribute, "clipplanes needs an SV_Position");
        let position = self.vector(position, Base::Float);
        let mut distances = Vec::new();
        for &plane in self.program.operands(planes.arguments) {
            let is_plane = self.program[plane]
                .ty
                .numeric()
                .is_some_and(|it| it.base == Base::Float && it.count() == 4);
            require!(is_plane, planes.at, EntryAttribute, "each of clipplanes must be a float4");
            let plane = self.value(plane)?;
            let distance = self.b.binary(Op::Dot, position, plane);
            distances.push(self.b.lane(distance, 0));
        }
        let wires: Vec<_> = ports
            .distances
            .iter()
            .map(|wire| (ports.elements[wire.element].id, wire.lane, wire.base))
            .collect();
        self.store_outputs(&wires, &distances)
    }

    /// `Append` on a stream, or `RestartStrip` if there is no vertex.
    pub(in crate::lower) fn emit_vertex(
        &mut self,
        stream: Lane,
        vertex: Option<&[Lane]>,
    ) -> Result<()> {
        let wiring = self.wiring_of(stream)?;
        let Wiring { wires, stream } = self.t.wirings[wiring as usize].clone();
        if let Some(parts) = vertex {
            self.require_written(parts)?;
            self.store_outputs(&wires, parts)?;
        }
        self.b.emit(
            Inst::new(
                if vertex.is_some() { Op::EmitVertex } else { Op::EndPrimitive },
                dxshift_ir::Type::VOID,
                [],
            )
            .with_stream(stream),
        );
        Ok(())
    }
}
