//! DXC's default packing, which `DXIL.rst` calls prefix-stable: each element takes the first place
//! that is allowed.

use super::Place;
use crate::limits::{DISTANCE_REGISTERS, REGISTERS};
use crate::system_values::Role;
use crate::{Interpolation, Side, Stage, Varying};
use std::ops::Range;

impl Role {
    /// Within a register, no element stands to the left of one with a lower rank.
    pub fn rank(self) -> u8 {
        match self {
            Self::Plain => 0,
            Self::Interpreted | Self::TessFactor | Self::Distance => 1,
            Self::Generated | Self::Unpacked | Self::Absent => 2,
        }
    }

    fn forbids_indexing(self) -> bool {
        matches!(self, Self::Interpreted | Self::Generated)
    }
}

/// Whether a register is in one array with the register above it, and with the one below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Ties {
    up: bool,
    down: bool,
}

impl Ties {
    fn of(row: usize, rows: &Range<usize>) -> Self {
        Self { up: row > rows.start, down: row + 1 < rows.end }
    }

    fn union(self, other: Self) -> Self {
        Self { up: self.up || other.up, down: self.down || other.down }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    roles: [Option<Role>; 4],
    /// The interpolation, and whether the numbers have 16 bits.
    kind: Option<(Interpolation, bool)>,
    ties: Ties,
    /// Whether a system value forbids further ties.
    is_settled: bool,
}

#[derive(Clone, Copy)]
struct Request {
    role: Role,
    kind: (Interpolation, bool),
    rows: usize,
    lanes: usize,
}

impl Row {
    fn accepts(&self, request: &Request, ties: Ties, lane: usize) -> bool {
        let role = request.role;
        let end = lane + request.lanes;
        let joined = self.ties.union(ties);
        let is_indexed = self.ties != Ties::default();
        let breaks_ties = role.forbids_indexing() && is_indexed
            || self.is_settled && joined != self.ties
            || role == Role::TessFactor && joined != ties;
        !breaks_ties
            && self.kind.is_none_or(|kind| kind == request.kind)
            && self.roles[lane..end].iter().all(Option::is_none)
            && self.roles[..lane].iter().flatten().all(|other| other.rank() <= role.rank())
            && self.roles[end..].iter().flatten().all(|other| other.rank() >= role.rank())
    }
}

/// Takes the first place among `rows` that is allowed, from the lane `first_lane` on.
fn take_first(rows: &mut [Row], request: &Request, first_lane: usize) -> Option<Place> {
    for register in 0..(rows.len() + 1).saturating_sub(request.rows) {
        let span = register..register + request.rows;
        let is_allowed = |&lane: &usize| {
            span.clone().all(|row| rows[row].accepts(request, Ties::of(row, &span), lane))
        };
        let Some(lane) = (first_lane..=4 - request.lanes).find(is_allowed) else { continue };
        for index in span.clone() {
            let row = &mut rows[index];
            row.roles[lane..lane + request.lanes].fill(Some(request.role));
            row.kind = Some(request.kind);
            row.ties = row.ties.union(Ties::of(index, &span));
            row.is_settled |= request.role.forbids_indexing() || request.role == Role::TessFactor;
        }
        return Some(Place { register, lane });
    }
    None
}

/// The registers of one signature, or of one stream of it.
#[derive(Clone, Debug)]
pub struct DxcPacker {
    stage: Stage,
    side: Side,
    rows: [Row; REGISTERS],
    /// Clip and cull distances share two registers, and nothing else joins them. These are those,
    /// and their numbers.
    distance_rows: [Row; DISTANCE_REGISTERS],
    distance_registers: [Option<usize>; DISTANCE_REGISTERS],
}

impl DxcPacker {
    /// An empty signature.
    pub fn new(stage: Stage, side: Side) -> Self {
        Self {
            stage,
            side,
            rows: [Row::default(); REGISTERS],
            distance_rows: Default::default(),
            distance_registers: [None; DISTANCE_REGISTERS],
        }
    }

    /// Places the next element: `rows` varyings like `first`. It gives `None` if there is no room.
    pub fn place(&mut self, first: &Varying, rows: usize) -> Option<Place> {
        let role =
            first.system_value.map_or(Role::Plain, |value| Role::of(self.stage, self.side, value));
        let mode =
            if self.side == Side::Patch { Interpolation::Undefined } else { first.interpolation };
        let request = Request {
            role,
            kind: (mode, first.component.bits() == 16),
            rows,
            lanes: first.lanes(),
        };
        match role {
            Role::Distance => self.place_distance(&request),
            // An array of factors takes the last lane, which leaves the others to plain values.
            Role::TessFactor if rows > 1 && request.lanes == 1 => {
                take_first(&mut self.rows, &request, 3)
            }
            _ => take_first(&mut self.rows, &request, 0),
        }
    }

    fn place_distance(&mut self, request: &Request) -> Option<Place> {
        let Place { register: first, lane } = take_first(&mut self.distance_rows, request, 0)?;
        for own in first..first + request.rows {
            if self.distance_registers[own].is_none() {
                let whole = Request { rows: 1, lanes: 4, ..*request };
                self.distance_registers[own] =
                    Some(take_first(&mut self.rows, &whole, 0)?.register);
            }
        }
        Some(Place { register: self.distance_registers[first]?, lane })
    }
}
