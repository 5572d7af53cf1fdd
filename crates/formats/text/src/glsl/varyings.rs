//! Inputs and outputs, with Direct3D's meaning for each system value. Locations are as in SPIR-V
//! output.

use super::{Emit, Feature};
use crate::pieces::{Typed, any, int, put, signed_if, swizzle};
use dxshift_interface::{
    Interpolation, Name, Side, Stage, SystemValue, Varying, VaryingPlacement, lane_letters,
};
use dxshift_ir::{Inst, Op, Scalar, Type, Value, VaryingId};

/// A built-in variable.
#[derive(Clone, Copy)]
struct Builtin {
    name: &'static str,
    ty: Typed,
    /// Where the varying starts, if it is an array of scalars.
    element: Option<u32>,
    is_per_vertex: bool,
}

/// Many devices have no 16-bit varyings, so those pass as 32-bit ones.
fn widened(ty: Typed) -> Typed {
    match ty.0.scalar() {
        Scalar::F16 => Typed(ty.0.with_scalar(Scalar::F32), false),
        Scalar::I16 => Typed(ty.0.with_scalar(Scalar::I32), ty.1),
        _ => ty,
    }
}

impl Emit<'_> {
    fn is_rasterized(&self, side: Side, varying: &Varying) -> bool {
        (self.stage(), side) != (Stage::Geometry, Side::Output)
            || varying.stream == self.job.bindings.stream_output.rasterized_stream
    }

    fn builtin(&mut self, id: VaryingId) -> Option<Builtin> {
        use SystemValue::*;
        let (stage, side, varying) = (self.stage(), id.side(), self.module.varying(id));
        let value = varying.system_value.filter(|_| self.is_rasterized(side, varying))?;
        let (is_pixel, is_input, is_vulkan) =
            (stage == Stage::Pixel, side == Side::Input, self.is_vulkan());
        let is_passed = side != Side::Patch && (stage, side) != (Stage::Vertex, Side::Input);
        let is_final = if is_input { is_pixel } else { stage != Stage::Hull };
        let has_base = self.has(Feature::Desktop) && self.language.version.number() >= 450;
        let is_core = self.has(Feature::DrawParameters);
        let layer = if matches!(stage, Stage::Vertex | Stage::Domain) {
            Feature::EarlyLayer
        } else {
            Feature::Viewports
        };
        let (name, feature) = match value {
            Position if is_pixel => ("gl_FragCoord", None),
            Position if is_passed => ("gl_Position", None),
            ClipDistance if is_passed => ("gl_ClipDistance", Some(Feature::Desktop)),
            CullDistance if is_passed => ("gl_CullDistance", Some(Feature::CullDistance)),
            PointSize if !is_input => ("gl_PointSize", None),
            RenderTargetArrayIndex if is_final => {
                ("gl_Layer", (stage != Stage::Geometry).then_some(layer))
            }
            ViewportArrayIndex if is_final => ("gl_ViewportIndex", Some(layer)),
            VertexId if is_vulkan && !is_passed => ("(gl_VertexIndex - gl_BaseVertex)", None),
            VertexId if is_core && !is_passed => ("(gl_VertexID - gl_BaseVertex)", None),
            VertexId if has_base && !is_passed => {
                ("(gl_VertexID - gl_BaseVertexARB)", Some(Feature::DrawParameters))
            }
            VertexId if !is_passed => ("gl_VertexID", None),
            InstanceId if is_vulkan && !is_passed => ("(gl_InstanceIndex - gl_BaseInstance)", None),
            InstanceId if !is_passed => ("gl_InstanceID", None),
            StartVertex => (
                if is_core { "gl_BaseVertex" } else { "gl_BaseVertexARB" },
                Some(Feature::DrawParameters),
            ),
            StartInstance => (
                if is_core { "gl_BaseInstance" } else { "gl_BaseInstanceARB" },
                Some(Feature::DrawParameters),
            ),
            PrimitiveId if stage == Stage::Geometry && is_input => ("gl_PrimitiveIDIn", None),
            PrimitiveId if stage != Stage::Vertex => ("gl_PrimitiveID", Some(Feature::Geometry)),
            OutputControlPointId | GsInstanceId => ("gl_InvocationID", Some(Feature::Model5)),
            TessFactor if side == Side::Patch => ("gl_TessLevelOuter", None),
            InsideTessFactor if side == Side::Patch => ("gl_TessLevelInner", None),
            DomainLocation => ("gl_TessCoord", None),
            IsFrontFace if is_pixel => ("(gl_FrontFacing ? -1 : 0)", None),
            SampleIndex => ("gl_SampleID", Some(Feature::Model5)),
            Coverage => (
                if is_input { "gl_SampleMaskIn[0]" } else { "gl_SampleMask[0]" },
                Some(Feature::Model5),
            ),
            PointCoordinate => ("gl_PointCoord", None),
            Depth | DepthGreaterEqual | DepthLessEqual => ("gl_FragDepth", None),
            StencilRef => ("gl_FragStencilRefARB", Some(Feature::StencilExport)),
            ViewId if is_vulkan => ("gl_ViewIndex", Some(Feature::Multiview)),
            ViewId if is_pixel => ("int(gl_ViewID_OVR)", Some(Feature::ViewId)),
            Barycentrics if varying.interpolation.is_no_perspective() => {
                ("gl_BaryCoordNoPerspEXT", Some(Feature::Barycentrics))
            }
            Barycentrics => ("gl_BaryCoordEXT", Some(Feature::Barycentrics)),
            DispatchThreadId => ("gl_GlobalInvocationID", None),
            GroupId => ("gl_WorkGroupID", None),
            GroupThreadId => ("gl_LocalInvocationID", None),
            GroupIndex => ("gl_LocalInvocationIndex", None),
            GroupCount => ("gl_NumWorkGroups", None),
            WaveLaneIndex => ("gl_SubgroupInvocationID", Some(Feature::Subgroups)),
            WaveLaneCount => ("gl_SubgroupSize", Some(Feature::Subgroups)),
            InnerCoverage | ViewId | ShadingRate | CullPrimitive => {
                self.lack(value);
                return None;
            }
            _ => return None,
        };
        feature.into_iter().for_each(|feature| self.need(feature));
        let signature = self.module.interface.signature(side).iter();
        let before = signature.filter(|it| {
            (it.system_value, it.stream) == (Some(value), varying.stream)
                && it.index < varying.index
        });
        let element = match value {
            ClipDistance | CullDistance => Some(before.map(|it| it.lanes() as u32).sum()),
            TessFactor | InsideTessFactor => Some(varying.index),
            _ => None,
        };
        let ty = value
            .shape()
            .map_or(Type::F32, |(component, lanes)| Scalar::from(component).times(lanes.into()));
        let is_unsigned =
            ty.lanes() > 1 || matches!(value, GroupIndex | WaveLaneIndex | WaveLaneCount);
        let is_per_vertex = matches!(value, Position | ClipDistance | CullDistance | PointSize);
        let is_per_vertex = is_per_vertex && self.module.interface.vertex_count(side).is_some();
        Some(Builtin { name, ty: Typed(ty, !is_unsigned), element, is_per_vertex })
    }

    fn location(&self, id: VaryingId) -> u32 {
        let (interface, side, varying) =
            (&self.module.interface, id.side(), self.module.varying(id));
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
            Side::Patch => (
                if self.stage() == Stage::Hull {
                    &interface.outputs[..]
                } else {
                    &interface.inputs
                },
                1,
            ),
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
        let shares = |it: &&Varying| {
            (it.register, it.stream) == (own.register, own.stream) && it.register.is_some()
        };
        let mut mates = self.module.interface.signature(id.side()).iter().filter(shares);
        let is_mixed = mates.any(|it| {
            it.system_value.is_none()
                && widened(Typed::of(it.component, 1)) != widened(Typed::of(own.component, 1))
        });
        widened(Typed::of(
            if is_mixed { dxshift_interface::ComponentType::Uint32 } else { own.component },
            own.lanes(),
        ))
    }

    /// Changes a 16-bit type to its 32-bit one or back, by value.
    fn resize(&mut self, from: Typed, to: Typed, write: impl FnOnce(&mut Self)) {
        if from == to {
            return write(self);
        }
        put!(self, to, "(");
        write(self);
        put!(self, ")");
    }

    fn located(&mut self, id: VaryingId) -> Name {
        if let Some(name) = &self.language.varyings[id.0 as usize] {
            return name.clone();
        }
        let (stage, side, varying, location) =
            (self.stage(), id.side(), self.module.varying(id), self.location(id));
        let is_input = side == Side::Input || (stage, side) == (Stage::Domain, Side::Patch);
        let is_outermost =
            matches!((stage, side), (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output));
        let is_second_source = self.job.bindings.dual_source_blending
            && stage == Stage::Pixel
            && !is_input
            && location == 1;
        let location = location - u32::from(is_second_source);
        // Without locations, stages link by name.
        let has_location = is_outermost || self.has(Feature::Locations) || stage == Stage::Geometry;
        let direction = if is_input { "in" } else { "out" };
        let start = self.out.len();
        match has_location {
            true => put!(self, direction, "_", varying.semantic.as_str(), varying.index),
            false => put!(
                self,
                "location",
                location,
                if varying.first_lane() == 0 { "" } else { lane_letters(varying.mask) }
            ),
        }
        self.out[start..].make_ascii_lowercase();
        let name = self.names.unique(&self.out[start..]);
        self.out.truncate(start);
        self.language.placements.varyings.push(VaryingPlacement {
            side,
            element: id.index(),
            location,
        });
        let carrier = self.carrier(id);
        self.declare(|p| {
            put!(p, if !is_input && p.has_precise_outputs() { "precise " } else { "" });
            if has_location || varying.first_lane() != 0 {
                p.locate(id, location, is_outermost, is_second_source);
            }
            if side == Side::Patch {
                put!(p, "patch ");
            } else if !is_outermost && (stage == Stage::Pixel || !is_input && stage != Stage::Hull)
            {
                p.interpolate(varying, carrier);
            }
            let brackets =
                if p.module.interface.vertex_count(side).is_some() { "[];\n" } else { ";\n" };
            put!(p, direction, " ", carrier, " ", name.as_str(), brackets);
        });
        self.language.varyings[id.0 as usize] = Some(name.clone());
        name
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
            put!(
                self,
                ", xfb_buffer = ",
                captured.buffer,
                ", xfb_stride = ",
                captured.stride,
                ", xfb_offset = ",
                captured.offset
            );
        }
        put!(self, ") ");
    }

    fn interpolate(&mut self, varying: &Varying, ty: Typed) {
        let mode = varying.interpolation;
        if mode == Interpolation::Constant || !ty.0.scalar().is_float() {
            return put!(self, "flat ");
        }
        if mode.is_no_perspective() {
            self.need(Feature::Desktop);
            put!(self, "noperspective ");
        }
        if mode.is_per_sample() {
            self.need(Feature::Model5);
        }
        put!(
            self,
            if mode.is_per_sample() && self.is_vulkan() {
                "sample "
            } else if mode.is_centroid() {
                "centroid "
            } else {
                ""
            }
        );
    }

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
        put!(self, self.located(id));
        if self.module.interface.vertex_count(id.side()).is_some() {
            self.vertex(vertex);
        }
    }

    pub(super) fn load_varying(&mut self, value: Value, inst: &Inst) {
        let (id, operand, ty) = (inst.varying(), inst.args[0], self.typed(value));
        let (varying, lanes) = (self.module.varying(id), inst.ty.lanes());
        let Some(builtin) = self.builtin(id) else {
            let own = Typed::of(varying.component, lanes);
            return self.resize(widened(own), own, |p| p.load_located(inst));
        };
        self.reinterpret(builtin.ty.lanes(lanes), ty, |p| {
            if builtin.element.is_some() {
                put!(p, builtin.ty.lanes(lanes), "(");
                p.list(0..lanes, |p, lane| p.builtin_place(builtin, id.side(), operand, lane));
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
                _ => p.builtin_place(builtin, id.side(), operand, 0),
            }
            put!(p, swizzle(varying.first_lane(), lanes, builtin.ty.0.lanes()));
        });
    }

    fn load_located(&mut self, inst: &Inst) {
        let (id, operand, varying) =
            (inst.varying(), inst.args[0], self.module.varying(inst.varying()));
        if inst.op == Op::LoadVarying && operand.is_some() && self.stage() == Stage::Pixel {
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
            return self
                .reinterpret(self.carrier(id), widened(own), |p| p.located_place(id, operand));
        }
        self.need(Feature::Model5);
        match inst.op {
            Op::LoadVarying => {
                put!(self, "interpolateAtSample(", self.located(id), ", gl_SampleID)")
            }
            Op::AtCentroid => put!(self, "interpolateAtCentroid(", self.located(id), ")"),
            Op::AtSample => {
                put!(self, "interpolateAtSample(", self.located(id), ", ", int(operand), ")")
            }
            _ => put!(
                self,
                "interpolateAtOffset(",
                self.located(id),
                ", vec2(",
                int(operand),
                ") / 16.0)"
            ),
        }
    }

    pub(super) fn store_varying(&mut self, inst: &Inst) {
        let (id, [value, vertex, ..]) = (inst.varying(), inst.args);
        let (varying, ty, builtin) = (self.module.varying(id), self.typed(value), self.builtin(id));
        let count = ty.0.lanes();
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
            self.reinterpret(widened(own), self.carrier(id).lanes(count), |p| {
                p.resize(own, widened(own), |p| put!(p, signed_if(own.1, value)))
            });
            put!(self, ";\n");
        }
        let Some(builtin) = builtin else { return };
        let (parts, each) = if builtin.element.is_some() { (count, 1) } else { (1, count) };
        for part in 0..parts {
            self.indent();
            self.builtin_place(builtin, id.side(), vertex, inst.first_lane() + part);
            put!(
                self,
                swizzle(varying.first_lane() + inst.first_lane(), each, builtin.ty.0.lanes()),
                " = "
            );
            let whole = if parts == 1 { any(value) } else { any(value).tight() };
            self.reinterpret(ty.lanes(each), builtin.ty.lanes(each), |p| {
                put!(p, whole, swizzle(part, each, count))
            });
            put!(self, ";\n");
        }
    }
}
