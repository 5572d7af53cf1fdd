//! Listings, and their instructions, which name the places of cuts and traces.

use crate::format::Format;
use crate::input::Input;
use crate::read;
use dxshift_container::root_signature::RootSignature;
use dxshift_interface::Result;

/// For each instruction, the byte at which it starts in the input and in the listing.
type Starts = Vec<(u32, usize)>;

/// The line of a listing that shows one instruction.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    /// The byte of the input at which the instruction starts.
    pub origin: u32,
    /// From 1 on.
    pub number: usize,
    pub text: String,
}

pub(crate) fn listing(input: &Input) -> Result<(String, Starts)> {
    let mut starts = Starts::new();
    let text = match (input.format, &input.container) {
        #[cfg(feature = "d3d9")]
        (Format::D3dbc, _) => read::d3d9::listing(input.bytes, &mut starts)?,
        #[cfg(feature = "d3d9")]
        (Format::TextureShader, _) => {
            let (code, table) = read::d3d9::texture_shader(input.bytes)?;
            code.listing(table)?
        }
        #[cfg(feature = "effect")]
        (Format::Effect, _) => dxshift_effect::Effect::read(input.bytes)?.0.listing()?,
        #[cfg(feature = "dxbc-in")]
        (Format::Dxbc, Some(container)) => read::dxbc::listing(container, &mut starts)?,
        #[cfg(feature = "dxil")]
        (Format::Dxil, Some(container)) => read::dxil::listing(container, &mut starts)?,
        (Format::RootSignature, _) => {
            input.root_signature()?.as_ref().map(of_root_signature).unwrap_or_default()
        }
        _ => return Err(input.unreadable()),
    };
    Ok((text, starts))
}

/// The text, after a line with its profile, so that [`assemble`](crate::assemble()) gives the same
/// version.
pub fn of_root_signature(signature: &RootSignature) -> String {
    format!("rootsig_{}\n{signature}\n", signature.version.name().replace('.', "_"))
}

/// The lines of the listing that show instructions, in order.
pub(crate) fn lines(input: &Input) -> Result<Vec<Line>> {
    let (listing, starts) = listing(input)?;
    let mut lines = Vec::new();
    let mut number = 1;
    let mut previous_start = 0;
    for (origin, start) in starts {
        number += listing[previous_start..start].matches('\n').count();
        previous_start = start;
        let text = listing[start..].lines().next().unwrap_or_default().trim();
        lines.push(Line { origin, number, text: text.into() });
    }
    Ok(lines)
}
