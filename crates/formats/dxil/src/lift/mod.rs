//! DXIL to the IR.
//!
//! The [`structure`](dxshift_ir::structure) of a function is planned first; then one walk over the
//! plan lifts each block once. Operand types are checked against what the builder holds, never
//! taken on trust.

mod arithmetic;
mod attachments;
mod buffers;
mod calls;
mod flow;
mod handles;
mod intrinsics;
mod memory;
mod pointers;
mod rays;
mod survey;
mod texture;
mod values;
mod varyings;
mod watch;
mod wave;

use crate::entry::{Entry, HELPER_LANES};
use crate::model::{Attribute, Function, Module, ValueId, ValueKind};
use crate::opcode::OPERATION_PREFIX;
use crate::{Decoder, Program};
use dxshift_container::Container;
use dxshift_interface::{Interface, Model, Result, Stage, bail, ensure};
use dxshift_ir::structure::{Graph, Planner};
use dxshift_ir::{Builder, Denormals, Object, Space, Type};

/// The newest shader model that can be lifted.
const NEWEST: Model = Model::new(6, 8);

/// Lifts programs, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Lifter {
    decoder: Decoder,
    entry: Entry,
    graph: Graph,
    planner: Planner,
    tables: Tables,
}

#[derive(Default)]
struct Tables {
    values: values::Values,
    flow: flow::Flow,
    memory: memory::Memory,
    handles: handles::Handles,
    /// For each function, whether it is a `dx.op`.
    is_operation: Vec<bool>,
    /// For each varying id, whether something is stored to it.
    stored: Vec<bool>,
}

/// The state of lifting one function.
struct Lift<'a> {
    b: &'a mut Builder,
    module: &'a Module,
    entry: &'a Entry,
    graph: &'a Graph,
    tables: &'a mut Tables,
    function: &'a Function,
    /// Whether the function computes patch constants.
    is_patch: bool,
    kinds: attachments::Kinds,
    /// The elements of all initializers so far.
    initialized: usize,
    /// The last block of the plan that returns.
    last_return: u32,
    /// The object and the constant flags of each ray query.
    queries: Vec<(u16, u32)>,
    /// The arguments of the call being lifted, after its opcode.
    arguments: &'a [ValueId],
    pending_store: varyings::PendingStore,
    /// Whether helper lanes must be kept out of wave operations.
    masks_helpers: bool,
}

impl Lifter {
    /// Fills the builder's module, which has been begun.
    pub fn lift(
        &mut self,
        container: &Container<'_>,
        program: &Program<'_>,
        b: &mut Builder,
    ) -> Result<()> {
        self.lift_module(container, program, b).map_err(|error| error.at(program.offset))
    }

    /// Fills an empty interface without reading any code.
    pub fn read_interface(
        &mut self,
        container: &Container<'_>,
        program: &Program<'_>,
        interface: &mut Interface,
    ) -> Result<()> {
        interface.features = container.features();
        let module = self.decoder.decode_declarations(program)?;
        self.entry.read(program, module, interface).map_err(|error| error.at(program.offset))
    }

    fn lift_module(
        &mut self,
        container: &Container<'_>,
        program: &Program<'_>,
        b: &mut Builder,
    ) -> Result<()> {
        let module = self.decoder.decode_code(program)?;
        self.entry.read(program, module, &mut b.module.interface)?;
        b.module.interface.features = container.features();
        let stage = b.module.interface.stage;
        let model = b.module.interface.model;
        b.module.properties = dxshift_ir::Properties::of_model(model);
        ensure!(
            stage != Stage::Library,
            Unsupported,
            "a library (ray tracing, work graphs) cannot be translated"
        );
        ensure!(
            model.major == 6 && model <= NEWEST,
            Unsupported,
            "Shader Model {model} cannot be translated"
        );
        ensure!(
            (stage == Stage::Hull) == self.entry.patch.is_some(),
            Invalid,
            "a hull shader needs a patch function"
        );
        self.tables.values.begin_module(module, self.entry.is_native_16_bit);
        self.tables.memory.reset(module);
        self.tables.is_operation.clear();
        let names = module.functions.iter().map(|function| module.text(function.name));
        self.tables.is_operation.extend(names.map(|name| name.starts_with(OPERATION_PREFIX)));
        handles::refuse_extensions(program, &b.module.interface.resources)?;
        self.tables.handles.reset();
        self.tables.stored.clear();

        let no_code = Function::default();
        let kinds = attachments::Kinds::of(module);
        let patch = self.entry.patch.map(|patch| (Some(patch), true));
        let main = (self.entry.main, false);
        for (value, is_patch) in std::iter::once(main).chain(patch) {
            let function = match value.map(|value| module[value].kind) {
                Some(ValueKind::Function(index)) => &module.functions[index as usize],
                _ => &no_code,
            };
            // Only the control points of a hull shader may go without code.
            if function.blocks.is_empty() && (stage != Stage::Hull || is_patch) {
                bail!(Invalid, "the entry point has no code");
            }
            if !is_patch {
                b.module.denormals = match attribute(module, function, "fp32-denorm-mode") {
                    Some(b"ftz") => Denormals::Flush,
                    Some(b"preserve") => Denormals::Preserve,
                    _ => Denormals::Any,
                };
            }
            let includes_helpers =
                stage == Stage::Pixel && attribute(module, function, HELPER_LANES).is_some();
            b.module.interface.execution.waves_include_helpers = includes_helpers;
            let masks_helpers = stage == Stage::Pixel && !includes_helpers;
            let steps = flow::plan(
                module,
                function,
                &mut self.graph,
                &mut self.planner,
                &mut self.tables.flow,
            )?;
            b.begin_function(module.values.len() / 2);
            let mut lift = Lift {
                b,
                module,
                entry: &self.entry,
                graph: &self.graph,
                tables: &mut self.tables,
                function,
                is_patch,
                kinds,
                initialized: 0,
                last_return: 0,
                queries: Vec::new(),
                arguments: &[],
                pending_store: Default::default(),
                masks_helpers,
            };
            if steps.is_empty() {
                lift.pass_control_points()?
            } else {
                lift.run(steps)?
            }
            let code = b.finish_function()?;
            if is_patch { b.module.patch = Some(code) } else { b.module.main = code }
        }
        // A pipeline compares the sizes of payloads, also of one that is never read.
        if self.entry.payload_bytes > 0
            && b.module.objects.iter().all(|object| object.space != Space::Payload)
        {
            b.declare_object(Object::new(
                "",
                Space::Payload,
                Type::I32,
                self.entry.payload_bytes.div_ceil(4),
            ));
        }
        Ok(())
    }
}

/// The value of one of a function's string attributes.
fn attribute<'m>(module: &'m Module, function: &Function, name: &str) -> Option<&'m [u8]> {
    let list = module.attribute_lists.get(function.attributes.checked_sub(1)? as usize)?;
    // An entry point has no parameters, so its list has one group.
    let id = *module.numbers[list.range()].last()?;
    let group = module.attribute_groups.iter().find(|group| u64::from(group.id) == id)?;
    module.attributes[group.attributes.range()].iter().find_map(|attribute| match *attribute {
        Attribute::Text(key, value) if module.text(key) == name.as_bytes() => {
            Some(module.text(value))
        }
        _ => None,
    })
}
