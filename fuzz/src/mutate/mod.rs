//! Mutations that keep enough of an input's form for it to get past the first checks.

pub mod binary;
pub mod text;

use fastrand::Rng;

/// The generator for one mutation.
pub fn random(seed: u32) -> Rng {
    Rng::with_seed(seed.into())
}

/// Copies as much as fits, and gives its length.
pub fn store(bytes: &[u8], out: &mut [u8]) -> usize {
    let size = bytes.len().min(out.len());
    out[..size].copy_from_slice(&bytes[..size]);
    size
}

/// One of libFuzzer's own mutations, which may add `room` bytes.
fn built_in(input: &[u8], room: usize) -> Vec<u8> {
    let mut bytes = input.to_vec();
    let limit = (input.len() + room).max(1);
    bytes.resize(limit, 0);
    let size = libfuzzer_sys::fuzzer_mutate(&mut bytes, input.len(), limit);
    bytes.truncate(size);
    bytes
}
