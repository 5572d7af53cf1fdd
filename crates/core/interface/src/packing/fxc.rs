//! FXC's packing. It fills a register from the left, and picks the emptiest that an element may
//! share.

use super::Place;
use crate::{Interpolation, Side, Stage, SystemValue, Varying};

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
    lanes: usize,
    mode: Interpolation,
    /// The class in each lane that is taken.
    classes: [Option<Class>; 4],
}

/// The registers of one signature, or of one stream of it.
#[derive(Clone, Debug)]
pub struct FxcPacker {
    stage: Stage,
    side: Side,
    shares_registers: bool,
    rows: Vec<Row>,
    /// The register of the element before.
    previous: usize,
}

impl FxcPacker {
    /// An empty signature of Shader Model 4 or 5.
    pub fn new(stage: Stage, side: Side) -> Self {
        let shares_registers = (stage, side) != (Stage::Vertex, Side::Input);
        Self { stage, side, shares_registers, rows: Vec::new(), previous: 0 }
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
        let fits = |row: &Row| {
            let may_follow = row.classes.iter().flatten().all(|&other| class.may_follow(other));
            self.shares_registers
                && row.mode == mode
                && may_follow
                && row.lanes + varying.lanes() <= 4
        };
        let shared = match part {
            Part::FirstOfRows(count) => {
                let runs = self.rows.windows(count).enumerate();
                let free = runs.filter(|(_, run)| {
                    run.iter().all(|row| fits(row) && row.lanes == run[0].lanes)
                });
                free.min_by_key(|(_, run)| run[0].lanes).map(|(first, _)| first)
            }
            Part::LaterRow => {
                Some(self.previous + 1).filter(|&next| self.rows.get(next).is_some_and(fits))
            }
            Part::InArray => None,
        };
        let register = shared.unwrap_or(self.rows.len());
        let is_too_late =
            self.rows[..register].iter().any(|row| row.classes.contains(&Some(Class::Last)));
        if self.stage == Stage::Pixel
            && self.shares_registers
            && class != Class::Last
            && is_too_late
        {
            return None;
        }
        if shared.is_none() {
            self.rows.push(Row { mode, ..Row::default() });
        }
        self.previous = register;
        let row = &mut self.rows[register];
        let lane = row.lanes;
        row.lanes += varying.lanes();
        row.classes[lane] = Some(class);
        Some(Place { register, lane })
    }
}
