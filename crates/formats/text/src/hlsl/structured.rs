//! Structured buffers. An element has its members if they cover every access, and is otherwise an
//! array of words.

use super::Emit;
use super::members::{Packed, Run};
use crate::pieces::{Binding, Typed, Variable, any, put, put_line, swizzle, uint};
use dxshift_interface::{Flavour, Name, ResourceKind};
use dxshift_ir::view::BufferAccess;
use dxshift_ir::{Effect, Flags, Function, Inst, Lane, Op, Scalar, Type, Usage, Value};
use std::rc::Rc;

/// The form of one structured buffer.
#[derive(Clone, Default)]
pub(super) struct Structured {
    members: Option<Rc<Packed>>,
    /// The struct of words, if it has no members and more than one word.
    words: Name,
    /// What it is accessed as, if not as 32-bit words.
    unit: Option<Scalar>,
    /// Whether it is only appended to or consumed, so that an element is a variable.
    pub is_queue: bool,
}

#[derive(Clone)]
struct Access {
    /// Within the element, if it is constant.
    offset: Option<u64>,
    ty: Type,
    is_atomic: bool,
}

/// The type of the value that an access to a buffer reads or writes.
fn accessed(function: &Function, inst: &Inst) -> Option<Type> {
    match inst.op {
        Op::LoadBuffer | Op::AtomicBuffer => Some(inst.ty),
        Op::StoreBuffer => Some(function[function.as_buffer_access(inst).value].ty),
        _ => None,
    }
}

impl Emit<'_> {
    pub(super) fn survey_buffers(&mut self) {
        let resources = &self.module.interface.resources;
        let mut accesses = vec![Vec::new(); resources.len()];
        for function in self.module.functions() {
            for inst in function.insts() {
                if inst.op == Op::SamplePosition
                    && let Some(texture) = inst.as_sample_position().handle.some()
                {
                    self.usage[function[texture].resource()] |= Usage::QUERY;
                }
                if let Some(ty) = accessed(function, inst) {
                    accesses[function.resource_of(inst)].push(Access {
                        offset: function.splat_bits(function.as_buffer_access(inst).offset),
                        ty,
                        is_atomic: inst.op == Op::AtomicBuffer,
                    });
                }
            }
        }
        for (index, (resource, accesses)) in resources.iter().zip(accesses).enumerate() {
            let unit = accesses.iter().map(|it| it.ty.scalar()).find(|scalar| scalar.bits() != 32);
            let is_used =
                resource.kind == ResourceKind::StructuredBuffer && !self.usage[index].is_empty();
            let members = if is_used { self.choose_members(index, &accesses) } else { None };
            let is_queue = matches!(resource.declared.flavour, Flavour::Append | Flavour::Consume)
                && !self.usage[index].contains(Usage::ATOMIC);
            self.language.structured.push(Structured {
                members,
                unit,
                is_queue,
                ..Structured::default()
            });
        }
        for function in self.module.functions() {
            self.function = function;
            self.survey_queues();
        }
    }

    fn choose_members(&mut self, index: usize, accesses: &[Access]) -> Option<Rc<Packed>> {
        let resource = &self.module.interface.resources[index];
        let is_signed = self.resources[index].is_signed;
        // An atomic takes its type and its sign from the member.
        let is_reached = |members: &Packed, access: &Access| {
            let is_own = |run: &Run| run.is_whole && run.ty == Typed::new(access.ty, is_signed);
            members
                .runs(access.offset?, access.ty)
                .filter(|runs| !access.is_atomic || runs.iter().all(is_own))
        };
        let covers = |members: &Rc<Packed>| {
            accesses.iter().all(|access| is_reached(members, access).is_some())
        };
        let wish = format!("{}_element", self.names.text(self.resources[index].name));
        if self.job.names
            && let Some(element) = resource.layout.as_ref().and_then(|it| it.members.first())
            && let Some(members) = self.element_type(&element.ty, &wish, resource.size)
            && covers(&members)
        {
            return Some(members);
        }
        let mut places = Vec::with_capacity(accesses.len());
        for access in accesses {
            let offset = u32::try_from(access.offset?).ok().filter(|&at| at < resource.size)?;
            places.push((
                offset,
                Typed::new(access.ty, is_signed && access.ty.scalar().is_integer()),
            ));
        }
        self.accessed_type(&wish, places, resource.size).filter(covers)
    }

    /// A queue must give each count straight to accesses of its own kind, and have no others.
    fn survey_queues(&mut self) {
        /// The position of [`BufferAccess::element`] among the operands.
        const ELEMENT: usize = 1;
        let function = self.function;
        if self.language.structured.iter().all(|buffer| !buffer.is_queue) {
            return;
        }
        let is_count = |value: Value| {
            matches!(function[value].op, Op::IncrementCounter | Op::DecrementCounter)
        };
        let mut last_control = Value::NONE;
        for (value, inst) in function.iter() {
            if inst.op.effect() == Effect::Control {
                last_control = value;
            }
            let is_access = accessed(function, inst).is_some();
            for (position, &operand) in function.operands(inst).iter().enumerate() {
                if is_count(operand) && !(is_access && position == ELEMENT) {
                    self.rule_out_queue(&function[operand]);
                }
            }
            if !is_access && !is_count(value) {
                continue;
            }
            let count = if is_access { function.as_buffer_access(inst).element } else { value };
            let handle = function.handle_of(inst);
            let appends = self.resource(handle).declared.flavour == Flavour::Append;
            let fits = match (inst.op, function[count].op) {
                // `Append` follows the last store, which must be sure to run.
                (Op::StoreBuffer | Op::IncrementCounter, Op::IncrementCounter) => {
                    appends && last_control < count
                }
                (Op::LoadBuffer | Op::DecrementCounter, Op::DecrementCounter) => !appends,
                _ => false,
            };
            if !fits || function.handle_of(&function[count]) != handle {
                self.rule_out_queue(inst);
                if is_count(count) {
                    self.rule_out_queue(&function[count]);
                }
            }
            self.language.last_accesses.insert((std::ptr::from_ref(function), count), value);
        }
    }

    fn rule_out_queue(&mut self, access: &Inst) {
        self.language.structured[self.function.resource_of(access)].is_queue = false;
    }

    fn members_of(&self, access: &Inst) -> Option<&Rc<Packed>> {
        self.language.structured[self.function.resource_of(access)].members.as_ref()
    }

    /// The members that an access reaches, if its buffer has members.
    pub(super) fn member_runs(&self, inst: &Inst) -> Option<Vec<Run>> {
        let ty = accessed(self.function, inst)?;
        let offset = self.function.splat_bits(self.function.as_buffer_access(inst).offset)?;
        self.members_of(inst)?.runs(offset, ty)
    }

    /// The type that an element without members is an array of.
    fn unit(&self, index: usize) -> Typed {
        let scalar = self.language.structured[index].unit.unwrap_or(Scalar::I32);
        Typed::new(scalar.times(1), self.resources[index].is_signed)
    }

    /// The length of that array.
    fn unit_count(&self, index: usize) -> u32 {
        self.module.interface.resources[index].size / self.unit(index).scalar().bits().div_ceil(8)
    }

    pub(super) fn declare_element_type(&mut self, index: usize) {
        let word = self.unit(index);
        let words = self.unit_count(index);
        let stride = self.module.interface.resources[index].size;
        if let Some(members) = self.language.structured[index].members.clone() {
            self.declare_structs(&members);
        } else if words * (word.scalar().bits() / 8) != stride {
            self.lack(format_args!("a stride of {stride} bytes"));
        } else if words != 1 {
            let name =
                self.names.unique(&format!("{}_type", self.names.text(self.resources[index].name)));
            put!(self, "struct ", name.as_str(), " { ", word, " words[", words, "]; };\n");
            self.language.structured[index].words = name;
        }
    }

    pub(super) fn element_type_name(&mut self, index: usize) {
        match self.language.structured[index].clone() {
            Structured { members: Some(members), .. } => self.type_name(&members),
            Structured { words, .. } if words.is_empty() => put!(self, self.unit(index)),
            Structured { words, .. } => put!(self, words),
        }
    }

    pub(super) fn is_queue(&self, handle: Value) -> bool {
        self.language.structured[self.function[handle].resource()].is_queue
    }

    /// The count of a queue is a variable that holds the element.
    pub(super) fn take_element(&mut self, count: Value, inst: &Inst) {
        let handle = inst.as_on_resource().handle;
        let index = self.function.resource_of(inst);
        self.indent();
        self.element_type_name(index);
        self.name_variable(count);
        if inst.op == Op::DecrementCounter {
            return put!(self, " = ", handle, ".Consume();\n");
        }
        put!(self, " = (");
        self.element_type_name(index);
        put!(self, ")0;\n");
        self.append_if_complete(count, count);
    }

    fn append_if_complete(&mut self, count: Value, access: Value) {
        if self.language.last_accesses.get(&(std::ptr::from_ref(self.function), count))
            == Some(&access)
        {
            put_line!(
                self,
                self.function[count].as_on_resource().handle,
                ".Append(",
                Variable(count),
                ");"
            );
        }
    }

    /// The pieces of an access, each of which has a name.
    fn pieces(&mut self, inst: &Inst) -> Vec<Run> {
        if let Some(runs) = self.member_runs(inst) {
            return runs;
        }
        let ty = accessed(self.function, inst).unwrap_or(Type::I32);
        let unit = self.unit(self.function.resource_of(inst));
        let can_cast = ty.scalar().bits() == unit.scalar().bits() && ty.scalar().bits() < 64;
        if ty.scalar() != unit.scalar() && !can_cast {
            self.lack(format_args!("a structured buffer of both {} and {}", ty.lane(), unit.ty));
        }
        (0..ty.lanes()).map(|_| Run { path: String::new(), ty: unit, is_whole: true }).collect()
    }

    /// Names the piece that starts at lane `step` of an access.
    fn piece(&mut self, value: Value, run: &Run, step: usize) {
        let inst = &self.function[value];
        let BufferAccess { handle, element, offset, .. } = self.function.as_buffer_access(inst);
        let index = self.function[handle].resource();
        let unit = self.unit(index);
        let is_named = self.language.structured[index].members.is_some();
        let bytes = unit.scalar().bits().div_ceil(8) as usize;
        let words = self.unit_count(index) as usize;
        if self.is_queue(handle) {
            put!(self, Variable(element));
        } else if inst.flags().contains(Flags::SPARSE) {
            put!(self, handle, ".Load(", element, ", ", Variable(value), "_status)");
        } else {
            put!(self, handle, "[", element, "]");
        }
        if is_named || words == 1 {
            put!(self, run.path.as_str());
        } else if let Some(known) = self.function.splat_bits(offset) {
            let word = (known as usize / bytes + step).min(words.saturating_sub(1));
            put!(self, ".words[", word, "]");
        } else {
            put!(
                self,
                ".words[",
                uint(offset).at(Binding::Product),
                " / ",
                bytes,
                "u + ",
                step,
                "u]"
            );
        }
    }

    pub(super) fn atomic_member(&mut self, value: Value, inst: &Inst) {
        for run in self.pieces(inst) {
            self.piece(value, &run, 0);
        }
    }

    pub(super) fn load_structured(&mut self, value: Value, inst: &Inst) {
        let runs = self.pieces(inst);
        self.join_pieces(value, &runs, self.typed(value));
    }

    /// Some lanes of a load from a buffer that has members.
    pub(super) fn load_members(&mut self, lanes: &[Lane], wanted: Typed) {
        let value = lanes[0].value();
        let inst = &self.function[lanes[0].value()];
        let scalar = inst.ty.scalar();
        // A buffer has members only if each offset into it is constant.
        let offset =
            self.function.splat_bits(self.function.as_buffer_access(inst).offset).unwrap_or(0);
        let Some(members) = self.members_of(inst) else { return };
        let runs_of = |row: &[Lane]| {
            members.runs(
                offset + row[0].index() as u64 * u64::from(scalar.bits() / 8),
                scalar.times(row.len()),
            )
        };
        let runs: Vec<_> = lanes
            .chunk_by(|a, b| a.index() + 1 == b.index())
            .filter_map(runs_of)
            .flatten()
            .collect();
        self.join_pieces(value, &runs, wanted);
    }

    fn join_pieces(&mut self, value: Value, runs: &[Run], wanted: Typed) {
        let mut step = 0;
        // Pieces of one type are cast together.
        let is_uniform = runs.iter().all(|run| run.ty.with_lanes(1) == runs[0].ty.with_lanes(1));
        let joined = if is_uniform { runs[0].ty.with_lanes(wanted.lanes()) } else { wanted };
        self.reinterpret(joined, wanted, |p| {
            if runs.len() > 1 {
                put!(p, joined, "(");
            }
            p.list(runs, |p, run| {
                p.reinterpret(run.ty, joined.with_lanes(run.ty.lanes()), |p| {
                    p.piece(value, run, step)
                });
                step += run.ty.lanes();
            });
            put!(p, if runs.len() > 1 { ")" } else { "" });
        });
    }

    pub(super) fn store_structured(&mut self, value: Value, inst: &Inst) {
        let BufferAccess { handle, element, value: mut stored, .. } =
            self.function.as_buffer_access(inst);
        // Floats are cast for each piece that needs it, so a cast of the whole is skipped.
        let cast = &self.function[stored];
        if cast.op == Op::Bitcast && self.is_inline(stored) {
            let source = cast.as_unary().operand;
            if self.function[source].ty == cast.ty.with_scalar(Scalar::F32) {
                stored = source;
            }
        }
        let mut step = 0;
        let ty = self.typed(stored);
        for run in self.pieces(inst) {
            let count = run.ty.lanes();
            let lanes = swizzle(step, run.ty.lanes(), ty.lanes());
            self.indent();
            self.piece(value, &run, step);
            put!(self, " = ");
            self.reinterpret(ty.with_lanes(count), run.ty, |p| {
                put!(p, any(stored).before(lanes), lanes)
            });
            put!(self, ";\n");
            step += count;
        }
        if self.is_queue(handle) {
            self.append_if_complete(element, value);
        }
    }
}
