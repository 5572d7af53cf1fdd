//! Loops: their variables, and the `while` and `for` forms.

use crate::pieces::{Binding, Variable, put, put_line, signed_if};
use crate::{Language, Printer};
use dxshift_ir::{Inst, Op, Type, Value};
use smallvec::SmallVec;

/// An `If` at the top of a loop that only leaves the loop.
#[derive(Clone, Copy)]
struct Test {
    opener: Value,
    condition: Value,
    /// Whether the loop goes on while the condition holds.
    goes_on: bool,
}

/// The variable of a `for`.
#[derive(Clone, Copy)]
struct Counter {
    param: Value,
    /// The constant that each round adds.
    step: Value,
}

/// The course of a `for` that counts up from one constant to another.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub counter: Value,
    /// The counter stays below this.
    pub end: u32,
    pub rounds: u32,
}

/// What a `Continue` gives to one of its loop's variables.
struct Change {
    param: Value,
    given: Value,
    /// The number of the variable in which the new value waits, if it has to.
    temporary: Option<u32>,
}

impl<L: Language> Printer<'_, L> {
    fn leading_test(&self, opener: Value) -> Option<Test> {
        let function = self.function;
        let test = self.next_statement(opener);
        if function[test].op != Op::If {
            return None;
        }
        let second_arm = self.plan[test.index()].link?;
        let leaves = |arm| {
            let first = &function[self.next_statement(arm)];
            first.op == Op::Exit && first.partner() == opener
        };
        // The head of a loop has no room to assign its results.
        let assigns =
            function.results(function[opener].partner()).any(|merge| self.alias(merge).is_none());
        let goes_on = self.is_empty_arm(test, test);
        let fits = if goes_on {
            leaves(second_arm)
        } else {
            leaves(test) && self.is_empty_arm(second_arm, test)
        };
        let condition = function[test].as_conditional().condition;
        (fits && !assigns).then_some(Test { opener: test, condition, goes_on })
    }

    /// A `Param` that the test reads and that the loop's one `Continue` steps by a constant.
    fn counter(&self, opener: Value, test: Test) -> Option<Counter> {
        let function = self.function;
        let next = self.plan[opener.index()].link?.some()?;
        if self.next_statement(next) != function[opener].partner() {
            return None;
        }
        let compared = function.operands(&function[test.condition]).iter().take(2);
        for (param, &given) in function.results(opener).zip(function.operands(&function[next])) {
            if function[given].op != Op::IAdd || !self.is_inline(given) {
                continue;
            }
            let sum = function[given].as_binary();
            let is_stepped = sum.left == param && function[sum.right].op == Op::Const;
            if is_stepped && compared.clone().any(|&operand| operand == param) {
                return Some(Counter { param, step: sum.right });
            }
        }
        None
    }

    fn count(&self, test: Test, counter: Counter, start: Value) -> Option<Count> {
        // These mean the same with and without a sign, and their sums do not wrap.
        let small = |value| u16::try_from(self.function.splat_bits(value)?).ok().map(u32::from);
        let comparison = &self.function[test.condition];
        let is_below = match comparison.op {
            Op::ULt | Op::SLt => test.goes_on,
            Op::UGe | Op::SGe => !test.goes_on,
            _ => false,
        };
        let is_word = self.function[counter.param].ty == Type::I32;
        if !is_below || !is_word || comparison.as_binary().left != counter.param {
            return None;
        }
        let end = small(comparison.as_binary().right)?;
        let step = small(counter.step).filter(|&step| step > 0)?;
        let rounds = end.checked_sub(small(start)?)?.div_ceil(step);
        Some(Count { counter: counter.param, end, rounds })
    }

    fn can_end(&self, opener: Value) -> bool {
        let end = self.function[opener].partner();
        self.function.insts()[opener.index()..end.index()].iter().any(|inst| match inst.op {
            Op::Return | Op::Unreachable => true,
            Op::Exit => inst.partner() <= opener,
            Op::Continue => inst.partner() < opener,
            _ => false,
        })
    }

    /// Writes the variables and the head of a loop. If the head holds the test, it gives the
    /// instruction after that.
    pub(crate) fn open_loop(&mut self, opener: Value, inst: &Inst) -> Option<Value> {
        let function = self.function;
        let merges = function.results(inst.partner());
        let test = self.leading_test(opener);
        let counter = test.and_then(|test| self.counter(opener, test));
        if !self.abilities.has_endless_loops && !self.can_end(opener) {
            self.lack("a loop that never ends");
        }
        let mut start = None;
        for (param, &given) in function.results(opener).zip(function.operands(inst)) {
            let is_counter = counter.is_some_and(|counter| counter.param == param);
            self.plan[param.index()].is_counter = is_counter;
            // A counter that is read after the loop has to be declared before it.
            if is_counter && merges.clone().all(|merge| self.alias(merge) != Some(param)) {
                start = Some(given);
                continue;
            }
            self.indent();
            self.initialize(param, given);
            put!(self, ";\n");
        }
        let count = match (test, counter, start) {
            (Some(test), Some(counter), Some(start)) => self.count(test, counter, start),
            _ => None,
        };
        self.indent();
        put!(self, L::loop_attribute(self, opener, count));
        self.loop_head(test, counter, start);
        self.open.push(opener);
        for merge in merges {
            if let Some(param) = self.alias(merge) {
                self.plan[merge.index()].number = self.plan[param.index()].number;
                self.plan[merge.index()].is_counter = self.plan[param.index()].is_counter;
            }
        }
        if self.plan[opener.index()].is_crossed {
            put_line!(self, "bool again", opener.0, " = false;");
        }
        test.map(|test| Value(function[test.opener].partner().0 + 1))
    }

    /// `start` is the first value of a counter that the head declares.
    fn loop_head(&mut self, test: Option<Test>, counter: Option<Counter>, start: Option<Value>) {
        let Some(Counter { param, step }) = counter else {
            put!(self, "while (");
            self.loop_condition(test);
            return put!(self, ") {\n");
        };
        put!(self, "for (");
        if let Some(start) = start {
            self.initialize(param, start);
        }
        put!(self, "; ");
        self.loop_condition(test);
        put!(self, "; ", Variable(param));
        if self.function[step].bits() == 1 {
            put!(self, "++) {\n");
        } else {
            put!(self, " += ", signed_if(self.typed(param).is_signed, step), ") {\n");
        }
    }

    fn loop_condition(&mut self, test: Option<Test>) {
        match test {
            Some(test) if test.goes_on => put!(self, test.condition),
            Some(test) => self.negation(test.condition, Binding::Choice),
            None => put!(self, "true"),
        }
    }

    fn initialize(&mut self, param: Value, given: Value) {
        self.introduce(param);
        put!(self, " = ", signed_if(self.typed(param).is_signed, given));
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
        let function = self.function;
        let opener = inst.partner();
        let mut changes: SmallVec<[Change; 8]> = SmallVec::new();
        for (param, &given) in function.results(opener).zip(function.operands(inst)) {
            if param == given || self.plan[param.index()].is_counter {
                continue;
            }
            // All variables change at once, so a new value that reads an earlier one waits in a
            // temporary.
            let is_earlier = |read| changes.binary_search_by_key(&read, |it| it.param).is_ok();
            let temporary = self.reads(given, &is_earlier).then_some(self.variables);
            if let Some(number) = temporary {
                self.variables += 1;
                let ty = self.typed(param);
                put_line!(self, ty, " v", number, " = ", signed_if(ty.is_signed, given), ";");
            }
            changes.push(Change { param, given, temporary });
        }
        for Change { param, given, temporary } in changes {
            match temporary {
                Some(number) => put_line!(self, Variable(param), " = v", number, ";"),
                None => self.assign(param, given),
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

    /// A `continue` cannot leave a `do`, nor for every compiler a `switch`. So it breaks out of
    /// each in turn.
    pub(crate) fn pass_on_continue(&mut self) {
        let goal = self.innermost(|op| op == Op::Loop);
        let has_arrived = self.innermost(|op| op != Op::If) == goal;
        put_line!(self, "if (again", goal.0, if has_arrived { ") continue;" } else { ") break;" });
    }
}
