//! Halves in the low bits of a word. The standard set packs and unpacks only pairs.

use crate::Emit;
use crate::sections::{STANDARD, result};
use dxshift_interface::Guarantees;
use dxshift_ir::{Flags, Inst, Op, Scalar, Type};
use spirv::{Decoration, GlslStd450Op as Std, Op as Spv};

const PAIR: Type = Scalar::F32.times(2);

impl Emit<'_> {
    pub(crate) fn unpack_half(&mut self, word: u32) -> u32 {
        let both = self.unpack_pair(word);
        self.extract(both, PAIR, 0)
    }

    fn unpack_pair(&mut self, word: u32) -> u32 {
        result!(self, Spv::ExtInst, self.ty(PAIR), STANDARD, Std::UnpackHalf2x16, word)
    }

    /// One lane of a `PackHalf`, whose operand has `value` there.
    pub(crate) fn pack_half(&mut self, inst: &Inst, value: u32) -> u32 {
        let zero = self.out.float(Type::F32, 0.0);
        let pair = result!(self, Spv::CompositeConstruct, self.ty(PAIR), value, zero);
        let half =
            result!(self, Spv::ExtInst, self.ty(Type::I32), STANDARD, Std::PackHalf2x16, pair);
        let was_half = self.function[inst.as_unary().operand].op == Op::UnpackHalf;
        let may_round_up = inst.flags().contains(Flags::GUARDED)
            && !was_half
            && !self.job.guarantees.contains(Guarantees::HALF_TOWARD_ZERO);
        if may_round_up { self.toward_zero(half, value) } else { half }
    }

    /// Vulkan may round to either neighbour. One step less in the bits is the next half toward
    /// zero, also from an infinity that a finite value has become.
    fn toward_zero(&mut self, half: u32, value: u32) -> u32 {
        let both = self.unpack_pair(half);
        // Otherwise a driver may take the way through a half to change nothing.
        self.out.decorate(half, Decoration::NoContraction);
        self.out.decorate(both, Decoration::NoContraction);
        let rounded = self.extract(both, PAIR, 0);
        let float = self.ty(Type::F32);
        let [rounded, exact] = [rounded, value]
            .map(|number| result!(self, Spv::ExtInst, float, STANDARD, Std::FAbs, number));
        let is_rounded_up = result!(self, Spv::FOrdLessThan, self.ty(Type::BOOL), exact, rounded);
        let word = self.ty(Type::I32);
        let step =
            result!(self, Spv::Select, word, is_rounded_up, self.out.uint(1), self.out.uint(0));
        result!(self, Spv::ISub, word, half, step)
    }
}
