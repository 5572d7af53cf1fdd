//! What Microsoft's validators and compilers demand of a shader, and other targets do not.

use crate::read::rules::{REGISTERS, TARGETS, belongs, check_system_value, factors};
use crate::root_signature::RootSignature;
use crate::{Format, Interface, RegisterClass, Resource, ResourceKind, Result, Side, Stage, SystemValue, Varying};
use dxshift_interface::{Model, bail, ensure, error};
use dxshift_ir::{Effect, Inst, Module, Op};

const SEMANTIC_BYTES: usize = 64;
const STRIDE: u32 = 2048;
/// Numbers that a geometry shader may emit in all.
const EMITTED_NUMBERS: u32 = 1024;

pub(super) fn check(module: &Module, format: Format, root_signature: &[u8]) -> Result<()> {
    let interface = &module.interface;
    match format {
        Format::Dxil | Format::Hlsl => {
            Side::ALL.iter().try_for_each(|&side| check_signature(interface, side, format))?;
            check_stage(interface, format)?;
            check_resources(interface, format)?;
            if root_signature.is_empty() { Ok(()) } else { check_root_signature(interface, root_signature) }
        }
        Format::Dxbc if interface.model >= Model::new(5, 1) => check_for_model_5(module),
        Format::D3dbc => Side::ALL.iter().try_for_each(|&side| check_repeats(interface.signature(side), side)),
        _ => Ok(()),
    }
}

fn check_for_model_5(module: &Module) -> Result<()> {
    let is_derivative = |inst: &Inst| inst.op.effect() == Effect::Derivative;
    let has_derivative = module.interface.stage.has_thread_groups() && module.main.insts().iter().any(is_derivative);
    ensure!(!has_derivative, Unsupported, "Shader Model 5 has no derivatives in a thread group");
    for resource in module.interface.resources.iter().filter(|it| it.kind == ResourceKind::StructuredBuffer) {
        let (register, stride) = (resource.register, resource.size);
        let fits = stride > 0 && stride.is_multiple_of(4);
        ensure!(fits, Unsupported, "Shader Model 5 has no elements of {stride} bytes, as at {register}");
    }
    let has_arrays = module.interface.resources.iter().any(Resource::is_descriptor_array);
    for function in module.functions().filter(|_| has_arrays) {
        for handle in function.insts().iter().filter(|inst| inst.op == Op::Handle && inst.args[0].is_some()) {
            let Resource { register, count, .. } = module.interface.resources[handle.imm as usize];
            let index = function.splat_bits(handle.args[0]).unwrap_or(0);
            let is_inside = index < count.unwrap_or(u32::MAX - register.index).into();
            ensure!(is_inside, Unsupported, "DXBC cannot name element {index}, past the array at {register}");
        }
    }
    Ok(())
}

fn check_repeats(signature: &[Varying], side: Side) -> Result<()> {
    for (at, varying) in signature.iter().enumerate().filter(|(_, it)| it.system_value.is_none()) {
        let is_same = |it: &Varying| it.stream == varying.stream && it.has_semantic(&varying.semantic, varying.index);
        ensure!(!signature[..at].iter().any(is_same), Invalid, "two {side}s have the semantic {varying}");
    }
    Ok(())
}

fn check_signature(interface: &Interface, side: Side, format: Format) -> Result<()> {
    let (signature, stage) = (interface.signature(side), interface.stage);
    check_repeats(signature, side)?;
    for varying in signature {
        let name = &varying.semantic;
        let is_reserved = name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"));
        // Some system values are plain ones outside their own stages, under the same name.
        let has_meaning = || {
            let named = SystemValue::from_name(name);
            named.is_some() && belongs(named, true, stage, side)
        };
        let is_good = match varying.system_value {
            Some(value) => value != SystemValue::Target || varying.index < TARGETS,
            None if is_reserved && format == Format::Hlsl => has_meaning(),
            None => (1..=SEMANTIC_BYTES).contains(&name.len()),
        };
        ensure!(is_good, Unsupported, "in {format}, {stage} shaders cannot have the {side} {varying}");
        // Between stages the name alone makes a system value, also where the source marks none.
        let is_between = side != Side::Patch && (stage, side) != (Stage::Vertex, Side::Input);
        let is_unmarked = varying.system_value.is_none() && is_reserved && is_between && has_meaning();
        if is_unmarked && let Some(value) = SystemValue::from_name(name) {
            check_system_value(varying, value, None)?;
        }
        if format == Format::Hlsl && interface.model.major >= 4 {
            let is_partial = varying.system_value == Some(SystemValue::Position) && varying.lanes() < 4;
            let fits = !is_partial && varying.register < Some(REGISTERS as u32);
            ensure!(fits, Unsupported, "in HLSL the {side} {varying} does not fit its register");
        }
    }
    let is_distance = |it: &&Varying| {
        matches!(it.system_value, Some(SystemValue::ClipDistance | SystemValue::CullDistance)) && it.stream == 0
    };
    let rows = signature.iter().filter(is_distance).filter_map(|it| it.register);
    let rows = rows.fold(0, |rows, row| rows | 1_u64.unbounded_shl(row)).count_ones();
    ensure!(rows <= 2, Unsupported, "{format} has only two registers for clip and cull distances");
    Ok(())
}

fn check_stage(interface: &Interface, format: Format) -> Result<()> {
    let (stage, execution) = (interface.stage, &interface.execution);
    let is_for_fxc = format == Format::Hlsl && interface.model.major < 6;
    if matches!(stage, Stage::Hull | Stage::Domain) {
        for value in [SystemValue::TessFactor, SystemValue::InsideTessFactor] {
            let count = interface.signature(Side::Patch).iter().filter(|it| it.system_value == Some(value)).count();
            let is_complete = count == factors(value, execution.domain) as usize
                || count == 0 && stage == Stage::Domain && !is_for_fxc;
            ensure!(is_complete, Unsupported, "in {format}, {stage} shaders must declare each {value} of their domain");
        }
        let has_points = execution.input_vertices > 0 || interface.inputs.iter().all(|it| it.register.is_none());
        ensure!(has_points || stage == Stage::Domain, Invalid, "the hull shader has inputs, but no control points");
    }
    if stage == Stage::Geometry {
        let has_primitive = execution.input_primitive.is_some() || !is_for_fxc;
        ensure!(has_primitive, Invalid, "the geometry shader declares no input primitive");
        let lanes_in =
            |stream| interface.outputs.iter().filter(|it| it.stream == stream).map(Varying::lanes).sum::<usize>();
        // FXC counts the widest stream, and DXIL's validator all of them together.
        let declared = if is_for_fxc { (0..4).map(lanes_in).max().unwrap_or(0) } else { (0..4).map(lanes_in).sum() };
        let numbers = execution.output_vertices.saturating_mul(declared as u32);
        ensure!(numbers <= EMITTED_NUMBERS, Unsupported, "in {format} a geometry shader cannot emit {numbers} numbers");
    }
    let size @ [x, y, z] = execution.thread_group;
    let most = if stage == Stage::Compute { 1024 } else { 128 };
    let fits = !stage.has_thread_groups() || z <= 64 && x.saturating_mul(y).saturating_mul(z) <= most;
    ensure!(fits, Unsupported, "in {format} a thread group cannot have the size {size:?}");
    Ok(())
}

fn check_resources(interface: &Interface, format: Format) -> Result<()> {
    let targets = interface.outputs.iter().filter(|it| it.system_value == Some(SystemValue::Target));
    let shares_slots = format == Format::Hlsl && interface.model < Model::new(5, 1);
    let last_target = targets.filter(|_| shares_slots).map(|it| it.index).max();
    for resource in interface.resources.iter().filter(|it| !it.heap) {
        let (register, stride) = (resource.register, resource.size);
        let fits = resource.kind != ResourceKind::StructuredBuffer || stride <= STRIDE;
        ensure!(fits, Unsupported, "the elements of {register} have {stride} bytes; {format} allows {STRIDE}");
        let is_taken = register.class == RegisterClass::UnorderedAccess && Some(register.index) <= last_target;
        ensure!(!is_taken, Invalid, "{register} has the slot of a render target");
    }
    check_overlaps(interface, format)
}

/// A source's own registers have passed its compiler, but moved ones may meet or leave the root signature.
pub(super) fn check_moved_registers(interface: &Interface, root_signature: &[u8]) -> Result<()> {
    check_overlaps(interface, Format::Dxbc)?;
    if root_signature.is_empty() { Ok(()) } else { check_root_signature(interface, root_signature) }
}

fn check_overlaps(interface: &Interface, format: Format) -> Result<()> {
    let bound = interface.resources.iter().filter(|it| !it.heap);
    let mut ranges: Vec<_> = bound.map(|it| (it.register.class, it.register.space, it.register, it.count)).collect();
    ranges.sort_unstable_by_key(|&(class, space, register, _)| (class, space, register.index));
    for &[(class, space, first, count), (next_class, next_space, next, _)] in ranges.array_windows() {
        if (class, space) == (next_class, next_space) && count.is_none_or(|count| next.index - first.index < count) {
            bail!(Unsupported, "in {format} the resources at {first} and {next} cannot overlap");
        }
    }
    Ok(())
}

fn check_root_signature(interface: &Interface, part: &[u8]) -> Result<()> {
    let check = || {
        let stored = RootSignature::from_bytes(part, 0)?.normalized();
        let resources = interface.resources.iter().filter(|it| !it.heap).cloned().collect();
        // Only its text is held to Direct3D's rules.
        RootSignature::compile(&stored.to_string(), Some(stored.version))?.check_shader(&Interface {
            stage: interface.stage,
            resources,
            ..Interface::default()
        })
    };
    check().map_err(|error: crate::Error| error!(Invalid, "root signature: {}", error.message()))
}
