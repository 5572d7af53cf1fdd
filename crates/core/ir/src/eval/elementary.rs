//! Elementary functions for floats of at most 32 bits.
//!
//! They are right to about 1e-15, give the same bits on every system, and have no branch that would
//! keep a loop from becoming vector code.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding it rounds a small number to a whole one, which is then in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The polynomial with these coefficients, the lowest first.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    let mut power = N - 1;
    while power > 0 {
        power -= 1;
        sum = sum * x + coefficients[power];
    }
    sum
}

#[inline(always)]
pub(super) fn exp2(x: f64) -> f64 {
    const TAYLOR: [f64; 13] = {
        let mut terms = [1.0; 13];
        let mut power = 1;
        while power < terms.len() {
            terms[power] = terms[power - 1] * LN_2 / power as f64;
            power += 1;
        }
        terms
    };
    let x = x.clamp(-200.0, 200.0);
    let rounded = x + ROUNDER;
    let scale = f64::from_bits(1_f64.to_bits().wrapping_add(rounded.to_bits() << FRACTION_BITS));
    polynomial(x - (rounded - ROUNDER), TAYLOR) * scale
}

/// With a mantissa `m` near 1, `ln m` is `2 artanh((m - 1) / (m + 1))`.
#[inline(always)]
pub(super) fn log2(x: f64) -> f64 {
    const ARTANH: [f64; 9] =
        [1.0, 1.0 / 3.0, 0.2, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0, 1.0 / 13.0, 1.0 / 15.0, 1.0 / 17.0];
    let offset = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits());
    let exponent = (offset >> 32) as i32 >> (FRACTION_BITS - 32);
    let mantissa =
        f64::from_bits(x.to_bits().wrapping_sub(offset >> FRACTION_BITS << FRACTION_BITS));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let usual = f64::from(exponent) + 2.0 * LOG2_E * ratio * polynomial(ratio * ratio, ARTANH);
    let unusual = if x == 0.0 { f64::NEG_INFINITY } else { x };
    let unusual = if x < 0.0 { f64::NAN } else { unusual };
    if (x > 0.0) & (x < f64::INFINITY) { usual } else { unusual }
}

/// The sine of `x` plus so many half turns. Past 10^8, the error grows with `x`, but stays below
/// its last place.
#[inline(always)]
pub(super) fn sine(x: f64, half_turns: f64) -> f64 {
    const TAYLOR: [f64; 10] = {
        let mut terms = [1.0; 10];
        let mut power = 1;
        while power < terms.len() {
            terms[power] = -terms[power - 1] / (2 * power * (2 * power + 1)) as f64;
            power += 1;
        }
        terms
    };
    // The first part of pi is so short that its multiples are exact.
    const PI: [f64; 2] = [3.141_592_502_593_994, 1.509_957_990_978_376_5e-7];
    let rounded = x * FRAC_1_PI + half_turns + ROUNDER;
    let turned = rounded - ROUNDER - half_turns;
    let rest = (x - turned * PI[0] - turned * PI[1]).clamp(-1.6, 1.6);
    f64::from_bits((rest * polynomial(rest * rest, TAYLOR)).to_bits() ^ rounded.to_bits() << 63)
}

#[cfg(test)]
mod tests {
    #[test]
    fn sines_are_those_of_the_standard_library() {
        for x in
            (0..u32::MAX).step_by(9973).map(f32::from_bits).chain([f32::INFINITY]).map(f64::from)
        {
            for (ours, theirs) in [(super::sine(x, 0.0), x.sin()), (super::sine(x, 0.5), x.cos())] {
                let allowed = if x.abs() < 1e8 { 1e-9 * theirs.abs() } else { 1e-15 * x.abs() };
                assert!(
                    (ours - theirs).abs() <= allowed || ours.is_nan() && theirs.is_nan(),
                    "{x}: {ours}"
                );
            }
        }
    }

    #[test]
    fn round_as_the_standard_library_does() {
        let special = [
            0.0,
            -0.0,
            1.0,
            8.0,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
            -149.0,
            -150.0,
            128.0,
        ];
        for x in (0..u32::MAX).step_by(9973).map(f32::from_bits).chain(special).map(f64::from) {
            for (ours, theirs) in [(super::exp2(x), x.exp2()), (super::log2(x), x.log2())] {
                assert!(
                    ours as f32 == theirs as f32 || ours.is_nan() && theirs.is_nan(),
                    "{x}: {ours} is not {theirs}"
                );
            }
        }
    }
}
