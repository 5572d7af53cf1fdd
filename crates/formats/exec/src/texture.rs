//! The operations on textures and typed buffers.

use crate::sampling::Lookup;
use crate::{Machine, Sampler, Storage};
use dxshift_interface::{ResourceKind, Result, ensure};
use dxshift_ir::{Inst, Op, Scalar, TextureOperands, Value};

/// The sides of a level, followed by the number of layers or of cubes if it is an array.
fn size_of_level(storage: &Storage, kind: ResourceKind, level: u32) -> [u64; 4] {
    let [width, height, depth] = storage.size(level);
    let mut size = [width, height, depth, 0];
    if kind.is_array() {
        size[kind.size_lanes() - 1] =
            if kind.is_cube() { storage.layers / 6 } else { storage.layers };
    }
    size.map(u64::from)
}

impl Machine<'_> {
    pub(crate) fn access_texture(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let handle = self.function.handle_of(inst);
        let resource = self.program.module.resource(self.function, handle);
        let kind = resource.kind;
        let scalar = Scalar::from(resource.component);
        ensure!(
            !kind.is_multisampled(),
            Unsupported,
            "a multisampled texture cannot be run on the CPU"
        );
        let one = if scalar.is_float() { 1_f32.to_bits() } else { 1 };
        let access = match inst.op {
            Op::Sample
            | Op::SampleLevel
            | Op::SampleGradient
            | Op::Gather
            | Op::QueryLevel
            | Op::Fetch => self.function.as_texture(inst),
            _ => TextureOperands::default(),
        };
        if scalar == Scalar::F32 && self.sample_plainly(value, inst, kind, &access) {
            return Ok(());
        }
        self.fill(value, |machine, at| {
            let Some(storage) = machine.storage(handle, at) else { return [0; 4] };
            let words = match inst.op {
                Op::TextureSize => {
                    return size_of_level(
                        storage,
                        kind,
                        machine.word(inst.as_texture_size().level, 0, at),
                    );
                }
                Op::TextureLevels => [storage.levels.len() as u32; 4],
                Op::Fetch => storage.texel(machine.locate(storage, kind, &access, at), one),
                Op::StoreTexel | Op::AtomicTexel => {
                    return machine.change_texel(inst, storage, kind, at);
                }
                _ => machine.sample(inst, storage, kind, &access, at, one),
            };
            // A 64-bit texel is stored as two words.
            let wide = u64::from(words[0]) | u64::from(words[1]) << 32;
            if scalar == Scalar::I64 { [wide, 0, 0, 1] } else { words.map(u64::from) }
        });
        Ok(())
    }

    pub(crate) fn sampler(&self, handle: Value, at: usize) -> Sampler {
        let samplers = &self.bound[self.function[handle].resource()].samplers;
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
        let (coordinate, texel) = if inst.op == Op::AtomicTexel {
            let access = inst.as_atomic_texel();
            (access.coordinate, access.value)
        } else {
            let access = inst.as_store_texel();
            (access.coordinate, access.value)
        };
        let Some(first) =
            self.locate(storage, kind, &TextureOperands { coordinate, ..Default::default() }, at)
        else {
            return [0; 4];
        };
        let is_wide = self.function[texel].ty.scalar() == Scalar::I64;
        let lanes = self.lanes(texel, at);
        if inst.op == Op::AtomicTexel {
            let number = if is_wide { first / 2 } else { first };
            return [self.update(inst, storage, number, at); 4];
        }
        if self.is_helper[at] {
            return [0; 4];
        }
        let words = if is_wide { [lanes[0], lanes[0] >> 32, 0, 0] } else { lanes };
        for (lane, word) in words.into_iter().enumerate().take(storage.lanes) {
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
        let point = vector(access.coordinate, at);
        let has_layer = kind.is_array() && inst.op != Op::QueryLevel;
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
        let computed = match inst.op {
            Op::Gather => return lookup.gather(&position, inst.channel() as usize),
            Op::SampleLevel => 0.0,
            // Nothing would depend on it.
            Op::Sample | Op::SampleGradient
                if storage.levels.len() == 1 && sampler.linear[0] == sampler.linear[1] =>
            {
                0.0
            }
            _ => lookup.level_of_detail(point, [gradient(0), gradient(1)]),
        };
        // The operand is the level or a bias, and 0 if it is absent.
        let mut level = computed + self.float(access.level, 0, at);
        if access.clamp.is_some() {
            level = level.max(self.float(access.clamp, 0, at));
        }
        match inst.op {
            Op::QueryLevel => [lookup.clamped(level), level, 0.0, 0.0].map(f32::to_bits),
            _ => lookup.sample(&position, level),
        }
    }
}
