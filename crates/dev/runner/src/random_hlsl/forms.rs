//! The forms that random expressions take.
//!
//! `$i`, `$u`, `$f` and `$b` stand for an `int`, `uint`, `float` or `bool` operand, `$t` for one of
//! the result's type, and `$s` for a *small* float: a multiple of 1/4 from -32 to 32. A digit after
//! it gives its lanes, which are otherwise the result's. `$k` is a number below 32, `@` the
//! result's type and `#` its lanes.
//!
//! Numbers are decimal, because a hexadecimal one is unsigned for FXC and signed for DXC.
//! Only small floats are multiplied, so no sum or product is ever rounded.

/// The kind of a lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Int,
    Uint,
    Float,
    Bool,
}

impl Base {
    pub fn name(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Float => "float",
            Self::Bool => "bool",
        }
    }
}

/// Stands for Shader Model 5 with doubles.
pub(super) const WITH_DOUBLES: u8 = 6;

/// The types that forms give, the first shader model that has them, and the forms, parted by
/// semicolons.
const FORMS: &[(&[Base], u8, &str)] = {
    use Base::*;
    &[
        (
            &[Int, Uint, Float],
            3,
            "($t + $t); ($t - $t); (-$t); min($t, $t); max($t, $t); (@)$b; ($t + $t1); ($t * $b)",
        ),
        (
            &[Int, Uint, Float, Bool],
            3,
            "PICK($b, $t, $t); ((bool)$b1 ? $t : $t); (@)$t1; (@)($t4).wzxy",
        ),
        (
            &[Int, Uint],
            4,
            "($t * $t); ($t ^ $t); ($t & $t); ($t | $t); (~$t); ($t << $u); ($t >> $u); ($t >> $i)",
        ),
        (
            &[Int, Uint],
            4,
            "($t << $k); ($t >> $k); ($t << $k >> $k); ($t >> $k & 63); \
             ($t & ~4080 | $t << 4 & 4080)",
        ),
        (
            &[Int, Uint],
            4,
            "($t / ($t & ~3 | 2)); ($t % ($t & ~3 | 2)); ($t / ($k + 1)); ($t % ($k + 1)); \
             ($t * $k)",
        ),
        (
            &[Int, Uint],
            4,
            "($t / ($t & 7 | 1)); ($t % 8); ($t / 4); clamp($t, (@)3, (@)900); (@)($b + $b); \
             mad($t, $t, $t)",
        ),
        (&[Int, Uint], 4, "(@)dot($t3, $t3); (@)mul($t2, int2x4($i4, $i4))"),
        (
            &[Int],
            4,
            "(@)$u; (@)$f; asint($u); asint($s + 33); abs($i >> 1); sign($i); sign($f); \
             ($i % -($k + 2)); ($i / -4)",
        ),
        (
            &[Uint],
            4,
            "(@)$i; (@)abs($f); asuint($i); asuint($s - 33); ($i + $u); ($u / ($i | 1)); \
             min($u, (@)$i)",
        ),
        (
            &[Uint],
            5,
            "f32tof16($s + 33); countbits($u); reversebits($u); firstbithigh($u); \
             firstbitlow($u); (@)firstbithigh($i)",
        ),
        (
            &[Float],
            3,
            "($s * $s); ($s * $s + $f); ($s / 4); ($s * -2); abs($f); saturate($f); \
             clamp($f, -3, 7.5); (1 - $f)",
        ),
        (
            &[Float],
            3,
            "floor($f); ceil($f); trunc($f); frac($f); step($f, $f); (@)sign($f); fmod($s, 4); \
             mad($s, $s, $f)",
        ),
        (
            &[Float],
            3,
            "lerp($s, $s, $b); lerp($s, $s, 0.25); SMALL(smoothstep(0, 4, $s)); \
             (@)dot($s2, $s2); (@)dot($s4, $s4)",
        ),
        (
            &[Float],
            3,
            "(@)cross($s3, $s3).yzxy; (@)mul($s2, float2x4($s4, $s4)); \
             (@)mul(transpose(float2x4($s4, $s4)), $s2)",
        ),
        (
            &[Float],
            3,
            "(@)determinant(float2x2($s4)); \
             (@)mul(float2x2($s4), float2x2($s4))._m10_m01_m11_m00; (@)(int#)$f",
        ),
        (
            &[Float],
            3,
            "reflect($s, (@)$b); floor(exp2(floor(clamp($f, 0, 5))) + 0.5); \
             floor(sqrt(abs($s)) + 0.01)",
        ),
        (&[Float], 4, "round($f); ($s % 2); (@)($i % 200); (@)($u >> 24); ($s + ($i >> 26))"),
        (
            &[Float],
            WITH_DOUBLES,
            "(@)((double#)$s * (double#)$s - (double#)$f); (@)max((double#)$f, abs((double#)$s))",
        ),
        (&[Float], WITH_DOUBLES, "(@)PICK(((double#)$f < (double#)$s), (double#)$s, -(double#)$f)"),
        (
            &[Int],
            WITH_DOUBLES,
            "(@)((double#)$i / 4); (@)fma((double#)$s, (double#)$s, (double#)($u >> 4))",
        ),
        (&[Float], 5, "f16tof32(f32tof16($s))"),
        (
            &[Bool],
            3,
            "($f < $f); ($f <= $s); ($f > $f); ($s >= $f); ($s == $s); ($s != $f); ($f > 0); \
             ($f >= 0); (@)floor($f)",
        ),
        (
            &[Bool],
            3,
            "(!$b); BOTH($b, $b); EITHER($b, $b); ($b != $b); ($b == $b); (@)any($b3); \
             (@)all($b2); (@)any($f2)",
        ),
        (
            &[Bool],
            4,
            "($i < $i); ($i >= $i); ($u <= $u); ($u > $u); ($i < $u); ($i < 0); \
             (($u & 3) == 1); (@)($i & 4)",
        ),
        (
            &[Bool],
            4,
            "($i % 3 != $i % 2); ($u % 5 > $f); (@)all($u2 & 5); (@)($b ^ $b); (@)($b & $b)",
        ),
    ]
};

/// What the forms need. HLSL 2021 has functions where earlier versions have operators.
/// DXC crashes if those get vectors of one lane.
pub(super) const MACROS: &str = "\
#if __HLSL_VERSION >= 2021
#define PICK select
#define BOTH and
#define EITHER or
#else
#define PICK(c, a, b) (c ? a : b)
#define BOTH(a, b) (a && b)
#define EITHER(a, b) (a || b)
#endif
#define PICK1(c, a, b) ((bool)c ? a : b)
#define BOTH1(a, b) ((bool)a && (bool)b)
#define EITHER1(a, b) ((bool)a || (bool)b)
#define SMALL(x) (floor(frac((x) / 64.0 + 0.5) * 256) / 4 - 32)
";

/// The forms that give `base` in a shader model.
pub(super) fn forms(base: Base, model: u8) -> Vec<&'static str> {
    let rows = FORMS.iter().filter(|(bases, first, _)| bases.contains(&base) && *first <= model);
    rows.flat_map(|(.., forms)| forms.split("; ")).collect()
}
