//! Writes the IR as source text that people can read.
//!
//! There are two layers:
//!
//! - The files at the top are one printer for any language of the C family. `plan` decides which
//!   values get a variable; `statement`, `loops`, `expression` and `arithmetic` write the code.
//! - Each folder is one language. It has the spelling tables, the declarations, and the operations
//!   on resources and varyings, and it implements the trait in `language.rs`.
//!
//! The invariant: the printer does not know which language it writes. It asks the trait for
//! spellings, for named abilities, and to write what differs. Only this file lists the languages.

mod arithmetic;
mod casts;
mod constants;
mod expression;
mod functions;
mod language;
mod literal;
mod loops;
mod names;
mod objects;
mod operations;
mod pieces;
mod plan;
mod precision;
mod signs;
mod statement;
mod text;

pub mod glsl;
pub mod hlsl;

use dxshift_interface::{Bindings, Error, Resource, Result, error};
use dxshift_ir::{Function, Module, Usage, Value};
use language::{Abilities, Language, Spelling};
use names::Identifier;
use text::Text;

/// No language gets a name that one of these reserves, so a shader has the same names in all.
const VOCABULARIES: &[names::Vocabulary] = &[names::COMMON, glsl::VOCABULARY, hlsl::VOCABULARY];

/// Room for the text of an average instruction.
const BYTES_PER_INSTRUCTION: usize = 24;
/// Room for the declarations of most shaders.
const HEAD_BYTES: usize = 2048;

/// Writes modules as source text. It keeps its allocations between them, and nothing else.
#[derive(Default)]
pub struct Writer {
    allocations: Allocations,
    glsl: glsl::Glsl,
}

/// The lists of the last [`Printer`], for the next one to empty and use.
#[derive(Default)]
struct Allocations {
    out: Text,
    head: Text,
    helpers: Vec<functions::Signature>,
    plan: Vec<plan::Entry>,
    names: names::Names,
    usage: Vec<Usage>,
    resources: Vec<Memory>,
    buffers: Vec<constants::Buffer>,
}

/// What to write.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The module, lowered for the language.
    pub module: &'a Module,
    /// Where resources and varyings go, unless the language has Direct3D's places.
    pub bindings: &'a Bindings,
    /// The state of the hull shader that a domain shader is linked with.
    pub hull: Option<&'a dxshift_interface::Execution>,
    /// Whether to use the names of the source.
    pub names: bool,
    /// The text of a root signature, for a language that can state one.
    pub root_signature: Option<&'a str>,
    /// Whether wave code asks for maximal reconvergence and full quads, where that is a choice.
    pub reconverges: bool,
    /// What the driver does by itself, for a language that a driver takes.
    pub guarantees: dxshift_interface::Guarantees,
    /// The lengths of unbounded arrays, for a target that has none.
    pub array_lengths: &'a std::collections::BTreeMap<dxshift_interface::Register, u32>,
    /// Whether the text's compiler may put varyings into other registers.
    pub repack_signatures: bool,
}

/// The state of writing one module. Its methods do not fail: the first refusal is kept.
struct Printer<'a, L> {
    language: L,
    abilities: Abilities,
    spelling: Spelling,
    job: Job<'a>,
    module: &'a Module,
    function: &'a Function,
    out: Text,
    /// Declarations and helper functions, which go before the code.
    head: Text,
    /// The helper functions that are defined.
    helpers: Vec<functions::Signature>,
    plan: Vec<plan::Entry>,
    /// By value, if any variable might be `mediump`.
    feeds_full_precision: Vec<bool>,
    /// The constructs around the current statement.
    open: Vec<Value>,
    /// The number of the next variable.
    variables: u32,
    names: names::Names,
    usage: Vec<Usage>,
    resources: Vec<Memory>,
    objects: Vec<Memory>,
    /// The members of each constant buffer, if they can stand for its rows.
    buffers: Vec<constants::Buffer>,
    /// The name of each specialization constant that is declared, by id.
    specialized: Vec<(u32, Identifier)>,
    /// The byte of the input that the current statement came from, or 0.
    origin: u32,
    error: Option<Error>,
}

/// A resource or an array.
#[derive(Clone, Copy)]
struct Memory {
    name: Identifier,
    /// Whether its integers are declared as signed.
    is_signed: bool,
}

impl<'a, L: Language> Printer<'a, L> {
    fn new(language: L, job: Job<'a>, allocations: &mut Allocations) -> Self {
        let module = job.module;
        let mut printer = Self {
            abilities: language.abilities(),
            spelling: language.spelling(),
            language,
            job,
            module,
            function: &module.main,
            out: Text::default(),
            head: Text::default(),
            helpers: Vec::new(),
            plan: Vec::new(),
            feeds_full_precision: Vec::new(),
            open: Vec::new(),
            variables: 0,
            names: Default::default(),
            usage: Vec::new(),
            resources: Vec::new(),
            objects: Vec::new(),
            buffers: Vec::new(),
            specialized: Vec::new(),
            origin: 0,
            error: None,
        };
        printer.swap_allocations(allocations);
        printer.empty_lists();
        module.find_usage(&mut printer.usage);
        printer.name_memory();
        printer
    }

    fn swap_allocations(&mut self, allocations: &mut Allocations) {
        use std::mem::swap;
        swap(&mut self.out, &mut allocations.out);
        swap(&mut self.head, &mut allocations.head);
        swap(&mut self.helpers, &mut allocations.helpers);
        swap(&mut self.plan, &mut allocations.plan);
        swap(&mut self.names, &mut allocations.names);
        swap(&mut self.usage, &mut allocations.usage);
        swap(&mut self.resources, &mut allocations.resources);
        swap(&mut self.buffers, &mut allocations.buffers);
    }

    /// The plan and the usage are emptied where they are made.
    fn empty_lists(&mut self) {
        let instructions = self.module.main.insts().len();
        self.out.bytes.clear();
        self.out.bytes.reserve(HEAD_BYTES + BYTES_PER_INSTRUCTION * instructions);
        self.head.bytes.clear();
        self.head.bytes.reserve(HEAD_BYTES);
        self.helpers.clear();
        self.names.reset();
        self.resources.clear();
        self.buffers.clear();
    }

    #[cold]
    fn lack(&mut self, what: impl std::fmt::Display) {
        self.refuse(error!(Unsupported, "{what} cannot be written as {}", L::NAME));
    }

    #[cold]
    fn refuse(&mut self, error: Error) {
        let placed = if self.origin == 0 { error } else { error.at(self.origin as usize) };
        self.error.get_or_insert(placed);
    }

    fn resource(&self, handle: Value) -> &'a Resource {
        self.module.resource(self.function, handle)
    }

    /// Sends what `write` writes to the declarations.
    fn declare(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        write(self);
        self.head.bytes.extend_from_slice(&self.out.bytes[start..]);
        self.out.truncate(start);
    }

    /// A new identifier that is like what `write` writes.
    fn new_name(&mut self, write: impl FnOnce(&mut Self)) -> Identifier {
        let start = self.out.len();
        write(self);
        let name = self.names.add(&self.out.bytes[start..]);
        self.out.truncate(start);
        name
    }

    /// Replaces `bytes` with the whole text. `preamble` writes its first lines, which depend on all
    /// the rest.
    fn finish(
        &mut self,
        preamble: impl FnOnce(&mut Self),
        bytes: &mut Vec<u8>,
        allocations: &mut Allocations,
    ) -> Result<()> {
        let code_length = self.out.len();
        preamble(self);
        let (code, first_lines) = self.out.bytes.split_at(code_length);
        bytes.clear();
        bytes.reserve(self.head.len() + self.out.len());
        for part in [first_lines, &self.head.bytes, code] {
            bytes.extend_from_slice(part);
        }
        self.swap_allocations(allocations);
        match self.error.take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }
}
