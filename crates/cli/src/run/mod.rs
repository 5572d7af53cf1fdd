//! `dxshift run`.

mod texture;
mod values;

use crate::failure::Failure;
use crate::files;
use crate::options::TranslationFlags;
use dxshift::cpu::{self, Machine, Program, Trace};
use dxshift::{ComponentType, Format, RegisterClass, Stage};
use image::{ColorType, ImageFormat};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use values::{Values, is_float};

/// Which invocations are helpers. Derivatives need a whole quad of pixels.
const QUAD: [bool; 4] = [false, true, true, true];
/// What a picture shows for the lanes that an output lacks.
const OPAQUE_BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

#[derive(clap::Args)]
pub struct Arguments {
    /// A vertex, pixel or compute shader; `-` is standard input
    shader: PathBuf,
    /// Run a pixel shader for each pixel of this PNG or EXR picture
    #[arg(short, long, value_name = "PICTURE")]
    output: Option<PathBuf>,
    /// The picture's size
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "512x512", requires = "output", value_parser = counts::<2>)]
    size: [u32; 2],
    /// The output that the picture shows
    #[arg(long, value_name = "SEMANTIC", default_value = "SV_Target0", requires = "output")]
    target: String,
    /// The groups of a compute shader
    #[arg(long, value_name = "XxYxZ", default_value = "1", conflicts_with = "output", value_parser = counts::<3>)]
    groups: [u32; 3],
    /// Show each instruction or source line that a vertex or pixel shader runs, with the values
    /// that it produces
    #[arg(long, conflicts_with = "output")]
    trace: bool,
    #[command(flatten)]
    values: values::ValueFlags,
    #[command(flatten)]
    flags: TranslationFlags,
}

/// Counts that are left out are 1.
fn counts<const N: usize>(text: &str) -> Result<[u32; N], String> {
    let mut counts = [1; N];
    for (axis, count) in text.split(['x', ',']).enumerate() {
        *counts.get_mut(axis).ok_or("it has too many numbers")? =
            count.parse().map_err(|error| format!("{error}"))?;
    }
    Ok(counts)
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let path = &arguments.shader;
    let (options, input) = arguments.flags.open(path, Format::Ir)?;
    let failure = |error| Failure::source(path, &error, &input, &options);
    let (program, mut trace) = if arguments.trace {
        let (program, trace) = Trace::of(&input, &options).map_err(failure)?;
        (program, Some(trace))
    } else {
        (cpu::program(&input, &options).map_err(failure)?, None)
    };
    let interface = program.interface();
    let values = arguments.values.values(interface)?;
    let mut text = String::new();
    let outcome = match (&arguments.output, interface.stage) {
        (Some(output), _) => return bake(arguments, &program, &values, output),
        (None, Stage::Compute) if arguments.trace => {
            return Err(Failure::usage("a compute shader cannot be traced"));
        }
        (None, Stage::Compute) => cpu::dispatch(&program, &values.resources, arguments.groups),
        (None, _) => invoke(&program, &values, &mut trace, &mut text),
    };
    outcome.map_err(failure)?;
    for (register, storage) in &values.resources.storage {
        if matches!(register.class, RegisterClass::UnorderedAccess | RegisterClass::Counter) {
            let typed = interface
                .resources
                .iter()
                .find(|it| it.register == *register && it.kind.has_texels());
            let _ = writeln!(
                text,
                "{register} = {}",
                numbers(storage.words(), typed.map(|it| it.component))
            );
        }
    }
    files::print(std::io::stdout().lock(), text.as_bytes())
}

/// Without a type, a word is a float if it is far from 0 as an integer.
fn numbers(words: impl Iterator<Item = u32>, component: Option<ComponentType>) -> String {
    let number = |word: u32| match component {
        Some(component) if is_float(component) => format!("{:?}", f32::from_bits(word)),
        Some(component) if !component.is_signed_integer() => word.to_string(),
        None if (1e-12..1e12).contains(&f32::from_bits(word).abs()) => {
            format!("{:?}", f32::from_bits(word))
        }
        _ => word.cast_signed().to_string(),
    };
    words.map(number).collect::<Vec<_>>().join(", ")
}

/// Runs one vertex, or one pixel with three helpers that have the same inputs.
fn invoke(
    program: &Program,
    values: &Values,
    trace: &mut Option<Trace>,
    text: &mut String,
) -> dxshift::Result<()> {
    let mut machine = Machine::new(program, &values.resources, QUAD.len())?;
    let interface = program.interface();
    for (&element, &words) in &values.inputs {
        for invocation in 0..QUAD.len() {
            machine.set_input(element, invocation, words);
        }
    }
    let helpers = if interface.stage == Stage::Pixel { &QUAD[..] } else { &QUAD[..1] };
    match trace.as_mut() {
        Some(trace) => machine.run(helpers, Some(&mut |step| trace.add(step)))?,
        None => machine.run(helpers, None)?,
    }
    if let Some(trace) = trace {
        text.push_str(trace.text());
    }
    if machine.is_helper(0) {
        text.push_str("discarded\n");
        return Ok(());
    }
    for (element, output) in interface.outputs.iter().enumerate() {
        let words = machine.output(element, 0).into_iter().take(output.lanes());
        let _ = writeln!(
            text,
            "{}{} = {}",
            output.semantic,
            output.index,
            numbers(words, Some(output.component))
        );
    }
    Ok(())
}

fn bake(
    arguments: &Arguments,
    program: &Program,
    values: &Values,
    path: &Path,
) -> Result<(), Failure> {
    let format = ImageFormat::from_path(path)
        .ok()
        .filter(|it| matches!(it, ImageFormat::Png | ImageFormat::OpenExr));
    let format =
        format.ok_or_else(|| Failure::usage("the picture's name must end with .png or .exr"))?;
    let interface = program.interface();
    let target = values::varying(&interface.outputs, &arguments.target)?;
    let input = |element: usize, [u, v]: [f32; 2]| match values.inputs.get(&element) {
        Some(&words) => words,
        None if is_float(interface.inputs[element].component) => [u, v, 0.0, 1.0].map(f32::to_bits),
        None => [0; 4],
    };
    let [width, height] = arguments.size;
    let output = &interface.outputs[target];
    let failure = |error| Failure::shader(&arguments.shader, &error);
    let colour = |words: [u32; 4]| -> [f32; 4] {
        std::array::from_fn(|lane| match words[lane] {
            _ if lane >= output.lanes() => OPAQUE_BLACK[lane],
            word if is_float(output.component) => f32::from_bits(word),
            word if output.component.is_signed_integer() => word.cast_signed() as f32,
            word => word as f32,
        })
    };
    let mut file = std::io::Cursor::new(Vec::new());
    let written = if format == ImageFormat::Png {
        let bytes =
            |words| colour(words).map(|lane: f32| (lane.clamp(0.0, 1.0) * 255.0).round() as u8);
        let pixels =
            cpu::bake_with(program, &values.resources, arguments.size, target, input, bytes)
                .map_err(failure)?;
        image::write_buffer_with_format(
            &mut file,
            pixels.as_flattened(),
            width,
            height,
            ColorType::Rgba8,
            format,
        )
    } else {
        let bytes = |words| colour(words).map(f32::to_ne_bytes);
        let pixels =
            cpu::bake_with(program, &values.resources, arguments.size, target, input, bytes)
                .map_err(failure)?;
        let bytes = pixels.as_flattened().as_flattened();
        image::write_buffer_with_format(&mut file, bytes, width, height, ColorType::Rgba32F, format)
    };
    written.map_err(|error| Failure::file(path, "cannot write", error))?;
    files::write(path, file.get_ref())
}
