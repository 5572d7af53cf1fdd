//! Sampling, texel loads and stores, and queries.

use super::buffers::{load_kind, sparse_value};
use super::tokens::OFFSETS;
use super::{Emit, Instruction, unsupported};
use crate::names::controls;
use crate::{ALL_LANES, File, Opcode};
use dxshift_interface::{Parameter, ResourceKind, Result, bail, ensure};
use dxshift_ir::view::{AtomicTexel, SamplePosition, StoreTexel, TextureSize};
use dxshift_ir::{Inst, Op, TextureOperands, Value};
use dxshift_registers::{Fixed, Home, Kind, Modifier, Source, Term, Vector};
use smallvec::{SmallVec, smallvec};

fn with_feedback(opcode: Opcode) -> Opcode {
    let has_it = |other: &Opcode| *other != opcode && other.without_feedback() == opcode;
    Opcode::ALL.iter().copied().find(has_it).unwrap_or(opcode)
}

fn query(opcode: Opcode, controls: u32) -> Instruction {
    Instruction::new(opcode, Kind::Pure).controlled(controls)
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
            instruction.status = Term::new(self.selector.code.temp(false), 0).cell();
            if let Some(status) = instruction.status {
                self.statuses.insert(value, status);
            }
        }
        self.selector.result(instruction, lanes, sources)
    }

    /// The controls for an offset that fits an instruction.
    fn immediate_offset(&self, offset: Value) -> Option<u32> {
        let mut controls = 0;
        for (term, field) in self.selector.words(offset).iter().zip(OFFSETS) {
            let bits = term.bits()?;
            if !(-8..8).contains(&(bits as i32)) {
                return None;
            }
            controls |= field.put(bits);
        }
        Some(controls)
    }

    fn floats(&mut self, value: Value) -> Source {
        self.selector.whole(self.selector.vector(value), Modifier::FLOAT)
    }

    /// An integer position, which is always four lanes.
    fn position(&mut self, coordinate: Vector) -> Source {
        self.selector.whole(coordinate.resized(4), Modifier::empty())
    }

    pub(super) fn texture(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let result = match inst.op {
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::QueryLevel => {
                self.sample(value, inst)?
            }
            Op::Fetch => self.fetch(value, inst),
            Op::StoreTexel if !inst.as_store_texel().sample.is_some() => {
                self.store_texel(inst.as_store_texel());
                return Ok(());
            }
            Op::AtomicTexel => {
                let AtomicTexel { handle, coordinate, value, comparand } = inst.as_atomic_texel();
                let memory = self.handle(handle);
                self.atomic(inst, memory, self.selector.vector(coordinate), comparand, value)?
            }
            Op::TextureSize => {
                let TextureSize { handle, level } = inst.as_texture_size();
                if self.resource(handle).kind == ResourceKind::TypedBuffer {
                    self.buffer_size(handle)
                } else {
                    self.extents_and_levels(handle, level).resized(inst.ty.lanes())
                }
            }
            Op::TextureLevels => {
                self.extents_and_levels(inst.as_on_resource().handle, Value::NONE)[3].into()
            }
            Op::TextureSamples => self.sample_count(inst.as_on_resource().handle),
            Op::Parameter if inst.parameter() == Parameter::SampleCount => {
                self.sample_count(Value::NONE)
            }
            Op::SamplePosition => {
                let SamplePosition { handle, sample } = inst.as_sample_position();
                let sources = [self.samples_of(handle), self.scalar(self.first_term(sample))];
                self.selector.result(query(Opcode::SamplePos, 0), 2, &sources)
            }
            Op::IsResident => {
                let Some(status) = self.statuses.get(&inst.as_unary().operand) else {
                    return Err(unsupported(inst));
                };
                let source = self.scalar(Term::new(Home::Temp(status.temp()), 0));
                self.selector.result(query(Opcode::CheckAccess, 0), 1, &[source])
            }
            _ => return Err(unsupported(inst)),
        };
        self.selector.narrow_result(inst, result);
        self.selector.define(value, &result);
        Ok(())
    }

    fn store_texel(&mut self, access: StoreTexel) {
        let memory = self.handle(access.handle);
        let position = self.position(self.selector.vector(access.coordinate));
        // The instruction must write four lanes, whatever the format has.
        let texel =
            self.selector.whole(self.selector.vector(access.value).resized(4), Modifier::empty());
        let store = Instruction::new(Opcode::StoreUavTyped, Kind::Effect).to(memory, ALL_LANES);
        self.selector.push(store, &[position, texel]);
    }

    /// The size of a level, with the number of levels in the fourth lane.
    fn extents_and_levels(&mut self, handle: Value, level: Value) -> Vector {
        let sources = [self.scalar(self.first_term(level)), self.channels(handle)];
        self.selector.result(query(Opcode::ResInfo, controls::SIZE_AS_INTEGER), 4, &sources)
    }

    fn sample_count(&mut self, handle: Value) -> Vector {
        let source = self.samples_of(handle);
        self.selector.result(query(Opcode::SampleInfo, controls::SAMPLES_AS_INTEGER), 1, &[source])
    }

    /// The source that names a texture, or the render target if there is no handle.
    fn samples_of(&mut self, handle: Value) -> Source {
        if handle.is_some() {
            return self.channels(handle);
        }
        let rasterizer = self.selector.fixed(Fixed::new(File::Rasterizer as u8));
        Source::lanewise(Vector::register(rasterizer, 0, 4))
    }

    /// The opcode for a sample or a gather, and the operands that follow its sampler. `offset_fits`
    /// says whether the instruction itself can hold the offset.
    fn sample_form(
        &self,
        inst: &Inst,
        access: &TextureOperands,
        offset_fits: bool,
    ) -> Result<(Opcode, [Value; 2])> {
        let compares = access.reference.is_some();
        let has_level = access.level.is_some();
        let is_level_0 = self
            .function
            .splat_bits(access.level)
            .is_some_and(|bits| f32::from_bits(bits as u32) == 0.0);
        let none = [Value::NONE; 2];
        let level = [access.level, Value::NONE];
        let reference = [access.reference, Value::NONE];
        Ok(match (inst.op, compares) {
            (Op::QueryLevel, _) => (Opcode::Lod, none),
            (Op::Gather, false) if offset_fits => (Opcode::Gather4, none),
            (Op::Gather, false) => (Opcode::Gather4Po, none),
            (Op::Gather, true) if offset_fits => (Opcode::Gather4C, reference),
            (Op::Gather, true) => (Opcode::Gather4PoC, reference),
            _ if !offset_fits => {
                bail!(Unsupported, "Shader Model 5 samples only at constant offsets from -8 to 7")
            }
            _ if !inst.ty.scalar().is_float() => {
                bail!(Unsupported, "Shader Model 5 cannot sample integers")
            }
            (Op::Sample, false) if has_level => (Opcode::SampleB, level),
            (Op::Sample, false) => (Opcode::Sample, none),
            (Op::Sample, true) if !has_level => (Opcode::SampleC, reference),
            (Op::SampleLevel, false) => (Opcode::SampleL, level),
            (Op::SampleLevel, true) if is_level_0 => (Opcode::SampleCLz, reference),
            (Op::SampleGradient, false) => (Opcode::SampleD, access.gradients()),
            _ => bail!(
                Unsupported,
                "Shader Model 5 compares only at level 0 or at the level of the pixel"
            ),
        })
    }

    fn sample(&mut self, value: Value, inst: &Inst) -> Result<Vector> {
        let access = self.function.as_texture(inst);
        let offset = self.immediate_offset(access.offset);
        let (mut opcode, further) = self.sample_form(inst, &access, offset.is_some())?;
        let mut sources: SmallVec<[Source; 6]> = smallvec![self.floats(access.coordinate)];
        if offset.is_none() {
            sources
                .push(self.selector.whole(self.selector.vector(access.offset), Modifier::empty()));
        }
        // The lane of the sampler is the channel that a gather reads.
        let channel = if inst.op == Op::Gather { inst.channel() } else { 0 };
        sources.push(self.channels(access.texture));
        sources.push(Source::whole(Term::new(self.handle(access.sampler), channel).into()));
        for operand in further.into_iter().filter(|operand| operand.is_some()) {
            sources.push(self.floats(operand));
        }
        let sparse = sparse_value(value, inst);
        // Only the forms with a status have a clamp.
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
            if has_clamp {
                sources.push(self.floats(access.clamp));
            }
            opcode = with_feedback(opcode);
        }
        let instruction = Instruction::new(opcode, Kind::Pure).controlled(offset.unwrap_or(0));
        Ok(self.access(instruction, inst.ty.lanes(), &sources, sparse))
    }

    fn fetch(&mut self, value: Value, inst: &Inst) -> Vector {
        let access = self.function.as_texture(inst);
        let resource = self.resource(access.texture);
        let is_writable = resource.is_writable();
        let mut coordinate = self.selector.vector(access.coordinate);
        let level = self.first_term(access.level);
        // An offset that the instruction cannot hold is added to the position. A view takes none.
        let offset =
            self.immediate_offset(access.offset).filter(|&offset| offset == 0 || !is_writable);
        if offset.is_none() {
            let steps = self.selector.vector(access.offset);
            let moved = self.apply(Opcode::IAdd, [coordinate.resized(steps.len()), steps]);
            coordinate =
                Vector::from_fn(coordinate.len(), |at| *moved.get(at).unwrap_or(&coordinate[at]));
        }
        if resource.kind.has_levels() && !is_writable {
            // `ld` takes the level in `w`.
            coordinate =
                Vector::from_fn(4, |at| if at == 3 { level } else { coordinate.resized(4)[at] });
        }
        let mut sources: SmallVec<[Source; 3]> =
            smallvec![self.position(coordinate), self.channels(access.texture)];
        let mut opcode = if is_writable { Opcode::LdUavTyped } else { Opcode::Ld };
        if resource.kind.is_multisampled() {
            opcode = Opcode::LdMs;
            sources.push(self.scalar(level));
        }
        let sparse = sparse_value(value, inst);
        if sparse.is_some() {
            opcode = with_feedback(opcode);
        }
        let instruction = Instruction::new(opcode, load_kind(inst)).controlled(offset.unwrap_or(0));
        self.access(instruction, inst.ty.lanes(), &sources, sparse)
    }
}
