//! Mesh and task shaders. A mesh shader fills a workgroup variable, which is copied out when it
//! ends.

use super::Lift;
use super::calc::calc;
use super::place::Index;
use super::types::Form;
use dxshift_interface::{Result, Side, Topology, bail};
use dxshift_ir::{Barrier, Inst, Op, Type, Value};
use naga::{Binding, BuiltIn, MeshOutputTopology, MeshStageInfo};

impl Lift<'_> {
    pub(super) fn store_mesh(&mut self, mesh: &MeshStageInfo) -> Result<()> {
        let execution = &mut self.b.module.interface.execution;
        (execution.output_vertices, execution.output_primitives) =
            (mesh.max_vertices, mesh.max_primitives);
        execution.topology = Some(match mesh.topology {
            MeshOutputTopology::Points => {
                bail!(Unsupported, "Direct3D's mesh shaders cannot put out points")
            }
            MeshOutputTopology::Lines => Topology::LineList,
            MeshOutputTopology::Triangles => Topology::TriangleList,
        });
        let output = self.global_cells(mesh.output_variable);
        let member = |lift: &mut Self, builtin| {
            let found = output.and_then(|output| {
                let Form::Struct(members) = output.form else { return None };
                Some((
                    output,
                    members
                        .iter()
                        .position(|member| member.binding == Some(Binding::BuiltIn(builtin)))?,
                ))
            });
            let Some((output, index)) = found else {
                bail!(Invalid, "the mesh output has no {builtin:?}")
            };
            lift.step(output, Index::Fixed(index as u32))
        };
        self.barrier(Barrier::THREADS | Barrier::SHARED_MEMORY);
        let mut count = |builtin, most: u32| {
            let count = member(self, builtin).and_then(|place| self.load(place))?;
            Result::<_>::Ok(calc!(self.b, (UMin {self.leaf(count, 0)?} most)))
        };
        let counts = [
            count(BuiltIn::VertexCount, mesh.max_vertices)?,
            count(BuiltIn::PrimitiveCount, mesh.max_primitives)?,
        ];
        self.b.emit(Inst::new(Op::SetMeshCounts, Type::VOID, counts));
        let arrays = [
            (BuiltIn::Vertices, Side::Output, mesh.vertex_output_type, mesh.max_vertices),
            (BuiltIn::Primitives, Side::Patch, mesh.primitive_output_type, mesh.max_primitives),
        ];
        for ((builtin, side, ty, most), count) in arrays.into_iter().zip(counts) {
            let array = member(self, builtin)?;
            self.share_among_threads(count, most, |lift, index| {
                let element =
                    lift.step(array, Index::Dynamic(index)).and_then(|place| lift.load(place))?;
                lift.bound(ty, None)
                    .into_iter()
                    .try_for_each(|bound| lift.store_output(side, bound, element, index))
            })?;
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
