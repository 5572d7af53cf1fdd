//! Mesh and amplification shaders.

use crate::sections::{put, result};
use crate::{Emit, Vulkan};
use dxshift_interface::{Result, Stage, Topology, ensure};
use dxshift_ir::view::{MeshCounts, StoreIndices};
use dxshift_ir::{Inst, Op, Space, Value};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, Op as Spv, StorageClass};

/// Direct3D's limit on the vertices, and on the primitives, of one group.
const OUTPUTS: u32 = 256;

impl Emit<'_> {
    pub(crate) fn mesh_modes(&mut self, main: u32) -> Result<ExecutionModel> {
        let interface = &self.module.interface;
        let out = &mut self.out;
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
        let vertices = interface.execution.output_vertices;
        let primitives = interface.execution.output_primitives;
        ensure!(
            vertices.max(primitives) <= OUTPUTS,
            Invalid,
            "a mesh has more than {OUTPUTS} vertices or primitives"
        );
        let is_lines = interface.execution.topology == Some(Topology::LineList);
        put!(out.modes, Spv::ExecutionMode, main, Mode::OutputVertices, vertices.max(1));
        put!(out.modes, Spv::ExecutionMode, main, Mode::OutputPrimitivesEXT, primitives.max(1));
        let topology = if is_lines { Mode::OutputLinesEXT } else { Mode::OutputTrianglesEXT };
        put!(out.modes, Spv::ExecutionMode, main, topology);
        Ok(ExecutionModel::MeshEXT)
    }

    pub(crate) fn mesh_operation(&mut self, inst: &Inst) -> Result<()> {
        match inst.op {
            Op::SetMeshCounts => {
                let MeshCounts { vertices, primitives } = inst.as_mesh_counts();
                put!(self.out.code, Spv::SetMeshOutputsEXT, self.id(vertices), self.id(primitives));
            }
            Op::StoreIndices => self.store_indices(inst.as_store_indices()),
            _ => self.dispatch_mesh(inst.as_dispatch_mesh().counts)?,
        }
        Ok(())
    }

    fn store_indices(&mut self, StoreIndices { primitive, indices }: StoreIndices) {
        let ty = self.function[indices].ty;
        let builtin = if ty.lanes() == 2 {
            BuiltIn::PrimitiveLineIndicesEXT
        } else {
            BuiltIn::PrimitiveTriangleIndicesEXT
        };
        let element = self.ty(ty);
        let count = self.module.interface.execution.output_primitives.max(1);
        let array = self.out.array(element, Some(count), 0);
        let variable = self.builtin_variable(builtin, StorageClass::Output, array);
        let pointer_type = self.out.pointer(StorageClass::Output, element);
        let pointer = result!(self, Spv::AccessChain, pointer_type, variable, self.id(primitive));
        put!(self.out.code, Spv::Store, pointer, self.id(indices));
    }

    fn dispatch_mesh(&mut self, counts: Value) -> Result<()> {
        let ty = self.function[counts].ty;
        let vector = self.id(counts);
        let counts = [0, 1, 2].map(|lane| self.extract(vector, ty, lane));
        let mut objects = self.module.objects.iter();
        let payload = match objects.position(|object| object.space == Space::Payload) {
            Some(index) => Some(self.object(index)?.variable),
            None => None,
        };
        self.out.put_code(Spv::EmitMeshTasksEXT, &[&counts, payload.as_slice()]);
        // It ends its block, so the return after it gets one that nothing reaches.
        let label = self.out.id();
        self.label(label);
        Ok(())
    }
}
