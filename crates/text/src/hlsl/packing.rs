//! Foretells where HLSL's compilers put the members of a signature's struct.

use super::signature::is_factor;
use dxshift_interface::{Interpolation, Side, Varying};
use dxshift_ir::Scalar;

const REGISTERS: usize = 32;

/// Groups the varyings that can be the rows of one array, keeping the order of their first rows.
pub(super) fn arrays(signature: &[Varying], members: &[usize]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &at in members {
        let follows = |group: &&mut Vec<usize>| {
            let (last, own) = (&signature[group[group.len() - 1]], &signature[at]);
            let form = |it: &Varying| (it.mask, it.component, it.min_precision, it.interpolation, it.system_value);
            own.register.is_some_and(|register| last.register == register.checked_sub(1))
                && own.has_semantic(&last.semantic, last.index.wrapping_add(1))
                && form(last) == form(own)
                && own.lanes() < 4
        };
        match groups.iter_mut().find(follows) {
            Some(group) => group.push(at),
            None => groups.push(vec![at]),
        }
    }
    groups
}

/// How a group is declared.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shape {
    #[default]
    Single,
    Array,
    Matrix,
}

fn mode_of(varying: &Varying) -> Interpolation {
    match varying.interpolation {
        _ if !varying.component.is_float() => Interpolation::Constant,
        Interpolation::Undefined => Interpolation::Linear,
        mode => mode,
    }
}

/// The shapes with which FXC puts the groups where they were. It gives an array new registers, and anything else
/// the emptiest that have room and the same interpolation. Other system values than factors are taken on trust.
pub(super) fn shapes_for_fxc(signature: &[Varying], side: Side, groups: &[Vec<usize>]) -> Option<Vec<Shape>> {
    // The lanes that are taken, and the mode of what may join them.
    let mut rows: Vec<(usize, Option<Interpolation>)> = Vec::new();
    let shape_of = |group: &Vec<usize>| {
        let first = &signature[group[0]];
        let Some(start) = first.register.map(|register| register as usize) else { return Some(Shape::Single) };
        let mode = if side == Side::Patch { Interpolation::Linear } else { mode_of(first) };
        let mode = (first.system_value.is_none() || is_factor(first)).then_some(mode);
        let fits = |run: &[(usize, _)]| run.iter().all(|&row| row == (run[0].0, mode)) && run[0].0 + first.lanes() <= 4;
        let runs = rows.windows(group.len()).enumerate().filter(|(_, run)| mode.is_some() && fits(run));
        let joined = runs.map(|(row, run)| (run[0].0, row)).min();
        let is_new = (first.first_lane(), start) == (0, rows.len());
        let shape = match group.len() {
            1 if is_new && joined.is_none() || mode.is_none() && start < rows.len() => Shape::Single,
            _ if is_new => Shape::Array,
            _ if joined != Some((first.first_lane(), start)) => return None,
            1 => Shape::Single,
            ..=4 if first.system_value.is_none() => Shape::Matrix,
            _ => return None,
        };
        rows.resize(rows.len().max(start + group.len()), (0, None));
        rows[start..][..group.len()].fill((first.first_lane() + first.lanes(), mode));
        Some(shape)
    };
    groups.iter().map(shape_of).collect()
}

/// Whether each plain array, declared in this order, lands where it was with DXC: in the first registers that have
/// room and the same interpolation. System values follow rules of their own, and are taken on trust.
pub(super) fn lands_in_place(signature: &[Varying], groups: &[Vec<usize>]) -> bool {
    // The lanes that are taken, and what may join them.
    let mut rows = [(0_u8, None); REGISTERS];
    for group in groups {
        let first = &signature[group[0]];
        let Some(start) = first.register.map(|register| register as usize) else { continue };

        let kind = first.system_value.is_none().then_some((mode_of(first), Scalar::from(first.component).bits()));
        let fits = |&(row, mask): &(usize, u8)| {
            let is_open = |&(taken, other): &(u8, _)| taken & mask == 0 && (taken == 0 || other == kind);
            rows.get(row..row + group.len()).is_some_and(|rows| rows.iter().all(is_open))
        };
        let masks = || (0..=4 - first.lanes()).map(|lane| first.span() >> first.first_lane() << lane);
        let found = (0..REGISTERS).flat_map(|row| masks().map(move |mask| (row, mask))).find(fits);
        let Some(own) = rows.get_mut(start..start + group.len()) else { return false };
        let joins_system = own.iter().any(|&(taken, other)| taken != 0 && other.is_none());
        if kind.is_some() && !joins_system && found != Some((start, first.span())) {
            return false;
        }
        own.iter_mut().for_each(|row| *row = (row.0 | first.span(), kind.filter(|_| row.0 == 0 || row.1.is_some())));
    }
    let used = rows.iter().rposition(|row| row.0 != 0).unwrap_or(0);
    rows[..used].iter().all(|row| row.0 != 0)
}
