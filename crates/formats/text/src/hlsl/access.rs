//! Varyings, buffers, atomics and barriers.

use super::Emit;
use super::signature::{intrinsic, stream_suffix};
use crate::pieces::{Also, Typed, Variable, int, put, put_line, signed_if, swizzle};
use dxshift_interface::{ResourceKind, Side, Stage, SystemValue};
use dxshift_ir::{Barrier, Combine, Flags, Inst, Op, Scalar, Value, padded};

impl Emit<'_> {
    pub(super) fn access(&mut self, value: Value, inst: &Inst) {
        let [a, b, c, _] = inst.args;
        match inst.op {
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset => {
                self.load_varying(inst)
            }
            Op::LoadBuffer if self.resource(a).kind == ResourceKind::StructuredBuffer => {
                self.load_structured(value, inst)
            }
            Op::LoadBuffer if inst.ty.scalar().bits() == 32 => {
                let (words, count) = (
                    Typed(inst.ty.with_scalar(Scalar::I32), false),
                    ["", "2", "3", "4"][inst.ty.lanes() - 1],
                );
                self.reinterpret(words, self.typed(value), |p| {
                    put!(p, a, ".Load", count, "(", c);
                    p.status(value, inst);
                });
            }
            Op::LoadBuffer => put!(self, a, ".Load<", self.typed(value), ">(", c, ")"),
            Op::IncrementCounter => put!(self, a, ".IncrementCounter()"),
            Op::DecrementCounter => put!(self, a, ".DecrementCounter()"),
            Op::SamplePosition if a.is_some() => put!(self, a, ".GetSamplePosition(", int(b), ")"),
            Op::SamplePosition => put!(self, "GetRenderTargetSamplePosition(", int(b), ")"),
            Op::IsResident => put!(self, "CheckAccessFullyMapped(", Variable(a), "_status)"),
            Op::IsHelper => {
                self.need_model(6, 6);
                put!(self, "IsHelperLane()");
            }
            Op::Sample
            | Op::SampleLevel
            | Op::SampleGradient
            | Op::Gather
            | Op::Fetch
            | Op::QueryLevel => self.read_texture(value, inst),
            Op::RayProceed | Op::RayRead => self.read_query(inst),
            op => self.lack(op.name()),
        }
    }

    /// Closes the call of an access.
    pub(super) fn status(&mut self, value: Value, inst: &Inst) {
        if inst.flags().contains(Flags::SPARSE) {
            put!(self, ", ", Variable(value), "_status)")
        } else {
            put!(self, ")")
        }
    }

    /// Writes an instruction that is not an expression, or gives false.
    pub(super) fn effect(&mut self, value: Value, inst: &Inst) -> bool {
        let [a, b, c, d] = inst.args;
        match inst.op {
            Op::StoreVarying => {
                let (varying, count) =
                    (self.module.varying(inst.varying()), self.function[a].ty.lanes());
                self.indent();
                let lanes = self.varying(inst, Value::NONE);
                let (value, cut) =
                    (signed_if(varying.component.is_signed_integer(), a), swizzle(0, lanes, count));
                put!(
                    self,
                    swizzle(inst.first_lane(), count, lanes),
                    " = ",
                    if cut.is_empty() { value } else { value.tight() },
                    cut,
                    ";\n"
                );
            }
            Op::StoreBuffer if self.resource(a).kind == ResourceKind::StructuredBuffer => {
                self.store_structured(value, inst)
            }
            Op::IncrementCounter | Op::DecrementCounter if self.is_queue(a) => {
                self.take_element(value, inst)
            }
            Op::StoreBuffer if self.function[d].ty.scalar().bits() == 32 => {
                let ty = self.typed(d);
                self.indent();
                put!(self, a, ".Store", ["", "2", "3", "4"][ty.0.lanes() - 1], "(", c, ", ");
                self.reinterpret(ty, Typed(ty.0.with_scalar(Scalar::I32), false), |p| put!(p, d));
                put!(self, ");\n");
            }
            Op::StoreBuffer => put_line!(self, a, ".Store<", self.typed(d), ">(", c, ", ", d, ");"),
            Op::StoreTexel => {
                let index = self.function[a].imm as usize;
                let texel = signed_if(self.resources[index].is_signed, c);
                let lanes = swizzle(0, self.texel_lanes(index), self.function[c].ty.lanes());
                self.indent();
                self.texel(a, b, d);
                put!(
                    self,
                    " = ",
                    if lanes.is_empty() { texel } else { texel.tight() },
                    lanes,
                    ";\n"
                );
            }
            Op::Atomic | Op::AtomicBuffer | Op::AtomicTexel => self.atomic(value, inst),
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::BufferWords => {
                self.dimensions(value, inst)
            }
            Op::RayStart | Op::RayAbort | Op::RayCommit => self.steer_query(inst),
            Op::Barrier => self.barrier(Barrier::from_bits_truncate(inst.imm)),
            Op::EmitVertex => put_line!(
                self,
                "stream",
                stream_suffix(inst.imm as u8),
                ".Append(output",
                stream_suffix(inst.imm as u8),
                ");"
            ),
            Op::EndPrimitive if !self.has_struct(Side::Output, inst.imm as u8) => {}
            Op::EndPrimitive => {
                put_line!(self, "stream", stream_suffix(inst.imm as u8), ".RestartStrip();")
            }
            _ if inst.flags().contains(Flags::SPARSE) => {
                put_line!(self, "uint v", self.variables, "_status;");
                return false;
            }
            _ => return false,
        }
        true
    }

    /// Writes the place of a varying, and gives its lanes.
    fn varying(&mut self, inst: &Inst, vertex: Value) -> usize {
        let (id, varying) = (inst.varying(), self.module.varying(inst.varying()));
        let element = self.language.elements[id.side() as usize][id.index()].clone();
        if !self.is_parameter(id.side(), varying) {
            put!(self, id.side().name(), stream_suffix(varying.stream));
            match self.function.splat_bits(vertex) {
                Some(known) => put!(self, "[", known as u32, "]"),
                None if vertex.is_some() => put!(self, "[", vertex, "]"),
                None => {}
            }
            put!(self, ".");
        }
        put!(self, element.name);
        if let Some(row) = element.row {
            put!(self, "[", row, "]");
        }
        element.lanes
    }

    fn load_varying(&mut self, inst: &Inst) {
        let (varying, ty) = (self.module.varying(inst.varying()), inst.ty);
        if let Some(call) = intrinsic(varying) {
            return put!(self, call);
        }
        let is_legacy = self.is_legacy();
        let [before, after] = match varying.system_value {
            Some(SystemValue::IsFrontFace) if is_legacy => ["(", " > 0 ? -1 : 0)"],
            Some(SystemValue::IsFrontFace) => ["(", " ? 0xffffffffu : 0u)"],
            Some(SystemValue::DomainLocation)
                if self.language.elements[0][inst.varying().index()].lanes < ty.lanes() =>
            {
                ["float3(", ", 0.0)"]
            }
            // Direct3D 9 gives the corner of the pixel.
            Some(SystemValue::Position) if is_legacy => ["float4(", " + 0.5, 0.0, 1.0)"],
            _ if varying.min_precision.is_some() => {
                // DXC fails on a constructor here.
                put!(self, "((", Typed::of(varying.component, ty.lanes()));
                [")", ")"]
            }
            _ => ["", ""],
        };
        let function = match inst.op {
            Op::AtCentroid => "EvaluateAttributeCentroid(",
            Op::AtSample => "EvaluateAttributeAtSample(",
            Op::AtOffset => "EvaluateAttributeSnapped(",
            _ if self.stage() == Stage::Pixel && inst.args[0].is_some() => "GetAttributeAtVertex(",
            _ => "",
        };
        put!(self, before, function);
        let lanes =
            self.varying(inst, if function.is_empty() { inst.args[0] } else { Value::NONE });
        if !function.is_empty() {
            put!(self, Also(signed_if(inst.op == Op::AtOffset, inst.args[0])), ")");
        }
        put!(self, swizzle(0, ty.lanes(), lanes), after);
    }

    fn atomic(&mut self, value: Value, inst: &Inst) {
        let [a, b, c, d, e] = padded(self.function.operands(inst));
        let is_raw =
            inst.op == Op::AtomicBuffer && self.resource(a).kind == ResourceKind::RawBuffer;
        if is_raw {
            self.plan[value.index()].is_signed =
                matches!(inst.atomic(), Combine::SMin | Combine::SMax);
        }
        let (is_signed, is_wide) = (self.typed(value).1, inst.ty.scalar() == Scalar::I64);
        let name = self.atomic_name(inst, is_signed);
        if is_wide {
            self.need_model(6, 6);
        }
        self.reserve(value);
        self.indent();
        if is_raw {
            put!(self, a, ".");
        }
        put!(self, "Interlocked", name, if is_raw && is_wide { "64(" } else { "(" });
        match inst.op {
            Op::Atomic => self.element(inst),
            Op::AtomicTexel => self.texel(a, b, Value::NONE),
            _ if is_raw => put!(self, c),
            _ => self.atomic_member(value, inst),
        }
        let [operand, comparand] = match inst.op {
            Op::Atomic => [b, c],
            Op::AtomicTexel => [c, d],
            _ => [d, e],
        };
        put!(
            self,
            Also(signed_if(is_signed, comparand)),
            ", ",
            signed_if(is_signed, operand),
            ", ",
            Variable(value),
            ");\n"
        );
    }

    fn barrier(&mut self, barrier: Barrier) {
        let is_for_device = barrier.intersects(Barrier::DEVICE_MEMORY | Barrier::GROUP_MEMORY);
        let memory = match (
            is_for_device,
            barrier.contains(Barrier::SHARED_MEMORY) && self.stage() == Stage::Compute,
        ) {
            (true, true) => "All",
            (true, false) => "Device",
            (false, _) => "Group",
        };
        put_line!(
            self,
            memory,
            "MemoryBarrier",
            if barrier.contains(Barrier::THREADS) { "WithGroupSync();" } else { "();" }
        );
    }
}
