//! The declarations of inputs and outputs.

use super::Checker;
use crate::declarations::side_of;
use crate::names::SystemName;
use crate::{ALL_LANES, File, Instruction, Opcode, Operand};
use dxshift_interface::{
    Domain, Feature, Interpolation, Model, Result, Stage, SystemValue, bail, ensure, lanes_of,
};

/// Some lanes of one register.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub file: File,
    pub stream: u32,
    pub register: u32,
    pub mask: u8,
    pub name: Option<SystemName>,
    pub interpolation: Option<Interpolation>,
}

impl Declared {
    fn shares_register(&self, other: &Self) -> bool {
        (self.file, self.stream, self.register) == (other.file, other.stream, other.register)
    }

    fn value(&self) -> Option<SystemValue> {
        self.name.and_then(SystemName::system_value).map(|(value, _)| value)
    }

    fn is_tessellation_factor(&self) -> bool {
        matches!(self.value(), Some(SystemValue::TessFactor | SystemValue::InsideTessFactor))
    }
}

fn domain_of(factor: SystemName) -> Option<Domain> {
    use SystemName::*;
    match factor {
        QuadEdgeU0 | QuadEdgeV0 | QuadEdgeU1 | QuadEdgeV1 | QuadInsideU | QuadInsideV => {
            Some(Domain::Quad)
        }
        TriangleEdgeU | TriangleEdgeV | TriangleEdgeW | TriangleInside => Some(Domain::Triangle),
        LineDetail | LineDensity => Some(Domain::Isoline),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn declare_varying(&mut self, declaration: &Instruction) -> Result<()> {
        let operand = &self.program.operands(declaration)[0];
        let opcode = declaration.opcode;
        let file = operand.file;
        if side_of(file, false).is_none() {
            return self.declare_named_register(operand);
        }
        let mut declared = Declared {
            file,
            stream: if file == File::Output {
                self.streams.last().copied().unwrap_or(0)
            } else {
                0
            },
            register: operand.last_index(),
            mask: operand.mask(),
            name: None,
            interpolation: None,
        };
        ensure!(declared.mask != 0, Invalid, "{opcode} declares no lane");
        if opcode.declares_system_value() {
            declared.name = SystemName::from_code(self.program.word(declaration, 0));
            self.check_name(opcode, &declared)?;
        }
        if opcode.declares_interpolation() {
            declared.interpolation = Interpolation::from_code(declaration.declared_mode());
            self.check_interpolation(&declared)?;
        }
        if operand.index_count() == 2 {
            let stated = operand.values[0];
            let vertices = self.vertices_of(file);
            ensure!(
                Some(stated) == vertices,
                Invalid,
                "{file} is declared for {stated} vertices, not {vertices:?}"
            );
        }
        self.check_against_signature(&declared)?;
        self.check_against_earlier(&declared)?;
        self.phase.varyings.push(declared);
        Ok(())
    }

    fn declare_named_register(&mut self, operand: &Operand) -> Result<()> {
        use File::*;
        let file = operand.file;
        let stage = self.program.stage;
        let (stages, model): (&[Stage], _) = match file {
            Depth => (&[Stage::Pixel], Model::new(4, 0)),
            OutputCoverage => (&[Stage::Pixel], Model::new(4, 1)),
            DepthGreaterEqual | DepthLessEqual | StencilRef | InputCoverage | InnerCoverage => {
                (&[Stage::Pixel], Model::new(5, 0))
            }
            PrimitiveId => (&[Stage::Geometry, Stage::Hull, Stage::Domain], Model::new(4, 0)),
            GsInstanceId => (&[Stage::Geometry], Model::new(5, 0)),
            OutputControlPointId | ForkInstanceId | JoinInstanceId => {
                (&[Stage::Hull], Model::new(5, 0))
            }
            DomainPoint => (&[Stage::Domain], Model::new(5, 0)),
            ThreadId | GroupId | ThreadIdInGroup | ThreadIndexInGroup => {
                (&[Stage::Compute], Model::new(4, 0))
            }
            CycleCounter => (Stage::ALL, Model::new(5, 0)),
            _ => bail!(Invalid, "{file} cannot be declared as an input or output"),
        };
        let is_available = stages.contains(&stage) && self.program.model >= model;
        ensure!(
            is_available,
            Invalid,
            "{stage} shaders of model {} have no {file}",
            self.program.model
        );
        let lanes = match file {
            DomainPoint if self.domain() != Some(Domain::Triangle) => 0b0011,
            DomainPoint | ThreadId | GroupId | ThreadIdInGroup => 0b0111,
            _ => 0b1111,
        };
        let mask = operand.mask();
        ensure!(
            mask != 0 && mask & !lanes == 0,
            Invalid,
            "{file} cannot be declared with these lanes"
        );
        match file {
            StencilRef => self.need_feature(Feature::StencilRef, file)?,
            InnerCoverage => self.need_feature(Feature::InnerCoverage, file)?,
            _ => {}
        }
        // A shader has at most one kind of depth, and one kind of coverage as an input.
        let rivals = match file {
            Depth | DepthGreaterEqual | DepthLessEqual => {
                &[Depth, DepthGreaterEqual, DepthLessEqual][..]
            }
            InputCoverage | InnerCoverage => &[InputCoverage, InnerCoverage],
            _ => &[file],
        };
        if let Some(rival) =
            rivals.iter().find(|rival| self.phase.named_registers.contains_key(rival))
        {
            bail!(Invalid, "{file} is declared after {rival}");
        }
        self.phase.named_registers.insert(file, mask);
        Ok(())
    }

    fn check_name(&self, opcode: Opcode, declared: &Declared) -> Result<()> {
        use SystemValue::*;
        let (Some(name), Some(value)) = (declared.name, declared.value()) else {
            bail!(Invalid, "{opcode} names no system value")
        };
        let says_generated =
            matches!(opcode, Opcode::DclInputSgv | Opcode::DclInputPsSgv | Opcode::DclOutputSgv);
        ensure!(name.is_generated() == says_generated, Invalid, "{opcode} cannot declare {name}");
        let fits = match value {
            Position => declared.mask == ALL_LANES || self.program.stage == Stage::Pixel,
            ClipDistance | CullDistance => true,
            _ => declared.mask.count_ones() == 1,
        };
        ensure!(fits, Invalid, "{name} cannot be declared with these lanes");
        if let Some(domain) = domain_of(name) {
            ensure!(
                Some(domain) == self.domain(),
                Invalid,
                "{name} belongs to the domain {domain}"
            );
        }
        let is_index = matches!(value, RenderTargetArrayIndex | ViewportArrayIndex);
        if is_index && declared.file == File::Output && self.program.stage != Stage::Geometry {
            self.need_feature(Feature::ArrayIndexFromAnyStage, name)?;
        }
        Ok(())
    }

    fn check_interpolation(&self, declared: &Declared) -> Result<()> {
        let register = declared.register;
        let Some(mode) = declared.interpolation.filter(|&mode| mode != Interpolation::Undefined)
        else {
            bail!(Invalid, "v{register} has no known interpolation")
        };
        let fits = match declared.value() {
            Some(SystemValue::Position) => mode.is_no_perspective(),
            Some(SystemValue::ClipDistance | SystemValue::CullDistance) => {
                mode != Interpolation::Constant && !mode.is_no_perspective()
            }
            Some(_) => mode == Interpolation::Constant,
            None => true,
        };
        ensure!(
            fits,
            Invalid,
            "the system value in v{register} cannot be interpolated as \"{mode}\""
        );
        let has_samples = self.program.model >= Model::new(4, 1);
        ensure!(
            has_samples || !mode.is_per_sample(),
            Invalid,
            "Shader Model 4.0 cannot shade each sample"
        );
        Ok(())
    }

    fn check_against_signature(&self, declared: &Declared) -> Result<()> {
        let Declared { file, register, .. } = *declared;
        let is_patch_phase = self.phase.opener.is_some_and(Opcode::is_patch_phase);
        let Some(side) = side_of(file, is_patch_phase) else { return Ok(()) };
        for lane in lanes_of(declared.mask) {
            let element = self.signatures.signature(side).iter().find(|element| {
                let is_there =
                    element.register == Some(register) && element.mask & (1 << lane) != 0;
                is_there && u32::from(element.stream) == declared.stream
            });
            let Some(element) = element else {
                bail!(Invalid, "the {side} signature lacks a lane of {file}{register}")
            };
            let has_name = declared.name.is_none() || declared.value() == element.system_value;
            ensure!(
                has_name,
                Invalid,
                "{file}{register} is declared as another system value than {element}"
            );
            let is_constant =
                declared.interpolation.is_none_or(|mode| mode == Interpolation::Constant);
            ensure!(
                is_constant || element.component.is_float(),
                Invalid,
                "the integer {element} is interpolated"
            );
        }
        Ok(())
    }

    fn check_against_earlier(&self, declared: &Declared) -> Result<()> {
        let Declared { file, register, .. } = *declared;
        for earlier in &self.phase.varyings {
            let is_distance = matches!(
                declared.value(),
                Some(SystemValue::ClipDistance | SystemValue::CullDistance)
            );
            let is_repeat = (earlier.file, earlier.stream, earlier.name)
                == (file, declared.stream, declared.name);
            ensure!(
                !is_repeat || is_distance || declared.name.is_none(),
                Invalid,
                "a system value is declared twice"
            );
            if !earlier.shares_register(declared) {
                continue;
            }
            ensure!(
                earlier.mask & declared.mask == 0,
                Invalid,
                "lanes of {file}{register} are declared twice"
            );
            ensure!(
                earlier.interpolation == declared.interpolation,
                Invalid,
                "v{register} has two interpolations"
            );
            let (left, right) = if earlier.mask < declared.mask {
                (earlier, declared)
            } else {
                (declared, earlier)
            };
            let is_misplaced =
                left.name.is_some() && right.name.is_none() && !left.is_tessellation_factor();
            ensure!(
                !is_misplaced,
                Invalid,
                "in {file}{register} a system value stands left of a plain lane"
            );
        }
        Ok(())
    }

    /// The rules that need all declarations of a phase.
    pub(super) fn check_varyings_together(&self) -> Result<()> {
        for range in &self.phase.index_ranges {
            let operand = &self.program.operands(range)[0];
            let first = operand.last_index();
            let registers = first..first.saturating_add(self.program.word(range, 0));
            let is_inside =
                |it: &Declared| it.file == operand.file && registers.contains(&it.register);
            ensure!(
                self.phase.varyings.iter().any(is_inside),
                Invalid,
                "an index range of {} has no declared register",
                operand.file
            );
        }
        if self.program.stage != Stage::Pixel {
            return Ok(());
        }
        self.check_conservative_depth()?;
        if !self.program.has_ranges() {
            // Direct3D 11 has one row of slots for render targets and writable views.
            let first_view = self.resources_in(File::UnorderedAccess).next();
            let first_view = first_view.map_or(u32::MAX, |(number, _)| number);
            for target in self.phase.varyings.iter().filter(|varying| varying.file == File::Output)
            {
                ensure!(
                    target.register < first_view,
                    Invalid,
                    "o{} is not below u{first_view}",
                    target.register
                );
            }
        }
        Ok(())
    }

    /// Functional Specification 16.9.3.2.
    fn check_conservative_depth(&self) -> Result<()> {
        let varyings = &self.phase.varyings;
        let named = &self.phase.named_registers;
        let is_conservative = named.contains_key(&File::DepthGreaterEqual)
            || named.contains_key(&File::DepthLessEqual);
        let runs_per_sample = varyings.iter().any(|varying| {
            varying.name == Some(SystemName::SampleIndex)
                || varying.interpolation.is_some_and(|it| it.is_per_sample())
        });
        let position = varyings.iter().find(|varying| varying.name == Some(SystemName::Position));
        let is_at_centre =
            position.is_some_and(|it| it.interpolation == Some(Interpolation::NoPerspective));
        let is_wrong = is_conservative && is_at_centre && !runs_per_sample;
        ensure!(
            !is_wrong,
            Invalid,
            "a conservative depth needs the position at the centroid or at a sample"
        );
        Ok(())
    }
}
