//! Packs the lanes of temporaries into registers, by a linear scan (Poletto and Sarkar, 1999).

use crate::liveness::Spans;
use crate::{Cell, Code, Home, Opcode};
use dxshift_interface::{MinPrecision, lanes_of};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// So many registers are searched for each temporary. A later one is filled once, and used again
/// when it is empty.
const SEARCHED: usize = 128;

#[derive(Default)]
pub(crate) struct Allocator {
    /// For each lane of each temporary, the lane of a register that it was given.
    places: Vec<Cell>,
    /// Each temporary that is in use, after the time at which it starts.
    order: Vec<(u32, u32)>,
    /// The minimum precision of each register, which it has for the whole function.
    pub precisions: Vec<Option<MinPrecision>>,
    /// For each lane of each register of the current precision, the time from which it is free.
    registers: Vec<[u32; 4]>,
    /// Of those that are not searched: the one that is being filled, and the others by the time
    /// when they are empty.
    filling: Option<u32>,
    filled: BinaryHeap<Reverse<(u32, u32)>>,
}

/// When a lane of a temporary is first and last live.
#[derive(Clone, Copy, Default)]
struct Need {
    start: u32,
    end: u32,
    lane: usize,
}

/// The lane of a register for each need. Those are in order of their starts, so any free lane is as
/// good as another.
#[inline]
fn fit(register: &[u32; 4], needs: &[Need], is_pinned: bool) -> Option<[usize; 4]> {
    let mut lanes = [0; 4];
    let mut taken = 0;
    for (need, chosen) in needs.iter().zip(&mut lanes) {
        let mut free = crate::mask_where(|lane| register[lane] <= need.start) & !taken;
        if is_pinned {
            free &= 1 << need.lane;
        }
        *chosen = lanes_of(free).next()?;
        taken |= 1 << *chosen;
    }
    Some(lanes)
}

impl Allocator {
    /// Gives the number of registers, or any above `most`.
    pub fn run<O: Opcode>(&mut self, code: &Code<O>, spans: &[Spans], most: u32) -> u32 {
        crate::refill(&mut self.places, spans.len(), Cell::default());
        self.order.clear();
        self.precisions.clear();
        let (temps, _) = spans.as_chunks::<4>();
        let start_of =
            |lanes: &[Spans; 4]| lanes.iter().filter_map(|spans| Some(spans.first()?.start)).min();
        self.order.extend(
            temps.iter().zip(0..).filter_map(|(lanes, temp)| Some((start_of(lanes)?, temp))),
        );
        // They are nearly in order already.
        self.order.sort();
        let mut order = std::mem::take(&mut self.order);
        // Direct3D mixes no precisions in one register.
        let precision = |&(_, temp): &(u32, u32)| code.precision(Home::Temp(temp));
        if code.has_min_precision() {
            order.sort_by_key(|entry| precision(entry).map(|it| it as u32));
        }
        for alike in order.chunk_by(|a, b| precision(a) == precision(b)) {
            self.scan(code, temps, alike, most);
            self.precisions.extend(std::iter::repeat_n(precision(&alike[0]), self.registers.len()));
        }
        self.order = order;
        self.precisions.len() as u32
    }

    /// Gives these temporaries registers after those that are taken.
    fn scan<O: Opcode>(
        &mut self,
        code: &Code<O>,
        temps: &[[Spans; 4]],
        order: &[(u32, u32)],
        most: u32,
    ) {
        let taken = self.precisions.len() as u32;
        self.registers.clear();
        self.filling = None;
        self.filled.clear();
        for &(_, temp) in order {
            let is_pinned = code.pinned[temp as usize];
            let mut needs = [Need::default(); 4];
            let mut count = 0;
            for (lane, spans) in temps[temp as usize].iter().enumerate() {
                if let (Some(first), Some(last)) = (spans.first(), spans.last()) {
                    needs[count] = Need { start: first.start, end: last.end, lane };
                    count += 1;
                }
            }
            // A temporary is in `order` only if it has a span, so there is at least one need.
            let needs = &mut needs[..count];
            needs.sort_unstable_by_key(|need| (need.start, need.lane));
            let (number, lanes) = match self.search(needs, is_pinned) {
                Some(found) => found,
                None => {
                    // Any temporary fits an empty register.
                    let lanes = fit(&[0; 4], needs, is_pinned).unwrap_or_default();
                    (self.empty_register(needs[0].start), lanes)
                }
            };
            if taken + number >= most {
                break;
            }
            for (need, lane) in needs.iter().zip(lanes) {
                self.registers[number as usize][lane] = need.end;
                self.places[Cell::new(temp, need.lane).index()] = Cell::new(taken + number, lane);
            }
        }
    }

    /// The first register that has room for these needs, and its lane for each.
    #[inline]
    fn search(&self, needs: &[Need], is_pinned: bool) -> Option<(u32, [usize; 4])> {
        let latest = needs[needs.len() - 1].start;
        let has_room = |register: &[u32; 4]| {
            register.iter().filter(|&&free_from| free_from <= latest).count() >= needs.len()
        };
        let searched = self.registers.iter().zip(0..SEARCHED as u32);
        let filling = self.filling.map(|number| (&self.registers[number as usize], number));
        searched
            .chain(filling)
            .filter(|(register, _)| has_room(register))
            .find_map(|(register, number)| Some((number, fit(register, needs, is_pinned)?)))
    }

    /// A register of which no lane is in use from `time` on.
    fn empty_register(&mut self, time: u32) -> u32 {
        if let Some(number) = self.filling {
            let end = self.registers[number as usize].into_iter().fold(0, u32::max);
            self.filled.push(Reverse((end, number)));
        }
        let number = match self.filled.peek() {
            Some(&Reverse((end, number))) if end <= time => {
                self.filled.pop();
                number
            }
            _ => {
                self.registers.push([0; 4]);
                self.registers.len() as u32 - 1
            }
        };
        self.filling = (number as usize >= SEARCHED).then_some(number);
        number
    }

    #[inline]
    pub fn place(&self, cell: Cell) -> Cell {
        self.places[cell.index()]
    }
}
