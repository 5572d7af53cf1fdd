//! The walk over a function's instructions.

use crate::sections::{put, result};
use crate::types::SMALL_INTEGERS;
use crate::wave::Quads;
use crate::{Emit, Vulkan};
use dxshift_interface::{Error, Result, error};
use dxshift_ir::{Barrier, Effect, Fineness, Flags, Inst, Lane, Op, Scalar, Shape, Type, Value};
use spirv::{Capability, Decoration, MemorySemantics, Op as Spv, Scope};

/// The error for an operation that SPIR-V, or this writer, does not have.
pub(crate) fn unsupported(inst: &Inst) -> Error {
    error!(Internal, "the SPIR-V writer has no form of {} on {}", inst.op.name(), inst.ty)
}

/// The builder has merged equal constants already. Only those that the writer asks for itself,
/// too, and those of rare types, are looked up again.
fn needs_no_lookup(constant: &Inst) -> bool {
    match constant.ty.scalar() {
        Scalar::F32 => !matches!(f32::from_bits(constant.bits() as u32), 0.0 | 1.0),
        Scalar::I32 => constant.bits() >= SMALL_INTEGERS as u64,
        _ => false,
    }
}

impl Emit<'_> {
    /// The id of a value. A constant is declared at its first use.
    #[inline]
    pub(crate) fn id(&mut self, value: Value) -> u32 {
        match self.ids[value.index()] {
            0 => self.declare_constant(value),
            id => id,
        }
    }

    /// The id of an operand, or 0 if it is absent.
    #[inline]
    pub(crate) fn optional_id(&mut self, value: Value) -> u32 {
        if value.is_some() { self.id(value) } else { 0 }
    }

    /// The id of an integer operand, which is the constant 0 if it is absent.
    pub(crate) fn id_or_zero(&mut self, value: Value) -> u32 {
        if value.is_some() { self.id(value) } else { self.out.uint(0) }
    }

    #[inline(never)]
    fn declare_constant(&mut self, value: Value) -> u32 {
        let inst = &self.function[value];
        self.note_special_floats(inst);
        let id = if inst.op == Op::Compose {
            self.declare_vector(inst)
        } else if needs_no_lookup(inst) {
            let id = self.out.id();
            put!(self.out.globals, Spv::Constant, self.ty(inst.ty), id, inst.bits());
            id
        } else {
            self.out.constant(inst.ty.scalar(), inst.bits())
        };
        self.ids[value.index()] = id;
        id
    }

    fn declare_vector(&mut self, inst: &Inst) -> u32 {
        let ty = self.ty(inst.ty);
        let id = self.out.id();
        let mut lanes = [0; 4];
        for (lane, &operand) in lanes.iter_mut().zip(self.function.operands(inst)) {
            *lane = self.id(operand);
        }
        let [x, y, z, w] = lanes;
        match inst.ty.lanes() {
            2 => put!(self.out.globals, Spv::ConstantComposite, ty, id, x, y),
            3 => put!(self.out.globals, Spv::ConstantComposite, ty, id, x, y, z),
            _ => put!(self.out.globals, Spv::ConstantComposite, ty, id, x, y, z, w),
        }
        id
    }

    #[inline]
    pub(crate) fn ty(&mut self, ty: Type) -> u32 {
        self.out.ty(ty)
    }

    /// Writes the instructions of the current function.
    pub(crate) fn code(&mut self) -> Result<()> {
        let insts = self.function.insts();
        self.ids.clear();
        self.ids.resize(insts.len(), 0);
        self.flow.reset();
        self.module.find_position_code(self.function, self.feeds_position);
        let mut value = Value(1);
        while let Some(inst) = insts.get(value.index()) {
            if inst.op.effect() == Effect::Control {
                value =
                    self.control(value, inst).map_err(|error| error.at(inst.origin as usize))?;
            } else if inst.op != Op::Nop && !inst.is_constant() {
                let id = self
                    .instruction(value, inst)
                    .map_err(|error| error.at(inst.origin as usize))?;
                self.ids[value.index()] = id;
                if inst.flags().intersects(Flags::PRECISION) {
                    self.note_special_floats(inst);
                    if inst.flags().contains(Flags::MIN_PRECISION) {
                        self.relax(inst, id);
                    }
                }
            }
            value.0 += 1;
        }
        Ok(())
    }

    /// Lets the driver compute a float with 16 bits.
    ///
    /// Integers keep all theirs: the decoration would extend them by the sign of their type, and
    /// ours have none. A conversion's decoration would narrow its operand too.
    #[cold]
    pub(crate) fn relax(&mut self, inst: &Inst, id: u32) {
        let is_arithmetic = matches!(inst.op.shape(), Shape::Float(_) | Shape::Reduction(_));
        let is_texel = matches!(
            inst.op,
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::Fetch
        );
        if inst.ty.scalar() == Scalar::F32 && (is_arithmetic || is_texel || inst.op == Op::Select) {
            self.out.decorate(id, Decoration::RelaxedPrecision);
        }
    }

    /// Gives the id of the result, or 0 if there is none.
    #[inline(always)]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<u32> {
        match inst.op {
            Op::Compose => Ok(self.compose(inst)),
            Op::LoadRow => self.load_row(inst),
            Op::FAdd | Op::FSub | Op::FMad | Op::LegacyMad | Op::Dot | Op::LegacyDot
                if self.is_invariant(value, inst) =>
            {
                Ok(self.invariant_sum(value, inst))
            }
            op if op.effect() == Effect::Pure && op.shape() != Shape::Other || op == Op::Select => {
                self.arithmetic(inst)
            }
            _ => self.other_instruction(value, inst),
        }
    }

    #[inline(never)]
    fn other_instruction(&mut self, value: Value, inst: &Inst) -> Result<u32> {
        match inst.op {
            Op::Handle => return self.load_descriptor(value),
            Op::LoadWord | Op::StoreWord | Op::AtomicWord => {
                return self.access_word(value, inst);
            }
            Op::BufferWords => return self.buffer_words(inst.as_on_resource().handle),
            Op::IncrementCounter | Op::DecrementCounter => return self.count(inst),
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset => {
                return self.load_varying(inst);
            }
            Op::Load | Op::Store | Op::Atomic => return self.access_object(inst),
            Op::StoreVarying => self.store_varying(inst)?,
            Op::DerivativeX | Op::DerivativeY => return Ok(self.derivative(inst)),
            Op::IsResident => return Ok(self.is_resident(inst.as_unary().operand)),
            Op::SpecConstant => return Ok(self.specialization_constant(inst)),
            Op::Clock => {
                self.out.need_extended(Capability::ShaderClockKHR, "SPV_KHR_shader_clock", None);
                let ty = self.ty(inst.ty);
                let scope = self.out.uint(Scope::Subgroup as u32);
                return Ok(result!(self, Spv::ReadClockKHR, ty, scope));
            }
            Op::Barrier => self.barrier(inst.barrier()),
            Op::Discard => self.discard(inst.as_conditional().condition),
            Op::EmitVertex | Op::EndPrimitive => self.emit_to_stream(inst),
            Op::SetMeshCounts | Op::StoreIndices | Op::DispatchMesh => self.mesh_operation(inst)?,
            Op::RayStart | Op::RayProceed | Op::RayAbort | Op::RayCommit | Op::RayRead => {
                return self.ray_query(inst);
            }
            op if op.effect() == Effect::Convergent => return self.wave(inst),
            op if op.accesses_resource() => return self.access_texture(value, inst),
            _ => return self.arithmetic(inst),
        }
        Ok(0)
    }

    fn compose(&mut self, inst: &Inst) -> u32 {
        let function = self.function;
        let ty = self.ty(inst.ty);
        let sources = function.operands(inst);
        let first = sources[0];
        if sources.len() == 1 {
            let lane = inst.composed(0).index();
            return result!(self, Spv::CompositeExtract, ty, self.id(first), lane);
        }
        let second = sources.iter().copied().find(|&source| source != first).unwrap_or(first);
        let is_shuffle = function[first].ty.lanes() > 1
            && function[second].ty.lanes() > 1
            && sources.iter().all(|&source| source == first || source == second);
        if is_shuffle { self.shuffle(inst, ty, first, second) } else { self.concatenate(inst, ty) }
    }

    /// A `Compose` whose lanes all come from two vectors, which may be the same.
    fn shuffle(&mut self, inst: &Inst, ty: u32, first: Value, second: Value) -> u32 {
        // A shuffle numbers the lanes of its second vector after those of its first.
        let first_lanes = self.function[first].ty.lanes();
        let [x, y, z, w] = std::array::from_fn(|index| {
            let lane = inst.composed(index);
            if lane.value() == first { lane.index() } else { first_lanes + lane.index() }
        });
        let first = self.id(first);
        let second = self.id(second);
        match inst.ty.lanes() {
            2 => result!(self, Spv::VectorShuffle, ty, first, second, x, y),
            3 => result!(self, Spv::VectorShuffle, ty, first, second, x, y, z),
            _ => result!(self, Spv::VectorShuffle, ty, first, second, x, y, z, w),
        }
    }

    /// Any other `Compose`. A vector that it takes whole and in order is one part.
    fn concatenate(&mut self, inst: &Inst, ty: u32) -> u32 {
        let mut parts = [0; 4];
        let mut count = 0;
        let mut index = 0;
        while index < inst.ty.lanes() {
            let lane = inst.composed(index);
            let source = lane.value();
            let width = self.function[source].ty.lanes();
            let is_whole = index + width <= inst.ty.lanes()
                && (0..width).all(|at| inst.composed(index + at) == Lane::new(source, at));
            if is_whole {
                parts[count] = self.id(source);
                index += width;
            } else {
                let lane_type = self.ty(inst.ty.lane());
                parts[count] =
                    result!(self, Spv::CompositeExtract, lane_type, self.id(source), lane.index());
                index += 1;
            }
            count += 1;
        }
        self.out.result_of(Spv::CompositeConstruct, ty, &parts[..count])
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
        for (index, lane) in lanes[..ty.lanes()].iter_mut().enumerate() {
            *lane = lane_at(self, index);
        }
        if ty.lanes() == 1 {
            return lanes[0];
        }
        let type_id = self.ty(ty);
        self.out.result_of(Spv::CompositeConstruct, type_id, &lanes[..ty.lanes()])
    }

    /// The value `id`, whose type has the id `from`, as the type with the id `to`.
    pub(crate) fn retype(&mut self, id: u32, from: u32, to: u32) -> u32 {
        if from == to { id } else { result!(self, Spv::Bitcast, to, id) }
    }

    fn derivative(&mut self, inst: &Inst) -> u32 {
        let op = match (inst.op, inst.fineness()) {
            (Op::DerivativeX, Fineness::Any) => Spv::DPdx,
            (Op::DerivativeX, Fineness::Coarse) => Spv::DPdxCoarse,
            (Op::DerivativeX, Fineness::Fine) => Spv::DPdxFine,
            (_, Fineness::Any) => Spv::DPdy,
            (_, Fineness::Coarse) => Spv::DPdyCoarse,
            (_, Fineness::Fine) => Spv::DPdyFine,
        };
        self.quads = Quads::Differentiated;
        if inst.fineness() != Fineness::Any {
            self.out.need(Capability::DerivativeControl);
        }
        result!(self, op, self.ty(inst.ty), self.id(inst.as_unary().operand))
    }

    fn specialization_constant(&mut self, inst: &Inst) -> u32 {
        let ty = self.ty(inst.ty);
        let default = self.function[inst.as_spec_constant().default].bits();
        self.out.intern(Spv::SpecConstant, inst.spec_id(), &[ty], |out, id| {
            match inst.ty.scalar() {
                Scalar::Bool if default != 0 => put!(out.globals, Spv::SpecConstantTrue, ty, id),
                Scalar::Bool => put!(out.globals, Spv::SpecConstantFalse, ty, id),
                _ => put!(out.globals, Spv::SpecConstant, ty, id, default),
            }
            out.decorate_with(id, Decoration::SpecId, inst.spec_id());
        })
    }

    fn barrier(&mut self, barrier: Barrier) {
        let orders_resources = barrier.intersects(Barrier::DEVICE_MEMORY | Barrier::GROUP_MEMORY);
        self.has_resource_barrier |= orders_resources;
        let mut semantics = MemorySemantics::empty();
        semantics
            .set(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY, orders_resources);
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, barrier.contains(Barrier::SHARED_MEMORY));
        // Vulkan wants an order exactly if the barrier names some memory.
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, !semantics.is_empty());
        let scope =
            if barrier.contains(Barrier::DEVICE_MEMORY) { Scope::Device } else { Scope::Workgroup };
        let out = &mut self.out;
        let scope = out.uint(scope as u32);
        let semantics = out.uint(semantics.bits());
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
        self.out.need_extended(Capability::DemoteToHelperInvocation, extension, Some(Vulkan::V1_3));
        let demote = |emit: &mut Self| put!(emit.out.code, Spv::DemoteToHelperInvocation);
        if self.function.splat_bits(condition) == Some(1) {
            return demote(self);
        }
        let condition = self.id(condition);
        self.only_if(condition, demote);
    }

    fn emit_to_stream(&mut self, inst: &Inst) {
        let emits = inst.op == Op::EmitVertex;
        let stream = inst.stream();
        // Every output is undefined after a vertex is emitted, so each vertex gets its size anew.
        if emits && stream == u32::from(self.job.bindings.stream_output.rasterized_stream) {
            self.store_default_point_size();
        }
        if stream == 0 {
            put!(self.out.code, if emits { Spv::EmitVertex } else { Spv::EndPrimitive });
        } else {
            self.out.need(Capability::GeometryStreams);
            let op = if emits { Spv::EmitStreamVertex } else { Spv::EndStreamPrimitive };
            put!(self.out.code, op, self.out.uint(stream));
        }
    }
}
