//! Changes whole words, and keeps a container's table right.

use super::built_in;
use dxshift_container::{Container, Tag};
use fastrand::Rng;

const EDGES: [u32; 14] =
    [0, 1, 2, 3, 4, 8, 32, 64, 255, 4096, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX];

/// Applies `change` to one part of a container, chosen by size, or else to all of the input.
fn in_part(
    input: &[u8],
    random: &mut Rng,
    change: impl FnOnce(Option<Tag>, &[u8], &mut Rng) -> Vec<u8>,
) -> Vec<u8> {
    let place = random.usize(..=input.len());
    let Some(container) = Container::parse(input).ok().filter(|_| random.u8(..32) > 0) else {
        return change(None, input, random);
    };
    let mut parts: Vec<_> = container.parts().map(|part| (part.tag, part.data)).collect();
    let Some(index) = container.parts().position(|part| part.offset + part.data.len() >= place)
    else {
        return change(None, input, random);
    };
    let (tag, data) = parts[index];
    let mut changed = change(Some(tag), data, random);
    if matches!(&tag.0, b"SHDR" | b"SHEX") && changed.len() != data.len() && changed.len() >= 8 {
        let words = changed.len() as u32 / 4;
        changed[4..8].copy_from_slice(&words.to_le_bytes());
    }
    parts[index].1 = &changed;
    dxshift_container::assemble(&parts)
}

/// Up to 12 whole words, at a random place.
fn some_words(bytes: &[u8], random: &mut Rng) -> std::ops::Range<usize> {
    let start = random.usize(..=bytes.len() / 4);
    4 * start..4 * (start + random.usize(1..=12)).min(bytes.len() / 4)
}

/// A changed copy.
pub fn mutate(input: &[u8], random: &mut Rng) -> Vec<u8> {
    in_part(input, random, |_, data, random| {
        let (mut bytes, range) = (data.to_vec(), some_words(data, random));
        let Some(word) = bytes[range.clone()].first_chunk_mut::<4>() else {
            return built_in(data, 16);
        };
        let old = u32::from_le_bytes(*word);
        match random.u8(..12) {
            0..4 => *word = (old ^ 1 << random.u8(..32)).to_le_bytes(),
            4 => *word = EDGES[random.usize(..EDGES.len())].to_le_bytes(),
            5 => *word = old.wrapping_add_signed(random.i32(-4..=4)).to_le_bytes(),
            6 | 7 => word[0] = random.u8(..),
            8 => drop(bytes.drain(range)),
            9 => return built_in(data, 16),
            _ => {
                let mut changed = built_in(&data[range.clone()], 0);
                changed.resize(range.len(), 0);
                bytes[range].copy_from_slice(&changed);
            }
        }
        bytes
    })
}

/// A copy with some words, or a whole part, of the donor.
pub fn cross(input: &[u8], donor: &[u8], random: &mut Rng) -> Vec<u8> {
    in_part(input, random, |tag, data, random| {
        let part =
            Container::parse(donor).ok().zip(tag).and_then(|(donor, tag)| donor.find(&[&tag.0]));
        let donor = part.map_or(donor, |part| part.data);
        let (gift, at) = (&donor[some_words(donor, random)], some_words(data, random).start);
        match random.u8(..4) {
            0 => donor.to_vec(),
            1 => [&data[..at], gift, &data[at..]].concat(),
            _ => [&data[..at], gift, data.get(at + gift.len()..).unwrap_or_default()].concat(),
        }
    })
}
