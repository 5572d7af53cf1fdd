//! Sampling, texel loads and queries.

use super::resources::{View, shape, texel_prefix};
use super::{Emit, Feature};
use crate::pieces::{Also, Binding, Typed, any, int, put};
use dxshift_interface::ResourceKind;
use dxshift_ir::{Flags, Inst, Op, Scalar, TextureOperands, Value};

impl Emit<'_> {
    /// Vulkan joins a texture and a sampler at each use, and OpenGL in a declaration.
    fn sampled(&mut self, texture: Value, sampler: Value, compares: bool) {
        let resource = self.resource(texture);
        if !self.is_vulkan() {
            if self.resource(sampler).is_descriptor_array() {
                self.lack("an array of samplers outside Vulkan");
            }
            let sampler = Some(self.function[sampler].resource());
            return self.view(texture, View::Combined { sampler, compares });
        }
        if self.job.bindings.combines(resource.register) {
            self.lack("a combined sampler in Vulkan");
        }
        put!(self, texel_prefix(resource), "sampler", shape(resource.kind));
        put!(self, if compares { "Shadow(" } else { "(" });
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
        let view = if is_separate {
            View::Main
        } else {
            View::Combined { sampler: None, compares: false }
        };
        self.view(texture, view);
    }

    /// Asks for the features that a sampling needs, or refuses it.
    fn check_sampling(&mut self, inst: &Inst, access: &TextureOperands) {
        let kind = self.resource(access.texture).kind;
        let compares = access.reference.is_some();
        let gathers = inst.op == Op::Gather;
        let computes_offset =
            access.offset.is_some() && !self.function[access.offset].is_constant();
        if gathers {
            self.need(Feature::Gather);
            if computes_offset {
                self.need(Feature::Model5);
            }
        }
        // Without the extension, these shadow samplers take no level, bias or offset.
        let is_wide = kind.is_cube() || kind == ResourceKind::Texture2DArray;
        let has_extra = access.level.is_some() || access.offset.is_some() && inst.op == Op::Sample;
        if compares && is_wide && has_extra {
            self.need(Feature::ShadowLevel);
        }
        if access.clamp.is_some() {
            self.need(Feature::Sparse);
        }
        let cannot_compare = gathers && inst.channel() != 0
            || access.gradient_x.is_some() && kind == ResourceKind::TextureCubeArray;
        if compares && cannot_compare {
            self.lack(format_args!("this comparing {} of a {kind}", inst.op.name()));
        }
        if computes_offset && !gathers {
            self.lack("sampling with a computed offset");
        }
    }

    pub(super) fn sample(&mut self, value: Value, inst: &Inst) {
        let access = self.function.as_texture(inst);
        let TextureOperands { coordinate, level, reference, offset, clamp, .. } = access;
        let compares = reference.is_some();
        let gathers = inst.op == Op::Gather;
        let is_sparse = inst.flags().contains(Flags::SPARSE);
        self.check_sampling(inst, &access);

        let method = match inst.op {
            Op::Sample => "",
            Op::SampleLevel => "Lod",
            Op::SampleGradient => "Grad",
            _ => "Gather",
        };
        put!(self, if is_sparse { "sparseTexture" } else { "texture" }, method);
        if offset.is_some() {
            put!(self, "Offset");
        }
        if clamp.is_some() {
            put!(self, "Clamp");
        }
        put!(self, if clamp.is_some() || is_sparse { "ARB(" } else { "(" });
        self.sampled(access.texture, access.sampler, compares);

        // The reference joins the coordinate if there is room, and is never its second lane.
        match self.resource(access.texture).kind.coordinate_lanes() {
            lanes if !compares || gathers || lanes == 4 => {
                put!(self, ", ", coordinate, Also(any(reference)))
            }
            1 => put!(self, ", vec3(", coordinate, ", 0.0, ", reference, ")"),
            lanes => put!(self, ", vec", lanes + 1, "(", coordinate, ", ", reference, ")"),
        }
        // A level comes first, and a bias last.
        let is_bias = inst.op == Op::Sample;
        if !is_bias {
            put!(self, Also(any(level)));
        }
        put!(self, Also(any(access.gradient_x)), Also(any(access.gradient_y)));
        put!(self, Also(int(offset)), Also(any(clamp)));
        if is_sparse {
            put!(self, ", ", value);
        }
        if is_bias {
            put!(self, Also(any(level)));
        }
        if gathers && !compares {
            put!(self, ", ", inst.channel());
        }
        put!(self, ")");
    }

    pub(super) fn fetch(&mut self, value: Value, inst: &Inst) {
        let TextureOperands { texture, coordinate, level, offset, .. } =
            self.function.as_texture(inst);
        let resource = self.resource(texture);
        let is_sparse = inst.flags().contains(Flags::SPARSE);
        let name = match (resource.is_writable(), is_sparse) {
            (true, true) => "sparseImageLoadARB",
            (true, false) => "imageLoad",
            (false, true) => "sparseTexelFetchARB",
            (false, false) => "texelFetch",
        };
        put!(self, name, "(");
        self.unsampled(texture);
        if offset.is_some() {
            let ty = Typed::signed(Scalar::I32.times(resource.kind.coordinate_lanes()));
            put!(self, ", ", int(coordinate).at(Binding::Sum), " + ", ty, "(", int(offset));
            put!(self, if resource.kind.is_array() { ", 0)" } else { ")" });
        } else {
            put!(self, ", ", int(coordinate));
        }
        if level.is_some() {
            put!(self, ", ", int(level));
        } else if resource.kind.is_texture() && !resource.is_writable() {
            put!(self, ", 0");
        }
        if is_sparse {
            put!(self, ", ", value);
        }
        put!(self, ")");
    }

    pub(super) fn query(&mut self, value: Value, inst: &Inst) {
        let texture = self.function.handle_of(inst);
        let resource = self.resource(texture);
        let name = match inst.op {
            Op::QueryLevel => return self.query_level(self.function.as_texture(inst)),
            Op::TextureLevels => {
                self.need(Feature::LevelCount);
                "QueryLevels"
            }
            Op::TextureSamples => {
                self.need(Feature::SampleCount);
                "Samples"
            }
            _ => "Size",
        };
        let family = if resource.is_writable() { "image" } else { "texture" };
        put!(self, self.typed(value), "(", family, name, "(");
        self.unsampled(texture);
        if inst.op == Op::TextureSize && resource.kind.has_levels() && !resource.is_writable() {
            match inst.as_texture_size().level.some() {
                Some(level) => put!(self, ", ", int(level)),
                None => put!(self, ", 0"),
            }
        }
        put!(self, "))");
    }

    fn query_level(&mut self, access: TextureOperands) {
        self.need(Feature::QueryLevel);
        put!(self, "textureQueryLod(");
        self.sampled(access.texture, access.sampler, false);
        put!(self, ", ", access.coordinate, ")");
    }
}
