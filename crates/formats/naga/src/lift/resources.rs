//! Global variables, and the registers of those that are bound.

use super::place::{Index, Place, Root};
use super::types::{self, Form};
use super::variables::{CHOSEN_AMONG, Keeping};
use super::{BindTarget, Lift, SamplerHeap, Term, image};
use dxshift_interface::{
    Register, RegisterClass, Resource, ResourceKind, Result, bail, ensure, error,
};
use dxshift_ir::{Barrier, Inst, Object, Op, Scalar, Space, Type, Value};
use naga::valid::FunctionInfo;
use naga::{AddressSpace, GlobalVariable, Handle, MemoryDecorations, StorageAccess, TypeInner};

/// The most that Direct3D allows.
const CONSTANT_BUFFER_BYTES: u32 = 65536;

#[derive(Clone, Copy)]
pub(super) enum Global {
    Unused,
    /// An index into the places.
    Memory(u32),
    Bound(usize, BindTarget),
    /// A sampler: the heap, the buffer of indices, and the binding's place in that.
    InHeap(usize, usize, BindTarget),
}

impl<'a> Lift<'a> {
    pub(super) fn declare_globals(&mut self, info: &FunctionInfo) -> Result<()> {
        let mut has_zeroed = false;
        for (handle, variable) in self.module.global_variables.iter() {
            let is_mesh_output =
                self.entry.mesh_info.as_ref().is_some_and(|mesh| mesh.output_variable == handle);
            let is_used = !info[handle].is_empty()
                || is_mesh_output
                || self.entry.task_payload == Some(handle);
            let origin = self
                .module
                .global_variables
                .get_span(handle)
                .to_range()
                .map_or(0, |range| range.start);
            let global =
                if is_used { self.declare_global(handle, variable) } else { Ok(Global::Unused) };
            self.globals.push(global.map_err(|error| error.at(origin))?);
            let is_zeroed = variable.space == AddressSpace::WorkGroup
                && !self.job.options.skip_workgroup_zeroing;
            if is_zeroed && let Some(place) = self.global_cells(handle) {
                self.zero(place)?;
                has_zeroed = true;
            }
        }
        if has_zeroed {
            self.barrier(Barrier::THREADS | Barrier::SHARED_MEMORY);
        }
        self.b.check()
    }

    fn declare_global(
        &mut self,
        handle: Handle<GlobalVariable>,
        variable: &'a GlobalVariable,
    ) -> Result<Global> {
        let name = variable.name.as_deref().unwrap_or_default();
        let place = match variable.space {
            AddressSpace::Private => self.declare_private(handle, name)?,
            AddressSpace::WorkGroup => {
                self.declare_cells(name, self.form(variable.ty)?, Keeping::In(Space::Shared))?
            }
            AddressSpace::TaskPayload => {
                let words = self.bytes(variable.ty).div_ceil(4);
                let object =
                    self.b.declare_object(Object::new(name, Space::Payload, Type::I32, words));
                Place::new(Root::Payload(object), self.form(variable.ty)?)
            }
            AddressSpace::Uniform
            | AddressSpace::Storage { .. }
            | AddressSpace::Handle
            | AddressSpace::Immediate => {
                return self.bind(variable);
            }
            space => bail!(Unsupported, "the address space {space:?} cannot be translated"),
        };
        self.places.push(place);
        Ok(Global::Memory(self.places.len() as u32 - 1))
    }

    fn declare_private(&mut self, handle: Handle<GlobalVariable>, name: &str) -> Result<Place<'a>> {
        let variable = &self.module.global_variables[handle];
        let form = self.form(variable.ty)?;
        let keeping = Keeping::Private(CHOSEN_AMONG, None);
        let Some(init) = variable.init else {
            let place = self.declare_cells(name, form, keeping)?;
            self.zero(place)?;
            return Ok(place);
        };
        let init = self.constant(init)?;
        // A variable that nothing writes can be a table.
        if self.written_globals.binary_search(&handle).is_err() {
            return self.spill(name, form, init);
        }
        let place = self.declare_cells(name, form, keeping)?;
        self.store(place, init)?;
        Ok(place)
    }

    fn bytes(&self, ty: Handle<naga::Type>) -> u32 {
        self.module.types[ty].inner.try_size(self.module.to_ctx()).unwrap_or(u32::MAX)
    }

    /// The type of one descriptor of a variable, and the length of its binding array if it is one.
    fn descriptors(&self, variable: &GlobalVariable) -> (Handle<naga::Type>, Option<Option<u32>>) {
        match self.module.types[variable.ty].inner {
            TypeInner::BindingArray { base, size } => {
                (base, Some(types::length(self.module, size)))
            }
            _ => (variable.ty, None),
        }
    }

    /// The first register space that no group has.
    pub(super) fn spare_space(&self) -> u32 {
        let globals = self.job.source.module.global_variables.iter();
        globals
            .filter_map(|(_, global)| Some(global.binding?.group.saturating_add(1)))
            .max()
            .unwrap_or(0)
    }

    fn target(&self, variable: &GlobalVariable, count: Option<u32>) -> Result<BindTarget> {
        let Some(own) = variable.binding else {
            let Register { space, index, .. } = self.immediates_register()?;
            return Ok(BindTarget { space, register: index, ..BindTarget::default() });
        };
        if let Some(&target) = self.job.options.binding_map.get(&(own.group, own.binding)) {
            return Ok(target);
        }
        // A binding array takes a register for each element. If those are taken, it moves to a
        // space of its own.
        let bindings = || {
            self.job.source.module.global_variables.iter().filter_map(|(_, global)| global.binding)
        };
        let is_covered = |other: naga::ResourceBinding| {
            other.group == own.group
                && other > own
                && count.is_none_or(|count| other.binding - own.binding < count)
        };
        let space = if count != Some(1) && bindings().any(is_covered) {
            self.spare_space()
                .saturating_add(1 + bindings().filter(|&other| other < own).count() as u32)
        } else {
            own.group
        };
        Ok(BindTarget { space, register: own.binding, ..BindTarget::default() })
    }

    fn bind(&mut self, variable: &GlobalVariable) -> Result<Global> {
        let (ty, array) = self.descriptors(variable);
        let new = |kind, class| Resource::new(kind, Register::new(class, 0));
        let mut resource = match (variable.space, &self.module.types[ty].inner) {
            (AddressSpace::Storage { access }, _)
                if access.intersects(StorageAccess::STORE | StorageAccess::ATOMIC) =>
            {
                let decorations = MemoryDecorations::COHERENT | MemoryDecorations::VOLATILE;
                let globally_coherent = variable.memory_decorations.intersects(decorations);
                new(ResourceKind::RawBuffer, RegisterClass::UnorderedAccess)
                    .with_globally_coherent(globally_coherent)
            }
            (AddressSpace::Storage { .. }, _) => {
                new(ResourceKind::RawBuffer, RegisterClass::ShaderResource)
            }
            (_, &TypeInner::Image { dim, arrayed, class }) => image::resource(dim, arrayed, class)?,
            (_, &TypeInner::Sampler { comparison }) => {
                new(ResourceKind::Sampler, RegisterClass::Sampler).with_comparison(comparison)
            }
            (_, TypeInner::AccelerationStructure { .. }) => {
                new(ResourceKind::AccelerationStructure, RegisterClass::ShaderResource)
            }
            _ => {
                let size = self.bytes(ty);
                ensure!(
                    size <= CONSTANT_BUFFER_BYTES,
                    Unsupported,
                    "a uniform buffer is larger than 64 KiB"
                );
                let size = size.next_multiple_of(16);
                new(ResourceKind::ConstantBuffer, RegisterClass::ConstantBuffer).with_size(size)
            }
        };
        let target = self.target(variable, array.unwrap_or(Some(1)))?;
        if resource.kind == ResourceKind::Sampler
            && let Some(heap) = &self.job.options.sampler_heap
        {
            let group = variable.binding.map_or(0, |binding| binding.group);
            let indices = heap.index_buffers.get(&group);
            let indices = *indices
                .ok_or_else(|| error!(Options, "group {group} has no buffer of sampler indices"))?;
            resource.register = if resource.comparison { heap.comparison } else { heap.standard };
            let samplers =
                self.shared_resource("samplers", resource.with_count(Some(SamplerHeap::LENGTH)));
            let indices = Resource::new(ResourceKind::StructuredBuffer, indices).with_size(4);
            return Ok(Global::InHeap(
                samplers,
                self.shared_resource("sampler_indices", indices),
                target,
            ));
        }
        resource.register.space = target.space;
        resource.register.index = target.register;
        resource.count = array.map_or(Some(1), |length| target.array_size.or(length));
        resource.name = variable.name.as_deref().unwrap_or_default().into();
        Ok(Global::Bound(self.b.declare_resource(resource), target))
    }

    /// Declares a resource that the pipeline supplies, unless its register is declared already.
    fn shared_resource(&mut self, name: &str, resource: Resource) -> usize {
        let resources = &mut self.b.module.interface.resources;
        let Some(index) = resources.iter().position(|known| known.register == resource.register)
        else {
            return self.b.declare_resource(resource.with_name(name.into()));
        };
        resources[index].size = resources[index].size.max(resource.size);
        index
    }

    /// Integers from a constant buffer that the pipeline supplies.
    pub(super) fn supplied(
        &mut self,
        name: &str,
        register: Register,
        first: u32,
        lanes: usize,
    ) -> Value {
        let offset = first.min(CONSTANT_BUFFER_BYTES / 4 - 1) * 4;
        let ty = Scalar::I32.times(lanes);
        let size = (offset + 4 * lanes as u32).next_multiple_of(16);
        let buffer = self.shared_resource(
            name,
            Resource::new(ResourceKind::ConstantBuffer, register).with_size(size),
        );
        let root = Root::Uniform(self.b.handle(buffer, Value::NONE, false));
        self.load_bytes(Place { offset, ..Place::new(root, Form::Leaf(ty)) }, ty)
    }

    /// The place of a global that is not bound.
    pub(super) fn global_cells(&self, global: Handle<GlobalVariable>) -> Option<Place<'a>> {
        let Global::Memory(place) = self.globals[global.index()] else { return None };
        Some(self.places[place as usize])
    }

    pub(super) fn global(&mut self, global: Handle<GlobalVariable>) -> Result<Term> {
        let variable = &self.module.global_variables[global];
        match self.globals[global.index()] {
            Global::Memory(place) => Ok(Term::Place(place)),
            Global::Bound(..)
                if variable.space != AddressSpace::Handle
                    && self.descriptors(variable).1.is_none() =>
            {
                self.descriptor(global, None, false)
            }
            _ => Ok(Term::Resource(global)),
        }
    }

    /// The handle of a texture or sampler, or the place of a buffer.
    pub(super) fn descriptor(
        &mut self,
        global: Handle<GlobalVariable>,
        index: Option<Index>,
        non_uniform: bool,
    ) -> Result<Term> {
        let variable = &self.module.global_variables[global];
        let (ty, length) = self.descriptors(variable);
        let (Global::Bound(resource, target) | Global::InHeap(resource, _, target)) =
            self.globals[global.index()]
        else {
            return Ok(Term::Absent);
        };
        let length = target.array_size.or(length.flatten()).unwrap_or(0);
        let mut index = index.map_or(Value::NONE, |index| {
            let index = self.index_value(index, length);
            self.within(index, length)
        });
        if let Global::InHeap(_, indices, _) = self.globals[global.index()] {
            let first = self.b.uint(target.register);
            let zero = self.b.uint(0);
            let operands =
                [self.b.handle(indices, Value::NONE, false), self.accumulate(index, first), zero];
            index = self.b.emit(Inst::new(Op::LoadBuffer, Type::I32, operands));
        }
        let is_array = self.b.module.interface.resources[resource].is_descriptor_array();
        let handle =
            self.b.handle(resource, if is_array { index } else { Value::NONE }, non_uniform);
        let mut place = match variable.space {
            AddressSpace::Handle => return Ok(Term::Value(handle)),
            AddressSpace::Storage { .. } => Place::new(Root::Storage(handle), self.form(ty)?),
            _ => Place::new(Root::Uniform(handle), self.form(ty)?),
        };
        if let (Root::Storage(_), Some(number), Some(binding)) =
            (place.root, target.dynamic_offset, variable.binding)
        {
            let Some(&register) = self.job.options.dynamic_offsets.get(&binding.group) else {
                bail!(Options, "group {} has no buffer of dynamic offsets", binding.group)
            };
            place.dynamic = self.supplied("dynamic_offsets", register, number, 1);
        }
        Ok(self.pointer(place))
    }
}
