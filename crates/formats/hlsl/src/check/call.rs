//! Calls of the source's own functions, and the choice among overloads.

use super::Checker;
use crate::fault::{At, Result, fail, fault, require};
use crate::intrinsic::Intrinsic;
use crate::syntax::{Modifiers, Name};
use crate::tree::{Event, ExpressionId, FunctionId, Node, VariableId};
use crate::types::{Base, Type};

/// What a conversion does, from the mildest on. Each outweighs any number of those before it.
#[derive(Clone, Copy)]
enum Cost {
    Spread,
    Widen,
    ChangeSign,
    Shorten,
    ShortenAndChangeSign,
    ChangeKind,
    ToSmallFloat,
    Truncate,
}

impl Cost {
    fn weight(self) -> u128 {
        1 << (16 * self as u32)
    }

    fn of_bases(from: Base, to: Base) -> Option<Self> {
        use Base::*;
        Some(match (from, to) {
            _ if from == to => return None,
            (LiteralInt, Int | Uint) | (LiteralFloat, Half | Float | Double) => return None,
            (Min10Float | Min16Float | Half | Float, Float | Double) | (Min10Float, Min16Float) => {
                Self::Widen
            }
            (Min12Int | Min16Int, Min16Int | Int) | (Min16Uint, Uint) => Self::Widen,
            (Int, Uint) | (Uint | Min16Uint, Int) => Self::ChangeSign,
            (Int, Min16Uint) => Self::ShortenAndChangeSign,
            (_, Bool) if from.is_integer() => Self::Shorten,
            (Int | Uint | Min16Uint, _) if to.is_integer() => Self::Shorten,
            (Min16Int, Min12Int) => Self::Shorten,
            (LiteralInt, _) => Self::ChangeKind,
            (LiteralFloat, Min10Float | Min16Float) => Self::ToSmallFloat,
            (_, Half) if from < Half => Self::ToSmallFloat,
            _ => Self::ChangeKind,
        })
    }
}

impl Checker<'_> {
    fn conversion_cost(&self, from: Type, to: Type) -> Option<u128> {
        self.converts(from, to).then(|| match (from, to) {
            (Type::Numeric(from), Type::Numeric(to)) => {
                let shape = match from.count().cmp(&to.count()) {
                    std::cmp::Ordering::Less => Cost::Spread.weight(),
                    std::cmp::Ordering::Equal => 0,
                    std::cmp::Ordering::Greater => Cost::Truncate.weight(),
                };
                shape + Cost::of_bases(from.base, to.base).map_or(0, Cost::weight)
            }
            _ => u128::from(!self.program.types.same(from, to)) * Cost::ChangeKind.weight(),
        })
    }

    fn stated_parameters(&self, id: FunctionId) -> &[VariableId] {
        self.program[id].stated_parameters()
    }

    fn call_cost(&self, id: FunctionId, arguments: &[ExpressionId]) -> Option<u128> {
        let (given, omitted) = self.stated_parameters(id).split_at_checked(arguments.len())?;
        if omitted.first().is_some_and(|&parameter| self.program[parameter].initializer.is_none()) {
            return None;
        }
        given.iter().zip(arguments).try_fold(0, |total, (&parameter, &argument)| {
            let parameter = &self.program[parameter];
            let argument = self.ty(argument);
            let types = &self.program.types;
            if parameter.modifiers.contains(Modifiers::OUT)
                && types.components(argument) != types.components(parameter.ty)
            {
                return None;
            }
            let cost = |direction, from, to| {
                if parameter.modifiers.contains(direction) {
                    self.conversion_cost(from, to)
                } else {
                    Some(0)
                }
            };
            Some(
                total
                    + cost(Modifiers::IN, argument, parameter.ty)?
                    + cost(Modifiers::OUT, parameter.ty, argument)?,
            )
        })
    }

    /// The overload that fits the arguments best, and whether another fits as well.
    fn best_overload(
        &self,
        latest: FunctionId,
        arguments: &[ExpressionId],
    ) -> Option<(FunctionId, bool)> {
        let mut best = None::<(u128, FunctionId)>;
        let mut is_tied = false;
        for id in self.program.overloads(Some(latest)) {
            let Some(cost) = self.call_cost(id, arguments) else { continue };
            match best {
                // A method hides the one of its base that has the same parameters.
                Some((least, other)) if cost == least => {
                    is_tied |= !self
                        .program
                        .same_parameters(self.stated_parameters(id), self.stated_parameters(other));
                }
                Some((least, _)) if cost > least => {}
                _ => {
                    best = Some((cost, id));
                    is_tied = false;
                }
            }
        }
        best.map(|(_, id)| (id, is_tied))
    }

    /// Calls a function, or a method of `object`, with the arguments on the stack from `mark` on.
    pub(super) fn call(
        &mut self,
        latest: FunctionId,
        object: Option<ExpressionId>,
        mark: usize,
        name: Name,
    ) -> Result<ExpressionId> {
        let text = self.name(name.symbol);
        let fault = match self.best_overload(latest, &self.operands[mark..]) {
            Some((id, false)) => return self.bind_call(id, object, mark, name.at),
            Some((_, true)) => fault!(name.at, AmbiguousCall, "'{text}': ambiguous function call"),
            // The source's functions come before the intrinsics of their name.
            None if object.is_none()
                && let Some(overloads) = Intrinsic::named(text) =>
            {
                return self.intrinsic(overloads, mark, name);
            }
            None => {
                let count = self.operands.len() - mark;
                fault!(name.at, NoOverload, "'{text}': no matching {count} parameter function")
            }
        };
        self.excuse(self.operand_types(mark))?;
        Err(self.unless_doubted(name.symbol, fault))
    }

    fn bind_call(
        &mut self,
        id: FunctionId,
        object: Option<ExpressionId>,
        mark: usize,
        at: At,
    ) -> Result<ExpressionId> {
        for index in 0..self.stated_parameters(id).len() {
            let parameter = &self.program[self.stated_parameters(id)[index]];
            let ty = parameter.ty;
            let is_output = parameter.modifiers.contains(Modifiers::OUT);
            let is_stream = self
                .program
                .types
                .object(ty)
                .is_some_and(|it| matches!(it.kind.role, crate::object::Role::Stream(_)));
            match self.operands.get(mark + index).copied() {
                None => self.operands.extend(parameter.initializer),
                Some(_) if is_stream => {}
                Some(_) if is_output => self.bind_output(mark + index)?,
                Some(argument) => self.operands[mark + index] = self.implicit(argument, ty)?,
            }
        }
        if self.program[id].is_method {
            let Some(object) = object.or_else(|| self.this().map(|this| self.reference(this, at)))
            else {
                fail!(at, Undeclared, "the method '{}' needs an object", self.text(at))
            };
            let owner = self.program[self.program[id].parameters[0]].ty;
            let is_own =
                self.ty(object) == owner || self.program.types.derives(self.ty(object), owner);
            require!(
                is_own,
                at,
                Undeclared,
                "the method '{}' belongs to another class",
                self.text(at)
            );
            self.note_possible_write(object);
            self.operands.insert(mark, object);
        } else if object.is_some() {
            fail!(
                at,
                StaticMethod,
                "'{}': static methods cannot be called on objects",
                self.text(at)
            );
        }
        self.program.events.push(Event::Call(id));
        Ok(self.node_of_list(|list| Node::Call(id, list), self.program[id].result, at, mark))
    }

    /// Takes an argument on the stack as an output. A cast of its numbers is undone after the call.
    pub(super) fn bind_output(&mut self, index: usize) -> Result<()> {
        let argument = self.operands[index];
        self.program[argument].writes = true;
        self.write_to(self.program.recast_numbers(argument).unwrap_or(argument))
    }

    /// A method may write to its object, which it takes by reference.
    fn note_possible_write(&mut self, mut part: ExpressionId) {
        self.program[part].writes = true;
        while let Node::Field(base, _) | Node::Index(base, _) | Node::Convert(base) =
            self.program[part].node
        {
            part = base;
        }
        if let Node::Variable(id) = self.program[part].node
            && self.program[id].storage != crate::tree::Storage::Uniform
        {
            self.program[id].is_written = true;
            self.program.events.push(Event::Write(id));
        }
    }
}
