//! naga's types, as far as flattening needs them.

use super::Lift;
use dxshift_interface::{ComponentType, Result, bail};
use dxshift_ir::{Scalar, Type};
use naga::proc::IndexableLength;
use naga::{ArraySize, Handle, Module, ScalarKind, StructMember, TypeInner};

/// How many leaves a value of a type has, and how many cells a variable.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub leaves: u32,
    pub cells: u32,
}

/// The outermost level of a type that holds data.
#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Leaf(Type),
    Matrix {
        column: Type,
        columns: u32,
    },
    /// The length is 0 if only the buffer knows it.
    Array {
        element: Handle<naga::Type>,
        length: u32,
        stride: u32,
    },
    Struct(&'a [StructMember]),
}

/// The parts of a value that an index chooses among.
pub(super) struct Elements<'a> {
    pub form: Form<'a>,
    pub length: u32,
    /// The bytes from one to the next.
    pub stride: u32,
}

pub(super) fn scalar(scalar: naga::Scalar) -> Scalar {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => Scalar::Bool,
        (ScalarKind::Float | ScalarKind::AbstractFloat, 2) => Scalar::F16,
        (ScalarKind::Float | ScalarKind::AbstractFloat, 4) => Scalar::F32,
        (ScalarKind::Float | ScalarKind::AbstractFloat, _) => Scalar::F64,
        (_, 2) => Scalar::I16,
        (_, 4) => Scalar::I32,
        _ => Scalar::I64,
    }
}

pub(super) fn component(of: naga::Scalar) -> ComponentType {
    match (scalar(of), of.kind == ScalarKind::Sint) {
        (Scalar::F16, _) => ComponentType::Float16,
        (Scalar::F32, _) => ComponentType::Float32,
        (Scalar::F64, _) => ComponentType::Float64,
        (Scalar::I16, true) => ComponentType::Sint16,
        (Scalar::I16, false) => ComponentType::Uint16,
        (Scalar::I64, true) => ComponentType::Sint64,
        (Scalar::I64, false) => ComponentType::Uint64,
        (_, true) => ComponentType::Sint32,
        (_, false) => ComponentType::Uint32,
    }
}

pub(super) fn length(module: &Module, size: ArraySize) -> Option<u32> {
    match size.resolve(module.to_ctx()) {
        Ok(IndexableLength::Known(length)) => Some(length),
        _ => None,
    }
}

/// The size of each type. A type comes after its parts.
pub(super) fn sizes(module: &Module) -> Vec<Size> {
    let mut sizes: Vec<Size> = Vec::with_capacity(module.types.len());
    for (_, ty) in module.types.iter() {
        sizes.push(match ty.inner {
            TypeInner::Matrix { columns, .. } => Size { leaves: columns as u32, cells: 1 },
            TypeInner::Array { base, size, .. } => {
                let element = sizes[base.index()];
                Size {
                    leaves: element.leaves.saturating_mul(length(module, size).unwrap_or(0)),
                    ..element
                }
            }
            TypeInner::Struct { ref members, .. } => total(&sizes, members),
            _ => Size { leaves: 1, cells: 1 },
        });
    }
    sizes
}

pub(super) fn total(sizes: &[Size], members: &[StructMember]) -> Size {
    members.iter().map(|member| sizes[member.ty.index()]).fold(
        Size { leaves: 0, cells: 0 },
        |sum, size| Size {
            leaves: sum.leaves.saturating_add(size.leaves),
            cells: sum.cells.saturating_add(size.cells),
        },
    )
}

impl<'a> Lift<'a> {
    pub(super) fn form(&self, ty: Handle<naga::Type>) -> Result<Form<'a>> {
        self.form_of(&self.module.types[ty].inner)
    }

    pub(super) fn form_of(&self, inner: &'a TypeInner) -> Result<Form<'a>> {
        Ok(match *inner {
            TypeInner::Scalar(lane) | TypeInner::Atomic(lane) => Form::Leaf(scalar(lane).times(1)),
            TypeInner::Vector { size, scalar: lane } => {
                Form::Leaf(scalar(lane).times(size as usize))
            }
            TypeInner::Matrix { columns, rows, scalar: lane } => {
                Form::Matrix { column: scalar(lane).times(rows as usize), columns: columns as u32 }
            }
            TypeInner::Array { base, size, stride } => Form::Array {
                element: base,
                length: length(self.module, size).unwrap_or(0),
                stride,
            },
            TypeInner::Struct { ref members, .. } => Form::Struct(members),
            TypeInner::CooperativeMatrix { .. } => {
                bail!(Unsupported, "cooperative matrices cannot be translated")
            }
            TypeInner::HitObject => bail!(Unsupported, "hit objects cannot be translated"),
            _ => bail!(Unsupported, "a resource or pointer cannot be kept in a variable"),
        })
    }

    pub(super) fn size(&self, form: Form) -> Size {
        match form {
            Form::Leaf(_) => Size { leaves: 1, cells: 1 },
            Form::Matrix { columns, .. } => Size { leaves: columns, cells: 1 },
            Form::Array { element, length, .. } => {
                let element = self.sizes[element.index()];
                Size { leaves: element.leaves.saturating_mul(length), ..element }
            }
            Form::Struct(members) => total(&self.sizes, members),
        }
    }

    /// The lanes of a vector, the columns of a matrix or the elements of an array.
    pub(super) fn elements(&self, form: Form) -> Result<Elements<'a>> {
        let lane_bytes = |ty: Type| ty.scalar().bits() / 8;
        Ok(match form {
            Form::Leaf(ty) => Elements {
                form: Form::Leaf(ty.lane()),
                length: ty.lanes() as u32,
                stride: lane_bytes(ty),
            },
            Form::Matrix { column, columns } => {
                // A column of three lanes takes the room of four.
                let stride = lane_bytes(column) * column.lanes().next_power_of_two() as u32;
                Elements { form: Form::Leaf(column), length: columns, stride }
            }
            Form::Array { element, length, stride } => {
                Elements { form: self.form(element)?, length, stride }
            }
            Form::Struct(_) => bail!(Invalid, "a struct is indexed by a variable"),
        })
    }
}
