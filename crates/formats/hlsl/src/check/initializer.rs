//! The initial values of variables.

use super::Checker;
use crate::fault::{Result, fail, require};
use crate::object::Role;
use crate::syntax::{ExpressionKind, Initializer, Operand};
use crate::tree::{Event, ExpressionId, Node, Storage, Variable, VariableId};
use crate::types::Type;

impl Checker<'_> {
    #[inline]
    pub(super) fn initialize(&mut self, id: VariableId, initializer: Initializer) -> Result<()> {
        let Variable { at, ty, .. } = self.program[id];
        match initializer {
            Initializer::States(blocks) => self.effect_initializer(id, blocks, false),
            Initializer::Value(value) if self.is_effect_value(value, ty) => {
                require!(
                    !self.is_in_function(),
                    at,
                    ObjectLiteralInFunction,
                    "object literals are not allowed inside functions"
                );
                self.effect_initializer(id, value, true)
            }
            Initializer::Value(value) => self.initial_value(id, value),
        }
    }

    /// Looks for errors in the value of a variable that could not be declared.
    pub(super) fn check_unused_initializer(&mut self, initializer: Option<Initializer>) {
        if let Some(Initializer::Value(value)) = initializer {
            let mark = self.operands.len();
            // Its errors have been reported.
            _ = self.push_values(value);
            self.operands.truncate(mark);
        }
    }

    /// Whether an initial value is one that only an effect can use.
    #[inline]
    fn is_effect_value(&self, mut value: Operand, ty: Type) -> bool {
        match self.program.types.innermost_object(ty).map(|object| object.kind.role) {
            Some(Role::Sampler(_) | Role::ComparisonSampler) => {
                while let ExpressionKind::Braces(values) = self.syntax[value].kind
                    && let Some(&first) = self.syntax[values].first()
                {
                    value = first;
                }
                matches!(self.syntax[value].kind, ExpressionKind::StateBlock(_))
            }
            Some(Role::Effect) => !self.is_in_function(),
            _ => false,
        }
    }

    /// An array without a length gets that of its value.
    pub(super) fn initial_value(&mut self, id: VariableId, value: Operand) -> Result<()> {
        let value = match self.syntax[value].kind {
            ExpressionKind::Braces(_) => self.listed_value(id, value)?,
            ExpressionKind::StateBlock(_) => {
                let Variable { name, at, .. } = self.program[id];
                fail!(at, Conversion, "'{}': only a sampler takes a sampler_state", self.name(name))
            }
            _ => self.single_value(id, value)?,
        };
        self.program[id].initializer = Some(value);
        if self.program[id].storage == Storage::Local {
            self.program.events.push(Event::Write(id));
        }
        Ok(())
    }

    #[inline]
    fn single_value(&mut self, id: VariableId, value: Operand) -> Result<ExpressionId> {
        let value = self.expression(value)?;
        let Variable { name, at, ty, .. } = self.program[id];
        if let Some(open) = self.program.types.array(ty).filter(|array| array.length == 0) {
            let Some(given) = self.program.types.array(self.ty(value)) else {
                fail!(
                    at,
                    OpenArrayMismatch,
                    "'{}': implicit array type does not match initial value",
                    self.name(name)
                )
            };
            self.program[id].ty = self.program.types.array_of(open.element, given.length);
        }
        self.implicit(value, self.program[id].ty)
    }

    fn listed_value(&mut self, id: VariableId, braces: Operand) -> Result<ExpressionId> {
        let Variable { name, at, mut ty, .. } = self.program[id];
        let name = self.name(name);
        let mark = self.operands.len();
        self.push_values(braces)?;
        self.excuse(self.operand_types(mark).chain([ty]))?;
        let given = self.component_count(mark);
        if let Some(open) = self.program.types.array(ty).filter(|array| array.length == 0) {
            let each = self.program.types.components(open.element).max(1);
            require!(
                given > 0 && given.is_multiple_of(each),
                at,
                OpenArrayMismatch,
                "'{name}': implicit array type does not match initial value"
            );
            let length = (given / each).try_into().unwrap_or(u32::MAX);
            ty = self.program.types.array_of(open.element, length);
            self.check_size(ty, at)?;
        }
        let types = &self.program.types;
        let (element, length) = types.innermost(ty);
        let fits = if types.is_interface(element) {
            self.operands.len() - mark == length as usize
                && self.operand_types(mark).all(|given| self.converts(given, element))
        } else {
            given == types.components(ty) && self.components_convert(ty, mark)
        };
        require!(fits, at, Conversion, "'{name}': initializer does not match type");
        self.program[id].ty = ty;
        Ok(self.node_of_list(Node::Construct, ty, at, mark))
    }

    /// Puts a value on the stack, or all that are between braces. Inner braces mean nothing.
    pub(super) fn push_values(&mut self, value: Operand) -> Result<()> {
        let ExpressionKind::Braces(values) = self.syntax[value].kind else {
            let value = self.expression(value)?;
            self.operands.push(value);
            return Ok(());
        };
        let mut outcome = Ok(());
        for &value in &self.syntax[values] {
            outcome = outcome.and(self.push_values(value));
        }
        outcome
    }

    /// The types of the values on the stack from `mark` on.
    pub(super) fn operand_types(&self, mark: usize) -> impl Iterator<Item = Type> + Clone {
        let program = &*self.program;
        self.operands[mark..].iter().map(move |&value| program[value].ty)
    }

    pub(super) fn component_count(&self, mark: usize) -> usize {
        self.operand_types(mark).map(|ty| self.program.types.components(ty)).sum()
    }
}
