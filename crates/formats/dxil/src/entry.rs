//! The entry point's metadata: stage state, signatures and resources.

use crate::Program;
use crate::metadata::Node;
use crate::model::{Module, ValueId};
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::{
    ComponentType, Domain, Execution, InputPrimitive, Interface, Interpolation, MinPrecision,
    Model, Partitioning, Register, RegisterClass, Resource, ResourceKind, Result, Side, Stage,
    SystemValue, TessellatorOutput, Topology, Varying, WaveSizeRange, bail, ensure, error, limits,
};
use std::ops::Range;

/// The classes of registers, by DXIL's numbers.
pub(crate) const CLASSES: [RegisterClass; 4] = [
    RegisterClass::ShaderResource,
    RegisterClass::UnorderedAccess,
    RegisterClass::ConstantBuffer,
    RegisterClass::Sampler,
];

/// The system values, by DXIL's numbers from 1 on.
pub(crate) const SYSTEM_VALUES: [SystemValue; 32] = {
    use SystemValue::*;
    [
        VertexId,
        InstanceId,
        Position,
        RenderTargetArrayIndex,
        ViewportArrayIndex,
        ClipDistance,
        CullDistance,
        OutputControlPointId,
        DomainLocation,
        PrimitiveId,
        GsInstanceId,
        SampleIndex,
        IsFrontFace,
        Coverage,
        InnerCoverage,
        Target,
        Depth,
        DepthLessEqual,
        DepthGreaterEqual,
        StencilRef,
        DispatchThreadId,
        GroupId,
        GroupIndex,
        GroupThreadId,
        TessFactor,
        InsideTessFactor,
        ViewId,
        Barycentrics,
        ShadingRate,
        CullPrimitive,
        StartVertex,
        StartInstance,
    ]
};

/// Bits of the shader flags.
const NO_REFACTORING: u64 = 1 << 1;
const EARLY_DEPTH_STENCIL: u64 = 1 << 3;
const NATIVE_16_BIT: u64 = 1 << 23;
/// The attribute of an entry point whose wave operations include helper lanes.
pub(crate) const HELPER_LANES: &str = "waveops-include-helper-lanes";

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
        ensure!(entry.len() == 5, Invalid, "the module has no entry point");
        (self.main, self.patch, self.is_native_16_bit, self.is_precise) =
            (entry.value(0), None, false, false);
        self.payload_bytes = 0;
        self.read_properties(entry.node(4), &mut interface.execution)?;
        for &side in Side::ALL {
            self.elements[side as usize].clear();
            for element in entry.node(2).node(side as usize).nodes() {
                self.read_element(element, side, interface)?;
            }
        }
        for (index, class) in CLASSES.into_iter().enumerate() {
            let (start, records) = (interface.resources.len(), entry.node(3).node(index));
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
        let size = |node: Node<'_>| {
            Ok::<_, dxshift_interface::Error>([node.uint(0)?, node.uint(1)?, node.uint(2)?])
        };
        for (tag, index) in properties.tags() {
            let state = properties.node(index);
            match tag {
                0 => {
                    let flags = properties.bits(index).unwrap_or(0);
                    self.is_precise = flags & NO_REFACTORING != 0;
                    self.is_native_16_bit = flags & NATIVE_16_BIT != 0;
                    execution.early_depth_stencil = flags & EARLY_DEPTH_STENCIL != 0;
                }
                1 => {
                    let input = InputPrimitive::with_vertex_count(state.uint(0)?);
                    execution.input_primitive = input.map(|(primitive, _)| primitive);
                    execution.input_vertices = input.map_or(0, |(_, vertices)| vertices);
                    execution.output_vertices = state.uint(1)?;
                    execution.topology = Topology::from_code(state.uint(3)?);
                    execution.instances =
                        Some(state.uint(4)?).filter(|&count| count > 1).unwrap_or(0);
                }
                2 => {
                    (execution.domain, execution.input_vertices) =
                        (Domain::from_code(state.uint(0)?), state.uint(1)?)
                }
                3 => {
                    self.patch = state.value(0);
                    (execution.input_vertices, execution.output_vertices) =
                        (state.uint(1)?, state.uint(2)?);
                    execution.domain = Domain::from_code(state.uint(3)?);
                    execution.partitioning = Partitioning::from_code(state.uint(4)?);
                    execution.tessellator_output = TessellatorOutput::from_code(state.uint(5)?);
                    execution.max_tess_factor = Some(f32::from_bits(state.uint(6)?));
                }
                4 => execution.thread_group = size(state)?,
                9 => {
                    execution.thread_group = size(state.node(0))?;
                    (execution.output_vertices, execution.output_primitives) =
                        (state.uint(1)?, state.uint(2)?);
                    self.payload_bytes = state.bits(4).unwrap_or(0) as u32;
                    let is_lines = state.uint(3)? == 1;
                    execution.topology =
                        Some(if is_lines { Topology::LineList } else { Topology::TriangleList });
                }
                10 => execution.thread_group = size(state.node(0))?,
                // One size, or the least, the greatest and the preferred one.
                11 | 23 => {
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
        const STREAM: u64 = 0;
        const USED_LANES: u64 = 3;
        let (semantic, extra) = (element.name(1)?, element.node(10));
        let (rows, lanes, first_row) = (element.uint(6)?, element.uint(7)?, element.uint(8)?);
        let is_packed = first_row != u32::MAX;
        let (row, column) = if is_packed { (first_row, element.uint(9)?) } else { (0, 0) };
        let fits = rows > 0
            && row.saturating_add(rows) <= REGISTERS as u32
            && lanes > 0
            && column.saturating_add(lanes) <= 4;
        ensure!(fits, Invalid, "the {side} {} does not fit the registers", semantic.escape_debug());
        let stream = extra.bits(extra.tagged(STREAM)).unwrap_or(0);
        ensure!(stream < 4, Invalid, "a signature element is in stream {stream}");
        let (component, min_precision) = match component_of(element.uint(2)?)? {
            component if self.is_native_16_bit => (component, None),
            ComponentType::Float16 => (ComponentType::Float32, Some(MinPrecision::Float16)),
            ComponentType::Sint16 => (ComponentType::Sint32, Some(MinPrecision::Sint16)),
            ComponentType::Uint16 => (ComponentType::Uint32, Some(MinPrecision::Uint16)),
            component => (component, None),
        };
        let system_value = match (element.uint(3)? as usize).checked_sub(1) {
            Some(kind) => Some(
                *SYSTEM_VALUES
                    .get(kind)
                    .ok_or_else(|| error!(Invalid, "a system value is unknown"))?,
            ),
            None => None,
        };
        let mask = ((1_u8 << lanes) - 1) << column;
        // Validators before 1.5 do not say which lanes are used.
        let used =
            extra.bits(extra.tagged(USED_LANES)).map_or(mask, |used| (used as u8) << column & mask);
        let interpolation = Interpolation::from_code(element.uint(5)?).unwrap_or_default();
        let signature = interface.signature_mut(side);
        let (start, most) = (signature.len(), limits::SIGNATURE_ELEMENTS);
        ensure!(start + rows as usize <= most, Limit, "a signature has more than {most} elements");
        for step in 0..rows {
            signature.push(
                Varying::default()
                    .with_semantic(semantic.clone())
                    .with_index(element.node(4).uint(step as usize)?)
                    .with_system_value(system_value)
                    .with_register(is_packed.then_some(row + step))
                    .with_mask(mask)
                    .with_used(used)
                    .with_component(
                        if matches!(component, ComponentType::Unorm | ComponentType::Snorm) {
                            ComponentType::Float32
                        } else {
                            component
                        },
                    )
                    .with_min_precision(min_precision)
                    .with_stream(stream as u8)
                    .with_interpolation(interpolation),
            );
        }
        self.elements[side as usize].push(start..signature.len());
        Ok(())
    }
}

fn component_of(code: u32) -> Result<ComponentType> {
    Ok(match code {
        // Booleans and packed bytes are words.
        1 | 5 | 17 | 18 => ComponentType::Uint32,
        2 => ComponentType::Sint16,
        3 => ComponentType::Uint16,
        4 => ComponentType::Sint32,
        6 => ComponentType::Sint64,
        7 => ComponentType::Uint64,
        8 => ComponentType::Float16,
        9 => ComponentType::Float32,
        10 => ComponentType::Float64,
        11 | 13 | 15 => ComponentType::Snorm,
        12 | 14 | 16 => ComponentType::Unorm,
        _ => bail!(Invalid, "{code} is not a component type"),
    })
}

/// A resource of DXIL's `kind`. `detail` is its component type, stride or size.
pub(crate) fn resource_of(register: Register, kind: u32, detail: u32) -> Result<Resource> {
    const TEXTURE_BUFFER: u32 = 15;
    if kind == TEXTURE_BUFFER {
        return Ok(Resource::new(ResourceKind::TypedBuffer, register)
            .with_component(ComponentType::Uint32));
    }
    let kind = ResourceKind::from_code(kind)
        .ok_or_else(|| error!(Invalid, "{kind} is not a kind of resource"))?;
    let is_consistent = (kind == ResourceKind::Sampler)
        == (register.class == RegisterClass::Sampler)
        && (kind == ResourceKind::ConstantBuffer)
            == (register.class == RegisterClass::ConstantBuffer);
    ensure!(is_consistent, Invalid, "{register} cannot hold a {kind}");
    let mut resource = Resource::new(kind, register);
    if kind.has_texels() {
        // Texels are read as 32-bit lanes, which the code narrows or pairs up.
        resource.component = match component_of(detail & 0xff)? {
            ComponentType::Float16 => ComponentType::Float32,
            ComponentType::Sint16 => ComponentType::Sint32,
            ComponentType::Uint16
            | ComponentType::Uint64
            | ComponentType::Sint64
            | ComponentType::Float64 => ComponentType::Uint32,
            component => component,
        };
    } else if matches!(kind, ResourceKind::StructuredBuffer | ResourceKind::ConstantBuffer) {
        resource.size = detail;
    }
    Ok(resource)
}

fn read_resource(record: Node<'_>, class: RegisterClass) -> Result<Resource> {
    const ATOMIC_64: u64 = 3;
    let register = Register { class, space: record.uint(3)?, index: record.uint(4)? };
    let (first, extra) = (record.uint(6)?, record.node(record.len() - 1));
    let tagged = |tag| extra.bits(extra.tagged(tag)).map(|bits| bits as u32);
    let mut resource = match class {
        RegisterClass::ConstantBuffer => {
            resource_of(register, ResourceKind::ConstantBuffer as u32, first)?
        }
        RegisterClass::Sampler => {
            Resource::new(ResourceKind::Sampler, register).with_comparison(first == 1)
        }
        _ => resource_of(register, first, tagged(0).or(tagged(1)).unwrap_or(0))?,
    };
    resource.name = record.name(2)?;
    if resource.kind.has_texels() {
        resource.declared.lanes = texel_lanes(record);
    }
    resource.count = Some(record.uint(5)?).filter(|&count| count != u32::MAX && count != 0);
    if class == RegisterClass::ShaderResource {
        resource.samples = if resource.kind.is_multisampled() { record.uint(7)? } else { 0 };
    } else if class == RegisterClass::UnorderedAccess {
        let is_set = |index| record.bits(index) == Some(1);
        (resource.globally_coherent, resource.counter, resource.rasterizer_ordered) =
            (is_set(7), is_set(8), is_set(9));
        if resource.kind.has_texels() && tagged(ATOMIC_64) == Some(1) {
            resource.component = widened(resource.component);
        }
    }
    Ok(resource)
}

/// The lanes of the first member of a resource's class, or 0 if its type is another.
fn texel_lanes(record: Node<'_>) -> u8 {
    use crate::model::Type;
    let module = record.module();
    let Some(&Type::Pointer(mut ty, _)) = record.value(1).map(|symbol| module.type_of(symbol))
    else {
        return 0;
    };
    for _ in 0..limits::LAYOUT_NESTING {
        let Type::Array(element, _) = module[ty] else { break };
        ty = element;
    }
    let words =
        |scalar| if matches!(module[scalar], Type::Integer(64) | Type::Float(64)) { 2 } else { 1 };
    match module.member_type(ty, 0).map(|member| (member, module[member])) {
        Some((_, Type::Vector(scalar, lanes))) => lanes.saturating_mul(words(scalar)).min(4) as u8,
        Some((scalar, Type::Integer(_) | Type::Float(_))) => words(scalar) as u8,
        _ => 0,
    }
}

/// The component of a texture that takes 64-bit atomics, whose metadata names the halves.
pub(crate) fn widened(component: ComponentType) -> ComponentType {
    if component.is_signed_integer() { ComponentType::Sint64 } else { ComponentType::Uint64 }
}
