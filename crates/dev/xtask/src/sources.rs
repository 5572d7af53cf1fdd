//! `cargo xtask sources`: gives the HLSL, GLSL and WGSL that dxshift writes to their own compilers.

use crate::support::{bytecode_in, check_all, in_project, output_of, succeed};
use crate::tally::Tally;
use anyhow::{Context, Result, bail, ensure};
use dxshift::ComponentType::{Snorm, Unorm};
use dxshift::{
    Format, GlslVersion, Interface, Member, Options, Resource, ResourceKind, Side, Stage, Varying,
};
use dxshift_runner::{compile_with_flags, recompile_all, tool};
use std::path::{Path, PathBuf};

/// Few enough that a batch which is interrupted loses little.
const BATCH: usize = 50;

#[derive(clap::Parser)]
pub struct Arguments {
    /// Folders of bytecode; each gives its own line
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// hlsl, glsl, wgsl or msl. Nothing here compiles MSL, so each file of that counts as skipped.
    #[arg(long, value_name = "FORMAT")]
    to: Format,
    /// The version of GLSL
    #[arg(long)]
    glsl: Option<GlslVersion>,
    /// Who compiles the HLSL of the models up to 5.1
    #[arg(long, default_value = "microsoft", value_parser = ["microsoft", "dxshift"])]
    compiler: String,
    /// Take only every Nth file
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
}

struct Written {
    path: PathBuf,
    interface: Interface,
    text: String,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    arguments.folders.iter().map(|folder| check_folder(arguments, folder)).sum()
}

fn check_folder(arguments: &Arguments, folder: &Path) -> Result<Tally> {
    let mut options = Options::default();
    let mut written = Vec::new();
    let mut tally = Tally::default();
    let is_own_compiler = arguments.compiler == "dxshift";
    options.ignore_checksum = true;
    options.glsl = arguments.glsl.unwrap_or_default();
    let has_all_stages = matches!(arguments.to, Format::Hlsl | Format::Glsl);
    for path in bytecode_in(&[folder])?.into_iter().step_by(arguments.every.max(1)) {
        let bytes = std::fs::read(&path)?;
        let interface = dxshift::reflect(&bytes, &options)
            .with_context(|| path.display().to_string())?
            .interface;
        if !has_all_stages
            && !matches!(interface.stage, Stage::Vertex | Stage::Pixel | Stage::Compute)
        {
            continue;
        }
        if is_own_compiler && interface.model.major >= 6 {
            continue;
        }
        match dxshift::translate(
            &bytes,
            arguments.to,
            &stand_ins(&interface, arguments.to, &options),
        ) {
            Ok(output) => {
                written.push(Written { path, interface, text: String::from_utf8(output.bytes)? });
            }
            Err(error) => tally += Tally::refusal(path.display(), &error),
        }
    }
    let refused = tally.skips.len() + tally.failures.len();
    tally += match arguments.to {
        Format::Hlsl if is_own_compiler => check_all(&written, check_with_own_compiler),
        Format::Hlsl => {
            check_all(&written.chunks(BATCH).collect::<Vec<_>>(), |batch| check_hlsl(batch))
        }
        Format::Glsl => {
            written.sort_by_key(|it| it.interface.stage);
            // For Vulkan, glslang links all that it is given.
            let most = if options.glsl == GlslVersion::Vulkan { 1 } else { BATCH };
            let stages = written.chunk_by(|a, b| a.interface.stage == b.interface.stage);
            check_all(&stages.flat_map(|stage| stage.chunks(most)).collect::<Vec<_>>(), |batch| {
                check_glsl(batch)
            })
        }
        Format::Wgsl => check_wgsl(&written)?,
        _ => written
            .iter()
            .map(|it| {
                Tally::skip(it.path.display(), "it is written, but no compiler here takes it")
            })
            .sum(),
    };
    let passed = tally.passed;
    let all = written.len() + refused;
    let share = 100.0 * passed as f64 / all as f64;
    println!(
        "{}: {passed} of {all} ({share:.1}%) are good {}; {refused} are refused",
        folder.display(),
        arguments.to
    );
    Ok(tally)
}

/// The options with a choice for each thing that only an application knows, as any one gives source
/// to check.
fn stand_ins(interface: &Interface, to: Format, options: &Options) -> Options {
    let mut options = options.clone();
    if to == Format::Glsl && interface.stage == Stage::Domain {
        let mut hull =
            interface.clone().with_stage(Stage::Hull).with_outputs(interface.inputs.clone());
        hull.execution.partitioning = Some(dxshift::Partitioning::Integer);
        hull.execution.tessellator_output = Some(dxshift::TessellatorOutput::Point);
        options.link = Some(hull);
    }
    options.naga_output.group_coherence = true;
    for resource in &interface.resources {
        if resource.count.is_none() {
            options.array_lengths.insert(resource.register, 8);
        }
        let is_told = matches!(resource.declared.lanes, 1 | 2 | 4)
            && !matches!(resource.component, Unorm | Snorm);
        if resource.kind.has_texels() && !is_told && matches!(to, Format::Wgsl | Format::Msl) {
            options
                .bindings
                .formats
                .insert(resource.register, dxshift::TexelFormat::single(resource.component));
        }
    }
    options
}

/// Checks shaders of one stage together, because glslang is slow to start, and halves a batch that
/// fails.
fn check_glsl(batch: &[Written]) -> Tally {
    match (run_glslang(batch), batch) {
        (result, [only]) => Tally::of(only.path.display(), result),
        (Ok(()), _) => Tally::passes(batch.len()),
        _ => batch.chunks(batch.len().div_ceil(2)).map(check_glsl).sum(),
    }
}

/// The second line holds the arguments.
fn run_glslang(batch: &[Written]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let line = batch[0].text.lines().nth(1).unwrap_or_default();
    let mut command = tool("glslang");
    command.args(line.strip_prefix("// ").context("it states no arguments")?.split_whitespace());
    for (number, it) in batch.iter().enumerate() {
        std::fs::write(folder.path().join(number.to_string()), &it.text)?;
        command.arg(number.to_string());
    }
    succeed(command.current_dir(&folder))
}

fn check_wgsl(written: &[Written]) -> Result<Tally> {
    let folder = tempfile::tempdir()?;
    for it in written {
        let name = format!("{}.wgsl", it.path.file_name().unwrap_or_default().display());
        std::fs::write(folder.path().join(name), &it.text)?;
    }
    // Each complaint has a line, and the last line counts the good files.
    let report = output_of(tool(in_project("tools/wgsl-in-chromium")).arg(folder.path()))?;
    let mut lines = report.lines();
    let mut tally = Tally::passes(lines.next_back().unwrap_or_default().parse()?);
    for complaint in lines {
        tally += Tally::failure("Chromium", complaint);
    }
    ensure!(
        tally.passed == written.len() || !tally.failures.is_empty(),
        "Chromium did not see every file"
    );
    Ok(tally)
}

fn check_hlsl(batch: &[Written]) -> Tally {
    let results = match recompile_all(&batch.iter().map(|it| it.text.clone()).collect::<Vec<_>>()) {
        Ok(results) => results,
        Err(error) => return Tally::of("a batch", Err(error)),
    };
    let verdicts = batch.iter().zip(results);
    verdicts
        .map(|(it, bytecode)| {
            Tally::of(it.path.display(), compare_interfaces(&it.interface, bytecode))
        })
        .sum()
}

/// The first line holds the arguments.
fn check_with_own_compiler(written: &Written) -> Tally {
    let compile = || {
        let flags = written.text.lines().next().and_then(|line| line.strip_prefix("// "));
        compile_with_flags(&written.text, flags.context("it states no arguments")?)
    };
    let compiled = compile();
    if let Some(refusal) = compiled.as_ref().err().and_then(|error| error.downcast_ref()) {
        return Tally::refusal(written.path.display(), refusal);
    }
    Tally::of(written.path.display(), compare_interfaces(&written.interface, compiled))
}

fn compare_interfaces(original: &Interface, bytecode: Result<Vec<u8>>) -> Result<()> {
    let recompiled = dxshift::reflect(&bytecode?, &Options::default())?.interface;
    for &side in Side::ALL {
        compare_signatures(original, &recompiled, side)?;
    }
    for resource in &recompiled.resources {
        compare_binding(original, resource)?;
    }
    Ok(())
}

/// Direct3D 9 links by semantic, and later models by register.
fn compare_signatures(original: &Interface, recompiled: &Interface, side: Side) -> Result<()> {
    let is_legacy = original.model.major < 4;
    let describe = |it: &Varying| {
        let semantic = it.system_value.map_or(it.semantic.to_ascii_uppercase(), |value| {
            value.name().to_ascii_uppercase().into()
        });
        let place = format!(
            " in stream {} at {:?}, lanes {:#x} of {}",
            it.stream, it.register, it.mask, it.component
        );
        format!("{semantic}{}{}", it.index, if is_legacy { "" } else { &place })
    };
    let [before, after] = [original, recompiled].map(|interface| {
        let stated = interface
            .signature(side)
            .iter()
            .filter(|it| it.register.is_some() || side != Side::Input);
        stated.map(describe).collect::<Vec<_>>()
    });
    // FXC leaves out the inputs of Direct3D 9 that it finds unused, and adds the output that each
    // shader must have.
    let lost = before.iter().find(|it| !(after.contains(it) || is_legacy && side == Side::Input));
    let added = after.iter().find(|it| !(before.contains(it) || is_legacy && side == Side::Output));
    ensure!(
        lost.is_none() && added.is_none(),
        "the {side} signature lost {lost:?} and gained {added:?}"
    );
    Ok(())
}

/// A resource that nothing uses may be gone; each that is left must be as it was.
fn compare_binding(original: &Interface, resource: &Resource) -> Result<()> {
    let register = resource.register;
    let Some(before) = original.resources.iter().find(|it| it.register == register) else {
        bail!("{register} is new")
    };
    let form = |it: &Resource| {
        let stride = if it.kind == ResourceKind::StructuredBuffer { it.size } else { 0 };
        let is_float = it.component.is_float();
        (
            it.kind,
            it.count,
            stride,
            it.kind.has_texels() && is_float,
            it.comparison,
            it.globally_coherent,
            it.rasterizer_ordered,
        )
    };
    ensure!(
        form(before) == form(resource),
        "{register} was {:?} and is {:?}",
        form(before),
        form(resource)
    );
    let [before, after] =
        [before, resource].map(|it| it.layout.as_ref().map_or(&[][..], |layout| &layout.members));
    let has_moved = |it: &&Member| {
        before.iter().any(|old| old.name == it.name)
            && !before.iter().any(|old| (&old.name, old.offset) == (&it.name, it.offset))
    };
    if let Some(member) = after.iter().find(has_moved) {
        bail!("{} has moved in {register}", member.name);
    }
    Ok(())
}
