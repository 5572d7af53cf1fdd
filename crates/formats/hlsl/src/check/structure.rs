//! Structs, classes and interfaces.

use super::Checker;
use super::names::Meaning;
use super::types::{Specified, allow_only};
use crate::code::Code;
use crate::fault::{At, Result, fail, fault, require};
use crate::scopes::ScopeId;
use crate::symbol::Symbol;
use crate::syntax::{
    self, Declaration, Declarator, Id, List, Modifiers, Name, TypeName, TypeSpecifier,
};
use crate::tree::{FunctionId, Variable};
use crate::types::{Content, Field, Struct, StructId, Type};
use dxshift_interface::limits;

/// The methods whose bodies wait for the end of their struct, as they see all its members.
type Bodies = Vec<(FunctionId, Id<syntax::Statement>)>;

impl Checker<'_> {
    pub(super) fn structure(&mut self, definition: &syntax::Structure) -> Result<Type> {
        let name = definition.name;
        let mut structure = Struct {
            name: name.symbol,
            is_interface: definition.is_interface,
            ..Struct::default()
        };
        let mut inherited = None;
        for &base in &self.syntax[definition.bases] {
            let derived = self.derive(&mut structure, base, &mut inherited);
            structure.content.is_faulty |= self.reported(derived).is_err();
        }
        let mut seen = foldhash::HashSet::default();
        structure.ancestors.retain(|&id| seen.insert(id));
        let scope = self.new_scope(name.symbol, inherited);
        structure.scope = scope;
        let lacks_base = structure.content.is_faulty;
        let id = self.program.types.add_struct(structure);
        let ty = Type::Struct(id);
        let mut is_usable = !lacks_base;
        if name.symbol != Symbol::NONE {
            let declared = self.declare(name, Meaning::Type(ty.into()));
            is_usable &= self.reported(declared).is_ok();
        }

        self.names.scopes.enter(scope);
        let mut bodies = Bodies::new();
        for &member in &self.syntax[definition.members] {
            let failures = self.counts.failures;
            self.recovering(|checker| checker.member_declaration(id, member, &mut bodies))?;
            self.program.types[id].content.is_faulty |= self.counts.failures > failures;
        }
        // Without its base, any name in a body might be that of a member.
        if !lacks_base {
            for (function, body) in bodies {
                self.recovering(|checker| checker.function_body(function, body))?;
            }
        }
        self.names.scopes.close();

        if !is_usable {
            self.declare_faulty(name.symbol);
        }
        self.check_size(ty, definition.keyword)?;
        if let Err(fault) = self.check_interfaces(id, name.at) {
            self.note(fault);
        }
        Ok(ty)
    }

    /// Adds one base. `inherited` is the scope of the one that is not an interface.
    fn derive(
        &mut self,
        structure: &mut Struct,
        base: Id<TypeSpecifier>,
        inherited: &mut Option<ScopeId>,
    ) -> Result<()> {
        let at = self.syntax[base].span.start;
        let Type::Struct(id) = self.stated_type(base)?.ty else {
            fail!(at, BaseType, "base type is not a struct, class or interface")
        };
        require!(
            !structure.is_interface,
            at,
            BaseType,
            "interfaces cannot inherit from other types"
        );
        let base = &self.program.types[id];
        self.counts.inherited += base.fields.len() + base.methods.len() + base.ancestors.len();
        let most = limits::INHERITED_MEMBERS;
        require!(
            self.counts.inherited <= most,
            at,
            Limit,
            "the structs inherit more than {most} members in all"
        );
        if !base.is_interface {
            require!(
                inherited.is_none(),
                at,
                SeveralBases,
                "multiple concrete base types specified"
            );
            *inherited = Some(base.scope);
            structure.fields = base.fields.clone();
            structure.methods = base.methods.clone();
            structure.base = Some(Type::Struct(id));
            structure.content = Content { depth: base.content.depth + 1, ..base.content };
        }
        structure.ancestors.extend(&base.ancestors);
        structure.ancestors.push(id);
        Ok(())
    }

    fn member_declaration(
        &mut self,
        id: StructId,
        member: Declaration,
        bodies: &mut Bodies,
    ) -> Result<()> {
        match member {
            Declaration::Function(method) => self.method(id, &self.syntax[method], bodies),
            Declaration::Variables(ty, declarators) => {
                self.refuse_member_type(ty, declarators);
                let is_static = self.syntax[ty].modifiers.contains(Modifiers::STATIC);
                if is_static && !self.program.types[id].is_interface {
                    return self.static_members(ty, declarators);
                }
                self.fields(id, ty, declarators);
                Ok(())
            }
            _ => self.declaration(member, Modifiers::empty()),
        }
    }

    /// A struct within another has no name, and is the type of some member.
    fn refuse_member_type(&mut self, ty: Id<TypeSpecifier>, declarators: List<Declarator>) {
        let specifier = &self.syntax[ty];
        if let TypeName::Definition(inner) = specifier.name
            && self.syntax[inner].name.symbol != Symbol::NONE
        {
            let at = self.syntax[inner].name.at;
            self.note(fault!(
                at,
                Syntax,
                "syntax error: a struct within another cannot have a name"
            ));
        } else if declarators.is_empty() {
            self.note(self.unexpected(specifier.span.end));
        }
    }

    /// A constant may have its value here. Any other needs a definition outside its struct.
    fn static_members(
        &mut self,
        ty: Id<TypeSpecifier>,
        declarators: List<Declarator>,
    ) -> Result<()> {
        self.variables(ty, declarators, Modifiers::empty())?;
        for declarator in &self.syntax[declarators] {
            let Name { symbol, at } = declarator.name;
            let Some(Meaning::Variable(id)) = self.own_meaning(symbol) else { continue };
            if declarator.initializer.is_none() {
                self.undefined_members.insert(id);
            } else if !self.program[id].modifiers.contains(Modifiers::CONST) {
                let name = self.name(symbol);
                self.note(fault!(
                    at,
                    ForbiddenInitializer,
                    "'{name}': a static member gets its value outside the struct, unless it is const"
                ));
            }
        }
        Ok(())
    }

    /// Reports the static members that are used, and that nothing has defined by the end.
    pub(super) fn report_undefined_members(&mut self) {
        for id in std::mem::take(&mut self.undefined_members) {
            let Variable { name, at, is_referenced, .. } = self.program[id];
            if is_referenced {
                let name = self.name(name);
                self.note(fault!(
                    at,
                    UndefinedMember,
                    "'{name}': variable declared but not defined"
                ));
            }
        }
    }

    fn method(
        &mut self,
        id: StructId,
        method: &syntax::Function,
        bodies: &mut Bodies,
    ) -> Result<()> {
        if let Some(qualifier) = self.syntax[method.qualifiers].first() {
            return Err(self.unexpected(qualifier.at));
        }
        let at = method.name.at;
        let function = self.function_header(method, Some(Type::Struct(id)))?;
        let structure = &mut self.program.types[id];
        let most = limits::OVERLOADS;
        require!(structure.methods.len() < most, at, Limit, "a class has more than {most} methods");
        structure.methods.push(function);
        if let Some(body) = method.body {
            require!(
                !structure.is_interface,
                at,
                InterfaceContent,
                "the methods of an interface cannot have bodies"
            );
            bodies.push((function, body));
        }
        Ok(())
    }

    fn fields(&mut self, id: StructId, ty: Id<TypeSpecifier>, declarators: List<Declarator>) {
        let specified = self.field_type(id, ty);
        let specified = self.reported(specified);
        for declarator in &self.syntax[declarators] {
            let added = specified.clone().and_then(|it| self.field(id, it, declarator));
            if self.reported(added).is_err() {
                self.declare_faulty(declarator.name.symbol);
            }
        }
    }

    fn field_type(&mut self, id: StructId, ty: Id<TypeSpecifier>) -> Result<Specified> {
        let at = self.syntax[ty].span.start;
        let specified = self.full_type(ty)?;
        require!(
            !self.program.types[id].is_interface,
            at,
            InterfaceContent,
            "interfaces cannot contain data"
        );
        let allowed = (Modifiers::OF_TYPE - Modifiers::CONST)
            | Modifiers::INTERPOLATION
            | Modifiers::PRECISE
            | Modifiers::GLOBALLY_COHERENT;
        allow_only(
            specified.modifiers,
            allowed,
            at,
            Code::MemberModifier,
            "struct and class members",
        )?;
        require!(
            specified.ty != Type::Struct(id) && specified.ty != Type::Void,
            at,
            VoidVariable,
            "a member cannot have the type '{}'",
            self.type_name(specified.ty)
        );
        Ok(specified)
    }

    fn field(&mut self, id: StructId, element: Specified, declarator: &Declarator) -> Result<()> {
        if let Some(qualifier) = self.syntax[declarator.qualifiers].first() {
            return Err(self.unexpected(qualifier.at));
        }
        let Name { symbol: name, at } = declarator.name;
        let text = self.name(name);
        let ty = self.with_dimensions(element.ty, declarator.dimensions)?;
        require!(
            !self.is_open_array(ty),
            at,
            OpenDimension,
            "'{text}': array dimensions of struct members must be explicit"
        );
        let decorations = self.decorations_without_offset(declarator.decorations)?;
        require!(
            declarator.initializer.is_none(),
            at,
            ForbiddenInitializer,
            "'{text}': struct members cannot have initial values"
        );

        let types = &self.program.types;
        // A field may hide one of its base.
        let inherited = types[id].base.map_or(0, |base| types.fields(base).len());
        let is_taken = matches!(self.own_meaning(name), Some(Meaning::Field(index)) if index as usize >= inherited);
        require!(!is_taken, at, Redefinition, "redefinition of '{text}'");
        self.names.scopes.declare(name, Meaning::Field(types[id].fields.len() as u32));
        let semantic = decorations.and_then(|it| it.semantic);
        let field = Field {
            name,
            at,
            ty,
            alias: element.alias,
            modifiers: element.modifiers,
            semantic,
            offsets: [0; 4],
        };
        self.program.types.add_field(id, field);
        Ok(())
    }

    fn check_interfaces(&self, id: StructId, at: At) -> Result<()> {
        let types = &self.program.types;
        let interfaces =
            types[id].ancestors.iter().map(|&it| &types[it]).filter(|it| it.is_interface);
        for &method in interfaces.flat_map(|interface| &interface.methods) {
            if self.program.implementation(Type::Struct(id), method).is_none() {
                let name = self.program[method].name;
                let text = self.name(name);
                let fault =
                    fault!(at, MissingImplementation, "the class does not implement '{text}'");
                return Err(self.unless_doubted(name, fault));
            }
        }
        Ok(())
    }
}
