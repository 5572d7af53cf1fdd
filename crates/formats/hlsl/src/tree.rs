//! The checked program. Every expression has a type, and every conversion is spelled out.

use crate::fault::At;
use crate::intrinsic::Intrinsic;
use crate::method::Method;
use crate::scopes::ScopeId;
use crate::symbol::Symbol;
use crate::syntax::{Modifiers, Operand, Operator};
use crate::types::{Type, Types};
use dxshift_ir::Hint;
use std::ops::{Index, IndexMut, Range};

macro_rules! ids {
    ($($id:ident: $item:ident in $list:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(pub u32);

        impl Index<$id> for Program {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Program {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.0 as usize]
            }
        }

        impl Stored for $item {
            type Id = $id;

            #[inline]
            fn store(self, program: &mut Program) -> $id {
                program.$list.push(self);
                $id(program.$list.len() as u32 - 1)
            }
        }
    )*};
}

pub(crate) trait Stored {
    type Id;

    fn store(self, program: &mut Program) -> Self::Id;
}

ids! {
    ExpressionId: Expression in expressions;
    StatementId: Statement in statements;
    VariableId: Variable in variables;
    FunctionId: Function in functions;
    LoopId: Loop in loops;
    BufferId: Buffer in buffers;
}

/// A part of one of the program's pools.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct List {
    pub start: u32,
    pub end: u32,
}

impl List {
    pub fn of<T: Copy>(items: &[T], pool: &mut Vec<T>) -> Self {
        pool.extend_from_slice(items);
        Self { start: (pool.len() - items.len()) as u32, end: pool.len() as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    /// The bits of an `f64` for a float, and of an `i64` for the others.
    Literal(u64),
    /// Strings, from the expression's place to this token.
    Text(At),
    Null,
    Variable(VariableId),
    Field(ExpressionId, u32),
    /// Components of a vector or matrix, which counts by row.
    Swizzle(ExpressionId, [u8; 4]),
    Index(ExpressionId, ExpressionId),
    /// The struct within a `ConstantBuffer`.
    Contents(ExpressionId),
    Convert(ExpressionId),
    /// The result of a cast to a `precise` type.
    Precise(ExpressionId),
    /// The components of all operands, each converted.
    Construct(List),
    Negate(ExpressionId),
    /// `!` on booleans and `~` on integers.
    Not(ExpressionId),
    /// Both operands have one type.
    Binary(Operator, ExpressionId, ExpressionId),
    Choose(ExpressionId, ExpressionId, ExpressionId),
    Assign(ExpressionId, ExpressionId),
    /// The operation is in the type of `value`.
    Update {
        operator: Operator,
        target: ExpressionId,
        value: ExpressionId,
        gives_old: bool,
    },
    Sequence(ExpressionId, ExpressionId),
    /// A method's first argument is its object. Arguments for outputs are not converted.
    Call(FunctionId, List),
    Intrinsic(&'static Intrinsic, List),
    Method(&'static Method, List),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expression {
    pub node: Node,
    pub ty: Type,
    pub at: At,
    /// Whether it is made of literals alone.
    pub is_constant: bool,
    /// Whether it names something that is written.
    pub writes: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Evaluate(ExpressionId),
    Declare(VariableId),
    Block {
        body: List,
    },
    If {
        condition: ExpressionId,
        then: StatementId,
        otherwise: Option<StatementId>,
        hint: Hint,
        /// Those of its first arm.
        events: List,
    },
    Loop(LoopId),
    /// The body has a `Case` before the statements of each.
    Switch(ExpressionId, List, Hint),
    /// `None` is the default.
    Case(Option<u32>),
    Break,
    Continue,
    Return(Option<ExpressionId>),
    Discard,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Statement {
    pub action: Action,
    pub at: At,
    /// Whether every way through it returns.
    pub returns: bool,
    /// Whether no way through it reaches the next statement.
    pub leaves: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unrolling {
    Open,
    Never,
    /// `[unroll]`, perhaps with the most iterations.
    Always(Option<u32>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub condition: Option<ExpressionId>,
    pub step: Option<ExpressionId>,
    pub body: StatementId,
    pub tests_first: bool,
    pub unrolling: Unrolling,
    /// Whether its body holds a `break`, `continue`, `return` or `discard`.
    pub has_jumps: bool,
    /// The first token of its body, and their number.
    pub start: At,
    pub tokens: u32,
    /// The events of the whole loop, and of its body.
    pub events: List,
    pub body_events: List,
}

/// What a loop has to know about the code within it before that is lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Event {
    Write(VariableId),
    Call(FunctionId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Semantic {
    pub name: Symbol,
    pub at: At,
}

/// One `register(…)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reservation {
    pub at: At,
    /// In lower case.
    pub letter: u8,
    pub index: u32,
    pub space: u32,
    /// The stage or profile that it is for.
    pub target: Symbol,
    pub applies: bool,
    pub names_another_stage: bool,
    /// Whether it names a whole profile.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Local,
    Parameter,
    Static,
    Shared,
    Uniform,
    Annotation,
}

/// What follows the name of a global or a parameter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decorations {
    pub semantic: Option<Semantic>,
    pub reservations: Vec<Reservation>,
    /// `packoffset`, in bytes.
    pub packed_at: Option<(At, u32)>,
    pub annotations: Vec<VariableId>,
    /// One state block for each element.
    pub states: Vec<Vec<State>>,
    /// Each value of a shader object.
    pub values: Vec<Operand>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Symbol,
    /// The namespace or class that it is in.
    pub namespace: Option<ScopeId>,
    pub at: At,
    pub ty: Type,
    /// The `typedef` that names its struct, or that of its elements.
    pub alias: Symbol,
    pub storage: Storage,
    pub modifiers: Modifiers,
    pub initializer: Option<ExpressionId>,
    /// Those of its initializer.
    pub events: List,
    pub is_written: bool,
    pub is_referenced: bool,
    /// Whether it always has the value of its initializer, which is made of literals.
    pub is_constant: bool,
    pub buffer: Option<BufferId>,
    pub decorations: Option<Box<Decorations>>,
}

impl Variable {
    pub fn semantic(&self) -> Option<Semantic> {
        self.decorations.as_ref()?.semantic
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub name: Symbol,
    pub at: At,
    pub arguments: List,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub name: Symbol,
    pub at: At,
    pub result: Type,
    pub modifiers: Modifiers,
    pub semantic: Option<Semantic>,
    /// A method's first one is its object.
    pub parameters: Vec<VariableId>,
    pub is_method: bool,
    pub attributes: Vec<Attribute>,
    pub body: Option<StatementId>,
    pub events: List,
    /// The overload that was declared before it.
    pub earlier: Option<FunctionId>,
}

impl Function {
    /// The parameters that arguments stand for.
    pub fn stated_parameters(&self) -> &[VariableId] {
        if self.is_method { &self.parameters[1..] } else { &self.parameters }
    }
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub name: Symbol,
    pub namespace: Option<ScopeId>,
    pub at: At,
    pub is_texture: bool,
    pub modifiers: Modifiers,
    pub decorations: Decorations,
    pub members: Vec<VariableId>,
}

/// `Name[index] = value;` or `Name(values);` in a state block or pass.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub name: Symbol,
    pub at: At,
    pub index: Option<u32>,
    pub is_call: bool,
    /// Their names mean something only to the state, so they are still syntax.
    pub values: Vec<Operand>,
}

/// A group, a technique or a pass.
#[derive(Clone, Debug)]
pub(crate) struct Technique {
    /// The word that opens it.
    pub keyword: At,
    pub name: Symbol,
    pub annotations: Vec<VariableId>,
    /// A group's techniques, or a technique's passes.
    pub children: Vec<Technique>,
    pub states: Vec<State>,
}

#[derive(Default)]
pub(crate) struct Program {
    /// Whether all of it has been read, so that a variable that is not written yet never is.
    pub is_complete: bool,
    pub types: Types,
    pub expressions: Vec<Expression>,
    pub statements: Vec<Statement>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub loops: Vec<Loop>,
    pub buffers: Vec<Buffer>,
    pub techniques: Vec<Technique>,
    /// The variables that live as long as the shader, in the order of the source.
    pub globals: Vec<VariableId>,
    /// Those that may need code at the start of a shader. The many shaders of an effect each visit
    /// only these.
    pub writable: Vec<VariableId>,
    /// The uniforms that matter to a shader that does not use them: they state a place, or have no
    /// bound.
    pub reserving: Vec<VariableId>,
    /// The name of each namespace and class, and the one that it is in.
    pub namespaces: Vec<(Symbol, Option<ScopeId>)>,
    pub operands: Vec<ExpressionId>,
    pub sequences: Vec<StatementId>,
    pub events: Vec<Event>,
}

impl Program {
    pub fn reset(&mut self) {
        self.is_complete = false;
        self.types.clear();
        macro_rules! clear {
            ($($list:ident),*) => { $(self.$list.clear();)* };
        }
        clear!(expressions, statements, variables, functions, loops, buffers, techniques);
        clear!(globals, writable, reserving, namespaces, operands, sequences, events);
    }

    /// The latest function of a name, and then those that were declared before it.
    pub fn overloads(&self, latest: Option<FunctionId>) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(latest, |&id| self[id].earlier)
    }

    pub fn same_parameters(&self, a: &[VariableId], b: &[VariableId]) -> bool {
        a.len() == b.len()
            && a.iter().zip(b).all(|(&a, &b)| self.types.same(self[a].ty, self[b].ty))
    }

    /// The method of a class that a method of an interface stands for.
    pub fn implementation(&self, class: Type, method: FunctionId) -> Option<FunctionId> {
        let wanted = &self[method];
        self.types.structure(class)?.methods.iter().rev().copied().find(|&own| {
            let own = &self[own];
            own.name == wanted.name
                && own.is_method
                && self.same_parameters(own.stated_parameters(), wanted.stated_parameters())
        })
    }

    /// What a cast holds, if the cast changes only the type of the numbers.
    pub fn recast_numbers(&self, id: ExpressionId) -> Option<ExpressionId> {
        let Node::Convert(inner) = self[id].node else { return None };
        let from = self[inner].ty.numeric()?;
        let to = self[id].ty.numeric()?;
        (from.count() == to.count()).then_some(inner)
    }

    /// A name with the namespaces and classes around it.
    pub fn qualified(
        &self,
        name: Symbol,
        namespace: Option<ScopeId>,
        symbols: &crate::symbol::Symbols,
    ) -> dxshift_interface::Name {
        let text = |name: Symbol| if name == Symbol::NONE { "<unnamed>" } else { &symbols[name] };
        let outer = std::iter::successors(namespace, |&it| self.namespaces[it.index()].1);
        outer.fold(text(name).into(), |inner, it| {
            dxshift_interface::format_name!("{}::{inner}", text(self.namespaces[it.index()].0))
        })
    }

    #[inline]
    pub fn add<T: Stored>(&mut self, item: T) -> T::Id {
        item.store(self)
    }

    #[inline]
    pub fn operands(&self, list: List) -> &[ExpressionId] {
        &self.operands[list.range()]
    }

    #[inline]
    pub fn sequence(&self, list: List) -> &[StatementId] {
        &self.sequences[list.range()]
    }
}
