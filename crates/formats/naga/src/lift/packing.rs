//! Built-in functions that pack lanes into a word, or take them out.

use super::Lift;
use super::calc::calc;
use dxshift_interface::{Result, bail};
use dxshift_ir::{Flags, Op, Scalar, Value};
use naga::MathFunction;

impl Lift<'_> {
    pub(super) fn packing(&mut self, function: MathFunction, x: Value, y: Value) -> Result<Value> {
        use MathFunction::*;
        let is_signed =
            matches!(function, Pack4x8snorm | Pack2x16snorm | Unpack4x8snorm | Unpack2x16snorm)
                || matches!(function, Unpack4xI8 | Dot4I8Packed);
        let lanes = if matches!(
            function,
            Pack2x16snorm | Pack2x16unorm | Unpack2x16snorm | Unpack2x16unorm
        ) {
            2
        } else {
            4
        };
        // The largest number of a field stands for 1.
        let magnitude_bits = if is_signed { 32 / lanes - 1 } else { 32 / lanes };
        let scale = (1_u32 << magnitude_bits) - 1;
        let fields = match function {
            Pack4x8snorm | Pack2x16snorm | Pack4x8unorm | Pack2x16unorm => {
                let lowest = if is_signed { -1 } else { 0 };
                let rounded = calc!(self.b, (Floor (FMad (FMin (FMax x lowest) 1) scale 0.5)));
                self.b.convert(Op::FloatToSint, Flags::empty(), rounded, Scalar::I32)
            }
            Pack2x16float => self.b.convert(Op::PackHalf, Flags::empty(), x, Scalar::I32),
            Pack4xI8 | Pack4xU8 => x,
            Pack4xI8Clamp => calc!(self.b, (SMin (SMax x {-128}) 127)),
            Pack4xU8Clamp => calc!(self.b, (UMin x 255)),
            Unpack4x8snorm | Unpack2x16snorm | Unpack4x8unorm | Unpack2x16unorm => {
                let fields = self.fields(x, lanes, is_signed);
                let numbers = self.b.convert(Op::SintToFloat, Flags::empty(), fields, Scalar::F32);
                let scaled = calc!(self.b, (FDiv numbers scale));
                return Ok(if is_signed { calc!(self.b, (FMax scaled {-1})) } else { scaled });
            }
            Unpack2x16float | QuantizeToF16 => {
                let halves = match function {
                    QuantizeToF16 => self.b.convert(Op::PackHalf, Flags::empty(), x, Scalar::I32),
                    _ => self.fields(x, 2, false),
                };
                return Ok(self.b.convert(Op::UnpackHalf, Flags::empty(), halves, Scalar::F32));
            }
            Unpack4xI8 | Unpack4xU8 => return Ok(self.fields(x, 4, is_signed)),
            Dot4I8Packed | Dot4U8Packed => {
                let left = self.fields(x, 4, is_signed);
                let right = self.fields(y, 4, is_signed);
                let products = calc!(self.b, (IMul left right));
                return Ok(self.reduce(Op::IAdd, products));
            }
            _ => bail!(Unsupported, "{function:?} cannot be translated for {}", self.b.type_of(x)),
        };
        let lanes = self.b.type_of(fields).lanes();
        let mask = u32::MAX >> (32 - 32 / lanes);
        let placed = calc!(self.b, (Shl (And fields mask) {self.field_offsets(lanes)}));
        Ok(self.reduce(Op::Or, placed))
    }

    fn field_offsets(&mut self, lanes: usize) -> Value {
        self.b.constants(Scalar::I32, &[0, 1, 2, 3].map(|lane| lane * 32 / lanes as u64)[..lanes])
    }

    fn fields(&mut self, word: Value, lanes: usize, is_signed: bool) -> Value {
        let offsets = self.field_offsets(lanes);
        let spare = 32 - 32 / lanes as u32;
        if is_signed {
            calc!(self.b, (SShr (Shl word (ISub spare offsets)) spare))
        } else {
            calc!(self.b, (And (UShr word offsets) {u32::MAX >> spare}))
        }
    }
}
