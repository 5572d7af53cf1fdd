//! Shader Model 4 and 5 input.

use crate::target::Detail;
use crate::{Reflection, Result};
use dxshift_container::{Container, Part, definitions::Definitions};
use dxshift_dxbc::Lifter;
use dxshift_interface::error;
use dxshift_ir::Builder;

fn code<'a>(container: &Container<'a>) -> Result<Part<'a>> {
    dxshift_dxbc::code_part(container)
        .ok_or_else(|| error!(UnknownFormat, "the container holds no shader code"))
}

pub(crate) fn decode(container: &Container) -> Result<()> {
    dxshift_dxbc::Program::default().decode(code(container)?)
}

pub(crate) fn listing(container: &Container, starts: &mut Vec<(u32, usize)>) -> Result<String> {
    dxshift_dxbc::listing_with_starts(container, code(container)?, starts)
}

pub(super) fn lift(
    lifter: &mut Lifter,
    container: &Container,
    detail: Detail,
    b: &mut Builder,
) -> Result<()> {
    lifter.lift(container, code(container)?, b)?;
    let resources = &mut b.module.interface.resources;
    if detail != Detail::None
        && !resources.is_empty()
        && let Some(part) = container.find(&[b"RDEF"])
    {
        // Direct3D never reads this part to run a shader, so damage to it costs only the names.
        let _ = Definitions::parse(part)
            .and_then(|definitions| definitions.describe(resources, detail == Detail::Layouts));
    }
    super::rules::check(&b.module.interface)
}

pub(crate) fn reflect(container: &Container, reflection: &mut Reflection) -> Result<()> {
    let lifter = &mut Lifter::default();
    lifter.read_interface(container, code(container)?, &mut reflection.interface)?;
    if let Some(definitions) = container.find(&[b"RDEF"]).map(Definitions::parse).transpose()? {
        reflection.creator = Some(definitions.creator()?);
        definitions.describe(&mut reflection.interface.resources, true)?;
    }
    Ok(())
}
