//! Calls of the source's own functions, and the choice among overloads.

use super::Parser;
use super::scope::Meaning;
use crate::fault::{At, Result, fail, require};
use crate::intrinsic::Intrinsic;
use crate::tree::{Event, ExpressionId, FunctionId, Modifiers, Node, VariableId};
use crate::types::{Base, Type};

/// What a conversion does, from the mildest on. Each outweighs any number of those before it.
#[derive(Clone, Copy)]
enum Cost {
    Spread,
    Widen,
    ChangeSign,
    Shorten,
    ChangeKind,
    ToHalf,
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
            (_, Bool) if from.is_integer() => Self::Shorten,
            (Int | Uint | Min16Uint, _) if to.is_integer() => Self::Shorten,
            (_, Half) if from < Half => Self::ToHalf,
            _ => Self::ChangeKind,
        })
    }
}

impl Parser<'_> {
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

    /// The parameters that arguments stand for.
    fn stated_parameters(&self, id: FunctionId) -> &[VariableId] {
        &self.program[id].parameters[self.program[id].is_method.into()..]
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

    /// Reads the arguments of a function, or of a method of `object`.
    pub(super) fn call(
        &mut self,
        meaning: Meaning,
        object: Option<ExpressionId>,
        at: At,
    ) -> Result<ExpressionId> {
        let mark = self.operands.len();
        let name = self.text(at);
        self.arguments()?;
        let latest = match meaning {
            Meaning::Function(latest) => latest,
            Meaning::Intrinsic(overloads) => return self.intrinsic(overloads, mark, at),
            _ => return Err(self.unexpected()),
        };
        let mut best = None::<(u128, FunctionId)>;
        let mut is_tied = false;
        for id in std::iter::successors(Some(latest), |&id| self.program[id].earlier) {
            let Some(cost) = self.call_cost(id, &self.operands[mark..]) else { continue };
            match best {
                // A method hides the one of its base that has the same parameters.
                Some((least, other)) if cost == least => {
                    is_tied |= !self
                        .program
                        .same_parameters(self.stated_parameters(id), self.stated_parameters(other));
                }
                Some((least, _)) if cost > least => {}
                _ => (best, is_tied) = (Some((cost, id)), false),
            }
        }
        // The source's functions come before the intrinsics of their name.
        if let Some(overloads) =
            (best.is_none() && object.is_none()).then(|| Intrinsic::named(name)).flatten()
        {
            return self.intrinsic(overloads, mark, at);
        }
        let Some((_, id)) = best else {
            fail!(
                at,
                3013,
                "'{name}': no matching {} parameter function",
                self.operands.len() - mark
            )
        };
        require!(!is_tied, at, 3067, "'{name}': ambiguous function call");
        self.bind_call(id, object, mark, at)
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
            let Some(object) = object.or_else(|| self.this.map(|this| self.reference(this, at)))
            else {
                fail!(at, 3004, "the method '{}' needs an object", self.text(at))
            };
            let owner = self.program[self.program[id].parameters[0]].ty;
            let is_own =
                self.ty(object) == owner || self.program.types.derives(self.ty(object), owner);
            require!(is_own, at, 3004, "the method '{}' belongs to another class", self.text(at));
            self.note_possible_write(object);
            self.operands.insert(mark, object);
        }
        self.program.events.push(Event::Call(id));
        Ok(self.node_of_list(|list| Node::Call(id, list), self.program[id].result, at, mark))
    }

    /// Takes an argument on the stack as an output. A cast of its numbers is undone after the call.
    pub(super) fn bind_output(&mut self, index: usize) -> Result<()> {
        let argument = self.operands[index];
        self.write_to(self.program.recast_numbers(argument).unwrap_or(argument))
    }

    /// A method may write to its object, which it takes by reference.
    fn note_possible_write(&mut self, mut part: ExpressionId) {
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
