//! `cargo xtask compare`: another way to SPIR-V must compute what the direct one does, on seeded
//! inputs.

use crate::support::{bytecode_in, check_all, output_of, timed_worker};
use crate::tally::Tally;
use anyhow::{Context, Result, ensure};
use dxshift::{Capture, ErrorKind, Format, GlslVersion, Options, Stage};
use dxshift_runner::side_by_side::{Subject, can_run, compare, compare_with_cpu};
use dxshift_runner::{Cpu, Shader, Vulkan, glslang, recompile, tool, validate_dxbc};
use std::path::{Path, PathBuf};

const SECONDS_FOR_ONE_FILE: u32 = 240;

/// For a shader that writes nothing at first.
const FURTHER_SEEDS: u64 = 12;

#[derive(clap::Parser)]
pub struct Arguments {
    /// Bytecode files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The other way leads through this format: bytecode is read back, HLSL and GLSL go to their
    /// compilers
    #[arg(long, value_name = "FORMAT", required_unless_present_any = ["peer", "against", "cpu"])]
    via: Option<Format>,
    /// The other way ends with dxil-spirv
    #[arg(long)]
    peer: bool,
    /// The other way starts from this file
    #[arg(long, value_name = "FILE", requires = "worker", hide = true)]
    against: Option<PathBuf>,
    /// The other way is dxshift's interpreter
    #[arg(long, conflicts_with_all = ["peer", "via"])]
    cpu: bool,
    /// Only shaders of this stage
    #[arg(long)]
    stage: Option<Stage>,
    /// Take only every Nth file
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// How many seeds to run
    #[arg(long, default_value_t = 3)]
    seeds: u64,
    /// Also show the counts of words for the files that agree
    #[arg(long)]
    verbose: bool,
    /// Compare one file in this process
    #[arg(long, hide = true)]
    worker: bool,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    if arguments.worker {
        let verdict = work(arguments, &arguments.paths[0]);
        match verdict.as_ref().err().and_then(|error| error.downcast_ref::<dxshift::Error>()) {
            Some(error) if is_refusal(error) => println!("skipped: {}", error.message()),
            _ => println!("{}", verdict?),
        }
        // Unloading the driver under its own threads would crash.
        std::process::exit(0)
    }
    let is_wanted = |path: &PathBuf| {
        let reflection = std::fs::read(path)
            .ok()
            .and_then(|bytes| dxshift::reflect(&bytes, &Options::default()).ok());
        // A file that cannot be read goes on, and fails.
        reflection.map(|it| it.interface).is_none_or(|it| {
            // Only dxshift's own SPIR-V has the decorations that capture a vertex shader's outputs.
            let is_captured = it.stage != Stage::Vertex
                || !arguments.peer && !arguments.cpu && arguments.via != Some(Format::Glsl);
            can_run(&it) && is_captured && arguments.stage.is_none_or(|stage| stage == it.stage)
        })
    };
    let files: Vec<_> = bytecode_in(&arguments.paths)?
        .into_iter()
        .filter(is_wanted)
        .step_by(arguments.every.max(1))
        .collect();
    Ok(check_all(&files, |path| {
        let mut command = timed_worker(SECONDS_FOR_ONE_FILE);
        command.args(["compare", "--worker"]).arg(path);
        if let Some(via) = arguments.via {
            command.args(["--via", via.name()]);
        }
        if arguments.peer {
            command.arg("--peer");
        }
        if arguments.cpu {
            command.arg("--cpu");
        }
        // One thread fixes the order of the groups.
        command
            .args(["--seeds", &arguments.seeds.to_string()])
            .env("LP_NUM_THREADS", "1")
            .env("RUST_BACKTRACE", "0");
        let verdict = output_of(&mut command);
        if arguments.verbose
            && let Ok(verdict) = &verdict
        {
            print!("{}: {verdict}", path.display());
        }
        Tally::of_worker(path.display(), verdict)
    }))
}

fn is_refusal(error: &dxshift::Error) -> bool {
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Options)
}

fn through_peer(bytecode: &[u8]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in"), bytecode)?;
    output_of(
        tool("peers")
            .args(["dxil-spirv", "spirv", "in", "--passes", "1", "--out", "."])
            .current_dir(&folder),
    )?;
    std::fs::read(folder.path().join("in.spirv")).context("dxil-spirv refuses it")
}

fn work(arguments: &Arguments, path: &Path) -> Result<String> {
    let input = std::fs::read(path)?;
    let mut options = Options::default();
    options.ignore_checksum = true;
    options.glsl = GlslVersion::Vulkan;
    let reference = Subject::of(&input, &options)?;
    let mut output =
        arguments.via.map(|via| dxshift::translate(&input, via, &options)).transpose()?;
    let bytecode = match (arguments.via, &mut output) {
        (Some(Format::Hlsl), Some(output)) => recompile(std::mem::take(&mut output.bytes))?,
        (_, Some(output)) => std::mem::take(&mut output.bytes),
        _ => match &arguments.against {
            Some(path) => std::fs::read(path)?,
            None => input.clone(),
        },
    };
    if arguments.via == Some(Format::Dxbc) {
        validate_dxbc(&bytecode)?;
    }
    let candidate = match output {
        Some(mut output) if arguments.via == Some(Format::Glsl) => {
            output.bytes = glslang(&bytecode, reference.interface.stage)?;
            let translate = Box::new(move |_: &[Capture]| Ok(output.clone()));
            Subject { interface: reference.interface.clone(), translate }
        }
        _ if arguments.cpu => {
            let Shader { interface, output } = Cpu::load(&input, &options)?;
            Subject { interface, translate: Box::new(move |_: &[Capture]| Ok(output.clone())) }
        }
        _ if arguments.peer => Subject::foreign(
            dxshift::reflect(&bytecode, &options)?.interface,
            &through_peer(&bytecode)?,
        )?,
        _ => Subject::of(&bytecode, &options)?,
    };
    let mut vulkan = Vulkan::new(false)?;
    let subjects = [reference, candidate];
    let run = if arguments.cpu { compare_with_cpu } else { compare };
    let mut compare = |seeds| run(&mut vulkan, &subjects, seeds);
    let mut comparison = compare(0..arguments.seeds)?;
    if comparison.written == 0 {
        comparison = compare(arguments.seeds..arguments.seeds + FURTHER_SEEDS)?;
    }
    ensure!(comparison.different == 0, "{comparison}");
    Ok(if comparison.written == 0 {
        "skipped: it writes nothing on these inputs".into()
    } else {
        comparison.to_string()
    })
}
