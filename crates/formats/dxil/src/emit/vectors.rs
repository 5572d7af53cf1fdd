//! Operations on values whose lanes do not stand alone.

use super::Emit;
use super::assembly::{F16, F64, I32, VOID, type_of};
use crate::model::{Binary, Cast, ValueId};
use crate::opcode::Opcode;
use dxshift_ir::{Fineness, Inst, Op, Scalar, Value, view};
use smallvec::SmallVec;

impl Emit<'_> {
    pub(super) fn across_lanes(&mut self, value: Value, inst: &Inst) {
        if inst.op == Op::Dot {
            self.lanes[value.index()][0] = self.dot(inst);
            return;
        }
        let operand = inst.as_unary().operand;
        match inst.op {
            Op::Bitcast => self
                .each_lane(value, |emit, lane| emit.bitcast_lane(operand, inst.ty.scalar(), lane)),
            Op::Any | Op::All => {
                let binary = if inst.op == Op::Any { Binary::Or } else { Binary::And };
                let count = self.function[operand].ty.lanes();
                self.lanes[value.index()][0] =
                    self.reduce(binary, count, |emit, lane| emit.lane(operand, lane));
            }
            _ => self.derivative(value, inst, operand),
        }
    }

    /// Combines `count` scalars, of which there is at least one, from first to last.
    pub(super) fn reduce(
        &mut self,
        binary: Binary,
        count: usize,
        mut term: impl FnMut(&mut Self, usize) -> ValueId,
    ) -> ValueId {
        let mut total = term(self, 0);
        for index in 1..count {
            let next = term(self, index);
            total = self.binary(binary, total, next);
        }
        total
    }

    fn dot(&mut self, inst: &Inst) -> ValueId {
        let view::Binary { left, right } = inst.as_binary();
        let ty = type_of(inst.ty.scalar());
        let lanes = self.function[left].ty.lanes();
        // DXIL has no dot product of doubles.
        if ty == F64 {
            return self.reduce(Binary::Add, lanes, |emit, lane| {
                let left = emit.lane(left, lane);
                let right = emit.lane(right, lane);
                emit.binary(Binary::Mul, left, right)
            });
        }
        let mut arguments = SmallVec::<[ValueId; 8]>::new();
        for vector in [left, right] {
            arguments.extend((0..lanes).map(|lane| self.lane(vector, lane)));
        }
        let opcode = match lanes {
            2 => Opcode::Dot2,
            3 => Opcode::Dot3,
            _ => Opcode::Dot4,
        };
        if !self.may_compute_in_halves(inst) {
            return self.float_call(inst, opcode, ty, ty, &arguments);
        }
        for argument in &mut arguments {
            *argument = self.narrow(*argument);
        }
        let half = self.float_call(inst, opcode, F16, F16, &arguments);
        self.cast(Cast::FpExt, half, ty)
    }

    fn derivative(&mut self, value: Value, inst: &Inst, operand: Value) {
        let ty = type_of(inst.ty.scalar());
        let opcode = match (inst.op, inst.fineness()) {
            (Op::DerivativeX, Fineness::Fine) => Opcode::DerivFineX,
            (Op::DerivativeX, _) => Opcode::DerivCoarseX,
            (_, Fineness::Fine) => Opcode::DerivFineY,
            _ => Opcode::DerivCoarseY,
        };
        self.each_lane(value, |emit, lane| {
            let scalar = emit.lane(operand, lane);
            let is_constant = emit.out.module.bits(scalar).is_some();
            if is_constant {
                emit.out.constant(ty, 0)
            } else if emit.may_give_halves(inst) {
                let half = emit.narrow(scalar);
                let derivative = emit.out.call(opcode, F16, F16, &[half]);
                emit.cast(Cast::FpExt, derivative, ty)
            } else {
                emit.out.call(opcode, ty, ty, &[scalar])
            }
        });
    }

    /// One lane of `source` seen as lanes of `to`.
    pub(super) fn bitcast_lane(&mut self, source: Value, to: Scalar, lane: usize) -> ValueId {
        let from = self.function[source].ty.scalar();
        let from_bits = from.bits() as usize;
        let to_bits = to.bits() as usize;
        let integer = type_of(to.as_integer());
        let bits = |emit: &mut Self, lane: usize| {
            let scalar = emit.lane(source, lane);
            emit.cast(Cast::Bitcast, scalar, type_of(from.as_integer()))
        };
        let result = match (from, to) {
            _ if from_bits == to_bits => self.lane(source, lane),
            (Scalar::F64, _) if to_bits == 32 => {
                let double = self.lane(source, lane / 2);
                let pair = self.out.dx_struct("splitdouble", VOID, &[I32; 2]);
                let halves = self.out.call(Opcode::SplitDouble, F64, pair, &[double]);
                self.out.extract(halves, lane % 2, I32)
            }
            (_, Scalar::F64) if from_bits == 32 => {
                let halves = [bits(self, 2 * lane), bits(self, 2 * lane + 1)];
                self.out.call(Opcode::MakeDouble, F64, F64, &halves)
            }
            _ if from_bits > to_bits => {
                let whole = bits(self, lane * to_bits / from_bits);
                let shifted =
                    self.with_constant(Binary::LShr, whole, (lane * to_bits % from_bits) as u64);
                self.cast(Cast::Trunc, shifted, integer)
            }
            _ => {
                let parts = to_bits / from_bits;
                self.reduce(Binary::Or, parts, |emit, index| {
                    let narrow = bits(emit, lane * parts + index);
                    let wide = emit.cast(Cast::ZExt, narrow, integer);
                    emit.with_constant(Binary::Shl, wide, (index * from_bits) as u64)
                })
            }
        };
        self.cast(Cast::Bitcast, result, type_of(to))
    }
}
