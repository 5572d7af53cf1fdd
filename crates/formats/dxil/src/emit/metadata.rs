//! The metadata that describes the shader: its model, resources, signatures and stage.

use super::assembly::{Assembly, F32, I1, I8, I16, I32, I64, type_of};
use super::dependencies::{Dependencies, PATCH};
use super::flags::Flags;
use super::handles::{component_number, last_register};
use super::signature::Element;
use super::{Emit, VALIDATOR};
use crate::model::{MetadataId, Type, TypeId, ValueId};
use crate::numbers::{CLASSES, component, element_tag, entry_tag, resource_tag};
use dxshift_interface::{
    InputPrimitive, Model, RegisterClass, Resource, ResourceKind, Result, Side, Stage, SystemValue,
    Topology, bail, ensure, format_name, limits,
};
use dxshift_ir::Op;

type Node = Option<MetadataId>;

/// LLVM's data layout, in which a 16-bit type takes 32 bits unless it is native.
const MINIMUM_PRECISION_LAYOUT: &str =
    "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";
const NATIVE_16_BIT_LAYOUT: &str =
    "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";
/// `D3D_PRIMITIVE` numbers the patch of n control points as this plus n.
const PATCH_PRIMITIVES: u32 = 7;
const GREATEST_TESS_FACTOR: f32 = 64.0;

/// What a geometry shader declares, by Direct3D's numbers.
pub(super) struct GeometryState {
    /// A `D3D_PRIMITIVE`.
    pub primitive: u32,
    /// A `D3D_PRIMITIVE_TOPOLOGY`.
    pub topology: u32,
    /// One bit for each stream.
    pub streams: u32,
}

impl Emit<'_> {
    pub(super) fn metadata(
        &mut self,
        main: ValueId,
        patch: Option<ValueId>,
        flags: Flags,
        dependencies: &Dependencies,
    ) -> Result<()> {
        self.check_ranges()?;
        let signatures = [Side::Input, Side::Output, Side::Patch].map(|side| {
            let elements: Vec<_> = (0..)
                .zip(&self.signatures[side as usize].elements)
                .map(|(id, element)| signature_element(self.out, id, element))
                .collect();
            self.out.list(&elements)
        });
        let classes = CLASSES.map(|class| {
            let own = self
                .module
                .interface
                .resources
                .iter()
                .enumerate()
                .filter(|(_, it)| it.register.class == class && !it.heap);
            let records: Vec<_> = own.map(|(index, _)| self.resource_record(index)).collect();
            self.out.list(&records)
        });
        let properties = self.properties_of_entry(patch, flags)?;
        let state = self.view_state(flags, dependencies);
        let out = &mut *self.out;
        let [major, minor] = [self.model.major, self.model.minor].map(u32::from);
        let layout = if self.survey.has_native_16_bit {
            NATIVE_16_BIT_LAYOUT
        } else {
            MINIMUM_PRECISION_LAYOUT
        };
        out.module.triple = out.text("dxil-ms-dx");
        out.module.data_layout = out.text(layout);
        let resources = out.list(&classes);
        let state = if state.is_empty() {
            None
        } else {
            let words = out.data(I32, state.into_iter().map(u64::from));
            out.meta_value(words)
        };
        let named = [
            ("llvm.ident", vec![out.meta_text("dxshift")]),
            ("dx.version", vec![out.meta_int(1), out.meta_int(minor)]),
            ("dx.valver", VALIDATOR.map(|number| out.meta_int(number)).to_vec()),
            (
                "dx.shaderModel",
                vec![
                    out.meta_text(self.module.interface.stage.prefix()),
                    out.meta_int(major),
                    out.meta_int(minor),
                ],
            ),
            ("dx.viewIdState", vec![state]),
            (
                "dx.entryPoints",
                vec![
                    out.meta_value(main),
                    out.meta_text("main"),
                    out.list(&signatures),
                    resources,
                    properties,
                ],
            ),
        ];
        out.name_node("dx.resources", resources);
        for (name, operands) in named {
            let node = out.list(&operands);
            out.name_node(name, node);
        }
        Ok(())
    }

    fn check_ranges(&self) -> Result<()> {
        let mut declared: Vec<_> =
            self.module.interface.resources.iter().filter(|resource| !resource.heap).collect();
        declared.sort_by_key(|resource| resource.register);
        for [first, second] in declared.array_windows() {
            let overlap = first.register.class == second.register.class
                && first.register.space == second.register.space
                && last_register(first) >= second.register.index;
            ensure!(
                !overlap,
                Unsupported,
                "DXIL has no overlapping registers, as those from {} and from {} are",
                first.register,
                second.register
            );
        }
        Ok(())
    }

    /// The type of a resource's symbol, from which the validator takes the lanes of its texels.
    fn symbol_type(&mut self, index: usize) -> TypeId {
        let resource = &self.module.interface.resources[index];
        let lanes = self.declared_lanes(index);
        let out = &mut *self.out;
        let scalar = type_of(resource.component.into());
        let prefix = if resource.is_writable() { "RW" } else { "" };
        let member = match resource.kind {
            kind if kind.has_texels() => {
                if lanes == 1 {
                    scalar
                } else {
                    out.ty(Type::Vector(scalar, lanes))
                }
            }
            ResourceKind::StructuredBuffer if resource.size.is_multiple_of(4) => {
                out.ty(Type::Array(I32, resource.size / 4))
            }
            ResourceKind::StructuredBuffer => out.ty(Type::Array(I16, resource.size / 2)),
            ResourceKind::ConstantBuffer => {
                let row = out.ty(Type::Vector(F32, 4));
                out.ty(Type::Array(row, resource.size.div_ceil(16)))
            }
            _ => I32,
        };
        out.new_struct(&format_name!("class.{prefix}{}.{index}", resource.kind), &[member])
    }

    fn resource_record(&mut self, index: usize) -> Node {
        let resource = &self.module.interface.resources[index];
        let ty = self.symbol_type(index);
        let mut extra = match resource.kind {
            kind if kind.has_texels() => {
                vec![resource_tag::COMPONENT, component_number(resource.component)]
            }
            ResourceKind::StructuredBuffer => vec![resource_tag::STRIDE, resource.size],
            ResourceKind::AccelerationStructure => vec![resource_tag::COMPONENT, component::I32],
            _ => Vec::new(),
        };
        let bytes = self.buffer_bytes(index);
        let compares = self.compares(index);
        let counts = self.has_counter(index);
        if self.wide_atomics.contains(&index) {
            extra.extend([resource_tag::WIDE_ATOMICS, 1]);
        }
        let out = &mut *self.out;
        let register = resource.register;
        // Every class starts with the id, the symbol, the name and the range of registers.
        let mut record = vec![
            out.meta_int(self.range_ids[index]),
            symbol(out, resource, ty),
            out.meta_text(&resource.name),
        ];
        record.extend(
            [register.space, register.index, resource.count.unwrap_or(u32::MAX)]
                .map(|number| out.meta_int(number)),
        );
        match register.class {
            RegisterClass::ConstantBuffer => record.push(out.meta_int(bytes)),
            RegisterClass::Sampler => record.push(out.meta_int(compares.into())),
            RegisterClass::ShaderResource => record.extend(
                [resource.kind as u32, resource.samples].map(|number| out.meta_int(number)),
            ),
            _ => {
                record.push(out.meta_int(resource.kind as u32));
                record.extend(
                    [resource.globally_coherent, counts, resource.rasterizer_ordered]
                        .map(|flag| out.meta(I1, flag.into())),
                );
            }
        }
        record.push(out.int_list(&extra));
        // The symbol will be the second operand of the node that is made next.
        self.symbols.push((index, out.module.nodes.len() + 1));
        out.list(&record)
    }

    pub(super) fn geometry_state(&self) -> GeometryState {
        let execution = &self.module.interface.execution;
        let primitive = match execution.input_primitive {
            Some(InputPrimitive::Patch) => PATCH_PRIMITIVES + execution.input_vertices,
            Some(primitive) => primitive as u32,
            None => 0,
        };
        let mut streams = 0;
        for element in &self.signatures[Side::Output as usize].elements {
            streams |= 1 << element.stream;
        }
        for inst in self.module.main.insts() {
            if matches!(inst.op, Op::EmitVertex | Op::EndPrimitive) {
                streams |= 1 << inst.stream();
            }
        }
        let topology = execution.topology.unwrap_or(Topology::PointList) as u32;
        // A shader that puts out nothing still has the first stream.
        GeometryState { primitive, topology, streams: streams.max(1) }
    }

    /// A list in which each tag is followed by its value.
    fn properties_of_entry(&mut self, patch: Option<ValueId>, flags: Flags) -> Result<Node> {
        let mut properties = Vec::new();
        if !flags.is_empty() {
            properties
                .extend([self.out.meta_int(entry_tag::FLAGS), self.out.meta(I64, flags.bits())]);
        }
        let tagged = [self.stage_property(patch)?, self.wave_size_property()];
        for (tag, node) in tagged.into_iter().flatten() {
            properties.extend([self.out.meta_int(tag), node]);
        }
        Ok(self.out.list(&properties))
    }

    /// The state that only this stage has, with its tag.
    fn stage_property(&mut self, patch: Option<ValueId>) -> Result<Option<(u32, Node)>> {
        let execution = &self.module.interface.execution;
        let domain = execution.domain.map_or(0, |domain| domain as u32);
        let payload = self.payload_bytes();
        Ok(Some(match self.module.interface.stage {
            Stage::Vertex | Stage::Pixel => return Ok(None),
            Stage::Compute => (entry_tag::THREADS, self.out.int_list(&execution.thread_group)),
            Stage::Mesh => {
                let numbers = [
                    execution.output_vertices,
                    execution.output_primitives,
                    self.mesh_topology(),
                    payload,
                ];
                let mut state = vec![self.out.int_list(&execution.thread_group)];
                state.extend(numbers.map(|number| self.out.meta_int(number)));
                (entry_tag::MESH, self.out.list(&state))
            }
            Stage::Amplification => {
                let state =
                    [self.out.int_list(&execution.thread_group), self.out.meta_int(payload)];
                (entry_tag::AMPLIFICATION, self.out.list(&state))
            }
            Stage::Domain => {
                (entry_tag::DOMAIN, self.out.int_list(&[domain, execution.input_vertices]))
            }
            Stage::Geometry => {
                let GeometryState { primitive, topology, streams } = self.geometry_state();
                let instances = execution.instances.max(1);
                let numbers = [primitive, execution.output_vertices, streams, topology, instances];
                (entry_tag::GEOMETRY, self.out.int_list(&numbers))
            }
            Stage::Hull => {
                let spacing = execution.partitioning.map_or(0, |it| it as u32);
                let output = execution.tessellator_output.map_or(0, |it| it as u32);
                let numbers =
                    [execution.input_vertices, execution.output_vertices, domain, spacing, output];
                let greatest = execution.max_tess_factor.unwrap_or(GREATEST_TESS_FACTOR);
                let mut state = vec![patch.and_then(|patch| self.out.meta_value(patch))];
                state.extend(numbers.map(|number| self.out.meta_int(number)));
                state.push(self.out.meta(F32, greatest.to_bits().into()));
                (entry_tag::HULL, self.out.list(&state))
            }
            stage => bail!(Unsupported, "a {stage} shader cannot be written as DXIL"),
        }))
    }

    fn wave_size_property(&mut self) -> Option<(u32, Node)> {
        let execution = &self.module.interface.execution;
        let size = execution.wave_size?;
        let range = match execution.wave_size_range {
            Some(range) => [range.least, range.most, range.preferred.unwrap_or(0)],
            // From Shader Model 6.8 on, a single size is a range without an end.
            None if self.model >= Model::new(6, 8) => [size, 0, 0],
            None => return Some((entry_tag::WAVE_SIZE, self.out.int_list(&[size]))),
        };
        Some((entry_tag::WAVE_SIZE_RANGE, self.out.int_list(&range)))
    }

    /// One more than the number of the last scalar in a stream of a signature.
    fn scalars(&self, side: Side, stream: u8) -> u32 {
        let own = self.signatures[side as usize]
            .elements
            .iter()
            .filter(|element| element.stream == stream);
        own.filter_map(|it| {
            Some(4 * (it.row? + it.indices.len() as u32 - 1) + u32::from(it.column + it.columns))
        })
        .max()
        .unwrap_or(0)
    }

    /// The words of `dx.viewIdState`: the number of input scalars, and then for each group of
    /// outputs its size and what it depends on.
    fn view_state(&self, flags: Flags, dependencies: &Dependencies) -> Vec<u32> {
        let stage = self.module.interface.stage;
        let inputs = self.scalars(Side::Input, 0);
        let patch = self.scalars(Side::Patch, 0);
        let mut state = vec![inputs];
        let mut add_group = |group: usize, outputs: u32| {
            state.push(outputs);
            if flags.contains(Flags::VIEW_ID) {
                state.extend(dependencies.on_view(group, outputs));
            }
            state.extend(dependencies.table(Side::Input, inputs, group, outputs));
        };
        let streams = if stage == Stage::Geometry { limits::STREAMS } else { 1 };
        for stream in 0..streams {
            add_group(stream, self.scalars(Side::Output, stream as u8));
        }
        match stage {
            Stage::Hull | Stage::Mesh => add_group(PATCH, patch),
            Stage::Domain => {
                let outputs = self.scalars(Side::Output, 0);
                state.push(patch);
                state.extend(dependencies.table(Side::Patch, patch, 0, outputs));
            }
            _ => {}
        }
        if state.iter().all(|&word| word == 0) { Vec::new() } else { state }
    }
}

/// The stand-in for the variable of a resource, each of whose descriptors has the type `single`.
pub(super) fn symbol(out: &mut Assembly, resource: &Resource, single: TypeId) -> Node {
    let whole = if resource.is_descriptor_array() {
        out.ty(Type::Array(single, resource.count.unwrap_or(0)))
    } else {
        single
    };
    let pointer = out.ty(Type::Pointer(whole, 0));
    let symbol = out.undef(pointer);
    out.meta_value(symbol)
}

fn signature_element(out: &mut Assembly, id: u32, element: &Element) -> Node {
    let component = if element.system_value == Some(SystemValue::CullPrimitive) {
        component::BOOL
    } else {
        component_number(element.stored_component())
    };
    // An element without a register has -1 for its row and its column.
    let (row, column) = match element.row {
        Some(row) => (row, element.column),
        None => (u32::MAX, u8::MAX),
    };
    let mut extra = Vec::new();
    if element.stream != 0 {
        extra.extend([element_tag::STREAM, element.stream.into()]);
    }
    if element.used != 0 {
        extra.extend([element_tag::USED_LANES, element.used.into()]);
    }
    let record = [
        out.meta_int(id),
        out.meta_text(&element.name),
        out.meta(I8, component.into()),
        out.meta(I8, element.kind().into()),
        out.int_list(&element.indices),
        out.meta(I8, element.interpolation as u64),
        out.meta_int(element.indices.len() as u32),
        out.meta(I8, element.columns.into()),
        out.meta_int(row),
        out.meta(I8, column.into()),
        out.int_list(&extra),
    ];
    out.list(&record)
}
