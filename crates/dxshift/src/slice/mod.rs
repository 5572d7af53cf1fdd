//! Cuts programs out of vertex and pixel shaders, and tells what reaches each output.
//!
//! ```
//! use dxshift::slice::{self, Cut, Slice, Transform};
//! use dxshift::{Format, Options};
//!
//! let shader = dxshift::assemble(b"ps_2_0 \n mov r0, c0 \n mul r0, r0, c1 \n add r0, r0, c2 \n mov oC0, r0", None)?;
//! let product = Slice::new(Transform::Project(Cut::new("r0.zxy").after("mul r0, r0, c1")));
//! let output = slice::slice(&shader, &product, Format::Spirv, &Options::default())?;
//! assert!(slice::derivation(&output.bytes).is_some_and(|record| record.contains("project r0.zxy after line 3")));
//! # Ok::<(), dxshift::Error>(())
//! ```

mod cut;
mod record;
mod uses;

pub use cut::Cut;
pub use record::derivation;
pub use uses::{Uses, uses};

use crate::input::Input;
use crate::steps::{Steps, Workbench};
use crate::target::Target;
use crate::{Format, Options, Output, Result, Translator, Varying};
use dxshift_interface::{bail, ensure, error, printable};
use dxshift_ir::{Builder, Module, Watch, transform::slice as pass};
use std::fmt::Write;

/// What a slice holds of its original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transform {
    /// The program up to the cut, with the cut's lanes as its colour. Earlier discards stay.
    Project(Cut),
    /// The whole program, with the cut's lanes taken from a new input, the first free `TEXCOORD`.
    Replace(Cut),
    /// Only what reaches these outputs, each a semantic with or without lanes, such as
    /// `TEXCOORD1.xy`.
    Keep(Vec<String>),
}

/// How to derive one program from another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slice {
    /// The transform.
    pub transform: Transform,
    /// Whether a vertex shader becomes a pixel shader, with a target for each output that is left.
    pub as_pixel: bool,
}

impl Slice {
    /// A slice of the original's stage.
    pub fn new(transform: Transform) -> Self {
        Self { transform, as_pixel: false }
    }
}

/// A slice on its way through a translator.
struct Job<'a> {
    slice: &'a Slice,
    options: &'a Options,
    /// How the result is derived, so far.
    record: String,
}

/// Translates a part of a shader. The result holds its [`derivation`].
///
/// # Errors
/// As for [`translate`](crate::translate), and if the cut is no instruction or a lane is unwritten.
pub fn slice(input: &[u8], slice: &Slice, to: Format, options: &Options) -> Result<Output> {
    ensure!(to != Format::Effect, Options, "a slice is one shader, and no effect");
    // A cut in early HLSL is named in the listing of its bytecode, whatever the target.
    let target = Target { takes_early_hlsl: false, ..Target::of(to, options)? };
    let mut job = Job { slice, options, record: record::start(input) };
    let mut translator = Translator::new();
    translator.run(input, target, &mut job, Translator::write)?;
    let mut output = translator.take_output();
    record::embed(&mut output.bytes, to, &printable(&job.record))?;
    Ok(output)
}

/// The lanes that some letters of a swizzle name.
fn lanes(letters: &str) -> Result<Vec<usize>> {
    let lanes: Option<Vec<_>> =
        letters.chars().map(|it| "xyzw".find(it).or_else(|| "rgba".find(it))).collect();
    lanes
        .filter(|it| !it.is_empty())
        .ok_or_else(|| error!(Options, "{letters:?} are not lanes, such as xyz"))
}

/// The place and the lanes of an output such as `TEXCOORD1.xy`.
fn output(outputs: &[Varying], text: &str) -> Result<(usize, u8)> {
    let (name, letters) = match text.split_once('.') {
        Some((name, letters)) => (name, Some(letters)),
        None => (text, None),
    };
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let index = name[stem.len()..].parse().unwrap_or(0);
    let Some(place) = outputs.iter().position(|it| it.has_semantic(stem, index)) else {
        let written: Vec<_> =
            outputs.iter().filter(|it| it.used != 0).map(ToString::to_string).collect();
        bail!(Options, "the shader has no output {name}, only {}", written.join(", "))
    };
    let mask = match letters {
        Some(letters) => lanes(letters)?.iter().fold(0, |mask, lane| mask | 1 << lane),
        // All lanes that are written, or else the first.
        None => (outputs[place].used >> outputs[place].first_lane()).max(1),
    };
    Ok((place, mask))
}

impl Steps for Job<'_> {
    type Error = crate::Error;

    fn options(&self) -> &Options {
        self.options
    }

    fn before_reading(&mut self, b: &mut Builder, input: &[u8], format: Format) -> Result<()> {
        let (name, cut) = match &self.slice.transform {
            Transform::Project(cut) => ("project", cut),
            Transform::Replace(cut) => ("replace", cut),
            Transform::Keep(outputs) => {
                let _ = write!(self.record, "keep {}", outputs.join(", "));
                return Ok(());
            }
        };
        let (found, line) = cut.find(&Input::open(input, Some(format))?)?;
        let kind = if cut.holds_integers { " as integers" } else { "" };
        let _ = write!(
            self.record,
            "{name} {}{kind} after line {} ({})",
            cut.lanes, line.number, line.text
        );
        b.watch = Watch::Cut(found);
        Ok(())
    }

    fn after_reading(&mut self, bench: Workbench, module: Module) -> Result<Module> {
        let (mut module, targets) = self.cut_out(bench.builder, module)?;
        // No compiler has seen what is left.
        module.properties.is_arranged = false;
        if !self.slice.as_pixel {
            return Ok(module);
        }
        // It binds the resources for the old stage.
        module.root_signature.clear();
        let (module, renamed) = pass::vertex_as_pixel(bench.builder, module, &targets)?;
        self.record += ", as a pixel shader";
        for [old, new] in renamed {
            let _ = write!(self.record, ", with {old} as {new}");
        }
        Ok(module)
    }
}

impl Job<'_> {
    /// Gives the slice, and the places of its outputs that a pixel shader would show.
    fn cut_out(&mut self, b: &mut Builder, module: Module) -> Result<(Module, Vec<usize>)> {
        match &self.slice.transform {
            // The cut's lanes follow the position.
            Transform::Project(_) => Ok((pass::project(b, module)?, vec![1])),
            Transform::Replace(_) => {
                let lanes = b.cut().map_or(0, |cut| cut.lanes.len());
                let (module, input) = pass::replace(b, module, lanes)?;
                let _ = write!(self.record, " by the input {input}");
                let outputs = module.interface.outputs.iter().enumerate();
                let written =
                    outputs.filter(|(_, it)| it.used != 0).map(|(place, _)| place).collect();
                Ok((module, written))
            }
            Transform::Keep(names) => {
                ensure!(!names.is_empty(), Options, "no output is chosen");
                let find_all = |module: &Module| -> Result<Vec<_>> {
                    names.iter().map(|name| output(&module.interface.outputs, name)).collect()
                };
                let chosen = find_all(&module)?;
                let module = pass::keep(b, module, &chosen)?;
                // Dropping the others has moved them.
                let places = find_all(&module)?.into_iter().map(|(place, _)| place).collect();
                Ok((module, places))
            }
        }
    }
}
