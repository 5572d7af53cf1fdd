//! The global variables of buffers, textures and samplers, and their places.

use super::values::scalar_of;
use super::webgpu::{Support, storage_support};
use super::{Dialect, Emit, Expr, NOWHERE};
use dxshift_interface::{
    ComponentType, DescriptorKind, Placement, Register, Resource, ResourceKind, Result, Slot,
    Stage, TexelFormat, bail, ensure,
};
use dxshift_ir::{Op, Scalar, Type, Usage, Value};
use naga::{
    AddressSpace, Expression, Handle, ImageClass, ImageDimension, ResourceBinding, StorageAccess,
    TypeInner,
};

/// The rows of the largest constant buffer.
const BUFFER_ROWS: u32 = 4096;
/// WebGPU has four groups of 1000.
const BINDINGS: usize = 4000;
const ROW_BYTES: u32 = 16;
const WORD_BYTES: u32 = 4;

/// What a resource's global variable is.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub space: AddressSpace,
    pub ty: Handle<naga::Type>,
    pub descriptor: DescriptorKind,
}

/// A declared resource.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    /// The pointer to a buffer's array, or the texture or sampler itself.
    pub global: Expr,
    /// What its rows or texels are made of.
    pub scalar: naga::Scalar,
    /// The rows of a constant buffer.
    pub rows: u32,
    pub is_depth: bool,
    pub format: Option<TexelFormat>,
}

#[derive(Default)]
pub(super) struct Resources {
    /// By resource and register, as each element of a descriptor array and each counter is a
    /// binding of its own.
    declared: foldhash::HashMap<(usize, Register), Declared>,
    /// For each resource, the rows that constant indices reach. It is filled on first use.
    rows: Vec<u32>,
    /// The resources that take 16-bit stores. It is filled on first use.
    halved: Option<foldhash::HashSet<usize>>,
    /// The expression of each specialization constant.
    pub overrides: foldhash::HashMap<u32, Expr>,
    /// The buffer that stands in for specialization constants in MSL.
    pub parameters: Option<Expr>,
    /// The origins of the texture atomics whose results are used. It is filled on first use.
    pub used_atomics: Option<foldhash::HashSet<u32>>,
}

pub(super) fn texel_scalar(component: ComponentType) -> naga::Scalar {
    match component {
        _ if component.is_float() => naga::Scalar::F32,
        _ if component.is_signed_integer() => naga::Scalar::I32,
        _ => naga::Scalar::U32,
    }
}

/// The format that holds any texel of this type.
fn widest_format(component: ComponentType) -> TexelFormat {
    match component {
        _ if component.is_float() => TexelFormat::Rgba32Float,
        _ if component.is_signed_integer() => TexelFormat::Rgba32Sint,
        _ => TexelFormat::Rgba32Uint,
    }
}

impl<'a> Emit<'a> {
    pub(super) fn global(
        &mut self,
        name: &str,
        space: AddressSpace,
        binding: Option<ResourceBinding>,
        ty: Handle<naga::Type>,
        init: Option<Expr>,
    ) -> Expr {
        let variable = naga::GlobalVariable {
            name: Some(name.into()),
            space,
            binding,
            ty,
            init,
            memory_decorations: Default::default(),
        };
        let variable = self.out.module.global_variables.append(variable, NOWHERE);
        self.add_given(Expression::GlobalVariable(variable))
    }

    /// Declares a global at the place of `register`.
    pub(super) fn bind(
        &mut self,
        name: &str,
        register: Register,
        variable: Variable,
        format: Option<TexelFormat>,
    ) -> Result<Expr> {
        let bindings = self.job.bindings;
        let stage = self.module.interface.stage;
        self.need(bindings.push_range(stage, register).is_none(), "push constants")?;
        self.need(!bindings.combines(register), "combined samplers")?;
        self.need(
            self.placements.descriptors.len() < BINDINGS,
            format_args!("room for more than {BINDINGS} bindings"),
        )?;
        let place = bindings.resolve(stage, register)?;
        self.need(place.element.is_none(), "shared descriptor arrays")?;
        let slot @ Slot { set, binding } = place.slot;
        let placed = &mut self.placements.descriptors;
        let is_free =
            self.job.dialect == Dialect::Msl || placed.iter().all(|other| other.slot != slot);
        ensure!(
            is_free,
            Options,
            "{register} and another resource are both at group {set}, binding {binding}"
        );
        // In MSL the binding is only the key to a slot.
        let binding = match self.job.dialect {
            Dialect::Msl => ResourceBinding { group: 0, binding: placed.len() as u32 },
            _ => ResourceBinding { group: set, binding },
        };
        let mut placement = Placement::new(register, variable.descriptor, slot);
        placement.first_element = 0;
        placement.count = Some(1);
        placement.format = format;
        placed.push(placement);
        let name = if name.is_empty() || !self.job.names {
            &register.to_string().replace(',', "_")
        } else {
            name
        };
        Ok(self.global(name, variable.space, Some(binding), variable.ty, None))
    }

    pub(super) fn resource(&self, handle: Value) -> &'a Resource {
        self.module.resource(self.function, handle)
    }

    /// The resource of a handle, which is declared at its first use.
    pub(super) fn declared(&mut self, handle: Value) -> Result<Declared> {
        self.find_or_declare(handle, false)
    }

    pub(super) fn declared_counter(&mut self, handle: Value) -> Result<Declared> {
        self.find_or_declare(handle, true)
    }

    fn find_or_declare(&mut self, handle: Value, is_counter: bool) -> Result<Declared> {
        let inst = &self.function[handle];
        let resource = self.resource(handle);
        self.need(!resource.heap, "descriptor heaps")?;
        let step = self.element_of(handle).unwrap_or(0);
        let register =
            Register { index: resource.register.index.saturating_add(step), ..resource.register };
        let register = if is_counter { register.counter() } else { register };
        let key = (inst.resource(), register);
        if let Some(&declared) = self.resources.declared.get(&key) {
            return Ok(declared);
        }
        let declared = self.declare(inst.resource(), register, is_counter)?;
        Ok(*self.resources.declared.entry(key).or_insert(declared))
    }

    fn declare(&mut self, index: usize, register: Register, is_counter: bool) -> Result<Declared> {
        let resource = &self.module.interface.resources[index];
        let usage = self.usage[index];
        let kind = resource.kind;
        self.need(!resource.rasterizer_ordered, "rasterizer-ordered views")?;
        let writes = is_counter || usage.contains(Usage::WRITE);
        let is_vertex = self.module.interface.stage == Stage::Vertex;
        self.need(
            !(writes && is_vertex && self.job.dialect != Dialect::Native),
            "writes from vertex shaders",
        )?;
        self.need(
            !kind.has_texels() || Scalar::from(resource.component).bits() <= 32,
            "64-bit texels",
        )?;
        let has_format = !is_counter
            && (kind == ResourceKind::TypedBuffer || kind.is_texture() && resource.is_writable());
        let format =
            if has_format { Some(self.format_of(resource, register, usage)?) } else { None };
        let is_depth = kind.is_texture()
            && (usage.contains(Usage::COMPARE)
                || self.job.options.depth_textures.contains(&register));
        let mut scalar = texel_scalar(resource.component);
        let mut rows = 0;
        let variable = match kind {
            ResourceKind::ConstantBuffer => {
                let lane =
                    if usage.contains(Usage::INTEGER_ROW) { Scalar::I32 } else { Scalar::F32 };
                scalar = scalar_of(lane);
                rows = self.rows_of(index);
                self.uniform_variable(lane, rows)
            }
            ResourceKind::Sampler => self.sampler_variable(usage)?,
            _ if is_counter || kind.has_bytes() || kind == ResourceKind::TypedBuffer => {
                // Atomic loads and stores are what other thread groups are sure to see.
                let is_atomic = is_counter
                    || usage.contains(Usage::ATOMIC)
                    || writes && (resource.globally_coherent || self.stores_halves(index));
                self.storage_variable(is_atomic, writes)
            }
            _ if kind.is_texture() => Variable {
                space: AddressSpace::Handle,
                ty: self.image_type(resource, usage, format, is_depth)?,
                descriptor: if has_format {
                    DescriptorKind::StorageImage
                } else {
                    DescriptorKind::SampledImage
                },
            },
            _ => bail!(Unsupported, "{} has no {kind}", self.job.dialect.name()),
        };
        let name = if is_counter { "" } else { &resource.name };
        let global = self.bind(name, register, variable, format)?;
        Ok(Declared { global, scalar, rows, is_depth, format })
    }

    /// An array of rows of four lanes.
    pub(super) fn uniform_variable(&mut self, lane: Scalar, rows: u32) -> Variable {
        let row = self.ty(lane.times(4));
        let ty = self.array_type(row, Some(rows), ROW_BYTES);
        Variable { space: AddressSpace::Uniform, ty, descriptor: DescriptorKind::UniformBuffer }
    }

    fn sampler_variable(&mut self, usage: Usage) -> Result<Variable> {
        let is_mixed = usage.contains(Usage::COMPARE | Usage::SAMPLE);
        self.need(!is_mixed, "samplers that both compare and do not")?;
        let ty =
            self.insert_type(TypeInner::Sampler { comparison: usage.contains(Usage::COMPARE) });
        Ok(Variable { space: AddressSpace::Handle, ty, descriptor: DescriptorKind::Sampler })
    }

    /// An array of words.
    fn storage_variable(&mut self, is_atomic: bool, writes: bool) -> Variable {
        let word = if is_atomic {
            self.insert_type(TypeInner::Atomic(naga::Scalar::U32))
        } else {
            self.ty(Type::I32)
        };
        let mut access = StorageAccess::LOAD;
        access.set(StorageAccess::STORE, writes);
        Variable {
            space: AddressSpace::Storage { access },
            ty: self.array_type(word, None, WORD_BYTES),
            descriptor: DescriptorKind::StorageBuffer,
        }
    }

    /// Half a word can be stored only with atomics.
    fn stores_halves(&mut self, index: usize) -> bool {
        let function = self.function;
        let halved = self.resources.halved.get_or_insert_with(|| {
            let stores = function.insts().iter().filter(|inst| inst.op == Op::StoreWord);
            stores
                .filter(|store| function[store.as_word_access().value].ty.scalar() == Scalar::I16)
                .map(|store| function.resource_of(store))
                .collect()
        });
        halved.contains(&index)
    }

    /// The rows that a constant buffer is declared with.
    fn rows_of(&mut self, index: usize) -> u32 {
        if self.resources.rows.is_empty() {
            self.resources.rows.resize(self.usage.len(), 0);
            for load in self.function.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
                if let Some(row) = self.function.splat_bits(load.as_load_row().row) {
                    let reached = &mut self.resources.rows[self.function.resource_of(load)];
                    *reached = (*reached).max((row as u32).saturating_add(1));
                }
            }
        }
        let declared = self.module.interface.resources[index].size.div_ceil(ROW_BYTES);
        // Direct3D 9 has no constants past its banks.
        let is_trusted = declared > 0
            && (self.job.options.declared_buffer_sizes
                || self.module.properties.has_constant_banks);
        if self.usage[index].contains(Usage::DYNAMIC_ROW) && !is_trusted {
            return BUFFER_ROWS;
        }
        declared.max(self.resources.rows[index]).clamp(1, BUFFER_ROWS)
    }

    fn image_type(
        &mut self,
        resource: &Resource,
        usage: Usage,
        format: Option<TexelFormat>,
        is_depth: bool,
    ) -> Result<Handle<naga::Type>> {
        let kind = resource.kind;
        let multi = resource.kind.is_multisampled();
        self.need(
            !(multi && (kind.is_array() || format.is_some())),
            "multisampled arrays or writable multisampled textures",
        )?;
        if resource.globally_coherent && usage.contains(Usage::READ | Usage::WRITE) {
            self.need_group_coherence("texture that is coherent")?;
        }
        let class = match format {
            Some(format) => {
                let mut access = StorageAccess::empty();
                access.set(StorageAccess::STORE, usage.contains(Usage::WRITE));
                access.set(StorageAccess::LOAD, usage.contains(Usage::READ) || access.is_empty());
                access.set(StorageAccess::ATOMIC, usage.contains(Usage::ATOMIC));
                let storage_format = super::formats::storage_format(format)?;
                ensure!(
                    !self.is_wgsl() || storage_support(format, usage) != Support::None,
                    Unsupported,
                    "WebGPU cannot both read and write a texture of the format {format}; \
                     give {} another with --texel-format, such as {}",
                    resource.register,
                    widest_format(resource.component)
                );
                ImageClass::Storage { format: storage_format, access }
            }
            None if is_depth => ImageClass::Depth { multi },
            None => ImageClass::Sampled { kind: texel_scalar(resource.component).kind, multi },
        };
        let dim = match kind {
            ResourceKind::Texture3D => ImageDimension::D3,
            _ if kind.is_cube() => ImageDimension::Cube,
            // The 1D textures of WebGPU have no levels or layers, so ours are 2D with a height of
            // 1.
            _ => ImageDimension::D2,
        };
        Ok(self.insert_type(TypeInner::Image { dim, arrayed: kind.is_array(), class }))
    }
}
