//! What `dxshift inspect` finds out.

use dxshift::spirv::Requirements;
use dxshift::{Format, Options, Placements, Reflection};
use serde::Serialize;

/// What a shader shows outside, and where that lands in one output.
#[derive(Serialize)]
pub struct Inspection {
    #[serde(flatten)]
    pub(crate) reflection: Reflection,
    pub(crate) output: Translation,
    /// How a slice was derived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) derivation: Option<String>,
}

/// What translating with the given flags would give.
#[derive(Serialize)]
pub(crate) struct Translation {
    pub format: Format,
    /// Why the shader cannot be translated.
    pub error: Option<String>,
    #[serde(flatten)]
    pub placements: Placements,
    #[serde(flatten)]
    pub requirements: Requirements,
}

impl Inspection {
    /// Completes the `reflection` of `input` by translating it to `format`.
    pub fn new(reflection: Reflection, input: &[u8], format: Format, mut options: Options) -> Self {
        let first = reflection.entry_points.first().filter(|_| reflection.effect.is_none());
        options.entry = options.entry.or_else(|| Some(first?.name.to_string()));
        options.ignore_checksum = true;
        let translated = dxshift::translate(input, format, &options);
        let error = translated.as_ref().err().map(ToString::to_string);
        let output = translated.unwrap_or_default();
        let requirements =
            if format == Format::Spirv { Requirements::of(&output.bytes) } else { Requirements::default() };
        let output = Translation { format, error, placements: output.placements, requirements };
        Self { reflection, output, derivation: dxshift::slice::derivation(input) }
    }
}
