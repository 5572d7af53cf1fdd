//! Mesh and amplification shaders. A payload is a struct that holds one array.

use super::Emit;
use super::assembly::{I32, VOID};
use super::objects::{SHARED_SPACE, bytes_of};
use crate::model::{Type, TypeId, ValueId};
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
        if self.module.interface.execution.topology == Some(Topology::LineList) { 1 } else { 2 }
    }

    fn payload_type(&mut self, object: &Object) -> TypeId {
        let array = self.array_type(object);
        self.w.a.new_struct("struct.Payload", &[array])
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
            self.objects[index] = self.w.a.global("payload", ty, SHARED_SPACE, None);
        } else if self
            .function
            .insts()
            .iter()
            .any(|inst| inst.op == Op::Load && inst.object() == index)
        {
            let ty = self.payload_type(object);
            let pointer = self.w.a.ty(Type::Pointer(ty, 0));
            self.objects[index] = self.w.a.call(Opcode::GetMeshPayload, ty, pointer, &[]);
        }
        Ok(())
    }

    pub(super) fn mesh_operation(&mut self, inst: &Inst) {
        let [first, second, ..] = inst.args;
        match inst.op {
            Op::SetMeshCounts => {
                let counts = [first, second].map(|count| self.lane(count, 0));
                self.w.a.call(Opcode::SetMeshOutputCounts, VOID, VOID, &counts)
            }
            Op::StoreIndices => {
                let (primitive, [a, b, c]) = (self.lane(first, 0), self.padded(second, I32));
                self.w.a.call(Opcode::EmitIndices, VOID, VOID, &[primitive, a, b, c])
            }
            _ => {
                let (payload, [x, y, z]) = (self.sent_payload(), self.padded(first, I32));
                let ty = if let Type::Pointer(ty, _) = *self.w.a.module.type_of(payload) {
                    ty
                } else {
                    VOID
                };
                self.w.a.call(Opcode::DispatchMesh, ty, VOID, &[x, y, z, payload])
            }
        };
    }

    fn sent_payload(&mut self) -> ValueId {
        self.payload_object().map(|index| self.objects[index]).unwrap_or_else(|| {
            let ty = self.w.a.new_struct("struct.Payload", &[I32]);
            self.w.a.global("payload", ty, SHARED_SPACE, None)
        })
    }
}
