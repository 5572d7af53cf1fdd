//! The entry point's metadata: stage state, signatures and resources.

use crate::Program;
use crate::metadata::Node;
use crate::model::{Module, ValueId};
use crate::numbers::{CLASSES, MESH_LINES, SYSTEM_VALUES, component, element_tag, entry_tag};
use crate::resources::read_resource;
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::{
    ComponentType, Domain, Execution, InputPrimitive, Interface, Interpolation, MinPrecision,
    Model, Partitioning, Result, Side, Stage, TessellatorOutput, Topology, Varying, WaveSizeRange,
    bail, ensure, error, limits,
};
use std::ops::Range;

/// Bits of the shader flags.
const NO_REFACTORING: u64 = 1 << 1;
const EARLY_DEPTH_STENCIL: u64 = 1 << 3;
const NATIVE_16_BIT: u64 = 1 << 23;
/// The attribute of an entry point whose wave operations include helper lanes.
pub(crate) const HELPER_LANES: &str = "waveops-include-helper-lanes";

/// The fields of an entry point's node.
mod entry_field {
    pub const FUNCTION: usize = 0;
    pub const SIGNATURES: usize = 2;
    pub const RESOURCES: usize = 3;
    pub const PROPERTIES: usize = 4;
    pub const COUNT: usize = 5;
}

/// The fields of a signature's element.
mod element_field {
    pub const NAME: usize = 1;
    pub const COMPONENT: usize = 2;
    pub const SYSTEM_VALUE: usize = 3;
    pub const INDICES: usize = 4;
    pub const INTERPOLATION: usize = 5;
    pub const ROWS: usize = 6;
    pub const COLUMNS: usize = 7;
    pub const FIRST_ROW: usize = 8;
    pub const FIRST_COLUMN: usize = 9;
    pub const TAGS: usize = 10;
}

/// What lifting needs of the metadata, beyond the interface.
#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub main: Option<ValueId>,
    pub patch: Option<ValueId>,
    /// Whether `half` and `i16` have 16 bits, and not at least as many.
    pub is_native_16_bit: bool,
    pub is_precise: bool,
    /// The size of the payload that a mesh shader declares.
    pub payload_bytes: u32,
    /// For each side, the varyings that are the rows of each element.
    pub elements: [Vec<Range<usize>>; 3],
    /// For each of [`CLASSES`], its resources.
    pub resources: [Range<usize>; 4],
}

impl Entry {
    /// Fills `interface`, which is empty, but for its features.
    pub fn read(
        &mut self,
        program: &Program<'_>,
        module: &Module,
        interface: &mut Interface,
    ) -> Result<()> {
        let stage = Stage::from_code(program.kind);
        interface.stage =
            stage.ok_or_else(|| error!(Invalid, "{} is not a kind of shader", program.kind))?;
        interface.model = Model::new(program.model[0], program.model[1]);
        let entry = Node::named(module, "dx.entryPoints").node(0);
        ensure!(entry.len() == entry_field::COUNT, Invalid, "the module has no entry point");
        self.main = entry.value(entry_field::FUNCTION);
        self.patch = None;
        self.is_native_16_bit = false;
        self.is_precise = false;
        self.payload_bytes = 0;
        self.read_properties(entry.node(entry_field::PROPERTIES), &mut interface.execution)?;
        for &side in Side::ALL {
            self.elements[side as usize].clear();
            for element in entry.node(entry_field::SIGNATURES).node(side as usize).nodes() {
                self.read_element(element, side, interface)?;
            }
        }
        for (index, class) in CLASSES.into_iter().enumerate() {
            let start = interface.resources.len();
            let records = entry.node(entry_field::RESOURCES).node(index);
            let most = limits::DECLARATIONS;
            ensure!(
                start + records.len() <= most,
                Limit,
                "more than {most} resources are declared"
            );
            for record in records.nodes() {
                interface.resources.push(read_resource(record, class)?);
            }
            self.resources[index] = start..interface.resources.len();
        }
        Ok(())
    }

    fn read_properties(&mut self, properties: Node<'_>, execution: &mut Execution) -> Result<()> {
        for (tag, index) in properties.tags() {
            let state = properties.node(index);
            match tag {
                entry_tag::FLAGS => {
                    let flags = properties.bits(index).unwrap_or(0);
                    self.is_precise = flags & NO_REFACTORING != 0;
                    self.is_native_16_bit = flags & NATIVE_16_BIT != 0;
                    execution.early_depth_stencil = flags & EARLY_DEPTH_STENCIL != 0;
                }
                entry_tag::GEOMETRY => {
                    let [primitive, vertices] = numbers(state, 0)?;
                    let [topology, instances] = numbers(state, 3)?;
                    let input = InputPrimitive::with_vertex_count(primitive);
                    execution.input_primitive = input.map(|(primitive, _)| primitive);
                    execution.input_vertices = input.map_or(0, |(_, vertices)| vertices);
                    execution.output_vertices = vertices;
                    execution.topology = Topology::from_code(topology);
                    execution.instances = if instances > 1 { instances } else { 0 };
                }
                entry_tag::DOMAIN => {
                    let [domain, control_points] = numbers(state, 0)?;
                    execution.domain = Domain::from_code(domain);
                    execution.input_vertices = control_points;
                }
                entry_tag::HULL => {
                    self.patch = state.value(0);
                    let [inputs, outputs, domain, spacing, output, greatest] = numbers(state, 1)?;
                    execution.input_vertices = inputs;
                    execution.output_vertices = outputs;
                    execution.domain = Domain::from_code(domain);
                    execution.partitioning = Partitioning::from_code(spacing);
                    execution.tessellator_output = TessellatorOutput::from_code(output);
                    execution.max_tess_factor = Some(f32::from_bits(greatest));
                }
                entry_tag::THREADS => execution.thread_group = numbers(state, 0)?,
                entry_tag::MESH => {
                    execution.thread_group = numbers(state.node(0), 0)?;
                    let [vertices, primitives, topology] = numbers(state, 1)?;
                    execution.output_vertices = vertices;
                    execution.output_primitives = primitives;
                    self.payload_bytes = state.bits(4).unwrap_or(0) as u32;
                    let is_lines = topology == MESH_LINES;
                    execution.topology =
                        Some(if is_lines { Topology::LineList } else { Topology::TriangleList });
                }
                entry_tag::AMPLIFICATION => execution.thread_group = numbers(state.node(0), 0)?,
                // One size, or the least, the greatest and the preferred one.
                entry_tag::WAVE_SIZE | entry_tag::WAVE_SIZE_RANGE => {
                    let size_at =
                        |index| state.bits(index).map(|size| size as u32).filter(|&size| size != 0);
                    execution.wave_size = size_at(2).or(size_at(0));
                    if let (Some(least), Some(most)) = (size_at(0), size_at(1))
                        && least != most
                    {
                        execution.wave_size_range =
                            Some(WaveSizeRange { least, most, preferred: size_at(2) });
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_element(
        &mut self,
        element: Node<'_>,
        side: Side,
        interface: &mut Interface,
    ) -> Result<()> {
        let semantic = element.name(element_field::NAME)?;
        let extra = element.node(element_field::TAGS);
        let rows = element.uint(element_field::ROWS)?;
        let lanes = element.uint(element_field::COLUMNS)?;
        let first_row = element.uint(element_field::FIRST_ROW)?;
        let is_packed = first_row != u32::MAX;
        let (row, column) = if is_packed {
            (first_row, element.uint(element_field::FIRST_COLUMN)?)
        } else {
            (0, 0)
        };
        let fits = rows > 0
            && row.saturating_add(rows) <= REGISTERS as u32
            && lanes > 0
            && column.saturating_add(lanes) <= 4;
        ensure!(fits, Invalid, "the {side} {} does not fit the registers", semantic.escape_debug());
        let stream = extra.tagged_bits(element_tag::STREAM).unwrap_or(0);
        ensure!(
            stream < limits::STREAMS as u64,
            Invalid,
            "a signature element is in stream {stream}"
        );
        let (component, min_precision) =
            match component_of(element.uint(element_field::COMPONENT)?)? {
                ComponentType::Unorm | ComponentType::Snorm => (ComponentType::Float32, None),
                component if self.is_native_16_bit => (component, None),
                ComponentType::Float16 => (ComponentType::Float32, Some(MinPrecision::Float16)),
                ComponentType::Sint16 => (ComponentType::Sint32, Some(MinPrecision::Sint16)),
                ComponentType::Uint16 => (ComponentType::Uint32, Some(MinPrecision::Uint16)),
                component => (component, None),
            };
        let system_value =
            match (element.uint(element_field::SYSTEM_VALUE)? as usize).checked_sub(1) {
                Some(kind) => Some(
                    *SYSTEM_VALUES
                        .get(kind)
                        .ok_or_else(|| error!(Invalid, "a system value is unknown"))?,
                ),
                None => None,
            };
        let mask = ((1_u8 << lanes) - 1) << column;
        // Validators before 1.5 do not say which lanes are used.
        let used = extra
            .tagged_bits(element_tag::USED_LANES)
            .map_or(mask, |used| (used as u8) << column & mask);
        let interpolation = Interpolation::from_code(element.uint(element_field::INTERPOLATION)?)
            .unwrap_or_default();
        let signature = interface.signature_mut(side);
        let start = signature.len();
        let most = limits::SIGNATURE_ELEMENTS;
        ensure!(start + rows as usize <= most, Limit, "a signature has more than {most} elements");
        for step in 0..rows {
            let mut varying = Varying::default();
            varying.semantic = semantic.clone();
            varying.index = element.node(element_field::INDICES).uint(step as usize)?;
            varying.system_value = system_value;
            varying.register = is_packed.then_some(row + step);
            varying.mask = mask;
            varying.used = used;
            varying.component = component;
            varying.min_precision = min_precision;
            varying.stream = stream as u8;
            varying.interpolation = interpolation;
            signature.push(varying);
        }
        self.elements[side as usize].push(start..signature.len());
        Ok(())
    }
}

/// Neighbouring numbers of a node, which all have to be there.
fn numbers<const N: usize>(node: Node<'_>, first: usize) -> Result<[u32; N]> {
    let mut numbers = [0; N];
    for (step, number) in numbers.iter_mut().enumerate() {
        *number = node.uint(first + step)?;
    }
    Ok(numbers)
}

pub(crate) fn component_of(code: u32) -> Result<ComponentType> {
    Ok(match code {
        // Booleans and packed bytes are words.
        component::BOOL | component::U32 | component::PACKED_S8 | component::PACKED_U8 => {
            ComponentType::Uint32
        }
        component::I16 => ComponentType::Sint16,
        component::U16 => ComponentType::Uint16,
        component::I32 => ComponentType::Sint32,
        component::I64 => ComponentType::Sint64,
        component::U64 => ComponentType::Uint64,
        component::F16 => ComponentType::Float16,
        component::F32 => ComponentType::Float32,
        component::F64 => ComponentType::Float64,
        component::SNORM_F16 | component::SNORM_F32 | component::SNORM_F64 => ComponentType::Snorm,
        component::UNORM_F16 | component::UNORM_F32 | component::UNORM_F64 => ComponentType::Unorm,
        _ => bail!(Invalid, "{code} is not a component type"),
    })
}
