//! Operations on values.

use crate::Machine;
use dxshift_ir::eval::{self, Context};
use dxshift_ir::{Denormals, Fineness, Inst, Op, Scalar, Value};

/// Fills a plane from up to three others.
type Kernel = fn(&mut [u32], [&[u32]; 3]);

/// The evaluator, compiled for one common operation on 32 bits, so that its loop becomes vector code.
fn kernel(op: Op, context: Context) -> Option<Kernel> {
    macro_rules! kernels {
        ($($operand:ident -> $result:ident: $($op:ident)*;)*) => {
            match (op, context.operand, context.result, context.denormals == Denormals::Flush) {
                $($(
                    (Op::$op, Scalar::$operand, Scalar::$result, true) => kernels!(@loop $op, $operand, $result, Flush),
                    (Op::$op, Scalar::$operand, Scalar::$result, false) => kernels!(@loop $op, $operand, $result, Any),
                )*)*
                _ => None,
            }
        };
        (@loop $op:ident, $operand:ident, $result:ident, $denormals:ident) => {
            Some(|results, [a, b, c]| {
                let context = Context { result: Scalar::$result, operand: Scalar::$operand, denormals: Denormals::$denormals };
                for (((result, &a), &b), &c) in results.iter_mut().zip(a).zip(b).zip(c) {
                    *result = eval::lane(Op::$op, context, [a.into(), b.into(), c.into(), 0]) as u32;
                }
            })
        };
    }
    if op == Op::Select && context.result.bits() <= 32 {
        return kernels!(@loop Select, Bool, I32, Any);
    }
    kernels! {
        F32 -> F32: FAdd FSub FMul FDiv FMad LegacyMul LegacyMad FNeg FAbs FMin FMax Saturate Reciprocal Sqrt InverseSqrt Exp2 Log2 Floor Fract;
        F32 -> Bool: FEq FNe FLt FGe;
        I32 -> I32: IAdd ISub IMul And Or Xor Shl UShr UMin;
        I32 -> Bool: IEq INe ULt UGe SLt SGe;
        Bool -> Bool: And Or Not;
    }
}

impl Machine<'_> {
    /// Runs a kernel from planes that all lie before that of its result.
    #[inline]
    fn apply(&mut self, kernel: Kernel, to: usize, from: [usize; 3]) {
        let (earlier, rest) = self.planes.split_at_mut(to);
        kernel(&mut rest[..self.width], from.map(|place| &earlier[place..][..self.width]));
    }

    pub(crate) fn lanewise(&mut self, value: Value, inst: &Inst) {
        let (context, [a, b, c, _]) =
            (self.context(inst.ty.scalar(), self.function[inst.args[0]].ty.scalar()), inst.args);
        let Some(kernel) = kernel(inst.op, context) else {
            return self.fill(value, |m, at| {
                let lane = |lane| eval::lane(inst.op, context, inst.args.map(|operand| m.get(operand, lane, at)));
                std::array::from_fn(|index| if index < inst.ty.lanes() { lane(index) } else { 0 })
            });
        };
        for lane in 0..inst.ty.lanes() {
            self.apply(kernel, self.place(value, lane), [a, b, c].map(|operand| self.place(operand, lane)));
        }
    }

    pub(crate) fn reduce(&mut self, value: Value, inst: &Inst) {
        let ([a, b, ..], ty) = (inst.args, self.function[inst.args[0]].ty);
        let (context, to) = (self.context(inst.ty.scalar(), ty.scalar()), self.place(value, 0));
        let steps = if inst.op == Op::Dot { [Op::FMul, Op::FMad] } else { [Op::LegacyMul, Op::LegacyMad] };
        let [Some(product), Some(sum)] = steps.map(|op| kernel(op, context)) else {
            let reduce = |m: &mut Self, at| {
                eval::reduce(inst.op, context, &m.lanes(a, at)[..ty.lanes()], &m.lanes(b, at)[..ty.lanes()])
            };
            return self.fill(value, |m, at| [reduce(m, at); 4]);
        };
        self.apply(product, to, [self.place(a, 0), self.place(b, 0), 0]);
        for lane in 1..ty.lanes() {
            let [a, b] = [a, b].map(|operand| self.place(operand, lane));
            let (earlier, rest) = self.planes.split_at_mut(to);
            self.scratch.clear();
            self.scratch.extend_from_slice(&rest[..self.width]);
            sum(&mut rest[..self.width], [&earlier[a..], &earlier[b..], &self.scratch]);
        }
    }

    pub(crate) fn bitcast(&mut self, value: Value, inst: &Inst) {
        let (source, from) = (inst.args[0], self.function[inst.args[0]].ty);
        let [from_width, to_width] = [from, inst.ty].map(|ty| ty.scalar().bits() as usize);
        self.fill(value, |m, at| {
            let (lanes, mut result) = (m.lanes(source, at), [0; 4]);
            for bit in (0..from_width * from.lanes()).step_by(16) {
                result[bit / to_width] |= (lanes[bit / from_width] >> (bit % from_width) & 0xffff) << (bit % to_width);
            }
            result
        });
    }

    /// The two invocations whose difference is the derivative along x or y.
    #[inline]
    pub(crate) fn neighbours(at: usize, axis: usize, is_fine: bool) -> [usize; 2] {
        let first = at & if is_fine { !(1 << axis) } else { !3 };
        [first | 1 << axis, first]
    }

    pub(crate) fn derivative(&mut self, value: Value, inst: &Inst) {
        let (axis, is_fine) = (usize::from(inst.op == Op::DerivativeY), inst.imm == Fineness::Fine as u32);
        let context = self.context(inst.ty.scalar(), inst.ty.scalar());
        self.fill(value, |m, at| {
            let [far, near] = Self::neighbours(at, axis, is_fine).map(|other| m.lanes(inst.args[0], other));
            [0, 1, 2, 3].map(|lane| eval::lane(Op::FSub, context, [far[lane], near[lane], 0, 0]))
        });
    }

    /// Follows the input's derivatives, which leaves out the curve that perspective gives it within a pixel.
    pub(crate) fn at_offset(&mut self, value: Value, inst: &Inst) {
        let (first, scalar) = (self.program.varying_plane(inst.varying()), inst.ty.scalar());
        self.fill(value, |m, at| {
            [0, 1, 2, 3].map(|lane| {
                let bits = |other: usize| u64::from(m.planes[(first + lane) * m.width + other]);
                let step = |axis| {
                    let [far, near] = Self::neighbours(at, axis, true).map(|other| eval::to_float(scalar, bits(other)));
                    (far - near) * f64::from(m.word(inst.args[0], axis, at) as i32) / 16.0
                };
                if scalar.is_float() {
                    eval::from_float(scalar, eval::to_float(scalar, bits(at)) + step(0) + step(1))
                } else {
                    bits(at)
                }
            })
        });
    }
}
