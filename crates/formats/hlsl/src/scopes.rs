//! What names mean, scope by scope. The parser and the checker each keep their own kind of meaning.
//!
//! The file, its namespaces and its structs last as long as the program, and can be entered again.
//! A block ends for good, so its names lie on a stack.

use crate::symbol::Symbol;
use foldhash::HashMap;

/// A namespace, or the members of a struct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(u32);

impl ScopeId {
    /// Scopes are numbered from 0, in the order in which they were made.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
struct Named {
    /// The struct whose members it has too.
    base: Option<ScopeId>,
    has_members: bool,
}

/// An open scope within the file's.
#[derive(Clone, Copy)]
struct Open {
    /// A block has none.
    scope: Option<ScopeId>,
    /// How many local names there were before it.
    locals: u32,
}

#[derive(Clone, Copy)]
struct Local<M> {
    name: Symbol,
    meaning: M,
    /// The local of the same name that it hides, as in [`Latest`].
    hidden: u32,
}

/// One more than the places of a name's meanings, or 0.
#[derive(Clone, Copy, Default)]
struct Latest {
    global: u32,
    local: u32,
}

pub(crate) struct Scopes<M> {
    /// By symbol, so that most names are found without hashing.
    latest: Vec<Latest>,
    globals: Vec<M>,
    locals: Vec<Local<M>>,
    named: Vec<Named>,
    members: HashMap<(ScopeId, Symbol), M>,
    open: Vec<Open>,
    /// Those of `open` that are no blocks.
    entered: Vec<(ScopeId, u32)>,
}

impl<M> Default for Scopes<M> {
    fn default() -> Self {
        Self {
            latest: Vec::new(),
            globals: Vec::new(),
            locals: Vec::new(),
            named: Vec::new(),
            members: HashMap::default(),
            open: Vec::new(),
            entered: Vec::new(),
        }
    }
}

impl<M: Copy> Scopes<M> {
    /// Starts a file that has so many symbols.
    pub fn reset(&mut self, symbols: usize) {
        self.latest.clear();
        self.latest.resize(symbols, Latest::default());
        self.globals.clear();
        self.locals.clear();
        self.named.clear();
        self.members.clear();
        self.open.clear();
        self.entered.clear();
    }

    pub fn new_scope(&mut self, base: Option<ScopeId>) -> ScopeId {
        // A base without members is left out, so that a chain is no longer than its members.
        let base =
            base.and_then(|base| self.chain(base).find(|it| self.named[it.index()].has_members));
        self.named.push(Named { base, has_members: false });
        ScopeId(self.named.len() as u32 - 1)
    }

    /// A scope, and then its bases.
    fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let bases = std::iter::successors(Some(scope), |scope| self.named[scope.index()].base);
        // The checker refuses structs that nest deeper.
        bases.take(dxshift_interface::limits::LAYOUT_NESTING + 1)
    }

    pub fn has_members(&self, scope: ScopeId) -> bool {
        let Named { base, has_members } = self.named[scope.index()];
        has_members || base.is_some()
    }

    /// How many scopes are open within the file's.
    #[inline]
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The innermost open scope, unless that is a block or the file.
    #[inline]
    pub fn current(&self) -> Option<ScopeId> {
        self.open.last()?.scope
    }

    /// Opens a block.
    #[inline]
    pub fn open(&mut self) {
        self.open.push(Open { scope: None, locals: self.locals.len() as u32 });
    }

    /// Makes the members of a scope visible, and lets declarations add to them.
    pub fn enter(&mut self, scope: ScopeId) {
        let locals = self.locals.len() as u32;
        self.open.push(Open { scope: Some(scope), locals });
        self.entered.push((scope, locals));
    }

    #[inline]
    pub fn close(&mut self) {
        let Some(Open { scope, locals }) = self.open.pop() else { return };
        if scope.is_some() {
            self.entered.pop();
        }
        while self.locals.len() > locals as usize
            && let Some(local) = self.locals.pop()
        {
            self.latest[local.name.index()].local = local.hidden;
        }
    }

    pub fn close_to(&mut self, depth: usize) {
        while self.depth() > depth {
            self.close();
        }
    }

    /// Gives a name a meaning in the innermost scope, in place of any that it has there.
    #[inline]
    pub fn declare(&mut self, name: Symbol, meaning: M) {
        let latest = &mut self.latest[name.index()];
        match self.open.last() {
            None => {
                self.globals.push(meaning);
                latest.global = self.globals.len() as u32;
            }
            Some(Open { scope: None, .. }) => {
                self.locals.push(Local { name, meaning, hidden: latest.local });
                latest.local = self.locals.len() as u32;
            }
            Some(&Open { scope: Some(scope), .. }) => {
                self.named[scope.index()].has_members = true;
                self.members.insert((scope, name), meaning);
            }
        }
    }

    /// What a name means here.
    #[inline]
    pub fn find(&self, name: Symbol) -> Option<M> {
        let local = self.latest[name.index()].local;
        // Only the scopes that were entered after a local was declared can hide it.
        let nearer = self.entered.iter().rev().take_while(|&&(_, locals)| locals >= local);
        for &(scope, _) in nearer {
            if let Some(meaning) = self.member(scope, name) {
                return Some(meaning);
            }
        }
        match local.checked_sub(1) {
            Some(place) => Some(self.locals[place as usize].meaning),
            None => self.global(name),
        }
    }

    /// What the innermost scope has declared under a name, itself or through a base.
    #[inline]
    pub fn own(&self, name: Symbol) -> Option<M> {
        match self.open.last() {
            None => self.global(name),
            Some(&Open { scope: Some(scope), .. }) => self.member(scope, name),
            Some(&Open { scope: None, locals }) => {
                let local = self.latest[name.index()].local;
                (local > locals).then(|| self.locals[local as usize - 1].meaning)
            }
        }
    }

    pub fn member(&self, scope: ScopeId, name: Symbol) -> Option<M> {
        if !self.has_members(scope) {
            return None;
        }
        self.chain(scope).find_map(|scope| self.members.get(&(scope, name)).copied())
    }

    /// What a name means outside all scopes.
    #[inline]
    pub fn global(&self, name: Symbol) -> Option<M> {
        let place = self.latest.get(name.index())?.global.checked_sub(1)?;
        Some(self.globals[place as usize])
    }
}
