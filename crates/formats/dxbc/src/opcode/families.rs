//! The opcodes that reading, writing and checking treat alike.

use super::{Kind, Opcode};
use crate::File;
use dxshift_ir::Combine;

impl Opcode {
    /// Whether it declares an input or an output.
    #[inline]
    pub(crate) fn declares_varying(self) -> bool {
        matches!(self, Self::DclInput | Self::DclInputPs | Self::DclOutput)
            || self.declares_system_value()
    }

    /// Whether it declares a register, and has the name of its system value in a word.
    #[inline]
    pub(crate) fn declares_system_value(self) -> bool {
        use Opcode::*;
        matches!(self, DclInputSgv | DclInputSiv | DclInputPsSgv | DclInputPsSiv)
            || matches!(self, DclOutputSgv | DclOutputSiv)
    }

    /// Whether it declares a pixel shader's input, and has its interpolation in the controls.
    #[inline]
    pub(crate) fn declares_interpolation(self) -> bool {
        matches!(self, Self::DclInputPs | Self::DclInputPsSgv | Self::DclInputPsSiv)
    }

    /// The file of the resource that it declares.
    #[inline]
    pub(crate) fn declared_file(self) -> Option<File> {
        use Opcode::*;
        match self {
            DclConstantBuffer => Some(File::ConstantBuffer),
            DclSampler => Some(File::Sampler),
            DclResource | DclResourceRaw | DclResourceStructured => Some(File::Resource),
            DclUavTyped | DclUavRaw | DclUavStructured => Some(File::UnorderedAccess),
            _ => None,
        }
    }

    /// Whether it starts a part of a hull shader.
    #[inline]
    pub fn is_phase(self) -> bool {
        matches!(self, Self::HsDecls | Self::HsControlPointPhase) || self.is_patch_phase()
    }

    /// Whether it starts a part of a hull shader whose outputs are patch constants.
    #[inline]
    pub(crate) fn is_patch_phase(self) -> bool {
        matches!(self, Self::HsForkPhase | Self::HsJoinPhase)
    }

    /// What it does to a word of memory, if it is an atomic. The counters are none.
    #[inline]
    pub(crate) fn atomic(self) -> Option<Combine> {
        Some(match self {
            Self::AtomicIAdd | Self::ImmAtomicIAdd => Combine::Add,
            Self::AtomicAnd | Self::ImmAtomicAnd => Combine::And,
            Self::AtomicOr | Self::ImmAtomicOr => Combine::Or,
            Self::AtomicXor | Self::ImmAtomicXor => Combine::Xor,
            Self::AtomicIMax | Self::ImmAtomicIMax => Combine::SMax,
            Self::AtomicIMin | Self::ImmAtomicIMin => Combine::SMin,
            Self::AtomicUMax | Self::ImmAtomicUMax => Combine::UMax,
            Self::AtomicUMin | Self::ImmAtomicUMin => Combine::UMin,
            Self::AtomicCmpStore | Self::ImmAtomicCmpExch => Combine::CompareExchange,
            Self::ImmAtomicExch => Combine::Exchange,
            _ => return None,
        })
    }

    /// Whether it is one of the instructions on doubles that came with Direct3D 11.1.
    #[cfg(feature = "write")]
    pub(crate) fn extends_doubles(self) -> bool {
        use Opcode::*;
        matches!(self, DDiv | DFma | DRcp | DtoI | DtoU | ItoD | UtoD)
    }

    /// Whether it makes or reads the status of an access to a tiled resource.
    #[cfg(feature = "write")]
    pub(crate) fn needs_tiles(self) -> bool {
        self == Self::CheckAccess || self != self.without_feedback()
    }

    /// Whether it is a gather that takes its offsets from an operand.
    pub(crate) fn has_offset_operand(self) -> bool {
        matches!(self.without_feedback(), Self::Gather4Po | Self::Gather4PoC)
    }

    /// How a listing shows the literals of an operand. FXC takes a gather with offsets for an
    /// integer instruction, and so lists its coordinates as integers.
    pub(crate) fn listed_kind(self, position: usize) -> Kind {
        let is_coordinate = position == self.destinations();
        if is_coordinate && self.has_offset_operand() {
            Kind::Int
        } else {
            self.operands()[position]
        }
    }

    /// Whether it tests its first operand for being zero or not zero.
    pub fn has_test(self) -> bool {
        matches!(
            self,
            Self::BreakC | Self::CallC | Self::ContinueC | Self::Discard | Self::If | Self::RetC
        )
    }

    /// The same access without a status destination and without a clamp operand.
    pub fn without_feedback(self) -> Self {
        match self {
            Self::Gather4Feedback => Self::Gather4,
            Self::Gather4CFeedback => Self::Gather4C,
            Self::Gather4PoFeedback => Self::Gather4Po,
            Self::Gather4PoCFeedback => Self::Gather4PoC,
            Self::LdFeedback => Self::Ld,
            Self::LdMsFeedback => Self::LdMs,
            Self::LdUavTypedFeedback => Self::LdUavTyped,
            Self::LdRawFeedback => Self::LdRaw,
            Self::LdStructuredFeedback => Self::LdStructured,
            Self::SampleLFeedback => Self::SampleL,
            Self::SampleCLzFeedback => Self::SampleCLz,
            Self::SampleClampFeedback => Self::Sample,
            Self::SampleBClampFeedback => Self::SampleB,
            Self::SampleDClampFeedback => Self::SampleD,
            Self::SampleCClampFeedback => Self::SampleC,
            other => other,
        }
    }
}
