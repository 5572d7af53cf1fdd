//! Function, private and workgroup variables.
//!
//! An array of structs is a struct of arrays here: each scalar, vector or matrix in a variable's
//! type is one *cell*, whose length is the product of the arrays around it.

use super::calc::calc;
use super::place::{Place, Root};
use super::types::{Elements, Form};
use super::{Lift, Term, survey};
use dxshift_interface::{Result, SystemValue, bail, ensure, limits};
use dxshift_ir::{Object, Scalar, Space, Type, Value, Variable};
use naga::Handle;
use std::ops::Range;

/// The longest cell in which a choice among values replaces an indexed access.
pub(super) const CHOSEN_AMONG: u32 = 4;
/// The longest cell that is kept in values if every index is constant.
const UNINDEXED: u32 = 64;
/// The longest array that is zeroed without a loop.
const UNROLLED: u32 = 8;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    home: Home,
    ty: Type,
    length: u32,
}

#[derive(Clone, Copy)]
enum Home {
    Values(Variable),
    Object(usize),
}

/// How a variable's cells are kept.
#[derive(Clone, Copy)]
pub(super) enum Keeping<'a> {
    /// In values up to this length, and otherwise in local arrays, which calls may share.
    Private(u32, Option<&'a naga::LocalVariable>),
    /// In arrays.
    In(Space),
}

impl Cell {
    pub fn variables(&self) -> impl Iterator<Item = Variable> + use<> {
        let (first, count) = match self.home {
            Home::Values(first) => (first, self.length as usize * self.ty.lanes()),
            Home::Object(_) => (Variable::default(), 0),
        };
        (0..count).map(move |step| first.offset(step))
    }

    /// Memory holds booleans as integers.
    fn stored(ty: Type) -> Type {
        if ty.scalar() == Scalar::Bool { ty.with_scalar(Scalar::I32) } else { ty }
    }
}

impl<'a> Lift<'a> {
    pub(super) fn declare_cells(
        &mut self,
        name: &str,
        form: Form<'a>,
        keeping: Keeping,
    ) -> Result<Place<'a>> {
        let first = self.cells.len();
        self.budget.spend(self.size(form).cells as usize)?;
        self.add_cells(name, form, 1, keeping, first)?;
        Ok(Place::new(Root::Cells(first as u32), form))
    }

    fn add_cells(
        &mut self,
        name: &str,
        form: Form,
        length: u32,
        keeping: Keeping,
        first: usize,
    ) -> Result<()> {
        let ty = match form {
            Form::Leaf(ty) => ty,
            Form::Struct(members) => {
                for member in members {
                    self.add_cells(name, self.form(member.ty)?, length, keeping, first)?;
                }
                return Ok(());
            }
            _ => {
                let Elements { form: element, length: count, .. } = self.elements(form)?;
                return self.add_cells(name, element, length.saturating_mul(count), keeping, first);
            }
        };
        let most = limits::ARRAY_ELEMENTS;
        ensure!(
            (1..=most).contains(&length),
            Limit,
            "an array has more than {most} elements, or none"
        );
        let object = |space| Object::new(name, space, Cell::stored(ty), length);
        let home = match keeping {
            Keeping::Private(longest, _) if length <= longest => {
                self.budget.spend(length as usize)?;
                Home::Values(self.b.declare(ty.scalar(), length as usize * ty.lanes()))
            }
            Keeping::Private(_, Some(local)) => {
                let known = self.local_arrays.entry((local, self.cells.len() - first));
                Home::Object(*known.or_insert_with(|| self.b.declare_object(object(Space::Local))))
            }
            Keeping::Private(_, None) => Home::Object(self.b.declare_object(object(Space::Local))),
            Keeping::In(space) => Home::Object(self.b.declare_object(object(space))),
        };
        self.cells.push(Cell { home, ty, length });
        self.b.check()
    }

    pub(super) fn cells_of(&self, place: Place) -> Range<usize> {
        let Root::Cells(first) = place.root else { return 0..0 };
        first as usize..first as usize + self.size(place.form).cells as usize
    }

    /// Whether some cell of a place is kept in values, and not in an array.
    pub(super) fn has_values(&self, place: Place) -> bool {
        self.cells[self.cells_of(place)].iter().any(|cell| matches!(cell.home, Home::Values(_)))
    }

    pub(super) fn declare_result(&mut self, ty: Handle<naga::Type>) -> Result<Place<'a>> {
        self.declare_cells("", self.form(ty)?, Keeping::Private(u32::MAX, None))
    }

    /// Declares and initializes the variables of the current call.
    pub(super) fn declare_locals(&mut self) -> Result<()> {
        let function = self.frame.function;
        let is_long = |(_, local): (_, &naga::LocalVariable)| {
            self.sizes[local.ty.index()].leaves > CHOSEN_AMONG
        };
        let indexed = if function.local_variables.iter().any(is_long) {
            survey::indexed_locals(self.module, function, self.frame.info)
        } else {
            Vec::new()
        };
        for (handle, local) in function.local_variables.iter() {
            let longest =
                if indexed.get(handle.index()) == Some(&true) { CHOSEN_AMONG } else { UNINDEXED };
            let name = local.name.as_deref().unwrap_or_default();
            if let naga::TypeInner::RayQuery { .. } = self.module.types[local.ty].inner {
                let place = self.declare_query(name)?;
                let pointer = self.pointer(place);
                self.terms.push(pointer);
                continue;
            }
            let place = self.declare_cells(
                name,
                self.form(local.ty)?,
                Keeping::Private(longest, Some(local)),
            )?;
            match local.init.filter(|&init| {
                !matches!(function.expressions[init], naga::Expression::ZeroValue(_))
            }) {
                Some(init) => {
                    let value = self.term(init)?;
                    self.store(place, value)?;
                }
                None => self.zero(place)?,
            }
            let pointer = self.pointer(place);
            self.terms.push(pointer);
        }
        Ok(())
    }

    /// Puts a value in memory that can be indexed: in tables if it is constant.
    pub(super) fn spill(&mut self, name: &str, form: Form<'a>, term: Term) -> Result<Place<'a>> {
        let (start, count) = match term {
            Term::Leaves { start, count } => (start, count),
            _ => (0, 0),
        };
        if let Some(&first) = self.tables.get(&(start, count)) {
            return Ok(Place::new(Root::Cells(first), form));
        }
        let values = &self.leaves[start as usize..][..count as usize];
        if values.is_empty() || !values.iter().all(|&value| self.b.code()[value].is_constant()) {
            let place = self.declare_cells(name, form, Keeping::Private(CHOSEN_AMONG, None))?;
            self.store(place, term)?;
            return Ok(place);
        }
        let place = self.declare_cells(name, form, Keeping::In(Space::Constant))?;
        let mut next = 0;
        self.each_leaf(place, &mut |lift, leaf, ty| {
            let value = lift.leaf(term, next)?;
            let cell = lift.cells[lift.cells_of(leaf).start];
            next += 1;
            if let Home::Object(object) = cell.home {
                let lanes =
                    (0..ty.lanes()).map(|lane| lift.b.code().lane_bits(value, lane).unwrap_or(0));
                let lanes: smallvec::SmallVec<[u64; 4]> = lanes.collect();
                lift.b.module.objects[object].data.extend(lanes);
            }
            Ok(())
        })?;
        self.tables.insert((start, count), self.cells_of(place).start as u32);
        Ok(place)
    }

    /// Zeroes a whole variable. The threads of a group share the work for workgroup memory.
    pub(super) fn zero(&mut self, place: Place) -> Result<()> {
        for index in self.cells_of(place) {
            let cell @ Cell { ty, length, .. } = self.cells[index];
            let Home::Object(object) = cell.home else {
                let zero = self.b.constant(ty.scalar(), 0);
                for variable in cell.variables() {
                    self.b.write(variable, zero);
                }
                continue;
            };
            let zero = self.b.splat(Cell::stored(ty), 0);
            let count = self.b.uint(length);
            let store = |lift: &mut Self, index| {
                lift.b.store(object, index, 0, zero);
                Ok(())
            };
            if self.b.module.objects[object].space == Space::Shared {
                self.share_among_threads(count, length, store)?;
            } else if length > UNROLLED {
                let first = self.b.uint(0);
                self.count_up(first, count, 1, store)?;
            } else {
                for index in 0..length {
                    let index = self.b.uint(index);
                    store(self, index)?;
                }
            }
        }
        Ok(())
    }

    /// Has some thread of the group run `body` for each index below `count`, which is at most
    /// `most`.
    pub(super) fn share_among_threads(
        &mut self,
        count: Value,
        most: u32,
        mut body: impl FnMut(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let thread = self.b.system_value(SystemValue::GroupIndex);
        if most > self.threads() {
            return self.count_up(thread, count, self.threads(), body);
        }
        let has_work = calc!(self.b, (ULt thread count));
        self.b.begin_if(has_work);
        body(self, thread)?;
        self.b.end();
        Ok(())
    }

    /// A loop that runs `body` for each index. It may write no cell that is kept in values.
    pub(super) fn count_up(
        &mut self,
        first: Value,
        end: Value,
        step: u32,
        mut body: impl FnMut(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let counter = self.b.declare(Scalar::I32, 1);
        self.b.write(counter, first);
        let label = self.b.begin_loop([counter]);
        let index = self.b.read(counter, Type::I32);
        let is_done = calc!(self.b, (UGe index end));
        self.b.begin_if(is_done);
        self.b.exit(label);
        self.b.end();
        body(self, index)?;
        let next = calc!(self.b, (IAdd index step));
        self.b.write(counter, next);
        self.b.end();
        self.b.release(counter);
        Ok(())
    }

    /// The IR keeps indices within local and constant arrays, but not within shared ones.
    fn element(&mut self, object: usize, place: Place) -> Value {
        let index = self.address(place);
        let Object { space, length, .. } = &self.b.module.objects[object];
        if *space == Space::Shared { self.within(index, *length) } else { index }
    }

    pub(super) fn shared_element(&mut self, cell: u32, place: Place) -> Result<(usize, Value)> {
        let Home::Object(object) = self.cells[cell as usize].home else {
            bail!(Invalid, "an atomic is not shared")
        };
        Ok((object, self.element(object, place)))
    }

    /// The option at `index`, or the first if there is none.
    pub(super) fn choose(
        &mut self,
        index: Value,
        count: u32,
        option: impl Fn(&mut Self, u32) -> Value,
    ) -> Value {
        if let Some(known) = self.b.code().splat_bits(index) {
            return option(self, (known as u32).min(count - 1));
        }
        let first = option(self, 0);
        (1..count).fold(first, |chosen, number| {
            let value = option(self, number);
            calc!(self.b, (Select (IEq index number) value chosen))
        })
    }

    pub(super) fn lane_at(&mut self, vector: Value, lane: Value) -> Value {
        self.choose(lane, self.b.type_of(vector).lanes() as u32, |lift, lane| {
            lift.b.extract(vector, lane as usize)
        })
    }

    pub(super) fn load_cell(&mut self, cell: u32, place: Place) -> Value {
        let Cell { home, ty, length } = self.cells[cell as usize];
        let whole = match home {
            Home::Values(first) => {
                let read = |lift: &mut Self, index: u32| {
                    lift.b.read(first.offset(index as usize * ty.lanes()), ty)
                };
                if place.dynamic.is_some() {
                    let index = self.address(place);
                    self.choose(index, length, read)
                } else {
                    read(self, place.offset)
                }
            }
            Home::Object(object) => {
                let index = self.element(object, place);
                let stored = self.b.load(object, index);
                self.b.reinterpret(stored, ty.scalar())
            }
        };
        if place.lane.is_some() { self.lane_at(whole, place.lane) } else { whole }
    }

    pub(super) fn store_cell(&mut self, cell: u32, place: Place, value: Value) {
        let Cell { home, ty, length } = self.cells[cell as usize];
        let fixed_lane =
            if place.lane.is_some() { self.b.code().splat_bits(place.lane) } else { Some(0) };
        let fixed_lane = fixed_lane.map(|lane| (lane as usize).min(ty.lanes() - 1));
        let lanes = fixed_lane.map_or(0..ty.lanes(), |lane| lane..lane + 1);
        let is_lane = |lift: &mut Self, lane: usize| match fixed_lane {
            Some(_) => lift.b.boolean(true),
            None => calc!(lift.b, (IEq {place.lane} {lane as u32})),
        };
        match (home, fixed_lane) {
            (Home::Values(first), Some(lane)) if !place.dynamic.is_some() => {
                self.b.write(first.offset(place.offset as usize * ty.lanes() + lane), value);
            }
            (Home::Values(first), _) => {
                let index = self.address(place);
                for (element, lane) in
                    (0..length).flat_map(|element| lanes.clone().map(move |lane| (element, lane)))
                {
                    let variable = first.offset(element as usize * ty.lanes() + lane);
                    let old = self.b.read(variable, self.b.type_of(value));
                    let is_lane = is_lane(self, lane);
                    let new = calc!(self.b, (Select (And (IEq index element) is_lane) value old));
                    self.b.write(variable, new);
                }
            }
            (Home::Object(object), _) => {
                let index = self.element(object, place);
                let stored = self.b.reinterpret(value, Cell::stored(ty).scalar());
                // Other threads may be writing the other lanes.
                for lane in lanes {
                    let is_lane = is_lane(self, lane);
                    self.b.begin_if(is_lane);
                    self.b.store(object, index, lane, stored);
                    self.b.end();
                }
            }
        }
    }
}
