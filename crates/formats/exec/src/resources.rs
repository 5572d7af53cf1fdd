//! What is bound to a shader's registers.

use dxshift_interface::{Register, Result, coded_enum, ensure};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// The most words of one buffer or texture.
const WORDS: u64 = 1 << 30;

/// The content of registers. One that has none reads as zeros, and drops writes.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// Constant buffers, other buffers, counters and textures.
    pub storage: BTreeMap<Register, Arc<Storage>>,
    /// Samplers. The default one takes the nearest texel and clamps.
    pub samplers: BTreeMap<Register, Sampler>,
}

/// The 32-bit words of a buffer or texture, which a shader takes as the type that it declares.
#[derive(Debug)]
pub struct Storage {
    pub(crate) extent: [u32; 3],
    pub(crate) layers: u32,
    pub(crate) lanes: usize,
    /// The first word of each level.
    pub(crate) levels: Vec<usize>,
    pub(crate) words: Box<[AtomicU32]>,
}

impl Storage {
    /// A buffer. As a typed one, it has `lanes` words in each texel.
    pub fn buffer(words: &[u32], lanes: usize) -> Self {
        let lanes = lanes.clamp(1, 4);
        let words = words.iter().copied().map(AtomicU32::new).collect::<Box<_>>();
        Self {
            extent: [(words.len() / lanes) as u32, 1, 1],
            layers: 1,
            lanes,
            levels: vec![0],
            words,
        }
    }

    /// A texture. `words` holds each level with all its layers, tightly packed; what it lacks is
    /// zero. A cube has six layers.
    ///
    /// # Errors
    /// If it has no texels, or too many.
    pub fn texture(
        extent: [u32; 3],
        layers: u32,
        levels: u32,
        lanes: usize,
        words: &[u32],
    ) -> Result<Self> {
        let mut texture = Self { extent, layers, levels: Vec::new(), ..Self::buffer(&[], lanes) };
        let mut total = 0_u64;
        for level in 0..levels.min(32) {
            texture.levels.push(total as usize);
            let factors = texture.size(level).into_iter().chain([layers, texture.lanes as u32]);
            total = total.saturating_add(factors.map(u64::from).fold(1, u64::saturating_mul));
        }
        ensure!(
            (1..=WORDS).contains(&total) && !extent.contains(&0),
            Limit,
            "a texture must have from 1 to {WORDS} words"
        );
        texture.words = words
            .iter()
            .copied()
            .chain(std::iter::repeat(0))
            .take(total as usize)
            .map(AtomicU32::new)
            .collect();
        Ok(texture)
    }

    /// All its words, as they are now.
    pub fn words(&self) -> impl ExactSizeIterator<Item = u32> {
        self.words.iter().map(|word| word.load(Ordering::Relaxed))
    }

    /// The word at `index`, or 0 past the end.
    #[inline]
    pub fn word(&self, index: usize) -> u32 {
        self.words.get(index).map_or(0, |word| word.load(Ordering::Relaxed))
    }

    /// A texel of four lanes.
    #[inline(always)]
    pub(crate) fn four_floats(&self, texel: usize) -> [f32; 4] {
        let float = |word: &AtomicU32| f32::from_bits(word.load(Ordering::Relaxed));
        match self.words.as_chunks().0.get(texel) {
            Some([x, y, z, w]) => [float(x), float(y), float(z), float(w)],
            None => [0.0; 4],
        }
    }

    /// Changes the word at `index`, if there is one.
    #[inline]
    pub fn set_word(&self, index: usize, value: u32) {
        if let Some(word) = self.words.get(index) {
            word.store(value, Ordering::Relaxed);
        }
    }

    /// The extent of a level. No side shrinks below 1, unless it was 0.
    #[inline]
    pub(crate) fn size(&self, level: u32) -> [u32; 3] {
        self.extent.map(|extent| extent.unbounded_shr(level).max(extent.min(1)))
    }

    /// The first word of a texel, if it exists.
    #[inline]
    pub(crate) fn locate(&self, [x, y, z]: [u32; 3], layer: u32, level: u32) -> Option<usize> {
        let first = self.levels.get(level as usize)?;
        let [width, height, depth] = self.size(level);
        let is_inside = x < width && y < height && z < depth && layer < self.layers;
        is_inside
            .then(|| first + self.lanes * (((layer * depth + z) * height + y) * width + x) as usize)
    }

    /// Lanes that it lacks are 0, but the last is `one`. Outside, its own lanes are 0 too.
    #[inline]
    pub(crate) fn texel(&self, first: Option<usize>, one: u32) -> [u32; 4] {
        let own = |lane| first.map_or(0, |first| self.word(first + lane));
        [0, 1, 2, 3].map(|lane| if lane < self.lanes { own(lane) } else { [0, 0, 0, one][lane] })
    }
}

coded_enum! {
    /// What a sampler does outside 0..1.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum Address {
        Wrap = 1, "wrap";
        Mirror = 2, "mirror";
        #[default]
        Clamp = 3, "clamp";
        Border = 4, "border";
        MirrorOnce = 5, "mirror-once";
    }
}

coded_enum! {
    /// How a reference is compared with a texel. Bit 0 of the code stands for less, 1 for equal and
    /// 2 for greater.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum Comparison {
        Never = 0, "never";
        Less = 1, "less";
        Equal = 2, "equal";
        #[default]
        LessEqual = 3, "less-equal";
        Greater = 4, "greater";
        NotEqual = 5, "not-equal";
        GreaterEqual = 6, "greater-equal";
        Always = 7, "always";
    }
}

impl Comparison {
    /// Whether `reference` stands in this relation to `other`.
    pub fn holds(self, reference: f32, other: f32) -> bool {
        let bit = match reference.partial_cmp(&other) {
            Some(std::cmp::Ordering::Less) => 0b001,
            Some(std::cmp::Ordering::Equal) => 0b010,
            Some(std::cmp::Ordering::Greater) => 0b100,
            None => return matches!(self, Self::NotEqual | Self::Always),
        };
        self as u32 & bit != 0
    }
}

/// How a texture is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampler {
    /// Whether minification, magnification and the choice of the level are linear.
    pub linear: [bool; 3],
    /// The mode of each axis.
    pub address: [Address; 3],
    /// What [`Address::Border`] gives.
    pub border: [f32; 4],
    /// The comparison, for accesses that make one.
    pub comparison: Comparison,
}
