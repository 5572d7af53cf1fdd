//! Declarations of variables.

use super::Checker;
use super::names::Meaning;
use super::types::{Specified, allow_only};
use crate::code::Code;
use crate::fault::{At, Result, fail, fault, require};
use crate::object::Role;
use crate::symbol::Symbol;
use crate::syntax::{Declarator, Id, List, Modifiers, Name, TypeName, TypeSpecifier};
use crate::tree::{Action, Node, Storage, Variable, VariableId};
use crate::types::{Base, Type};

/// The modifiers that both local and global variables can have.
const EVERYWHERE: Modifiers = Modifiers::OF_TYPE
    .union(Modifiers::INTERPOLATION)
    .union(Modifiers::STATIC)
    .union(Modifiers::COUNTER)
    .union(Modifiers::VOLATILE)
    .union(Modifiers::PRECISE)
    .union(Modifiers::GLOBALLY_COHERENT);

impl Checker<'_> {
    #[inline]
    pub(super) fn new_variable(
        &mut self,
        name: Name,
        ty: Type,
        storage: Storage,
        modifiers: Modifiers,
    ) -> VariableId {
        self.program.add(Variable {
            name: name.symbol,
            namespace: self.names.scopes.current(),
            at: name.at,
            ty,
            alias: Symbol::NONE,
            storage,
            modifiers,
            initializer: None,
            events: Default::default(),
            is_written: false,
            is_referenced: false,
            is_constant: false,
            buffer: None,
            decorations: None,
        })
    }

    /// Puts a statement on the stack for each local variable that needs one.
    pub(super) fn variables(
        &mut self,
        ty: Id<TypeSpecifier>,
        declarators: List<Declarator>,
        further: Modifiers,
    ) -> Result<()> {
        let declarators = &self.syntax[declarators];
        let specified = self.full_type(ty);
        let Some(first) = declarators.first() else {
            return self.lone_struct(specified?, &self.syntax[ty]);
        };
        let stored = specified.and_then(|stated| {
            let specified = Specified { modifiers: stated.modifiers | further, ..stated };
            Ok((specified, self.storage(specified, first.name.at)?))
        });
        let stored = self.reported(stored);
        for declarator in declarators {
            let Ok((specified, storage)) = stored else {
                self.faulty_variable(declarator);
                continue;
            };
            self.recovering(|checker| {
                if !declarator.qualifiers.is_empty() {
                    return checker.qualified_variable(specified, storage, declarator);
                }
                let id = checker.variable(specified, storage, declarator)?;
                if storage == Storage::Local && !checker.program[id].is_constant {
                    checker.push_statement(Action::Declare(id), declarator.name.at);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A struct with no variable after it.
    fn lone_struct(
        &self,
        Specified { ty, modifiers, .. }: Specified,
        stated: &TypeSpecifier,
    ) -> Result<()> {
        let is_definition = matches!(stated.name, TypeName::Definition(_));
        let is_named = self.program.types.structure(ty).is_some_and(|it| it.name != Symbol::NONE);
        if is_definition && is_named && modifiers.is_empty() {
            Ok(())
        } else {
            Err(self.unexpected(stated.span.end))
        }
    }

    /// A variable whose type is not known. Its value may have errors of its own.
    #[cold]
    pub(super) fn faulty_variable(&mut self, declarator: &Declarator) {
        self.declare_faulty(declarator.name.symbol);
        self.check_unused_initializer(declarator.initializer);
    }

    fn storage(&self, Specified { ty, modifiers, .. }: Specified, at: At) -> Result<Storage> {
        let is_static = modifiers.contains(Modifiers::STATIC);
        require!(
            ty != Type::Void || !is_static,
            at,
            VoidVariable,
            "static variables cannot be of type void"
        );
        if self.is_in_function() {
            allow_only(modifiers, EVERYWHERE, at, Code::ForbiddenModifier, "local variables")?;
            return Ok(if is_static { Storage::Static } else { Storage::Local });
        }
        let external = Modifiers::EXTERN | Modifiers::UNIFORM;
        let allowed = EVERYWHERE | external | Modifiers::SHARED | Modifiers::GROUPSHARED;
        allow_only(modifiers, allowed, at, Code::ForbiddenModifier, "global variables")?;
        allow_only(modifiers, !Modifiers::VOLATILE, at, Code::VolatileGlobal, "global variables")?;
        let is_shared = modifiers.contains(Modifiers::GROUPSHARED);
        if !is_static && !is_shared {
            return Ok(Storage::Uniform);
        }
        allow_only(
            modifiers,
            !external,
            at,
            Code::StorageConflict,
            "static and groupshared variables",
        )?;
        let content = self.program.types.content(ty);
        require!(
            !(is_static && content.has_objects && content.has_numbers),
            at,
            StorageConflict,
            "a static variable can contain resources only if it contains nothing else"
        );
        Ok(if is_shared { Storage::Shared } else { Storage::Static })
    }

    pub(super) fn variable(
        &mut self,
        element: Specified,
        storage: Storage,
        declarator: &Declarator,
    ) -> Result<VariableId> {
        let id = match self.declare_variable(element, storage, declarator) {
            Ok(id) => id,
            Err(fault) => {
                self.faulty_variable(declarator);
                return Err(fault);
            }
        };
        if let Err(fault) = self.give_value(id, declarator) {
            // The uses of any other variable do not depend on its value.
            let Variable { ty, modifiers, .. } = self.program[id];
            if modifiers.contains(Modifiers::CONST) || self.is_open_array(ty) {
                self.declare_faulty(declarator.name.symbol);
            }
            return Err(fault);
        }
        if let Some((at, _)) = self.program[id].decorations.as_ref().and_then(|it| it.packed_at) {
            let is_member = storage == Storage::Uniform && self.around.buffer.is_some();
            require!(
                is_member,
                at,
                StrayPackOffset,
                "packoffset is only allowed in a constant buffer"
            );
        }
        if !self.is_in_function() && storage != Storage::Annotation {
            self.refuse_half(id)?;
        }
        match storage {
            Storage::Uniform => self.add_uniform(id)?,
            Storage::Static | Storage::Shared => {
                self.program.globals.push(id);
                self.program.writable.push(id);
            }
            Storage::Local | Storage::Parameter | Storage::Annotation => {}
        }
        Ok(id)
    }

    #[inline]
    fn declare_variable(
        &mut self,
        element: Specified,
        storage: Storage,
        declarator: &Declarator,
    ) -> Result<VariableId> {
        let Specified { ty: mut element, mut modifiers, alias } = element;
        if storage != Storage::Uniform && self.without_view(element) != element {
            element = self.without_view(element);
            modifiers |= Modifiers::CONST;
        }
        let name = declarator.name;
        let ty = self.with_dimensions(element, declarator.dimensions)?;
        let id = self.new_variable(name, ty, storage, modifiers);
        self.program[id].alias = alias;
        self.program[id].decorations = self.decorations(declarator.decorations)?;
        require!(
            storage != Storage::Local || self.program[id].semantic().is_none(),
            name.at,
            LocalSemantic,
            "'{}': local variables cannot have semantics",
            self.name(name.symbol)
        );
        // The counter of a `for` outlives its loop, and takes its name from any earlier variable.
        if modifiers.contains(Modifiers::COUNTER)
            && let Some(Meaning::Variable(_)) = self.own_meaning(name.symbol)
        {
            self.faults.warn(fault!(
                name.at,
                CounterConflict,
                "'{}': loop control variable conflicts with a previous declaration in the outer scope",
                self.name(name.symbol)
            ));
            self.names.scopes.declare(name.symbol, Meaning::Variable(id));
        } else {
            self.declare(name, Meaning::Variable(id))?;
        }
        Ok(id)
    }

    #[inline]
    fn give_value(&mut self, id: VariableId, declarator: &Declarator) -> Result<()> {
        if let Some(initializer) = declarator.initializer {
            let first_event = self.program.events.len();
            self.initialize(id, initializer)?;
            self.program[id].events = self.events_from(first_event);
        }
        let Variable { name, at, ty, storage, modifiers, initializer, .. } = self.program[id];
        if self.is_open_array(ty) {
            let is_table = storage == Storage::Uniform
                && !self.dialect.integers_are_floats
                && self.program.types.innermost_object(ty).is_some();
            require!(
                is_table,
                at,
                OpenArrayWithoutValue,
                "'{}': implicit array missing initial value",
                self.name(name)
            );
        }
        if storage == Storage::Local && initializer.is_none() {
            let is_patch = self.program.types.array(ty).is_some_and(|array| array.patch.is_some());
            let needs_value = modifiers.contains(Modifiers::CONST) || is_patch;
            require!(
                !needs_value,
                at,
                MissingInitializer,
                "'{}': missing initial value",
                self.name(name)
            );
        }
        match storage {
            Storage::Uniform | Storage::Annotation => self.require_literal(id),
            _ => self.fold_constant(id),
        }
    }

    /// Only a global `ConstantBuffer` is a resource. Any other is the struct in it.
    #[inline]
    pub(super) fn without_view(&self, ty: Type) -> Type {
        match self.program.types.object(ty) {
            Some(view) if matches!(view.kind.role, Role::Constants(_)) => view.element,
            _ => ty,
        }
    }

    fn refuse_half(&self, id: VariableId) -> Result<()> {
        let Variable { name, at, ty, .. } = self.program[id];
        // FXC does not look into arrays.
        let is_half = ty.numeric().is_some_and(|numeric| numeric.base == Base::Half);
        require!(
            !is_half || self.dialect.has_half_globals,
            at,
            HalfGlobal,
            "'{}': global variables cannot use the 'half' type in {}; /Gec makes it a float",
            self.name(name),
            self.dialect.name()
        );
        Ok(())
    }

    fn add_uniform(&mut self, id: VariableId) -> Result<()> {
        let Variable { at, ty, initializer, .. } = self.program[id];
        let types = &self.program.types;
        let profile = self.dialect.name();
        let (element, length) = types.innermost(ty);
        let is_compound = types.structure(element).is_some() && types.content(ty).has_objects;
        require!(
            !is_compound || initializer.is_none() || self.dialect.has_objects_in_structs,
            at,
            ObjectInStruct,
            "{profile} does not allow textures or samplers to be members of compound types"
        );

        if initializer.is_some()
            && self.program[id].modifiers.contains(Modifiers::CONST)
            && self.dialect.warns_of_constant_uniforms
        {
            self.faults.warn(fault!(
                at,
                ConstantUniform,
                "a global 'const' is an external constant that the program must set; a literal is 'static const'"
            ));
        }
        if let Some(buffer) = self.around.buffer {
            self.program[id].buffer = Some(buffer);
            self.program[buffer].members.push(id);
        }
        self.program.globals.push(id);
        if self.dialect.copies_written_globals {
            self.program.writable.push(id);
        }
        let decorations = self.program[id].decorations.as_ref();
        let states_place =
            decorations.is_some_and(|it| it.packed_at.is_some() || !it.reservations.is_empty());
        if states_place || length == 0 {
            self.program.reserving.push(id);
        }
        Ok(())
    }

    pub(super) fn require_literal(&mut self, id: VariableId) -> Result<()> {
        let Variable { name, at, ty, initializer, .. } = self.program[id];
        let Some(value) = initializer.filter(|&value| !self.program[value].is_constant) else {
            return Ok(());
        };
        let types = &self.program.types;
        let is_literal = types.is_interface(types.innermost(ty).0)
            || types.content(ty).has_objects
            || self.constant(value)?.is_some();
        require!(
            is_literal,
            at,
            NotLiteral,
            "'{}': initial value must be a literal expression",
            self.name(name)
        );
        Ok(())
    }

    /// Makes a `const` with a value of literals stand for that value.
    #[inline]
    fn fold_constant(&mut self, id: VariableId) -> Result<()> {
        let Variable { ty, at, modifiers, initializer, .. } = self.program[id];
        let Some(value) = initializer else { return Ok(()) };
        if !modifiers.contains(Modifiers::CONST)
            || !self.program[value].is_constant
            || self.program.types.content(ty).has_objects
        {
            return Ok(());
        }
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

    /// `TYPE Class::name = value;`, or the same with a namespace.
    fn qualified_variable(
        &mut self,
        element: Specified,
        storage: Storage,
        declarator: &Declarator,
    ) -> Result<()> {
        if self.is_in_function() {
            return Err(self.unexpected(self.syntax[declarator.qualifiers][0].at));
        }
        let depth = self.names.scopes.depth();
        if self.enter_qualifiers(declarator.qualifiers)?.is_some() {
            self.define_static_member(element.ty, declarator)?;
        } else {
            self.variable(element, storage, declarator)?;
        }
        self.names.scopes.close_to(depth);
        Ok(())
    }

    fn define_static_member(&mut self, element: Type, declarator: &Declarator) -> Result<()> {
        let name = declarator.name;
        let ty = self.with_dimensions(element, declarator.dimensions)?;
        let Some(Meaning::Variable(id)) = self.own_meaning(name.symbol) else {
            return Err(self.undeclared(name));
        };
        let declared = &self.program[id];
        if declared.initializer.is_some() || !self.program.types.same(ty, declared.ty) {
            fail!(name.at, Redefinition, "redefinition of '{}'", self.name(name.symbol));
        }
        self.undefined_members.remove(&id);
        if let Some(initializer) = declarator.initializer {
            self.initialize(id, initializer)?;
            self.fold_constant(id)?;
        }
        Ok(())
    }
}
