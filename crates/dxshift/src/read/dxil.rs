//! Shader Model 6 input.

use crate::target::Detail;
use crate::{Interface, Reflection, Result, SourceFile};
use dxshift_container::Container;
use dxshift_dxil::{Decoder, Lifter, Program, layouts};
use dxshift_ir::Builder;

/// The module with names and layouts. Compilers before 2019 leave them in the program itself.
fn reflection_program<'a>(container: &Container<'a>) -> Result<Program<'a>> {
    // Microsoft's converter from DXBC keeps the older format's statistics under this name.
    let own = container.find(&[b"STAT"]).and_then(|part| Program::parse(part).ok());
    own.map_or_else(|| Program::of(container), Ok)
}

pub(crate) fn decode(container: &Container) -> Result<()> {
    Decoder::default().decode(&Program::of(container)?).map(drop)
}

/// The program with debug information, if there is one.
fn listed_program<'a>(container: &Container<'a>) -> Result<Program<'a>> {
    container.find(&[b"ILDB"]).map_or_else(|| Program::of(container), Program::parse)
}

pub(crate) fn listing(container: &Container, starts: &mut Vec<(u32, usize)>) -> Result<String> {
    let mut interface = Interface::default();
    // What is wrong with the metadata is best seen in the listing.
    let _ = read_interface(&mut Lifter::default(), container, &mut interface);
    dxshift_dxil::listing_with_starts(
        Decoder::default().decode(&listed_program(container)?)?,
        &interface,
        starts,
    )
}

pub(super) fn lift(
    lifter: &mut Lifter,
    container: &Container,
    detail: Detail,
    b: &mut Builder,
) -> Result<()> {
    // Cuts and traces are named by the listing.
    let program = if b.is_watching() { listed_program(container) } else { Program::of(container) };
    lifter.lift(container, &program?, b)?;
    let resources = &mut b.module.interface.resources;
    // Names alone are not worth decoding a second module for.
    if detail == Detail::Layouts && !resources.is_empty() {
        // Direct3D never reads this part to run a shader, so damage to it costs only the names.
        let _ = describe(container, resources);
    }
    super::rules::check(&b.module.interface)
}

fn describe(
    container: &Container,
    resources: &mut [crate::Resource],
) -> Result<Option<crate::Name>> {
    let mut decoder = Decoder::default();
    let program = reflection_program(container)?;
    let module = decoder.decode_declarations(&program)?;
    layouts::describe(module, resources).map_err(|error| error.at(program.offset))?;
    Ok(layouts::creator(module))
}

fn read_interface(
    lifter: &mut Lifter,
    container: &Container,
    interface: &mut Interface,
) -> Result<Option<crate::Name>> {
    lifter.read_interface(container, &Program::of(container)?, interface)?;
    describe(container, &mut interface.resources)
}

pub(crate) fn reflect(container: &Container, reflection: &mut Reflection) -> Result<()> {
    let lifter = &mut Lifter::default();
    reflection.creator = read_interface(lifter, container, &mut reflection.interface)?;
    if let Some(part) = container.find(&[b"ILDB"]) {
        let sources =
            layouts::sources(Decoder::default().decode_declarations(&Program::parse(part)?)?)?;
        reflection.sources =
            sources.into_iter().map(|(name, text)| SourceFile { name, text }).collect();
    }
    Ok(())
}
