//! The layouts of constant and structured buffers, which only the `STAT` part has.

use super::Emit;
use super::assembly::{Assembly, F16, F32, F64, I1, I16, I32, I64};
use crate::layouts::tag;
use crate::model::{MetadataId, Type, TypeId};
use dxshift_interface::{
    BaseType, DataType, Flavour, Member, ResourceKind, TypeClass, format_name,
};

/// The type that holds a number, and DXIL's number for its component type.
fn scalar_of(base: BaseType) -> (TypeId, u32) {
    match base {
        BaseType::Bool => (I32, 1),
        BaseType::Int16 | BaseType::Min16Int | BaseType::Min12Int => (I16, 2),
        BaseType::Uint16 | BaseType::Min16Uint => (I16, 3),
        BaseType::Int => (I32, 4),
        BaseType::Int64 => (I64, 6),
        BaseType::Uint64 => (I64, 7),
        BaseType::Float16 | BaseType::Min16Float | BaseType::Min10Float | BaseType::Min8Float => {
            (F16, 8)
        }
        BaseType::Float => (F32, 9),
        BaseType::Double => (F64, 10),
        _ => (I32, 5),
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
    a: &'a mut Assembly,
    /// An `undef` of each struct, followed by its annotation.
    structs: Vec<Option<MetadataId>>,
}

impl Annotator<'_> {
    fn structure(&mut self, name: &str, members: &[Member], size: u32) -> TypeId {
        let (mut types, mut annotation) = (Vec::new(), vec![self.a.meta_int(size)]);
        for member in members {
            types.push(self.member_type(member));
            annotation.push(self.field(member));
        }
        // Two structs of one name would be read as one.
        let ty = self.a.new_struct(&format_name!("{name}.{}", self.structs.len() / 2), &types);
        let symbol = self.a.undef(ty);
        self.structs.extend([self.a.meta_value(symbol), self.a.list(&annotation)]);
        ty
    }

    fn member_type(&mut self, member: &Member) -> TypeId {
        let DataType { class, base, ref name, rows, columns, elements, ref members, .. } =
            member.ty;
        let mut vectors = |count: u32, lanes: u32| {
            let vector = self.a.ty(Type::Vector(scalar_of(base).0, lanes.clamp(1, 4)));
            if class == TypeClass::Vector {
                vector
            } else {
                self.a.ty(Type::Array(vector, count.clamp(1, 4)))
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
        if elements == 0 { single } else { self.a.ty(Type::Array(single, elements)) }
    }

    fn field(&mut self, Member { name, offset, ty, used, .. }: &Member) -> Option<MetadataId> {
        let a = &mut *self.a;
        let order = [TypeClass::RowMajorMatrix, TypeClass::ColumnMajorMatrix]
            .iter()
            .position(|&it| it == ty.class);
        let pairs = [
            (tag::NAME, a.meta_text(name)),
            (
                tag::MATRIX,
                order.and_then(|order| a.int_list(&[ty.rows, ty.columns, order as u32 + 1])),
            ),
            (tag::OFFSET, a.meta_int(*offset)),
            (
                tag::COMPONENT,
                (ty.class != TypeClass::Struct).then(|| a.meta_int(scalar_of(ty.base).1)).flatten(),
            ),
            (tag::USED, a.meta(I1, (*used).into())),
        ];
        let stated = pairs.into_iter().filter(|(_, value)| value.is_some());
        let operands: smallvec::SmallVec<[_; 10]> =
            stated.flat_map(|(tag, value)| [a.meta_int(tag as u32), value]).collect();
        a.list(&operands)
    }
}

impl Emit<'_> {
    /// Gives the symbols of the finished module their real types.
    pub(super) fn add_layouts(&mut self) {
        let mut annotator = Annotator { structs: vec![self.w.a.meta_int(0)], a: &mut self.w.a };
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
            let symbol = super::metadata::symbol(annotator.a, resource, single);
            annotator.a.module.nodes[place] = symbol;
        }
        if annotator.structs.len() > 1 {
            let node = annotator.a.list(&annotator.structs);
            annotator.a.name_node("dx.typeAnnotations", node);
        }
    }
}
