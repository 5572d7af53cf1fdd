//! Functions: their headers, overloads and bodies.

use super::names::Meaning;
use super::types::{Specified, allow_only};
use super::{Body, Checker, Surroundings};
use crate::code::Code;
use crate::fault::{Fault, Result, fail, require};
use crate::symbol::Symbol;
use crate::syntax::{self, Id, Initializer, Modifiers, Name};
use crate::tree::{Function, FunctionId, List, StatementId, Storage, VariableId};
use crate::types::Type;
use dxshift_interface::limits::OVERLOADS;

const OF_FUNCTIONS: Modifiers = Modifiers::OF_TYPE
    .union(Modifiers::INTERPOLATION)
    .union(Modifiers::STATIC)
    .union(Modifiers::INLINE)
    .union(Modifiers::EXPORT)
    .union(Modifiers::PRECISE)
    .union(Modifiers::SHARED)
    .union(Modifiers::GROUPSHARED)
    .union(Modifiers::VOLATILE);

const NOT_OF_PARAMETERS: Modifiers = Modifiers::STATIC
    .union(Modifiers::EXTERN)
    .union(Modifiers::SHARED)
    .union(Modifiers::GROUPSHARED)
    .union(Modifiers::INLINE)
    .union(Modifiers::EXPORT);

impl Checker<'_> {
    /// A function outside a struct.
    pub(super) fn function(&mut self, stated: &syntax::Function) -> Result<()> {
        let depth = self.names.scopes.depth();
        let owner = self.enter_qualifiers(stated.qualifiers)?;
        let header = self.function_header(stated, owner);
        match (self.reported(header), stated.body) {
            (Ok(id), Some(body)) => self.function_body(id, body)?,
            // A method's body cannot be understood without its object.
            (Err(_), Some(body)) if owner.is_none() => self.body_without_header(stated, body)?,
            _ => {}
        }
        self.names.scopes.close_to(depth);
        Ok(())
    }

    /// Declares a function, or a member of `owner`. One that was declared before keeps its id.
    pub(super) fn function_header(
        &mut self,
        stated: &syntax::Function,
        owner: Option<Type>,
    ) -> Result<FunctionId> {
        let declared = self
            .signature(stated)
            .and_then(|function| self.add_overload(function, owner, stated.body.is_some()));
        if declared.is_err() {
            self.doubt(stated.name.symbol);
        }
        declared
    }

    fn signature(&mut self, stated: &syntax::Function) -> Result<Function> {
        let Name { symbol: name, at } = stated.name;
        let attributes = self.attributes(stated.attributes);
        let result = self.full_type(stated.result);
        let result = self.reported(result);
        let parameters = self.parameters(&self.syntax[stated.parameters]);
        let Specified { ty: result, modifiers, .. } = result?;
        let parameters = parameters?;
        allow_only(modifiers, !Modifiers::EXTERN, at, Code::ExternFunction, "functions")?;
        allow_only(modifiers, OF_FUNCTIONS, at, Code::ForbiddenModifier, "functions")?;
        require!(
            !modifiers.contains(Modifiers::STATIC | Modifiers::EXPORT),
            at,
            ForbiddenModifier,
            "functions cannot be both 'static' and 'export'"
        );
        let semantic =
            self.decorations_without_offset(stated.decorations)?.and_then(|it| it.semantic);
        require!(
            semantic.is_none() || result != Type::Void,
            at,
            VoidSemantic,
            "'{}': void function cannot have a semantic",
            self.name(name)
        );
        Ok(Function {
            name,
            at,
            result,
            modifiers,
            semantic,
            parameters,
            attributes,
            ..Function::default()
        })
    }

    fn add_overload(
        &mut self,
        mut function: Function,
        owner: Option<Type>,
        has_body: bool,
    ) -> Result<FunctionId> {
        let Function { name, at, modifiers, .. } = function;
        function.earlier = match self.own_meaning(name) {
            Some(Meaning::Function(earlier)) => Some(earlier),
            Some(_) if owner.is_none() => {
                fail!(at, Redefinition, "redefinition of '{}'", self.name(name))
            }
            _ if self.is_reserved(name) => {
                fail!(at, Redefinition, "'{}' is already defined as a type", self.name(name))
            }
            _ => None,
        };
        let is_twin = |&id: &FunctionId| {
            let known = &self.program[id];
            let has_same_owner =
                !known.is_method || Some(self.program[known.parameters[0]].ty) == owner;
            has_same_owner
                && self.program.same_parameters(known.stated_parameters(), &function.parameters)
        };
        let twin = self.program.overloads(function.earlier).find(is_twin);
        let has_room =
            twin.is_some() || self.program.overloads(function.earlier).count() < OVERLOADS;
        require!(has_room, at, Limit, "a function has more than {OVERLOADS} overloads");
        function.is_method = match twin {
            Some(twin) => self.program[twin].is_method,
            None => owner.is_some() && !modifiers.contains(Modifiers::STATIC),
        };
        if function.is_method
            && let Some(owner) = owner
        {
            let name = Name { symbol: Symbol::THIS, at };
            let this = self.new_variable(name, owner, Storage::Parameter, Modifiers::IN);
            function.parameters.insert(0, this);
        }
        if let Some(twin) = twin {
            self.redeclare(twin, function, has_body)?;
            return Ok(twin);
        }
        let id = self.program.add(function);
        self.names.scopes.declare(name, Meaning::Function(id));
        Ok(id)
    }

    fn redeclare(&mut self, id: FunctionId, mut function: Function, has_body: bool) -> Result<()> {
        let known = &self.program[id];
        let direction =
            |id: &VariableId| self.program[*id].modifiers & (Modifiers::IN | Modifiers::OUT);
        let agrees = self.program.types.same(known.result, function.result)
            && known.parameters.iter().map(direction).eq(function.parameters.iter().map(direction));
        require!(
            agrees && !(has_body && known.body.is_some()),
            function.at,
            Redefinition,
            "redefinition of '{}'",
            self.name(function.name)
        );
        // A method says `static` only within its class.
        let is_static = |it: &Function| it.modifiers.contains(Modifiers::STATIC);
        require!(
            is_static(known) == is_static(&function) || self.names.scopes.current().is_some(),
            function.at,
            StaticMismatch,
            "'{}': 'static' mismatch between declaration and definition",
            self.name(function.name)
        );
        if has_body {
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

    fn parameters(&mut self, stated: &[syntax::Parameter]) -> Result<Vec<VariableId>> {
        let mut parameters = Vec::with_capacity(stated.len());
        let mut needs_default = false;
        self.names.scopes.open();
        for parameter in stated {
            self.recovering(|checker| {
                parameters.push(checker.parameter(parameter, needs_default)?);
                Ok(())
            })?;
            needs_default = parameter.declarator.initializer.is_some();
        }
        self.names.scopes.close();
        if parameters.len() == stated.len() { Ok(parameters) } else { Err(Fault::follows()) }
    }

    fn parameter(&mut self, stated: &syntax::Parameter, needs_default: bool) -> Result<VariableId> {
        let declarator = &stated.declarator;
        let Name { symbol, at } = declarator.name;
        let Specified { ty: element, mut modifiers, alias } = self.full_type(stated.ty)?;
        let element = self.without_view(element);
        let ty = self.with_dimensions(element, declarator.dimensions)?;
        let text = self.name(symbol);
        allow_only(
            modifiers,
            !NOT_OF_PARAMETERS,
            at,
            Code::ParameterModifier,
            "function parameters",
        )?;
        let is_output = modifiers.contains(Modifiers::OUT);
        if is_output {
            let mut forbidden = Modifiers::UNIFORM;
            forbidden.set(Modifiers::CONST, !modifiers.contains(Modifiers::IN));
            allow_only(modifiers, !forbidden, at, Code::OutputModifier, "output parameters")?;
        } else {
            modifiers |= Modifiers::IN;
        }
        require!(ty != Type::Void, at, VoidVariable, "'{text}': variables cannot be of type void");
        require!(
            !self.is_open_array(ty) || self.program.types.object(element).is_some(),
            at,
            OpenDimension,
            "'{text}': array dimensions of function parameters must be explicit"
        );
        require!(
            self.own_meaning(symbol).is_none(),
            at,
            DuplicateParameter,
            "redefinition of formal parameter '{text}'"
        );
        let id = self.new_variable(declarator.name, ty, Storage::Parameter, modifiers);
        self.program[id].alias = alias;
        self.program[id].decorations = self.decorations_without_offset(declarator.decorations)?;
        if let Some(Initializer::Value(default)) = declarator.initializer {
            require!(
                !is_output,
                at,
                ForbiddenInitializer,
                "'{text}': output parameters cannot have default values"
            );
            require!(
                !self.program.types.content(ty).has_objects,
                at,
                ForbiddenInitializer,
                "'{text}': non-numeric parameters cannot have default values"
            );
            self.initial_value(id, default)?;
            self.require_literal(id)?;
        } else {
            require!(
                !needs_default,
                at,
                MissingDefault,
                "'{text}': missing default value for parameter"
            );
        }
        self.names.scopes.declare(symbol, Meaning::Variable(id));
        Ok(id)
    }

    pub(super) fn function_body(
        &mut self,
        id: FunctionId,
        block: Id<syntax::Statement>,
    ) -> Result<()> {
        let function = &self.program[id];
        let Function { name, at, is_method, .. } = *function;
        require!(
            function.body.is_none(),
            at,
            Redefinition,
            "redefinition of '{}'",
            self.name(name)
        );
        let this = if is_method { Some(function.parameters[0]) } else { None };
        self.names.scopes.open();
        for &parameter in &function.parameters {
            self.names.scopes.declare(self.program[parameter].name, Meaning::Variable(parameter));
        }

        let start = self.program.events.len() as u32;
        let body = self.block_of(Body { function: Some(id), this }, block)?;
        self.names.scopes.close();
        self.program[id].body = Some(body);
        self.program[id].events = List { start, end: self.program.events.len() as u32 };
        Ok(())
    }

    /// Looks for errors in the body of a function whose header is faulty.
    #[cold]
    fn body_without_header(
        &mut self,
        stated: &syntax::Function,
        block: Id<syntax::Statement>,
    ) -> Result<()> {
        self.names.scopes.open();
        for parameter in &self.syntax[stated.parameters] {
            self.names.scopes.declare(parameter.declarator.name.symbol, Meaning::Faulty);
        }
        self.block_of(Body { function: None, this: None }, block)?;
        self.names.scopes.close();
        Ok(())
    }

    fn block_of(&mut self, body: Body, block: Id<syntax::Statement>) -> Result<StatementId> {
        let inner = Surroundings { body: Some(body), ..Surroundings::default() };
        let outer = std::mem::replace(&mut self.around, inner);
        let block = self.block(&self.syntax[block])?;
        self.around = outer;
        Ok(block)
    }
}
