//! What stands at file scope, and functions in particular.

use super::Parser;
use super::scope::Meaning;
use crate::fault::{At, Result, fail, require};
use crate::symbol::Symbol;
use crate::tree::{
    Attribute, Buffer, Decorations, Function, FunctionId, List, Modifiers, Storage, VariableId,
};
use crate::types::Type;
use dxshift_interface::limits::OVERLOADS;

/// What comes before a function's name.
pub(super) struct Header {
    pub attributes: Vec<Attribute>,
    pub result: Type,
    pub modifiers: Modifiers,
    /// The struct that it is a member of.
    pub owner: Option<Type>,
}

impl Parser<'_> {
    pub(super) fn global(&mut self) -> Result<()> {
        let is_marked =
            self.ahead(1).symbol == Symbol::CBUFFER || self.ahead(1).symbol == Symbol::TBUFFER;
        let is_marked = is_marked
            && matches!(self.meaning(self.symbol()), Meaning::Nothing | Meaning::Variable(_));
        match self
            .ahead(usize::from(
                is_marked && matches!(self.name(self.symbol()), "shared" | "single"),
            ))
            .symbol
        {
            Symbol::SEMICOLON => return self.expect(Symbol::SEMICOLON),
            Symbol::TYPEDEF => return self.typedef(),
            Symbol::CBUFFER | Symbol::TBUFFER => return self.nested(Self::buffer),
            Symbol::NAMESPACE => return self.nested(Self::namespace),
            _ if self.starts_technique() => {
                let technique = self.technique()?;
                self.technique_names.insert(technique.name);
                self.program.techniques.push(technique);
                return Ok(());
            }
            _ => {}
        }
        let attributes = self.attributes()?;
        let (result, modifiers) = self.full_type()?;
        let depth = self.scopes.depth();
        let owner = self.enter_qualifiers()?;
        if self.ahead(1).symbol == Symbol::OPEN {
            let function = self.function_header(Header { attributes, result, modifiers, owner })?;
            if !self.take(Symbol::SEMICOLON) {
                self.function_body(function)?;
            }
        } else if owner.is_some() {
            self.static_member(result)?;
        } else {
            require!(
                attributes.is_empty(),
                self.at(),
                3000,
                "syntax error: only a function can have attributes"
            );
            self.variables(result, modifiers, false)?;
        }
        self.scopes.close_to(depth);
        Ok(())
    }

    fn globals_in_braces(&mut self) -> Result<()> {
        self.expect(Symbol::OPEN_CURLY)?;
        while !self.take(Symbol::CLOSE_CURLY) {
            self.recovering(Self::global)?;
        }
        Ok(())
    }

    fn namespace(&mut self) -> Result<()> {
        self.expect(Symbol::NAMESPACE)?;
        let (name, at) = self.expect_name()?;
        let namespace = match self.scopes.own(name) {
            Some(Meaning::Namespace(known)) => known,
            _ => {
                let new = self.new_namespace(name);
                self.declare(name, at, Meaning::Namespace(new)).map(|()| new)?
            }
        };
        self.scopes.enter(namespace);
        self.globals_in_braces()?;
        self.scopes.close();
        Ok(())
    }

    fn buffer(&mut self) -> Result<()> {
        let modifiers = match self.name(self.symbol()) {
            "shared" => Modifiers::SHARED,
            "single" => Modifiers::SINGLE,
            _ => Modifiers::empty(),
        };
        if !modifiers.is_empty() {
            self.position += 1;
        }
        let at = self.at();
        let is_texture = self.symbol() == Symbol::TBUFFER;
        self.position += 1;
        let (name, at) =
            if Self::is_name(self.token()) { self.expect_name()? } else { (Symbol::NONE, at) };
        let decorations = *self.decorations()?.unwrap_or_default();
        require!(
            decorations.packed_at.is_none(),
            at,
            3091,
            "packoffset is only allowed in a constant buffer"
        );
        let id = self.program.add(Buffer {
            name,
            namespace: self.scopes.namespace(),
            at,
            is_texture,
            modifiers,
            decorations,
            members: Vec::new(),
        });
        let outer = self.buffer.replace(id);
        self.globals_in_braces()?;
        self.buffer = outer;
        let is_placed = |&member: &VariableId| {
            let decorations = self.program[member].decorations.as_ref();
            decorations.is_some_and(|it| {
                it.packed_at.is_some() || it.reservations.iter().any(|it| it.letter != b'c')
            })
        };
        let is_uniform =
            self.program[id].members.chunk_by(|a, b| is_placed(a) == is_placed(b)).count() <= 1;
        require!(
            is_uniform,
            at,
            3530,
            "cannot mix packoffset elements with nonpackoffset elements in a cbuffer"
        );
        Ok(())
    }

    /// Reads from the name to just before the body. A function that was declared before keeps its
    /// id.
    pub(super) fn function_header(&mut self, header: Header) -> Result<FunctionId> {
        let Header { attributes, result, modifiers, owner } = header;
        let (name, at) = self.expect_name()?;
        let allowed =
            Modifiers::OF_TYPE | Modifiers::INTERPOLATION | Modifiers::STATIC | Modifiers::INLINE;
        self.allow_only(
            modifiers,
            allowed | Modifiers::EXPORT | Modifiers::PRECISE | Modifiers::EXTERN,
            at,
            3047,
            "functions",
        )?;
        require!(
            !modifiers.contains(Modifiers::STATIC | Modifiers::EXPORT),
            at,
            3047,
            "functions cannot be both 'static' and 'export'"
        );
        let earlier = match self.scopes.own(name) {
            Some(Meaning::Function(earlier)) => Some(earlier),
            Some(_) if owner.is_none() => fail!(at, 3003, "redefinition of '{}'", self.name(name)),
            _ => None,
        };
        let mut parameters = self.parameters()?;
        let Decorations { semantic, packed_at, .. } =
            self.decorations()?.map(|it| *it).unwrap_or_default();
        require!(packed_at.is_none(), at, 3091, "packoffset is only allowed in a constant buffer");
        require!(
            semantic.is_none() || result != Type::Void,
            at,
            3076,
            "'{}': void function cannot have a semantic",
            self.name(name)
        );
        let is_twin = |&id: &FunctionId| {
            let known = &self.program[id];
            let (object, own) = known.parameters.split_at(known.is_method.into());
            object.iter().all(|&object| Some(self.program[object].ty) == owner)
                && self.program.same_parameters(own, &parameters)
        };
        let mut overloads = std::iter::successors(earlier, |&id| self.program[id].earlier);
        let has_room = overloads.clone().count() < OVERLOADS;
        let twin = overloads.find(is_twin);
        require!(
            has_room || twin.is_some(),
            at,
            Limit,
            "a function has more than {OVERLOADS} overloads"
        );
        let is_method = twin
            .map_or(owner.is_some() && !modifiers.contains(Modifiers::STATIC), |twin| {
                self.program[twin].is_method
            });
        if let Some(owner) = owner.filter(|_| is_method) {
            parameters.insert(
                0,
                self.new_variable(Symbol::THIS, at, owner, Storage::Parameter, Modifiers::IN),
            );
        }
        let function = Function {
            name,
            at,
            result,
            modifiers,
            semantic,
            parameters,
            is_method,
            attributes,
            earlier,
            ..Function::default()
        };
        if let Some(twin) = twin {
            return self.redeclare(twin, function).map(|()| twin);
        }
        let id = self.program.add(function);
        self.scopes.declare(name, Meaning::Function(id));
        Ok(id)
    }

    fn redeclare(&mut self, id: FunctionId, mut function: Function) -> Result<()> {
        let known = &self.program[id];
        let name = self.name(function.name);
        let defines = self.symbol() == Symbol::OPEN_CURLY;
        let direction =
            |id: &VariableId| self.program[*id].modifiers & (Modifiers::IN | Modifiers::OUT);
        let agrees = self.program.types.same(known.result, function.result)
            && known.parameters.iter().map(direction).eq(function.parameters.iter().map(direction));
        require!(
            agrees && !(defines && known.body.is_some()),
            function.at,
            3003,
            "redefinition of '{name}'"
        );
        if defines {
            function.earlier = known.earlier;
            function.attributes = known.attributes.clone();
            for (index, &own) in function.parameters.iter().enumerate() {
                let default = self.program[self.program[id].parameters[index]].initializer;
                self.program[own].initializer = self.program[own].initializer.or(default);
            }
            self.program[id] = function;
        }
        Ok(())
    }

    fn parameters(&mut self) -> Result<Vec<VariableId>> {
        self.expect(Symbol::OPEN)?;
        if self.symbol() == Symbol::VOID && self.ahead(1).symbol == Symbol::CLOSE {
            self.position += 1;
        }
        let mut parameters = Vec::new();
        self.scopes.open();
        while !self.take(Symbol::CLOSE) {
            if !parameters.is_empty() {
                self.expect(Symbol::COMMA)?;
            }
            let at = self.at();
            let parameter = self.parameter()?;
            let has_default = |id: VariableId| self.program[id].initializer.is_some();
            let is_in_order =
                has_default(parameter) || !parameters.last().copied().is_some_and(has_default);
            require!(
                is_in_order,
                at,
                3044,
                "'{}': missing default value for parameter",
                self.name(self.program[parameter].name)
            );
            parameters.push(parameter);
        }
        self.scopes.close();
        Ok(parameters)
    }

    fn parameter(&mut self) -> Result<VariableId> {
        let (element, mut modifiers) =
            self.full_type().map(|(ty, modifiers)| (self.without_view(ty), modifiers))?;
        let (name, at) = self.expect_name()?;
        let ty = self.dimensions(element)?;
        let text = self.name(name);
        let forbidden = Modifiers::STATIC
            | Modifiers::EXTERN
            | Modifiers::SHARED
            | Modifiers::GROUPSHARED
            | Modifiers::VOLATILE;
        self.allow_only(
            modifiers,
            !(forbidden | Modifiers::INLINE | Modifiers::EXPORT),
            at,
            3062,
            "function parameters",
        )?;
        if modifiers.contains(Modifiers::OUT) {
            let forbidden = if modifiers.contains(Modifiers::IN) {
                Modifiers::UNIFORM
            } else {
                Modifiers::CONST | Modifiers::UNIFORM
            };
            self.allow_only(modifiers, !forbidden, at, 3046, "output parameters")?;
        } else {
            modifiers |= Modifiers::IN;
        }
        require!(ty != Type::Void, at, 3038, "'{text}': variables cannot be of type void");
        let is_open = self.is_open_array(ty) && self.program.types.object(element).is_none();
        require!(
            !is_open,
            at,
            3072,
            "'{text}': array dimensions of function parameters must be explicit"
        );
        require!(
            self.scopes.own(name).is_none(),
            at,
            3036,
            "redefinition of formal parameter '{text}'"
        );
        let id = self.new_variable(name, at, ty, Storage::Parameter, modifiers);
        self.program[id].decorations = self.decorations()?;
        let is_packed =
            self.program[id].decorations.as_ref().is_some_and(|it| it.packed_at.is_some());
        require!(!is_packed, at, 3091, "packoffset is only allowed in a constant buffer");
        if self.take(Symbol::ASSIGN) {
            require!(
                !modifiers.contains(Modifiers::OUT),
                at,
                3009,
                "'{text}': output parameters cannot have default values"
            );
            require!(
                !self.program.types.content(ty).has_objects,
                at,
                3009,
                "'{text}': non-numeric parameters cannot have default values"
            );
            self.initializer(id)?;
            self.require_literal(id)?;
        }
        self.scopes.declare(name, Meaning::Variable(id));
        Ok(id)
    }

    pub(super) fn function_body(&mut self, id: FunctionId) -> Result<()> {
        let function = &self.program[id];
        require!(
            function.body.is_none(),
            function.at,
            3003,
            "redefinition of '{}'",
            self.name(function.name)
        );
        let this = function.parameters.first().copied().filter(|_| function.is_method);
        let outer = (
            self.function.replace(id),
            std::mem::replace(&mut self.this, this),
            self.buffer.take(),
        );
        let jumps = (std::mem::take(&mut self.open_loops), std::mem::take(&mut self.open_switches));
        self.scopes.open();
        for &parameter in &function.parameters {
            self.scopes.declare(self.program[parameter].name, Meaning::Variable(parameter));
        }
        let start = self.program.events.len() as u32;
        let errors = self.faults.errors.len();
        let opener = self.at();
        let body = self.block()?;
        self.scopes.close();
        ((self.function, self.this, self.buffer), (self.open_loops, self.open_switches)) =
            (outer, jumps);
        let events = List { start, end: self.program.events.len() as u32 };
        (self.program[id].body, self.program[id].events) = (Some(body), events);
        let function = &self.program[id];
        let is_sound = function.result == Type::Void
            || self.has_return(opener)
            || self.faults.errors.len() > errors;
        require!(
            is_sound,
            function.at,
            3080,
            "'{}': function must return a value",
            self.name(function.name)
        );
        Ok(())
    }

    fn has_return(&self, from: At) -> bool {
        self.tokens[from.0 as usize..self.position]
            .iter()
            .rev()
            .any(|token| token.symbol == Symbol::RETURN)
    }
}
