//! Signatures as the caller sees them.

use crate::failure::{Code, Result};
use dxshift::{ComponentType, Domain, Interface, Side, Stage, SystemValue, Varying};
use dxshift_container::{Container, signature};

/// One element. Its `Varying` has no system value; that is vkd3d's number here.
#[derive(Clone, Debug, Default)]
pub struct Element {
    pub varying: Varying,
    pub system_value: u32,
    /// Whether only the translation has it.
    pub is_added: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Signatures(pub [Vec<Element>; 3]);

impl std::ops::Index<Side> for Signatures {
    type Output = Vec<Element>;

    fn index(&self, side: Side) -> &Vec<Element> {
        &self.0[side as usize]
    }
}

impl std::ops::IndexMut<Side> for Signatures {
    fn index_mut(&mut self, side: Side) -> &mut Vec<Element> {
        &mut self.0[side as usize]
    }
}

impl Element {
    /// Floats that mean nothing to the pipeline.
    pub fn plain(semantic: &str, index: u32, register: u32, mask: u8) -> Self {
        let varying = Varying::default()
            .with_semantic(semantic.into())
            .with_index(index)
            .with_register(Some(register))
            .with_mask(mask)
            .with_used(mask);
        Self { varying, ..Self::default() }
    }

    /// Its `vkd3d_shader_component_type`.
    pub fn component(&self) -> u32 {
        match self.varying.component {
            ComponentType::Float64 => 5,
            ComponentType::Uint64 => 6,
            ComponentType::Sint64 => 7,
            ComponentType::Float16 => 8,
            ComponentType::Uint16 => 9,
            ComponentType::Sint16 => 10,
            other => other as u32,
        }
    }
}

/// Whether `vkd3d_shader_sysval_semantic` has the value. It lacks the newest of Direct3D's.
fn has_number(value: SystemValue) -> bool {
    use SystemValue::*;
    value.has_d3d_name()
        && !matches!(value, Barycentrics | ShadingRate | CullPrimitive | InnerCoverage)
}

/// One signature part of a container.
pub fn read(
    container: &Container,
    stage: Stage,
    side: Side,
    domain: Option<Domain>,
) -> Result<Vec<Element>> {
    let mut varyings = Vec::new();
    if let Some(part) = signature::find(container, side) {
        signature::read(part, stage, side, &mut varyings).map_err(Code::InvalidArgument.from())?;
    }
    let element = |mut varying: Varying| {
        let is_known = varying.system_value.is_some_and(has_number);
        let system_value = if is_known { signature::name_code(&varying, domain) } else { 0 };
        varying.system_value = None;
        varying.used &= varying.mask;
        Element { varying, system_value, is_added: false }
    };
    Ok(varyings.into_iter().map(element).collect())
}

/// For DXIL, vkd3d takes the order, the used lanes and the types from the metadata.
fn follow_metadata(elements: &mut [Element], declared: &[Varying]) {
    elements.sort_by_cached_key(|element| {
        let Varying { semantic, index, stream, .. } = &element.varying;
        declared.iter().position(|it| it.has_semantic(semantic, *index) && it.stream == *stream)
    });
    for Element { varying, .. } in elements {
        if varying.used == 0 {
            varying.used = varying.mask;
        }
        varying.component = match (varying.min_precision, varying.component) {
            (Some(_), ComponentType::Float16) => ComponentType::Float32,
            (Some(_), ComponentType::Sint16) => ComponentType::Sint32,
            (Some(_), ComponentType::Uint16) => ComponentType::Uint32,
            (_, component) => component,
        };
    }
}

impl Signatures {
    pub fn of_container(container: &Container, interface: &Interface) -> Result<Self> {
        let mut all = Self::default();
        for &side in Side::ALL {
            all[side] = read(container, interface.stage, side, interface.execution.domain)?;
            if interface.model.major >= 6 {
                follow_metadata(&mut all[side], interface.signature(side));
            }
        }
        Ok(all)
    }

    pub fn find(&self, side: Side, semantic: &str, index: u32) -> Option<&Element> {
        self[side].iter().find(|element| element.varying.has_semantic(semantic, index))
    }
}
