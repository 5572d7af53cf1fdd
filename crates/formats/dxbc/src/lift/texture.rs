//! Sampling, texel loads and stores, and queries.

use super::Lift;
use crate::names::controls;
use crate::{ALL_LANES, File, Instruction, Opcode, Operand, first_lanes};
use dxshift_interface::{Parameter, Resource, ResourceKind, Result, ensure};
use dxshift_ir::{Flags, Inst, Lane, Op, Scalar, TextureOperands, Type, Value};

/// `gather4_po` reads so many low bits of each offset, as a signed number.
const GATHER_OFFSET_BITS: u64 = 6;

/// The flags for the precision of an instruction's results, if all have the same.
pub(super) fn precision_flags(destinations: &[Operand]) -> Flags {
    let written = destinations.iter().filter(|result| result.file != crate::File::Null);
    let all = written.map(|result| Flags::of_precision(result.min_precision()));
    all.reduce(|a, b| if a == b { a } else { Flags::empty() }).unwrap_or_default()
}

/// [`Flags::SPARSE`] if there is a status destination.
pub(super) fn sparse_flag(destinations: &[Operand]) -> Flags {
    if destinations.get(1).is_some_and(|status| status.mask() != 0) {
        Flags::SPARSE
    } else {
        Flags::empty()
    }
}

impl Lift<'_> {
    fn texel_offset(&mut self, instruction: &Instruction, kind: ResourceKind) -> Value {
        let offsets = instruction.texel_offsets().unwrap_or_default().map(|offset| offset as u64);
        let offsets = &offsets[..kind.dimensions()];
        let applies =
            kind.is_texture() && !kind.is_cube() && offsets.iter().any(|&offset| offset != 0);
        if applies { self.b.constants(Scalar::I32, offsets) } else { Value::NONE }
    }

    /// Writes what an access read, and its status.
    pub(super) fn write_access(
        &mut self,
        instruction: &Instruction,
        destinations: &[Operand],
        access: Value,
        selector: &Operand,
    ) -> Result<()> {
        let mut row = self.row_of(access);
        // A comparison gives one number, whatever the swizzle.
        if self.b.type_of(access) == Type::F32 {
            row = [row[0]; 4];
        }
        self.write_swizzled(instruction, &destinations[0], row, selector)?;
        if sparse_flag(destinations).is_empty() {
            return Ok(());
        }
        let is_resident = self.b.emit(Inst::new(Op::IsResident, Type::BOOL, [access]));
        self.write_result(instruction, &destinations[1], is_resident)
    }

    pub(super) fn sample(&mut self, instruction: &Instruction, operands: &[Operand]) -> Result<()> {
        let opcode = instruction.opcode.without_feedback();
        let (destinations, sources) = operands.split_at(instruction.opcode.destinations());
        // The sources are the coordinate, perhaps offsets, the texture, the sampler and the rest.
        let has_offset = opcode.has_offset_operand();
        let from_resource = if has_offset { &sources[2..] } else { &sources[1..] };
        let resource = &from_resource[0];
        let sampler = &from_resource[1];
        let mut further = from_resource[2..].iter();

        let mut access = TextureOperands {
            texture: self.handle(resource)?,
            sampler: self.handle(sampler)?,
            ..Default::default()
        };
        let kind = self.b.resource(access.texture).kind;
        let lanes = if opcode == Opcode::Lod { kind.dimensions() } else { kind.coordinate_lanes() };
        access.coordinate = self.source(&sources[0], first_lanes(lanes), Scalar::F32)?;
        if has_offset && kind.dimensions() == 2 {
            let offset = self.source(&sources[1], first_lanes(2), Scalar::I32)?;
            access.offset = self.sign_extend(offset, GATHER_OFFSET_BITS);
        } else if opcode != Opcode::Lod {
            access.offset = self.texel_offset(instruction, kind);
        }
        let mut next = |lift: &mut Self, lanes: usize| match further.next() {
            Some(operand) if operand.file != File::Null => {
                lift.source(operand, first_lanes(lanes), Scalar::F32)
            }
            _ => Ok(Value::NONE),
        };
        match opcode {
            Opcode::SampleB | Opcode::SampleL => access.level = next(self, 1)?,
            Opcode::SampleD => access
                .set_gradients([next(self, kind.dimensions())?, next(self, kind.dimensions())?]),
            Opcode::SampleC | Opcode::SampleCLz | Opcode::Gather4C | Opcode::Gather4PoC => {
                access.reference = next(self, 1)?
            }
            _ => {}
        }
        // Only the forms with a status have a clamp, and 0 stands for none.
        let clamp = next(self, 1)?;
        access.clamp = if self.b.code().splat_bits(clamp) == Some(0) { Value::NONE } else { clamp };
        let op = match opcode {
            Opcode::Sample | Opcode::SampleB | Opcode::SampleC => Op::Sample,
            Opcode::SampleL | Opcode::SampleCLz => Op::SampleLevel,
            Opcode::SampleD => Op::SampleGradient,
            Opcode::Lod => Op::QueryLevel,
            _ => Op::Gather,
        };
        if op == Op::SampleLevel && !access.level.is_some() {
            access.level = self.b.float(Type::F32, 0.0);
        }
        let has_gradients = op != Op::SampleGradient
            || access.gradients().iter().all(|gradient| gradient.is_some());
        ensure!(has_gradients, Invalid, "{opcode} has no gradient");
        let channel = if op == Op::Gather && !access.reference.is_some() {
            sampler.lane(0) as u32
        } else {
            0
        };
        let flags = sparse_flag(destinations) | precision_flags(&destinations[..1]);
        let result = self.b.texture(op, flags, channel, &access);
        self.write_access(instruction, destinations, result, resource)
    }

    pub(super) fn fetch(&mut self, instruction: &Instruction, operands: &[Operand]) -> Result<()> {
        let (destinations, sources) = operands.split_at(instruction.opcode.destinations());
        let mut access =
            TextureOperands { texture: self.handle(&sources[1])?, ..Default::default() };
        let resource = self.b.resource(access.texture);
        let kind = resource.kind;
        let is_writable = resource.is_writable();
        access.coordinate =
            self.source(&sources[0], first_lanes(kind.coordinate_lanes()), Scalar::I32)?;
        access.level = match sources.get(2) {
            Some(sample) if kind.is_multisampled() => self.source(sample, 1, Scalar::I32)?,
            None if kind.is_multisampled() => self.b.uint(0),
            _ if kind.has_levels() && !is_writable => {
                // The level is the coordinate's `w`.
                self.source(&sources[0], 0b1000, Scalar::I32)?
            }
            _ => Value::NONE,
        };
        if !is_writable {
            access.offset = self.texel_offset(instruction, kind);
        }
        let flags = sparse_flag(destinations) | precision_flags(&destinations[..1]);
        let result = self.b.texture(Op::Fetch, flags, 0, &access);
        self.write_access(instruction, destinations, result, &sources[1])
    }

    pub(super) fn store_texel(&mut self, operands: &[Operand]) -> Result<()> {
        let handle = self.handle(&operands[0])?;
        let resource = self.b.resource(handle);
        let lanes = resource.kind.coordinate_lanes();
        let scalar = Scalar::from(resource.component);
        let coordinate = self.source(&operands[1], first_lanes(lanes), Scalar::I32)?;
        let value = self.source(&operands[2], ALL_LANES, scalar)?;
        self.b.emit(Inst::new(Op::StoreTexel, Type::VOID, [handle, coordinate, value]));
        Ok(())
    }

    pub(super) fn query(&mut self, instruction: &Instruction, operands: &[Operand]) -> Result<()> {
        // `resinfo` has its level before the resource.
        let resource =
            if instruction.opcode == Opcode::ResInfo { &operands[2] } else { &operands[1] };
        let asks_rasterizer = resource.file == File::Rasterizer
            && matches!(instruction.opcode, Opcode::SampleInfo | Opcode::SamplePos);
        let handle = if asks_rasterizer { Value::NONE } else { self.handle(resource)? };
        let has_samples = asks_rasterizer || self.b.resource(handle).kind.is_multisampled();
        let row = match instruction.opcode {
            Opcode::ResInfo => self.texture_size(instruction, handle, &operands[1])?,
            Opcode::BufInfo => [self.buffer_size(handle); 4],
            Opcode::SamplePos if has_samples => {
                let sample = self.source(&operands[2], 1, Scalar::I32)?;
                let position = self.b.emit(Inst::new(
                    Op::SamplePosition,
                    Scalar::F32.times(2),
                    [handle, sample],
                ));
                self.row_of(position)
            }
            Opcode::SamplePos => Default::default(),
            _ => {
                let count = match handle.some() {
                    None => self.b.parameter(Parameter::SampleCount),
                    Some(handle) if has_samples => {
                        self.b.emit(Inst::new(Op::TextureSamples, Type::I32, [handle]))
                    }
                    Some(_) => self.b.uint(1),
                };
                let is_integer = instruction.controls & controls::SAMPLES_AS_INTEGER != 0;
                let count = if is_integer { count } else { self.count_as_float(count) };
                self.row_of(count)
            }
        };
        self.write_swizzled(instruction, &operands[0], row, resource)
    }

    fn count_as_float(&mut self, count: Value) -> Value {
        self.b.convert(Op::UintToFloat, Flags::empty(), count, Scalar::F32)
    }

    fn texture_size(
        &mut self,
        instruction: &Instruction,
        handle: Value,
        level: &Operand,
    ) -> Result<[Lane; 4]> {
        let resource = self.b.resource(handle);
        let kind = resource.kind;
        let has_levels = kind.has_levels() && !resource.is_writable();
        let ty = Scalar::I32.times(kind.size_lanes());
        let level = self.source(level, 1, Scalar::I32)?;
        let mut size;
        let mut levels;
        if has_levels {
            size = self
                .b
                .emit(Inst::new(Op::TextureSize, ty, [handle, level]).with_flags(Flags::GUARDED));
            levels = self.b.emit(Inst::new(Op::TextureLevels, Type::I32, [handle]));
        } else {
            // Its only level is 0, and `resinfo` gives zeros for one that does not exist.
            let exists = self.b.binary_bits(Op::IEq, level, 0);
            let zero = self.b.splat(ty, 0);
            size = self.b.emit(Inst::new(Op::TextureSize, ty, [handle]));
            size = self.b.select(exists, size, zero);
            levels = self.b.uint(1);
        }
        let form = instruction.controls & controls::SIZE_FORM;
        if form != controls::SIZE_AS_INTEGER {
            size = self.count_as_float(size);
            levels = self.count_as_float(levels);
        }
        let mut row = self.row_of(size);
        row[3] = self.b.lane(levels, 0);
        if form == controls::SIZE_AS_RECIPROCAL {
            let inverse = self.b.unary(Op::Reciprocal, size);
            // The number of layers is not inverted.
            let extents = if kind.is_array() { ty.lanes() - 1 } else { ty.lanes() };
            row[..extents].copy_from_slice(&self.row_of(inverse)[..extents]);
        }
        Ok(row)
    }

    /// Bytes for a raw buffer, and elements for the others.
    fn buffer_size(&mut self, handle: Value) -> Lane {
        let Resource { kind, size: stride, .. } = *self.b.resource(handle);
        let op = if kind == ResourceKind::TypedBuffer { Op::TextureSize } else { Op::BufferWords };
        let count = self.b.emit(Inst::new(op, Type::I32, [handle]));
        let size = match kind {
            ResourceKind::RawBuffer => self.b.binary_bits(Op::Shl, count, 2),
            ResourceKind::StructuredBuffer => {
                self.b.binary_bits(Op::UDiv, count, (stride / 4).into())
            }
            _ => count,
        };
        self.b.lane(size, 0)
    }
}
