//! The part of instruction selection that does not depend on the target.

use crate::recent::{Entry, Recent};
use crate::{
    ALL_LANES, Cell, Code, Fixed, Home, Instruction, Kind, Modifier, Opcode, Source, Term, Traits,
    Vector,
};
use dxshift_interface::lanes_of;
use dxshift_ir::{Flags, Function, Inst, Type, Value};
use foldhash::HashMap;
use smallvec::SmallVec;

/// The terms of a value: one for each lane, or two for a lane of 64 bits.
pub type Words = SmallVec<[Term; 8]>;

/// Where the terms of a value are in the selector's list.
#[derive(Clone, Copy)]
struct Place {
    first: u32,
    count: u8,
}

/// A result that can be used again while the arm that made it is open.
#[derive(Clone, Copy)]
struct Made {
    result: Vector,
    depth: usize,
    arm: u32,
}

/// Makes code for one function after another, and knows where each value is.
pub struct Selector<O> {
    /// The code so far.
    pub code: Code<O>,
    places: Vec<Place>,
    terms: Vec<Term>,
    fixed: HashMap<Fixed, u32>,
    /// What was made of a vector, by the opcode that it was made for.
    made: HashMap<(Option<usize>, Vector), Made>,
    recent: Recent,
    /// The numbers of the arms that are open.
    arms: Vec<u32>,
    arm_count: u32,
    /// How long the code was when the current instruction of the IR began.
    entered_at: usize,
    origin: u32,
    traits: Traits,
}

impl<O> Default for Selector<O> {
    fn default() -> Self {
        Self {
            code: Code::default(),
            places: Vec::new(),
            terms: Vec::new(),
            fixed: HashMap::default(),
            made: HashMap::default(),
            recent: Recent::default(),
            arms: Vec::new(),
            arm_count: 0,
            entered_at: 0,
            origin: 0,
            traits: Traits::empty(),
        }
    }
}

fn words_per_lane(ty: Type) -> usize {
    if ty.scalar().bits() == 64 { 2 } else { 1 }
}

fn is_same_target((a, _): &(Term, Term), (b, _): &(Term, Term)) -> bool {
    a.home == b.home
}

impl<O: Opcode> Selector<O> {
    /// Starts on a function.
    pub fn begin(&mut self, function: &Function) {
        self.code.instructions.clear();
        self.code.sources.clear();
        self.code.fixed.clear();
        self.code.pinned.clear();
        self.code.precisions.clear();
        self.code.full.clear();
        self.places.clear();
        self.places.resize(function.insts().len(), Place { first: 0, count: 1 });
        self.terms.clear();
        // An absent operand reads as zero.
        self.terms.push(Term::literal(0));
        self.fixed.clear();
        self.made.clear();
        self.recent = Recent::default();
        self.arms.clear();
        self.open_arm();
    }

    /// Sets the origin and the precision of the instructions that follow.
    #[inline]
    pub fn enter(&mut self, inst: &Inst) {
        self.entered_at = self.code.instructions.len();
        self.origin = inst.origin;
        self.traits =
            if inst.flags().contains(Flags::PRECISE) { Traits::PRECISE } else { Traits::empty() };
    }

    /// The terms of a value.
    #[inline]
    pub fn words(&self, value: Value) -> &[Term] {
        let Place { first, count } = self.places[value.index()];
        &self.terms[first as usize..][..count.into()]
    }

    /// The first four terms of a value.
    #[inline]
    pub fn vector(&self, value: Value) -> Vector {
        self.words(value).into()
    }

    /// Gives a value the next `count` terms that are pushed.
    #[inline]
    fn reserve(&mut self, value: Value, count: usize) {
        self.places[value.index()] = Place { first: self.terms.len() as u32, count: count as u8 };
    }

    /// States where a value is.
    #[inline]
    pub fn define(&mut self, value: Value, terms: &[Term]) {
        self.reserve(value, terms.len());
        self.terms.extend_from_slice(terms);
    }

    /// States that a value is where another one is.
    #[inline]
    pub fn alias(&mut self, value: Value, other: Value) {
        self.places[value.index()] = self.places[other.index()];
    }

    /// Defines a `Compose`.
    #[inline]
    pub fn compose(&mut self, value: Value, inst: &Inst) {
        let width = words_per_lane(inst.ty);
        self.reserve(value, width * inst.ty.lanes());
        for lane in (0..inst.ty.lanes()).map(|at| inst.composed(at)) {
            let first = self.places[lane.value().index()].first as usize + width * lane.index();
            for at in first..first + width {
                self.terms.push(self.terms[at]);
            }
        }
    }

    /// The home of a register that is not a temporary.
    #[inline]
    pub fn fixed(&mut self, fixed: Fixed) -> Home {
        Home::Fixed(*self.fixed.entry(fixed).or_insert_with(|| {
            self.code.fixed.push(fixed);
            self.code.fixed.len() as u32 - 1
        }))
    }

    /// Appends an instruction.
    #[inline]
    pub fn push(&mut self, instruction: Instruction<O>, sources: &[Source]) {
        let instruction = Instruction { origin: self.origin, ..instruction.with(self.traits) };
        self.code.push(instruction, sources);
    }

    /// Appends an instruction that writes the first lanes of a new temporary.
    #[inline]
    pub fn result(
        &mut self,
        instruction: Instruction<O>,
        lanes: usize,
        sources: &[Source],
    ) -> Vector {
        let home = self.code.temp(instruction.traits.intersects(Traits::WHOLE | Traits::APART));
        self.push(instruction.to(home, (1 << lanes) - 1), sources);
        Vector::register(home, 0, lanes)
    }

    /// Gives the minimum precision of `inst` to the last instruction, if that has made `result`
    /// for it.
    #[inline]
    pub fn narrow_result(&mut self, inst: &Inst, result: Vector) {
        if let Some(precision) = inst.min_precision()
            && let [.., last] = &self.code.instructions[self.entered_at..]
            && let Home::Temp(temp) = last.destination.home
            && result.iter().all(|term| term.home == last.destination.home)
            && last.kind != Kind::Copy
        {
            self.code.narrow(temp, precision);
        }
    }

    /// Appends an instruction that works lane by lane on sources which may have these modifiers.
    #[inline]
    pub fn lanewise<const N: usize>(
        &mut self,
        opcode: O,
        allowed: Modifier,
        operands: [Vector; N],
    ) -> Vector {
        let sources = operands.map(|operand| Source::lanewise(self.gather(operand, allowed)));
        let count = operands[0].len();
        let entry = self.recent.entry(opcode, &sources);
        if self.arms.get(entry.depth as usize) == Some(&entry.arm)
            && let Some(known) =
                self.code.computed_at(entry.place as usize, opcode, self.traits, &sources, count)
        {
            return known;
        }
        if count > 1 {
            let depth = self.arms.len() - 1;
            *entry = Entry {
                place: self.code.instructions.len() as u32,
                depth: depth as u32,
                arm: self.arms[depth],
            };
        }
        self.result(Instruction::new(opcode, Kind::Lanewise), count, &sources)
    }

    /// The same terms in one register, with one modifier that is `allowed`.
    #[inline]
    pub fn gather(&mut self, vector: Vector, allowed: Modifier) -> Vector {
        if vector.is_uniform() && allowed.contains(vector[0].modifier) {
            vector
        } else {
            self.regroup(vector, allowed)
        }
    }

    /// Copies without modifiers where it can, as only those can vanish.
    fn regroup(&mut self, vector: Vector, allowed: Modifier) -> Vector {
        let shared = vector[0].modifier;
        let is_shared =
            vector.iter().all(|term| term.home != Home::Literal && term.modifier == shared);
        if shared.is_empty() || !is_shared || vector.is_uniform() {
            return self.copied(vector);
        }
        let plain = self.copied(vector.map(|term| Term::new(term.home, term.lane)));
        self.gather(plain.map(|term| Term { modifier: shared, ..term }), allowed)
    }

    /// A source of all these terms.
    #[inline]
    pub fn whole(&mut self, vector: Vector, allowed: Modifier) -> Source {
        Source::whole(self.gather(vector, allowed))
    }

    /// A term as a lane of a temporary, to be an index.
    pub fn cell(&mut self, term: Term) -> Cell {
        // A copy is always a temporary without a modifier.
        let cell = term.cell().or_else(|| self.copied(term.into())[0].cell()).unwrap_or_default();
        self.code.keep_full(Home::Temp(cell.temp()));
        cell
    }

    /// A copy in a temporary, which is made unless one is in scope.
    pub fn copied(&mut self, vector: Vector) -> Vector {
        if self.code.is_rigid {
            return self.copied_in_order(vector);
        }
        // One copy serves every swizzle of the same terms.
        let mut sorted = vector.terms;
        sorted.sort_unstable();
        let mut distinct: SmallVec<[Term; 4]> = sorted.into();
        distinct.dedup();
        let copy = self.copied_in_order(distinct[..].into());
        vector.map(|term| copy[distinct.partition_point(|other| *other < term)])
    }

    fn copied_in_order(&mut self, vector: Vector) -> Vector {
        self.remembered(None, vector, |this| {
            let home = this.code.temp(false);
            this.store(Kind::Copy, home, 0, vector);
            Vector::register(home, 0, vector.len())
        })
    }

    /// What [`remembered`](Self::remembered) has made of a vector, if that is in scope.
    pub fn recall(&self, purpose: Option<O>, vector: Vector) -> Option<Vector> {
        let Made { result, depth, arm } = *self.made.get(&(purpose.map(O::index), vector))?;
        (self.arms.get(depth) == Some(&arm)).then_some(result)
    }

    /// Calls `make`, unless what it made of this vector for the same purpose is in scope.
    pub fn remembered(
        &mut self,
        purpose: Option<O>,
        vector: Vector,
        make: impl FnOnce(&mut Self) -> Vector,
    ) -> Vector {
        if let Some(result) = self.recall(purpose, vector) {
            return result;
        }
        let result = make(self);
        // The function's own arm is always open.
        let depth = self.arms.len() - 1;
        let made = Made { result, depth, arm: self.arms[depth] };
        self.made.insert((purpose.map(O::index), vector), made);
        result
    }

    /// Copies to each lane in `mask` the term at its position, with one instruction for each
    /// register.
    pub fn copy(&mut self, kind: Kind, home: Home, mut mask: u8, terms: [Term; 4]) {
        while let Some(first) = lanes_of(mask).next().map(|lane| terms[lane]) {
            let is_alike = |&lane: &usize| {
                (terms[lane].home, terms[lane].modifier) == (first.home, first.modifier)
            };
            let part = lanes_of(mask).filter(is_alike).fold(0, |part, lane| part | 1 << lane);
            let source =
                Source { lanes: terms.map(|term| term.lane), ..Source::lanewise(first.into()) };
            // A modifier changes the bits, so coalescing must not take this for a copy.
            let kind =
                if kind == Kind::Copy && !first.modifier.is_empty() { Kind::Pure } else { kind };
            let instruction = Instruction::new(O::copying(first.modifier), kind).to(home, part);
            self.code.push(Instruction { origin: self.origin, ..instruction }, &[source]);
            mask &= !part;
        }
    }

    /// Copies a vector to the lanes of a register from `first` on.
    pub fn store(&mut self, kind: Kind, home: Home, first: usize, vector: Vector) {
        let terms = std::array::from_fn(|lane| vector.terms[lane.saturating_sub(first)]);
        let mask = (((1 << vector.len()) - 1) << first) & ALL_LANES;
        self.copy(kind, home, mask, terms);
    }

    /// Starts an arm, to the end of which its values are visible.
    pub fn open_arm(&mut self) {
        self.arm_count = self.arm_count.wrapping_add(1);
        self.arms.push(self.arm_count);
    }

    /// Ends an arm.
    pub fn close_arm(&mut self) {
        self.arms.pop();
    }

    /// Gives temporaries to the `Param`s or `Merge`s after an instruction.
    pub fn declare_results(&mut self, function: &Function, after: Value) {
        for result in function.results(after) {
            let ty = function[result].ty;
            let count = words_per_lane(ty) * ty.lanes();
            // The two halves of a 64-bit lane must stay in `xy` or in `zw`.
            let is_wide = words_per_lane(ty) > 1;
            self.reserve(result, count);
            for first in (0..count).step_by(4) {
                let home = self.code.temp(is_wide);
                self.terms.extend_from_slice(&Vector::register(home, 0, count - first));
            }
        }
    }

    /// Hands terms to the lanes of `Param`s or `Merge`s, all at once. Each pair is a target and its
    /// source.
    pub fn assign(&mut self, pairs: &mut [(Term, Term)]) {
        self.save_overwritten(pairs);
        for group in pairs.chunk_by(is_same_target) {
            let mut mask = 0;
            let mut terms = [Term::default(); 4];
            for (to, from) in group.iter().filter(|(to, from)| to != from) {
                mask |= 1 << to.lane;
                terms[to.lane as usize] = *from;
            }
            let (target, _) = group[0];
            self.copy(Kind::Copy, target.home, mask, terms);
        }
    }

    /// Replaces each source that is also a target by a copy of it. Allocation removes the copies
    /// that were not needed.
    fn save_overwritten(&mut self, pairs: &mut [(Term, Term)]) {
        let mut targets: SmallVec<[u32; 32]> = pairs
            .iter()
            .filter(|(to, from)| to != from)
            .filter_map(|(to, _)| to.cell().map(|cell| cell.0))
            .collect();
        targets.sort_unstable();
        for group in pairs.chunk_by_mut(is_same_target) {
            let mut spare = None;
            for (to, from) in group.iter_mut().filter(|(to, from)| to != from) {
                let mut is_overwritten = false;
                let mut note =
                    |cell: Cell| is_overwritten |= targets.binary_search(&cell.0).is_ok();
                match from.home {
                    Home::Temp(temp) => note(Cell::new(temp, from.lane as usize)),
                    home => self.code.for_each_index(home, &mut note),
                }
                if is_overwritten {
                    let saved = *spare.get_or_insert_with(|| self.code.temp(false));
                    self.copy(Kind::Copy, saved, 1 << to.lane, [*from; 4]);
                    *from = Term::new(saved, to.lane);
                }
            }
        }
    }

    /// Hands values to the `Param`s or `Merge`s after an instruction.
    pub fn hand_over(&mut self, function: &Function, after: Value, values: &[Value]) {
        let mut pairs = SmallVec::<[(Term, Term); 16]>::new();
        for (result, &value) in function.results(after).zip(values) {
            pairs.extend(self.words(result).iter().copied().zip(self.words(value).iter().copied()));
        }
        self.assign(&mut pairs);
    }
}
