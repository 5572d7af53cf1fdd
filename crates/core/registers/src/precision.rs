//! Temporaries of minimum precision.
//!
//! The precision of a temporary is that of the instructions that write it. More is always right,
//! so wherever two precisions have to share a temporary, it gets the full one.

use crate::{Code, Home, Kind, Opcode, Source};
use dxshift_interface::{MinPrecision, lanes_of};

/// Each walk follows copies once round the loops. If more are needed, copies keep 32 bits.
const WALKS: usize = 8;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    struct Precisions: u8 {
        const FLOAT = 1;
        const SIGNED = 2;
        const UNSIGNED = 4;
    }
}

const PRECISIONS: [(Precisions, MinPrecision); 3] = [
    (Precisions::FLOAT, MinPrecision::Float16),
    (Precisions::SIGNED, MinPrecision::Sint16),
    (Precisions::UNSIGNED, MinPrecision::Uint16),
];

/// What is known of all that a register ever holds.
#[derive(Clone, Copy, PartialEq)]
struct Content {
    /// Those that hold it without loss.
    fitting: Precisions,
    /// Those in which some of it was computed.
    computed: Precisions,
}

impl Content {
    const NOTHING: Self = Self { fitting: Precisions::all(), computed: Precisions::empty() };

    fn of(precision: Option<MinPrecision>) -> Self {
        let found = PRECISIONS.iter().find(|(_, it)| Some(*it) == precision);
        let own = found.map_or(Precisions::empty(), |&(flag, _)| flag);
        Self { fitting: own, computed: own }
    }

    fn of_literal(bits: u32) -> Self {
        let magnitude = f32::from_bits(bits).abs();
        // A half has 13 bits less in its fraction.
        let is_half = (1.0 / 16384.0..=16384.0).contains(&magnitude) && bits.trailing_zeros() >= 13;
        let mut fitting = Precisions::empty();
        fitting.set(Precisions::FLOAT, is_half || bits == 0);
        fitting.set(Precisions::SIGNED, i16::try_from(bits as i32).is_ok());
        fitting.set(Precisions::UNSIGNED, u16::try_from(bits).is_ok());
        Self { fitting, ..Self::NOTHING }
    }

    fn join(self, other: Self) -> Self {
        Self { fitting: self.fitting & other.fitting, computed: self.computed | other.computed }
    }

    fn precision(self) -> Option<MinPrecision> {
        let shared = self.fitting & self.computed;
        PRECISIONS.iter().find(|(flag, _)| *flag == shared).map(|&(_, precision)| precision)
    }
}

impl<O: Opcode> Code<O> {
    /// Whether any temporary has a minimum precision.
    pub fn has_min_precision(&self) -> bool {
        self.precisions.iter().any(Option::is_some)
    }

    /// The minimum precision of a register.
    #[inline]
    pub fn precision(&self, home: Home) -> Option<MinPrecision> {
        match home {
            Home::Literal => None,
            Home::Temp(temp) => self.precisions.get(temp as usize).copied().flatten(),
            Home::Fixed(id) => self.fixed[id as usize].precision,
        }
    }

    /// Lets a temporary, and so the instruction that writes it, have only 16 bits.
    pub fn narrow(&mut self, temp: u32, precision: MinPrecision) {
        self.precisions.resize(self.pinned.len(), None);
        self.precisions[temp as usize] = Some(precision);
    }

    /// Makes a temporary have all its bits, as they will be read as they are.
    #[inline]
    pub fn keep_full(&mut self, home: Home) {
        if let Home::Temp(temp) = home {
            self.full.push(temp);
        }
    }

    /// Whether an instruction that writes `own` may write `other` instead.
    #[inline]
    pub(crate) fn is_precise_enough(&self, other: Home, own: Home) -> bool {
        self.precision(other).is_none_or(|precision| Some(precision) == self.precision(own))
    }

    /// Notes that `into` now holds the lanes of `from` too.
    #[inline]
    pub(crate) fn unite_precisions(&mut self, into: u32, from: u32) {
        if !self.is_precise_enough(Home::Temp(into), Home::Temp(from)) {
            self.precisions[into as usize] = None;
        }
    }

    /// Gives each temporary that only copies write the precision of what they copy.
    pub(crate) fn settle_precisions(&mut self) {
        if self.precisions.is_empty() {
            return;
        }
        self.precisions.resize(self.pinned.len(), None);
        let mut contents = vec![Content::NOTHING; self.pinned.len()];
        for &temp in &self.full {
            self.precisions[temp as usize] = None;
            contents[temp as usize] = Content::of(None);
        }
        for _ in 0..WALKS {
            if !self.spread(&mut contents) {
                self.precisions = contents.into_iter().map(Content::precision).collect();
                return;
            }
        }
    }

    /// Adds what each instruction writes to the contents, and says whether that changed any.
    fn spread(&self, contents: &mut [Content]) -> bool {
        let mut has_changed = false;
        for instruction in &self.instructions {
            if let Some(status) = instruction.status {
                contents[status.temp() as usize] = Content::of(None);
            }
            let home @ Home::Temp(temp) = instruction.destination.home else { continue };
            let written = if instruction.kind == Kind::Copy {
                self.content(&self.sources(instruction)[0], instruction.destination.mask, contents)
            } else {
                Content::of(self.precision(home))
            };
            let joined = contents[temp as usize].join(written);
            has_changed |= joined != contents[temp as usize];
            contents[temp as usize] = joined;
        }
        has_changed
    }

    fn content(&self, source: &Source, mask: u8, contents: &[Content]) -> Content {
        match source.home {
            Home::Literal => lanes_of(mask)
                .map(|lane| Content::of_literal(source.lanes[lane]))
                .fold(Content::NOTHING, Content::join),
            Home::Temp(temp) => contents[temp as usize],
            home => Content::of(self.precision(home)),
        }
    }
}
