//! The entry point, its execution modes and its functions.

use crate::sections::{put, result};
use crate::{Emit, Vulkan};
use dxshift_interface::{
    Domain, Guarantees, InputPrimitive, Partitioning, Result, Stage, SystemValue,
    TessellatorOutput, Topology, bail, ensure,
};
use dxshift_ir::{Denormals, Function, Type};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, Op, Scope, StorageClass};

/// Direct3D's limits, which keep arrays of vertices and thread groups in bounds.
const CONTROL_POINTS: u32 = 32;
const THREADS: u32 = 1024;

impl<'a> Emit<'a> {
    /// Writes everything, and gives the entry point's model and function.
    pub(crate) fn entry_point(&mut self) -> Result<(ExecutionModel, u32)> {
        let main = self.out.id();
        let model = self.stage_modes(main)?;
        self.declare_push_constants()?;
        match &self.module.patch {
            None if self.is_interlocked() => self.interlocked_functions(main)?,
            None => self.function(main, &self.module.main)?,
            Some(patch) => self.hull_functions(main, patch)?,
        }
        self.finish_descriptors();
        self.float_modes(main);
        self.wave_modes(main)?;
        if !self.module.captured.is_empty() {
            self.out.need(Capability::TransformFeedback);
            self.mode(main, Mode::Xfb);
        }
        if self.varyings.writes_builtin(BuiltIn::FragDepth) {
            self.depth_modes(main);
        }
        if self.varyings.writes_builtin(BuiltIn::FragStencilRefEXT) {
            self.mode(main, Mode::StencilRefReplacingEXT);
        }
        Ok((model, main))
    }

    fn mode(&mut self, main: u32, mode: Mode) {
        put!(self.out.modes, Op::ExecutionMode, main, mode);
    }

    fn mode_with(&mut self, main: u32, mode: Mode, value: u32) {
        put!(self.out.modes, Op::ExecutionMode, main, mode, value);
    }

    fn has_output(&self, value: SystemValue) -> bool {
        self.module.interface.outputs.iter().any(|output| output.system_value == Some(value))
    }

    fn depth_modes(&mut self, main: u32) {
        self.mode(main, Mode::DepthReplacing);
        let only_rises = self.has_output(SystemValue::DepthGreaterEqual);
        let only_falls = self.has_output(SystemValue::DepthLessEqual);
        if only_rises != only_falls {
            self.mode(main, if only_rises { Mode::DepthGreater } else { Mode::DepthLess });
        }
    }

    fn stage_modes(&mut self, main: u32) -> Result<ExecutionModel> {
        let interface = &self.module.interface;
        Ok(match interface.stage {
            Stage::Vertex => {
                self.default_point_size();
                ExecutionModel::Vertex
            }
            Stage::Pixel => {
                self.pixel_modes(main);
                ExecutionModel::Fragment
            }
            Stage::Compute | Stage::Mesh | Stage::Amplification => {
                let size @ [x, y, z] = interface.execution.thread_group;
                let threads = x.saturating_mul(y).saturating_mul(z);
                ensure!(
                    (1..=THREADS).contains(&threads),
                    Invalid,
                    "a thread group cannot have the size {size:?}"
                );
                put!(self.out.modes, Op::ExecutionMode, main, Mode::LocalSize, x, y, z);
                if interface.stage == Stage::Compute {
                    ExecutionModel::GLCompute
                } else {
                    self.mesh_modes(main)?
                }
            }
            Stage::Geometry => {
                self.geometry_modes(main)?;
                ExecutionModel::Geometry
            }
            Stage::Hull => {
                self.tessellation_modes(main)?;
                ExecutionModel::TessellationControl
            }
            Stage::Domain => {
                self.tessellation_modes(main)?;
                ExecutionModel::TessellationEvaluation
            }
            stage => bail!(Unsupported, "a {stage} shader cannot be written as SPIR-V"),
        })
    }

    /// Points are one pixel wide in Direct3D 10 and later, but have no size in Vulkan unless it is
    /// written.
    fn default_point_size(&mut self) {
        let has_default = self.job.guarantees.contains(Guarantees::DEFAULT_POINT_SIZE);
        if !has_default && !self.has_output(SystemValue::PointSize) {
            let ty = self.out.ty(Type::F32);
            self.point_size = self.builtin_variable(BuiltIn::PointSize, StorageClass::Output, ty);
        }
    }

    pub(crate) fn store_default_point_size(&mut self) {
        if self.point_size != 0 {
            put!(self.out.code, Op::Store, self.point_size, self.out.float(Type::F32, 1.0));
        }
    }

    /// Whether a pixel shader uses a rasterizer-ordered view.
    fn is_interlocked(&self) -> bool {
        let mut resources = self.module.interface.resources.iter().zip(self.usage);
        let is_pixel = self.module.interface.stage == Stage::Pixel;
        is_pixel
            && resources.any(|(resource, usage)| resource.rasterizer_ordered && !usage.is_empty())
    }

    fn pixel_modes(&mut self, main: u32) {
        let interface = &self.module.interface;
        let is_lower_left = self.job.options.lower_left_origin;
        self.mode(main, if is_lower_left { Mode::OriginLowerLeft } else { Mode::OriginUpperLeft });
        if interface.execution.early_depth_stencil {
            self.mode(main, Mode::EarlyFragmentTests);
        }
        if self.is_interlocked() {
            let (capability, mode) = if self.module.interface.runs_per_sample() {
                (Capability::FragmentShaderSampleInterlockEXT, Mode::SampleInterlockOrderedEXT)
            } else {
                (Capability::FragmentShaderPixelInterlockEXT, Mode::PixelInterlockOrderedEXT)
            };
            self.out.need_extended(capability, "SPV_EXT_fragment_shader_interlock", None);
            self.mode(main, mode);
        }
    }

    fn geometry_modes(&mut self, main: u32) -> Result<()> {
        let execution = &self.module.interface.execution;
        self.out.need(Capability::Geometry);
        // A patch arrives as the primitive with as many vertices.
        let input = match (execution.input_primitive, execution.input_vertices) {
            (Some(_), 1) => Mode::InputPoints,
            (Some(_), 2) => Mode::InputLines,
            (Some(_), 3) => Mode::Triangles,
            (Some(_), 4) => Mode::InputLinesAdjacency,
            (Some(_), 6) => Mode::InputTrianglesAdjacency,
            (Some(InputPrimitive::Patch), points) => {
                bail!(
                    Unsupported,
                    "Vulkan has no geometry shader input of patches with {points} control points"
                )
            }
            // DXC accepts a shader that takes no input.
            (None, _) if self.module.properties.takes_points_by_default => Mode::InputPoints,
            _ => bail!(Invalid, "the geometry shader declares no input primitive"),
        };
        let output = match execution.topology {
            // A shader that never emits declares no topology.
            Some(Topology::PointList) | None => {
                if self.job.options.late_point_size != Some(false) {
                    self.default_point_size();
                }
                Mode::OutputPoints
            }
            Some(Topology::LineStrip) => Mode::OutputLineStrip,
            Some(Topology::TriangleStrip) => Mode::OutputTriangleStrip,
            _ => bail!(Invalid, "the geometry shader cannot put out lists of lines or triangles"),
        };
        self.mode(main, input);
        self.mode(main, output);
        self.mode_with(main, Mode::OutputVertices, execution.output_vertices.max(1));
        self.mode_with(main, Mode::Invocations, execution.instances.max(1));
        Ok(())
    }

    fn tessellation_modes(&mut self, main: u32) -> Result<()> {
        let stage = self.module.interface.stage;
        let execution = &self.module.interface.execution;
        let points = execution.input_vertices.max(execution.output_vertices);
        ensure!(points <= CONTROL_POINTS, Invalid, "a patch cannot have {points} control points");
        self.out.need(Capability::Tessellation);
        let domain = match execution.domain {
            Some(Domain::Isoline) => Mode::Isolines,
            Some(Domain::Triangle) => Mode::Triangles,
            Some(Domain::Quad) => Mode::Quads,
            None => bail!(Invalid, "the {stage} shader declares no domain"),
        };
        self.mode(main, domain);
        if stage == Stage::Domain && self.job.options.late_point_size == Some(true) {
            self.default_point_size();
        }
        if stage == Stage::Hull {
            self.mode_with(main, Mode::OutputVertices, execution.output_vertices.max(1));
        } else if execution.partitioning.is_none() {
            return Ok(());
        }
        let spacing = match execution.partitioning {
            Some(Partitioning::FractionalOdd) => Mode::SpacingFractionalOdd,
            Some(Partitioning::FractionalEven) => Mode::SpacingFractionalEven,
            // Direct3D's tessellator treats powers of two as integers too; the shader does the
            // rounding.
            _ => Mode::SpacingEqual,
        };
        self.mode(main, spacing);
        match execution.tessellator_output {
            Some(TessellatorOutput::Point) => self.mode(main, Mode::PointMode),
            Some(TessellatorOutput::TriangleClockwise) => self.mode(main, Mode::VertexOrderCw),
            Some(TessellatorOutput::TriangleCounterclockwise) => {
                self.mode(main, Mode::VertexOrderCcw)
            }
            _ => {}
        }
        Ok(())
    }

    /// Without these modes a driver may assume that there are no NaNs and infinities.
    fn float_modes(&mut self, main: u32) {
        let options = self.job.options;
        // The mode also keeps drivers from folding Direct3D 9's product into one instruction.
        let needs_special_floats =
            !self.job.guarantees.contains(Guarantees::SPECIAL_FLOATS) && self.needs_special_floats;
        let widths =
            [(16, Capability::Float16), (32, Capability::Shader), (64, Capability::Float64)];
        for ((width, used), stated) in widths.into_iter().zip(options.denormals) {
            if !self.out.has(used) {
                continue;
            }
            let own = if width == 32 { self.module.denormals } else { Denormals::Preserve };
            match stated.or(options.denormal_control.then_some(own)) {
                Some(Denormals::Flush) => self.float_mode(
                    main,
                    Capability::DenormFlushToZero,
                    Mode::DenormFlushToZero,
                    width,
                ),
                Some(Denormals::Preserve) => {
                    self.float_mode(main, Capability::DenormPreserve, Mode::DenormPreserve, width)
                }
                Some(Denormals::Any) | None => {}
            }
            if options.vulkan >= Vulkan::V1_2 && needs_special_floats {
                let capability = Capability::SignedZeroInfNanPreserve;
                self.float_mode(main, capability, Mode::SignedZeroInfNanPreserve, width);
            }
        }
    }

    fn float_mode(&mut self, main: u32, capability: Capability, mode: Mode, width: u32) {
        self.out.need_extended(capability, "SPV_KHR_float_controls", Some(Vulkan::V1_2));
        self.mode_with(main, mode, width);
    }

    /// Finishes the function before, if any. The variables of the new one go between its label and
    /// its code.
    fn begin_function(&mut self, id: u32) {
        let out = &mut self.out;
        out.functions.append(&mut out.locals);
        out.functions.append(&mut out.code);
        let void = out.ty(Type::VOID);
        put!(out.locals, Op::Function, void, id, 0, out.plain_type(Op::TypeFunction, &[void]));
        self.flow.block = out.id();
        put!(out.locals, Op::Label, self.flow.block);
    }

    fn function(&mut self, id: u32, function: &'a Function) -> Result<()> {
        self.begin_function(id);
        self.forget_locals();
        match self.module.interface.stage {
            Stage::Vertex | Stage::Domain => self.store_default_point_size(),
            Stage::Pixel if self.module.interface.runs_per_sample() => {
                // A declaration makes Direct3D shade each sample, but Vulkan wants a use.
                self.load_integer_builtin(BuiltIn::SampleId);
            }
            _ => {}
        }
        self.function = function;
        self.code()?;
        put!(self.out.code, Op::FunctionEnd);
        Ok(())
    }

    /// Both ends of an interlock must run once, in uniform flow. So the code, which may return
    /// early, is a function between them.
    fn interlocked_functions(&mut self, main: u32) -> Result<()> {
        let body = self.out.id();
        self.function(body, &self.module.main)?;
        self.begin_function(main);
        put!(self.out.code, Op::BeginInvocationInterlockEXT);
        result!(self, Op::FunctionCall, self.out.ty(Type::VOID), body);
        put!(self.out.code, Op::EndInvocationInterlockEXT);
        put!(self.out.code, Op::Return);
        put!(self.out.code, Op::FunctionEnd);
        Ok(())
    }

    /// Each invocation computes one control point; then the first computes the patch constants.
    fn hull_functions(&mut self, main: u32, patch: &'a Function) -> Result<()> {
        let point_function = self.out.id();
        let patch_function = self.out.id();
        self.function(point_function, &self.module.main)?;
        self.function(patch_function, patch)?;
        self.begin_function(main);
        let void = self.out.ty(Type::VOID);
        let boolean = self.out.ty(Type::BOOL);
        let zero = self.out.uint(0);
        result!(self, Op::FunctionCall, void, point_function);
        // The patch function reads the outputs of all control points, so it waits for them.
        let execution = self.out.uint(Scope::Workgroup as u32);
        let memory = self.out.uint(Scope::Invocation as u32);
        put!(self.out.code, Op::ControlBarrier, execution, memory, zero);
        let is_first = result!(self, Op::IEqual, boolean, self.invocation_id(), zero);
        self.only_if(is_first, |emit| {
            result!(emit, Op::FunctionCall, void, patch_function);
        });
        put!(self.out.code, Op::Return);
        put!(self.out.code, Op::FunctionEnd);
        Ok(())
    }
}
