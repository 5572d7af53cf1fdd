//! Raw and structured buffers, atomics and counters.

use super::{Emit, Instruction, unsupported};
use crate::Opcode;
use dxshift_interface::{ResourceKind, Result, ensure};
use dxshift_ir::{Combine, Effect, Flags, Inst, Op, Scalar, Value, padded};
use dxshift_registers::{Home, Kind, Modifier, Source, Term, Traits, Vector, Words};
use smallvec::SmallVec;

/// The element, if there is one, and the byte offset.
pub(super) type Address = (Option<Term>, Term);

pub(super) fn load_kind(inst: &Inst) -> Kind {
    if inst.effect() == Effect::Mutable { Kind::Load } else { Kind::Pure }
}

impl Emit<'_> {
    pub(super) fn scalar(&mut self, term: Term) -> Source {
        self.s.whole(term.into(), Modifier::empty())
    }

    fn address_sources(&mut self, (element, offset): Address) -> SmallVec<[Source; 3]> {
        element.into_iter().chain([offset]).map(|term| self.scalar(term)).collect()
    }

    /// An address that is this many words further on.
    fn advanced(&mut self, (element, offset): Address, words: usize) -> Address {
        let bytes = 4 * words as u32;
        match offset.bits() {
            _ if words == 0 => (element, offset),
            Some(known) => (element, Term::literal(known.wrapping_add(bytes))),
            None => (element, self.apply_bits(Opcode::IAdd, offset.into(), bytes)[0]),
        }
    }

    pub(super) fn load_words(
        &mut self,
        kind: Kind,
        memory: Home,
        address: Address,
        count: usize,
        sparse: Option<Value>,
    ) -> Vector {
        let mut sources = self.address_sources(address);
        sources.push(Source::lanewise(Vector::register(memory, 0, count)));
        let opcodes = match address.0 {
            Some(_) => [Opcode::LdStructured, Opcode::LdStructuredFeedback],
            None => [Opcode::LdRaw, Opcode::LdRawFeedback],
        };
        self.access(
            Instruction::new(opcodes[usize::from(sparse.is_some())], kind),
            count,
            &sources,
            sparse,
        )
    }

    pub(super) fn store_words(&mut self, memory: Home, address: Address, words: Vector) {
        let mut sources = self.address_sources(address);
        sources.push(Source::lanewise(self.s.gather(words, Modifier::empty())));
        let opcode = if address.0.is_some() { Opcode::StoreStructured } else { Opcode::StoreRaw };
        self.s.push(
            Instruction::new(opcode, Kind::Effect).to(memory, (1 << words.len()) - 1),
            &sources,
        );
    }

    pub(super) fn buffer(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let [handle, element, offset, stored, comparand] = padded(self.function.operands(inst));
        let (memory, resource) = (self.handle(handle), self.resource(handle));
        let is_structured = resource.kind == ResourceKind::StructuredBuffer;
        let address = (is_structured.then(|| self.s.words(element)[0]), self.s.words(offset)[0]);
        let result = match inst.op {
            Op::LoadBuffer => {
                let count = inst.ty.lanes() * inst.ty.scalar().bits() as usize / 32;
                let mut words = Words::new();
                for first in (0..count).step_by(4) {
                    let (address, sparse) = (
                        self.advanced(address, first),
                        inst.flags().contains(Flags::SPARSE).then_some(value),
                    );
                    words.extend_from_slice(&self.load_words(
                        load_kind(inst),
                        memory,
                        address,
                        4.min(count - first),
                        sparse,
                    ));
                }
                self.s.define(value, &words);
                return Ok(());
            }
            Op::StoreBuffer => {
                for (index, words) in Words::from(self.s.words(stored)).chunks(4).enumerate() {
                    let address = self.advanced(address, 4 * index);
                    self.store_words(memory, address, words.into());
                }
                return Ok(());
            }
            Op::AtomicBuffer => {
                let place = Vector::from_fn(1 + usize::from(is_structured), |at| {
                    address.0.filter(|_| at == 0).unwrap_or(address.1)
                });
                self.atomic(inst, memory, place, [comparand, stored])?
            }
            Op::BufferWords => {
                let size = self.buffer_size(handle);
                match is_structured {
                    true => self.product(size, Term::literal(resource.size / 4).into()),
                    false => self.apply_bits(Opcode::UShr, size, 2),
                }
            }
            Op::IncrementCounter | Op::DecrementCounter => {
                let opcode = if inst.op == Op::IncrementCounter {
                    Opcode::ImmAtomicAlloc
                } else {
                    Opcode::ImmAtomicConsume
                };
                self.s.result(
                    Instruction::new(opcode, Kind::Effect),
                    1,
                    &[Source::whole(Term::new(memory, 0).into())],
                )
            }
            _ => return Err(unsupported(inst)),
        };
        self.s.define(value, &result);
        Ok(())
    }

    pub(super) fn buffer_size(&mut self, handle: Value) -> Vector {
        let source = self.channels(handle);
        self.s.result(Instruction::new(Opcode::BufInfo, Kind::Pure), 1, &[source])
    }

    /// Always the form with a result; encoding picks the other if nothing reads that.
    pub(super) fn atomic(
        &mut self,
        inst: &Inst,
        memory: Home,
        place: Vector,
        operands: [Value; 2],
    ) -> Result<Vector> {
        let combine = inst.atomic();
        let is_exchange = matches!(combine, Combine::Exchange | Combine::CompareExchange);
        ensure!(
            inst.ty.scalar() == Scalar::I32 || is_exchange,
            Unsupported,
            "Shader Model 5 has no atomic {combine} on floats"
        );
        let opcode = match combine {
            Combine::And => Opcode::ImmAtomicAnd,
            Combine::Or => Opcode::ImmAtomicOr,
            Combine::Xor => Opcode::ImmAtomicXor,
            Combine::SMin => Opcode::ImmAtomicIMin,
            Combine::SMax => Opcode::ImmAtomicIMax,
            Combine::UMin => Opcode::ImmAtomicUMin,
            Combine::UMax => Opcode::ImmAtomicUMax,
            Combine::Exchange => Opcode::ImmAtomicExch,
            Combine::CompareExchange => Opcode::ImmAtomicCmpExch,
            _ => Opcode::ImmAtomicIAdd,
        };
        let mut sources = SmallVec::<[Source; 4]>::new();
        sources.extend([
            Source::whole(Term::new(memory, 0).into()),
            self.s.whole(place, Modifier::empty()),
        ]);
        sources.extend(
            operands
                .into_iter()
                .filter(|operand| operand.is_some())
                .map(|operand| self.scalar(self.s.words(operand)[0])),
        );
        let traits = if combine == Combine::Exchange { Traits::empty() } else { Traits::OPTIONAL };
        Ok(self.s.result(Instruction::new(opcode, Kind::Effect).with(traits), 1, &sources))
    }
}
