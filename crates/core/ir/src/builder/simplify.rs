//! Constant folding and the identities that are exact for every operand.

use super::Builder;
use crate::{Flags, Inst, Op, Scalar, Shape, Type, Value, eval};

impl Builder {
    /// A quick test that spares most float arithmetic the call to [`simplify`](Self::simplify).
    #[inline(always)]
    pub(super) fn may_simplify(&self, inst: &Inst) -> bool {
        let a = &self.code[inst.args[0]];
        let b = &self.code[inst.args[1]];
        let shape = inst.op.shape();
        let reduces_vector = matches!(shape, Shape::Reduction(_)) & (a.ty.lanes() > 1);
        let is_plain = matches!(shape, Shape::Float(_) | Shape::FloatTest(_)) | reduces_vector;
        // Without short circuits this has no branch to mispredict.
        !is_plain | a.is_constant() | (a.op == Op::FNeg) | (b.op == Op::FNeg)
    }

    /// Finds a simpler value for a pure instruction, or improves the instruction in place.
    pub(super) fn simplify(&mut self, inst: &mut Inst) -> Option<Value> {
        if self.code[inst.args[0]].is_constant()
            && let Some(folded) = self.fold(inst)
        {
            return Some(folded);
        }
        let [a, b, ..] = inst.args;
        match inst.op {
            Op::FAdd => self.subtract_negated(inst, Op::FNeg, Op::FSub),
            Op::FNeg | Op::INeg => self.operand_of(inst.op, a),
            Op::IAdd => self.simplify_sum(inst),
            Op::IMul | Op::IMad => self.simplify_product(inst),
            Op::Shl | Op::UShr | Op::SShr => self.simplify_shift(inst),
            Op::UDiv | Op::URem => {
                if self.all_lanes(b, |divisor| divisor != 0) {
                    *inst = inst.without_flags(Flags::GUARDED);
                }
                (inst.op == Op::UDiv && self.code.splat_bits(b) == Some(1)).then_some(a)
            }
            Op::And | Op::Or | Op::Xor => self.simplify_logic(inst),
            Op::Not => self.simplify_not(a),
            Op::IEq | Op::INe if self.code.splat_bits(b) == Some(0) => {
                self.simplify_zero_test(inst.op, a)
            }
            Op::IEq | Op::INe if self.code.splat_bits(a) == Some(0) => {
                self.simplify_zero_test(inst.op, b)
            }
            Op::Select => self.simplify_select(inst),
            Op::Bitcast => self.simplify_bitcast(a, inst.ty),
            Op::Dot if self.type_of(a).lanes() == 1 => Some(self.binary(Op::FMul, a, b)),
            Op::LegacyDot if self.type_of(a).lanes() == 1 => Some(self.binary(Op::LegacyMul, a, b)),
            Op::Any | Op::All | Op::FloatResize | Op::SintResize | Op::UintResize => {
                (self.type_of(a) == inst.ty).then_some(a)
            }
            Op::IsResident => self.simplify_residency(a),
            _ => None,
        }
    }

    fn fold(&mut self, inst: &Inst) -> Option<Value> {
        let operands = self.code.operands(inst);
        if operands.is_empty() || !operands.iter().all(|&operand| self.code[operand].is_constant())
        {
            return None;
        }
        let from = self.type_of(operands[0]);
        let context = eval::Context {
            result: inst.ty.scalar(),
            operand: from.scalar(),
            denormals: self.module.denormals,
        };
        let mut bits = [[0; 4]; 4];
        for (lanes, &operand) in bits.iter_mut().zip(operands) {
            for (index, lane) in lanes[..from.lanes()].iter_mut().enumerate() {
                *lane = self.code.lane_bits(operand, index)?;
            }
        }
        let mut results = [0; 4];
        if inst.op.is_lanewise() {
            for (index, result) in results[..from.lanes()].iter_mut().enumerate() {
                *result = eval::lane(inst.op, context, bits.map(|lanes| lanes[index]));
            }
        } else if inst.op == Op::Bitcast {
            let from_width = from.scalar().bits() as usize;
            let to_width = inst.ty.scalar().bits() as usize;
            // Every width is a multiple of 16 bits.
            for at in (0..from_width * from.lanes()).step_by(16) {
                results[at / to_width] |=
                    (bits[0][at / from_width] >> (at % from_width) & 0xffff) << (at % to_width);
            }
        } else if matches!(inst.op.shape(), Shape::Reduction(_)) {
            results[0] =
                eval::reduce(inst.op, context, &bits[0][..from.lanes()], &bits[1][..from.lanes()]);
        } else {
            return None;
        }
        Some(self.constants(inst.ty.scalar(), &results[..inst.ty.lanes()]))
    }

    /// The operand of `value`, if that is an `op`.
    #[inline]
    fn operand_of(&self, op: Op, value: Value) -> Option<Value> {
        let inst = &self.code[value];
        (inst.op == op).then_some(inst.args[0])
    }

    /// Whether `value` is a constant whose every lane passes `test`.
    #[inline]
    pub(super) fn all_lanes(&self, value: Value, test: impl Fn(u64) -> bool) -> bool {
        let inst = &self.code[value];
        inst.is_constant()
            && (0..inst.ty.lanes())
                .all(|index| self.code.lane_bits(value, index).is_some_and(&test))
    }

    /// Puts a constant second, and gives its bits if its lanes are equal.
    #[inline]
    fn commute(&self, inst: &mut Inst) -> Option<u64> {
        if self.code[inst.args[0]].is_constant() {
            inst.args.swap(0, 1);
        }
        self.code.splat_bits(inst.args[1])
    }

    #[inline]
    fn subtract_negated(&mut self, inst: &Inst, negate: Op, subtract: Op) -> Option<Value> {
        let [a, b, ..] = inst.args;
        let operands = self
            .operand_of(negate, b)
            .map(|b| [a, b])
            .or_else(|| Some([b, self.operand_of(negate, a)?]))?;
        Some(self.emit(Inst::new(subtract, inst.ty, operands).with_flags(inst.flags())))
    }

    fn simplify_sum(&mut self, inst: &mut Inst) -> Option<Value> {
        if self.commute(inst) == Some(0) {
            return Some(inst.args[0]);
        }
        let [a, b, ..] = inst.args;
        let inner = self.code[a];
        // (x + c) + d is x + (c + d).
        if inner.op == Op::IAdd
            && self.code[b].is_constant()
            && self.code[inner.args[1]].is_constant()
        {
            let total = self.binary(Op::IAdd, inner.args[1], b);
            return Some(self.apply(Op::IAdd, inst.flags(), [inner.args[0], total]));
        }
        self.subtract_negated(inst, Op::INeg, Op::ISub)
    }

    fn simplify_product(&mut self, inst: &mut Inst) -> Option<Value> {
        let factor = self.commute(inst);
        let [a, b, addend, _] = inst.args;
        let product = match factor {
            Some(0) => b,
            Some(1) => a,
            _ if inst.op == Op::IMad
                && (self.code[a].is_constant() || self.code.splat_bits(addend) == Some(0)) =>
            {
                self.apply(Op::IMul, inst.flags(), [a, b])
            }
            _ => return None,
        };
        Some(if inst.op == Op::IMad {
            self.apply(Op::IAdd, inst.flags(), [product, addend])
        } else {
            product
        })
    }

    fn simplify_shift(&mut self, inst: &mut Inst) -> Option<Value> {
        let [a, count, ..] = inst.args;
        let width = u64::from(inst.ty.scalar().bits());
        let counted = self.code[count];
        if counted.is_constant() && !self.all_lanes(count, |count| count < width) {
            inst.args[1] = self.binary_bits(Op::And, count, width - 1);
        }
        if counted.is_constant()
            || counted.op == Op::And && self.all_lanes(counted.args[1], |mask| mask < width)
        {
            *inst = inst.without_flags(Flags::GUARDED);
        }
        (self.code.splat_bits(inst.args[1]) == Some(0)).then_some(a)
    }

    fn simplify_logic(&mut self, inst: &mut Inst) -> Option<Value> {
        let ty = inst.ty;
        let constant = self.commute(inst);
        let [a, b, ..] = inst.args;
        let is_zero = constant == Some(0);
        let is_ones = constant == Some(ty.scalar().all_ones());
        match (inst.op, self.operand_of(Op::Mask, a), self.operand_of(Op::Mask, b)) {
            (Op::And | Op::Or, ..) if a == b => Some(a),
            (Op::And, ..) if is_zero || is_ones => Some(if is_zero { b } else { a }),
            (Op::Or, ..) if is_zero || is_ones => Some(if is_zero { a } else { b }),
            (Op::Xor, ..) if is_zero || is_ones => {
                Some(if is_zero { a } else { self.unary(Op::Not, a) })
            }
            // Token bytecode does logic on masks; drivers do better with booleans and selects.
            (op, Some(a), Some(b)) => {
                let both = self.emit(Inst::new(op, ty.with_scalar(Scalar::Bool), [a, b]));
                Some(self.reinterpret(both, ty.scalar()))
            }
            (Op::And, Some(condition), None) | (Op::And, None, Some(condition)) => {
                let kept = if self.code[a].op == Op::Mask { b } else { a };
                let zero = self.splat(ty, 0);
                Some(self.select(condition, kept, zero))
            }
            _ => None,
        }
    }

    fn simplify_not(&mut self, a: Value) -> Option<Value> {
        let inner = self.code[a];
        let opposite = match inner.op {
            Op::Not => return Some(inner.args[0]),
            Op::Mask => {
                let inverse = self.unary(Op::Not, inner.args[0]);
                return Some(self.reinterpret(inverse, inner.ty.scalar()));
            }
            Op::IEq => Op::INe,
            Op::INe => Op::IEq,
            Op::ULt => Op::UGe,
            Op::UGe => Op::ULt,
            Op::SLt => Op::SGe,
            Op::SGe => Op::SLt,
            // The ordered float comparisons have no opposite here: both sides are false with NaN.
            Op::FEq => Op::FNe,
            Op::FNe => Op::FEq,
            _ => return None,
        };
        Some(self.emit(Inst { op: opposite, ..inner }))
    }

    fn simplify_zero_test(&mut self, op: Op, tested: Value) -> Option<Value> {
        let inner = self.code[tested];
        let [condition, a, b, _] = inner.args;
        let is_flag = inner.op == Op::Select
            && self.all_lanes(a, |a| a != 0)
            && self.all_lanes(b, |b| b == 0);
        // The operand of a `Mask` is its condition too.
        if inner.op != Op::Mask && !is_flag {
            return None;
        }
        Some(if op == Op::INe { condition } else { self.unary(Op::Not, condition) })
    }

    fn simplify_select(&mut self, inst: &mut Inst) -> Option<Value> {
        if let Some(condition) = self.operand_of(Op::Not, inst.args[0]) {
            inst.args = [condition, inst.args[2], inst.args[1], Value::NONE];
        }
        let [condition, a, b, _] = inst.args;
        match self.code.splat_bits(condition) {
            Some(bits) => Some(if bits != 0 { a } else { b }),
            None if a == b => Some(a),
            None if inst.ty.scalar() != Scalar::Bool => None,
            None => match (self.code.splat_bits(a), self.code.splat_bits(b)) {
                (_, Some(0)) => Some(self.binary(Op::And, condition, a)),
                (Some(1), _) => Some(self.binary(Op::Or, condition, b)),
                (Some(0), Some(1)) => Some(self.unary(Op::Not, condition)),
                _ => None,
            },
        }
    }

    fn simplify_bitcast(&mut self, a: Value, to: Type) -> Option<Value> {
        let inner = self.code[a];
        let cancels = |value: Value| match self.operand_of(Op::Bitcast, value) {
            Some(original) => self.type_of(original) == to,
            None => self.all_lanes(value, |bits| {
                to.scalar() != Scalar::F32 || super::settle::is_plain_float(bits)
            }),
        };
        match inner.op {
            _ if inner.ty == to => Some(a),
            Op::Bitcast => Some(self.bitcast(inner.args[0], to)),
            Op::Select
                if inner.ty.lanes() == to.lanes()
                    && cancels(inner.args[1])
                    && cancels(inner.args[2]) =>
            {
                let a = self.bitcast(inner.args[1], to);
                let b = self.bitcast(inner.args[2], to);
                Some(self.select(inner.args[0], a, b))
            }
            _ => None,
        }
    }

    /// Follows an access that was split into words.
    fn simplify_residency(&mut self, access: Value) -> Option<Value> {
        let inner = self.code[access];
        if !matches!(inner.op, Op::Compose | Op::Bitcast) {
            return None;
        }
        let parts = &inner.args[..inner.count()];
        let mut all = self.boolean(true);
        for &part in parts {
            let resident = self.emit(Inst::new(Op::IsResident, Type::BOOL, [part]));
            all = self.binary(Op::And, all, resident);
        }
        Some(all)
    }
}
