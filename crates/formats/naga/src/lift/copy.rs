//! Copies of large values from one memory to another, which become loops.

use super::place::{Index, Place};
use super::types::Form;
use super::{Lift, Term};
use dxshift_interface::Result;
use naga::{Expression, Handle};

/// A value of up to this many leaves is copied leaf by leaf.
const UNROLLED_LEAVES: u32 = 256;

impl<'a> Lift<'a> {
    /// Evaluates an expression whose value the next statement stores. If it is a large load that
    /// has no other use, it gives the place instead of the value. Nothing writes in between.
    pub(super) fn evaluate_for_store(&mut self, handle: Handle<Expression>) -> Result<Term> {
        if let Expression::Load { pointer } = self.frame.function.expressions[handle]
            && self.frame.info[handle].ref_count == 1
        {
            let source = self.place(pointer)?;
            if self.size(source.form).leaves > UNROLLED_LEAVES {
                return Ok(self.pointer(source));
            }
            return self.load(source);
        }
        self.evaluate(handle)
    }

    /// Two places of one type are either the same or apart, so the order of the parts is free.
    pub(super) fn copy(&mut self, target: Place<'a>, source: Place<'a>) -> Result<()> {
        self.copy_parts(target, source, &mut 0)
    }

    /// `copied` counts the leaves that have got instructions of their own.
    fn copy_parts(&mut self, target: Place<'a>, source: Place<'a>, copied: &mut u64) -> Result<()> {
        let leaves = self.size(source.form).leaves;
        let parts = match source.form {
            // A loop would have to carry the cells that are kept in values, which are short anyway.
            Form::Array { length, .. } if leaves > UNROLLED_LEAVES && !self.has_values(target) => {
                let first = self.b.uint(0);
                let end = self.b.uint(length);
                return self.count_up(first, end, 1, |lift, index| {
                    lift.copy_part(target, source, Index::Dynamic(index), copied)
                });
            }
            Form::Array { length, .. } if leaves > UNROLLED_LEAVES => length,
            Form::Struct(members) if leaves > UNROLLED_LEAVES => members.len() as u32,
            _ => {
                let leaves = u64::from(leaves);
                *copied += leaves;
                super::place::check_leaves(*copied)?;
                let value = self.load(source)?;
                return self.store(target, value);
            }
        };
        for index in 0..parts {
            self.copy_part(target, source, Index::Fixed(index), copied)?;
        }
        Ok(())
    }

    fn copy_part(
        &mut self,
        target: Place<'a>,
        source: Place<'a>,
        index: Index,
        copied: &mut u64,
    ) -> Result<()> {
        let target = self.step(target, index)?;
        let source = self.step(source, index)?;
        self.copy_parts(target, source, copied)
    }
}
