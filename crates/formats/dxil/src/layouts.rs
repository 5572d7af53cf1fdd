//! What only reflection keeps: the names of resources, the layouts of constants, and embedded
//! source.

use crate::metadata::{Node, name_of};
use crate::model::{Module, Type, TypeId};
use crate::numbers::{CLASSES, component, field_tag, orientation};
use crate::resources::{register_of, resource_field, symbol_type};
use dxshift_interface::{
    BaseType, DataType, Flavour, Layout, Member, Name, Register, Resource, ResourceKind, Result,
    TypeClass, ensure, limits,
};
use foldhash::HashMap;

const ROW_BYTES: u32 = 16;

/// The compiler that made a module.
pub fn creator(module: &Module) -> Option<Name> {
    Node::named(module, "llvm.ident").node(0).name(0).ok().filter(|name| !name.is_empty())
}

/// The name and the content of each source file that a debug build holds.
pub fn sources(module: &Module) -> Result<Vec<(Name, String)>> {
    let files = Node::named(module, "dx.source.contents");
    let total = files.nodes().fold(0, |total: usize, file| {
        total.saturating_add(file.text(1).len() + limits::NAME_BYTES)
    });
    ensure!(
        total <= limits::INPUT_BYTES,
        Limit,
        "the embedded source is larger than {} bytes",
        limits::INPUT_BYTES
    );
    files
        .nodes()
        .map(|file| Ok((file.name(0)?, String::from_utf8_lossy(file.text(1)).into_owned())))
        .collect()
}

/// Gives resources the names and layouts that `module`, usually the `STAT` part, has for them.
pub fn describe(module: &Module, resources: &mut [Resource]) -> Result<()> {
    // The data layout says how much room a half takes.
    let is_native_16_bit = module.text(module.data_layout).windows(6).any(|part| part == b"f16:16");
    let mut reader =
        Annotations { module, structs: HashMap::default(), members: 0, is_native_16_bit };
    // One list annotates structs and starts with 0; the other annotates functions.
    for list in Node::named(module, "dx.typeAnnotations")
        .nodes()
        .take(2)
        .filter(|list| list.bits(0) == Some(0))
    {
        let pairs = (1..list.len())
            .step_by(2)
            .filter_map(|at| Some((module[list.value(at)?].ty, list.node(at + 1))));
        reader.structs.extend(pairs);
    }
    let places: HashMap<Register, usize> =
        resources.iter().map(|resource| resource.register).zip(0..).collect();
    for (class, records) in
        CLASSES.into_iter().zip(Node::named(module, "dx.resources").node(0).nodes())
    {
        for record in records.nodes().take(limits::DECLARATIONS) {
            let register = register_of(record, class)?;
            let Some(resource) = places.get(&register).map(|&place| &mut resources[place]) else {
                continue;
            };
            resource.name = record.name(resource_field::NAME)?;
            let Some(ty) = symbol_type(record) else { continue };
            let (single, _) = reader.innermost(ty);
            resource.layout = reader.layout(resource, single)?;
            if let Type::Struct { name: Some(name), .. } = module[single] {
                if module.text(name).starts_with(b"class.Append") {
                    resource.declared.flavour = Flavour::Append;
                } else if module.text(name).starts_with(b"class.Consume") {
                    resource.declared.flavour = Flavour::Consume;
                }
            }
        }
    }
    Ok(())
}

/// The room that a type takes, in bytes.
#[derive(Clone, Copy)]
struct Extent {
    size: u32,
    alignment: u32,
}

struct Annotations<'m> {
    module: &'m Module,
    structs: HashMap<TypeId, Node<'m>>,
    members: usize,
    is_native_16_bit: bool,
}

/// Where the next member of a struct goes.
#[derive(Clone, Copy)]
struct Packing {
    /// Whether the rules are those of a constant buffer, whose offsets the annotations state.
    has_rows: bool,
    depth: usize,
}

impl Annotations<'_> {
    /// The element of a type that may be an array of arrays, and how many there are.
    fn innermost(&self, mut ty: TypeId) -> (TypeId, Option<u32>) {
        let mut count = None;
        for _ in 0..limits::LAYOUT_NESTING {
            let Type::Array(element, length) = self.module[ty] else { break };
            ty = element;
            count = Some(length.saturating_mul(count.unwrap_or(1)));
        }
        (ty, count)
    }

    fn layout(&mut self, resource: &Resource, ty: TypeId) -> Result<Option<Layout>> {
        let has_rows = resource.kind == ResourceKind::ConstantBuffer;
        if !has_rows && resource.kind != ResourceKind::StructuredBuffer
            || !self.structs.contains_key(&ty)
        {
            return Ok(None);
        }
        let (mut members, _) = self.members(ty, Packing { has_rows, depth: 0 })?;
        if !has_rows {
            // The class of a structured buffer has its element as its first member.
            members.truncate(1);
            if let Some(element) = members.first_mut() {
                element.name = "$Element".into();
                element.used = true;
            }
        }
        Ok(Some(Layout::default().with_size(resource.size).with_members(members)))
    }

    fn members(&mut self, ty: TypeId, packing: Packing) -> Result<(Vec<Member>, Extent)> {
        let (Type::Struct { members: types, .. }, Some(&annotation)) =
            (self.module[ty], self.structs.get(&ty))
        else {
            return Ok((Vec::new(), Extent { size: 0, alignment: 1 }));
        };
        self.members += types.len();
        ensure!(
            self.members <= limits::LAYOUT_MEMBERS,
            Limit,
            "the constant layouts have too many members"
        );
        ensure!(
            packing.depth < limits::LAYOUT_NESTING,
            Limit,
            "structs nest deeper than {}",
            limits::LAYOUT_NESTING
        );
        let mut members = Vec::new();
        let mut end = 0_u32;
        let mut alignment = 1;
        for (&ty, field) in self.module.type_list(types).iter().zip(annotation.nodes().skip(1)) {
            let (ty, extent) = self.data_type(ty, field, packing)?;
            let mut member = Member::default();
            member.name = field.name(field.tagged(field_tag::NAME))?;
            member.offset = match field.tagged_bits(field_tag::OFFSET) {
                Some(stated) if packing.has_rows => stated as u32,
                _ => round_up(end, extent.alignment),
            };
            member.size = extent.size;
            member.ty = ty;
            member.used = packing.depth > 0 || field.tagged_bits(field_tag::USED) == Some(1);
            end = member.offset.saturating_add(extent.size);
            alignment = alignment.max(extent.alignment);
            members.push(member);
        }
        let size = if packing.has_rows { end } else { round_up(end, alignment) };
        Ok((members, Extent { size, alignment }))
    }

    fn data_type(
        &mut self,
        ty: TypeId,
        field: Node<'_>,
        packing: Packing,
    ) -> Result<(DataType, Extent)> {
        let (element, mut count) = self.innermost(ty);
        let matrix = field.node(field.tagged(field_tag::MATRIX));
        let (base, mut alignment) =
            self.base_type(field.tagged_bits(field_tag::COMPONENT).unwrap_or(0) as u32);
        let mut data = DataType::default().with_base(base).with_rows(1).with_columns(1);
        // In a constant buffer each element starts a row, and the last one is not padded.
        let repeat = |size: u32, count: u32| {
            let stride = if packing.has_rows { round_up(size, ROW_BYTES) } else { size };
            count
                .checked_sub(1)
                .map_or(0, |before| stride.saturating_mul(before).saturating_add(size))
        };
        let size = match self.module[element] {
            held if matrix.len() == 3 => {
                data.rows = matrix.uint(0)?.clamp(1, 4);
                data.columns = matrix.uint(1)?.clamp(1, 4);
                let is_row_major = matrix.uint(2)? == orientation::ROW_MAJOR;
                data.class = if is_row_major {
                    TypeClass::RowMajorMatrix
                } else {
                    TypeClass::ColumnMajorMatrix
                };
                let (vectors, lanes) = if is_row_major {
                    (data.rows, data.columns)
                } else {
                    (data.columns, data.rows)
                };
                // Unless the matrix is a class, its vectors are one more dimension of the array.
                if !matches!(held, Type::Struct { .. }) {
                    let is_array = self
                        .module
                        .member_type(ty, 0)
                        .is_some_and(|inner| self.innermost(inner).1.is_some());
                    count = if is_array { count.map(|count| count / vectors) } else { None };
                }
                repeat(lanes * alignment, vectors)
            }
            Type::Struct { name, .. } => {
                let inner = Packing { depth: packing.depth + 1, ..packing };
                let (members, extent) = self.members(element, inner)?;
                let name = name_of(self.module.text(name.unwrap_or_default()))?;
                data.class = TypeClass::Struct;
                data.name = Some(source_name(&name).into());
                data.members = members;
                alignment = extent.alignment;
                extent.size
            }
            Type::Vector(_, lanes) => {
                data.class = TypeClass::Vector;
                data.columns = lanes;
                lanes * alignment
            }
            _ => alignment,
        };
        data.elements = count.unwrap_or(0);
        Ok((data, Extent { size: repeat(size, count.unwrap_or(1)), alignment }))
    }

    /// The type for one of DXIL's component types, and its bytes.
    fn base_type(&self, component: u32) -> (BaseType, u32) {
        let short =
            |native, minimum| if self.is_native_16_bit { (native, 2) } else { (minimum, 4) };
        match component {
            component::INVALID => (BaseType::Void, 4),
            component::BOOL => (BaseType::Bool, 4),
            component::I16 => short(BaseType::Int16, BaseType::Min16Int),
            component::U16 => short(BaseType::Uint16, BaseType::Min16Uint),
            component::I32 => (BaseType::Int, 4),
            component::I64 => (BaseType::Int64, 8),
            component::U64 => (BaseType::Uint64, 8),
            component::F16 | component::SNORM_F16 | component::UNORM_F16 => {
                short(BaseType::Float16, BaseType::Min16Float)
            }
            component::F32 | component::SNORM_F32 | component::UNORM_F32 => (BaseType::Float, 4),
            component::F64 | component::SNORM_F64 | component::UNORM_F64 => (BaseType::Double, 8),
            _ => (BaseType::Uint, 4),
        }
    }
}

fn round_up(value: u32, step: u32) -> u32 {
    value.checked_next_multiple_of(step).unwrap_or(u32::MAX)
}

/// The name that the source gave a struct.
fn source_name(mut name: &str) -> &str {
    for prefix in ["hostlayout.", "struct.", "class."] {
        name = name.trim_start_matches(prefix);
    }
    // LLVM numbers the structs that share a name.
    match name.rsplit_once('.') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}
