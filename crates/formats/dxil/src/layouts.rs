//! What only reflection keeps: the names of resources, the layouts of constants, and embedded
//! source.

use crate::entry::CLASSES;
use crate::metadata::{Node, name_of};
use crate::model::{Module, Type, TypeId};
use dxshift_interface::{
    BaseType, DataType, Flavour, Layout, Member, Name, Register, Resource, ResourceKind, Result,
    TypeClass, ensure, limits,
};
use foldhash::HashMap;

/// The tags of a field's annotation.
pub(crate) mod tag {
    pub const MATRIX: u64 = 2;
    pub const OFFSET: u64 = 3;
    pub const NAME: u64 = 6;
    pub const COMPONENT: u64 = 7;
    pub const USED: u64 = 9;
}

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
    let mut reader =
        Annotations { module, structs: HashMap::default(), members: 0, is_native_16_bit: false };
    // The data layout says how much room a half takes.
    reader.is_native_16_bit =
        module.text(module.data_layout).windows(6).any(|part| part == b"f16:16");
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
            let register = Register { class, space: record.uint(3)?, index: record.uint(4)? };
            let Some(resource) = places.get(&register).map(|&place| &mut resources[place]) else {
                continue;
            };
            resource.name = record.name(2)?;
            if let Some(&Type::Pointer(ty, _)) =
                record.value(1).map(|symbol| module.type_of(symbol))
            {
                let single = reader.innermost(ty).0;
                resource.layout = reader.layout(resource, single)?;
                if let Type::Struct { name: Some(name), .. } = module[single] {
                    let named = [
                        (&b"class.Append"[..], Flavour::Append),
                        (b"class.Consume", Flavour::Consume),
                    ];
                    let found =
                        named.into_iter().find(|(start, _)| module.text(name).starts_with(start));
                    resource.declared.flavour =
                        found.map_or(resource.declared.flavour, |(_, flavour)| flavour);
                }
            }
        }
    }
    Ok(())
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
            (ty, count) = (element, Some(length.saturating_mul(count.unwrap_or(1))));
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
        let (mut members, ..) = self.members(ty, Packing { has_rows, depth: 0 })?;
        if !has_rows {
            members.truncate(1);
            members
                .iter_mut()
                .for_each(|element| (element.name, element.used) = ("$Element".into(), true));
        }
        Ok(Some(Layout::default().with_size(resource.size).with_members(members)))
    }

    /// The members of a struct, its size and its alignment.
    fn members(&mut self, ty: TypeId, packing: Packing) -> Result<(Vec<Member>, u32, u32)> {
        let (Type::Struct { members: types, .. }, Some(&annotation)) =
            (self.module[ty], self.structs.get(&ty))
        else {
            return Ok((Vec::new(), 0, 1));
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
        let (mut members, mut end, mut alignment) = (Vec::new(), 0_u32, 1);
        for (&ty, field) in self.module.type_list(types).iter().zip(annotation.nodes().skip(1)) {
            let (ty, size, own_alignment) = self.data_type(ty, field, packing)?;
            let stated = field.bits(field.tagged(tag::OFFSET)).filter(|_| packing.has_rows);
            let offset = stated.map_or(round_up(end, own_alignment), |offset| offset as u32);
            (end, alignment) = (offset.saturating_add(size), alignment.max(own_alignment));
            let used = packing.depth > 0 || field.bits(field.tagged(tag::USED)) == Some(1);
            members.push(
                Member::default()
                    .with_name(field.name(field.tagged(tag::NAME))?)
                    .with_offset(offset)
                    .with_size(size)
                    .with_ty(ty)
                    .with_used(used),
            );
        }
        Ok((members, if packing.has_rows { end } else { round_up(end, alignment) }, alignment))
    }

    fn data_type(
        &mut self,
        ty: TypeId,
        field: Node<'_>,
        packing: Packing,
    ) -> Result<(DataType, u32, u32)> {
        let ((element, mut count), matrix) =
            (self.innermost(ty), field.node(field.tagged(tag::MATRIX)));
        let (base, mut alignment) =
            self.base_type(field.bits(field.tagged(tag::COMPONENT)).unwrap_or(0));
        let mut data = DataType::default().with_base(base).with_rows(1).with_columns(1);
        let repeat = |size: u32, count: u32| {
            let stride = if packing.has_rows { round_up(size, ROW_BYTES) } else { size };
            count
                .checked_sub(1)
                .map_or(0, |before| stride.saturating_mul(before).saturating_add(size))
        };
        let size = match self.module[element] {
            held if matrix.len() == 3 => {
                (data.rows, data.columns) =
                    (matrix.uint(0)?.clamp(1, 4), matrix.uint(1)?.clamp(1, 4));
                let is_row_major = matrix.uint(2)? == 1;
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
                    count = count.filter(|_| is_array).map(|count| count / vectors);
                }
                repeat(lanes * alignment, vectors)
            }
            Type::Struct { name, .. } => {
                let size;
                (data.members, size, alignment) =
                    self.members(element, Packing { depth: packing.depth + 1, ..packing })?;
                let name = name_of(self.module.text(name.unwrap_or_default()))?;
                let name = ["hostlayout.", "struct.", "class."]
                    .iter()
                    .fold(&*name, |name, it| name.trim_start_matches(it));
                // LLVM numbers the structs that share a name.
                let name = name
                    .rsplit_once('.')
                    .filter(|(_, number)| number.parse::<u32>().is_ok())
                    .map_or(name, |(name, _)| name);
                (data.class, data.name) = (TypeClass::Struct, Some(name.into()));
                size
            }
            Type::Vector(_, lanes) => {
                (data.class, data.columns) = (TypeClass::Vector, lanes);
                lanes * alignment
            }
            _ => alignment,
        };
        data.elements = count.unwrap_or(0);
        Ok((data, repeat(size, count.unwrap_or(1)), alignment))
    }

    /// The type for one of DXIL's component types, and its bytes.
    fn base_type(&self, component: u64) -> (BaseType, u32) {
        let short =
            |native, minimum| if self.is_native_16_bit { (native, 2) } else { (minimum, 4) };
        match component {
            0 => (BaseType::Void, 4),
            1 => (BaseType::Bool, 4),
            2 => short(BaseType::Int16, BaseType::Min16Int),
            3 => short(BaseType::Uint16, BaseType::Min16Uint),
            4 => (BaseType::Int, 4),
            6 => (BaseType::Int64, 8),
            7 => (BaseType::Uint64, 8),
            8 | 11 | 12 => short(BaseType::Float16, BaseType::Min16Float),
            9 | 13 | 14 => (BaseType::Float, 4),
            10 | 15 | 16 => (BaseType::Double, 8),
            _ => (BaseType::Uint, 4),
        }
    }
}

fn round_up(value: u32, step: u32) -> u32 {
    value.checked_next_multiple_of(step).unwrap_or(u32::MAX)
}
