//! Pointers, and the loads and stores through them.

use super::calc::calc;
use super::types::{self, Elements, Form};
use super::{Lift, Term};
use dxshift_interface::{Result, bail, ensure};
use dxshift_ir::{Combine, Inst, Op, Type, Value};
use naga::{AtomicFunction, Expression, Handle};

/// Each leaf of a value that is loaded whole takes instructions of its own.
/// This is the words of the largest uniform buffer.
const MOST_LEAVES: u64 = 1 << 14;

pub(super) fn check_leaves(leaves: u64) -> Result<()> {
    ensure!(
        leaves <= MOST_LEAVES,
        Limit,
        "a value has {leaves} scalars and vectors; the limit is {MOST_LEAVES}"
    );
    Ok(())
}

/// The memory that a pointer points into.
#[derive(Clone, Copy)]
pub(super) enum Root {
    /// The cells from this one on. Offsets count their elements; in the others they count bytes.
    Cells(u32),
    Uniform(Value),
    Storage(Value),
    /// An array of words that is laid out as a buffer.
    Payload(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub root: Root,
    pub form: Form<'a>,
    pub offset: u32,
    /// What is added to the offset at run time.
    pub dynamic: Value,
    /// In a uniform buffer, whole rows that are added as well.
    pub rows: Value,
    /// The lane of a cell's vector.
    pub lane: Value,
}

/// An index that may be known while lifting.
#[derive(Clone, Copy)]
pub(super) enum Index {
    Fixed(u32),
    Dynamic(Value),
}

impl<'a> Place<'a> {
    pub fn new(root: Root, form: Form<'a>) -> Self {
        Self { root, form, offset: 0, dynamic: Value::NONE, rows: Value::NONE, lane: Value::NONE }
    }
}

impl<'a> Lift<'a> {
    pub(super) fn pointer(&mut self, place: Place<'a>) -> Term {
        self.places.push(place);
        Term::Place(self.places.len() as u32 - 1)
    }

    pub(super) fn place(&mut self, pointer: Handle<Expression>) -> Result<Place<'a>> {
        match self.term(pointer)? {
            Term::Place(index) => Ok(self.places[index as usize]),
            _ => bail!(Unsupported, "this kind of pointer cannot be translated"),
        }
    }

    /// The smallest part of a variable that is known to hold what `pointer` will point to. It makes
    /// no code.
    pub(super) fn enclosing_place(
        &mut self,
        pointer: Handle<Expression>,
    ) -> Result<Option<Place<'a>>> {
        let expression = &self.frame.function.expressions[pointer];
        Ok(match *expression {
            Expression::GlobalVariable(global) => self.global_cells(global),
            Expression::LocalVariable(_) | Expression::FunctionArgument(_) => {
                match self.term(pointer)? {
                    Term::Place(index) => Some(self.places[index as usize]),
                    _ => None,
                }
            }
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                let Some(place) = self.enclosing_place(base)? else { return Ok(None) };
                Some(match (place.form, expression) {
                    (Form::Struct(_), &Expression::AccessIndex { index, .. }) => {
                        self.step(place, Index::Fixed(index))?
                    }
                    (form, _) => Place { form: self.elements(form)?.form, ..place },
                })
            }
            _ => None,
        })
    }

    /// `sum + addend`, where `sum` may be absent.
    pub(super) fn accumulate(&mut self, sum: Value, addend: Value) -> Value {
        if sum.is_some() { calc!(self.b, (IAdd sum addend)) } else { addend }
    }

    /// The whole offset of a place.
    pub(super) fn address(&mut self, place: Place) -> Value {
        let offset = self.b.uint(place.offset);
        self.accumulate(place.dynamic, offset)
    }

    /// A member or element.
    pub(super) fn step(&mut self, mut place: Place<'a>, index: Index) -> Result<Place<'a>> {
        if let (Form::Struct(members), Index::Fixed(index)) = (place.form, index) {
            let member = &members[index as usize];
            match &mut place.root {
                Root::Cells(first) => {
                    *first += types::total(&self.sizes, &members[..index as usize]).cells
                }
                _ => place.offset = place.offset.wrapping_add(member.offset),
            }
            return Ok(Place { form: self.form(member.ty)?, ..place });
        }
        let Elements { form, length, mut stride } = self.elements(place.form)?;
        if let Root::Cells(_) = place.root {
            if let Form::Leaf(_) = place.form {
                let lane = self.index_value(index, length);
                return Ok(Place { form, lane, ..place });
            }
            // A cell holds the elements of all arrays around it, with the innermost index last.
            place.offset = place.offset.wrapping_mul(length);
            stride = 1;
            if place.dynamic.is_some() {
                place.dynamic = calc!(self.b, (IMul {place.dynamic} length));
            }
        }
        match (index, place.root) {
            (Index::Fixed(index), _) => {
                let index = if length == 0 { index } else { index.min(length - 1) };
                place.offset = place.offset.wrapping_add(index.wrapping_mul(stride));
            }
            (Index::Dynamic(index), root) => {
                let is_uniform = matches!(root, Root::Uniform(_));
                let index =
                    if let Root::Cells(_) = root { index } else { self.within(index, length) };
                let (sum, unit) = if is_uniform && stride % 16 == 0 {
                    (&mut place.rows, 16)
                } else {
                    (&mut place.dynamic, 1)
                };
                let scaled = calc!(self.b, (IMul index {stride / unit}));
                *sum = self.accumulate(*sum, scaled);
            }
        }
        Ok(Place { form, ..place })
    }

    pub(super) fn index_value(&mut self, index: Index, length: u32) -> Value {
        match index {
            Index::Fixed(index) => self.b.uint(index.min(length.wrapping_sub(1))),
            Index::Dynamic(index) => index,
        }
    }

    /// Keeps an index below `length`, unless that is 0 for unknown.
    pub(super) fn within(&mut self, index: Value, length: u32) -> Value {
        let is_trusted = self.job.options.skip_bounds_checks || length == 0;
        if is_trusted { index } else { calc!(self.b, (UMin index {length - 1})) }
    }

    /// Visits the place of each leaf, in order.
    pub(super) fn each_leaf(
        &mut self,
        place: Place<'a>,
        visitor: &mut impl FnMut(&mut Self, Place<'a>, Type) -> Result<()>,
    ) -> Result<()> {
        let parts = match place.form {
            Form::Leaf(ty) => return visitor(self, place, ty),
            Form::Matrix { columns: length, .. } | Form::Array { length, .. } => length,
            Form::Struct(members) => members.len() as u32,
        };
        self.budget.spend(parts as usize)?;
        for index in 0..parts {
            let part = self.step(place, Index::Fixed(index))?;
            self.each_leaf(part, visitor)?;
        }
        self.b.check()
    }

    pub(super) fn load(&mut self, place: Place<'a>) -> Result<Term> {
        self.collect(place, |lift, place, ty| match place.root {
            Root::Cells(cell) => lift.load_cell(cell, place),
            _ => lift.load_bytes(place, ty),
        })
    }

    fn count_leaves(&self, form: Form<'a>) -> Result<u64> {
        Ok(match form {
            Form::Leaf(_) => 1,
            Form::Struct(members) => types::total(&self.sizes, members).leaves.into(),
            _ => {
                let Elements { form: element, length, .. } = self.elements(form)?;
                self.count_leaves(element)?.saturating_mul(length.into())
            }
        })
    }

    /// The value whose leaves `leaf` gives.
    pub(super) fn collect(
        &mut self,
        place: Place<'a>,
        mut leaf: impl FnMut(&mut Self, Place<'a>, Type) -> Value,
    ) -> Result<Term> {
        if let Form::Leaf(ty) = place.form {
            return Ok(Term::Value(leaf(self, place, ty)));
        }
        check_leaves(self.count_leaves(place.form)?)?;
        let start = self.leaves.len();
        self.each_leaf(place, &mut |lift, place, ty| {
            let value = leaf(lift, place, ty);
            lift.leaves.push(value);
            Ok(())
        })?;
        Ok(self.leaves_since(start))
    }

    pub(super) fn store(&mut self, place: Place<'a>, term: Term) -> Result<()> {
        let mut next = 0;
        self.each_leaf(place, &mut |lift, place, _| {
            let value = lift.leaf(term, next)?;
            next += 1;
            match place.root {
                Root::Cells(cell) => {
                    lift.store_cell(cell, place, value);
                    Ok(())
                }
                _ => lift.store_bytes(place, value),
            }
        })
    }

    /// The operation, the operand and the comparand of an atomic.
    pub(super) fn atomic_operands(
        &mut self,
        function: AtomicFunction,
        operand: Handle<Expression>,
    ) -> Result<(Combine, Value, Value)> {
        let value = self.value(operand)?;
        let is_signed = self.is_signed(operand);
        if self.b.type_of(value).scalar().is_float()
            && function != (AtomicFunction::Exchange { compare: None })
        {
            bail!(Unsupported, "Direct3D has no atomic arithmetic on floats");
        }
        let combine = match function {
            AtomicFunction::Subtract => {
                return Ok((Combine::Add, calc!(self.b, (INeg value)), Value::NONE));
            }
            AtomicFunction::Exchange { compare: Some(comparand) } => {
                return Ok((Combine::CompareExchange, value, self.value(comparand)?));
            }
            AtomicFunction::Exchange { compare: None } => Combine::Exchange,
            AtomicFunction::Add => Combine::Add,
            AtomicFunction::And => Combine::And,
            AtomicFunction::ExclusiveOr => Combine::Xor,
            AtomicFunction::InclusiveOr => Combine::Or,
            AtomicFunction::Min if is_signed => Combine::SMin,
            AtomicFunction::Max if is_signed => Combine::SMax,
            AtomicFunction::Min => Combine::UMin,
            AtomicFunction::Max => Combine::UMax,
        };
        Ok((combine, value, Value::NONE))
    }

    pub(super) fn atomic(
        &mut self,
        pointer: Handle<Expression>,
        function: AtomicFunction,
        operand: Handle<Expression>,
        result: Option<Handle<Expression>>,
    ) -> Result<()> {
        let place = self.place(pointer)?;
        let (combine, value, comparand) = self.atomic_operands(function, operand)?;
        let scalar = self.b.type_of(value).scalar();
        let old = match place.root {
            Root::Storage(handle) => {
                let address = self.address(place);
                let bits = self.b.reinterpret(value, scalar.as_integer());
                let inst =
                    Inst::new(Op::AtomicBuffer, self.b.type_of(bits), []).with_atomic(combine);
                let inst =
                    self.b.with_operands(inst, &[handle, Value::NONE, address, bits, comparand]);
                let old = self.b.emit(inst);
                self.b.reinterpret(old, scalar)
            }
            Root::Cells(cell) if !scalar.is_float() => {
                let (object, index) = self.shared_element(cell, place)?;
                self.b.atomic(object, index, combine, value, comparand)
            }
            _ => bail!(
                Unsupported,
                "atomics work only on storage buffers and on integers in workgroup memory"
            ),
        };
        let Some(result) = result else { return Ok(()) };
        let mut term = Term::Value(old);
        if comparand.is_some() {
            let exchanged = calc!(self.b, (IEq old comparand));
            term = self.composite(&[old, exchanged]);
        }
        self.define(result, term);
        Ok(())
    }
}
