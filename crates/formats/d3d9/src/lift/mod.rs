//! Lifts a program to the IR.
//!
//! Every lane of every register is a variable of the builder, so a `mov` costs no instruction.
//! Subroutines are inlined.

mod arithmetic;
mod constants;
mod flow;
mod registers;
mod relative;
mod stages;
mod texture;
mod varyings;
mod watch;

use crate::declarations::{Bank, Declarations, input, output};
use crate::expression::Preshader;
use crate::semantic::COORDINATES;
use crate::{FloatMode, Instruction, Opcode, Operand, Options, Program, Version};
use dxshift_container::Reader;
use dxshift_interface::{Guarantees, Interface, Resource, Result, Stage, limits};
use dxshift_ir::{Budget, Builder, Flags, Lane, Lanes, Properties, Scalar, Value, Variable};
use std::collections::BTreeMap;

/// The texture stages of `ps_1_x`, one for each set of coordinates.
const STAGES: usize = COORDINATES as usize;

/// The four lanes of a register.
type Row = [Lane; 4];

/// How a shader will meet the other stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbour {
    /// At the [location](crate::Semantic::location) of each semantic. A vertex shader then also
    /// writes those that it lacks of the eight coordinates, two colours and fog, as any pixel
    /// shader may read them.
    Unknown,
    /// The caller links the two, and so gives them other locations.
    Linked,
    /// By name, as the target has semantics too.
    BySemantic,
}

/// How a target gets a dot product to give the same bits as a chain of `mad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sums {
    /// Its writer sees to that.
    Written,
    /// The lifter adds in order, and makes a vertex shader precise.
    Precise,
    /// People read it, so only a vertex shader adds in order, and only if it links by location.
    Readable,
}

/// What the lifter needs to know about the output.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// How the shader will meet the other stage.
    pub neighbour: Neighbour,
    /// Who makes dot products and chains of `mad` agree.
    pub sums: Sums,
    /// Whether it has constant registers of its own, so that a relative read needs no help.
    pub has_registers: bool,
    /// Whether it has only 16 locations between the stages.
    pub has_few_locations: bool,
}

/// Reads shaders, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Lifter {
    program: Program,
    declarations: Declarations,
    open: Vec<flow::Open>,
}

/// The state of lifting one program.
struct Lift<'a> {
    b: &'a mut Builder,
    version: Version,
    instructions: &'a [Instruction],
    declarations: &'a Declarations,
    options: &'a Options,
    /// Whether a dot product adds in order, as a chain of `mad` does.
    orders_sums: bool,
    /// Whether a product needs help to be zero whenever a factor is.
    has_strict_products: bool,
    has_registers: bool,
    /// Four variables for each of the declarations' definitions.
    definitions: Variable,
    /// Zeros with one to four lanes, once they are needed.
    zeros: [Value; 4],
    /// It is made for the first relative read that needs it.
    definition_table: Option<relative::DefinitionTable>,
    /// The registers that a preshader computes, by bank and number.
    computed: BTreeMap<(Bank, u32), Value>,
    open: &'a mut Vec<flow::Open>,
    temps: Variable,
    outputs: Variable,
    /// The `t` registers before `ps_1_4`.
    textures: Variable,
    address: Variable,
    predicate: Variable,
    /// The end of the variables above, which are neighbours.
    end_of_registers: Variable,
    inputs: [Row; input::ROWS],
    /// The dot products that the `pad` instructions left at each stage.
    pads: [Value; STAGES],
    /// Whether the current instruction's write has to wait for its co-issued partner, and that
    /// write.
    delays_write: bool,
    delayed: Option<(Operand, Lanes)>,
    /// Instructions that may still be visited. Inlining can multiply them without making any code.
    budget: Budget,
}

impl Lifter {
    /// The program that was read last.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Reads what the shader shows outside, but for names and layouts.
    pub fn read_interface(
        &mut self,
        file: &[u8],
        options: &Options,
        interface: &mut Interface,
    ) -> Result<()> {
        self.program.decode(Reader::new(file, 0))?;
        self.declarations.preshader = Preshader::of(Reader::new(file, 0), &self.program)?;
        self.declarations.read(&self.program, options, interface)
    }

    /// Adds the constants that only the last shader's preshader reads to the layout of its buffer.
    pub fn lay_out_preshader(
        &self,
        file: &[u8],
        resources: &mut [Resource],
        as_stored: bool,
    ) -> Result<()> {
        let Some(Preshader { inputs, added, .. }) = &self.declarations.preshader else {
            return Ok(());
        };
        let Some((_, Some(table))) = Preshader::decode(Reader::new(file, 0), &self.program)? else {
            return Ok(());
        };
        table.lay_out_at(resources, as_stored, |constant| {
            let at =
                inputs.binary_search_by_key(&constant.first, |input| input.constant.first).ok()?;
            let start = inputs[at].start;
            added.contains(&start).then_some(start)
        })
    }

    /// Fills the builder's module.
    pub fn lift(
        &mut self,
        file: &[u8],
        options: &Options,
        target: Target,
        b: &mut Builder,
    ) -> Result<()> {
        self.read_interface(file, options, &mut b.module.interface)?;
        let Program { version, ref instructions, .. } = self.program;
        b.module.properties = Properties::of_model(version.model());
        b.module.properties.has_software_registers = version.is_software();
        // Direct3D 9 has no rules for NaN. The other modes lean on infinities as IEEE 754 has them.
        b.module.properties.has_loose_floats = options.float_mode == FloatMode::Strict;
        let has_strict_products = options.float_mode == FloatMode::Strict
            && !b.guarantees().contains(Guarantees::LEGACY_PRODUCT);
        b.origin = 0;
        b.begin_function(2 * instructions.len());
        self.open.clear();
        // Games compute one position in several ways, and test its depth for equality.
        let is_vertex = version.stage == Stage::Vertex;
        b.precision.set(Flags::PRECISE, target.sums == Sums::Precise && is_vertex);
        let output_rows =
            if version.stage == Stage::Pixel { output::DEPTH + 1 } else { output::ROWS };
        let mut lift = Lift {
            temps: b.declare(Scalar::F32, 4 * self.declarations.temps),
            outputs: b.declare(Scalar::F32, 4 * output_rows),
            textures: b
                .declare(Scalar::F32, if version.has_texture_stages() { 4 * STAGES } else { 0 }),
            address: b.declare(Scalar::I32, 4),
            predicate: b.declare(Scalar::Bool, 4),
            end_of_registers: b.variable_mark(),
            definitions: b.declare(Scalar::F32, 4 * self.declarations.definitions.len()),
            zeros: Default::default(),
            has_registers: target.has_registers,
            orders_sums: match target.sums {
                Sums::Written => false,
                Sums::Precise => true,
                Sums::Readable => is_vertex && target.neighbour != Neighbour::BySemantic,
            },
            has_strict_products,
            b,
            version,
            instructions,
            declarations: &self.declarations,
            options,
            definition_table: None,
            computed: Default::default(),
            open: &mut self.open,
            inputs: Default::default(),
            pads: Default::default(),
            delays_write: false,
            delayed: None,
            budget: Budget::new(limits::INSTRUCTIONS),
        };
        lift.main(target).map_err(|error| error.at(lift.b.origin as usize))
    }
}

impl Lift<'_> {
    fn main(&mut self, target: Target) -> Result<()> {
        self.meet(target)?;
        self.define_constants();
        self.run_preshader()?;
        self.load_inputs();
        if self.b.is_watching() {
            self.find_cut_registers();
        }
        self.run(0)?;
        self.store_outputs();
        self.b.module.main = self.b.finish_function()?;
        Ok(())
    }

    /// Lifts an instruction that has a destination.
    #[inline]
    fn operation(&mut self, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        match instruction.opcode {
            Dcl | Def | DefI | DefB => Ok(()),
            TexKill => self.kill(instruction),
            Tex | TexLdL | TexLdD if self.version.major > 1 => self.load_texture(instruction),
            Tex | TexCoord | TexBem | TexBemL | TexReg2Ar | TexReg2Gb | TexReg2Rgb | TexDp3
            | TexDp3Tex | TexDepth | TexM3x2Pad | TexM3x2Tex | TexM3x2Depth | TexM3x3Pad
            | TexM3x3 | TexM3x3Tex | TexM3x3Spec | TexM3x3VSpec | Bem => {
                self.stage_operation(instruction)
            }
            _ if instruction.destination.mask() == 0 => Ok(()),
            _ => self.arithmetic(instruction),
        }
    }
}
