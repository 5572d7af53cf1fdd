//! The `PSV0` part, which the runtime validates pipelines with. The layout is that of Microsoft's
//! `DxilPipelineStateValidation.h`, in version 3.

use super::Emit;
use super::dependencies::{Dependencies, PATCH};
use super::handles::last_register;
use super::metadata::GeometryState;
use crate::opcode::Opcode;
use dxshift_interface::{RegisterClass, Resource, ResourceKind, Side, Stage, SystemValue};

const RUNTIME_INFO_BYTES: u32 = 52;
const BINDING_BYTES: u32 = 24;
const ELEMENT_BYTES: u32 = 16;

/// Set beside the columns of an element that has a register.
const ALLOCATED: u8 = 0x40;

/// `PSVResourceType`.
mod binding {
    pub const SAMPLER: u32 = 1;
    pub const CONSTANT_BUFFER: u32 = 2;
    pub const TYPED: u32 = 3;
    pub const RAW: u32 = 4;
    pub const STRUCTURED: u32 = 5;
    pub const WRITABLE_TYPED: u32 = 6;
    pub const WRITABLE_RAW: u32 = 7;
    pub const WRITABLE_STRUCTURED: u32 = 8;
    pub const WRITABLE_COUNTED: u32 = 9;
}

/// The elements of all three signatures, and the two tables that they point into.
struct ElementTables {
    strings: Vec<u8>,
    semantic_indices: Vec<u32>,
    records: Vec<[u32; 4]>,
}

/// A word of four counts that each fit a byte.
fn bytes(counts: [u32; 4]) -> u32 {
    u32::from_le_bytes(counts.map(|count| count as u8))
}

impl Emit<'_> {
    /// The first four words, whose meaning depends on the stage.
    fn stage_info(&self) -> [u32; 4] {
        let execution = &self.module.interface.execution;
        let [inputs, outputs, _] = &self.signatures;
        let domain = execution.domain.map_or(0, |domain| domain as u32);
        let has_position = u32::from(outputs.has(SystemValue::Position));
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
                let GeometryState { primitive, topology, streams } = self.geometry_state();
                [primitive, topology, streams, has_position]
            }
            Stage::Pixel => {
                let per_sample = inputs.elements.iter().any(|it| {
                    it.interpolation.is_per_sample()
                        || it.system_value == Some(SystemValue::SampleIndex)
                });
                let depths = [
                    SystemValue::Depth,
                    SystemValue::DepthLessEqual,
                    SystemValue::DepthGreaterEqual,
                ];
                let writes_depth = depths.into_iter().any(|depth| outputs.has(depth));
                [bytes([writes_depth.into(), per_sample.into(), 0, 0]), 0, 0, 0]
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
        // This part orders the classes differently from the metadata.
        let classes = [
            RegisterClass::ConstantBuffer,
            RegisterClass::Sampler,
            RegisterClass::ShaderResource,
            RegisterClass::UnorderedAccess,
        ];
        let mut bindings = Vec::new();
        for class in classes {
            for (index, resource) in self.module.interface.resources.iter().enumerate() {
                if resource.register.class != class || resource.heap {
                    continue;
                }
                bindings.push([
                    self.binding_type(index, resource),
                    resource.register.space,
                    resource.register.index,
                    last_register(resource),
                    resource.kind as u32,
                    self.wide_atomics.contains(&index).into(),
                ]);
            }
        }
        bindings
    }

    fn binding_type(&self, index: usize, resource: &Resource) -> u32 {
        use ResourceKind::*;
        match (resource.kind, resource.is_writable()) {
            (Sampler, _) => binding::SAMPLER,
            (ConstantBuffer, _) => binding::CONSTANT_BUFFER,
            (RawBuffer | AccelerationStructure, false) => binding::RAW,
            (RawBuffer | AccelerationStructure, true) => binding::WRITABLE_RAW,
            (StructuredBuffer, false) => binding::STRUCTURED,
            (StructuredBuffer, true) if self.has_counter(index) => binding::WRITABLE_COUNTED,
            (StructuredBuffer, true) => binding::WRITABLE_STRUCTURED,
            (_, false) => binding::TYPED,
            (_, true) => binding::WRITABLE_TYPED,
        }
    }

    fn element_tables(&self) -> ElementTables {
        // The first string is the empty one, which every system value has for its name.
        let mut strings = vec![0];
        let mut semantic_indices: Vec<u32> = Vec::new();
        let mut records = Vec::new();
        for element in self.signatures.iter().flat_map(|signature| &signature.elements) {
            let mut name = 0;
            if element.system_value.is_none() {
                name = strings.len();
                strings.extend(element.name.bytes());
                strings.push(0);
            }
            let rows = element.indices.len();
            let known = semantic_indices.windows(rows).position(|run| *run == *element.indices);
            let first_index = known.unwrap_or(semantic_indices.len());
            if known.is_none() {
                semantic_indices.extend(&element.indices);
            }
            let mut columns = element.columns;
            if element.row.is_some() {
                columns |= element.column << 4 | ALLOCATED;
            }
            let place = [rows as u8, element.row.unwrap_or(0) as u8, columns, element.kind()];
            let form = [
                element.stored_component() as u8,
                element.interpolation as u8,
                element.stream << 4,
                0,
            ];
            records.push([
                name as u32,
                first_index as u32,
                u32::from_le_bytes(place),
                u32::from_le_bytes(form),
            ]);
        }
        ElementTables { strings, semantic_indices, records }
    }

    fn uses_view(&self) -> bool {
        self.out.has_called(|opcode| opcode == Opcode::ViewID)
    }

    /// Appends `PSVRuntimeInfo3`. `entry_name` is a place in the table of strings.
    fn runtime_info(&self, entry_name: u32, words: &mut Vec<u32>) {
        let stage = self.module.interface.stage;
        let execution = &self.module.interface.execution;
        let [inputs, outputs, patch] = &self.signatures;
        words.extend(self.stage_info());
        words.extend(match (execution.wave_size_range, execution.wave_size) {
            (Some(range), _) => [range.least, range.most],
            (None, Some(size)) => [size; 2],
            (None, None) => [0, u32::MAX],
        });
        let of_stage = match stage {
            Stage::Geometry => execution.output_vertices,
            Stage::Mesh => patch.vectors(0) | self.mesh_topology() << 8,
            _ => patch.vectors(0),
        };
        words.push(bytes([stage as u32, self.uses_view().into(), 0, 0]) | of_stage << 16);
        let [input_count, output_count, patch_count] =
            [inputs, outputs, patch].map(|signature| signature.elements.len() as u32);
        words.push(bytes([input_count, output_count, patch_count, inputs.vectors(0)]));
        words.push(bytes([0, 1, 2, 3].map(|stream| outputs.vectors(stream))));
        words.extend(execution.thread_group);
        words.push(entry_name);
    }

    /// Appends the masks of the outputs that depend on the view, and on each input.
    fn dependency_tables(&self, dependencies: &Dependencies, words: &mut Vec<u32>) {
        let [inputs, outputs, patch] = &self.signatures;
        let input_scalars = 4 * inputs.vectors(0);
        let patch_scalars = 4 * patch.vectors(0);
        let writes_patch = matches!(self.module.interface.stage, Stage::Hull | Stage::Mesh);
        let mut groups = [0; PATCH + 1];
        for (stream, scalars) in (0..).zip(&mut groups[..PATCH]) {
            *scalars = 4 * outputs.vectors(stream);
        }
        if writes_patch {
            groups[PATCH] = patch_scalars;
        }
        if self.uses_view() {
            for (group, &scalars) in groups.iter().enumerate() {
                words.extend(dependencies.on_view(group, scalars));
            }
        }
        for (group, &scalars) in groups.iter().enumerate() {
            words.extend(dependencies.table(Side::Input, input_scalars, group, scalars));
        }
        if !writes_patch {
            words.extend(dependencies.table(Side::Patch, patch_scalars, 0, groups[0]));
        }
    }

    pub(super) fn pipeline_state(&self, dependencies: &Dependencies) -> Vec<u8> {
        let ElementTables { mut strings, semantic_indices, records } = self.element_tables();
        let entry_name = strings.len() as u32;
        strings.extend(b"main\0");
        strings.resize(strings.len().next_multiple_of(4), 0);

        let mut words = vec![RUNTIME_INFO_BYTES];
        self.runtime_info(entry_name, &mut words);
        // A list of records states the size of one, unless it is empty.
        let bindings = self.bindings();
        words.push(bindings.len() as u32);
        if !bindings.is_empty() {
            words.push(BINDING_BYTES);
        }
        words.extend(bindings.as_flattened());
        words.push(strings.len() as u32);
        words.extend(strings.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
        words.push(semantic_indices.len() as u32);
        words.extend(semantic_indices);
        if !records.is_empty() {
            words.push(ELEMENT_BYTES);
        }
        words.extend(records.as_flattened());
        self.dependency_tables(dependencies, &mut words);
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
