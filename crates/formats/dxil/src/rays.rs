//! Which operation reads which property of a ray query.

use crate::opcode::Opcode;
use dxshift_ir::RayProperty;

/// What an operation reads, by the end of its name.
const PROPERTIES: [(&str, RayProperty); 19] = [
    ("Status", RayProperty::Kind),
    ("Type", RayProperty::Kind),
    ("ObjectToWorld3x4", RayProperty::ObjectToWorld),
    ("WorldToObject3x4", RayProperty::WorldToObject),
    ("NonOpaque", RayProperty::IsNonOpaque),
    ("FrontFace", RayProperty::IsFrontFace),
    ("Barycentrics", RayProperty::Barycentrics),
    ("RayFlags", RayProperty::Flags),
    ("WorldRayOrigin", RayProperty::WorldOrigin),
    ("WorldRayDirection", RayProperty::WorldDirection),
    ("RayTMin", RayProperty::Nearest),
    ("RayT", RayProperty::Distance),
    ("InstanceIndex", RayProperty::InstanceIndex),
    ("InstanceID", RayProperty::InstanceId),
    ("GeometryIndex", RayProperty::GeometryIndex),
    ("PrimitiveIndex", RayProperty::PrimitiveIndex),
    ("ObjectRayOrigin", RayProperty::ObjectOrigin),
    ("ObjectRayDirection", RayProperty::ObjectDirection),
    ("HitGroupIndex", RayProperty::HitGroupOffset),
];

/// What an operation reads, and whether of the committed hit.
pub(crate) fn property_of(opcode: Opcode) -> Option<(RayProperty, bool)> {
    let name = opcode.name().strip_prefix("RayQuery_")?;
    let &(_, property) = PROPERTIES.iter().find(|(ending, _)| name.ends_with(ending))?;
    Some((property, name.starts_with("Committed")))
}

/// The operation that reads a property. Those of the ray itself have only one.
pub(crate) fn opcode_of(property: RayProperty, is_committed: bool) -> Option<Opcode> {
    let find = |wanted| {
        Opcode::ALL.iter().copied().find(|&opcode| property_of(opcode) == Some((property, wanted)))
    };
    find(is_committed).or_else(|| find(false))
}
