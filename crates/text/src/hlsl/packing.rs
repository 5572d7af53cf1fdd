//! Foretells where HLSL's compilers put the members of a signature's struct.

use dxshift_interface::{Interpolation, Varying};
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

/// Whether each plain array, declared in this order, lands where it was: in the first registers that have
/// room and the same interpolation. System values follow rules of their own, and are taken on trust.
pub(super) fn lands_in_place(signature: &[Varying], groups: &[Vec<usize>]) -> bool {
    // The lanes that are taken, and what may join them.
    let mut rows = [(0_u8, None); REGISTERS];
    for group in groups {
        let first = &signature[group[0]];
        let Some(start) = first.register.map(|register| register as usize) else { continue };
        let mode = match first.interpolation {
            _ if !first.component.is_float() => Interpolation::Constant,
            Interpolation::Undefined => Interpolation::Linear,
            mode => mode,
        };
        let kind = first.system_value.is_none().then_some((mode, Scalar::from(first.component).bits()));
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
