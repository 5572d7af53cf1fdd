//! The words of Direct3D 9 that FXC's strict mode forbids, wherever they stand.

use crate::fault::{At, Faults, fault};
use crate::source::Sources;

/// Each with what takes its place.
const DEPRECATED: [(&str, &str); 13] = [
    ("sampler1D", "SamplerState"),
    ("sampler2D", "SamplerState"),
    ("sampler3D", "SamplerState"),
    ("samplerCUBE", "SamplerState"),
    ("sampler_state", "SamplerState"),
    ("texture", "Texture2D"),
    ("texture1D", "Texture1D"),
    ("texture2D", "Texture2D"),
    ("texture3D", "Texture3D"),
    ("textureCUBE", "TextureCube"),
    ("pixelshader", "PixelShader"),
    ("vertexshader", "VertexShader"),
    ("compile", "CompileShader"),
];

/// Reports the first use of each.
pub(super) fn refuse_legacy_words(sources: &Sources, faults: &mut Faults) {
    for (word, successor) in DEPRECATED {
        let Some(symbol) = sources.symbols.find(word) else { continue };
        if let Some(place) = sources.tokens.iter().position(|token| token.symbol == symbol) {
            faults.note(fault!(
                At(place as u32),
                Deprecated,
                "'{word}' is deprecated in strict mode; use '{successor}' instead"
            ));
        }
    }
}
