//! The `PSV0` part, which the runtime validates pipelines with. The layout is that of Microsoft's
//! `DxilPipelineStateValidation.h`, in version 3.

use super::Emit;
use super::dependencies::{Dependencies, PATCH};
use super::handles::last_register;
use crate::opcode::Opcode;
use dxshift_interface::{RegisterClass, ResourceKind, Side, Stage, SystemValue};

const RUNTIME_INFO_BYTES: u32 = 52;
const BINDING_BYTES: u32 = 24;
const ELEMENT_BYTES: u32 = 16;

impl Emit<'_> {
    /// The first four words, whose meaning depends on the stage.
    fn stage_info(&self) -> [u32; 4] {
        let (execution, [inputs, outputs, _]) =
            (&self.module.interface.execution, &self.signatures);
        let writes = |values: &[SystemValue]| {
            u32::from(
                outputs
                    .elements
                    .iter()
                    .any(|it| it.system_value.is_some_and(|value| values.contains(&value))),
            )
        };
        let (domain, has_position) =
            (execution.domain.map_or(0, |domain| domain as u32), writes(&[SystemValue::Position]));
        match self.module.interface.stage {
            Stage::Vertex => [has_position, 0, 0, 0],
            Stage::Hull => [
                execution.input_vertices,
                execution.output_vertices,
                domain,
                execution.tessellator_output.map_or(0, |it| it as u32),
            ],
            Stage::Domain => [execution.input_vertices, has_position, domain, 0],
            Stage::Geometry => {
                let [primitive, topology, streams] = self.geometry_state();
                [primitive, topology, streams, has_position]
            }
            Stage::Pixel => {
                let per_sample = inputs.elements.iter().any(|it| {
                    it.interpolation.is_per_sample()
                        || it.system_value == Some(SystemValue::SampleIndex)
                });
                [
                    writes(&[
                        SystemValue::Depth,
                        SystemValue::DepthLessEqual,
                        SystemValue::DepthGreaterEqual,
                    ]) | u32::from(per_sample) << 8,
                    0,
                    0,
                    0,
                ]
            }
            Stage::Mesh => [
                self.shared_bytes() as u32,
                0,
                self.payload_bytes(),
                execution.output_vertices | execution.output_primitives << 16,
            ],
            Stage::Amplification => [self.payload_bytes(), 0, 0, 0],
            _ => [0; 4],
        }
    }

    fn bindings(&self) -> Vec<[u32; 6]> {
        let classes = [
            RegisterClass::ConstantBuffer,
            RegisterClass::Sampler,
            RegisterClass::ShaderResource,
            RegisterClass::UnorderedAccess,
        ];
        let resources = self.module.interface.resources.iter().enumerate();
        let ordered = classes.into_iter().flat_map(|class| {
            resources.clone().filter(move |(_, it)| it.register.class == class && !it.heap)
        });
        let binding = |(index, resource): (usize, &dxshift_interface::Resource)| {
            let writable = 3 * u32::from(resource.is_writable());
            let kind = match resource.kind {
                ResourceKind::Sampler => 1,
                ResourceKind::ConstantBuffer => 2,
                ResourceKind::RawBuffer | ResourceKind::AccelerationStructure => 4 + writable,
                ResourceKind::StructuredBuffer => 5 + writable + u32::from(self.has_counter(index)),
                _ => 3 + writable,
            };
            [
                kind,
                resource.register.space,
                resource.register.index,
                last_register(resource),
                resource.kind as u32,
                self.wide_atomics.contains(&index).into(),
            ]
        };
        ordered.map(binding).collect()
    }

    /// The table of strings, the table of semantic indices, and the elements of all three
    /// signatures.
    fn elements(&self) -> (Vec<u8>, Vec<u32>, Vec<[u32; 4]>) {
        let (mut strings, mut indices, mut records) = (vec![0], Vec::<u32>::new(), Vec::new());
        for element in self.signatures.iter().flat_map(|signature| &signature.elements) {
            let name = if element.system_value.is_some() { 0 } else { strings.len() };
            strings.extend(element.name.bytes().chain([0]).filter(|_| name != 0));
            let known = indices
                .windows(element.indices.len())
                .position(|window| *window == *element.indices);
            let first = known.unwrap_or(indices.len());
            indices.extend(element.indices.iter().filter(|_| known.is_none()));
            let columns = element.columns | element.row.map_or(0, |_| element.column << 4 | 0x40);
            let place = [
                element.indices.len() as u8,
                element.row.unwrap_or(0) as u8,
                columns,
                element.kind(),
            ];
            let form = [
                element.stored_component() as u8,
                element.interpolation as u8,
                element.stream << 4,
                0,
            ];
            records.push([
                name as u32,
                first as u32,
                u32::from_le_bytes(place),
                u32::from_le_bytes(form),
            ]);
        }
        (strings, indices, records)
    }

    pub(super) fn pipeline_state(&self, dependencies: &Dependencies) -> Vec<u8> {
        let (stage, execution, [inputs, outputs, patch]) =
            (self.module.interface.stage, &self.module.interface.execution, &self.signatures);
        let uses_view = self.w.a.has_called(|opcode, _| opcode == Opcode::ViewID);
        let (mut strings, indices, elements) = self.elements();
        let entry_name = strings.len() as u32;
        strings.extend(b"main\0");
        strings.resize(strings.len().next_multiple_of(4), 0);
        let (input_vectors, patch_vectors, output_vectors) = (
            inputs.vectors(0),
            patch.vectors(0),
            [0, 1, 2, 3].map(|stream| outputs.vectors(stream)),
        );

        let mut words = vec![RUNTIME_INFO_BYTES];
        words.extend(self.stage_info());
        words.extend(match (execution.wave_size_range, execution.wave_size) {
            (Some(range), _) => [range.least, range.most],
            (None, Some(size)) => [size; 2],
            (None, None) => [0, u32::MAX],
        });
        words.push(
            stage as u32
                | u32::from(uses_view) << 8
                | match stage {
                    Stage::Geometry => execution.output_vertices,
                    Stage::Mesh => patch_vectors | self.mesh_topology() << 8,
                    _ => patch_vectors,
                } << 16,
        );
        let counts = [
            inputs.elements.len() as u32,
            outputs.elements.len() as u32,
            patch.elements.len() as u32,
            input_vectors,
        ];
        words.extend(
            [counts, output_vectors].map(|bytes| u32::from_le_bytes(bytes.map(|byte| byte as u8))),
        );
        words.extend(execution.thread_group);
        let bindings = self.bindings();
        words.extend(
            [entry_name, bindings.len() as u32]
                .into_iter()
                .chain((!bindings.is_empty()).then_some(BINDING_BYTES)),
        );
        words.extend(bindings.as_flattened());
        words.push(strings.len() as u32);
        words.extend(strings.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
        words.extend(
            [indices.len() as u32]
                .into_iter()
                .chain(indices)
                .chain((!elements.is_empty()).then_some(ELEMENT_BYTES)),
        );
        words.extend(elements.as_flattened());

        let written_patch =
            if matches!(stage, Stage::Hull | Stage::Mesh) { patch_vectors } else { 0 };
        let groups = || (0..).zip(output_vectors).chain([(PATCH, written_patch)]);
        words.extend(
            groups()
                .filter(|_| uses_view)
                .flat_map(|(group, vectors)| dependencies.on_view(group, 4 * vectors)),
        );
        words.extend(groups().flat_map(|(group, vectors)| {
            dependencies.table(Side::Input, 4 * input_vectors, group, 4 * vectors)
        }));
        words.extend(dependencies.table(
            Side::Patch,
            4 * (patch_vectors - written_patch),
            0,
            4 * output_vectors[0],
        ));
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
