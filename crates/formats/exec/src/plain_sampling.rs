//! The common case of sampling, for whole planes: all invocations read one picture of one level,
//! with one filter.

use crate::sampling::{locate, wrap};
use crate::{Address, Machine, Storage};
use dxshift_interface::ResourceKind;
use dxshift_ir::{Inst, Op, TextureOperands, Value};
use multiversion::multiversion;

/// For each invocation, the two texels that a filter takes along one axis, and the weight of the
/// second.
#[derive(Default)]
pub(crate) struct Taps {
    first: Vec<u32>,
    second: Vec<u32>,
    weights: Vec<f32>,
}

/// One axis of a picture, and how it is read.
#[derive(Clone, Copy)]
struct Axis {
    address: Address,
    size: u32,
    offset: i32,
    is_linear: bool,
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn find(Taps { first, second, weights }: &mut Taps, coordinates: &[u32], axis: Axis) {
    let (size, shift) = (axis.size as i32, if axis.is_linear { 0.5 } else { 0.0 });
    weights.resize(coordinates.len(), 0.0);
    first.resize(coordinates.len(), 0);
    second.resize(coordinates.len(), 0);
    for (((first, second), weight), &coordinate) in
        first.iter_mut().zip(&mut *second).zip(weights).zip(coordinates)
    {
        let (texel, within) = locate(f32::from_bits(coordinate), axis.size, shift, axis.offset);
        (*first, *second, *weight) = (texel as u32, texel.wrapping_add(1) as u32, within);
    }
    for texels in [first, second] {
        // With its mode known, each loop is vector code.
        macro_rules! each {
            ($address:ident) => {
                for texel in texels.iter_mut() {
                    *texel = wrap(Address::$address, *texel as i32, size).unwrap_or(0);
                }
            };
        }
        match axis.address {
            Address::Wrap => each!(Wrap),
            Address::Mirror => each!(Mirror),
            Address::MirrorOnce => each!(MirrorOnce),
            Address::Clamp | Address::Border => each!(Clamp),
        }
    }
}

/// Gives `false` if a sum is NaN, which an infinite texel without weight must not cause.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn filter(texels: &mut [[f32; 4]], [x, y]: &[Taps; 2], storage: &Storage, is_linear: bool) -> bool {
    let (count, pitch) = (texels.len(), storage.extent[0] as usize);
    let (left, right, across) = (&x.first[..count], &x.second[..count], &x.weights[..count]);
    let (top, bottom, down) = (&y.first[..count], &y.second[..count], &y.weights[..count]);
    for (at, sum) in texels.iter_mut().enumerate() {
        *sum = storage.four_floats(top[at] as usize * pitch + left[at] as usize);
        if is_linear {
            let (u, v) = (across[at], down[at]);
            let upper_right = storage.four_floats(top[at] as usize * pitch + right[at] as usize);
            let lower_left = storage.four_floats(bottom[at] as usize * pitch + left[at] as usize);
            let lower_right = storage.four_floats(bottom[at] as usize * pitch + right[at] as usize);
            for (lane, sum) in sum.iter_mut().enumerate() {
                *sum = (1.0 - u) * (1.0 - v) * *sum
                    + u * (1.0 - v) * upper_right[lane]
                    + (1.0 - u) * v * lower_left[lane]
                    + u * v * lower_right[lane];
            }
        }
    }
    !is_linear || !texels.as_flattened().iter().fold(false, |any, lane| any | lane.is_nan())
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn take_lane(plane: &mut [u32], texels: &[[f32; 4]], lane: usize) {
    macro_rules! each {
        ($lane:literal) => {
            for (word, texel) in plane.iter_mut().zip(texels) {
                *word = texel[$lane].to_bits();
            }
        };
    }
    match lane {
        0 => each!(0),
        1 => each!(1),
        2 => each!(2),
        _ => each!(3),
    }
}

impl Machine<'_> {
    /// Gives what [`Lookup::sample`](crate::sampling::Lookup::sample) would, or does nothing and
    /// gives `None`.
    pub(crate) fn sample_plainly(
        &mut self,
        value: Value,
        inst: &Inst,
        kind: ResourceKind,
        access: &TextureOperands,
    ) -> Option<()> {
        let is_fixed = |handle: Value| !self.function[handle].args[0].is_some();
        let is_plain = matches!(inst.op, Op::Sample | Op::SampleLevel | Op::SampleGradient)
            && matches!(kind, ResourceKind::Texture1D | ResourceKind::Texture2D)
            && is_fixed(access.texture)
            && is_fixed(access.sampler)
            && !access.reference.is_some();
        let storage = self
            .storage(access.texture, 0)
            .filter(|it| is_plain && it.levels.len() == 1 && it.lanes == 4)?;
        let (sampler, width) = (self.sampler(access.sampler, 0), self.width);
        let is_linear = sampler.linear[0];
        (is_linear == sampler.linear[1] && !sampler.address.contains(&Address::Border))
            .then_some(())?;
        for index in 0..2 {
            let (address, offset) =
                (sampler.address[index], self.word(access.offset, index, 0) as i32);
            let (axis, first) = match index < kind.dimensions() {
                true => (
                    Axis { address, size: storage.extent[index], offset, is_linear },
                    self.place(access.coordinate, index),
                ),
                // A line is a picture of one row, and plane 0 holds zeros.
                false => {
                    (Axis { address: Address::Clamp, size: 1, offset: 0, is_linear: false }, 0)
                }
            };
            find(&mut self.taps[index], &self.planes[first..][..width], axis);
        }
        self.texels.resize(width, [0.0; 4]);
        filter(&mut self.texels, &self.taps, storage, is_linear).then_some(())?;
        for lane in 0..self.function[value].ty.lanes() {
            let first = self.place(value, lane);
            take_lane(&mut self.planes[first..][..width], &self.texels, lane);
        }
        Some(())
    }
}
