//! Packs the lanes of temporaries into registers, by a linear scan (Poletto and Sarkar, 1999).

use crate::liveness::Spans;
use crate::{Cell, Code, Opcode};
use dxshift_interface::lanes_of;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// So many registers are searched for each temporary. A later one is filled once, and used again
/// when it is empty.
const SEARCHED: usize = 128;

#[derive(Default)]
pub(crate) struct Allocator {
    places: Vec<Cell>,
    /// Each temporary that is in use, after the time at which it starts.
    order: Vec<(u32, u32)>,
    /// For each lane of each register, the time from which it is free.
    registers: Vec<[u32; 4]>,
    /// Of those that are not searched: the one that is being filled, and the others by the time
    /// when they are empty.
    filling: Option<u32>,
    filled: BinaryHeap<Reverse<(u32, u32)>>,
}

/// When a lane of a temporary is first and last live, and its number.
type Need = (u32, u32, usize);

/// The lane of a register for each need. Those are in order of their starts, so any free lane is as
/// good as another.
#[inline]
fn fit(register: &[u32; 4], needs: &[Need], is_pinned: bool) -> Option<[usize; 4]> {
    let (mut lanes, mut taken) = ([0; 4], 0);
    for (&(start, _, own), chosen) in needs.iter().zip(&mut lanes) {
        let free = (0..4).fold(0_u8, |free, lane| free | u8::from(register[lane] <= start) << lane)
            & !taken;
        *chosen = lanes_of(if is_pinned { free & 1 << own } else { free }).next()?;
        taken |= 1 << *chosen;
    }
    Some(lanes)
}

impl Allocator {
    /// Gives the number of registers, or one more than `most`.
    pub fn run<O: Opcode>(&mut self, code: &Code<O>, spans: &[Spans], most: u32) -> u32 {
        crate::refill(&mut self.places, spans.len(), Cell::default());
        self.registers.clear();
        self.order.clear();
        self.filling = None;
        self.filled.clear();
        let temps = spans.as_chunks::<4>().0;
        let start_of =
            |lanes: &[Spans; 4]| lanes.iter().filter_map(|spans| Some(spans.first()?.start)).min();
        self.order.extend(
            temps.iter().zip(0..).filter_map(|(lanes, temp)| Some((start_of(lanes)?, temp))),
        );
        // They are nearly in order already.
        self.order.sort();
        for index in 0..self.order.len() {
            let temp = self.order[index].1;
            let (mut needs, mut count, is_pinned) = ([(0, 0, 0); 4], 0, code.pinned[temp as usize]);
            for (lane, spans) in temps[temp as usize].iter().enumerate() {
                if let (Some(first), Some(last)) = (spans.first(), spans.last()) {
                    (needs[count], count) = ((first.start, last.end, lane), count + 1);
                }
            }
            let needs = &mut needs[..count];
            needs.sort_unstable_by_key(|&(start, _, lane)| (start, lane));
            let latest = needs[count - 1].0;
            let has_room = |(free, _): &(&[u32; 4], u32)| {
                free.iter().filter(|&&from| from <= latest).count() >= count
            };
            let found = self
                .registers
                .iter()
                .zip(0..SEARCHED as u32)
                .chain(self.filling.map(|number| (&self.registers[number as usize], number)))
                .filter(has_room)
                .find_map(|(free, number)| Some((number, fit(free, needs, is_pinned)?)));
            let (number, lanes) = found.unwrap_or_else(|| {
                (
                    self.empty_register(needs[0].0),
                    fit(&[0; 4], needs, is_pinned).unwrap_or_default(),
                )
            });
            if number >= most {
                break;
            }
            for (&(_, end, own), lane) in needs.iter().zip(lanes) {
                self.registers[number as usize][lane] = end;
                self.places[Cell::new(temp, own).index()] = Cell::new(number, lane);
            }
        }
        self.registers.len() as u32
    }

    /// A register of which no lane is in use from `time` on.
    fn empty_register(&mut self, time: u32) -> u32 {
        let end_of = |number: u32| self.registers[number as usize].into_iter().fold(0, u32::max);
        self.filled.extend(self.filling.map(|number| Reverse((end_of(number), number))));
        let is_empty = self.filled.peek().is_some_and(|&Reverse((end, _))| end <= time);
        let number = match is_empty.then(|| self.filled.pop()).flatten() {
            Some(Reverse((_, number))) => number,
            None => {
                self.registers.push([0; 4]);
                self.registers.len() as u32 - 1
            }
        };
        self.filling = Some(number).filter(|&number| number as usize >= SEARCHED);
        number
    }

    #[inline]
    pub fn place(&self, cell: Cell) -> Cell {
        self.places[cell.index()]
    }
}
