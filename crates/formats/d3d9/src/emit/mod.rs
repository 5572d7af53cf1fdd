//! Writes the IR as Direct3D 9 bytecode.
//!
//! Registers hold only floats, so an integer is the float of its value. One walk selects
//! instructions, which [`dxshift_registers`] improves. `ports` and `swizzles` then make each
//! instruction one that the profile allows, and after allocation `limits` checks the whole.

mod arithmetic;
mod conditions;
mod constants;
mod flow;
mod limits;
mod loops;
mod outputs;
mod phases;
mod ports;
mod stages;
mod swizzles;
pub(crate) mod table;
mod texture;
mod tokens;
mod varyings;

use crate::encode::Encoder;
use crate::{File, Opcode};
use dxshift_interface::{Error, ErrorKind, Profile, Result, bail, ensure, error};
use dxshift_ir::reshape::{Abilities, Gradients, Reshaper};
use dxshift_ir::{Effect, Exits, Function, Inst, Lane, Lowering, Module, Op, Scalar, Value};
use dxshift_registers::{Code, Fixed, Home, Modifier, Optimizer, Selector, Term};
use limits::Limits;

/// What Direct3D 9 lacks. A module must have been built or rewritten with it.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(
        Exits::Innermost,
        &[Parameter, SpecConstant, FRem, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh],
        &[],
    )
};

type Instruction = dxshift_registers::Instruction<Opcode>;

impl dxshift_registers::Opcode for Opcode {
    fn copying(_: Modifier) -> Self {
        Self::Mov
    }

    fn fused(self, product: Self) -> Option<Self> {
        (self == Self::Add && product == Self::Mul).then_some(Self::Mad)
    }

    fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Mad | Self::Min | Self::Max)
    }

    fn is_dot(self) -> bool {
        matches!(self, Self::Dp2Add | Self::Dp3 | Self::Dp4)
    }

    fn saturates(self) -> bool {
        self.writes_outputs() && self != Self::Tex
    }

    fn writes_outputs(self) -> bool {
        !matches!(self, Self::Frc | Self::SinCos | Self::TexLdL | Self::TexLdD)
    }

    fn index(self) -> usize {
        self.place()
    }
}

/// What to write.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The module, lowered with [`LOWERING`].
    pub module: &'a Module,
    /// The profile; by default the lowest that the module fits, from its own model on.
    pub profile: Option<Profile>,
    /// Whether to write the constant table.
    pub reflection: bool,
    /// Whether a loop of a later model may end after 255 rounds.
    pub bounded_loops: bool,
}

/// Writes modules, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Writer {
    reshaper: Reshaper,
    selector: Selector<Opcode>,
    optimizer: Optimizer,
    encoder: Encoder,
}

/// The state of selecting instructions.
struct Emit<'a> {
    selector: &'a mut Selector<Opcode>,
    module: &'a Module,
    function: &'a Function,
    limits: &'a Limits,
    registers: &'a mut Registers,
    open: Vec<flow::Open>,
    /// Whether a loop whose count is not known may end after 255 rounds, as those of Direct3D 9's
    /// own sources do.
    may_cut_loops: bool,
}

/// What the registers other than temporaries stand for.
struct Registers {
    varyings: varyings::Varyings,
    constants: constants::Constants,
    samplers: texture::Samplers,
}

fn fixed(file: File, number: u32) -> Fixed {
    Fixed::new(file as u8).indexed(number, None)
}

/// The file of a home. Literals are float constants.
fn file_of(code: &Code<Opcode>, home: Home) -> File {
    match home {
        Home::Literal => File::Constant,
        Home::Temp(_) => File::Temp,
        Home::Fixed(id) => File::from_code(code.fixed[id as usize].file.into()).unwrap_or_default(),
    }
}

/// The number of a home's register.
fn number_of(code: &Code<Opcode>, home: Home) -> u32 {
    match home {
        Home::Temp(number) => number,
        Home::Fixed(id) => code.fixed[id as usize].indices[0],
        Home::Literal => 0,
    }
}

/// The file and the number together. Several homes may have the same.
fn register_at(code: &Code<Opcode>, home: Home) -> (File, u32) {
    (file_of(code, home), number_of(code, home))
}

impl Writer {
    /// Gives the words of the shader.
    pub fn write(&mut self, job: Job) -> Result<&[u32]> {
        let module = job.module;
        let stage = module.interface.stage;
        ensure!(module.captured.is_empty(), Options, "Direct3D 9 has no stream output");
        ensure!(stage.is_in_direct3d_9(), Unsupported, "Direct3D 9 has no {stage} shaders");
        let choices = Limits::choices(module, job.profile)?;
        let mut result = Ok(());
        'profiles: for limits in &choices {
            // Merging instructions may be what makes a shader fit its slots, or what makes it pass
            // its temporaries. Without free swizzles it seldom pays, and so is tried second.
            for merges in [!limits.is_rigid, limits.is_rigid] {
                result = self.attempt(&job, limits, merges);
                if !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported) {
                    break 'profiles;
                }
            }
        }
        result?;
        Ok(self.encoder.finish())
    }

    fn attempt(&mut self, job: &Job, limits: &Limits, merges: bool) -> Result<()> {
        let module = job.module;
        let varyings = varyings::Varyings::arrange(&module.interface, limits)?;
        let constants = constants::Constants::arrange(module, limits)?;
        let mut registers = Registers { varyings, constants, samplers: Default::default() };
        self.compile(job, limits, merges, &mut registers)?;
        self.encoder.start(limits.version);
        if job.reflection {
            self.encoder.comment(*b"CTAB", &table::write(module, limits, &registers.samplers))?;
        }
        tokens::encode(&mut self.encoder, &self.selector.code, &registers);
        Ok(())
    }

    /// Leaves allocated code in the selector.
    fn compile(
        &mut self,
        job: &Job,
        limits: &Limits,
        merges: bool,
        registers: &mut Registers,
    ) -> Result<()> {
        let module = job.module;
        let may_cut_loops = job.bounded_loops || module.properties.has_bounded_loops;
        let abilities = Abilities {
            has_jumps: false,
            branch_nesting: limits.branches,
            is_static: if limits.loops > 0 { &conditions::is_static } else { &|_, _, _| false },
            flattened_cost: if merges { 48 } else { 8 },
            access_cost: 24,
            gradients: Gradients::FlattenAll,
            holds_memory: true,
        };
        let reshaped = self.reshaper.run(module, &module.main, &abilities)?;
        let function = reshaped.as_ref().unwrap_or(&module.main);
        self.selector.begin(function);
        self.selector.code.is_rigid = limits.is_rigid;
        let mut emit = Emit {
            selector: &mut self.selector,
            module,
            function,
            limits,
            registers,
            open: Vec::new(),
            may_cut_loops,
        };
        for (value, inst) in function.iter() {
            emit.instruction(value, inst).map_err(|error| error.at(inst.origin as usize))?;
        }
        emit.complete_outputs()?;
        self.reshaper.recycle(reshaped);
        let code = &mut self.selector.code;
        self.optimizer.simplify(code, merges && !limits.version.has_texture_stages());
        if limits.version.is_pixel_one() {
            return stages::finish(code, limits, &mut registers.constants);
        }
        if merges {
            outputs::join(code);
        }
        swizzles::settle(code, limits);
        ports::settle(code, limits, &mut registers.constants)?;
        phases::allocate(&mut self.optimizer, code, limits)?;
        limits.check(code)
    }
}

impl Emit<'_> {
    fn unsupported(&self, inst: &Inst) -> Error {
        error!(Unsupported, "{} has no {}", self.limits.profile, inst.op.name())
    }

    #[inline]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        if !matches!(inst.ty.scalar().bits(), 0 | 1 | 32) {
            bail!(
                Unsupported,
                "{} has no numbers of the type {}",
                self.limits.profile,
                inst.ty.lane()
            );
        }
        self.selector.enter(inst);
        let result = match inst.op {
            Op::Nop | Op::Handle => return Ok(()),
            Op::Compose => {
                self.selector.compose(value, inst);
                return Ok(());
            }
            Op::StoreVarying => return self.store(inst),
            Op::Discard => {
                self.discard(inst.as_conditional().condition);
                return Ok(());
            }
            op if op.effect() == Effect::Control => return self.flow(value, inst),
            Op::Const => self.constant(inst).into(),
            Op::LoadVarying => self.load(inst)?,
            Op::LoadRow => self.load_row(inst)?,
            Op::Load => self.load_table(inst)?,
            Op::Sample | Op::SampleLevel | Op::SampleGradient => self.sample(inst)?,
            _ if inst.ty.scalar() == Scalar::Bool => self.condition(inst)?,
            _ => self.arithmetic(inst)?,
        };
        self.selector.define(value, &result);
        Ok(())
    }

    fn term(&self, lane: Lane) -> Term {
        self.selector.words(lane.value())[lane.index()]
    }

    fn register(&mut self, file: File, number: u32) -> Home {
        self.selector.fixed(fixed(file, number))
    }
}
