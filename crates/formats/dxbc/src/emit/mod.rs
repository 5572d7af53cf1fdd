//! Writes the IR as a signed container with Shader Model 4 or 5 code.
//!
//! One walk over each function selects instructions, which [`dxshift_registers`] improves and
//! allocates. The declarations, the model, the features and the statistics all come from a
//! `survey` of the instructions that are left.

mod arithmetic;
mod buffers;
mod declarations;
mod doubles;
mod fields;
mod flow;
mod level9;
mod linkage;
mod model4;
mod objects;
mod reflection;
mod resources;
mod signature;
mod statistics;
mod survey;
mod texture;
mod tokens;
mod varyings;

use crate::encode::Encoder;
use crate::limits::{NESTING, TEMPS};
use crate::{Opcode, bytes_of, sides_of};
use dxshift_container::Tag;
use dxshift_interface::{
    Error, Feature, Features, Model, Profile, Result, Variant, bail, ensure, error,
};
use dxshift_ir::reshape::{Abilities, Gradients, Reshaper};
use dxshift_ir::{Denormals, Effect, Exits, Function, Inst, Lowering, Module, Op, Scalar, Value};
use dxshift_registers::{Cell, Code, Modifier, Optimizer, Selector};
use foldhash::HashMap;

/// What DXBC lacks. A module must have been built or rewritten with it.
pub const LOWERING: Lowering = {
    use Op::*;
    let lacks = &[
        LegacyMul,
        LegacyMad,
        LegacyDot,
        HighestBit,
        HighestSignedBit,
        Parameter,
        SpecConstant,
        FRem,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Tanh,
    ];
    Lowering::new(Exits::Innermost, lacks, &[SDiv, SRem])
};

const ABILITIES: Abilities = Abilities {
    has_jumps: true,
    branch_nesting: NESTING - 8,
    is_static: &|_, _, _| false,
    flattened_cost: 48,
    access_cost: 48,
    gradients: Gradients::MayBranch,
    holds_memory: false,
};

type Instruction = dxshift_registers::Instruction<Opcode>;

impl dxshift_registers::Opcode for Opcode {
    fn copying(modifier: Modifier) -> Self {
        if modifier == Modifier::NEGATE_INTEGER { Self::INeg } else { Self::Mov }
    }

    fn fused(self, product: Self) -> Option<Self> {
        match (self, product) {
            (Self::Add, Self::Mul) => Some(Self::Mad),
            (Self::IAdd, Self::IMul) => Some(Self::IMad),
            _ => None,
        }
    }

    fn commutes(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | Mad | Min | Max | Eq | Ne | And | Or | Xor)
            || matches!(self, IAdd | IMul | IMad | IMin | IMax | UMin | UMax | IEq | INe)
    }

    fn is_dot(self) -> bool {
        matches!(self, Self::Dp2 | Self::Dp3 | Self::Dp4)
    }

    fn saturates(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | Mad | Div | Min | Max | Mov | MovC | Dp2 | Dp3 | Dp4)
            || matches!(self, Exp | Log | Rcp | Rsq | Sqrt | Frc | SinCos)
            || matches!(self, RoundNe | RoundNi | RoundPi | RoundZ)
    }

    fn writes_outputs(self) -> bool {
        !self.operands().contains(&crate::Kind::Double)
    }

    fn index(self) -> usize {
        self as usize
    }
}

/// What to write.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The module, lowered with [`LOWERING`].
    pub module: &'a Module,
    /// The profile; by default the lowest that the module fits.
    pub profile: Option<Profile>,
    /// Whether to write the `RDEF` part.
    pub reflection: bool,
}

/// Writes modules, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Writer {
    reshaper: Reshaper,
    selector: Selector<Opcode>,
    optimizer: Optimizer,
    /// The main function and the patch function.
    phases: [Phase; 2],
    encoder: Encoder,
    level_9: dxshift_d3d9::emit::Writer,
}

/// One function after allocation.
#[derive(Default)]
struct Phase {
    code: Code<Opcode>,
    temps: u32,
}

/// The state of selecting the instructions of one function.
struct Emit<'a> {
    selector: &'a mut Selector<Opcode>,
    module: &'a Module,
    function: &'a Function,
    signatures: &'a mut signature::Signatures,
    objects: objects::Objects,
    is_patch_function: bool,
    is_model_4: bool,
    /// Whether several operations may become one, which a compiler has not tried yet.
    regroups: bool,
    /// Whether those may become `ubfe` and `bfi`, without raising the model.
    forms_fields: bool,
    /// The operations of the open constructs.
    open: Vec<Op>,
    /// The status of each access that reports one.
    statuses: HashMap<Value, Cell>,
    /// The temporary that stands for the content of each array.
    contents: HashMap<usize, u32>,
}

/// The error for an operation that DXBC does not have.
fn unsupported(inst: &Inst) -> Error {
    match inst.ty.scalar() {
        Scalar::Void => error!(Unsupported, "Shader Model 5 has no {}", inst.op.name()),
        _ => error!(Unsupported, "Shader Model 5 has no {} on {}", inst.op.name(), inst.ty),
    }
}

fn check(job: &Job) -> Result<()> {
    let module = job.module;
    let stage = module.interface.stage;
    ensure!(
        module.captured.is_empty(),
        Options,
        "Direct3D takes stream output from the pipeline, not from the shader"
    );
    ensure!(stage.is_in_direct3d_11(), Unsupported, "Shader Model 5 has no {stage} shaders");
    ensure!(
        module.denormals != Denormals::Preserve,
        Unsupported,
        "Shader Model 5 cannot keep 32-bit denormals"
    );
    ensure!(
        module.interface.execution.wave_size.is_none(),
        Unsupported,
        "Shader Model 5 has no fixed wave size"
    );
    let Some(profile) = job.profile else { return Ok(()) };
    ensure!(
        matches!(profile.model.major, 4 | 5),
        Options,
        "DXBC is written for models 4.0 to 5.1, not for {profile}"
    );
    ensure!(profile.stage == stage, Options, "{profile} is no profile of {stage} shaders");
    Ok(())
}

impl Writer {
    /// Gives the bytes of the container.
    pub fn write(&mut self, job: Job) -> Result<Vec<u8>> {
        check(&job)?;
        let is_model_4 = job.profile.is_some_and(|profile| profile.model.major == 4);
        let expanded = if is_model_4 { model4::expanded(job.module)? } else { None };
        let module = expanded.as_ref().unwrap_or(job.module);
        let level_9 = match job.profile.map(|profile| profile.variant) {
            Some(Variant::Level9(level)) => Some(level9::part(&mut self.level_9, module, level)?),
            _ => None,
        };
        let mut signatures = signature::Signatures::arrange(module, job.profile)?;
        let mut objects = objects::Objects::arrange(module)?;
        let mut abilities = ABILITIES;
        let regroups = !module.properties.is_arranged;
        let model = job.profile.map_or(module.interface.model, |profile| profile.model);
        if !regroups {
            abilities.flattened_cost = 0;
        }
        for (index, function) in module.functions().enumerate() {
            let reshaped = self.reshaper.run(module, function, &abilities)?;
            let mut emit = Emit {
                selector: &mut self.selector,
                module,
                function: reshaped.as_ref().unwrap_or(function),
                signatures: &mut signatures,
                objects,
                is_patch_function: index == 1,
                is_model_4,
                regroups,
                forms_fields: regroups && model.major >= 5,
                open: Vec::new(),
                statuses: HashMap::default(),
                contents: HashMap::default(),
            };
            emit.function()?;
            objects = emit.objects;
            self.reshaper.recycle(reshaped);
            let phase = &mut self.phases[index];
            std::mem::swap(&mut phase.code, &mut self.selector.code);
            self.optimizer.simplify(&mut phase.code, regroups);
            phase.temps = self.optimizer.allocate(&mut phase.code, TEMPS)?;
        }
        let phases = &self.phases[..module.functions().count()];
        let survey = survey::Survey::of(module, phases, &mut signatures, &objects, job.profile)?;
        let profile = survey.profile(module.interface.stage, job.profile)?;
        let program = Program {
            module,
            profile,
            phases,
            signatures: &signatures,
            objects: &objects,
            survey: &survey,
        };
        let declarations = program.encode(&mut self.encoder);
        Ok(program.container(&job, self.encoder.finish(), declarations, level_9))
    }
}

impl Emit<'_> {
    fn function(&mut self) -> Result<()> {
        self.selector.begin(self.function);
        for (value, inst) in self.function.iter() {
            self.instruction(value, inst).map_err(|error| error.at(inst.origin as usize))?;
        }
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        match inst.ty.scalar() {
            Scalar::I16 | Scalar::F16 => bail!(Unsupported, "Shader Model 5 has no 16-bit numbers"),
            Scalar::I64 => bail!(Unsupported, "Shader Model 5 has no 64-bit integers"),
            _ => {}
        }
        if !objects::can_pass_store(inst) {
            self.finish_shared_accesses(inst);
        }
        self.selector.enter(inst);
        match (inst.op, inst.op.effect()) {
            (Op::Nop | Op::Handle, _) => {}
            (Op::Const, _) => self.constant(value, inst),
            (Op::Compose, _) => self.selector.compose(value, inst),
            (Op::Discard, _) | (_, Effect::Control) => self.flow(value, inst)?,
            (
                Op::LoadVarying | Op::StoreVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset,
                _,
            ) => self.varying(value, inst)?,
            (Op::Load | Op::Store | Op::Atomic, _) => self.object(value, inst)?,
            (Op::LoadRow, _) => self.load_row(value, inst),
            (op, _) if op.accesses_buffer() => self.buffer(value, inst)?,
            (op, _) if op.accesses_resource() => self.texture(value, inst)?,
            (Op::SamplePosition | Op::IsResident | Op::Parameter, _) => {
                self.texture(value, inst)?
            }
            (Op::Barrier | Op::EmitVertex | Op::EndPrimitive | Op::Clock, _) => {
                self.stage_operation(value, inst)
            }
            _ => self.arithmetic(value, inst)?,
        }
        Ok(())
    }
}

/// All that is known of a shader once its code is final.
struct Program<'a> {
    module: &'a Module,
    profile: Profile,
    phases: &'a [Phase],
    signatures: &'a signature::Signatures,
    objects: &'a objects::Objects,
    survey: &'a survey::Survey,
}

impl Program<'_> {
    fn has_ranges(&self) -> bool {
        self.profile.model >= Model::new(5, 1)
    }

    fn container(
        &self,
        job: &Job,
        code: &[u32],
        declarations: u32,
        level_9: Option<Vec<u8>>,
    ) -> Vec<u8> {
        let mut features = self.survey.features;
        if level_9.is_some() && self.survey.compares {
            features.insert(Feature::Level9Comparison);
        }
        let has_features = features != Features::empty();
        let is_extended = self.profile.model.major >= 5 || (has_features && level_9.is_none());
        // The order is FXC's.
        let mut parts = Vec::with_capacity(8);
        if let Some(part) = level_9 {
            parts.push((Tag(*b"Aon9"), part));
        }
        if job.reflection {
            parts.push((Tag(*b"RDEF"), self.reflection()));
        }
        for &side in sides_of(self.profile.stage) {
            parts.push(self.signatures.part(side, self.profile));
        }
        if let Some(linkage) = &self.module.linkage {
            parts.push((Tag(*b"IFCE"), linkage.part.clone()));
        }
        parts.push((Tag(if is_extended { *b"SHEX" } else { *b"SHDR" }), bytes_of(code)));
        if has_features {
            parts.push((Tag(*b"SFI0"), features.0.to_le_bytes().to_vec()));
        }
        parts.push((Tag(*b"STAT"), bytes_of(&self.statistics(declarations))));
        let mut all: Vec<_> = parts.iter().map(|(tag, data)| (*tag, &data[..])).collect();
        if !self.module.root_signature.is_empty() {
            all.push((Tag(*b"RTS0"), &self.module.root_signature));
        }
        dxshift_container::assemble(&all)
    }
}
