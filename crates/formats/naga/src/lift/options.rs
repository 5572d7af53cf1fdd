//! What a pipeline decides about a naga module.

use dxshift_interface::Register;
use std::collections::BTreeMap;

/// How a module's bindings, overrides and built-ins become Direct3D's. `docs/wgpu.md` has the
/// defaults.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The values of `override` declarations, by `@id` if they have one and by name otherwise.
    pub overrides: BTreeMap<String, f64>,
    /// The registers of resources, by group and binding. Others take the group as space and the
    /// binding as register.
    pub binding_map: BTreeMap<(u32, u32), BindTarget>,
    /// Takes samplers from heaps, in place of registers of their own.
    pub sampler_heap: Option<SamplerHeap>,
    /// A constant buffer of three integers: the first vertex and instance, or the workgroup count.
    pub special_constants: Option<Register>,
    /// The constant buffer that holds `var<immediate>`.
    pub immediates: Option<Register>,
    /// For each group, a constant buffer of tightly packed byte offsets: see
    /// [`BindTarget::dynamic_offset`].
    pub dynamic_offsets: BTreeMap<u32, Register>,
    /// Whether to leave workgroup memory as it is found, instead of zeroing it.
    pub skip_workgroup_zeroing: bool,
    /// Whether to trust the indices into workgroup memory, binding arrays and the fixed arrays of
    /// buffers.
    pub skip_bounds_checks: bool,
}

/// Where one resource goes. The class of the register follows from its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindTarget {
    /// The register space.
    pub space: u32,
    /// The register; for a sampler in a heap, its place in the group's index buffer.
    pub register: u32,
    /// The length of a binding array, if not the declared one.
    pub array_size: Option<u32>,
    /// Which of its group's dynamic offsets is added to each address in this storage buffer.
    pub dynamic_offset: Option<u32>,
}

/// Two arrays of samplers, and the buffers that say which element each binding is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SamplerHeap {
    /// The first register of the plain samplers.
    pub standard: Register,
    /// The first register of the comparing samplers.
    pub comparison: Register,
    /// For each group, a `StructuredBuffer<uint>` of heap indices.
    pub index_buffers: BTreeMap<u32, Register>,
}

impl SamplerHeap {
    /// The samplers in each array: the most that Direct3D 12 allows.
    pub const LENGTH: u32 = 2048;
}
