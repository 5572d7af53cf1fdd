//! Operations on values.

use crate::program::SPARE_PLANES;
use crate::{Machine, kernels};
use dxshift_ir::eval::{self, Context};
use dxshift_ir::{Fineness, Inst, Op, Value};

/// One plane to change, and a way to read the others.
#[inline]
pub(crate) fn split<'a>(
    planes: &'a mut [u32],
    to: usize,
    width: usize,
) -> (&'a mut [u32], impl Fn(usize) -> &'a [u32]) {
    let (before, rest) = planes.split_at_mut(to);
    let (own, after) = rest.split_at_mut(width);
    let (before, after) = (&*before, &*after);
    (own, move |from: usize| {
        &(if from < to { &before[from..] } else { &after[from - to - width..] })[..width]
    })
}

impl Machine<'_> {
    /// Fills a plane from others, if the operation has a kernel.
    #[inline]
    fn apply(&mut self, op: Op, context: Context, to: usize, [a, b, c]: [usize; 3]) -> bool {
        let (results, plane) = split(&mut self.planes, to, self.width);
        kernels::compute(op, context, results, plane(a), plane(b), plane(c))
    }

    pub(crate) fn lanewise(&mut self, value: Value, inst: &Inst) {
        let (context, [a, b, c, _]) =
            (self.context(inst.ty.scalar(), self.function[inst.args[0]].ty.scalar()), inst.args);
        let has_kernel = (0..inst.ty.lanes()).all(|lane| {
            self.apply(
                inst.op,
                context,
                self.place(value, lane),
                [a, b, c].map(|operand| self.place(operand, lane)),
            )
        });
        if !has_kernel {
            self.fill(value, |m, at| {
                let lane = |lane| {
                    eval::lane(inst.op, context, inst.args.map(|operand| m.get(operand, lane, at)))
                };
                std::array::from_fn(|index| if index < inst.ty.lanes() { lane(index) } else { 0 })
            });
        }
    }

    pub(crate) fn reduce(&mut self, value: Value, inst: &Inst) {
        let ([a, b, ..], ty) = (inst.args, self.function[inst.args[0]].ty);
        let context = self.context(inst.ty.scalar(), ty.scalar());
        let [product, sum] =
            if inst.op == Op::Dot { [Op::FMul, Op::FMad] } else { [Op::LegacyMul, Op::LegacyMad] };
        // The sum goes to and fro between two planes, and ends in the result's.
        let sums = [SPARE_PLANES[0] * self.width, self.place(value, 0)];
        let has_kernel = (0..ty.lanes()).all(|lane| {
            let (op, left) = (if lane == 0 { product } else { sum }, ty.lanes() - lane);
            self.apply(
                op,
                context,
                sums[left % 2],
                [self.place(a, lane), self.place(b, lane), sums[1 - left % 2]],
            )
        });
        if !has_kernel {
            let reduce = |m: &mut Self, at| {
                eval::reduce(
                    inst.op,
                    context,
                    &m.lanes(a, at)[..ty.lanes()],
                    &m.lanes(b, at)[..ty.lanes()],
                )
            };
            self.fill(value, |m, at| [reduce(m, at); 4]);
        }
    }

    pub(crate) fn bitcast(&mut self, value: Value, inst: &Inst) {
        let (source, from) = (inst.args[0], self.function[inst.args[0]].ty);
        let [from_width, to_width] = [from, inst.ty].map(|ty| ty.scalar().bits() as usize);
        if (from_width, to_width) == (32, 32) {
            for lane in 0..from.lanes() {
                let [from, to] = [source, value].map(|it| self.place(it, lane));
                self.planes.copy_within(from..from + self.width, to);
            }
            return;
        }
        self.fill(value, |m, at| {
            let (lanes, mut result) = (m.lanes(source, at), [0; 4]);
            for bit in (0..from_width * from.lanes()).step_by(16) {
                result[bit / to_width] |=
                    (lanes[bit / from_width] >> (bit % from_width) & 0xffff) << (bit % to_width);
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
        let (axis, is_fine) =
            (usize::from(inst.op == Op::DerivativeY), inst.imm == Fineness::Fine as u32);
        let context = self.context(inst.ty.scalar(), inst.ty.scalar());
        let pairs = [0, 1, 2, 3].map(|at| Self::neighbours(at, axis, is_fine));
        for lane in 0..inst.ty.lanes() {
            let (from, to) = (self.place(inst.args[0], lane), self.place(value, lane));
            for side in 0..2 {
                let (words, plane) =
                    split(&mut self.planes, SPARE_PLANES[side] * self.width, self.width);
                for (words, quad) in
                    words.as_chunks_mut::<4>().0.iter_mut().zip(plane(from).as_chunks::<4>().0)
                {
                    *words = std::array::from_fn(|at| quad[pairs[at][side] & 3]);
                }
            }
            let [far, near] = SPARE_PLANES.map(|plane| plane * self.width);
            if !self.apply(Op::FSub, context, to, [far, near, 0]) {
                for at in 0..self.width {
                    let operands =
                        [self.planes[far + at].into(), self.planes[near + at].into(), 0, 0];
                    self.planes[to + at] = eval::lane(Op::FSub, context, operands) as u32;
                }
            }
        }
    }

    /// Follows the input's derivatives, which leaves out the curve that perspective gives it within
    /// a pixel.
    pub(crate) fn at_offset(&mut self, value: Value, inst: &Inst) {
        let (first, scalar) = (self.program.varying_plane(inst.varying()), inst.ty.scalar());
        self.fill(value, |m, at| {
            [0, 1, 2, 3].map(|lane| {
                let bits = |other: usize| u64::from(m.planes[(first + lane) * m.width + other]);
                let step = |axis| {
                    let [far, near] = Self::neighbours(at, axis, true)
                        .map(|other| eval::to_float(scalar, bits(other)));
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
