//! The layouts of constant and structured buffers, which only the `STAT` part has.

use super::Emit;
use super::assembly::{Assembly, F16, F32, F64, I1, I16, I32, I64};
use crate::model::{MetadataId, Type, TypeId};
use crate::numbers::{component, field_tag, orientation};
use dxshift_interface::{
    BaseType, DataType, Flavour, Member, ResourceKind, TypeClass, format_name,
};

/// The type that holds a number, and DXIL's number for its component type.
fn scalar_of(base: BaseType) -> (TypeId, u32) {
    match base {
        BaseType::Bool => (I32, component::BOOL),
        BaseType::Int16 | BaseType::Min16Int | BaseType::Min12Int => (I16, component::I16),
        BaseType::Uint16 | BaseType::Min16Uint => (I16, component::U16),
        BaseType::Int => (I32, component::I32),
        BaseType::Int64 => (I64, component::I64),
        BaseType::Uint64 => (I64, component::U64),
        BaseType::Float16 | BaseType::Min16Float | BaseType::Min10Float | BaseType::Min8Float => {
            (F16, component::F16)
        }
        BaseType::Float => (F32, component::F32),
        BaseType::Double => (F64, component::F64),
        _ => (I32, component::U32),
    }
}

/// The bytes of a struct in a constant buffer, where each vector of a matrix or array starts a row.
fn struct_bytes(members: &[Member]) -> u32 {
    let repeat = |size: u32, count: u32| {
        size.div_ceil(16).saturating_mul(16).saturating_mul(count.max(1) - 1).saturating_add(size)
    };
    let end = |Member { offset, ty, .. }: &Member| {
        let lane = if matches!(scalar_of(ty.base).0, I64 | F64) { 8 } else { 4 };
        let single = match ty.class {
            TypeClass::Struct => struct_bytes(&ty.members),
            TypeClass::ColumnMajorMatrix => repeat(ty.rows.saturating_mul(lane), ty.columns),
            _ => repeat(ty.columns.saturating_mul(lane), ty.rows),
        };
        offset.saturating_add(repeat(single, ty.elements))
    };
    members.last().map_or(0, end)
}

struct Annotator<'a> {
    out: &'a mut Assembly,
    /// An `undef` of each struct, followed by its annotation.
    structs: Vec<Option<MetadataId>>,
}

impl Annotator<'_> {
    fn structure(&mut self, name: &str, members: &[Member], size: u32) -> TypeId {
        let mut types = Vec::new();
        let mut annotation = vec![self.out.meta_int(size)];
        for member in members {
            types.push(self.member_type(member));
            annotation.push(self.field(member));
        }
        // Two structs of one name would be read as one.
        let ty = self.out.new_struct(&format_name!("{name}.{}", self.structs.len() / 2), &types);
        let symbol = self.out.undef(ty);
        self.structs.extend([self.out.meta_value(symbol), self.out.list(&annotation)]);
        ty
    }

    fn member_type(&mut self, member: &Member) -> TypeId {
        let DataType { class, base, ref name, rows, columns, elements, ref members, .. } =
            member.ty;
        let mut vectors = |count: u32, lanes: u32| {
            let vector = self.out.ty(Type::Vector(scalar_of(base).0, lanes.clamp(1, 4)));
            if class == TypeClass::Vector {
                vector
            } else {
                self.out.ty(Type::Array(vector, count.clamp(1, 4)))
            }
        };
        let single = match class {
            TypeClass::Vector | TypeClass::RowMajorMatrix => vectors(rows, columns),
            TypeClass::ColumnMajorMatrix => vectors(columns, rows),
            TypeClass::Struct => {
                let name = format_name!("struct.{}", name.as_deref().unwrap_or("anon"));
                self.structure(&name, members, struct_bytes(members))
            }
            _ => scalar_of(base).0,
        };
        if elements == 0 { single } else { self.out.ty(Type::Array(single, elements)) }
    }

    fn field(&mut self, Member { name, offset, ty, used, .. }: &Member) -> Option<MetadataId> {
        let out = &mut *self.out;
        let name = out.meta_text(name);
        let matrix = match ty.class {
            TypeClass::RowMajorMatrix => {
                out.int_list(&[ty.rows, ty.columns, orientation::ROW_MAJOR])
            }
            TypeClass::ColumnMajorMatrix => {
                out.int_list(&[ty.rows, ty.columns, orientation::COLUMN_MAJOR])
            }
            _ => None,
        };
        let offset = out.meta_int(*offset);
        let (_, component) = scalar_of(ty.base);
        let component = if ty.class == TypeClass::Struct { None } else { out.meta_int(component) };
        let pairs = [
            (field_tag::NAME, name),
            (field_tag::MATRIX, matrix),
            (field_tag::OFFSET, offset),
            (field_tag::COMPONENT, component),
            (field_tag::USED, out.meta(I1, (*used).into())),
        ];
        let mut operands = smallvec::SmallVec::<[_; 10]>::new();
        for (tag, value) in pairs {
            if value.is_some() {
                operands.extend([out.meta_int(tag), value]);
            }
        }
        out.list(&operands)
    }
}

impl Emit<'_> {
    /// Gives the symbols of the finished module their real types.
    pub(super) fn add_layouts(&mut self) {
        // The list starts with 0, which says that it annotates structs.
        let mut annotator = Annotator { structs: vec![self.out.meta_int(0)], out: self.out };
        for &(index, place) in &self.symbols {
            let resource = &self.module.interface.resources[index];
            let Some(layout) = resource.layout.as_ref().filter(|layout| !layout.members.is_empty())
            else {
                continue;
            };
            let name = match (resource.kind, resource.declared.flavour) {
                (ResourceKind::ConstantBuffer, _) => resource.name.clone(),
                (kind, Flavour::Append) => format_name!("class.Append{kind}"),
                (kind, Flavour::Consume) => format_name!("class.Consume{kind}"),
                (kind, _) => format_name!("class.{kind}"),
            };
            let single = annotator.structure(&name, &layout.members, layout.size);
            let symbol = super::metadata::symbol(annotator.out, resource, single);
            annotator.out.module.nodes[place] = symbol;
        }
        if annotator.structs.len() > 1 {
            let node = annotator.out.list(&annotator.structs);
            annotator.out.name_node("dx.typeAnnotations", node);
        }
    }
}
