//! Wave and quad operations, and the quads of a thread group.

use crate::code::unsupported;
use crate::sections::{put, result};
use crate::{Emit, Vulkan};
use dxshift_interface::{Result, Stage, ensure};
use dxshift_ir::{Combine, Inst, Op, Type};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, GroupOperation, Op as Spv, Scope};

/// What the code does with the neighbours in a quad.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Quads {
    Unused,
    Exchanged,
    Differentiated,
}

/// The instruction for integers, and the one for floats.
fn combining(combine: Combine) -> Option<[Spv; 2]> {
    Some(match combine {
        Combine::Add => [Spv::GroupNonUniformIAdd, Spv::GroupNonUniformFAdd],
        Combine::Mul => [Spv::GroupNonUniformIMul, Spv::GroupNonUniformFMul],
        Combine::SMin => [Spv::GroupNonUniformSMin, Spv::GroupNonUniformFMin],
        Combine::SMax => [Spv::GroupNonUniformSMax, Spv::GroupNonUniformFMax],
        Combine::UMin => [Spv::GroupNonUniformUMin; 2],
        Combine::UMax => [Spv::GroupNonUniformUMax; 2],
        Combine::And => [Spv::GroupNonUniformBitwiseAnd; 2],
        Combine::Or => [Spv::GroupNonUniformBitwiseOr; 2],
        Combine::Xor => [Spv::GroupNonUniformBitwiseXor; 2],
        Combine::Exchange | Combine::CompareExchange => return None,
    })
}

impl Emit<'_> {
    pub(crate) fn wave(&mut self, inst: &Inst) -> Result<u32> {
        use Capability::*;
        let (ty, [value, lane, ..]) = (self.ty(inst.ty), inst.args);
        if inst.op == Op::IsHelper {
            self.w.out.need_extended(
                DemoteToHelperInvocation,
                "SPV_EXT_demote_to_helper_invocation",
                None,
            );
            return Ok(result!(self, Spv::IsHelperInvocationEXT, ty));
        }
        self.w.out.need(GroupNonUniform);
        let scope = self.w.out.uint(Scope::Subgroup as u32);
        if inst.op == Op::WaveElect {
            return Ok(result!(self, Spv::GroupNonUniformElect, ty, scope));
        }
        if matches!(inst.op, Op::QuadSwap | Op::QuadReadLane) {
            self.quads = self.quads.max(Quads::Exchanged);
        }
        let value = self.id(value);
        let (op, capability, operands) = match inst.op {
            Op::WaveAny => (Spv::GroupNonUniformAny, GroupNonUniformVote, [value, 0]),
            Op::WaveAll => (Spv::GroupNonUniformAll, GroupNonUniformVote, [value, 0]),
            Op::WaveAllEqual => (Spv::GroupNonUniformAllEqual, GroupNonUniformVote, [value, 0]),
            Op::WaveBallot => (Spv::GroupNonUniformBallot, GroupNonUniformBallot, [value, 0]),
            Op::WaveReadFirst => {
                (Spv::GroupNonUniformBroadcastFirst, GroupNonUniformBallot, [value, 0])
            }
            Op::WaveReadLane => {
                (Spv::GroupNonUniformShuffle, GroupNonUniformShuffle, [value, self.id(lane)])
            }
            Op::QuadSwap => (
                Spv::GroupNonUniformQuadSwap,
                GroupNonUniformQuad,
                [value, self.w.out.uint(inst.imm)],
            ),
            Op::QuadReadLane if self.function[lane].is_constant() => {
                (Spv::GroupNonUniformQuadBroadcast, GroupNonUniformQuad, [value, self.id(lane)])
            }
            Op::QuadReadLane => {
                let (word, own) = (
                    self.ty(Type::I32),
                    self.load_integer_builtin(BuiltIn::SubgroupLocalInvocationId),
                );
                let first = result!(self, Spv::BitwiseAnd, word, own, self.w.out.uint(!3));
                let source = result!(self, Spv::IAdd, word, first, self.id(lane));
                (Spv::GroupNonUniformShuffle, GroupNonUniformShuffle, [value, source])
            }
            Op::WaveReduce | Op::WavePrefix => {
                let forms = Combine::from_code(inst.imm)
                    .and_then(combining)
                    .ok_or_else(|| unsupported(inst))?;
                let lanes = if inst.op == Op::WaveReduce {
                    GroupOperation::Reduce
                } else {
                    GroupOperation::ExclusiveScan
                };
                (
                    forms[usize::from(inst.ty.scalar().is_float())],
                    GroupNonUniformArithmetic,
                    [lanes as u32, value],
                )
            }
            _ => return Err(unsupported(inst)),
        };
        self.w.out.need(capability);
        Ok(match operands {
            [only, 0] => result!(self, op, ty, scope, only),
            [first, second] => result!(self, op, ty, scope, first, second),
        })
    }

    /// From Shader Model 6.6 on, a quad is four threads in a row, or two by two if the group has
    /// several rows.
    pub(crate) fn wave_modes(&mut self, main: u32) -> Result<()> {
        let (interface, out) = (&self.module.interface, &mut self.w.out);
        let has_waves = out.vulkan >= Vulkan::V1_1 || !out.has(Capability::GroupNonUniform);
        ensure!(has_waves, Unsupported, "wave operations need Vulkan 1.1");
        // Without these, Vulkan does not promise where lanes meet again, nor that a quad has its
        // helpers.
        if self.job.reconverges && out.has(Capability::GroupNonUniform) {
            out.need_extension("SPV_KHR_maximal_reconvergence");
            put!(out.modes, Spv::ExecutionMode, main, Mode::MaximallyReconvergesKHR);
            if interface.stage == Stage::Pixel {
                out.need_extended(Capability::QuadControlKHR, "SPV_KHR_quad_control", None);
                put!(out.modes, Spv::ExecutionMode, main, Mode::RequireFullQuadsKHR);
            }
        }
        if self.quads == Quads::Unused || !interface.stage.has_thread_groups() {
            return Ok(());
        }
        let size @ [x, y, z] = interface.execution.thread_group;
        let is_square = x.is_multiple_of(2) && y.is_multiple_of(2);
        if self.quads == Quads::Exchanged && !(is_square && self.module.properties.has_square_quads)
        {
            return Ok(());
        }
        ensure!(
            is_square || (x * y * z).is_multiple_of(4),
            Invalid,
            "a thread group of {size:?} has no quads"
        );
        let (capability, mode) = match is_square {
            true => (Capability::ComputeDerivativeGroupQuadsKHR, Mode::DerivativeGroupQuadsKHR),
            false => (Capability::ComputeDerivativeGroupLinearKHR, Mode::DerivativeGroupLinearKHR),
        };
        out.need_extended(capability, "SPV_KHR_compute_shader_derivatives", None);
        put!(out.modes, Spv::ExecutionMode, main, mode);
        Ok(())
    }
}
