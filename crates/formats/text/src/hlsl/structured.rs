//! Structured buffers. An element has its members if they cover every access, and is otherwise an
//! array of words.

use super::Emit;
use super::members::{Packed, Run};
use crate::pieces::{Binding, Typed, Variable, any, put, put_line, swizzle, uint};
use dxshift_interface::{Flavour, Name, ResourceKind};
use dxshift_ir::{Effect, Flags, Function, Inst, Lane, Op, Scalar, Type, Usage, Value, padded};
use std::rc::Rc;

/// The form of one structured buffer.
#[derive(Clone, Default)]
pub(super) struct Structured {
    members: Option<Rc<Packed>>,
    /// The struct of words, if it has no members and more than one word.
    words: Name,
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
        Op::StoreBuffer => Some(function[inst.args[3]].ty),
        _ => None,
    }
}

impl Emit<'_> {
    pub(super) fn survey_buffers(&mut self) {
        let resources = &self.module.interface.resources;
        let mut accesses = vec![Vec::new(); resources.len()];
        for function in self.module.functions() {
            for inst in function.insts() {
                let [handle, _, offset] = padded(function.operands(inst));
                if inst.op == Op::SamplePosition && handle.is_some() {
                    self.usage[function[handle].imm as usize] |= Usage::QUERY;
                }
                if let Some(ty) = accessed(function, inst) {
                    let access = Access {
                        offset: function.splat_bits(offset),
                        ty,
                        is_atomic: inst.op == Op::AtomicBuffer,
                    };
                    accesses[function[handle].imm as usize].push(access);
                }
            }
        }
        for (index, (resource, accesses)) in resources.iter().zip(accesses).enumerate() {
            self.resources[index].unit =
                accesses.iter().map(|it| it.ty.scalar()).find(|scalar| scalar.bits() != 32);
            let is_used =
                resource.kind == ResourceKind::StructuredBuffer && !self.usage[index].is_empty();
            let members = if is_used { self.choose_members(index, &accesses) } else { None };
            let is_queue = matches!(resource.declared.flavour, Flavour::Append | Flavour::Consume)
                && !self.usage[index].contains(Usage::ATOMIC);
            self.language.structured.push(Structured {
                members,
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
        let (resource, is_signed) =
            (&self.module.interface.resources[index], self.resources[index].is_signed);
        // An atomic takes its type and its sign from the member.
        let is_reached = |members: &Packed, access: &Access| {
            let is_own = |run: &Run| run.is_whole && run.ty == Typed(access.ty, is_signed);
            members
                .runs(access.offset?, access.ty)
                .filter(|runs| !access.is_atomic || runs.iter().all(is_own))
        };
        let covers = |members: &Rc<Packed>| {
            accesses.iter().all(|access| is_reached(members, access).is_some())
        };
        let element = resource
            .layout
            .as_ref()
            .and_then(|layout| layout.members.first())
            .filter(|_| self.job.names);
        element
            .and_then(|element| {
                self.element_type(
                    &element.ty,
                    &format!("{}_element", self.resources[index].name),
                    resource.size,
                )
            })
            .filter(covers)
            .or_else(|| {
                let place = |it: &Access| {
                    Some((
                        u32::try_from(it.offset?).ok().filter(|&at| at < resource.size)?,
                        Typed(it.ty, is_signed && it.ty.scalar().is_integer()),
                    ))
                };
                let (places, wish) = (
                    accesses.iter().map(place).collect::<Option<_>>()?,
                    format!("{}_element", self.resources[index].name),
                );
                self.accessed_type(&wish, places, resource.size).filter(covers)
            })
    }

    /// A queue must give each count straight to accesses of its own kind, and have no others.
    fn survey_queues(&mut self) {
        let (function, resources) = (self.function, &self.module.interface.resources);
        if self.language.structured.iter().all(|buffer| !buffer.is_queue) {
            return;
        }
        let is_count = |value: Value| {
            matches!(function[value].op, Op::IncrementCounter | Op::DecrementCounter)
        };
        let (owner, mut last_control) =
            (|inst: &Inst| function[function.operands(inst)[0]].imm as usize, Value::NONE);
        for (value, inst) in function.iter() {
            last_control = if inst.op.effect() == Effect::Control { value } else { last_control };
            let (operands, is_access) =
                (function.operands(inst), accessed(function, inst).is_some());
            for (_, &count) in operands
                .iter()
                .enumerate()
                .filter(|&(at, &it)| is_count(it) && !(is_access && at == 1))
            {
                self.language.structured[owner(&function[count])].is_queue = false;
            }
            if !is_access && !is_count(value) {
                continue;
            }
            let (count, appends) = (
                if is_access { operands[1] } else { value },
                resources[owner(inst)].declared.flavour == Flavour::Append,
            );
            let fits = match (inst.op, function[count].op) {
                (Op::StoreBuffer | Op::IncrementCounter, Op::IncrementCounter) => {
                    appends && last_control < count
                }
                (Op::LoadBuffer | Op::DecrementCounter, Op::DecrementCounter) => !appends,
                _ => false,
            };
            if !fits || function[count].args[0] != operands[0] {
                self.language.structured[owner(inst)].is_queue = false;
                if is_count(count) {
                    self.language.structured[owner(&function[count])].is_queue = false;
                }
            }
            self.language.last_accesses.insert((std::ptr::from_ref(function), count), value);
        }
    }

    /// The members that an access reaches, if its buffer has members.
    pub(super) fn member_runs(&self, inst: &Inst) -> Option<Vec<Run>> {
        let (ty, [handle, _, offset]) =
            (accessed(self.function, inst)?, padded(self.function.operands(inst)));
        let members =
            self.language.structured[self.function[handle].imm as usize].members.as_ref()?;
        members.runs(self.function.splat_bits(offset)?, ty)
    }

    /// The type that an element without members is an array of, and the length of that.
    fn units(&self, index: usize) -> (Typed, u32) {
        let (memory, stride) =
            (&self.resources[index], self.module.interface.resources[index].size);
        let unit = memory.unit.unwrap_or(Scalar::I32);
        (Typed(unit.times(1), memory.is_signed), stride / (unit.bits() / 8).max(1))
    }

    pub(super) fn declare_element_type(&mut self, index: usize) {
        let ((word, words), stride) =
            (self.units(index), self.module.interface.resources[index].size);
        if let Some(members) = self.language.structured[index].members.clone() {
            self.declare_structs(&members);
        } else if words * (word.0.scalar().bits() / 8) != stride {
            self.lack(format_args!("a stride of {stride} bytes"));
        } else if words != 1 {
            let name = self.names.unique(&format!("{}_type", self.resources[index].name));
            put!(self, "struct ", name.as_str(), " { ", word, " words[", words, "]; };\n");
            self.language.structured[index].words = name;
        }
    }

    pub(super) fn element_type_name(&mut self, index: usize) {
        match self.language.structured[index].clone() {
            Structured { members: Some(members), .. } => self.type_name(&members),
            Structured { words, .. } if words.is_empty() => put!(self, self.units(index).0),
            Structured { words, .. } => put!(self, words),
        }
    }

    pub(super) fn is_queue(&self, handle: Value) -> bool {
        self.language.structured[self.function[handle].imm as usize].is_queue
    }

    /// The count of a queue is a variable that holds the element.
    pub(super) fn take_element(&mut self, count: Value, inst: &Inst) {
        let (handle, index) = (inst.args[0], self.function[inst.args[0]].imm as usize);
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
            put_line!(self, self.function[count].args[0], ".Append(", Variable(count), ");");
        }
    }

    /// The pieces of an access, each of which has a name.
    fn pieces(&mut self, inst: &Inst) -> Vec<Run> {
        self.member_runs(inst).unwrap_or_else(|| {
            let (ty, [handle]) = (
                accessed(self.function, inst).unwrap_or(Type::I32),
                padded(self.function.operands(inst)),
            );
            let (unit, scalar) = (self.units(self.function[handle].imm as usize).0, ty.scalar());
            if scalar != unit.0.scalar()
                && (scalar.bits() != unit.0.scalar().bits() || scalar.bits() == 64)
            {
                self.lack(format_args!("a structured buffer of both {} and {}", ty.lane(), unit.0));
            }
            (0..ty.lanes()).map(|_| Run { path: String::new(), ty: unit, is_whole: true }).collect()
        })
    }

    /// Names the piece that starts at lane `step` of an access.
    fn piece(&mut self, value: Value, run: &Run, step: usize) {
        let inst = &self.function[value];
        let [handle, element, offset] = padded(self.function.operands(inst));
        let index = self.function[handle].imm as usize;
        let ((unit, words), is_named) =
            (self.units(index), self.language.structured[index].members.is_some());
        let (bytes, words) = (unit.0.scalar().bits().div_ceil(8) as usize, words as usize);
        match self.is_queue(handle) {
            true => put!(self, Variable(element)),
            false if inst.flags().contains(Flags::SPARSE) => {
                put!(self, handle, ".Load(", element, ", ", Variable(value), "_status)")
            }
            false => put!(self, handle, "[", element, "]"),
        }
        match self.function.splat_bits(offset) {
            _ if is_named || words == 1 => put!(self, run.path.as_str()),
            Some(known) => put!(
                self,
                ".words[",
                (known as usize / bytes + step).min(words.saturating_sub(1)),
                "]"
            ),
            None => put!(
                self,
                ".words[",
                uint(offset).at(Binding::Product),
                " / ",
                bytes,
                "u + ",
                step,
                "u]"
            ),
        }
    }

    pub(super) fn atomic_member(&mut self, value: Value, inst: &Inst) {
        self.pieces(inst).iter().for_each(|run| self.piece(value, run, 0));
    }

    pub(super) fn load_structured(&mut self, value: Value, inst: &Inst) {
        let runs = self.pieces(inst);
        self.join_pieces(value, &runs, self.typed(value));
    }

    /// Some lanes of a load from a buffer that has members.
    pub(super) fn load_members(&mut self, lanes: &[Lane], wanted: Typed) {
        let (value, inst) = (lanes[0].value(), &self.function[lanes[0].value()]);
        let (offset, scalar) =
            (self.function.splat_bits(inst.args[2]).unwrap_or(0), inst.ty.scalar());
        let Some(members) =
            self.language.structured[self.function[inst.args[0]].imm as usize].members.clone()
        else {
            return;
        };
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
        let is_uniform = runs.iter().all(|run| run.ty.lanes(1) == runs[0].ty.lanes(1));
        let joined = if is_uniform { runs[0].ty.lanes(wanted.0.lanes()) } else { wanted };
        self.reinterpret(joined, wanted, |p| {
            if runs.len() > 1 {
                put!(p, joined, "(");
            }
            p.list(runs, |p, run| {
                p.reinterpret(run.ty, joined.lanes(run.ty.0.lanes()), |p| {
                    p.piece(value, run, step)
                });
                step += run.ty.0.lanes();
            });
            put!(p, if runs.len() > 1 { ")" } else { "" });
        });
    }

    pub(super) fn store_structured(&mut self, value: Value, inst: &Inst) {
        let ([handle, element, _, stored], mut step) = (inst.args, 0);
        let cast = &self.function[stored];
        let is_cast = cast.op == Op::Bitcast
            && self.is_inline(stored)
            && self.function[cast.args[0]].ty == cast.ty.with_scalar(Scalar::F32);
        let stored = if is_cast { cast.args[0] } else { stored };
        let ty = self.typed(stored);
        for run in self.pieces(inst) {
            let (count, lanes) = (run.ty.0.lanes(), swizzle(step, run.ty.0.lanes(), ty.0.lanes()));
            self.indent();
            self.piece(value, &run, step);
            put!(self, " = ");
            self.reinterpret(ty.lanes(count), run.ty, |p| {
                put!(p, if lanes.is_empty() { any(stored) } else { any(stored).tight() }, lanes)
            });
            put!(self, ";\n");
            step += count;
        }
        if self.is_queue(handle) {
            self.append_if_complete(element, value);
        }
    }
}
