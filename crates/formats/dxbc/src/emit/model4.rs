//! The operations on bits and halves that came with Shader Model 5, in terms of what 4.0 has.

use super::LOWERING;
use dxshift_interface::Result;
use dxshift_ir::{Builder, Flags, Inst, Module, Op, Pass, Scalar, Value};

/// The width of the fields in each step over a word, and a mask of every second field.
const HALVINGS: [(u64, u64); 5] =
    [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0x0000_ffff)];

/// The bits of a half's sign, of its infinity and of its smallest normal number.
const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7c00;
const HALF_NORMAL: u64 = 0x0400;
const FLOAT_INFINITY: u64 = 0x7f80_0000;
/// A float has so many more bits of fraction, and this much more bias in its exponent.
const EXTRA_BITS: u64 = 13;
const EXTRA_BIAS: u64 = (127 - 15) << 23;
/// The smallest half.
const HALF_STEP: f64 = 1.0 / (1 << 24) as f64;

/// Each field with its neighbour, in the place of the lower one.
fn neighbours(b: &mut Builder, word: Value, (width, mask): (u64, u64)) -> [Value; 2] {
    let shifted = b.binary_bits(Op::UShr, word, width);
    [word, shifted].map(|fields| b.binary_bits(Op::And, fields, mask))
}

fn count_bits(b: &mut Builder, word: Value) -> Value {
    HALVINGS.into_iter().fold(word, |counts, step| {
        let [low, high] = neighbours(b, counts, step);
        b.binary(Op::IAdd, low, high)
    })
}

fn reverse_bits(b: &mut Builder, word: Value) -> Value {
    HALVINGS.into_iter().fold(word, |word, step| {
        let [low, high] = neighbours(b, word, step);
        let raised = b.binary_bits(Op::Shl, low, step.0);
        b.binary(Op::Or, raised, high)
    })
}

/// A search gives all ones for a word without a bit.
fn unless_empty(b: &mut Builder, word: Value, found: Value) -> Value {
    let is_empty = b.binary_bits(Op::IEq, word, 0);
    let nothing = b.splat(b.type_of(word), u32::MAX.into());
    b.select(is_empty, nothing, found)
}

fn lowest_bit(b: &mut Builder, word: Value) -> Value {
    let less = b.binary_bits(Op::ISub, word, 1);
    let clear = b.unary(Op::Not, word);
    let below = b.binary(Op::And, less, clear);
    let found = count_bits(b, below);
    unless_empty(b, word, found)
}

fn leading_bit(b: &mut Builder, word: Value) -> Value {
    let smeared = HALVINGS.into_iter().fold(word, |word, (width, _)| {
        let shifted = b.binary_bits(Op::UShr, word, width);
        b.binary(Op::Or, word, shifted)
    });
    let above = b.unary(Op::Not, smeared);
    let found = count_bits(b, above);
    unless_empty(b, word, found)
}

fn unpack_half(b: &mut Builder, half: Value) -> Value {
    let magnitude = b.binary_bits(Op::And, half, HALF_SIGN - 1);
    let raised = b.binary_bits(Op::Shl, magnitude, EXTRA_BITS);
    let normal = b.binary_bits(Op::IAdd, raised, EXTRA_BIAS);
    let special = b.binary_bits(Op::Or, raised, FLOAT_INFINITY);
    let steps = b.convert(Op::UintToFloat, Flags::empty(), magnitude, Scalar::F32);
    let denormal = b.binary_float(Op::FMul, steps, HALF_STEP);
    let denormal = b.reinterpret(denormal, Scalar::I32);

    let is_special = b.binary_bits(Op::UGe, magnitude, HALF_INFINITY);
    let is_normal = b.binary_bits(Op::UGe, magnitude, HALF_NORMAL);
    let finite = b.select(is_normal, normal, denormal);
    let unsigned = b.select(is_special, special, finite);
    let sign = b.binary_bits(Op::And, half, HALF_SIGN);
    let sign = b.binary_bits(Op::Shl, sign, 16);
    let bits = b.binary(Op::Or, unsigned, sign);
    b.reinterpret(bits, Scalar::F32)
}

fn is_missing(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        CountBits | ReverseBits | LowestBit | LeadingBit | LeadingSignedBit | PackHalf | UnpackHalf
    )
}

struct Expansion;

impl Pass for Expansion {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let &[word] = operands else { return None };
        if !is_missing(inst.op) {
            return None;
        }
        // The steps need all 32 bits.
        b.precision = Flags::empty();
        Some(match inst.op {
            Op::CountBits => count_bits(b, word),
            Op::ReverseBits => reverse_bits(b, word),
            Op::LowestBit => lowest_bit(b, word),
            Op::LeadingBit => leading_bit(b, word),
            Op::LeadingSignedBit => {
                let sign = b.binary_bits(Op::SShr, word, 31);
                let differing = b.binary(Op::Xor, word, sign);
                leading_bit(b, differing)
            }
            Op::PackHalf => b.pack_half_toward_zero(word),
            _ => unpack_half(b, word),
        })
    }
}

/// The module without those operations, if it has any.
pub(super) fn expanded(module: &Module) -> Result<Option<Module>> {
    if !module.functions().flat_map(|function| function.insts()).any(|inst| is_missing(inst.op)) {
        return Ok(None);
    }
    let mut b = Builder::default();
    b.set_target(&LOWERING, &Default::default());
    b.rewrite(module.clone(), &mut Expansion).map(Some)
}
