//! The operations on textures and typed buffers.

use crate::sampling::Lookup;
use crate::{Machine, Sampler, Storage};
use dxshift_interface::{ResourceKind, Result, ensure};
use dxshift_ir::{Inst, Op, Scalar, TextureOperands, Value};

impl Machine<'_> {
    pub(crate) fn access_texture(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let access = TextureOperands::from_list(self.function.operands(inst));
        let resource = self.program.module.resource(self.function, access.texture);
        let (kind, scalar) = (resource.kind, Scalar::from(resource.component));
        ensure!(
            !kind.is_multisampled(),
            Unsupported,
            "a multisampled texture cannot be run on the CPU"
        );
        let one = if scalar.is_float() { 1_f32.to_bits() } else { 1 };
        if scalar == Scalar::F32 && self.sample_plainly(value, inst, kind, &access).is_some() {
            return Ok(());
        }
        self.fill(value, |m, at| {
            let Some(storage) = m.storage(access.texture, at) else { return [0; 4] };
            let words = match inst.op {
                Op::TextureSize => {
                    let mut size = storage.size(m.word(inst.args[1], 0, at)).map(u64::from);
                    if kind.is_array() {
                        size[kind.size_lanes() - 1] =
                            (storage.layers / if kind.is_cube() { 6 } else { 1 }).into();
                    }
                    return [size[0], size[1], size[2], 0];
                }
                Op::TextureLevels => [storage.levels.len() as u32; 4],
                Op::Fetch => storage.texel(m.locate(storage, kind, &access, at), one),
                Op::StoreTexel | Op::AtomicTexel => return m.change_texel(inst, storage, kind, at),
                _ => m.sample(inst, storage, kind, &access, at, one),
            };
            let wide = u64::from(words[0]) | u64::from(words[1]) << 32;
            if scalar == Scalar::I64 { [wide, 0, 0, 1] } else { words.map(u64::from) }
        });
        Ok(())
    }

    pub(crate) fn sampler(&self, handle: Value, at: usize) -> Sampler {
        let samplers = &self.bound[self.function[handle].imm as usize].samplers;
        samplers.get(&self.word(handle, 0, at)).map_or_else(Default::default, |it| **it)
    }

    fn locate(
        &self,
        storage: &Storage,
        kind: ResourceKind,
        access: &TextureOperands,
        at: usize,
    ) -> Option<usize> {
        let lane = |axis| {
            self.word(access.coordinate, axis, at).wrapping_add(self.word(access.offset, axis, at))
        };
        let position = [0, 1, 2].map(|axis| if axis < kind.dimensions() { lane(axis) } else { 0 });
        let layer =
            if kind.is_array() { self.word(access.coordinate, kind.dimensions(), at) } else { 0 };
        storage.locate(position, layer, self.word(access.level, 0, at))
    }

    fn change_texel(
        &self,
        inst: &Inst,
        storage: &Storage,
        kind: ResourceKind,
        at: usize,
    ) -> [u64; 4] {
        let [_, coordinate, texel, _] = inst.args;
        let Some(first) =
            self.locate(storage, kind, &TextureOperands { coordinate, ..Default::default() }, at)
        else {
            return [0; 4];
        };
        let (is_wide, lanes) =
            (self.function[texel].ty.scalar() == Scalar::I64, self.lanes(texel, at));
        if inst.op == Op::AtomicTexel {
            return [self.update(inst, storage, first >> u32::from(is_wide), at); 4];
        }
        let words = if is_wide { [lanes[0], lanes[0] >> 32, 0, 0] } else { lanes };
        for (lane, word) in
            words.into_iter().enumerate().take(if self.is_helper[at] { 0 } else { storage.lanes })
        {
            storage.set_word(first + lane, word as u32);
        }
        [0; 4]
    }

    #[inline]
    fn sample(
        &self,
        inst: &Inst,
        storage: &Storage,
        kind: ResourceKind,
        access: &TextureOperands,
        at: usize,
        one: u32,
    ) -> [u32; 4] {
        let sampler = self.sampler(access.sampler, at);
        let vector = |value: Value, at| {
            [0, 1, 2].map(
                |axis| if axis < kind.dimensions() { self.float(value, axis, at) } else { 0.0 },
            )
        };
        let (point, has_layer) =
            (vector(access.coordinate, at), kind.is_array() && inst.op != Op::QueryLevel);
        let lookup = Lookup {
            storage,
            kind,
            sampler,
            one,
            offset: [0, 1, 2].map(|axis| {
                if axis < kind.dimensions() { self.word(access.offset, axis, at) as i32 } else { 0 }
            }),
            reference: access.reference.some().map(|reference| self.float(reference, 0, at)),
        };
        let position = lookup.position(
            point,
            if has_layer { self.float(access.coordinate, kind.dimensions(), at) } else { 0.0 },
        );
        let gradient = |axis: usize| match inst.op {
            Op::SampleGradient => vector(access.gradients()[axis], at),
            _ => {
                let [far, near] =
                    Self::neighbours(at, axis, false).map(|other| vector(access.coordinate, other));
                [0, 1, 2].map(|lane| far[lane] - near[lane])
            }
        };
        let level = match inst.op {
            Op::Gather => return lookup.gather(&position, inst.imm as usize),
            Op::SampleLevel => 0.0,
            // Nothing would depend on it.
            Op::Sample | Op::SampleGradient
                if storage.levels.len() == 1 && sampler.linear[0] == sampler.linear[1] =>
            {
                0.0
            }
            _ => lookup.level_of_detail(point, [gradient(0), gradient(1)]),
        } + self.float(access.level, 0, at);
        let level = access.clamp.some().map_or(level, |clamp| level.max(self.float(clamp, 0, at)));
        match inst.op {
            Op::QueryLevel => [lookup.clamped(level), level, 0.0, 0.0].map(f32::to_bits),
            _ => lookup.sample(&position, level),
        }
    }
}
