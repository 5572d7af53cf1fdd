//! Where each system value may stand, and how it travels there.
//!
//! One table holds this for readers, writers, packers and the HLSL compiler. Its column for DXIL
//! is the table of semantic interpretations in `DXIL.rst`.

use crate::{Domain, Result, Side, Stage, SystemValue, Varying, ensure, limits};

/// How DXIL treats an element of a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is only passed on.
    Plain,
    /// A system value that the pipeline reads.
    Interpreted,
    /// A system value that the pipeline makes.
    Generated,
    /// A tessellation factor.
    TessFactor,
    /// A clip or cull distance.
    Distance,
    /// It is in the signature, but has no register.
    Unpacked,
    /// It is not in the signature: an operation gives it.
    Absent,
}

/// How FXC and DXBC treat an element of a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// It is passed on like any other value.
    Plain,
    /// It is a system value in an ordinary register.
    InRegister,
    /// It has a register file of its own, such as `oDepth`.
    Apart,
}

/// A set of signatures, with one bit for each.
type Places = u16;

const VERTEX_IN: Places = 1;
/// The outputs of vertex, hull and domain shaders.
const VERTEX_OUT: Places = 1 << 1;
const HULL_IN: Places = 1 << 2;
const DOMAIN_IN: Places = 1 << 3;
/// The patch constants of hull and domain shaders.
const PATCH: Places = 1 << 4;
const GEOMETRY_IN: Places = 1 << 5;
const GEOMETRY_OUT: Places = 1 << 6;
const PIXEL_IN: Places = 1 << 7;
const PIXEL_OUT: Places = 1 << 8;
/// The inputs of the stages that run in thread groups.
const GROUP_IN: Places = 1 << 9;
const MESH_OUT: Places = 1 << 10;
const PRIMITIVE_OUT: Places = 1 << 11;

/// The signatures through which a vertex passes from one stage to the next.
const BETWEEN: Places = VERTEX_OUT | HULL_IN | DOMAIN_IN | GEOMETRY_IN | GEOMETRY_OUT | PIXEL_IN;
const MESH: Places = MESH_OUT | PRIMITIVE_OUT;
const INPUTS: Places = VERTEX_IN | HULL_IN | DOMAIN_IN | GEOMETRY_IN | PIXEL_IN | GROUP_IN;

fn place_of(stage: Stage, side: Side) -> Places {
    match (stage, side) {
        (Stage::Vertex, Side::Input) => VERTEX_IN,
        (Stage::Vertex | Stage::Hull | Stage::Domain, Side::Output) => VERTEX_OUT,
        (Stage::Hull, Side::Input) => HULL_IN,
        (Stage::Domain, Side::Input) => DOMAIN_IN,
        (Stage::Hull | Stage::Domain, Side::Patch) => PATCH,
        (Stage::Geometry, Side::Input) => GEOMETRY_IN,
        (Stage::Geometry, Side::Output) => GEOMETRY_OUT,
        (Stage::Pixel, Side::Input) => PIXEL_IN,
        (Stage::Pixel, Side::Output) => PIXEL_OUT,
        (Stage::Compute | Stage::Mesh | Stage::Amplification, Side::Input) => GROUP_IN,
        (Stage::Mesh, Side::Output) => MESH_OUT,
        (Stage::Mesh, Side::Patch) => PRIMITIVE_OUT,
        _ => 0,
    }
}

/// Some signatures, with what DXC and FXC make of a value there. `None` is a refusal.
type Row = (Places, Option<Role>, Option<Reading>);

#[rustfmt::skip]
fn rows(value: SystemValue) -> &'static [Row] {
    use {Reading::{Apart, InRegister}, Role::*, SystemValue::*};
    const PASSED_ON: Option<Reading> = Some(Reading::Plain);
    match value {
        Position | RenderTargetArrayIndex | ViewportArrayIndex => &[
            (VERTEX_IN | PATCH,        Some(Plain),       PASSED_ON),
            (BETWEEN | MESH,           Some(Interpreted), Some(InRegister)),
        ],
        ClipDistance | CullDistance => &[
            (VERTEX_IN | PATCH,        Some(Plain),       PASSED_ON),
            (BETWEEN | MESH,           Some(Distance),    Some(InRegister)),
        ],
        VertexId => &[
            (VERTEX_IN,                Some(Interpreted), Some(InRegister)),
            (VERTEX_OUT,               None,              PASSED_ON),
        ],
        InstanceId => &[
            (VERTEX_IN,                Some(Interpreted), Some(InRegister)),
            (BETWEEN,                  Some(Plain),       PASSED_ON),
            (PATCH | MESH,             Some(Plain),       None),
        ],
        PrimitiveId => &[
            (PIXEL_IN | GEOMETRY_OUT,  Some(Generated),   Some(InRegister)),
            (GEOMETRY_IN,              Some(Unpacked),    Some(Apart)),
            (HULL_IN | DOMAIN_IN,      Some(Absent),      Some(Apart)),
            (PRIMITIVE_OUT,            Some(Interpreted), None),
        ],
        IsFrontFace => &[
            (PIXEL_IN | GEOMETRY_OUT,  Some(Generated),   Some(InRegister)),
        ],
        SystemValue::TessFactor | InsideTessFactor => &[
            (PATCH,                    Some(Role::TessFactor), Some(InRegister)),
        ],
        SampleIndex =>           &[(PIXEL_IN,       Some(Unpacked),    Some(InRegister))],
        Barycentrics =>          &[(PIXEL_IN,       Some(Unpacked),    None)],
        InnerCoverage =>         &[(PIXEL_IN,       Some(Absent),      Some(Apart))],
        Target =>                &[(PIXEL_OUT,      Some(Interpreted), Some(InRegister))],
        Coverage => &[
            (PIXEL_IN,                 Some(Absent),      Some(Apart)),
            (PIXEL_OUT,                Some(Unpacked),    Some(Apart)),
        ],
        Depth | DepthGreaterEqual | DepthLessEqual | StencilRef => &[
            (PIXEL_OUT,                Some(Unpacked),    Some(Apart)),
        ],
        DispatchThreadId | GroupId | GroupThreadId | GroupIndex => &[
            (GROUP_IN,                 Some(Absent),      Some(Apart)),
        ],
        OutputControlPointId =>  &[(HULL_IN,        Some(Absent),      Some(Apart))],
        DomainLocation =>        &[(DOMAIN_IN,      Some(Absent),      Some(Apart))],
        GsInstanceId =>          &[(GEOMETRY_IN,    Some(Absent),      Some(Apart))],
        ShadingRate =>           &[(BETWEEN | MESH, Some(Interpreted), None)],
        CullPrimitive =>         &[(PRIMITIVE_OUT,  Some(Unpacked),    None)],
        StartVertex | StartInstance =>
                                 &[(VERTEX_IN,      Some(Absent),      None)],
        ViewId | WaveLaneIndex | WaveLaneCount =>
                                 &[(INPUTS,         Some(Absent),      None)],
        // Only other APIs have these.
        PointSize | PointCoordinate | GroupCount => &[],
    }
}

fn row(stage: Stage, side: Side, value: SystemValue) -> Option<&'static Row> {
    let place = place_of(stage, side);
    rows(value).iter().find(|(places, ..)| places & place != 0)
}

impl Role {
    /// The role of a system value in one signature. One that cannot stand there is absent.
    pub fn of(stage: Stage, side: Side, value: SystemValue) -> Self {
        row(stage, side, value).and_then(|&(_, role, _)| role).unwrap_or(Self::Absent)
    }
}

impl Reading {
    /// How FXC reads a system value in one signature, if it allows it there.
    pub fn of(stage: Stage, side: Side, value: SystemValue) -> Option<Self> {
        row(stage, side, value).and_then(|&(_, _, reading)| reading)
    }
}

/// Whether a signature of bytecode can hold a plain element.
pub fn allows_plain(stage: Stage, side: Side) -> bool {
    place_of(stage, side) & (VERTEX_IN | BETWEEN | PATCH | MESH) != 0
}

/// Whether a signature of bytecode can hold a system value, with or without a register.
pub fn allows(stage: Stage, side: Side, value: SystemValue, has_register: bool) -> bool {
    let Some(&(_, Some(role), _)) = row(stage, side, value) else { return false };
    let is_passed_on =
        matches!(role, Role::Plain | Role::Distance) || value == SystemValue::Position;
    match value {
        // What only passes from stage to stage has no other way to travel.
        _ if is_passed_on => has_register,
        SystemValue::RenderTargetArrayIndex | SystemValue::ViewportArrayIndex => has_register,
        SystemValue::Coverage => !has_register,
        _ => true,
    }
}

/// How many semantic indices a system value has. The tessellation factors have those of `domain`.
pub fn index_count(value: SystemValue, domain: Option<Domain>) -> u32 {
    match value {
        SystemValue::Target => limits::TARGETS,
        SystemValue::TessFactor => domain.map_or(0, Domain::edge_factors),
        SystemValue::InsideTessFactor => domain.map_or(0, Domain::inside_factors),
        // Their number is limited by lanes and registers.
        SystemValue::ClipDistance | SystemValue::CullDistance => u32::MAX,
        // One with perspective, and one without.
        SystemValue::Barycentrics => 2,
        _ => 1,
    }
}

/// Checks that an element has the type, the index and the place that a system value demands.
pub fn check(varying: &Varying, value: SystemValue, domain: Option<Domain>) -> Result<()> {
    let (is_float, lanes) = match value.shape() {
        Some((component, lanes)) => (component.is_float(), lanes.into()),
        None if value == SystemValue::Target => (varying.component.is_float(), 4),
        None => (true, 4),
    };
    let index = varying.index;
    ensure!(varying.lanes() <= lanes, Invalid, "{varying} has more lanes than its system value");
    ensure!(
        varying.component.is_float() == is_float,
        Invalid,
        "{value} cannot be a {}",
        varying.component
    );
    ensure!(index < index_count(value, domain), Invalid, "there is no {value}{index}");
    if value == SystemValue::Target {
        let is_in_place = varying.first_lane() == 0 && varying.register == Some(index);
        ensure!(is_in_place, Invalid, "{value}{index} is not at the start of its own register");
    }
    Ok(())
}
