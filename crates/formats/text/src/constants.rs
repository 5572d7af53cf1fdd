//! Constant buffers: named members where reflection has them, and otherwise an array of rows.
//!
//! Structs are flattened, so that each member can state its offset.

use crate::names::{Identifier, Names};
use crate::pieces::{Binding, Swizzle, Typed, put, uint};
use crate::{Language, Printer};
use dxshift_interface::{
    BaseType, DataType, Member, ResourceKind, TypeClass, format_name, lanes_of,
};
use dxshift_ir::view::Binary;
use dxshift_ir::{Function, Inst, Lane, Op, Scalar, Usage, Value};
use smallvec::{SmallVec, smallvec};

/// The most rows that Direct3D binds.
const ROWS: u32 = 4096;
const WORDS: u32 = 4 * ROWS;
const ROW_BYTES: u32 = 16;
const ALL_LANES: u8 = 0b1111;

#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    /// The rows of the buffer that it takes.
    pub rows: u32,
    /// Whether those hold its columns.
    pub is_column_major: bool,
}

/// A scalar, vector or matrix, or an array of them.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub name: Identifier,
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

    pub fn swizzle(&self) -> Swizzle {
        Swizzle::of(self.lanes, self.field.word as usize % 4)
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

    /// The lanes of a row that no field holds, as a mask.
    fn missing_lanes(&self, row: u32) -> u8 {
        let start = 4 * row;
        let candidates =
            &self.fields[..self.fields.partition_point(|field| field.word < start + 4)];
        let mut missing = ALL_LANES;
        for field in candidates.iter().rev().take_while(|field| field.end() > start) {
            missing &= !(((1 << field.ty.lanes()) - 1) << (field.word % 4));
        }
        missing
    }

    /// Declares the member that holds a word as its rows. If it has only one, the buffer loses all
    /// its members.
    fn make_indexable(&mut self, word: u32) {
        match self.field(word).map(|at| &mut self.fields[at]) {
            Some(field) if field.rows() > 1 => {
                field.elements = field.rows();
                field.matrix = None;
            }
            _ => self.fields.clear(),
        }
    }
}

/// The row of a `LoadRow`, as a sum.
#[derive(Clone, Copy)]
struct Row {
    /// It may be absent.
    computed: Value,
    constant: u32,
}

#[inline]
fn split_row(function: &Function, load: &Inst) -> Row {
    let row = load.as_load_row().row;
    if function[row].op == Op::Const {
        let constant = function[row].bits().min(u64::from(ROWS - 1)) as u32;
        return Row { computed: Value::NONE, constant };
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
fn flatten(
    members: &[Member],
    prefix: &str,
    base: u32,
    fields: &mut Vec<Field>,
    names: &mut Names,
) -> Option<()> {
    for Member { name, offset, ty, .. } in members {
        let name = if prefix.is_empty() { name } else { &format_name!("{prefix}{name}") };
        let word = base.checked_add(offset / 4).filter(|word| *word < WORDS)?;
        if ty.class != TypeClass::Struct {
            if offset % 4 != 0 || fields.len() >= WORDS as usize {
                return None;
            }
            fields.push(field_of(names.spell(name.as_bytes()), word, ty)?);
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
            flatten(&ty.members, &prefix, start, fields, names)?;
            // Each element of an array starts a row.
            start = fields[before..].last()?.end().checked_next_multiple_of(4)?;
        }
    }
    Some(())
}

/// The field for a member that is no struct, if it is made of words and packed by Direct3D's rules.
fn field_of(name: Identifier, word: u32, ty: &DataType) -> Option<Field> {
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
        let resources = &self.module.interface.resources;
        self.buffers.reserve(resources.len());
        for (index, resource) in resources.iter().enumerate() {
            let usage = self.usage[index];
            if resource.kind != ResourceKind::ConstantBuffer {
                self.buffers.push(Buffer::default());
                continue;
            }
            // Without a declared size, a computed index may reach any row.
            let rows = if resource.size == 0 && usage.contains(Usage::DYNAMIC_ROW) {
                ROWS
            } else {
                resource.size.div_ceil(ROW_BYTES).clamp(1, ROWS)
            };
            let fields = self.named_fields(index, &can_follow).unwrap_or_default();
            self.buffers.push(Buffer {
                fields,
                rows,
                has_integers: usage.contains(Usage::INTEGER_ROW),
                is_qualified: self.abilities.qualifies_members || resource.is_descriptor_array(),
            });
        }
        for function in self.module.functions() {
            if self.survey_rows(function) {
                self.check_reads(function);
            }
        }
        for buffer in &mut self.buffers {
            for field in &mut buffer.fields {
                field.name = self.names.claim(field.name);
            }
        }
    }

    /// The fields of reflection, if the language can declare them where they are.
    fn named_fields(
        &mut self,
        index: usize,
        can_follow: impl Fn(Option<&Field>, &Field) -> bool,
    ) -> Option<Vec<Field>> {
        let resource = &self.module.interface.resources[index];
        let usage = self.usage[index];
        let is_named = self.job.names && !usage.is_empty();
        // An index may run past its array into other members.
        let is_indexed_safely =
            self.abilities.indexes_across_members || !usage.contains(Usage::DYNAMIC_ROW);
        if !is_named || !is_indexed_safely || resource.is_descriptor_array() {
            return None;
        }
        let members = &resource.layout.as_ref()?.members;
        let mut fields = Vec::with_capacity(members.len());
        flatten(members, "", 0, &mut fields, &mut self.names)?;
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

    /// Makes each buffer as long as the rows that are read. It tells whether members might fail to
    /// give one of those, because it is computed or has a gap.
    fn survey_rows(&mut self, function: &Function) -> bool {
        let mut is_in_doubt = false;
        for load in function.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
            let row = split_row(function, load);
            let buffer = &mut self.buffers[function.resource_of(load)];
            buffer.rows = buffer.rows.max(row.constant + 1);
            if !is_in_doubt && !buffer.fields.is_empty() {
                is_in_doubt = row.computed.is_some() || buffer.missing_lanes(row.constant) != 0;
            }
        }
        is_in_doubt
    }

    /// A buffer keeps its members only if they cover all that is read.
    fn check_reads(&mut self, function: &Function) {
        let mut read_lanes: SmallVec<[u8; 512]> = smallvec![0; function.insts().len()];
        for user in function.insts().iter().filter(|inst| !inst.is_constant()) {
            if user.op == Op::Compose {
                for lane in (0..user.ty.lanes()).map(|position| user.composed(position)) {
                    read_lanes[lane.value().index()] |= 1 << lane.index();
                }
            } else {
                for operand in function.operands(user) {
                    read_lanes[operand.index()] = ALL_LANES;
                }
            }
        }
        for (load, &read) in function.insts().iter().zip(&read_lanes) {
            if load.op != Op::LoadRow {
                continue;
            }
            let row = split_row(function, load);
            let buffer = &mut self.buffers[function.resource_of(load)];
            if read & buffer.missing_lanes(row.constant) != 0 {
                buffer.fields.clear();
            } else if row.computed.is_some() {
                for lane in lanes_of(read) {
                    buffer.make_indexable(4 * row.constant + lane as u32);
                }
            }
        }
    }

    #[inline]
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

    /// How many lanes of one row, from the first on, are in the same member.
    pub(crate) fn lanes_in_member(&self, lanes: &[Lane]) -> usize {
        let load = &self.function[lanes[0].value()];
        let buffer = self.buffer_of(load);
        let start = 4 * split_row(self.function, load).constant;
        let Some(at) = buffer.field(start + lanes[0].index() as u32) else { return lanes.len() };
        let field = &buffer.fields[at];
        let first = field.word as usize % 4;
        let held = first..first + field.ty.lanes();
        1 + lanes[1..].iter().take_while(|lane| held.contains(&lane.index())).count()
    }

    /// Lanes of one row that are all in one member.
    #[inline(never)]
    pub(crate) fn row_lanes(&mut self, lanes: &[Lane], wanted: Typed) {
        let load = &self.function[lanes[0].value()];
        if !matches!(load.ty.scalar(), Scalar::F32 | Scalar::I32) {
            return self.lack(format_args!("a row of {}", load.ty));
        }
        let buffer = self.buffer_of(load);
        let row = split_row(self.function, load);
        let word = 4 * row.constant + lanes[0].index() as u32;
        let field = buffer.field(word).map(|at| buffer.fields[at]);
        let held = match field {
            _ if !self.abilities.has_integers => wanted,
            Some(field) => field.ty.with_lanes(lanes.len()),
            None => buffer.row_type().with_lanes(lanes.len()),
        };
        let is_qualified = buffer.is_qualified;
        self.reinterpret(held, wanted, |p| match &field {
            // The layout has made sure that a buffer with members has one for each word that is read.
            Some(field) => {
                let row_in_field = (word - field.word) / 4;
                let read = MemberRead { field, row: row_in_field, index: row.computed, lanes };
                p.read_member(load, &read, is_qualified);
            }
            None => p.read_row(load, row, lanes, is_qualified),
        });
    }

    /// Reads from a buffer that is an array of rows.
    fn read_row(&mut self, load: &Inst, row: Row, lanes: &[Lane], is_qualified: bool) {
        let access = load.as_load_row();
        self.handle(&self.function[access.handle]);
        if is_qualified {
            put!(self, ".rows");
        }
        if row.computed.is_some() {
            put!(self, "[", access.row, "]");
        } else {
            put!(self, "[", row.constant, "]");
        }
        self.select_lanes(Swizzle::of(lanes, 0), 4);
    }

    fn read_member(&mut self, load: &Inst, read: &MemberRead, is_qualified: bool) {
        let MemberRead { field, lanes, .. } = *read;
        let needs_constructor =
            field.ty.lanes() == 1 && lanes.len() > 1 && !self.abilities.swizzles_scalars;
        if needs_constructor {
            put!(self, field.ty.with_lanes(lanes.len()), "(");
        }
        if is_qualified {
            self.handle(&self.function[load.as_load_row().handle]);
            put!(self, ".");
        }
        put!(self, field.name);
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
            self.select_lanes(read.swizzle(), field.ty.lanes());
        }
    }
}
