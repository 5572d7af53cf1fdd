//! Indexing. A computed index becomes an address where the root has those, and a choice where not.

use super::place::{Access, Place, Root};
use super::{Lower, Parts};
use crate::fault::{At, Result, fail, require};
use crate::layout::ROW;
use crate::syntax::Operator;
use crate::tree::{ExpressionId, Node, Storage};
use crate::types::{Base, Type};
use dxshift_interface::{ResourceKind, Stage};
use dxshift_ir::{Flags, Lane, Object, Op, Scalar, Value};

/// An array of up to this many elements is read through comparisons, which leaves it in registers.
const COMPARED_ELEMENTS: u32 = 2;

impl Lower<'_> {
    pub(super) fn indexed(
        &mut self,
        base: ExpressionId,
        index: ExpressionId,
        ty: Type,
        access: Access,
        at: At,
    ) -> Result<Place> {
        // FXC evaluates the index first.
        let (position, sign) = self.position(index)?;
        let mut place = match self.types.object(self.program[base].ty) {
            None => self.place(base, access).map(|place| self.spilled(place))?,
            Some(object) => {
                let lane = self.expression(base)?[0];
                self.at = at;
                self.require_model(40, "the indexing of a resource")?;
                let handle = self.handle(lane)?;
                let root = match object.kind.view() {
                    Some(ResourceKind::StructuredBuffer) => {
                        Root::Buffer { handle, element: position }
                    }
                    _ => Root::Texel { handle, coordinate: position },
                };
                return Ok(Place::new(root, ty, None));
            }
        };
        self.locate(at, Base::Int);
        let length = match place.ty {
            Type::Numeric(it) => if it.is_matrix() { it.rows } else { it.columns }.into(),
            ty => self.types.array(ty).map_or(0, |it| it.length),
        };
        let mut whole = self.as_integer(position);
        let known = self.b.code().splat_bits(whole);
        if known.is_some_and(|known| length > 0 && known >= length.into()) {
            require!(
                self.tolerates_bad_index(index),
                at,
                IndexOutOfBounds,
                "array index out of bounds"
            );
            // As in FXC, a loop over an array ends with the array.
            let Some((exit, _)) = self.frame.open_ended.filter(|it| it.1 == self.frame.conditions)
            else {
                self.frame.has_overrun = true;
                return Ok(Place::new(Root::Nowhere, ty, None));
            };
            self.b.exit(exit);
            return Ok(match place.root {
                Root::Vertices { .. } => Place::new(Root::Nowhere, ty, None),
                _ => self.element(place, 0, ty),
            });
        }
        if place.root == Root::Uniform && self.types.is_interface(self.types.innermost(ty).0) {
            return Ok(self.slot(place, whole, ty));
        } else if let Root::Vertices { wiring, vertex: Value::NONE } = place.root {
            return Ok(Place::new(Root::Vertices { wiring, vertex: whole }, ty, None));
        } else if let Some(known) = known {
            return Ok(self.element(place, known as u32, ty));
        }
        if access == Access::Read
            && self.types.array(place.ty).is_some()
            && !(self.is_legacy() && self.profile.stage == Stage::Pixel)
        {
            if let Some(original) = self.original_of(place)? {
                place = original;
                whole = self.within_length(&mut place, whole, length);
            } else {
                place = self.as_table(place)?;
            }
        }
        if let Some(addressed) = self.address(place, [whole, position], length, ty) {
            return Ok(addressed);
        }
        if self.retry_for_index(place, length, access) {
            return Ok(self.element(place, 0, ty));
        }
        require!(
            !self.types.content(ty).has_objects,
            at,
            ComputedResourceIndex,
            "an index into resources or samplers must be a literal expression"
        );
        require!(
            access == Access::Read,
            at,
            Impossible,
            "array reference cannot be used as an l-value; not natively addressable"
        );
        self.choose_element(place, position, sign, length, ty)
    }

    /// The value of an index, and its type.
    fn position(&mut self, index: ExpressionId) -> Result<(Value, Base)> {
        // Direct3D 9 has no unsigned numbers, and its address register may be negative.
        if self.is_legacy()
            && let Node::Convert(float) = self.program[index].node
            && let Some(given) = self.program[float].ty.numeric()
            && given.base.is_float()
            && given.count() == 1
        {
            let parts = self.expression(float)?;
            self.locate(self.program[index].at, Base::Int);
            let parts = self.convert(parts, given.into(), Base::Int.into())?;
            return Ok((self.operand(&parts, Base::Int), Base::Int));
        }
        Ok((self.value(index)?, self.numeric(index).base))
    }

    /// Code that unrolling or inlining has made unreachable for this index may name any element.
    fn tolerates_bad_index(&self, index: ExpressionId) -> bool {
        !self.program[index].is_constant && self.frame.conditions > 0
    }

    pub(super) fn as_integer(&mut self, index: Value) -> Value {
        if !self.is_legacy() {
            return index;
        }
        // The number is whole already. Rounding it as the address register does costs nothing.
        let rounding = if self.model() < 20 { Op::Floor } else { Op::RoundEven };
        // In a state, MojoShader takes only a parameter itself as an index.
        let whole = if self.purpose == super::Purpose::State {
            index
        } else {
            self.b.unary(rounding, index)
        };
        self.b.convert(Op::FloatToSint, Flags::empty(), whole, Scalar::I32)
    }

    fn element(&self, mut place: Place, index: u32, ty: Type) -> Place {
        let count = self.types.components(ty) as u32;
        let Some(array) = self.types.array(place.ty) else {
            return place.pick(ty, (index * count) as usize..((index + 1) * count) as usize);
        };
        place.component = place.component.wrapping_add(index.wrapping_mul(count));
        place.offset = place.offset.wrapping_add(
            index.wrapping_mul(self.types.stride(array.element, self.packing(place.root))),
        );
        Place { ty: array.element, ..place }
    }

    /// What one step of a computed offset covers, in the root's packing.
    fn granule(&self, root: Root) -> Option<u32> {
        match root {
            Root::Memory(object) => Some(self.b.module.objects[object].element.lanes() as u32),
            Root::Uniform | Root::View(_)
                if !self.is_legacy() || self.profile.stage == Stage::Vertex =>
            {
                Some(ROW)
            }
            Root::Instance { .. } => Some(ROW),
            Root::Buffer { .. } | Root::Nowhere => Some(1),
            _ => None,
        }
    }

    fn address(
        &mut self,
        place: Place,
        [index, position]: [Value; 2],
        length: u32,
        ty: Type,
    ) -> Option<Place> {
        let first = self.element(place, 0, ty);
        let packing = self.packing(place.root);
        let steps = if self.types.content(ty).has_objects {
            let is_table = self.types.object(self.types.innermost(ty).0).is_some()
                && matches!(place.root, Root::Uniform);
            (is_table && self.model() >= 51).then(|| self.types.components(ty) as u32)?
        } else {
            let stride = match place.ty {
                Type::Numeric(whole) => {
                    let picks = place.picked(whole);
                    let count = self.types.components(ty);
                    let offset = |index| packing.offset_of(picks.of, picks.get(index));
                    let stride =
                        if length > 1 { offset(count).checked_sub(offset(0))? } else { 0 };
                    (count..whole.count())
                        .all(|index| offset(index) == offset(index - count) + stride)
                        .then_some(stride)?
                }
                _ => self.types.stride(first.ty, packing),
            };
            self.granule(place.root)
                .filter(|granule| stride.is_multiple_of(*granule))
                .map(|granule| stride / granule)?
        };

        let is_rounded = self.is_legacy() && self.b.code()[index].op == Op::FloatToSint;
        let mut dynamic = if is_rounded && matches!(place.root, Root::Uniform) && steps > 1 {
            // Only the last rounding is free.
            let product = self.scale(position, steps.into());
            self.as_integer(product)
        } else {
            self.b.binary_bits(Op::IMul, index, steps.into())
        };
        if place.dynamic.is_some() {
            dynamic = self.b.binary(Op::IAdd, place.dynamic, dynamic);
        }
        Some(Place { dynamic, ..first })
    }

    /// The same array as a constant table, if all of it is constant.
    fn as_table(&mut self, place: Place) -> Result<Place> {
        let key = match place.root {
            Root::Constants(start) => {
                Some((start + place.component, self.types.components(place.ty) as u32))
            }
            Root::Values(_) | Root::Variables(_) => None,
            _ => return Ok(place),
        };
        let Some(element) = self.memory_element(place.ty, false) else { return Ok(place) };
        let table = |object| Place::new(Root::Memory(object), place.ty, None);
        if let Some(&object) = key.and_then(|key| self.t.named_tables.get(&key)) {
            return Ok(table(object));
        }
        let as_stored = |lower: &Self, lane| {
            lower.b.known_bits(lane).map(|bits| bits & element.scalar().all_ones())
        };
        let parts = self.load(place)?;
        let Some(data) = parts
            .iter()
            .map(|&lane| as_stored(self, lane).filter(|_| lane != Lane::UNDEFINED))
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(place);
        };
        let name = place.owner.map_or("table", |owner| self.name(self.program[owner].name));
        let make = |key: &(_, Vec<u64>)| {
            self.b.declare_object(Object::table(name, element, key.1.clone()))
        };
        let object = *self.t.tables.entry((element, data)).or_insert_with_key(make);
        self.t.named_tables.extend(key.map(|key| (key, object)));
        Ok(table(object))
    }

    /// Asks for another attempt in which this index works, if there can be one.
    fn retry_for_index(&mut self, place: Place, length: u32, access: Access) -> bool {
        let content = self.types.content(place.ty);
        let owner =
            place.owner.filter(|_| !self.is_legacy() && !self.is_folding() && !content.has_objects);
        match (owner, place.root) {
            (Some(owner), Root::Memory(_)) if self.program[owner].storage == Storage::Shared => {
                self.t.marks.by_lane.insert(owner);
                true
            }
            (Some(owner), Root::Variables(_) | Root::Values(_))
                if place.ty.numeric().is_none()
                    && (access == Access::Write
                        || length > COMPARED_ELEMENTS && !self.is_input(place))
                    && self.memory_element(self.program[owner].ty, false).is_some() =>
            {
                self.mark_for_memory(owner, place);
                true
            }
            _ if access == Access::Write || content.has_objects => self.unroll_enclosing(true),
            _ => {
                (self.is_legacy()
                    || length <= 4
                        && self
                            .rolled
                            .last()
                            .is_some_and(|it| it.most.is_some_and(|count| count <= 4)))
                    && self.unroll_enclosing(false)
            }
        }
    }

    /// Whether an array starts with an input itself. Such an array is short, and its elements may
    /// be evaluated anew.
    fn is_input(&self, place: Place) -> bool {
        let Root::Values(start) = place.root else { return false };
        let first = self.t.values.get((start + place.component) as usize);
        self.profile.stage == Stage::Pixel
            && first.is_some_and(|lane| self.b.code()[lane.value()].op == Op::LoadVarying)
    }

    fn choose_element(
        &mut self,
        place: Place,
        index: Value,
        sign: Base,
        length: u32,
        ty: Type,
    ) -> Result<Place> {
        if length == 0 {
            fail!(self.at, IndexOutOfBounds, "an array without a length cannot be indexed here");
        }
        let mut chosen: Parts = self.load(self.element(place, 0, ty))?;
        for start in (1..length).step_by(4) {
            let numbers: Parts = (start..length.min(start + 4))
                .map(|number| self.literal(number.into(), sign))
                .collect();
            let indices = self.b.broadcast(index, numbers.len());
            let numbers = self.b.compose(&numbers);
            let tests = self.operate(Operator::Equal, Base::Int, indices, numbers)?;
            for (number, test) in (start..).zip(self.parts(tests)) {
                let mut candidate = self.load(self.element(place, number, ty))?;
                for (new, old) in candidate.iter_mut().zip(&mut chosen) {
                    // An element that was never written may have any value.
                    match (*new, *old) {
                        (Lane::UNDEFINED, _) => *new = *old,
                        (_, Lane::UNDEFINED) => *old = *new,
                        _ => {}
                    }
                }
                chosen = self.select(&[test], &candidate, &chosen, ty)?;
            }
        }
        Ok(self.hold(&chosen, ty, None))
    }
}
