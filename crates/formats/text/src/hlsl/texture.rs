//! Sampling, texel loads and queries.

use super::Emit;
use crate::pieces::{Also, Typed, Variable, any, int, put, put_line, swizzle, uint};
use dxshift_interface::{Model, ResourceKind};
use dxshift_ir::{Flags, Inst, Op, Scalar, TextureOperands, Value};

/// The method that samples, and the minor version of Shader Model 6 that it needs, if any.
fn sampling_method(op: Op, access: &TextureOperands, is_base: bool) -> (&'static str, Option<u8>) {
    let compares = access.reference.is_some();
    match op {
        Op::Gather if compares => ("GatherCmp", None),
        Op::Gather => ("Gather", None),
        Op::Sample if compares && access.level.is_some() => ("SampleCmpBias", Some(8)),
        Op::Sample if compares => ("SampleCmp", None),
        Op::Sample if access.level.is_some() => ("SampleBias", None),
        Op::Sample => ("Sample", None),
        Op::SampleLevel if compares && is_base => ("SampleCmpLevelZero", None),
        Op::SampleLevel if compares => ("SampleCmpLevel", Some(7)),
        Op::SampleLevel => ("SampleLevel", None),
        _ if compares => ("SampleCmpGrad", Some(8)),
        _ => ("SampleGrad", None),
    }
}

impl Emit<'_> {
    pub(super) fn read_texture(&mut self, value: Value, inst: &Inst) {
        let access = self.function.as_texture(inst);
        match inst.op {
            _ if self.is_legacy() => self.sample_legacy(inst.op, access),
            Op::Fetch => self.fetch(value, inst, access),
            Op::QueryLevel => {
                let TextureOperands { texture, sampler, coordinate, .. } = access;
                put!(self, "float2(");
                self.list(
                    ["CalculateLevelOfDetail", "CalculateLevelOfDetailUnclamped"],
                    |p, method| put!(p, texture, ".", method, "(", sampler, ", ", coordinate, ")"),
                );
                put!(self, ")");
            }
            _ => self.sample(value, inst, access),
        }
    }

    fn sample(&mut self, value: Value, inst: &Inst, access: TextureOperands) {
        let TextureOperands { texture, level, reference, offset, clamp, .. } = access;
        let is_sparse = inst.flags().contains(Flags::SPARSE);
        let is_base = self.function.splat_bits(level) == Some(0);
        let (method, least_minor) = sampling_method(inst.op, &access, is_base);
        if let Some(minor) = least_minor {
            self.need_model(6, minor);
        }
        put!(self, texture, ".", method);
        if inst.op == Op::Gather {
            // Only the methods with a channel, which came with Shader Model 5, take any offset.
            let names_red = offset.is_some() && self.language.needed_model >= Model::new(5, 0);
            let red = if names_red { "Red" } else { "" };
            put!(self, [red, "Green", "Blue", "Alpha"][inst.channel() as usize & 3]);
        }
        put!(self, "(", access.sampler, ", ", access.coordinate, Also(any(reference)));
        let is_level_in_name = inst.op == Op::SampleLevel && reference.is_some() && is_base;
        if !is_level_in_name {
            put!(self, Also(any(level)));
        }
        put!(self, Also(any(access.gradient_x)), Also(any(access.gradient_y)));

        // An optional argument has to be given if a later one is. A cube has no offset.
        if offset.is_some() {
            put!(self, ", ", int(offset));
        } else if (is_sparse || clamp.is_some()) && !self.resource(texture).kind.is_cube() {
            put!(self, ", 0");
        }
        if clamp.is_some() {
            put!(self, ", ", clamp);
        } else if is_sparse && matches!(inst.op, Op::Sample | Op::SampleGradient) {
            put!(self, ", 0.0");
        }
        self.status(value, inst);
    }

    fn fetch(&mut self, value: Value, inst: &Inst, access: TextureOperands) {
        let TextureOperands { texture, coordinate, level, offset, .. } = access;
        let resource = self.resource(texture);
        // The result has four lanes even if the texel is declared with one.
        let is_single = self.texel_lanes(self.function[texture].resource()) == 1;
        if is_single {
            put!(self, self.typed(value), "(");
        }
        put!(self, texture, ".Load(");
        if resource.kind.has_levels() && !resource.is_writable() {
            let ty = Typed::signed(Scalar::I32.times(resource.kind.coordinate_lanes() + 1));
            put!(self, ty, "(", coordinate);
            match level.some() {
                Some(level) => put!(self, ", ", int(level), ")"),
                None => put!(self, ", 0)"),
            }
        } else {
            put!(self, int(coordinate), Also(int(level)));
        }
        let takes_offset = resource.kind.is_texture() && !resource.is_writable();
        if offset.is_some() {
            put!(self, ", ", int(offset));
        } else if takes_offset && inst.flags().contains(Flags::SPARSE) {
            put!(self, ", 0");
        }
        self.status(value, inst);
        if is_single {
            put!(self, ", 0, 0, 1)");
        }
    }

    /// A texel of a writable texture.
    pub(super) fn texel(&mut self, texture: Value, coordinate: Value, sample: Value) {
        put!(self, texture);
        if sample.is_some() {
            put!(self, ".sample[", uint(sample), "]");
        }
        put!(self, "[", uint(coordinate), "]");
    }

    /// `GetDimensions` gives everything at once, through parameters.
    pub(super) fn dimensions(&mut self, value: Value, inst: &Inst) {
        let handle = self.function.handle_of(inst);
        let level =
            if inst.op == Op::TextureSize { inst.as_texture_size().level } else { Value::NONE };
        let number = self.variables;
        let resource = self.resource(handle);
        let kind = resource.kind;
        let has_levels = resource.kind.has_levels() && !resource.is_writable();
        let has_count =
            has_levels || kind.is_multisampled() || kind == ResourceKind::StructuredBuffer;
        put_line!(self, "uint4 v", number, "_size;");
        self.indent();
        put!(self, handle, ".GetDimensions(");
        match level.some() {
            _ if !has_levels => {}
            Some(level) => put!(self, uint(level), ", "),
            None => put!(self, "0u, "),
        }
        // The levels, the samples or the stride go to the last lane.
        let lanes = (0..kind.size_lanes()).chain(has_count.then_some(3));
        self.list(lanes, |p, lane| put!(p, "v", number, "_size", swizzle(lane, 1, 4)));
        put!(self, ");\n");
        self.indent();
        self.introduce(value);
        put!(self, " = ", Variable(value), "_size");
        match inst.op {
            Op::TextureSize => put!(self, swizzle(0, inst.ty.lanes(), 4), ";\n"),
            Op::BufferWords if has_count => put!(self, ".x * ", resource.size / 4, "u;\n"),
            Op::BufferWords => put!(self, ".x / 4u;\n"),
            _ => put!(self, ".w;\n"),
        }
    }
}
