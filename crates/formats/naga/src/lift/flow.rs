//! Statements and calls.

use super::place::Place;
use super::{Lift, Term, survey};
use dxshift_interface::{Result, bail, ensure, limits};
use dxshift_ir::{EarlyReturn, Inst, Label, Op, Type, Variable};
use naga::valid::FunctionInfo;
use naga::{Block, Expression, Function, Handle, Statement, SwitchCase, SwitchValue};
use smallvec::SmallVec;

/// The call whose body is being lifted.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    /// Where its expressions, arguments and local variables start among the terms.
    pub expressions: usize,
    pub arguments: usize,
    pub locals: usize,
    result: Option<Place<'a>>,
    on_break: Label,
    on_continue: Continuation<'a>,
}

#[derive(Clone, Copy)]
enum Continuation<'a> {
    /// Leave the block that ends before the loop's `continuing`.
    Exit(Label),
    /// Run a copy of `continuing` and the loop's last test.
    Repeat(Label, &'a Block, Option<Handle<Expression>>),
}

impl<'a> Frame<'a> {
    pub fn new(function: &'a Function, info: &'a FunctionInfo) -> Self {
        Self {
            function,
            info,
            expressions: 0,
            arguments: 0,
            locals: 0,
            result: None,
            on_break: Label::default(),
            on_continue: Continuation::Exit(Label::default()),
        }
    }
}

impl<'a> Lift<'a> {
    /// Inlines a function and gives its result.
    pub(super) fn call(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: &[Term],
    ) -> Result<Term> {
        self.budget.spend(function.expressions.len() + function.local_variables.len())?;
        let first_variable = self.b.variable_mark();
        let first_term = self.terms.len();
        let mut frame = Frame { arguments: first_term, ..Frame::new(function, info) };
        self.terms.extend_from_slice(arguments);
        frame.expressions = self.terms.len();
        frame.locals = frame.expressions + function.expressions.len();
        self.terms.resize(frame.locals, Term::Absent);
        if let Some(result) = &function.result {
            frame.result = Some(self.declare_result(result.ty)?);
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        self.declare_locals()?;

        let can_leave_shader =
            self.depth == 0 && frame.result.is_none() && self.entry.mesh_info.is_none();
        let needs_block = !can_leave_shader && survey::returns_early(&function.body, true);
        let early_return =
            if needs_block { EarlyReturn::ToCaller } else { EarlyReturn::EndsShader };
        // An entry point has no handle, so functions are told apart by their addresses.
        self.b.begin_call(std::ptr::from_ref(function).addr(), early_return)?;
        self.block(&function.body, true)?;
        self.b.end_call();
        let result = match frame.result {
            Some(place) => self.load(place)?,
            None => Term::Absent,
        };
        self.frame = caller;
        self.terms.truncate(first_term);
        self.b.release(first_variable);
        Ok(result)
    }

    fn block(&mut self, block: &'a Block, is_last: bool) -> Result<()> {
        self.statements(block, 0..block.len(), is_last)
    }

    /// `is_last` says that the function has nothing after them.
    fn statements(
        &mut self,
        block: &'a Block,
        range: std::ops::Range<usize>,
        is_last: bool,
    ) -> Result<()> {
        let most = 2 * limits::SOURCE_NESTING;
        ensure!(self.depth < most, Limit, "blocks and calls nest deeper than {most}");
        self.budget.spend(range.len() + 1)?;
        self.depth += 1;
        for (index, (statement, span)) in
            block.span_iter().enumerate().take(range.end).skip(range.start)
        {
            if !self.b.is_reachable() {
                break;
            }
            let origin = span.to_range().map_or(self.b.origin as usize, |range| range.start);
            self.b.origin = origin as u32;
            self.stored_next = match block.get(index + 1) {
                Some(&Statement::Store { value, .. }) => Some(value),
                _ => None,
            };
            self.statement(statement, is_last && index + 1 == block.len())
                .map_err(|error| error.at(origin))?;
            self.b.check()?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Only the statements that nest are here, which keeps the recursion's frames small.
    fn statement(&mut self, statement: &'a Statement, is_last: bool) -> Result<()> {
        match *statement {
            Statement::Block(ref block) => self.block(block, is_last),
            Statement::If { condition, ref accept, ref reject } => {
                let condition = self.value(condition)?;
                self.b.begin_if(condition);
                self.block(accept, is_last)?;
                self.b.begin_else();
                self.block(reject, is_last)?;
                self.b.end();
                Ok(())
            }
            Statement::Switch { selector, ref cases } => self.switch(selector, cases, is_last),
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.repeat(body, continuing, break_if)
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments: SmallVec<[Term; 6]> =
                    arguments.iter().map(|&it| self.term(it)).collect::<Result<_>>()?;
                let term =
                    self.call(&self.module.functions[function], &self.info[function], &arguments)?;
                if let Some(result) = result {
                    self.define(result, term);
                }
                Ok(())
            }
            _ => self.simple_statement(statement, is_last),
        }
    }

    #[inline(never)]
    fn simple_statement(&mut self, statement: &'a Statement, is_last: bool) -> Result<()> {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    let term = if self.stored_next == Some(handle) {
                        self.evaluate_for_store(handle)?
                    } else {
                        self.evaluate(handle)?
                    };
                    self.define(handle, term);
                }
            }
            Statement::Break => self.b.exit(self.frame.on_break),
            Statement::Continue => match self.frame.on_continue {
                Continuation::Exit(label) => self.b.exit(label),
                Continuation::Repeat(label, continuing, break_if) => {
                    self.end_iteration(label, continuing, break_if)?;
                    self.b.continue_loop(label);
                }
            },
            Statement::Return { value } => {
                if let Some((place, value)) = self.frame.result.zip(value) {
                    let value = self.term(value)?;
                    self.store(place, value)?;
                }
                match self.b.call_exit() {
                    _ if is_last => {}
                    Some(label) => self.b.exit(label),
                    None => self.b.ret(),
                }
            }
            Statement::Kill => {
                let always = self.b.boolean(true);
                self.b.emit(Inst::new(Op::Discard, Type::VOID, [always]));
                if self.job.source.discard_terminates {
                    self.b.ret();
                }
            }
            Statement::Store { pointer, value } => {
                let place = self.place(pointer)?;
                match self.term(value)? {
                    Term::Place(source) => self.copy(place, self.places[source as usize])?,
                    value => self.store(place, value)?,
                }
            }
            Statement::Atomic { pointer, fun, value, result } => {
                self.atomic(pointer, fun, value, result)?
            }
            Statement::ImageStore { .. } | Statement::ImageAtomic { .. } => {
                self.write_image(statement)?
            }
            Statement::RayQuery { query, ref fun } => self.ray_query(query, fun)?,
            Statement::RayPipelineFunction(_) | Statement::HitObject { .. } => {
                bail!(Unsupported, "ray tracing pipelines cannot be translated")
            }
            Statement::CooperativeStore { .. } => {
                bail!(Unsupported, "cooperative matrices cannot be translated")
            }
            Statement::DebugPrintf { .. } => bail!(Unsupported, "debugPrintf cannot be translated"),
            _ => self.collective(statement)?,
        }
        Ok(())
    }

    /// A case that falls through gets a copy of those that it falls into.
    fn switch(
        &mut self,
        selector: Handle<Expression>,
        cases: &'a [SwitchCase],
        is_last: bool,
    ) -> Result<()> {
        let selector = self.index(selector)?;
        let outer = std::mem::replace(&mut self.frame.on_break, self.b.begin_switch(selector));
        let mut literals = Vec::new();
        let mut is_default = false;
        for (index, case) in cases.iter().enumerate() {
            match case.value {
                SwitchValue::I32(literal) => literals.push(literal as u32),
                SwitchValue::U32(literal) => literals.push(literal),
                SwitchValue::Default => is_default = true,
            }
            if case.fall_through && case.body.is_empty() && index + 1 < cases.len() {
                continue;
            }
            self.b.begin_case(&literals, std::mem::take(&mut is_default));
            literals.clear();
            for reached in &cases[index..] {
                self.block(&reached.body, is_last && !reached.fall_through)?;
                if !reached.fall_through || !self.b.is_reachable() {
                    break;
                }
            }
        }
        self.b.end();
        self.frame.on_break = outer;
        Ok(())
    }

    fn repeat(
        &mut self,
        body: &'a Block,
        continuing: &'a Block,
        break_if: Option<Handle<Expression>>,
    ) -> Result<()> {
        let carried = self.carried([body, continuing])?;
        let outer_break = self.frame.on_break;
        let outer_continue = self.frame.on_continue;
        let label = self.b.begin_loop(carried);
        self.frame.on_break = label;
        self.frame.on_continue = Continuation::Repeat(label, continuing, break_if);
        let needs_block = !survey::can_repeat(self.frame.function, continuing);
        match body.iter().position(|statement| needs_block && survey::continues(statement)) {
            None => self.block(body, false)?,
            // What comes before the first `continue` stays outside the block, where `continuing`
            // can see it.
            Some(first) => {
                self.statements(body, 0..first, false)?;
                self.frame.on_continue = Continuation::Exit(self.b.begin_block());
                self.statements(body, first..body.len(), false)?;
                self.b.end();
            }
        }
        self.end_iteration(label, continuing, break_if)?;
        self.b.end();
        self.frame.on_break = outer_break;
        self.frame.on_continue = outer_continue;
        Ok(())
    }

    fn end_iteration(
        &mut self,
        label: Label,
        continuing: &'a Block,
        test: Option<Handle<Expression>>,
    ) -> Result<()> {
        self.block(continuing, false)?;
        if let Some(test) = test
            && self.b.is_reachable()
        {
            let condition = self.value(test)?;
            self.b.begin_if(condition);
            self.b.exit(label);
            self.b.end();
        }
        Ok(())
    }

    /// The variables that a loop may change.
    fn carried(&mut self, blocks: [&'a Block; 2]) -> Result<Vec<Variable>> {
        let mut pointers = Vec::new();
        let mut globals = Vec::new();
        let mut visited = 0;
        for block in blocks {
            survey::visit(block, &mut |statement| {
                visited += 1;
                pointers.extend_from_slice(survey::written(statement));
                if let Statement::Call { function, .. } = *statement {
                    visited += self.written_globals.len();
                    globals.extend(
                        self.written_globals
                            .iter()
                            .filter(|&&it| !self.info[function][it].is_empty()),
                    );
                }
            });
        }
        self.budget.spend(visited)?;
        let mut places = Vec::new();
        for pointer in pointers {
            places.extend(self.enclosing_place(pointer)?);
        }
        places.extend(globals.into_iter().filter_map(|global| self.global_cells(global)));
        let mut cells: Vec<_> = places.into_iter().map(|place| self.cells_of(place)).collect();
        cells.sort_unstable_by_key(|range| (range.start, range.end));
        cells.dedup();
        let variables: Vec<_> = cells
            .into_iter()
            .flat_map(|range| &self.cells[range])
            .flat_map(|it| it.variables())
            .collect();
        self.budget.spend(variables.len())?;
        Ok(variables)
    }
}
