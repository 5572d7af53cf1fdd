//! Statements and constructs.

use crate::glsl::Feature;
use crate::pieces::{Binding, Variable, put, put_line, signed_if, uint};
use crate::{Language, Printer};
use dxshift_ir::{Flags, Function, Inst, Op, Type, Value};

impl<'a, L: Language> Printer<'a, L> {
    /// Writes the statements of a function and its closing brace.
    pub(crate) fn body(&mut self, function: &'a Function) {
        self.function = function;
        self.make_plan();
        self.declare_locals();
        let mut position = 0;
        while let Some(inst) = function.insts().get(position) {
            let value = Value(position as u32);
            position += 1;
            if !self.is_inline(value) {
                self.origin = inst.origin;
                position = self.statement(value, inst).map_or(position, Value::index);
            }
        }
        self.origin = 0;
        put!(self, "}\n");
    }

    /// Gives where to go on, if not with the next instruction.
    fn statement(&mut self, value: Value, inst: &Inst) -> Option<Value> {
        match inst.op {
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
            Op::Store => {
                let (object, stored) = (&self.module.objects[inst.object()], inst.args[1]);
                let lanes = crate::pieces::swizzle(
                    inst.first_lane(),
                    self.function[stored].ty.lanes(),
                    object.element.lanes(),
                );
                self.indent();
                self.element(inst);
                put!(
                    self,
                    lanes,
                    " = ",
                    signed_if(self.objects[inst.object()].is_signed, stored),
                    ";\n"
                );
            }
            Op::Discard if self.function.splat_bits(inst.args[0]) == Some(1) => {
                put_line!(self, self.discard())
            }
            Op::Discard => put_line!(self, "if (", inst.args[0], ") ", self.discard()),
            _ if L::statement(self, value, inst) => {}
            _ if inst.ty == Type::VOID => self.lack(inst.op.name()),
            _ => {
                self.indent();
                if inst.flags().contains(Flags::PRECISE)
                    && inst.ty.scalar().is_float()
                    && !self.is_legacy()
                {
                    L::need(self, Feature::Precise);
                    put!(self, "precise ");
                }
                self.introduce(value);
                put!(self, " = ");
                self.expression(value, Binding::Choice);
                put!(self, ";\n");
            }
        }
        None
    }

    /// GLSL's `discard` ends the invocation, which spoils its neighbours' derivatives.
    fn discard(&mut self) -> &'static str {
        let demotes = L::IS_GLSL && L::has(self, Feature::Demote);
        if demotes {
            L::need(self, Feature::Demote);
        }
        match demotes {
            true => "demote;",
            false if self.defers_discard => "is_discarded = true;",
            false => "discard;",
        }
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
        match (inst.op, self.plan[value.index()].link) {
            (Op::Loop, _) => return self.open_loop(value, inst),
            (Op::If, Some(second)) if self.is_empty_arm(value, value) => {
                self.indent();
                put!(self, self.branch_attribute(inst), "if (");
                self.negation(inst.args[0], Binding::Choice);
                put!(self, ") {\n");
                next = Some(Value(second.0 + 1));
            }
            (Op::If, _) => {
                put_line!(self, self.branch_attribute(inst), "if (", inst.args[0], ") {")
            }
            (Op::Switch, _) => put_line!(self, "switch (", uint(inst.args[0]), ") {"),
            _ if self.is_legacy() => {
                put_line!(
                    self,
                    "for (int once",
                    value.0,
                    " = 0; once",
                    value.0,
                    " < 1; once",
                    value.0,
                    "++) {"
                )
            }
            _ => put_line!(self, "do {"),
        }
        self.open.push(value);
        next
    }

    /// FXC cannot read one of Direct3D 9's boolean registers unless it keeps the branch.
    fn branch_attribute(&self, inst: &Inst) -> &'static str {
        let test = &self.function[inst.args[0]];
        let is_test = self.is_legacy() && matches!(test.op, Op::IEq | Op::INe);

        if is_test && self.function[self.function.lane(test.args[0], 0).value()].op == Op::LoadRow {
            "[branch] "
        } else {
            ""
        }
    }

    fn case(&mut self, value: Value, inst: &Inst) {
        let Some(opener) = self.open.pop() else { return };
        if self.next_statement(opener) != value {
            put_line!(self, "}");
        }
        self.indent();
        for literal in self.function.case_literals(inst).filter(|_| inst.imm == 0) {
            put!(self, "case ", literal, "u: ");
        }
        put!(self, if inst.imm == 0 { "{\n" } else { "default: {\n" });
        self.open.push(opener);
    }

    fn close(&mut self) {
        let Some(opener) = self.open.pop() else { return };
        match self.function[opener].op {
            Op::Block if !self.is_legacy() => put_line!(self, "} while (false);"),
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
                put_line!(self, Variable(merge), " = ", signed_if(self.typed(merge).1, given), ";");
            }
        }
        let falls_out = target.op == Op::If
            || target.op == Op::Block && self.next_statement(value) == target.partner();
        if !falls_out {
            put_line!(self, "break;");
        }
    }
}
