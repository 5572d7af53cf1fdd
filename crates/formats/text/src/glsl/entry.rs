//! The entry point and the layout of its stage.

use super::{Emit, Feature};
use crate::pieces::{put, put_line};
use dxshift_interface::{
    Domain, Guarantees, Partitioning, Stage, SystemValue, TessellatorOutput, Topology,
};
use dxshift_ir::{Effect, Op, Usage};

impl Emit<'_> {
    pub(super) fn declare_stage(&mut self) {
        match self.stage() {
            Stage::Vertex => {}
            Stage::Pixel => self.declare_pixel(),
            Stage::Compute => self.declare_compute(),
            Stage::Geometry => self.declare_geometry(),
            Stage::Hull | Stage::Domain => self.declare_tessellation(),
            stage => self.lack(format_args!("the {stage} stage")),
        }
        if self.reconverges() {
            self.need(Feature::Reconvergence);
            if self.stage() == Stage::Pixel {
                self.need(Feature::FullQuads);
                put!(self, "layout(full_quads) in;\n");
            }
        }
        // Games draw the same mesh with several shaders and test its depth for equality.
        if self.writes(SystemValue::Position)
            && matches!(self.stage(), Stage::Vertex | Stage::Domain | Stage::Geometry)
        {
            put!(self, "invariant gl_Position;\n");
            if self.has_precise_outputs() {
                put!(self, "precise gl_Position;\n");
            }
        }
    }

    /// Direct3D 9 games also rely on a dot product agreeing with a chain of `mad`, so nothing may
    /// be reordered.
    pub(super) fn has_precise_outputs(&self) -> bool {
        self.stage() == Stage::Vertex
            && self.module.properties.has_invariant_position
            && self.has(Feature::Precise)
    }

    /// Unless wave code asks, Vulkan does not promise where its lanes meet again.
    fn reconverges(&self) -> bool {
        let is_wave = |inst: &dxshift_ir::Inst| {
            inst.op.is_wave() || matches!(inst.op, Op::QuadReadLane | Op::QuadSwap)
        };
        self.job.reconverges
            && self.is_vulkan()
            && self.module.functions().flat_map(|it| it.insts()).any(is_wave)
    }

    fn writes(&self, value: SystemValue) -> bool {
        self.module.interface.outputs.iter().any(|output| output.system_value == Some(value))
    }

    fn is_ordered(&self) -> bool {
        let mut resources = self.module.interface.resources.iter().zip(&self.usage);
        resources.any(|(resource, usage)| resource.rasterizer_ordered && !usage.is_empty())
    }

    fn declare_compute(&mut self) {
        let [x, y, z] = self.module.interface.execution.thread_group;
        self.need(Feature::Compute);
        put!(self, "layout(local_size_x = ", x, ", local_size_y = ", y);
        put!(self, ", local_size_z = ", z, ") in;\n");
        if self.module.main.insts().iter().any(|inst| inst.effect() == Effect::Derivative) {
            let grouping = if y * z == 1 { "linear" } else { "quads" };
            self.need(Feature::ComputeDerivatives);
            put!(self, "layout(derivative_group_", grouping, "KHR) in;\n");
        }
    }

    fn declare_pixel(&mut self) {
        if self.module.interface.execution.early_depth_stencil {
            self.need(Feature::Images);
            put!(self, "layout(early_fragment_tests) in;\n");
        }
        for (value, name) in
            [(SystemValue::DepthGreaterEqual, "greater"), (SystemValue::DepthLessEqual, "less")]
        {
            if self.writes(value) && self.has(Feature::Images) && self.has(Feature::Desktop) {
                put!(self, "layout(depth_", name, ") out float gl_FragDepth;\n");
            }
        }
        if self.is_ordered() {
            self.need(Feature::Interlock);
            let unit = if self.module.interface.runs_per_sample() { "sample" } else { "pixel" };
            put!(self, "layout(", unit, "_interlock_ordered) in;\n");
        }
        // `discard` would spoil the derivatives after it. If nothing is written meanwhile, it can
        // wait for the end.
        let mut later = self.module.main.insts().iter().skip_while(|inst| inst.op != Op::Discard);
        let writes = self.usage.iter().any(|usage| usage.intersects(Usage::WRITE | Usage::COUNTER));
        self.language.defers_discard = !self.has(Feature::Demote)
            && !writes
            && later.any(|inst| inst.effect() == Effect::Derivative);
    }

    fn declare_geometry(&mut self) {
        let execution = &self.module.interface.execution;
        self.need(Feature::Geometry);
        let input = match execution.input_vertices {
            1 => "points",
            2 => "lines",
            3 => "triangles",
            4 => "lines_adjacency",
            6 => "triangles_adjacency",
            count => {
                return self
                    .lack(format_args!("a geometry shader input of {count} control points"));
            }
        };
        put!(self, "layout(", input);
        if execution.instances > 1 {
            self.need(Feature::Model5);
            put!(self, ", invocations = ", execution.instances);
        }
        let output = match execution.topology {
            Some(Topology::TriangleStrip) => "triangle_strip",
            Some(Topology::LineStrip) => "line_strip",
            _ => "points",
        };
        put!(self, ") in;\nlayout(", output, ", max_vertices = ");
        put!(self, execution.output_vertices.max(1), ") out;\n");
    }

    /// GLSL states the tessellator's modes in the later stage, and Direct3D in the earlier: see
    /// `docs/glsl-hlsl.md`.
    fn declare_tessellation(&mut self) {
        let execution = &self.module.interface.execution;
        self.need(Feature::Tessellation);
        if self.stage() == Stage::Hull {
            return put!(self, "layout(vertices = ", execution.output_vertices.max(1), ") out;\n");
        }
        let domain = match execution.domain {
            Some(Domain::Isoline) => "isolines",
            Some(Domain::Quad) => "quads",
            _ => "triangles",
        };
        let hull = self.job.hull.unwrap_or(execution);
        let spacing = match hull.partitioning {
            Some(Partitioning::FractionalOdd) => "fractional_odd_spacing",
            Some(Partitioning::FractionalEven) => "fractional_even_spacing",
            _ => "equal_spacing",
        };
        let output = match hull.tessellator_output {
            Some(TessellatorOutput::Point) => ", point_mode",
            Some(TessellatorOutput::TriangleCounterclockwise) => ", ccw",
            _ => ", cw",
        };
        if hull.partitioning.is_none() {
            let advice = "GLSL states the hull shader's spacing and winding in the domain shader; \
                give it with --link";
            self.refuse(dxshift_interface::error!(Unsupported, "{advice}"));
        }
        put!(self, "layout(", domain, ", ", spacing, output, ") in;\n");
    }

    pub(super) fn entry_point(&mut self) {
        let module = self.module;
        let name = if self.is_ordered() {
            "ordered_main"
        } else if module.patch.is_some() {
            "control_point"
        } else {
            "main"
        };
        let attribute = if self.reconverges() { " [[maximally_reconverges]]" } else { "" };
        put!(self, "\nvoid ", name, "()", if name == "main" { attribute } else { "" }, " {\n");
        if self.language.defers_discard {
            put_line!(self, "bool is_discarded = false;");
        }
        let has_point_size = self.writes(SystemValue::PointSize)
            || self.job.guarantees.contains(Guarantees::DEFAULT_POINT_SIZE);
        if self.stage() == Stage::Vertex && !has_point_size {
            put_line!(self, "gl_PointSize = 1.0;");
        }
        self.body(&module.main);
        if let Some(patch) = &module.patch {
            put!(self, "\nvoid patch_constants() {\n");
            self.body(patch);
            put!(self, "\nvoid main()", attribute, " {\n    control_point();\n    barrier();\n");
            put!(self, "    if (gl_InvocationID == 0) patch_constants();\n}\n");
        } else if self.is_ordered() {
            put!(self, "\nvoid main()", attribute);
            put!(self, " {\n    beginInvocationInterlockARB();\n    ordered_main();\n");
            put!(self, "    endInvocationInterlockARB();\n}\n");
        }
    }
}
