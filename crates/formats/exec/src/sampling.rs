//! Filtering, as section 7.18 of the Direct3D 11.3 Functional Specification has it, without
//! anisotropy.

use crate::{Address, Sampler, Storage};
use dxshift_interface::ResourceKind;

/// For each face of a cube, the axis and the sign that give its `u` and its `v`.
const FACES: [[(usize, f32); 2]; 6] = [
    [(2, -1.0), (1, -1.0)],
    [(2, 1.0), (1, -1.0)],
    [(0, 1.0), (2, 1.0)],
    [(0, 1.0), (2, -1.0)],
    [(0, 1.0), (1, -1.0)],
    [(0, -1.0), (1, -1.0)],
];

/// One access to a texture.
pub(crate) struct Lookup<'a> {
    pub storage: &'a Storage,
    pub kind: ResourceKind,
    pub sampler: Sampler,
    /// The bits of a 1 in the type of the texels.
    pub one: u32,
    pub offset: [i32; 3],
    pub reference: Option<f32>,
}

/// A place from 0 to 1 in a layer, or on a face.
pub(crate) struct Position {
    point: [f32; 3],
    layer: u32,
}

/// The faces are in the order +x, -x, +y, -y, +z, -z.
fn face_of(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    // In a tie, z wins over y, and y over x.
    let axis = if z >= x && z >= y {
        2
    } else if y >= x {
        1
    } else {
        0
    };
    if direction[axis] < 0.0 { 2 * axis + 1 } else { 2 * axis }
}

fn project(direction: [f32; 3], face: usize) -> [f32; 3] {
    let [u, v] = FACES[face]
        .map(|(axis, sign)| 0.5 * sign * direction[axis] / direction[face / 2].abs() + 0.5);
    [u, v, 0.0]
}

/// Adding it rounds a double to a whole number, which is then in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Unlike `as`, which saturates, this becomes vector code.
#[inline(always)]
fn whole(number: f64) -> i32 {
    (number + ROUNDER).to_bits() as i32
}

/// `rem_euclid` without an integer division, for the same reason.
#[inline(always)]
fn remainder(texel: i32, size: i32) -> i32 {
    let quotient = ((f64::from(texel) + 0.5) * (1.0 / f64::from(size))).floor();
    texel.wrapping_sub(whole(quotient).wrapping_mul(size))
}

/// Reflects a negative texel: -1 gives 0.
#[inline(always)]
fn mirrored(texel: i32) -> i32 {
    texel ^ texel >> 31
}

/// The texel that an address mode leads to, unless that is the border.
#[inline(always)]
pub(crate) fn wrap(address: Address, texel: i32, size: i32) -> Option<u32> {
    Some(match address {
        Address::Wrap => remainder(texel, size),
        Address::Mirror => size - 1 - mirrored(remainder(texel, 2 * size) - size),
        Address::Clamp => texel.max(0).min(size - 1),
        Address::MirrorOnce => mirrored(texel).min(size - 1),
        Address::Border if (0..size).contains(&texel) => texel,
        Address::Border => return None,
    } as u32)
}

/// The texel that holds a coordinate which was moved back by `shift` texels, and where in it that
/// is. NaN counts as 0.
#[inline(always)]
pub(crate) fn locate(coordinate: f32, size: u32, shift: f32, offset: i32) -> (i32, f32) {
    let coordinate = if coordinate.is_nan() { 0.0 } else { coordinate };
    // The limit keeps the texel within an `i32`.
    let scaled = (coordinate * size as f32 - shift).clamp(-1e9, 1e9);
    (whole(scaled.floor().into()).wrapping_add(offset), scaled - scaled.floor())
}

impl Lookup<'_> {
    fn axes(&self) -> usize {
        if self.kind.is_cube() { 2 } else { self.kind.dimensions() }
    }

    #[inline]
    pub fn position(&self, point: [f32; 3], layer: f32) -> Position {
        let faces = if self.kind.is_cube() { 6 } else { 1 };
        let last = (self.storage.layers / faces).saturating_sub(1);
        let layer = if last == 0 { 0 } else { faces * (layer.round_ties_even() as u32).min(last) };
        if !self.kind.is_cube() {
            return Position { point, layer };
        }
        Position { point: project(point, face_of(point)), layer: layer + face_of(point) as u32 }
    }

    pub fn level_of_detail(&self, point: [f32; 3], gradients: [[f32; 3]; 2]) -> f32 {
        let length = |mut gradient: [f32; 3]| {
            if self.kind.is_cube() {
                let face = face_of(point);
                let major = face_of(point) / 2;
                // The quotient rule, for the division by the major axis.
                let along = |axis: usize| {
                    0.5 * (gradient[axis] - point[axis] * gradient[major] / point[major])
                        / point[major]
                };
                let [u, v] = FACES[face].map(|(axis, _)| along(axis));
                gradient = [u, v, 0.0];
            }
            gradient
                .iter()
                .zip(self.storage.extent)
                .map(|(step, size)| (step * size as f32).powi(2))
                .sum::<f32>()
        };
        0.5 * length(gradients[0]).max(length(gradients[1])).log2()
    }

    pub fn clamped(&self, level: f32) -> f32 {
        level.max(0.0).min(self.storage.levels.len() as f32 - 1.0)
    }

    /// A texel past the edge of a face is one of the next face.
    fn across_edge(&self, [x, y, _]: [i32; 3], layer: u32, level: u32) -> Option<usize> {
        let face = layer as usize % 6;
        let size = self.storage.size(level)[0] as f32;
        let mut direction = [0.0; 3];
        direction[face / 2] = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
        for ((axis, sign), texel) in FACES[face].into_iter().zip([x, y]) {
            direction[axis] = sign * (2.0 * (texel as f32 + 0.5) / size - 1.0);
        }
        let texel =
            project(direction, face_of(direction)).map(|it| (it * size).min(size - 1.0) as u32);
        self.storage.locate(texel, layer - face as u32 + face_of(direction) as u32, level)
    }

    #[inline]
    fn texel(&self, texel: [i32; 3], layer: u32, level: u32) -> [u32; 4] {
        let words = if self.kind.is_cube() {
            self.storage.texel(self.across_edge(texel, layer, level), self.one)
        } else {
            let size = self.storage.size(level);
            let wrapped = [0, 1, 2].map(|axis| {
                wrap(self.sampler.address[axis], texel[axis], size[axis].max(1) as i32)
            });
            match wrapped {
                [Some(x), Some(y), Some(z)] => {
                    self.storage.texel(self.storage.locate([x, y, z], layer, level), self.one)
                }
                _ => self.sampler.border.map(f32::to_bits),
            }
        };
        // A comparison comes before filtering.
        let Some(reference) = self.reference else { return words };
        let holds = self.sampler.comparison.holds(reference, f32::from_bits(words[0]));
        [f32::to_bits(if holds { 1.0 } else { 0.0 }); 4]
    }

    /// The first texel of a filter, and the weight of the next one along each axis.
    #[inline]
    fn corner(&self, position: &Position, level: u32, shift: f32) -> ([i32; 3], [f32; 3]) {
        let size = self.storage.size(level);
        let mut texel = [0; 3];
        let mut weights = [0.0; 3];
        for axis in 0..self.axes() {
            (texel[axis], weights[axis]) =
                locate(position.point[axis], size[axis], shift, self.offset[axis]);
        }
        (texel, weights)
    }

    #[inline]
    fn filter(&self, position: &Position, level: u32, is_linear: bool) -> [u32; 4] {
        let (first, weights) = self.corner(position, level, if is_linear { 0.5 } else { 0.0 });
        if !is_linear {
            return self.texel(first, position.layer, level);
        }
        let mut sum = [0.0; 4];
        for corner in 0..1 << self.axes() {
            let steps = [0, 1, 2].map(|axis| corner >> axis & 1);
            let weight: f32 = (0..3)
                .map(|axis| if steps[axis] == 1 { weights[axis] } else { 1.0 - weights[axis] })
                .product();
            // A texel without weight must not bring in its infinity.
            if weight != 0.0 {
                let texel = self.texel(
                    [0, 1, 2].map(|axis| first[axis].wrapping_add(steps[axis])),
                    position.layer,
                    level,
                );
                for (sum, word) in sum.iter_mut().zip(texel) {
                    *sum += weight * f32::from_bits(word);
                }
            }
        }
        sum.map(f32::to_bits)
    }

    pub fn sample(&self, position: &Position, level: f32) -> [u32; 4] {
        // Integers are never blended.
        let is_float = self.one != 1;
        let [shrinks_linearly, grows_linearly, blends] =
            self.sampler.linear.map(|is_linear| is_linear && is_float);
        let is_linear = if level > 0.0 { shrinks_linearly } else { grows_linearly };
        let level = self.clamped(level);
        let (first, weight) = if blends {
            (level as u32, level - level as u32 as f32)
        } else {
            ((level + 0.5) as u32, 0.0)
        };
        let near = self.filter(position, first, is_linear);
        if weight == 0.0 {
            return near;
        }
        let far = self.filter(position, first + 1, is_linear);
        [0, 1, 2, 3].map(|lane| {
            ((1.0 - weight) * f32::from_bits(near[lane]) + weight * f32::from_bits(far[lane]))
                .to_bits()
        })
    }

    pub fn gather(&self, position: &Position, channel: usize) -> [u32; 4] {
        let ([x, y, _], _) = self.corner(position, 0, 0.5);
        let texel = |[right, down]: [i32; 2]| {
            self.texel([x.wrapping_add(right), y.wrapping_add(down), 0], position.layer, 0)
        };
        // A gather starts at the lower left, and goes counterclockwise.
        [[0, 1], [1, 1], [1, 0], [0, 0]].map(|step| texel(step)[channel & 3])
    }
}
