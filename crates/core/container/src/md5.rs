//! MD5's compression function (RFC 1321), with as little waiting as it allows.
//!
//! Each step needs the result of the step before, so a hash takes as long as that chain. A step
//! therefore adds first all that does not depend on the chain.

use std::hint::black_box;

/// The bytes that one pass through the four rounds takes in.
type Block = [u8; 64];
type State = [u32; 4];

const INITIAL_STATE: State = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];

/// The integer parts of 2^32 times the magnitudes of the sines of 1 to 64.
#[rustfmt::skip]
const SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

/// The rotations of each round, which repeat every four steps.
const ROTATIONS: [[u32; 4]; 4] =
    [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

/// The sixteen steps of one of the four rounds.
#[inline(always)]
fn round<const ROUND: usize>(state: State, block: &Block) -> State {
    // The compiler would add constants and loaded words last, where they lengthen the chain. It
    // leaves the order alone if it sees no constants, and if each early sum has a second use.
    let sines = black_box(&SINES);
    let mut second_use = 0;
    let words = block.as_chunks().0;
    let [mut a, mut b, mut c, mut d] = state;
    for step in 0..16 {
        // `b` is the result of the step before. The second round's choice has two halves that share
        // no bits, so they can be added one by one.
        let (word, early_bits, late_bits) = match ROUND {
            0 => (step, 0, d ^ (b & (c ^ d))),
            1 => (5 * step + 1, c & !d, b & d),
            2 => (3 * step + 5, 0, b ^ (c ^ d)),
            _ => (7 * step, 0, c ^ (b | !d)),
        };
        let input = u32::from_le_bytes(words[word % 16]).wrapping_add(sines[16 * ROUND + step]);
        let early = a.wrapping_add(input).wrapping_add(early_bits);
        second_use ^= early;
        let rotated = early.wrapping_add(late_bits).rotate_left(ROTATIONS[ROUND][step % 4]);
        (a, b, c, d) = (d, b.wrapping_add(rotated), b, c);
    }
    black_box(second_use);
    [a, b, c, d]
}

fn compress(mut state: State, blocks: &[Block]) -> State {
    for block in blocks {
        let mixed = round::<0>(state, block);
        let mixed = round::<1>(mixed, block);
        let mixed = round::<2>(mixed, block);
        let mixed = round::<3>(mixed, block);
        state = std::array::from_fn(|at| state[at].wrapping_add(mixed[at]));
    }
    state
}

/// The digest of some whole blocks, and then of those with the rest and the padding.
pub(crate) fn digest(blocks: &[Block], padded: &[Block]) -> [u8; 16] {
    let state = compress(compress(INITIAL_STATE, blocks), padded);
    std::array::from_fn(|at| state[at / 4].to_le_bytes()[at % 4])
}

/// The MD5 of some bytes, with the standard's own padding.
pub fn md5(bytes: &[u8]) -> [u8; 16] {
    let (blocks, rest) = bytes.as_chunks();
    let mut padding = [[0; 64]; 2];
    padding[0][..rest.len()].copy_from_slice(rest);
    padding[0][rest.len()] = 0x80;
    // The last block closes with the length in bits.
    let last = if rest.len() < 56 { 0 } else { 1 };
    padding[last][56..].copy_from_slice(&(bytes.len() as u64 * 8).to_le_bytes());
    digest(blocks, &padding[..=last])
}

#[test]
fn every_length_gives_what_another_library_gives() {
    use ::md5::{Digest, Md5};
    for count in 0..200_usize {
        let bytes: Vec<u8> = (0..count).map(|at| (at * at + 7 * count) as u8).collect();
        assert_eq!(md5(&bytes)[..], Md5::digest(&bytes)[..]);
    }
}
