//! Parses and validates with naga, and turns its errors into ours.

use super::depth;
use dxshift_interface::{Error, Result, Stage, bail, error};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage, Span, front};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A valid module, borrowed.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The module.
    pub module: &'a Module,
    /// What naga's validator said of this very module.
    pub info: &'a ModuleInfo,
    /// Whether `discard` ends the invocation, as in GLSL, instead of making it a helper, as in
    /// WGSL.
    pub discard_terminates: bool,
}

impl<'a> Source<'a> {
    /// A module with WGSL's meaning.
    pub fn new(module: &'a Module, info: &'a ModuleInfo) -> Self {
        Self { module, info, discard_terminates: false }
    }

    /// The name and stage of each entry point. Those of ray tracing have no stage.
    pub fn entry_points(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Option<Stage>)> + use<'a> {
        self.module.entry_points.iter().map(|entry| (entry.name.as_str(), stage_of(entry.stage)))
    }

    /// The position of the entry point with this name, or of the only one.
    pub(super) fn entry_index(&self, name: Option<&str>) -> Result<usize> {
        let entries = &self.module.entry_points;
        let names =
            || entries.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join(", ");
        match name {
            _ if entries.is_empty() => bail!(Invalid, "the source has no entry point"),
            None if entries.len() == 1 => Ok(0),
            None => bail!(Options, "choose one of the entry points: {}", names()),
            Some(name) => (entries.iter().position(|entry| entry.name == name)).ok_or_else(|| {
                error!(Options, "there is no entry point {name:?}, only: {}", names())
            }),
        }
    }
}

/// A module that was read from a file and found valid.
#[derive(Debug)]
pub struct Parsed {
    module: Module,
    info: ModuleInfo,
    discard_terminates: bool,
}

impl Parsed {
    /// Reads WGSL.
    pub fn wgsl(bytes: &[u8]) -> Result<Self> {
        let text = without_subgroups_directive(text(bytes));
        depth::check_text(&text, true)?;
        Self::read(false, || {
            front::wgsl::parse_str(&text).map_err(|error| {
                let span = error.labels().next().map(|(span, _)| span);
                // Of its own limits naga says no more than that they are internal, but for a note.
                let is_internal = error.message().starts_with("internal");
                let note = if is_internal { error.notes().next() } else { None };
                placed(error!(Invalid, "{}", note.unwrap_or(error.message())), span)
            })
        })
    }

    /// Reads SPIR-V. Coordinates stay as they are.
    pub fn spirv(bytes: &[u8]) -> Result<Self> {
        let options = front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
        let bytes = super::spirv::prepare(bytes)?;
        Self::read(true, || {
            front::spv::parse_u8_slice(&bytes, &options).map_err(|error| error!(Invalid, "{error}"))
        })
    }

    /// Reads Vulkan GLSL. Without `stage`, a `#pragma shader_stage` must name it.
    pub fn glsl(bytes: &[u8], stage: Option<Stage>) -> Result<Self> {
        let text = text(bytes);
        let stage = match stage.or_else(|| stage_pragma(&text)) {
            Some(Stage::Vertex) => ShaderStage::Vertex,
            Some(Stage::Pixel) => ShaderStage::Fragment,
            Some(Stage::Compute) => ShaderStage::Compute,
            Some(stage) => bail!(Unsupported, "a {stage} shader cannot be read from GLSL"),
            None => bail!(
                Options,
                "GLSL does not tell its stage; state it, or add #pragma shader_stage(STAGE)"
            ),
        };
        depth::check_text(&text, false)?;
        Self::read(true, || {
            front::glsl::Frontend::default().parse(&stage.into(), &text).map_err(|all| {
                match all.errors.first() {
                    Some(first) => placed(error!(Invalid, "{}", first.kind), Some(first.meta)),
                    None => error!(Invalid, "{all}"),
                }
            })
        })
    }

    fn read(discard_terminates: bool, parse: impl FnOnce() -> Result<Module>) -> Result<Self> {
        let read = || {
            let module = parse()?;
            depth::check_types(&module)?;
            let info =
                Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
            let info = info.map_err(|error| {
                let message = crate::with_causes(error.as_inner());
                placed(error!(Invalid, "{message}"), error.spans().last().map(|(span, _)| *span))
            })?;
            Ok(Self { module, info, discard_terminates })
        };
        // naga's readers of SPIR-V and GLSL panic on some damaged inputs.
        catch_unwind(AssertUnwindSafe(read))
            .unwrap_or_else(|_| bail!(Invalid, "naga cannot read it"))
    }

    /// The module, for [`lift`](super::lift).
    pub fn source(&self) -> Source<'_> {
        Source {
            module: &self.module,
            info: &self.info,
            discard_terminates: self.discard_terminates,
        }
    }
}

pub(super) fn stage_of(stage: ShaderStage) -> Option<Stage> {
    Some(match stage {
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Fragment => Stage::Pixel,
        ShaderStage::Compute => Stage::Compute,
        ShaderStage::Mesh => Stage::Mesh,
        ShaderStage::Task => Stage::Amplification,
        _ => return None,
    })
}

/// UTF-8, or UTF-16 with a byte order mark, without what some tools put after the end. Offsets
/// count in the result.
fn text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.trim_end_matches(['\0', '\x1a']).into()
}

/// Browsers demand `enable subgroups;`. naga has the operations but refuses the directive, so it
/// becomes spaces.
fn without_subgroups_directive(mut text: String) -> String {
    const NAME: &str = "subgroups";
    let blanked = |(at, _): (usize, &str)| {
        let start = text[..at].rfind("enable")?;
        let end = at + text[at..].find(';')?;
        let names = || {
            text[start + "enable".len()..end]
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
        };
        let is_word =
            |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_directive = names().all(is_word)
            && names().any(|name| name == NAME)
            && !text[start + "enable".len()..].starts_with(char::is_alphanumeric);
        let others = names().filter(|name| *name != NAME).collect::<Vec<_>>().join(",");
        let rest = if others.is_empty() { others } else { format!("enable {others};") };
        is_directive.then(|| (start..=end, format!("{rest:0$}", end + 1 - start)))
    };
    // Directives come before all declarations, and only comments can name it earlier.
    let found: Vec<_> = text.match_indices(NAME).take(16).filter_map(blanked).collect();
    for (range, rest) in found {
        text.replace_range(range, &rest);
    }
    text
}

fn stage_pragma(text: &str) -> Option<Stage> {
    let (name, _) = text
        .lines()
        .find_map(|line| line.trim().strip_prefix("#pragma shader_stage(")?.split_once(')'))?;
    if name == "fragment" { Some(Stage::Pixel) } else { Stage::from_name(name) }
}

fn placed(error: Error, span: Option<Span>) -> Error {
    match span.and_then(Span::to_range) {
        Some(range) => error.at(range.start),
        None => error,
    }
}
