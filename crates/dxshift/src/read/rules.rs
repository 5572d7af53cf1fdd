//! What the interface of any DXBC or DXIL shader must obey, so that no writer passes nonsense on.

use crate::{Interface, Result, Side, Stage, SystemValue, Varying};
use dxshift_interface::ensure;

const THREADS: u32 = 1024;
const CONTROL_POINTS: u32 = 32;
const STREAMS: usize = 4;
const REGISTERS: usize = 32;

pub(super) fn check(interface: &Interface) -> Result<()> {
    let (stage, execution) = (interface.stage, &interface.execution);
    if stage.has_thread_groups() {
        let size @ [x, y, z] = execution.thread_group;
        let threads = x.saturating_mul(y).saturating_mul(z);
        ensure!((1..=THREADS).contains(&threads), Invalid, "a thread group cannot have the size {size:?}");
    }
    if matches!(stage, Stage::Hull | Stage::Domain) {
        let points = execution.input_vertices.max(execution.output_vertices);
        ensure!(points <= CONTROL_POINTS, Invalid, "a patch cannot have {points} control points");
        ensure!(execution.domain.is_some(), Invalid, "the {stage} shader declares no domain");
    }
    Side::ALL.iter().try_for_each(|&side| check_signature(interface.signature(side), stage, side))
}

fn check_signature(signature: &[Varying], stage: Stage, side: Side) -> Result<()> {
    let mut taken = [[0_u8; REGISTERS]; STREAMS];
    for varying in signature {
        ensure!(belongs(varying, stage, side), Invalid, "{stage} shaders cannot have the {side} {varying}");
        let lanes = varying.system_value.and_then(SystemValue::shape).map_or(4, |(_, lanes)| lanes.into());
        ensure!(varying.lanes() <= lanes, Invalid, "{varying} has more lanes than its system value");
        let place = taken.get_mut(usize::from(varying.stream)).zip(varying.register);
        if let Some(taken) = place.and_then(|(rows, register)| rows.get_mut(register as usize)) {
            ensure!(*taken & varying.span() == 0, Invalid, "{varying} overlaps another {side}");
            *taken |= varying.span();
        }
    }
    Ok(())
}

fn belongs(varying: &Varying, stage: Stage, side: Side) -> bool {
    use SystemValue::*;
    let has_registers = match side {
        Side::Input => !stage.has_thread_groups(),
        Side::Output => !matches!(stage, Stage::Compute | Stage::Amplification),
        Side::Patch => matches!(stage, Stage::Hull | Stage::Domain | Stage::Mesh),
    };
    let is_input_of = |own| (stage, side) == (own, Side::Input);
    match varying.system_value {
        Some(Target | Depth | DepthGreaterEqual | DepthLessEqual | StencilRef) => {
            (stage, side) == (Stage::Pixel, Side::Output)
        }
        Some(Coverage) => stage == Stage::Pixel && has_registers,
        Some(InnerCoverage | Barycentrics) => is_input_of(Stage::Pixel),
        Some(DispatchThreadId | GroupId | GroupThreadId | GroupIndex) => side == Side::Input && !has_registers,
        Some(OutputControlPointId) => is_input_of(Stage::Hull),
        Some(DomainLocation) => is_input_of(Stage::Domain),
        Some(GsInstanceId) => is_input_of(Stage::Geometry),
        Some(TessFactor | InsideTessFactor | CullPrimitive) => side == Side::Patch && has_registers,
        None => has_registers,
        _ if varying.register.is_some() => has_registers,
        Some(PrimitiveId) => stage != Stage::Vertex && has_registers,
        Some(SampleIndex | IsFrontFace) => is_input_of(Stage::Pixel),
        Some(VertexId | InstanceId | StartVertex | StartInstance) => is_input_of(Stage::Vertex),
        _ => side == Side::Input || has_registers,
    }
}
