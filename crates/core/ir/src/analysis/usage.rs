//! What a module does with each of its resources.

use crate::{Flags, Function, Inst, Module, Op, Scalar, TextureOperands};

bitflags::bitflags! {
    /// What a module does with one resource. It is empty for a resource that is only declared.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u16 {
        /// Its content is read.
        const READ = 1;
        /// Its content is written.
        const WRITE = 1 << 1;
        /// It is the target of an atomic.
        const ATOMIC = 1 << 2;
        /// Its size is asked for.
        const QUERY = 1 << 3;
        /// Its counter is used.
        const COUNTER = 1 << 4;
        /// It takes part in sampling without a comparison.
        const SAMPLE = 1 << 5;
        /// It takes part in sampling with a comparison.
        const COMPARE = 1 << 6;
        /// An access asks whether its tiles are mapped.
        const SPARSE = 1 << 7;
        /// A row of this constant buffer is chosen at run time.
        const DYNAMIC_ROW = 1 << 8;
        /// A row of this constant buffer is read as integers.
        const INTEGER_ROW = 1 << 9;
    }
}

impl Module {
    /// Fills `usage` with one entry for each resource.
    pub fn find_usage(&self, usage: &mut Vec<Usage>) {
        usage.clear();
        usage.resize(self.interface.resources.len(), Usage::empty());
        if usage.is_empty() {
            return;
        }
        for function in self.functions() {
            for inst in function.insts() {
                if inst.op.accesses_resource() {
                    note_access(function, inst, usage);
                } else if inst.op == Op::SamplePosition
                    && let Some(handle) = inst.as_sample_position().handle.some()
                {
                    usage[function[handle].resource()] |= Usage::QUERY;
                }
            }
        }
    }
}

fn note_access(function: &Function, inst: &Inst, usage: &mut [Usage]) {
    let mut found = match inst.op {
        Op::LoadRow => {
            let mut found = Usage::READ;
            found.set(Usage::DYNAMIC_ROW, !function[inst.as_load_row().row].is_constant());
            found.set(Usage::INTEGER_ROW, inst.ty.scalar() != Scalar::F32);
            found
        }
        Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::QueryLevel => {
            let TextureOperands { sampler, reference, .. } = function.as_texture(inst);
            let sampling = if reference.is_some() { Usage::COMPARE } else { Usage::SAMPLE };
            usage[function[sampler].resource()] |= sampling;
            sampling | Usage::READ
        }
        Op::LoadBuffer | Op::LoadWord | Op::Fetch => Usage::READ,
        Op::StoreBuffer | Op::StoreWord | Op::StoreTexel => Usage::WRITE,
        Op::AtomicBuffer | Op::AtomicWord | Op::AtomicTexel => {
            Usage::ATOMIC | Usage::READ | Usage::WRITE
        }
        Op::IncrementCounter | Op::DecrementCounter => Usage::COUNTER,
        _ => Usage::QUERY,
    };
    found.set(Usage::SPARSE, inst.flags().contains(Flags::SPARSE));
    usage[function.resource_of(inst)] |= found;
}
