//! Statements and constructs.

use crate::pieces::{Binding, Variable, put, put_line, signed_if, swizzle, uint};
use crate::plan::{Entry, Placement};
use crate::{Language, Printer};
use dxshift_ir::{Effect, Flags, Function, Inst, Op, Type, Value};

impl<'a, L: Language> Printer<'a, L> {
    /// Writes the statements of a function and its closing brace.
    pub(crate) fn body(&mut self, function: &'a Function) {
        self.function = function;
        self.make_plan();
        self.declare_locals();
        let mut position = 0;
        let is_statement = |entry: &Entry| entry.placement == Placement::Statement;
        while let Some(skipped) = self.plan[position..].iter().position(is_statement) {
            let value = Value((position + skipped) as u32);
            let inst = &function[value];
            self.origin = inst.origin;
            position = self.statement(value, inst).map_or(value.index() + 1, Value::index);
        }
        self.origin = 0;
        put!(self, "}\n");
    }

    /// Gives where to go on, if not with the next instruction.
    fn statement(&mut self, value: Value, inst: &Inst) -> Option<Value> {
        match inst.op {
            _ if inst.op.effect() == Effect::Pure => self.definition(value, inst),
            Op::If | Op::Block | Op::Switch | Op::Loop => return self.open(value, inst),
            Op::Else => {
                let opener = self.open.pop()?;
                if self.is_empty_arm(value, opener) {
                    self.open.push(opener);
                    return Some(self.function[opener].partner());
                }
                put_line!(self, "} else {");
                self.open.push(opener);
            }
            Op::Case => self.case(value, inst),
            Op::End => self.close(),
            Op::Param | Op::Merge => {}
            Op::Exit => self.exit(value, inst),
            Op::Continue => self.next_iteration(value, inst),
            Op::Return | Op::Unreachable => L::leave(self, self.open.is_empty()),
            Op::Store => self.store(inst),
            Op::Discard => self.discard(inst.as_conditional().condition),
            _ if L::statement(self, value, inst) => {}
            _ if inst.ty == Type::VOID => self.lack(inst.op.name()),
            _ => self.definition(value, inst),
        }
        None
    }

    /// A new variable with what an instruction computes.
    fn definition(&mut self, value: Value, inst: &Inst) {
        self.indent();
        if inst.flags().contains(Flags::PRECISE) && inst.ty.scalar().is_float() {
            put!(self, L::precise_qualifier(self));
        } else if self.is_medium(value, inst) {
            put!(self, "mediump ");
        }
        self.introduce(value);
        put!(self, " = ");
        self.expression(value, Binding::Choice);
        put!(self, ";\n");
    }

    fn store(&mut self, inst: &Inst) {
        let stored = inst.as_object_access().value;
        let held = self.module.objects[inst.object()].element.lanes();
        let lanes = swizzle(inst.first_lane(), self.function[stored].ty.lanes(), held);
        let is_signed = self.objects[inst.object()].is_signed;
        self.indent();
        self.element(inst);
        put!(self, lanes, " = ", signed_if(is_signed, stored), ";\n");
    }

    fn discard(&mut self, condition: Value) {
        if self.function.splat_bits(condition) == Some(1) {
            put_line!(self, L::discard(self));
        } else {
            put_line!(self, "if (", condition, ") ", L::discard(self));
        }
    }

    /// Sets the variable of a `Param` or `Merge`.
    pub(crate) fn assign(&mut self, variable: Value, given: Value) {
        let given = signed_if(self.typed(variable).is_signed, given);
        put_line!(self, Variable(variable), " = ", given, ";");
    }

    /// The type and the name of a new variable.
    pub(crate) fn introduce(&mut self, value: Value) {
        put!(self, self.typed(value));
        self.name_variable(value);
    }

    /// The name of a new variable, after its type.
    pub(crate) fn name_variable(&mut self, value: Value) {
        self.plan[value.index()].number = self.variables;
        self.variables += 1;
        put!(self, " ", Variable(value));
    }

    /// A new variable without a value, on a line of its own.
    pub(crate) fn reserve(&mut self, value: Value) {
        self.indent();
        self.introduce(value);
        put!(self, ";\n");
    }

    /// The first instruction after `value` that is a statement.
    pub(crate) fn next_statement(&self, value: Value) -> Value {
        let is_silent = |it: &Value| {
            self.is_inline(*it) || matches!(self.function[*it].op, Op::Param | Op::Merge)
        };
        (value.0 + 1..self.plan.len() as u32)
            .map(Value)
            .find(|it| !is_silent(it))
            .unwrap_or_default()
    }

    /// Whether the arm that starts at `start` only leaves its `If`.
    pub(crate) fn is_empty_arm(&self, start: Value, opener: Value) -> bool {
        let first = &self.function[self.next_statement(start)];
        first.op == Op::Exit
            && first.partner() == opener
            && self.function.operands(first).is_empty()
    }

    fn open(&mut self, value: Value, inst: &Inst) -> Option<Value> {
        for merge in self.function.results(inst.partner()) {
            if self.alias(merge).is_none() {
                self.reserve(merge);
            }
        }
        let mut next = None;
        match inst.op {
            Op::Loop => return self.open_loop(value, inst),
            Op::If => next = self.open_if(value, inst.as_conditional().condition),
            Op::Switch => {
                let attribute = L::branch_attribute(self, value);
                put_line!(self, attribute, "switch (", uint(inst.as_switch().selector), ") {");
            }
            // A block is a loop that runs once, so that `break` leaves it.
            _ if self.abilities.has_do_while => put_line!(self, "do {"),
            _ => {
                let id = value.0;
                put_line!(self, "for (int once", id, " = 0; once", id, " < 1; once", id, "++) {");
            }
        }
        self.open.push(value);
        next
    }

    /// An `If` with an empty first arm is negated. Then it gives the start of the second.
    fn open_if(&mut self, opener: Value, condition: Value) -> Option<Value> {
        self.indent();
        put!(self, L::branch_attribute(self, opener), "if (");
        let mut next = None;
        match self.plan[opener.index()].link {
            Some(second_arm) if self.is_empty_arm(opener, opener) => {
                self.negation(condition, Binding::Choice);
                next = Some(Value(second_arm.0 + 1));
            }
            _ => put!(self, condition),
        }
        put!(self, ") {\n");
        next
    }

    fn case(&mut self, value: Value, inst: &Inst) {
        let Some(opener) = self.open.pop() else { return };
        if self.next_statement(opener) != value {
            put_line!(self, "}");
        }
        self.indent();
        if inst.is_default_case() {
            put!(self, "default: ");
        } else {
            for literal in self.function.case_literals(inst) {
                put!(self, "case ", literal, "u: ");
            }
        }
        put!(self, "{\n");
        self.open.push(opener);
    }

    fn close(&mut self) {
        let Some(opener) = self.open.pop() else { return };
        match self.function[opener].op {
            Op::Block if self.abilities.has_do_while => put_line!(self, "} while (false);"),
            Op::Switch => put_line!(self, "}}"),
            _ => put_line!(self, "}"),
        }
        if self.plan[opener.index()].is_crossed && self.function[opener].op != Op::Loop {
            self.pass_on_continue();
        }
    }

    fn exit(&mut self, value: Value, inst: &Inst) {
        let target = &self.function[inst.partner()];
        for (merge, &given) in
            self.function.results(target.partner()).zip(self.function.operands(inst))
        {
            if self.alias(merge).is_none() {
                self.assign(merge, given);
            }
        }
        let falls_out = target.op == Op::If
            || target.op == Op::Block && self.next_statement(value) == target.partner();
        if !falls_out {
            put_line!(self, "break;");
        }
    }
}
