//! The walk over a function's instructions.

use crate::sections::{put, result};
use crate::types::SMALL_INTEGERS;
use crate::wave::Quads;
use crate::{Emit, Vulkan};
use dxshift_interface::{Error, Result, error};
use dxshift_ir::{Barrier, Effect, Fineness, Inst, Op, Scalar, Shape, Type, Value};
use spirv::{Capability, Decoration, MemorySemantics, Op as Spv, Scope};

/// The error for an operation that SPIR-V, or this writer, does not have.
pub(crate) fn unsupported(inst: &Inst) -> Error {
    error!(Internal, "the SPIR-V writer has no form of {} on {}", inst.op.name(), inst.ty)
}

impl Emit<'_> {
    /// The id of a value. A constant is declared at its first use.
    #[inline]
    pub(crate) fn id(&mut self, value: Value) -> u32 {
        match self.w.ids[value.index()] {
            0 => self.declare_constant(value),
            id => id,
        }
    }

    #[inline(never)]
    fn declare_constant(&mut self, value: Value) -> u32 {
        let inst = &self.function[value];
        // The builder has merged equal constants already, so most need not be looked up again.
        let id = match (inst.op, inst.ty.scalar()) {
            (Op::Compose, _) => {
                let ([x, y, z, w], ty, id) = (inst.args, self.ty(inst.ty), self.w.out.id());
                match inst.ty.lanes() {
                    2 => put!(
                        self.w.out.globals,
                        Spv::ConstantComposite,
                        ty,
                        id,
                        self.id(x),
                        self.id(y)
                    ),
                    3 => put!(
                        self.w.out.globals,
                        Spv::ConstantComposite,
                        ty,
                        id,
                        self.id(x),
                        self.id(y),
                        self.id(z)
                    ),
                    _ => put!(
                        self.w.out.globals,
                        Spv::ConstantComposite,
                        ty,
                        id,
                        self.id(x),
                        self.id(y),
                        self.id(z),
                        self.id(w)
                    ),
                }
                id
            }
            // The writer asks for these itself, too.
            (_, Scalar::F32) if matches!(f32::from_bits(inst.bits() as u32), 0.0 | 1.0) => {
                self.w.out.constant(Scalar::F32, inst.bits())
            }
            (_, scalar)
                if scalar == Scalar::F32
                    || scalar == Scalar::I32 && inst.bits() >= SMALL_INTEGERS as u64 =>
            {
                let id = self.w.out.id();
                put!(self.w.out.globals, Spv::Constant, self.ty(inst.ty), id, inst.bits());
                id
            }
            (_, scalar) => self.w.out.constant(scalar, inst.bits()),
        };
        self.w.ids[value.index()] = id;
        id
    }

    #[inline]
    pub(crate) fn ty(&mut self, ty: Type) -> u32 {
        self.w.out.ty(ty)
    }

    pub(crate) fn code(&mut self) -> Result<()> {
        let insts = self.function.insts();
        self.w.ids.clear();
        self.w.ids.resize(insts.len(), 0);
        self.w.flow.reset();
        let mut value = Value(1);
        while let Some(inst) = insts.get(value.index()) {
            if inst.op.effect() == Effect::Control {
                value =
                    self.control(value, inst).map_err(|error| error.at(inst.origin as usize))?;
            } else if inst.op != Op::Nop && !inst.is_constant() {
                self.w.ids[value.index()] = self
                    .instruction(value, inst)
                    .map_err(|error| error.at(inst.origin as usize))?;
            }
            value.0 += 1;
        }
        Ok(())
    }

    /// Gives the id of the result, or 0 if there is none.
    #[inline]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<u32> {
        match inst.op {
            Op::Compose => return Ok(self.compose(inst)),
            Op::Handle => return self.load_descriptor(value),
            Op::LoadRow => return self.load_row(inst),
            Op::LoadWord | Op::StoreWord | Op::AtomicWord | Op::BufferWords => {
                return self.access_word(value, inst);
            }
            Op::IncrementCounter | Op::DecrementCounter => return self.count(inst),
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset => {
                return self.load_varying(inst);
            }
            Op::Load | Op::Store | Op::Atomic => return self.access_object(inst),
            Op::StoreVarying => self.store_varying(inst)?,
            Op::DerivativeX | Op::DerivativeY => return Ok(self.derivative(inst)),
            Op::IsResident => return Ok(self.is_resident(inst.args[0])),
            Op::SpecConstant => return Ok(self.specialization_constant(inst)),
            Op::Clock => {
                self.w.out.need_extended(Capability::ShaderClockKHR, "SPV_KHR_shader_clock", None);
                return Ok(result!(
                    self,
                    Spv::ReadClockKHR,
                    self.ty(inst.ty),
                    self.w.out.uint(Scope::Subgroup as u32)
                ));
            }
            Op::Barrier => self.barrier(Barrier::from_bits_truncate(inst.imm)),
            Op::Discard => self.discard(inst.args[0]),
            Op::EmitVertex | Op::EndPrimitive => self.emit_to_stream(inst),
            Op::SetMeshCounts | Op::StoreIndices | Op::DispatchMesh => self.mesh_operation(inst)?,
            Op::RayStart | Op::RayProceed | Op::RayAbort | Op::RayCommit | Op::RayRead => {
                return self.ray_query(inst);
            }
            op if op.effect() == Effect::Convergent => return self.wave(inst),
            op if op.shape() == Shape::Resource => return self.access_texture(value, inst),
            _ => return self.arithmetic(inst),
        }
        Ok(0)
    }

    fn compose(&mut self, inst: &Inst) -> u32 {
        let (function, ty, count) = (self.function, self.ty(inst.ty), inst.ty.lanes());
        let (first, width) = (inst.args[0], |value: Value| function[value].ty.lanes());
        if count == 1 {
            return result!(
                self,
                Spv::CompositeExtract,
                ty,
                self.id(first),
                inst.composed(0).index()
            );
        }
        let sources = &inst.args[..count];
        let second = sources.iter().copied().find(|&source| source != first).unwrap_or(first);
        let mut words = [0; 6];
        if width(first) > 1
            && width(second) > 1
            && sources.iter().all(|&source| source == first || source == second)
        {
            (words[0], words[1]) = (self.id(first), self.id(second));
            for (index, &source) in sources.iter().enumerate() {
                words[2 + index] = (inst.composed(index).index()
                    + if source == first { 0 } else { width(first) })
                    as u32;
            }
            return match (count, words) {
                (2, [a, b, x, y, ..]) => result!(self, Spv::VectorShuffle, ty, a, b, x, y),
                (3, [a, b, x, y, z, _]) => result!(self, Spv::VectorShuffle, ty, a, b, x, y, z),
                (_, [a, b, x, y, z, w]) => result!(self, Spv::VectorShuffle, ty, a, b, x, y, z, w),
            };
        }
        let (mut index, mut parts) = (0, 0);
        while index < count {
            let (source, lanes) = (sources[index], width(sources[index]));
            let is_whole = index + lanes <= count
                && (0..lanes)
                    .all(|at| inst.composed(index + at) == dxshift_ir::Lane::new(source, at));
            words[parts] = match is_whole {
                true => self.id(source),
                false => result!(
                    self,
                    Spv::CompositeExtract,
                    self.ty(inst.ty.lane()),
                    self.id(source),
                    inst.composed(index).index()
                ),
            };
            (index, parts) = (index + if is_whole { lanes } else { 1 }, parts + 1);
        }
        self.w.out.result_of(Spv::CompositeConstruct, ty, &words[..parts])
    }

    /// Lane `lane` of the value `id`, whose type is `ty`.
    pub(crate) fn extract(&mut self, id: u32, ty: Type, lane: usize) -> u32 {
        if ty.lanes() == 1 {
            id
        } else {
            result!(self, Spv::CompositeExtract, self.ty(ty.lane()), id, lane)
        }
    }

    /// The value of type `ty` whose lanes `lane_at` gives.
    pub(crate) fn construct(
        &mut self,
        ty: Type,
        mut lane_at: impl FnMut(&mut Self, usize) -> u32,
    ) -> u32 {
        let mut lanes = [0; 4];
        (0..ty.lanes()).for_each(|index| lanes[index] = lane_at(self, index));
        if ty.lanes() == 1 {
            return lanes[0];
        }
        let type_id = self.ty(ty);
        self.w.out.result_of(Spv::CompositeConstruct, type_id, &lanes[..ty.lanes()])
    }

    /// The value `id`, whose type has the id `from`, as the type with the id `to`.
    pub(crate) fn retype(&mut self, id: u32, from: u32, to: u32) -> u32 {
        if from == to { id } else { result!(self, Spv::Bitcast, to, id) }
    }

    fn derivative(&mut self, inst: &Inst) -> u32 {
        let forms = if inst.op == Op::DerivativeX {
            [Spv::DPdx, Spv::DPdxCoarse, Spv::DPdxFine]
        } else {
            [Spv::DPdy, Spv::DPdyCoarse, Spv::DPdyFine]
        };
        self.quads = Quads::Differentiated;
        if inst.imm != Fineness::Any as u32 {
            self.w.out.need(Capability::DerivativeControl);
        }
        result!(self, forms[inst.imm as usize], self.ty(inst.ty), self.id(inst.args[0]))
    }

    fn specialization_constant(&mut self, inst: &Inst) -> u32 {
        let (ty, default) = (self.ty(inst.ty), self.function[inst.args[0]].bits());
        self.w.out.intern(Spv::SpecConstant, inst.imm, &[ty], |out, id| {
            match inst.ty.scalar() {
                Scalar::Bool => {
                    put!(
                        out.globals,
                        if default != 0 { Spv::SpecConstantTrue } else { Spv::SpecConstantFalse },
                        ty,
                        id
                    )
                }
                _ => put!(out.globals, Spv::SpecConstant, ty, id, default),
            }
            out.decorate_with(id, Decoration::SpecId, inst.imm);
        })
    }

    fn barrier(&mut self, barrier: Barrier) {
        let orders_resources = barrier.intersects(Barrier::DEVICE_MEMORY | Barrier::GROUP_MEMORY);
        self.has_resource_barrier |= orders_resources;
        let mut semantics = MemorySemantics::empty();
        semantics
            .set(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY, orders_resources);
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, barrier.contains(Barrier::SHARED_MEMORY));
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, !semantics.is_empty());
        let scope =
            if barrier.contains(Barrier::DEVICE_MEMORY) { Scope::Device } else { Scope::Workgroup };
        let out = &mut self.w.out;
        let (scope, semantics) = (out.uint(scope as u32), out.uint(semantics.bits()));
        if barrier.contains(Barrier::THREADS) {
            put!(
                out.code,
                Spv::ControlBarrier,
                out.uint(Scope::Workgroup as u32),
                scope,
                semantics
            );
        } else {
            put!(out.code, Spv::MemoryBarrier, scope, semantics);
        }
    }

    fn discard(&mut self, condition: Value) {
        if self.job.options.discard_terminates {
            let condition = self.id(condition);
            return self.terminate_if(condition);
        }
        let extension = "SPV_EXT_demote_to_helper_invocation";
        self.w.out.need_extended(
            Capability::DemoteToHelperInvocation,
            extension,
            Some(Vulkan::V1_3),
        );
        let demote = |emit: &mut Self| put!(emit.w.out.code, Spv::DemoteToHelperInvocation);
        if self.function.splat_bits(condition) == Some(1) {
            return demote(self);
        }
        let condition = self.id(condition);
        self.only_if(condition, demote);
    }

    fn emit_to_stream(&mut self, inst: &Inst) {
        let emits = inst.op == Op::EmitVertex;
        if emits && inst.imm == u32::from(self.job.bindings.stream_output.rasterized_stream) {
            self.store_default_point_size();
        }
        let out = &mut self.w.out;
        if inst.imm == 0 {
            return put!(out.code, if emits { Spv::EmitVertex } else { Spv::EndPrimitive });
        }
        out.need(Capability::GeometryStreams);
        put!(
            out.code,
            if emits { Spv::EmitStreamVertex } else { Spv::EndStreamPrimitive },
            out.uint(inst.imm)
        );
    }
}
