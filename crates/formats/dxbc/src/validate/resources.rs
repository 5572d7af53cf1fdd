//! The declarations of buffers, textures, samplers and shared memory.

use super::Checker;
use crate::declarations::BUFFER_ROWS;
use crate::names::{Dimension, ReturnType, SamplerMode, controls};
use crate::{File, Instruction, Opcode, Operand};
use dxshift_interface::{Feature, Model, ResourceKind, Result, Stage, bail, ensure};

/// The bytes of the largest element of a structured buffer.
const STRIDE: u32 = 2048;

#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub declaration: &'a Instruction,
    pub kind: ResourceKind,
    /// The rows of a constant buffer, the bytes of an element, or the return types of texels.
    pub size: u32,
    /// The bytes of a shared array.
    pub shared_bytes: u64,
    /// The instruction that has changed its counter.
    pub counted_by: Option<Opcode>,
}

impl Declared<'_> {
    /// What the first lane of its texels reads as.
    pub fn return_type(&self) -> Option<ReturnType> {
        ReturnType::from_code(self.size & 15)
    }
}

fn kind_of(declaration: &Instruction) -> Option<ResourceKind> {
    use Opcode::*;
    match declaration.opcode {
        DclConstantBuffer => Some(ResourceKind::ConstantBuffer),
        DclSampler => Some(ResourceKind::Sampler),
        DclResourceRaw | DclUavRaw | DclTgsmRaw => Some(ResourceKind::RawBuffer),
        DclResourceStructured | DclUavStructured | DclTgsmStructured => {
            Some(ResourceKind::StructuredBuffer)
        }
        _ => {
            Dimension::from_code(declaration.controls & 31)?.kind().filter(|kind| kind.has_texels())
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_resource(&mut self, declaration: &'a Instruction) -> Result<()> {
        let operand = &self.program.operands(declaration)[0];
        let (file, number) = (operand.file, operand.values[0]);
        let Some(kind) = kind_of(declaration) else {
            bail!(Invalid, "{file}{number} has no known dimension")
        };
        let size = match file {
            File::ConstantBuffer if !self.program.has_ranges() => operand.values[1],
            _ => self.program.word(declaration, 0),
        };
        let shared_bytes = match declaration.opcode {
            Opcode::DclTgsmRaw => size.into(),
            Opcode::DclTgsmStructured => {
                u64::from(size) * u64::from(self.program.word(declaration, 1))
            }
            _ => 0,
        };
        let declared = Declared { declaration, kind, size, shared_bytes, counted_by: None };
        self.check_slot(declaration, operand)?;
        self.check_shape(file, &declared)?;
        if file == File::UnorderedAccess {
            self.check_writable(number, &declared)?;
        }
        let earlier = self.resources.insert((file, number), declared);
        ensure!(earlier.is_none(), Invalid, "{file}{number} is declared twice");
        Ok(())
    }

    /// The space, and the first and the last register, of a declaration of Shader Model 5.1.
    fn range_of(&self, declaration: &Instruction) -> (u32, u32, u32) {
        let [_, first, last, _] = self.program.operands(declaration)[0].values;
        (self.program.words(declaration).last().copied().unwrap_or(0), first, last)
    }

    fn check_slot(&self, declaration: &Instruction, operand: &Operand) -> Result<()> {
        let (file, number) = (operand.file, operand.values[0]);
        if file == File::Shared {
            return Ok(());
        }
        if self.program.has_ranges() {
            let (space, first, last) = self.range_of(declaration);
            ensure!(first <= last, Invalid, "the range of {file}{number} is empty");
            for (_, other) in self.resources.range((file, 0)..=(file, u32::MAX)) {
                let (other_space, other_first, other_last) = self.range_of(other.declaration);
                let overlaps = space == other_space && first <= other_last && other_first <= last;
                ensure!(!overlaps, Invalid, "the range of {file}{number} overlaps another");
            }
            return Ok(());
        }
        let slots = match file {
            File::ConstantBuffer => 14,
            File::Sampler => 16,
            File::Resource => 128,
            _ if self.program.model.major == 4 => 1,
            _ if self.features.contains(Feature::UavSlots64) => 64,
            _ => 8,
        };
        ensure!(number < slots, Invalid, "{file}{number} is past the {slots} slots");
        Ok(())
    }

    fn check_shape(&self, file: File, declared: &Declared) -> Result<()> {
        let (kind, size, controls) = (declared.kind, declared.size, declared.declaration.controls);
        let (stage, model) = (self.program.stage, self.program.model);
        match kind {
            ResourceKind::ConstantBuffer => {
                ensure!(size <= BUFFER_ROWS, Invalid, "a constant buffer has {size} rows")
            }
            ResourceKind::Sampler => {
                ensure!(
                    SamplerMode::from_code(controls & 15).is_some(),
                    Invalid,
                    "a sampler has no known mode"
                );
            }
            ResourceKind::RawBuffer if file != File::Shared => {}
            ResourceKind::RawBuffer | ResourceKind::StructuredBuffer => {
                let fits =
                    size > 0 && size.is_multiple_of(4) && (size <= STRIDE || file == File::Shared);
                ensure!(fits, Invalid, "a buffer cannot have elements of {size} bytes");
            }
            _ => {
                ensure!(
                    declared.return_type().is_some(),
                    Invalid,
                    "a {kind} has no known return type"
                );
                // A writable view has its flags where a texture has its number of samples.
                let samples = if file == File::Resource { controls >> 5 & 0x7f } else { 0 };
                ensure!(
                    kind.is_multisampled() || samples == 0,
                    Invalid,
                    "a {kind} has a number of samples"
                );
                if model == Model::new(4, 0) {
                    ensure!(
                        kind != ResourceKind::TextureCubeArray,
                        Invalid,
                        "Shader Model 4.0 has no {kind}"
                    );
                    let is_allowed =
                        !kind.is_multisampled() || samples > 0 && stage == Stage::Pixel;
                    ensure!(
                        is_allowed,
                        Invalid,
                        "in model 4.0 a {kind} needs a pixel shader and a number of samples"
                    );
                }
            }
        }
        Ok(())
    }

    fn check_writable(&self, number: u32, declared: &Declared) -> Result<()> {
        let (kind, flags, stage) =
            (declared.kind, declared.declaration.controls, self.program.stage);
        ensure!(!kind.is_multisampled() && !kind.is_cube(), Invalid, "a {kind} cannot be writable");
        let may_count = kind == ResourceKind::StructuredBuffer;
        ensure!(
            may_count || flags & controls::COUNTER == 0,
            Invalid,
            "u{number} cannot have a counter"
        );
        let has_views = self.program.model.major >= 5 || stage == Stage::Compute;
        ensure!(has_views, Invalid, "in Shader Model 4 only compute shaders have writable views");
        if !matches!(stage, Stage::Pixel | Stage::Compute) {
            self.need_feature(Feature::UavsAtEveryStage, format_args!("u{number}"))?;
        }
        if flags & controls::ORDERED != 0 {
            ensure!(
                stage == Stage::Pixel,
                Invalid,
                "only pixel shaders have rasterizer-ordered views"
            );
            self.need_feature(Feature::OrderedViews, format_args!("u{number}"))?;
        }
        Ok(())
    }
}
