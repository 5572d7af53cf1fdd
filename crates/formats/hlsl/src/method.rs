//! The table of the methods of textures, buffers and streams.

use crate::object::{ObjectKind, Role};
use crate::types::Base;
use dxshift_interface::ResourceKind;
use dxshift_ir::{Combine, Op};

/// What an argument is for. Its type follows from that and from the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Sampler,
    Comparer,
    Coordinate,
    /// A coordinate without its layer.
    Direction,
    Level,
    Reference,
    Gradient,
    Clamp,
    /// Cubes and buffers leave it out.
    Offset,
    Texel,
    TexelAndLevel,
    /// A level, a sample, an element or a byte offset.
    Number,
    Words(u8),
    /// An integer whose sign counts.
    Operand,
    Element,
    Status,
    Original,
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gives {
    Nothing,
    Element,
    FourTexels,
    Size,
    Fixed(Base, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Does {
    /// The operation, and the channel that it gathers or the lane of its result that it gives.
    Access(Op, u8),
    Measure,
    Length,
    SamplePosition,
    LoadBuffer,
    StoreBuffer,
    /// The unsigned form.
    Atomic(Combine),
    Count(Op),
    Append,
    Consume,
    Restart,
}

#[derive(Debug)]
pub(crate) struct Method {
    pub name: &'static str,
    pub belongs_to: fn(&ObjectKind) -> bool,
    required: &'static [Argument],
    optional: &'static [Argument],
    pub gives: Gives,
    pub does: Does,
    /// The first shader model that has it, times ten.
    pub since: u8,
}

impl Method {
    /// What each of `count` arguments is for, if there can be that many.
    pub fn arguments(
        &self,
        of: &ObjectKind,
        count: usize,
    ) -> Option<impl Iterator<Item = Argument> + use<>> {
        let kind = of.view().unwrap_or(ResourceKind::StructuredBuffer);
        let has_offset = kind.is_texture() && !kind.is_cube();
        let exists = move |argument: &Argument| *argument != Argument::Offset || has_offset;
        let all = self.required.iter().chain(self.optional).copied().filter(exists);
        let fits = match self.does {
            Does::Measure if self.required.contains(&Argument::Number) => {
                count == kind.size_lanes() + 2
            }
            Does::Measure => {
                count
                    == kind.size_lanes()
                        + usize::from(
                            kind.is_multisampled() || kind == ResourceKind::StructuredBuffer,
                        )
            }
            _ => (self.required.len()..=all.clone().count()).contains(&count),
        };
        fits.then(|| all.take(count))
    }
}

fn read(of: &ObjectKind, test: fn(ResourceKind) -> bool) -> bool {
    matches!(of.role, Role::Read(kind) if test(kind))
}

fn sampled(of: &ObjectKind) -> bool {
    read(of, ResourceKind::has_levels)
}

fn compared(of: &ObjectKind) -> bool {
    read(of, |kind| kind.has_levels() && kind != ResourceKind::Texture3D)
}

fn gathered(of: &ObjectKind) -> bool {
    read(of, |kind| kind.has_levels() && (kind.dimensions() == 2 || kind.is_cube()))
}

fn flat(of: &ObjectKind) -> bool {
    read(of, |kind| kind.has_levels() && kind.dimensions() == 2)
}

fn mipmapped(of: &ObjectKind) -> bool {
    read(of, |kind| kind.has_levels() && !kind.is_cube())
}

fn multisampled(of: &ObjectKind) -> bool {
    read(of, ResourceKind::is_multisampled)
}

fn one_level(of: &ObjectKind) -> bool {
    of.view().is_some_and(|kind| {
        kind == ResourceKind::TypedBuffer || kind.has_texels() && of.is_writable()
    })
}

fn structured(of: &ObjectKind) -> bool {
    of.view() == Some(ResourceKind::StructuredBuffer)
}

fn counted(of: &ObjectKind) -> bool {
    structured(of) && of.is_writable()
}

fn raw(of: &ObjectKind) -> bool {
    of.view() == Some(ResourceKind::RawBuffer)
}

fn writable_raw(of: &ObjectKind) -> bool {
    raw(of) && of.is_writable()
}

fn measurable(of: &ObjectKind) -> bool {
    of.view().is_some() || matches!(of.role, Role::Append | Role::Consume)
}

fn appended(of: &ObjectKind) -> bool {
    matches!(of.role, Role::Append | Role::Stream(_))
}

fn consumed(of: &ObjectKind) -> bool {
    of.role == Role::Consume
}

fn stream(of: &ObjectKind) -> bool {
    matches!(of.role, Role::Stream(_))
}

macro_rules! methods {
    ($($name:literal $of:ident $since:literal ($($required:expr),*) [$($optional:expr),*] $gives:expr, $does:expr;)*) => {{
        #[allow(unused_imports, reason = "not every use of the macro needs all")]
        use {Argument::*, Does::*, Gives::{Fixed, FourTexels, Nothing}};
        [$(Method {
            name: $name,
            belongs_to: $of,
            required: &[$($required),*],
            optional: &[$($optional),*],
            gives: $gives,
            does: $does,
            since: $since,
        },)*]
    }};
}

const TEXEL: Gives = Gives::Element;
const FLOAT: Gives = Gives::Fixed(Base::Float, 1);

/// `texture.mips[level][position]` and `texture.sample[index][position]`.
pub(crate) static LOAD_AT_LEVEL: [Method; 1] = methods! {
    "mips" measurable 40 (Texel, Number) [] TEXEL, Access(Op::Fetch, 0);
};

/// `texture.Length`.
pub(crate) static LENGTH: [Method; 1] = methods! {
    "Length" measurable 40 () [] Gives::Size, Length;
};

static METHODS: &[Method] = &methods! {
    "Sample"             sampled 10 (Sampler, Coordinate) [Offset, Clamp, Status] TEXEL, Access(Op::Sample, 0);
    "SampleBias"         sampled 20 (Sampler, Coordinate, Level) [Offset, Clamp, Status] TEXEL, Access(Op::Sample, 0);
    "SampleLevel"        sampled 20 (Sampler, Coordinate, Level) [Offset, Status] TEXEL, Access(Op::SampleLevel, 0);
    "SampleGrad"         sampled 20 (Sampler, Coordinate, Gradient, Gradient) [Offset, Clamp, Status] TEXEL, Access(Op::SampleGradient, 0);
    "SampleCmp"          compared 40 (Comparer, Coordinate, Reference) [Offset, Clamp, Status] FLOAT, Access(Op::Sample, 0);
    "SampleCmpLevelZero" compared 40 (Comparer, Coordinate, Reference) [Offset, Status] FLOAT, Access(Op::SampleLevel, 0);
    "CalculateLevelOfDetail"          sampled 41 (Sampler, Direction) [] FLOAT, Access(Op::QueryLevel, 0);
    "CalculateLevelOfDetailUnclamped" sampled 41 (Sampler, Direction) [] FLOAT, Access(Op::QueryLevel, 1);

    "Gather"         gathered 41 (Sampler, Coordinate) [Offset, Status] FourTexels, Access(Op::Gather, 0);
    "GatherRed"      gathered 41 (Sampler, Coordinate) [Offset, Status] FourTexels, Access(Op::Gather, 0);
    "GatherRed"      flat 50 (Sampler, Coordinate, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 0);
    "GatherGreen"    gathered 50 (Sampler, Coordinate) [Offset, Status] FourTexels, Access(Op::Gather, 1);
    "GatherGreen"    flat 50 (Sampler, Coordinate, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 1);
    "GatherBlue"     gathered 50 (Sampler, Coordinate) [Offset, Status] FourTexels, Access(Op::Gather, 2);
    "GatherBlue"     flat 50 (Sampler, Coordinate, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 2);
    "GatherAlpha"    gathered 50 (Sampler, Coordinate) [Offset, Status] FourTexels, Access(Op::Gather, 3);
    "GatherAlpha"    flat 50 (Sampler, Coordinate, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 3);
    "GatherCmp"      gathered 50 (Comparer, Coordinate, Reference) [Offset, Status] FourTexels, Access(Op::Gather, 0);
    "GatherCmpRed"   gathered 50 (Comparer, Coordinate, Reference) [Offset, Status] FourTexels, Access(Op::Gather, 0);
    "GatherCmpRed"   flat 50 (Comparer, Coordinate, Reference, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 0);
    "GatherCmpGreen" gathered 50 (Comparer, Coordinate, Reference) [Offset, Status] FourTexels, Access(Op::Gather, 1);
    "GatherCmpGreen" flat 50 (Comparer, Coordinate, Reference, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 1);
    "GatherCmpBlue"  gathered 50 (Comparer, Coordinate, Reference) [Offset, Status] FourTexels, Access(Op::Gather, 2);
    "GatherCmpBlue"  flat 50 (Comparer, Coordinate, Reference, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 2);
    "GatherCmpAlpha" gathered 50 (Comparer, Coordinate, Reference) [Offset, Status] FourTexels, Access(Op::Gather, 3);
    "GatherCmpAlpha" flat 50 (Comparer, Coordinate, Reference, Offset, Offset, Offset, Offset) [Status] FourTexels, Access(Op::Gather, 3);

    "Load"  mipmapped 40 (TexelAndLevel) [Offset, Status] TEXEL, Access(Op::Fetch, 0);
    "Load"  multisampled 40 (Texel, Number) [Offset, Status] TEXEL, Access(Op::Fetch, 0);
    "Load"  one_level 40 (Texel) [Status] TEXEL, Access(Op::Fetch, 0);
    "Load"  structured 40 (Number) [Status] Gives::Element, LoadBuffer;
    "Load"  raw 40 (Number) [Status] Fixed(Base::Uint, 1), LoadBuffer;
    "Load2" raw 40 (Number) [Status] Fixed(Base::Uint, 2), LoadBuffer;
    "Load3" raw 40 (Number) [Status] Fixed(Base::Uint, 3), LoadBuffer;
    "Load4" raw 40 (Number) [Status] Fixed(Base::Uint, 4), LoadBuffer;
    "Store"  writable_raw 40 (Number, Words(1)) [] Nothing, StoreBuffer;
    "Store2" writable_raw 40 (Number, Words(2)) [] Nothing, StoreBuffer;
    "Store3" writable_raw 40 (Number, Words(3)) [] Nothing, StoreBuffer;
    "Store4" writable_raw 40 (Number, Words(4)) [] Nothing, StoreBuffer;

    "InterlockedAdd"             writable_raw 50 (Number, Operand) [Original] Nothing, Atomic(Combine::Add);
    "InterlockedAnd"             writable_raw 50 (Number, Operand) [Original] Nothing, Atomic(Combine::And);
    "InterlockedOr"              writable_raw 50 (Number, Operand) [Original] Nothing, Atomic(Combine::Or);
    "InterlockedXor"             writable_raw 50 (Number, Operand) [Original] Nothing, Atomic(Combine::Xor);
    "InterlockedMin"             writable_raw 50 (Number, Operand) [Original] Nothing, Atomic(Combine::UMin);
    "InterlockedMax"             writable_raw 50 (Number, Operand) [Original] Nothing, Atomic(Combine::UMax);
    "InterlockedExchange"        writable_raw 50 (Number, Operand, Original) [] Nothing, Atomic(Combine::Exchange);
    "InterlockedCompareStore"    writable_raw 50 (Number, Operand, Operand) [] Nothing, Atomic(Combine::CompareExchange);
    "InterlockedCompareExchange" writable_raw 50 (Number, Operand, Operand, Original) [] Nothing, Atomic(Combine::CompareExchange);

    "GetDimensions"     sampled 40 (Number, Size) [Size, Size, Size] Nothing, Measure;
    "GetDimensions"     measurable 40 (Size) [Size, Size, Size] Nothing, Measure;
    "GetSamplePosition" multisampled 41 (Number) [] Fixed(Base::Float, 2), SamplePosition;
    "IncrementCounter"  counted 50 () [] Fixed(Base::Uint, 1), Count(Op::IncrementCounter);
    "DecrementCounter"  counted 50 () [] Fixed(Base::Uint, 1), Count(Op::DecrementCounter);
    "Append"            appended 40 (Element) [] Nothing, Append;
    "Consume"           consumed 50 () [] Gives::Element, Consume;
    "RestartStrip"      stream 40 () [] Nothing, Restart;
};

/// The neighbouring rows of a table that have one name.
pub(crate) fn rows_named<T>(
    table: &'static [T],
    name: &str,
    name_of: impl Fn(&T) -> &str,
) -> &'static [T] {
    let rest = &table[table.iter().position(|row| name_of(row) == name).unwrap_or(table.len())..];
    &rest[..rest.iter().take_while(|row| name_of(row) == name).count()]
}

pub(crate) fn named(name: &str) -> &'static [Method] {
    rows_named(METHODS, name, |method| method.name)
}
