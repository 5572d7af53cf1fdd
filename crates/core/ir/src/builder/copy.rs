//! Copying finished code into the builder, which passes and reshaping both do.
//!
//! They treat control flow in their own ways. Everything else is here: the map from old values to
//! new ones, and the variables through which a construct hands out its results.

use super::{Builder, Variable};
use crate::{Flags, Function, Inst, Lane, Op, Type, Value};
use smallvec::SmallVec;

/// Enough for a texture access, so that only the edges of large constructs allocate.
pub(crate) type Operands = SmallVec<[Value; 9]>;

/// Neighbouring variables that hold one value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Slot {
    pub first: Variable,
    pub ty: Type,
}

pub(crate) type Slots = SmallVec<[Slot; 4]>;

impl Slot {
    pub fn declare(b: &mut Builder, ty: Type) -> Self {
        Self { first: b.declare(ty.scalar(), ty.lanes()), ty }
    }

    pub fn read(self, b: &mut Builder) -> Value {
        b.read(self.first, self.ty)
    }

    pub fn variables(self) -> impl Iterator<Item = Variable> {
        (0..self.ty.lanes()).map(move |lane| self.first.offset(lane))
    }
}

/// A function that is being copied.
pub(crate) struct Copier<'a> {
    pub source: &'a Function,
    /// The new value for each old one.
    values: &'a mut [Value],
}

impl<'a> Copier<'a> {
    /// `values` only lends its allocation.
    pub fn new(source: &'a Function, values: &'a mut Vec<Value>) -> Self {
        values.clear();
        values.resize(source.insts().len(), Value::NONE);
        Self { source, values }
    }

    /// What an old value has become.
    #[inline]
    pub fn value(&self, old: Value) -> Value {
        self.values[old.index()]
    }

    #[inline]
    pub fn define(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
    }

    /// What the operands of an old instruction have become.
    #[inline]
    pub fn operands(&self, inst: &Inst) -> Operands {
        self.source.operands(inst).iter().map(|&operand| self.value(operand)).collect()
    }

    /// A slot for each `Param` or `Merge` after an old instruction.
    pub fn declare_results(&self, b: &mut Builder, after: Value) -> Slots {
        self.source.results(after).map(|result| Slot::declare(b, self.source[result].ty)).collect()
    }

    /// Defines those results as what their slots hold now.
    pub fn read_results(&mut self, b: &mut Builder, after: Value, slots: &[Slot]) {
        for (result, slot) in self.source.results(after).zip(slots) {
            self.define(result, slot.read(b));
        }
    }
}

impl Builder {
    /// Makes new instructions take the origin and the precision of an old one.
    #[inline]
    pub(crate) fn stand_in_for(&mut self, inst: &Inst) {
        self.origin = inst.origin;
        self.precision = inst.flags() & Flags::PRECISION;
    }

    /// Makes an instruction of another function again, on operands of this one. It must not be
    /// control flow.
    #[inline]
    pub fn copy(&mut self, inst: &Inst, operands: &[Value]) -> Value {
        match inst.op {
            Op::Const => self.constant(inst.ty.scalar(), inst.bits()),
            Op::Compose => {
                let mut lanes = [Lane::UNDEFINED; 4];
                for (position, &source) in operands.iter().enumerate() {
                    lanes[position] = self.lane(source, inst.composed(position).index());
                }
                self.compose(&lanes[..operands.len()])
            }
            _ if inst.count() == Inst::POOLED || operands.len() != inst.count() => {
                let copy = self.with_operands(*inst, operands);
                self.emit(copy)
            }
            _ => self.emit(Inst { args: crate::padded(operands), ..*inst }),
        }
    }

    /// Opens a case with the literals of one in `source`.
    pub(crate) fn copy_case(&mut self, source: &Function, case: &Inst) {
        let literals: SmallVec<[u32; 8]> = source.case_literals(case).collect();
        self.begin_case(&literals, case.is_default_case());
    }
}
