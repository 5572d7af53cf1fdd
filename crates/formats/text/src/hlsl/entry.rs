//! The entry point, its attributes and its parameters.

use super::Emit;
use super::signature::{intrinsic, stream_suffix};
use crate::pieces::{put, put_line};
use dxshift_interface::{Execution, InputPrimitive, Side, Stage, SystemValue, Topology};
use dxshift_ir::Function;

impl<'a> Emit<'a> {
    pub(super) fn entry_point(&mut self) {
        let module = self.module;
        if let Some(patch) = &module.patch {
            put!(self, "\n");
            self.function(patch, "patch_constants", Side::Patch);
        }
        put!(self, "\n");
        self.attributes(&module.interface.execution);
        self.function(&module.main, "main", Side::Output);
    }

    fn attributes(&mut self, execution: &Execution) {
        if let Some(text) = self.job.root_signature {
            self.need_model(5, 0);
            put!(
                self,
                format_args!("[RootSignature(\n    \"{}\")]\n", text.replace('\n', " \"\n    \""))
            );
        }
        if let Some(domain) = execution.domain {
            put!(self, "[domain(\"", domain.name(), "\")]\n");
        }
        if let Some(range) = execution.wave_size_range {
            self.need_model(6, 8);
            put!(self, "[WaveSize(", range.least, ", ", range.most);
            if let Some(preferred) = range.preferred {
                put!(self, ", ", preferred);
            }
            put!(self, ")]\n");
        } else if let Some(size) = execution.wave_size {
            put!(self, "[WaveSize(", size, ")]\n");
        }
        if execution.waves_include_helpers {
            self.need_model(6, 7);
            put!(self, "[WaveOpsIncludeHelperLanes]\n");
        }
        let [x, y, z] = execution.thread_group;
        match self.stage() {
            Stage::Pixel if execution.early_depth_stencil => put!(self, "[earlydepthstencil]\n"),
            Stage::Pixel | Stage::Vertex | Stage::Domain => {}
            Stage::Compute => put!(self, "[numthreads(", x, ", ", y, ", ", z, ")]\n"),
            Stage::Geometry => {
                put!(self, "[maxvertexcount(", execution.output_vertices.max(1), ")]\n");
                if execution.instances > 1 {
                    put!(self, "[instance(", execution.instances, ")]\n");
                }
            }
            Stage::Hull => {
                let partitioning = execution.partitioning.map_or("integer", |it| it.name());
                let topology = execution.tessellator_output.map_or("point", |it| it.name());
                put!(self, "[partitioning(\"", partitioning, "\")]\n");
                put!(self, "[outputtopology(\"", topology, "\")]\n");
                put!(self, "[outputcontrolpoints(", execution.output_vertices, ")]\n");
                put!(self, "[patchconstantfunc(\"patch_constants\")]\n");
                if let Some(most) = execution.max_tess_factor {
                    put!(self, format_args!("[maxtessfactor({most:?})]\n"));
                }
            }
            stage => self.lack(format_args!("the {stage} stage")),
        }
    }

    /// `side` is the signature that it writes.
    fn function(&mut self, function: &'a Function, name: &str, side: Side) {
        let (ty, variable) =
            if side == Side::Patch { ("Patch", "patch") } else { ("Output", "output") };
        let streams: Vec<u8> = (0..4).filter(|&stream| self.has_struct(side, stream)).collect();
        self.language.result =
            (self.stage() != Stage::Geometry && !streams.is_empty()).then_some(variable);
        put!(self, if self.language.result.is_some() { ty } else { "void" }, " ", name, "(");
        self.parameters(side, &streams);
        put!(self, ") {\n");
        for suffix in streams.into_iter().map(stream_suffix) {
            put_line!(self, ty, suffix, " ", variable, suffix, " = (", ty, suffix, ")0;");
        }
        self.body(function);
    }

    fn parameters(&mut self, side: Side, streams: &[u8]) {
        let interface = &self.module.interface;
        let stage = self.stage();
        let start = self.out.len();
        let Execution { input_vertices, output_vertices, input_primitive, topology, .. } =
            interface.execution;
        match (stage, input_primitive) {
            (Stage::Hull, _) | (_, Some(InputPrimitive::Patch)) => {
                put!(self, "InputPatch<Input, ", input_vertices, "> input, ")
            }
            (Stage::Domain, _) if input_vertices > 0 => {
                put!(self, "const OutputPatch<Input, ", input_vertices, "> input, ")
            }
            (Stage::Domain, _) => {}
            (_, Some(primitive)) => {
                put!(self, primitive.name(), " Input input[", input_vertices, "], ")
            }
            _ if self.has_struct(Side::Input, 0) => put!(self, "Input input, "),
            _ => {}
        }
        if stage == Stage::Domain && self.has_struct(Side::Patch, 0) {
            put!(self, "Patch patch, ");
        }
        if side == Side::Patch && self.has_struct(Side::Output, 0) {
            put!(self, "const OutputPatch<Output, ", output_vertices, "> output, ");
        }
        for (at, varying) in interface.inputs.iter().enumerate() {
            let is_foreign = side == Side::Patch
                && varying.system_value == Some(SystemValue::OutputControlPointId);
            if self.is_parameter(Side::Input, varying)
                && intrinsic(varying).is_none()
                && !is_foreign
            {
                self.declare_element(Side::Input, at);
                put!(self, ", ");
            }
        }
        if stage == Stage::Geometry {
            self.stream_parameters(streams, topology);
        }
        // The last parameter has no comma.
        self.out.truncate(start.max(self.out.len() - ", ".len()));
    }

    fn stream_parameters(&mut self, streams: &[u8], topology: Option<Topology>) {
        for suffix in streams.iter().copied().map(stream_suffix) {
            let shape = match topology {
                Some(Topology::TriangleStrip) => "Triangle",
                Some(Topology::LineStrip) => "Line",
                _ => "Point",
            };
            put!(self, "inout ", shape, "Stream<Output", suffix, "> stream", suffix, ", ");
        }
        // HLSL numbers the streams by the order of the parameters.
        if !streams.iter().copied().eq(0..streams.len() as u8) {
            self.lack("a stream after an empty one");
        }
    }
}
