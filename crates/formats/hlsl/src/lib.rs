//! Compiles the HLSL that Microsoft's FXC takes.
//!
//! 1. The preprocessor turns the files into one list of tokens.
//! 2. `syntax` makes a tree of them, and knows only which names are types.
//! 3. `check` gives that its meaning under a `Dialect`, and leaves a typed tree in which every
//!    conversion is spelled out.
//! 4. `lower` inlines the calls from one entry point and unrolls what has to be, through the IR's
//!    builder.
//!
//! `docs/hlsl.md` is the manual.

mod built_in;
mod check;
mod code;
mod diagnostic;
mod dialect;
mod effect;
mod fault;
mod include;
mod intrinsic;
mod layout;
mod literal;
mod lower;
mod method;
mod object;
mod options;
mod preprocess;
mod scopes;
mod source;
mod symbol;
mod syntax;
mod token;
mod tree;
mod types;

pub use effect::{EffectJob, WriteShader};
pub use include::{Include, IncludedFile, Includer};
pub use options::{Options, UnknownDirectives};

use dxshift_interface::{Diagnostic, Error, ErrorKind, Profile, Result, Severity, Stage, error};
use dxshift_ir::Builder;
use fault::{Fault, Faults, Spot, fail, require};

/// What to compile.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// The main file: UTF-8, or UTF-16 with a byte order mark.
    pub source: &'a [u8],
    /// The name of the entry point.
    pub entry: &'a str,
    /// The profile, from 1.1 to 5.1.
    pub profile: Profile,
    /// Everything else.
    pub options: &'a Options,
}

/// Compiles sources, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Compiler {
    sources: source::Sources,
    preprocessing: preprocess::Tables,
    dialect: dialect::Dialect,
    built_in: built_in::BuiltInTypes,
    syntax: syntax::Syntax,
    program: tree::Program,
    names: check::Names,
    lowering: lower::Tables,
    faults: Faults,
    /// The text of the root signature, and the offset of what states it.
    root_signature: Option<(String, Option<u32>)>,
}

impl Compiler {
    /// Fills the builder's module. The origins of its instructions are offsets that
    /// [`locate`](Self::locate) knows.
    ///
    /// # Errors
    /// With a diagnostic for each error and warning.
    pub fn compile(&mut self, job: Job, b: &mut Builder) -> Result<()> {
        if job.profile.model.major >= 6 || job.profile.stage == Stage::Library {
            let why = if job.profile.model.major >= 6 {
                "DXC's dialect of HLSL; compile for 5_1 and write DXIL"
            } else {
                "a library"
            };
            return Err(error!(Unsupported, "{} is {why}", job.profile));
        }
        let result = self
            .parse(job.source, Some(job.profile), job.options, b)
            .and_then(|()| self.lower(job, b));
        self.conclude(result, job.options)
    }

    /// The source with its macros expanded and its files included.
    ///
    /// # Errors
    /// With a diagnostic.
    pub fn preprocess(&mut self, source: &[u8], options: &Options) -> Result<String> {
        let result = self.read(source, options);
        // FXC reports what the preprocessor can go on from, and still writes the text.
        self.faults.warnings.append(&mut self.faults.errors);
        self.conclude(result, options).map(|()| self.sources.print())
    }

    /// The root signature of the latest source, and the offset of what states it.
    pub fn root_signature(&self) -> Option<(&str, Option<usize>)> {
        self.root_signature
            .as_ref()
            .map(|(text, offset)| (text.as_str(), offset.map(|offset| offset as usize)))
    }

    /// The files that the latest source included, in the order of reading; some may come more than
    /// once.
    pub fn includes(&self) -> impl Iterator<Item = &str> {
        self.sources.files.iter().skip(1).map(|file| file.name.as_str())
    }

    /// The warnings about the latest source.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.faults
            .warnings
            .iter()
            .map(|warning| self.reporter().diagnostic(Severity::Warning, warning))
    }

    /// Where the origin of an instruction of the latest module lies.
    pub fn place(&self, origin: u32) -> Option<dxshift_interface::SourcePlace> {
        self.sources.place(origin)
    }

    /// Gives an error that a later step found in the latest module its file and line.
    pub fn locate(&self, error: Error) -> Error {
        self.report(&[*Box::<Fault>::from(error)])
    }

    fn read(&mut self, source: &[u8], options: &Options) -> fault::Result<()> {
        self.faults.clear();
        self.syntax.tree.clear();
        self.root_signature = None;
        let stated = preprocess::run(
            source,
            options,
            &mut self.sources,
            &mut self.preprocessing,
            &mut self.faults,
        )?;
        self.root_signature = stated.map(|text| (text, None));
        Ok(())
    }

    /// Without a profile, the source is an effect.
    fn parse(
        &mut self,
        source: &[u8],
        profile: Option<Profile>,
        options: &Options,
        b: &mut Builder,
    ) -> fault::Result<()> {
        self.read(source, options)?;
        let symbols = self.sources.symbols.len();
        self.dialect = dialect::Dialect::of_fxc(profile, options);
        self.built_in.reset(symbols);
        self.names.reset(symbols);
        self.program.reset();
        self.lowering.is_laid_out = false;
        let checked = self
            .syntax
            .parse(&self.sources, &self.dialect, &mut self.built_in, &mut self.faults)
            .and_then(|declarations| {
                self.checking(options, b, |checker| checker.file(declarations))
            });
        self.faults.sort();
        if self.faults.errors.is_empty() { checked } else { Err(Fault::follows()) }
    }

    /// Runs `check` on the syntax of the latest source.
    fn checking<T>(
        &mut self,
        options: &Options,
        b: &mut Builder,
        check: impl FnOnce(&mut check::Checker) -> T,
    ) -> T {
        let sources = &self.sources;
        check(&mut check::Checker::new(check::Job {
            sources,
            syntax: &self.syntax.tree,
            dialect: &self.dialect,
            built_in: &mut self.built_in,
            names: &mut self.names,
            program: &mut self.program,
            faults: &mut self.faults,
            evaluator: &mut lower::Evaluator { sources, options, tables: &mut self.lowering, b },
        }))
    }

    /// The function that an entry point's name means, perhaps through namespaces.
    fn entry_named(&mut self, name: &str) -> fault::Result<tree::FunctionId> {
        let path: Vec<_> = name.split("::").map(|part| self.sources.symbols.intern(part)).collect();
        let mut overloads = self.program.overloads(self.names.function_at(&path));
        let is_entry = |it: &tree::Function| {
            it.body.is_some() && !it.modifiers.contains(syntax::Modifiers::STATIC)
        };
        let Some(function) = overloads.find(|&id| is_entry(&self.program[id])) else {
            fail!(Spot::Nowhere, NoEntryPoint, "'{name}': entrypoint not found")
        };
        Ok(function)
    }

    fn lower(&mut self, job: Job, b: &mut Builder) -> fault::Result<()> {
        let function = self.entry_named(job.entry)?;
        let is_allowed = !job.options.strict || !job.options.backward_compatible;
        require!(
            is_allowed,
            Spot::Nowhere,
            ConflictingFlags,
            "the strict and the backward compatible mode exclude each other"
        );
        let context =
            lower::Context { program: &self.program, sources: &self.sources, options: job.options };
        let mut lower = lower::Lower::new(context, &mut self.lowering, b, job.profile);
        if self.root_signature.is_none() {
            self.root_signature =
                lower.root_signature(function)?.map(|(text, offset)| (text, Some(offset)));
        }
        lower.entry_point(lower::Entry { function, arguments: None })?;
        self.faults.take_warnings(&mut self.lowering.faults);
        Ok(())
    }

    /// Applies `#pragma warning` and `/WX`, and turns the faults into one error.
    fn conclude(&mut self, result: fault::Result<()>, options: &Options) -> Result<()> {
        let has_failed = result.is_err();
        if let Err(fault) = result {
            self.faults.note(fault);
        }
        let Faults { errors, warnings, .. } = &mut self.faults;
        if has_failed && errors.is_empty() {
            return Err(error!(Internal, "the compiler failed without a message"));
        }
        let mut levels = foldhash::HashMap::default();
        for (_, words) in self.sources.pragmas_named("warning").filter(|_| !warnings.is_empty()) {
            words.fold("default", |level, word| {
                word.parse::<u16>()
                    .map_or(word, |code| *levels.entry(code).insert_entry(level).get())
            });
        }
        warnings.retain(|warning| levels.get(&warning.code.number()) != Some(&"disable"));
        errors.extend(warnings.extract_if(.., |it| {
            options.warnings_are_errors || levels.get(&it.code.number()) == Some(&"error")
        }));
        if errors.is_empty() { Ok(()) } else { Err(self.report(&self.faults.errors)) }
    }

    fn reporter(&self) -> diagnostic::Reporter<'_> {
        diagnostic::Reporter { sources: &self.sources, syntax: &self.syntax.tree }
    }

    fn report(&self, errors: &[Fault]) -> Error {
        let diagnostics =
            errors.iter().map(|error| self.reporter().diagnostic(Severity::Error, error));
        let (kind, message) =
            errors.first().map_or((ErrorKind::Invalid, ""), |first| (first.kind, &first.message));
        let error = Error::new(kind, message)
            .with_diagnostics(self.warnings().chain(diagnostics).collect());
        let offset = errors
            .first()
            .and_then(|first| self.sources.offsets(first.spot))
            .map(|(offset, _)| offset as usize);
        offset
            .filter(|&offset| self.sources.file_index(offset) == Some(0))
            .into_iter()
            .fold(error, Error::at)
    }
}
