//! The table of intrinsic functions: what each takes, and what it computes.

use crate::fault::Result;
use crate::lower::{Call, Lower, Parts, math, system};
use crate::types::Base;
use dxshift_interface::ResourceKind;
use dxshift_ir::{Op, Value};

/// The numbers that an intrinsic works on. Its arguments' common type is moved into this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    Any,
    /// Not booleans.
    Number,
    Integer,
    /// Floats of up to 32 bits.
    Float,
    /// Floats and doubles.
    Real,
    /// Only what has 32 bits, and only doubles; nothing is converted.
    Word,
    Double,
    Only(Base),
}

/// A parameter or a result, in terms of the common type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Same,
    /// The same, which must not be a matrix, or must be one.
    Vector,
    Matrix,
    SameAs(Base),
    Scalar,
    Lanes(u8),
    Fixed(Base, u8),
    OneLane(Base),
    /// A format, with any values after it.
    Text,
    Output(Option<Base>),
    FixedOutput(Base, u8),
    /// What an atomic changes.
    Destination,
    Transposed,
    /// Follows the rules of `mul`.
    Factor,
    Sampler(ResourceKind),
    Void,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Does {
    /// One operation on each lane.
    Op(Op),
    /// Computes lane by lane, on operands of this type.
    Lanes(fn(&mut Lower, Base, [Value; 4]) -> Result<Value>),
    Whole(fn(&mut Lower, &Call) -> Result<Parts>),
}

#[derive(Debug)]
pub(crate) struct Intrinsic {
    pub name: &'static str,
    pub domain: Domain,
    pub parameters: &'static [Slot],
    pub result: Slot,
    /// The first shader model that has it, times ten. Constants fold in any.
    pub since: u8,
    pub does: Does,
}

macro_rules! intrinsics {
    ($($name:literal $since:literal $domain:expr, ($($parameter:expr),*) $result:expr, $does:expr;)*) => {{
        use {Domain::*, ResourceKind::{Texture1D, Texture2D, Texture3D, TextureCube}, Slot::*};
        use Does::{Lanes as Each, Op as Is, Whole};
        &[$(Intrinsic { name: $name, domain: $domain, parameters: &[$($parameter),*], result: $result, since: $since, does: $does },)*]
    }};
}

const BOOLS: Slot = Slot::SameAs(Base::Bool);
const BOOL: Slot = Slot::Fixed(Base::Bool, 1);
const UINTS: Slot = Slot::SameAs(Base::Uint);
const UINT: Domain = Domain::Only(Base::Uint);
const fn floats(lanes: u8) -> Slot {
    Slot::Fixed(Base::Float, lanes)
}
const fn out(lanes: u8) -> Slot {
    Slot::FixedOutput(Base::Float, lanes)
}

static INTRINSICS: &[Intrinsic] = intrinsics! {
    "mul"         10 Number, (Factor, Factor) Factor,       Whole(math::product);
    "dot"         10 Number, (Vector, Vector) Scalar,       Whole(math::dot);
    "min"         10 Number, (Same, Same) Same,             Each(math::min);
    "max"         10 Number, (Same, Same) Same,             Each(math::max);
    "clamp"       10 Number, (Same, Same, Same) Same,       Each(math::clamp);
    "abs"         10 Number, (Same) Same,                   Each(math::abs);
    "sign"        10 Number, (Same) SameAs(Base::Int),      Each(math::sign);
    "mad"         10 Number, (Same, Same, Same) Same,       Each(math::mad);
    "fma"         50 Double, (Same, Same, Same) Same,       Each(math::fma);
    "saturate"    10 Real, (Same) Same,                     Is(Op::Saturate);
    "rcp"         10 Real, (Same) Same,                     Is(Op::Reciprocal);
    "lerp"        10 Float, (Same, Same, Same) Same,        Each(math::lerp);
    "step"        10 Float, (Same, Same) Same,              Each(math::step);
    "smoothstep"  10 Float, (Same, Same, Same) Same,        Each(math::smoothstep);
    "sqrt"        10 Float, (Same) Same,                    Is(Op::Sqrt);
    "rsqrt"       10 Float, (Same) Same,                    Is(Op::InverseSqrt);
    "pow"         10 Float, (Same, Same) Same,              Each(math::stated_pow);
    "exp"         10 Float, (Same) Same,                    Each(math::exp);
    "exp2"        10 Float, (Same) Same,                    Is(Op::Exp2);
    "ldexp"       10 Float, (Same, Same) Same,              Each(math::ldexp);
    "frexp"       10 Float, (Same, Output(None)) Same,      Whole(math::frexp);
    "log"         10 Float, (Same) Same,                    Each(math::log);
    "log2"        10 Float, (Same) Same,                    Is(Op::Log2);
    "log10"       10 Float, (Same) Same,                    Each(math::log10);
    "floor"       10 Float, (Same) Same,                    Is(Op::Floor);
    "ceil"        10 Float, (Same) Same,                    Is(Op::Ceil);
    "trunc"       10 Float, (Same) Same,                    Is(Op::Trunc);
    "round"       10 Float, (Same) Same,                    Each(math::round);
    "frac"        10 Float, (Same) Same,                    Each(math::frac);
    "fmod"        10 Float, (Same, Same) Same,              Each(math::fmod);
    "modf"        10 Float, (Same, Output(None)) Same,      Whole(math::modf);
    "sin"         10 Float, (Same) Same,                    Each(math::sin);
    "cos"         10 Float, (Same) Same,                    Each(math::cos);
    "sincos"      10 Float, (Same, Output(None), Output(None)) Void, Whole(math::sincos);
    "tan"         10 Float, (Same) Same,                    Is(Op::Tan);
    "asin"        10 Float, (Same) Same,                    Is(Op::Asin);
    "acos"        10 Float, (Same) Same,                    Is(Op::Acos);
    "atan"        10 Float, (Same) Same,                    Is(Op::Atan);
    "atan2"       10 Float, (Same, Same) Same,              Each(math::atan2);
    "sinh"        10 Float, (Same) Same,                    Is(Op::Sinh);
    "cosh"        10 Float, (Same) Same,                    Is(Op::Cosh);
    "tanh"        10 Float, (Same) Same,                    Is(Op::Tanh);
    "degrees"     10 Float, (Same) Same,                    Each(math::degrees);
    "radians"     10 Float, (Same) Same,                    Each(math::radians);
    "isnan"       10 Float, (Same) BOOLS,                   Is(Op::IsNan);
    "isinf"       10 Float, (Same) BOOLS,                   Is(Op::IsInf);
    "isfinite"    10 Float, (Same) BOOLS,                   Each(math::is_finite);
    "any"         10 Only(Base::Bool), (Same) BOOL,         Whole(math::any_or_all);
    "all"         10 Only(Base::Bool), (Same) BOOL,         Whole(math::any_or_all);

    "length"      10 Float, (Vector) Scalar,                Whole(math::length);
    "distance"    10 Float, (Vector, Vector) Scalar,        Whole(math::length);
    "normalize"   10 Float, (Vector) Same,                  Whole(math::normalize);
    "cross"       10 Float, (Lanes(3), Lanes(3)) Lanes(3),  Whole(math::cross);
    "reflect"     10 Float, (Vector, Vector) Same,          Whole(math::reflect);
    "refract"     10 Float, (Vector, Vector, Lanes(1)) Same,  Whole(math::refract);
    "faceforward" 10 Float, (Vector, Vector, Vector) Same,  Whole(math::faceforward);
    "lit"         10 Float, (Scalar, Scalar, Scalar) Lanes(4), Whole(math::lit);
    "dst"         10 Number, (Lanes(4), Lanes(4)) Lanes(4), Whole(math::dst);
    "transpose"   10 Any, (Matrix) Transposed,              Whole(math::transpose);
    "determinant" 10 Float, (Matrix) Scalar,                Whole(math::determinant);
    "D3DCOLORtoUBYTE4" 10 Float, (floats(4)) Fixed(Base::Int, 4), Whole(math::colour_to_bytes);
    "noise"       99 Float, (Vector) Scalar,                Whole(system::noise);

    "asfloat"      40 Word, (Same) SameAs(Base::Float),     Whole(system::reinterpret);
    "asint"        40 Word, (Same) SameAs(Base::Int),       Whole(system::reinterpret);
    "asuint"       40 Word, (Same) UINTS,                   Whole(system::reinterpret);
    "asuint"       50 Only(Base::Double), (Same, Output(Some(Base::Uint)), Output(Some(Base::Uint))) Void, Whole(system::split_double);
    "asdouble"     50 UINT, (Same, Same) SameAs(Base::Double), Whole(system::join_double);
    "f32tof16"     40 Only(Base::Float), (Same) UINTS,      Each(system::pack_half);
    "f16tof32"     40 UINT, (Same) SameAs(Base::Float),     Each(system::unpack_half);
    "countbits"    40 UINT, (Same) Same,                    Whole(system::on_bits);
    "reversebits"  40 UINT, (Same) Same,                    Whole(system::on_bits);
    "firstbitlow"  40 Integer, (Same) UINTS,                Whole(system::on_bits);
    "firstbithigh" 40 Integer, (Same) UINTS,                Whole(system::on_bits);
    "msad4"        40 UINT, (Scalar, Lanes(2), Lanes(4)) Lanes(4), Whole(system::msad);

    "clip"        10 Float, (Same) Void,                    Whole(system::clip);
    "ddx"         21 Float, (Same) Same,                    Whole(system::derivative);
    "ddy"         21 Float, (Same) Same,                    Whole(system::derivative);
    "fwidth"      21 Float, (Same) Same,                    Whole(system::derivative);
    "ddx_coarse"  50 Float, (Same) Same,                    Whole(system::derivative);
    "ddy_coarse"  50 Float, (Same) Same,                    Whole(system::derivative);
    "ddx_fine"    50 Float, (Same) Same,                    Whole(system::derivative);
    "ddy_fine"    50 Float, (Same) Same,                    Whole(system::derivative);
    "EvaluateAttributeCentroid"     50 Number, (Same) Same, Whole(system::evaluate);
    "EvaluateAttributeAtSample"     50 Number, (Same, Fixed(Base::Uint, 1)) Same, Whole(system::evaluate);
    "EvaluateAttributeSnapped"      50 Number, (Same, Fixed(Base::Int, 2)) Same, Whole(system::evaluate);
    "GetRenderTargetSampleCount"    41 Any, () OneLane(Base::Uint), Whole(system::target_samples);
    "GetRenderTargetSamplePosition" 41 Any, (Fixed(Base::Int, 1)) floats(2), Whole(system::target_samples);
    "CheckAccessFullyMapped"        50 UINT, (Scalar) BOOL, Each(system::is_mapped);
    "printf"                        40 Any, (Text) Void,    Whole(system::message);
    "errorf"                        40 Any, (Text) Void,    Whole(system::message);
    "abort"                         40 Any, () Void,        Whole(system::abort);

    "GroupMemoryBarrier"               40 Any, () Void,     Whole(system::barrier);
    "GroupMemoryBarrierWithGroupSync"  40 Any, () Void,     Whole(system::barrier);
    "DeviceMemoryBarrier"              40 Any, () Void,     Whole(system::barrier);
    "DeviceMemoryBarrierWithGroupSync" 40 Any, () Void,     Whole(system::barrier);
    "AddUint64"    50 UINT, (Same, Same) SameAs(Base::Uint), Whole(system::add_wide);
    "AllMemoryBarrier"                 40 Any, () Void,     Whole(system::barrier);
    "AllMemoryBarrierWithGroupSync"    40 Any, () Void,     Whole(system::barrier);

    "InterlockedAdd"             10 Any, (Destination, Same) Void,                     Whole(system::atomic);
    "InterlockedAdd"             10 Any, (Destination, Same, Output(None)) Void,       Whole(system::atomic);
    "InterlockedAnd"             10 Any, (Destination, Same) Void,                     Whole(system::atomic);
    "InterlockedAnd"             10 Any, (Destination, Same, Output(None)) Void,       Whole(system::atomic);
    "InterlockedOr"              10 Any, (Destination, Same) Void,                     Whole(system::atomic);
    "InterlockedOr"              10 Any, (Destination, Same, Output(None)) Void,       Whole(system::atomic);
    "InterlockedXor"             10 Any, (Destination, Same) Void,                     Whole(system::atomic);
    "InterlockedXor"             10 Any, (Destination, Same, Output(None)) Void,       Whole(system::atomic);
    "InterlockedMin"             10 Any, (Destination, Same) Void,                     Whole(system::atomic);
    "InterlockedMin"             10 Any, (Destination, Same, Output(None)) Void,       Whole(system::atomic);
    "InterlockedMax"             10 Any, (Destination, Same) Void,                     Whole(system::atomic);
    "InterlockedMax"             10 Any, (Destination, Same, Output(None)) Void,       Whole(system::atomic);
    "InterlockedExchange"        10 Any, (Destination, Same, Output(None)) Void,       Whole(system::atomic);
    "InterlockedCompareStore"    10 Any, (Destination, Same, Same) Void,               Whole(system::atomic);
    "InterlockedCompareExchange" 10 Any, (Destination, Same, Same, Output(None)) Void, Whole(system::atomic);

    "tex1D"       10 Any, (Sampler(Texture1D), floats(1)) floats(4),                       Whole(system::texture);
    "tex1D"       21 Any, (Sampler(Texture1D), floats(1), floats(1), floats(1)) floats(4), Whole(system::texture);
    "tex1Dgrad"   21 Any, (Sampler(Texture1D), floats(1), floats(1), floats(1)) floats(4), Whole(system::texture);
    "tex1Dbias"   20 Any, (Sampler(Texture1D), floats(4)) floats(4),                       Whole(system::texture);
    "tex1Dlod"    30 Any, (Sampler(Texture1D), floats(4)) floats(4),                       Whole(system::texture);
    "tex1Dproj"   10 Any, (Sampler(Texture1D), floats(4)) floats(4),                       Whole(system::texture);
    "tex2D"       10 Any, (Sampler(Texture2D), floats(2)) floats(4),                       Whole(system::texture);
    "tex2D"       21 Any, (Sampler(Texture2D), floats(2), floats(2), floats(2)) floats(4), Whole(system::texture);
    "tex2Dgrad"   21 Any, (Sampler(Texture2D), floats(2), floats(2), floats(2)) floats(4), Whole(system::texture);
    "tex2Dbias"   20 Any, (Sampler(Texture2D), floats(4)) floats(4),                       Whole(system::texture);
    "tex2Dlod"    30 Any, (Sampler(Texture2D), floats(4)) floats(4),                       Whole(system::texture);
    "tex2Dproj"   10 Any, (Sampler(Texture2D), floats(4)) floats(4),                       Whole(system::texture);
    "tex3D"       10 Any, (Sampler(Texture3D), floats(3)) floats(4),                       Whole(system::texture);
    "tex3D"       21 Any, (Sampler(Texture3D), floats(3), floats(3), floats(3)) floats(4), Whole(system::texture);
    "tex3Dgrad"   21 Any, (Sampler(Texture3D), floats(3), floats(3), floats(3)) floats(4), Whole(system::texture);
    "tex3Dbias"   20 Any, (Sampler(Texture3D), floats(4)) floats(4),                       Whole(system::texture);
    "tex3Dlod"    30 Any, (Sampler(Texture3D), floats(4)) floats(4),                       Whole(system::texture);
    "tex3Dproj"   10 Any, (Sampler(Texture3D), floats(4)) floats(4),                       Whole(system::texture);
    "texCUBE"     10 Any, (Sampler(TextureCube), floats(3)) floats(4),                       Whole(system::texture);
    "texCUBE"     21 Any, (Sampler(TextureCube), floats(3), floats(3), floats(3)) floats(4), Whole(system::texture);
    "texCUBEgrad" 21 Any, (Sampler(TextureCube), floats(3), floats(3), floats(3)) floats(4), Whole(system::texture);
    "texCUBEbias" 20 Any, (Sampler(TextureCube), floats(4)) floats(4),                       Whole(system::texture);
    "texCUBElod"  30 Any, (Sampler(TextureCube), floats(4)) floats(4),                       Whole(system::texture);
    "texCUBEproj" 10 Any, (Sampler(TextureCube), floats(4)) floats(4),                       Whole(system::texture);

    "ProcessIsolineTessFactors" 50 Any, (floats(1), floats(1), out(1), out(1)) Void,         Whole(system::tessellation_factors);
    "ProcessTriTessFactorsAvg"    50 Any, (floats(3), floats(1), out(3), out(1), out(1)) Void, Whole(system::tessellation_factors);
    "ProcessTriTessFactorsMax"    50 Any, (floats(3), floats(1), out(3), out(1), out(1)) Void, Whole(system::tessellation_factors);
    "ProcessTriTessFactorsMin"    50 Any, (floats(3), floats(1), out(3), out(1), out(1)) Void, Whole(system::tessellation_factors);
    "ProcessQuadTessFactorsAvg"   50 Any, (floats(4), floats(1), out(4), out(2), out(2)) Void, Whole(system::tessellation_factors);
    "ProcessQuadTessFactorsMax"   50 Any, (floats(4), floats(1), out(4), out(2), out(2)) Void, Whole(system::tessellation_factors);
    "ProcessQuadTessFactorsMin"   50 Any, (floats(4), floats(1), out(4), out(2), out(2)) Void, Whole(system::tessellation_factors);
    "Process2DQuadTessFactorsAvg" 50 Any, (floats(4), floats(2), out(4), out(2), out(2)) Void, Whole(system::tessellation_factors);
    "Process2DQuadTessFactorsMax" 50 Any, (floats(4), floats(2), out(4), out(2), out(2)) Void, Whole(system::tessellation_factors);
    "Process2DQuadTessFactorsMin" 50 Any, (floats(4), floats(2), out(4), out(2), out(2)) Void, Whole(system::tessellation_factors);
    "NonUniformResourceIndex"     10 UINT, (Same) Same,     Whole(system::non_uniform);
};

impl Intrinsic {
    /// The overloads of a name.
    pub fn named(name: &str) -> Option<&'static [Self]> {
        Some(crate::method::rows_named(INTRINSICS, name, |intrinsic| intrinsic.name))
            .filter(|rows| !rows.is_empty())
    }

    /// Whether its arguments alone do not decide its result.
    pub fn asks_the_device(&self) -> bool {
        self.name.starts_with("GetRenderTarget") || self.name == "CheckAccessFullyMapped"
    }
}
