//! Sampling, texel loads and stores, and queries.

use super::buffers::load_kind;
use super::tokens::OFFSETS_SHIFT;
use super::{Emit, Instruction, unsupported};
use crate::{File, Opcode};
use dxshift_interface::{Parameter, ResourceKind, Result, bail, ensure};
use dxshift_ir::{Flags, Inst, Op, TextureOperands, Value, padded};
use dxshift_registers::{Fixed, Kind, Modifier, Source, Term, Vector};
use smallvec::{SmallVec, smallvec};

/// The controls of `resinfo` and `sampleinfo` that ask for integers.
const SIZE_AS_INTEGER: u32 = 2;
const SAMPLES_AS_INTEGER: u32 = 1;

fn with_feedback(opcode: Opcode) -> Opcode {
    let has_it = |other: &Opcode| *other != opcode && other.without_feedback() == opcode;
    Opcode::ALL.iter().copied().find(has_it).unwrap_or(opcode)
}

impl Emit<'_> {
    /// An instruction that reads a resource, with a status if `sparse` is the value that needs one.
    pub(super) fn access(
        &mut self,
        mut instruction: Instruction,
        lanes: usize,
        sources: &[Source],
        sparse: Option<Value>,
    ) -> Vector {
        if let Some(value) = sparse {
            instruction.status = Term::new(self.s.code.temp(false), 0).cell();
            self.statuses.extend(instruction.status.map(|status| (value, status)));
        }
        self.s.result(instruction, lanes, sources)
    }

    /// The controls for an offset that fits an instruction.
    fn immediate_offset(&self, offset: Value) -> Option<u32> {
        let nibble = |term: &Term| {
            term.bits().filter(|&bits| (-8..8).contains(&(bits as i32))).map(|bits| bits & 15)
        };
        self.s
            .words(offset)
            .iter()
            .zip((OFFSETS_SHIFT..).step_by(4))
            .map(|(term, shift)| Some(nibble(term)? << shift))
            .sum()
    }

    fn floats(&mut self, value: Value) -> Source {
        self.s.whole(self.s.vector(value), Modifier::FLOAT)
    }

    /// An integer position, which is always four lanes.
    fn position(&mut self, coordinate: Vector) -> Source {
        self.s.whole(coordinate.resized(4), Modifier::empty())
    }

    pub(super) fn texture(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let [handle, a, b, c] = padded(self.function.operands(inst));
        let query = |opcode, controls| Instruction::new(opcode, Kind::Pure).controlled(controls);
        let result = match inst.op {
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::QueryLevel => {
                self.sample(value, inst)?
            }
            Op::Fetch => self.fetch(value, inst),
            Op::StoreTexel if !c.is_some() => {
                let (memory, position) = (self.handle(handle), self.position(self.s.vector(a)));
                let texel = self.s.whole(self.s.vector(b).resized(4), Modifier::empty());
                self.s.push(
                    Instruction::new(Opcode::StoreUavTyped, Kind::Effect).to(memory, 15),
                    &[position, texel],
                );
                return Ok(());
            }
            Op::AtomicTexel => {
                let memory = self.handle(handle);
                self.atomic(inst, memory, self.s.vector(a), [c, b])?
            }
            Op::TextureSize if self.resource(handle).kind == ResourceKind::TypedBuffer => {
                self.buffer_size(handle)
            }
            Op::TextureSize | Op::TextureLevels => {
                let sources = [self.scalar(self.s.words(a)[0]), self.channels(handle)];
                let size = self.s.result(query(Opcode::ResInfo, SIZE_AS_INTEGER), 4, &sources);
                if inst.op == Op::TextureSize {
                    size.resized(inst.ty.lanes())
                } else {
                    size[3].into()
                }
            }
            Op::Parameter if inst.imm != Parameter::SampleCount as u32 => {
                return Err(unsupported(inst));
            }
            Op::TextureSamples | Op::Parameter => {
                let source = self.samples_of(handle);
                self.s.result(query(Opcode::SampleInfo, SAMPLES_AS_INTEGER), 1, &[source])
            }
            Op::SamplePosition => {
                let sources = [self.samples_of(handle), self.scalar(self.s.words(a)[0])];
                self.s.result(query(Opcode::SamplePos, 0), 2, &sources)
            }
            Op::IsResident => {
                let Some(status) = self.statuses.get(&handle) else {
                    return Err(unsupported(inst));
                };
                let source =
                    self.scalar(Term::new(dxshift_registers::Home::Temp(status.temp()), 0));
                self.s.result(query(Opcode::CheckAccess, 0), 1, &[source])
            }
            _ => return Err(unsupported(inst)),
        };
        self.s.define(value, &result);
        Ok(())
    }

    fn samples_of(&mut self, handle: Value) -> Source {
        match handle.some() {
            Some(handle) => self.channels(handle),
            None => Source::lanewise(Vector::register(
                self.s.fixed(Fixed::new(File::Rasterizer as u8)),
                0,
                4,
            )),
        }
    }

    fn sample(&mut self, value: Value, inst: &Inst) -> Result<Vector> {
        let access = TextureOperands::from_list(self.function.operands(inst));
        let (compares, has_level, offset) = (
            access.reference.is_some(),
            access.level.is_some(),
            self.immediate_offset(access.offset),
        );
        let is_level_0 = self
            .function
            .splat_bits(access.level)
            .is_some_and(|bits| f32::from_bits(bits as u32) == 0.0);
        let none = [Value::NONE; 2];
        let (mut opcode, further) = match (inst.op, compares) {
            (Op::QueryLevel, _) => (Opcode::Lod, none),
            (Op::Gather, false) => {
                (if offset.is_some() { Opcode::Gather4 } else { Opcode::Gather4Po }, none)
            }
            (Op::Gather, true) => (
                if offset.is_some() { Opcode::Gather4C } else { Opcode::Gather4PoC },
                [access.reference, Value::NONE],
            ),
            _ if offset.is_none() => {
                bail!(Unsupported, "Shader Model 5 samples only at constant offsets from -8 to 7")
            }
            _ if !inst.ty.scalar().is_float() => {
                bail!(Unsupported, "Shader Model 5 cannot sample integers")
            }
            (Op::Sample, false) => (
                if has_level { Opcode::SampleB } else { Opcode::Sample },
                [access.level, Value::NONE],
            ),
            (Op::Sample, true) if !has_level => (Opcode::SampleC, [access.reference, Value::NONE]),
            (Op::SampleLevel, false) => (Opcode::SampleL, [access.level, Value::NONE]),
            (Op::SampleLevel, true) if is_level_0 => {
                (Opcode::SampleCLz, [access.reference, Value::NONE])
            }
            (Op::SampleGradient, false) => (Opcode::SampleD, access.gradients()),
            _ => bail!(
                Unsupported,
                "Shader Model 5 compares only at level 0 or at the level of the pixel"
            ),
        };
        let mut sources: SmallVec<[Source; 6]> = smallvec![self.floats(access.coordinate)];
        if offset.is_none() {
            sources.push(self.s.whole(self.s.vector(access.offset), Modifier::empty()));
        }
        let channel = if inst.op == Op::Gather { inst.imm } else { 0 };
        sources.extend([
            self.channels(access.texture),
            Source::whole(Term::new(self.handle(access.sampler), channel).into()),
        ]);
        sources.extend(
            further
                .into_iter()
                .filter(|operand| operand.is_some())
                .map(|operand| self.floats(operand)),
        );
        let sparse = inst.flags().contains(Flags::SPARSE).then_some(value);
        if sparse.is_some() || access.clamp.is_some() {
            let has_clamp = matches!(
                opcode,
                Opcode::Sample | Opcode::SampleB | Opcode::SampleC | Opcode::SampleD
            );
            ensure!(
                has_clamp || !access.clamp.is_some(),
                Unsupported,
                "{opcode} cannot clamp the level"
            );
            sources.extend(has_clamp.then(|| self.floats(access.clamp)));
            opcode = with_feedback(opcode);
        }
        Ok(self.access(
            Instruction::new(opcode, Kind::Pure).controlled(offset.unwrap_or(0)),
            inst.ty.lanes(),
            &sources,
            sparse,
        ))
    }

    fn fetch(&mut self, value: Value, inst: &Inst) -> Vector {
        let access = TextureOperands::from_list(self.function.operands(inst));
        let (resource, mut coordinate) =
            (self.resource(access.texture), self.s.vector(access.coordinate));
        let (level, is_writable) = (self.s.words(access.level)[0], resource.is_writable());
        let offset =
            self.immediate_offset(access.offset).filter(|&offset| offset == 0 || !is_writable);
        if offset.is_none() {
            let steps = self.s.vector(access.offset);
            let moved = self.apply(Opcode::IAdd, [coordinate.resized(steps.len()), steps]);
            coordinate =
                Vector::from_fn(coordinate.len(), |at| *moved.get(at).unwrap_or(&coordinate[at]));
        }
        if resource.kind.has_levels() && !is_writable {
            coordinate =
                Vector::from_fn(4, |at| if at == 3 { level } else { coordinate.resized(4)[at] });
        }
        let mut sources: SmallVec<[Source; 3]> =
            smallvec![self.position(coordinate), self.channels(access.texture)];
        sources.extend(resource.kind.is_multisampled().then(|| self.scalar(level)));
        let opcode = match resource.kind.is_multisampled() {
            true => Opcode::LdMs,
            false if is_writable => Opcode::LdUavTyped,
            false => Opcode::Ld,
        };
        let sparse = inst.flags().contains(Flags::SPARSE).then_some(value);
        let opcode = if sparse.is_some() { with_feedback(opcode) } else { opcode };
        self.access(
            Instruction::new(opcode, load_kind(inst)).controlled(offset.unwrap_or(0)),
            inst.ty.lanes(),
            &sources,
            sparse,
        )
    }
}
