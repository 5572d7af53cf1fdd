//! Handles, and the properties of the resources that they name.

use super::Emit;
use super::assembly::{I8, I32, VOID};
use super::flags::Flags as ShaderFlags;
use crate::model::{Binary, ValueId};
use crate::numbers::{CLASSES, component, property};
use crate::opcode::Opcode;
use dxshift_interface::{ComponentType, Feature, Model, Resource, ResourceKind};
use dxshift_ir::{Flags, Inst, Usage, Value};

/// The bytes of the largest constant buffer.
const BUFFER_BYTES: u32 = 65536;

fn class_number(resource: &Resource) -> usize {
    CLASSES.iter().position(|&class| class == resource.register.class).unwrap_or(0)
}

/// Numbers the resources within each class. A heap is not declared, and gets no number.
pub(super) fn range_ids(resources: &[Resource]) -> Vec<u32> {
    let mut next = [0_u32; 4];
    let number = |resource: &Resource| {
        let id = next[class_number(resource)];
        if !resource.heap {
            next[class_number(resource)] += 1;
        }
        id
    };
    resources.iter().map(number).collect()
}

pub(super) fn last_register(resource: &Resource) -> u32 {
    resource
        .count
        .map_or(u32::MAX, |count| resource.register.index.saturating_add(count.max(1) - 1))
}

/// DXIL's number for a component type.
pub(super) fn component_number(component: ComponentType) -> u32 {
    match component {
        ComponentType::Sint16 => component::I16,
        ComponentType::Uint16 => component::U16,
        ComponentType::Sint32 => component::I32,
        ComponentType::Uint32 => component::U32,
        ComponentType::Sint64 => component::I64,
        ComponentType::Uint64 => component::U64,
        ComponentType::Float16 => component::F16,
        ComponentType::Float32 => component::F32,
        ComponentType::Float64 => component::F64,
        ComponentType::Snorm => component::SNORM_F32,
        ComponentType::Unorm => component::UNORM_F32,
        // The validator refuses this.
        _ => component::INVALID,
    }
}

impl Emit<'_> {
    /// The lanes that a texture or typed buffer is declared with. The validator derives a feature
    /// from them.
    pub(super) fn declared_lanes(&self, index: usize) -> u32 {
        let interface = &self.module.interface;
        let usage = self.usage[index];
        let resource = &interface.resources[index];
        if usage.contains(Usage::ATOMIC)
            || dxshift_ir::Scalar::from(resource.component).bits() == 64
        {
            return 1;
        }
        let loads_any = interface.features.contains(Feature::TypedUavLoadFormats);
        let loads_one = resource.is_writable() && usage.contains(Usage::READ) && !loads_any;
        match (resource.format, resource.declared.lanes) {
            (Some(format), _) => format.lanes() as u32,
            (None, 0) if loads_one => 1,
            (None, 0) => 4,
            (None, lanes) => lanes.into(),
        }
    }

    pub(super) fn compares(&self, index: usize) -> bool {
        let resource = &self.module.interface.resources[index];
        let usage = self.usage[index];
        resource.kind == ResourceKind::Sampler
            && (resource.comparison || usage.contains(Usage::COMPARE))
    }

    pub(super) fn has_counter(&self, index: usize) -> bool {
        self.module.interface.resources[index].counter || self.usage[index].contains(Usage::COUNTER)
    }

    /// The bytes of a constant buffer.
    pub(super) fn buffer_bytes(&self, index: usize) -> u32 {
        self.module.interface.resources[index].size.min(BUFFER_BYTES)
    }

    /// The two words of `dx.types.ResourceProperties`.
    fn properties(&self, index: usize) -> [u32; 2] {
        let resource = &self.module.interface.resources[index];
        let bits = [
            (resource.is_writable(), property::WRITABLE),
            (resource.rasterizer_ordered, property::RASTERIZER_ORDERED),
            (resource.globally_coherent, property::GLOBALLY_COHERENT),
            (self.compares(index) || self.has_counter(index), property::COMPARISON_OR_COUNTER),
        ];
        let mut first = resource.kind as u32;
        for (is_set, bit) in bits {
            if is_set {
                first |= bit;
            }
        }
        let second = match resource.kind {
            kind if kind.has_texels() => {
                component_number(resource.component)
                    | self.declared_lanes(index) << 8
                    | resource.samples << 16
            }
            ResourceKind::StructuredBuffer => resource.size,
            ResourceKind::ConstantBuffer => self.buffer_bytes(index),
            _ => 0,
        };
        [first, second]
    }

    pub(super) fn create_handle(&mut self, value: Value, inst: &Inst) {
        let index = inst.resource();
        let resource = &self.module.interface.resources[index];
        // DXIL names a descriptor by its register, not by its place in its array.
        let element = self.lane_or_zero(inst.as_handle().index);
        let first = if resource.heap { 0 } else { resource.register.index };
        let register = self.with_constant(Binary::Add, element, first.into());
        let ty = self.out.handle_type();
        let varies = self.out.boolean(inst.flags().contains(Flags::NON_UNIFORM));
        let class = self.out.byte(class_number(resource) as u8);
        if self.model < Model::new(6, 6) {
            let arguments = [class, self.out.int(self.range_ids[index]), register, varies];
            self.lanes[value.index()][0] =
                self.out.call(Opcode::CreateHandle, VOID, ty, &arguments);
            return;
        }
        let bare = if resource.heap {
            let is_sampler = resource.kind == ResourceKind::Sampler;
            self.flags |=
                if is_sampler { ShaderFlags::SAMPLER_HEAP } else { ShaderFlags::RESOURCE_HEAP };
            let arguments = [register, self.out.boolean(is_sampler), varies];
            self.out.call(Opcode::CreateHandleFromHeap, VOID, ty, &arguments)
        } else {
            let range = [first, last_register(resource), resource.register.space];
            let [first, last, space] = range.map(|number| self.out.int(number));
            let binding_type = self.out.dx_struct("ResBind", VOID, &[I32, I32, I32, I8]);
            let binding = self.out.aggregate(binding_type, &[first, last, space, class]);
            self.out.call(Opcode::CreateHandleFromBinding, VOID, ty, &[binding, register, varies])
        };
        self.lanes[value.index()][0] = self.annotate(bare, index);
    }

    /// From Shader Model 6.6 on, a handle has no type until it is annotated.
    fn annotate(&mut self, handle: ValueId, resource: usize) -> ValueId {
        let properties_type = self.out.dx_struct("ResourceProperties", VOID, &[I32; 2]);
        let words = self.properties(resource).map(|word| self.out.int(word));
        let properties = self.out.aggregate(properties_type, &words);
        let ty = self.out.module[handle].ty;
        self.out.call(Opcode::AnnotateHandle, VOID, ty, &[handle, properties])
    }
}
