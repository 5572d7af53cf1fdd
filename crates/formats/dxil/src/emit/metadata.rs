//! The metadata that describes the shader: its model, resources, signatures and stage.

use super::assembly::{F32, I1, I8, I32, I64, type_of};
use super::dependencies::{Dependencies, PATCH};
use super::flags::Flags;
use super::handles::{CLASSES, component_number, last_register};
use super::signature::Element;
use super::{Emit, VALIDATOR};
use crate::model::{MetadataId, Type, TypeId, ValueId};
use dxshift_interface::{
    InputPrimitive, Model, RegisterClass, Resource, ResourceKind, Result, Side, Stage, SystemValue,
    Topology, bail, ensure, format_name,
};
use dxshift_ir::Op;

type Node = Option<MetadataId>;

const LAYOUTS: [&str; 2] = [
    "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64",
    "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64",
];

/// The tags of an entry point's properties.
mod tag {
    pub const FLAGS: u32 = 0;
    pub const GEOMETRY: u32 = 1;
    pub const DOMAIN: u32 = 2;
    pub const HULL: u32 = 3;
    pub const THREADS: u32 = 4;
    pub const MESH: u32 = 9;
    pub const AMPLIFICATION: u32 = 10;
    pub const WAVE_SIZE: u32 = 11;
    pub const WAVE_SIZE_RANGE: u32 = 23;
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
                .map(|(id, element)| signature_element(&mut self.w.a, id, element))
                .collect();
            self.w.a.list(&elements)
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
            self.w.a.list(&records)
        });
        let (properties, state) =
            (self.properties_of_entry(patch, flags)?, self.view_state(flags, dependencies));
        let (a, [major, minor]) =
            (&mut self.w.a, [self.model.major, self.model.minor].map(u32::from));
        (a.module.triple, a.module.data_layout) =
            (a.text("dxil-ms-dx"), a.text(LAYOUTS[usize::from(self.survey.has_native_16_bit)]));
        let resources = a.list(&classes);
        let state = (!state.is_empty())
            .then(|| a.data(I32, state.into_iter().map(u64::from)))
            .and_then(|state| a.meta_value(state));
        let named = [
            ("llvm.ident", vec![a.meta_text("dxshift")]),
            ("dx.version", vec![a.meta_int(1), a.meta_int(minor)]),
            ("dx.valver", VALIDATOR.map(|number| a.meta_int(number)).to_vec()),
            (
                "dx.shaderModel",
                vec![
                    a.meta_text(self.module.interface.stage.prefix()),
                    a.meta_int(major),
                    a.meta_int(minor),
                ],
            ),
            ("dx.viewIdState", vec![state]),
            (
                "dx.entryPoints",
                vec![
                    a.meta_value(main),
                    a.meta_text("main"),
                    a.list(&signatures),
                    resources,
                    properties,
                ],
            ),
        ];
        a.name_node("dx.resources", resources);
        for (name, operands) in named {
            let node = a.list(&operands);
            a.name_node(name, node);
        }
        Ok(())
    }

    fn check_ranges(&self) -> Result<()> {
        let mut declared: Vec<_> =
            self.module.interface.resources.iter().filter(|resource| !resource.heap).collect();
        declared.sort_by_key(|resource| resource.register);
        for [a, b] in declared.array_windows() {
            let overlap = (a.register.class, a.register.space)
                == (b.register.class, b.register.space)
                && last_register(a) >= b.register.index;
            ensure!(
                !overlap,
                Unsupported,
                "DXIL has no overlapping registers, as those from {} and from {} are",
                a.register,
                b.register
            );
        }
        Ok(())
    }

    /// The type of a resource's symbol, from which the validator takes the lanes of its texels.
    fn symbol_type(&mut self, index: usize) -> TypeId {
        let (resource, lanes, a) =
            (&self.module.interface.resources[index], self.declared_lanes(index), &mut self.w.a);
        let (scalar, prefix) =
            (type_of(resource.component.into()), if resource.is_writable() { "RW" } else { "" });
        let member = match resource.kind {
            kind if kind.has_texels() => {
                if lanes == 1 {
                    scalar
                } else {
                    a.ty(Type::Vector(scalar, lanes))
                }
            }
            ResourceKind::StructuredBuffer if resource.size % 4 == 0 => {
                a.ty(Type::Array(I32, resource.size / 4))
            }
            ResourceKind::StructuredBuffer => {
                a.ty(Type::Array(super::assembly::I16, resource.size / 2))
            }
            ResourceKind::ConstantBuffer => {
                let row = a.ty(Type::Vector(F32, 4));
                a.ty(Type::Array(row, resource.size.div_ceil(16)))
            }
            _ => I32,
        };
        a.new_struct(&format_name!("class.{prefix}{}.{index}", resource.kind), &[member])
    }

    fn resource_record(&mut self, index: usize) -> Node {
        const ELEMENT_TYPE: u32 = 0;
        const STRIDE: u32 = 1;
        const WIDE_ATOMICS: u32 = 3;
        let (resource, ty) = (&self.module.interface.resources[index], self.symbol_type(index));
        let mut extra = match resource.kind {
            kind if kind.has_texels() => {
                vec![ELEMENT_TYPE, component_number(resource.component).into()]
            }
            ResourceKind::StructuredBuffer => vec![STRIDE, resource.size],
            ResourceKind::AccelerationStructure => vec![ELEMENT_TYPE, 4],
            _ => Vec::new(),
        };
        let (bytes, compares, counts) =
            (self.buffer_bytes(index), self.compares(index), self.has_counter(index));
        extra.extend(
            self.wide_atomics.contains(&index).then_some([WIDE_ATOMICS, 1]).into_iter().flatten(),
        );
        let (a, register) = (&mut self.w.a, resource.register);
        let mut record = vec![
            a.meta_int(self.range_ids[index]),
            symbol(a, resource, ty),
            a.meta_text(&resource.name),
        ];
        record.extend(
            [register.space, register.index, resource.count.unwrap_or(u32::MAX)]
                .map(|number| a.meta_int(number)),
        );
        match register.class {
            RegisterClass::ConstantBuffer => record.push(a.meta_int(bytes)),
            RegisterClass::Sampler => record.push(a.meta_int(compares.into())),
            RegisterClass::ShaderResource => record
                .extend([resource.kind as u32, resource.samples].map(|number| a.meta_int(number))),
            _ => {
                record.push(a.meta_int(resource.kind as u32));
                record.extend(
                    [resource.globally_coherent, counts, resource.rasterizer_ordered]
                        .map(|flag| a.meta(I1, flag.into())),
                );
            }
        }
        record.push(a.int_list(&extra));
        self.symbols.push((index, a.module.nodes.len() + 1));
        a.list(&record)
    }

    /// The `D3D_PRIMITIVE`, the `D3D_PRIMITIVE_TOPOLOGY` and the mask of streams of a geometry
    /// shader.
    pub(super) fn geometry_state(&self) -> [u32; 3] {
        let execution = &self.module.interface.execution;
        let primitive = match execution.input_primitive {
            Some(InputPrimitive::Patch) => 7 + execution.input_vertices,
            primitive => primitive.map_or(0, |primitive| primitive as u32),
        };
        let emitted = self
            .module
            .main
            .insts()
            .iter()
            .filter(|inst| matches!(inst.op, Op::EmitVertex | Op::EndPrimitive))
            .map(|inst| inst.imm);
        let streams = self.signatures[Side::Output as usize]
            .elements
            .iter()
            .map(|element| element.stream.into())
            .chain(emitted);
        [
            primitive,
            execution.topology.unwrap_or(Topology::PointList) as u32,
            streams.fold(0, |mask, stream| mask | 1 << stream).max(1),
        ]
    }

    fn properties_of_entry(&mut self, patch: Option<ValueId>, flags: Flags) -> Result<Node> {
        let (interface, [primitive, topology, streams]) =
            (&self.module.interface, self.geometry_state());
        let (payload, mesh_topology) = (self.payload_bytes(), self.mesh_topology());
        let (a, execution) = (&mut self.w.a, &interface.execution);
        let domain = execution.domain.map_or(0, |domain| domain as u32);
        let mut properties = if flags.is_empty() {
            Vec::new()
        } else {
            vec![a.meta_int(tag::FLAGS), a.meta(I64, flags.bits())]
        };
        let state = match interface.stage {
            Stage::Vertex | Stage::Pixel => None,
            Stage::Compute => Some((tag::THREADS, a.int_list(&execution.thread_group))),
            Stage::Mesh => {
                let numbers = [
                    execution.output_vertices,
                    execution.output_primitives,
                    mesh_topology,
                    payload,
                ];
                let state = [
                    &[a.int_list(&execution.thread_group)][..],
                    &numbers.map(|number| a.meta_int(number)),
                ]
                .concat();
                Some((tag::MESH, a.list(&state)))
            }
            Stage::Amplification => {
                let state = [a.int_list(&execution.thread_group), a.meta_int(payload)];
                Some((tag::AMPLIFICATION, a.list(&state)))
            }
            Stage::Domain => Some((tag::DOMAIN, a.int_list(&[domain, execution.input_vertices]))),
            Stage::Geometry => Some((
                tag::GEOMETRY,
                a.int_list(&[
                    primitive,
                    execution.output_vertices,
                    streams,
                    topology,
                    execution.instances.max(1),
                ]),
            )),
            Stage::Hull => {
                let (spacing, output) = (
                    execution.partitioning.map_or(0, |it| it as u32),
                    execution.tessellator_output.map_or(0, |it| it as u32),
                );
                let mut state = vec![patch.and_then(|patch| a.meta_value(patch))];
                state.extend(
                    [execution.input_vertices, execution.output_vertices, domain, spacing, output]
                        .map(|number| a.meta_int(number)),
                );
                state.push(a.meta(F32, execution.max_tess_factor.unwrap_or(64.0).to_bits().into()));
                Some((tag::HULL, a.list(&state)))
            }
            stage => bail!(Unsupported, "a {stage} shader cannot be written as DXIL"),
        };
        let wave_size = execution.wave_size.map(|size| match execution.wave_size_range {
            Some(range) => (
                tag::WAVE_SIZE_RANGE,
                a.int_list(&[range.least, range.most, range.preferred.unwrap_or(0)]),
            ),
            None if self.model >= Model::new(6, 8) => {
                (tag::WAVE_SIZE_RANGE, a.int_list(&[size, 0, 0]))
            }
            None => (tag::WAVE_SIZE, a.int_list(&[size])),
        });
        properties.extend(
            state.into_iter().chain(wave_size).flat_map(|(tag, node)| [a.meta_int(tag), node]),
        );
        Ok(a.list(&properties))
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

    fn view_state(&self, flags: Flags, dependencies: &Dependencies) -> Vec<u32> {
        let (stage, inputs, patch) = (
            self.module.interface.stage,
            self.scalars(Side::Input, 0),
            self.scalars(Side::Patch, 0),
        );
        let mut state = vec![inputs];
        let mut add_group = |group: usize, outputs: u32| {
            state.push(outputs);
            state.extend(
                dependencies.on_view(group, outputs).filter(|_| flags.contains(Flags::VIEW_ID)),
            );
            state.extend(dependencies.table(Side::Input, inputs, group, outputs));
        };
        (0..if stage == Stage::Geometry { 4 } else { 1 })
            .for_each(|stream| add_group(stream.into(), self.scalars(Side::Output, stream)));
        match stage {
            Stage::Hull | Stage::Mesh => add_group(PATCH, patch),
            Stage::Domain => state.extend([patch].into_iter().chain(dependencies.table(
                Side::Patch,
                patch,
                0,
                self.scalars(Side::Output, 0),
            ))),
            _ => {}
        }
        if state.iter().all(|&word| word == 0) { Vec::new() } else { state }
    }
}

/// The stand-in for the variable of a resource, each of whose descriptors has the type `single`.
pub(super) fn symbol(
    a: &mut super::assembly::Assembly,
    resource: &Resource,
    single: TypeId,
) -> Node {
    let whole = if resource.is_descriptor_array() {
        a.ty(Type::Array(single, resource.count.unwrap_or(0)))
    } else {
        single
    };
    let pointer = a.ty(Type::Pointer(whole, 0));
    let symbol = a.undef(pointer);
    a.meta_value(symbol)
}

fn signature_element(a: &mut super::assembly::Assembly, id: u32, element: &Element) -> Node {
    const BOOLEAN: u64 = 1;
    const STREAM: u32 = 0;
    const USED: u32 = 3;
    let extra = [[STREAM, element.stream.into()], [USED, element.used.into()]]
        .into_iter()
        .filter(|[_, value]| *value != 0);
    let record = [
        a.meta_int(id),
        a.meta_text(&element.name),
        a.meta(
            I8,
            if element.system_value == Some(SystemValue::CullPrimitive) {
                BOOLEAN
            } else {
                component_number(element.stored_component()).into()
            },
        ),
        a.meta(I8, element.kind().into()),
        a.int_list(&element.indices),
        a.meta(I8, element.interpolation as u64),
        a.meta_int(element.indices.len() as u32),
        a.meta(I8, element.columns.into()),
        a.meta_int(element.row.unwrap_or(u32::MAX)),
        a.meta(I8, element.row.map_or(u8::MAX, |_| element.column).into()),
        a.int_list(&extra.flatten().collect::<Vec<_>>()),
    ];
    a.list(&record)
}
