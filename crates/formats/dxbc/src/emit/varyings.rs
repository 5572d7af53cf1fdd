//! Inputs and outputs, and the instructions that only some stages have.

use super::{Emit, Instruction};
use crate::{File, Opcode};
use dxshift_interface::{Result, Side, Stage, SystemValue, bail, lanes_of};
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
        let (stage, varying) = (
            self.module.interface.stage,
            &self.signatures.interface.signature(id.side())[id.index()],
        );
        let (detail, first_lane) =
            (varying.min_precision.map_or(0, |precision| precision as u8), varying.first_lane());
        let Some(register) = varying.register else {
            let Some(file) = varying.system_value.and_then(|value| system_file(value, is_written))
            else {
                bail!(
                    Unsupported,
                    "{stage} shaders of Shader Model 5 have no {}",
                    varying.semantic.escape_debug()
                );
            };
            return Ok((self.s.fixed(Fixed { detail, ..Fixed::new(file as u8) }), first_lane));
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
        let mut fixed = Fixed { detail, ..Fixed::new(file as u8) };
        // Translators take an operand that spans a system value and its neighbour for damage. An
        // index past those that are encoded keeps the two from merging.
        if varying.system_value.is_some() {
            fixed.indices[2] = id.0 + 1;
        }
        if !is_written && self.module.interface.vertex_count(id.side()).is_some() {
            let (base, relative) = self.index(vertex);
            fixed = fixed.indexed(base, relative);
        }
        Ok((self.s.fixed(fixed.indexed(register, None)), first_lane))
    }

    pub(super) fn varying(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let id = inst.varying();
        if inst.op == Op::StoreVarying {
            let ((home, first), stored) =
                (self.register_of(id, Value::NONE, true)?, self.s.vector(inst.args[0]));
            let first = first + inst.first_lane();
            self.signatures.interface.signature_mut(id.side())[id.index()].used |=
                ((1 << stored.len()) - 1) << first;
            self.s.store(Kind::Output, home, first, stored);
            return Ok(());
        }
        let vertex = if inst.op == Op::LoadVarying { inst.args[0] } else { Value::NONE };
        let (home, first) = self.register_of(id, vertex, false)?;
        let mut loaded = Vector::register(home, first, inst.ty.lanes());
        if inst.op != Op::LoadVarying {
            let sources = [
                Source::lanewise(loaded),
                self.s.whole(self.s.vector(inst.args[0]), Modifier::empty()),
            ];
            let (opcode, count) = match inst.op {
                Op::AtCentroid => (Opcode::EvalCentroid, 1),
                Op::AtSample => (Opcode::EvalSampleIndex, 2),
                _ => (Opcode::EvalSnapped, 2),
            };
            loaded = self.s.result(
                Instruction::new(opcode, Kind::Pure),
                loaded.len(),
                &sources[..count],
            );
        }
        self.s.define(value, &loaded);
        Ok(())
    }

    pub(super) fn stage_operation(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            Op::Barrier => {
                let meanings = [
                    Barrier::THREADS,
                    Barrier::SHARED_MEMORY,
                    Barrier::GROUP_MEMORY,
                    Barrier::DEVICE_MEMORY,
                ];
                let mut barrier = Barrier::from_bits_truncate(inst.imm);
                if barrier.contains(Barrier::DEVICE_MEMORY) {
                    barrier.remove(Barrier::GROUP_MEMORY);
                } else if barrier == Barrier::THREADS {
                    // A `sync` has to name some memory.
                    barrier |= Barrier::SHARED_MEMORY;
                }
                let controls = lanes_of(15)
                    .filter(|&bit| barrier.contains(meanings[bit]))
                    .map(|bit| 1 << bit)
                    .sum();
                self.s.push(Instruction::new(Opcode::Sync, Kind::Effect).controlled(controls), &[]);
            }
            Op::Clock => {
                let counter =
                    Vector::register(self.s.fixed(Fixed::new(File::CycleCounter as u8)), 0, 2);
                let time = self.s.result(
                    Instruction::new(Opcode::Mov, Kind::Load).with(Traits::WHOLE),
                    2,
                    &[Source::lanewise(counter)],
                );
                self.s.define(value, &time);
            }
            _ => {
                let (opcode, kind) = if inst.op == Op::EmitVertex {
                    (Opcode::Emit, Kind::Emit)
                } else {
                    (Opcode::Cut, Kind::Effect)
                };
                self.s.push(Instruction::new(opcode, kind).controlled(inst.imm), &[]);
            }
        }
    }
}
