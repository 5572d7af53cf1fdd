//! Mesh and amplification shaders.

use crate::sections::{put, result};
use crate::{Emit, Vulkan};
use dxshift_interface::{Result, Stage, Topology, ensure};
use dxshift_ir::{Inst, Op, Space};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, Op as Spv, StorageClass};

/// Direct3D's limit on the vertices, and on the primitives, of one group.
const OUTPUTS: u32 = 256;

impl Emit<'_> {
    pub(crate) fn mesh_modes(&mut self, main: u32) -> Result<ExecutionModel> {
        let (interface, out) = (&self.module.interface, &mut self.w.out);
        ensure!(
            out.vulkan >= Vulkan::V1_2,
            Unsupported,
            "a {} shader needs Vulkan 1.2",
            interface.stage
        );
        out.need_extended(Capability::MeshShadingEXT, "SPV_EXT_mesh_shader", None);
        if interface.stage == Stage::Amplification {
            return Ok(ExecutionModel::TaskEXT);
        }
        let (vertices, primitives) =
            (interface.execution.output_vertices, interface.execution.output_primitives);
        ensure!(
            vertices.max(primitives) <= OUTPUTS,
            Invalid,
            "a mesh has more than {OUTPUTS} vertices or primitives"
        );
        let is_lines = interface.execution.topology == Some(Topology::LineList);
        put!(out.modes, Spv::ExecutionMode, main, Mode::OutputVertices, vertices.max(1));
        put!(out.modes, Spv::ExecutionMode, main, Mode::OutputPrimitivesEXT, primitives.max(1));
        put!(
            out.modes,
            Spv::ExecutionMode,
            main,
            if is_lines { Mode::OutputLinesEXT } else { Mode::OutputTrianglesEXT }
        );
        Ok(ExecutionModel::MeshEXT)
    }

    pub(crate) fn mesh_operation(&mut self, inst: &Inst) -> Result<()> {
        let [first, second, ..] = inst.args;
        match inst.op {
            Op::SetMeshCounts => {
                put!(self.w.out.code, Spv::SetMeshOutputsEXT, self.id(first), self.id(second))
            }
            Op::StoreIndices => {
                let indices = self.function[second].ty;
                let builtin = if indices.lanes() == 2 {
                    BuiltIn::PrimitiveLineIndicesEXT
                } else {
                    BuiltIn::PrimitiveTriangleIndicesEXT
                };
                let (ty, count) =
                    (self.ty(indices), self.module.interface.execution.output_primitives.max(1));
                let array = self.w.out.array(ty, Some(count), 0);
                let variable = self.builtin_variable(builtin, StorageClass::Output, array);
                let pointer_type = self.w.out.pointer(StorageClass::Output, ty);
                let pointer =
                    result!(self, Spv::AccessChain, pointer_type, variable, self.id(first));
                put!(self.w.out.code, Spv::Store, pointer, self.id(second));
            }
            _ => {
                let (counts, ty) = (self.id(first), self.function[first].ty);
                let counts = [0, 1, 2].map(|lane| self.extract(counts, ty, lane));
                let payload =
                    self.module.objects.iter().position(|object| object.space == Space::Payload);
                let payload = payload
                    .map(|object| self.object(object))
                    .transpose()?
                    .map(|[variable, _]| variable);
                self.w.out.put_code(Spv::EmitMeshTasksEXT, &[&counts, payload.as_slice()]);
                // It ends its block, so the return after it gets one that nothing reaches.
                let label = self.w.out.id();
                self.label(label);
            }
        }
        Ok(())
    }
}
