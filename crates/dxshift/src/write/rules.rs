//! What Microsoft's validators and compilers demand of a shader, and other targets do not.

use crate::format::Format;
use dxshift_container::root_signature::RootSignature;
use dxshift_interface::limits::{DISTANCE_REGISTERS, REGISTERS, STREAMS, TARGETS};
use dxshift_interface::{
    Bindings, Error, Interface, Model, Resource, ResourceKind, Result, Side, Stage, SystemValue,
    Varying, bail, ensure, error, system_values,
};
use dxshift_ir::{Effect, Function, Inst, Module, Op};

const SEMANTIC_BYTES: usize = 64;
/// Bytes in one element of a structured buffer.
const STRIDE: u32 = 2048;
/// Numbers that a geometry shader may emit in all.
const EMITTED_NUMBERS: u32 = 1024;
const COMPUTE_THREADS: u32 = 1024;
const MESH_THREADS: u32 = 128;
const THREAD_GROUP_DEPTH: u32 = 64;

/// Who has to accept DXIL or HLSL output.
#[derive(Clone, Copy)]
struct Judge {
    format: Format,
    /// For HLSL, the model that it is written for.
    hlsl_model: Option<Model>,
}

impl Judge {
    fn is_hlsl_below(self, major: u8, minor: u8) -> bool {
        self.hlsl_model.is_some_and(|model| model < Model::new(major, minor))
    }

    fn is_fxc(self) -> bool {
        self.is_hlsl_below(6, 0)
    }
}

pub(super) fn check(module: &Module, format: Format, bindings: &Bindings) -> Result<()> {
    let interface = &module.interface;
    match format {
        Format::Dxil | Format::Hlsl => {
            let judge =
                Judge { format, hlsl_model: (format == Format::Hlsl).then_some(interface.model) };
            for &side in Side::ALL {
                check_signature(interface, side, judge)?;
            }
            check_stage(interface, judge)?;
            check_resources(interface, judge)?;
            check_registers(module, format)?;
        }
        Format::Dxbc => {
            check_for_model_5(module)?;
            // A source's own registers have passed its compiler. Moved and added ones have not.
            if !bindings.remap.is_empty() || !module.supplied.is_empty() {
                check_registers(module, format)?;
            }
        }
        Format::D3dbc => {
            for &side in Side::ALL {
                check_repeats(interface.signature(side), side)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn check_for_model_5(module: &Module) -> Result<()> {
    let resources = &module.interface.resources;
    let is_derivative = |inst: &Inst| inst.op.effect() == Effect::Derivative;
    let has_derivative =
        module.interface.stage.has_thread_groups() && module.main.insts().iter().any(is_derivative);
    ensure!(!has_derivative, Unsupported, "Shader Model 5 has no derivatives in a thread group");
    for resource in resources.iter().filter(|it| it.kind == ResourceKind::StructuredBuffer) {
        let Resource { register, size: stride, .. } = *resource;
        let fits = stride > 0 && stride.is_multiple_of(4);
        ensure!(
            fits,
            Unsupported,
            "Shader Model 5 has no elements of {stride} bytes, as at {register}"
        );
    }
    if resources.iter().any(Resource::is_descriptor_array) {
        for function in module.functions() {
            check_constant_elements(function, resources)?;
        }
    }
    Ok(())
}

fn check_constant_elements(function: &Function, resources: &[Resource]) -> Result<()> {
    for handle in function.insts().iter().filter(|inst| inst.op == Op::Handle) {
        let Some(index) = function.splat_bits(handle.as_handle().index) else { continue };
        let Resource { register, count, .. } = resources[handle.resource()];
        let is_inside = index < count.unwrap_or(u32::MAX - register.index).into();
        ensure!(
            is_inside,
            Unsupported,
            "DXBC cannot name element {index}, past the array at {register}"
        );
    }
    Ok(())
}

fn check_repeats(signature: &[Varying], side: Side) -> Result<()> {
    for (at, varying) in signature.iter().enumerate().filter(|(_, it)| it.system_value.is_none()) {
        let is_same = |it: &Varying| {
            it.stream == varying.stream && it.has_semantic(&varying.semantic, varying.index)
        };
        ensure!(
            !signature[..at].iter().any(is_same),
            Invalid,
            "two {side}s have the semantic {varying}"
        );
    }
    Ok(())
}

fn check_signature(interface: &Interface, side: Side, judge: Judge) -> Result<()> {
    let signature = interface.signature(side);
    check_repeats(signature, side)?;
    let mut distance_registers = 0_u64;
    for varying in signature {
        check_semantic(varying, interface.stage, side, judge.format)?;
        if judge.format == Format::Hlsl && !judge.is_hlsl_below(4, 0) {
            let is_partial =
                varying.system_value == Some(SystemValue::Position) && varying.lanes() < 4;
            let is_past_last =
                varying.register.is_some_and(|register| register >= REGISTERS as u32);
            ensure!(
                !is_partial && !is_past_last,
                Unsupported,
                "in HLSL the {side} {varying} does not fit its register"
            );
        }
        let is_distance =
            varying.system_value.is_some_and(SystemValue::is_distance) && varying.stream == 0;
        if is_distance && let Some(register) = varying.register {
            distance_registers |= 1_u64.unbounded_shl(register);
        }
    }
    let fits = distance_registers.count_ones() as usize <= DISTANCE_REGISTERS;
    ensure!(
        fits,
        Unsupported,
        "{} has only two registers for clip and cull distances",
        judge.format
    );
    Ok(())
}

fn check_semantic(varying: &Varying, stage: Stage, side: Side, format: Format) -> Result<()> {
    let name = &varying.semantic;
    let is_reserved = name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"));
    // Some system values are plain ones outside their own stages, under the same name.
    let mut named = None;
    if varying.system_value.is_none() && is_reserved {
        named = SystemValue::from_name(name)
            .filter(|&value| system_values::allows(stage, side, value, true));
    }
    let is_good = match varying.system_value {
        Some(value) => value != SystemValue::Target || varying.index < TARGETS,
        None if is_reserved && format == Format::Hlsl => named.is_some(),
        None => (1..=SEMANTIC_BYTES).contains(&name.len()),
    };
    ensure!(is_good, Unsupported, "in {format}, {stage} shaders cannot have the {side} {varying}");
    // Between stages the name alone makes a system value, also where the source marks none.
    let is_between_stages = side != Side::Patch && (stage, side) != (Stage::Vertex, Side::Input);
    if is_between_stages && let Some(value) = named {
        system_values::check(varying, value, None)?;
    }
    Ok(())
}

fn check_stage(interface: &Interface, judge: Judge) -> Result<()> {
    match interface.stage {
        Stage::Hull | Stage::Domain => check_tessellation(interface, judge),
        Stage::Geometry => check_geometry(interface, judge),
        stage if stage.has_thread_groups() => {
            let size @ [x, y, z] = interface.execution.thread_group;
            let most = if stage == Stage::Compute { COMPUTE_THREADS } else { MESH_THREADS };
            let fits = z <= THREAD_GROUP_DEPTH && x.saturating_mul(y).saturating_mul(z) <= most;
            ensure!(
                fits,
                Unsupported,
                "in {} a thread group cannot have the size {size:?}",
                judge.format
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn check_tessellation(interface: &Interface, judge: Judge) -> Result<()> {
    let Interface { stage, execution, .. } = interface;
    // DXC lets a domain shader leave out factors that it does not read.
    let may_be_absent = *stage == Stage::Domain && !judge.is_fxc();
    for value in [SystemValue::TessFactor, SystemValue::InsideTessFactor] {
        let count =
            interface.patch.iter().filter(|it| it.system_value == Some(value)).count() as u32;
        let is_complete = count == system_values::index_count(value, execution.domain)
            || count == 0 && may_be_absent;
        ensure!(
            is_complete,
            Unsupported,
            "in {}, {stage} shaders must declare each {value} of their domain",
            judge.format
        );
    }
    if *stage == Stage::Hull && execution.input_vertices == 0 {
        let has_inputs = interface.inputs.iter().any(|it| it.register.is_some());
        ensure!(!has_inputs, Invalid, "the hull shader has inputs, but no control points");
    }
    Ok(())
}

fn check_geometry(interface: &Interface, judge: Judge) -> Result<()> {
    let has_primitive = interface.execution.input_primitive.is_some();
    ensure!(
        has_primitive || !judge.is_fxc(),
        Invalid,
        "the geometry shader declares no input primitive"
    );
    let lanes_in = |stream: usize| -> usize {
        interface
            .outputs
            .iter()
            .filter(|it| usize::from(it.stream) == stream)
            .map(Varying::lanes)
            .sum()
    };
    // FXC counts the widest stream, and DXIL's validator all of them together.
    let streams = (0..STREAMS).map(lanes_in);
    let declared = if judge.is_fxc() { streams.max().unwrap_or(0) } else { streams.sum() };
    let numbers = interface.execution.output_vertices.saturating_mul(declared as u32);
    ensure!(
        numbers <= EMITTED_NUMBERS,
        Unsupported,
        "in {} a geometry shader cannot emit {numbers} numbers",
        judge.format
    );
    Ok(())
}

fn check_resources(interface: &Interface, judge: Judge) -> Result<()> {
    for resource in interface
        .resources
        .iter()
        .filter(|it| !it.heap && it.kind == ResourceKind::StructuredBuffer)
    {
        let Resource { register, size: stride, .. } = *resource;
        ensure!(
            stride <= STRIDE,
            Unsupported,
            "the elements of {register} have {stride} bytes; {} allows {STRIDE}",
            judge.format
        );
    }
    let collides = judge.is_hlsl_below(5, 1) && interface.has_view_in_target_slot();
    ensure!(!collides, Invalid, "a u register has the slot of a render target");
    Ok(())
}

/// No two resources may share a register, and a root signature must bind them all.
fn check_registers(module: &Module, format: Format) -> Result<()> {
    let bound = module.interface.resources.iter().filter(|it| !it.heap);
    let mut ranges: Vec<_> = bound.map(|it| (it.register, it.count)).collect();
    ranges.sort_unstable_by_key(|&(register, _)| register);
    for &[(first, count), (next, _)] in ranges.array_windows() {
        let is_same_file = (first.class, first.space) == (next.class, next.space);
        if is_same_file && count.is_none_or(|count| next.index - first.index < count) {
            bail!(Unsupported, "in {format} the resources at {first} and {next} cannot overlap");
        }
    }
    if module.root_signature.is_empty() {
        return Ok(());
    }
    // The offsets of its errors count within the part, and would mislead.
    check_root_signature(module)
        .map_err(|error: Error| error!(Invalid, "root signature: {}", error.message()))
}

fn check_root_signature(module: &Module) -> Result<()> {
    let stored = RootSignature::from_bytes(&module.root_signature, 0)?.normalized();
    stored.check()?;
    stored.check_shader(&module.interface)
}
