//! Loops: their variables, and the `while` and `for` forms.

use crate::pieces::{Binding, Variable, put, put_line, signed_if};
use crate::{Language, Printer};
use dxshift_ir::{Inst, Op, Value};
use smallvec::SmallVec;

/// An `If` at the top of a loop that only leaves the loop.
#[derive(Clone, Copy)]
struct Test {
    opener: Value,
    /// Whether the loop goes on while the condition holds.
    goes_on: bool,
}

impl<L: Language> Printer<'_, L> {
    fn leading_test(&self, opener: Value) -> Option<Test> {
        let (function, test) = (self.function, self.next_statement(opener));
        let second = self.plan[test.index()].link.filter(|_| function[test].op == Op::If)?;
        let leaves = |start| {
            let first = &function[self.next_statement(start)];
            first.op == Op::Exit && first.partner() == opener
        };
        let assigns =
            function.results(function[opener].partner()).any(|merge| self.alias(merge).is_none());
        let goes_on = self.is_empty_arm(test, test);
        let fits =
            if goes_on { leaves(second) } else { leaves(test) && self.is_empty_arm(second, test) };
        (fits && !assigns).then_some(Test { opener: test, goes_on })
    }

    /// A `Param` that the test reads and that the loop's one `Continue` steps by a constant, with
    /// that step.
    fn counter(&self, opener: Value, test: Test) -> Option<(Value, Value)> {
        let function = self.function;
        let next = self.plan[opener.index()]
            .link?
            .some()
            .filter(|it| self.next_statement(*it) == function[opener].partner())?;
        function.results(opener).zip(function.operands(&function[next])).find_map(
            |(param, &given)| {
                let Inst { op, args: [base, step, ..], .. } = function[given];
                let steps = op == Op::IAdd
                    && base == param
                    && function[step].op == Op::Const
                    && self.is_inline(given);
                (steps && function[function[test.opener].args[0]].args[..2].contains(&param))
                    .then_some((param, step))
            },
        )
    }

    pub(crate) fn open_loop(&mut self, opener: Value, inst: &Inst) -> Option<Value> {
        let (function, test) = (self.function, self.leading_test(opener));
        let counter = test.and_then(|test| self.counter(opener, test));
        let outlives = |p: &Self, param| {
            function.results(inst.partner()).any(|merge| p.alias(merge) == Some(param))
        };
        let leaves = |it: &Inst| {
            matches!(it.op, Op::Return | Op::Unreachable)
                || it.op.terminates() && it.partner() < opener
                || it.op == Op::Exit && it.partner() == opener
        };
        if !L::IS_GLSL
            && !function.insts()[opener.index()..inst.partner().index()].iter().any(leaves)
        {
            self.lack("a loop that never ends");
        }
        let mut first = None;
        for (param, &given) in function.results(opener).zip(function.operands(inst)) {
            let is_counter = counter.is_some_and(|(counter, _)| counter == param);
            self.plan[param.index()].is_counter = is_counter;
            if is_counter && !outlives(self, param) {
                first = Some((param, given));
                continue;
            }
            self.indent();
            self.initialize(param, given);
            put!(self, ";\n");
        }
        self.indent();
        // Left alone, FXC tries to unroll every loop.
        put!(
            self,
            if L::IS_GLSL || self.is_legacy() { "" } else { "[loop] " },
            if counter.is_some() { "for (" } else { "while (" }
        );
        first.into_iter().for_each(|(param, given)| self.initialize(param, given));
        put!(self, if counter.is_some() { "; " } else { "" });
        match test.map(|test| (function[test.opener].args[0], test.goes_on)) {
            Some((condition, true)) => put!(self, condition),
            Some((condition, false)) => self.negation(condition, Binding::Choice),
            None => put!(self, "true"),
        }
        match counter {
            Some((param, step)) if function[step].bits() == 1 => {
                put!(self, "; ", Variable(param), "++")
            }
            Some((param, step)) => {
                put!(self, "; ", Variable(param), " += ", signed_if(self.typed(param).1, step))
            }
            None => {}
        }
        put!(self, ") {\n");
        self.open.push(opener);
        for merge in function.results(inst.partner()) {
            if let Some(param) = self.alias(merge).map(|param| self.plan[param.index()]) {
                let entry = &mut self.plan[merge.index()];
                (entry.number, entry.is_counter) = (param.number, param.is_counter);
            }
        }
        if self.plan[opener.index()].is_crossed {
            put_line!(self, "bool again", opener.0, " = false;");
        }
        test.map(|test| Value(function[test.opener].imm + 1))
    }

    fn initialize(&mut self, param: Value, given: Value) {
        self.introduce(param);
        put!(self, " = ", signed_if(self.typed(param).1, given));
    }

    /// Whether the text of `value` names a variable that `is_changed`.
    fn reads(&self, value: Value, is_changed: &impl Fn(Value) -> bool) -> bool {
        let operands = self.function.operands(&self.function[value]);
        if self.is_inline(value) {
            operands.iter().any(|it| self.reads(*it, is_changed))
        } else {
            is_changed(value)
        }
    }

    pub(crate) fn next_iteration(&mut self, value: Value, inst: &Inst) {
        let (function, opener) = (self.function, inst.partner());
        let all = function.results(opener).zip(function.operands(inst).iter().copied());
        let changes: SmallVec<[_; 8]> = all
            .filter(|(param, given)| param != given && !self.plan[param.index()].is_counter)
            .collect();
        // All variables change at once, so a new value that reads an earlier one waits in a
        // temporary.
        let mut waiting: SmallVec<[Option<u32>; 8]> = SmallVec::new();
        for (index, &(param, given)) in changes.iter().enumerate() {
            let is_earlier = |read: Value| {
                changes[..index].binary_search_by_key(&read, |change| change.0).is_ok()
            };
            waiting.push(self.reads(given, &is_earlier).then_some(self.variables));
            if let Some(number) = waiting[index] {
                self.variables += 1;
                put_line!(
                    self,
                    self.typed(param),
                    " v",
                    number,
                    " = ",
                    signed_if(self.typed(param).1, given),
                    ";"
                );
            }
        }
        for ((param, given), waiting) in changes.into_iter().zip(waiting) {
            match waiting {
                Some(number) => put_line!(self, Variable(param), " = v", number, ";"),
                None => put_line!(
                    self,
                    Variable(param),
                    " = ",
                    signed_if(self.typed(param).1, given),
                    ";"
                ),
            }
        }
        if self.innermost(|op| op != Op::If) != opener {
            put_line!(self, "again", opener.0, " = true;");
            put_line!(self, "break;");
        } else if self.next_statement(value) != function[opener].partner() {
            put_line!(self, "continue;");
        }
    }

    fn innermost(&self, fits: impl Fn(Op) -> bool) -> Value {
        self.open
            .iter()
            .copied()
            .rfind(|opener| fits(self.function[*opener].op))
            .unwrap_or_default()
    }

    /// A `continue` cannot leave a `do`, nor in FXC a `switch`; so it breaks out of each in turn.
    pub(crate) fn pass_on_continue(&mut self) {
        let goal = self.innermost(|op| op == Op::Loop);
        let has_arrived = self.innermost(|op| op != Op::If) == goal;
        put_line!(self, "if (again", goal.0, if has_arrived { ") continue;" } else { ") break;" });
    }
}
