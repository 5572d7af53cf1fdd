//! Declarations of variables, and their initial values.

use super::Parser;
use super::scope::Meaning;
use crate::fault::{At, Result, fail, fault, require};
use crate::object::Role;
use crate::symbol::Symbol;
use crate::tree::{Action, Event, Modifiers, Node, StatementId, Storage, Variable, VariableId};
use crate::types::{Base, Type};
use smallvec::SmallVec;

impl Parser<'_> {
    pub(super) fn new_variable(
        &mut self,
        name: Symbol,
        at: At,
        ty: Type,
        storage: Storage,
        modifiers: Modifiers,
    ) -> VariableId {
        let initializer = None;
        let buffer = None;
        let decorations = None;
        let is_written = false;
        let is_referenced = false;
        let is_constant = false;
        let variable = Variable {
            name,
            namespace: self.scopes.namespace(),
            at,
            ty,
            storage,
            modifiers,
            initializer,
            is_written,
            is_referenced,
            is_constant,
            buffer,
            decorations,
        };
        self.program.add(variable)
    }

    /// Reads the names after a type, up to the semicolon. Gives the statements that declare local
    /// ones.
    pub(super) fn variables(
        &mut self,
        ty: Type,
        modifiers: Modifiers,
        is_member: bool,
    ) -> Result<SmallVec<[StatementId; 2]>> {
        let storage = self.storage(ty, modifiers)?;
        let mut statements = SmallVec::new();
        if matches!(ty, Type::Struct(_)) && self.take(Symbol::SEMICOLON) {
            let is_named =
                self.program.types.structure(ty).is_some_and(|it| it.name != Symbol::NONE);
            require!(
                is_named && modifiers.is_empty(),
                self.at(),
                3000,
                "syntax error: unexpected token ';'"
            );
            return Ok(statements);
        }
        loop {
            let id = self.variable(ty, storage, modifiers, is_member)?;
            if storage == Storage::Local && !self.program[id].is_constant {
                statements.push(self.statement_of(Action::Declare(id), self.program[id].at));
            }
            if !self.take(Symbol::COMMA) {
                return self.expect(Symbol::SEMICOLON).map(|()| statements);
            }
        }
    }

    fn storage(&self, ty: Type, modifiers: Modifiers) -> Result<Storage> {
        let at = self.at();
        let everywhere = Modifiers::OF_TYPE | Modifiers::INTERPOLATION | Modifiers::STATIC;
        let everywhere = everywhere
            | Modifiers::COUNTER
            | Modifiers::VOLATILE
            | Modifiers::PRECISE
            | Modifiers::GLOBALLY_COHERENT;
        require!(ty != Type::Void, at, 3038, "variables cannot be of type void");
        if self.function.is_some() {
            self.allow_only(modifiers, everywhere, at, 3047, "local variables")?;
            return Ok(if modifiers.contains(Modifiers::STATIC) {
                Storage::Static
            } else {
                Storage::Local
            });
        }
        let external = Modifiers::EXTERN | Modifiers::UNIFORM;
        self.allow_only(
            modifiers,
            everywhere | external | Modifiers::SHARED | Modifiers::GROUPSHARED,
            at,
            3047,
            "global variables",
        )?;
        if modifiers.intersects(Modifiers::STATIC | Modifiers::GROUPSHARED) {
            self.allow_only(modifiers, !external, at, 3007, "static and groupshared variables")?;
        }
        let content = self.program.types.content(ty);
        let is_mixed =
            modifiers.contains(Modifiers::STATIC) && content.has_objects && content.has_numbers;
        require!(
            !is_mixed,
            at,
            3007,
            "a static variable can contain resources only if it contains nothing else"
        );
        Ok(match modifiers {
            _ if modifiers.contains(Modifiers::GROUPSHARED) => Storage::Shared,
            _ if modifiers.contains(Modifiers::STATIC) => Storage::Static,
            _ => Storage::Uniform,
        })
    }

    pub(super) fn variable(
        &mut self,
        element: Type,
        storage: Storage,
        modifiers: Modifiers,
        is_member: bool,
    ) -> Result<VariableId> {
        let (name, at) = self.expect_name()?;
        let inner = if storage == Storage::Uniform { element } else { self.without_view(element) };
        let (element, modifiers) =
            (inner, if inner == element { modifiers } else { modifiers | Modifiers::CONST });
        let ty = self.dimensions(element)?;
        let text = self.name(name);
        let id = self.new_variable(name, at, ty, storage, modifiers);
        self.program[id].decorations = self.decorations()?;
        let has_semantic =
            self.program[id].decorations.as_ref().is_some_and(|it| it.semantic.is_some());
        require!(
            !has_semantic || storage != Storage::Local || is_member,
            at,
            3043,
            "'{text}': local variables cannot have semantics"
        );
        // The counter of a `for` outlives its loop, and a later declaration may take its name.
        match self.scopes.own(name) {
            Some(Meaning::Variable(earlier))
                if self.program[earlier]
                    .modifiers
                    .union(modifiers)
                    .contains(Modifiers::COUNTER) =>
            {
                self.scopes.declare(name, Meaning::Variable(id));
            }
            _ => self.declare(name, at, Meaning::Variable(id))?,
        }
        if self.symbol() == Symbol::OPEN_CURLY
            || self.symbol() == Symbol::ASSIGN && self.takes_effect_value(ty)
        {
            let is_allowed = self.function.is_none() || self.symbol() == Symbol::OPEN_CURLY;
            require!(is_allowed, at, 3064, "object literals are not allowed inside functions");
            self.effect_initializer(id)?;
        } else if self.take(Symbol::ASSIGN) {
            require!(
                storage != Storage::Shared,
                at,
                3009,
                "'{text}': groupshared variables cannot have initial values"
            );
            self.initializer(id)?;
        }
        let Variable { ty, initializer, .. } = self.program[id];
        if self.is_open_array(ty) {
            let is_table = storage == Storage::Uniform
                && self.program.types.object(self.program.types.innermost(ty).0).is_some();
            require!(is_table, at, 3074, "'{text}': implicit array missing initial value");
        }
        let is_patch = self.program.types.array(ty).is_some_and(|array| array.patch.is_some());
        let needs_value =
            (modifiers.contains(Modifiers::CONST) || is_patch) && storage == Storage::Local;
        require!(
            initializer.is_some() || !needs_value || is_member,
            at,
            3012,
            "'{text}': missing initial value"
        );
        match storage {
            Storage::Uniform => self.add_uniform(id)?,
            Storage::Annotation => self.require_literal(id)?,
            _ => self.fold_constant(id)?,
        }
        if let Some((at, _)) = self.program[id].decorations.as_ref().and_then(|it| it.packed_at) {
            require!(
                self.program[id].buffer.is_some(),
                at,
                3091,
                "packoffset is only allowed in a constant buffer"
            );
        }
        if matches!(storage, Storage::Uniform | Storage::Static | Storage::Shared) {
            let is_uniform = storage == Storage::Uniform;
            let decorations = self.program[id].decorations.as_ref();
            let reserves = decorations
                .is_some_and(|it| it.packed_at.is_some() || !it.reservations.is_empty())
                || self.program.types.innermost(ty).1 == 0;
            self.program.globals.push(id);
            self.program
                .writable
                .extend((!is_uniform || self.options.backward_compatible).then_some(id));
            self.program.reserving.extend((is_uniform && reserves).then_some(id));
        }
        Ok(id)
    }

    /// Only a global `ConstantBuffer` is a resource. Any other is the struct in it.
    pub(super) fn without_view(&self, ty: Type) -> Type {
        self.program
            .types
            .object(ty)
            .filter(|it| matches!(it.kind.role, Role::Constants(_)))
            .map_or(ty, |view| view.element)
    }

    fn add_uniform(&mut self, id: VariableId) -> Result<()> {
        let Variable { name, at, ty, .. } = self.program[id];
        // FXC does not look into arrays.
        let is_half = ty.numeric().is_some_and(|numeric| numeric.base == Base::Half);
        if let Some(profile) =
            self.program.profile.filter(|_| is_half && !self.options.backward_compatible)
        {
            let name = self.name(name);
            fail!(
                at,
                3650,
                "'{name}': global variables cannot use the 'half' type in {profile}; /Gec makes it a float"
            );
        }
        if let Some(buffer) = self.buffer {
            self.program[id].buffer = Some(buffer);
            self.program[buffer].members.push(id);
        }
        let types = &self.program.types;
        let has_value = self.program[id].initializer.is_some();
        let is_compound =
            types.structure(types.innermost(ty).0).is_some() && types.content(ty).has_objects;
        if let Some(profile) =
            self.program.profile.filter(|it| it.model.major < 5 && is_compound && has_value)
        {
            fail!(
                at,
                3090,
                "{profile} does not allow textures or samplers to be members of compound types"
            );
        }
        self.require_literal(id)
    }

    pub(super) fn require_literal(&mut self, id: VariableId) -> Result<()> {
        let Variable { name, at, ty, initializer, .. } = self.program[id];
        let Some(value) = initializer.filter(|&value| !self.program[value].is_constant) else {
            return Ok(());
        };
        let is_interface = self.program.types.is_interface(self.program.types.innermost(ty).0);
        let is_literal = is_interface
            || self.program.types.content(ty).has_objects
            || self.constant(value)?.is_some();
        require!(
            is_literal,
            at,
            3011,
            "'{}': initial value must be a literal expression",
            self.name(name)
        );
        Ok(())
    }

    /// Makes a `const` with a value of literals stand for that value.
    fn fold_constant(&mut self, id: VariableId) -> Result<()> {
        let Variable { ty, at, modifiers, initializer, .. } = self.program[id];
        let is_candidate =
            modifiers.contains(Modifiers::CONST) && !self.program.types.content(ty).has_objects;
        let Some(value) =
            initializer.filter(|&value| is_candidate && self.program[value].is_constant)
        else {
            return Ok(());
        };
        self.program[id].is_constant = true;
        // Folding scalars at once keeps chains of constants flat.
        if let Some(numeric) = ty.numeric().filter(|numeric| numeric.count() == 1)
            && !matches!(self.program[value].node, Node::Literal(_))
            && let Some(bits) = self.constant(value)?
        {
            self.program[id].initializer = Some(self.literal(numeric, bits[0], at));
        }
        Ok(())
    }

    /// `TYPE Class::name = value;`
    pub(super) fn static_member(&mut self, element: Type) -> Result<()> {
        let (name, at) = self.expect_name()?;
        let ty = self.dimensions(element)?;
        let Some(Meaning::Variable(id)) = self.scopes.own(name) else {
            fail!(at, 3004, "undeclared identifier '{}'", self.name(name))
        };
        let is_open = self.program[id].initializer.is_none()
            && self.program.types.same(ty, self.program[id].ty);
        require!(is_open, at, 3003, "redefinition of '{}'", self.name(name));
        if self.take(Symbol::ASSIGN) {
            self.initializer(id)?;
            self.fold_constant(id)?;
        }
        self.expect(Symbol::SEMICOLON)
    }

    /// Whether the value after the `=` is one that only an effect can use.
    fn takes_effect_value(&self, ty: Type) -> bool {
        let object = self.program.types.object(self.program.types.innermost(ty).0);
        let first = (1..)
            .map(|steps| self.ahead(steps).symbol)
            .find(|&symbol| symbol != Symbol::OPEN_CURLY);
        match object.map(|object| object.kind.role) {
            Some(Role::Sampler(_) | Role::ComparisonSampler) => {
                first == Some(Symbol::SAMPLER_STATE)
            }
            role => role == Some(Role::Effect) && self.function.is_none(),
        }
    }

    pub(super) fn initializer(&mut self, id: VariableId) -> Result<()> {
        let Variable { name, at, mut ty, .. } = self.program[id];
        let name = self.name(name);
        let mark = self.operands.len();
        let value = if self.symbol() == Symbol::OPEN_CURLY {
            self.braced_values()?;
            let given: usize = self.operands[mark..]
                .iter()
                .map(|&value| self.program.types.components(self.ty(value)))
                .sum();
            if let Some(array) = self.program.types.array(ty).filter(|array| array.length == 0) {
                let each = self.program.types.components(array.element).max(1);
                require!(
                    given > 0 && given.is_multiple_of(each),
                    at,
                    3075,
                    "'{name}': implicit array type does not match initial value"
                );
                ty = self
                    .program
                    .types
                    .array_of(array.element, (given / each).try_into().unwrap_or(u32::MAX));
                self.check_size(ty, at)?;
            }
            let types = &self.program.types;
            let values = &self.operands[mark..];
            let fits = match types.innermost(ty) {
                (element, count) if types.is_interface(element) => {
                    values.len() == count as usize
                        && values.iter().all(|&it| self.converts(self.ty(it), element))
                }
                _ => given == types.components(ty) && self.components_convert(ty, mark),
            };
            require!(fits, at, 3017, "'{name}': initializer does not match type");
            self.node_of_list(Node::Construct, ty, at, mark)
        } else {
            require!(
                self.symbol() != Symbol::SAMPLER_STATE,
                at,
                3017,
                "'{name}': only a sampler takes a sampler_state"
            );
            let value = self.assignment()?;
            if self.is_open_array(ty) {
                let given = self.program.types.array(self.ty(value));
                let Some((given, array)) = given.zip(self.program.types.array(ty)) else {
                    return Err(fault!(
                        at,
                        3075,
                        "'{name}': implicit array type does not match initial value"
                    ));
                };
                ty = self.program.types.array_of(array.element, given.length);
            }
            self.implicit(value, ty)?
        };
        (self.program[id].ty, self.program[id].initializer) = (ty, Some(value));
        if self.program[id].storage == Storage::Local {
            self.program.events.push(Event::Write(id));
        }
        Ok(())
    }

    /// Puts all values between braces on the stack. Inner braces mean nothing.
    pub(super) fn braced_values(&mut self) -> Result<()> {
        self.expect(Symbol::OPEN_CURLY)?;
        while !self.take(Symbol::CLOSE_CURLY) {
            if self.symbol() == Symbol::OPEN_CURLY {
                self.nested(Self::braced_values)?;
            } else {
                self.assignment().map(|value| self.operands.push(value))?;
            }
            if self.symbol() != Symbol::CLOSE_CURLY {
                self.expect(Symbol::COMMA)?;
            }
        }
        Ok(())
    }
}
