//! Which stages, models and flags have which opcodes.

use super::Checker;
use crate::names::GlobalFlag;
use crate::{Kind, Opcode, Program};
use dxshift_interface::{Feature, Model, Result, Stage, ensure};

/// The stages that have an opcode, unless all do.
fn stages_of(opcode: Opcode) -> Option<&'static [Stage]> {
    use Opcode::*;
    Some(match opcode.without_feedback() {
        DerivRtx | DerivRty | DerivRtxCoarse | DerivRtxFine | DerivRtyCoarse | DerivRtyFine
        | Sample | SampleB | SampleC | Lod | Discard | EvalSnapped | EvalSampleIndex
        | EvalCentroid | DclInputPs | DclInputPsSgv | DclInputPsSiv => &[Stage::Pixel],
        Emit | Cut | EmitThenCut | EmitStream | CutStream | EmitThenCutStream | DclStream
        | DclOutputTopology | DclInputPrimitive | DclMaxOut | DclGsInstances => &[Stage::Geometry],
        HsDecls
        | HsControlPointPhase
        | HsForkPhase
        | HsJoinPhase
        | DclOutputControlPointCount
        | DclTessPartitioning
        | DclTessOutputPrimitive
        | DclMaxTessFactor
        | DclForkInstanceCount
        | DclJoinInstanceCount => &[Stage::Hull],
        DclInputControlPointCount | DclTessDomain => &[Stage::Hull, Stage::Domain],
        DclThreadGroup | DclTgsmRaw | DclTgsmStructured => &[Stage::Compute],
        _ => return None,
    })
}

/// The first model that has an opcode.
fn model_of(opcode: Opcode) -> Model {
    use Opcode::*;
    match opcode {
        // Devices of model 4 may offer compute shaders and these buffers.
        DclThreadGroup | DclUavRaw | DclUavStructured | DclTgsmStructured => Model::new(4, 0),
        DclResourceRaw | DclResourceStructured | BufInfo | Sync => Model::new(4, 0),
        LdRaw | StoreRaw | LdStructured | StoreStructured => Model::new(4, 0),
        _ => opcode.since(),
    }
}

impl Checker<'_> {
    pub(super) fn check_availability(&self, opcode: Opcode) -> Result<()> {
        use Opcode::*;
        let Program { stage, model, .. } = *self.program;
        let has_opcode = stages_of(opcode).is_none_or(|stages| stages.contains(&stage));
        ensure!(has_opcode, Invalid, "{stage} shaders have no {opcode}");
        ensure!(model >= model_of(opcode), Invalid, "Shader Model {model} has no {opcode}");

        let need_flag = |flag: GlobalFlag| {
            ensure!(self.has_flag(flag), Invalid, "{opcode} needs the flag {flag}");
            Ok(())
        };
        if opcode.operands().contains(&Kind::Double) {
            need_flag(GlobalFlag::Doubles)?;
        }
        match opcode {
            _ if opcode.extends_doubles() => need_flag(GlobalFlag::DoubleExtensions),
            Msad => need_flag(GlobalFlag::ShaderExtensions),
            DclResourceRaw | DclResourceStructured
                if model.major == 4 && stage != Stage::Compute =>
            {
                need_flag(GlobalFlag::RawAndStructuredBuffers)
            }
            _ if opcode.needs_tiles() => self.need_feature(Feature::TiledResources, opcode),
            _ => Ok(()),
        }
    }

    pub(super) fn check_flags_against_features(&self) -> Result<()> {
        for (flag, feature) in GlobalFlag::FEATURES {
            let agree = self.has_flag(flag) == self.features.contains(feature);
            ensure!(
                agree,
                Invalid,
                "the flag {flag} and the feature \"{feature}\" in SFI0 do not agree"
            );
        }
        let has_doubles =
            self.has_flag(GlobalFlag::Doubles) || !self.has_flag(GlobalFlag::DoubleExtensions);
        ensure!(has_doubles, Invalid, "the extensions of doubles are enabled, and doubles are not");
        if self.has_flag(GlobalFlag::RawAndStructuredBuffers) {
            let is_needed = self.program.model.major == 4 && self.program.stage != Stage::Compute;
            ensure!(
                is_needed,
                Invalid,
                "compute shaders and Shader Model 5 cannot have enableRawAndStructuredBuffers"
            );
        }
        if self.has_flag(GlobalFlag::EarlyDepthStencil) {
            let is_allowed = self.program.model.major >= 5 && self.program.stage == Stage::Pixel;
            ensure!(
                is_allowed,
                Invalid,
                "only pixel shaders of Shader Model 5 can force an early depth test"
            );
        }
        Ok(())
    }
}
