//! Sampling, texel loads and stores, and queries. An operand that does not apply must be `undef`.

use super::assembly::{F16, F32, I1, I32, I64, VOID, type_of};
use super::flags::Flags;
use super::{Emit, narrowing, unsupported};
use crate::model::ValueId;
use crate::numbers::STATUS;
use crate::opcode::Opcode;
use dxshift_interface::{Resource, ResourceKind, Result};
use dxshift_ir::view::{SamplePosition, StoreTexel};
use dxshift_ir::{Inst, Op, Scalar, TextureOperands, Usage, Value};
use smallvec::{SmallVec, smallvec};

/// The validator's range for a literal bias.
const LEAST_BIAS: f32 = -16.0;
const GREATEST_BIAS: f32 = 15.99;
/// The member of `dx.types.Dimensions` that has the number of levels or of samples.
const COUNT_MEMBER: usize = 3;

impl Emit<'_> {
    pub(super) fn access_texture(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let resource = self.module.resource(self.function, self.function.handle_of(inst));
        match inst.op {
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather => {
                self.sample(value, inst, resource.kind, &self.function.as_texture(inst))
            }
            Op::Fetch => self.fetch(value, resource, &self.function.as_texture(inst)),
            Op::StoreTexel => self.store_texel(inst.as_store_texel(), resource),
            Op::QueryLevel => self.query_level(value, &self.function.as_texture(inst)),
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples => {
                self.query_size(value, inst, resource.kind)
            }
            _ => return Err(unsupported(inst)),
        }
        Ok(())
    }

    pub(super) fn is_resident(&mut self, access: Value) -> ValueId {
        let Some(&(_, read)) = self.statuses.iter().rfind(|(known, _)| *known == access) else {
            return self.out.boolean(true);
        };
        let status = self.out.extract(read, STATUS as usize, I32);
        self.out.call(Opcode::CheckAccessFullyMapped, I32, I1, &[status])
    }

    pub(super) fn sample_position(&mut self, value: Value, inst: &Inst) {
        let SamplePosition { handle, sample } = inst.as_sample_position();
        let pair = self.out.dx_struct("SamplePos", VOID, &[F32; 2]);
        let sample = self.lane(sample, 0);
        let position = if handle.is_some() {
            let handle = self.lane(handle, 0);
            self.out.call(Opcode::Texture2DMSGetSamplePosition, VOID, pair, &[handle, sample])
        } else {
            self.out.call(Opcode::RenderTargetGetSamplePosition, VOID, pair, &[sample])
        };
        self.each_lane(value, |emit, lane| emit.out.extract(position, lane, F32));
    }

    /// DXIL gives the clamped and the unclamped level by a call each.
    fn query_level(&mut self, value: Value, access: &TextureOperands) {
        let texture = self.lane(access.texture, 0);
        let sampler = self.lane(access.sampler, 0);
        let [x, y, z] = self.padded(access.coordinate, F32);
        self.each_lane(value, |emit, lane| {
            let is_clamped = emit.out.boolean(lane == 0);
            emit.out.call(Opcode::CalculateLOD, F32, F32, &[texture, sampler, x, y, z, is_clamped])
        });
    }

    fn query_size(&mut self, value: Value, inst: &Inst, kind: ResourceKind) {
        let is_size = inst.op == Op::TextureSize;
        let handle = self.lane(self.function.handle_of(inst), 0);
        let level = if is_size { inst.as_texture_size().level } else { Value::NONE };
        let level = if kind.has_levels() { self.lane_or_zero(level) } else { self.out.undef(I32) };
        let dimensions = self.dimensions(handle, level);
        self.each_lane(value, |emit, lane| {
            emit.out.extract(dimensions, if is_size { lane } else { COUNT_MEMBER }, I32)
        });
    }

    /// The offsets of an access: zero for each dimension that takes one, and `undef` for the rest.
    fn offsets(&mut self, kind: ResourceKind, offset: Value) -> [ValueId; 3] {
        let count = if kind.is_cube() { 0 } else { kind.dimensions() };
        let given: [_; 3] = self.padded(offset, I32);
        std::array::from_fn(|at| {
            if at < count && !offset.is_some() { self.out.int(0) } else { given[at] }
        })
    }

    fn note_computed_offset(&mut self, offset: Value) {
        if offset.is_some() && !self.function[offset].is_constant() {
            self.flags |= Flags::ADVANCED_TEXTURE_OPS;
        }
    }

    fn sample(&mut self, value: Value, inst: &Inst, kind: ResourceKind, access: &TextureOperands) {
        let mut arguments: SmallVec<[ValueId; 18]> =
            smallvec![self.lane(access.texture, 0), self.lane(access.sampler, 0)];
        arguments.extend(self.padded::<4>(access.coordinate, F32));
        let offsets = self.offsets(kind, access.offset);
        // A gather has two offsets, and its channel in place of the third.
        arguments.extend_from_slice(if inst.op == Op::Gather { &offsets[..2] } else { &offsets });
        let compares = access.reference.is_some();
        let has_bias = access.level.is_some();
        let is_level_zero = self.function.splat_bits(access.level) == Some(0);
        let opcode = match inst.op {
            Op::Gather if compares => Opcode::TextureGatherCmp,
            Op::Gather => Opcode::TextureGather,
            Op::Sample if compares && has_bias => Opcode::SampleCmpBias,
            Op::Sample if compares => Opcode::SampleCmp,
            Op::Sample if has_bias => Opcode::SampleBias,
            Op::Sample => Opcode::Sample,
            Op::SampleLevel if compares && is_level_zero => Opcode::SampleCmpLevelZero,
            Op::SampleLevel if compares => Opcode::SampleCmpLevel,
            Op::SampleLevel => Opcode::SampleLevel,
            _ if compares => Opcode::SampleCmpGrad,
            _ => Opcode::SampleGrad,
        };
        if inst.op == Op::Gather {
            arguments.push(self.out.int(inst.channel()));
        } else {
            self.note_computed_offset(access.offset);
        }
        if compares {
            arguments.push(self.lane(access.reference, 0));
        }
        match (inst.op, self.function.splat_bits(access.level)) {
            (Op::Sample, Some(bias)) => {
                let bias = f32::from_bits(bias as u32);
                let bias =
                    if bias.is_nan() { LEAST_BIAS } else { bias.clamp(LEAST_BIAS, GREATEST_BIAS) };
                arguments.push(self.out.constant(F32, bias.to_bits().into()));
            }
            (Op::SampleGradient, _) => {
                for gradient in access.gradients() {
                    arguments.extend(self.padded::<3>(gradient, F32));
                }
            }
            _ if access.level.is_some() && opcode != Opcode::SampleCmpLevelZero => {
                arguments.push(self.lane(access.level, 0))
            }
            _ => {}
        }
        if matches!(inst.op, Op::Sample | Op::SampleGradient) {
            arguments.extend(self.padded::<1>(access.clamp, F32));
            if access.clamp.is_some() {
                self.flags |= Flags::TILED_RESOURCES;
            }
        }
        self.read_resource(value, opcode, type_of(inst.ty.scalar()), &arguments);
    }

    fn fetch(&mut self, value: Value, resource: &Resource, access: &TextureOperands) {
        let handle = self.lane(access.texture, 0);
        let ty = type_of(self.function[value].ty.scalar());
        let index = self.function[access.texture].resource();
        if resource.is_writable()
            && self.usage[index].contains(Usage::READ)
            && self.declared_lanes(index) > 1
        {
            self.flags |= Flags::UAV_LOAD_FORMATS;
        }
        let [x, y, z] = self.padded(access.coordinate, I32);
        if resource.kind == ResourceKind::TypedBuffer {
            return self.read_resource(value, Opcode::BufferLoad, ty, &[handle, x, y]);
        }
        self.note_computed_offset(access.offset);
        let [u, v, w] = self.padded(access.offset, I32);
        let level = if access.level.is_some() {
            self.lane(access.level, 0)
        } else if resource.is_writable() {
            self.out.undef(I32)
        } else {
            self.out.int(0)
        };
        self.read_resource(value, Opcode::TextureLoad, ty, &[handle, level, x, y, z, u, v, w]);
    }

    fn store_texel(&mut self, store: StoreTexel, resource: &Resource) {
        let StoreTexel { handle, coordinate, value: texel, sample } = store;
        let handle = self.lane(handle, 0);
        let [x, y, z] = self.padded(coordinate, I32);
        let ty = self.function[texel].ty;
        // All four lanes must have a value.
        let [mut r, mut g, mut b, mut a] =
            [0, 1, 2, 3].map(|lane| self.lane(texel, if lane < ty.lanes() { lane } else { 0 }));
        let mask = self.out.byte(0b1111);
        let mut ty = type_of(ty.scalar());
        if ty == I64 {
            // A 64-bit texel is viewed as two channels.
            [r, g] = [0, 1].map(|half| self.bitcast_lane(texel, Scalar::I32, half));
            [b, a] = [r, g];
            ty = I32;
        }
        let halves = [r, g, b, a].map(|lane| narrowing::widened_half(&self.out.module, lane));
        if let [Some(red), Some(green), Some(blue), Some(alpha)] = halves
            && !self.survey.has_native_16_bit
        {
            [r, g, b, a] = [red, green, blue, alpha];
            ty = F16;
        }
        if resource.kind == ResourceKind::TypedBuffer {
            self.out.call(Opcode::BufferStore, ty, VOID, &[handle, x, y, r, g, b, a, mask]);
        } else if sample.is_some() {
            let sample = self.lane(sample, 0);
            self.out.call(
                Opcode::TextureStoreSample,
                ty,
                VOID,
                &[handle, x, y, z, r, g, b, a, mask, sample],
            );
        } else {
            self.out.call(Opcode::TextureStore, ty, VOID, &[handle, x, y, z, r, g, b, a, mask]);
        }
    }
}
