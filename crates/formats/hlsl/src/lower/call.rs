//! Calls, which are inlined.

use super::place::{Access, Place, Root};
use super::precision::{Exactness, computes_in_own_type};
use super::statement::Tail;
use super::{Lower, Parts};
use crate::fault::{At, Result, fail, require};
use crate::intrinsic::{Does, Intrinsic, Slot};
use crate::syntax::Modifiers;
use crate::tree::{Action, ExpressionId, FunctionId, Node, Storage, VariableId};
use crate::types::{Base, Numeric, Type};
use dxshift_ir::{EarlyReturn, Label, Lane, Scalar, Value, Variable};
use smallvec::SmallVec;

/// The function that is being inlined, and what lasts for a whole attempt.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    /// Where its result goes.
    pub result: Option<Place>,
    /// Unless it plainly returns on every path: a variable, and the value that a `return` gives it.
    pub has_returned: Option<(Variable, Lane)>,
    /// The `return`s and `discard`s so far.
    pub escapes: usize,
    /// The loops so far that are not unrolled.
    pub rolled_loops: usize,
    /// The branches around the current code whose conditions are not constant.
    pub conditions: usize,
    /// The exit of the unrolled loop whose end is not known, and the branches around its body.
    pub open_ended: Option<(Label, usize)>,
    /// Whether an index has run past its array inside a branch of that loop.
    pub has_overrun: bool,
    /// Whether there is a gradient in a loop that is not unrolled.
    pub has_looped_gradient: bool,
    /// Whether `ddx` or `ddy` may be computed where neighbouring pixels do not.
    pub has_branched_gradient: bool,
    /// Whether the current code is the condition of a loop that is not unrolled.
    pub is_in_loop_test: bool,
    /// Whether code may have been left early.
    pub has_jumped: bool,
    /// What the `precise` declarations so far ask for.
    pub exactness: Exactness,
    /// The marks at the start of the attempt.
    pub marks: usize,
}

/// The arguments of a function of the source, once all have been evaluated.
pub(super) struct Arguments<'a> {
    expressions: &'a [ExpressionId],
    pub sources: SmallVec<[Place; 4]>,
    /// What each held when its turn came, if a later one may have changed that.
    copies: SmallVec<[Option<Place>; 4]>,
}

/// A call of an intrinsic.
pub(crate) struct Call<'a> {
    pub name: &'static str,
    pub arguments: &'a [ExpressionId],
    /// The type and the lanes of each argument. An output has no lanes.
    pub types: SmallVec<[Numeric; 4]>,
    pub parts: SmallVec<[Parts; 4]>,
    pub result: Numeric,
}

impl Call<'_> {
    /// A scalar or vector argument as one value.
    pub fn value(&self, lower: &mut Lower, index: usize) -> Value {
        lower.operand(&self.parts[index], self.types[index].base)
    }
}

impl Lower<'_> {
    #[inline(never)]
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        arguments: &[ExpressionId],
        ty: Type,
        at: At,
    ) -> Result<Parts> {
        let result = ty.numeric().unwrap_or(Numeric::scalar(Base::Int));
        let types = arguments.iter().map(|&argument| self.numeric(argument)).collect();
        let mut call =
            Call { name: intrinsic.name, arguments, types, parts: SmallVec::new(), result };
        for (slot, &argument) in intrinsic.parameters.iter().zip(arguments) {
            let is_output =
                matches!(slot, Slot::Output(_) | Slot::FixedOutput(..) | Slot::Destination);
            call.parts.push(if is_output { Parts::new() } else { self.expression(argument)? });
        }
        let base = call.types.first().map_or(Base::Int, |first| first.base);
        self.locate(at, base);
        if !call.parts.iter().flatten().all(|&lane| self.bits(lane).is_some())
            || call.parts.is_empty()
        {
            self.require_model(intrinsic.since, intrinsic.name)?;
        }
        let operands: SmallVec<[&[_]; 4]> = call.parts.iter().map(|parts| &parts[..]).collect();
        let is_plain =
            base.min_precision().is_some() && computes_in_own_type(intrinsic, base, result.base);
        self.computing_in(if is_plain { base } else { Base::Float }, |lower| match intrinsic.does {
            Does::Op(op) => lower.lanewise(result, &operands, &mut |lower, [value, ..]| {
                Ok(lower.b.unary(op, value))
            }),
            Does::Lanes(compute) => {
                lower.lanewise(result, &operands, &mut |lower, values| compute(lower, base, values))
            }
            Does::Whole(compute) => compute(lower, &call),
        })
    }

    #[inline(never)]
    pub(super) fn call(
        &mut self,
        id: FunctionId,
        arguments: &[ExpressionId],
        at: At,
    ) -> Result<Parts> {
        let variables = self.b.variable_mark();
        let values = self.t.values.len();
        // All arguments come before any parameter, because they may call the same function.
        let mut sources = SmallVec::<[Place; 4]>::new();
        let mut copies = SmallVec::<[Option<Place>; 4]>::new();

        for (index, (&parameter, &argument)) in
            self.program[id].parameters.iter().zip(arguments).enumerate()
        {
            let is_object = index == 0 && self.program[id].is_method;
            let place = self.argument(parameter, argument, is_object)?;
            let may_change =
                !is_object && self.may_be_changed(parameter, place, &arguments[index + 1..]);
            copies.push(if may_change { Some(self.copy_of(place, parameter)?) } else { None });
            sources.push(place);
        }
        self.at = at;
        let arguments = Arguments { expressions: arguments, sources, copies };
        let function = &self.program[id];
        let is_abstract =
            function.is_method && self.types.is_interface(self.program[function.parameters[0]].ty);
        let result = if !is_abstract {
            self.invoke(id, &arguments, at)?
        } else if self.types.is_interface(arguments.sources[0].ty) {
            self.call_interface(id, arguments, at)?
        } else {
            let own = self.program.implementation(arguments.sources[0].ty, id).unwrap_or(id);
            self.invoke(own, &arguments, at)?
        };
        self.b.release(variables);
        self.t.values.truncate(values);
        Ok(result)
    }

    /// Passes the arguments, inlines a function, and stores its outputs.
    #[inline]
    pub(super) fn invoke(
        &mut self,
        id: FunctionId,
        arguments: &Arguments,
        at: At,
    ) -> Result<Parts> {
        let Arguments { expressions, sources, copies } = arguments;
        let function = &self.program[id];
        for (index, (&parameter, &source)) in function.parameters.iter().zip(sources).enumerate() {
            let is_object = index == 0 && function.is_method;
            match copies[index] {
                Some(copy) => self.pass(parameter, copy, false)?,
                None => self.pass(
                    parameter,
                    source,
                    is_object || self.can_work_in_place(parameter, source, sources),
                )?,
            }
        }
        let result = self.inline(id, at)?;
        for (index, (&parameter, &argument)) in
            function.parameters.iter().zip(*expressions).enumerate()
        {
            let mut source = sources[index];
            if !self.is_output(parameter)
                || copies[index].is_none() && self.can_work_in_place(parameter, source, sources)
            {
                continue;
            }
            let parts = self.variable(parameter).and_then(|place| self.load(place))?;
            let declared = &self.program[parameter];
            // FXC does not follow the elements of an array.
            let is_written = declared.modifiers.contains(Modifiers::IN)
                || self.types.array(declared.ty).is_some()
                || !parts.contains(&Lane::UNDEFINED);
            let name = self.name(declared.name);
            require!(
                is_written || !self.b.is_reachable(),
                declared.at,
                UnwrittenParameter,
                "the output parameter '{name}' is not completely initialized"
            );
            if self.has_computed_index(argument) {
                source = self.output_place(argument)?;
            }
            self.store_output(source, argument, parts, self.program[parameter].ty)?;
        }
        Ok(result)
    }

    pub(super) fn is_output(&self, parameter: VariableId) -> bool {
        let parameter = &self.program[parameter];
        let is_stream = self
            .types
            .object(parameter.ty)
            .is_some_and(|it| matches!(it.kind.role, crate::object::Role::Stream(_)));
        parameter.modifiers.contains(Modifiers::OUT) && !is_stream
    }

    /// Whether an `inout` array or struct need not be copied in and out, as the function has no
    /// other way to reach it.
    fn can_work_in_place(&self, parameter: VariableId, source: Place, all: &[Place]) -> bool {
        let declared = &self.program[parameter];
        let is_plain = declared.modifiers.contains(Modifiers::IN | Modifiers::OUT)
            && !declared.modifiers.contains(Modifiers::PRECISE)
            && declared.ty.numeric().is_none();
        let is_local = |owner: VariableId| {
            matches!(self.program[owner].storage, Storage::Local | Storage::Parameter)
        };
        is_plain
            && self.types.same(source.ty, declared.ty)
            && matches!(source.root, Root::Variables(_) | Root::Memory(_))
            && source.owner.is_some_and(is_local)
            && all.iter().filter(|other| other.owner == source.owner).count() == 1
    }

    /// FXC finds the place of an output after the call, and that of an `inout` before it too. That
    /// can make a difference only with such an index.
    fn has_computed_index(&self, mut argument: ExpressionId) -> bool {
        loop {
            argument = match self.program[argument].node {
                Node::Index(_, index) if !self.program[index].is_constant => return true,
                Node::Index(base, _)
                | Node::Field(base, _)
                | Node::Swizzle(base, _)
                | Node::Convert(base) => base,
                _ => return false,
            };
        }
    }

    /// Where an argument is, or a copy of it if the call may change that.
    fn argument(
        &mut self,
        parameter: VariableId,
        argument: ExpressionId,
        is_object: bool,
    ) -> Result<Place> {
        if self.is_output(parameter) {
            let declared = &self.program[parameter];
            if !self.has_computed_index(argument) {
                return self.output_place(argument);
            } else if !declared.modifiers.contains(Modifiers::IN) {
                return Ok(Place::new(Root::Nowhere, declared.ty, None));
            }
            let place = self.output_place(argument)?;
            return self.copy_of(place, parameter);
        }
        let is_changed = is_object && self.program[parameter].is_written;
        let place = self.place(argument, if is_changed { Access::Write } else { Access::Read })?;
        let is_local = place.owner.is_some_and(|owner| {
            let owner = &self.program[owner];
            matches!(owner.storage, Storage::Local | Storage::Parameter)
                && self.types.array(place.ty).is_some()
        });
        let is_stable = matches!(
            place.root,
            Root::Values(_)
                | Root::Constants(_)
                | Root::Uniform
                | Root::View(_)
                | Root::Instance { .. }
                | Root::Vertices { .. }
        );
        if is_object || is_stable || is_local || self.types.is_interface(self.program[parameter].ty)
        {
            return Ok(place);
        }
        self.copy_of(place, parameter)
    }

    fn copy_of(&mut self, place: Place, parameter: VariableId) -> Result<Place> {
        self.load(place).map(|parts| self.hold(&parts, place.ty, Some(parameter)))
    }

    /// Whether evaluating the `later` arguments may change what a parameter reads from `place`.
    fn may_be_changed(&self, parameter: VariableId, place: Place, later: &[ExpressionId]) -> bool {
        let declared = &self.program[parameter];
        let is_mutable =
            matches!(place.root, Root::Variables(_) | Root::Memory(_) | Root::Buffer { .. });
        if !is_mutable
            || !declared.modifiers.contains(Modifiers::IN)
            || self.types.is_interface(declared.ty)
        {
            return false;
        }
        let is_local = place.owner.is_some_and(|owner| {
            matches!(self.program[owner].storage, Storage::Local | Storage::Parameter)
        });
        // Any call may change what is not local. A bare variable is written only after this one.
        let acts = |&argument: &ExpressionId| {
            let argument = &self.program[argument];
            !matches!(argument.node, Node::Variable(_) | Node::Literal(_))
                && (argument.writes || !is_local)
        };
        later.iter().any(acts)
    }

    /// Gives a parameter its place. `by_reference` asks that it be the argument itself.
    pub(super) fn pass(
        &mut self,
        parameter: VariableId,
        source: Place,
        by_reference: bool,
    ) -> Result<()> {
        let declared = &self.program[parameter];
        self.note_precise(declared.modifiers, Exactness::Some);
        let is_variable =
            matches!(source.root, Root::Variables(_) | Root::Memory(_) | Root::Buffer { .. });
        let is_alias = self.keeps_value(parameter) && !self.is_output(parameter)
            || by_reference && is_variable;
        if is_alias && self.has_precise_part(declared.modifiers, declared.ty) {
            let parts = self.load(source)?;
            self.require_exact(declared.modifiers, source.ty, &parts);
        }
        if is_alias || self.types.is_interface(declared.ty) {
            let owner =
                source.owner.or(Some(parameter).filter(|_| matches!(source.root, Root::Values(_))));
            self.bind(parameter, Place { owner, ..source });
            return Ok(());
        }
        let place = self.allocate(parameter)?;
        if !declared.modifiers.contains(Modifiers::IN) {
            return Ok(());
        }
        let parts = self.load(source)?;
        self.convert(parts, source.ty, declared.ty).and_then(|parts| self.store(place, &parts))
    }

    fn return_flag(&mut self) -> (Variable, Lane) {
        let flag = self.b.declare(Scalar::Bool, 1);
        let [no, yes] = [false, true].map(|it| self.b.boolean(it));
        self.b.write_typed(flag, no);
        (flag, Lane::new(yes, 0))
    }

    /// Lowers the body of a function whose parameters have their places.
    pub(super) fn inline(&mut self, id: FunctionId, at: At) -> Result<Parts> {
        let function = &self.program[id];
        let name = self.name(function.name);
        let Some(body) = function.body else {
            fail!(at, Impossible, "function '{name}' is missing its implementation")
        };
        require!(
            !self.b.is_inlining(id.0 as usize),
            at,
            Impossible,
            "'{name}': recursive functions are not allowed"
        );
        self.note_precise(function.modifiers, Exactness::Some);
        let jumps = std::mem::take(&mut self.jumps);
        let only = match self.program[body].action {
            Action::Block { body, .. } => {
                self.program.sequence(body).first().map(|&first| self.program[first].action)
            }
            _ => None,
        };
        let parts = if let Some(Action::Return(Some(value))) = only {
            self.b.begin_call(id.0 as usize, EarlyReturn::EndsShader)?;
            let parts = self.expression(value)?;
            self.b.end_call();
            parts
        } else {
            let result = Place::new(
                Root::Variables(self.temporary(function.result)?),
                function.result,
                None,
            );
            // Nothing follows an entry point without outputs, so it can end anywhere.
            let is_last = self.b.call_depth() == 0
                && matches!(
                    self.profile.stage,
                    dxshift_interface::Stage::Compute | dxshift_interface::Stage::Geometry
                );
            let may_fall_off = function.result != Type::Void && !self.program[body].returns;
            let has_returned = may_fall_off.then(|| self.return_flag());
            let before = self.frame;
            self.frame.has_returned = has_returned;

            let early_return =
                if is_last { EarlyReturn::EndsShader } else { EarlyReturn::ToCaller };
            self.b.begin_call(id.0 as usize, early_return)?;
            self.frame.result = Some(result);
            self.nested(|lower| lower.statement(body, Tail::Function))?;
            self.frame.result = before.result;
            self.frame.has_returned = before.has_returned;
            self.b.end_call();
            // FXC follows a loop further than folding does, and may find that it always returns.
            let is_certain =
                self.frame.rolled_loops == before.rolled_loops && self.b.is_reachable();
            let falls_off = has_returned.is_some_and(|(flag, yes)| self.b.get(flag) != yes);
            require!(
                !(is_certain && falls_off),
                function.at,
                PathWithoutReturn,
                "'{name}': not all control paths return a value"
            );
            self.load(result)?
        };
        self.jumps = jumps;
        self.require_exact(function.modifiers, function.result, &parts);
        Ok(parts)
    }
}
