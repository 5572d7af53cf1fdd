//! Varyings, arrays and resources, and the rules for which stage and resource each operation needs.

use super::Builder;
use crate::{
    Barrier, Combine, Effect, Flags, Inst, Object, Op, Scalar, Space, TextureOperands, Type, Value,
    VaryingId,
};
use dxshift_interface::{
    Guarantees, Parameter, Resource, ResourceKind, Result, Side, Stage, SystemValue, Varying,
    ensure, error, limits,
};

impl Builder {
    /// Adds an element to a signature.
    pub fn declare_varying(&mut self, side: Side, varying: Varying) -> VaryingId {
        let signature = self.module.interface.signature_mut(side);
        signature.push(varying);
        VaryingId::new(side, signature.len() - 1)
    }

    /// The element with this system value, which is added without a register if there is none.
    pub fn system_varying(&mut self, side: Side, value: SystemValue) -> VaryingId {
        match self
            .module
            .interface
            .signature(side)
            .iter()
            .position(|varying| varying.system_value == Some(value))
        {
            Some(index) => VaryingId::new(side, index),
            None => self.declare_varying(side, Varying::system(value)),
        }
    }

    /// Loads a system value that is not an array of vertices.
    pub fn system_value(&mut self, value: SystemValue) -> Value {
        let id = self.system_varying(Side::Input, value);
        self.load_varying(id, Value::NONE)
    }

    /// Loads a varying, at `vertex` if its signature is an array.
    pub fn load_varying(&mut self, id: VaryingId, vertex: Value) -> Value {
        self.emit(
            Inst::new(Op::LoadVarying, self.module.varying_type(id), [vertex]).with_varying(id),
        )
    }

    /// Stores `value` to a varying, from the varying's lane `first_lane` on.
    pub fn store_varying(&mut self, id: VaryingId, first_lane: usize, value: Value, vertex: Value) {
        self.emit(
            Inst::new(Op::StoreVarying, Type::VOID, [value, vertex])
                .with_target(id.0, first_lane as u32),
        );
    }

    /// A piece of pipeline state.
    pub fn parameter(&mut self, parameter: Parameter) -> Value {
        let ty = Type::of_parameter(parameter);
        self.emit(Inst::new(Op::Parameter, ty, []).with_imm(parameter as u32))
    }

    /// Adds an array and gives its index.
    pub fn declare_object(&mut self, object: Object) -> usize {
        if object.length > limits::ARRAY_ELEMENTS {
            self.refuse(error!(
                Limit,
                "an array has more than {} elements",
                limits::ARRAY_ELEMENTS
            ));
        }
        self.module.objects.push(object);
        self.last_declared(self.module.objects.len())
    }

    /// Adds a resource and gives its index.
    pub fn declare_resource(&mut self, resource: Resource) -> usize {
        self.module.interface.resources.push(resource);
        self.last_declared(self.module.interface.resources.len())
    }

    fn last_declared(&mut self, count: usize) -> usize {
        if count > limits::DECLARATIONS {
            self.refuse(error!(
                Limit,
                "more than {} resources or arrays are declared",
                limits::DECLARATIONS
            ));
        }
        count - 1
    }

    /// Whether `index` is known to lie past the end of an array.
    fn is_past_end(&self, object: usize, index: Value) -> bool {
        self.code.splat_bits(index).unwrap_or(0) >= self.module.objects[object].length.into()
    }

    /// [`Flags::INSIDE`] if a computed index needs no test against the end of an array.
    fn bounds_flag(&self, object: usize, index: Value) -> Flags {
        let Object { space, length, .. } = self.module.objects[object];
        let is_inside = matches!(space, Space::Local | Space::Constant)
            && !self.code[index].is_constant()
            && (self.guarantees().contains(Guarantees::ROBUST_ARRAYS)
                || self.integer_range(index).unsigned_high() < length);
        if is_inside { Flags::INSIDE } else { Flags::empty() }
    }

    /// Loads one element of an array.
    pub fn load(&mut self, object: usize, index: Value) -> Value {
        let Object { element, space, ref data, .. } = self.module.objects[object];
        // A constant needs a type, and any keeps the bits of an untyped element.
        let typed =
            if element.scalar() == Scalar::Untyped { Scalar::I32 } else { element.scalar() };
        if self.is_past_end(object, index) {
            return self.splat(element.with_scalar(typed), 0);
        }
        if let (Space::Constant, Some(row)) = (space, self.code.splat_bits(index)) {
            let mut bits = [0; 4];
            bits[..element.lanes()]
                .copy_from_slice(&data[row as usize * element.lanes()..][..element.lanes()]);
            return self.constants(typed, &bits[..element.lanes()]);
        }
        let mut flags = self.bounds_flag(object, index);
        flags.set(Flags::MUTABLE, space != Space::Constant);
        self.emit(Inst::new(Op::Load, element, [index]).with_object(object).with_flags(flags))
    }

    /// Stores `value` to one element of an array, from its lane `first_lane` on.
    pub fn store(&mut self, object: usize, index: Value, first_lane: usize, value: Value) {
        if !self.is_past_end(object, index) {
            let store = Inst::new(Op::Store, Type::VOID, [index, value])
                .with_target(object as u32, first_lane as u32)
                .with_flags(self.bounds_flag(object, index));
            let store = self.emit(store);
            if self.type_of(value).scalar() == Scalar::Untyped {
                self.draft.loose.push(store);
            }
        }
    }

    /// Changes one element of a shared array atomically, and gives its old value.
    pub fn atomic(
        &mut self,
        object: usize,
        index: Value,
        combine: Combine,
        value: Value,
        comparand: Value,
    ) -> Value {
        let ty = self.type_of(value);
        if self.is_past_end(object, index) {
            return self.splat(ty, 0);
        }
        self.emit(
            Inst::new(Op::Atomic, ty, [index, value, comparand])
                .with_object(object)
                .with_atomic(combine),
        )
    }

    /// A resource, or the element `index` of an array of them.
    #[inline]
    pub fn handle(&mut self, resource: usize, index: Value, non_uniform: bool) -> Value {
        match self.numbering.find_handle(resource) {
            Some(known) if !index.is_some() => known,
            _ => self.number_handle(resource, index, non_uniform),
        }
    }

    fn number_handle(&mut self, resource: usize, index: Value, non_uniform: bool) -> Value {
        let mut flags = Flags::empty();
        flags.set(Flags::MUTABLE, self.module.interface.resources[resource].is_writable());
        flags.set(
            Flags::NON_UNIFORM,
            non_uniform && index.is_some() && !self.code[index].is_constant(),
        );
        let inst = Inst::new(Op::Handle, Type::HANDLE, [index]).with_imm(resource as u32);
        let handle = self.number(inst.with_flags(flags));
        if !index.is_some() {
            self.numbering.note_handle(resource, handle);
        }
        handle
    }

    /// The resource that a handle names.
    #[inline]
    pub fn resource(&self, handle: Value) -> &Resource {
        self.module.resource(&self.code, handle)
    }

    /// Loads one row of a constant buffer as four lanes of `scalar`.
    #[inline]
    pub fn load_row(&mut self, handle: Value, row: Value, scalar: Scalar) -> Value {
        let inst = Inst::new(Op::LoadRow, scalar.times(4), [handle, row]);
        // Every target and stage has it, so only a wrong resource needs the checks of an access.
        let is_right = self.resource(handle).kind == ResourceKind::ConstantBuffer;
        if is_right { self.number(inst) } else { self.emit(inst) }
    }

    /// An operation that takes [`TextureOperands`]. Only a `Gather` has a channel other than 0.
    pub fn texture(
        &mut self,
        op: Op,
        flags: Flags,
        channel: u32,
        operands: &TextureOperands,
    ) -> Value {
        let component = self.resource(operands.texture).component;
        let ty = Type::of_texel(op, component, operands.reference.is_some());
        let inst = Inst::new(op, ty, []).with_imm(channel).with_flags(flags);
        let inst = self.with_operands(inst, &operands.to_list());
        self.emit(inst)
    }

    /// [`emit`](Self::emit) for everything that is not pure.
    pub(super) fn emit_access(&mut self, mut inst: Inst) -> Value {
        if inst.op.accesses_resource() {
            // An access to what can be written is as mutable as its handle.
            let handle = self.code.handle_of(&inst);
            inst = inst.with_flags(self.code[handle].flags() & Flags::MUTABLE);
        }
        if let Err(error) = self.check_stage(&inst).and_then(|()| self.check_resource(&inst)) {
            self.refuse(error);
        } else if self.lowering.lacks(&inst) {
            // An address needs all 32 bits, even where what it leads to does not.
            let outer = self.precision;
            self.precision.remove(Flags::NARROW);
            let value = self.expand_access(inst);
            self.precision = outer;
            return value;
        }
        match inst.effect() {
            Effect::ReadOnly | Effect::Derivative if inst.count() == Inst::POOLED => {
                self.number_pooled(inst)
            }
            Effect::ReadOnly | Effect::Derivative => self.number(inst),
            Effect::Write => {
                let value = self.append(inst);
                self.keep(value);
                value
            }
            _ => self.append(inst),
        }
    }

    #[inline]
    fn check_stage(&self, inst: &Inst) -> Result<()> {
        let stage = self.module.interface.stage;
        let allowed = match inst.op {
            Op::Discard | Op::AtCentroid | Op::AtSample | Op::AtOffset => stage == Stage::Pixel,
            Op::DerivativeX | Op::DerivativeY | Op::Sample | Op::QueryLevel => {
                let lacks = stage.has_thread_groups() && self.module.properties.lacks_group_quads;
                ensure!(
                    !lacks,
                    Unsupported,
                    "a {stage} shader cannot use {} before model 6",
                    inst.op.name()
                );
                stage == Stage::Pixel || stage.has_thread_groups()
            }
            Op::EmitVertex | Op::EndPrimitive => stage == Stage::Geometry,
            Op::Barrier => stage.has_thread_groups() || inst.barrier() == Barrier::DEVICE_MEMORY,
            Op::SetMeshCounts | Op::StoreIndices => stage == Stage::Mesh,
            Op::DispatchMesh => stage == Stage::Amplification,
            _ => true,
        };
        ensure!(allowed, Invalid, "{stage} shaders cannot use {}", inst.op.name());
        Ok(())
    }

    #[inline]
    fn check_resource(&mut self, inst: &Inst) -> Result<()> {
        if !inst.op.accesses_resource() {
            return Ok(());
        }
        let resource = self.resource(self.code.handle_of(inst));
        let kind = resource.kind;
        let writable = resource.is_writable();
        let fits = match inst.op {
            Op::LoadRow => kind == ResourceKind::ConstantBuffer,
            Op::LoadBuffer | Op::LoadWord | Op::BufferWords => kind.has_bytes(),
            Op::StoreBuffer | Op::StoreWord | Op::AtomicBuffer | Op::AtomicWord => {
                kind.has_bytes() && writable
            }
            Op::IncrementCounter | Op::DecrementCounter => writable,
            Op::StoreTexel => kind.has_texels() && writable,
            Op::AtomicTexel => {
                kind.has_texels()
                    && writable
                    && Scalar::from(resource.component) == inst.ty.scalar()
            }
            Op::Fetch => kind.has_texels() && !kind.is_cube(),
            Op::TextureSize => kind.has_texels(),
            Op::TextureLevels => kind.has_levels() && !writable,
            Op::TextureSamples => kind.is_multisampled(),
            _ => {
                let TextureOperands { sampler, reference, .. } = self.code.as_texture(inst);
                let can_gather = kind.dimensions() == 2 || kind.is_cube();
                let can_compare = kind != ResourceKind::Texture3D && resource.component.is_float();
                (kind.has_levels()
                    && !writable
                    && self.resource(sampler).kind == ResourceKind::Sampler)
                    && (inst.op != Op::Gather || can_gather)
                    && (!reference.is_some() || can_compare)
            }
        };
        ensure!(
            fits,
            Invalid,
            "{} cannot be used on the {kind} at {}",
            inst.op.name(),
            resource.register
        );
        Ok(())
    }
}
