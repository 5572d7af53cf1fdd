//! Lifts a program to the IR.
//!
//! Every lane of every register is a variable of the builder, so a `mov` costs no instruction.
//! Subroutines and the instances of hull shader phases are inlined.

mod arithmetic;
mod carried;
mod flow;
mod linkage;
mod memory;
mod registers;
mod texture;
mod varyings;
mod watch;

use crate::declarations::{Declarations, stride};
use crate::limits::TEMPS;
use crate::names::controls;
use crate::{File, Instruction, Opcode, Operand, Program};
use dxshift_container::{Container, Part};
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::{Interface, Result, Stage, ensure, error, format_name, limits};
use dxshift_ir::{
    Budget, Builder, Flags, Function, Lane, Object, Properties, Scalar, Space, Value, Variable,
};
use foldhash::HashMap;
use std::ops::Range;

/// A phase has at most one instance for each lane of each patch constant.
const PHASE_INSTANCES: u32 = 4 * REGISTERS as u32;

/// Reads containers, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Lifter {
    program: Program,
    declarations: Declarations,
    tables: Tables,
}

/// An `x` array.
#[derive(Clone, Copy)]
enum Indexable {
    /// It is indexed by literals only: four variables for each of this many rows.
    Variables(Variable, u32),
    Object(usize),
}

#[derive(Default)]
struct Tables {
    indexables: HashMap<u32, Indexable>,
    shared: HashMap<u32, memory::SharedArray>,
    /// Where each label, function body, function table and interface is in the program.
    named: HashMap<(File, u32), usize>,
    open: Vec<flow::Open>,
    carried: carried::Carried,
}

/// The state of lifting one program.
struct Lift<'a> {
    b: &'a mut Builder,
    program: &'a Program,
    declarations: &'a Declarations,
    tables: &'a mut Tables,
    temps: Variable,
    /// Four variables for each output register, then for each output that has no register.
    outputs: Variable,
    /// The inputs, or a domain shader's patch constants, as loaded at the start of the function.
    inputs: [[Lane; 4]; REGISTERS],
    immediate_buffer: &'a [[u32; 4]],
    /// For each set of its lanes that is read together, the table that holds just those.
    immediate_tables: [Option<usize>; 16],
    /// The constant buffer that describes class instances.
    class_instances: Option<usize>,
    /// The texture and the sampler that class linkage has chosen for the current instruction.
    chosen: [Option<usize>; 2],
    /// The instance of the fork or join phase that is being lifted.
    phase_instance: Option<u32>,
    /// Instructions that may still be lifted. Inlining can multiply them without making any code.
    budget: Budget,
}

impl Lifter {
    /// Reads what the shader shows outside, but for names and layouts.
    pub fn read_interface(
        &mut self,
        container: &Container,
        code: Part,
        interface: &mut Interface,
    ) -> Result<()> {
        self.program.decode(code)?;
        self.declarations.read(container, &self.program, interface)
    }

    /// Fills the builder's module from the container and its [`code_part`](crate::code_part).
    pub fn lift(&mut self, container: &Container, code: Part, b: &mut Builder) -> Result<()> {
        self.read_interface(container, code, &mut b.module.interface)?;
        b.module.properties = Properties::of_model(self.program.model);
        b.module.properties.is_arranged = true;
        b.origin = code.offset as u32;
        if self.program.temps > TEMPS {
            return Err(error!(Invalid, "r{} is past the last temporary", self.program.temps - 1)
                .at(code.offset));
        }
        self.tables.shared.clear();
        self.tables.named.clear();
        let mut lift = Lift {
            b,
            program: &self.program,
            declarations: &self.declarations,
            tables: &mut self.tables,
            temps: Variable::default(),
            outputs: Variable::default(),
            inputs: Default::default(),
            immediate_buffer: &[],
            immediate_tables: [None; 16],
            class_instances: None,
            chosen: [None; 2],
            phase_instance: None,
            budget: Budget::new(limits::INSTRUCTIONS),
        };
        lift.module().map_err(|error| error.at(lift.b.origin as usize))
    }
}

impl<'a> Lift<'a> {
    fn module(&mut self) -> Result<()> {
        self.check_signatures()?;
        for &position in &self.declarations.deferred {
            self.declare_global(position)?;
        }
        if self.program.stage == Stage::Hull {
            return self.hull_shader();
        }
        self.b.module.main =
            self.function(|lift| lift.main_code(0..lift.program.instructions.len()))?;
        Ok(())
    }

    fn function(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<Function> {
        self.b.begin_function(2 * self.program.instructions.len());
        self.tables.open.clear();
        self.temps = self.b.declare(Scalar::Untyped, 4 * self.program.temps as usize);
        self.outputs = self.b.declare(Scalar::Untyped, 4 * self.output_registers());
        self.load_inputs();
        if self.b.is_watching() {
            self.find_cut_registers();
        }
        body(self)?;
        self.b.finish_function()
    }

    fn main_code(&mut self, code: Range<usize>) -> Result<()> {
        self.prepare(code.clone())?;
        self.hoist_derivatives(code.clone())?;
        self.run(code.start)?;
        // The final `ret` may be missing.
        self.finish_invocation();
        Ok(())
    }

    fn hull_shader(&mut self) -> Result<()> {
        let instructions = &self.program.instructions;
        let starts = self
            .declarations
            .deferred
            .iter()
            .copied()
            .filter(|&at| instructions[at].opcode.is_phase());
        let bounds: Vec<usize> = starts.chain([instructions.len()]).collect();
        let phases = |opcode: Opcode| {
            bounds
                .array_windows()
                .filter(move |[at, _]| instructions[*at].opcode == opcode)
                .map(|&[at, end]| at + 1..end)
        };
        self.b.module.main =
            self.function(|lift| match phases(Opcode::HsControlPointPhase).next() {
                Some(code) => lift.main_code(code),
                None => lift.pass_control_points(),
            })?;
        self.phase_instance = Some(0);
        self.b.module.patch = Some(self.function(|lift| {
            for code in phases(Opcode::HsForkPhase).chain(phases(Opcode::HsJoinPhase)) {
                lift.patch_phase(code)?;
            }
            lift.finish_invocation();
            Ok(())
        })?);
        Ok(())
    }

    fn patch_phase(&mut self, code: Range<usize>) -> Result<()> {
        let first_variable = self.b.variable_mark();
        self.prepare(code.clone())?;
        let counts = |at: &&Instruction| {
            matches!(at.opcode, Opcode::DclForkInstanceCount | Opcode::DclJoinInstanceCount)
        };
        let declared = self.program.instructions[code.clone()].iter().find(counts);
        let instances = declared.map_or(1, |declaration| self.program.word(declaration, 0).max(1));
        ensure!(
            instances <= PHASE_INSTANCES,
            Invalid,
            "a hull shader phase has {instances} instances"
        );
        for instance in 0..instances {
            self.phase_instance = Some(instance);
            self.inline(code.start)?;
        }
        self.b.release(first_variable);
        Ok(())
    }

    /// The deferred declarations within `code`.
    fn deferred_in(
        &self,
        code: Range<usize>,
    ) -> impl Iterator<Item = (usize, &'a Instruction)> + use<'a> {
        let program = self.program;
        let deferred = &self.declarations.deferred;
        let later = &deferred[deferred.partition_point(|&position| position < code.start)..];
        later
            .iter()
            .take_while(move |&&position| position < code.end)
            .map(|&at| (at, &program.instructions[at]))
    }

    fn declare_global(&mut self, position: usize) -> Result<()> {
        let instruction = &self.program.instructions[position];
        let word = |at| self.program.word(instruction, at);
        self.b.origin = instruction.offset;
        match instruction.opcode {
            Opcode::CustomData if instruction.controls == controls::IMMEDIATE_BUFFER => {
                (self.immediate_buffer, _) = self.program.words(instruction).as_chunks();
            }
            Opcode::DclTgsmRaw | Opcode::DclTgsmStructured => {
                ensure!(
                    self.program.stage == Stage::Compute,
                    Invalid,
                    "only compute shaders have group-shared memory"
                );
                let id = self.program.operands(instruction)[0].values[0];
                let is_raw = instruction.opcode == Opcode::DclTgsmRaw;
                let stride = if is_raw { 0 } else { stride(word(0))? };
                let length =
                    if is_raw { word(0).div_ceil(4) } else { (stride / 4).saturating_mul(word(1)) };
                let object =
                    Object::new(format_name!("g{id}"), Space::Shared, Scalar::I32.times(1), length);
                let object = self.b.declare_object(object);
                self.tables.shared.insert(id, memory::SharedArray { object, stride });
            }
            Opcode::DclFunctionTable => {
                self.tables.named.insert((File::FunctionTable, word(0)), position);
            }
            Opcode::DclInterface => self.declare_interface(position)?,
            Opcode::Label => self.declare_label(position),
            _ => {}
        }
        self.b.check()
    }

    fn declare_label(&mut self, position: usize) {
        let label = &self.program.operands(&self.program.instructions[position])[0];
        self.tables.named.insert((label.file, label.values[0]), position);
    }

    /// Declares what belongs to one phase, or to the whole of another shader, and scans its loops.
    fn prepare(&mut self, code: Range<usize>) -> Result<()> {
        self.tables.indexables.clear();
        let mut indexed = None;
        let mut rows_left = TEMPS;
        for (position, instruction) in self.deferred_in(code.clone()) {
            self.b.origin = instruction.offset;
            if instruction.opcode == Opcode::Label {
                self.declare_label(position);
            } else if instruction.opcode == Opcode::DclIndexableTemp {
                let [id, length, lanes] = [0, 1, 2].map(|at| self.program.word(instruction, at));
                ensure!((1..=4).contains(&lanes), Invalid, "x{id} has {lanes} lanes");
                let indexed = indexed.get_or_insert_with(|| self.indexed_arrays(code.clone()));
                // As variables an array costs no instruction, but that takes literal indices.
                let array = if length <= rows_left && indexed.binary_search(&id).is_err() {
                    rows_left -= length;
                    Indexable::Variables(
                        self.b.declare(Scalar::Untyped, 4 * length as usize),
                        length,
                    )
                } else {
                    let element = Scalar::Untyped.times(lanes as usize);
                    let object = Object::new(format_name!("x{id}"), Space::Local, element, length);
                    Indexable::Object(self.b.declare_object(object))
                };
                self.tables.indexables.insert(id, array);
                self.b.check()?;
            }
        }
        self.find_carried(code)
    }

    /// The sorted ids of the `x` arrays that `code` indexes at run time.
    fn indexed_arrays(&self, code: Range<usize>) -> Vec<u32> {
        fn visit(program: &Program, operand: &Operand, ids: &mut Vec<u32>) {
            for relative in
                (0..operand.index_count()).filter_map(|at| program.index(operand, at).relative)
            {
                if operand.file == File::IndexableTemp {
                    ids.push(operand.values[0]);
                }
                visit(program, relative, ids);
            }
        }
        let mut ids = Vec::new();
        let Program { instructions, operands, .. } = self.program;
        let start_of =
            |at: usize| instructions.get(at).map_or(operands.len(), |it| it.first_operand as usize);
        for operand in &operands[start_of(code.start)..start_of(code.end)] {
            if operand.relative != 0 {
                visit(self.program, operand, &mut ids);
            }
        }
        ids.sort_unstable();
        ids
    }

    /// Sets the origin and precision for the code that `instruction` makes.
    #[inline]
    fn enter(&mut self, instruction: &Instruction, operands: &[Operand]) {
        let is_precise = !self.declarations.is_refactorable || instruction.precise_lanes() != 0;
        let mut precision = Flags::empty();
        precision.set(Flags::PRECISE, is_precise);
        if operands.iter().take(2).any(|result| result.min_precision().is_some())
            && !instruction.opcode.operands().contains(&crate::Kind::Object)
        {
            // The precision of an access is that of its result, and not of its address.
            precision |= texture::precision_flags(&operands[..instruction.opcode.destinations()]);
        }
        self.b.origin = instruction.offset;
        self.b.precision = precision;
    }

    /// Lifts an instruction that is not control flow.
    #[inline]
    fn operation(&mut self, instruction: &'a Instruction, operands: &'a [Operand]) -> Result<()> {
        use Opcode::*;
        if let Some(op) = instruction.opcode.operation() {
            return self.lanewise(instruction, op, operands);
        }
        if self.class_instances.is_some() && self.choose_resource(instruction, operands)? {
            return Ok(());
        }
        match instruction.opcode.without_feedback() {
            Sample | SampleB | SampleC | SampleCLz | SampleD | SampleL | Lod => {
                self.sample(instruction, operands)
            }
            Gather4 | Gather4C | Gather4Po | Gather4PoC => self.sample(instruction, operands),
            Ld | LdMs | LdUavTyped => self.fetch(instruction, operands),
            ResInfo | BufInfo | SampleInfo | SamplePos => self.query(instruction, operands),
            StoreUavTyped => self.store_texel(operands),
            LdRaw | LdStructured => self.load_words(instruction, operands),
            StoreRaw | StoreStructured => self.store_words(operands),
            ImmAtomicAlloc | ImmAtomicConsume => self.counter(instruction, operands),
            Sync => self.barrier(instruction),
            EvalCentroid | EvalSampleIndex | EvalSnapped => {
                self.evaluate_input(instruction, operands)
            }
            Emit | Cut | EmitThenCut | EmitStream | CutStream | EmitThenCutStream => {
                self.emit(instruction, operands)
            }
            opcode => match opcode.atomic() {
                Some(combine) => self.atomic(instruction, combine, operands),
                None => self.arithmetic(instruction, operands),
            },
        }
    }

    /// The handle of a `cb`, `t`, `s` or `u` operand.
    #[inline]
    fn handle(&mut self, operand: &Operand) -> Result<Value> {
        let class = operand
            .file
            .class()
            .ok_or_else(|| error!(Invalid, "{} is not a resource", operand.file))?;
        if operand.is_relative(0) {
            return self.chosen_handle(operand);
        }
        let place = self.declarations.resource(class, operand.values[0])?;
        let resource = &self.b.module.interface.resources[place];
        if !resource.is_descriptor_array() {
            return Ok(self.b.handle(place, Value::NONE, false));
        }
        // The second index is a register of the space, and the IR counts from the range's start.
        let first = resource.register.index;
        let count = resource.count.unwrap_or(u32::MAX);
        let index = self.index_from(operand, 1, first)?;
        let is_inside = operand.is_relative(1) || operand.values[1].wrapping_sub(first) < count;
        ensure!(is_inside, Invalid, "{class}{} is outside its declared range", operand.values[1]);
        Ok(self.b.handle(place, index, operand.is_non_uniform()))
    }
}
