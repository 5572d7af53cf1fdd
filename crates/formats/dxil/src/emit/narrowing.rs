//! Keeps minimum precision between operations.
//!
//! The IR holds such numbers in 32 bits, so the walk over a function widens each narrow result. This
//! pass changes no result. It narrows what only passes halves on and what only gives low bits, and
//! then removes the conversions that nothing uses.

use super::assembly::{Assembly, F16, F32, I16, I32};
use crate::model::{
    Binary, Cast, Instruction, Module, Operation, Span, TypeId, ValueId, ValueKind,
};
use dxshift_ir::{Scalar, eval};
use foldhash::{HashMap, HashSet};

const LOW_BITS: u64 = 0xffff;

/// The bits of the half that is nearest to a float.
pub(super) fn half_bits(float_bits: u64) -> u64 {
    eval::from_float(Scalar::F16, eval::to_float(Scalar::F32, float_bits))
}

fn instruction_of(module: &Module, value: ValueId) -> Option<&Instruction> {
    let ValueKind::Result(index) = module[value].kind else { return None };
    Some(&module.instructions[index as usize])
}

/// The half that a float was made from.
pub(super) fn widened_half(module: &Module, value: ValueId) -> Option<ValueId> {
    let widening = instruction_of(module, value)?;
    let is_widening = widening.operation == Operation::Cast(Cast::FpExt) && module[value].ty == F32;
    is_widening.then(|| module.operands(widening.operands)[0])
}

/// The entries of the module's operands that hold the values which an instruction takes.
fn value_places(instruction: &Instruction) -> impl Iterator<Item = usize> + use<> {
    let all = instruction.operands.range();
    let (count, step) = match instruction.operation {
        Operation::Branch if all.len() == 1 => (0, 1),
        Operation::Branch | Operation::ExtractValue => (1, 1),
        Operation::Phi | Operation::Switch => (all.len(), 2),
        _ => (all.len(), 1),
    };
    all.take(count).step_by(step)
}

/// The places of the values among which a phi or a select chooses.
fn choice_places(instruction: &Instruction) -> impl Iterator<Item = usize> + use<> {
    let conditions = if instruction.operation == Operation::Select { 1 } else { 0 };
    value_places(instruction).skip(conditions)
}

/// Whether an instruction clears the upper half of its first operand, and does nothing else.
fn is_mask(module: &Module, instruction: &Instruction) -> bool {
    instruction.operation == Operation::Binary(Binary::And, 0)
        && module[instruction.result].ty == I32
        && module.bits(module.operands(instruction.operands)[1]) == Some(LOW_BITS)
}

/// All that can be reached from `starts` along `edges`, which are sorted.
fn reach(mut starts: Vec<ValueId>, edges: &[(ValueId, ValueId)]) -> HashSet<ValueId> {
    let mut reached = HashSet::default();
    while let Some(value) = starts.pop() {
        if reached.insert(value) {
            let first = edges.partition_point(|&(from, _)| from < value);
            let own = edges[first..].iter().take_while(|&&(from, _)| from == value);
            starts.extend(own.map(|&(_, to)| to));
        }
    }
    reached
}

/// Rewrites the last function. `short_integers` are its sums and products of minimum precision.
pub(super) fn keep_narrow(out: &mut Assembly, blocks: Span, short_integers: &[ValueId]) {
    let mut pass = Pass { out, blocks, narrow: HashMap::default(), widenings: Vec::new() };
    pass.find_halves();
    pass.find_short_integers(short_integers);
    pass.replace_each(Pass::narrow_instruction);
    pass.remove_unused();
}

struct Pass<'a> {
    out: &'a mut Assembly,
    blocks: Span,
    /// The 16-bit form of each 32-bit value that has one. That of an integer has only its low bits.
    narrow: HashMap<ValueId, ValueId>,
    /// The narrowed results that are not yet widened again, because phis must stay together.
    widenings: Vec<ValueId>,
}

impl Pass<'_> {
    fn first_instruction(&self) -> usize {
        self.out.module.blocks[self.blocks.start as usize].start as usize
    }

    fn code(&self) -> Vec<Instruction> {
        self.out.module.instructions[self.first_instruction()..].to_vec()
    }

    /// Makes the value that will be the narrow result of an instruction.
    fn plan(&mut self, wide: ValueId, ty: TypeId) {
        let narrow = self.out.value(ty, ValueKind::Result(0));
        self.narrow.insert(wide, narrow);
    }

    fn is_exact_half(&self, constant: ValueId) -> bool {
        let is_exact = |bits| {
            eval::from_float(Scalar::F32, eval::to_float(Scalar::F16, half_bits(bits))) == bits
                // A device may flush the denormals of either width.
                && (half_bits(bits) & 0x7c00 != 0 || bits << 33 == 0)
        };
        let module = &self.out.module;
        module[constant].kind == ValueKind::Undef || module.bits(constant).is_some_and(is_exact)
    }

    /// Finds the widened halves, and the phis and selects that choose among nothing else.
    fn find_halves(&mut self) {
        let mut halves = Vec::new();
        let mut choices = Vec::new();
        // From each value to a phi or select that may choose it.
        let mut edges = Vec::new();
        for instruction in self.code().iter().filter(|it| it.result != ValueId::NONE) {
            let module = &self.out.module;
            let result = instruction.result;
            let chooses = matches!(instruction.operation, Operation::Phi | Operation::Select);
            if let Some(half) = widened_half(module, result) {
                self.narrow.insert(result, half);
                halves.push(result);
            } else if chooses && module[result].ty == F32 {
                choices.push(result);
                edges.extend(choice_places(instruction).map(|at| (module.operands[at], result)));
            }
        }
        edges.sort_unstable();
        let may_be_half = reach(halves, &edges);
        let sources = edges.iter().map(|&(source, _)| source);
        let floats = sources.filter(|it| !may_be_half.contains(it) && !self.is_exact_half(*it));
        let may_be_float = reach(floats.collect(), &edges);
        for choice in choices {
            if may_be_half.contains(&choice) && !may_be_float.contains(&choice) {
                self.plan(choice, F16);
            }
        }
    }

    /// Finds the candidates whose upper bits nothing reads. The IR does not say which sign those
    /// would have.
    fn find_short_integers(&mut self, candidates: &[ValueId]) {
        let is_candidate = |value: &ValueId| candidates.binary_search(value).is_ok();
        let module = &self.out.module;
        let mut read_whole = Vec::new();
        // From each candidate to those that it takes.
        let mut edges = Vec::new();
        for instruction in &self.code() {
            let operands = value_places(instruction).map(|at| module.operands[at]);
            let truncates = instruction.operation == Operation::Cast(Cast::Trunc)
                && module[instruction.result].ty == I16;
            if is_candidate(&instruction.result) {
                edges.extend(operands.map(|operand| (instruction.result, operand)));
            } else if !truncates && !is_mask(module, instruction) {
                read_whole.extend(operands.filter(is_candidate));
            }
        }
        edges.sort_unstable();
        let read_whole = reach(read_whole, &edges);
        for &candidate in candidates.iter().filter(|it| !read_whole.contains(it)) {
            self.plan(candidate, I16);
        }
    }

    /// The 16-bit form of an operand. Only an integer can need a conversion.
    fn narrow_operand(&mut self, value: ValueId) -> ValueId {
        let module = &self.out.module;
        let ty = if module[value].ty == F32 { F16 } else { I16 };
        match (self.narrow.get(&value), module.bits(value)) {
            (Some(&narrow), _) => narrow,
            (None, Some(bits)) if ty == F16 => self.out.constant(ty, half_bits(bits)),
            (None, Some(bits)) => self.out.constant(ty, bits & LOW_BITS),
            _ if module[value].kind == ValueKind::Undef => self.out.undef(ty),
            _ => self.out.push(Operation::Cast(Cast::Trunc), ty, &[value]),
        }
    }

    fn narrow_operands(&mut self, places: impl Iterator<Item = usize>) {
        for at in places {
            self.out.module.operands[at] = self.narrow_operand(self.out.module.operands[at]);
        }
    }

    fn narrow_instruction(&mut self, mut instruction: Instruction) {
        if instruction.operation != Operation::Phi {
            self.widen_results();
        }
        self.skip_narrowings(&instruction);
        let module = &self.out.module;
        let wide = instruction.result;
        let known =
            |at: usize| self.narrow.get(&module.operands(instruction.operands)[at]).copied();
        match instruction.operation {
            Operation::Cast(Cast::FpExt) => {}
            Operation::Cast(Cast::ZExt | Cast::SExt) if module[wide].ty == I32 => {
                let operand = module.operands(instruction.operands)[0];
                if module[operand].ty == I16 {
                    self.narrow.insert(wide, operand);
                }
            }
            Operation::Binary(..) if is_mask(module, &instruction) => {
                if let Some(narrow) = known(0) {
                    self.narrow.insert(wide, narrow);
                }
            }
            Operation::Compare(predicate, _) if predicate.is_float() => {
                let operands = module.operands(instruction.operands);
                let is_half = |at: usize| known(at).is_some() || self.is_exact_half(operands[at]);
                if known(0).or(known(1)).is_some() && is_half(0) && is_half(1) {
                    self.narrow_operands(value_places(&instruction));
                }
            }
            _ => {
                if let Some(&narrow) = self.narrow.get(&wide) {
                    self.narrow_operands(choice_places(&instruction));
                    instruction.result = narrow;
                    self.widenings.push(wide);
                }
            }
        }
        self.append(instruction);
    }

    /// Makes an instruction take a narrow value itself, and not by way of its wide form.
    fn skip_narrowings(&mut self, instruction: &Instruction) {
        // No phi takes a narrowing, and its operands may not have been appended yet.
        if instruction.operation == Operation::Phi {
            return;
        }
        let module = &mut self.out.module;
        for at in value_places(instruction) {
            let operand = module.operands[at];
            if let Some(made) = instruction_of(module, operand)
                && matches!(made.operation, Operation::Cast(Cast::FpTrunc | Cast::Trunc))
                && let Some(&narrow) = self.narrow.get(&module.operands(made.operands)[0])
                && module[narrow].ty == module[operand].ty
            {
                module.operands[at] = narrow;
            }
        }
    }

    /// Defines the old results of the narrowed instructions again, for the users that need them.
    fn widen_results(&mut self) {
        for wide in std::mem::take(&mut self.widenings) {
            let narrow = self.narrow[&wide];
            let ty = self.out.module[narrow].ty;
            self.out.note_type(ty);
            let operation = Operation::Cast(if ty == F16 { Cast::FpExt } else { Cast::ZExt });
            let operands = Span::push(&mut self.out.module.operands, [narrow]);
            self.append(Instruction { operation, result: wide, operands, offset: 0 });
        }
    }

    fn remove_unused(&mut self) {
        let module = &self.out.module;
        let mut is_used = vec![false; module.values.len()];
        let code = self.code();
        let is_needed = |instruction: &Instruction, is_used: &[bool]| {
            !matches!(instruction.operation, Operation::Cast(_) | Operation::Binary(..))
                || is_used[instruction.result.index()]
        };
        // Only a phi takes a value from further on, so phis come first.
        let phis = code.iter().filter(|it| it.operation == Operation::Phi);
        for instruction in phis.chain(code.iter().rev()) {
            if is_needed(instruction, &is_used) {
                for at in value_places(instruction) {
                    is_used[module.operands[at].index()] = true;
                }
            }
        }
        self.replace_each(|pass, instruction| {
            if is_needed(&instruction, &is_used) {
                pass.append(instruction);
            }
        });
    }

    fn append(&mut self, instruction: Instruction) {
        let module = &mut self.out.module;
        if let Some(result) = module.values.get_mut(instruction.result.index()) {
            result.kind = ValueKind::Result(module.instructions.len() as u32);
        }
        module.instructions.push(instruction);
    }

    /// Writes the function again. The last instruction that `replace` appends inherits the metadata.
    fn replace_each(&mut self, mut replace: impl FnMut(&mut Self, Instruction)) {
        let first = self.first_instruction();
        let code = self.out.module.instructions.split_off(first);
        let mut new_places = Vec::with_capacity(code.len());
        for block in self.blocks.range() {
            let old = self.out.module.blocks[block].range();
            let start = self.out.module.instructions.len() as u32;
            for &instruction in &code[old.start - first..old.end - first] {
                replace(self, instruction);
                new_places.push(self.out.module.instructions.len().saturating_sub(1) as u32);
            }
            let end = self.out.module.instructions.len() as u32;
            self.out.module.blocks[block] = Span { start, end };
        }
        for attachment in &mut self.out.module.attachments {
            if let Some(old) = (attachment.instruction as usize).checked_sub(first) {
                attachment.instruction = new_places[old];
            }
        }
    }
}
