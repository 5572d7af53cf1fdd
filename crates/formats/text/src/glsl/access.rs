//! Buffers, atomics, barriers and the other operations that are not arithmetic.

use super::resources::View;
use super::{Emit, Feature};
use crate::pieces::{Also, Variable, int, put, put_line, signed_if};
use dxshift_interface::Stage;
use dxshift_ir::view::{AtomicTexel, ObjectAccess, StoreTexel, WordAccess};
use dxshift_ir::{Barrier, Flags, Inst, Op, Scalar, Value};

/// The function for each part of a barrier. The wait comes last.
const BARRIER_CALLS: [(Barrier, &str); 4] = [
    (Barrier::DEVICE_MEMORY, "memoryBarrier();"),
    (Barrier::GROUP_MEMORY, "groupMemoryBarrier();"),
    (Barrier::SHARED_MEMORY, "memoryBarrierShared();"),
    (Barrier::THREADS, "barrier();"),
];

impl Emit<'_> {
    fn word(&mut self, access: WordAccess, scalar: Scalar) {
        self.view(access.handle, View::Words(scalar));
        put!(self, ".words[", access.index, "]");
    }

    pub(super) fn access(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            Op::IsResident => {
                put!(
                    self,
                    "sparseTexelsResidentARB(",
                    Variable(inst.as_unary().operand),
                    "_status)"
                )
            }
            _ if inst.loads_varying() => self.load_varying(value, inst),
            Op::LoadWord => self.word(inst.as_word_access(), inst.ty.scalar()),
            Op::BufferWords => {
                put!(self, "uint(");
                self.view(inst.as_on_resource().handle, View::Words(Scalar::I32));
                put!(self, ".words.length())");
            }
            Op::IncrementCounter | Op::DecrementCounter => {
                let is_up = inst.op == Op::IncrementCounter;
                put!(self, "atomicAdd(");
                self.view(inst.as_on_resource().handle, View::Counter);
                // It is never within another expression.
                put!(self, if is_up { ".count, 1u)" } else { ".count, 0xffffffffu) - 1u" });
            }
            Op::Atomic | Op::AtomicWord | Op::AtomicTexel => self.atomic(value, inst),
            Op::DerivativeX | Op::DerivativeY => self.derivative(inst),
            Op::QuadReadLane | Op::QuadSwap => self.wave(value, inst),
            op if op.is_wave() => self.wave(value, inst),
            Op::IsHelper => self.is_helper(),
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

    fn atomic(&mut self, result: Value, inst: &Inst) {
        let is_signed = self.typed(result).is_signed;
        if inst.ty.scalar() == Scalar::I64 {
            self.need(Feature::Atomics64);
        }
        let family = if inst.op == Op::AtomicTexel { "imageAtomic" } else { "atomic" };
        put!(self, family, self.atomic_name(inst, is_signed), "(");
        let (value, comparand) = match inst.op {
            Op::Atomic => {
                let ObjectAccess { value, comparand, .. } = inst.as_object_access();
                self.element(inst);
                (value, comparand)
            }
            Op::AtomicWord => {
                let access = inst.as_word_access();
                self.word(access, inst.ty.scalar());
                (access.value, access.comparand)
            }
            _ => {
                let AtomicTexel { handle, coordinate, value, comparand } = inst.as_atomic_texel();
                self.view(handle, View::Main);
                put!(self, ", ", int(coordinate));
                (value, comparand)
            }
        };
        put!(self, Also(signed_if(is_signed, comparand)), ", ", signed_if(is_signed, value), ")");
    }

    fn is_helper(&mut self) {
        let (feature, text) = if self.has(Feature::Demote) {
            (Feature::Demote, "helperInvocationEXT()")
        } else if self.language.defers_discard {
            (Feature::HelperInvocation, "(gl_HelperInvocation || is_discarded)")
        } else {
            (Feature::HelperInvocation, "gl_HelperInvocation")
        };
        self.need(feature);
        put!(self, if self.stage() == Stage::Pixel { text } else { "false" });
    }

    /// Writes an instruction that is not an expression, or gives false.
    pub(super) fn effect(&mut self, value: Value, inst: &Inst) -> bool {
        match inst.op {
            _ if inst.flags().contains(Flags::SPARSE) => self.sparse_access(value, inst),
            Op::StoreVarying => self.store_varying(inst),
            Op::StoreWord => {
                let access = inst.as_word_access();
                let is_signed = self.resources[self.function.resource_of(inst)].is_signed;
                self.indent();
                self.word(access, self.function[access.value].ty.scalar());
                put!(self, " = ", signed_if(is_signed, access.value), ";\n");
            }
            Op::StoreTexel => {
                let StoreTexel { handle, coordinate, value, sample } = inst.as_store_texel();
                let is_signed = self.resources[self.function.resource_of(inst)].is_signed;
                self.indent();
                put!(self, "imageStore(");
                self.view(handle, View::Main);
                put!(self, ", ", int(coordinate), Also(int(sample)));
                put!(self, ", ", signed_if(is_signed, value), ");\n");
            }
            Op::Barrier => {
                for (part, call) in BARRIER_CALLS {
                    if inst.barrier().contains(part) {
                        put_line!(self, call);
                    }
                }
            }
            Op::EmitVertex => self.call_on_stream("Emit", "Vertex", inst.stream()),
            Op::EndPrimitive => self.call_on_stream("End", "Primitive", inst.stream()),
            _ => return false,
        }
        true
    }

    /// A sparse function returns the status, and gives the texel through a parameter.
    fn sparse_access(&mut self, value: Value, inst: &Inst) {
        let kind = self.resource(self.function.handle_of(inst)).kind;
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

    fn call_on_stream(&mut self, verb: &str, noun: &str, stream: u32) {
        if stream == 0 {
            put_line!(self, verb, noun, "();");
        } else {
            self.need(Feature::Model5);
            put_line!(self, verb, "Stream", noun, "(", stream, ");");
        }
    }
}
