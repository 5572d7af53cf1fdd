//! The sections that describe resources, samplers and vertex input.

use super::Compare;
use super::words::Words;
use anyhow::{Result, bail};

/// How a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// `srv`.
    ReadOnly,
    /// `uav`.
    Writable,
    /// `rtv`.
    Target,
    /// `dsv`.
    Depth,
    /// `vb`.
    Vertices,
    /// A constant buffer with content of its own, instead of the uniforms.
    Constants,
}

impl Kind {
    pub(crate) fn of(class: dxshift::RegisterClass) -> Self {
        match class {
            dxshift::RegisterClass::ShaderResource => Self::ReadOnly,
            dxshift::RegisterClass::ConstantBuffer => Self::Constants,
            _ => Self::Writable,
        }
    }
}

/// The name of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// How it is bound.
    pub kind: Kind,
    /// Its register or slot.
    pub slot: u32,
}

impl Key {
    pub(crate) const FIRST_TARGET: Self = Self { kind: Kind::Target, slot: 0 };

    pub(crate) fn parse(words: &mut Words) -> Result<Self> {
        let kinds = [
            ("srv", Kind::ReadOnly),
            ("uav", Kind::Writable),
            ("rtv", Kind::Target),
            ("dsv", Kind::Depth),
            ("vb", Kind::Vertices),
        ];
        let kind = words.one_of(&kinds)?;
        Ok(Self { kind, slot: if kind == Kind::Depth { 0 } else { words.number()? } })
    }
}

/// What the lanes of a [`Format`] hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// Floats.
    Float,
    /// Signed integers.
    Sint,
    /// Unsigned integers.
    Uint,
    /// Unsigned integers of 64 bits, each of two lanes.
    Wide,
    /// A float that is a depth.
    Depth,
}

/// One, two or four 32-bit lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The number of lanes.
    pub lanes: u32,
    /// What they hold.
    pub number: Number,
}

impl Format {
    fn parse(words: &mut Words) -> Result<Self> {
        let name = words.word();
        let (lanes, number) = name.split_once('-').unwrap_or(("r32", name));
        let lanes = Words(lanes).one_of(&[("r32", 1), ("r32g32", 2), ("r32g32b32a32", 4)])?;
        let number = match number {
            "float" => Number::Float,
            "float-shadow" => Number::Depth,
            "sint" => Number::Sint,
            "uint" | "typeless" | "unknown" => Number::Uint,
            _ => bail!("the format {name:?} is unknown"),
        };
        Ok(Self { lanes, number })
    }
}

/// The dimension of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Any kind of buffer.
    Buffer,
    /// A 2D texture, perhaps multisampled.
    Plain,
    /// An array of 2D textures.
    Array,
    /// A 3D texture.
    Volume,
    /// A cube.
    Cube,
    /// An array of cubes.
    CubeArray,
    /// A 1D texture.
    Line,
    /// An array of 1D textures.
    LineArray,
}

/// A buffer or texture.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its dimension.
    pub shape: Shape,
    /// Its format; a structured buffer ignores it.
    pub format: Format,
    /// The width, height and depth of a texture.
    pub extent: [u32; 3],
    /// Its layers, counting each face of a cube.
    pub layers: u32,
    /// Its mip levels.
    pub levels: u32,
    /// Its samples for each texel.
    pub samples: u32,
    /// Its first content, tightly packed.
    pub data: Vec<u8>,
}

impl Resource {
    pub(super) fn new(kind: Kind) -> Self {
        let format = if kind == Kind::Depth {
            Format { lanes: 1, number: Number::Depth }
        } else {
            Format { lanes: 4, number: Number::Float }
        };
        let shape = if kind == Kind::Vertices { Shape::Buffer } else { Shape::Plain };
        Self {
            shape,
            format,
            extent: [640, 480, 1],
            layers: 1,
            levels: 1,
            samples: 1,
            data: Vec::new(),
        }
    }

    fn parse_size(&mut self, words: &mut Words) -> Result<()> {
        let items = words.list(|words| Ok(words.word()))?;
        let numbers =
            items.iter().skip(1).map(|item| Words(item).number()).collect::<Result<Vec<_>>>()?;
        self.layers = 1;
        self.samples = 1;
        (self.shape, self.extent) = match (items.first().copied(), &numbers[..]) {
            (Some("2d"), &[width, height]) => (Shape::Plain, [width, height, 1]),
            (Some("2darray"), &[width, height, layers]) => {
                self.layers = layers;
                (Shape::Array, [width, height, 1])
            }
            (Some("2dms"), &[samples, width, height]) => {
                self.samples = samples;
                (Shape::Plain, [width, height, 1])
            }
            (Some("3d"), &[width, height, depth]) => (Shape::Volume, [width, height, depth]),
            (Some("cube"), &[width]) => {
                self.layers = 6;
                (Shape::Cube, [width, width, 1])
            }
            (Some("buffer" | "raw_buffer" | "counter_buffer"), &[length]) => {
                (Shape::Buffer, [length, 1, 1])
            }
            _ => bail!("the size {items:?} is unknown"),
        };
        Ok(())
    }

    pub(super) fn parse_line(&mut self, words: &mut Words) -> Result<()> {
        if words.take("format") {
            let format = Format::parse(words)?;
            if self.format.number != Number::Depth {
                self.format = format;
            }
        } else if words.take("stride") {
            // The shader knows the stride, but a typed view of the buffer needs a format.
            self.format.lanes = if words.number()? == 16 { 4 } else { 1 };
        } else if words.take("levels") {
            self.levels = words.number()?;
        } else if words.take("size") {
            self.parse_size(words)?;
        } else {
            while words.has_number() {
                let is_float = Words(words.0).word().contains('.');
                self.data.extend(if is_float {
                    words.float::<f32>()?.to_le_bytes()
                } else {
                    words.number()?.to_le_bytes()
                });
            }
            anyhow::ensure!(
                words.0.trim().is_empty() || words.take("%"),
                "{:?} is not data",
                words.0
            );
        }
        Ok(())
    }
}

/// What a sampler does outside 0..1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Address {
    /// Repeats.
    Wrap,
    /// Repeats, mirrored each time.
    Mirror,
    /// Mirrors around 0, then clamps.
    MirrorOnce,
    /// Takes the edge.
    #[default]
    Clamp,
    /// Gives zeros.
    Border,
}

/// A sampler.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sampler {
    /// Whether minification, magnification and mip selection are linear.
    pub linear: [bool; 3],
    /// The address mode of each axis.
    pub address: [Address; 3],
    /// The comparison, if it makes one.
    pub comparison: Option<Compare>,
}

impl Sampler {
    pub(super) fn parse_line(&mut self, words: &mut Words) -> Result<()> {
        use Address::*;
        if words.take("filter") {
            for linear in &mut self.linear {
                *linear = words.one_of(&[("point", false), ("linear", true)])?;
            }
        } else if words.take("address") {
            for address in &mut self.address {
                *address = words.one_of(&[
                    ("wrap", Wrap),
                    ("mirror", Mirror),
                    ("mirror_once", MirrorOnce),
                    ("clamp", Clamp),
                    ("border", Border),
                ])?;
            }
        } else {
            words.expect("comparison")?;
            self.comparison = Some(Compare::parse(words)?);
        }
        Ok(())
    }
}

/// One element of the input layout.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The vertex buffer.
    pub slot: u32,
    /// Its format.
    pub format: Format,
    /// The semantic's name.
    pub semantic: String,
    /// The semantic's index.
    pub index: u32,
}

impl Attribute {
    pub(super) fn parse(words: &mut Words) -> Result<Self> {
        let slot = words.number()?;
        let format = Format::parse(words)?;
        let semantic = words.word().to_owned();
        Ok(Self {
            slot,
            format,
            semantic,
            index: if words.has_number() { words.number()? } else { 0 },
        })
    }
}
