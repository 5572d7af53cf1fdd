//! Tells what an input shows outside, without translating its code where the format allows that.

use crate::format::Format;
use crate::input::Input;
use crate::options::Options;
use crate::reflection::{PartInfo, Reflection};
use crate::{read, saved};
use dxshift_container::Container;
use dxshift_interface::{Interface, Result};

/// Tells what a shader shows outside. A wrong checksum is reported, not refused.
///
/// ```
/// let reflection = dxshift::reflect(include_bytes!("../examples/tint.dxbc"), &Default::default())?;
/// assert_eq!(reflection.interface.stage, dxshift::Stage::Pixel);
/// assert!(reflection.interface.resources.iter().any(|resource| resource.name == "albedo"));
/// # Ok::<(), dxshift::Error>(())
/// ```
///
/// # Errors
/// If the input is damaged or is not a shader.
pub fn reflect(input: &[u8], options: &Options) -> Result<Reflection> {
    let bytes = saved::bytecode(input, options.from)?;
    let input = Input::open(&bytes, options.from)?;
    // The source of an effect is described as the compiled effect is.
    #[cfg(feature = "hlsl")]
    if input.format == Format::Hlsl
        && let Some(effect) = crate::pipeline::Translator::new().effect_of(&input, options)?
    {
        return reflect(&effect.to_bytes(), options);
    }
    let mut reflection = of_file(&input)?;
    match (input.format, &input.container) {
        #[cfg(feature = "d3d9")]
        (Format::D3dbc, _) => read::d3d9::reflect(input.bytes, options, &mut reflection)?,
        #[cfg(feature = "d3d9")]
        (Format::TextureShader, _) => {
            read::d3d9::reflect_texture_shader(input.bytes, options, &mut reflection)?
        }
        #[cfg(feature = "dxbc-in")]
        (Format::Dxbc, Some(container)) => read::dxbc::reflect(container, &mut reflection)?,
        #[cfg(feature = "dxil")]
        (Format::Dxil, Some(container)) => read::dxil::reflect(container, &mut reflection)?,
        #[cfg(feature = "hlsl")]
        (Format::Hlsl, _) => reflection.interface = hlsl_interface(&input, options)?,
        #[cfg(feature = "naga")]
        (format, _) if read::naga::reads(format) => {
            read::naga::reflect(&input, options, &mut reflection)?
        }
        #[cfg(feature = "effect")]
        (Format::Effect, _) => describe_effect(input.bytes, options, &mut reflection)?,
        (Format::RootSignature, _) => {}
        _ => return Err(input.unreadable()),
    }
    Ok(reflection)
}

/// What can be said of a file without looking at its shader.
fn of_file(input: &Input) -> Result<Reflection> {
    let parts = input.container.iter().flat_map(Container::parts);
    let parts = parts.map(|part| PartInfo {
        name: part.tag.to_string(),
        offset: part.offset,
        size: part.data.len(),
    });
    Ok(Reflection {
        format: input.format,
        checksum: input.checksum(),
        parts: parts.collect(),
        creator: None,
        #[cfg(feature = "effect")]
        effect: None,
        root_signature: input.root_signature()?,
        sources: Vec::new(),
        entry_points: Vec::new(),
        interface: Interface::default(),
    })
}

#[cfg(feature = "hlsl")]
fn hlsl_interface(input: &Input, options: &Options) -> Result<Interface> {
    let mut translator = crate::pipeline::Translator::new();
    if read::hlsl::is_early(options)? {
        return Ok(reflect(
            &translator.compile_to_bytecode(input, Format::D3dbc, options)?,
            options,
        )?
        .interface);
    }
    read::hlsl::compile(
        &mut translator.readers.hlsl,
        input.bytes,
        options,
        &mut translator.builder,
    )?;
    let module = translator.builder.finish_module();
    if module.linkage.is_some() {
        // The table of instances is a resource only once the bytecode is read.
        return Ok(reflect(
            &translator.compile_to_bytecode(input, Format::Dxbc, options)?,
            options,
        )?
        .interface);
    }
    Ok(module.interface)
}

/// Describes the effect, and the interface of its shader if the options name one.
#[cfg(feature = "effect")]
fn describe_effect(file: &[u8], options: &Options, reflection: &mut Reflection) -> Result<()> {
    let (effect, _) = dxshift_effect::Effect::read(file)?;
    for named in effect.shaders()? {
        reflection.entry_points.push(crate::reflection::EntryPoint {
            stage: named.shader.stage(),
            name: named.name.into(),
        });
    }
    if options.entry.is_some() {
        let own = reflect(crate::pipeline::chosen_shader(&effect, options)?, options)?;
        reflection.interface = own.interface;
        reflection.creator = own.creator;
    }
    reflection.effect = Some(effect.summary()?);
    Ok(())
}
