//! Sampling, texel loads and queries.

use super::Emit;
use crate::pieces::{Also, Typed, Variable, any, int, put, put_line, swizzle, uint};
use dxshift_interface::{Model, ResourceKind};
use dxshift_ir::{Flags, Inst, Op, Scalar, TextureOperands, Value};

pub(super) fn legacy_shape(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::Texture1D => "1D",
        ResourceKind::Texture3D => "3D",
        ResourceKind::TextureCube => "CUBE",
        _ => "2D",
    }
}

impl Emit<'_> {
    pub(super) fn read_texture(&mut self, value: Value, inst: &Inst) {
        let access = TextureOperands::from_list(self.function.operands(inst));
        let TextureOperands {
            texture,
            coordinate,
            sampler,
            level,
            reference,
            offset,
            clamp,
            gradient_x,
            gradient_y,
        } = access;
        let (is_sparse, compares) = (inst.flags().contains(Flags::SPARSE), reference.is_some());
        let is_base = self.function.splat_bits(level) == Some(0);
        let (method, least_minor) = match (inst.op, compares) {
            _ if self.is_legacy() => return self.sample_legacy(inst, access),
            (Op::Fetch, _) => return self.fetch(value, inst, access),
            (Op::QueryLevel, _) => {
                put!(
                    self,
                    "float2(",
                    texture,
                    ".CalculateLevelOfDetail(",
                    sampler,
                    ", ",
                    coordinate,
                    "), "
                );
                return put!(
                    self,
                    texture,
                    ".CalculateLevelOfDetailUnclamped(",
                    sampler,
                    ", ",
                    coordinate,
                    "))"
                );
            }
            (Op::Gather, false) => (
                ["Gather", "GatherGreen", "GatherBlue", "GatherAlpha"][inst.imm as usize & 3],
                None,
            ),
            (Op::Gather, true) => (
                ["GatherCmp", "GatherCmpGreen", "GatherCmpBlue", "GatherCmpAlpha"]
                    [inst.imm as usize & 3],
                None,
            ),
            (Op::Sample, false) => (if level.is_some() { "SampleBias" } else { "Sample" }, None),
            (Op::Sample, true) if level.is_some() => ("SampleCmpBias", Some(8)),
            (Op::Sample, true) => ("SampleCmp", None),
            (Op::SampleLevel, true) if is_base => ("SampleCmpLevelZero", None),
            (Op::SampleLevel, true) => ("SampleCmpLevel", Some(7)),
            (Op::SampleLevel, false) => ("SampleLevel", None),
            (_, true) => ("SampleCmpGrad", Some(8)),
            (_, false) => ("SampleGrad", None),
        };
        least_minor.into_iter().for_each(|minor| self.need_model(6, minor));
        let is_moved = inst.op == Op::Gather
            && inst.imm == 0
            && offset.is_some()
            && self.language.model >= Model::new(5, 0);
        put!(
            self,
            texture,
            ".",
            method,
            if is_moved { "Red(" } else { "(" },
            sampler,
            ", ",
            coordinate,
            Also(any(reference))
        );
        put!(
            self,
            Also(any(if compares && is_base && inst.op == Op::SampleLevel {
                Value::NONE
            } else {
                level
            }))
        );
        put!(self, Also(any(gradient_x)), Also(any(gradient_y)), Also(int(offset)));
        if (is_sparse || clamp.is_some())
            && !offset.is_some()
            && !self.resource(texture).kind.is_cube()
        {
            put!(self, ", 0");
        }
        put!(self, Also(any(clamp)));
        if is_sparse && !clamp.is_some() && matches!(inst.op, Op::Sample | Op::SampleGradient) {
            put!(self, ", 0.0");
        }
        self.status(value, inst);
    }

    fn sample_legacy(&mut self, inst: &Inst, access: TextureOperands) {
        let TextureOperands {
            texture,
            coordinate,
            level,
            reference,
            gradient_x: x,
            gradient_y: y,
            ..
        } = access;
        let kind = self.resource(texture).kind;
        if reference.is_some() {
            self.lack("a comparing sampler in Shader Model 3");
        }
        put!(self, "tex", legacy_shape(kind));
        match level.some() {
            None => put!(
                self,
                if x.is_some() { "grad(" } else { "(" },
                texture,
                ", ",
                coordinate,
                Also(any(x)),
                Also(any(y)),
                ")"
            ),
            Some(level) => {
                put!(
                    self,
                    if inst.op == Op::Sample { "bias(" } else { "lod(" },
                    texture,
                    ", float4(",
                    coordinate
                );
                put!(self, [", 0.0, 0.0, ", ", 0.0, ", ", "][kind.dimensions() - 1], level, "))");
            }
        }
    }

    fn fetch(&mut self, value: Value, inst: &Inst, access: TextureOperands) {
        let TextureOperands { texture, coordinate, level, offset, .. } = access;
        let (resource, is_single) =
            (self.resource(texture), self.texel_lanes(self.function[texture].imm as usize) == 1);
        let has_offset = resource.kind.is_texture() && !resource.is_writable();
        if is_single {
            put!(self, self.typed(value), "(");
        }
        put!(self, texture, ".Load(");
        if resource.kind.has_levels() && !resource.is_writable() {
            put!(
                self,
                Typed(Scalar::I32.times(resource.kind.coordinate_lanes() + 1), true),
                "(",
                coordinate
            );
            if level.is_some() { put!(self, ", ", int(level), ")") } else { put!(self, ", 0)") }
        } else {
            put!(self, int(coordinate), Also(int(level)));
        }
        put!(
            self,
            Also(int(offset)),
            if inst.flags().contains(Flags::SPARSE) && has_offset && !offset.is_some() {
                ", 0"
            } else {
                ""
            }
        );
        self.status(value, inst);
        put!(self, if is_single { ", 0, 0, 1)" } else { "" });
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
        let ([handle, level, ..], number) = (inst.args, self.variables);
        let resource = self.resource(handle);
        let (kind, has_levels) =
            (resource.kind, resource.kind.has_levels() && !resource.is_writable());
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
