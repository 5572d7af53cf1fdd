//! What a shader shows outside. Early models declare nothing, so it comes from the registers in
//! use.

mod signatures;

pub(crate) use signatures::{Wire, input, input_row, output, output_row};

use crate::expression::Preshader;
use crate::{Dimension, File, Instruction, Opcode, Operand, Options, Program, ROW_BYTES, Version};
use dxshift_interface::{
    Interface, Name, Register, RegisterClass, Resource, ResourceKind, Result, Stage, bail, ensure,
    error,
};
use std::hint::select_unpredictable;

/// The rows of one constant buffer.
pub(crate) const BUFFER_ROWS: u32 = 4096;
const TEMPS: u16 = 32;
pub(crate) const SAMPLERS: usize = 16;
/// The float constants that every device has for a shader of model 3.
const VERTEX_CONSTANTS: u32 = 256;
const PIXEL_CONSTANTS: u32 = 224;

/// A constant buffer. Its code is its `b` register, and its order only that of a key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bank {
    Float,
    Integer,
    Boolean,
    /// The float constants of software vertex processing that do not fit the first buffer.
    HighFloat,
}

impl Bank {
    const ALL: [(Self, &str); 4] = [
        (Self::Float, "floats"),
        (Self::Integer, "integers"),
        (Self::Boolean, "booleans"),
        (Self::HighFloat, "high_floats"),
    ];

    pub fn register(self) -> Register {
        Register::new(RegisterClass::ConstantBuffer, self as u32)
    }

    pub fn of(file: File) -> Option<Self> {
        match file {
            File::Constant => Some(Self::Float),
            File::Integer => Some(Self::Integer),
            File::Boolean => Some(Self::Boolean),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Declarations {
    pub version: Version,
    pub temps: usize,
    pub inputs: Vec<Wire>,
    pub outputs: Vec<Wire>,
    /// The position of each `def`, `defi` and `defb` that counts.
    pub definitions: Vec<usize>,
    /// For each bank and register, one more than its place in `definitions`.
    defined: [Vec<u32>; 3],
    /// The number and the position of each label, sorted.
    pub labels: Vec<(u16, usize)>,
    /// The float constants that a relative read can reach.
    pub reach: u32,
    /// The resource of each bank.
    pub buffers: [usize; 4],
    /// The resource of each sampler's texture; the sampler is the next one.
    pub textures: [Option<usize>; SAMPLERS],
    /// What an effect would compute on the CPU.
    pub preshader: Option<Preshader>,
    uses: Uses,
}

#[derive(Default)]
struct Uses {
    read: [bool; input::ROWS],
    written: [u8; output::ROWS],
    /// The rows of each bank that are read directly.
    rows: [u32; 3],
    indexes_floats: bool,
    samplers: [Option<Dimension>; SAMPLERS],
}

impl Declarations {
    pub fn read(
        &mut self,
        program: &Program,
        options: &Options,
        interface: &mut Interface,
    ) -> Result<()> {
        let version = program.version;
        interface.stage = version.stage;
        interface.model = version.model();
        self.version = version;
        // In `ps_1_x`, `r0` is the result even if nothing names it.
        self.temps = if version.is_pixel_one() { 1 } else { 0 };
        self.uses = Uses::default();
        self.inputs.clear();
        self.outputs.clear();
        self.definitions.clear();
        for places in &mut self.defined {
            places.clear();
        }
        self.defined[Bank::Float as usize].resize(TEMPS.into(), 0);
        self.labels.clear();
        self.uses.rows[Bank::Float as usize] = self.preshader.as_ref().map_or(0, Preshader::rows);
        for (position, instruction) in program.instructions.iter().enumerate() {
            self.scan(position, instruction, interface)
                .map_err(|error| error.at(instruction.offset as usize))?;
        }
        self.labels.sort_unstable();
        self.imply_inputs(interface)?;
        self.imply_outputs(interface)?;
        self.declare_resources(options, &mut interface.resources);
        Ok(())
    }

    /// The place in `definitions` of a register that the shader defines.
    #[inline]
    pub fn definition(&self, bank: Bank, number: u16) -> Option<usize> {
        (*self.defined[bank as usize].get(usize::from(number))? as usize).checked_sub(1)
    }

    fn is_computed(&self, bank: Bank, number: u16) -> bool {
        self.preshader
            .as_ref()
            .is_some_and(|preshader| preshader.outputs.contains(&(bank, number.into())))
    }

    /// [`definition`](Self::definition) for any source, without a branch.
    #[inline(always)]
    pub fn defined_float(&self, source: Operand) -> Option<usize> {
        let is_direct = (source.file == File::Constant) & source.relative.is_none();
        let floats = &self.defined[Bank::Float as usize];
        let place = floats.get(usize::from(source.number)).copied().unwrap_or(0);
        (select_unpredictable(is_direct, place, 0) as usize).checked_sub(1)
    }

    #[inline]
    fn scan(
        &mut self,
        position: usize,
        instruction: &Instruction,
        interface: &mut Interface,
    ) -> Result<()> {
        let opcode = instruction.opcode;
        let version = self.version;
        ensure!(opcode.exists_in(version), Invalid, "{version} has no instruction {opcode}");
        match opcode {
            Opcode::Dcl => return self.declare(instruction, interface),
            Opcode::Def | Opcode::DefI | Opcode::DefB => return self.define(position, instruction),
            Opcode::Label => self.labels.push((instruction.sources[0].number, position)),
            Opcode::TexKill => self.note_read(instruction.destination)?,
            _ if opcode.has_destination() => self.note_write(instruction.destination)?,
            _ => {}
        }
        for &source in &instruction.sources[..opcode.sources(version)] {
            // Temporaries and definitions alternate too irregularly for a branch between them.
            let is_temp = (source.file == File::Temp) & (source.number < TEMPS);
            if is_temp | self.defined_float(source).is_some() {
                let needed = select_unpredictable(is_temp, usize::from(source.number) + 1, 0);
                self.temps = self.temps.max(needed);
            } else {
                self.note_read(source)?;
            }
        }
        // A matrix instruction also reads the registers after its second source.
        if let Some((_, rows)) = opcode.matrix() {
            let first_row = instruction.sources[1];
            for step in 1..rows as u16 {
                self.note_read(Operand { number: first_row.number + step, ..first_row })?;
            }
        }
        if version.is_pixel_one() {
            self.note_stage(instruction)?;
        }
        Ok(())
    }

    #[inline]
    fn note_temp(&mut self, number: u16) -> Result<()> {
        ensure!(number < TEMPS, Invalid, "r{number} is past the last temporary");
        self.temps = self.temps.max(usize::from(number) + 1);
        Ok(())
    }

    #[inline]
    fn note_read(&mut self, source: Operand) -> Result<()> {
        match (source.file, Bank::of(source.file)) {
            (File::Temp, _) => self.note_temp(source.number)?,
            (File::Constant, _) if source.relative.is_some() => self.uses.indexes_floats = true,
            (_, Some(bank))
                if self.definition(bank, source.number).is_none()
                    && !self.is_computed(bank, source.number) =>
            {
                let rows = &mut self.uses.rows[bank as usize];
                *rows = (*rows).max(u32::from(source.number) + 1);
            }
            (File::Input | File::Texture | File::Pixel, _) => {
                let row = input_row(self.version, source)?;
                self.uses.read[row] |= source.relative.is_none();
                let needs_declaration = (self.version.stage, self.version.major, source.file)
                    == (Stage::Pixel, 3, File::Input);
                let is_known = !needs_declaration
                    || source.relative.is_some()
                    || self.inputs.iter().any(|wire| wire.row == row);
                ensure!(is_known, Invalid, "v{row} is read but not declared");
            }
            (File::Sampler, _) => {
                self.sampler(source)?.get_or_insert(Dimension::Flat);
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn note_write(&mut self, destination: Operand) -> Result<()> {
        match destination.file {
            File::Temp => self.note_temp(destination.number)?,
            File::Texture if self.version.has_texture_stages() => {
                // Only the number has to be checked.
                input_row(self.version, destination)?;
            }
            File::Address | File::Predicate => {
                ensure!(
                    destination.number == 0,
                    Invalid,
                    "there is no {}{}",
                    destination.file,
                    destination.number
                )
            }
            _ => self.uses.written[output_row(self.version, destination)?] |= destination.mask(),
        }
        Ok(())
    }

    /// In `ps_1_x` the destination's number picks the sampler and the coordinates.
    fn note_stage(&mut self, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        let Instruction { opcode, destination, .. } = *instruction;
        if opcode.texture_slots() > 0 {
            let has_stages = self.version.has_texture_stages();
            let fits_both = matches!(opcode, Tex | TexCoord);
            ensure!(
                has_stages || fits_both,
                Invalid,
                "{} has no instruction {opcode}",
                self.version
            );
            let file = if has_stages { File::Texture } else { File::Temp };
            ensure!(destination.file == file, Invalid, "{opcode} must write a {file} register");
            // All but these read the coordinates of their own stage.
            if has_stages && !matches!(opcode, TexReg2Ar | TexReg2Gb | TexReg2Rgb) {
                self.note_read(destination)?;
            }
        }
        match opcode {
            Tex | TexBem | TexBemL | TexReg2Ar | TexReg2Gb | TexM3x2Tex | TexDp3Tex => {
                *self.sampler(destination)? = Some(Dimension::Flat)
            }
            TexM3x3Tex | TexM3x3Spec | TexM3x3VSpec => {
                *self.sampler(destination)? = Some(Dimension::Cube)
            }
            TexReg2Rgb => *self.sampler(destination)? = Some(Dimension::Volume),
            TexM3x2Depth | TexDepth => self.uses.written[output::DEPTH] = 1,
            _ => {}
        }
        Ok(())
    }

    fn sampler(&mut self, operand: Operand) -> Result<&mut Option<Dimension>> {
        let number = usize::from(operand.number);
        self.uses
            .samplers
            .get_mut(number)
            .ok_or_else(|| error!(Invalid, "s{number} is past the last sampler"))
    }

    fn define(&mut self, position: usize, instruction: &Instruction) -> Result<()> {
        let Operand { file, number, .. } = instruction.destination;
        let bank = match (instruction.opcode, file) {
            (Opcode::Def, File::Constant) => Bank::Float,
            (Opcode::DefI, File::Integer) => Bank::Integer,
            (Opcode::DefB, File::Boolean) => Bank::Boolean,
            (opcode, _) => bail!(Invalid, "{opcode} cannot define {file}{number}"),
        };
        // The last definition of a register counts, wherever it stands.
        if let Some(earlier) = self.definition(bank, number) {
            self.definitions[earlier] = position;
            return Ok(());
        }
        self.definitions.push(position);
        let defined = &mut self.defined[bank as usize];
        defined.resize(defined.len().max(usize::from(number) + 1), 0);
        defined[usize::from(number)] = self.definitions.len() as u32;
        Ok(())
    }

    fn declare_resources(&mut self, options: &Options, resources: &mut Vec<Resource>) {
        let [floats, integers, booleans] = self.uses.rows;
        self.reach = match self.version.stage {
            _ if self.version.is_software() => 2 * BUFFER_ROWS,
            Stage::Vertex if options.software_vertex_processing => 2 * BUFFER_ROWS,
            Stage::Vertex => floats.max(VERTEX_CONSTANTS),
            _ => floats.max(PIXEL_CONSTANTS),
        };
        let floats = if self.uses.indexes_floats { floats.max(self.reach) } else { floats };
        let rows =
            [floats.min(BUFFER_ROWS), integers, booleans, floats.saturating_sub(BUFFER_ROWS)];
        for ((bank, name), rows) in Bank::ALL.into_iter().zip(rows).filter(|&(_, rows)| rows > 0) {
            self.buffers[bank as usize] = resources.len();
            let buffer = Resource::new(ResourceKind::ConstantBuffer, bank.register());
            resources.push(buffer.with_name(Name::const_new(name)).with_size(ROW_BYTES * rows));
        }
        self.textures = [None; SAMPLERS];
        for (number, declared) in (0..).zip(self.uses.samplers) {
            let Some(declared) = declared else { continue };
            let state = options.samplers.get(&number).copied().unwrap_or_default();
            let kind = match state.dimension.unwrap_or(declared) {
                Dimension::Flat => ResourceKind::Texture2D,
                Dimension::Cube => ResourceKind::TextureCube,
                Dimension::Volume => ResourceKind::Texture3D,
                Dimension::Unbound => continue,
            };
            self.textures[number as usize] = Some(resources.len());
            resources
                .push(Resource::new(kind, Register::new(RegisterClass::ShaderResource, number)));
            let sampler =
                Resource::new(ResourceKind::Sampler, Register::new(RegisterClass::Sampler, number));
            resources.push(sampler.with_comparison(state.shadow));
        }
    }
}
