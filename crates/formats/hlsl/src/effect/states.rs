//! The states of passes and state objects.

use super::Build;
use super::types::scalar;
use crate::check::Stated;
use crate::fault::{At, Result, fail, require};
use crate::layout::{Packing, WORD};
use crate::syntax::Operand;
use crate::tree::{self, ExpressionId, Storage, VariableId};
use crate::types::{Base, Form};
use dxshift_d3d9::expression;
use dxshift_effect::states::{State, Takes};
use dxshift_effect::{Assignment, Kind, Numeric, Object, Scalar, Shape, Source, Type, Version};
use foldhash::{HashMap, HashSet};
use std::ops::Range;

/// The index that a sampler of `fx_2_0` gives its states.
const OWN_SAMPLER: u32 = 256;
/// Direct3D 9 has no sampler with these numbers.
const SAMPLER_GAP: Range<u32> = 16..256;
/// The states that `Filter` sets in `fx_2_0`, with the bit of Direct3D 10's filter that makes each
/// linear.
const FILTERS: [(&str, u32); 3] = [("MagFilter", 2), ("MinFilter", 4), ("MipFilter", 0)];

/// One state that a statement sets.
struct Setting<'a> {
    name: &'a str,
    index: Option<u32>,
    value: Operand,
    at: At,
    is_call: bool,
}

/// The type of a state's value in `fx_2_0`, which calls a vector a matrix of one column.
fn early_type(scalar: Scalar, shape: Shape, rows: u32, columns: u32) -> Type {
    Kind::Numeric(Numeric { scalar, shape, rows, columns }).into()
}

impl Build<'_, '_> {
    /// The states of a state object, or of a pass. Of two for the same, the later one counts.
    pub(super) fn block(
        &mut self,
        states: &[tree::State],
        block: Option<Object>,
    ) -> Result<Vec<Assignment>> {
        let mut all = Vec::new();
        let mut seen = HashSet::default();
        // `fx_2_0` does not even look at a value that a later one replaces.
        let key = |state: &tree::State| (state.name, state.index);
        let last: HashMap<_, _> = states.iter().map(|state| (key(state), state.at)).collect();
        for state in states {
            if !self.is_early() || state.is_call || last[&key(state)] == state.at {
                self.statement(state, block, true, &mut all)?;
            }
        }
        all.reverse();
        all.retain(|it| seen.insert((it.state, it.index)));
        all.reverse();
        let sets = |name| {
            State::named(self.job.version, name)
                .is_some_and(|(number, _)| seen.contains(&(number, 0)))
        };
        if let Some(first) = states.first() {
            require!(
                sets("HullShader") == sets("DomainShader"),
                first.at,
                Effect,
                "a pass sets both the hull and the domain shader, or neither"
            );
        }
        Ok(all)
    }

    fn statement(
        &mut self,
        it: &tree::State,
        block: Option<Object>,
        may_include: bool,
        all: &mut Vec<Assignment>,
    ) -> Result<()> {
        let name = self.name(it.name);
        let count = it.values.len();
        if name.eq_ignore_ascii_case("StateBlock")
            && self.is_early()
            && block.is_none()
            && may_include
        {
            let stated = self.stated(it.values[0], &|_| None)?;
            let variable =
                if let Stated::Expression(value) = stated { self.reference(value) } else { None };
            let Some([states]) = variable.and_then(|(id, _)| {
                self.c.program[id].decorations.as_ref()?.states.first_chunk().cloned()
            }) else {
                fail!(it.at, Effect, "StateBlock needs a variable of the type stateblock")
            };
            return states.iter().try_for_each(|state| self.statement(state, None, false, all));
        }
        let target = |position| match (name.strip_prefix("Set").filter(|_| it.is_call), position) {
            _ if !it.is_call => (name.as_str(), it.index),
            (Some("BlendState"), 1) => ("AB_BlendFactor", None),
            (Some("BlendState"), 2) => ("AB_SampleMask", None),
            (Some("DepthStencilState"), 1) => ("DS_StencilRef", None),
            (Some(state), _) => (state, None),
            (None, _) if position + 1 == count => ("DepthStencilView", Some(0)),
            (None, _) => ("RenderTargetView", Some(position as u32)),
        };
        // FXC puts the first argument of a call last.
        for position in (1..count).chain([0]) {
            let (name, index) = target(position);
            let setting =
                Setting { name, index, value: it.values[position], at: it.at, is_call: it.is_call };
            if self.is_early() && name.eq_ignore_ascii_case("Filter") {
                FILTERS.into_iter().try_for_each(|(name, bit)| {
                    self.set(&Setting { name, ..setting }, block, Some(bit), all)
                })?;
            } else {
                self.set(&setting, block, None, all)?;
            }
        }
        Ok(())
    }

    fn set(
        &mut self,
        it: &Setting,
        block: Option<Object>,
        filter_bit: Option<u32>,
        all: &mut Vec<Assignment>,
    ) -> Result<()> {
        let version = self.job.version;
        let &Setting { name, at, .. } = it;
        let is_here =
            |(_, state): &(u32, &State)| state.block == block || self.is_early() && block.is_none();
        let Some((number, state)) = State::named(version, name).filter(is_here) else {
            match (State::named(version, name), State::named(Version::V2_0, name)) {
                (Some(_), _) => {
                    fail!(
                        at,
                        Effect,
                        "the state '{name}' does not belong in a {}",
                        block.map_or("pass", Object::name)
                    )
                }
                (_, Some(_)) if self.job.options.backward_compatible => return Ok(()),
                (_, Some(_)) => {
                    fail!(
                        at,
                        Effect,
                        "{version} does not have Direct3D 9's state '{name}'; /Gec passes over it"
                    )
                }
                _ => fail!(at, Effect, "unrecognized state '{name}'"),
            }
        };
        let is_known = match state.takes {
            Takes::Object(Object::Texture) => version != Version::V5_0 || block.is_some(),
            Takes::Object(object) if object.is_shader() => {
                version == Version::V5_0 || object < Object::ComputeShader
            }
            Takes::Object(object) => it.is_call || object.is_sampler(),
            _ => true,
        };
        require!(is_known, at, Effect, "{version} cannot set '{name}' like this");
        let indices = self.indices(state, it, block.is_some())?;
        let later_filter = |word: &str| {
            Some(1 + (State::named(Version::V4_0, "Filter")?.1.value(word)? >> filter_bit? & 1))
        };
        let stated =
            self.stated(it.value, &|word| state.value(word).or_else(|| later_filter(word)))?;
        let at = self.start_of(it.value);
        require!(
            self.is_early() || self.text(at) != "{",
            at,
            Syntax,
            "{version} takes no list in braces here"
        );
        let (ty, source) = match state.takes {
            Takes::Object(object) => self.object_value(stated, object, at)?,
            _ => self.number_value(stated, state, at)?,
        };
        let is_fixed = matches!(source, Source::Numbers(_))
            || matches!(
                (state.takes, &source),
                (Takes::Object(_), Source::Variable(_) | Source::Element(..))
            );
        let may_vary =
            self.is_early() || block.is_none() || self.job.options.variable_state_objects;
        require!(
            is_fixed || may_vary,
            at,
            Effect,
            "'{name}': a state object takes only literals, unless /Gdp is given"
        );
        let ty = if self.is_early() { ty } else { Type::default() };
        all.extend(indices.map(|index| Assignment {
            state: number,
            index,
            ty: ty.clone(),
            source: source.clone(),
        }));
        Ok(())
    }

    fn indices(&self, state: &State, it: &Setting, is_in_object: bool) -> Result<Range<u32>> {
        let name = state.name;
        let version = self.job.version;
        // These set all targets at once, and in `fx_4_0` there is only one of each.
        let is_blend = state.block == Some(Object::BlendState)
            && name.contains("Blend")
            && name != "BlendEnable";
        let has_none = state.indices == 0
            || self.is_early() && is_in_object
            || is_blend && version == Version::V4_0;
        match it.index {
            None if self.is_early() && is_in_object => Ok(OWN_SAMPLER..OWN_SAMPLER + 1),
            None if has_none => Ok(0..1),
            None if is_blend => Ok(0..state.indices),
            None => fail!(it.at, Effect, "the state '{name}' needs an index"),
            Some(_) if has_none => fail!(it.at, Effect, "the state '{name}' has no index"),
            Some(index)
                if index >= state.indices
                    || state.block == Some(Object::Sampler) && SAMPLER_GAP.contains(&index) =>
            {
                fail!(it.at, Effect, "the state '{name}' has no index {index}")
            }
            Some(index) => Ok(index..index + 1),
        }
    }

    fn object_value(&mut self, stated: Stated, wanted: Object, at: At) -> Result<(Type, Source)> {
        let null = (
            early_type(Scalar::Int, Shape::RowMajor, 1, 1),
            Source::Numbers(vec![(Scalar::Int, 0)]),
        );
        let value = match stated {
            Stated::Null => return Ok(null),
            Stated::Expression(value) => value,
            _ => {
                return Ok((
                    Kind::Object(wanted).into(),
                    Source::Shader(self.shader_for(stated, wanted, at)?),
                ));
            }
        };
        if !self.is_early() && self.numbers(value)?.is_some_and(|words| words == [0]) {
            return Ok(null);
        }
        let fits = |own: &Object| {
            *own == wanted
                || own.is_sampler() && wanted.is_sampler()
                || own.is_resource() && wanted.is_resource()
        };
        let own = self.object(self.c.program[value].ty).filter(|own| {
            fits(own) && self.c.program.types.array(self.c.program[value].ty).is_none()
        });
        let (Some(own), Some((id, index))) = (own, self.reference(value)) else {
            fail!(at, Conversion, "this state needs one {wanted}")
        };
        self.require_held(id, at)?;
        let source = match index {
            _ if self.c.program[id].storage != Storage::Uniform => {
                require!(own.is_shader(), at, Effect, "a state cannot name a static {own}");
                Source::Shader(self.shader_for(Stated::Expression(value), wanted, at)?)
            }
            Some(index) => {
                require!(
                    own.is_shader() || !self.is_early(),
                    at,
                    Effect,
                    "in fx_2_0, a state can index only an array of shaders"
                );
                self.element_of(id, index, 1)?
            }
            None => Source::Variable(self.name(self.c.program[id].name)),
        };
        Ok((Kind::Object(own).into(), source))
    }

    /// `stride` is what a literal index is multiplied by.
    fn element_of(
        &mut self,
        array: VariableId,
        index: ExpressionId,
        stride: u32,
    ) -> Result<Source> {
        let name = self.name(self.c.program[array].name);
        if let Some(known) = self.known_index(array, index)? {
            return Ok(if self.is_early() {
                Source::Variable(format!("{name}[{known}]").into())
            } else {
                Source::Element(name, known * stride)
            });
        }
        let index = self.unconverted(index);
        let base = self.c.program[index].ty.numeric().map_or(Base::Float, |it| it.base);
        Ok(match self.parameter(index) {
            Some((id, None)) if base.is_unsigned() && !self.is_early() => {
                Source::ElementAt(name, self.name(self.c.program[id].name))
            }
            _ => {
                let whole =
                    if base.is_integer() { index } else { self.with_base(index, Base::Uint) };
                Source::ComputedElement(name, self.expression(whole)?)
            }
        })
    }

    /// The parameter that an expression names, and any index.
    fn parameter(&self, value: ExpressionId) -> Option<(VariableId, Option<ExpressionId>)> {
        self.reference(value).filter(|(id, _)| self.c.program[*id].storage == Storage::Uniform)
    }

    fn number_value(&mut self, stated: Stated, state: &State, at: At) -> Result<(Type, Source)> {
        let name = state.name;
        let is_early = self.is_early();
        let value = match stated {
            Stated::Code(code) => {
                return Ok((
                    early_type(Scalar::Int, Shape::RowMajor, 1, 1),
                    Source::Numbers(vec![(Scalar::Int, code)]),
                ));
            }
            Stated::Expression(value) => value,
            _ => fail!(at, Conversion, "the state '{name}' needs a number"),
        };
        let whole = self.c.program[value].ty;
        let types = &self.c.program.types;
        let (Some(own), count) = (types.innermost(whole).0.numeric(), types.components(whole))
        else {
            fail!(at, Conversion, "the state '{name}' needs a number")
        };
        let is_list = self.text(at) == "{";
        let elements = types
            .array(whole)
            .filter(|_| !(is_list && is_early))
            .map_or(0, |_| types.innermost(whole).1);
        let (fits, wanted) = match state.takes {
            Takes::Registers(Scalar::Bool) => (true, Base::Bool),
            Takes::Registers(Scalar::Int) => (true, Base::Int),
            Takes::Matrix | Takes::Registers(_) => (true, Base::Float),
            Takes::Vector => (
                count == 4 || is_early && (count == 3 || count == 1 && own.base.is_integer()),
                Base::Float,
            ),
            Takes::Float => (count == 1, Base::Float),
            Takes::Bool if !is_early => (count == 1, Base::Bool),
            _ => (
                count == 1 || is_early && count == 4,
                if is_early { Base::Int } else { Base::Uint },
            ),
        };
        require!(
            fits,
            at,
            Conversion,
            "the state '{name}' cannot take {count} numbers of type {}",
            own.base.name()
        );
        let shape = if matches!(state.takes, Takes::Registers(_)) {
            Shape::ColumnMajor
        } else {
            Shape::RowMajor
        };
        let is_matrix = own.form == Form::Matrix && !is_list;
        let (rows, columns) = if is_matrix {
            (own.rows.into(), own.columns)
        } else {
            (count as u32 / elements.max(1), 1)
        };
        let typed = |base: Base| {
            let scalar = if base.is_unsigned() { Scalar::Int } else { scalar(base) };
            Type { elements, ..early_type(scalar, shape, rows, columns.into()) }
        };
        // FXC takes hexadecimal digits for an unsigned number.
        let is_hex =
            own.base == Base::LiteralInt && self.text(at).to_ascii_lowercase().starts_with("0x");
        let base = if is_early {
            wanted
        } else if is_hex {
            Base::Uint
        } else {
            own.base
        };
        if let Some(bits) = self.constant(value)?.filter(|_| !is_early || self.text(at) != "<") {
            let number = |bits| {
                (
                    scalar(base),
                    super::types::word(crate::check::convert_literal(bits, own.base, base), base),
                )
            };
            return Ok((typed(base), Source::Numbers(bits.into_iter().map(number).collect())));
        }
        let is_as_stored =
            scalar(own.base) == scalar(wanted) || own.base.is_integer() && wanted.is_integer();
        let source = match self.parameter(value).filter(|_| is_as_stored && !is_early) {
            Some((id, None)) => Source::Variable(self.name(self.c.program[id].name)),
            Some((id, Some(index))) => self.element_of(
                id,
                index,
                self.c.program.types.stride(whole, Packing::Rows) / WORD,
            )?,
            None => {
                let value =
                    if is_early || is_as_stored { value } else { self.with_base(value, wanted) };
                Source::Computed(self.expression(value)?)
            }
        };
        Ok((typed(own.base), source))
    }

    fn expression(&mut self, value: ExpressionId) -> Result<Vec<u8>> {
        self.b.set_target(&expression::LOWERING, &Default::default());
        self.lower(None).state_expression(value)?;
        let module = self.b.finish_module();
        let at = self.c.program[value].at;
        let code = expression::write(&module, !self.is_early())
            .map_err(|error| error.at(self.c.sources.tokens[at.0 as usize].offset as usize))?;
        self.b.recycle(module);
        self.spend(code.len(), at).map(|()| code)
    }
}
