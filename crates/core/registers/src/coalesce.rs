//! Lays the two temporaries of a copy over one another, so that the copy does nothing.

use crate::liveness::{CHANGING, Span, Spans};
use crate::{Cell, Code, Home, Instruction, Kind, Opcode};
use dxshift_interface::lanes_of;

/// A lane with more spans keeps its copies, as each would cost time in step with those. Real
/// shaders have dozens.
const MOST_SPANS: usize = 1024;

#[derive(Default)]
pub(crate) struct Coalescer {
    /// The lane that each lane was laid over, or itself.
    parents: Vec<Cell>,
}

/// The spans of `spans` that overlap `span`.
fn overlapping(spans: &[Span], span: Span) -> std::ops::Range<usize> {
    let first = spans.partition_point(|other| other.end <= span.start);
    first..first + spans[first..].partition_point(|other| other.start < span.end)
}

fn interfere(a: &[Span], b: &[Span]) -> bool {
    let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let differ = |a: &Span, b: &Span| a.content != b.content || a.content == CHANGING;
    many.len() > MOST_SPANS
        || few
            .iter()
            .any(|span| many[overlapping(many, *span)].iter().any(|other| differ(span, other)))
}

fn unite(into: &mut Spans, mut other: Spans) {
    if into.len() < other.len() {
        std::mem::swap(into, &mut other);
    }
    for mut span in other {
        let range = overlapping(into, span);
        for covered in into.drain(range.clone()) {
            (span.start, span.end) = (span.start.min(covered.start), span.end.max(covered.end));
        }
        into.insert(range.start, span);
    }
}

impl Coalescer {
    pub fn run<O: Opcode>(&mut self, code: &Code<O>, spans: &mut [Spans]) {
        self.parents.clear();
        self.parents.extend((0..code.cell_count() as u32).map(Cell));
        let copies =
            || code.instructions.iter().filter(|instruction| instruction.kind == Kind::Copy);
        let is_merge = |copy: &&Instruction<O>| {
            copy.written().any(|cell| {
                spans[cell.index()].first().is_some_and(|span| span.content == CHANGING)
            })
        };
        // A merged value has several copies, of which some are in loops; so it goes first.
        let (merges, others): (Vec<_>, Vec<_>) = copies().partition(is_merge);
        for copy in merges.into_iter().chain(others) {
            self.remove(code, copy, spans);
        }
    }

    /// The lane that stands for all that were laid over one another.
    #[inline]
    pub fn find(&mut self, mut cell: Cell) -> Cell {
        while self.parents[cell.index()] != cell {
            let above = self.parents[self.parents[cell.index()].index()];
            (self.parents[cell.index()], cell) = (above, above);
        }
        cell
    }

    /// A pinned temporary only ever moves onto another pinned one.
    fn remove<O: Opcode>(
        &mut self,
        code: &Code<O>,
        copy: &Instruction<O>,
        spans: &mut [Spans],
    ) -> Option<()> {
        let source = code.sources(copy)[0];
        let (Home::Temp(written), Home::Temp(read)) = (copy.destination.home, source.home) else {
            return None;
        };
        // For each lane of the temporary that moves, the lane of the other that it is laid over.
        let (mut targets, mut taken, mut temps) = ([None; 4], 0_u8, (0, 0));
        for lane in lanes_of(copy.destination.mask) {
            let (mut to, mut from) = (
                self.find(Cell::new(written, lane)),
                self.find(Cell::new(read, source.lanes[lane] as usize)),
            );
            if code.pinned[from.temp() as usize] {
                std::mem::swap(&mut to, &mut from);
            }
            let is_repeated =
                targets[from.lane()].replace(to.lane()).is_some() || taken >> to.lane() & 1 != 0;
            if to.temp() == from.temp()
                || is_repeated
                || interfere(&spans[to.index()], &spans[from.index()])
            {
                return None;
            }
            (taken, temps) = (taken | 1 << to.lane(), (to.temp(), from.temp()));
        }
        let (into, from) = temps;
        let is_pinned = code.pinned[from as usize];
        for (lane, target) in targets.iter_mut().enumerate() {
            let own = &spans[Cell::new(from, lane).index()];
            if target.is_none() && !own.is_empty() {
                let others = |free: &usize| &spans[Cell::new(into, *free).index()];
                let free = lanes_of(!taken & if is_pinned { 1 << lane } else { 15 });
                // Sharing a lane leaves the empty ones to later copies.
                let fit = free
                    .filter(|free| !interfere(own, others(free)))
                    .min_by_key(|free| (others(free).is_empty(), *free != lane))?;
                (*target, taken) = (Some(fit), taken | 1 << fit);
            }
            if is_pinned && target.is_some_and(|target| target != lane) {
                return None;
            }
        }
        for (lane, target) in targets.into_iter().enumerate() {
            let (from, Some(to)) =
                (Cell::new(from, lane), target.map(|target| Cell::new(into, target)))
            else {
                continue;
            };
            let moved = std::mem::take(&mut spans[from.index()]);
            unite(&mut spans[to.index()], moved);
            self.parents[from.index()] = to;
        }
        Some(())
    }
}
