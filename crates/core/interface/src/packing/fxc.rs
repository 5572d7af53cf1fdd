//! FXC's packing. An element goes as far to the left as a register that it may share allows.

use super::Place;
use crate::{Interpolation, Side, Stage, SystemValue, Varying};
use std::ops::Range;

/// What an element is a part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// It starts this many rows that stay together: more than one for a matrix.
    FirstOfRows(usize),
    /// It is a later row of a matrix.
    LaterRow,
    /// It is in an array, each of whose rows gets a new register.
    InArray,
}

/// The groups of semantics that decide what shares a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Plain,
    Distance,
    Factor,
    System,
    /// What a geometry shader writes in place of the rasterizer.
    Generated,
    /// What must come after all other inputs of a pixel shader.
    Last,
}

impl Class {
    fn of(varying: &Varying, stage: Stage) -> Self {
        use SystemValue::*;
        match varying.system_value {
            // It is packed as a system value even where it is only passed on.
            None if varying.semantic.eq_ignore_ascii_case(InstanceId.name()) => Self::System,
            None => Self::Plain,
            Some(ClipDistance | CullDistance) => Self::Distance,
            Some(TessFactor | InsideTessFactor) => Self::Factor,
            Some(PrimitiveId | IsFrontFace) if stage == Stage::Geometry => Self::Generated,
            Some(IsFrontFace | SampleIndex) => Self::Last,
            Some(_) => Self::System,
        }
    }

    /// Whether it may stand to the right of `other` in a register.
    fn may_follow(self, other: Self) -> bool {
        match self {
            Self::Plain => matches!(other, Self::Plain | Self::Factor),
            Self::Factor => other == Self::Plain,
            Self::System => matches!(other, Self::Plain | Self::System | Self::Generated),
            Self::Distance | Self::Generated | Self::Last => other == self,
        }
    }
}

/// What a register holds so far.
#[derive(Clone, Copy, Debug, Default)]
struct Row {
    mode: Interpolation,
    /// The class in each lane that is taken. A matrix may leave a gap before its lanes.
    classes: [Option<Class>; 4],
}

impl Row {
    fn has_room(&self, lanes: Range<usize>, class: Class) -> bool {
        self.classes.iter().enumerate().all(|(lane, other)| match *other {
            None => true,
            Some(other) if lane < lanes.start => class.may_follow(other),
            Some(other) => lane >= lanes.end && other.may_follow(class),
        })
    }
}

/// The registers of one signature, or of one stream of it.
#[derive(Clone, Debug)]
pub struct FxcPacker {
    stage: Stage,
    side: Side,
    shares_registers: bool,
    rows: Vec<Row>,
    /// The place of the element before.
    previous: Place,
}

impl FxcPacker {
    /// An empty signature of Shader Model 4 or 5.
    pub fn new(stage: Stage, side: Side) -> Self {
        let shares_registers = (stage, side) != (Stage::Vertex, Side::Input);
        Self {
            stage,
            side,
            shares_registers,
            rows: Vec::new(),
            previous: Place { register: 0, lane: 0 },
        }
    }

    /// One of Direct3D 9, where each element has a register to itself.
    pub fn without_sharing(stage: Stage, side: Side) -> Self {
        Self { shares_registers: false, ..Self::new(stage, side) }
    }

    /// Places the next element. It gives `None` for an input that comes after one that must be
    /// last.
    pub fn place(&mut self, varying: &Varying, part: Part) -> Option<Place> {
        let class = Class::of(varying, self.stage);
        let mode =
            if self.side == Side::Patch { Interpolation::Undefined } else { varying.interpolation };
        let lanes = varying.lanes();
        let Place { register, lane } = match part {
            Part::FirstOfRows(count) => self.shared_place(count, lanes, class, mode),
            Part::LaterRow => Some(Place { register: self.previous.register + 1, ..self.previous }),
            Part::InArray => None,
        }
        .unwrap_or(Place { register: self.rows.len(), lane: 0 });
        let is_too_late =
            self.rows[..register].iter().any(|row| row.classes.contains(&Some(Class::Last)));
        if self.stage == Stage::Pixel
            && self.shares_registers
            && class != Class::Last
            && is_too_late
        {
            return None;
        }
        if register == self.rows.len() {
            self.rows.push(Row { mode, ..Row::default() });
        }
        self.rows[register].classes[lane..lane + lanes].fill(Some(class));
        self.previous = Place { register, lane };
        Some(self.previous)
    }

    /// Room for `count` rows in the registers that are there.
    fn shared_place(
        &self,
        count: usize,
        lanes: usize,
        class: Class,
        mode: Interpolation,
    ) -> Option<Place> {
        if !self.shares_registers {
            return None;
        }
        (0..=4 - lanes).find_map(|lane| {
            let fits = |row: &Row| row.mode == mode && row.has_room(lane..lane + lanes, class);
            let register = self.rows.windows(count).position(|run| run.iter().all(fits))?;
            Some(Place { register, lane })
        })
    }
}
