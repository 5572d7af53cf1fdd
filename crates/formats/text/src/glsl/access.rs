//! Buffers, atomics, barriers and the other operations that are not arithmetic.

use super::resources::View;
use super::{Emit, Feature};
use crate::pieces::{Also, Variable, int, put, put_line, signed_if};
use dxshift_interface::Stage;
use dxshift_ir::{Barrier, Inst, Op, Scalar, Value};

impl Emit<'_> {
    fn word(&mut self, inst: &Inst, scalar: Scalar) {
        self.view(inst.args[0], View::Words(scalar));
        put!(self, ".words[", inst.args[1], "]");
    }

    pub(super) fn access(&mut self, value: Value, inst: &Inst) {
        let [a, b, c, d] = inst.args;
        match inst.op {
            Op::IsResident => put!(self, "sparseTexelsResidentARB(", Variable(a), "_status)"),
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset => {
                self.load_varying(value, inst)
            }
            Op::LoadWord => self.word(inst, inst.ty.scalar()),
            Op::BufferWords => {
                put!(self, "uint(");
                self.view(a, View::Words(Scalar::I32));
                put!(self, ".words.length())");
            }
            Op::IncrementCounter | Op::DecrementCounter => {
                let is_up = inst.op == Op::IncrementCounter;
                put!(self, "atomicAdd(");
                self.view(a, View::Counter);
                // It is never within another expression.
                put!(self, if is_up { ".count, 1u)" } else { ".count, 0xffffffffu) - 1u" });
            }
            Op::Atomic | Op::AtomicWord | Op::AtomicTexel => {
                let (is_signed, is_texel) = (self.typed(value).1, inst.op == Op::AtomicTexel);
                if inst.ty.scalar() == Scalar::I64 {
                    self.need(Feature::Atomics64);
                }
                put!(
                    self,
                    if is_texel { "imageAtomic" } else { "atomic" },
                    self.atomic_name(inst, is_signed),
                    "("
                );
                match inst.op {
                    Op::Atomic => self.element(inst),
                    Op::AtomicWord => self.word(inst, inst.ty.scalar()),
                    _ => {
                        self.view(a, View::Main);
                        put!(self, ", ", int(b));
                    }
                }
                let [operand, comparand] = if inst.op == Op::Atomic { [b, c] } else { [c, d] };
                put!(
                    self,
                    Also(signed_if(is_signed, comparand)),
                    ", ",
                    signed_if(is_signed, operand),
                    ")"
                );
            }
            Op::IsHelper => {
                let (feature, name) = match self.has(Feature::Demote) {
                    true => (Feature::Demote, "helperInvocationEXT()"),
                    false if self.defers_discard => {
                        (Feature::HelperInvocation, "(gl_HelperInvocation || is_discarded)")
                    }
                    false => (Feature::HelperInvocation, "gl_HelperInvocation"),
                };
                self.need(feature);
                put!(self, if self.stage() == Stage::Pixel { name } else { "false" });
            }
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather => {
                self.sample(value, inst)
            }
            Op::Fetch => self.fetch(value, inst),
            Op::QueryLevel | Op::TextureSize | Op::TextureLevels | Op::TextureSamples => {
                self.query(value, inst)
            }
            op => self.lack(op.name()),
        }
    }

    /// Writes an instruction without a result, or gives false.
    pub(super) fn effect(&mut self, value: Value, inst: &Inst) -> bool {
        let [a, b, c, d] = inst.args;
        match inst.op {
            _ if inst.flags().contains(dxshift_ir::Flags::SPARSE) => {
                let kind = self.resource(self.function.operands(inst)[0]).kind;
                if kind.dimensions() == 1 {
                    self.lack(format_args!("a sparse access to a {kind}"));
                }
                self.need(Feature::Sparse);
                self.reserve(value);
                self.indent();
                put!(self, "int ", Variable(value), "_status = ");
                self.access(value, inst);
                put!(self, ";\n");
            }
            Op::StoreVarying => self.store_varying(inst),
            Op::StoreWord | Op::StoreTexel => {
                let stored = signed_if(self.resources[self.function[a].imm as usize].is_signed, c);
                self.indent();
                if inst.op == Op::StoreWord {
                    self.word(inst, self.function[c].ty.scalar());
                    put!(self, " = ", stored, ";\n");
                } else {
                    put!(self, "imageStore(");
                    self.view(a, View::Main);
                    put!(self, ", ", int(b), Also(int(d)), ", ", stored, ");\n");
                }
            }
            Op::Barrier => {
                let barrier = Barrier::from_bits_truncate(inst.imm);
                let calls = [
                    (Barrier::DEVICE_MEMORY, "memoryBarrier();"),
                    (Barrier::GROUP_MEMORY, "groupMemoryBarrier();"),
                    (Barrier::SHARED_MEMORY, "memoryBarrierShared();"),
                    (Barrier::THREADS, "barrier();"),
                ];
                calls
                    .into_iter()
                    .filter(|(part, _)| barrier.contains(*part))
                    .for_each(|(_, call)| put_line!(self, call));
            }
            Op::EmitVertex | Op::EndPrimitive => {
                let emits = inst.op == Op::EmitVertex;
                if inst.imm == 0 {
                    put_line!(self, if emits { "EmitVertex();" } else { "EndPrimitive();" });
                } else {
                    self.need(Feature::Model5);
                    put_line!(
                        self,
                        if emits { "EmitStreamVertex(" } else { "EndStreamPrimitive(" },
                        inst.imm,
                        ");"
                    );
                }
            }
            _ => return false,
        }
        true
    }
}
