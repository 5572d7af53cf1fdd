//! The members of a structured buffer's element: those of reflection, or else one for each access.

use super::Emit;
use crate::names::Names;
use crate::pieces::{Typed, put, swizzle};
use dxshift_interface::{BaseType, DataType, Member, Name, TypeClass, format_name};
use dxshift_ir::{Scalar, Type};
use std::fmt::Write;
use std::rc::Rc;

/// A type in which each number is aligned to its size.
pub(super) struct Packed {
    shape: Shape,
    bytes: u32,
    alignment: u32,
}

enum Shape {
    Vector(Typed),
    /// Its vectors, and whether they are its columns.
    Matrix(Typed, bool),
    Struct(Name, Vec<Part>),
}

struct Part {
    name: Name,
    offset: u32,
    /// 0 if it is not an array.
    elements: u32,
    ty: Rc<Packed>,
}

/// Neighbouring numbers of an element that are in one vector.
pub(super) struct Run {
    /// What follows the element to name them.
    pub path: String,
    pub ty: Typed,
    /// Whether they are a whole scalar or vector.
    pub is_whole: bool,
}

fn bytes_of(ty: Type) -> u32 {
    ty.scalar().bits().div_ceil(8) * ty.lanes() as u32
}

impl Packed {
    fn new(shape: Shape, vector: Type, vectors: u32) -> Rc<Self> {
        Rc::new(Self {
            shape,
            bytes: vectors * bytes_of(vector),
            alignment: bytes_of(vector.lane()),
        })
    }

    /// The numbers from `offset` on that are in one vector, but no more than `most`.
    fn run(&self, mut offset: u32, most: usize) -> Option<Run> {
        let mut ty = self;
        let mut path = String::new();
        while let Shape::Struct(_, parts) = &ty.shape {
            let part =
                &parts[parts.partition_point(|part| part.offset <= offset).checked_sub(1)?];
            let element = (offset - part.offset) / part.ty.bytes;
            if element >= part.elements.max(1) {
                return None;
            }
            write!(path, ".{}", part.name).ok()?;
            if part.elements > 0 {
                write!(path, "[{element}]").ok()?;
            }
            ty = &part.ty;
            offset = (offset - part.offset) % part.ty.bytes;
        }
        let (Shape::Vector(vector) | Shape::Matrix(vector, _)) = ty.shape else { return None };
        if !offset.is_multiple_of(ty.alignment) || offset >= ty.bytes {
            return None;
        }
        let number = (offset / ty.alignment) as usize;
        let lanes = vector.lanes();
        let index = number / lanes;
        let first = number % lanes;
        let count = most.min(lanes - first);
        match ty.shape {
            Shape::Matrix(_, true) => {
                path.push('.');
                path.extend((first..first + count).map(|row| format!("_m{row}{index}")));
            }
            Shape::Matrix(_, false) => {
                write!(path, "[{index}]{}", swizzle(first, count, lanes)).ok()?
            }
            _ => path += swizzle(first, count, lanes),
        }
        Some(Run {
            path,
            ty: vector.with_lanes(count),
            is_whole: count as u32 * ty.alignment == ty.bytes,
        })
    }

    /// The runs that hold a value of this type at `offset`, if a cast turns each into that type.
    pub fn runs(&self, offset: u64, ty: Type) -> Option<Vec<Run>> {
        let mut runs = Vec::new();
        let mut done = 0;
        let scalar = ty.scalar();
        let fits = |run: &Run| {
            run.ty.scalar() == scalar
                || run.ty.scalar().bits() == scalar.bits() && scalar.bits() < 64
        };
        while done < ty.lanes() {
            let offset =
                u32::try_from(offset).ok()?.checked_add(done as u32 * bytes_of(ty.lane()))?;
            let run = self.run(offset, ty.lanes() - done).filter(fits)?;
            done += run.ty.lanes();
            runs.push(run);
        }
        Some(runs)
    }
}

/// A struct of parts that are in order, if HLSL would put them at their offsets.
fn structure(name: Name, parts: Vec<Part>) -> Option<Rc<Packed>> {
    let mut end = 0_u32;
    let alignment = parts.iter().map(|part| part.ty.alignment).max()?;
    for part in &parts {
        if end.checked_next_multiple_of(part.ty.alignment)? != part.offset {
            return None;
        }
        end = part.offset.checked_add(part.ty.bytes.checked_mul(part.elements.max(1))?)?;
    }
    Some(Rc::new(Packed {
        shape: Shape::Struct(name, parts),
        bytes: end.checked_next_multiple_of(alignment)?,
        alignment,
    }))
}

impl Emit<'_> {
    /// The type of an element of `stride` bytes, if HLSL lays it out as reflection says.
    pub(super) fn element_type(
        &mut self,
        ty: &DataType,
        wish: &str,
        stride: u32,
    ) -> Option<Rc<Packed>> {
        // A template argument can be no array, and cannot say that it is row-major.
        let is_plain = ty.elements == 0 && ty.class != TypeClass::RowMajorMatrix;
        self.packed(ty, wish).filter(|packed| is_plain && packed.bytes == stride)
    }

    /// A type with a member, named by its offset, for each of these accesses that no earlier one
    /// covers.
    pub(super) fn accessed_type(
        &mut self,
        wish: &str,
        mut accesses: Vec<(u32, Typed)>,
        stride: u32,
    ) -> Option<Rc<Packed>> {
        let vector = |ty: Typed| Packed::new(Shape::Vector(ty), ty.ty, 1);
        accesses.sort_by_key(|&(offset, ty)| (offset, std::cmp::Reverse(bytes_of(ty.ty))));
        if let Some(&(0, ty)) = accesses.first().filter(|(_, ty)| bytes_of(ty.ty) == stride) {
            return Some(vector(ty));
        }
        let mut parts = Vec::new();
        let mut end = 0;
        // The stride comes last and has no type, so that the rest of the element gets a filler.
        for (offset, ty) in
            accesses.into_iter().map(|(offset, ty)| (offset, Some(ty))).chain([(stride, None)])
        {
            if offset > end {
                let unit =
                    if (offset | end).is_multiple_of(4) { Type::I32 } else { Scalar::I16.times(1) };
                let elements = (offset - end) / bytes_of(unit);
                parts.push(Part {
                    name: format_name!("unused{end}"),
                    offset: end,
                    elements,
                    ty: vector(Typed::unsigned(unit)),
                });
                end = offset;
            }
            let Some(ty) = ty else { break };
            let covered = ((end - offset) / bytes_of(ty.ty.lane())) as usize;
            if let Some(rest @ 1..) = ty.lanes().checked_sub(covered) {
                parts.push(Part {
                    name: format_name!("at{end}"),
                    offset: end,
                    elements: 0,
                    ty: vector(ty.with_lanes(rest)),
                });
                end = end.checked_add(bytes_of(ty.with_lanes(rest).ty))?;
            }
        }
        structure(self.names.unique(wish), parts).filter(|packed| packed.bytes == stride)
    }

    /// `wish` names a struct that reflection does not.
    fn packed(&mut self, ty: &DataType, wish: &str) -> Option<Rc<Packed>> {
        if ty.class == TypeClass::Struct {
            return self.packed_struct(ty, ty.name.as_deref().unwrap_or(wish));
        }
        let scalar = match ty.base {
            BaseType::Float => Scalar::F32,
            BaseType::Int | BaseType::Uint | BaseType::Bool => Scalar::I32,
            BaseType::Float16 => Scalar::F16,
            BaseType::Int16 | BaseType::Uint16 => Scalar::I16,
            BaseType::Double => Scalar::F64,
            BaseType::Int64 | BaseType::Uint64 => Scalar::I64,
            _ => return None,
        };
        if !(1..=4).contains(&ty.rows) || !(1..=4).contains(&ty.columns) {
            return None;
        }
        let is_column = ty.class == TypeClass::ColumnMajorMatrix;
        let (lanes, vectors) =
            if is_column { (ty.rows, ty.columns) } else { (ty.columns, ty.rows) };
        let vector = Typed::new(
            scalar.times(lanes as usize),
            matches!(ty.base, BaseType::Int | BaseType::Int16 | BaseType::Int64),
        );
        Some(if is_column || ty.class == TypeClass::RowMajorMatrix {
            Packed::new(Shape::Matrix(vector, is_column), vector.ty, vectors)
        } else {
            Packed::new(Shape::Vector(vector), vector.ty, 1)
        })
    }

    fn packed_struct(&mut self, ty: &DataType, wish: &str) -> Option<Rc<Packed>> {
        let key = ty.name.clone().or_else(|| Some(ty.members.first()?.name.clone()))?;
        if let Some((_, known)) =
            self.language.structs.get(&key).filter(|(members, _)| *members == ty.members)
        {
            return Some(known.clone());
        }
        let mut names = Names::default();
        let part = |Member { name, offset, ty, .. }: &Member| {
            Some(Part {
                name: names.unique(name),
                offset: *offset,
                elements: ty.elements,
                ty: self.packed(ty, &format_name!("{name}_type"))?,
            })
        };
        let parts = ty.members.iter().map(part).collect::<Option<_>>()?;
        let packed = structure(self.names.unique(wish), parts)?;
        self.language.structs.insert(key, (ty.members.clone(), packed.clone()));
        Some(packed)
    }

    pub(super) fn type_name(&mut self, ty: &Packed) {
        match &ty.shape {
            Shape::Vector(vector) => put!(self, *vector),
            Shape::Struct(name, _) => put!(self, name.as_str()),
            &Shape::Matrix(vector, is_column) => {
                let lanes = vector.lanes();
                let vectors = (ty.bytes / bytes_of(vector.ty)) as usize;
                let (rows, columns) = if is_column { (lanes, vectors) } else { (vectors, lanes) };
                put!(self, if is_column { "" } else { "row_major " }, vector.with_lanes(1), rows);
                put!(self, "x", columns);
            }
        }
    }

    /// Declares the structs of a type that have not been declared yet.
    pub(super) fn declare_structs(&mut self, ty: &Packed) {
        let Shape::Struct(name, parts) = &ty.shape else { return };
        if !self.language.declared_structs.insert(name.clone()) {
            return;
        }
        for part in parts {
            self.declare_structs(&part.ty);
        }
        put!(self, "struct ", name.as_str(), " {\n");
        for part in parts {
            put!(self, "    ");
            self.type_name(&part.ty);
            put!(self, " ", part.name.as_str());
            if part.elements > 0 {
                put!(self, "[", part.elements, "]");
            }
            put!(self, ";\n");
        }
        put!(self, "};\n");
    }
}
