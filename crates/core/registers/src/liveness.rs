//! Finds where each lane of each temporary holds something that is still needed.
//!
//! One walk from the end suffices, as the code is structured: a lane that is written before a loop,
//! and read in or after it, is live whenever an iteration starts.

use crate::{Cell, Code, Home, Kind, Opcode, Traits};
use dxshift_interface::{Result, ensure, limits};
use smallvec::SmallVec;

/// A stretch of time. The instruction at place `n` reads at `2n` and writes at `2n + 1`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    /// The lane whose content it holds. Spans with the same content may share a register.
    pub content: u32,
}

/// The content of a lane at the moment when one of its several writers changes it.
pub(crate) const CHANGING: u32 = u32::MAX;

/// In order, without overlaps.
pub(crate) type Spans = SmallVec<[Span; 1]>;

/// How many lanes may be carried across branches and jumps, all added up.
const MOST_WORK: usize = 8 * limits::MERGED_VALUES;
const NEVER_WRITTEN: u32 = u32::MAX;

/// What the walk knows of one lane.
#[derive(Clone, Copy, Default)]
struct State {
    /// Its position in the list of live lanes.
    place: u32,
    /// The end of its current span, or 0 if it is dead.
    end: u32,
}

/// The lanes that are live at the places to which a construct's jumps go.
#[derive(Default)]
struct Frame {
    /// The end of the construct.
    after: Vec<Cell>,
    /// The start of a loop, or of the arms that the walk has passed.
    other: Vec<Cell>,
    /// The depths of the frames that a `Break` and a `Continue` name from here.
    breaks_to: usize,
    continues_to: usize,
}

#[derive(Default)]
pub(crate) struct Liveness {
    pub spans: Vec<Spans>,
    first_write: Vec<u32>,
    /// For each lane, the lane that it is a copy of, or itself; `CHANGING` if it has several
    /// writers.
    contents: Vec<u32>,
    states: Vec<State>,
    live: Vec<Cell>,
    /// For each lane, one more than the time of the last jump that kept it.
    marks: Vec<u32>,
    /// The start of each loop that the walk has yet to meet, the next one last.
    loop_starts: Vec<usize>,
    frames: Vec<Frame>,
    depth: usize,
    work: usize,
}

impl Liveness {
    pub fn run<O: Opcode>(&mut self, code: &Code<O>) -> Result<()> {
        self.survey(code);
        for (index, instruction) in code.instructions.iter().enumerate().rev() {
            let time = 2 * index as u32;
            if instruction.kind.is_flow() {
                self.follow_flow(code, index);
                ensure!(
                    self.work <= MOST_WORK,
                    Limit,
                    "too many values are kept across too many branches"
                );
            }
            for cell in instruction.written() {
                // A result takes a register for a moment even if nothing reads it.
                self.revive(cell, time + 2);
                if self.contents[cell.index()] == CHANGING {
                    self.kill(cell, time + 2);
                    let change = Span { start: time + 1, end: time + 2, content: CHANGING };
                    self.spans[cell.index()].push(change);
                } else {
                    self.kill(cell, time + 1);
                }
            }
            if instruction.traits.contains(Traits::APART)
                && let Home::Temp(temp) = instruction.destination.home
            {
                // Taking all lanes while the sources are read keeps those out of the register. A
                // lane that an earlier instruction has filled is taken already.
                let span = Span { start: time, end: time + 1, content: CHANGING };
                for cell in (0..4).map(|lane| Cell::new(temp, lane)) {
                    if self.states[cell.index()].end == 0 {
                        self.spans[cell.index()].push(span);
                    }
                }
            }
            code.for_each_read(instruction, |cell| self.revive(cell, time + 1));
        }
        self.jump(0, &[]);
        // The walk found them last to first.
        for spans in self.spans.iter_mut().filter(|spans| spans.len() > 1) {
            spans.reverse();
            debug_assert!(spans.is_sorted_by(|earlier, later| earlier.end <= later.start));
        }
        Ok(())
    }

    /// Resets the tables, and finds the loops, each lane's first write and what it is a copy of.
    fn survey<O: Opcode>(&mut self, code: &Code<O>) {
        let cells = code.cell_count();
        self.spans.clear();
        self.spans.resize_with(cells, Spans::new);
        crate::refill(&mut self.first_write, cells, NEVER_WRITTEN);
        crate::refill(&mut self.states, cells, State::default());
        crate::refill(&mut self.marks, cells, 0);
        self.contents.clear();
        self.contents.extend(0..cells as u32);
        self.live.clear();
        self.loop_starts.clear();
        self.frames.resize_with(self.frames.len().max(1), Frame::default);
        self.depth = 0;
        self.work = 0;
        let mut open = SmallVec::<[usize; 16]>::new();
        for (index, instruction) in code.instructions.iter().enumerate() {
            match instruction.kind {
                Kind::Loop | Kind::CountedLoop => open.push(index),
                Kind::EndLoop => self.loop_starts.extend(open.pop()),
                _ => {}
            }
            for cell in instruction.written() {
                if self.first_write[cell.index()] == NEVER_WRITTEN {
                    self.first_write[cell.index()] = index as u32;
                } else {
                    self.contents[cell.index()] = CHANGING;
                }
            }
        }
        for copy in code.instructions.iter().filter(|instruction| instruction.kind == Kind::Copy) {
            for cell in copy.destination.cells() {
                if self.contents[cell.index()] != CHANGING
                    && let Some(original) = code.sources(copy)[0].term(cell.lane()).cell()
                {
                    self.contents[cell.index()] = self.content(original);
                }
            }
        }
    }

    #[inline]
    fn content(&self, cell: Cell) -> u32 {
        match self.contents[cell.index()] {
            CHANGING => cell.0,
            content => content,
        }
    }

    #[inline]
    fn revive(&mut self, cell: Cell, end: u32) {
        if self.states[cell.index()].end == 0 {
            self.states[cell.index()] = State { place: self.live.len() as u32, end };
            self.live.push(cell);
        }
    }

    #[inline]
    fn kill(&mut self, cell: Cell, start: u32) {
        let State { place, end } = std::mem::take(&mut self.states[cell.index()]);
        let content = self.content(cell);
        self.live.swap_remove(place as usize);
        if let Some(moved) = self.live.get(place as usize) {
            self.states[moved.index()].place = place;
        }
        if start < end {
            self.spans[cell.index()].push(Span { start, end, content });
        }
    }

    /// Makes exactly `cells` live before `time`.
    fn jump(&mut self, time: u32, cells: &[Cell]) {
        self.work += cells.len() + self.live.len();
        for &cell in cells {
            self.marks[cell.index()] = time + 1;
            self.revive(cell, time);
        }
        for place in (0..self.live.len()).rev() {
            if self.marks[self.live[place].index()] != time + 1 {
                self.kill(self.live[place], time);
            }
        }
    }

    fn follow_flow<O: Opcode>(&mut self, code: &Code<O>, index: usize) {
        let kind = code.instructions[index].kind;
        let time = 2 * index as u32 + 1;
        let mut frames = std::mem::take(&mut self.frames);
        // The walk goes backwards, so it enters a construct at its end.
        if kind.closes() {
            let Frame { breaks_to, continues_to, .. } = frames[self.depth];
            self.depth += 1;
            frames.resize_with(frames.len().max(self.depth + 1), Frame::default);
            let frame = &mut frames[self.depth];
            frame.breaks_to = if kind == Kind::EndIf { breaks_to } else { self.depth };
            frame.continues_to = if kind == Kind::EndLoop { self.depth } else { continues_to };
            frame.after.clone_from(&self.live);
            frame.other.clear();
            self.work += self.live.len();
        }
        let frame = &mut frames[self.depth];
        match kind {
            Kind::Else => {
                // From here on, `after` is what the test's other outcome needs.
                frame.other.clone_from(&self.live);
                std::mem::swap(&mut frame.other, &mut frame.after);
                self.jump(time, &frame.other);
            }
            Kind::If | Kind::CountedLoop => {
                for &cell in &frame.after {
                    self.revive(cell, time);
                }
            }
            Kind::Case => frame.other.extend(&self.live),
            Kind::Switch => self.jump(time, &frame.other),
            Kind::EndLoop => {
                // The survey has noted a start for each end.
                let start = self.loop_starts.pop().unwrap_or(0);
                let mut note = |cell: Cell| {
                    if self.first_write[cell.index()] < start as u32
                        && self.marks[cell.index()] != time + 1
                    {
                        self.marks[cell.index()] = time + 1;
                        frame.other.push(cell);
                    }
                };
                for &cell in &frame.after {
                    note(cell);
                }
                for inner in &code.instructions[start..index] {
                    code.for_each_read(inner, &mut note);
                }
                self.jump(time, &frame.other);
            }
            Kind::Break => {
                let target = frame.breaks_to;
                self.jump(time, &frames[target].after);
            }
            Kind::Continue => {
                let target = frame.continues_to;
                self.jump(time, &frames[target].other);
            }
            Kind::Return => self.jump(time, &[]),
            _ => {}
        }
        if kind.opens() {
            self.depth -= 1;
        }
        self.frames = frames;
    }
}
