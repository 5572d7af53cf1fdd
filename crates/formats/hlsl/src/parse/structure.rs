//! Structs, classes and interfaces.

use super::Parser;
use super::function::Header;
use super::scope::Meaning;
use crate::fault::{At, Result, fail, require};
use crate::layout::Packing;
use crate::symbol::Symbol;
use crate::tree::{FunctionId, Modifiers};
use crate::types::{Content, Field, Struct, Type};
use dxshift_interface::limits;

impl Parser<'_> {
    /// Reads a definition, or `struct NAME`.
    pub(super) fn structure(&mut self) -> Result<Type> {
        let at = self.at();
        let is_interface = self.symbol() == Symbol::INTERFACE;
        self.position += 1;
        let (name, name_at) =
            if Self::is_name(self.token()) { self.expect_name()? } else { (Symbol::NONE, at) };
        if !matches!(self.symbol(), Symbol::OPEN_CURLY | Symbol::COLON) {
            return match self.meaning(name) {
                Meaning::Type(ty @ Type::Struct(_), _)
                    if self.program.types.structure(ty).is_some_and(|it| it.name == name) =>
                {
                    Ok(ty)
                }
                _ => fail!(name_at, 3000, "'{}' is not a struct or class", self.name(name)),
            };
        }
        let mut structure =
            Struct { name, is_interface, namespace: self.new_namespace(name), ..Struct::default() };
        let inherited = self.bases(&mut structure)?;
        let id = self.program.types.structs.len();
        let namespace = structure.namespace;
        let ty = Type::Struct(id as u32);
        self.program.types.structs.push(structure);
        self.scopes.enter(namespace);
        if let Some(inherited) = inherited {
            self.scopes.show(inherited);
        }
        self.scopes.close();
        if name != Symbol::NONE {
            self.declare(name, name_at, Meaning::Type(ty, Modifiers::empty()))?;
        }
        self.expect(Symbol::OPEN_CURLY)?;
        self.scopes.enter(namespace);
        let mut bodies = Vec::new();
        while !self.take(Symbol::CLOSE_CURLY) {
            self.member_declaration(id, &mut bodies)?;
        }
        // A method's body sees the members that follow it.
        let end = self.position;
        for (function, start) in bodies {
            self.position = start;
            self.function_body(function)?;
        }
        self.position = end;
        self.scopes.close();
        self.check_size(ty, at)?;
        self.check_interfaces(id, name_at).map(|()| ty)
    }

    /// Reads the list after the colon, and gives the namespace of the one that is not an interface.
    fn bases(&mut self, structure: &mut Struct) -> Result<Option<u32>> {
        let mut inherited = None;
        let mut has_more = self.take(Symbol::COLON);
        while has_more {
            let at = self.at();
            let (ty, _) = self.stated_type()?;
            let (Type::Struct(id), Some(base)) = (ty, self.program.types.structure(ty)) else {
                fail!(at, 3094, "base type is not a struct, class or interface")
            };
            require!(
                !structure.is_interface,
                at,
                3094,
                "interfaces cannot inherit from other types"
            );
            self.inherited += self.scopes.member_count(base.namespace)
                + base.methods.len()
                + base.ancestors.len();
            let most = limits::INHERITED_MEMBERS;
            require!(
                self.inherited <= most,
                at,
                Limit,
                "the structs inherit more than {most} members in all"
            );
            if !base.is_interface {
                require!(
                    inherited.replace(base.namespace).is_none(),
                    at,
                    3095,
                    "multiple concrete base types specified"
                );
                structure.fields = base.fields.clone();
                structure.methods = base.methods.clone();
                structure.base = Some(ty);
                structure.content = Content { depth: base.content.depth + 1, ..base.content };
            }
            structure.ancestors.extend(base.ancestors.iter().chain([&id]));
            has_more = self.take(Symbol::COMMA);
        }
        let mut seen = foldhash::HashSet::default();
        structure.ancestors.retain(|&id| seen.insert(id));
        Ok(inherited)
    }

    fn member_declaration(
        &mut self,
        id: usize,
        bodies: &mut Vec<(FunctionId, usize)>,
    ) -> Result<()> {
        match self.symbol() {
            Symbol::SEMICOLON => return self.expect(Symbol::SEMICOLON),
            Symbol::TYPEDEF => return self.typedef(),
            _ => {}
        }
        let attributes = self.attributes()?;
        let owner = Type::Struct(id as u32);
        let at = self.at();
        let (ty, modifiers) = self.full_type()?;
        if self.ahead(1).symbol == Symbol::OPEN {
            let function = self.function_header(Header {
                attributes,
                result: ty,
                modifiers,
                owner: Some(owner),
            })?;
            let methods = &mut self.program.types.structs[id].methods;
            let most = limits::OVERLOADS;
            require!(methods.len() < most, at, Limit, "a class has more than {most} methods");
            methods.push(function);
            if self.symbol() != Symbol::OPEN_CURLY {
                return self.expect(Symbol::SEMICOLON);
            }
            require!(
                !self.program.types.structs[id].is_interface,
                at,
                3107,
                "the methods of an interface cannot have bodies"
            );
            bodies.push((function, self.position));
            return self.skip_group();
        }
        require!(
            !self.program.types.structs[id].is_interface,
            at,
            3107,
            "interfaces cannot contain data"
        );
        if modifiers.contains(Modifiers::STATIC) {
            return self.variables(ty, modifiers, true).map(drop);
        }
        let allowed = (Modifiers::OF_TYPE - Modifiers::CONST)
            | Modifiers::INTERPOLATION
            | Modifiers::PRECISE
            | Modifiers::GLOBALLY_COHERENT;
        self.allow_only(modifiers, allowed, at, 3010, "struct and class members")?;
        require!(
            ty != owner && ty != Type::Void,
            at,
            3038,
            "a member cannot have the type '{}'",
            self.type_name(ty)
        );
        while self.symbol() != Symbol::SEMICOLON {
            self.field(id, ty, modifiers)?;
            if !self.take(Symbol::COMMA) {
                break;
            }
        }
        self.expect(Symbol::SEMICOLON)
    }

    fn field(&mut self, id: usize, element: Type, modifiers: Modifiers) -> Result<()> {
        let (name, at) = self.expect_name()?;
        let ty = self.dimensions(element)?;
        require!(
            !self.is_open_array(ty),
            at,
            3072,
            "'{}': array dimensions of struct members must be explicit",
            self.name(name)
        );
        let decorations = self.decorations()?.unwrap_or_default();
        if let Some((at, _)) = decorations.packed_at {
            fail!(at, 3091, "packoffset is only allowed in a constant buffer");
        }
        require!(
            self.symbol() != Symbol::ASSIGN,
            at,
            3009,
            "'{}': struct members cannot have initial values",
            self.name(name)
        );
        let inner = self.program.types.content(ty);
        let structure = &self.program.types.structs[id];
        let inherited = structure.base.map(|base| self.program.types.fields(base).len());
        let is_new = !matches!(self.scopes.own(name), Some(Meaning::Field(index)) if index as usize >= inherited.unwrap_or(0));
        require!(is_new, at, 3003, "redefinition of '{}'", self.name(name));
        self.scopes.declare(name, Meaning::Field(structure.fields.len() as u32));
        let outer = structure.content;
        let offsets = Packing::ALL.map(|packing| {
            self.program.types.align_after(
                structure.fields.last().map(|it| it.ty),
                outer.sizes[packing as usize],
                ty,
                packing,
            )
        });
        let structure = &mut self.program.types.structs[id];
        structure.fields.push(Field {
            name,
            at,
            ty,
            modifiers,
            semantic: decorations.semantic,
            offsets,
        });
        structure.content = Content {
            components: outer.components.saturating_add(inner.components),
            sizes: std::array::from_fn(|packing| {
                offsets[packing].saturating_add(inner.sizes[packing])
            }),
            has_doubles: outer.has_doubles || inner.has_doubles,
            has_precise_members: outer.has_precise_members
                || inner.has_precise_members
                || modifiers.contains(Modifiers::PRECISE),
            has_numbers: outer.has_numbers || inner.has_numbers,
            has_objects: outer.has_objects || inner.has_objects,
            depth: outer.depth.max(inner.depth + 1),
            members: outer.members.saturating_add(inner.members).saturating_add(1),
        };
        Ok(())
    }

    fn check_interfaces(&self, id: usize, at: At) -> Result<()> {
        let structs = &self.program.types.structs;
        let interfaces = structs[id]
            .ancestors
            .iter()
            .map(|&it| &structs[it as usize])
            .filter(|it| it.is_interface);
        for &method in interfaces.flat_map(|interface| &interface.methods) {
            if self.program.implementation(Type::Struct(id as u32), method).is_none() {
                fail!(
                    at,
                    3108,
                    "the class does not implement '{}'",
                    self.name(self.program[method].name)
                );
            }
        }
        Ok(())
    }
}

impl crate::tree::Program {
    pub fn same_parameters(
        &self,
        a: &[crate::tree::VariableId],
        b: &[crate::tree::VariableId],
    ) -> bool {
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
                && self.same_parameters(&own.parameters[1..], &wanted.parameters[1..])
        })
    }
}
