//! Merges narrow instructions that do the same into one wide instruction.
//!
//! Two instructions merge if neither depends on the other and each pair of their operands fits one
//! register, so merging never adds a copy. Their results then share a register, which lets the
//! instructions that read them merge in turn. The later one moves up, with what it depends on.

use crate::prune::Definitions;
use crate::{ALL_LANES, Cell, Code, Home, Instruction, Kind, Opcode, Source};
use dxshift_interface::lanes_of;
use smallvec::SmallVec;

/// How far an instruction may move. More saves few instructions and takes many registers.
const WINDOW: usize = u64::BITS as usize;
/// How many earlier instructions one instruction is compared with.
const CANDIDATES: usize = 16;
/// How many of those that fit it tries to move up to.
const TRIES: usize = 2;
/// How many instructions may move up with it.
const MOVED: usize = 24;

#[derive(Default)]
pub(crate) struct Vectorizer {
    /// Where each lane went when its temporary joined another; itself if it did not.
    moved: Vec<Cell>,
    /// For each temporary, whether it has.
    has_moved: Vec<bool>,
    /// For each instruction, the place of the one that it has moved up to.
    times: Vec<u32>,
    /// For each instruction, one more than the place of the last one like it that still had room.
    earlier: Vec<u32>,
    /// What each instruction is known to depend on, which spares most searches.
    ancestors: Vec<Ancestors>,
    /// For each instruction, whether something that it reads may now come after it.
    is_disturbed: Vec<bool>,
    order: Vec<u32>,
    stack: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Ancestors {
    /// A bit for each instruction of the window, from the nearest on.
    near: u64,
    /// The place after the last one that cannot move.
    floor: u32,
}

/// Pairs of temporaries that have to join.
type Joins = SmallVec<[(u32, u32); 5]>;

/// An earlier instruction that a later one could merge with.
struct Fit {
    joins: Joins,
    place: usize,
    /// Whether the first two sources of the later one have to change places.
    swaps: bool,
}

/// A temporary that is concerned in a merge.
struct Member {
    temp: u32,
    /// The temporary that stands for all that are to share its register.
    leader: u32,
    /// How many lanes it takes.
    lanes: u32,
}

fn find(moved: &[Cell], mut cell: Cell) -> Cell {
    while moved[cell.index()] != cell {
        cell = moved[cell.index()];
    }
    cell
}

impl Vectorizer {
    pub fn run<O: Opcode>(&mut self, code: &mut Code<O>, definitions: &mut Definitions) {
        let count = code.instructions.len();
        self.moved.clear();
        self.moved.extend((0..code.cell_count() as u32).map(Cell));
        crate::refill(&mut self.has_moved, code.pinned.len(), false);
        self.times.clear();
        self.times.extend(0..count as u32);
        crate::refill(&mut self.earlier, count, 0);
        crate::refill(&mut self.ancestors, count, Ancestors::default());
        crate::refill(&mut self.is_disturbed, count, false);
        // For each opcode, the head of its list in `earlier`.
        let mut last = [0; 256];
        let mut stretch = 0;
        let mut has_merged = false;
        for index in 0..count {
            let instruction = &code.instructions[index];
            if instruction.kind.is_flow() {
                stretch = index + 1;
                continue;
            }
            self.ancestors[index] = self.ancestors_of(code, definitions, index);
            if instruction.kind == Kind::Lanewise && instruction.destination.mask != ALL_LANES {
                let last = &mut last[instruction.opcode.index()];
                let first = stretch
                    .max(index.saturating_sub(WINDOW))
                    .max(self.ancestors[index].floor as usize);
                if *last as usize > first
                    && self.merge_upwards(code, definitions, index, *last, first)
                {
                    has_merged = true;
                } else {
                    self.earlier[index] = *last;
                    *last = index as u32 + 1;
                }
            }
        }
        if has_merged {
            for index in 0..count {
                if self.names_moved_temp(code, &code.instructions[index]) {
                    self.refresh(code, index);
                }
            }
            code.rename_indices(|cell| find(&self.moved, cell));
            self.reorder(code, definitions);
        }
    }

    #[inline]
    fn names_moved_temp<O: Opcode>(&self, code: &Code<O>, instruction: &Instruction<O>) -> bool {
        let has_moved =
            |home: Home| matches!(home, Home::Temp(temp) if self.has_moved[temp as usize]);
        code.sources(instruction).iter().any(|source| has_moved(source.home))
            || instruction.status.is_some_and(|cell| self.has_moved[cell.temp() as usize])
            || has_moved(instruction.destination.home)
    }

    /// Some of what an instruction depends on: only one lane of each source is followed.
    #[inline]
    fn ancestors_of<O: Opcode>(
        &self,
        code: &Code<O>,
        definitions: &Definitions,
        index: usize,
    ) -> Ancestors {
        let instruction = &code.instructions[index];
        if !instruction.kind.can_move() {
            return Ancestors { near: 0, floor: index as u32 + 1 };
        }
        let mut all = Ancestors::default();
        for source in code.sources(instruction) {
            let Home::Temp(temp) = source.home else { continue };
            let first = source.read(instruction.destination.mask).trailing_zeros();
            let cell =
                find(&self.moved, Cell::new(temp, source.lanes[first as usize & 3] as usize));
            if let Some(writer) = definitions.writer(cell)
                && writer < index
            {
                // The writer and its own ancestors, as seen from here. Those beyond the window drop
                // out.
                let with_writer = self.ancestors[writer].near << 1 | 1;
                all.near |= with_writer.checked_shl((index - writer - 1) as u32).unwrap_or(0);
                all.floor = all.floor.max(self.ancestors[writer].floor);
            }
        }
        all
    }

    fn refresh<O: Opcode>(&self, code: &mut Code<O>, index: usize) {
        code.rename_at(index, &mut |cell| find(&self.moved, cell));
    }

    /// Merges the instruction at `index` into one from `first` on, in the list that `next` heads.
    fn merge_upwards<O: Opcode>(
        &mut self,
        code: &mut Code<O>,
        definitions: &mut Definitions,
        index: usize,
        mut next: u32,
        first: usize,
    ) -> bool {
        let own = code.instructions[index];
        let near = self.ancestors[index].near;
        let mut fits = SmallVec::<[Fit; 4]>::new();
        for _ in 0..CANDIDATES {
            let Some(place) = (next as usize).checked_sub(1).filter(|&place| place >= first) else {
                break;
            };
            next = self.earlier[place];
            let other = &code.instructions[place];
            let has_room =
                other.destination.mask.count_ones() + own.destination.mask.count_ones() <= 4;
            let is_ancestor = near >> (index - place - 1) & 1 != 0;
            let is_alike = other.traits == own.traits && other.controls == own.controls;
            if is_ancestor || !has_room || !is_alike {
                continue;
            }
            let orders: &[bool] = if own.opcode.commutes() { &[false, true] } else { &[false] };
            for &swaps in orders {
                if let Some(joins) = self.joins(code, definitions, other, &own, swaps) {
                    fits.push(Fit { joins, place, swaps });
                }
            }
        }
        // Operands that share their registers already are the surest sign of parallel work.
        fits.sort_unstable_by_key(|fit| (fit.joins.len(), fit.place, fit.swaps));
        let Some(Fit { joins, place, swaps }) = fits
            .into_iter()
            .take(TRIES)
            .find(|fit| self.move_up(code, definitions, index, fit.place))
        else {
            return false;
        };
        for (a, b) in joins {
            self.join(definitions, a, b);
        }
        self.refresh(code, index);
        self.refresh(code, place);
        let own = code.instructions[index];
        let other = code.instructions[place];
        if swaps {
            code.sources_mut(&own).swap(0, 1);
        }
        code.instructions[place] = code.widened(other, &own);
        for cell in own.written() {
            definitions.writers[cell.index()] = place as u32;
        }
        code.instructions[index] = Instruction::new(own.opcode, Kind::Removed);
        true
    }

    /// The temporary that holds an operand's lanes by now.
    fn current(&self, home: Home, lane: u32) -> Home {
        let Home::Temp(temp) = home else { return home };
        Home::Temp(find(&self.moved, Cell::new(temp, lane as usize)).temp())
    }

    /// What it takes for each operand of `own` to be in the same register as that of `other`.
    #[inline]
    fn joins<O: Opcode>(
        &self,
        code: &Code<O>,
        definitions: &Definitions,
        other: &Instruction<O>,
        own: &Instruction<O>,
        swaps: bool,
    ) -> Option<Joins> {
        let mut pairs = code.sources(other).iter().enumerate().map(|(at, theirs)| {
            (&code.sources(own)[if swaps && at < 2 { 1 - at } else { at }], theirs)
        });
        let may_fit = |(ours, theirs): (&Source, &Source)| {
            ours.modifier == theirs.modifier
                && (ours.home == theirs.home
                    || matches!((ours.home, theirs.home), (Home::Temp(_), Home::Temp(_))))
        };
        if !pairs.clone().all(may_fit) {
            return None;
        }
        let [lane, own_lane] = [other, own].map(|it| it.destination.mask.trailing_zeros());
        let mut joins = Joins::new();
        let mut members = SmallVec::<[Member; 10]>::new();
        let mut pair = |a: Home, b: Home| {
            let (Home::Temp(a), Home::Temp(b)) = (a, b) else { return a == b };
            let [first, second] = [a, b].map(|temp| {
                if let Some(member) = members.iter().find(|member| member.temp == temp) {
                    return member.leader;
                }
                let lanes = definitions.occupied(temp).count_ones();
                members.push(Member { temp, leader: temp, lanes });
                temp
            });
            if first == second {
                return true;
            }
            joins.push((a, b));
            let mut lanes = 0;
            for member in &mut members {
                if member.leader == first || member.leader == second {
                    member.leader = first;
                    lanes += member.lanes;
                }
            }
            lanes <= 4
                && code.precision(Home::Temp(a)) == code.precision(Home::Temp(b))
                && !code.pinned[a as usize]
                && !code.pinned[b as usize]
        };
        let sources_fit = pairs.all(|(ours, theirs)| {
            pair(
                self.current(theirs.home, theirs.lanes[lane as usize]),
                self.current(ours.home, ours.lanes[own_lane as usize]),
            )
        });
        let fits = sources_fit
            && pair(
                self.current(other.destination.home, lane),
                self.current(own.destination.home, own_lane),
            );
        fits.then_some(joins)
    }

    /// Moves the lanes of `b` into the free ones of `a`. Either may have joined a third since it
    /// was chosen.
    fn join(&mut self, definitions: &mut Definitions, a: u32, b: u32) {
        let [a, b] = [a, b].map(|temp| {
            let mut cells = (0..4).map(|lane| find(&self.moved, Cell::new(temp, lane)));
            cells.find(|cell| cell.temp() != temp).map_or(temp, Cell::temp)
        });
        self.has_moved[b as usize] = true;
        let free = lanes_of(!definitions.occupied(a));
        for (from, to) in lanes_of(definitions.occupied(b)).zip(free) {
            let from = Cell::new(b, from);
            let to = Cell::new(a, to);
            self.moved[from.index()] = to;
            definitions.move_lane(from, to);
        }
    }

    /// Moves what the instruction at `index` depends on before the one at `place`, if all of it can
    /// go.
    fn move_up<O: Opcode>(
        &mut self,
        code: &Code<O>,
        definitions: &Definitions,
        index: usize,
        place: usize,
    ) -> bool {
        let time = self.times[place];
        // The instruction that passes the limit may add a dozen writers at once.
        let mut found = SmallVec::<[usize; MOVED + 12]>::new();
        let mut next = 0;
        found.push(index);
        while let Some(&at) = found.get(next) {
            let instruction = &code.instructions[at];
            if at == place || !instruction.kind.can_move() || found.len() > MOVED {
                return false;
            }
            code.for_each_read(instruction, |cell| {
                if let Some(writer) = definitions.writer(find(&self.moved, cell))
                    && self.times[writer] >= time
                    && !found.contains(&writer)
                {
                    found.push(writer);
                }
            });
            next += 1;
        }
        for &at in found.iter().chain([&place]) {
            self.times[at] = time;
            self.is_disturbed[at] = true;
        }
        true
    }

    /// Puts each instruction that has moved up before the first one that reads it.
    fn reorder<O: Opcode>(&mut self, code: &mut Code<O>, definitions: &Definitions) {
        const PLACED: u32 = u32::MAX;
        self.order.clear();
        for index in 0..code.instructions.len() {
            if code.instructions[index].kind == Kind::Removed {
                continue;
            }
            self.stack.push(index as u32);
            while let Some(&top) = self.stack.last() {
                let height = self.stack.len();
                let time = self.times[top as usize];
                if time != PLACED && self.is_disturbed[top as usize] {
                    code.for_each_read(&code.instructions[top as usize], |cell| {
                        if let Some(writer) = definitions.writer(cell)
                            && self.times[writer] <= time
                            && writer != top as usize
                        {
                            self.stack.push(writer as u32);
                        }
                    });
                }
                // Nothing was pushed, so all that it reads has its place.
                if self.stack.len() == height {
                    self.stack.pop();
                    if time != PLACED {
                        self.order.push(top);
                    }
                    self.times[top as usize] = PLACED;
                }
            }
        }
        code.instructions =
            self.order.iter().map(|&index| code.instructions[index as usize]).collect();
    }
}
