//! Inputs and outputs, with Direct3D's meaning for each system value. Locations are as in SPIR-V
//! output.

use super::builtins::Builtin;
use super::{Emit, Feature};
use crate::names::Identifier;
use crate::pieces::{Typed, any, int, put, signed_if, swizzle};
use dxshift_interface::{
    ComponentType, Interpolation, Side, Stage, Varying, VaryingPlacement, lane_letters,
};
use dxshift_ir::view::StoreVarying;
use dxshift_ir::{Inst, Op, Scalar, Value, VaryingId};

/// The variable of a varying that has a location.
#[derive(Clone, Copy)]
pub(super) struct Located {
    name: Identifier,
    /// Its type, which may differ from the varying's.
    carrier: Typed,
}

/// The vertex that a load names, if any.
fn vertex_of(load: &Inst) -> Value {
    if load.op == Op::LoadVarying { load.as_load_varying().vertex } else { Value::NONE }
}

/// Many devices have no 16-bit varyings, so those pass as 32-bit ones.
fn widened(ty: Typed) -> Typed {
    match ty.scalar() {
        Scalar::F16 => Typed::unsigned(ty.ty.with_scalar(Scalar::F32)),
        Scalar::I16 => Typed::new(ty.ty.with_scalar(Scalar::I32), ty.is_signed),
        _ => ty,
    }
}

impl Emit<'_> {
    fn location(&self, id: VaryingId) -> u32 {
        let interface = &self.module.interface;
        let side = id.side();
        let varying = self.module.varying(id);
        let mut chosen = self.job.bindings.locations.iter();
        if let Some(chosen) =
            chosen.find(|at| at.side == side && varying.has_semantic(&at.semantic, at.index))
        {
            return chosen.location;
        }
        // The registers of the rasterized stream come first, then those of the other streams, then
        // patch constants.
        let group = |it: &Varying| if self.is_rasterized(side, it) { 0 } else { 1 + it.stream };
        let (others, own) = match side {
            Side::Patch if self.stage() == Stage::Hull => (&interface.outputs[..], 1),
            Side::Patch => (&interface.inputs[..], 1),
            _ => (interface.signature(side), group(varying)),
        };
        let size = |number| {
            others
                .iter()
                .filter(|it| group(it) == number)
                .filter_map(|it| Some(it.register? + 1))
                .max()
        };
        let first: u32 = (0..own).filter_map(size).sum();
        let after = || {
            interface.signature(side).iter().filter_map(|it| it.register).max().unwrap_or(0)
                + 1
                + id.index() as u32
        };
        first + varying.register.unwrap_or_else(after)
    }

    /// The type of a located variable. Those that share a location need one type, so mixed ones
    /// carry bits.
    fn carrier(&self, id: VaryingId) -> Typed {
        let own = self.module.varying(id);
        let differs = |other: &Varying| {
            other.component != own.component
                && (other.register, other.stream) == (own.register, own.stream)
                && other.register.is_some()
                && other.system_value.is_none()
                && widened(Typed::of(other.component, 1)) != widened(Typed::of(own.component, 1))
        };
        let interface = &self.module.interface;
        let may_share = !interface.links_by_semantic();
        let is_mixed = may_share && interface.signature(id.side()).iter().any(differs);
        let component = if is_mixed { ComponentType::Uint32 } else { own.component };
        widened(Typed::of(component, own.lanes()))
    }

    /// Changes a 16-bit type to its 32-bit one or back, by value.
    #[inline(always)]
    fn resize(&mut self, from: Typed, to: Typed, write: impl FnOnce(&mut Self)) {
        if from != to {
            put!(self, to, "(");
        }
        write(self);
        if from != to {
            put!(self, ")");
        }
    }

    /// A varying is declared at its first use.
    #[inline]
    fn located(&mut self, id: VaryingId) -> Located {
        self.language.varyings[id.0 as usize].unwrap_or_else(|| self.declare_located(id))
    }

    #[inline(never)]
    fn declare_located(&mut self, id: VaryingId) -> Located {
        let stage = self.stage();
        let side = id.side();
        let varying = self.module.varying(id);
        let location = self.location(id);
        let is_input = side == Side::Input || (stage, side) == (Stage::Domain, Side::Patch);
        let is_outermost =
            matches!((stage, side), (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output));
        let is_second_source = self.job.bindings.dual_source_blending
            && stage == Stage::Pixel
            && !is_input
            && location == 1;
        // The second source of a blend is index 1 of location 0.
        let location = if is_second_source { 0 } else { location };
        // Without locations, stages link by name.
        let has_location = is_outermost || self.has(Feature::Locations) || stage == Stage::Geometry;
        let name = self.new_name(|p| {
            if has_location {
                if is_input {
                    put!(p, "in_")
                } else {
                    put!(p, "out_")
                }
                p.out.bytes.extend(varying.semantic.bytes().map(|byte| byte.to_ascii_lowercase()));
                put!(p, varying.index);
            } else if varying.first_lane() == 0 {
                put!(p, "location", location);
            } else {
                put!(p, "location", location, lane_letters(varying.mask));
            }
        });
        self.language.placements.varyings.push(VaryingPlacement {
            side,
            element: id.index(),
            location,
        });
        let carrier = self.carrier(id);
        self.declare(|p| {
            if !is_input && p.has_precise_outputs() {
                put!(p, "precise ");
            }
            if has_location || varying.first_lane() != 0 {
                p.locate(id, location, is_outermost, is_second_source);
            }
            if side == Side::Patch {
                put!(p, "patch ");
            } else if !is_outermost && (stage == Stage::Pixel || !is_input && stage != Stage::Hull)
            {
                p.interpolate(varying, carrier);
            }
            if is_input {
                put!(p, "in ")
            } else {
                put!(p, "out ")
            }
            put!(p, carrier, " ", name);
            if p.module.interface.vertex_count(side).is_some() {
                put!(p, "[]");
            }
            put!(p, ";\n");
        });
        let located = Located { name, carrier };
        self.language.varyings[id.0 as usize] = Some(located);
        located
    }

    fn locate(&mut self, id: VaryingId, location: u32, is_outermost: bool, is_second_source: bool) {
        let varying = self.module.varying(id);
        if !is_outermost {
            self.need(Feature::Locations);
        }
        put!(self, "layout(location = ", location);
        if varying.first_lane() != 0 {
            self.need(Feature::Layouts);
            put!(self, ", component = ", varying.first_lane());
        }
        if is_second_source {
            self.need(Feature::Desktop);
            put!(self, ", index = 1");
        }
        if varying.stream != 0 {
            self.need(Feature::Model5);
            put!(self, ", stream = ", u32::from(varying.stream));
        }
        if let Some(captured) = self.module.captured.iter().find(|captured| captured.varying == id)
        {
            self.need(Feature::Layouts);
            put!(self, ", xfb_buffer = ", captured.buffer, ", xfb_stride = ", captured.stride);
            put!(self, ", xfb_offset = ", captured.offset);
        }
        put!(self, ") ");
    }

    fn interpolate(&mut self, varying: &Varying, ty: Typed) {
        let mode = varying.interpolation;
        if mode == Interpolation::Constant || !ty.scalar().is_float() {
            return put!(self, "flat ");
        }
        if mode.is_no_perspective() {
            self.need(Feature::Desktop);
            put!(self, "noperspective ");
        }
        if mode.is_per_sample() {
            self.need(Feature::Model5);
        }
        if mode.is_per_sample() && self.is_vulkan() {
            put!(self, "sample ");
        } else if mode.is_centroid() {
            put!(self, "centroid ");
        }
    }

    /// A hull shader names no vertex for its own control point.
    fn vertex(&mut self, vertex: Value) {
        if vertex.is_some() {
            put!(self, "[", int(vertex), "]")
        } else {
            put!(self, "[gl_InvocationID]")
        }
    }

    /// A built-in, or the element of it that holds a lane.
    fn builtin_place(&mut self, builtin: Builtin, side: Side, vertex: Value, lane: usize) {
        if builtin.is_per_vertex {
            put!(self, if side == Side::Input { "gl_in" } else { "gl_out" });
            self.vertex(vertex);
            put!(self, ".");
        }
        put!(self, builtin.name);
        if let Some(first) = builtin.element {
            put!(self, "[", first + lane as u32, "]");
        }
    }

    fn located_place(&mut self, id: VaryingId, vertex: Value) {
        put!(self, self.located(id).name);
        if self.module.interface.vertex_count(id.side()).is_some() {
            self.vertex(vertex);
        }
    }

    pub(super) fn load_varying(&mut self, value: Value, inst: &Inst) {
        let id = inst.varying();
        let vertex = vertex_of(inst);
        let ty = self.typed(value);
        let varying = self.module.varying(id);
        let lanes = inst.ty.lanes();
        let Some(builtin) = self.builtin(id) else {
            let own = Typed::of(varying.component, lanes);
            return self.resize(widened(own), own, |p| p.load_located(inst));
        };
        self.reinterpret(builtin.ty.with_lanes(lanes), ty, |p| {
            if builtin.element.is_some() {
                put!(p, builtin.ty.with_lanes(lanes), "(");
                p.list(0..lanes, |p, lane| p.builtin_place(builtin, id.side(), vertex, lane));
                return put!(p, ")");
            }
            match builtin.name {
                // Direct3D moves to the sample only on request.
                "gl_FragCoord"
                    if p.module.interface.runs_per_sample()
                        && !varying.interpolation.is_per_sample() =>
                {
                    put!(
                        p,
                        "vec4(floor(gl_FragCoord.xy) + 0.5, gl_FragCoord.z, 1.0 / gl_FragCoord.w)"
                    );
                }
                "gl_FragCoord" => put!(p, "vec4(gl_FragCoord.xyz, 1.0 / gl_FragCoord.w)"),
                _ => p.builtin_place(builtin, id.side(), vertex, 0),
            }
            put!(p, swizzle(varying.first_lane(), lanes, builtin.ty.lanes()));
        });
    }

    fn load_located(&mut self, inst: &Inst) {
        let id = inst.varying();
        let varying = self.module.varying(id);
        let vertex = vertex_of(inst);
        if vertex.is_some() && self.stage() == Stage::Pixel {
            self.lack("an input at one vertex");
        }
        // OpenGL would want the qualifier `sample` in the stage before too.
        let is_moved = self.stage() == Stage::Pixel
            && varying.interpolation.is_per_sample()
            && !self.is_vulkan();
        if inst.op == Op::LoadVarying && !is_moved
            || varying.interpolation == Interpolation::Constant
            || !varying.component.is_float()
        {
            let own = Typed::of(varying.component, varying.lanes());
            let carrier = self.located(id).carrier;
            return self.reinterpret(carrier, widened(own), |p| p.located_place(id, vertex));
        }
        self.need(Feature::Model5);
        let name = self.located(id).name;
        match inst.op {
            Op::LoadVarying => put!(self, "interpolateAtSample(", name, ", gl_SampleID)"),
            Op::AtCentroid => put!(self, "interpolateAtCentroid(", name, ")"),
            Op::AtSample => {
                put!(self, "interpolateAtSample(", name, ", ", int(inst.as_at_sample().sample), ")")
            }
            _ => {
                let sixteenths = int(inst.as_at_offset().offset);
                put!(self, "interpolateAtOffset(", name, ", vec2(", sixteenths, ") / 16.0)");
            }
        }
    }

    pub(super) fn store_varying(&mut self, inst: &Inst) {
        let id = inst.varying();
        let StoreVarying { value, vertex } = inst.as_store_varying();
        let varying = self.module.varying(id);
        let ty = self.typed(value);
        let builtin = self.builtin(id);
        let count = ty.lanes();
        // A later stage can read these only from a location, and the rasterizer only from the
        // built-in.
        let is_copied = |it: Builtin| {
            matches!(it.name, "gl_Layer" | "gl_ViewportIndex") && self.stage() != Stage::Geometry
        };
        if builtin.is_none_or(is_copied) {
            self.indent();
            self.located_place(id, vertex);
            put!(self, swizzle(inst.first_lane(), count, varying.lanes()), " = ");
            let own = if ty == widened(ty) { ty } else { Typed::of(varying.component, count) };
            let carrier = self.located(id).carrier;
            self.reinterpret(widened(own), carrier.with_lanes(count), |p| {
                p.resize(own, widened(own), |p| put!(p, signed_if(own.is_signed, value)))
            });
            put!(self, ";\n");
        }
        let Some(builtin) = builtin else { return };
        // An array of scalars takes one statement for each lane.
        let (parts, each) = if builtin.element.is_some() { (count, 1) } else { (1, count) };
        for part in 0..parts {
            self.indent();
            self.builtin_place(builtin, id.side(), vertex, inst.first_lane() + part);
            put!(self, swizzle(varying.first_lane() + inst.first_lane(), each, builtin.ty.lanes()));
            put!(self, " = ");
            let whole = if parts == 1 { any(value) } else { any(value).tight() };
            self.reinterpret(ty.with_lanes(each), builtin.ty.with_lanes(each), |p| {
                put!(p, whole, swizzle(part, each, count))
            });
            put!(self, ";\n");
        }
    }
}
