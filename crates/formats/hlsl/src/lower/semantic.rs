//! What a semantic means in each stage and direction.

use super::Lower;
use crate::fault::{At, Result, fail, require};
use dxshift_interface::system_values::Reading;
use dxshift_interface::{ComponentType, Side, Stage, SystemValue, Varying};

/// The semantics of Direct3D 9.
const USAGES: [&str; 14] = [
    "POSITION",
    "BLENDWEIGHT",
    "BLENDINDICES",
    "NORMAL",
    "PSIZE",
    "TEXCOORD",
    "TANGENT",
    "BINORMAL",
    "TESSFACTOR",
    "POSITIONT",
    "COLOR",
    "FOG",
    "DEPTH",
    "SAMPLE",
];

/// How a stage reads a system value, if it can have it at all.
fn reading(stage: Stage, side: Side, value: SystemValue) -> Option<Reading> {
    // A domain shader's own parameters are its patch constants, and those inputs that belong to no
    // control point.
    let is_whole = |side| Reading::of(stage, side, value) == Some(Reading::Apart);
    match (stage, side) {
        (Stage::Domain, Side::Patch) if is_whole(Side::Input) => Some(Reading::Apart),
        (Stage::Domain, Side::Input) if is_whole(Side::Input) => None,
        _ => Reading::of(stage, side, value),
    }
}

impl Lower<'_> {
    /// Settles the system value of an element that has its semantic and index.
    pub(super) fn interpret(&self, side: Side, varying: &mut Varying, at: At) -> Result<Reading> {
        if self.is_legacy() {
            return self.interpret_legacy(side, varying, at);
        }
        let stage = self.profile.stage;
        let is = |name: &str| varying.semantic.eq_ignore_ascii_case(name);
        let renamed = match (stage, side) {
            _ if !self.options.backward_compatible => None,
            (Stage::Vertex, Side::Output) | (Stage::Geometry, _) | (Stage::Pixel, Side::Input)
                if is("POSITION") && varying.index == 0 =>
            {
                Some(SystemValue::Position)
            }
            (Stage::Pixel, Side::Input) if is("VPOS") => Some(SystemValue::Position),
            (Stage::Pixel, Side::Input) if is("VFACE") => Some(SystemValue::IsFrontFace),
            (Stage::Pixel, Side::Output) if is("COLOR") => Some(SystemValue::Target),
            (Stage::Pixel, Side::Output) if is("DEPTH") => Some(SystemValue::Depth),
            _ => None,
        };
        if let Some(value) = renamed {
            varying.semantic = value.name().into();
        }
        let is_system =
            varying.semantic.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"));
        let value = SystemValue::from_name(&varying.semantic).filter(|_| is_system);
        let found = match value {
            Some(value) => reading(stage, side, value),
            None => (!is_system
                && stage != Stage::Compute
                && (stage, side) != (Stage::Pixel, Side::Output))
                .then_some(Reading::Plain),
        };
        let Some(found) = found else {
            fail!(
                at,
                InvalidSemantic,
                "invalid {} {side} semantic '{}'",
                self.profile,
                varying.semantic
            )
        };
        varying.system_value = value.filter(|_| found != Reading::Plain);
        let is_number_of_thread =
            stage == Stage::Compute && varying.component == ComponentType::Float32;
        require!(
            !is_number_of_thread,
            at,
            SemanticType,
            "the type of '{}' must be integral",
            varying.semantic
        );
        let is_distance = matches!(
            varying.system_value,
            Some(SystemValue::ClipDistance | SystemValue::CullDistance)
        );
        require!(
            !is_distance || varying.component.is_float(),
            at,
            Signature,
            "the type of '{varying}' must be float"
        );
        let last_index = match varying.system_value {
            Some(SystemValue::Target) => 7,
            Some(SystemValue::ClipDistance | SystemValue::CullDistance) => 1,
            None | Some(SystemValue::TessFactor | SystemValue::InsideTessFactor) => u32::MAX,
            Some(_) => 0,
        };
        require!(
            varying.index <= last_index,
            at,
            InvalidSemantic,
            "invalid {} {side} semantic '{varying}'",
            self.profile
        );
        Ok(found)
    }

    fn interpret_legacy(&self, side: Side, varying: &mut Varying, at: At) -> Result<Reading> {
        let name = varying.semantic.to_ascii_uppercase();
        let stage = self.profile.stage;
        let index = varying.index;
        let is_third = self.model() >= 30;
        let name = match (name.as_str(), stage, side) {
            ("SV_POSITION", Stage::Pixel, Side::Input) => "VPOS",
            ("SV_POSITION", ..) => "POSITION",
            ("SV_ISFRONTFACE", ..) => "VFACE",
            ("SV_TARGET", Stage::Pixel, Side::Output) | ("DIFFUSE", ..) => "COLOR",
            ("SV_DEPTH", ..) => "DEPTH",
            (name, ..) => name,
        };
        let is_usage = USAGES.contains(&name) && index < 16;
        let found = match (stage, side, name, index) {
            (Stage::Vertex, Side::Output, "POSITION", 0) => Some(Some(SystemValue::Position)),
            (Stage::Vertex, Side::Output, "PSIZE", 0) => Some(Some(SystemValue::PointSize)),
            (Stage::Vertex, Side::Output, "FOG", 0)
            | (Stage::Vertex, Side::Output, "COLOR", 0 | 1) => Some(None),
            (Stage::Vertex, Side::Output, "TEXCOORD", 0..8) => Some(None),
            (Stage::Vertex, Side::Output, ..) => (is_usage && is_third).then_some(None),
            (Stage::Vertex, ..) => Some(None),
            (_, Side::Output, "COLOR", 0..4) => {
                (index == 0 || self.model() >= 20).then_some(Some(SystemValue::Target))
            }
            (_, Side::Output, "DEPTH", 0) => Some(Some(SystemValue::Depth)),
            (_, Side::Output, ..) => None,
            (_, _, "VPOS", 0) => Some(Some(SystemValue::Position)),
            (_, _, "VFACE", 0) => Some(Some(SystemValue::IsFrontFace)),
            _ => Some(None),
        };
        let Some(value) = found else {
            fail!(
                at,
                InvalidSemantic,
                "invalid {} {side} semantic '{}'",
                self.profile,
                varying.semantic
            )
        };
        varying.system_value = value;
        varying.semantic = value.map_or(name, |value| value.name()).into();
        Ok(if value.is_none_or(|value| value == SystemValue::Target) {
            Reading::InRegister
        } else {
            Reading::Apart
        })
    }

    /// Whether a Direct3D 9 shader can read an input. It may declare any.
    pub(super) fn is_readable(&self, varying: &Varying) -> bool {
        let name = varying.semantic.as_str();
        let is_usage = USAGES.contains(&name) && varying.index < 16;
        match (name, varying.index) {
            _ if self.profile.stage == Stage::Vertex => is_usage,
            ("COLOR", 0 | 1) | ("TEXCOORD", 0..8) => true,
            ("POSITION", 0) => false,
            _ => self.model() >= 30 && (varying.system_value.is_some() || is_usage),
        }
    }
}
