//! `cargo xtask shader-test`. Each file runs in a process of its own, so a driver's crash loses
//! only that file.

use crate::support::{check_all, files_in, install_tools, timed_worker};
use crate::tally::Tally;
use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use dxshift::Format;
use dxshift_runner::script::{Action, Step, plan};
use dxshift_runner::{
    Backend, Compiler, Cpu, OpenGl, Outcome, Route, Session, Variant, Vulkan, precompile,
};
use std::path::{Path, PathBuf};
use std::process::Command;

const SECONDS_FOR_ONE_FILE: u32 = 300;

#[derive(Clone, clap::Parser)]
pub struct Arguments {
    /// Files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The execution pass: models 2 and 3, models 4 and 5, or model 6
    #[arg(long, default_value = "5", value_parser = PossibleValuesParser::new(["3", "5", "6"]).try_map(|model| model.parse::<u8>()))]
    model: u8,
    /// Who compiles the HLSL
    #[arg(long, default_value = "microsoft", value_parser = ["microsoft", "dxshift"])]
    compiler: String,
    /// Translate to this format, and back from it, on the way; `cpu` runs the interpreter instead
    #[arg(long, value_name = "FORMAT")]
    via: Option<String>,
    /// Compile the HLSL of one stage with dxshift for this profile, such as ps_1_4 or
    /// ps_4_0_level_9_3
    #[arg(long)]
    profile: Option<dxshift::Profile>,
    /// Translate for Vulkan 1.0, with texel buffers, combined samplers, push constants and linked
    /// stages
    #[arg(long)]
    alternative: bool,
    /// Run the GLSL of `--via glsl` on OpenGL
    #[arg(long, requires = "via", conflicts_with = "alternative")]
    opengl: bool,
    /// Count each error of the Vulkan validation layer as a failure
    #[arg(long)]
    validate: bool,
    /// Run one file in this process, and print a line for each probe
    #[arg(long = "worker", hide = true)]
    pub is_worker: bool,
}

impl Arguments {
    fn is_on_cpu(&self) -> bool {
        self.via.as_deref() == Some("cpu")
    }

    fn route(&self) -> Result<Route> {
        let compiler =
            if self.compiler == "dxshift" { Compiler::Dxshift } else { Compiler::Microsoft };
        let via = match &self.via {
            Some(name) if !self.is_on_cpu() => Some(name.parse::<Format>()?),
            _ => None,
        };
        let variant = if self.alternative {
            Some(Variant::Alternative)
        } else if self.opengl {
            Some(Variant::OpenGl)
        } else if self.is_on_cpu() {
            Some(Variant::Cpu)
        } else {
            None
        };
        Ok(Route { compiler, via, profile: self.profile, variant })
    }

    fn worker(&self, path: &Path) -> Command {
        let mut command = timed_worker(SECONDS_FOR_ONE_FILE);
        command.args(["shader-test", "--worker"]).arg(path);
        command.args(["--model", &self.model.to_string(), "--compiler", &self.compiler]);
        if let Some(via) = &self.via {
            command.args(["--via", via]);
        }
        if let Some(profile) = self.profile {
            command.args(["--profile", &profile.to_string()]);
        }
        if self.opengl {
            command.arg("--opengl");
        }
        if self.alternative {
            command.arg("--alternative");
        }
        if self.validate {
            command.arg("--validate");
        }
        command
    }

    fn plan(&self, path: &Path) -> Result<Vec<Step>> {
        plan(&String::from_utf8_lossy(&std::fs::read(path)?), self.model)
            .with_context(|| path.display().to_string())
    }
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let paths = files_in(&arguments.paths, "shader_test")?;
    ensure!(!paths.is_empty(), "there is no .shader_test file in {:?}", arguments.paths);
    let files: Vec<_> = paths.iter().map(|path| (path, arguments.plan(path))).collect();
    if arguments.route()?.compiler == Compiler::Microsoft {
        let steps = files.iter().flat_map(|(_, steps)| steps.iter().flatten());
        let sources = steps.flat_map(|step| {
            if let Action::Run(sources, ..) = &step.action { &sources[..] } else { &[] }
        });
        // A machine that has the cache but not the compilers can still run the tests.
        if precompile(sources.clone()).is_err() {
            install_tools()?;
            precompile(sources)?;
        }
    }
    Ok(check_all(&files, |(path, steps)| match steps {
        Ok(steps) => run_file(arguments, path, steps)
            .unwrap_or_else(|error| Tally::of(path.display(), Err(error))),
        Err(error) => Tally::of("a file", Err(anyhow::anyhow!("{error:#}"))),
    }))
}

fn run_file(arguments: &Arguments, path: &Path, steps: &[Step]) -> Result<Tally> {
    let probes: Vec<_> =
        steps.iter().filter(|step| matches!(step.action, Action::Probe(_))).collect();
    if probes.is_empty() {
        return Ok(Tally::default());
    }
    let output = arguments.worker(path).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    let mut tally = Tally::default();
    let lost = format!(
        "FAILED the run ended early, {}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim()
    );
    // Each probe that the worker did not reach fails.
    let outcomes = report
        .lines()
        .filter_map(|line| line.strip_prefix("probe "))
        .chain(std::iter::repeat(lost.as_str()));
    for (probe, outcome) in probes.iter().zip(outcomes) {
        let (verdict, detail) = outcome.split_once(' ').unwrap_or((outcome, ""));
        let subject = format!("{}:{}", path.display(), probe.line);
        tally += match verdict {
            "passed" => Tally::passes(1),
            "skipped" => Tally::skip(subject, detail),
            _ => Tally::failure(subject, detail),
        };
    }
    Ok(tally)
}

pub fn work(arguments: &Arguments) -> Result<()> {
    let mut backend: Box<dyn Backend> = if arguments.is_on_cpu() {
        Box::new(Cpu::default())
    } else if arguments.opengl {
        Box::new(OpenGl::new()?)
    } else {
        Box::new(Vulkan::new(arguments.validate)?)
    };
    let mut session = Session::new(&mut *backend, arguments.route()?);
    for step in arguments.plan(&arguments.paths[0])? {
        match session.step(&step) {
            Some(Outcome::Passed) => println!("probe passed"),
            Some(Outcome::Failed(why)) => println!("probe FAILED {}", dxshift::printable(&why)),
            Some(Outcome::Skipped(why)) => println!("probe skipped {}", dxshift::printable(&why)),
            None => {}
        }
    }
    // Unloading the driver under its own threads would crash.
    std::process::exit(0)
}
