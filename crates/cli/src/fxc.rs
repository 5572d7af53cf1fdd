//! `dxshift fxc`, which the binary also is when it is named `fxc`. It ends with 0 or 1, as FXC
//! does.

use crate::failure::Failure;
use crate::files;
use dxshift::container::{Parts, Tag};
use dxshift::hlsl::{self, Command, Task};
use dxshift::{Diagnostic, Output, root_signature};
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;
use std::process::ExitCode;

const HELP: &str = "\
Usage: fxc [OPTIONS] FILE...   Options start with / or -, and a value may follow at once or apart.

  /T PROFILE     vs_1_1 to cs_5_1, fx_2_0 to fx_5_0, or rootsig_1_0 and rootsig_1_1
  /E NAME        the entry point (main), or the macro of a root signature
  /D NAME=TEXT   define a macro               /I FOLDER    look for includes there too
  /Fo FILE       write the bytecode           /Fc FILE     write the listing
  /Fh FILE       write a C header             /Vn NAME     the name of its array
  /Fe FILE       write the messages           /P FILE      only preprocess
  --depfile FILE write a Make rule            @FILE        read more arguments
  /Zpr, /Zpc     matrices by row or column    /WX          warnings are errors
  /Gec, /Ges     compatible or strict syntax  /Gis         IEEE arithmetic
  /Gfa, /Gfp     avoid or prefer branches     /dumpbin     the input is bytecode
  /Gch           a child effect               /Gdp         state objects may depend on parameters
  /nologo        print nothing on success     /no-warnings
  /Qstrip_reflect, /Qstrip_debug, /Qstrip_priv, /Qstrip_rootsignature
  /enable_unbounded_descriptor_tables, /force_rootsig_ver PROFILE, /rootsig-define MACRO
  /setrootsignature FILE, /verifyrootsignature FILE, /extractrootsignature
  /setprivate FILE, /getprivate FILE, /matchUAVs SHADER, /mergeUAVs SHADER
  /Fd FILE       write an empty file, as there is no debug information

Without effect: /Od /O0 /O1 /O2 /O3 /Op /Zi /Zss /Zsb /Vd /Vi /Gpp /Cc /Ni /No /Lx
/res_may_alias /all_resources_bound
";

/// Response files inside one another.
const RESPONSE_NESTING: usize = 8;
const BYTES_IN_A_ROW: usize = 6;
const PRIVATE: Tag = Tag(*b"PRIV");

enum Fault {
    Shader(dxshift::Error),
    Other(String),
}

impl From<dxshift::Error> for Fault {
    fn from(error: dxshift::Error) -> Self {
        Self::Shader(error)
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Other(failure.line().into())
    }
}

/// The arguments for FXC, if the program's name or its first argument says that it is FXC.
pub fn arguments() -> Option<impl Iterator<Item = OsString>> {
    let mut arguments = std::env::args_os();
    let is_named = Path::new(&arguments.next()?)
        .file_stem()
        .is_some_and(|name| name.eq_ignore_ascii_case("fxc"));
    (is_named || arguments.next()? == "fxc").then_some(arguments)
}

fn expand(argument: String, depth: usize, all: &mut Vec<String>) -> Result<(), Fault> {
    let Some(path) = argument.strip_prefix('@') else {
        all.push(argument);
        return Ok(());
    };
    if depth == RESPONSE_NESTING {
        return Err(Fault::Other(format!(
            "{path}: response files nest deeper than {RESPONSE_NESTING}"
        )));
    }
    let content = files::read(path.replace('\\', "/").as_ref())?;
    // A byte order mark overrides the encoding, so UTF-16 is read too.
    let (text, ..) = encoding_rs::UTF_8.decode(&content);
    let words = hlsl::split_arguments(&text);
    words.into_iter().try_for_each(|word| expand(word, depth + 1, all))
}

fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Command, Fault> {
    let mut all = Vec::new();
    for argument in arguments {
        let argument = argument
            .into_string()
            .map_err(|it| Fault::Other(format!("{} is not UTF-8", it.display())))?;
        expand(argument, 0, &mut all)?;
    }
    let mut command = Command::parse(&all, |path| Path::new(path).exists())?;
    if let Some(input) = &command.input {
        crate::ledger::protect(input);
    }
    command.options.hlsl.includer = command.options.hlsl.includer.map(crate::options::protecting);
    if let Some(path) = &command.template {
        let template = dxshift::reflect(&files::read(path.as_ref())?, &Default::default())
            .map_err(|error| Fault::Other(format!("{path}: {error}")))?;
        let views = template.interface.resources.iter().filter(|resource| resource.is_writable());
        command.options.hlsl.view_registers =
            views.map(|view| (view.name.to_string(), view.register.index)).collect();
    }
    Ok(command)
}

pub fn run(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let (command, result) = match parse(arguments) {
        Ok(command) => (Some(command.clone()), carry_out(&command)),
        Err(fault) => (None, Err(fault)),
    };
    let lines = |diagnostics: &[Diagnostic]| {
        diagnostics.iter().map(|it| format!("{it}\n")).collect::<String>()
    };
    let mut messages = match &result {
        Ok(_) if command.as_ref().is_some_and(|it| it.hides_warnings) => String::new(),
        Ok(warnings) => lines(warnings),
        Err(Fault::Shader(error)) if !error.diagnostics().is_empty() => lines(error.diagnostics()),
        Err(Fault::Shader(error)) => format!("error: {}\n", dxshift::printable(&error.to_string())),
        Err(Fault::Other(message)) => format!("error: {}\n", dxshift::printable(message)),
    };
    let mut is_good = result.is_ok();
    if let Some(path) = command.as_ref().and_then(|command| command.messages.as_ref()) {
        match files::write(path.as_ref(), messages.as_bytes()) {
            Ok(()) => messages.clear(),
            Err(failure) => {
                is_good = false;
                messages += &format!("error: {}\n", failure.line());
            }
        }
    }
    if !is_good && command.is_some() {
        messages += "\ncompilation failed; no code produced\n";
    }
    // If standard error is closed, there is nowhere left to say so.
    let _ = std::io::stderr().write_all(messages.as_bytes());
    if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Gives the warnings.
fn carry_out(command: &Command) -> Result<Vec<Diagnostic>, Fault> {
    if command.task == Task::Help {
        files::print(std::io::stdout().lock(), HELP.as_bytes())?;
        return Ok(Vec::new());
    }
    let Some(path) = command.input.as_deref() else {
        files::print(std::io::stdout().lock(), HELP.as_bytes())?;
        return Err(Fault::Other("no input file".into()));
    };
    let input = files::read(path.as_ref())?;
    let options = &command.options;
    let is_loaded = dxshift::Format::detect(&input).is_some() && options.profile.is_none();
    let mut output = match command.task {
        Task::Preprocess => hlsl::preprocess(&input, &options.hlsl)?,
        Task::CompileRootSignature(version) => hlsl::root_signature(
            &input,
            options.entry.as_deref().unwrap_or("main"),
            version,
            &options.hlsl,
        )?,
        Task::Compile
            if !is_loaded && options.profile.is_none() && options.hlsl.effect.is_none() =>
        {
            return Err(Fault::Other("HLSL needs a profile, such as /T ps_5_0".into()));
        }
        Task::Compile if !is_loaded => dxshift::translate(&input, command.format(), options)
            .map_err(|error| match error.diagnostics() {
                [] => Fault::Other(format!("{path}: {error}")),
                _ => Fault::Shader(error),
            })?,
        _ => {
            let mut output = Output::default();
            output.bytes = dxshift::bytecode(&input, None)?.into_owned();
            output
        }
    };
    if command.task != Task::Preprocess {
        output.bytes = edit(command, std::mem::take(&mut output.bytes))?;
    }
    write_all(command, path, &output)?;
    Ok(output.warnings)
}

fn edit(command: &Command, mut code: Vec<u8>) -> Result<Vec<u8>, Fault> {
    let read =
        |path: &String| Ok::<_, Fault>(root_signature::read(&files::read(path.as_ref())?, None)?);
    for path in command.verify_root_signature.iter().chain(&command.set_root_signature) {
        read(path)?.check_shader(&dxshift::reflect(&code, &Default::default())?.interface)?;
    }
    if command.task == Task::ExtractRootSignature {
        code = root_signature::to_container(&root_signature::read(&code, None)?);
    }
    // Direct3D 9 bytecode is no container, so it has no parts to strip.
    if command.set_root_signature.is_none()
        && command.set_private.is_none()
        && (command.strip.is_empty() || !code.starts_with(b"DXBC"))
    {
        return Ok(code);
    }
    let mut parts = Parts::of(&code)?;
    if let Some(path) = &command.set_root_signature {
        parts.set(Tag(*b"RTS0"), read(path)?.to_bytes());
    }
    for group in &command.strip {
        _ = parts.remove(group.tags());
    }
    if let Some(path) = &command.set_private {
        parts.set(PRIVATE, files::read(path.as_ref())?);
    }
    Ok(parts.to_bytes())
}

fn header(command: &Command, code: &[u8]) -> Result<String, Fault> {
    let entry = command.options.entry.as_deref().unwrap_or("main");
    let profile = command.options.profile;
    let prefix = profile
        .filter(|it| it.model.major < 4)
        .map(|it| format!("{}{}{}_", it.stage.prefix(), it.model.major, it.model.minor));
    let default = format!("g_{}{}", prefix.unwrap_or_default(), entry.replace("::", "_"));
    let name = command.variable.as_ref().unwrap_or(&default);
    if name.starts_with(|first: char| first.is_ascii_digit())
        || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    {
        return Err(Fault::Other(format!("{name:?} is not a name in C")));
    }
    let mut text =
        format!("#if 0\n{}#endif\n\nconst BYTE {name}[] =\n{{", dxshift::disassemble(code)?);
    for (index, byte) in code.iter().enumerate() {
        if index > 0 {
            text.push_str(", ");
        }
        if index % BYTES_IN_A_ROW == 0 {
            text.push_str("\n    ");
        }
        let _ = write!(text, "{byte:>3}");
    }
    Ok(text + "\n};\n")
}

/// A file that the command asks for.
struct Product<'a> {
    path: &'a str,
    /// What FXC calls it when it reports success.
    kind: &'static str,
    content: Vec<u8>,
}

fn products<'a>(
    command: &'a Command,
    input: &str,
    output: &Output,
) -> Result<Vec<Product<'a>>, Fault> {
    let mut products = Vec::new();
    if let Some(path) = &command.object {
        products.push(Product { path, kind: "object", content: output.bytes.clone() });
    }
    if command.task != Task::Preprocess {
        // A call that asks for nothing gets the listing on standard output.
        let is_bare = command.object.is_none()
            && command.header.is_none()
            && command.get_private.is_none()
            && command.verify_root_signature.is_none();
        if let Some(path) = command.listing.as_deref().or(is_bare.then_some("-")) {
            let content = dxshift::disassemble(&output.bytes)?.into_bytes();
            products.push(Product { path, kind: "code", content });
        }
        if let Some(path) = &command.header {
            let content = header(command, &output.bytes)?.into_bytes();
            products.push(Product { path, kind: "header", content });
        }
    }
    if let Some(path) = &command.get_private {
        let parts = Parts::of(&output.bytes)?;
        let part = parts
            .get(&PRIVATE.0)
            .ok_or_else(|| Fault::Other(format!("{input} has no private data")))?;
        products.push(Product { path, kind: "private data", content: part.into() });
    }
    // A build may wait for this file. For a folder, the debug information would choose the name.
    if let Some(path) = command.debug.as_ref().filter(|path| !path.ends_with('/')) {
        products.push(Product { path, kind: "debug", content: Vec::new() });
    }
    if let Some(path) = &command.depfile {
        let targets: Vec<_> =
            products.iter().map(|product| product.path).filter(|&path| path != "-").collect();
        let rule =
            crate::depfile::make_rule(&targets, input, &output.includes).map_err(Fault::Other)?;
        products.push(Product { path, kind: "dependency", content: rule.into_bytes() });
    }
    Ok(products)
}

fn write_all(command: &Command, input: &str, output: &Output) -> Result<(), Fault> {
    let products = products(command, input, output)?;
    let is_quiet = command.is_quiet
        || command.task == Task::Preprocess
        || products.iter().any(|product| product.path == "-");
    // Nothing is written if any of them would replace an input, or another of them.
    for (index, Product { path, .. }) in products.iter().enumerate() {
        crate::ledger::check(path.as_ref())?;
        let is_file = *path != "-" && !path.starts_with("/dev/");
        if is_file && products[..index].iter().any(|earlier| earlier.path == *path) {
            return Err(Fault::Other(format!("{path}: another output of this call has that name")));
        }
    }
    for Product { path, kind, content } in products {
        files::write(path.as_ref(), &content)?;
        if !is_quiet {
            let line =
                format!("compilation {kind} save succeeded; see {}\n", dxshift::printable(path));
            files::print(std::io::stdout().lock(), line.as_bytes())?;
        }
    }
    Ok(())
}
