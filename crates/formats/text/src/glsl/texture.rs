//! Sampling, texel loads and queries.

use super::resources::{View, shape, texel_prefix};
use super::{Emit, Feature};
use crate::pieces::{Also, Binding, Typed, any, int, put};
use dxshift_interface::ResourceKind;
use dxshift_ir::{Flags, Inst, Op, Scalar, TextureOperands, Value};

impl Emit<'_> {
    fn sampled(&mut self, texture: Value, sampler: Value, compares: bool) {
        let resource = self.resource(texture);
        if !self.is_vulkan() {
            if self.resource(sampler).is_descriptor_array() {
                self.lack("an array of samplers outside Vulkan");
            }
            return self.view(
                texture,
                View::Combined(Some(self.function[sampler].imm as usize), compares),
            );
        }
        if self.job.bindings.combines(resource.register) {
            self.lack("a combined sampler in Vulkan");
        }
        put!(
            self,
            texel_prefix(resource),
            "sampler",
            shape(resource.kind),
            if compares { "Shadow(" } else { "(" }
        );
        self.view(texture, View::Main);
        put!(self, ", ");
        self.view(sampler, View::Main);
        put!(self, ")");
    }

    /// A texture for an access without a sampler.
    fn unsampled(&mut self, texture: Value) {
        let resource = self.resource(texture);
        let is_separate = resource.is_writable() || self.is_vulkan();
        if self.is_vulkan() && !resource.is_writable() {
            self.need(Feature::Samplerless);
        }
        self.view(texture, if is_separate { View::Main } else { View::Combined(None, false) });
    }

    fn is_sparse(&mut self, inst: &Inst, kind: ResourceKind) -> bool {
        let is_sparse = inst.flags().contains(Flags::SPARSE);
        if is_sparse && kind.dimensions() == 1 {
            self.lack(format_args!("the residency of a {kind}"));
        }
        is_sparse
    }

    pub(super) fn sample(&mut self, value: Value, inst: &Inst) {
        let access = TextureOperands::from_list(self.function.operands(inst));
        let TextureOperands {
            texture,
            coordinate,
            sampler,
            level,
            reference,
            offset,
            clamp,
            gradient_x: x,
            gradient_y: y,
        } = access;
        let (kind, compares, gathers) =
            (self.resource(texture).kind, reference.is_some(), inst.op == Op::Gather);
        let name = match inst.op {
            Op::Sample => "",
            Op::SampleLevel => "Lod",
            Op::SampleGradient => "Grad",
            _ => "Gather",
        };
        let is_wide = kind.is_cube() || kind == ResourceKind::Texture2DArray;
        let needs = [
            (gathers, Feature::Gather),
            (gathers && offset.is_some() && !self.function[offset].is_constant(), Feature::Model5),
            (
                compares
                    && is_wide
                    && (level.is_some() || offset.is_some() && inst.op == Op::Sample),
                Feature::ShadowLevel,
            ),
            (clamp.is_some(), Feature::Sparse),
        ];
        needs
            .into_iter()
            .filter(|(applies, _)| *applies)
            .for_each(|(_, feature)| self.need(feature));
        if gathers && compares && inst.imm != 0
            || compares && x.is_some() && kind == ResourceKind::TextureCubeArray
        {
            self.lack(format_args!("this comparing {} of a {kind}", inst.op.name()));
        }
        if !gathers && offset.is_some() && !self.function[offset].is_constant() {
            self.lack("sampling with a computed offset");
        }
        let is_sparse = self.is_sparse(inst, kind);
        put!(
            self,
            if is_sparse { "sparseTexture" } else { "texture" },
            name,
            if offset.is_some() { "Offset" } else { "" }
        );
        put!(
            self,
            if clamp.is_some() { "Clamp" } else { "" },
            if clamp.is_some() || is_sparse { "ARB(" } else { "(" }
        );
        self.sampled(texture, sampler, compares);
        match kind.coordinate_lanes() {
            lanes if !compares || gathers || lanes == 4 => {
                put!(self, ", ", coordinate, Also(any(reference)))
            }
            1 => put!(self, ", vec3(", coordinate, ", 0.0, ", reference, ")"),
            lanes => put!(self, ", vec", lanes + 1, "(", coordinate, ", ", reference, ")"),
        }
        let [level, bias] =
            if inst.op == Op::Sample { [Value::NONE, level] } else { [level, Value::NONE] };
        put!(
            self,
            Also(any(level)),
            Also(any(x)),
            Also(any(y)),
            Also(int(offset)),
            Also(any(clamp))
        );
        put!(self, Also(any(if is_sparse { value } else { Value::NONE })), Also(any(bias)));
        if gathers && !compares {
            put!(self, ", ", inst.imm);
        }
        put!(self, ")");
    }

    pub(super) fn fetch(&mut self, value: Value, inst: &Inst) {
        let TextureOperands { texture, coordinate, level, offset, .. } =
            TextureOperands::from_list(self.function.operands(inst));
        let resource = self.resource(texture);
        let is_sparse = self.is_sparse(inst, resource.kind);
        let names = if is_sparse {
            ["sparseTexelFetchARB(", "sparseImageLoadARB("]
        } else {
            ["texelFetch(", "imageLoad("]
        };
        put!(self, names[usize::from(resource.is_writable())]);
        self.unsampled(texture);
        put!(
            self,
            ", ",
            if offset.is_some() { int(coordinate).at(Binding::Sum) } else { int(coordinate) }
        );
        if offset.is_some() {
            let ty = Typed(Scalar::I32.times(resource.kind.coordinate_lanes()), true);
            put!(
                self,
                " + ",
                ty,
                "(",
                int(offset),
                if resource.kind.is_array() { ", 0)" } else { ")" }
            );
        }
        let lacks_level = resource.kind.is_texture() && !resource.is_writable() && !level.is_some();
        put!(self, Also(int(level)), if lacks_level { ", 0" } else { "" });
        put!(self, Also(any(if is_sparse { value } else { Value::NONE })), ")");
    }

    pub(super) fn query(&mut self, value: Value, inst: &Inst) {
        let access = TextureOperands::from_list(self.function.operands(inst));
        let resource = self.resource(access.texture);
        if inst.op == Op::QueryLevel {
            self.need(Feature::QueryLevel);
            put!(self, "textureQueryLod(");
            self.sampled(access.texture, access.sampler, false);
            return put!(self, ", ", access.coordinate, ")");
        }
        let (name, feature) = match inst.op {
            Op::TextureLevels => ("QueryLevels(", Some(Feature::LevelCount)),
            Op::TextureSamples => ("Samples(", Some(Feature::SampleCount)),
            _ => ("Size(", None),
        };
        feature.into_iter().for_each(|feature| self.need(feature));
        put!(
            self,
            self.typed(value),
            if resource.is_writable() { "(image" } else { "(texture" },
            name
        );
        self.unsampled(access.texture);
        if inst.op == Op::TextureSize && resource.kind.has_levels() && !resource.is_writable() {
            if inst.args[1].is_some() {
                put!(self, ", ", int(inst.args[1]))
            } else {
                put!(self, ", 0")
            }
        }
        put!(self, "))");
    }
}
