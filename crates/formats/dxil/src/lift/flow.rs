//! Follows the plan of a function. Phis are variables, which each edge writes.

use super::Lift;
use super::values::{Form, Lifted, Scope, wrong_type};
use crate::model::{
    Function, Instruction, Module, Operation, Type as LlvmType, ValueId, ValueKind,
};
use crate::opcode::Opcode;
use dxshift_interface::{Result, ensure, error};
use dxshift_ir::structure::{Blocks, Graph, NONE, Planner, Step};
use dxshift_ir::{Label, Op, Scalar, Type, Variable};
use foldhash::HashMap;

/// A phi with more operands than this is not searched for each edge.
pub(super) const SHORT_PHI: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Case {
    /// The block that ends with the switch.
    block: u32,
    target: u32,
    literal: u32,
}

#[derive(Default)]
pub(super) struct Flow {
    /// For each block, the variable of its first phi.
    phis: Vec<Variable>,
    /// What each phi that is not a scalar merges.
    pub(super) forms: HashMap<ValueId, Form>,
    /// What the long phis take from each block.
    pub(super) incoming: HashMap<(ValueId, u32), ValueId>,
    /// For each step that opens a construct, its label.
    labels: Vec<Label>,
    /// The structs that phis take, sorted.
    pub(super) merged_structs: Vec<ValueId>,
    /// For each value, the innermost loop around its instruction.
    pub(super) loops: Vec<u32>,
    /// The cases of all switches, sorted.
    cases: Vec<Case>,
    /// Room for the targets of one switch, or for the literals of one target.
    targets: Vec<u32>,
}

pub(super) fn instructions<'m>(
    module: &'m Module,
    function: &Function,
    block: u32,
) -> &'m [Instruction] {
    &module.instructions[module.blocks[(function.blocks.start + block) as usize].range()]
}

fn terminator<'m>(module: &'m Module, function: &Function, block: u32) -> &'m Instruction {
    &module.instructions[module.blocks[(function.blocks.start + block) as usize].end as usize - 1]
}

/// The blocks of one function, as the planner asks about them.
struct Code<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl Blocks for Code<'_> {
    fn is_switch(&self, block: u32) -> bool {
        terminator(self.module, self.function, block).operation == Operation::Switch
    }

    /// Any call counts, but for those that only compute.
    fn is_convergent(&self, block: u32) -> bool {
        let is_plain = |call: &Instruction| {
            let code = self
                .module
                .operands(call.operands)
                .get(1)
                .and_then(|code| self.module.values.get(code.index()));
            let Some(ValueKind::Integer(code)) = code.map(|code| code.kind) else { return false };
            Opcode::from_code(code as u32).is_some_and(|opcode| opcode.op().is_some())
        };
        let mut calls = instructions(self.module, self.function, block)
            .iter()
            .filter(|it| matches!(it.operation, Operation::Call(_)));
        !calls.all(is_plain)
    }
}

/// The steps of a function; none if it has no code.
pub(super) fn plan<'p>(
    module: &Module,
    function: &Function,
    graph: &mut Graph,
    planner: &'p mut Planner,
    flow: &mut Flow,
) -> Result<&'p [Step]> {
    if function.blocks.is_empty() {
        return Ok(&[]);
    }
    graph.clear();
    flow.cases.clear();
    for block in 0..function.blocks.len() as u32 {
        let last = terminator(module, function, block);
        match (last.operation, module.operands(last.operands)) {
            (Operation::Branch, [_, first, second]) if first != second => {
                graph.push([first.0, second.0])
            }
            (Operation::Branch, [.., only]) => graph.push([only.0]),
            (Operation::Switch, [_, default, cases @ ..]) => {
                flow.add_switch(module, block, default.0, cases)
                    .map_err(|error| error.at(last.offset as usize))?;
                graph.push(flow.targets.iter().copied());
            }
            _ => graph.push([]),
        }
    }
    graph.analyze()?;
    Ok(planner.plan(graph, &Code { module, function }))
}

impl Flow {
    fn add_switch(
        &mut self,
        module: &Module,
        block: u32,
        default: u32,
        cases: &[ValueId],
    ) -> Result<()> {
        let start = self.cases.len();
        for (&[literal, target], position) in cases.as_chunks().0.iter().zip(0..) {
            let bits =
                module.bits(literal).ok_or_else(|| error!(Invalid, "a case is not a constant"))?;
            // The IR switches on 32 bits, so wider cases go by their positions: see `selector`.
            let is_wide = matches!(module.type_of(literal), LlvmType::Integer(33..));
            let literal = if is_wide { position } else { bits as u32 };
            self.cases.push(Case { block, target: target.0, literal });
        }
        let cases = &mut self.cases[start..];
        cases.sort_unstable_by_key(|case| case.literal);
        ensure!(
            cases.array_windows().all(|[a, b]| a.literal != b.literal),
            Invalid,
            "a switch has a case twice"
        );
        cases.sort_unstable();
        self.targets.clear();
        self.targets
            .extend(cases.iter().map(|case| case.target).filter(|&target| target != default));
        self.targets.dedup();
        self.targets.push(default);
        Ok(())
    }
}

impl<'a> Lift<'a> {
    pub(super) fn phis(&self, block: u32) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        instructions(self.module, self.function, block)
            .iter()
            .take_while(|it| it.operation == Operation::Phi)
    }

    pub(super) fn run(&mut self, steps: &[Step]) -> Result<()> {
        self.survey()?;
        let returns =
            |block| terminator(self.module, self.function, block).operation == Operation::Return;
        let mut blocks = steps
            .iter()
            .filter_map(|step| if let Step::Code(block) = *step { Some(block) } else { None });
        self.last_return = blocks.rfind(|&block| returns(block)).unwrap_or(NONE);
        self.begin_memory()?;
        self.tables.flow.phis.resize(self.graph.blocks(), Variable::default());
        self.tables.flow.labels.resize(steps.len(), Label::default());
        ensure!(self.phis(0).next().is_none(), Invalid, "the first block has a phi");
        for (index, &step) in steps.iter().enumerate() {
            self.step(steps, index, step).map_err(|error| error.at(self.b.origin as usize))?;
            self.b.check()?;
        }
        Ok(())
    }

    fn enter(&mut self, block: u32) {
        let block = &self.graph[block];
        self.tables.values.scope = Scope { first: block.first, count: block.size };
    }

    fn step(&mut self, steps: &[Step], index: usize, step: Step) -> Result<()> {
        match step {
            Step::Declare(block) => {
                self.tables.flow.phis[block as usize] = self.b.variable_mark();
                for phi in self.phis(block) {
                    let ty = self.phi_type(phi);
                    self.b.declare(ty.scalar(), ty.lanes());
                }
            }
            Step::Code(block) => self.code(block)?,
            Step::Edge(from, to) => self.edge(from, to)?,
            Step::Block(false) => {}
            Step::Block(true) => self.tables.flow.labels[index] = self.b.begin_block(),
            Step::BeforeLoop(header) => self.declare_escapes(header),
            Step::Loop(header) => {
                let first = self.tables.flow.phis[header as usize];
                let count: usize = self.phis(header).map(|phi| self.phi_type(phi).lanes()).sum();
                self.tables.flow.labels[index] =
                    self.b.begin_loop((0..count).map(|step| first.offset(step)));
                self.b.hint(self.loop_hint(header));
            }
            Step::If(block, side) => {
                let condition = self.typed(self.branch_operand(block), Type::BOOL)?;
                let condition =
                    if side == 0 { condition } else { self.b.unary(Op::Not, condition) };
                self.b.begin_if(condition);
                self.b.hint(self.branch_hint(block));
            }
            Step::Else => self.b.begin_else(),
            Step::Switch(block) => {
                let selector = self.selector(block)?;
                self.tables.flow.labels[index] = self.b.begin_switch(selector);
                self.b.hint(self.branch_hint(block));
            }
            Step::Case(block, position) => self.case(block, position),
            Step::End(opener) if steps[opener as usize] == Step::Block(false) => {}
            Step::End(_) => self.b.end(),
            Step::Exit(opener) => self.b.exit(self.tables.flow.labels[opener as usize]),
            Step::Continue(opener) => {
                self.b.continue_loop(self.tables.flow.labels[opener as usize])
            }
        }
        Ok(())
    }

    fn branch_operand(&self, block: u32) -> ValueId {
        self.module.operands[terminator(self.module, self.function, block).operands.start as usize]
    }

    /// What the IR switches on. For 64 bits that is the position of the case that matches.
    fn selector(&mut self, block: u32) -> Result<dxshift_ir::Value> {
        let value = self.scalar(self.branch_operand(block))?;
        let ty = self.b.type_of(value);
        if ty.scalar().is_float() {
            return Err(wrong_type());
        }
        if ty.scalar() != Scalar::I64 {
            return Ok(self.coerce(value, Scalar::I32, false));
        }
        let cases =
            &self.module.operands(terminator(self.module, self.function, block).operands)[2..];
        let mut chosen = self.b.uint(u32::MAX);
        for (&[literal, _], position) in cases.as_chunks().0.iter().zip(0..) {
            let literal = self.typed(literal, ty)?;
            let is_equal = self.b.binary(Op::IEq, value, literal);
            let position = self.b.uint(position);
            chosen = self.b.select(is_equal, position, chosen);
        }
        Ok(chosen)
    }

    fn case(&mut self, block: u32, position: usize) {
        let targets = self.graph.successors(block);
        let flow = &mut self.tables.flow;
        // The default is the last target, and needs no literals.
        let is_default = position + 1 == targets.len();
        flow.targets.clear();
        if !is_default {
            let key = (block, targets[position]);
            let first = flow.cases.partition_point(|case| (case.block, case.target) < key);
            let own =
                flow.cases[first..].iter().take_while(|case| (case.block, case.target) == key);
            flow.targets.extend(own.map(|case| case.literal));
        }
        self.b.begin_case(&flow.targets, is_default);
    }

    /// A pointer or handle merges its index, and the result of a load its four words.
    pub(super) fn phi_type(&self, phi: &Instruction) -> Type {
        let ty = self.module[phi.result].ty;
        if let Some(scalar) = self.scalar_of(ty) {
            return scalar.times(1);
        }
        let holds_numbers =
            self.module.member_type(ty, 0).and_then(|member| self.scalar_of(member)).is_some();
        let is_struct = matches!(self.module[ty], LlvmType::Struct { .. });
        Scalar::I32.times(if is_struct && holds_numbers { 4 } else { 1 })
    }

    fn edge(&mut self, from: u32, to: u32) -> Result<()> {
        self.enter(from);
        let mut next = self.tables.flow.phis[to as usize];
        for phi in self.phis(to) {
            self.b.origin = phi.offset;
            let incoming = match self.module.operands(phi.operands) {
                long if long.len() > SHORT_PHI => {
                    self.tables.flow.incoming.get(&(phi.result, from)).copied()
                }
                short => short
                    .as_chunks()
                    .0
                    .iter()
                    .find(|[_, block]| block.0 == from)
                    .map(|&[value, _]| value),
            };
            let incoming = incoming
                .ok_or_else(|| error!(Invalid, "a phi has no value for one of its edges"))?;
            let variable = next;
            let ty = self.phi_type(phi);
            next = next.offset(ty.lanes());
            if self.module[incoming].kind == ValueKind::Undef {
                for lane in 0..ty.lanes() {
                    self.b.set(variable.offset(lane), dxshift_ir::Lane::UNDEFINED);
                }
                continue;
            }
            let Lifted { form, mut value, flag } = self.lifted(incoming)?;
            // Most functions merge only scalars, and never touch this table.
            if form != Form::Scalar || !self.tables.flow.forms.is_empty() {
                let is_same = *self.tables.flow.forms.entry(phi.result).or_insert(form) == form;
                ensure!(is_same, Unsupported, "a phi merges different objects");
            }
            if matches!(form, Form::Lanes | Form::Row) {
                let own = self.b.type_of(value);
                ensure!(
                    own.scalar().bits() == 32 && !flag.is_some(),
                    Unsupported,
                    "a phi merges structs that are not of words"
                );
                let words = self.b.reinterpret(value, Scalar::I32);
                value = self.b.swizzle(words, (0..4).map(|lane| lane.min(own.lanes() - 1)));
            }
            ensure!(self.b.type_of(value) == ty, Invalid, "a phi's operand has the wrong type");
            self.b.write(variable, value);
        }
        Ok(())
    }

    #[inline(always)]
    fn conclude(&mut self, instruction: &Instruction, lifted: Lifted) -> Result<()> {
        if self.b.is_watching() {
            self.define_watched(instruction, lifted)
        } else {
            self.define(instruction.result, lifted)
        }
    }

    fn code(&mut self, block: u32) -> Result<()> {
        self.enter(block);
        let first = self.tables.flow.phis[block as usize];
        let mut count = 0;
        let mut next = first;
        for phi in self.phis(block) {
            let ty = self.phi_type(phi);
            let value = self.b.read(next, ty);
            next = next.offset(ty.lanes());
            let form = if self.tables.flow.forms.is_empty() {
                None
            } else {
                self.tables.flow.forms.get(&phi.result).copied()
            };
            self.conclude(phi, Lifted::new(form.unwrap_or(Form::Scalar), value))?;
            count += 1;
        }
        // Ending the variables here lets later ones reuse them, which keeps exits cheap.
        if block != 0 && !self.graph[block].is_header {
            self.b.release(first);
        }
        let start =
            self.module.blocks[(self.function.blocks.start + block) as usize].start + count as u32;
        for (instruction, index) in
            instructions(self.module, self.function, block)[count..].iter().zip(start..)
        {
            self.b.origin = instruction.offset;
            let operands = self.module.operands(instruction.operands);
            let result = instruction.result;
            // The usual instructions give one number. That stays in a register, as a `Lifted` would not.
            match (instruction.operation, operands) {
                (Operation::Binary(binary, flags), &[a, b]) => {
                    let value = self.binary(binary, flags, a, b)?;
                    self.conclude(instruction, value.into())?;
                }
                (Operation::ExtractValue, &[aggregate, member]) => {
                    let value = self.member(result, aggregate, member.0)?;
                    self.conclude(instruction, value.into())?;
                }
                (Operation::Call(_), _) => match self.begin_call(operands)? {
                    Some(opcode) if let Some(op) = opcode.op() => {
                        let value = self.plain_operation(op, index, result)?;
                        self.conclude(instruction, value.into())?;
                    }
                    Some(opcode) => {
                        let lifted = self.operation(opcode, index, result)?;
                        self.conclude(instruction, lifted)?;
                    }
                    None => self.conclude(instruction, Lifted::default())?,
                },
                (Operation::Branch | Operation::Switch, _) => break,
                (Operation::Return, _) => {
                    self.leave(block == self.last_return);
                    break;
                }
                (Operation::Unreachable, _) => {
                    self.b.unreachable();
                    break;
                }
                (operation, _) => {
                    let lifted = self.compute(operation, result, operands)?;
                    self.conclude(instruction, lifted)?;
                }
            }
            self.b.check()?;
        }
        self.flush_store();
        Ok(())
    }
}
