//! Handles, and the properties of the resources that they name.

use super::Emit;
use super::assembly::{I8, I32, VOID};
use super::flags::Flags as ShaderFlags;
use crate::model::{Binary, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{
    ComponentType, Feature, Model, RegisterClass, Resource, ResourceKind, Result,
};
use dxshift_ir::{Flags, Inst, Usage, Value};

/// DXIL's classes of resources, in the order of their numbers.
pub(super) const CLASSES: [RegisterClass; 4] = [
    RegisterClass::ShaderResource,
    RegisterClass::UnorderedAccess,
    RegisterClass::ConstantBuffer,
    RegisterClass::Sampler,
];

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
pub(super) fn component_number(component: ComponentType) -> u8 {
    match component {
        ComponentType::Sint16 => 2,
        ComponentType::Uint16 => 3,
        ComponentType::Sint32 => 4,
        ComponentType::Uint32 => 5,
        ComponentType::Sint64 => 6,
        ComponentType::Uint64 => 7,
        ComponentType::Float16 => 8,
        ComponentType::Float32 => 9,
        ComponentType::Float64 => 10,
        ComponentType::Snorm => 13,
        ComponentType::Unorm => 14,
        // The code of an invalid type, which the validator refuses.
        _ => 0,
    }
}

impl Emit<'_> {
    /// The lanes that a texture or typed buffer is declared with. The validator derives a feature
    /// from them.
    pub(super) fn declared_lanes(&self, index: usize) -> u32 {
        let (interface, usage) = (&self.module.interface, self.w.usage[index]);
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
        let (resource, usage) = (&self.module.interface.resources[index], self.w.usage[index]);
        resource.kind == ResourceKind::Sampler
            && (resource.comparison || usage.contains(Usage::COMPARE))
    }

    pub(super) fn has_counter(&self, index: usize) -> bool {
        self.module.interface.resources[index].counter
            || self.w.usage[index].contains(Usage::COUNTER)
    }

    /// The bytes of a constant buffer.
    pub(super) fn buffer_bytes(&self, index: usize) -> u32 {
        self.module.interface.resources[index].size.min(65536)
    }

    /// The two words of `dx.types.ResourceProperties`.
    fn properties(&self, index: usize) -> [u32; 2] {
        let resource = &self.module.interface.resources[index];
        let bits = [
            resource.is_writable(),
            resource.rasterizer_ordered,
            resource.globally_coherent,
            self.compares(index) || self.has_counter(index),
        ];
        let first = (12..)
            .zip(bits)
            .fold(resource.kind as u32, |word, (bit, is_set)| word | u32::from(is_set) << bit);
        let second = match resource.kind {
            kind if kind.has_texels() => {
                u32::from(component_number(resource.component))
                    | self.declared_lanes(index) << 8
                    | resource.samples << 16
            }
            ResourceKind::StructuredBuffer => resource.size,
            ResourceKind::ConstantBuffer => self.buffer_bytes(index),
            _ => 0,
        };
        [first, second]
    }

    pub(super) fn create_handle(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (index, resource) = (inst.imm as usize, self.module.resource(self.function, value));
        let element =
            if inst.args[0].is_some() { self.lane(inst.args[0], 0) } else { self.w.a.int(0) };
        let register = self.with_constant(
            Binary::Add,
            element,
            if resource.heap { 0 } else { resource.register.index.into() },
        );
        let heap = if resource.kind == ResourceKind::Sampler {
            ShaderFlags::SAMPLER_HEAP
        } else {
            ShaderFlags::RESOURCE_HEAP
        };
        self.flags.extend(resource.heap.then_some(heap));
        let (properties, a) = (self.properties(index), &mut self.w.a);
        let (ty, varies, class) = (
            a.handle_type(),
            a.boolean(inst.flags().contains(Flags::NON_UNIFORM)),
            a.byte(class_number(resource) as u8),
        );
        let handle: ValueId = if self.model < Model::new(6, 6) {
            let id = a.int(self.range_ids[index]);
            a.call(Opcode::CreateHandle, VOID, ty, &[class, id, register, varies])
        } else {
            let bare = if resource.heap {
                let is_sampler = a.boolean(resource.kind == ResourceKind::Sampler);
                a.call(Opcode::CreateHandleFromHeap, VOID, ty, &[register, is_sampler, varies])
            } else {
                let [first, last, space] =
                    [resource.register.index, last_register(resource), resource.register.space]
                        .map(|it| a.int(it));
                let binding_type = a.dx_struct("ResBind", VOID, &[I32, I32, I32, I8]);
                let binding = a.aggregate(binding_type, &[first, last, space, class]);
                a.call(Opcode::CreateHandleFromBinding, VOID, ty, &[binding, register, varies])
            };
            let (properties_type, words) = (
                a.dx_struct("ResourceProperties", VOID, &[I32; 2]),
                properties.map(|word| a.int(word)),
            );
            let properties = a.aggregate(properties_type, &words);
            a.call(Opcode::AnnotateHandle, VOID, ty, &[bare, properties])
        };
        self.w.lanes[value.index()][0] = handle;
        Ok(())
    }
}
