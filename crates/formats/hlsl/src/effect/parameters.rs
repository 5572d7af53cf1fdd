//! Parameters, their buffers and their initial values.

use super::Build;
use super::types::word;
use crate::fault::{Result, fail, require};
use crate::object::Role;
use crate::syntax::Modifiers;
use crate::tree::{BufferId, Decorations, ExpressionId, Node, Storage, VariableId};
use dxshift_effect::{Buffer, Effect, Instance, Kind, Object, Value, Variable, Version};

/// What one member of a type counts as against the limit on an effect's size.
const MEMBER_BYTES: usize = 128;
/// The same for an element of an array, or a member of a base.
const ELEMENT_BYTES: usize = 64;

fn register(decorations: &Decorations) -> Option<u32> {
    decorations
        .reservations
        .iter()
        .find(|it| it.target == crate::symbol::Symbol::NONE)
        .map(|it| it.index)
}

fn require_no_space(decorations: &Decorations) -> Result<()> {
    let spaced = decorations.reservations.iter().find(|it| it.space != 0);
    spaced.map_or(Ok(()), |it| fail!(it.at, EffectSpace, "an effect has no register spaces"))
}

impl Build<'_, '_> {
    fn decorations(&self, id: VariableId) -> Decorations {
        self.c.program[id].decorations.as_deref().cloned().unwrap_or_default()
    }

    pub(super) fn parameters(&mut self, effect: &mut Effect) -> Result<()> {
        let offsets = self.lower(None).uniform_offsets()?;
        let program = &self.c.program;
        let is_child = self.job.options.child_effect
            && matches!(self.job.version, Version::V4_0 | Version::V4_1);
        program.buffers.iter().try_for_each(|it| require_no_space(&it.decorations))?;
        // The first is `$Globals`.
        let mut buffers = vec![Vec::new(); 1 + program.buffers.len()];
        for id in program.globals.clone() {
            let it = &self.c.program[id];
            let types = &self.c.program.types;
            let object = self.object(self.c.program[id].ty);
            let at = it.at;
            let buffer = it.buffer;
            let is_shared = it.modifiers.contains(Modifiers::SHARED);
            let element = types.innermost(it.ty).0;
            let is_interface = types.is_interface(element);
            it.decorations.as_deref().map_or(Ok(()), require_no_space)?;
            if it.storage != Storage::Uniform {
                if object.is_some_and(Object::is_shader) {
                    self.value(id, &Default::default())?;
                }
                continue;
            } else if types.object(element).is_some() && object.is_none()
                || is_interface && self.job.version != Version::V5_0
            {
                // FXC leaves such a parameter out, unless the version's compiler does not know its
                // type.
                let kind = types.object(element).map(|it| it.kind);
                let is_newest = is_interface
                    || kind.and_then(|it| Object::from_name(it.name))
                        >= Some(Object::ComputeShader);
                let is_known = !(is_newest && self.is_early()
                    || kind.is_some_and(|it| matches!(it.role, Role::Ordered(_))));
                require!(
                    is_known,
                    at,
                    Effect,
                    "'{}': {} has no parameters of this type",
                    self.name(it.name),
                    self.job.version
                );
                continue;
            }
            require!(
                it.namespace.is_none(),
                at,
                Effect,
                "an effect's parameters cannot be in a namespace"
            );
            let mut variable = self.variable(id)?;
            if self.is_early() {
                let is_texture_array =
                    variable.ty.elements > 0 && object.is_some_and(Object::is_resource);
                require!(!is_texture_array, at, Effect, "fx_2_0 has no arrays of textures");
                effect.variables.push(Variable { is_shared, ..variable });
            } else if object.is_some() || is_interface {
                effect.variables.push(if is_shared && is_child {
                    pooled(variable)
                } else {
                    variable
                });
            } else {
                require!(
                    !is_shared,
                    at,
                    Effect,
                    "'{}': a number cannot be shared, only its cbuffer",
                    variable.name
                );
                let members: &mut Vec<Variable> =
                    &mut buffers[buffer.map_or(0, |it| 1 + it.0 as usize)];
                variable.offset = offsets.get(&id).copied().unwrap_or_else(|| size(members.last()));
                variable.is_placed = {
                    let it = self.decorations(id);
                    it.packed_at.is_some() || buffer.is_none() && register(&it).is_some()
                };
                members.push(variable);
            }
        }
        for (position, variables) in
            buffers.into_iter().enumerate().filter(|(_, variables)| !variables.is_empty())
        {
            let mut buffer = Buffer {
                name: "$Globals".into(),
                size: size(&variables),
                variables,
                ..Buffer::default()
            };
            if let Some(it) =
                position.checked_sub(1).map(|index| self.c.program[BufferId(index as u32)].clone())
            {
                buffer.name = self.name(it.name);
                buffer.is_texture = it.is_texture;
                buffer.register = register(&it.decorations);
                buffer.is_single =
                    it.modifiers.contains(Modifiers::SINGLE) && self.job.version == Version::V5_0;
                buffer.is_shared = it.modifiers.contains(Modifiers::SHARED) && is_child;
                if buffer.is_shared {
                    buffer.variables = buffer.variables.into_iter().map(pooled).collect();
                } else {
                    buffer.annotations = self.annotations(&it.decorations.annotations)?;
                }
            }
            effect.buffers.push(buffer);
        }
        effect.buffers.sort_by_key(|buffer| buffer.is_shared);
        if !self.is_early() {
            effect.variables.sort_by_key(|it| (it.ty.kind == Kind::Interface, it.is_shared));
        }
        Ok(())
    }

    pub(super) fn annotations(&mut self, ids: &[VariableId]) -> Result<Vec<Variable>> {
        let annotation = |&id: &VariableId| {
            let it = self.variable(id)?;
            let at = self.c.program[id].at;
            require!(
                matches!(it.value, Value::Numbers(_) | Value::Strings(_)),
                at,
                Effect,
                "an annotation can hold only numbers or strings"
            );
            Ok(Variable { name: it.name, ty: it.ty, value: it.value, ..Variable::default() })
        };
        ids.iter().map(annotation).collect()
    }

    fn variable(&mut self, id: VariableId) -> Result<Variable> {
        let it = self.c.program[id].clone();
        let decorations = self.decorations(id);
        let content = self.c.program.types.content(it.ty);
        self.spend(
            MEMBER_BYTES * content.members as usize + 4 * content.components as usize,
            it.at,
        )?;
        let ty = self.ty(it.ty, it.at)?;
        let semantic = decorations.semantic.map(|it| self.name(it.name)).unwrap_or_default();
        self.spend(ELEMENT_BYTES * ty.items() as usize, it.at)?;
        let value = self.value(id, &ty)?;
        let annotations = self.annotations(&decorations.annotations)?;
        Ok(Variable {
            name: self.name(it.name),
            semantic,
            ty,
            annotations,
            value,
            ..Variable::default()
        })
    }

    fn value(&mut self, id: VariableId, ty: &dxshift_effect::Type) -> Result<Value> {
        let it = self.c.program[id].clone();
        let Decorations { states, values, .. } = self.decorations(id);
        let object = self.object(it.ty);
        let count = self.c.program.types.innermost(it.ty).1 as usize;
        let fits = |given: usize, is_its_kind: bool| given == 0 || given == count && is_its_kind;
        let fits = fits(states.len(), object.is_some_and(Object::is_block))
            && fits(values.len(), object.is_some_and(Object::is_shader));
        require!(
            fits,
            it.at,
            Conversion,
            "'{}': initializer does not match type",
            self.name(it.name)
        );
        Ok(match (object, it.initializer) {
            (Some(Object::String), value) => {
                let mut strings =
                    value.map(|value| self.strings(value)).transpose()?.unwrap_or_default();
                strings.resize(count, Vec::new());
                Value::Strings(strings)
            }
            (Some(object), Some(_)) if it.storage == Storage::Uniform => {
                fail!(
                    it.at,
                    NotLiteral,
                    "'{}': a {object} cannot start as another",
                    self.name(it.name)
                )
            }
            (Some(object), _) if object.is_block() => {
                let block = if object.is_sampler() { Object::Sampler } else { object };
                let mut blocks = states
                    .iter()
                    .map(|states| self.block(states, Some(block)))
                    .collect::<Result<Vec<_>>>()?;
                blocks.resize(count, Vec::new());
                Value::Blocks(blocks)
            }
            (Some(object), _) if object.is_shader() => {
                let mut shaders = values
                    .into_iter()
                    .map(|value| self.element(id, value, object))
                    .collect::<Result<Vec<_>>>()?;
                shaders.resize(count, Default::default());
                self.shaders.insert(id, shaders.clone());
                Value::Shaders(shaders)
            }
            (None, Some(value)) if ty.kind == Kind::Interface => Value::Instances(
                self.items(value)
                    .into_iter()
                    .map(|item| self.instance(item))
                    .collect::<Result<_>>()?,
            ),
            (None, Some(value)) => self.numbers(value)?.map_or(Value::None, Value::Numbers),
            (None, None) if self.is_early() => Value::Numbers(vec![0; ty.words() as usize]),
            _ => Value::None,
        })
    }

    /// The words of a constant, with matrices by row.
    pub(super) fn numbers(&mut self, value: ExpressionId) -> Result<Option<Vec<u32>>> {
        let mut types = Vec::new();
        self.c.program.types.flatten(self.c.program[value].ty, &mut types);
        let bases = types.into_iter().filter_map(|ty| Some(ty.numeric()?.base));
        Ok(self
            .constant(value)?
            .map(|bits| bits.into_iter().zip(bases).map(|(bits, base)| word(bits, base)).collect()))
    }

    /// An expression without the conversions around it.
    pub(super) fn unconverted(&self, mut value: ExpressionId) -> ExpressionId {
        while let Node::Convert(inner) = self.c.program[value].node {
            value = inner;
        }
        value
    }

    /// What a list in braces holds, or else the expression itself.
    fn items(&self, value: ExpressionId) -> Vec<ExpressionId> {
        match self.c.program[self.unconverted(value)].node {
            Node::Construct(list) => self.c.program.operands(list).to_vec(),
            _ => vec![value],
        }
    }

    /// The bytes of each string, up to any zero. `NULL` is an empty one.
    pub(super) fn strings(&self, value: ExpressionId) -> Result<Vec<Vec<u8>>> {
        let string = |item: ExpressionId| {
            let it = self.c.program[self.unconverted(item)];
            let mut bytes = Vec::new();
            let end = match it.node {
                Node::Text(end) => end.0,
                Node::Null => it.at.0,
                _ => fail!(it.at, NotLiteral, "a string must be a literal here"),
            };
            for quoted in (it.at.0..end).map(|at| self.text(crate::fault::At(at))) {
                let mut text = String::new();
                crate::literal::unquote(quoted, &mut text);
                // An escape stands for one byte.
                bytes.extend(if quoted.is_ascii() {
                    text.chars().map(|character| character as u8).collect()
                } else {
                    text.into_bytes()
                });
            }
            bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
            Ok(bytes)
        };
        self.items(value).into_iter().map(string).collect()
    }

    /// A variable, and the index after it if there is one.
    pub(super) fn reference(
        &self,
        value: ExpressionId,
    ) -> Option<(VariableId, Option<ExpressionId>)> {
        match self.c.program[value].node {
            Node::Variable(id) => Some((id, None)),
            Node::Index(array, index)
                if self.c.program.types.array(self.c.program[array].ty).is_some() =>
            {
                let Node::Variable(id) = self.c.program[array].node else { return None };
                Some((id, Some(index)))
            }
            _ => None,
        }
    }

    /// The element of an array that an index names, if literals decide it.
    pub(super) fn known_index(
        &mut self,
        array: VariableId,
        index: ExpressionId,
    ) -> Result<Option<u32>> {
        let whole = self.with_base(index, crate::types::Base::Int);
        let length = self.c.program.types.innermost(self.c.program[array].ty).1;
        let known = self.numbers(whole)?.map(|words| words[0]);
        require!(
            known.is_none_or(|known| known < length),
            self.c.program[index].at,
            IndexOutOfBounds,
            "array index out of bounds"
        );
        Ok(known)
    }

    pub(super) fn instance(&mut self, value: ExpressionId) -> Result<Instance> {
        let at = self.c.program[value].at;
        let Some((id, index)) = self.reference(self.unconverted(value)) else {
            fail!(at, NotLiteral, "an interface needs a variable here")
        };
        let known = index.map(|index| self.known_index(id, index)).transpose()?;
        require!(known != Some(None), at, NotLiteral, "an index must be a literal here");
        Ok((self.name(self.c.program[id].name), known.flatten()))
    }
}

/// The bytes of a buffer with these members.
fn size<'a>(members: impl IntoIterator<Item = &'a Variable>) -> u32 {
    members
        .into_iter()
        .map(|it| it.offset.saturating_add(it.ty.size))
        .max()
        .unwrap_or(0)
        .min(1 << 31)
        .next_multiple_of(16)
}

/// What a child effect says of a variable in its pool.
fn pooled(variable: Variable) -> Variable {
    Variable { is_shared: true, annotations: Vec::new(), value: Value::None, ..variable }
}
