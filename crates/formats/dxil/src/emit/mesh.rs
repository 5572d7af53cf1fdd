//! Mesh and amplification shaders. A payload is a struct that holds one array.

use super::Emit;
use super::assembly::{I32, VOID};
use super::objects::bytes_of;
use crate::model::{Type, TypeId, ValueId};
use crate::numbers::{MESH_LINES, MESH_TRIANGLES, SHARED_SPACE};
use crate::opcode::Opcode;
use dxshift_interface::{Result, Stage, Topology, ensure};
use dxshift_ir::{Inst, Object, Op, Space};

const PAYLOAD_BYTES: u64 = 16384;

impl Emit<'_> {
    fn payload_object(&self) -> Option<usize> {
        self.module.objects.iter().position(|object| object.space == Space::Payload)
    }

    /// An amplification shader always sends something.
    pub(super) fn payload_bytes(&self) -> u32 {
        let least = if self.module.interface.stage == Stage::Amplification { 4 } else { 0 };
        self.payload_object().map_or(least, |index| bytes_of(&self.module.objects[index]) as u32)
    }

    /// DXIL's number for what a mesh shader produces.
    pub(super) fn mesh_topology(&self) -> u32 {
        if self.module.interface.execution.topology == Some(Topology::LineList) {
            MESH_LINES
        } else {
            MESH_TRIANGLES
        }
    }

    fn payload_type(&mut self, object: &Object) -> TypeId {
        let array = self.array_type(object);
        self.out.new_struct("struct.Payload", &[array])
    }

    /// Gets the payload's pointer at the start of the function, because a mesh shader may ask for
    /// it only once.
    pub(super) fn open_payload(&mut self) -> Result<()> {
        let Some(index) = self.payload_object() else { return Ok(()) };
        let object = &self.module.objects[index];
        ensure!(
            bytes_of(object) <= PAYLOAD_BYTES,
            Unsupported,
            "DXIL has only {PAYLOAD_BYTES} bytes of payload"
        );
        if self.module.interface.stage != Stage::Mesh {
            let ty = self.payload_type(object);
            self.objects[index] = self.out.global("payload", ty, SHARED_SPACE, None);
        } else if self
            .function
            .insts()
            .iter()
            .any(|inst| inst.op == Op::Load && inst.object() == index)
        {
            let ty = self.payload_type(object);
            let pointer = self.out.ty(Type::Pointer(ty, 0));
            self.objects[index] = self.out.call(Opcode::GetMeshPayload, ty, pointer, &[]);
        }
        Ok(())
    }

    pub(super) fn mesh_operation(&mut self, inst: &Inst) {
        match inst.op {
            Op::SetMeshCounts => {
                let counts = inst.as_mesh_counts();
                let arguments = [self.lane(counts.vertices, 0), self.lane(counts.primitives, 0)];
                self.out.call(Opcode::SetMeshOutputCounts, VOID, VOID, &arguments);
            }
            Op::StoreIndices => {
                let store = inst.as_store_indices();
                let primitive = self.lane(store.primitive, 0);
                let [first, second, third] = self.padded(store.indices, I32);
                self.out.call(Opcode::EmitIndices, VOID, VOID, &[primitive, first, second, third]);
            }
            _ => {
                let payload = self.sent_payload();
                let [x, y, z] = self.padded(inst.as_dispatch_mesh().counts, I32);
                let overload = self.out.module.pointee(payload).map_or(VOID, |(ty, _)| ty);
                self.out.call(Opcode::DispatchMesh, overload, VOID, &[x, y, z, payload]);
            }
        }
    }

    /// `DispatchMesh` always takes a payload, so a shader without one sends a word.
    fn sent_payload(&mut self) -> ValueId {
        if let Some(index) = self.payload_object() {
            return self.objects[index];
        }
        let ty = self.out.new_struct("struct.Payload", &[I32]);
        self.out.global("payload", ty, SHARED_SPACE, None)
    }
}
