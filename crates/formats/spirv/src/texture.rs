//! Sampling, texel loads and stores, and queries.

use crate::Emit;
use crate::code::unsupported;
use crate::descriptors::{Declared, View};
use crate::objects::AtomicTarget;
use crate::sections::{put, result};
use crate::wave::Quads;
use dxshift_interface::{Resource, Result, ensure};
use dxshift_ir::view::{AtomicTexel, StoreTexel};
use dxshift_ir::{Flags, Inst, Op, TextureOperands, Type, Value};
use smallvec::{SmallVec, smallvec};
use spirv::{Capability, ImageOperands, Op as Spv, Scope, StorageClass};

type Words = SmallVec<[u32; 12]>;

/// A texture joined with a sampler. SPIR-V lets only the block that joined them use it.
#[derive(Clone, Copy, Default)]
pub(crate) struct SampledImage {
    block: u32,
    texture: Value,
    sampler: Value,
    id: u32,
}

/// The instruction that reads texels, and the image operand that takes the IR's level.
fn reading(op: Op, resource: &Resource, compares: bool) -> (Spv, ImageOperands) {
    let instruction = match op {
        Op::Fetch if resource.is_writable() => Spv::ImageRead,
        Op::Fetch => Spv::ImageFetch,
        Op::Gather if compares => Spv::ImageDrefGather,
        Op::Gather => Spv::ImageGather,
        Op::Sample if compares => Spv::ImageSampleDrefImplicitLod,
        Op::Sample => Spv::ImageSampleImplicitLod,
        _ if compares => Spv::ImageSampleDrefExplicitLod,
        _ => Spv::ImageSampleExplicitLod,
    };
    let level = match op {
        Op::Fetch if resource.kind.is_multisampled() => ImageOperands::SAMPLE,
        Op::Sample => ImageOperands::BIAS,
        _ => ImageOperands::LOD,
    };
    (instruction, level)
}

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
        let function = self.function;
        let resource = self.module.resource(function, function.handle_of(inst));
        let is_signed = resource.component.is_signed_integer();
        if matches!(inst.op, Op::Sample | Op::QueryLevel) {
            self.quads = Quads::Differentiated;
        }
        match inst.op {
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::Fetch => {
                self.read_texels(value, inst, resource, function.as_texture(inst))
            }
            Op::StoreTexel => {
                self.store_texel(inst.as_store_texel(), is_signed);
                Ok(0)
            }
            Op::AtomicTexel => {
                let AtomicTexel { handle, coordinate, value, comparand } = inst.as_atomic_texel();
                let declared = self.declared(handle, View::Main)?;
                let coordinate = self.id(coordinate);
                let texel = self.out.signed_type(inst.ty, is_signed);
                let pointer = self.texel_pointer(handle, &declared, texel, coordinate);
                let target = AtomicTarget { pointer, scope: Scope::Device, is_signed };
                self.atomic(inst, target, value, comparand)
            }
            Op::QueryLevel | Op::TextureSize | Op::TextureLevels | Op::TextureSamples => {
                self.query(inst, resource)
            }
            _ => Err(unsupported(inst)),
        }
    }

    fn store_texel(&mut self, store: StoreTexel, is_signed: bool) {
        let ty = self.function[store.value].ty;
        let texel = self.id(store.value);
        let own = self.ty(ty);
        let stored = self.out.signed_type(ty, is_signed);
        let image = self.id(store.handle);
        let coordinate = self.id(store.coordinate);
        let texel = self.retype(texel, own, stored);
        if store.sample.is_some() {
            let mask = ImageOperands::SAMPLE.bits();
            let sample = self.id(store.sample);
            put!(self.out.code, Spv::ImageWrite, image, coordinate, texel, mask, sample);
        } else {
            put!(self.out.code, Spv::ImageWrite, image, coordinate, texel);
        }
    }

    pub(crate) fn texel_pointer(
        &mut self,
        handle: Value,
        declared: &Declared,
        texel: u32,
        coordinate: u32,
    ) -> u32 {
        let ty = self.out.pointer(StorageClass::Image, texel);
        let image = self.descriptor_pointer(handle, declared);
        let pointer =
            result!(self, Spv::ImageTexelPointer, ty, image, coordinate, self.out.uint(0));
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
        let block = self.flow.block;
        let last = self.descriptors.last_sampled;
        if last.block == block && last.texture == texture && last.sampler == sampler {
            return Ok(last.id);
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
                self.declared(texture, View::Combined(Some(self.function[sampler].resource())))?;
            self.load_view(texture, &declared)
        } else {
            let image = self.declared(texture, View::Main)?;
            let samplers = self.declared(sampler, View::Main)?;
            let loaded = match self.ids[sampler.index()] {
                0 => self.load_view(sampler, &samplers),
                loaded => loaded,
            };
            let ty = self.out.plain_type(Spv::TypeSampledImage, &[image.ty]);
            let sampled = result!(self, Spv::SampledImage, ty, self.id(texture), loaded);
            // The pair is non-uniform if either of its parts is.
            let varies = if self.function[texture].flags().contains(Flags::NON_UNIFORM) {
                texture
            } else {
                sampler
            };
            self.propagate_non_uniform(varies, sampled)
        };
        self.descriptors.last_sampled = SampledImage { block, texture, sampler, id: sampled };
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
        let (op, level) = reading(inst.op, resource, compares);
        let image = if inst.op == Op::Fetch {
            self.image(access.texture)?
        } else {
            self.sampled_image(access.texture, access.sampler)?
        };
        let mut words: Words = smallvec![image, self.id(access.coordinate)];
        if compares {
            words.push(self.id(access.reference));
        } else if inst.op == Op::Gather {
            words.push(self.out.uint(inst.channel()));
        }
        self.image_operands(inst, &access, level, &mut words)?;
        let own = self.ty(inst.ty);
        let held = self.out.signed_type(inst.ty, resource.component.is_signed_integer());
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
        if !mask.is_empty() {
            words.push(mask.bits());
        }
        for (bit, operand) in present {
            words.push(if bit == ImageOperands::CONST_OFFSET {
                self.signed_constant(operand)
            } else {
                self.id(operand)
            });
        }
        if !is_constant {
            self.out.need(Capability::ImageGatherExtended);
        }
        if access.clamp.is_some() {
            self.out.need(Capability::MinLod);
        }
        Ok(())
    }

    /// Drivers and the validation layer read an offset by its type, so a negative one must be
    /// signed.
    fn signed_constant(&mut self, value: Value) -> u32 {
        let ty = self.function[value].ty;
        let out = &mut self.out;
        let lane_type = out.signed_type(ty.lane(), true);
        let whole_type = out.signed_type(ty, true);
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
            return self.out.result_of(op, ty, operands);
        }
        self.out.need(Capability::SparseResidency);
        let code_type = self.ty(Type::I32);
        let pair_type = self.out.plain_type(Spv::TypeStruct, &[code_type, ty]);
        let pair = self.out.result_of(sparse_form(op), pair_type, operands);
        let code = result!(self, Spv::CompositeExtract, code_type, pair, 0);
        self.descriptors.residency.push((access, code));
        result!(self, Spv::CompositeExtract, ty, pair, 1)
    }

    pub(crate) fn is_resident(&mut self, access: Value) -> u32 {
        match self.descriptors.residency.iter().rfind(|(known, _)| *known == access) {
            Some(&(_, code)) => {
                result!(self, Spv::ImageSparseTexelsResident, self.ty(Type::BOOL), code)
            }
            // No image was read for this access, so it met no tiles.
            None => self.out.splat(Type::BOOL, 1),
        }
    }

    fn query(&mut self, inst: &Inst, resource: &Resource) -> Result<u32> {
        let ty = self.ty(inst.ty);
        self.out.need(Capability::ImageQuery);
        if inst.op == Op::QueryLevel {
            let access = self.function.as_texture(inst);
            let image = self.sampled_image(access.texture, access.sampler)?;
            return Ok(result!(self, Spv::ImageQueryLod, ty, image, self.id(access.coordinate)));
        }
        let image = self.image(self.function.handle_of(inst))?;
        Ok(match inst.op {
            Op::TextureLevels => result!(self, Spv::ImageQueryLevels, ty, image),
            Op::TextureSamples => result!(self, Spv::ImageQuerySamples, ty, image),
            _ if resource.kind.has_levels() && !resource.is_writable() => {
                let level = self.id_or_zero(inst.as_texture_size().level);
                result!(self, Spv::ImageQuerySizeLod, ty, image, level)
            }
            _ => result!(self, Spv::ImageQuerySize, ty, image),
        })
    }
}
