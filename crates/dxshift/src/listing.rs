//! The instructions of a listing, which name the places of cuts and traces.

use crate::Result;
use crate::read::Input;

/// The line of a listing that shows one instruction.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    /// The byte of the input at which the instruction starts.
    pub origin: u32,
    /// From 1 on.
    pub number: usize,
    pub text: String,
}

/// The lines of [`disassemble`](crate::disassemble) that show instructions, in order.
pub(crate) fn lines(input: &Input) -> Result<Vec<Line>> {
    let mut starts = Vec::new();
    let listing = input.listing_with_starts(&mut starts)?;
    let (mut number, mut counted) = (1, 0);
    let line = |(origin, start): (u32, usize)| {
        number += listing[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        Line { origin, number, text: listing[start..].lines().next().unwrap_or_default().trim().into() }
    };
    Ok(starts.into_iter().map(line).collect())
}
