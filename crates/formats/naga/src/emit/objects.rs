//! Local, constant and group-shared arrays.

use super::narrow::{widened, widened_bits};
use super::values::{literal_of, scalar_of};
use super::{Emit, Expr, NOWHERE};
use dxshift_interface::Result;
use dxshift_ir::{Flags, Inst, Object, Op, Space, Type, Value};
use naga::{AddressSpace, BinaryOperator, Expression, Handle, MathFunction, TypeInner};

/// The most elements that browsers take in one array.
const WGSL_ELEMENTS: u32 = 32767;

/// A declared array.
#[derive(Clone, Copy)]
pub(super) struct Array {
    pointer: Expr,
    /// The type of its elements, which is an integer if a table holds floats that have no literal.
    held: Type,
}

impl Emit<'_> {
    fn array(&mut self, index: usize) -> Result<Array> {
        if let Some(array) = self.objects[index] {
            return Ok(array);
        }
        let object = &self.module.objects[index];
        let mut held = object.element;
        let name = if object.name.is_empty() { "array" } else { &object.name };
        self.need(
            matches!(object.space, Space::Local | Space::Constant | Space::Shared),
            "ray queries or payloads",
        )?;
        self.need(
            object.length <= WGSL_ELEMENTS || !self.is_wgsl(),
            format_args!("arrays of {} elements", object.length),
        )?;
        if object.data.iter().any(|&bits| literal_of(held.scalar(), bits).is_none()) {
            held = held.with_scalar(widened(held.scalar()).as_integer());
        }
        self.check_type(held)?;
        let is_atomic = self.atomic_objects.contains(&index);
        self.need(!is_atomic || held == Type::I32, format_args!("atomics on {held}"))?;
        let element = if is_atomic {
            self.insert_type(TypeInner::Atomic(naga::Scalar::U32))
        } else {
            self.ty(held)
        };
        // A vector of three lanes takes the room of four.
        let stride =
            u32::from(scalar_of(held.scalar()).width) * held.lanes().next_power_of_two() as u32;
        let ty = self.array_type(element, Some(object.length), stride);
        let pointer = match object.space {
            Space::Local => self.variable(name, ty, None),
            Space::Shared => self.global(name, AddressSpace::WorkGroup, None, ty, None),
            _ => {
                let init = self.table(object, held, ty);
                self.global(name, AddressSpace::Private, None, ty, Some(init))
            }
        };
        Ok(*self.objects[index].insert(Array { pointer, held }))
    }

    fn table(&mut self, object: &Object, held: Type, ty: Handle<naga::Type>) -> Expr {
        let element = self.ty(held);
        let stored = widened(held.scalar());
        let all = &mut self.out.module.global_expressions;
        let row = |row: &[u64]| {
            let literals = row.iter().filter_map(|&bits| {
                literal_of(stored, widened_bits(object.element.scalar(), bits))
            });
            let components: Vec<_> =
                literals.map(|literal| all.append(Expression::Literal(literal), NOWHERE)).collect();
            if let [scalar] = components[..] {
                scalar
            } else {
                all.append(Expression::Compose { ty: element, components }, NOWHERE)
            }
        };
        let components = object.data.chunks(held.lanes()).map(row).collect();
        all.append(Expression::Compose { ty, components }, NOWHERE)
    }

    /// The element of an array of `length`, and whether it exists, unless that is certain.
    pub(super) fn element(
        &mut self,
        base: Expr,
        index: Value,
        length: u32,
    ) -> (Expr, Option<Expr>) {
        if let Some(index) = self.function.splat_bits(index).filter(|&index| index < length.into())
        {
            return (self.member(base, index as usize), None);
        }
        let index = self.value(index);
        let last = self.uint(length.saturating_sub(1));
        let exists = self.binary(BinaryOperator::LessEqual, index, last);
        let index = self.math(MathFunction::Min, &[index, last]);
        (self.add(Expression::Access { base, index }), Some(exists))
    }

    /// [`element`](Self::element) for an access to an array of the module.
    fn accessed_element(&mut self, base: Expr, inst: &Inst) -> (Expr, Option<Expr>) {
        let index = inst.as_object_access().index;
        if inst.flags().contains(Flags::INSIDE) {
            let index = self.value(index);
            return (self.add(Expression::Access { base, index }), None);
        }
        self.element(base, index, self.module.objects[inst.object()].length)
    }

    pub(super) fn or_zero(&mut self, exists: Option<Expr>, value: Expr, ty: Type) -> Expr {
        let Some(exists) = exists else { return value };
        let zero = self.constant(ty, 0);
        self.select(exists, value, zero)
    }

    /// A `Load` or an `Atomic`.
    pub(super) fn read_object(&mut self, inst: &Inst) -> Result<Expr> {
        let access = inst.as_object_access();
        let Array { pointer, held } = self.array(inst.object())?;
        let object = &self.module.objects[inst.object()];
        let (pointer, exists) = self.accessed_element(pointer, inst);
        if inst.op == Op::Atomic {
            return self.atomic(inst, exists, pointer, access.value, access.comparand);
        }
        let mut value = self.load(pointer);
        // Only a table promises what it reads past its end.
        if object.space == Space::Constant {
            value = self.or_zero(exists, value, held);
        }
        Ok(self.retype(value, scalar_of(held.scalar()), scalar_of(inst.ty.scalar()), held.lanes()))
    }

    pub(super) fn store_object(&mut self, inst: &Inst) -> Result<()> {
        let access = inst.as_object_access();
        let Array { pointer, held } = self.array(inst.object())?;
        let (pointer, exists) = self.accessed_element(pointer, inst);
        let value = self.value(access.value);
        let lanes = self.function[access.value].ty.lanes();
        self.when(exists, |emit| {
            emit.store_lanes(pointer, held.lanes(), inst.first_lane(), value, lanes)
        });
        Ok(())
    }
}
