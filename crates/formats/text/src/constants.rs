//! Constant buffers: named members where reflection has them, and otherwise an array of rows.
//!
//! Structs are flattened, so that each member can state its offset.

use crate::pieces::{Binding, Typed, put, uint};
use crate::{Language, Printer};
use dxshift_interface::{BaseType, Member, Name, ResourceKind, TypeClass, format_name};
use dxshift_ir::{Function, Inst, Lane, Op, Scalar, Usage, Value};

/// The most rows that Direct3D binds.
const ROWS: u32 = 4096;

/// A scalar, vector or matrix, or an array of them.
#[derive(Clone)]
pub(crate) struct Field {
    pub name: Name,
    /// Words from the start of the buffer.
    pub word: u32,
    /// What it holds in each of its rows.
    pub ty: Typed,
    /// The rows of one matrix, and whether they are its columns.
    pub matrix: Option<(u32, bool)>,
    /// 0 if it is not an array.
    pub elements: u32,
}

impl Field {
    pub fn rows(&self) -> u32 {
        self.elements.max(1).saturating_mul(self.matrix.map_or(1, |(rows, _)| rows))
    }

    /// The word after its last.
    pub fn end(&self) -> u32 {
        self.word
            .saturating_add((self.rows() - 1).saturating_mul(4))
            .saturating_add(self.ty.0.lanes() as u32)
    }

    /// The row and the lane at which it holds a word of the buffer.
    fn locate(&self, word: u32) -> Option<(u32, usize)> {
        let (row, lane) = ((word - self.word) / 4, (word - self.word) as usize % 4);
        (row < self.rows() && lane < self.ty.0.lanes()).then_some((row, lane))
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
        Typed(if self.has_integers { Scalar::I32 } else { Scalar::F32 }.times(4), false)
    }

    fn field(&self, word: u32) -> Option<usize> {
        self.fields.partition_point(|field| field.word <= word).checked_sub(1)
    }
}

/// The row of a `LoadRow` as a value, if it has one, plus a constant.
fn split_row(function: &Function, load: &Inst) -> (Value, u32) {
    let (row, sum) = (load.args[1], &function[load.args[1]]);
    match (
        function.splat_bits(row),
        (sum.op == Op::IAdd).then(|| function.splat_bits(sum.args[1])).flatten(),
    ) {
        (Some(known), _) => (Value::NONE, known.min(u64::from(ROWS - 1)) as u32),
        (_, Some(base)) if base < ROWS.into() => (sum.args[0], base as u32),
        _ => (row, 0),
    }
}

fn flatten(members: &[Member], prefix: &str, base: u32, fields: &mut Vec<Field>) -> Option<()> {
    for Member { name, offset, ty, .. } in members {
        let (name, word) = (
            format_name!("{prefix}{name}"),
            base.checked_add(offset / 4).filter(|word| *word < 4 * ROWS)?,
        );
        if ty.class == TypeClass::Struct {
            let mut start = word;
            for element in 0..ty.elements.max(1) {
                let prefix = if ty.elements == 0 {
                    format_name!("{name}_")
                } else {
                    format_name!("{name}{element}_")
                };
                let before = fields.len();
                flatten(&ty.members, &prefix, start, fields)?;
                start = fields[before..].last()?.end().checked_next_multiple_of(4)?;
            }
            continue;
        }
        let (scalar, is_signed) = match ty.base {
            BaseType::Float => (Scalar::F32, false),
            BaseType::Int => (Scalar::I32, true),
            BaseType::Uint | BaseType::Bool => (Scalar::I32, false),
            _ => return None,
        };
        let (lanes, matrix) = match ty.class {
            TypeClass::RowMajorMatrix => (ty.columns, Some((ty.rows, false))),
            TypeClass::ColumnMajorMatrix => (ty.rows, Some((ty.columns, true))),
            _ => (ty.columns, None),
        };
        let is_sane =
            [ty.rows, ty.columns].iter().all(|count| (1..=4).contains(count)) && offset % 4 == 0;
        let starts_well = if matrix.is_some() || ty.elements > 0 {
            word % 4 == 0
        } else {
            word % 4 + lanes.min(5) <= 4
        };
        (is_sane && starts_well && fields.len() < 4 * ROWS as usize).then_some(())?;
        fields.push(Field {
            name,
            word,
            ty: Typed(scalar.times(lanes as usize), is_signed),
            matrix,
            elements: ty.elements,
        });
    }
    Some(())
}

impl<L: Language> Printer<'_, L> {
    /// Decides the form of each constant buffer. `can_follow` says whether a field may start after
    /// the one before.
    pub(crate) fn lay_out_buffers(&mut self, can_follow: impl Fn(Option<&Field>, &Field) -> bool) {
        let module = self.module;
        for (resource, usage) in module.interface.resources.iter().zip(&self.usage) {
            let mut fields = Vec::new();
            let is_named = resource.kind == ResourceKind::ConstantBuffer
                && self.job.names
                && !usage.is_empty();
            // An index may run past its array into other members. Only FXC is known to let it.
            let can_index = !L::IS_GLSL && (4..6).contains(&module.interface.model.major);
            let is_plain = (can_index || !usage.contains(Usage::DYNAMIC_ROW))
                && !resource.is_descriptor_array();
            let layout = resource.layout.as_ref().filter(|_| is_named && is_plain);
            let is_flat =
                layout.and_then(|layout| flatten(&layout.members, "", 0, &mut fields)).is_some();
            fields.sort_by_key(|field| field.word);
            let previous = || std::iter::once(None).chain(fields.iter().map(Some));
            let fits = previous().zip(&fields).all(|(previous, field)| {
                previous.is_none_or(|it| it.end() <= field.word)
                    && field.end() <= 4 * ROWS
                    && can_follow(previous, field)
            });
            fields.truncate(if is_flat && fits { usize::MAX } else { 0 });
            let rows = if resource.size == 0 && usage.contains(Usage::DYNAMIC_ROW) {
                ROWS
            } else {
                resource.size.div_ceil(16)
            };
            let (has_integers, is_qualified) =
                (usage.contains(Usage::INTEGER_ROW), L::IS_GLSL || resource.is_descriptor_array());
            self.buffers.push(Buffer {
                fields,
                rows: rows.clamp(1, ROWS),
                has_integers,
                is_qualified,
            });
        }
        self.check_reads();
        for field in self.buffers.iter_mut().flat_map(|buffer| &mut buffer.fields) {
            field.name = self.names.unique(&field.name);
        }
    }

    /// A buffer keeps its members only if they cover all that is read.
    fn check_reads(&mut self) {
        for function in self.module.functions() {
            let mut read = |row: &Inst, lanes: std::ops::Range<usize>| {
                let (index, number) = split_row(function, row);
                let buffer = &mut self.buffers[function[row.args[0]].imm as usize];
                buffer.rows = buffer.rows.max(number + 1);
                for word in lanes.map(|lane| 4 * number + lane as u32) {
                    let field = buffer.field(word).map(|at| &mut buffer.fields[at]);
                    match field.filter(|field| field.locate(word).is_some()) {
                        Some(_) if !index.is_some() => {}
                        // An indexed member is declared as its rows.
                        Some(field) if field.rows() > 1 => {
                            (field.elements, field.matrix) = (field.rows(), None)
                        }
                        _ => buffer.fields.clear(),
                    }
                }
            };
            for inst in function.insts() {
                for (index, row) in
                    function.operands(inst).iter().map(|it| &function[*it]).enumerate()
                {
                    if row.op == Op::LoadRow {
                        if inst.op == Op::Compose {
                            let lane = inst.composed(index).index();
                            read(row, lane..lane + 1);
                        } else {
                            read(row, 0..4);
                        }
                    }
                }
            }
        }
    }

    /// The buffer that a lane of a row is in, and its word there without the computed part of the
    /// row.
    fn word_of(&self, lane: Lane) -> (usize, u32) {
        let load = &self.function[lane.value()];
        (
            self.function[load.args[0]].imm as usize,
            4 * split_row(self.function, load).1 + lane.index() as u32,
        )
    }

    /// What a row that is written as members needs of its index.
    pub(crate) fn row_index(&self, load: &Inst) -> Value {
        split_row(self.function, load).0
    }

    /// Whether a row is written as the members that it holds.
    pub(crate) fn has_members(&self, load: &Inst) -> bool {
        !self.buffers[self.function[load.args[0]].imm as usize].fields.is_empty()
    }

    pub(crate) fn share_member(&self, a: Lane, b: Lane) -> bool {
        let [a, b] = [a, b]
            .map(|lane| self.word_of(lane))
            .map(|(buffer, word)| self.buffers[buffer].field(word));
        a == b
    }

    /// Lanes of one row that are all in one member.
    pub(crate) fn row_lanes(&mut self, lanes: &[Lane], ty: Typed) {
        let ((index, word), load) = (self.word_of(lanes[0]), &self.function[lanes[0].value()]);
        let buffer = &self.buffers[index];
        if load.ty.scalar().bits() != 32 {
            return self.lack(format_args!("a row of {}", load.ty));
        }
        let field = buffer.field(word).map(|at| &buffer.fields[at]);
        let found = field.and_then(|field| Some((field.clone(), field.locate(word)?.0)));
        let (held, is_qualified) =
            (found.as_ref().map_or(buffer.row_type(), |(field, _)| field.ty), buffer.is_qualified);
        let held = if self.is_legacy() { ty } else { held };
        self.reinterpret(held.lanes(lanes.len()), ty, |p| {
            // GLSL cannot swizzle a scalar.
            let is_spread = L::IS_GLSL && held.0.lanes() == 1 && lanes.len() > 1;
            if is_spread {
                put!(p, held.lanes(lanes.len()), "(");
            }
            if is_qualified || found.is_none() {
                put!(p, load.args[0], if is_qualified { "." } else { "" });
            }
            if let Some((field, row)) = &found {
                p.field_lanes(field, *row, split_row(p.function, load).0, lanes);
                return put!(p, if is_spread { ")" } else { "" });
            }
            put!(p, if is_qualified { "rows[" } else { "[" });
            if p.function[load.args[1]].is_constant() {
                put!(p, word / 4, "]")
            } else {
                put!(p, load.args[1], "]")
            }
            p.select_lanes(lanes.iter().map(|lane| lane.index()), 4);
        });
    }

    fn field_lanes(&mut self, field: &Field, row: u32, index: Value, lanes: &[Lane]) {
        let (count, lanes) =
            (field.ty.0.lanes(), lanes.iter().map(|lane| lane.index() - field.word as usize % 4));
        put!(self, field.name.as_str());
        match field.matrix.filter(|_| !L::IS_GLSL) {
            None if index.is_some() && row == 0 => put!(self, "[", index, "]"),
            None if index.is_some() => {
                put!(self, "[", uint(index).at(Binding::Sum), " + ", row, "u]")
            }
            None if field.elements > 0 || field.matrix.is_some() => put!(self, "[", row, "]"),
            None => {}
            Some((rows, is_column)) => {
                if field.elements > 0 {
                    put!(self, "[", row / rows, "]");
                }
                if is_column {
                    put!(self, ".");
                    return lanes.for_each(|lane| put!(self, "_m", lane, row % rows));
                }
                put!(self, "[", row % rows, "]");
            }
        }
        if !L::IS_GLSL || count > 1 {
            self.select_lanes(lanes, count);
        }
    }
}
