//! Constant buffers: named members where reflection has them, and otherwise an array of rows.
//!
//! Structs are flattened, so that each member can state its offset.

use crate::pieces::{Binding, Typed, put, uint};
use crate::{Language, Printer};
use dxshift_interface::{
    BaseType, DataType, Member, Name, Resource, ResourceKind, TypeClass, format_name,
};
use dxshift_ir::view::Binary;
use dxshift_ir::{Function, Inst, Lane, Op, Scalar, Usage, Value};

/// The most rows that Direct3D binds.
const ROWS: u32 = 4096;
const WORDS: u32 = 4 * ROWS;
const ROW_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    /// The rows of the buffer that it takes.
    pub rows: u32,
    /// Whether those hold its columns.
    pub is_column_major: bool,
}

/// A scalar, vector or matrix, or an array of them.
#[derive(Clone)]
pub(crate) struct Field {
    pub name: Name,
    /// Words from the start of the buffer.
    pub word: u32,
    /// What it holds in each of its rows.
    pub ty: Typed,
    pub matrix: Option<Matrix>,
    /// 0 if it is not an array.
    pub elements: u32,
}

impl Field {
    pub fn rows(&self) -> u32 {
        self.elements.max(1).saturating_mul(self.matrix.map_or(1, |matrix| matrix.rows))
    }

    /// Whether it is an array or a matrix.
    pub fn has_rows(&self) -> bool {
        self.elements > 0 || self.matrix.is_some()
    }

    /// The word after its last.
    pub fn end(&self) -> u32 {
        self.word
            .saturating_add((self.rows() - 1).saturating_mul(4))
            .saturating_add(self.ty.lanes() as u32)
    }

    /// Which of its rows holds a word of the buffer. The word is not before the field.
    fn row_of(&self, word: u32) -> Option<u32> {
        let step = word - self.word;
        let row = step / 4;
        (row < self.rows() && step as usize % 4 < self.ty.lanes()).then_some(row)
    }
}

/// Some lanes of one row of a field.
pub(crate) struct MemberRead<'a> {
    pub field: &'a Field,
    /// Counted from the field's first.
    pub row: u32,
    /// What is added to the row at run time, if anything.
    pub index: Value,
    lanes: &'a [Lane],
}

impl MemberRead<'_> {
    /// The lanes, counted from the field's first.
    pub fn lanes(&self) -> impl Iterator<Item = usize> + Clone {
        self.lanes.iter().map(|lane| lane.index() - self.field.word as usize % 4)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Buffer {
    /// In order. Without any, the buffer is an array of rows.
    pub fields: Vec<Field>,
    pub rows: u32,
    pub has_integers: bool,
    /// Whether members are reached through the buffer's name.
    pub is_qualified: bool,
}

impl Buffer {
    pub fn row_type(&self) -> Typed {
        let scalar = if self.has_integers { Scalar::I32 } else { Scalar::F32 };
        Typed::unsigned(scalar.times(4))
    }

    /// The last field that starts at or before a word.
    fn field(&self, word: u32) -> Option<usize> {
        self.fields.partition_point(|field| field.word <= word).checked_sub(1)
    }

    /// Makes sure that a word can be read. If no field can give it, the buffer loses them all.
    fn provide(&mut self, word: u32, is_indexed: bool) {
        let field = self.field(word).map(|at| &mut self.fields[at]);
        match field.filter(|field| field.row_of(word).is_some()) {
            Some(_) if !is_indexed => {}
            // An indexed member is declared as its rows.
            Some(field) if field.rows() > 1 => {
                field.elements = field.rows();
                field.matrix = None;
            }
            _ => self.fields.clear(),
        }
    }
}

/// The row of a `LoadRow`, as a sum.
struct Row {
    /// It may be absent.
    computed: Value,
    constant: u32,
}

fn split_row(function: &Function, load: &Inst) -> Row {
    let row = load.as_load_row().row;
    if let Some(known) = function.splat_bits(row) {
        return Row { computed: Value::NONE, constant: known.min(u64::from(ROWS - 1)) as u32 };
    }
    if function[row].op == Op::IAdd {
        let Binary { left, right } = function[row].as_binary();
        if let Some(base) = function.splat_bits(right).filter(|&base| base < ROWS.into()) {
            return Row { computed: left, constant: base as u32 };
        }
    }
    Row { computed: row, constant: 0 }
}

/// Adds the fields of members that start at the word `base`. It fails if one has no field.
fn flatten(members: &[Member], prefix: &str, base: u32, fields: &mut Vec<Field>) -> Option<()> {
    for Member { name, offset, ty, .. } in members {
        let name = format_name!("{prefix}{name}");
        let word = base.checked_add(offset / 4).filter(|word| *word < WORDS)?;
        if ty.class != TypeClass::Struct {
            if offset % 4 != 0 || fields.len() >= WORDS as usize {
                return None;
            }
            fields.push(field_of(name, word, ty)?);
            continue;
        }
        let mut start = word;
        for element in 0..ty.elements.max(1) {
            let prefix = if ty.elements == 0 {
                format_name!("{name}_")
            } else {
                format_name!("{name}{element}_")
            };
            let before = fields.len();
            flatten(&ty.members, &prefix, start, fields)?;
            // Each element of an array starts a row.
            start = fields[before..].last()?.end().checked_next_multiple_of(4)?;
        }
    }
    Some(())
}

/// The field for a member that is no struct, if it is made of words and packed by Direct3D's rules.
fn field_of(name: Name, word: u32, ty: &DataType) -> Option<Field> {
    let scalar = match ty.base {
        BaseType::Float => Scalar::F32,
        BaseType::Int | BaseType::Uint | BaseType::Bool => Scalar::I32,
        _ => return None,
    };
    if !(1..=4).contains(&ty.rows) || !(1..=4).contains(&ty.columns) {
        return None;
    }
    let is_column_major = ty.class == TypeClass::ColumnMajorMatrix;
    let is_matrix = is_column_major || ty.class == TypeClass::RowMajorMatrix;
    let (lanes, rows) = if is_column_major { (ty.rows, ty.columns) } else { (ty.columns, ty.rows) };
    let field = Field {
        name,
        word,
        ty: Typed::new(scalar.times(lanes as usize), ty.base == BaseType::Int),
        matrix: is_matrix.then_some(Matrix { rows, is_column_major }),
        elements: ty.elements,
    };
    // An array or matrix starts a row, and a vector does not cross into the next.
    let is_packed = if field.has_rows() { word.is_multiple_of(4) } else { word % 4 + lanes <= 4 };
    is_packed.then_some(field)
}

impl<L: Language> Printer<'_, L> {
    /// Decides the form of each constant buffer. `can_follow` says whether a field may start after
    /// the one before.
    pub(crate) fn lay_out_buffers(&mut self, can_follow: impl Fn(Option<&Field>, &Field) -> bool) {
        for (resource, &usage) in self.module.interface.resources.iter().zip(&self.usage) {
            // Without a declared size, a computed index may reach any row.
            let rows = if resource.size == 0 && usage.contains(Usage::DYNAMIC_ROW) {
                ROWS
            } else {
                resource.size.div_ceil(ROW_BYTES).clamp(1, ROWS)
            };
            self.buffers.push(Buffer {
                fields: self.named_fields(resource, usage, &can_follow).unwrap_or_default(),
                rows,
                has_integers: usage.contains(Usage::INTEGER_ROW),
                is_qualified: self.abilities.qualifies_members || resource.is_descriptor_array(),
            });
        }
        self.check_reads();
        for field in self.buffers.iter_mut().flat_map(|buffer| &mut buffer.fields) {
            field.name = self.names.unique(&field.name);
        }
    }

    /// The fields of reflection, if the language can declare them where they are.
    fn named_fields(
        &self,
        resource: &Resource,
        usage: Usage,
        can_follow: impl Fn(Option<&Field>, &Field) -> bool,
    ) -> Option<Vec<Field>> {
        let is_named =
            resource.kind == ResourceKind::ConstantBuffer && self.job.names && !usage.is_empty();
        // An index may run past its array into other members.
        let is_indexed_safely =
            self.abilities.indexes_across_members || !usage.contains(Usage::DYNAMIC_ROW);
        if !is_named || !is_indexed_safely || resource.is_descriptor_array() {
            return None;
        }
        let mut fields = Vec::new();
        flatten(&resource.layout.as_ref()?.members, "", 0, &mut fields)?;
        fields.sort_by_key(|field| field.word);
        let mut previous: Option<&Field> = None;
        for field in &fields {
            let overlaps = previous.is_some_and(|previous| previous.end() > field.word);
            if overlaps || field.end() > WORDS || !can_follow(previous, field) {
                return None;
            }
            previous = Some(field);
        }
        Some(fields)
    }

    /// A buffer keeps its members only if they cover all that is read.
    fn check_reads(&mut self) {
        for function in self.module.functions() {
            for user in function.insts() {
                for (position, &operand) in function.operands(user).iter().enumerate() {
                    let load = &function[operand];
                    if load.op != Op::LoadRow {
                        continue;
                    }
                    let lanes = if user.op == Op::Compose {
                        let lane = user.composed(position).index() as u32;
                        lane..lane + 1
                    } else {
                        0..4
                    };
                    let row = split_row(function, load);
                    let buffer = &mut self.buffers[function.resource_of(load)];
                    buffer.rows = buffer.rows.max(row.constant + 1);
                    for lane in lanes {
                        buffer.provide(4 * row.constant + lane, row.computed.is_some());
                    }
                }
            }
        }
    }

    fn buffer_of(&self, load: &Inst) -> &Buffer {
        &self.buffers[self.function.resource_of(load)]
    }

    /// What a row that is written as members needs of its index.
    pub(crate) fn row_index(&self, load: &Inst) -> Value {
        split_row(self.function, load).computed
    }

    /// Whether a row is written as the members that it holds.
    pub(crate) fn has_members(&self, load: &Inst) -> bool {
        !self.buffer_of(load).fields.is_empty()
    }

    /// Whether two lanes of one row are in the same member.
    pub(crate) fn share_member(&self, a: Lane, b: Lane) -> bool {
        let load = &self.function[a.value()];
        let buffer = self.buffer_of(load);
        let start = 4 * split_row(self.function, load).constant;
        buffer.field(start + a.index() as u32) == buffer.field(start + b.index() as u32)
    }

    /// Lanes of one row that are all in one member.
    pub(crate) fn row_lanes(&mut self, lanes: &[Lane], wanted: Typed) {
        let load = &self.function[lanes[0].value()];
        if load.ty.scalar().bits() != 32 {
            return self.lack(format_args!("a row of {}", load.ty));
        }
        let buffer = self.buffer_of(load);
        let row = split_row(self.function, load);
        let word = 4 * row.constant + lanes[0].index() as u32;
        let field = buffer.field(word).map(|at| buffer.fields[at].clone());
        let read = field.as_ref().and_then(|field| {
            Some(MemberRead { field, row: field.row_of(word)?, index: row.computed, lanes })
        });
        let held = match &read {
            _ if !self.abilities.has_integers => wanted,
            Some(read) => read.field.ty.with_lanes(lanes.len()),
            None => buffer.row_type().with_lanes(lanes.len()),
        };
        self.reinterpret(held, wanted, |p| match &read {
            Some(read) => p.read_member(load, read),
            None => p.read_row(load, row.constant, lanes),
        });
    }

    /// Reads from a buffer that is an array of rows.
    fn read_row(&mut self, load: &Inst, known_row: u32, lanes: &[Lane]) {
        let access = load.as_load_row();
        put!(self, access.handle, if self.buffer_of(load).is_qualified { ".rows[" } else { "[" });
        if self.function[access.row].is_constant() {
            put!(self, known_row, "]");
        } else {
            put!(self, access.row, "]");
        }
        self.select_lanes(lanes.iter().map(|lane| lane.index()), 4);
    }

    fn read_member(&mut self, load: &Inst, read: &MemberRead) {
        let MemberRead { field, lanes, .. } = *read;
        let needs_constructor =
            field.ty.lanes() == 1 && lanes.len() > 1 && !self.abilities.swizzles_scalars;
        if needs_constructor {
            put!(self, field.ty.with_lanes(lanes.len()), "(");
        }
        if self.buffer_of(load).is_qualified {
            put!(self, load.as_load_row().handle, ".");
        }
        put!(self, field.name.as_str());
        L::select_in_member(self, read);
        if needs_constructor {
            put!(self, ")");
        }
    }

    /// The subscript and the swizzle for a member that is declared as a vector or an array of them.
    pub(crate) fn select_in_rows(&mut self, read: &MemberRead) {
        let MemberRead { field, row, index, .. } = *read;
        match index.some() {
            Some(index) if row == 0 => put!(self, "[", index, "]"),
            Some(index) => put!(self, "[", uint(index).at(Binding::Sum), " + ", row, "u]"),
            None if field.has_rows() => put!(self, "[", row, "]"),
            None => {}
        }
        if field.ty.lanes() > 1 || self.abilities.swizzles_scalars {
            self.select_lanes(read.lanes(), field.ty.lanes());
        }
    }
}
