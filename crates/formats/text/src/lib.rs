//! Writes the IR as HLSL or GLSL that people can read.
//!
//! One printer writes the statements and expressions of both. A language adds its declarations, and
//! its forms of the operations on resources and varyings.

mod constants;
mod expression;
pub mod glsl;
pub mod hlsl;
mod literal;
mod loops;
mod names;
mod objects;
mod operations;
mod pieces;
mod plan;
mod statement;
mod wave;

use dxshift_interface::{Bindings, Error, Name, Resource, Result, error};
use dxshift_ir::{Function, Inst, Module, Usage, Value};

/// Room for the declarations of most shaders.
const HEAD_BYTES: usize = 960;

/// What to write.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The module, lowered for the language.
    pub module: &'a Module,
    /// Where resources and varyings go. HLSL keeps Direct3D's places.
    pub bindings: &'a Bindings,
    /// The state of the hull shader that a domain shader is linked with.
    pub hull: Option<&'a dxshift_interface::Execution>,
    /// Whether to use the names of the source.
    pub names: bool,
    /// The text of a root signature, which HLSL states as an attribute.
    pub root_signature: Option<&'a str>,
    /// Whether wave code in Vulkan GLSL asks for maximal reconvergence and full quads.
    pub reconverges: bool,
    /// The lengths of unbounded arrays in OpenGL.
    pub array_lengths: &'a std::collections::BTreeMap<dxshift_interface::Register, u32>,
    /// Whether HLSL's compiler may put varyings into other registers.
    pub repack_signatures: bool,
}

/// What differs between the languages, beyond the table of [`operations`].
trait Language: Sized {
    const IS_GLSL: bool;

    /// Writes the expression of an instruction that is not arithmetic. It binds as tightly as a
    /// call.
    fn access(p: &mut Printer<Self>, value: Value, inst: &Inst);
    /// Writes an instruction that is not an expression, or gives false.
    fn statement(p: &mut Printer<Self>, value: Value, inst: &Inst) -> bool;
    /// Whether [`statement`](Self::statement) writes it although it has a result.
    fn is_statement(inst: &Inst) -> bool;
    /// The type of the one member of a structured buffer that an access reaches.
    fn member_type(_: &Printer<Self>, _: &Inst) -> Option<pieces::Typed> {
        None
    }
    /// Whether a load covers several members, and is better written as those that each user takes.
    fn is_split(_: &Printer<Self>, _: &Inst) -> bool {
        false
    }
    /// Writes some lanes of such a load.
    fn split_lanes(_: &mut Printer<Self>, _: &[dxshift_ir::Lane], _: pieces::Typed) {}
    /// Writes a `Return`. `is_last` says that the function ends after it.
    fn leave(p: &mut Printer<Self>, is_last: bool);
    /// Notes that the text uses a feature.
    fn need(p: &mut Printer<Self>, feature: glsl::Feature);
    /// Whether a feature may be used without an extension.
    fn has(p: &Printer<Self>, feature: glsl::Feature) -> bool;
}

/// The state of writing one module. Its methods do not fail: the first refusal is kept.
struct Printer<'a, L> {
    language: L,
    job: Job<'a>,
    module: &'a Module,
    function: &'a Function,
    out: String,
    /// Declarations and helper functions, which go before the code.
    head: String,
    helpers: foldhash::HashSet<(&'static str, [dxshift_ir::Type; 2])>,
    plan: Vec<plan::Entry>,
    /// The constructs around the current statement.
    open: Vec<Value>,
    variables: u32,
    names: names::Names,
    usage: Vec<Usage>,
    resources: Vec<Memory>,
    objects: Vec<Memory>,
    /// The members of each constant buffer, if they can stand for its rows.
    buffers: Vec<constants::Buffer>,
    specialized: Vec<(u32, Name)>,
    /// Whether a `Discard` only sets a variable, which is tested at the end.
    defers_discard: bool,
    origin: u32,
    error: Option<Error>,
}

/// A resource or an array.
#[derive(Clone, Default)]
struct Memory {
    name: Name,
    /// Whether its integers are declared as signed.
    is_signed: bool,
    /// What a structured buffer is accessed as, if not as 32-bit words.
    unit: Option<dxshift_ir::Scalar>,
}

impl<'a, L: Language> Printer<'a, L> {
    fn new(language: L, job: Job<'a>) -> Self {
        let (module, mut usage) = (job.module, Vec::new());
        module.find_usage(&mut usage);
        let mut printer = Self {
            language,
            job,
            module,
            function: &module.main,
            out: String::with_capacity(HEAD_BYTES + 24 * module.main.insts().len()),
            head: String::with_capacity(HEAD_BYTES),
            helpers: Default::default(),
            plan: Vec::new(),
            open: Vec::new(),
            variables: 0,
            names: Default::default(),
            usage,
            resources: Vec::new(),
            objects: Vec::new(),
            buffers: Vec::new(),
            specialized: Vec::new(),
            defers_discard: false,
            origin: 0,
            error: None,
        };
        printer.name_memory();
        printer
    }

    #[cold]
    fn lack(&mut self, what: impl std::fmt::Display) {
        let language = if L::IS_GLSL { "GLSL" } else { "HLSL" };
        self.refuse(error!(Unsupported, "{what} cannot be written as {language}"));
    }

    #[cold]
    fn refuse(&mut self, error: Error) {
        self.error.get_or_insert(if self.origin == 0 {
            error
        } else {
            error.at(self.origin as usize)
        });
    }

    fn resource(&self, handle: Value) -> &'a Resource {
        self.module.resource(self.function, handle)
    }

    /// Sends what `write` writes to the declarations.
    fn declare(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        write(self);
        self.head += &self.out[start..];
        self.out.truncate(start);
    }

    fn finish(self, preamble: &str, bytes: &mut Vec<u8>) -> Result<()> {
        self.error.map_or(Ok(()), Err)?;
        bytes.clear();
        [preamble, &self.head, &self.out]
            .iter()
            .for_each(|part| bytes.extend_from_slice(part.as_bytes()));
        Ok(())
    }
}
