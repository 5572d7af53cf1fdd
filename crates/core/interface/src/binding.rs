//! The binding layer: where registers and varyings land in a target.

use crate::{
    Name, Parameter, ParameterSource, Register, RegisterClass, Result, Side, Stage, TexelFormat,
    error,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// In the default layout, the bindings that one register number has for all stages and classes.
const BINDINGS_OF_REGISTER: u32 = 32;
/// The kinds of register.
const CLASSES: u32 = 5;

/// Where a shader's registers and varyings land in the output. The default needs no setting up.
///
/// A register that no [`Remap`] covers goes to [`Slot::default_for`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub struct Bindings {
    /// Registers that go elsewhere than by default. The first match counts.
    pub remap: Vec<Remap>,
    /// Constant buffers that become push constants.
    pub push_constants: Vec<PushConstants>,
    /// Whether each pair of a texture and a sampler becomes one descriptor.
    ///
    /// A texture's first pair takes the texture's slot. Further pairs take the slots of `s0`, `s1`
    /// and so on, which are free now.
    pub combine_samplers: bool,
    /// Slots for chosen pairs. A texture that is named here is combined in all its uses.
    pub combined: Vec<CombinedSampler>,
    /// What raw and structured buffers and counters become.
    pub buffers: BufferView,
    /// The formats of writable textures and typed buffers, which bytecode does not state.
    pub formats: BTreeMap<Register, TexelFormat>,
    /// Whether colour outputs 0 and 1 are the two sources of one target.
    pub dual_source_blending: bool,
    /// Varyings whose location is not their register.
    pub locations: Vec<Location>,
    /// The outputs that are captured into buffers.
    pub stream_output: StreamOutput,
    /// Where pipeline state comes from. The rest comes from specialization constants.
    pub parameters: BTreeMap<Parameter, ParameterSource>,
}

impl Bindings {
    /// The descriptor for `register` in a shader of `stage`.
    pub fn resolve(&self, stage: Stage, register: Register) -> Result<Descriptor> {
        match self.remap.iter().find_map(|remap| remap.apply(stage, register)) {
            Some(descriptor) => Ok(descriptor),
            None => Slot::default_for(stage, register).map(Descriptor::from),
        }
    }

    /// The register that `register` becomes in DXBC, DXIL or HLSL: a remap's set is the space, and
    /// its binding the number.
    pub fn resolve_register(&self, stage: Stage, register: Register) -> Result<Register> {
        let Some(descriptor) = self.remap.iter().find_map(|remap| remap.apply(stage, register))
        else {
            return Ok(register);
        };
        crate::ensure!(
            descriptor.element.is_none(),
            Options,
            "in Direct3D {register} cannot move into a shared array"
        );
        Ok(Register {
            class: register.class,
            space: descriptor.slot.set,
            index: descriptor.slot.binding,
        })
    }

    /// The array that stands for a descriptor heap, seen as descriptors of one kind.
    ///
    /// Unless `register` is remapped, it is in set 0 at binding `32 * kind + 31`, which no register
    /// takes. `kind` is the [`DescriptorKind`]'s code, 8 for an acceleration structure and 9 for
    /// counters.
    pub fn resolve_heap(
        &self,
        stage: Stage,
        register: Register,
        kind: DescriptorKind,
    ) -> Descriptor {
        let kind = match kind {
            _ if register.class == RegisterClass::Counter => 9,
            DescriptorKind::AccelerationStructure => 8,
            kind => kind as u32,
        };
        let default = Slot { set: 0, binding: BINDINGS_OF_REGISTER * (kind + 1) - 1 }.into();
        self.remap.iter().find_map(|remap| remap.apply(stage, register)).unwrap_or(default)
    }

    /// Whether a [`Remap`] covers `register` in a shader of `stage`.
    pub fn remaps(&self, stage: Stage, register: Register) -> bool {
        self.remap.iter().any(|remap| remap.apply(stage, register).is_some())
    }

    /// The push constant range that holds the constant buffer at `register`.
    pub fn push_range(&self, stage: Stage, register: Register) -> Option<&PushConstants> {
        self.push_constants
            .iter()
            .find(|range| range.register == register && range.stage.is_none_or(|s| s == stage))
    }

    /// Whether the texture at `register` is combined with its samplers.
    pub fn combines(&self, texture: Register) -> bool {
        self.combine_samplers || self.combined.iter().any(|pair| pair.texture == texture)
    }
}

/// A descriptor set and a binding in it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
}

impl Slot {
    /// The default layout: the set is the space, and the binding is
    /// `32 * register + 5 * stage + class`.
    ///
    /// `class` is 0 for `b`, 1 for `t`, 2 for `s`, 3 for `u` and 4 for a counter. `stage` is 0 for
    /// pixel and compute, 1 for vertex and mesh, 2 for geometry and amplification, 3 for hull and 4
    /// for domain shaders, because each Direct3D stage has registers of its own.
    pub fn default_for(stage: Stage, register: Register) -> Result<Self> {
        let stage = match stage {
            Stage::Pixel | Stage::Compute | Stage::Library => 0,
            Stage::Vertex | Stage::Mesh => 1,
            Stage::Geometry | Stage::Amplification => 2,
            Stage::Hull => 3,
            Stage::Domain => 4,
        };
        let first = register.index.checked_mul(BINDINGS_OF_REGISTER);
        let first = first.ok_or_else(|| {
            error!(Options, "{register} is too high for the default layout; remap it")
        })?;
        Ok(Self { set: register.space, binding: first + CLASSES * stage + register.class as u32 })
    }
}

/// One descriptor, or the first of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// Its set and binding.
    pub slot: Slot,
    /// Its index, if the binding is an array that several registers share.
    pub element: Option<u32>,
    /// The byte offset of a push constant that is added to that index.
    pub pushed_offset: Option<u32>,
}

impl From<Slot> for Descriptor {
    fn from(slot: Slot) -> Self {
        Self { slot, element: None, pushed_offset: None }
    }
}

/// Sends a run of registers to chosen bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub struct Remap {
    /// The first register.
    pub register: Register,
    /// How many registers follow one another.
    #[serde(default = "one")]
    pub count: u32,
    /// The only stage that this applies to.
    pub stage: Option<Stage>,
    /// The descriptor set.
    pub set: u32,
    /// The binding of the first register. The others take the following bindings.
    pub binding: u32,
    /// If given, the binding is one unbounded array, and the registers are its elements from here
    /// on.
    pub first_element: Option<u32>,
    /// With `first_element`, the byte offset of a push constant that is added to it. Only SPIR-V
    /// has this.
    pub pushed_offset: Option<u32>,
}

fn one() -> u32 {
    1
}

impl Remap {
    /// Sends one register to one binding.
    pub fn new(register: Register, set: u32, binding: u32) -> Self {
        Self {
            register,
            count: 1,
            stage: None,
            set,
            binding,
            first_element: None,
            pushed_offset: None,
        }
    }

    fn apply(&self, stage: Stage, register: Register) -> Option<Descriptor> {
        let step =
            register.index.checked_sub(self.register.index).filter(|&step| step < self.count)?;
        let same_file =
            (register.class, register.space) == (self.register.class, self.register.space);
        if !same_file || self.stage.is_some_and(|only| only != stage) {
            return None;
        }
        let (binding, element) = match self.first_element {
            Some(first) => (self.binding, Some(first.checked_add(step)?)),
            None => (self.binding.checked_add(step)?, None),
        };
        Some(Descriptor {
            slot: Slot { set: self.set, binding },
            element,
            pushed_offset: element.and(self.pushed_offset),
        })
    }
}

/// Puts a constant buffer into push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PushConstants {
    /// The buffer's `b` register.
    pub register: Register,
    /// The only stage that this applies to.
    pub stage: Option<Stage>,
    /// The byte offset in the push constants; a multiple of 4.
    #[serde(default)]
    pub offset: u32,
    /// The bytes that the application pushes, if not the buffer's declared size. The rest reads as
    /// 0.
    pub size: Option<u32>,
}

/// The slot of a texture combined with a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CombinedSampler {
    /// The texture's `t` register.
    pub texture: Register,
    /// The sampler's `s` register; `None` for the loads and size queries, which need no sampler.
    pub sampler: Option<Register>,
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
}

crate::coded_enum! {
    /// What raw and structured buffers and counters become.
    #[derive(Default)]
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum BufferView {
        /// Storage buffers.
        #[default]
        Storage = 0, "storage";
        /// Texel buffers of format `R32_UINT`.
        Texel = 1, "texel";
        /// Texel buffers for `t` registers, and storage buffers for `u` registers and counters.
        TexelIfReadOnly = 2, "texel-if-read-only";
    }
}

impl BufferView {
    /// Whether a buffer of this class becomes a texel buffer.
    pub fn is_texel(self, class: RegisterClass) -> bool {
        self == Self::Texel
            || self == Self::TexelIfReadOnly && class == RegisterClass::ShaderResource
    }
}

/// Gives a varying a location.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Location {
    /// The signature that the varying is in.
    pub side: Side,
    /// The semantic's name.
    pub semantic: Name,
    /// The semantic's index.
    #[serde(default)]
    pub index: u32,
    /// The location.
    pub location: u32,
}

/// Which outputs are captured into buffers (transform feedback).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub struct StreamOutput {
    /// What is captured. The entries of a buffer lie back to back, in this order.
    pub entries: Vec<Capture>,
    /// The bytes for each vertex in each buffer, if more than its entries take.
    pub strides: Vec<u32>,
    /// The geometry shader stream that goes on to the rasterizer.
    pub rasterized_stream: u8,
}

/// Lanes of one output that are captured, as in `D3D11_SO_DECLARATION_ENTRY`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Capture {
    /// The geometry shader stream.
    pub stream: u8,
    /// The semantic's name; `None` leaves a gap.
    pub semantic: Option<Name>,
    /// The semantic's index.
    pub index: u32,
    /// The first lane, counted from the output's own first.
    pub first_lane: u8,
    /// The number of lanes.
    pub lanes: u8,
    /// The buffer, 0 to 3.
    pub buffer: u8,
}

crate::coded_enum! {
    /// A kind of descriptor. The codes are Vulkan's, where it has one.
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum DescriptorKind {
        Sampler = 0, "sampler";
        CombinedImageSampler = 1, "combined image sampler";
        SampledImage = 2, "sampled image";
        StorageImage = 3, "storage image";
        UniformTexelBuffer = 4, "uniform texel buffer";
        StorageTexelBuffer = 5, "storage texel buffer";
        UniformBuffer = 6, "uniform buffer";
        StorageBuffer = 7, "storage buffer";
        AccelerationStructure = 1000150000, "acceleration structure";
    }
}

/// Where one resource is in the output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placement {
    /// The resource's first register.
    pub register: Register,
    /// The sampler that it is combined with.
    pub sampler: Option<Register>,
    /// The kind of descriptor.
    pub descriptor: DescriptorKind,
    /// The set and binding.
    #[serde(flatten)]
    pub slot: Slot,
    /// The index of its first descriptor within the binding.
    pub first_element: u32,
    /// The number of descriptors, or `None` for an unbounded array.
    pub count: Option<u32>,
    /// The format that the bound view must have, if the output demands one.
    pub format: Option<TexelFormat>,
}

impl Placement {
    /// A single descriptor, which may have any format.
    pub fn new(register: Register, descriptor: DescriptorKind, slot: Slot) -> Self {
        Self {
            register,
            sampler: None,
            descriptor,
            slot,
            first_element: 0,
            count: Some(1),
            format: None,
        }
    }
}

/// Where one varying is in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VaryingPlacement {
    /// The signature that it is in.
    pub side: Side,
    /// Its position in that signature.
    pub element: usize,
    /// The location.
    pub location: u32,
}

/// Where a shader's resources and varyings are in one output. What the shader never uses is left
/// out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placements {
    /// The descriptors.
    pub descriptors: Vec<Placement>,
    /// The constant buffers that became push constants, each with its size.
    pub push_constants: Vec<PushConstants>,
    /// The varyings that have a location.
    pub varyings: Vec<VaryingPlacement>,
    /// The parameters that are specialization constants, each with its first id.
    pub specialization: Vec<(Parameter, u32)>,
}

impl Placements {
    /// Forgets everything but the allocations.
    pub fn clear(&mut self) {
        self.descriptors.clear();
        self.push_constants.clear();
        self.varyings.clear();
        self.specialization.clear();
    }
}
