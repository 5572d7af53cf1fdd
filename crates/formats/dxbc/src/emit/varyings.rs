//! Inputs and outputs, and the instructions that only some stages have.

use super::{Emit, Instruction};
use crate::names::SYNC_FLAGS;
use crate::{File, Opcode, first_lanes};
use dxshift_interface::{Result, Side, Stage, SystemValue, bail};
use dxshift_ir::{Barrier, Inst, Op, Value, VaryingId};
use dxshift_registers::{Fixed, Home, Kind, Modifier, Source, Traits, Vector};

/// The file of a system value that has no register.
pub(super) fn system_file(value: SystemValue, is_output: bool) -> Option<File> {
    let is_it = |file: &File| {
        Some(value) == if is_output { file.system_output() } else { file.system_input() }
    };
    File::ALL.iter().copied().find(is_it)
}

impl Emit<'_> {
    /// The register of a varying, and the lane at which it starts.
    fn register_of(
        &mut self,
        id: VaryingId,
        vertex: Value,
        is_written: bool,
    ) -> Result<(Home, usize)> {
        let stage = self.module.interface.stage;
        let varying = &self.signatures.interface.signature(id.side())[id.index()];
        let precision = varying.min_precision;
        let first_lane = varying.first_lane();
        let Some(register) = varying.register else {
            let Some(file) = varying.system_value.and_then(|value| system_file(value, is_written))
            else {
                bail!(
                    Unsupported,
                    "{stage} shaders of Shader Model 5 have no {}",
                    varying.semantic.escape_debug()
                );
            };
            return Ok((
                self.selector.fixed(Fixed { precision, ..Fixed::new(file as u8) }),
                first_lane,
            ));
        };
        let file = match (id.side(), stage) {
            _ if is_written => File::Output,
            (Side::Input, Stage::Pixel) if vertex.is_some() => {
                bail!(Unsupported, "Shader Model 5 cannot read an input at a vertex")
            }
            (Side::Input, _) if stage == Stage::Domain || self.is_patch_function => {
                File::InputControlPoint
            }
            (Side::Input, _) => File::Input,
            (Side::Output, _) if self.is_patch_function => File::OutputControlPoint,
            (Side::Patch, Stage::Domain) => File::PatchConstant,
            _ => bail!(Unsupported, "Shader Model 5 cannot read back the output {varying}"),
        };
        let mut fixed = Fixed { precision, ..Fixed::new(file as u8) };
        // Translators take an operand that spans a system value and its neighbour for damage. An
        // index past those that are encoded keeps the two from merging.
        if varying.system_value.is_some() {
            fixed.indices[2] = id.0 + 1;
        }
        if !is_written && self.module.interface.vertex_count(id.side()).is_some() {
            let (base, relative) = self.index(vertex);
            fixed = fixed.indexed(base, relative);
        }
        Ok((self.selector.fixed(fixed.indexed(register, None)), first_lane))
    }

    pub(super) fn varying(&mut self, value: Value, inst: &Inst) -> Result<()> {
        if inst.op == Op::StoreVarying {
            return self.store_varying(inst);
        }
        let vertex =
            if inst.op == Op::LoadVarying { inst.as_load_varying().vertex } else { Value::NONE };
        let (home, first) = self.register_of(inst.varying(), vertex, false)?;
        let mut loaded = Vector::register(home, first, inst.ty.lanes());
        if inst.op != Op::LoadVarying {
            loaded = self.evaluate(inst, loaded);
        }
        self.selector.define(value, &loaded);
        Ok(())
    }

    fn store_varying(&mut self, inst: &Inst) -> Result<()> {
        let id = inst.varying();
        let value = inst.as_store_varying().value;
        let (home, first) = self.register_of(id, Value::NONE, true)?;
        let first = first + inst.first_lane();
        let stored = self.selector.vector(value);
        let output = &mut self.signatures.interface.signature_mut(id.side())[id.index()];
        output.used |= first_lanes(stored.len()) << first;
        self.selector.store(Kind::Output, home, first, stored);
        Ok(())
    }

    /// An input at another place in the pixel.
    fn evaluate(&mut self, inst: &Inst, input: Vector) -> Vector {
        let (opcode, place) = match inst.op {
            Op::AtSample => (Opcode::EvalSampleIndex, inst.as_at_sample().sample),
            Op::AtOffset => (Opcode::EvalSnapped, inst.as_at_offset().offset),
            _ => (Opcode::EvalCentroid, Value::NONE),
        };
        let sources = [
            Source::lanewise(input),
            self.selector.whole(self.selector.vector(place), Modifier::empty()),
        ];
        let count = if opcode == Opcode::EvalCentroid { 1 } else { 2 };
        self.selector.result(Instruction::new(opcode, Kind::Pure), input.len(), &sources[..count])
    }

    pub(super) fn stage_operation(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            Op::Barrier => {
                let mut barrier = inst.barrier();
                // A `sync` may have only one scope for writable views.
                if barrier.contains(Barrier::DEVICE_MEMORY) {
                    barrier.remove(Barrier::GROUP_MEMORY);
                } else if barrier == Barrier::THREADS {
                    // A `sync` has to name some memory.
                    barrier |= Barrier::SHARED_MEMORY;
                }
                let mut controls = 0;
                for (bit, _, meaning) in SYNC_FLAGS {
                    if barrier.contains(meaning) {
                        controls |= bit;
                    }
                }
                self.selector
                    .push(Instruction::new(Opcode::Sync, Kind::Effect).controlled(controls), &[]);
            }
            Op::Clock => {
                let counter = Vector::register(
                    self.selector.fixed(Fixed::new(File::CycleCounter as u8)),
                    0,
                    2,
                );
                let read = Instruction::new(Opcode::Mov, Kind::Load).with(Traits::WHOLE);
                let time = self.selector.result(read, 2, &[Source::lanewise(counter)]);
                self.selector.define(value, &time);
            }
            _ => {
                let (opcode, kind) = if inst.op == Op::EmitVertex {
                    (Opcode::Emit, Kind::Emit)
                } else {
                    (Opcode::Cut, Kind::Effect)
                };
                self.selector.push(Instruction::new(opcode, kind).controlled(inst.stream()), &[]);
            }
        }
    }
}
