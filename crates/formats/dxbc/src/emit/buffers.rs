//! Raw and structured buffers, atomics and counters.

use super::{Emit, Instruction, unsupported};
use crate::{Opcode, first_lanes};
use dxshift_interface::{ResourceKind, Result, ensure};
use dxshift_ir::{Combine, Effect, Flags, Inst, Op, Scalar, Value};
use dxshift_registers::{Home, Kind, Modifier, Source, Term, Traits, Vector, Words, split_sum};
use smallvec::SmallVec;

/// Where an access to a buffer or to group-shared memory starts.
#[derive(Clone, Copy)]
pub(super) struct Address {
    /// Raw memory has none.
    pub element: Option<Term>,
    /// In bytes.
    pub offset: Term,
}

/// The value that needs the status of an access, if anything asks about it.
pub(super) fn sparse_value(value: Value, inst: &Inst) -> Option<Value> {
    inst.flags().contains(Flags::SPARSE).then_some(value)
}

pub(super) fn load_kind(inst: &Inst) -> Kind {
    if inst.effect() == Effect::Mutable { Kind::Load } else { Kind::Pure }
}

impl Emit<'_> {
    pub(super) fn scalar(&mut self, term: Term) -> Source {
        self.selector.whole(term.into(), Modifier::empty())
    }

    fn address_sources(&mut self, Address { element, offset }: Address) -> SmallVec<[Source; 3]> {
        element.into_iter().chain([offset]).map(|term| self.scalar(term)).collect()
    }

    /// An address that is this many words further on.
    fn advanced(&mut self, address: Address, words: usize) -> Address {
        if words == 0 {
            return address;
        }
        let bytes = 4 * words as u32;
        let offset = match address.offset.bits() {
            Some(known) => Term::literal(known.wrapping_add(bytes)),
            None => self.apply_bits(Opcode::IAdd, address.offset.into(), bytes)[0],
        };
        Address { offset, ..address }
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
        let opcode = match (address.element, sparse) {
            (Some(_), None) => Opcode::LdStructured,
            (Some(_), Some(_)) => Opcode::LdStructuredFeedback,
            (None, None) => Opcode::LdRaw,
            (None, Some(_)) => Opcode::LdRawFeedback,
        };
        self.access(Instruction::new(opcode, kind), count, &sources, sparse)
    }

    pub(super) fn store_words(&mut self, memory: Home, address: Address, words: Vector) {
        let mut sources = self.address_sources(address);
        sources.push(Source::lanewise(self.full_words(words)));
        let opcode =
            if address.element.is_some() { Opcode::StoreStructured } else { Opcode::StoreRaw };
        let store = Instruction::new(opcode, Kind::Effect)
            .with(Traits::WHOLE)
            .to(memory, first_lanes(words.len()));
        self.selector.push(store, &sources);
    }

    pub(super) fn buffer(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let handle = self.function.handle_of(inst);
        let memory = self.handle(handle);
        let resource = self.resource(handle);
        let is_structured = resource.kind == ResourceKind::StructuredBuffer;
        let result = match inst.op {
            Op::LoadBuffer | Op::StoreBuffer | Op::AtomicBuffer => {
                return self.buffer_access(value, inst, memory, is_structured);
            }
            Op::BufferWords => {
                // `bufinfo` counts the elements of a structured buffer, and the bytes of a raw one.
                let size = self.buffer_size(handle);
                if is_structured {
                    self.product(size, Term::literal(resource.size / 4).into())
                } else {
                    self.apply_bits(Opcode::UShr, size, 2)
                }
            }
            Op::IncrementCounter => self.counter(Opcode::ImmAtomicAlloc, memory),
            Op::DecrementCounter => self.counter(Opcode::ImmAtomicConsume, memory),
            _ => return Err(unsupported(inst)),
        };
        self.selector.define(value, &result);
        Ok(())
    }

    fn counter(&mut self, opcode: Opcode, memory: Home) -> Vector {
        let buffer = Source::whole(Term::new(memory, 0).into());
        self.selector.result(Instruction::new(opcode, Kind::Effect), 1, &[buffer])
    }

    /// An instruction moves at most four words, so a vector of doubles may take two.
    fn buffer_access(
        &mut self,
        value: Value,
        inst: &Inst,
        memory: Home,
        is_structured: bool,
    ) -> Result<()> {
        let access = self.function.as_buffer_access(inst);
        let element = is_structured.then(|| self.first_term(access.element));
        let offset = self.first_term(access.offset);
        let start = Address { element, offset };
        match inst.op {
            Op::LoadBuffer
                if !is_structured && let Some(word) = self.shared_raw_word(inst, memory) =>
            {
                self.selector.define(value, &[word]);
            }
            Op::LoadBuffer => {
                let count = inst.ty.lanes() * inst.ty.scalar().bits() as usize / 32;
                let sparse = sparse_value(value, inst);
                let mut words = Words::new();
                for first in (0..count).step_by(4) {
                    let address = self.advanced(start, first);
                    let length = (count - first).min(4);
                    let loaded = self.load_words(load_kind(inst), memory, address, length, sparse);
                    words.extend_from_slice(&loaded);
                }
                self.selector.define(value, &words);
            }
            Op::StoreBuffer => {
                let stored = Words::from(self.selector.words(access.value));
                for (index, words) in stored.chunks(4).enumerate() {
                    let address = self.advanced(start, 4 * index);
                    self.store_words(memory, address, words.into());
                }
            }
            _ => {
                let place = match element {
                    Some(element) => [element, offset][..].into(),
                    None => offset.into(),
                };
                let old = self.atomic(inst, memory, place, access.comparand, access.value)?;
                self.selector.define(value, &old);
            }
        }
        Ok(())
    }

    /// One word of a read-only raw buffer, from a load that its neighbours can share. The words
    /// that none needs are dropped later.
    fn shared_raw_word(&mut self, inst: &Inst, memory: Home) -> Option<Term> {
        let is_word = inst.ty.lanes() == 1 && inst.ty.scalar().bits() == 32;
        if !self.regroups || !is_word || !inst.flags().is_empty() {
            return None;
        }
        let (computed, bytes) =
            split_sum(self.function, self.function.as_buffer_access(inst).offset);
        let base = computed.map_or(Term::literal(0), |lane| self.term(lane));
        let (first, word) = (bytes / 16 * 4, bytes as usize / 4 % 4);
        if !bytes.is_multiple_of(4) {
            return None;
        }
        let key = Vector::from(&[Term::new(memory, 0), base, Term::literal(first)][..]);
        if let Some(known) = self.selector.recall(Some(Opcode::LdRaw), key) {
            return Some(known[word]);
        }
        let address = self.advanced(Address { element: None, offset: base }, first as usize);
        let loaded = self.load_words(Kind::Pure, memory, address, 4, None);
        Some(self.selector.remembered(Some(Opcode::LdRaw), key, |_| loaded)[word])
    }

    pub(super) fn buffer_size(&mut self, handle: Value) -> Vector {
        let source = self.channels(handle);
        self.selector.result(Instruction::new(Opcode::BufInfo, Kind::Pure), 1, &[source])
    }

    /// Always the form with a result; encoding picks the other if nothing reads that.
    pub(super) fn atomic(
        &mut self,
        inst: &Inst,
        memory: Home,
        place: Vector,
        comparand: Value,
        value: Value,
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
        sources.push(Source::whole(Term::new(memory, 0).into()));
        sources.push(self.selector.whole(place, Modifier::empty()));
        for operand in comparand.some().into_iter().chain([value]) {
            sources.push(Source::whole(self.full_words(self.first_term(operand).into())));
        }
        // An exchange is the only atomic that has no form without a result.
        let traits = if combine == Combine::Exchange { Traits::empty() } else { Traits::OPTIONAL };
        Ok(self.selector.result(Instruction::new(opcode, Kind::Effect).with(traits), 1, &sources))
    }
}
