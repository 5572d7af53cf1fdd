//! Literals. They look as FXC prints them, with more digits where its six would lose bits.

use super::put;
use crate::Kind;

/// The two NaNs that Microsoft's C library has names for. Any other is printed as its bits.
const INDEFINITE_NAN: u32 = 0xffc0_0000;
const QUIET_NAN: u32 = 0x7fc0_0000;
const NEGATIVE_ZERO: u32 = 1 << 31;

/// Prints a float with six decimals, or with as many as it takes to read back.
pub(super) fn float(out: &mut String, bits: u32) {
    let value = f32::from_bits(bits);
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match bits {
        _ if value.is_infinite() => put!(out, "{sign}1.#INF00"),
        INDEFINITE_NAN => out.push_str("-1.#IND00"),
        QUIET_NAN => out.push_str("1.#QNAN0"),
        _ if value.is_nan() => put!(out, "{bits:#010x}"),
        _ => decimal(out, value),
    }
}

pub(super) fn double(out: &mut String, bits: u64) {
    let value = f64::from_bits(bits);
    if value.is_finite() {
        decimal(out, value);
        out.push('l');
    } else {
        put!(out, "{bits:#018x}");
    }
}

fn decimal<F: std::fmt::Display + std::str::FromStr + PartialEq>(out: &mut String, value: F) {
    let start = out.len();
    put!(out, "{value:.6}");
    if out[start..].parse().ok().as_ref() != Some(&value) {
        out.truncate(start);
        put!(out, "{value}");
    }
}

/// Prints 32 bits as an instruction that takes `kind` reads them.
pub(super) fn word(out: &mut String, bits: u32, kind: Kind) {
    const LARGEST_DECIMAL: u32 = 10_000;
    let value = f32::from_bits(bits);
    let is_small = (bits as i32).unsigned_abs() <= LARGEST_DECIMAL;
    match kind {
        Kind::Float | Kind::Double => float(out, bits),
        // Small integers are denormal as floats, or NaN if negative, so a normal one is a float.
        Kind::Any if value.is_normal() || bits == NEGATIVE_ZERO => float(out, bits),
        _ if is_small => put!(out, "{}", bits as i32),
        _ => put!(out, "{bits:#010x}"),
    }
}
