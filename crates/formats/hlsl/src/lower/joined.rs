//! Constructors that are written to, as in `float4(a, b) = value`.

use super::place::{Access, Place, Root};
use super::{Lower, Parts};
use crate::fault::Result;
use crate::tree::List;
use crate::types::{Base, Type};
use dxshift_ir::Lane;

/// The type of the numbers at a place. The checker lets only numbers be joined.
fn base_at(place: Place) -> Base {
    place.ty.numeric().map_or(Base::Float, |numeric| numeric.base)
}

impl Lower<'_> {
    pub(super) fn join(&mut self, operands: List, ty: Type) -> Result<Place> {
        let mut numbers = Vec::new();
        for &operand in self.program.operands(operands) {
            let place = self.place(operand, Access::Write)?;
            let components = 0..self.types.components(place.ty);
            numbers.extend(
                components.map(|index| place.pick(base_at(place).into(), [index].into_iter())),
            );
        }
        let first = self.t.joined.len() as u32;
        self.t.joined.extend(numbers);
        Ok(Place::new(Root::Joined(first), ty, None))
    }

    #[cold]
    pub(super) fn load_joined(&mut self, first: u32, place: Place) -> Result<Parts> {
        let mut parts = Parts::new();
        for position in place.positions(self.types.components(place.ty)) {
            let number = self.t.joined[first as usize + position];
            let own = self.load(number)?;
            parts.extend(self.convert(own, number.ty, base_at(place).into())?);
        }
        Ok(parts)
    }

    #[cold]
    pub(super) fn store_joined(&mut self, first: u32, place: Place, parts: &[Lane]) -> Result<()> {
        for (position, &lane) in place.positions(parts.len()).zip(parts) {
            let number = self.t.joined[first as usize + position];
            let own = self.convert(Parts::from_slice(&[lane]), base_at(place).into(), number.ty)?;
            self.store(number, &own)?;
        }
        Ok(())
    }
}
