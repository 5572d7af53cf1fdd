//! Varyings, buffers, atomics and barriers.

use super::Emit;
use super::signature::{intrinsic, stream_suffix};
use super::spelling::lanes_suffix;
use crate::pieces::{Also, Typed, Variable, int, put, put_line, signed_if, swizzle, uint};
use dxshift_interface::{ResourceKind, Side, Stage, SystemValue};
use dxshift_ir::view::{BufferAccess, SamplePosition, StoreTexel};
use dxshift_ir::{Barrier, Combine, Flags, Inst, Op, Scalar, Value};

impl Emit<'_> {
    fn is_structured(&self, access: &Inst) -> bool {
        self.resource(self.function.handle_of(access)).kind == ResourceKind::StructuredBuffer
    }

    pub(super) fn access(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            _ if inst.loads_varying() => self.load_varying(inst),
            Op::LoadBuffer if self.is_structured(inst) => self.load_structured(value, inst),
            Op::LoadBuffer => self.load_raw(value, inst),
            Op::IncrementCounter => put!(self, inst.as_on_resource().handle, ".IncrementCounter()"),
            Op::DecrementCounter => put!(self, inst.as_on_resource().handle, ".DecrementCounter()"),
            Op::SamplePosition => {
                let SamplePosition { handle, sample } = inst.as_sample_position();
                match handle.some() {
                    Some(texture) => put!(self, texture, ".GetSamplePosition(", int(sample), ")"),
                    None => put!(self, "GetRenderTargetSamplePosition(", int(sample), ")"),
                }
            }
            Op::IsResident => {
                put!(self, "CheckAccessFullyMapped(", Variable(inst.as_unary().operand), "_status)")
            }
            Op::DerivativeX | Op::DerivativeY => self.derivative(inst),
            Op::QuadReadLane | Op::QuadSwap => self.wave(value, inst),
            op if op.is_wave() => self.wave(value, inst),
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
            Op::RayProceed => put!(self, self.objects[inst.object()].name, ".Proceed()"),
            Op::RayRead => self.read_query(inst),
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
        match inst.op {
            Op::StoreVarying => self.store_varying(inst),
            Op::StoreBuffer if self.is_structured(inst) => self.store_structured(value, inst),
            Op::StoreBuffer => self.store_raw(self.function.as_buffer_access(inst)),
            Op::IncrementCounter | Op::DecrementCounter
                if self.is_queue(inst.as_on_resource().handle) =>
            {
                self.take_element(value, inst)
            }
            Op::StoreTexel => self.store_texel(inst.as_store_texel()),
            Op::Atomic | Op::AtomicBuffer | Op::AtomicTexel => self.atomic(value, inst),
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::BufferWords => {
                self.dimensions(value, inst)
            }
            Op::RayStart | Op::RayAbort | Op::RayCommit => self.steer_query(inst),
            Op::Barrier => self.barrier(inst.barrier()),
            Op::EmitVertex => {
                let suffix = stream_suffix(inst.stream() as u8);
                put_line!(self, "stream", suffix, ".Append(output", suffix, ");");
            }
            Op::EndPrimitive => {
                let stream = inst.stream() as u8;
                if self.has_struct(Side::Output, stream) {
                    put_line!(self, "stream", stream_suffix(stream), ".RestartStrip();");
                }
            }
            // The status is named after the variable that the printer declares next.
            _ if inst.flags().contains(Flags::SPARSE) => {
                put_line!(self, "uint v", self.variables, "_status;");
                return false;
            }
            _ => return false,
        }
        true
    }

    /// Before Shader Model 6.2 a raw buffer has only unsigned words, so the templates are kept for
    /// other widths.
    fn load_raw(&mut self, value: Value, inst: &Inst) {
        let BufferAccess { handle, offset, .. } = self.function.as_buffer_access(inst);
        let ty = self.typed(value);
        if ty.scalar().bits() != 32 {
            return put!(self, handle, ".Load<", ty, ">(", offset, ")");
        }
        let words = Typed::unsigned(inst.ty.with_scalar(Scalar::I32));
        self.reinterpret(words, ty, |p| {
            put!(p, handle, ".Load", lanes_suffix(ty.lanes()), "(", offset);
            p.status(value, inst);
        });
    }

    fn store_raw(&mut self, access: BufferAccess) {
        let BufferAccess { handle, offset, value, .. } = access;
        let ty = self.typed(value);
        if ty.scalar().bits() != 32 {
            return put_line!(self, handle, ".Store<", ty, ">(", offset, ", ", value, ");");
        }
        let words = Typed::unsigned(Scalar::I32.times(ty.lanes()));
        self.indent();
        put!(self, handle, ".Store", lanes_suffix(ty.lanes()), "(", offset, ", ");
        self.reinterpret(ty, words, |p| put!(p, value));
        put!(self, ");\n");
    }

    fn store_texel(&mut self, store: StoreTexel) {
        let StoreTexel { handle, coordinate, value, sample } = store;
        let index = self.function[handle].resource();
        let texel = signed_if(self.resources[index].is_signed, value);
        let cut = swizzle(0, self.texel_lanes(index), self.function[value].ty.lanes());
        self.indent();
        self.texel(handle, coordinate, sample);
        put!(self, " = ", texel.before(cut), cut, ";\n");
    }

    /// The member may have fewer lanes than the varying, as Direct3D 9's fog has, or more.
    fn store_varying(&mut self, inst: &Inst) {
        let value = inst.as_store_varying().value;
        let is_signed = self.module.varying(inst.varying()).component.is_signed_integer();
        let stored = self.function[value].ty.lanes();
        self.indent();
        let declared = self.varying(inst, Value::NONE);
        let cut = swizzle(0, declared, stored);
        put!(self, swizzle(inst.first_lane(), stored, declared));
        put!(self, " = ", signed_if(is_signed, value).before(cut), cut, ";\n");
    }

    /// Writes the place of a varying, and gives its lanes.
    fn varying(&mut self, inst: &Inst, vertex: Value) -> usize {
        let id = inst.varying();
        let varying = self.module.varying(inst.varying());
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
        let varying = self.module.varying(inst.varying());
        let ty = inst.ty;
        if let Some(call) = intrinsic(varying) {
            return put!(self, call);
        }
        let is_legacy = self.is_legacy();
        let [before, after] = match varying.system_value {
            Some(SystemValue::IsFrontFace) if is_legacy => ["(", " > 0 ? -1 : 0)"],
            Some(SystemValue::IsFrontFace) => ["(", " ? 0xffffffffu : 0u)"],
            Some(SystemValue::DomainLocation)
                if self.language.elements[Side::Input as usize][inst.varying().index()].lanes
                    < ty.lanes() =>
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
        put!(self, before);
        let lanes = self.evaluate_varying(inst);
        put!(self, swizzle(0, ty.lanes(), lanes), after);
    }

    /// Writes a varying at the place or vertex that a load asks for, and gives its lanes.
    fn evaluate_varying(&mut self, inst: &Inst) -> usize {
        let (function, argument) = match inst.op {
            Op::AtCentroid => ("EvaluateAttributeCentroid", uint(Value::NONE)),
            Op::AtSample => ("EvaluateAttributeAtSample", uint(inst.as_at_sample().sample)),
            Op::AtOffset => ("EvaluateAttributeSnapped", int(inst.as_at_offset().offset)),
            _ => {
                let vertex = inst.as_load_varying().vertex;
                if self.stage() != Stage::Pixel || !vertex.is_some() {
                    return self.varying(inst, vertex);
                }
                ("GetAttributeAtVertex", uint(vertex))
            }
        };
        put!(self, function, "(");
        let lanes = self.varying(inst, Value::NONE);
        put!(self, Also(argument), ")");
        lanes
    }

    fn atomic(&mut self, result: Value, inst: &Inst) {
        // On a raw buffer an atomic is a method, and its operand has the sign.
        let is_raw = inst.op == Op::AtomicBuffer && !self.is_structured(inst);
        if is_raw {
            self.plan[result.index()].is_signed =
                matches!(inst.atomic(), Combine::SMin | Combine::SMax);
        }
        let is_signed = self.typed(result).is_signed;
        let is_wide = inst.ty.scalar() == Scalar::I64;
        let name = self.atomic_name(inst, is_signed);
        if is_wide {
            self.need_model(6, 6);
        }
        self.reserve(result);
        self.indent();
        if is_raw {
            put!(self, self.function.handle_of(inst), ".");
        }
        put!(self, "Interlocked", name, if is_raw && is_wide { "64(" } else { "(" });
        let (value, comparand) = match inst.op {
            Op::Atomic => {
                let access = inst.as_object_access();
                self.element(inst);
                (access.value, access.comparand)
            }
            Op::AtomicTexel => {
                let access = inst.as_atomic_texel();
                self.texel(access.handle, access.coordinate, Value::NONE);
                (access.value, access.comparand)
            }
            _ => {
                let access = self.function.as_buffer_access(inst);
                if is_raw {
                    put!(self, access.offset);
                } else {
                    self.atomic_member(result, inst);
                }
                (access.value, access.comparand)
            }
        };
        put!(self, Also(signed_if(is_signed, comparand)), ", ", signed_if(is_signed, value));
        put!(self, ", ", Variable(result), ");\n");
    }

    fn barrier(&mut self, barrier: Barrier) {
        let orders_resources = barrier.intersects(Barrier::DEVICE_MEMORY | Barrier::GROUP_MEMORY);
        let orders_shared =
            barrier.contains(Barrier::SHARED_MEMORY) && self.stage() == Stage::Compute;
        let memory = match (orders_resources, orders_shared) {
            (true, true) => "All",
            (true, false) => "Device",
            (false, _) => "Group",
        };
        let wait = if barrier.contains(Barrier::THREADS) { "WithGroupSync" } else { "" };
        put_line!(self, memory, "MemoryBarrier", wait, "();");
    }
}
