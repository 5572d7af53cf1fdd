//! Sampling, texel loads and stores, and queries.

use crate::Emit;
use crate::code::unsupported;
use crate::descriptors::{Declared, View};
use crate::objects::AtomicTarget;
use crate::sections::{put, result};
use dxshift_interface::{Resource, Result, ensure};
use dxshift_ir::{Flags, Inst, Op, TextureOperands, Type, Value};
use smallvec::{SmallVec, smallvec};
use spirv::{Capability, ImageOperands, Op as Spv, Scope, StorageClass};

type Words = SmallVec<[u32; 12]>;

fn sparse_form(op: Spv) -> Spv {
    match op {
        Spv::ImageSampleImplicitLod => Spv::ImageSparseSampleImplicitLod,
        Spv::ImageSampleExplicitLod => Spv::ImageSparseSampleExplicitLod,
        Spv::ImageSampleDrefImplicitLod => Spv::ImageSparseSampleDrefImplicitLod,
        Spv::ImageSampleDrefExplicitLod => Spv::ImageSparseSampleDrefExplicitLod,
        Spv::ImageGather => Spv::ImageSparseGather,
        Spv::ImageDrefGather => Spv::ImageSparseDrefGather,
        Spv::ImageFetch => Spv::ImageSparseFetch,
        _ => Spv::ImageSparseRead,
    }
}

impl Emit<'_> {
    pub(crate) fn access_texture(&mut self, value: Value, inst: &Inst) -> Result<u32> {
        let (operands, function) = (self.function.operands(inst), self.function);
        let (handle, resource) = (operands[0], self.module.resource(function, operands[0]));
        let is_signed = resource.component.is_signed_integer();
        if matches!(inst.op, Op::Sample | Op::QueryLevel) {
            self.quads = crate::wave::Quads::Differentiated;
        }
        match inst.op {
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::Fetch => {
                self.read_texels(value, inst, resource, TextureOperands::from_list(operands))
            }
            Op::StoreTexel => {
                let (ty, texel) = (function[operands[2]].ty, self.id(operands[2]));
                let (own, stored) = (self.ty(ty), self.w.out.signed_type(ty, is_signed));
                let words =
                    [self.id(handle), self.id(operands[1]), self.retype(texel, own, stored)];
                let sample = operands.get(3).and_then(|sample| sample.some());
                let sample = sample.map(|sample| [ImageOperands::SAMPLE.bits(), self.id(sample)]);
                self.w.out.put_code(Spv::ImageWrite, &[&words, sample.as_slice().as_flattened()]);
                Ok(0)
            }
            Op::AtomicTexel => {
                let (declared, coordinate) =
                    (self.declared(handle, View::Main)?, self.id(operands[1]));
                let texel = self.w.out.signed_type(inst.ty, is_signed);
                let pointer = self.texel_pointer(handle, &declared, texel, coordinate);
                self.atomic(
                    inst,
                    AtomicTarget { pointer, scope: Scope::Device, is_signed },
                    inst.args[2],
                    inst.args[3],
                )
            }
            Op::QueryLevel | Op::TextureSize | Op::TextureLevels | Op::TextureSamples => {
                self.query(inst, resource)
            }
            _ => Err(unsupported(inst)),
        }
    }

    pub(crate) fn texel_pointer(
        &mut self,
        handle: Value,
        declared: &Declared,
        texel: u32,
        coordinate: u32,
    ) -> u32 {
        let (ty, image) = (
            self.w.out.pointer(StorageClass::Image, texel),
            self.descriptor_pointer(handle, declared),
        );
        let pointer =
            result!(self, Spv::ImageTexelPointer, ty, image, coordinate, self.w.out.uint(0));
        self.propagate_non_uniform(handle, pointer)
    }

    /// The image that a handle names, for an access without a sampler.
    fn image(&mut self, handle: Value) -> Result<u32> {
        if !self.is_combined(self.module.resource(self.function, handle)) {
            return Ok(self.id(handle));
        }
        let declared = self.declared(handle, View::Combined(None))?;
        let image = result!(self, Spv::Image, declared.image, self.load_view(handle, &declared));
        Ok(self.propagate_non_uniform(handle, image))
    }

    fn sampled_image(&mut self, texture: Value, sampler: Value) -> Result<u32> {
        let (block, last) = (self.w.flow.block, self.w.descriptors.last_sampled);
        if (last.0, last.1, last.2) == (block, texture, sampler) {
            return Ok(last.3);
        }
        let sampled = if self.is_combined(self.module.resource(self.function, texture)) {
            let samplers = self.module.resource(self.function, sampler);
            ensure!(
                !samplers.is_descriptor_array(),
                Unsupported,
                "the array of samplers at {} cannot be combined",
                samplers.register
            );
            let declared =
                self.declared(texture, View::Combined(Some(self.function[sampler].imm as usize)))?;
            self.load_view(texture, &declared)
        } else {
            let (image, samplers) =
                (self.declared(texture, View::Main)?, self.declared(sampler, View::Main)?);
            let loaded = match self.w.ids[sampler.index()] {
                0 => self.load_view(sampler, &samplers),
                loaded => loaded,
            };
            let sampled = result!(
                self,
                Spv::SampledImage,
                self.w.out.plain_type(Spv::TypeSampledImage, &[image.ty]),
                self.id(texture),
                loaded
            );
            let varies = if self.function[texture].flags().contains(Flags::NON_UNIFORM) {
                texture
            } else {
                sampler
            };
            self.propagate_non_uniform(varies, sampled)
        };
        self.w.descriptors.last_sampled = (block, texture, sampler, sampled);
        Ok(sampled)
    }

    fn read_texels(
        &mut self,
        value: Value,
        inst: &Inst,
        resource: &Resource,
        access: TextureOperands,
    ) -> Result<u32> {
        let compares = access.reference.is_some();
        let (op, level) = match inst.op {
            Op::Fetch => {
                let op = if resource.is_writable() { Spv::ImageRead } else { Spv::ImageFetch };
                (
                    op,
                    if resource.kind.is_multisampled() {
                        ImageOperands::SAMPLE
                    } else {
                        ImageOperands::LOD
                    },
                )
            }
            Op::Gather => {
                (if compares { Spv::ImageDrefGather } else { Spv::ImageGather }, ImageOperands::LOD)
            }
            Op::Sample => (
                if compares {
                    Spv::ImageSampleDrefImplicitLod
                } else {
                    Spv::ImageSampleImplicitLod
                },
                ImageOperands::BIAS,
            ),
            _ => (
                if compares {
                    Spv::ImageSampleDrefExplicitLod
                } else {
                    Spv::ImageSampleExplicitLod
                },
                ImageOperands::LOD,
            ),
        };
        let image = if inst.op == Op::Fetch {
            self.image(access.texture)?
        } else {
            self.sampled_image(access.texture, access.sampler)?
        };
        let mut words: Words = smallvec![image, self.id(access.coordinate)];
        if compares {
            words.push(self.id(access.reference));
        } else if inst.op == Op::Gather {
            words.push(self.w.out.uint(inst.imm));
        }
        self.image_operands(inst, &access, level, &mut words)?;
        let (own, held) = (
            self.ty(inst.ty),
            self.w.out.signed_type(inst.ty, resource.component.is_signed_integer()),
        );
        let texels = self.read_image(value, op, held, &words);
        Ok(self.retype(texels, held, own))
    }

    fn image_operands(
        &mut self,
        inst: &Inst,
        access: &TextureOperands,
        level: ImageOperands,
        words: &mut Words,
    ) -> Result<()> {
        let is_constant = !access.offset.is_some() || self.function[access.offset].is_constant();
        ensure!(
            is_constant || inst.op == Op::Gather,
            Unsupported,
            "Vulkan takes a computed texel offset only for a gather"
        );
        let offset = if is_constant { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET };
        let mut present = [
            (level, access.level),
            (ImageOperands::GRAD, access.gradient_x),
            (ImageOperands::GRAD, access.gradient_y),
            (offset, access.offset),
            (ImageOperands::MIN_LOD, access.clamp),
        ];
        if level == ImageOperands::SAMPLE {
            // Operands go in the order of their bits.
            present[..4].rotate_left(1);
        }
        let present = present.into_iter().filter(|(_, operand)| operand.is_some());
        let mask: ImageOperands = present.clone().map(|(bit, _)| bit).collect();
        words.extend((!mask.is_empty()).then_some(mask.bits()));
        for (bit, operand) in present {
            words.push(if bit == ImageOperands::CONST_OFFSET {
                self.signed_constant(operand)
            } else {
                self.id(operand)
            });
        }
        if !is_constant {
            self.w.out.need(Capability::ImageGatherExtended);
        }
        if access.clamp.is_some() {
            self.w.out.need(Capability::MinLod);
        }
        Ok(())
    }

    /// Drivers and the validation layer read an offset by its type, so a negative one must be
    /// signed.
    fn signed_constant(&mut self, value: Value) -> u32 {
        let (ty, out) = (self.function[value].ty, &mut self.w.out);
        let (lane_type, whole_type) = (out.signed_type(ty.lane(), true), out.signed_type(ty, true));
        let lanes = (0..ty.lanes()).map(|lane| {
            let bits = self.function.lane_bits(value, lane).unwrap_or(0) as u32;
            out.intern(Spv::Constant, lane_type, &[bits], |out, id| {
                put!(out.globals, Spv::Constant, lane_type, id, bits)
            })
        });
        match *lanes.collect::<Words>() {
            [single] => single,
            ref lanes => out.intern(Spv::ConstantComposite, whole_type, lanes, |out, id| {
                out.put_global(Spv::ConstantComposite, &[&[whole_type, id], lanes]);
            }),
        }
    }

    /// Writes an instruction that reads texels, in its sparse form if `access` needs that.
    pub(crate) fn read_image(&mut self, access: Value, op: Spv, ty: u32, operands: &[u32]) -> u32 {
        if !self.function[access].flags().contains(Flags::SPARSE) {
            return self.w.out.result_of(op, ty, operands);
        }
        self.w.out.need(Capability::SparseResidency);
        let code_type = self.ty(Type::I32);
        let pair_type = self.w.out.plain_type(Spv::TypeStruct, &[code_type, ty]);
        let pair = self.w.out.result_of(sparse_form(op), pair_type, operands);
        let code = result!(self, Spv::CompositeExtract, code_type, pair, 0);
        self.w.descriptors.residency.push((access, code));
        result!(self, Spv::CompositeExtract, ty, pair, 1)
    }

    pub(crate) fn is_resident(&mut self, access: Value) -> u32 {
        match self.w.descriptors.residency.iter().rfind(|(known, _)| *known == access) {
            Some(&(_, code)) => {
                result!(self, Spv::ImageSparseTexelsResident, self.ty(Type::BOOL), code)
            }
            None => self.w.out.splat(Type::BOOL, 1),
        }
    }

    fn query(&mut self, inst: &Inst, resource: &Resource) -> Result<u32> {
        let ([handle, second, sampler, _], ty) = (inst.args, self.ty(inst.ty));
        self.w.out.need(Capability::ImageQuery);
        if inst.op == Op::QueryLevel {
            return Ok(result!(
                self,
                Spv::ImageQueryLod,
                ty,
                self.sampled_image(handle, sampler)?,
                self.id(second)
            ));
        }
        let image = self.image(handle)?;
        Ok(match inst.op {
            Op::TextureLevels => result!(self, Spv::ImageQueryLevels, ty, image),
            Op::TextureSamples => result!(self, Spv::ImageQuerySamples, ty, image),
            _ if resource.kind.has_levels() && !resource.is_writable() => {
                result!(
                    self,
                    Spv::ImageQuerySizeLod,
                    ty,
                    image,
                    if second.is_some() { self.id(second) } else { self.w.out.uint(0) }
                )
            }
            _ => result!(self, Spv::ImageQuerySize, ty, image),
        })
    }
}
