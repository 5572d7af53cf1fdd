//! The methods of textures, buffers and streams.

use super::place::{Place, Root};
use super::texture::Arguments;
use super::{Lower, Parts};
use crate::fault::{At, Result, require};
use crate::method::{Argument, Does, Method};
use crate::object::Role;
use crate::tree::ExpressionId;
use crate::types::{Base, Numeric, Object, Type};
use dxshift_interface::ResourceKind;
use dxshift_ir::{Combine, Flags, Inst, Lane, Op, Scalar, Value};
use smallvec::SmallVec;

const WORD: dxshift_ir::Type = dxshift_ir::Type::I32;

impl Lower<'_> {
    #[inline(never)]
    pub(super) fn method(
        &mut self,
        method: &Method,
        operands: &[ExpressionId],
        ty: Type,
        at: At,
    ) -> Result<Parts> {
        let Some(object) = self.types.object(self.program[operands[0]].ty) else {
            return Ok(Parts::new());
        };
        let receiver = self.expression(operands[0])?[0];
        let mut arguments = Arguments::new();
        let mut outputs = SmallVec::<[ExpressionId; 4]>::new();
        for (argument, &operand) in method
            .arguments(object.kind, operands.len() - 1)
            .into_iter()
            .flatten()
            .zip(&operands[1..])
        {
            match argument {
                Argument::Status | Argument::Original | Argument::Size => outputs.push(operand),
                _ => arguments.push((
                    argument,
                    self.expression(operand)?,
                    self.numeric(operand).base,
                )),
            }
        }
        self.locate(at, Base::Int);
        require!(
            !self.is_legacy() || !matches!(method.does, Does::Length),
            at,
            LengthInProfile,
            "{} has no Length",
            self.profile
        );
        self.require_model(method.since, method.name)?;
        if let Some(result) = ty.numeric().filter(|_| receiver == Lane::UNDEFINED) {
            return Ok(smallvec::smallvec![self.poison(result.base); result.count()]);
        }

        let (parts, results) =
            self.carry_out(method.does, (receiver, object), &arguments, outputs.len(), ty)?;
        for (target, lane) in outputs.into_iter().zip(results) {
            self.assign(target, Parts::from_slice(&[lane]), Base::Uint.into())?;
        }
        Ok(parts)
    }

    /// Gives the result, and an unsigned number for each of the `outputs`.
    fn carry_out(
        &mut self,
        does: Does,
        (receiver, object): (Lane, Object),
        arguments: &Arguments,
        outputs: usize,
        ty: Type,
    ) -> Result<(Parts, Parts)> {
        let sparse = if outputs > 0 { Flags::SPARSE } else { Flags::empty() };
        let (handle, none) = match does {
            Does::Access(op, channel) => {
                let (parts, is_resident) =
                    self.access(receiver, op, channel, arguments, sparse, ty)?;
                return Ok((parts, self.status(is_resident)));
            }
            Does::Append | Does::Restart if matches!(object.kind.role, Role::Stream(_)) => {
                return self
                    .emit_vertex(receiver, arguments.first().map(|vertex| &vertex.1[..]))
                    .map(|()| Default::default());
            }
            _ => (self.handle(receiver)?, Parts::new()),
        };
        let numbers = arguments.iter().filter(|argument| argument.0 != Argument::Element);
        let values: SmallVec<[Value; 4]> =
            numbers.map(|(_, parts, base)| self.vector(parts, *base)).collect();
        let element = |element| Place::new(Root::Buffer { handle, element }, object.element, None);
        let raw = |ty| Place {
            dynamic: values[0],
            ..Place::new(Root::Buffer { handle, element: Value::NONE }, ty, None)
        };
        Ok(match does {
            Does::Measure => (none, self.measure(handle, values.first().copied(), outputs)),
            Does::Length => {
                let mut size = self.measure(handle, None, 0);
                size.truncate(self.types.components(ty));
                (size, none)
            }
            Does::SamplePosition => {
                let position = self.b.emit(Inst::new(
                    Op::SamplePosition,
                    Scalar::F32.times(2),
                    [handle, values[0]],
                ));
                (self.parts(position), none)
            }
            Does::LoadBuffer => {
                let place = if object.element == Type::Void { raw(ty) } else { element(values[0]) };
                let mut accesses = Vec::new();
                let parts = self.load_flagged(place, sparse, &mut accesses)?;
                let always = self.b.boolean(true);
                let is_resident = accesses.into_iter().fold(always, |all, access| {
                    let own =
                        self.b.emit(Inst::new(Op::IsResident, dxshift_ir::Type::BOOL, [access]));
                    self.b.binary(Op::And, own, all)
                });
                (parts, self.status(is_resident))
            }
            Does::StoreBuffer => {
                let words = &arguments[1].1;
                self.store(raw(Numeric::lanes(Base::Uint, words.len()).into()), words)
                    .map(|()| Default::default())?
            }
            Does::Atomic(combine) => {
                let combine = super::system::with_sign(combine, arguments[1].2);
                let comparand = values.get(2).map(|_| values[1]);
                let old = self.atomic(
                    Op::AtomicBuffer,
                    combine,
                    &[
                        handle,
                        Value::NONE,
                        values[0],
                        values[values.len() - 1],
                        comparand.unwrap_or_default(),
                    ],
                );
                (none, self.parts(old))
            }
            Does::Count(op) => {
                let count = self.count(op, handle)?;
                (self.parts(count), none)
            }
            Does::Consume => {
                let index = self.count(Op::DecrementCounter, handle)?;
                (self.load(element(index))?, none)
            }
            _ => {
                let index = self.count(Op::IncrementCounter, handle)?;
                self.store(element(index), &arguments[0].1).map(|()| Default::default())?
            }
        })
    }

    fn status(&mut self, is_resident: Value) -> Parts {
        let mask = self.b.reinterpret(is_resident, Scalar::I32);
        self.parts(mask)
    }

    fn count(&mut self, op: Op, handle: Value) -> Result<Value> {
        let resource = self.b.code()[handle].resource();
        let agrees = !self.b.is_reachable()
            || *self.t.resources.counters.entry(resource).or_insert(op) == op;
        require!(
            agrees,
            self.at,
            CounterDirections,
            "a buffer may increment or decrement its counter, but not both"
        );
        self.b.module.interface.resources[resource].counter |= self.b.is_reachable();
        Ok(self.b.emit(Inst::new(op, WORD, [handle])))
    }

    pub(super) fn atomic(&mut self, op: Op, combine: Combine, operands: &[Value]) -> Value {
        let inst = self.b.with_operands(Inst::new(op, WORD, []).with_atomic(combine), operands);
        self.b.emit(inst)
    }

    /// What `GetDimensions` gives.
    fn measure(&mut self, handle: Value, level: Option<Value>, outputs: usize) -> Parts {
        let resource = self.b.resource(handle);
        let kind = resource.kind;
        let stride = resource.size;
        let has_levels = resource.kind.has_levels() && !resource.is_writable();
        if kind.has_bytes() {
            let words = self.b.emit(Inst::new(Op::BufferWords, WORD, [handle]));
            let stride_value = self.b.uint(stride);
            let size = match kind {
                ResourceKind::RawBuffer => self.b.binary_bits(Op::Shl, words, 2),
                _ => self.b.binary_bits(Op::UDiv, words, (stride / 4).max(1).into()),
            };
            return [size, stride_value].into_iter().map(|value| self.b.lane(value, 0)).collect();
        }
        let ty = Scalar::I32.times(kind.size_lanes());
        let size = match level {
            Some(level) => {
                Inst::new(Op::TextureSize, ty, [handle, level]).with_flags(Flags::GUARDED)
            }
            None if has_levels => Inst::new(Op::TextureSize, ty, [handle, self.b.uint(0)]),
            None => Inst::new(Op::TextureSize, ty, [handle]),
        };
        let size = self.b.emit(size);
        let mut parts = self.parts(size);
        if outputs > parts.len() {
            let count = match self.b.resource(handle).samples {
                _ if has_levels => self.b.emit(Inst::new(Op::TextureLevels, WORD, [handle])),
                0 => self.b.emit(Inst::new(Op::TextureSamples, WORD, [handle])),
                // FXC believes the declaration.
                stated => self.b.uint(stated),
            };
            parts.push(self.b.lane(count, 0));
        }
        parts
    }
}
