//! Sampling, texel loads and stores, and queries. An operand that does not apply must be `undef`.

use super::assembly::{F32, I1, I32, I64, VOID, type_of};
use super::flags::Flags;
use super::{Emit, unsupported};
use crate::model::ValueId;
use crate::opcode::Opcode;
use dxshift_interface::{Resource, ResourceKind, Result};
use dxshift_ir::{Inst, Op, Scalar, TextureOperands, Usage, Value};
use smallvec::{SmallVec, smallvec};

/// The validator's range for a literal bias.
const BIAS: (f32, f32) = (-16.0, 15.99);

impl Emit<'_> {
    pub(super) fn access_texture(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (operands, ty) = (self.function.operands(inst), type_of(inst.ty.scalar()));
        if inst.op == Op::IsResident {
            let access = self
                .statuses
                .iter()
                .rfind(|(access, _)| *access == operands[0])
                .map(|&(_, read)| read);
            let status = access.map(|read| self.w.a.extract(read, 4, I32));
            let resident = status
                .map(|status| self.w.a.call(Opcode::CheckAccessFullyMapped, I32, I1, &[status]));
            self.w.lanes[value.index()][0] = resident.unwrap_or_else(|| self.w.a.boolean(true));
            return Ok(());
        }
        if inst.op == Op::SamplePosition {
            let (pair, arguments) = (
                self.w.a.dx_struct("SamplePos", VOID, &[F32; 2]),
                operands.iter().filter(|operand| operand.is_some()),
            );
            let arguments: SmallVec<[_; 2]> =
                arguments.map(|&operand| self.lane(operand, 0)).collect();
            let opcode = if arguments.len() == 2 {
                Opcode::Texture2DMSGetSamplePosition
            } else {
                Opcode::RenderTargetGetSamplePosition
            };
            let position = self.w.a.call(opcode, VOID, pair, &arguments);
            self.each_lane(value, |emit, lane| emit.w.a.extract(position, lane, F32));
            return Ok(());
        }
        let (handle, resource) =
            (self.lane(operands[0], 0), self.module.resource(self.function, operands[0]));
        let access = TextureOperands::from_list(operands);
        match inst.op {
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather => {
                self.sample(value, inst, resource.kind, &access)
            }
            Op::Fetch => self.fetch(value, resource, &access),

            Op::StoreTexel => self.store_texel(inst, resource),
            Op::QueryLevel => {
                let (sampler, [x, y, z]) =
                    (self.lane(access.sampler, 0), self.padded(access.coordinate, F32));
                self.each_lane(value, |emit, lane| {
                    let is_clamped = emit.w.a.boolean(lane == 0);
                    emit.w.a.call(
                        Opcode::CalculateLOD,
                        F32,
                        F32,
                        &[handle, sampler, x, y, z, is_clamped],
                    )
                });
            }
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples => {
                let level = match operands.get(1).and_then(|level| level.some()) {
                    _ if !resource.kind.has_levels() => self.w.a.undef(I32),
                    Some(level) => self.lane(level, 0),
                    None => self.w.a.int(0),
                };
                let dimensions = self.dimensions(handle, level);
                self.each_lane(value, |emit, lane| {
                    emit.w.a.extract(
                        dimensions,
                        if inst.op == Op::TextureSize { lane } else { 3 },
                        ty,
                    )
                });
            }
            _ => return Err(unsupported(inst)),
        }
        Ok(())
    }

    /// The offsets of an access: zero for each dimension that takes one, and `undef` for the rest.
    fn offsets(&mut self, kind: ResourceKind, offset: Value) -> [ValueId; 3] {
        let count = if kind.is_cube() { 0 } else { kind.dimensions() };
        let given: [_; 3] = self.padded(offset, I32);
        std::array::from_fn(|at| {
            if at < count && !offset.is_some() { self.w.a.int(0) } else { given[at] }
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
        arguments.extend(
            self.offsets(kind, access.offset).into_iter().take(if inst.op == Op::Gather {
                2
            } else {
                3
            }),
        );
        let (compares, is_level_zero) =
            (access.reference.is_some(), self.function.splat_bits(access.level) == Some(0));
        let opcode = match (inst.op, compares) {
            (Op::Gather, false) => Opcode::TextureGather,
            (Op::Gather, true) => Opcode::TextureGatherCmp,
            (Op::Sample, false) => {
                if access.level.is_some() {
                    Opcode::SampleBias
                } else {
                    Opcode::Sample
                }
            }
            (Op::Sample, true) => {
                if access.level.is_some() {
                    Opcode::SampleCmpBias
                } else {
                    Opcode::SampleCmp
                }
            }
            (Op::SampleLevel, false) => Opcode::SampleLevel,
            (Op::SampleLevel, true) => {
                if is_level_zero {
                    Opcode::SampleCmpLevelZero
                } else {
                    Opcode::SampleCmpLevel
                }
            }
            (_, false) => Opcode::SampleGrad,
            (_, true) => Opcode::SampleCmpGrad,
        };
        if inst.op == Op::Gather {
            arguments.push(self.w.a.int(inst.imm));
        } else {
            self.note_computed_offset(access.offset);
        }
        arguments.extend(compares.then(|| self.lane(access.reference, 0)));
        match (inst.op, self.function.splat_bits(access.level)) {
            (Op::Sample, Some(bias)) => {
                let bias = f32::from_bits(bias as u32).max(BIAS.0).min(BIAS.1);
                arguments.push(self.w.a.constant(F32, bias.to_bits().into()));
            }
            (Op::SampleGradient, _) => access
                .gradients()
                .into_iter()
                .for_each(|gradient| arguments.extend(self.padded::<3>(gradient, F32))),
            _ if access.level.is_some() && opcode != Opcode::SampleCmpLevelZero => {
                arguments.push(self.lane(access.level, 0))
            }
            _ => {}
        }
        if matches!(inst.op, Op::Sample | Op::SampleGradient) {
            arguments.extend(self.padded::<1>(access.clamp, F32));
            self.flags.extend(access.clamp.is_some().then_some(Flags::TILED_RESOURCES));
        }
        self.read_resource(value, opcode, type_of(inst.ty.scalar()), &arguments);
    }

    fn fetch(&mut self, value: Value, resource: &Resource, access: &TextureOperands) {
        let (handle, ty, index) = (
            self.lane(access.texture, 0),
            type_of(self.function[value].ty.scalar()),
            self.function[access.texture].imm as usize,
        );
        if resource.is_writable()
            && self.w.usage[index].contains(Usage::READ)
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
            self.w.a.undef(I32)
        } else {
            self.w.a.int(0)
        };
        self.read_resource(value, Opcode::TextureLoad, ty, &[handle, level, x, y, z, u, v, w]);
    }

    fn store_texel(&mut self, inst: &Inst, resource: &Resource) {
        let [handle, coordinate, texel, sample] = inst.args;
        let (handle, [x, y, z], ty) =
            (self.lane(handle, 0), self.padded(coordinate, I32), self.function[texel].ty);
        // All four lanes must have a value.
        let [mut r, mut g, mut b, mut a] =
            [0, 1, 2, 3].map(|lane| self.lane(texel, if lane < ty.lanes() { lane } else { 0 }));
        let (mask, mut ty) = (self.w.a.byte(15), type_of(ty.scalar()));
        if ty == I64 {
            // A 64-bit texel is viewed as two channels.
            [r, g] = [0, 1].map(|half| self.bitcast_lane(texel, Scalar::I32, half));
            (b, a, ty) = (r, g, I32);
        }
        if resource.kind == ResourceKind::TypedBuffer {
            self.w.a.call(Opcode::BufferStore, ty, VOID, &[handle, x, y, r, g, b, a, mask]);
        } else if sample.is_some() {
            let sample = self.lane(sample, 0);
            self.w.a.call(
                Opcode::TextureStoreSample,
                ty,
                VOID,
                &[handle, x, y, z, r, g, b, a, mask, sample],
            );
        } else {
            self.w.a.call(Opcode::TextureStore, ty, VOID, &[handle, x, y, z, r, g, b, a, mask]);
        }
    }
}
