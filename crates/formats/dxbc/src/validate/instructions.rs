//! The rules of single opcodes: above all, which kinds of resource each takes.

use super::Checker;
use crate::names::{ReturnType, SamplerMode, SystemName};
use crate::{ALL_LANES, File, Instruction, Opcode, Operand};
use dxshift_interface::{Interpolation, Model, ResourceKind, Result, Stage, ensure};

/// Whether an opcode works on this kind of resource in this file.
fn takes(opcode: Opcode, file: File, kind: ResourceKind) -> bool {
    use Opcode::*;
    let is_read_only = file == File::Resource;
    match opcode {
        Sample | SampleB | SampleL | SampleD | Lod => is_read_only && kind.has_levels(),
        SampleC | SampleCLz => is_read_only && kind.has_levels() && kind != ResourceKind::Texture3D,
        Gather4 | Gather4C => {
            is_read_only && kind.has_levels() && (kind.dimensions() == 2 || kind.is_cube())
        }
        Gather4Po | Gather4PoC => is_read_only && kind.has_levels() && kind.dimensions() == 2,
        Ld => is_read_only && kind.has_texels() && !kind.is_multisampled() && !kind.is_cube(),
        LdMs | SamplePos => is_read_only && kind.is_multisampled(),
        SampleInfo => is_read_only && kind.is_texture(),
        ResInfo => kind.is_texture(),
        BufInfo => !kind.is_texture() && file != File::Shared,
        LdUavTyped | StoreUavTyped => file == File::UnorderedAccess && kind.has_texels(),
        LdRaw => kind == ResourceKind::RawBuffer,
        LdStructured => kind == ResourceKind::StructuredBuffer,
        StoreRaw => !is_read_only && kind == ResourceKind::RawBuffer,
        StoreStructured => !is_read_only && kind == ResourceKind::StructuredBuffer,
        ImmAtomicAlloc | ImmAtomicConsume => {
            file == File::UnorderedAccess && kind == ResourceKind::StructuredBuffer
        }
        // The atomics.
        _ => !is_read_only,
    }
}

impl Checker<'_> {
    pub(super) fn check_instruction(&mut self, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        let opcode = instruction.opcode.without_feedback();
        let operands = self.program.operands(instruction);
        // What class linkage computes is known only when the shader is bound.
        for operand in operands.iter().filter(|operand| !operand.is_relative(0)) {
            match operand.file {
                File::Resource | File::UnorderedAccess | File::Shared => {
                    self.check_access(opcode, operand)?
                }
                File::Sampler => self.check_sampler(opcode, operand)?,
                _ => {}
            }
        }
        match opcode {
            Emit | Cut | EmitThenCut => {
                ensure!(self.streams.is_empty(), Invalid, "{opcode} names no stream")
            }
            EvalSnapped | EvalSampleIndex | EvalCentroid => self.check_evaluation(&operands[1])?,
            Sync => self.check_sync(instruction.controls)?,
            SampleB => {
                // It follows the coordinate, the texture and the sampler.
                let bias = &operands[instruction.opcode.destinations() + 3];
                let fits = bias.file != File::Immediate32
                    || (-16.0..=15.99).contains(&f32::from_bits(bias.values[0]));
                ensure!(fits, Invalid, "a literal bias is outside -16 to 15.99");
            }
            _ => {}
        }
        if self.program.model.major == 4 {
            let is_marked = opcode.destinations() > 0 && instruction.precise_lanes() != 0;
            ensure!(!is_marked, Invalid, "Shader Model 4 cannot mark an instruction as precise");
            let owns_element = || operands[1].file == File::ThreadIndexInGroup;
            let is_shared_store = opcode == StoreStructured && operands[0].file == File::Shared;
            ensure!(
                !is_shared_store || owns_element(),
                Invalid,
                "in model 4 a thread writes only its own element"
            );
        }
        Ok(())
    }

    fn check_access(&mut self, opcode: Opcode, operand: &Operand) -> Result<()> {
        use Opcode::*;
        let file = operand.file;
        let number = operand.values[0];
        let Some(resource) = self.resources.get_mut(&(file, number)) else { return Ok(()) };
        let kind = resource.kind;
        ensure!(
            takes(opcode, file, kind),
            Invalid,
            "{opcode} cannot use the {kind} {file}{number}"
        );
        let is_integer =
            matches!(resource.return_type(), Some(ReturnType::Sint | ReturnType::Uint));
        match opcode {
            Sample | SampleB | SampleL | SampleD | SampleC | SampleCLz => {
                ensure!(!is_integer, Invalid, "{opcode} cannot filter the integers of t{number}");
                let compares_layers = matches!(opcode, SampleC | SampleCLz) && kind.is_array();
                ensure!(
                    !compares_layers || self.program.model > Model::new(4, 0),
                    Invalid,
                    "model 4.0 cannot compare in an array"
                );
            }
            StoreUavTyped => {
                ensure!(operand.mask() == ALL_LANES, Invalid, "{opcode} must write four lanes")
            }
            StoreRaw | StoreStructured => {
                ensure!(
                    matches!(operand.mask(), 0b0001 | 0b0011 | 0b0111 | 0b1111),
                    Invalid,
                    "{opcode} must write from x on, without gaps"
                );
            }
            ImmAtomicAlloc | ImmAtomicConsume => {
                let earlier = resource.counted_by.replace(opcode);
                ensure!(
                    earlier.is_none_or(|it| it == opcode),
                    Invalid,
                    "the counter of u{number} goes both ways"
                );
            }
            _ if opcode.atomic().is_some() && kind.has_texels() => {
                ensure!(is_integer, Invalid, "{opcode} needs integers in u{number}");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_sampler(&self, opcode: Opcode, operand: &Operand) -> Result<()> {
        let Some(sampler) = self.resources.get(&(File::Sampler, operand.values[0])) else {
            return Ok(());
        };
        let compares = matches!(
            opcode,
            Opcode::SampleC | Opcode::SampleCLz | Opcode::Gather4C | Opcode::Gather4PoC
        );
        let mode = if compares { SamplerMode::Comparison } else { SamplerMode::Default };
        ensure!(
            sampler.declaration.declared_mode() == mode as u32,
            Invalid,
            "{opcode} needs a sampler of {mode}"
        );
        Ok(())
    }

    fn check_evaluation(&self, input: &Operand) -> Result<()> {
        ensure!(input.file == File::Input, Invalid, "only an input can be evaluated");
        for declared in self.phase.varyings.iter().filter(|it| it.file == File::Input) {
            if declared.register == input.last_index() {
                ensure!(
                    declared.name != Some(SystemName::Position),
                    Invalid,
                    "the position cannot be evaluated"
                );
                let is_constant = declared.interpolation == Some(Interpolation::Constant);
                ensure!(
                    !is_constant,
                    Invalid,
                    "an input that is not interpolated cannot be evaluated"
                );
            }
        }
        Ok(())
    }

    fn check_sync(&self, bits: u32) -> Result<()> {
        use crate::names::controls::{
            SYNC_SHARED_MEMORY, SYNC_THREADS, SYNC_VIEWS_GLOBALLY, SYNC_VIEWS_IN_GROUP,
        };
        let views = bits & (SYNC_VIEWS_IN_GROUP | SYNC_VIEWS_GLOBALLY);
        ensure!(views != 0 || bits & SYNC_SHARED_MEMORY != 0, Invalid, "sync orders no memory");
        ensure!(
            views != SYNC_VIEWS_IN_GROUP | SYNC_VIEWS_GLOBALLY,
            Invalid,
            "sync has two scopes for writable views"
        );
        let has_group = self.program.stage == Stage::Compute;
        let needs_group = bits & (SYNC_THREADS | SYNC_SHARED_MEMORY | SYNC_VIEWS_IN_GROUP) != 0;
        ensure!(
            has_group || !needs_group,
            Invalid,
            "outside compute shaders there is only sync_uglobal"
        );
        Ok(())
    }
}
