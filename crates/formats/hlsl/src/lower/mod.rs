//! Lowers a checked program to the IR, inlining calls and unrolling loops as it goes.
//!
//! A value of any type is the list of its lanes, so copying, swizzling and reshaping make no code.
//! Some choices are known to be wrong only further on, such as keeping an array in variables that a
//! computed index then reaches. Those are noted in [`Marks`], and the entry point is lowered again.

mod arithmetic;
mod call;
mod control_registers;
mod convert;
mod copies;
mod divergence;
mod entry;
mod expression;
mod index;
mod joined;
mod legacy;
mod linkage;
mod live;
mod loops;
pub(crate) mod math;
mod memory;
mod method;
mod place;
mod precision;
mod range;
mod registers;
mod resource;
mod semantic;
mod signature;
mod spill;
mod stage;
mod state;
mod statement;
pub(crate) mod system;
mod taken;
mod texture;
mod uniform;
mod usage;
mod variable;
mod warnings;
mod wide;

pub(crate) use call::Call;
pub(crate) use entry::Entry;

use crate::Options;
use crate::check::Evaluate;
use crate::code::Code;
use crate::fault::{At, Fault, Faults, Result, fail, require};
use crate::source::Sources;
use crate::symbol::Symbol;
use crate::tree::{ExpressionId, FunctionId, LoopId, Program, VariableId};
use crate::types::{Base, Type, Types};
use dxshift_interface::{Model, Profile, Stage, Variant, limits};
use dxshift_ir::{Builder, Flags, Lane, Scalar, eval};
use foldhash::{HashMap, HashSet};
use place::Place;
use precision::Exactness;
use smallvec::SmallVec;

/// The lanes of a value, in the order of its components.
pub(crate) type Parts = SmallVec<[Lane; 4]>;

/// What lowering reads.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub options: &'a Options,
}

/// What earlier attempts at the entry point have found.
#[derive(Default)]
struct Marks {
    /// Arrays that a computed index reaches.
    in_memory: HashSet<VariableId>,
    /// Such arrays within structs.
    members_in_memory: HashMap<VariableId, Vec<spill::Member>>,
    /// Group-shared variables whose single lanes need addresses.
    by_lane: HashSet<VariableId>,
    unrolled: HashSet<LoopId>,
    /// In Direct3D 9, loops with a gradient and no known count, which are unrolled if that works.
    tried: HashSet<LoopId>,
    /// Those for which it has not.
    endless: HashSet<LoopId>,
    /// The texture accesses whose offsets have had a loop unrolled.
    offsets: HashSet<At>,
    /// Loops to unroll in those calls that give them a known count.
    counted: HashSet<LoopId>,
    /// Loops with a gradient, which neighbouring pixels may leave at different times.
    varying: HashSet<LoopId>,
    /// In Direct3D 9, the conditions of branches that are too long to flatten.
    long_branches: HashSet<ExpressionId>,
    /// The iterations of loops that only an array ends.
    cut_short: HashMap<LoopId, u32>,
}

impl Marks {
    fn count(&self) -> usize {
        self.in_memory.len()
            + self.members_in_memory.values().map(Vec::len).sum::<usize>()
            + self.by_lane.len()
            + self.unrolled.len()
            + self.tried.len()
            + self.endless.len()
            + self.counted.len()
            + self.varying.len()
            + self.long_branches.len()
            + self.cut_short.len()
    }
}

/// What is kept between runs for its allocations.
#[derive(Default)]
pub(crate) struct Tables {
    /// Where each variable is in the current function.
    places: Vec<Option<Place>>,
    /// The variables that have a place.
    placed: Vec<VariableId>,
    /// A stack of the lanes of values that cannot change.
    values: Vec<Lane>,
    /// The lanes of constant variables, which last as long as the function.
    constants: Vec<Lane>,
    /// The constant tables by their content, and by where they are among the `constants`.
    tables: HashMap<(dxshift_ir::Type, Vec<u64>), usize>,
    named_tables: HashMap<(u32, u32), usize>,
    /// Where the lanes of structs and arrays were loaded from.
    originals: HashMap<Lane, copies::Original>,
    /// The numbers of the constructors that are written to.
    joined: Vec<Place>,
    /// What variables hold after a `[branch]` that gave them a value on only one side.
    half_written: HashMap<Lane, VariableId>,
    /// The constants that have been computed in doubles.
    wide_places: HashMap<VariableId, Place>,
    /// The arrays of each struct that are in memory.
    spills: HashMap<VariableId, Vec<(spill::Member, Place)>>,
    /// The arrays of group-shared variables.
    shared: HashMap<VariableId, Place>,
    /// The statics that each function writes, directly or not.
    written_statics: HashMap<FunctionId, Vec<VariableId>>,
    marks: Marks,
    resources: resource::Resources,
    uniforms: uniform::Uniforms,
    /// Whether `uniforms` holds for the current source and its registers. The shaders of an effect
    /// share it.
    pub is_laid_out: bool,
    /// The signature elements of each stream and of each array of vertices.
    wirings: Vec<signature::Wiring>,
    /// The places of the barriers that hold threads.
    barriers: Vec<At>,
    /// The loops that are not unrolled, each with the origin of its instruction.
    loops: Vec<(u32, LoopId)>,
    /// Those of the latest attempt.
    pub faults: Faults,
}

/// What the code is lowered for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Shader,
    /// Only a constant is wanted, so there are no resources and no inputs.
    Constant,
    /// The value of an effect's state, for which each uniform is a buffer of its own.
    State,
}

pub(crate) struct Lower<'a> {
    program: &'a Program,
    types: &'a Types,
    sources: &'a Sources,
    options: &'a Options,
    t: &'a mut Tables,
    pub b: &'a mut Builder,
    profile: Profile,
    purpose: Purpose,
    exactness: Exactness,
    /// Whether floats are doubles, as they are within a constant expression.
    is_wide: bool,
    /// The place of what is being lowered.
    at: At,
    depth: usize,
    steps: usize,
    frame: call::Frame,
    /// Where the loops and switches around the current code go on.
    jumps: Vec<loops::Jumps>,
    /// The loops around the current code that are not unrolled.
    rolled: Vec<loops::Rolled>,
}

/// Computes constant expressions by lowering them, as the builder folds all that it can.
pub(crate) struct Evaluator<'a> {
    pub sources: &'a Sources,
    pub options: &'a Options,
    pub tables: &'a mut Tables,
    pub b: &'a mut Builder,
}

impl Evaluate for Evaluator<'_> {
    fn constant(&mut self, program: &Program, value: ExpressionId) -> Result<Option<Vec<u64>>> {
        self.b.begin_module();
        self.b.module.denormals = dxshift_ir::Denormals::Preserve;
        let context = Context { program, sources: self.sources, options: self.options };
        let profile = Profile::new(Stage::Pixel, Model::new(5, 0));
        let mut lower = Lower::new(context, self.tables, self.b, profile);
        lower.purpose = Purpose::Constant;
        lower.begin_function(0);
        lower.is_wide = program[value].is_constant;
        let ty = program[value].ty;
        match lower.expression(value) {
            Ok(parts) if !program.types.content(ty).has_objects => {
                Ok(lower.literal_bits(&parts, ty))
            }
            Err(fault) if matches!(fault.code, Code::Limit | Code::DivisionByZero) => Err(fault),
            _ => Ok(None),
        }
    }
}

impl<'a> Lower<'a> {
    pub fn new(
        Context { program, sources, options }: Context<'a>,
        t: &'a mut Tables,
        b: &'a mut Builder,
        profile: Profile,
    ) -> Self {
        t.places.resize(program.variables.len().max(t.places.len()), None);
        t.written_statics.clear();
        Self {
            program,
            types: &program.types,
            sources,
            options,
            t,
            b,
            profile,
            purpose: Purpose::Shader,
            exactness: if options.ieee_strict { Exactness::All } else { Exactness::Nothing },
            is_wide: false,
            at: At::default(),
            depth: 0,
            steps: 0,
            frame: call::Frame::default(),
            jumps: Vec::new(),
            rolled: Vec::new(),
        }
    }

    /// Whether integers are floats, as in Direct3D 9.
    #[inline]
    fn is_legacy(&self) -> bool {
        self.profile.model.major < 4
    }

    /// Whether the bits of a number can be reached. Level 9 runs as Direct3D 9 does.
    fn has_bits(&self) -> bool {
        !self.is_legacy() && !matches!(self.profile.variant, Variant::Level9(_))
    }

    #[inline]
    fn is_folding(&self) -> bool {
        self.purpose == Purpose::Constant
    }

    /// Whether float arithmetic is lowered as precise.
    #[inline]
    fn is_precise(&self) -> bool {
        self.exactness != Exactness::Nothing
    }

    fn begin_function(&mut self, size_hint: usize) {
        self.b.begin_function(size_hint);
        if self.is_folding() {
            self.t.tables.clear();
        }
        let t = &mut *self.t;
        for id in t.placed.drain(..) {
            t.places[id.0 as usize] = None;
        }
        t.values.clear();
        t.constants.clear();
        t.wide_places.clear();
        t.named_tables.clear();
        t.originals.clear();
        t.spills.clear();
        t.joined.clear();
        t.half_written.clear();
        t.resources.forget_values();
    }

    /// The bits of a constant. It takes the builder, so no module must be under way.
    fn evaluate(&mut self, value: ExpressionId) -> Result<Option<Vec<u64>>> {
        Evaluator { sources: self.sources, options: self.options, tables: self.t, b: self.b }
            .constant(self.program, value)
    }

    fn literal_bits(&self, parts: &[Lane], ty: Type) -> Option<Vec<u64>> {
        let mut bases = Vec::new();
        self.types.flatten(ty, &mut bases);
        let literal = |(&lane, ty): (&Lane, Type)| {
            let bits = self.bits(lane)?;
            let base = ty.numeric()?.base;
            Some(match self.scalar(base) {
                scalar if scalar.is_float() => eval::to_float(scalar, bits).to_bits(),
                Scalar::I32 if !base.is_unsigned() => eval::to_signed(Scalar::I32, bits) as u64,
                _ => bits,
            })
        };
        parts.iter().zip(bases).map(literal).collect()
    }

    /// The bits of a constant lane.
    #[inline]
    fn bits(&self, lane: Lane) -> Option<u64> {
        self.b.code().lane_bits(lane.value(), lane.index())
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        &self.sources.symbols[symbol]
    }

    /// The shader model, times ten.
    pub fn model(&self) -> u8 {
        10 * self.profile.model.major + self.profile.model.minor
    }

    #[inline]
    pub fn scalar(&self, base: Base) -> Scalar {
        match base {
            Base::Bool => Scalar::Bool,
            _ if self.is_wide && (base.is_float() || self.is_legacy()) => Scalar::F64,
            _ if self.is_legacy() => Scalar::F32,
            Base::Double => Scalar::F64,
            _ if base.is_float() => Scalar::F32,
            _ => Scalar::I32,
        }
    }

    /// Makes the following code come from `at`, and be precise if that counts for `base`.
    #[inline]
    fn locate(&mut self, at: At, base: Base) {
        self.at = at;
        self.b.origin = self.sources.tokens[at.0 as usize].offset;
        self.b.precision = Flags::empty();
        self.b.precision.set(Flags::PRECISE, self.is_precise() && base.is_float());
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        let most = limits::SOURCE_STEPS;
        require!(
            self.steps <= most,
            self.at,
            Limit,
            "inlining and unrolling take more than {most} steps"
        );
        Ok(())
    }

    /// Runs `lower` one level deeper.
    #[inline]
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let most = 2 * limits::SOURCE_NESTING;
        require!(
            self.depth < most,
            self.at,
            Limit,
            "expressions, statements and calls nest deeper than {most}"
        );
        self.spend(1)?;
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    fn warn(&mut self, warning: Box<Fault>) {
        self.t.faults.warn(warning);
    }

    pub fn require_model(&self, since: u8, what: &str) -> Result<()> {
        if self.model() < since {
            fail!(self.at, CannotMap, "cannot map {what} to the {} instruction set", self.profile);
        }
        Ok(())
    }
}
