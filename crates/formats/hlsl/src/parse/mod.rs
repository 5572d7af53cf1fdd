//! Parses and checks in one pass. As in C, a name is declared before its use.

mod attribute;
mod builtin;
mod call;
mod conversion;
mod decoration;
mod effect;
mod expression;
mod function;
mod member;
mod operator;
mod scope;
mod state;
mod statement;
mod structure;
mod types;
mod variable;

pub(crate) use conversion::convert_literal;
pub(crate) use scope::Scopes;
pub(crate) use state::Stated;

use crate::fault::{At, Fault, Faults, Result, fail, fault, require};
use crate::lower;
use crate::source::Sources;
use crate::symbol::Symbol;
use crate::token::{Kind, Token};
use crate::tree::{
    BufferId, Expression, ExpressionId, FunctionId, List, Node, Program, StatementId, VariableId,
};
use crate::types::Type;
use crate::{Compiler, Options};
use dxshift_interface::{ErrorKind, limits};
use dxshift_ir::Builder;

const SYNTAX: u16 = 3000;

pub(crate) struct Parser<'a> {
    sources: &'a Sources,
    tokens: &'a [Token],
    options: &'a Options,
    program: &'a mut Program,
    scopes: &'a mut Scopes,
    faults: &'a mut Faults,
    /// For constant expressions.
    lowering: &'a mut lower::Tables,
    b: &'a mut Builder,
    position: usize,
    /// Whether the first half of a `>>` has closed a template.
    is_half_closed: bool,
    depth: usize,
    /// The members that structs have taken from their bases.
    inherited: usize,
    technique_names: foldhash::HashSet<Symbol>,
    function: Option<FunctionId>,
    /// The object of the method that is being read.
    this: Option<VariableId>,
    buffer: Option<BufferId>,
    /// Whether a state is being read, in which a name that is not declared is a constant of that
    /// state.
    in_state: bool,
    open_loops: usize,
    open_switches: usize,
    /// The jump statements so far.
    jumps: usize,
    /// Stacks for the lists that are being read.
    operands: Vec<ExpressionId>,
    statements: Vec<StatementId>,
}

impl<'a> Parser<'a> {
    pub fn new(compiler: &'a mut Compiler, options: &'a Options, b: &'a mut Builder) -> Self {
        let Compiler { sources, program, scopes, faults, lowering, .. } = compiler;
        scopes.fit(sources.symbols.len());
        Self {
            sources,
            tokens: &sources.tokens,
            options,
            program,
            scopes,
            faults,
            lowering,
            b,
            position: 0,
            is_half_closed: false,
            depth: 0,
            inherited: 0,
            technique_names: Default::default(),
            function: None,
            this: None,
            buffer: None,
            in_state: false,
            open_loops: 0,
            open_switches: 0,
            jumps: 0,
            operands: Vec::new(),
            statements: Vec::new(),
        }
    }

    /// Reads the whole source. Errors that it can go on from are left in the faults.
    pub fn file(&mut self) -> Result<()> {
        while self.token().kind != Kind::End {
            self.recovering(Self::global)?;
        }
        self.program.is_complete = true;
        Ok(())
    }

    /// Runs `parse`, and after an error of meaning passes over the statement or declaration.
    fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.position;
        let scope = self.scopes.depth();
        let depth = self.depth;
        let state = (self.function, self.this, self.buffer, self.open_loops, self.open_switches);
        let stacks = (self.operands.len(), self.statements.len());
        let Err(fault) = parse(self) else { return Ok(()) };
        if fault.code == SYNTAX
            || fault.kind == ErrorKind::Limit
            || self.faults.errors.len() + 1 >= limits::ERRORS
        {
            return Err(fault);
        }
        self.faults.errors.push(*fault);
        self.scopes.close_to(scope);
        (self.function, self.this, self.buffer, self.open_loops, self.open_switches) = state;
        self.position = start;
        self.depth = depth;
        self.in_state = false;
        self.operands.truncate(stacks.0);
        self.statements.truncate(stacks.1);
        let ends_with_brace =
            !matches!(self.symbol(), Symbol::DO | Symbol::STRUCT | Symbol::CLASS | Symbol::TYPEDEF);
        loop {
            let first = self.symbol();
            self.skip_group()?;
            let ends = first == Symbol::SEMICOLON || first == Symbol::OPEN_CURLY && ends_with_brace;
            if ends && !matches!(self.symbol(), Symbol::ELSE | Symbol::COMMA) {
                return Ok(());
            }
        }
    }

    /// Passes over one token, or over brackets with all that is between them.
    fn skip_group(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        loop {
            match self.symbol() {
                _ if self.token().kind == Kind::End => return Err(self.unexpected()),
                Symbol::OPEN | Symbol::OPEN_SQUARE | Symbol::OPEN_CURLY => depth += 1,
                Symbol::CLOSE | Symbol::CLOSE_SQUARE | Symbol::CLOSE_CURLY => {
                    depth = depth.saturating_sub(1);
                }
                _ => {}
            }
            self.position += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    #[inline]
    fn token(&self) -> &'a Token {
        &self.tokens[self.position]
    }

    #[inline]
    fn ahead(&self, steps: usize) -> &'a Token {
        &self.tokens[(self.position + steps).min(self.tokens.len() - 1)]
    }

    #[inline]
    fn symbol(&self) -> Symbol {
        self.token().symbol
    }

    #[inline]
    fn at(&self) -> At {
        At(self.position as u32)
    }

    fn text(&self, at: At) -> &'a str {
        self.tokens[at.0 as usize].text(&self.sources.text)
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        &self.sources.symbols[symbol]
    }

    fn type_name(&self, ty: Type) -> String {
        self.program.types.name(ty, &self.sources.symbols)
    }

    #[inline]
    fn take(&mut self, symbol: Symbol) -> bool {
        let is_next = self.symbol() == symbol;
        if is_next {
            self.position += 1;
        }
        is_next
    }

    #[inline]
    fn expect(&mut self, symbol: Symbol) -> Result<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    #[cold]
    fn unexpected(&self) -> Box<Fault> {
        match self.token().kind {
            Kind::End => fault!(self.at(), SYNTAX, "syntax error: unexpected end of file"),
            Kind::Stray => fault!(
                self.at(),
                SYNTAX,
                "illegal character {:?} in shader file",
                self.text(self.at())
            ),
            _ => fault!(
                self.at(),
                SYNTAX,
                "syntax error: unexpected token '{}'",
                self.text(self.at())
            ),
        }
    }

    #[inline]
    fn is_name(token: &Token) -> bool {
        token.kind == Kind::Word && !token.symbol.is_keyword()
    }

    fn expect_name(&mut self) -> Result<(Symbol, At)> {
        let text = self.name(self.symbol());
        let is_reserved = matches!(
            text,
            "vector" | "matrix" | "string" | "String" | "vertexshader" | "pixelshader"
        ) || text.eq_ignore_ascii_case("technique");
        if !Self::is_name(self.token()) || is_reserved {
            return Err(self.unexpected());
        }
        let most = limits::NAME_BYTES;
        require!(
            self.token().length as usize <= most,
            self.at(),
            Limit,
            "a name has more than {most} bytes"
        );
        let named = (self.symbol(), self.at());
        self.position += 1;
        Ok(named)
    }

    /// Runs `parse` one level deeper.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::SOURCE_NESTING {
            fail!(self.at(), Limit, "the source nests deeper than {}", limits::SOURCE_NESTING);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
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
        self.program.add(Expression { node, ty: ty.into(), at, is_constant })
    }

    /// Adds an expression whose operands are on the stack from `mark` on.
    fn node_of_list(
        &mut self,
        node: impl FnOnce(List) -> Node,
        ty: Type,
        at: At,
        mark: usize,
    ) -> ExpressionId {
        let is_constant =
            self.operands[mark..].iter().all(|&operand| self.program[operand].is_constant);
        let node = node(List::of(&self.operands[mark..], &mut self.program.operands));
        self.operands.truncate(mark);
        let is_constant = is_constant
            && matches!(node, Node::Construct(_) | Node::Intrinsic(..))
            && ty != Type::Void;
        self.program.add(Expression { node, ty, at, is_constant })
    }

    /// The bits of each number of an expression, as a literal holds them, if literals decide it.
    fn constant(&mut self, expression: ExpressionId) -> Result<Option<Vec<u64>>> {
        if let Node::Literal(bits) = self.program[expression].node {
            return Ok(Some(vec![bits]));
        }
        let context =
            lower::Context { program: self.program, sources: self.sources, options: self.options };
        lower::constant(context, self.lowering, self.b, expression)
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
}
