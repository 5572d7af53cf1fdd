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
    let size = axis.size as i32;
    let shift = if axis.is_linear { 0.5 } else { 0.0 };
    weights.resize(coordinates.len(), 0.0);
    first.resize(coordinates.len(), 0);
    second.resize(coordinates.len(), 0);
    for (((first, second), weight), &coordinate) in
        first.iter_mut().zip(&mut *second).zip(weights).zip(coordinates)
    {
        let (texel, within) = locate(f32::from_bits(coordinate), axis.size, shift, axis.offset);
        *first = texel as u32;
        *second = texel.wrapping_add(1) as u32;
        *weight = within;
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
    let count = texels.len();
    let pitch = storage.extent[0] as usize;
    let left = &x.first[..count];
    let right = &x.second[..count];
    let across = &x.weights[..count];
    let top = &y.first[..count];
    let bottom = &y.second[..count];
    let down = &y.weights[..count];
    for (at, sum) in texels.iter_mut().enumerate() {
        *sum = storage.four_floats(top[at] as usize * pitch + left[at] as usize);
        if is_linear {
            let u = across[at];
            let v = down[at];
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
    // A fold has no branch, unlike `any`, and becomes vector code.
    !is_linear || !texels.as_flattened().iter().fold(false, |any, lane| any | lane.is_nan())
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn take_lane(plane: &mut [u32], texels: &[[f32; 4]], lane: usize) {
    // With its lane known, each loop is vector code.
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
    /// Fills `value` with what [`Lookup::sample`](crate::sampling::Lookup::sample) would give, if
    /// this is the common case, and tells whether it did.
    pub(crate) fn sample_plainly(
        &mut self,
        value: Value,
        inst: &Inst,
        kind: ResourceKind,
        access: &TextureOperands,
    ) -> bool {
        let is_plain = matches!(inst.op, Op::Sample | Op::SampleLevel | Op::SampleGradient)
            && matches!(kind, ResourceKind::Texture1D | ResourceKind::Texture2D)
            && self.is_fixed(access.texture)
            && self.is_fixed(access.sampler)
            && !access.reference.is_some();
        if !is_plain {
            return false;
        }
        let Some(storage) = self.storage(access.texture, 0) else { return false };
        let sampler = self.sampler(access.sampler, 0);
        // With one level and one filter, nothing depends on the level of detail.
        let [is_linear, grows_linearly, _] = sampler.linear;
        let has_one_filter = storage.levels.len() == 1 && is_linear == grows_linearly;
        if !has_one_filter || storage.lanes != 4 || sampler.address.contains(&Address::Border) {
            return false;
        }
        let width = self.width;
        for index in 0..2 {
            let (axis, first) = if index < kind.dimensions() {
                let offset = self.word(access.offset, index, 0) as i32;
                let address = sampler.address[index];
                let axis = Axis { address, size: storage.extent[index], offset, is_linear };
                (axis, self.place(access.coordinate, index))
            } else {
                // A line is a picture of one row, and plane 0 holds zeros.
                (Axis { address: Address::Clamp, size: 1, offset: 0, is_linear: false }, 0)
            };
            find(&mut self.taps[index], &self.planes[first..][..width], axis);
        }
        self.texels.resize(width, [0.0; 4]);
        if !filter(&mut self.texels, &self.taps, storage, is_linear) {
            return false;
        }
        for lane in 0..self.function[value].ty.lanes() {
            let first = self.place(value, lane);
            take_lane(&mut self.planes[first..][..width], &self.texels, lane);
        }
        true
    }
}
