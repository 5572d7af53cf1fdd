//! Turns the IR into a naga module, and has naga write that as WGSL or MSL. `docs/wgsl-msl.md` says
//! what is emulated and what is refused.

mod arithmetic;
mod atomics;
mod buffers;
mod descriptor_arrays;
mod flow;
mod formats;
mod metal;
mod narrow;
mod objects;
mod precise;
mod resources;
mod text;
mod texture;
mod uniformity;
mod values;
mod varyings;
mod wave;
mod webgpu;

pub use text::write;
pub use webgpu::webgpu_features;

use dxshift_interface::{
    Bindings, Error, Interface, Placements, Register, Result, Stage, bail, ensure, error,
};
use dxshift_ir::{Exits, Function, Inst, Lowering, Module, Op, Scalar, Type, Usage, Value};
use naga::diagnostic_filter::{
    DiagnosticFilter, DiagnosticFilterNode, FilterableTriggeringRule, Severity,
    StandardFilterableTriggeringRule,
};
use naga::{Block, EarlyDepthTest, Expression, Handle, ShaderStage, Span};
use std::collections::BTreeSet;

type Expr = Handle<Expression>;

const NOWHERE: Span = Span::UNDEFINED;

/// What naga lacks.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(
        Exits::Innermost,
        &[
            LeadingBit,
            LeadingSignedBit,
            UExtractBits,
            SExtractBits,
            InsertBits,
            Msad,
            LegacyMul,
            LegacyMad,
            LegacyDot,
            Parameter,
            SamplePosition,
            LoadBuffer,
            StoreBuffer,
            AtomicBuffer,
        ],
        &[
            Sin,
            Cos,
            Fract,
            UDiv,
            URem,
            SDiv,
            SRem,
            Shl,
            UShr,
            SShr,
            FloatToSint,
            FloatToUint,
            PackHalf,
            TextureSize,
        ],
    )
};

/// Who takes the module. Each has features that the others lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// WGSL, as browsers accept it.
    Wgsl,
    /// The Metal Shading Language.
    Msl,
    /// wgpu, with its native features.
    Native,
}

impl Dialect {
    fn name(self) -> &'static str {
        match self {
            Self::Wgsl => "WGSL",
            Self::Msl => "naga's MSL",
            Self::Native => "naga",
        }
    }
}

/// What only the caller knows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Textures that have a depth format. Those that the shader compares with need not be named.
    pub depth_textures: BTreeSet<Register>,
    /// Whether a constant buffer with a computed index ends at its declared size, as it does by
    /// default. Otherwise it has 64 KiB, for the games that read past that size, and each binding
    /// must be as large.
    pub declared_buffer_sizes: bool,
    /// Whether a `globallycoherent` resource may be coherent only within a thread group, which is
    /// all that WGSL and naga's MSL can promise of textures and of barriers.
    pub group_coherence: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            depth_textures: BTreeSet::new(),
            declared_buffer_sizes: true,
            group_coherence: false,
        }
    }
}

/// What to convert.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The module, lowered with [`LOWERING`].
    pub module: &'a Module,
    /// Who takes the result.
    pub dialect: Dialect,
    /// What only the caller knows.
    pub options: &'a Options,
    /// Where resources and varyings go.
    pub bindings: &'a Bindings,
    /// The other stage, whose interpolation a vertex shader has to repeat in WebGPU.
    pub neighbour: Option<&'a Interface>,
    /// Whether variables take their names from the source.
    pub names: bool,
}

/// A naga module with one entry point, `main`.
#[derive(Debug)]
pub struct Converted {
    /// The module.
    pub module: naga::Module,
    /// What it takes on trust.
    pub notes: Vec<&'static str>,
    uses_waves: bool,
}

/// The state of converting one module.
struct Emit<'a> {
    job: Job<'a>,
    module: &'a Module,
    function: &'a Function,
    placements: &'a mut Placements,
    out: Converted,
    main: naga::Function,
    /// The statements of the current arm.
    block: Block,
    /// The first expression that no statement evaluates yet.
    pending: usize,
    /// For each value, its expression; or, for a merge or parameter, its variable until it is
    /// loaded.
    values: Vec<values::Known>,
    types: [Option<Handle<naga::Type>>; Type::COUNT],
    literals: foldhash::HashMap<(Scalar, u64), Expr>,
    usage: Vec<Usage>,
    open: Vec<flow::Open>,
    resources: resources::Resources,
    varyings: varyings::Varyings,
    objects: Vec<Option<objects::Array>>,
    /// The arrays that atomics access, whose elements must all be atomic.
    atomic_objects: foldhash::HashSet<usize>,
    /// The handles with a computed index that the current case of a switch has settled, with their
    /// elements.
    chosen: Vec<(Value, u32)>,
    /// A zero that no compiler can see through, once one has been made outside all constructs.
    opaque_zero: Option<Expr>,
}

/// Converts a module, and replaces `placements` with where everything is in the result.
pub fn convert(job: Job, placements: &mut Placements) -> Result<Converted> {
    let module = job.module;
    let dialect = job.dialect.name();
    let stage = match module.interface.stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Pixel => ShaderStage::Fragment,
        Stage::Compute => ShaderStage::Compute,
        stage => bail!(Unsupported, "{dialect} cannot be written for {stage} shaders"),
    };
    ensure!(module.captured.is_empty(), Unsupported, "{dialect} has no stream output");
    placements.clear();
    placements.specialization.extend_from_slice(&module.specialization);
    let mut emit = Emit {
        job,
        module,
        function: &module.main,
        placements,
        out: Converted { module: naga::Module::default(), notes: Vec::new(), uses_waves: false },
        main: naga::Function { name: Some("main".into()), ..Default::default() },
        block: Block::new(),
        pending: 0,
        values: vec![values::Known::default(); module.main.insts().len()],
        types: [None; Type::COUNT],
        literals: Default::default(),
        usage: Vec::new(),
        open: Vec::new(),
        resources: Default::default(),
        varyings: Default::default(),
        atomic_objects: module
            .main
            .insts()
            .iter()
            .filter(|inst| inst.op == Op::Atomic)
            .map(Inst::object)
            .collect(),
        chosen: Vec::new(),
        opaque_zero: None,
        objects: vec![None; module.objects.len()],
    };
    module.find_usage(&mut emit.usage);
    emit.declare_outputs()?;
    emit.body()?;
    if job.dialect != Dialect::Msl {
        uniformity::check_barriers(module)?;
    }
    emit.finish(stage)
}

impl Emit<'_> {
    /// Refuses a feature that the dialect lacks.
    fn need(&self, is_there: bool, feature: impl std::fmt::Display) -> Result<()> {
        ensure!(is_there, Unsupported, "{} has no {feature}", self.job.dialect.name());
        Ok(())
    }

    #[cold]
    fn no_equivalent(&self, op: Op) -> Error {
        error!(Unsupported, "{} has no equivalent of {}", self.job.dialect.name(), op.name())
    }

    fn is_wgsl(&self) -> bool {
        self.job.dialect == Dialect::Wgsl
    }

    /// Refuses what would make writes visible to other thread groups, unless the caller does
    /// without that.
    fn need_group_coherence(&mut self, what: &str) -> Result<()> {
        let advice =
            format_args!("{what} across thread groups; --group-coherence does without that");
        self.need(self.job.options.group_coherence, advice)?;
        self.note("globallycoherent resources are coherent only within a thread group");
        Ok(())
    }

    fn note(&mut self, note: &'static str) {
        if !self.out.notes.contains(&note) {
            self.out.notes.push(note);
        }
    }

    fn early_depth_test(&self) -> Result<Option<EarlyDepthTest>> {
        // Unless the shader has effects beside its colours, it cannot tell when the test runs.
        let is_visible =
            self.usage.iter().any(|usage| usage.intersects(Usage::WRITE | Usage::COUNTER))
                || self.function.insts().iter().any(|inst| inst.op == Op::Discard)
                || self.module.interface.outputs.iter().any(|output| output.register.is_none());
        let is_forced = self.module.interface.execution.early_depth_stencil && is_visible;
        self.need(!is_forced || !self.is_wgsl(), "forced early depth test")?;
        Ok(is_forced.then_some(EarlyDepthTest::Force))
    }

    fn finish(mut self, stage: ShaderStage) -> Result<Converted> {
        let execution = &self.module.interface.execution;
        let early_depth_test = self.early_depth_test()?;
        self.need(execution.wave_size.is_none(), "fixed wave size")?;
        // Direct3D allows derivatives in any branch.
        if stage == ShaderStage::Fragment {
            let triggering_rule = FilterableTriggeringRule::Standard(
                StandardFilterableTriggeringRule::DerivativeUniformity,
            );
            let inner = DiagnosticFilter { new_severity: Severity::Off, triggering_rule };
            let filter = self
                .out
                .module
                .diagnostic_filters
                .append(DiagnosticFilterNode { inner, parent: None }, NOWHERE);
            self.out.module.diagnostic_filter_leaf = Some(filter);
            self.main.diagnostic_filter_leaf = Some(filter);
        }
        self.main.body = self.take_block();
        self.out.module.entry_points.push(naga::EntryPoint {
            name: "main".into(),
            stage,
            early_depth_test,
            workgroup_size: if stage == ShaderStage::Compute {
                execution.thread_group
            } else {
                [0; 3]
            },
            workgroup_size_overrides: None,
            function: self.main,
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        });
        Ok(self.out)
    }
}
