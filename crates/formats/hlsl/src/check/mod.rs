//! Gives the syntax tree its meaning: names are resolved, every expression gets a type, and every
//! conversion is spelled out.
//!
//! An error is reported where it is found. What depends on the faulty part then fails with
//! [`Fault::follows`], which is never shown, while everything beside it is still checked.

mod attribute;
mod builtin;
mod call;
mod conversion;
mod declaration;
mod decoration;
mod effect;
mod expression;
mod function;
mod initializer;
mod member;
mod names;
mod operator;
mod state;
mod statement;
mod structure;
mod types;
mod variable;

pub(crate) use conversion::{convert_literal, float_to_convert};
pub(crate) use names::Names;
pub(crate) use state::Stated;

use crate::built_in::BuiltInTypes;
use crate::dialect::Dialect;
use crate::fault::{At, Fault, Faults, Result, fault};
use crate::source::Sources;
use crate::symbol::Symbol;
use crate::syntax::{Operand, Tree};
use crate::tree::{
    BufferId, Expression, ExpressionId, FunctionId, List, Node, Program, StatementId, VariableId,
};
use crate::types::Type;
use std::collections::BTreeSet;

/// Computes constant expressions. Whatever compiles a shader can do that too, so the rules of each
/// operation stand only there.
pub(crate) trait Evaluate {
    /// The bits of each number of an expression, as a literal holds them, if literals decide it.
    fn constant(&mut self, program: &Program, value: ExpressionId) -> Result<Option<Vec<u64>>>;
}

/// What checking reads and changes.
pub(crate) struct Job<'a> {
    pub sources: &'a Sources,
    pub syntax: &'a Tree,
    pub dialect: &'a Dialect,
    pub built_in: &'a mut BuiltInTypes,
    pub names: &'a mut Names,
    pub program: &'a mut Program,
    pub faults: &'a mut Faults,
    pub evaluator: &'a mut dyn Evaluate,
}

/// What surrounds the code that is being checked.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    body: Option<Body>,
    buffer: Option<BufferId>,
    /// Within a state, a name that is not declared is one of that state's values.
    is_in_state: bool,
    is_in_loop: bool,
    /// Whether the innermost loop or switch is a switch.
    is_in_switch: bool,
}

/// The body of a function.
#[derive(Clone, Copy)]
struct Body {
    /// It has none if its header is faulty.
    function: Option<FunctionId>,
    /// The object of a method.
    this: Option<VariableId>,
}

/// How many of each thing there have been, to tell whether a part of the source has any.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// Also those that are not shown.
    failures: usize,
    /// `break`, `continue`, `discard` and `return`.
    jumps: usize,

    /// The members that structs have taken from their bases.
    inherited: usize,
}

pub(crate) struct Checker<'a> {
    sources: &'a Sources,
    syntax: &'a Tree,
    dialect: &'a Dialect,
    built_in: &'a mut BuiltInTypes,
    names: &'a mut Names,
    program: &'a mut Program,
    faults: &'a mut Faults,
    evaluator: &'a mut dyn Evaluate,
    around: Surroundings,
    counts: Counts,
    /// Stacks for the lists that are being made.
    operands: Vec<ExpressionId>,
    statements: Vec<StatementId>,
    /// A stack of the expressions that wait for their first operand.
    waiting: Vec<Operand>,
    /// The static members that are declared, and not defined so far.
    undefined_members: BTreeSet<VariableId>,
}

impl<'a> Checker<'a> {
    pub fn new(job: Job<'a>) -> Self {
        let Job { sources, syntax, dialect, built_in, names, program, faults, evaluator } = job;
        Self {
            sources,
            syntax,
            dialect,
            built_in,
            names,
            program,
            faults,
            evaluator,
            around: Surroundings::default(),
            counts: Counts::default(),
            operands: Vec::new(),
            statements: Vec::new(),
            waiting: Vec::new(),
            undefined_members: BTreeSet::new(),
        }
    }

    /// Reports an error at once, so that the caller can check something else before it fails too.
    #[inline]
    fn reported<T>(&mut self, result: Result<T>) -> Result<T> {
        result.map_err(|fault| {
            self.note(fault);
            Fault::follows()
        })
    }

    /// Reports an error from which checking goes on.
    #[cold]
    fn note(&mut self, fault: Box<Fault>) {
        self.counts.failures += 1;
        self.faults.note(fault);
    }

    /// Runs `check` on a statement or declaration, and goes on after an error in it.
    #[inline]
    fn recovering(&mut self, check: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let depth = self.names.scopes.depth();
        let around = self.around;
        let operands = self.operands.len();
        let statements = self.statements.len();
        if let Err(fault) = check(self) {
            self.note(fault);
            self.names.scopes.close_to(depth);
            self.around = around;
            self.operands.truncate(operands);
            self.statements.truncate(statements);
        }
        self.faults.go_on()
    }

    /// Fails without a message if one of these types lacks a faulty member.
    fn excuse(&self, types: impl IntoIterator<Item = Type>) -> Result<()> {
        let is_faulty = |ty| self.program.types.content(ty).is_faulty;
        if types.into_iter().any(is_faulty) { Err(Fault::follows()) } else { Ok(()) }
    }

    /// For what the grammar lets pass, and has no place here.
    #[cold]
    fn unexpected(&self, at: At) -> Box<Fault> {
        fault!(at, Syntax, "syntax error: unexpected token '{}'", self.text(at))
    }

    #[inline]
    fn is_in_function(&self) -> bool {
        self.around.body.is_some()
    }

    fn text(&self, at: At) -> &'a str {
        self.sources.text_at(at)
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        &self.sources.symbols[symbol]
    }

    fn type_name(&self, ty: Type) -> String {
        self.program.types.name(ty, &self.sources.symbols)
    }

    #[inline]
    fn ty(&self, expression: ExpressionId) -> Type {
        self.program[expression].ty
    }

    /// Adds an expression, which is constant if it has operands and all of them are.
    #[inline]
    fn node(
        &mut self,
        node: Node,
        ty: impl Into<Type>,
        at: At,
        operands: &[ExpressionId],
    ) -> ExpressionId {
        let is_constant = !operands.is_empty()
            && operands.iter().all(|&operand| self.program[operand].is_constant);
        let writes =
            matches!(node, Node::Assign(..) | Node::Update { .. }) || self.any_writes(operands);
        self.program.add(Expression { node, ty: ty.into(), at, is_constant, writes })
    }

    /// Adds an expression whose operands are on the stack from `mark` on.
    fn node_of_list(
        &mut self,
        node: impl FnOnce(List) -> Node,
        ty: Type,
        at: At,
        mark: usize,
    ) -> ExpressionId {
        let has_constant_operands =
            self.operands[mark..].iter().all(|&operand| self.program[operand].is_constant);
        let writes = self.any_writes(&self.operands[mark..]);
        let node = node(List::of(&self.operands[mark..], &mut self.program.operands));
        self.operands.truncate(mark);
        let is_pure = match node {
            Node::Intrinsic(intrinsic, _) => !intrinsic.asks_the_device(),
            _ => matches!(node, Node::Construct(_)),
        };
        let is_constant = has_constant_operands && is_pure && ty != Type::Void;
        self.program.add(Expression { node, ty, at, is_constant, writes })
    }

    #[inline]
    fn any_writes(&self, operands: &[ExpressionId]) -> bool {
        operands.iter().any(|&operand| self.program[operand].writes)
    }

    /// The bits of each number of an expression, as a literal holds them, if literals decide it.
    fn constant(&mut self, expression: ExpressionId) -> Result<Option<Vec<u64>>> {
        match self.program[expression].node {
            Node::Literal(bits) => Ok(Some(vec![bits])),
            _ => self.evaluator.constant(self.program, expression),
        }
    }

    /// The value of a constant scalar as an integer.
    fn integer(&mut self, expression: ExpressionId) -> Result<Option<i64>> {
        let Some(numeric) = self.ty(expression).numeric().filter(|numeric| numeric.count() == 1)
        else {
            return Ok(None);
        };
        let as_integer = |bits: u64| {
            if numeric.base.is_float() { f64::from_bits(bits) as i64 } else { bits as i64 }
        };
        Ok(self.constant(expression)?.map(|bits| as_integer(bits[0])))
    }

    /// The same for an expression of the source.
    fn stated_integer(&mut self, operand: Operand) -> Result<Option<i64>> {
        let value = self.expression(operand)?;
        self.integer(value)
    }
}
