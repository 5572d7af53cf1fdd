//! The rules by which Direct3D 11 accepts or refuses a shader when it is created.
//!
//! Disassemblers and translators take much that the runtime does not, so the tests hold all DXBC
//! that they write to these rules. They come from the Direct3D 11.3 Functional Specification and
//! from the messages of the validator in Microsoft's compiler library. The tables of class linkage
//! are not checked.

mod availability;
mod flow;
mod instructions;
mod operands;
mod resources;
mod signatures;
mod stages;
#[cfg(test)]
mod tests;
mod varyings;

use crate::limits::{BUFFER_ROWS, TEMPS};
use crate::names::{GlobalFlag, controls};
use crate::{File, Instruction, Opcode, Program};
use dxshift_container::Container;
use dxshift_interface::limits::STREAMS;
use dxshift_interface::{Feature, Features, Interface, Result, bail, ensure};
use std::collections::BTreeMap;

/// Checks a container of Shader Model 4 or 5.
///
/// # Errors
/// The first rule that it breaks, at the byte of the instruction.
pub fn validate(container: &Container) -> Result<()> {
    let Some(code) = crate::code_part(container) else {
        bail!(UnknownFormat, "the container holds no DXBC code")
    };
    let mut program = Program::default();
    program.decode(code)?;
    let mut interface = Interface::default().with_stage(program.stage).with_model(program.model);
    dxshift_container::signature::read_all(container, &mut interface)?;
    signatures::check(&interface)?;

    let mut checker = Checker {
        program: &program,
        signatures: &interface,
        features: container.features(),
        settings: BTreeMap::new(),
        resources: BTreeMap::new(),
        immediate_rows: None,
        streams: Vec::new(),
        phase: Phase::default(),
        flow: flow::Flow::default(),
    };
    for instruction in &program.instructions {
        checker.step(instruction).map_err(|error| error.at(instruction.offset as usize))?;
    }
    checker.finish_phase()?;
    checker.check_flags_against_features()?;
    checker.check_stage()
}

struct Checker<'a> {
    program: &'a Program,
    signatures: &'a Interface,
    features: Features,
    /// The declarations that a shader may have only once.
    settings: BTreeMap<Opcode, &'a Instruction>,
    /// Buffers, textures, samplers and shared arrays, by their file and number.
    resources: BTreeMap<(File, u32), resources::Declared<'a>>,
    immediate_rows: Option<u32>,
    /// The geometry shader's streams. Outputs belong to the last.
    streams: Vec<u32>,
    phase: Phase<'a>,
    flow: flow::Flow,
}

/// What one phase of a hull shader declares for itself. Any other shader is one phase.
#[derive(Default)]
struct Phase<'a> {
    opener: Option<Opcode>,
    has_code: bool,
    temps: Option<u32>,
    /// The rows and the lanes of each `x` array.
    arrays: BTreeMap<u32, (u32, u32)>,
    varyings: Vec<varyings::Declared>,
    /// The `dcl_indexrange` declarations.
    index_ranges: Vec<&'a Instruction>,
    /// The lanes of the declared registers that have no index, such as `oDepth`.
    named_registers: BTreeMap<File, u8>,
}

impl<'a> Checker<'a> {
    fn step(&mut self, instruction: &'a Instruction) -> Result<()> {
        let opcode = instruction.opcode;
        if opcode == Opcode::CustomData && instruction.controls != controls::IMMEDIATE_BUFFER {
            return Ok(());
        }
        self.check_availability(opcode)?;
        if opcode.is_phase() {
            self.finish_phase()?;
            self.phase = Phase { opener: Some(opcode), ..Phase::default() };
            return Ok(());
        }
        if opcode.is_declaration() {
            ensure!(!self.phase.has_code, Invalid, "{opcode} stands after the first instruction");
            return self.declare(instruction);
        }
        self.phase.has_code = true;
        self.check_operands(instruction)?;
        self.check_instruction(instruction)?;
        self.flow.step(self.program, instruction)
    }

    fn declare(&mut self, instruction: &'a Instruction) -> Result<()> {
        use Opcode::*;
        let word = |position| self.program.word(instruction, position);
        match instruction.opcode {
            DclTgsmRaw | DclTgsmStructured => self.declare_resource(instruction)?,
            opcode if opcode.declared_file().is_some() => self.declare_resource(instruction)?,
            opcode if opcode.declares_varying() => self.declare_varying(instruction)?,
            DclIndexRange => self.phase.index_ranges.push(instruction),
            DclTemps => {
                ensure!(self.phase.temps.is_none(), Invalid, "the temporaries are declared twice");
                self.phase.temps = Some(word(0));
            }
            DclIndexableTemp => {
                let [number, rows, lanes] = [0, 1, 2].map(word);
                ensure!(
                    rows > 0 && (1..=4).contains(&lanes),
                    Invalid,
                    "x{number} has {rows} rows of {lanes} lanes"
                );
                let earlier = self.phase.arrays.insert(number, (rows, lanes));
                ensure!(earlier.is_none(), Invalid, "x{number} is declared twice");
            }
            CustomData => self.declare_immediate_buffer(instruction)?,
            DclStream => self.declare_stream(instruction)?,
            // Each stream or phase has one of these, and class linkage has many.
            DclOutputTopology => {
                self.settings.insert(DclOutputTopology, instruction);
            }
            DclForkInstanceCount | DclJoinInstanceCount | DclFunctionBody | DclFunctionTable
            | DclInterface => {}
            opcode => {
                let earlier = self.settings.insert(opcode, instruction);
                ensure!(earlier.is_none(), Invalid, "{opcode} stands twice");
            }
        }
        Ok(())
    }

    fn declare_immediate_buffer(&mut self, instruction: &Instruction) -> Result<()> {
        let words = self.program.words(instruction).len() as u32;
        ensure!(
            self.immediate_rows.is_none(),
            Invalid,
            "the immediate constant buffer is declared twice"
        );
        let fits = words.is_multiple_of(4) && (1..=BUFFER_ROWS).contains(&(words / 4));
        ensure!(fits, Invalid, "the immediate constant buffer has {words} words");
        self.immediate_rows = Some(words / 4);
        Ok(())
    }

    fn declare_stream(&mut self, instruction: &Instruction) -> Result<()> {
        let stream = self.program.operands(instruction)[0].values[0];
        ensure!(
            (stream as usize) < STREAMS && !self.streams.contains(&stream),
            Invalid,
            "m{stream} cannot be declared here"
        );
        let has_outputs = self.phase.varyings.iter().any(|varying| varying.file == File::Output);
        ensure!(
            !has_outputs || !self.streams.is_empty(),
            Invalid,
            "an output stands before the first stream"
        );
        self.streams.push(stream);
        Ok(())
    }

    fn finish_phase(&mut self) -> Result<()> {
        std::mem::take(&mut self.flow).finish()?;
        let array_rows: u64 = self.phase.arrays.values().map(|&(rows, _)| u64::from(rows)).sum();
        let rows = array_rows + u64::from(self.phase.temps.unwrap_or(0));
        ensure!(
            rows <= TEMPS.into(),
            Invalid,
            "there are {rows} temporaries with the arrays; the limit is {TEMPS}"
        );
        self.check_varyings_together()
    }

    fn has_flag(&self, flag: GlobalFlag) -> bool {
        let declaration = self.settings.get(&Opcode::DclGlobalFlags);
        declaration.is_some_and(|declaration| flag.is_in(declaration.controls))
    }

    fn need_feature(&self, feature: Feature, what: impl std::fmt::Display) -> Result<()> {
        ensure!(
            self.features.contains(feature),
            Invalid,
            "{what} needs the feature \"{feature}\" in SFI0"
        );
        Ok(())
    }
}
