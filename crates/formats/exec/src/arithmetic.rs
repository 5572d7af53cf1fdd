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
    let before = &*before;
    let after = &*after;
    let plane = move |from: usize| {
        let rest = if from < to { &before[from..] } else { &after[from - to - width..] };
        &rest[..width]
    };
    (own, plane)
}

impl Machine<'_> {
    /// Fills a plane from others, if the operation has a kernel.
    #[inline]
    fn apply(&mut self, op: Op, context: Context, to: usize, [a, b, c]: [usize; 3]) -> bool {
        let (results, plane) = split(&mut self.planes, to, self.width);
        kernels::compute(op, context, results, plane(a), plane(b), plane(c))
    }

    pub(crate) fn lanewise(&mut self, value: Value, inst: &Inst) {
        let operands @ [a, b, c, _] = inst.arithmetic_operands();
        let context = self.context(inst.ty.scalar(), self.function[a].ty.scalar());
        let has_kernel = (0..inst.ty.lanes()).all(|lane| {
            let from = [a, b, c].map(|operand| self.place(operand, lane));
            self.apply(inst.op, context, self.place(value, lane), from)
        });
        if has_kernel {
            return;
        }
        self.fill(value, |machine, at| {
            let lane = |lane| {
                eval::lane(inst.op, context, operands.map(|operand| machine.get(operand, lane, at)))
            };
            std::array::from_fn(|index| if index < inst.ty.lanes() { lane(index) } else { 0 })
        });
    }

    pub(crate) fn reduce(&mut self, value: Value, inst: &Inst) {
        let [a, b, ..] = inst.arithmetic_operands();
        let ty = self.function[a].ty;
        let context = self.context(inst.ty.scalar(), ty.scalar());
        // `Any` and `All` work on booleans, for which these have no kernels.
        let [product, sum] =
            if inst.op == Op::Dot { [Op::FMul, Op::FMad] } else { [Op::LegacyMul, Op::LegacyMad] };
        // The sum goes to and fro between two planes, and ends in the result's.
        let sums = [SPARE_PLANES[0] * self.width, self.place(value, 0)];
        let has_kernel = (0..ty.lanes()).all(|lane| {
            let op = if lane == 0 { product } else { sum };
            let left = ty.lanes() - lane;
            let from = [self.place(a, lane), self.place(b, lane), sums[1 - left % 2]];
            self.apply(op, context, sums[left % 2], from)
        });
        if has_kernel {
            return;
        }
        self.fill(value, |machine, at| {
            let [a, b] = [a, b].map(|operand| machine.lanes(operand, at));
            [eval::reduce(inst.op, context, &a[..ty.lanes()], &b[..ty.lanes()]); 4]
        });
    }

    pub(crate) fn bitcast(&mut self, value: Value, inst: &Inst) {
        let source = inst.as_unary().operand;
        let from = self.function[source].ty;
        let [from_width, to_width] = [from, inst.ty].map(|ty| ty.scalar().bits() as usize);
        if (from_width, to_width) == (32, 32) {
            for lane in 0..from.lanes() {
                let [from, to] = [source, value].map(|it| self.place(it, lane));
                self.planes.copy_within(from..from + self.width, to);
            }
            return;
        }
        self.fill(value, |machine, at| {
            let lanes = machine.lanes(source, at);
            let mut result = [0; 4];
            // Every width is a multiple of 16, so the bits move in pieces of that size.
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
        // Bit 0 of an invocation is its column in its quad, and bit 1 its row.
        let first = if is_fine { at & !(1 << axis) } else { at & !3 };
        [first | 1 << axis, first]
    }

    pub(crate) fn derivative(&mut self, value: Value, inst: &Inst) {
        let axis = if inst.op == Op::DerivativeX { 0 } else { 1 };
        let is_fine = inst.fineness() == Fineness::Fine;
        let context = self.context(inst.ty.scalar(), inst.ty.scalar());
        let pairs = [0, 1, 2, 3].map(|at| Self::neighbours(at, axis, is_fine));
        for lane in 0..inst.ty.lanes() {
            let from = self.place(inst.as_unary().operand, lane);
            let to = self.place(value, lane);
            // The two spare planes get the far and the near neighbour of each invocation.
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
        let sixteenths = inst.as_at_offset().offset;
        let first = self.program.varying_plane(inst.varying());
        let scalar = inst.ty.scalar();
        self.fill(value, |machine, at| {
            [0, 1, 2, 3].map(|lane| {
                let bits = |other: usize| {
                    u64::from(machine.planes[(first + lane) * machine.width + other])
                };
                let step = |axis| {
                    let [far, near] = Self::neighbours(at, axis, true)
                        .map(|other| eval::to_float(scalar, bits(other)));
                    (far - near) * f64::from(machine.word(sixteenths, axis, at) as i32) / 16.0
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
