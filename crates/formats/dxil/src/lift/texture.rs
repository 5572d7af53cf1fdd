//! Sampling, texel loads and stores, and queries.

use super::Lift;
use super::values::{Form, Lifted};
use crate::model::{Type as LlvmType, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{ResourceKind, Result, ensure};
use dxshift_ir::{Flags, Inst, Op, Scalar, TextureOperands, Type, Value};

/// Where the arguments of a sample start, after the texture and the sampler.
const COORDINATE: usize = 2;
const OFFSET: usize = 6;
/// The bits of a texel offset that count, and those that count for a gather.
const OFFSET_BITS: u64 = 4;
const GATHER_OFFSET_BITS: u64 = 6;

impl Lift<'_> {
    /// The texel offset at `position`, of which `bits` bits count. It is absent if it is zero.
    fn texel_offset(&mut self, position: usize, kind: ResourceKind, bits: u64) -> Result<Value> {
        let is_zero = |step| {
            self.is_undefined(position + step)
                || self.immediate(position + step).is_ok_and(|it| it == 0)
        };
        if !kind.is_texture() || kind.is_cube() || (0..kind.dimensions()).all(is_zero) {
            return Ok(Value::NONE);
        }
        let offset = self.vector(position, Scalar::I32.times(kind.dimensions()))?;
        let raised = self.b.binary_bits(Op::Shl, offset, 32 - bits);
        Ok(self.b.binary_bits(Op::SShr, raised, 32 - bits))
    }

    /// The flags of an access that gives texels.
    fn texel_flags(&self, result: ValueId) -> Flags {
        let is_half = |member| self.module[member] == LlvmType::Float(16);
        let is_relaxed =
            !self.entry.is_native_16_bit && self.member_type(result).is_some_and(is_half);
        let mut flags = self.sparse_flag(result);
        flags.set(Flags::MIN_PRECISION, is_relaxed);
        flags
    }

    pub(super) fn sample(&mut self, opcode: Opcode, result: ValueId) -> Result<Lifted> {
        use Opcode::*;
        let mut access = TextureOperands {
            texture: self.handle(0)?,
            sampler: self.handle(1)?,
            ..Default::default()
        };
        let kind = self.b.resource(access.texture).kind;
        let flags = self.texel_flags(result);
        access.coordinate = self.vector(COORDINATE, Scalar::F32.times(kind.coordinate_lanes()))?;
        if matches!(opcode, TextureGather | TextureGatherCmp | TextureGatherRaw) {
            return self.gather(opcode, result, access);
        }
        access.offset = self.texel_offset(OFFSET, kind, OFFSET_BITS)?;
        // The further arguments follow one another. A gradient has three places for its lanes.
        let mut next = OFFSET + 3;
        let mut take = |lift: &mut Self, lanes: usize, places: usize| {
            next += places;
            lift.vector(next - places, Scalar::F32.times(lanes))
        };
        if matches!(
            opcode,
            SampleCmp | SampleCmpLevelZero | SampleCmpLevel | SampleCmpGrad | SampleCmpBias
        ) {
            access.reference = take(self, 1, 1)?;
        }
        let op = match opcode {
            SampleLevel | SampleCmpLevel | SampleCmpLevelZero => Op::SampleLevel,
            SampleGrad | SampleCmpGrad => Op::SampleGradient,
            _ => Op::Sample,
        };
        match opcode {
            SampleBias | SampleCmpBias | SampleLevel | SampleCmpLevel => {
                access.level = take(self, 1, 1)?
            }
            SampleCmpLevelZero => access.level = self.b.float(Type::F32, 0.0),
            SampleGrad | SampleCmpGrad => {
                access.set_gradients([
                    take(self, kind.dimensions(), 3)?,
                    take(self, kind.dimensions(), 3)?,
                ]);
            }
            _ => {}
        }
        // A clamp at level 0 changes nothing.
        if op != Op::SampleLevel && !self.is_undefined(next) && self.immediate(next).ok() != Some(0)
        {
            access.clamp = self.argument_as(next, Type::F32)?;
        }
        let texels = self.b.texture(op, flags, 0, &access);
        Ok(self.with_status(texels, flags))
    }

    fn gather(
        &mut self,
        opcode: Opcode,
        result: ValueId,
        mut access: TextureOperands,
    ) -> Result<Lifted> {
        let kind = self.b.resource(access.texture).kind;
        let flags = self.texel_flags(result);
        if kind.dimensions() == 2 {
            access.offset = self.texel_offset(OFFSET, kind, GATHER_OFFSET_BITS)?;
        }
        let channel = if opcode == Opcode::TextureGather { self.immediate(OFFSET + 2)? } else { 0 };
        ensure!(channel < 4, Invalid, "a texel has no channel {channel}");
        if opcode == Opcode::TextureGatherCmp {
            access.reference = self.argument_as(OFFSET + 3, Type::F32)?;
        }
        let texels = self.b.texture(Op::Gather, flags, channel, &access);
        let mut lifted = self.with_status(texels, flags);
        if opcode == Opcode::TextureGatherRaw && self.member_scalar(result)? == Scalar::I64 {
            // A 64-bit texel is viewed as two channels.
            let upper = self.b.texture(Op::Gather, Flags::empty(), 1, &access);
            let [lower, upper] = [texels, upper].map(|half| self.coerce(half, Scalar::I64, false));
            let upper = self.b.binary_bits(Op::Shl, upper, 32);
            lifted.value = self.b.binary(Op::Or, lower, upper);
        }
        Ok(lifted)
    }

    pub(super) fn level_of_detail(&mut self) -> Result<Value> {
        let mut access = TextureOperands {
            texture: self.handle(0)?,
            sampler: self.handle(1)?,
            ..Default::default()
        };
        let lanes = self.b.resource(access.texture).kind.dimensions();
        access.coordinate = self.vector(COORDINATE, Scalar::F32.times(lanes))?;
        let levels = self.b.texture(Op::QueryLevel, Flags::empty(), 0, &access);
        let is_clamped = self.immediate(COORDINATE + 3)? != 0;
        Ok(self.b.extract(levels, if is_clamped { 0 } else { 1 }))
    }

    pub(super) fn fetch(
        &mut self,
        result: ValueId,
        texture: Value,
        coordinate: Value,
        level: Value,
        offset: Value,
    ) -> Lifted {
        let access = TextureOperands { texture, coordinate, level, offset, ..Default::default() };
        let flags = self.texel_flags(result);
        let texel = self.b.texture(Op::Fetch, flags, 0, &access);
        let mut lifted = self.with_status(texel, flags);
        if self.b.type_of(texel).scalar() == Scalar::I64 {
            let first = self.b.extract(texel, 0);
            lifted.value = self.b.bitcast(first, Scalar::I32.times(2));
        }
        lifted
    }

    pub(super) fn load_texture(&mut self, result: ValueId) -> Result<Lifted> {
        let handle = self.handle(0)?;
        let kind = self.b.resource(handle).kind;
        let is_writable = self.b.resource(handle).is_writable();
        let has_level = kind.is_multisampled() || kind.has_levels() && !is_writable;
        let level = if has_level { self.integer(1)? } else { Value::NONE };
        let mut coordinate = self.vector(2, Scalar::I32.times(kind.coordinate_lanes()))?;
        let mut offset = self.texel_offset(5, kind, OFFSET_BITS)?;
        if offset.is_some() && (is_writable || !self.b.code()[offset].is_constant()) {
            // Such an offset goes into the coordinate. It does not move the layer.
            let parts = [offset, self.b.uint(0)];
            let step = self.b.concatenate(if kind.is_array() { &parts } else { &parts[..1] });
            coordinate = self.b.binary(Op::IAdd, coordinate, step);
            offset = Value::NONE;
        }
        Ok(self.fetch(result, handle, coordinate, level, offset))
    }

    /// Stores the four arguments at `position`.
    pub(super) fn store_texel(
        &mut self,
        handle: Value,
        coordinate: Value,
        position: usize,
        sample: Value,
    ) -> Result<Value> {
        let component = self.b.resource(handle).component;
        let first = self.argument(position)?;
        let texel = if Scalar::from(component) == Scalar::I64 {
            let halves = self.vector(position, Scalar::I32.times(2))?;
            let whole = self.b.bitcast(halves, Scalar::I64.times(1));
            self.b.broadcast(whole, 4)
        } else {
            let lanes = self.vector(position, self.b.type_of(first).scalar().times(4))?;
            let lanes =
                self.with_sign(lanes, self.arguments[position], component.is_signed_integer());
            self.coerce(lanes, component.into(), component.is_signed_integer())
        };
        let inst = self.b.with_operands(
            Inst::new(Op::StoreTexel, Type::VOID, []),
            &[handle, coordinate, texel, sample],
        );
        Ok(self.b.emit(inst))
    }

    pub(super) fn store_texture(&mut self, opcode: Opcode) -> Result<Value> {
        let handle = self.handle(0)?;
        let kind = self.b.resource(handle).kind;
        let coordinate = self.vector(1, Scalar::I32.times(kind.coordinate_lanes()))?;
        let sample = match opcode {
            _ if !kind.is_multisampled() => Value::NONE,
            Opcode::TextureStoreSample => self.integer(9)?,
            _ => self.b.uint(0),
        };
        self.store_texel(handle, coordinate, 4, sample)
    }

    pub(super) fn dimensions(&mut self) -> Result<Lifted> {
        let handle = self.handle(0)?;
        let resource = self.b.resource(handle);
        let kind = resource.kind;
        let stride = resource.size;
        let has_levels = resource.kind.has_levels() && !resource.is_writable();
        let ask = |lift: &mut Self, op| lift.b.emit(Inst::new(op, Type::I32, [handle]));
        if kind.has_bytes() {
            let words = ask(self, Op::BufferWords);
            let bytes = self.b.binary_bits(Op::Shl, words, 2);
            let unit = if kind == ResourceKind::RawBuffer { 1 } else { stride.max(1) };
            return Ok(Lifted::new(Form::Lanes, self.b.binary_bits(Op::UDiv, bytes, unit.into())));
        }
        let size = Inst::new(Op::TextureSize, Scalar::I32.times(kind.size_lanes()), [handle]);
        let (size, last) = if has_levels {
            let leveled =
                Inst::new(size.op, size.ty, [handle, self.integer(1)?]).with_flags(Flags::GUARDED);
            (self.b.emit(leveled), ask(self, Op::TextureLevels))
        } else {
            (
                self.b.emit(size),
                if kind.is_multisampled() { ask(self, Op::TextureSamples) } else { self.b.uint(1) },
            )
        };
        let zero = self.b.uint(0);
        // The last member has the number of levels or of samples.
        let mut lanes = [zero, zero, zero, last].map(|value| self.b.lane(value, 0));
        for (index, lane) in lanes[..kind.size_lanes()].iter_mut().enumerate() {
            *lane = self.b.lane(size, index);
        }
        Ok(Lifted::new(Form::Lanes, self.b.compose(&lanes)))
    }

    pub(super) fn sample_position(&mut self, opcode: Opcode) -> Result<Lifted> {
        let has_texture = opcode == Opcode::Texture2DMSGetSamplePosition;
        let handle = if has_texture { self.handle(0)? } else { Value::NONE };
        ensure!(
            !has_texture || self.b.resource(handle).kind.is_multisampled(),
            Invalid,
            "a texture has no samples"
        );
        let sample = self.integer(if has_texture { 1 } else { 0 })?;
        Ok(Lifted::new(
            Form::Lanes,
            self.b.emit(Inst::new(Op::SamplePosition, Scalar::F32.times(2), [handle, sample])),
        ))
    }
}
