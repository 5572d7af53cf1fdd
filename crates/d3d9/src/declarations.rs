//! What a shader shows outside. Early models declare nothing, so it comes from the registers in use.

use crate::{Dimension, File, Instruction, Opcode, Operand, Options, Program, Semantic, Usage, Version};
use dxshift_interface::{
    Interface, Interpolation, Name, Register, RegisterClass, Resource, ResourceKind, Result, Stage, SystemValue,
    Varying, bail, ensure, error,
};

/// The rows of one constant buffer.
pub(crate) const BUFFER_ROWS: u32 = 4096;
const TEMPS: u16 = 32;
pub(crate) const SAMPLERS: usize = 16;

/// All inputs as one list of rows: the `v` registers, then these.
pub(crate) mod input {
    pub const TEXTURE: usize = 17;
    pub const POSITION: usize = TEXTURE + 8;
    pub const FACE: usize = POSITION + 1;
    pub const ROWS: usize = FACE + 1;
}

/// All outputs as one list of rows: the `o`, `oT` or `oC` registers, then these.
pub(crate) mod output {
    pub const DEPTH: usize = 4;
    pub const COLOUR: usize = 8;
    pub const POSITION: usize = COLOUR + 2;
    pub const FOG: usize = POSITION + 1;
    pub const POINT_SIZE: usize = FOG + 1;
    pub const ROWS: usize = 16;
}

/// A constant buffer. Its code is its `b` register.
#[derive(Clone, Copy)]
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

/// Lanes of a row that belong to an element of a signature.
#[derive(Clone, Copy)]
pub(crate) struct Wire {
    pub row: usize,
    pub mask: u8,
    pub element: usize,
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

/// The row of an input register.
#[inline]
pub(crate) fn input_row(version: Version, operand: Operand) -> Result<usize> {
    let (is_pixel, number) = (version.stage == Stage::Pixel, usize::from(operand.number));
    Ok(match operand.file {
        File::Input if number < if is_pixel && version.major < 3 { 2 } else { input::TEXTURE } => number,
        File::Texture if number < 8 && version.major < 3 => input::TEXTURE + number,
        File::Pixel if number < 2 && is_pixel => input::POSITION + number,
        file => bail!(Invalid, "{version} has no input {file}{number}"),
    })
}

/// The row of an output register.
#[inline]
pub(crate) fn output_row(version: Version, operand: Operand) -> Result<usize> {
    let (number, is_classic) = (usize::from(operand.number), version.major < 3);
    Ok(match (version.stage, operand.file) {
        (Stage::Vertex, File::Output) if number < if is_classic { output::COLOUR } else { output::ROWS } => number,
        (Stage::Vertex, File::VertexColour) if number < 2 && is_classic => output::COLOUR + number,
        (Stage::Vertex, File::Rasterizer) if number < 3 && is_classic => output::POSITION + number,
        (Stage::Pixel, File::Colour) if number < output::DEPTH && version.major > 1 => number,
        (Stage::Pixel, File::Depth) if number == 0 => output::DEPTH,
        (_, file) => bail!(Invalid, "{version} cannot write {file}{number}"),
    })
}

/// Wires lanes of a row to the element with the semantic of `varying`, which is added if there is none.
fn connect(wires: &mut Vec<Wire>, signature: &mut Vec<Varying>, row: usize, mask: u8, varying: Varying) -> Result<()> {
    ensure!(wires.len() < 4 * input::ROWS, Invalid, "more registers are declared than there are");
    let is_same = |known: &Varying| {
        (known.register, known.index) == (varying.register, varying.index) && known.semantic == varying.semantic
    };
    let element = signature.iter().position(is_same).unwrap_or_else(|| {
        signature.push(varying);
        signature.len() - 1
    });
    signature[element].used |= if signature[element].system_value.is_some() { 0 } else { mask };
    wires.push(Wire { row, mask, element });
    Ok(())
}

fn interpolated(semantic: Semantic, is_centroid: bool) -> Varying {
    let interpolation = if is_centroid { Interpolation::LinearCentroid } else { Interpolation::Linear };
    Varying { interpolation, ..semantic.varying(semantic.location()) }
}

fn vertex_output(semantic: Semantic) -> Varying {
    match semantic {
        Semantic(Usage::Position, 0) => Varying::system(SystemValue::Position),
        Semantic(Usage::PointSize, 0) => Varying::system(SystemValue::PointSize),
        _ => semantic.varying(semantic.location()),
    }
}

impl Declarations {
    pub fn read(&mut self, program: &Program, options: &Options, interface: &mut Interface) -> Result<()> {
        let version = program.version;
        (interface.stage, interface.model) = (version.stage, version.model());
        (self.version, self.temps, self.uses) = (version, usize::from(version.is_pixel_one()), Uses::default());
        self.inputs.clear();
        self.outputs.clear();
        self.definitions.clear();
        self.defined.iter_mut().for_each(Vec::clear);
        self.defined[Bank::Float as usize].resize(TEMPS.into(), 0);
        self.labels.clear();
        for (position, instruction) in program.instructions.iter().enumerate() {
            self.scan(position, instruction, interface).map_err(|error| error.at(instruction.offset as usize))?;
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

    /// [`definition`](Self::definition) for any source, without a branch.
    #[inline(always)]
    pub fn defined_float(&self, source: Operand) -> Option<usize> {
        let is_direct = (source.file == File::Constant) & source.relative.is_none();
        let place = self.defined[Bank::Float as usize].get(usize::from(source.number)).copied().unwrap_or(0);
        (place as usize * usize::from(is_direct)).checked_sub(1)
    }

    #[inline]
    fn scan(&mut self, position: usize, instruction: &Instruction, interface: &mut Interface) -> Result<()> {
        let (opcode, version) = (instruction.opcode, self.version);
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
                self.temps = self.temps.max(usize::from(is_temp) * (usize::from(source.number) + 1));
            } else {
                self.note_read(source)?;
            }
        }
        for step in 1..opcode.matrix().map_or(0, |(_, rows)| rows as u16) {
            self.note_read(Operand { number: instruction.sources[1].number + step, ..instruction.sources[1] })?;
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
            (_, Some(bank)) if self.definition(bank, source.number).is_none() => {
                let rows = &mut self.uses.rows[bank as usize];
                *rows = (*rows).max(u32::from(source.number) + 1);
            }
            (File::Input | File::Texture | File::Pixel, _) => {
                let row = input_row(self.version, source)?;
                self.uses.read[row] |= source.relative.is_none();
                let needs_declaration =
                    (self.version.stage, self.version.major, source.file) == (Stage::Pixel, 3, File::Input);
                let is_known =
                    !needs_declaration || source.relative.is_some() || self.inputs.iter().any(|wire| wire.row == row);
                ensure!(is_known, Invalid, "v{row} is read but not declared");
            }
            (File::Sampler, _) => drop(self.sampler(source)?.get_or_insert(Dimension::Flat)),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn note_write(&mut self, destination: Operand) -> Result<()> {
        match destination.file {
            File::Temp => self.note_temp(destination.number)?,
            File::Texture if self.version.has_texture_stages() => drop(input_row(self.version, destination)?),
            File::Address | File::Predicate => {
                ensure!(destination.number == 0, Invalid, "there is no {}{}", destination.file, destination.number)
            }
            _ => self.uses.written[output_row(self.version, destination)?] |= destination.mask(),
        }
        Ok(())
    }

    /// In `ps_1_x` the destination's number picks the sampler and the coordinates.
    fn note_stage(&mut self, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        let (opcode, destination) = (instruction.opcode, instruction.destination);
        if opcode.slots(self.version).1 > 0 {
            let (has_stages, fits_both) = (self.version.has_texture_stages(), matches!(opcode, Tex | TexCoord));
            ensure!(has_stages || fits_both, Invalid, "{} has no instruction {opcode}", self.version);
            let file = if has_stages { File::Texture } else { File::Temp };
            ensure!(destination.file == file, Invalid, "{opcode} must write a {file} register");
            if has_stages && !matches!(opcode, TexReg2Ar | TexReg2Gb | TexReg2Rgb) {
                self.note_read(destination)?;
            }
        }
        match opcode {
            Tex | TexBem | TexBemL | TexReg2Ar | TexReg2Gb | TexM3x2Tex | TexDp3Tex => {
                *self.sampler(destination)? = Some(Dimension::Flat)
            }
            TexM3x3Tex | TexM3x3Spec | TexM3x3VSpec => *self.sampler(destination)? = Some(Dimension::Cube),
            TexReg2Rgb => *self.sampler(destination)? = Some(Dimension::Volume),
            TexM3x2Depth | TexDepth => self.uses.written[output::DEPTH] = 1,
            _ => {}
        }
        Ok(())
    }

    fn sampler(&mut self, operand: Operand) -> Result<&mut Option<Dimension>> {
        let number = usize::from(operand.number);
        self.uses.samplers.get_mut(number).ok_or_else(|| error!(Invalid, "s{number} is past the last sampler"))
    }

    fn define(&mut self, position: usize, instruction: &Instruction) -> Result<()> {
        let Operand { file, number, .. } = instruction.destination;
        let bank = match (instruction.opcode, file) {
            (Opcode::Def, File::Constant) => Bank::Float,
            (Opcode::DefI, File::Integer) => Bank::Integer,
            (Opcode::DefB, File::Boolean) => Bank::Boolean,
            (opcode, _) => bail!(Invalid, "{opcode} cannot define {file}{number}"),
        };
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

    fn declare(&mut self, instruction: &Instruction, interface: &mut Interface) -> Result<()> {
        let (register, word, version) = (instruction.destination, instruction.words()[0], self.version);
        let semantic =
            || Semantic::from_word(word).ok_or_else(|| error!(Invalid, "the usage {} is unknown", word & 31));
        let varying = match (version.stage, register.file) {
            (_, File::Sampler) => {
                *self.sampler(register)? = Some(Dimension::from_code(word >> 27 & 15).unwrap_or(Dimension::Flat));
                return Ok(());
            }
            (Stage::Vertex, File::Output) if version.major == 3 => {
                let (row, varying) = (output_row(version, register)?, vertex_output(semantic()?));
                return connect(&mut self.outputs, &mut interface.outputs, row, register.mask(), varying);
            }
            (Stage::Vertex, _) => {
                let (row, varying) = (input_row(version, register)?, semantic()?.varying(register.number.into()));
                return connect(&mut self.inputs, &mut interface.inputs, row, 15, varying);
            }
            (_, File::Input) if version.major == 3 => interpolated(semantic()?, register.is_centroid()),
            _ => self.implied_input(input_row(version, register)?, register.is_centroid()),
        };
        let mask = if version.major == 3 && register.file == File::Input { register.mask() } else { 15 };
        connect(&mut self.inputs, &mut interface.inputs, input_row(version, register)?, mask, varying)?;
        if let Some(element) = interface.inputs.last_mut().filter(|_| version.major < 3) {
            element.used = register.mask();
        }
        Ok(())
    }

    fn implied_input(&self, row: usize, is_centroid: bool) -> Varying {
        let number = row as u32;
        match row {
            input::POSITION => {
                Varying { interpolation: Interpolation::NoPerspective, ..Varying::system(SystemValue::Position) }
            }
            input::FACE => {
                Varying { interpolation: Interpolation::Constant, ..Varying::system(SystemValue::IsFrontFace) }
            }
            input::TEXTURE.. => interpolated(Semantic(Usage::TexCoord, number - input::TEXTURE as u32), is_centroid),
            _ if self.version.stage == Stage::Vertex => Semantic::of_vertex_input(number).varying(number),
            _ => interpolated(Semantic(Usage::Colour, number), is_centroid),
        }
    }

    fn imply_inputs(&mut self, interface: &mut Interface) -> Result<()> {
        for row in (0..input::ROWS).filter(|&row| self.uses.read[row]) {
            if self.inputs.iter().all(|wire| wire.row != row) {
                let varying = self.implied_input(row, false);
                connect(&mut self.inputs, &mut interface.inputs, row, 15, varying)?;
            }
        }
        Ok(())
    }

    fn imply_outputs(&mut self, interface: &mut Interface) -> Result<()> {
        let (version, mut written) = (self.version, self.uses.written);
        match version.stage {
            Stage::Vertex if version.major == 3 => return Ok(()),
            Stage::Vertex => written[output::POSITION] = 15,
            _ if version.major == 1 => written[0] = 15,
            _ => {}
        }
        for (row, mask) in written.into_iter().enumerate().filter(|&(_, mask)| mask != 0) {
            let index = row as u32;
            let (varying, mask) = match (version.stage, row) {
                (Stage::Pixel, output::DEPTH) => (Varying::system(SystemValue::Depth), 1),
                (Stage::Pixel, _) => {
                    (Varying { index, register: Some(index), ..Varying::system(SystemValue::Target) }, 15)
                }
                (_, output::POSITION) => (vertex_output(Semantic(Usage::Position, 0)), 15),
                (_, output::FOG) => (vertex_output(Semantic(Usage::Fog, 0)), 1),
                (_, output::POINT_SIZE) => (vertex_output(Semantic(Usage::PointSize, 0)), 1),
                (_, output::COLOUR..) => (vertex_output(Semantic(Usage::Colour, index - output::COLOUR as u32)), mask),
                _ => (vertex_output(Semantic(Usage::TexCoord, index)), mask),
            };
            connect(&mut self.outputs, &mut interface.outputs, row, mask, varying)?;
        }
        Ok(())
    }

    fn declare_resources(&mut self, options: &Options, resources: &mut Vec<Resource>) {
        let [floats, integers, booleans] = self.uses.rows;
        self.reach = match self.version.stage {
            _ if self.version.is_software() => 2 * BUFFER_ROWS,
            Stage::Vertex if options.software_vertex_processing => 2 * BUFFER_ROWS,
            Stage::Vertex => floats.max(256),
            _ => floats.max(224),
        };
        let floats = if self.uses.indexes_floats { floats.max(self.reach) } else { floats };
        let rows = [floats.min(BUFFER_ROWS), integers, booleans, floats.saturating_sub(BUFFER_ROWS)];
        for ((bank, name), rows) in Bank::ALL.into_iter().zip(rows).filter(|&(_, rows)| rows > 0) {
            self.buffers[bank as usize] = resources.len();
            let buffer = Resource::new(ResourceKind::ConstantBuffer, bank.register());
            resources.push(Resource { name: Name::const_new(name), size: 16 * rows, ..buffer });
        }
        self.textures = [None; SAMPLERS];
        for (number, declared) in (0..).zip(self.uses.samplers).filter(|(_, declared)| declared.is_some()) {
            let state = options.samplers.get(&number).copied().unwrap_or_default();
            let kind = match state.dimension.or(declared) {
                Some(Dimension::Flat) => ResourceKind::Texture2D,
                Some(Dimension::Cube) => ResourceKind::TextureCube,
                Some(Dimension::Volume) => ResourceKind::Texture3D,
                _ => continue,
            };
            self.textures[number as usize] = Some(resources.len());
            resources.push(Resource::new(kind, Register::new(RegisterClass::ShaderResource, number)));
            let sampler = Resource::new(ResourceKind::Sampler, Register::new(RegisterClass::Sampler, number));
            resources.push(Resource { comparison: state.shadow, ..sampler });
        }
    }
}
