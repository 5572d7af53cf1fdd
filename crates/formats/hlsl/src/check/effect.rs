//! Techniques, passes and state blocks, as far as they are checked outside an effect too.

use super::Checker;
use super::names::Meaning;
use crate::fault::{At, Result, fail, fault, require};
use crate::symbol::Symbol;
use crate::syntax::{self, ExpressionKind, List, Modifiers, Name, Operand};
use crate::tree::{ExpressionId, FunctionId, Node, State, Technique, Variable, VariableId};
use crate::types::Type;
use dxshift_interface::Profile;

/// The functions of a pass, with the fewest and the most arguments.
const PASS_FUNCTIONS: [(&str, usize, usize); 10] = [
    ("SetBlendState", 3, 3),
    ("SetDepthStencilState", 2, 2),
    ("SetRasterizerState", 1, 1),
    ("SetVertexShader", 1, 1),
    ("SetHullShader", 1, 1),
    ("SetDomainShader", 1, 1),
    ("SetGeometryShader", 1, 1),
    ("SetPixelShader", 1, 1),
    ("SetComputeShader", 1, 1),
    ("OMSetRenderTargets", 2, 9),
];

/// Whether a name is that of a built-in function that gives a shader.
pub(super) fn is_shader_function(name: &str) -> bool {
    matches!(name, "CompileShader" | "ConstructGSWithSO" | "BindInterfaces")
}

/// The call in `compile` or `CompileShader`.
pub(super) struct CompiledCall {
    pub name: Name,
    pub latest: FunctionId,
    pub arguments: Vec<ExpressionId>,
}

impl Checker<'_> {
    pub(super) fn global_technique(&mut self, stated: &syntax::Technique) -> Result<()> {
        let technique = self.technique(stated)?;
        let name = technique.name;
        let is_new = self.names.techniques.insert(name);
        require!(
            is_new || name == Symbol::NONE || self.names.scopes.depth() > 0,
            stated.name.at,
            Redefinition,
            "redefinition of '{}'",
            self.name(name)
        );
        self.program.techniques.push(technique);
        Ok(())
    }

    /// A group, a technique or a pass.
    fn technique(&mut self, stated: &syntax::Technique) -> Result<Technique> {
        let annotations = self.annotations(stated.annotations);
        let annotations = self.reported(annotations).unwrap_or_default();
        let states = self.states(stated.states)?;
        let mut children = Vec::new();
        let mut names = foldhash::HashSet::default();
        for child in &self.syntax[stated.children] {
            let Name { symbol, at } = child.name;
            if symbol != Symbol::NONE && !names.insert(symbol) {
                self.note(fault!(at, Redefinition, "redefinition of '{}'", self.name(symbol)));
            }
            children.push(self.technique(child)?);
        }
        Ok(Technique {
            keyword: stated.keyword,
            name: stated.name.symbol,
            annotations,
            children,
            states,
        })
    }

    /// The state blocks or shaders that an object starts with, with or without `=` before them.
    pub(super) fn effect_initializer(
        &mut self,
        id: VariableId,
        value: Operand,
        is_assigned: bool,
    ) -> Result<()> {
        let syntax = self.syntax;
        let (items, is_list) = match syntax[value].kind {
            ExpressionKind::Braces(items) => (&syntax[items], true),
            _ => (std::slice::from_ref(&value), false),
        };
        let mut decorations = self.program[id].decorations.take().unwrap_or_default();
        for &item in items {
            if let ExpressionKind::StateBlock(states) = syntax[item].kind {
                decorations.states.push(self.states(states)?);
                continue;
            }
            let shader = self.expression(item)?;
            require!(
                self.ty(shader) == Type::Null || is_list,
                syntax[item].at,
                NotLiteral,
                "the initial value of a shader must be a literal expression"
            );
            decorations.values.push(item);
        }
        self.program[id].decorations = Some(decorations);

        let Variable { name, at, mut ty, .. } = self.program[id];
        if let Some(open) = self.program.types.array(ty).filter(|array| array.length == 0) {
            ty = self.program.types.array_of(open.element, items.len() as u32);
            self.program[id].ty = ty;
        }
        let is_one_range =
            self.dialect.has_resource_ranges && self.program.types.innermost_object(ty).is_some();
        let fits = !is_assigned && !is_list
            || self.program.types.components(ty) == items.len()
            || is_one_range && items.len() == 1;
        require!(fits, at, Conversion, "'{}': initializer does not match type", self.name(name));
        Ok(())
    }

    fn states(&mut self, stated: List<syntax::State>) -> Result<Vec<State>> {
        let was_in_state = std::mem::replace(&mut self.around.is_in_state, true);
        let mut states = Vec::new();
        for state in &self.syntax[stated] {
            self.recovering(|checker| {
                states.push(checker.state(state)?);
                Ok(())
            })?;
        }
        self.around.is_in_state = was_in_state;
        Ok(states)
    }

    fn state(&mut self, stated: &syntax::State) -> Result<State> {
        let Name { symbol: name, at } = stated.name;
        let values = self.syntax[stated.values].to_vec();
        for &value in &values {
            self.state_value(value)?;
        }
        if stated.is_call {
            let text = self.name(name);
            let Some(&(_, fewest, most)) = PASS_FUNCTIONS.iter().find(|known| known.0 == text)
            else {
                fail!(at, Syntax, "unrecognized FX function call ({text})")
            };
            require!(
                (fewest..=most).contains(&values.len()),
                at,
                Syntax,
                "parameter count mismatch ({text})"
            );
        }
        Ok(State { name, at, index: stated.index, is_call: stated.is_call, values })
    }

    /// Checks a value, in which each name that is not declared counts as an integer.
    fn state_value(&mut self, value: Operand) -> Result<()> {
        match self.syntax[value].kind {
            ExpressionKind::Words => Ok(()),
            ExpressionKind::Braces(values) => {
                self.syntax[values].iter().try_for_each(|&value| self.state_value(value))
            }
            ExpressionKind::Angled(inner) => self.expression(inner).map(drop),
            _ => self.expression(value).map(drop),
        }
    }

    /// What stands for a shader or a state block until an effect compiles it.
    fn object_literal(&mut self, at: At) -> Result<ExpressionId> {
        require!(
            !self.is_in_function() || self.around.is_in_state,
            at,
            ObjectLiteralInFunction,
            "object literals are not allowed inside functions"
        );
        Ok(self.node(Node::Null, Type::Null, at, &[]))
    }

    /// A shader or a state block within an expression.
    pub(super) fn effect_literal(&mut self, stated: &syntax::Expression) -> Result<ExpressionId> {
        let literal = self.object_literal(stated.at)?;
        match stated.kind {
            ExpressionKind::StateBlock(states) => drop(self.states(states)?),
            ExpressionKind::Compile(profile, call) => self.check_compilation(profile, call)?,
            _ => {}
        }
        Ok(literal)
    }

    /// A call of a function that [`is_shader_function`].
    pub(super) fn shader_function(
        &mut self,
        name: Name,
        arguments: &[Operand],
    ) -> Result<ExpressionId> {
        let literal = self.object_literal(name.at)?;
        let text = self.name(name.symbol);
        if let ("CompileShader", &[profile, call]) = (text, arguments) {
            self.check_compilation(self.profile_token(profile)?, call)?;
            return Ok(literal);
        }
        for &argument in arguments {
            self.expression(argument)?;
        }
        let fits = matches!(
            (text, arguments.len()),
            ("BindInterfaces", 1..) | ("ConstructGSWithSO", 2 | 6)
        );
        require!(fits, name.at, Syntax, "parameter count mismatch ({text})");
        Ok(literal)
    }

    /// The first argument of `CompileShader`.
    pub(super) fn profile_token(&self, argument: Operand) -> Result<At> {
        let stated = &self.syntax[argument];
        if let ExpressionKind::Name(_) = stated.kind {
            Ok(stated.at)
        } else {
            Err(self.unexpected(stated.at))
        }
    }

    pub(super) fn compiled_call(&mut self, call: Operand) -> Result<CompiledCall> {
        let ExpressionKind::Call(called, arguments) = self.syntax[call].kind else {
            return Err(self.unexpected(self.syntax[call].span.end));
        };
        let (name, meaning) = self.look_up(&self.syntax[called])?;
        let Some(Meaning::Function(latest)) = meaning else { return Err(self.undeclared(name)) };
        let mark = self.push_arguments(arguments)?;
        Ok(CompiledCall { name, latest, arguments: self.operands.split_off(mark) })
    }

    fn check_compilation(&mut self, profile: At, call: Operand) -> Result<()> {
        let target = self.text(profile);
        let is_known = target.parse::<Profile>().is_ok_and(|it| it.model.major < 6)
            || matches!(target, "tx_1_0" | "vs_1_0" | "ps_1_0");
        require!(is_known, profile, UnknownTarget, "unsupported compiler target '{target}'");
        let CompiledCall { name, latest, arguments } = self.compiled_call(call)?;
        let count = arguments.len();
        let program = &*self.program;
        let takes_count = |id: FunctionId| {
            let parameters = program[id].parameters.iter().map(|&it| &program[it]);
            let uniforms = parameters.filter(|it| it.modifiers.contains(Modifiers::UNIFORM));
            let needed = uniforms.clone().filter(|it| it.initializer.is_none()).count();
            (needed..=uniforms.count()).contains(&count)
        };
        if program.overloads(Some(latest)).any(takes_count) {
            return Ok(());
        }
        let text = self.name(name.symbol);
        let fault = fault!(name.at, NoOverload, "'{text}': no matching {count} parameter function");
        Err(self.unless_doubted(name.symbol, fault))
    }
}
