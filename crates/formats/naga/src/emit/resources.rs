//! The global variables of buffers, textures and samplers, and their places.

use super::values::scalar_of;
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
        (space, ty): (AddressSpace, Handle<naga::Type>),
        descriptor: DescriptorKind,
        format: Option<TexelFormat>,
    ) -> Result<Expr> {
        let (bindings, stage) = (self.job.bindings, self.module.interface.stage);
        self.need(bindings.push_range(stage, register).is_none(), "push constants")?;
        self.need(!bindings.combines(register), "combined samplers")?;
        self.need(
            self.placements.descriptors.len() < BINDINGS,
            format_args!("room for more than {BINDINGS} bindings"),
        )?;
        let place = bindings.resolve(stage, register)?;
        self.need(place.element.is_none(), "shared descriptor arrays")?;
        let (slot @ Slot { set, binding }, placed) = (place.slot, &mut self.placements.descriptors);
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
        placed.push(
            Placement::new(register, descriptor, slot)
                .with_first_element(0)
                .with_count(Some(1))
                .with_format(format),
        );
        let name = if name.is_empty() || !self.job.names {
            &register.to_string().replace(',', "_")
        } else {
            name
        };
        Ok(self.global(name, space, Some(binding), ty, None))
    }

    pub(super) fn resource(&self, handle: Value) -> &'a Resource {
        self.module.resource(self.function, handle)
    }

    /// The resource of a handle, or its counter.
    pub(super) fn declared(&mut self, handle: Value, is_counter: bool) -> Result<Declared> {
        let (inst, resource) = (&self.function[handle], self.resource(handle));
        self.need(!resource.heap, "descriptor heaps")?;
        let step = self.element_of(handle).unwrap_or(0);
        let register =
            Register { index: resource.register.index.saturating_add(step), ..resource.register };
        let key = (inst.imm as usize, if is_counter { register.counter() } else { register });
        if let Some(&declared) = self.resources.declared.get(&key) {
            return Ok(declared);
        }
        let declared = self.declare(key.0, key.1, is_counter)?;
        Ok(*self.resources.declared.entry(key).or_insert(declared))
    }

    fn declare(&mut self, index: usize, register: Register, is_counter: bool) -> Result<Declared> {
        let (resource, usage) = (&self.module.interface.resources[index], self.usage[index]);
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
        let format = has_format.then(|| self.format_of(resource, register, usage)).transpose()?;
        let is_depth = kind.is_texture()
            && (usage.contains(Usage::COMPARE)
                || self.job.options.depth_textures.contains(&register));
        let (mut scalar, mut rows) = (texel_scalar(resource.component), 0);
        let (variable, descriptor) = match kind {
            ResourceKind::ConstantBuffer => {
                let row =
                    if usage.contains(Usage::INTEGER_ROW) { Scalar::I32 } else { Scalar::F32 };
                (scalar, rows) = (scalar_of(row), self.rows_of(index));
                let row = self.ty(row.times(4));
                (
                    (AddressSpace::Uniform, self.array_type(row, Some(rows), 16)),
                    DescriptorKind::UniformBuffer,
                )
            }
            ResourceKind::Sampler => {
                self.need(
                    !usage.contains(Usage::COMPARE | Usage::SAMPLE),
                    "samplers that both compare and do not",
                )?;
                let ty = self
                    .insert_type(TypeInner::Sampler { comparison: usage.contains(Usage::COMPARE) });
                ((AddressSpace::Handle, ty), DescriptorKind::Sampler)
            }
            _ if is_counter || kind.has_bytes() || kind == ResourceKind::TypedBuffer => {
                // Atomic loads and stores are what other thread groups are sure to see.
                let is_atomic = is_counter
                    || usage.contains(Usage::ATOMIC)
                    || writes && (resource.globally_coherent || self.stores_halves(index));
                let word = if is_atomic {
                    self.insert_type(TypeInner::Atomic(naga::Scalar::U32))
                } else {
                    self.ty(Type::I32)
                };
                let access = if writes {
                    StorageAccess::LOAD | StorageAccess::STORE
                } else {
                    StorageAccess::LOAD
                };
                (
                    (AddressSpace::Storage { access }, self.array_type(word, None, 4)),
                    DescriptorKind::StorageBuffer,
                )
            }
            _ if kind.is_texture() => {
                let descriptor = if has_format {
                    DescriptorKind::StorageImage
                } else {
                    DescriptorKind::SampledImage
                };
                (
                    (AddressSpace::Handle, self.image_type(resource, usage, format, is_depth)?),
                    descriptor,
                )
            }
            _ => bail!(Unsupported, "{} has no {kind}", self.job.dialect.name()),
        };
        let global = self.bind(
            if is_counter { "" } else { &resource.name },
            register,
            variable,
            descriptor,
            format,
        )?;
        Ok(Declared { global, scalar, rows, is_depth, format })
    }

    /// Half a word can be stored only with atomics.
    fn stores_halves(&mut self, index: usize) -> bool {
        let function = self.function;
        let stores = function.insts().iter().filter(|inst| {
            inst.op == Op::StoreWord && function[inst.args[2]].ty.scalar() == Scalar::I16
        });
        self.resources
            .halved
            .get_or_insert_with(|| {
                stores.map(|store| function[store.args[0]].imm as usize).collect()
            })
            .contains(&index)
    }

    fn rows_of(&mut self, index: usize) -> u32 {
        if self.resources.rows.is_empty() {
            self.resources.rows.resize(self.usage.len(), 0);
            for inst in self.function.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
                let rows = &mut self.resources.rows[self.function[inst.args[0]].imm as usize];
                *rows = self
                    .function
                    .splat_bits(inst.args[1])
                    .map_or(*rows, |row| (row as u32).saturating_add(1).max(*rows));
            }
        }
        let declared = self.module.interface.resources[index].size.div_ceil(16);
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
        let (kind, multi) = (resource.kind, resource.kind.is_multisampled());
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
                ImageClass::Storage { format: super::formats::storage_format(format)?, access }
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
