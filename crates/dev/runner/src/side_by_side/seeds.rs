//! Seeded content. It depends on the seed and on what it is for, never on how a translation
//! arranged things.

use crate::script::{Format, Number, Resource, Shape};
use dxshift::{BaseType, ComponentType, Member, ResourceKind, TypeClass};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The width and height of textures and targets.
pub(super) const EXTENT: u32 = 32;
const BUFFER_WORDS: u32 = 16384;
const SCENE_WORDS: u32 = 9 * 16;
const LEVELS: u32 = 3;
/// Integers stay below the length of an unbounded array, so that they make good indices, sizes and
/// loop counts.
const INTEGERS: u64 = 16;

/// Chooses the content of one run.
#[derive(Clone, Copy)]
pub(super) struct Seed {
    pub number: u64,
    /// Each float is moved by up to this share of itself.
    pub nudge: f32,
}

/// A stream of words.
pub(super) struct Seeds {
    seed: Seed,
    state: u64,
}

impl Seeds {
    pub fn new(seed: Seed, purpose: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (seed.number, purpose).hash(&mut hasher);
        Self { seed, state: hasher.finish() }
    }

    fn next(&mut self) -> u64 {
        self.state = crate::next_random(self.state);
        self.state >> 40
    }

    /// From 0 to 1, or for every third seed from -2 to 2.
    pub fn float(&mut self) -> f32 {
        let [unit, step] =
            [self.next(), self.next()].map(|bits| (bits + 1) as f32 / (1 << 24) as f32);
        let exact = if self.seed.number % 3 == 2 { 4.0 * unit - 2.0 } else { unit };
        exact * (1.0 + self.seed.nudge * (2.0 * step - 1.0))
    }

    /// A word of this type. Words of no known type are integers for every third seed, and floats
    /// for the others.
    pub fn word(&mut self, is_float: Option<bool>) -> u32 {
        if is_float.unwrap_or(self.seed.number % 3 != 1) {
            self.float().to_bits()
        } else {
            (self.next() % INTEGERS) as u32
        }
    }

    pub fn bytes(&mut self, words: u32, is_float: impl Fn(u32) -> Option<bool>) -> Vec<u8> {
        (0..words).flat_map(|at| self.word(is_float(at)).to_le_bytes()).collect()
    }
}

/// Whether the member that holds the byte at `offset` is made of floats.
fn is_float_at(members: &[Member], offset: u32) -> Option<bool> {
    let member = members
        .iter()
        .filter(|member| member.offset <= offset)
        .max_by_key(|member| member.offset)?;
    if member.ty.class == TypeClass::Struct {
        let stride = member.size.next_multiple_of(16) / member.ty.elements.max(1);
        let inner = offset - member.offset;
        return is_float_at(&member.ty.members, inner.checked_rem(stride).unwrap_or(inner));
    }
    Some(matches!(
        member.ty.base,
        BaseType::Float | BaseType::Min16Float | BaseType::Min10Float | BaseType::Double
    ))
}

/// Whether a word of a resource is a float, if its declaration tells.
pub(super) fn is_float(declared: &dxshift::Resource, word: u32) -> Option<bool> {
    if declared.kind.has_texels() {
        return Some(declared.component.is_float());
    }
    let stride = if declared.kind == ResourceKind::StructuredBuffer {
        declared.size.max(4)
    } else {
        u32::MAX
    };
    is_float_at(&declared.layout.as_ref()?.members, 4 * word % stride)
}

pub(super) fn format(lanes: u32, component: ComponentType) -> Format {
    Format { lanes, number: if component.is_float() { Number::Float } else { Number::Uint } }
}

pub(super) fn buffer(format: Format, data: Vec<u8>) -> Resource {
    Resource {
        shape: Shape::Buffer,
        extent: [data.len() as u32 / 4 / format.lanes, 1, 1],
        data,
        ..target(format, EXTENT)
    }
}

pub(super) fn target(format: Format, extent: u32) -> Resource {
    let data = 0.5_f32.to_le_bytes().repeat((extent * extent * format.lanes) as usize);
    Resource {
        shape: Shape::Plain,
        format,
        extent: [extent, extent, 1],
        layers: 1,
        levels: 1,
        samples: 1,
        data,
    }
}

/// Something to bind to a declaration, with `lanes` lanes in each texel.
pub(super) fn resource(
    declared: &dxshift::Resource,
    lanes: u32,
    has_levels: bool,
    mut seeds: Seeds,
) -> Resource {
    use ResourceKind::*;
    let kind = declared.kind;
    let format = format(lanes, declared.component);
    let (shape, extent, layers) = match kind {
        Texture1D => (Shape::Line, [EXTENT, 1, 1], 1),
        Texture1DArray => (Shape::LineArray, [EXTENT, 1, 1], 3),
        Texture2D | Texture2DMs => (Shape::Plain, [EXTENT, EXTENT, 1], 1),
        Texture2DArray | Texture2DMsArray => (Shape::Array, [EXTENT, EXTENT, 1], 3),
        Texture3D => (Shape::Volume, [EXTENT, EXTENT, 4], 1),
        TextureCube => (Shape::Cube, [EXTENT, EXTENT, 1], 6),
        TextureCubeArray => (Shape::CubeArray, [EXTENT, EXTENT, 1], 12),
        AccelerationStructure => return buffer(format, seeds.bytes(SCENE_WORDS, |_| Some(true))),
        _ => return buffer(format, seeds.bytes(BUFFER_WORDS, |word| is_float(declared, word))),
    };
    let levels =
        if has_levels && kind.has_levels() && !declared.is_writable() { LEVELS } else { 1 };
    let texels: u32 = (0..levels)
        .map(|level| extent.iter().map(|it| (it >> level).max(1)).product::<u32>())
        .sum();
    // Nothing can be copied into a multisampled texture; it is cleared instead.
    let samples = if kind.is_multisampled() { 4 } else { 1 };
    let words = if kind.is_multisampled() { 0 } else { texels * layers * lanes };
    let data = seeds.bytes(words, |_| Some(declared.component.is_float()));
    Resource { shape, format, extent, layers, levels, samples, data }
}
