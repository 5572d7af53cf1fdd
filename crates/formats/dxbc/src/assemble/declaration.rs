//! Declarations.

use super::Parser;
use super::code::Suffixes;
use super::operand::{Role, register_name};
use crate::encode::{Argument, IN_ORDER};
use crate::names::{Dimension, GlobalFlag, SamplerMode, SystemName, controls};
use crate::{File, Opcode};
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
        let mut it = Declared::default();
        match opcode {
            CustomData => return suffixes.end(opcode).and_then(|()| self.custom_data()),
            DclConstantBuffer => {
                self.resource(opcode, File::ConstantBuffer, &mut suffixes, &mut it)?
            }
            DclSampler => self.resource(opcode, File::Sampler, &mut suffixes, &mut it)?,
            DclResource | DclResourceRaw | DclResourceStructured => {
                self.resource(opcode, File::Resource, &mut suffixes, &mut it)?
            }
            DclUavTyped | DclUavRaw | DclUavStructured => {
                self.resource(opcode, File::UnorderedAccess, &mut suffixes, &mut it)?
            }
            DclInterface => {
                it.controls = suffixes.bits(&[("dynamicindexed", controls::DYNAMIC)]);
                let (id, length, functions) =
                    (self.number_of(File::Interface)?, self.bracketed()?, self.bracketed()?);
                let tables = self.members(File::FunctionTable)?;
                it.words = [id, functions, length << 16 | tables.len() as u32]
                    .into_iter()
                    .chain(tables)
                    .collect();
            }
            DclFunctionTable => {
                let (id, bodies) =
                    (self.number_of(File::FunctionTable)?, self.members(File::FunctionBody)?);
                it.words = [id, bodies.len() as u32].into_iter().chain(bodies).collect();
            }
            _ if opcode.operands().is_empty() => self.state(opcode, &mut it)?,
            _ => self.registers(opcode, &mut it)?,
        }
        suffixes.end(opcode)?;
        self.code.declaration(opcode, it.controls, it.operand, &it.words);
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
            let (_, name) = word
                .split_at_checked(prefix.len())
                .filter(|(own, _)| own.eq_ignore_ascii_case(prefix))?;
            find(name).or(name.parse().ok())
        })
    }

    fn number_of(&mut self, file: File) -> Result<u32> {
        self.text.name(format_args!("{file} and a number"), |word| {
            register_name(word).filter(|it| it.0 == file)?.1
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
        (0..count).try_for_each(|_| {
            self.text.take(b',');
            self.text.integer().map(|number| words.push(number))
        })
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
                    *controls |= 1
                        << self
                            .text
                            .name("a flag such as refactoringAllowed", GlobalFlag::from_name)?
                            as u32;
                    self.text.take(b'|');
                }
            }
            DclOutputTopology => {
                *controls =
                    self.code("pointlist", "", |it| Some(Topology::from_name(it)? as u32))?
            }
            DclInputPrimitive => {
                *controls = self.code("triangle", "", |name| match name.strip_prefix("patch") {
                    Some(points) => Some(
                        InputPrimitive::Patch as u32 + u32::from(points.parse::<u8>().ok()?) - 1,
                    ),
                    None => Some(InputPrimitive::from_name(name)? as u32),
                })?;
            }
            DclInputControlPointCount | DclOutputControlPointCount => {
                *controls = self.text.integer_to(63)?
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
                is_wrapped.then(|| self.text.expect(b')')).transpose()?;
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

    /// A declaration of inputs, outputs, a stream or shared memory.
    fn registers(&mut self, opcode: Opcode, it: &mut Declared) -> Result<()> {
        use Opcode::*;
        if (DclInputPs..=DclInputPsSiv).contains(&opcode) {
            let (place, known) =
                (self.text.offset(), ["constant", "linear", "noperspective", "centroid", "sample"]);
            let mode = known
                .into_iter()
                .filter(|word| self.text.take_word(word))
                .collect::<Vec<_>>()
                .join(" ");
            let unknown = || error!(Invalid, "`{mode}` is no interpolation mode").at(place);
            it.controls = if mode.is_empty() {
                0
            } else {
                Interpolation::from_name(&mode).ok_or_else(unknown)? as u32
            };
        }
        it.operand = Some(self.operand(Role::Declared)?);
        match opcode {
            DclInputSgv | DclInputSiv | DclInputPsSgv | DclInputPsSiv | DclOutputSgv
            | DclOutputSiv => {
                self.text.expect(b',')?;
                it.words.push(
                    self.code("position", "", |name| Some(SystemName::from_name(name)? as u32))?,
                );
            }
            DclIndexRange | DclTgsmRaw => self.numbers(1, &mut it.words)?,
            DclTgsmStructured => self.numbers(2, &mut it.words)?,
            _ => {}
        }
        Ok(())
    }

    fn resource(
        &mut self,
        opcode: Opcode,
        file: File,
        suffixes: &mut Suffixes,
        it: &mut Declared,
    ) -> Result<()> {
        use Opcode::*;
        if matches!(opcode, DclResource | DclUavTyped) {
            let missing = error!(Invalid, "{opcode} needs a dimension, such as _texture2d")
                .at(suffixes.place);
            it.controls = suffixes.take(Dimension::from_name).ok_or(missing)? as u32;
            let mut ahead = self.text;
            if ahead.take(b'(') && ahead.peek().is_some_and(|byte| byte.is_ascii_digit()) {
                it.controls |= ahead.integer_to(127)? << 5;
                ahead.expect(b')')?;
                self.text = ahead;
            }
            it.words.push(self.return_types()?);
        }
        if file == File::UnorderedAccess {
            let known = [
                ("glc", controls::COHERENT),
                ("rov", controls::ORDERED),
                ("opc", controls::COUNTER),
            ];
            it.controls |= suffixes.bits(&known);
        }
        let mut operand = Argument::register(file, self.number_of(file)?);
        if self.has_ranges {
            self.text.expect(b'[')?;
            operand = operand.indexed(self.text.integer()?).swizzled(IN_ORDER);
            self.text.expect(b':')?;
            operand = operand.indexed(if self.text.take(b'*') {
                u32::MAX
            } else {
                self.text.integer()?
            });
            self.text.expect(b']')?;
        }
        match opcode {
            DclConstantBuffer => {
                match self.bracketed()? {
                    rows if self.has_ranges => it.words.push(rows),
                    rows => operand = operand.indexed(rows).swizzled(IN_ORDER),
                }
                self.text.expect(b',')?;
                let find = |word: &str| {
                    ["immediateIndexed", "dynamicIndexed"]
                        .iter()
                        .position(|it| word.eq_ignore_ascii_case(it))
                };
                it.controls = self.text.name("immediateIndexed or dynamicIndexed", find)? as u32;
            }
            DclSampler => {
                self.text.expect(b',')?;
                it.controls = self
                    .code("mode_default", "", |name| Some(SamplerMode::from_name(name)? as u32))?;
            }
            DclResourceStructured | DclUavStructured => self.numbers(1, &mut it.words)?,
            _ => {}
        }
        if self.has_ranges {
            let has_space =
                self.text.take(b',') && self.text.take_word("space") && self.text.take(b'=');
            it.words.push(if has_space { self.text.integer()? } else { 0 });
        }
        it.operand = Some(operand);
        Ok(())
    }

    /// The rows of the immediate constant buffer, or a class and its words.
    fn custom_data(&mut self) -> Result<()> {
        let (mut class, mut words) = (controls::IMMEDIATE_BUFFER, Vec::new());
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
            class = self.text.integer_to(u32::MAX >> 11)?;
            while self.text.take(b',') {
                words.push(self.text.integer()?);
            }
        }
        self.code.custom_data(class, &words);
        Ok(())
    }
}
