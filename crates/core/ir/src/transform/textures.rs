//! Two things that a Direct3D shader may do with a texture, and other APIs do not promise.

use crate::view::OnResource;
use crate::{Builder, Inst, Module, Op, Pass, TextureOperands, Value};
use dxshift_interface::{Parameter, Resource, ResourceKind, Result};

/// Makes each multisampled texture that declares one sample a plain one, as such an image is in
/// other APIs.
pub fn single_samples_as_plain(b: &mut Builder, mut module: Module) -> Result<Module> {
    let has_one_sample =
        |resource: &Resource| resource.kind.is_multisampled() && resource.samples == 1;
    if !module.interface.resources.iter().any(has_one_sample) {
        return Ok(module);
    }
    let is_affected = module.interface.resources.iter().map(has_one_sample).collect();
    for resource in
        module.interface.resources.iter_mut().filter(|resource| has_one_sample(resource))
    {
        resource.kind = if resource.kind.is_array() {
            ResourceKind::Texture2DArray
        } else {
            ResourceKind::Texture2D
        };
    }
    b.rewrite(module, &mut SingleSamples { is_affected })
}

struct SingleSamples {
    is_affected: Vec<bool>,
}

impl Pass for SingleSamples {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        if !inst.op.accesses_resource()
            || !self.is_affected[b.code()[OnResource::from_list(operands).handle].resource()]
        {
            return None;
        }
        match inst.op {
            Op::TextureSamples => Some(b.uint(1)),
            Op::Fetch => {
                let access =
                    TextureOperands { level: b.uint(0), ..TextureOperands::from_list(operands) };
                let fetch = b.with_operands(*inst, &access.to_list());
                Some(b.emit(fetch))
            }
            _ => None,
        }
    }
}

/// Makes a texture that [`Parameter::UnboundTextures`] names read as zeros. In OpenGL it would be
/// one opaque black texel.
pub fn zero_unbound_textures(b: &mut Builder, module: Module) -> Result<Module> {
    if !module.properties.unbound_reads_zero
        || !module.interface.resources.iter().any(|resource| unbound_bit(resource).is_some())
    {
        return Ok(module);
    }
    b.rewrite(module, &mut UnboundTextures)
}

/// The parameter has a bit for each of Direct3D 11's slots.
fn unbound_bit(resource: &Resource) -> Option<u32> {
    let is_single =
        resource.kind.has_texels() && !resource.is_writable() && !resource.is_descriptor_array();
    let register = resource.register;
    (is_single && register.space == 0 && register.index < 128).then_some(register.index)
}

struct UnboundTextures;

impl Pass for UnboundTextures {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        const ALPHA: usize = 3;
        let differs_wholly = match inst.op {
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples => true,
            Op::Gather if inst.channel() as usize == ALPHA => true,
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Fetch
                if inst.ty.lanes() > ALPHA =>
            {
                false
            }
            _ => return None,
        };
        let bit = unbound_bit(b.resource(OnResource::from_list(operands).handle))?;
        let access = b.with_operands(*inst, operands);
        let result = b.emit(access);
        // Whoever asks for the residency needs the access itself, and has tiles that are bound.
        if inst.flags().contains(crate::Flags::SPARSE) {
            return Some(result);
        }
        let words = b.parameter(Parameter::UnboundTextures);
        let word = b.extract(words, bit as usize / 32);
        let own = b.binary_bits(Op::And, word, 1 << (bit % 32));
        let is_unbound = b.binary_bits(Op::INe, own, 0);
        let zero = b.splat(inst.ty.lane(), 0);
        let mut lanes = Vec::new();
        for index in 0..inst.ty.lanes() {
            let lane = b.extract(result, index);
            lanes.push(if differs_wholly || index == ALPHA {
                b.select(is_unbound, zero, lane)
            } else {
                lane
            });
        }
        Some(b.concatenate(&lanes))
    }
}
