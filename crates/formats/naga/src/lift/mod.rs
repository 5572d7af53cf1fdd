//! Lifts one entry point of a naga module.
//!
//! Calls are inlined. A composite value is a list of its scalars and vectors, its *leaves*. A
//! variable is a list of cells, and a pointer is a `Place` that exists only while lifting.

mod buffers;
mod calc;
mod copy;
mod depth;
mod expression;
mod flow;
mod image;
mod math;
mod matrix;
mod mesh;
mod operators;
mod options;
mod packing;
mod place;
mod ray;
mod resources;
mod source;
mod special_constants;
mod spirv;
mod survey;
mod types;
mod variables;
mod varyings;
mod wave;

pub use options::{BindTarget, Options, SamplerHeap};
pub use source::{Parsed, Source};

use dxshift_interface::{Model, Result, error, limits};
use dxshift_ir::{Builder, Denormals, Value};
use foldhash::HashMap;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{EarlyDepthTest, EntryPoint, Module};
use place::Place;

/// Statements, expressions and leaves that lifting may visit. Inlining can multiply them without
/// making code.
const WORK: usize = 8 * limits::INSTRUCTIONS;

/// What to lift.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// The module.
    pub source: Source<'a>,
    /// The entry point's name, unless there is only one.
    pub entry: Option<&'a str>,
    /// What the pipeline decides.
    pub options: &'a Options,
    /// Whether the target tells a shader how many groups were dispatched. Direct3D does not.
    pub has_group_count: bool,
    /// Whether the target tells a shader the first vertex and the first instance of its draw.
    pub has_draw_bases: bool,
    /// Whether the buffers that the module does not bind itself may take a register space.
    pub spaces: Spaces,
}

/// What a target thinks of register spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spaces {
    /// They cost nothing.
    Free,
    /// They take a later model, so they are used only if the module's own groups need them.
    Avoided,
    /// It has only space 0.
    Lacking,
}

/// What an expression stands for.
#[derive(Clone, Copy, Debug, Default)]
enum Term {
    /// Not evaluated yet.
    #[default]
    Absent,
    /// A scalar, vector or handle.
    Value(Value),
    /// A matrix, array or struct, as a range of the leaves.
    Leaves { start: u32, count: u32 },
    /// A pointer, or a large value that is about to be copied: an index into the places.
    Place(u32),
    /// A global texture, sampler or binding array, whose handle is made where it is used.
    Resource(naga::Handle<naga::GlobalVariable>),
}

/// The state of lifting one entry point.
struct Lift<'a> {
    b: &'a mut Builder,
    job: Job<'a>,
    module: &'a Module,
    info: &'a ModuleInfo,
    entry: &'a EntryPoint,
    sizes: Vec<types::Size>,
    /// The expressions of all open calls.
    terms: Vec<Term>,
    /// The module's constant expressions.
    constants: Vec<Term>,
    leaves: Vec<Value>,
    places: Vec<Place<'a>>,
    cells: Vec<variables::Cell>,
    globals: Vec<resources::Global>,
    /// The private variables that something writes.
    written_globals: Vec<naga::Handle<naga::GlobalVariable>>,
    /// The array for a cell of a local variable, which all calls of its function share.
    local_arrays: HashMap<(*const naga::LocalVariable, usize), usize>,
    /// The first cell of the tables that hold a constant with these leaves.
    tables: HashMap<(u32, u32), u32>,
    frame: flow::Frame<'a>,
    /// The value that the statement after the current one stores, if it is a store.
    stored_next: Option<naga::Handle<naga::Expression>>,
    depth: usize,
    budget: dxshift_ir::Budget,
}

/// Fills the builder's module with one entry point.
///
/// # Errors
/// If there is no such entry point, an override has no value, or the IR cannot express something.
pub fn lift(job: Job, b: &mut Builder) -> Result<()> {
    let Source { module, info, .. } = job.source;
    let index = job.source.entry_index(job.entry)?;
    if module.overrides.is_empty() && job.options.overrides.is_empty() {
        return Lift::new(job, module, info, index, b).entry_point(index);
    }
    let entry = &module.entry_points[index];
    let values = job.options.overrides.iter().map(|(key, value)| (key.clone(), *value)).collect();
    let (module, info) = process_overrides(module, info, Some((entry.stage, &entry.name)), &values)
        .map_err(|error| error!(Options, "{error}"))?;
    let index = Source::new(&module, &info).entry_index(Some(&entry.name))?;
    Lift::new(job, &module, &info, index, b).entry_point(index)
}

impl<'a> Lift<'a> {
    fn new(
        job: Job<'a>,
        module: &'a Module,
        info: &'a ModuleInfo,
        index: usize,
        b: &'a mut Builder,
    ) -> Self {
        let entry = &module.entry_points[index];
        Self {
            b,
            job,
            module,
            info,
            entry,
            sizes: types::sizes(module),
            terms: Vec::new(),
            constants: vec![Term::Absent; module.global_expressions.len()],
            leaves: Vec::new(),
            places: Vec::new(),
            cells: Vec::new(),
            globals: Vec::new(),
            written_globals: survey::written_globals(module, &entry.function),
            local_arrays: HashMap::default(),
            tables: HashMap::default(),
            frame: flow::Frame::new(&entry.function, info.get_entry_point(index)),
            stored_next: None,
            depth: 0,
            budget: dxshift_ir::Budget::new(WORK),
        }
    }

    fn entry_point(&mut self, index: usize) -> Result<()> {
        let entry = self.entry;
        let info = self.info.get_entry_point(index);
        let interface = &mut self.b.module.interface;
        let stage = source::stage_of(entry.stage);
        interface.stage = stage
            .ok_or_else(|| error!(Unsupported, "ray tracing pipelines cannot be translated"))?;
        interface.model = Model::new(6, 0);
        interface.execution.early_depth_stencil =
            entry.early_depth_test == Some(EarlyDepthTest::Force);
        if interface.stage.has_thread_groups() {
            interface.execution.thread_group = entry.workgroup_size;
        }
        self.b.module.denormals = Denormals::Any;
        self.b.origin = 0;
        let expressions: usize =
            self.module.functions.iter().map(|(_, function)| function.expressions.len()).sum();
        self.b.begin_function(expressions + entry.function.expressions.len());
        self.declare_globals(info)?;
        let arguments = self.load_inputs()?;
        let result = self.call(&entry.function, info, &arguments)?;
        self.store_outputs(result)?;
        self.b.module.main = self.b.finish_function()?;
        Ok(())
    }

    /// The threads of one group.
    fn threads(&self) -> u32 {
        self.entry.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }
}
