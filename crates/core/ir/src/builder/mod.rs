//! The builder, through which all code is made.
//!
//! It appends to a draft, in which merges are single lanes and may have no type. Finishing a
//! function copies the live part of the draft and settles those: see [`settle`].

mod access;
mod arithmetic;
mod control;
pub(crate) mod copy;
mod expand;
mod expand_access;
mod expand_guards;
mod expand_legacy;
mod expand_math;
mod expand_wave;
mod inline;
mod ladder;
mod lanes;
mod numbering;
mod parameters;
mod ranges;
mod rewrite;
mod settle;
mod simplify;
mod variables;
mod watch;

pub use control::Label;
pub use inline::{Budget, EarlyReturn};
pub use ranges::{FloatRange, IntegerRange};
pub use rewrite::Pass;
pub use variables::Variable;
pub use watch::{Cut, CutLane, Watch};

use crate::inst::Packed;
use crate::{Effect, Flags, Function, Inst, Lane, Lowering, Module, Op, Scalar, Type, Value};
use control::Frames;
use dxshift_interface::{Error, Guarantees, Parameter, ParameterSource, Result, error, limits};
use numbering::Numbering;
use std::collections::BTreeMap;
use variables::Variables;

/// Makes modules, one after another, and keeps its allocations between them.
///
/// Its methods do not fail. The first broken rule or passed limit is kept, and
/// [`check`](Self::check) reports it; a reader asks after each instruction of its source.
///
/// ```
/// use dxshift_interface::{Side, SystemValue, Varying};
/// use dxshift_ir::{Builder, Op, Type, Value};
///
/// let mut b = Builder::default();
/// b.begin_module();
/// let depth = b.declare_varying(Side::Output, Varying::system(SystemValue::Depth));
/// b.begin_function(0);
/// let half = b.float(Type::F32, 0.5);
/// let quarter = b.binary(Op::FMul, half, half);
/// b.store_varying(depth, 0, quarter, Value::NONE);
/// b.module.main = b.finish_function()?;
/// assert!(b.finish_module().to_string().contains("store_varying output0+0 0.25"));
/// # Ok::<(), dxshift_interface::Error>(())
/// ```
pub struct Builder {
    /// The module under construction. Readers fill in its declarations and functions.
    pub module: Module,
    /// The byte of the input that new instructions come from.
    pub origin: u32,
    /// [`Flags::PRECISE`] and [`Flags::MIN_PRECISION`] for new arithmetic.
    pub precision: Flags,
    /// Where readers of bytecode put probes.
    pub watch: Watch,
    /// The registers of a cut.
    cut_variables: Vec<Variable>,
    lowering: Lowering,
    parameters: BTreeMap<Parameter, ParameterSource>,
    code: Function,
    numbering: Numbering,
    variables: Variables,
    frames: Frames,
    calls: Vec<inline::Call>,
    draft: Draft,
    /// Whether the next instruction can ever run. If not, it is built and then dropped.
    reachable: bool,
    error: Option<Error>,
    settler: settle::Settler,
    /// Functions to reuse the allocations of.
    spare: Vec<Function>,
}

/// What settling needs to know about the code so far.
#[derive(Default)]
struct Draft {
    /// The instructions that are needed whether or not their result is.
    roots: Vec<Value>,
    constants: Vec<Value>,
    /// Merges, and all instructions that make or use an untyped value.
    loose: Vec<Value>,
    /// For each merge in turn, its lane on each edge. The merge holds the start and the number.
    incoming: Vec<Lane>,
    /// The work that exits have cost.
    merged_values: usize,
    has_constructs: bool,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            module: Module::default(),
            origin: 0,
            precision: Flags::empty(),
            watch: Watch::Nothing,
            cut_variables: Vec::new(),
            lowering: Lowering::NONE,
            parameters: BTreeMap::new(),
            code: Function::default(),
            numbering: Numbering::default(),
            variables: Variables::default(),
            frames: Frames::default(),
            calls: Vec::new(),
            draft: Draft::default(),
            reachable: true,
            error: None,
            settler: settle::Settler::default(),
            spare: Vec::new(),
        }
    }
}

impl Builder {
    /// Sets what the target of the following modules lacks, and where it takes parameters from.
    pub fn set_target(
        &mut self,
        lowering: &Lowering,
        parameters: &BTreeMap<Parameter, ParameterSource>,
    ) {
        self.lowering.clone_from(lowering);
        self.parameters.clone_from(parameters);
    }

    /// Leaves out the guards that the driver of the current target makes needless.
    pub fn rely_on(&mut self, guarantees: Guarantees) {
        self.lowering.rely_on(guarantees);
    }

    /// What the driver of the current target guarantees.
    #[inline]
    pub fn guarantees(&self) -> Guarantees {
        self.lowering.guarantees
    }

    /// Starts an empty module.
    pub fn begin_module(&mut self) {
        let module = &mut self.module;
        module.interface.clear();
        module.objects.clear();
        module.captured.clear();
        module.defined_rows.clear();
        module.specialization.clear();
        module.supplied.clear();
        module.root_signature.clear();
        module.linkage = None;
        module.properties = crate::Properties::default();
        module.denormals = crate::Denormals::default();
        let main = std::mem::take(&mut module.main);
        let patch = module.patch.take();
        self.keep_allocations(main);
        if let Some(patch) = patch {
            self.keep_allocations(patch);
        }
        self.error = None;
    }

    fn keep_allocations(&mut self, function: Function) {
        // A module has at most two functions.
        if function.insts.capacity() > 0 && self.spare.len() < 2 {
            self.spare.push(function);
        }
    }

    /// Hands out the module.
    pub fn finish_module(&mut self) -> Module {
        debug_assert_eq!(crate::verify(&self.module), Ok(()), "{}", self.module);
        std::mem::take(&mut self.module)
    }

    /// Takes back a finished module, so that the next one reuses its allocations.
    pub fn recycle(&mut self, module: Module) {
        self.module = module;
    }

    /// The most instructions that one of its lists has room for.
    pub fn capacity(&self) -> usize {
        let functions = [&self.code, &self.module.main, &self.settler.draft];
        let rooms = functions.into_iter().chain(&self.spare).map(|it| it.insts.capacity());
        rooms.max().unwrap_or(0)
    }

    /// Starts a function of about `size_hint` instructions.
    pub fn begin_function(&mut self, size_hint: usize) {
        self.code.reset();
        self.numbering.reset(size_hint);
        self.variables.reset();
        self.cut_variables.clear();
        self.frames.reset();
        self.calls.clear();
        self.draft.roots.clear();
        self.draft.constants.clear();
        self.draft.loose.clear();
        self.draft.incoming.clear();
        self.draft.merged_values = 0;
        self.draft.has_constructs = false;
        self.reachable = true;
        self.precision = Flags::empty();
        self.declare_ladder();
    }

    /// Ends the function, whose constructs must all be closed.
    pub fn finish_function(&mut self) -> Result<Function> {
        self.check()?;
        self.ret();
        self.precision = Flags::empty();
        self.settle();
        self.check()?;
        Ok(std::mem::replace(&mut self.code, self.spare.pop().unwrap_or_default()))
    }

    /// Reports the first broken rule or passed limit.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        if self.error.is_none() && self.code.insts.len() <= limits::INSTRUCTIONS {
            Ok(())
        } else {
            Err(self.failure())
        }
    }

    #[cold]
    fn failure(&self) -> Error {
        let too_long =
            || error!(Limit, "the shader grows past {} instructions", limits::INSTRUCTIONS);
        self.error.clone().unwrap_or_else(too_long).at(self.origin as usize)
    }

    /// Makes the module fail, unless it already has.
    #[cold]
    pub fn refuse(&mut self, error: Error) {
        self.error.get_or_insert(error.at(self.origin as usize));
    }

    /// Whether the target lacks an operation, so that a reader can choose the form which suits it.
    #[inline]
    pub fn expands(&self, op: Op) -> bool {
        self.lowering.lacks(&Inst::new(op, Type::VOID, []))
    }

    /// The code so far.
    #[inline]
    pub fn code(&self) -> &Function {
        &self.code
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.code[value].ty
    }

    /// Whether the next instruction can ever run.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// Adds an instruction that is not control flow, or finds a value that equals its result.
    #[inline(always)]
    pub fn emit(&mut self, inst: Inst) -> Value {
        let Packed(head, first, second) = inst.pack();
        self.emit_packed(head, first, second)
    }

    /// [`emit`](Self::emit) for pure arithmetic from an optimizer, which has left no equal
    /// instruction to look for.
    #[inline(always)]
    pub fn emit_unique(&mut self, inst: Inst) -> Value {
        if self.may_simplify(&inst) | self.lowering.lacks(&inst) {
            self.emit(inst)
        } else {
            self.push(inst)
        }
    }

    /// [`emit_unique`](Self::emit_unique) for arithmetic that has usually been through an optimizer.
    /// It still looks for an equal instruction, unless the target does that itself.
    #[inline(always)]
    pub fn emit_optimized(&mut self, inst: Inst) -> Value {
        if self.lowering.finds_duplicates { self.emit_unique(inst) } else { self.emit(inst) }
    }

    #[inline(never)]
    fn emit_packed(&mut self, head: u64, first: u64, second: u64) -> Value {
        let mut inst = Packed(head, first, second).unpack(0);
        if inst.op.effect() != Effect::Pure {
            return self.emit_access(inst);
        }
        if self.may_simplify(&inst) {
            if let Some(simpler) = self.simplify(&mut inst) {
                return simpler;
            }
            return if self.lowering.lacks(&inst) { self.expand(inst) } else { self.number(inst) };
        }
        if self.lowering.lacks(&inst) {
            self.expand(inst)
        } else {
            self.number_packed(head, first, second)
        }
    }

    /// Gives an instruction any number of operands. Absent ones at the end are left off.
    #[inline]
    pub fn with_operands(&mut self, mut inst: Inst, operands: &[Value]) -> Inst {
        let operands = &operands
            [..operands.iter().rposition(|operand| operand.is_some()).map_or(0, |last| last + 1)];
        if operands.len() <= inst.args.len() {
            inst.set_count(operands.len());
            inst.args = crate::padded(operands);
        } else {
            inst.set_count(Inst::POOLED);
            inst.args = self.pool(operands.iter().copied());
        }
        inst
    }

    /// Puts a list in the pool and gives the `args` that name it.
    fn pool(&mut self, list: impl ExactSizeIterator<Item = Value>) -> [Value; 4] {
        let args = [
            Value(self.code.pool.len() as u32),
            Value(list.len() as u32),
            Value::NONE,
            Value::NONE,
        ];
        self.code.pool.extend(list);
        args
    }

    /// Appends an instruction as it is.
    #[inline(always)]
    fn push(&mut self, inst: Inst) -> Value {
        let value = Value(self.code.insts.len() as u32);
        self.code.insts.push(Inst { origin: self.origin, ..inst });
        value
    }

    /// Appends an instruction, and notes it if settling must look at it.
    #[inline(always)]
    fn append(&mut self, inst: Inst) -> Value {
        let value = self.push(inst);
        if inst.ty.scalar() == Scalar::Untyped || inst.op == Op::Cast {
            self.draft.loose.push(value);
        }
        value
    }

    /// Finds an equal instruction that is in scope, or appends this one.
    #[inline(always)]
    fn number(&mut self, inst: Inst) -> Value {
        let Packed(head, first, second) = inst.pack();
        self.number_packed(head, first, second)
    }

    /// [`number`](Self::number) for an instruction whose operands are in the pool.
    fn number_pooled(&mut self, inst: Inst) -> Value {
        let code = &self.code;
        let Packed(head, ..) = inst.pack();
        let operands = code.operands(&inst);
        let hash = operands.iter().fold(0, |hash, operand| {
            numbering::hash(Packed(head, operand.0.into(), u64::from(hash)))
        });
        let is_equal =
            |known: Value| code[known].pack().0 == head && code.operands(&code[known]) == operands;
        if let Some(known) = self.numbering.find(hash, is_equal) {
            return known;
        }
        let value = self.append(inst);
        self.numbering.insert(hash, value, true);
        value
    }

    #[inline(never)]
    fn number_packed(&mut self, head: u64, first: u64, second: u64) -> Value {
        let packed = Packed(head, first, second);
        let hash = numbering::hash(packed);
        if let Some(known) = self.numbering.find(hash, |known| self.code[known].pack() == packed) {
            return known;
        }
        let inst = packed.unpack(0);
        let value = self.append(inst);
        self.numbering.insert(hash, value, !inst.is_constant());
        if inst.is_constant() {
            self.draft.constants.push(value);
        }
        value
    }
}
