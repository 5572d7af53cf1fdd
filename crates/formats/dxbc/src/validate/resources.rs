//! The declarations of buffers, textures, samplers and shared memory.

use super::Checker;
use crate::limits::{BASIC_VIEW_SLOTS, BUFFER_ROWS, STRIDE_BYTES, slots};
use crate::names::{Dimension, ReturnType, SamplerMode, controls};
use crate::{File, Instruction, Opcode, Operand, Program, token};
use dxshift_interface::{Feature, Model, RegisterClass, ResourceKind, Result, Stage, bail, ensure};

/// The registers of a declaration of Shader Model 5.1.
struct RegisterRange {
    space: u32,
    first: u32,
    last: u32,
}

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
        ReturnType::of_first_lane(self.size)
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
        _ => Dimension::typed_kind(token::DECLARED_DIMENSION.get(declaration.controls)),
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_resource(&mut self, declaration: &'a Instruction) -> Result<()> {
        let operand = &self.program.operands(declaration)[0];
        let file = operand.file;
        let number = operand.values[0];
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

    fn range_of(&self, declaration: &Instruction) -> RegisterRange {
        let [_, first, last, _] = self.program.operands(declaration)[0].values;
        let space = self.program.words(declaration).last().copied().unwrap_or(0);
        RegisterRange { space, first, last }
    }

    /// The declared resources of one file, in the order of their numbers.
    pub(super) fn resources_in(&self, file: File) -> impl Iterator<Item = (u32, &Declared<'a>)> {
        let of_file = self.resources.range((file, 0)..=(file, u32::MAX));
        of_file.map(|(&(_, number), declared)| (number, declared))
    }

    fn check_slot(&self, declaration: &Instruction, operand: &Operand) -> Result<()> {
        let file = operand.file;
        let number = operand.values[0];
        if file == File::Shared {
            return Ok(());
        }
        if self.program.has_ranges() {
            let own = self.range_of(declaration);
            ensure!(own.first <= own.last, Invalid, "the range of {file}{number} is empty");
            for (_, other) in self.resources_in(file) {
                let other = self.range_of(other.declaration);
                let overlaps =
                    own.space == other.space && own.first <= other.last && other.first <= own.last;
                ensure!(!overlaps, Invalid, "the range of {file}{number} overlaps another");
            }
            return Ok(());
        }
        let class = file.class().unwrap_or(RegisterClass::UnorderedAccess);
        let slots = match class {
            RegisterClass::UnorderedAccess if self.program.model.major == 4 => 1,
            RegisterClass::UnorderedAccess if !self.features.contains(Feature::UavSlots64) => {
                BASIC_VIEW_SLOTS
            }
            _ => slots(class),
        };
        ensure!(number < slots, Invalid, "{file}{number} is past the {slots} slots");
        Ok(())
    }

    fn check_shape(&self, file: File, declared: &Declared) -> Result<()> {
        let Declared { kind, size, declaration, .. } = *declared;
        let Program { stage, model, .. } = *self.program;
        match kind {
            ResourceKind::ConstantBuffer => {
                ensure!(size <= BUFFER_ROWS, Invalid, "a constant buffer has {size} rows")
            }
            ResourceKind::Sampler => {
                ensure!(
                    SamplerMode::from_code(declaration.declared_mode()).is_some(),
                    Invalid,
                    "a sampler has no known mode"
                );
            }
            ResourceKind::RawBuffer if file != File::Shared => {}
            ResourceKind::RawBuffer | ResourceKind::StructuredBuffer => {
                let fits = size > 0
                    && size.is_multiple_of(4)
                    && (size <= STRIDE_BYTES || file == File::Shared);
                ensure!(fits, Invalid, "a buffer cannot have elements of {size} bytes");
            }
            _ => {
                ensure!(
                    declared.return_type().is_some(),
                    Invalid,
                    "a {kind} has no known return type"
                );
                // A writable view has its flags where a texture has its number of samples.
                let samples = if file == File::Resource {
                    token::DECLARED_SAMPLES.get(declaration.controls)
                } else {
                    0
                };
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
                        !kind.is_multisampled() || (samples > 0 && stage == Stage::Pixel);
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
        let kind = declared.kind;
        let flags = declared.declaration.controls;
        let stage = self.program.stage;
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
