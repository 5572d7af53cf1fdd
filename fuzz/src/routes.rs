//! Carries an input to the listing, the reflection and the writers.

use dxshift::root_signature::{self, RootSignature, Version};
use dxshift::{Format, Options, Translator, hlsl};
use std::cell::RefCell;

const WRITERS: [Format; 8] = [
    Format::Spirv,
    Format::Dxbc,
    Format::D3dbc,
    Format::Dxil,
    Format::Glsl,
    Format::Hlsl,
    Format::Wgsl,
    Format::Msl,
];

/// A number that any change of the input changes.
pub fn digest(input: &[u8]) -> usize {
    input.iter().fold(0_usize, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
        % 1_000_003
}

/// One translator serves all inputs, so that state which a failure leaves behind shows.
fn translate(input: &[u8], to: Format, options: &Options) -> Option<Vec<u8>> {
    thread_local!(static TRANSLATOR: RefCell<Option<Translator>> = const { RefCell::new(None) });
    let mut translator = TRANSLATOR.take().unwrap_or_default();
    let output = translator.translate(input, to, options).ok().map(|output| output.bytes.clone());
    TRANSLATOR.set(Some(translator));
    output.inspect(|output| read_back(output, to))
}

/// Our own readers must take the bytecode that we write. The real validators are too slow for each
/// input.
fn read_back(output: &[u8], format: Format) {
    let result = match format {
        Format::D3dbc | Format::Dxbc | Format::Dxil => {
            dxshift::translate(output, Format::Spirv, &Options::default()).map(drop)
        }
        Format::Effect => dxshift::effect::read(output, &Options::default()).map(drop),
        _ => Ok(()),
    };
    if let Err(error) = result {
        use dxshift::ErrorKind::{Limit, Options, Unsupported};
        assert!(
            matches!(error.kind(), Limit | Options | Unsupported),
            "{format} output: {}",
            error.message()
        );
    }
}

/// Gives an input to one writer, which makes more executions than trying all.
pub fn write(input: &[u8], choice: usize, options: &Options) {
    translate(input, WRITERS[choice % WRITERS.len()], options);
}

/// The input, with a right checksum if it is a container.
pub fn signed(input: &[u8]) -> Vec<u8> {
    let mut bytes = input.to_vec();
    if let Ok(container) = dxshift_container::Container::parse(input) {
        dxshift_container::sign(&mut bytes[..container.bytes().len()]);
    }
    bytes
}

/// Lists, reflects and translates any bytecode.
pub fn bytecode(input: &[u8]) {
    let (input, mut options) = (&signed(input), Options::default());
    let choice = digest(input) / WRITERS.len();
    if let (Ok(listing), 0) = (dxshift::disassemble(input), choice % 4) {
        let _ = dxshift::assemble(listing.as_bytes(), Some(input));
    }
    let _ = dxshift::reflect(input, &options);
    match choice / 4 % 8 {
        0 => options.strip_names = true,
        1 => options.bindings.combine_samplers = true,
        2 => options.spirv.vulkan = dxshift::spirv::Vulkan::V1_0,
        _ => {}
    }
    write(input, digest(input), &options);
}

/// As [`bytecode`], if the input is in one of these formats.
pub fn bytecode_in(input: &[u8], formats: &[Format]) {
    if Format::detect(input).is_some_and(|format| formats.contains(&format)) {
        bytecode(input);
    }
}

/// Assembles a listing, and carries the result on.
pub fn assembly(input: &[u8]) {
    if let Ok(assembled) = dxshift::assemble(input, None) {
        bytecode(&assembled);
    }
}

/// Writes an effect again, and translates its shaders.
pub fn effect(input: &[u8]) {
    let options = Options::default();
    let Ok(effect) = dxshift::effect::read(input, &options) else { return };
    read_back(&effect.to_bytes(), Format::Effect);
    let _ = (effect.listing(), effect.summary());
    for each in effect.shaders().iter().flatten().take(2) {
        write(&each.shader.code, digest(input), &options);
    }
}

/// Prints and writes a root signature in each version.
pub fn root_signature(signature: &RootSignature) {
    let _ = dxshift::assemble(root_signature::listing(signature).as_bytes(), None);
    for version in [Version::V1_0, Version::V1_1, Version::V1_2] {
        if let Ok(converted) = signature.clone().normalized().converted(version) {
            root_signature::read(&root_signature::to_container(&converted), None)
                .expect("root signature output");
        }
    }
}

/// Compiles a source whose first line is a comment with FXC's flags, as in `tests/fixtures`.
pub fn source(input: &[u8]) {
    let line =
        String::from_utf8_lossy(input.split(|&byte| byte == b'\n').next().unwrap_or_default());
    let words = hlsl::split_arguments(&format!("{} source.hlsl", line.trim_start_matches("//")));
    let Ok(hlsl::Command { mut options, .. }) = hlsl::Command::parse(&words, |_| false) else {
        return;
    };
    // No file is touched: every include is the source itself.
    let content = input.to_vec();
    options.hlsl.includer = Some(hlsl::Includer::new(move |it| {
        Ok(hlsl::IncludedFile { name: it.name.into(), content: content.clone() })
    }));
    options.from = Some(Format::Hlsl);
    if digest(input).is_multiple_of(17) {
        let _ = hlsl::preprocess(input, &options.hlsl);
    }
    let native = match options.profile {
        _ if options.hlsl.effect.is_some() => Format::Effect,
        Some(profile) if profile.model.major < 4 => Format::D3dbc,
        _ => Format::Dxbc,
    };
    match translate(input, native, &options) {
        Some(compiled) if native == Format::Effect => effect(&compiled),
        Some(_) => write(input, digest(input), &options),
        None => {}
    }
}
