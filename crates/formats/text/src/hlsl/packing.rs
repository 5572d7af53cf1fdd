//! Finds declarations with which HLSL's compiler puts each varying back where it was.
//!
//! HLSL cannot name a register. What can be chosen is the order of the members, which of them form
//! an array or a matrix, the interpolation of those that state none, and fillers. A search tries
//! these against the compiler's rules.

use super::target::Target;
use dxshift_interface::packing::{DxcPacker, FxcPacker, Part, Place};
use dxshift_interface::{Interface, Interpolation, Side, Stage, SystemValue, Varying};

/// Declarations that one search may try. Those of real shaders take about as many as they have
/// members.
const ATTEMPTS: usize = 4096;

/// The modes that tell registers apart without making a shader run for each sample.
const FREE_MODES: [Interpolation; 5] = [
    Interpolation::Linear,
    Interpolation::Constant,
    Interpolation::LinearCentroid,
    Interpolation::NoPerspective,
    Interpolation::NoPerspectiveCentroid,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Single,
    Array,
    Matrix,
}

/// One member of a signature's struct.
#[derive(Clone)]
pub(super) enum Member {
    /// The places of its rows in the signature, its interpolation, and its lanes, which may be more
    /// than theirs.
    Varyings { rows: Vec<usize>, shape: Shape, mode: Interpolation, lanes: usize },
    /// Four floats that keep this register empty.
    Filler(usize),
}

#[derive(Clone)]
enum Packer {
    Fxc(FxcPacker),
    Dxc(Box<DxcPacker>),
}

impl Packer {
    /// Declares `count` rows like `first`, and gives the place of the first if the others follow
    /// it.
    fn place(&mut self, first: &Varying, count: usize, shape: Shape) -> Option<Place> {
        let packer = match self {
            Self::Dxc(packer) => return packer.place(first, count),
            Self::Fxc(packer) => packer,
        };
        let (head, rest) = match shape {
            Shape::Array => (Part::InArray, Part::InArray),
            _ => (Part::FirstOfRows(count), Part::LaterRow),
        };
        let start = packer.place(first, head)?;
        for step in 1..count {
            if packer.place(first, rest)? != (Place { register: start.register + step, ..start }) {
                return None;
            }
        }
        Some(start)
    }
}

pub(super) fn is_factor(varying: &Varying) -> bool {
    matches!(varying.system_value, Some(SystemValue::TessFactor | SystemValue::InsideTessFactor))
}

/// What a search may do beyond ordering the members. Either changes the signature, but moves
/// nothing in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freedom {
    None,
    /// It adds fillers.
    Fill,
    /// It also widens each varying over the empty lanes after it.
    FillAndWiden,
}

struct Search<'a> {
    signature: &'a [Varying],
    stage: Stage,
    side: Side,
    freedom: Freedom,
    attempts: usize,
    found: Vec<Member>,
}

/// The members for these places of a signature, all of which have registers, or `None` if no
/// declaration keeps them.
pub(super) fn arrange(
    target: Target,
    interface: &Interface,
    side: Side,
    places: &[usize],
) -> Option<Vec<Member>> {
    let stage = interface.stage;
    let packer = if target.is_for_dxc() {
        Packer::Dxc(Box::new(DxcPacker::new(stage, side)))
    } else {
        Packer::Fxc(FxcPacker::new(stage, side))
    };
    [Freedom::None, Freedom::Fill, Freedom::FillAndWiden].into_iter().find_map(|freedom| {
        let signature = interface.signature(side);
        let mut search = Search { signature, stage, side, freedom, attempts: 0, found: Vec::new() };
        search.declare_rest(&packer, places).then_some(search.found)
    })
}

impl Search<'_> {
    /// Adds members for `left` to those found. If there are none that fit, it gives false and adds
    /// nothing.
    fn declare_rest(&mut self, packer: &Packer, left: &[usize]) -> bool {
        if left.is_empty() {
            return true;
        }
        let mut can_go_on = false;
        for &first in left {
            for (rows, shape) in self.forms(first, left) {
                for mode in self.modes(first) {
                    self.attempts += 1;
                    let mut after = packer.clone();
                    let lanes = self.lanes(first);
                    let own = &self.signature[first];
                    let mut declared = own.clone();
                    declared.interpolation = mode;
                    declared.mask = (1 << lanes) - 1;
                    let wanted = own.register.map(|register| Place {
                        register: register as usize,
                        lane: own.first_lane(),
                    });
                    if after.place(&declared, rows.len(), shape) != wanted {
                        continue;
                    }
                    can_go_on = true;
                    let rest: Vec<_> =
                        left.iter().copied().filter(|place| !rows.contains(place)).collect();
                    if self.go_on(
                        Member::Varyings { rows: rows.clone(), shape, mode, lanes },
                        &after,
                        &rest,
                    ) {
                        return true;
                    }
                    if self.attempts > ATTEMPTS {
                        return false;
                    }
                }
            }
        }
        !can_go_on && self.freedom != Freedom::None && self.fill(packer, left)
    }

    fn go_on(&mut self, member: Member, packer: &Packer, left: &[usize]) -> bool {
        self.found.push(member);
        let is_complete = self.declare_rest(packer, left);
        if !is_complete {
            self.found.pop();
        }
        is_complete
    }

    /// Fills the next empty register, unless a varying belongs there or none comes after it.
    fn fill(&mut self, packer: &Packer, left: &[usize]) -> bool {
        let mut after = packer.clone();
        let filler = Varying::default().with_mask(0b1111).with_interpolation(Interpolation::Linear);
        let Some(Place { register, .. }) = after.place(&filler, 1, Shape::Single) else {
            return false;
        };
        let registers = || {
            left.iter().filter_map(|&place| self.signature[place].register).map(|it| it as usize)
        };
        let is_gap = registers().all(|it| it != register) && registers().any(|it| it > register);
        is_gap
            && register < dxshift_interface::limits::REGISTERS
            && self.go_on(Member::Filler(register), &after, left)
    }

    /// The ways to declare a member that starts with `first`, the most natural first.
    fn forms(&self, first: usize, left: &[usize]) -> Vec<(Vec<usize>, Shape)> {
        let own = &self.signature[first];
        let mut rows = vec![first];
        while let Some(&next) = left.iter().find(|&&next| self.follows(rows[rows.len() - 1], next))
        {
            rows.push(next);
        }
        if is_factor(own) {
            // The factors of one kind are one member.
            return match (own.index, rows.len()) {
                (0, 1) => vec![(rows.clone(), Shape::Array), (rows, Shape::Single)],
                (0, _) => vec![(rows, Shape::Array)],
                _ => Vec::new(),
            };
        }
        let mut forms = Vec::new();
        if own.lanes() < 4 {
            for count in (2..=rows.len()).rev() {
                forms.push((rows[..count].to_vec(), Shape::Array));
                if count <= 4 && own.system_value.is_none() {
                    forms.push((rows[..count].to_vec(), Shape::Matrix));
                }
            }
        }
        forms.push((vec![first], Shape::Single));
        if own.system_value.is_none() && own.lanes() < 4 {
            // In FXC an array of one starts a register of its own.
            forms.push((vec![first], Shape::Array));
        }
        forms
    }

    /// Whether `next` can be the row after `last` in an array.
    fn follows(&self, last: usize, next: usize) -> bool {
        let last = &self.signature[last];
        let next = &self.signature[next];
        let form = |it: &Varying| {
            (it.mask, it.component, it.min_precision, it.interpolation, it.system_value)
        };
        next.register.is_some_and(|register| last.register == register.checked_sub(1))
            && next.has_semantic(&last.semantic, last.index.wrapping_add(1))
            && form(last) == form(next)
    }

    fn modes(&self, place: usize) -> Vec<Interpolation> {
        let own = &self.signature[place];
        let is_stated = own.interpolation != Interpolation::Undefined;
        match own.system_value {
            _ if !own.component.is_float() => vec![Interpolation::Constant],
            // Only in a pixel shader's input does a mode change a result.
            _ if is_stated && (self.stage, self.side) == (Stage::Pixel, Side::Input) => {
                vec![own.interpolation]
            }
            None if self.side != Side::Patch => {
                let stated = is_stated.then_some(own.interpolation);
                stated
                    .into_iter()
                    .chain(FREE_MODES.into_iter().filter(|&mode| Some(mode) != stated))
                    .collect()
            }
            _ if is_stated => vec![own.interpolation],
            _ => vec![Interpolation::Linear],
        }
    }

    fn lanes(&self, place: usize) -> usize {
        let own = &self.signature[place];
        if self.freedom != Freedom::FillAndWiden || own.system_value.is_some() {
            return own.lanes();
        }
        let neighbours = self
            .signature
            .iter()
            .filter(|it| (it.register, it.stream) == (own.register, own.stream));
        let next =
            neighbours.map(Varying::first_lane).filter(|&lane| lane > own.first_lane()).min();
        next.unwrap_or(4) - own.first_lane()
    }
}
