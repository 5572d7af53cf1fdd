//! Raw and structured buffers, group-shared memory, atomics and barriers.

use super::Lift;
use super::texture::sparse_flag;
use crate::names::SYNC_FLAGS;
use crate::{File, Instruction, Opcode, Operand, first_lanes};
use dxshift_interface::{Flavour, ResourceKind, Result, Stage, bail, ensure, lane_runs, lanes_of};
use dxshift_ir::view::{AtomicTexel, BufferAccess};
use dxshift_ir::{Barrier, Combine, Inst, Lane, Op, Scalar, Type, Value};

/// A `g` register.
#[derive(Clone, Copy)]
pub(super) struct SharedArray {
    /// Its array of words.
    pub object: usize,
    /// The bytes of an element, or 0 if it is raw.
    pub stride: u32,
}

/// Where an access starts.
enum Address {
    Shared { object: usize, word: Value },
    Buffer { handle: Value, element: Value, offset: Value },
}

impl Lift<'_> {
    /// `element` is absent for a raw access.
    fn address(&mut self, memory: &Operand, element: Value, offset: Value) -> Result<Address> {
        if memory.file != File::Shared {
            let handle = self.handle(memory)?;
            let resource = self.b.resource(handle);
            let fits = element.is_some() == (resource.kind == ResourceKind::StructuredBuffer);
            ensure!(
                fits,
                Invalid,
                "the {} at {} is not addressed like one",
                resource.kind,
                resource.register
            );
            return Ok(Address::Buffer { handle, element, offset });
        }
        let SharedArray { object, stride } = self.shared(memory)?;
        let mut word = self.b.binary_bits(Op::UShr, offset, 2);
        if element.is_some() {
            let start = self.b.binary_bits(Op::IMul, element, (stride / 4).into());
            word = self.b.binary(Op::IAdd, start, word);
        }
        Ok(Address::Shared { object, word })
    }

    fn shared(&self, memory: &Operand) -> Result<SharedArray> {
        let Some(&shared) = self.tables.shared.get(&memory.values[0]) else {
            bail!(Invalid, "g{} is used but not declared", memory.values[0]);
        };
        Ok(shared)
    }

    /// The address from one operand for a raw access, or from two for a structured one.
    fn address_from(&mut self, memory: &Operand, operands: &[Operand]) -> Result<Address> {
        let element = if operands.len() == 2 {
            self.source(&operands[0], 1, Scalar::I32)?
        } else {
            Value::NONE
        };
        let offset = self.source(&operands[operands.len() - 1], 1, Scalar::I32)?;
        self.address(memory, element, offset)
    }

    pub(super) fn load_words(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand],
    ) -> Result<()> {
        let (destinations, sources) = operands.split_at(instruction.opcode.destinations());
        let place = &sources[..sources.len() - 1];
        let memory = &sources[sources.len() - 1];
        let read = memory.lanes_read(destinations[0].mask());
        match self.address_from(memory, place)? {
            Address::Buffer { handle, element, offset } => {
                // A target that loads whole vectors gets floats, if that is all that they are used
                // as.
                let scalar =
                    if self.b.expands(Op::LoadBuffer) { Scalar::I32 } else { Scalar::Untyped };
                // The load runs from the first word up to the last one that is read.
                let ty = scalar.times((read | 1).ilog2() as usize + 1);
                let load = Inst::new(Op::LoadBuffer, ty, [handle, element, offset])
                    .with_flags(sparse_flag(destinations));
                let loaded = self.b.emit(load);
                self.write_access(instruction, destinations, loaded, memory)
            }
            Address::Shared { object, word } => {
                ensure!(
                    destinations.len() == 1,
                    Invalid,
                    "group-shared memory has no tiles to report on"
                );
                let mut row = [Lane::UNDEFINED; 4];
                for lane in lanes_of(read) {
                    let index = self.b.binary_bits(Op::IAdd, word, lane as u64);
                    let loaded = self.b.load(object, index);
                    row[lane] = Lane::new(loaded, 0);
                }
                self.write_swizzled(instruction, &destinations[0], row, memory)
            }
        }
    }

    pub(super) fn store_words(&mut self, operands: &[Operand]) -> Result<()> {
        let memory = &operands[0];
        let stored = &operands[operands.len() - 1];
        match self.address_from(memory, &operands[1..operands.len() - 1])? {
            Address::Buffer { handle, element, offset } => {
                for run in lane_runs(memory.mask()) {
                    let value =
                        self.source(stored, first_lanes(run.len()) << run.start, Scalar::I32)?;
                    let offset = self.b.binary_bits(Op::IAdd, offset, 4 * run.start as u64);
                    self.b.emit(Inst::new(
                        Op::StoreBuffer,
                        Type::VOID,
                        [handle, element, offset, value],
                    ));
                }
            }
            Address::Shared { object, word } => {
                for lane in lanes_of(memory.mask()) {
                    let index = self.b.binary_bits(Op::IAdd, word, lane as u64);
                    let value = self.source(stored, 1 << lane, Scalar::I32)?;
                    self.b.store(object, index, 0, value);
                }
            }
        }
        Ok(())
    }

    pub(super) fn atomic(
        &mut self,
        instruction: &Instruction,
        combine: Combine,
        operands: &[Operand],
    ) -> Result<()> {
        // The operands are the old value if that is wanted, the memory, the address, the comparand
        // if there is one, and the value.
        let (destinations, sources) = operands.split_at(instruction.opcode.destinations());
        let memory = &destinations[destinations.len() - 1];
        let place = &sources[0];
        let value = self.source(&sources[sources.len() - 1], 1, Scalar::I32)?;
        let comparand = if sources.len() == 3 {
            self.source(&sources[1], 1, Scalar::I32)?
        } else {
            Value::NONE
        };
        let atomic = |op| Inst::new(op, Type::I32, []).with_atomic(combine);

        let kind = match memory.file {
            File::Shared if self.shared(memory)?.stride == 0 => ResourceKind::RawBuffer,
            File::Shared => ResourceKind::StructuredBuffer,
            _ => self.handle(memory).map(|handle| self.b.resource(handle).kind)?,
        };
        let old = if kind.has_bytes() {
            let x = self.source(place, 1, Scalar::I32)?;
            let (element, offset) = if kind == ResourceKind::RawBuffer {
                (Value::NONE, x)
            } else {
                (x, self.source(place, 0b0010, Scalar::I32)?)
            };
            match self.address(memory, element, offset)? {
                Address::Shared { object, word } => {
                    self.b.atomic(object, word, combine, value, comparand)
                }
                Address::Buffer { handle, .. } => {
                    let access = BufferAccess { handle, element, offset, value, comparand };
                    let inst = self.b.with_operands(atomic(Op::AtomicBuffer), &access.to_list());
                    self.b.emit(inst)
                }
            }
        } else {
            let handle = self.handle(memory)?;
            let coordinate =
                self.source(place, first_lanes(kind.coordinate_lanes()), Scalar::I32)?;
            let access = AtomicTexel { handle, coordinate, value, comparand };
            let inst = self.b.with_operands(atomic(Op::AtomicTexel), &access.to_list());
            self.b.emit(inst)
        };
        if destinations.len() == 2 {
            self.write_result(instruction, &destinations[0], old)
        } else {
            Ok(())
        }
    }

    pub(super) fn counter(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand],
    ) -> Result<()> {
        let op = if instruction.opcode == Opcode::ImmAtomicAlloc {
            Op::IncrementCounter
        } else {
            Op::DecrementCounter
        };
        let handle = self.handle(&operands[1])?;
        let place = self.b.code()[handle].resource();
        // The declarations of append and consume buffers do not mention the counter.
        let resource = &mut self.b.module.interface.resources[place];
        if !resource.counter {
            resource.counter = true;
            resource.declared.flavour =
                if op == Op::IncrementCounter { Flavour::Append } else { Flavour::Consume };
        }
        let count = self.b.emit(Inst::new(op, Type::I32, [handle]));
        self.write_result(instruction, &operands[0], count)
    }

    pub(super) fn barrier(&mut self, instruction: &Instruction) -> Result<()> {
        let mut barrier = Barrier::empty();
        for (bit, _, meaning) in SYNC_FLAGS {
            barrier.set(meaning, instruction.controls & bit != 0);
        }
        // Only compute shaders have a group.
        if barrier == Barrier::GROUP_MEMORY && self.program.stage != Stage::Compute {
            barrier = Barrier::DEVICE_MEMORY;
        }
        if !barrier.is_empty() {
            self.b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_barrier(barrier));
        }
        Ok(())
    }
}
