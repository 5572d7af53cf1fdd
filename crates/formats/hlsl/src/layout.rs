//! Where the numbers of a type lie.

use crate::symbol::{Symbol, Symbols};
use crate::tree::Program;
use crate::types::{Base, Form, Numeric, Type, Types};
use dxshift_interface::{BaseType, DataType, Member, TypeClass};

/// The bytes of a row of a constant buffer, or of one of Direct3D 9's registers.
pub(crate) const ROW: u32 = 16;
/// The bytes of one lane of such a row.
pub(crate) const WORD: u32 = 4;

/// A rule for placing numbers. All but the first count bytes, and leave objects out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    /// One place for each number or object; matrices by row.
    Components,
    /// Structured buffers: no gaps but before doubles.
    Tight,
    /// Constant buffers: no vector crosses a row, and each element starts one.
    Rows,
    /// Direct3D 9's constants: each vector has a row.
    Registers,
}

impl Packing {
    pub const ALL: [Self; 4] = [Self::Components, Self::Tight, Self::Rows, Self::Registers];

    /// The room for one number.
    pub fn width(self, base: Base) -> u32 {
        match self {
            Self::Components => 1,
            Self::Tight | Self::Rows => base.bytes(),
            Self::Registers => WORD,
        }
    }

    fn vector_stride(self, numeric: Numeric) -> u32 {
        let bytes = numeric.stored().1 * self.width(numeric.base);
        if self == Self::Tight { bytes } else { bytes.next_multiple_of(ROW) }
    }

    /// Where a component lies, counted by row.
    #[inline]
    pub fn offset_of(self, numeric: Numeric, component: u32) -> u32 {
        if self == Self::Components {
            return component;
        }
        let row = component / u32::from(numeric.columns);
        let column = component % u32::from(numeric.columns);
        let (vector, lane) = if numeric.is_column_major() { (column, row) } else { (row, column) };
        vector * self.vector_stride(numeric) + lane * self.width(numeric.base)
    }

    #[inline]
    pub fn size_of(self, numeric: Numeric) -> u32 {
        match self {
            Self::Registers => ROW * numeric.stored().0,
            _ => self.offset_of(numeric, numeric.count() as u32 - 1) + self.width(numeric.base),
        }
    }
}

fn round_up(number: u32, step: u32) -> u32 {
    number.checked_next_multiple_of(step.max(1)).unwrap_or(u32::MAX)
}

impl Types {
    pub fn size(&self, ty: Type, packing: Packing) -> u32 {
        self.content(ty).sizes[packing as usize]
    }

    /// The distance between the elements of an array.
    pub fn stride(&self, element: Type, packing: Packing) -> u32 {
        let step = match packing {
            Packing::Components => 1,
            Packing::Tight => self.content(element).alignment,
            _ => ROW,
        };
        round_up(self.size(element, packing), step)
    }

    /// The first offset from `offset` on at which a type can lie.
    pub fn align(&self, offset: u32, ty: Type, packing: Packing) -> u32 {
        let content = self.content(ty);
        // A struct or an array starts a row even if it has no numbers.
        let is_compound = matches!(ty, Type::Array(_) | Type::Struct(_));
        if packing == Packing::Components || !content.has_numbers && !is_compound {
            return offset;
        }
        let offset = round_up(offset, content.alignment);
        let fits_row =
            ty.numeric().is_some() && offset % ROW + content.sizes[packing as usize] <= ROW;
        if packing == Packing::Tight || fits_row { offset } else { round_up(offset, ROW) }
    }

    /// The same after another variable. Numbers of different precision share no row of a constant
    /// buffer.
    pub fn align_after(
        &self,
        previous: Option<Type>,
        offset: u32,
        ty: Type,
        packing: Packing,
    ) -> u32 {
        let starts_row = packing == Packing::Rows
            && previous.is_some_and(|previous| {
                self.ends_reduced(previous) != self.ends_reduced(ty) || self.ends_row(previous)
            });
        self.align(round_up(offset, if starts_row { ROW } else { 1 }), ty, packing)
    }

    /// Whether a struct ends with members that take no room, and that have begun a new row.
    fn ends_row(&self, ty: Type) -> bool {
        let ty = self.innermost(ty).0;
        self.structure(ty).and_then(|it| it.fields.last()).is_some_and(|last| {
            last.offsets[Packing::Rows as usize] > self.size(ty, Packing::Rows)
                || self.ends_row(last.ty)
        })
    }

    /// Whether the last number of a type has minimum precision.
    fn ends_reduced(&self, mut ty: Type) -> bool {
        loop {
            ty = self.innermost(ty).0;
            match self.fields(ty).iter().rfind(|field| self.content(field.ty).has_numbers) {
                Some(last) => ty = last.ty,
                None => return ty.numeric().is_some_and(|it| it.base.min_precision().is_some()),
            }
        }
    }

    /// Calls `visit` with each numeric type and object, its first component, and its offset.
    pub fn each_placed<E>(
        &self,
        ty: Type,
        packing: Packing,
        (component, offset): (u32, u32),
        visit: &mut impl FnMut(Type, u32, u32) -> Result<(), E>,
    ) -> Result<(), E> {
        match (ty, self.array(ty)) {
            (Type::Numeric(_) | Type::Object(_), _) => visit(ty, component, offset),
            _ if self.components(ty) == 0 => Ok(()),
            (_, Some(array)) => {
                let components = self.components(array.element) as u32;
                let stride = self.stride(array.element, packing);
                let start = |index| (component + index * components, offset + index * stride);
                (0..array.length).try_for_each(|index| {
                    self.each_placed(array.element, packing, start(index), visit)
                })
            }
            _ => self.fields(ty).iter().try_for_each(|field| {
                let start =
                    (component + field.offsets[0], offset + field.offsets[packing as usize]);
                self.each_placed(field.ty, packing, start, visit)
            }),
        }
    }
}

impl Program {
    /// What reflection says of a type that a `typedef` may have named.
    pub fn describe_as(
        &self,
        ty: Type,
        alias: Symbol,
        packing: Packing,
        symbols: &Symbols,
    ) -> DataType {
        let described = self.describe(ty, packing, symbols);
        if alias == Symbol::NONE {
            described
        } else {
            described.with_name(Some(symbols[alias].into()))
        }
    }

    /// What reflection says of a type.
    pub fn describe(&self, ty: Type, packing: Packing, symbols: &Symbols) -> DataType {
        let types = &self.types;
        let (inner, length) = self.types.innermost(ty);
        let mut described = DataType::default()
            .with_elements(if inner == ty { 0 } else { length })
            .with_rows(1)
            .with_columns(1);
        match (inner, types.structure(inner), types.object(inner)) {
            (Type::Numeric(numeric), ..) => {
                described.class = match numeric.form {
                    Form::Scalar => TypeClass::Scalar,
                    Form::Vector => TypeClass::Vector,
                    Form::Matrix if numeric.is_column_major() => TypeClass::ColumnMajorMatrix,
                    Form::Matrix => TypeClass::RowMajorMatrix,
                };
                described.base =
                    BaseType::from_name(numeric.base.name()).unwrap_or(BaseType::Float);
                described.rows = numeric.rows.into();
                described.columns = numeric.columns.into();
                described.name = Some(types.name(inner, symbols).into());
            }
            (_, Some(structure), _) => {
                let name = self.qualified(
                    structure.name,
                    self.namespaces[structure.scope.index()].1,
                    symbols,
                );
                described.class = TypeClass::Struct;
                described.name = Some(name);

                let base = structure.base.filter(|&base| types.content(base).has_numbers);
                let inherited = |base| {
                    Member::default()
                        .with_name("$super".into())
                        .with_ty(self.describe(base, packing, symbols))
                        .with_used(true)
                };
                described.members.extend(base.map(inherited));
                let own =
                    structure.fields[base.map_or(0, |base| types.fields(base).len())..].iter();
                let fields = own.filter(|field| {
                    types.content(field.ty).has_numbers || !types.content(field.ty).has_objects
                });
                described.members.extend(fields.map(|field| {
                    Member::default()
                        .with_name(symbols[field.name].into())
                        .with_offset(field.offsets[packing as usize])
                        .with_ty(self.describe_as(field.ty, field.alias, packing, symbols))
                        .with_used(true)
                }));
                let numbers = |it: &Member| {
                    (it.ty.rows * it.ty.columns).saturating_mul(it.ty.elements.max(1))
                };
                described.columns =
                    described.members.iter().map(numbers).fold(0, u32::saturating_add);
            }
            (.., object) => {
                described.class = TypeClass::Object;
                described.base = object.map_or(BaseType::Void, |it| it.kind.base_type());
            }
        }
        described
    }
}
