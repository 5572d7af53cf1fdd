//! Declarations.

use super::Parser;
use super::code::Suffixes;
use super::operand::{Role, register_name};
use crate::encode::{Argument, IN_ORDER};
use crate::names::{
    Dimension, GlobalFlag, SamplerMode, SystemName, VIEW_SUFFIXES, controls, patch_code,
};
use crate::{File, Opcode, token};
use dxshift_interface::{
    Domain, InputPrimitive, Interpolation, Partitioning, Result, TessellatorOutput, Topology, error,
};

/// A declaration's tokens.
#[derive(Default)]
struct Declared {
    controls: u32,
    operand: Option<Argument>,
    words: Vec<u32>,
}

impl Parser<'_> {
    pub(super) fn declaration(&mut self, opcode: Opcode, mut suffixes: Suffixes) -> Result<()> {
        use Opcode::*;
        let mut declared = Declared::default();
        match opcode {
            CustomData => {
                suffixes.end(opcode)?;
                return self.custom_data();
            }
            DclInterface => {
                declared.controls = suffixes.bits(&[("dynamicindexed", controls::DYNAMIC)]);
                let id = self.number_of(File::Interface)?;
                let length = self.bracketed()?;
                let functions = self.bracketed()?;
                let tables = self.members(File::FunctionTable)?;
                let counts = token::INTERFACE_LENGTH.put(length) | tables.len() as u32;
                declared.words = vec![id, functions, counts];
                declared.words.extend(tables);
            }
            DclFunctionTable => {
                let id = self.number_of(File::FunctionTable)?;
                let bodies = self.members(File::FunctionBody)?;
                declared.words = vec![id, bodies.len() as u32];
                declared.words.extend(bodies);
            }
            _ => match opcode.declared_file() {
                Some(file) => self.resource(opcode, file, &mut suffixes, &mut declared)?,
                None if opcode.operands().is_empty() => self.state(opcode, &mut declared)?,
                None => self.registers(opcode, &mut declared)?,
            },
        }
        suffixes.end(opcode)?;
        self.code.declaration(opcode, declared.controls, declared.operand, &declared.words);
        if opcode == DclTemps {
            self.temps.declared_at = Some(self.code.words.len() - 1);
        }
        Ok(())
    }

    /// The code that `find` gives for the word after `prefix`. Listings have a number where a code
    /// has no name.
    fn code(
        &mut self,
        example: &str,
        prefix: &str,
        find: impl Fn(&str) -> Option<u32>,
    ) -> Result<u32> {
        self.text.name(format_args!("a name such as {prefix}{example}"), |word| {
            let (start, name) = word.split_at_checked(prefix.len())?;
            if !start.eq_ignore_ascii_case(prefix) {
                return None;
            }
            find(name).or(name.parse().ok())
        })
    }

    fn number_of(&mut self, file: File) -> Result<u32> {
        self.text.name(format_args!("{file} and a number"), |word| {
            let (named, number) = register_name(word)?;
            if named == file { number } else { None }
        })
    }

    /// `= {fb0, fb1}`.
    fn members(&mut self, file: File) -> Result<Vec<u32>> {
        let mut members = Vec::new();
        self.text.expect(b'=')?;
        self.text.expect(b'{')?;
        while !self.text.take(b'}') {
            members.push(self.number_of(file)?);
            self.text.take(b',');
        }
        Ok(members)
    }

    fn numbers(&mut self, count: usize, words: &mut Vec<u32>) -> Result<()> {
        for _ in 0..count {
            self.text.take(b',');
            words.push(self.text.integer()?);
        }
        Ok(())
    }

    /// A declaration without an operand.
    fn state(
        &mut self,
        opcode: Opcode,
        Declared { controls, words, .. }: &mut Declared,
    ) -> Result<()> {
        use Opcode::*;
        match opcode {
            DclGlobalFlags => {
                while self.text.peek().is_some() {
                    let flag = self
                        .text
                        .name("a flag such as refactoringAllowed", GlobalFlag::from_name)?;
                    *controls |= flag.bit();
                    self.text.take(b'|');
                }
            }
            DclOutputTopology => {
                *controls =
                    self.code("pointlist", "", |it| Some(Topology::from_name(it)? as u32))?
            }
            DclInputPrimitive => {
                *controls = self.code("triangle", "", |name| match name.strip_prefix("patch") {
                    Some(points) => Some(patch_code(points.parse::<u8>().ok()?.into())),
                    None => Some(InputPrimitive::from_name(name)? as u32),
                })?;
            }
            DclInputControlPointCount | DclOutputControlPointCount => {
                *controls = self.text.integer_to(token::CONTROL_POINTS.most())?
            }
            DclTessDomain => {
                *controls = self.code("tri", "domain_", |it| Some(Domain::from_name(it)? as u32))?
            }
            DclTessPartitioning => {
                *controls = self.code("integer", "partitioning_", |it| {
                    Some(Partitioning::from_name(it)? as u32)
                })?;
            }
            DclTessOutputPrimitive => {
                *controls = self.code("point", "output_", |it| {
                    Some(TessellatorOutput::from_name(it)? as u32)
                })?;
            }
            DclMaxTessFactor => {
                let is_wrapped = self.text.take_word("l") && self.text.take(b'(');
                words.push(self.text.literal(true)?);
                if is_wrapped {
                    self.text.expect(b')')?;
                }
            }
            DclIndexableTemp => {
                words.extend([self.number_of(File::IndexableTemp)?, self.bracketed()?]);
                self.numbers(1, words)?;
            }
            DclFunctionBody => words.push(self.number_of(File::FunctionBody)?),
            DclThreadGroup => self.numbers(3, words)?,
            _ => self.numbers(1, words)?,
        }
        Ok(())
    }

    /// The code of the interpolation mode that the next words spell, or 0 without one.
    fn interpolation(&mut self) -> Result<u32> {
        let place = self.text.offset();
        let mut words = Vec::new();
        for word in ["constant", "linear", "noperspective", "centroid", "sample"] {
            if self.text.take_word(word) {
                words.push(word);
            }
        }
        let mode = words.join(" ");
        match Interpolation::from_name(&mode) {
            _ if mode.is_empty() => Ok(0),
            Some(known) => Ok(known as u32),
            None => Err(error!(Invalid, "`{mode}` is no interpolation mode").at(place)),
        }
    }

    /// A declaration of inputs, outputs, a stream or shared memory.
    fn registers(&mut self, opcode: Opcode, declared: &mut Declared) -> Result<()> {
        use Opcode::*;
        if opcode.declares_interpolation() {
            declared.controls = self.interpolation()?;
        }
        declared.operand = Some(self.operand(Role::Declared)?);
        match opcode {
            _ if opcode.declares_system_value() => {
                self.text.expect(b',')?;
                let name =
                    self.code("position", "", |name| Some(SystemName::from_name(name)? as u32))?;
                declared.words.push(name);
            }
            DclIndexRange | DclTgsmRaw => self.numbers(1, &mut declared.words)?,
            DclTgsmStructured => self.numbers(2, &mut declared.words)?,
            _ => {}
        }
        Ok(())
    }

    fn resource(
        &mut self,
        opcode: Opcode,
        file: File,
        suffixes: &mut Suffixes,
        declared: &mut Declared,
    ) -> Result<()> {
        use Opcode::*;
        if matches!(opcode, DclResource | DclUavTyped) {
            let missing = error!(Invalid, "{opcode} needs a dimension, such as _texture2d")
                .at(suffixes.place);
            declared.controls = suffixes.take(Dimension::from_name).ok_or(missing)? as u32;
            // A number of samples and the return types both open with a parenthesis.
            let mut ahead = self.text;
            if ahead.take(b'(') && ahead.peek().is_some_and(|byte| byte.is_ascii_digit()) {
                let samples = ahead.integer_to(token::DECLARED_SAMPLES.most())?;
                declared.controls |= token::DECLARED_SAMPLES.put(samples);
                ahead.expect(b')')?;
                self.text = ahead;
            }
            declared.words.push(self.return_types()?);
        }
        if file == File::UnorderedAccess {
            declared.controls |= suffixes.bits(&VIEW_SUFFIXES);
        }
        let mut operand = Argument::register(file, self.number_of(file)?);
        if self.has_ranges {
            self.text.expect(b'[')?;
            operand = operand.indexed(self.text.integer()?).swizzled(IN_ORDER);
            self.text.expect(b':')?;
            let last = if self.text.take(b'*') { u32::MAX } else { self.text.integer()? };
            operand = operand.indexed(last);
            self.text.expect(b']')?;
        }
        match opcode {
            DclConstantBuffer => {
                match self.bracketed()? {
                    rows if self.has_ranges => declared.words.push(rows),
                    rows => operand = operand.indexed(rows).swizzled(IN_ORDER),
                }
                self.text.expect(b',')?;
                let find = |word: &str| {
                    if word.eq_ignore_ascii_case("dynamicIndexed") {
                        Some(controls::DYNAMIC)
                    } else {
                        word.eq_ignore_ascii_case("immediateIndexed").then_some(0)
                    }
                };
                declared.controls = self.text.name("immediateIndexed or dynamicIndexed", find)?;
            }
            DclSampler => {
                self.text.expect(b',')?;
                declared.controls = self
                    .code("mode_default", "", |name| Some(SamplerMode::from_name(name)? as u32))?;
            }
            DclResourceStructured | DclUavStructured => self.numbers(1, &mut declared.words)?,
            _ => {}
        }
        if self.has_ranges {
            let has_space =
                self.text.take(b',') && self.text.take_word("space") && self.text.take(b'=');
            declared.words.push(if has_space { self.text.integer()? } else { 0 });
        }
        declared.operand = Some(operand);
        Ok(())
    }

    /// The rows of the immediate constant buffer, or a class and its words.
    fn custom_data(&mut self) -> Result<()> {
        let mut class = controls::IMMEDIATE_BUFFER;
        let mut words = Vec::new();
        if self.text.take(b'{') {
            self.text.crosses_lines = true;
            while !self.text.take(b'}') {
                for opening in [b'{', b',', b',', b','] {
                    self.text.expect(opening)?;
                    words.push(self.text.literal(false)?);
                }
                self.text.expect(b'}')?;
                self.text.take(b',');
            }
            self.text.crosses_lines = false;
        } else {
            class = self.text.integer_to(token::CUSTOM_CLASS.most())?;
            while self.text.take(b',') {
                words.push(self.text.integer()?);
            }
        }
        self.code.custom_data(class, &words);
        Ok(())
    }
}
