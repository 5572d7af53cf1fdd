//! What names mean.

use super::Parser;
use crate::fault::{At, Result, fail};
use crate::intrinsic::Intrinsic;
use crate::object::ObjectKind;
use crate::symbol::Symbol;
use crate::tree::{FunctionId, Modifiers, VariableId};
use crate::types::{Base, Numeric, Type};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Meaning {
    /// It has not been compared with the built-in names yet.
    #[default]
    Unexamined,
    Nothing,
    Variable(VariableId),
    /// A field of the object of the current method.
    Field(u32),
    /// The latest overload.
    Function(FunctionId),
    Type(Type, Modifiers),
    Namespace(u32),
    Object(&'static ObjectKind),
    /// `vector` and `matrix`, with what they are without arguments.
    Template(Numeric),
    Intrinsic(&'static [Intrinsic]),
}

#[derive(Clone, Copy, Default)]
struct Entry {
    meaning: Meaning,
    /// The scope that declared it; 0 for what is built in.
    depth: u32,
    /// Within a scope, the place in `hidden` of what the name means outside all scopes.
    outermost: u32,
}

#[derive(Default)]
pub(crate) struct Scopes {
    entries: Vec<Entry>,
    /// What each declaration in an open scope hides.
    hidden: Vec<(Symbol, Entry)>,
    /// For each open scope within the file's, its start in `hidden` and its namespace.
    open: Vec<(usize, Option<u32>)>,
    /// The open namespaces that had members already, each with the depth of its scope.
    reopened: Vec<(u32, u32)>,
    /// The members of each namespace, struct and class.
    members: foldhash::HashMap<(u32, Symbol), Meaning>,
    member_names: Vec<Vec<Symbol>>,
}

impl Scopes {
    pub fn reset(&mut self) {
        self.entries.clear();
        self.hidden.clear();
        self.open.clear();
        self.reopened.clear();
        self.members.clear();
        self.member_names.clear();
    }

    pub fn fit(&mut self, symbols: usize) {
        self.entries.resize(symbols, Entry::default());
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn open(&mut self) {
        self.open.push((self.hidden.len(), None));
    }

    pub fn namespace(&self) -> Option<u32> {
        self.open.last()?.1
    }

    pub fn member_count(&self, namespace: u32) -> usize {
        self.member_names[namespace as usize].len()
    }

    fn new_namespace(&mut self) -> u32 {
        self.member_names.push(Vec::new());
        self.member_names.len() as u32 - 1
    }

    /// Opens a scope in which the members of a namespace are visible, and to which declarations
    /// add.
    pub fn enter(&mut self, namespace: u32) {
        self.open.push((self.hidden.len(), Some(namespace)));
        if !self.member_names[namespace as usize].is_empty() {
            self.reopened.push((self.depth() as u32 + 1, namespace));
        }
    }

    /// Declares the members of a namespace in the current scope.
    pub fn show(&mut self, namespace: u32) {
        for index in 0..self.member_names[namespace as usize].len() {
            let name = self.member_names[namespace as usize][index];
            self.declare(name, self.members[&(namespace, name)]);
        }
    }

    pub fn close(&mut self) {
        let depth = self.depth() as u32 + 1;
        self.reopened.pop_if(|scope| scope.0 == depth);
        let Some((start, _)) = self.open.pop() else { return };
        for (name, entry) in self.hidden.drain(start..).rev() {
            self.entries[name.index()] = entry;
        }
    }

    pub fn close_to(&mut self, depth: usize) {
        for _ in depth..self.depth() {
            self.close();
        }
    }

    pub fn declare(&mut self, name: Symbol, meaning: Meaning) {
        let hidden = self.entries[name.index()];
        let outermost = if hidden.depth > 1 { hidden.outermost } else { self.hidden.len() as u32 };
        self.entries[name.index()] = Entry { meaning, depth: self.depth() as u32 + 1, outermost };
        let Some(&(_, namespace)) = self.open.last() else { return };
        self.hidden.push((name, hidden));
        if let Some(namespace) = namespace
            && self.members.insert((namespace, name), meaning).is_none()
        {
            self.member_names[namespace as usize].push(name);
        }
    }

    #[inline]
    fn entry(&self, name: Symbol) -> Entry {
        let declared = self.entries[name.index()];
        let mut nearer = self.reopened.iter().rev().take_while(|scope| scope.0 > declared.depth);
        nearer
            .find_map(|&(depth, namespace)| {
                Some(Entry { meaning: self.member(namespace, name)?, depth, ..declared })
            })
            .unwrap_or(declared)
    }

    /// What the current scope itself has declared under a name.
    pub fn own(&self, name: Symbol) -> Option<Meaning> {
        let entry = self.entry(name);
        (entry.depth as usize == self.depth() + 1).then_some(entry.meaning)
    }

    pub fn member(&self, namespace: u32, name: Symbol) -> Option<Meaning> {
        self.members.get(&(namespace, name)).copied()
    }

    /// The function at a path of namespaces.
    pub fn function_at(&self, path: &[Symbol]) -> Option<FunctionId> {
        let inner = |meaning, &name| {
            if let Meaning::Namespace(namespace) = meaning {
                self.member(namespace, name)
            } else {
                None
            }
        };
        let found = path[1..].iter().try_fold(self.global(path[0]), inner)?;
        if let Meaning::Function(id) = found { Some(id) } else { None }
    }

    /// What a name means outside all scopes.
    pub fn global(&self, name: Symbol) -> Meaning {
        let entry = self.entries[name.index()];
        if entry.depth > 1 {
            self.hidden[entry.outermost as usize].1.meaning
        } else {
            entry.meaning
        }
    }
}

fn numeric_named(name: &str) -> Option<Numeric> {
    let (rest, base) =
        Base::NAMED.iter().find_map(|&(prefix, base)| Some((name.strip_prefix(prefix)?, base)))?;
    match *rest.as_bytes() {
        [] => Some(Numeric::scalar(base)),
        [lanes @ b'1'..=b'4'] => Some(Numeric::vector(base, usize::from(lanes - b'0'))),
        [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            Some(Numeric::matrix(base, rows - b'0', columns - b'0'))
        }
        _ => None,
    }
}

fn exact_type(name: &str) -> Option<Meaning> {
    match name {
        "vector" => Some(Meaning::Template(Numeric::vector(Base::Float, 4))),
        "matrix" => Some(Meaning::Template(Numeric::matrix(Base::Float, 4, 4))),
        _ => numeric_named(name)
            .map(|numeric| Meaning::Type(numeric.into(), Modifiers::empty()))
            .or_else(|| ObjectKind::named(name).map(Meaning::Object)),
    }
}

/// Direct3D 9's effects spelled these in any letter case.
fn type_in_any_case(name: &str) -> Option<Meaning> {
    let known = ["float", "dword", "vector", "matrix"]
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(name));
    match known.and_then(exact_type) {
        Some(Meaning::Template(numeric)) => Some(Meaning::Type(numeric.into(), Modifiers::empty())),
        other => other.or_else(|| ObjectKind::named_in_any_case(name).map(Meaning::Object)),
    }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn meaning(&mut self, name: Symbol) -> Meaning {
        if matches!(self.scopes.entries[name.index()].meaning, Meaning::Unexamined) {
            self.scopes.entries[name.index()].meaning = self.built_in(name);
        }
        self.scopes.entry(name).meaning
    }

    fn exact_type(&self, name: &str) -> Option<Meaning> {
        let has_views =
            self.program.profile.is_some_and(|it| it.model >= dxshift_interface::Model::new(5, 1));
        exact_type(name)
            .filter(|_| has_views || !matches!(name, "ConstantBuffer" | "TextureBuffer"))
    }

    fn built_in(&self, name: Symbol) -> Meaning {
        let name = self.name(name);
        let meaning =
            self.exact_type(name).or_else(|| Intrinsic::named(name).map(Meaning::Intrinsic));
        meaning
            .or_else(|| type_in_any_case(name).filter(|_| !self.options.strict))
            .unwrap_or(Meaning::Nothing)
    }

    pub(super) fn new_namespace(&mut self, name: Symbol) -> u32 {
        self.program.namespaces.push((name, self.scopes.namespace()));
        self.scopes.new_namespace()
    }

    fn namespace_of(&self, meaning: Meaning) -> Option<u32> {
        match meaning {
            Meaning::Namespace(namespace) => Some(namespace),
            Meaning::Type(ty, _) => {
                self.program.types.structure(ty).map(|structure| structure.namespace)
            }
            _ => None,
        }
    }

    /// What the name at the current token means, with its qualifiers, and the number of its tokens.
    #[inline]
    pub(super) fn peek_meaning(&mut self) -> (Meaning, usize) {
        let (mut meaning, mut length) = match self.token() {
            token if Self::is_name(token) => (self.meaning(token.symbol), 1),
            token if token.symbol == Symbol::COLONS => {
                match self.scopes.global(self.ahead(1).symbol) {
                    Meaning::Unexamined => (self.built_in(self.ahead(1).symbol), 2),
                    meaning => (meaning, 2),
                }
            }
            _ => return (Meaning::Nothing, 0),
        };
        while self.ahead(length).symbol == Symbol::COLONS {
            let member = self
                .namespace_of(meaning)
                .and_then(|it| self.scopes.member(it, self.ahead(length + 1).symbol));
            meaning = member.unwrap_or(Meaning::Nothing);
            length += 2;
        }
        (meaning, length)
    }

    /// Enters the namespaces before the name in a definition, and gives the last if it is a struct.
    pub(super) fn enter_qualifiers(&mut self) -> Result<Option<Type>> {
        let mut owner = None;
        while self.ahead(1).symbol == Symbol::COLONS {
            let (name, at) = self.expect_name()?;
            let meaning = self.meaning(name);
            let Some(namespace) = self.namespace_of(meaning) else {
                fail!(at, 3004, "undeclared identifier '{}'", self.name(name))
            };
            owner = if let Meaning::Type(ty, _) = meaning { Some(ty) } else { None };
            self.scopes.enter(namespace);
            self.position += 1;
        }
        Ok(owner)
    }

    /// Declares a name that the current scope must not have yet.
    pub(super) fn declare(&mut self, name: Symbol, at: At, meaning: Meaning) -> Result<()> {
        let is_built_in = self.scopes.depth() == 0 && self.exact_type(self.name(name)).is_some();
        if is_built_in || self.scopes.own(name).is_some() {
            fail!(at, 3003, "redefinition of '{}'", self.name(name));
        }
        self.scopes.declare(name, meaning);
        Ok(())
    }
}
