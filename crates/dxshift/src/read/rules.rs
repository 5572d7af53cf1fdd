//! What the interface of any DXBC or DXIL shader must obey, so that no writer passes nonsense on.

use crate::{Interface, Result, Side, Stage, SystemValue, Varying, WaveSizeRange};
use dxshift_interface::limits::{DISTANCE_LANES, STREAMS};
use dxshift_interface::packing::Occupancy;
use dxshift_interface::{Domain, TessellatorOutput, Topology, bail, ensure, system_values};

const THREADS: u32 = 1024;
const CONTROL_POINTS: u32 = 32;
const EMITTED_VERTICES: u32 = 1024;
const INSTANCES: u32 = 32;
const MESH_ELEMENTS: u32 = 256;

pub(super) fn check(interface: &Interface) -> Result<()> {
    check_stage(interface)?;
    Side::ALL.iter().try_for_each(|&side| check_signature(interface, side))
}

fn check_stage(interface: &Interface) -> Result<()> {
    let stage = interface.stage;
    let execution = &interface.execution;
    let vertices = execution.output_vertices;
    let primitives = execution.output_primitives;
    if stage.has_thread_groups() {
        let size @ [x, y, z] = execution.thread_group;
        let threads = x.saturating_mul(y).saturating_mul(z);
        ensure!(
            (1..=THREADS).contains(&threads),
            Invalid,
            "a thread group cannot have the size {size:?}"
        );
    }
    if let Some(WaveSizeRange { least, most, preferred }) = execution.wave_size_range {
        let is_range = least < most && (least..=most).contains(&preferred.unwrap_or(least));
        ensure!(
            is_range,
            Invalid,
            "the wave sizes from {least} to {most} are no range around the preferred one"
        );
    }
    let ends = execution.wave_size_range.into_iter().flat_map(|range| [range.least, range.most]);
    for size in ends.chain(execution.wave_size) {
        ensure!(
            size.is_power_of_two() && (4..=128).contains(&size),
            Invalid,
            "a wave cannot have {size} lanes"
        );
    }
    if matches!(stage, Stage::Hull | Stage::Domain) {
        let points = execution.input_vertices.max(vertices);
        ensure!(points <= CONTROL_POINTS, Invalid, "a patch cannot have {points} control points");
        ensure!(execution.domain.is_some(), Invalid, "the {stage} shader declares no domain");
    }
    match stage {
        Stage::Hull => {
            let suits_domain = |output| match output {
                TessellatorOutput::Point => true,
                _ => {
                    (output == TessellatorOutput::Line)
                        == (execution.domain == Some(Domain::Isoline))
                }
            };
            ensure!(
                execution.partitioning.is_some(),
                Invalid,
                "the hull shader declares no partitioning"
            );
            let has_primitive = execution.tessellator_output.is_some_and(suits_domain);
            ensure!(
                has_primitive,
                Invalid,
                "the hull shader declares no output primitive that suits its domain"
            );
            let most = execution.max_tess_factor.unwrap_or(1.0);
            ensure!(
                (1.0..=64.0).contains(&most),
                Invalid,
                "the largest tessellation factor cannot be {most}"
            );
        }
        Stage::Geometry => {
            ensure!(
                vertices <= EMITTED_VERTICES,
                Invalid,
                "a geometry shader cannot emit {vertices} vertices"
            );
            let instances = execution.instances;
            ensure!(
                instances <= INSTANCES,
                Invalid,
                "a geometry shader cannot have {instances} instances"
            );
            let has_streams = interface.outputs.iter().any(|it| it.stream > 0);
            match execution.topology {
                Some(Topology::PointList) => {}
                _ if has_streams => bail!(Invalid, "several streams must be lists of points"),
                None | Some(Topology::LineStrip | Topology::TriangleStrip) => {}
                Some(topology) => bail!(Invalid, "a geometry shader cannot emit a {topology}"),
            }
        }
        Stage::Mesh => {
            let fits = vertices.max(primitives) <= MESH_ELEMENTS;
            ensure!(
                fits,
                Invalid,
                "a mesh cannot have {vertices} vertices and {primitives} primitives"
            );
        }
        _ => {}
    }
    Ok(())
}

fn check_signature(interface: &Interface, side: Side) -> Result<()> {
    let signature = interface.signature(side);
    let stage = interface.stage;
    let mut taken = Occupancy::default();
    let mut distances = [0; STREAMS];
    for (at, varying) in signature.iter().enumerate() {
        let value = varying.system_value;
        let stream = usize::from(varying.stream) % STREAMS;
        let has_stream = stream == 0 || (stage, side) == (Stage::Geometry, Side::Output);
        let is_allowed = match value {
            Some(value) => system_values::allows(stage, side, value, varying.register.is_some()),
            None => system_values::allows_plain(stage, side),
        };
        ensure!(
            has_stream && is_allowed,
            Invalid,
            "{stage} shaders cannot have the {side} {varying}"
        );
        ensure!(varying.mask != 0, Invalid, "{varying} has no lanes");
        if let Some(register) = varying.register {
            let is_free = taken.claim(stream as u8, register, varying.span());
            ensure!(is_free, Invalid, "{varying} overlaps another {side}");
        }
        let Some(value) = value else { continue };
        system_values::check(varying, value, interface.execution.domain)?;
        let identity = |it: &Varying| (it.system_value.map(without_promise), it.index, it.stream);
        let is_repeated = signature[..at].iter().any(|other| identity(other) == identity(varying));
        ensure!(!is_repeated, Invalid, "the {side} {value}{} is there twice", varying.index);
        if value.is_distance() {
            distances[stream] += varying.lanes();
            ensure!(
                distances[stream] <= DISTANCE_LANES,
                Invalid,
                "there are more than {DISTANCE_LANES} clip and cull distances"
            );
        }
    }
    Ok(())
}

/// A pixel has one depth, whatever it promises about it.
fn without_promise(value: SystemValue) -> SystemValue {
    if value.is_depth() { SystemValue::Depth } else { value }
}
