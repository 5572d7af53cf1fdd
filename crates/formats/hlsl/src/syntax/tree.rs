//! The syntax tree. It says what the source has, and not what that means.

use super::arena::{Id, List, Pool};
use super::{Modifiers, Operator};
use crate::fault::At;
use crate::symbol::Symbol;
use std::ops::Index;

/// The tokens from `start` up to `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: At,
    pub end: At,
}

impl Span {
    pub fn tokens(self) -> impl Iterator<Item = At> + Clone {
        (self.start.0..self.end.0).map(At)
    }

    pub fn len(self) -> u32 {
        self.end.0 - self.start.0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Name {
    /// It is [`Symbol::NONE`] where a name may be left out.
    pub symbol: Symbol,
    pub at: At,
}

/// A name with the namespaces and classes before it.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    /// Whether it starts with `::`.
    pub is_global: bool,
    pub qualifiers: List<Name>,
    pub name: Name,
}

#[derive(Clone, Copy)]
pub(crate) struct Expression {
    pub kind: ExpressionKind,
    /// The token that stands for it: its operator, or its name.
    pub at: At,
    pub span: Span,
}

pub(crate) type Operand = Id<Expression>;

#[derive(Clone, Copy)]
pub(crate) enum ExpressionKind {
    Number,
    Character,
    Boolean(bool),
    /// One or more, which are joined.
    Strings,
    Null,
    This,
    Name(Symbol),
    Path(Id<Path>),
    Member(Operand, Symbol),
    /// `object.Base::member`
    QualifiedMember(Operand, Id<Path>),
    Index(Operand, Operand),
    /// What is called is a name, a path or a member.
    Call(Operand, List<Operand>),
    Construct(Id<TypeSpecifier>, List<Operand>),
    Cast(Id<TypeSpecifier>, Operand),
    /// With the symbol of the operator.
    Prefix(Symbol, Operand),
    Postfix(Symbol, Operand),
    Binary(Operator, Operand, Operand),
    /// `=`, or with an operator `+=` and its kin.
    Assign(Option<Operator>, Operand, Operand),
    Choose(Operand, Operand, Operand),
    Sequence(Operand, Operand),
    /// The values of an initializer.
    Braces(List<Operand>),

    // Only an effect has a use for the rest.
    /// `<value>`
    Angled(Operand),
    /// Names of a state's values that are no expression, such as `2WEIGHTS`.
    Words,
    StateBlock(List<State>),
    /// `asm { … }`
    Assembly,
    /// `compile PROFILE CALL`, with the token of the profile.
    Compile(At, Operand),
}

/// A type with its modifiers.
#[derive(Clone, Copy)]
pub(crate) struct TypeSpecifier {
    pub modifiers: Modifiers,
    pub is_unsigned: bool,
    pub name: TypeName,
    /// Only a cast has its dimensions here, and not after a name.
    pub dimensions: List<Dimension>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum TypeName {
    Void,
    /// With the arguments of a template, if it has any.
    Named(Path, List<TemplateArgument>),
    /// `struct NAME`
    Elaborated(Name),
    Definition(Id<Structure>),
}

#[derive(Clone, Copy)]
pub(crate) enum TemplateArgument {
    Type(Id<TypeSpecifier>),
    Value(Operand),
}

/// `[length]`
#[derive(Clone, Copy)]
pub(crate) struct Dimension {
    /// The token after the opening bracket.
    pub at: At,
    pub length: Option<Operand>,
}

/// A struct, class or interface.
#[derive(Clone, Copy)]
pub(crate) struct Structure {
    pub keyword: At,
    pub is_interface: bool,
    pub name: Name,
    pub bases: List<Id<TypeSpecifier>>,
    pub members: List<Declaration>,
}

#[derive(Clone, Copy)]
pub(crate) enum Declaration {
    /// It has no declarator if it only defines a struct.
    Variables(Id<TypeSpecifier>, List<Declarator>),
    Typedef(Id<TypeSpecifier>, List<Declarator>),
    Function(Id<Function>),
    Buffer(Id<Buffer>),
    Namespace(Name, List<Declaration>),
    Technique(Id<Technique>),
    /// Tokens that make no declaration. That has been reported.
    Error(Span),
}

/// A name that is declared, with all that follows it.
#[derive(Clone, Copy)]
pub(crate) struct Declarator {
    /// The class of a static member that is defined outside it.
    pub qualifiers: List<Name>,
    pub name: Name,
    pub dimensions: List<Dimension>,
    pub decorations: Option<Id<Decorations>>,
    pub initializer: Option<Initializer>,
}

#[derive(Clone, Copy)]
pub(crate) enum Initializer {
    /// What follows `=`.
    Value(Operand),
    /// A state block, or braces around several, with no `=` before it.
    States(Operand),
}

#[derive(Clone, Copy)]
pub(crate) struct Decorations {
    pub semantic: Option<Name>,
    pub registers: List<Register>,
    pub packed_at: Option<PackOffset>,
    /// Each is a [`Declaration::Variables`].
    pub annotations: List<Declaration>,
}

/// `register(target, name[offset], space)`
#[derive(Clone, Copy)]
pub(crate) struct Register {
    pub keyword: At,
    pub target: Option<Subscripted>,
    pub register: Subscripted,
    pub space: Option<Name>,
}

/// A word in `register(…)`, perhaps with a number in brackets.
#[derive(Clone, Copy)]
pub(crate) struct Subscripted {
    pub name: Name,
    pub offset: Option<Operand>,
}

/// `packoffset(row.lane)`
#[derive(Clone, Copy)]
pub(crate) struct PackOffset {
    pub keyword: At,
    pub row: Name,
    pub lane: Option<Name>,
}

#[derive(Clone, Copy)]
pub(crate) struct Attribute {
    pub name: Name,
    pub arguments: List<Operand>,
}

#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub attributes: List<Attribute>,
    pub result: Id<TypeSpecifier>,
    pub qualifiers: List<Name>,
    pub name: Name,
    pub parameters: List<Parameter>,
    pub decorations: Option<Id<Decorations>>,
    /// A block.
    pub body: Option<Id<Statement>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub ty: Id<TypeSpecifier>,
    pub declarator: Declarator,
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    pub modifiers: Modifiers,
    pub is_texture: bool,
    pub name: Name,
    pub decorations: Option<Id<Decorations>>,
    pub members: List<Declaration>,
}

#[derive(Clone, Copy)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub attributes: List<Attribute>,
    /// It starts after the attributes.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum StatementKind {
    Empty,
    Expression(Operand),
    Declaration(Declaration),
    Block(List<Statement>),
    /// An `if` with its whole chain of `else if`, and the last `else`.
    If(List<Arm>, Option<Id<Statement>>),
    Loop(Id<Loop>),
    /// The body has a `Case` before the statements of each.
    Switch(Operand, List<Statement>),
    /// `None` is the default.
    Case(Option<Operand>),
    Break,
    Continue,
    Discard,
    Return(Option<Operand>),
}

#[derive(Clone, Copy)]
pub(crate) struct Arm {
    pub keyword: At,
    pub condition: Operand,
    pub body: Id<Statement>,
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    /// The first clause of a `for`.
    pub start: Option<Id<Statement>>,
    pub condition: Option<Operand>,
    pub step: Option<Operand>,
    pub body: Id<Statement>,
    pub tests_first: bool,
}

/// A group, a technique or a pass.
#[derive(Clone, Copy)]
pub(crate) struct Technique {
    pub keyword: At,
    pub name: Name,
    pub annotations: List<Declaration>,
    /// A group's techniques, or a technique's passes.
    pub children: List<Technique>,
    pub states: List<State>,
}

/// `Name[index] = value;` or `Name(values);` in a state block or pass.
#[derive(Clone, Copy)]
pub(crate) struct State {
    pub name: Name,
    pub index: Option<u32>,
    pub is_call: bool,
    pub values: List<Operand>,
}

/// What has a pool in the [`Tree`].
pub(crate) trait Node: Copy {
    fn pool(tree: &Tree) -> &Pool<Self>;
    fn pool_mut(tree: &mut Tree) -> &mut Pool<Self>;
}

macro_rules! pools {
    ($($pool:ident: $node:ty,)*) => {
        /// The syntax of one source.
        #[derive(Default)]
        pub(crate) struct Tree {
            $($pool: Pool<$node>,)*
        }

        impl Tree {
            pub fn clear(&mut self) {
                $(self.$pool.clear();)*
            }
        }

        $(impl Node for $node {
            #[inline]
            fn pool(tree: &Tree) -> &Pool<Self> {
                &tree.$pool
            }

            #[inline]
            fn pool_mut(tree: &mut Tree) -> &mut Pool<Self> {
                &mut tree.$pool
            }
        })*
    };
}

pools! {
    names: Name,
    paths: Path,
    expressions: Expression,
    operands: Operand,
    types: TypeSpecifier,
    bases: Id<TypeSpecifier>,
    template_arguments: TemplateArgument,
    dimensions: Dimension,
    structures: Structure,
    declarations: Declaration,
    declarators: Declarator,
    decorations: Decorations,
    registers: Register,
    attributes: Attribute,
    functions: Function,
    parameters: Parameter,
    buffers: Buffer,
    statements: Statement,
    arms: Arm,
    loops: Loop,
    techniques: Technique,
    states: State,
}

impl<T: Node> Index<Id<T>> for Tree {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        T::pool(self).node(id)
    }
}

impl<T: Node> Index<List<T>> for Tree {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        T::pool(self).items(list)
    }
}

impl Tree {
    /// The tokens that a message about one token concerns: those of the expression that it stands
    /// for, or only itself.
    pub fn span_of(&self, at: At) -> Span {
        /// An expression whose last operand has more nodes is too long to be shown whole.
        const SEARCHED: usize = 256;
        // Expressions are finished in the order of their ends, and each after its operands.
        let all = self.expressions.all();
        let later = &all[all.partition_point(|expression| expression.span.end <= at)..];
        let outermost = later.iter().take(SEARCHED).rfind(|expression| expression.at == at);
        outermost.map_or(Span { start: at, end: At(at.0 + 1) }, |expression| expression.span)
    }
}
