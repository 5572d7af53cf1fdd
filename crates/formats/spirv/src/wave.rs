//! Wave and quad operations, and the quads of a thread group.

use crate::code::unsupported;
use crate::sections::{put, result};
use crate::{Emit, Vulkan};
use dxshift_interface::{Result, Stage, ensure};
use dxshift_ir::view::ReadLane;
use dxshift_ir::{Combine, Inst, Op, Type};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, GroupOperation, Op as Spv, Scope};

/// What the code does with the neighbours in a quad.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quads {
    Unused,
    Exchanged,
    Differentiated,
}

fn combining(combine: Combine, is_float: bool) -> Option<Spv> {
    Some(match combine {
        Combine::Add if is_float => Spv::GroupNonUniformFAdd,
        Combine::Mul if is_float => Spv::GroupNonUniformFMul,
        Combine::SMin if is_float => Spv::GroupNonUniformFMin,
        Combine::SMax if is_float => Spv::GroupNonUniformFMax,
        Combine::Add => Spv::GroupNonUniformIAdd,
        Combine::Mul => Spv::GroupNonUniformIMul,
        Combine::SMin => Spv::GroupNonUniformSMin,
        Combine::SMax => Spv::GroupNonUniformSMax,
        Combine::UMin => Spv::GroupNonUniformUMin,
        Combine::UMax => Spv::GroupNonUniformUMax,
        Combine::And => Spv::GroupNonUniformBitwiseAnd,
        Combine::Or => Spv::GroupNonUniformBitwiseOr,
        Combine::Xor => Spv::GroupNonUniformBitwiseXor,
        Combine::Exchange | Combine::CompareExchange => return None,
    })
}

impl Emit<'_> {
    pub(crate) fn wave(&mut self, inst: &Inst) -> Result<u32> {
        use Capability::*;
        let ty = self.ty(inst.ty);
        if inst.op == Op::IsHelper {
            self.out.need_extended(
                DemoteToHelperInvocation,
                "SPV_EXT_demote_to_helper_invocation",
                None,
            );
            return Ok(result!(self, Spv::IsHelperInvocationEXT, ty));
        }
        self.out.need(GroupNonUniform);
        let scope = self.out.uint(Scope::Subgroup as u32);
        if matches!(inst.op, Op::QuadSwap | Op::QuadReadLane) && self.quads == Quads::Unused {
            self.quads = Quads::Exchanged;
        }
        let (op, capability) = match inst.op {
            Op::WaveElect => return Ok(result!(self, Spv::GroupNonUniformElect, ty, scope)),
            Op::WaveReadLane | Op::QuadReadLane => return Ok(self.read_lane(inst, ty, scope)),
            Op::WaveReduce | Op::WavePrefix => return self.combine_lanes(inst, ty, scope),
            Op::QuadSwap => {
                self.out.need(GroupNonUniformQuad);
                let value = self.id(inst.as_unary().operand);
                // SPIR-V numbers the directions as the IR does.
                let direction = self.out.uint(inst.direction() as u32);
                return Ok(result!(
                    self,
                    Spv::GroupNonUniformQuadSwap,
                    ty,
                    scope,
                    value,
                    direction
                ));
            }
            Op::WaveAny => (Spv::GroupNonUniformAny, GroupNonUniformVote),
            Op::WaveAll => (Spv::GroupNonUniformAll, GroupNonUniformVote),
            Op::WaveAllEqual => (Spv::GroupNonUniformAllEqual, GroupNonUniformVote),
            Op::WaveBallot => (Spv::GroupNonUniformBallot, GroupNonUniformBallot),
            Op::WaveReadFirst => (Spv::GroupNonUniformBroadcastFirst, GroupNonUniformBallot),
            _ => return Err(unsupported(inst)),
        };
        let value = match inst.op {
            Op::WaveAllEqual | Op::WaveReadFirst => inst.as_unary().operand,
            _ => inst.as_conditional().condition,
        };
        let value = self.id(value);
        self.out.need(capability);
        Ok(result!(self, op, ty, scope, value))
    }

    fn read_lane(&mut self, inst: &Inst, ty: u32, scope: u32) -> u32 {
        let ReadLane { value, lane } = inst.as_read_lane();
        let value = self.id(value);
        let source = if inst.op == Op::WaveReadLane {
            self.id(lane)
        } else if self.function[lane].is_constant() {
            let lane = self.id(lane);
            self.out.need(Capability::GroupNonUniformQuad);
            return result!(self, Spv::GroupNonUniformQuadBroadcast, ty, scope, value, lane);
        } else {
            // A quad broadcast takes no lane that varies, so the lane is found in the whole wave.
            let word = self.ty(Type::I32);
            let own = self.load_integer_builtin(BuiltIn::SubgroupLocalInvocationId);
            let first_of_quad = result!(self, Spv::BitwiseAnd, word, own, self.out.uint(!3));
            result!(self, Spv::IAdd, word, first_of_quad, self.id(lane))
        };
        self.out.need(Capability::GroupNonUniformShuffle);
        result!(self, Spv::GroupNonUniformShuffle, ty, scope, value, source)
    }

    fn combine_lanes(&mut self, inst: &Inst, ty: u32, scope: u32) -> Result<u32> {
        let value = self.id(inst.as_unary().operand);
        let op = combining(inst.combine(), inst.ty.scalar().is_float())
            .ok_or_else(|| unsupported(inst))?;
        let lanes = if inst.op == Op::WaveReduce {
            GroupOperation::Reduce
        } else {
            GroupOperation::ExclusiveScan
        };
        self.out.need(Capability::GroupNonUniformArithmetic);
        Ok(result!(self, op, ty, scope, lanes, value))
    }

    /// From Shader Model 6.6 on, a quad is four threads in a row, or two by two if the group has
    /// several rows.
    pub(crate) fn wave_modes(&mut self, main: u32) -> Result<()> {
        let interface = &self.module.interface;
        let out = &mut self.out;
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
        let (capability, mode) = if is_square {
            (Capability::ComputeDerivativeGroupQuadsKHR, Mode::DerivativeGroupQuadsKHR)
        } else {
            (Capability::ComputeDerivativeGroupLinearKHR, Mode::DerivativeGroupLinearKHR)
        };
        out.need_extended(capability, "SPV_KHR_compute_shader_derivatives", None);
        put!(out.modes, Spv::ExecutionMode, main, mode);
        Ok(())
    }
}
