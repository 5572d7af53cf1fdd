//! What `dxshift inspect` finds out.

use dxshift::spirv::Requirements;
use dxshift::{Format, Options, Placements, Reflection, Register, Supplied};
use serde::Serialize;
use std::collections::BTreeMap;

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
    /// What only the application can provide.
    pub supplied: Vec<Supplied>,
    /// In a target that has registers itself, the one of each resource.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub registers: BTreeMap<Register, Register>,
}

impl Inspection {
    /// Completes the `reflection` of `input` by translating it to `format`.
    pub fn new(reflection: Reflection, input: &[u8], format: Format, mut options: Options) -> Self {
        // The reflection describes the first entry point of a source, and no shader of an effect.
        if options.entry.is_none() && reflection.effect.is_none() {
            options.entry = reflection.entry_points.first().map(|first| first.name.to_string());
        }
        options.ignore_checksum = true;
        let translated = dxshift::translate(input, format, &options);
        let error = translated.as_ref().err().map(ToString::to_string);
        let output = translated.unwrap_or_default();
        let mut requirements = if format == Format::Spirv {
            Requirements::of_shader(&output.bytes, &reflection.interface)
        } else {
            Requirements::default()
        };
        requirements.device_features.extend(output.webgpu_features.iter().map(ToString::to_string));
        let mut registers = BTreeMap::new();
        if error.is_none() && matches!(format, Format::Dxbc | Format::Dxil | Format::Hlsl) {
            let interface = &reflection.interface;
            for own in interface.resources.iter().map(|resource| resource.register) {
                registers.insert(
                    own,
                    options.bindings.resolve_register(interface.stage, own).unwrap_or(own),
                );
            }
        }
        let output = Translation {
            format,
            error,
            placements: output.placements,
            requirements,
            supplied: output.supplied,
            registers,
        };
        Self { reflection, output, derivation: dxshift::slice::derivation(input) }
    }
}
