//! Mesh and task shaders. A mesh shader fills a workgroup variable, which is copied out when it
//! ends.

use super::Lift;
use super::calc::calc;
use super::place::{Index, Place};
use super::types::Form;
use dxshift_interface::{Result, Side, Topology, bail};
use dxshift_ir::{Barrier, Inst, Op, Type, Value};
use naga::{Binding, BuiltIn, Handle, MeshOutputTopology, MeshStageInfo};

impl<'a> Lift<'a> {
    pub(super) fn store_mesh(&mut self, mesh: &MeshStageInfo) -> Result<()> {
        let execution = &mut self.b.module.interface.execution;
        execution.output_vertices = mesh.max_vertices;
        execution.output_primitives = mesh.max_primitives;
        execution.topology = Some(match mesh.topology {
            MeshOutputTopology::Points => {
                bail!(Unsupported, "Direct3D's mesh shaders cannot put out points")
            }
            MeshOutputTopology::Lines => Topology::LineList,
            MeshOutputTopology::Triangles => Topology::TriangleList,
        });
        // Any thread may have written any part of the variable.
        self.barrier(Barrier::THREADS | Barrier::SHARED_MEMORY);
        let vertices = self.mesh_count(mesh, BuiltIn::VertexCount, mesh.max_vertices)?;
        let primitives = self.mesh_count(mesh, BuiltIn::PrimitiveCount, mesh.max_primitives)?;
        self.b.emit(Inst::new(Op::SetMeshCounts, Type::VOID, [vertices, primitives]));

        let array = self.mesh_member(mesh, BuiltIn::Vertices)?;
        self.share_among_threads(vertices, mesh.max_vertices, |lift, index| {
            lift.store_mesh_element(Side::Output, array, mesh.vertex_output_type, index)
        })?;
        let array = self.mesh_member(mesh, BuiltIn::Primitives)?;
        self.share_among_threads(primitives, mesh.max_primitives, |lift, index| {
            lift.store_mesh_element(Side::Patch, array, mesh.primitive_output_type, index)
        })
    }

    /// The member of the output variable that is this built-in.
    fn mesh_member(&mut self, mesh: &MeshStageInfo, builtin: BuiltIn) -> Result<Place<'a>> {
        let binding = Some(Binding::BuiltIn(builtin));
        if let Some(output) = self.global_cells(mesh.output_variable)
            && let Form::Struct(members) = output.form
            && let Some(index) = members.iter().position(|member| member.binding == binding)
        {
            return self.step(output, Index::Fixed(index as u32));
        }
        bail!(Invalid, "the mesh output has no {builtin:?}")
    }

    fn mesh_count(&mut self, mesh: &MeshStageInfo, builtin: BuiltIn, most: u32) -> Result<Value> {
        let place = self.mesh_member(mesh, builtin)?;
        let count = self.load(place)?;
        Ok(calc!(self.b, (UMin {self.leaf(count, 0)?} most)))
    }

    fn store_mesh_element(
        &mut self,
        side: Side,
        array: Place<'a>,
        ty: Handle<naga::Type>,
        index: Value,
    ) -> Result<()> {
        let place = self.step(array, Index::Dynamic(index))?;
        let element = self.load(place)?;
        for bound in self.bound(ty, None) {
            self.store_output(side, bound, element, index)?;
        }
        Ok(())
    }

    pub(super) fn store_mesh_builtin(
        &mut self,
        builtin: BuiltIn,
        value: Value,
        primitive: Value,
    ) -> Result<()> {
        match builtin {
            BuiltIn::LineIndices | BuiltIn::TriangleIndices => {
                self.b.emit(Inst::new(Op::StoreIndices, Type::VOID, [primitive, value]));
            }
            BuiltIn::MeshTaskSize => {
                self.b.emit(Inst::new(Op::DispatchMesh, Type::VOID, [value]));
            }
            _ => bail!(Unsupported, "Direct3D has no output like the built-in {builtin:?}"),
        }
        Ok(())
    }
}
