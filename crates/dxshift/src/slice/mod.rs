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

use crate::read::Input;
use crate::{Format, Options, Output, Result, Translator, Varying};
use dxshift_interface::{ensure, error, printable};
use dxshift_ir::{Builder, Module, Watch, transform::slice as pass};
use std::fmt::Write;

/// What a slice holds of its original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transform {
    /// The program up to the cut, with the cut's lanes as its colour. Earlier discards stay.
    Project(Cut),
    /// The whole program, with the cut's lanes taken from a new input, the first free `TEXCOORD`.
    Replace(Cut),
    /// Only what reaches these outputs, each a semantic with or without lanes, such as `TEXCOORD1.xy`.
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
pub(crate) struct Job {
    slice: Slice,
    /// How the result is derived, so far.
    pub record: String,
}

/// Translates a part of a shader. The result holds its [`derivation`].
///
/// # Errors
/// As for [`translate`](crate::translate), and if the cut is no instruction or a lane is unwritten.
pub fn slice(input: &[u8], slice: &Slice, to: Format, options: &Options) -> Result<Output> {
    let (mut translator, mut record) = (Translator::new(), record::start(input));
    let (input, options) = &crate::module::settled(input, options)?;
    match &slice.transform {
        Transform::Project(cut) | Transform::Replace(cut) => {
            let (found, line) = cut.find(&Input::open(input, options.from)?)?;
            let name = if matches!(slice.transform, Transform::Project(_)) { "project" } else { "replace" };
            let kind = if cut.holds_integers { " as integers" } else { "" };
            let _ = write!(record, "{name} {}{kind} after line {} ({})", cut.lanes, line.number, line.text);
            translator.builder.watch = Watch::Cut(found);
        }
        Transform::Keep(outputs) => record += &format!("keep {}", outputs.join(", ")),
    }
    ensure!(to != Format::Effect, Options, "a slice is one shader, and no effect");
    translator.slice = Some(Job { slice: slice.clone(), record });
    translator.translate(input, to, options)?;
    let record = translator.slice.take().map(|job| job.record).unwrap_or_default();
    let mut output = translator.into_output();
    record::embed(&mut output.bytes, to, &printable(&record))?;
    Ok(output)
}

/// The lanes that some letters of a swizzle name.
fn lanes(letters: &str) -> Result<Vec<usize>> {
    let lanes: Option<Vec<_>> = letters.chars().map(|it| "xyzw".find(it).or_else(|| "rgba".find(it))).collect();
    lanes.filter(|it| !it.is_empty()).ok_or_else(|| error!(Options, "{letters:?} are not lanes, such as xyz"))
}

/// The place and the lanes of an output such as `TEXCOORD1.xy`.
fn output(outputs: &[Varying], text: &str) -> Result<(usize, u8)> {
    let (name, letters) = text.split_once('.').map_or((text, None), |(name, letters)| (name, Some(letters)));
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let place = outputs.iter().position(|it| it.has_semantic(stem, name[stem.len()..].parse().unwrap_or(0)));
    let all = || outputs.iter().filter(|it| it.used != 0).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let place = place.ok_or_else(|| error!(Options, "the shader has no output {name}, only {}", all()))?;
    let written = outputs[place].used >> outputs[place].first_lane();
    let stated = letters.map(lanes).transpose()?.map(|lanes| lanes.iter().fold(0, |mask, lane| mask | 1 << lane));
    Ok((place, stated.unwrap_or(written.max(1))))
}

impl Job {
    pub(crate) fn changes_stage(&self) -> bool {
        self.slice.as_pixel
    }

    pub(crate) fn apply(&mut self, b: &mut Builder, module: Module) -> Result<Module> {
        let lanes = b.cut().map_or(0, |cut| cut.lanes.len());
        let (module, targets) = match &self.slice.transform {
            Transform::Project(_) => (pass::project(b, module)?, vec![1]),
            Transform::Replace(_) => {
                let (module, input) = pass::replace(b, module, lanes)?;
                let _ = write!(self.record, " by the input {input}");
                let outputs = module.interface.outputs.iter().enumerate();
                let written = outputs.filter(|(_, it)| it.used != 0).map(|(place, _)| place).collect();
                (module, written)
            }
            Transform::Keep(names) => {
                ensure!(!names.is_empty(), Options, "no output is chosen");
                let chosen = names.iter().map(|name| output(&module.interface.outputs, name));
                let chosen = chosen.collect::<Result<Vec<_>>>()?;
                let module = pass::keep(b, module, &chosen)?;
                let places = names.iter().map(|name| Ok(output(&module.interface.outputs, name)?.0));
                let places = places.collect::<Result<_>>()?;
                (module, places)
            }
        };
        if !self.slice.as_pixel {
            return Ok(module);
        }
        let (module, renamed) = pass::vertex_as_pixel(b, module, &targets)?;
        self.record += ", as a pixel shader";
        renamed.iter().for_each(|[old, new]| self.record += &format!(", with {old} as {new}"));
        Ok(module)
    }
}
