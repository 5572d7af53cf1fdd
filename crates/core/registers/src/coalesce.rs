//! Lays the two temporaries of a copy over one another, so that the copy does nothing.

use crate::liveness::{CHANGING, Span, Spans};
use crate::{ALL_LANES, Cell, Code, Home, Instruction, Kind, Opcode};
use dxshift_interface::lanes_of;

/// A lane with more spans keeps its copies, as each would cost time in step with those. Real
/// shaders have dozens.
const MOST_SPANS: usize = 1024;

#[derive(Default)]
pub(crate) struct Coalescer {
    /// The lane that each lane was laid over, or itself.
    parents: Vec<Cell>,
}

/// How the lanes of one temporary are laid over those of another.
#[derive(Default)]
struct Overlay {
    /// The temporary that moves.
    from: u32,
    into: u32,
    /// For each lane of `from`, the lane of `into` that it is laid over.
    targets: [Option<usize>; 4],
    /// The mask of the lanes in `targets`.
    taken: u8,
}

impl Overlay {
    /// Finds room for the lanes that are in use, but that the copy does not name.
    fn completed(mut self, is_pinned: bool, spans: &[Spans]) -> Option<Self> {
        for (lane, target) in self.targets.iter_mut().enumerate() {
            let own = &spans[Cell::new(self.from, lane).index()];
            if target.is_none() && !own.is_empty() {
                let others = |free: usize| &spans[Cell::new(self.into, free).index()];
                let allowed = if is_pinned { 1 << lane } else { ALL_LANES };
                // Sharing a lane leaves the empty ones to later copies.
                let fit = lanes_of(allowed & !self.taken)
                    .filter(|&free| !interfere(own, others(free)))
                    .min_by_key(|&free| (others(free).is_empty(), free != lane))?;
                *target = Some(fit);
                self.taken |= 1 << fit;
            }
            if is_pinned && target.is_some_and(|target| target != lane) {
                return None;
            }
        }
        Some(self)
    }
}

/// The spans of `spans` that overlap `span`.
fn overlapping(spans: &[Span], span: Span) -> std::ops::Range<usize> {
    let first = spans.partition_point(|other| other.end <= span.start);
    first..first + spans[first..].partition_point(|other| other.start < span.end)
}

/// Whether two lanes ever hold different things at the same time.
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
            span.start = span.start.min(covered.start);
            span.end = span.end.max(covered.end);
        }
        into.insert(range.start, span);
    }
}

impl Coalescer {
    pub fn run<O: Opcode>(&mut self, code: &mut Code<O>, spans: &mut [Spans]) {
        self.parents.clear();
        self.parents.extend((0..code.cell_count() as u32).map(Cell));
        let copies =
            (0..code.instructions.len()).filter(|&at| code.instructions[at].kind == Kind::Copy);
        let is_merge = |&copy: &usize| {
            code.instructions[copy].written().any(|cell| {
                spans[cell.index()].first().is_some_and(|span| span.content == CHANGING)
            })
        };
        // A merged value has several copies, of which some are in loops; so it goes first.
        let (merges, others): (Vec<_>, Vec<_>) = copies.partition(is_merge);
        for copy in merges.into_iter().chain(others) {
            if let Some(overlay) = self.overlay_for(code, &code.instructions[copy], spans) {
                code.unite_precisions(overlay.into, overlay.from);
                self.apply(&overlay, spans);
            }
        }
    }

    /// The lane that stands for all that were laid over one another.
    #[inline]
    pub fn find(&mut self, mut cell: Cell) -> Cell {
        while self.parents[cell.index()] != cell {
            let above = self.parents[self.parents[cell.index()].index()];
            // Halving the path keeps later searches short.
            self.parents[cell.index()] = above;
            cell = above;
        }
        cell
    }

    /// The overlay after which `copy` does nothing, if there is one.
    fn overlay_for<O: Opcode>(
        &mut self,
        code: &Code<O>,
        copy: &Instruction<O>,
        spans: &[Spans],
    ) -> Option<Overlay> {
        let source = code.sources(copy)[0];
        let (Home::Temp(written), Home::Temp(read)) = (copy.destination.home, source.home) else {
            return None;
        };
        let mut overlay = Overlay::default();
        for lane in lanes_of(copy.destination.mask) {
            let mut to = self.find(Cell::new(written, lane));
            let mut from = self.find(Cell::new(read, source.lanes[lane] as usize));
            // A pinned temporary only ever moves onto another pinned one.
            if code.pinned[from.temp() as usize] {
                std::mem::swap(&mut to, &mut from);
            }
            let is_repeated =
                overlay.targets[from.lane()].is_some() || overlay.taken & (1 << to.lane()) != 0;
            if to.temp() == from.temp()
                || is_repeated
                || interfere(&spans[to.index()], &spans[from.index()])
            {
                return None;
            }
            overlay.targets[from.lane()] = Some(to.lane());
            overlay.taken |= 1 << to.lane();
            overlay.into = to.temp();
            overlay.from = from.temp();
        }
        let is_pinned = code.pinned[overlay.from as usize];
        overlay.completed(is_pinned, spans)
    }

    fn apply(&mut self, overlay: &Overlay, spans: &mut [Spans]) {
        for (lane, target) in overlay.targets.into_iter().enumerate() {
            let Some(target) = target else { continue };
            let from = Cell::new(overlay.from, lane);
            let to = Cell::new(overlay.into, target);
            let moved = std::mem::take(&mut spans[from.index()]);
            unite(&mut spans[to.index()], moved);
            self.parents[from.index()] = to;
        }
    }
}
