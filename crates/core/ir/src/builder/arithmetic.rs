//! Constants and arithmetic.

use super::Builder;
use crate::{Fineness, Flags, Inst, Lane, Op, Scalar, Shape, Type, Value, eval};

impl Builder {
    /// A scalar constant with these bits.
    #[inline]
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        let bits = bits & scalar.all_ones();
        if scalar == Scalar::I32 && bits <= u8::MAX.into() {
            return self.small_integer(bits as u8);
        }
        self.number(Inst::constant(scalar, bits))
    }

    #[inline]
    fn small_integer(&mut self, number: u8) -> Value {
        let known = self.numbering.small_integers[usize::from(number)];
        if known.is_some() {
            return known;
        }
        let value = self.push(Inst::constant(Scalar::I32, number.into()));
        self.draft.constants.push(value);
        self.numbering.small_integers[usize::from(number)] = value;
        value
    }

    /// A vector constant with these bits in its lanes.
    #[inline]
    pub fn constants(&mut self, scalar: Scalar, bits: &[u64]) -> Value {
        let mut lanes = [Lane::new(self.constant(scalar, bits[0]), 0); 4];
        if bits.len() == 1 {
            return lanes[0].value();
        }
        for index in 1..bits.len() {
            if bits[index] != bits[0] {
                lanes[index] = Lane::new(self.constant(scalar, bits[index]), 0);
            }
        }
        self.compose(&lanes[..bits.len()])
    }

    /// A constant with these bits in every lane.
    #[inline]
    pub fn splat(&mut self, ty: Type, bits: u64) -> Value {
        self.constants(ty.scalar(), &[bits; 4][..ty.lanes()])
    }

    /// A 32-bit integer constant.
    #[inline]
    pub fn uint(&mut self, value: u32) -> Value {
        self.constant(Scalar::I32, value.into())
    }

    /// A boolean constant.
    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(Scalar::Bool, value.into())
    }

    /// A float constant with `value` in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.splat(ty, eval::from_float(ty.scalar(), value))
    }

    /// An operation whose result type follows from its first operand.
    #[inline]
    pub fn apply<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Value; N]) -> Value {
        self.emit(self.applied(op, flags, operands))
    }

    /// [`apply`](Self::apply) by way of [`emit_optimized`](Self::emit_optimized).
    #[inline]
    pub fn apply_optimized<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Value {
        self.emit_optimized(self.applied(op, Flags::empty(), operands))
    }

    #[inline(always)]
    fn applied<const N: usize>(&self, op: Op, flags: Flags, operands: [Value; N]) -> Inst {
        let first = self.type_of(operands[0]);
        let ty = match op.shape() {
            Shape::FloatTest(_) | Shape::IntegerTest => first.with_scalar(Scalar::Bool),
            Shape::Reduction(_) => first.lane(),
            _ => first,
        };
        Inst::new(op, ty, operands).with_flags(flags | self.precision)
    }

    /// An operation on one value.
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.apply(op, Flags::empty(), [a])
    }

    /// An operation on two values of one type.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.apply(op, Flags::empty(), [a, b])
    }

    /// An operation on a value and a constant with `bits` in every lane.
    pub fn binary_bits(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.splat(self.type_of(a), bits);
        self.binary(op, a, b)
    }

    /// An operation on a float and a constant with `number` in every lane.
    pub fn binary_float(&mut self, op: Op, a: Value, number: f64) -> Value {
        let b = self.float(self.type_of(a), number);
        self.binary(op, a, b)
    }

    /// A [`Shape::Conversion`] to the same number of lanes of `to`.
    pub fn convert(&mut self, op: Op, flags: Flags, value: Value, to: Scalar) -> Value {
        let precision = if op == Op::Mask { Flags::empty() } else { self.precision };
        self.emit(
            Inst::new(op, self.type_of(value).with_scalar(to), [value])
                .with_flags(flags | precision),
        )
    }

    /// The same bits as another type of the same total width.
    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        self.emit(Inst::new(Op::Bitcast, to, [value]))
    }

    /// `a` in the lanes where `condition` holds, and `b` in the others. A scalar condition counts
    /// for all.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let condition = self.broadcast(condition, ty.lanes());
        self.emit(
            Inst::new(Op::Select, ty, [condition, a, b]).with_flags(self.precision & Flags::NARROW),
        )
    }

    /// `DerivativeX` or `DerivativeY`.
    pub fn derivative(&mut self, op: Op, fineness: Fineness, value: Value) -> Value {
        let inst = Inst::new(op, self.type_of(value), [value]).with_imm(fineness as u32);
        self.emit(inst.with_flags(self.precision & Flags::NARROW))
    }
}
