//! The project's own commands. `docs/testing.md` and `docs/performance.md` say when to run which.

mod assembly;
mod bake;
mod bench;
mod compare;
mod conformance;
mod corpus;
mod dist;
mod dxil;
mod effects;
mod generated;
mod growth;
mod hlsl;
mod listings;
mod messages;
mod pipelines;
mod random_hlsl;
mod refusals;
mod same_output;
mod shader_test;
mod sources;
mod support;
mod tally;
mod tokens;
mod verdicts;
mod vkd3d;
mod vkd3d_suite;
mod wgsl;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use tally::Tally;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Command {
    /// Run .shader_test files on a Vulkan driver
    ShaderTest(shader_test::Arguments),
    /// Check that dxshift accepts and rejects the HLSL of .shader_test files as they say
    Verdicts {
        /// Files, or folders of them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Install the reference tools and check dxshift against them
    Conformance(conformance::Arguments),
    /// Run vkd3d's shader tests, and compare what fails with tests/vkd3d-differences.txt
    Vkd3dSuite { folder: String },
    /// Check that two builds of the command line give the same bytes and messages
    SameOutput(same_output::Arguments),
    /// Check SPIR-V output with spirv-val, and listings against Microsoft's
    Spirv {
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    },
    /// Check that bytecode with flipped bits gives an error or valid SPIR-V
    Damaged {
        folder: PathBuf,
        /// How many damaged copies of each file
        #[arg(long, default_value_t = 2)]
        rounds: u64,
    },
    /// Check that listings assemble to the same tokens
    Assembly {
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    },
    /// Check the verdict and the first message of each HLSL file against FXC's
    Messages { folder: PathBuf },
    /// Run bytecode on seeded inputs, directly and by another way, and compare what it writes
    Compare(compare::Arguments),
    /// Check DXIL output with Microsoft's validator, and against the peers
    Dxil(dxil::Arguments),
    /// Check DXBC and Direct3D 9 output with FXC, and against the peers
    Tokens(tokens::Arguments),
    /// Compare the results of seeded random HLSL programs, with each compiler and down each route
    RandomHlsl(random_hlsl::Arguments),
    /// Hold seeded programs to FXC's verdicts, tables and values
    Generated(generated::Arguments),
    /// Hold the HLSL files of a folder to FXC's tables or values
    LikeFxc { folder: PathBuf },
    /// Compare the HLSL compiler with FXC on the rows of a jobs.tsv
    Hlsl(hlsl::Arguments),
    /// Check HLSL, GLSL or WGSL output with its own compiler
    Sources(sources::Arguments),
    /// Compare dxshift with its peers, in translation time and in cost on a GPU, as the tables of
    /// docs/performance.md
    Bench(bench::Arguments),
    /// Time every route through the library, both C APIs, the browser package and the command line
    Interfaces(bench::interfaces::Arguments),
    /// Draw the chart of docs/performance.md from its first table
    Chart,
    /// Run WGSL compute shaders through dxshift and through naga's own SPIR-V writer, and compare
    /// their buffers
    Wgsl(wgsl::Arguments),
    /// Check effects against Microsoft's compiler
    Effects(effects::Arguments),
    /// Build the C libraries into target/dist
    Dist(dist::Arguments),
    /// Run clients of libvkd3d-shader on dxshift's library
    Vkd3d(vkd3d::Arguments),
    /// Show what ten times the instructions, branches and so on cost, as the tables of
    /// docs/performance.md
    Growth(growth::Arguments),
    #[command(hide = true)]
    GrowthWorker(growth::worker::Arguments),
    /// Time pictures that are baked on the CPU against those that the driver draws
    Bake(bake::Arguments),
    /// Time how long the Vulkan driver takes to build compute pipelines from each folder's SPIR-V
    Pipelines(pipelines::Arguments),
}

impl Command {
    /// Gives the tally of a command that checks something.
    fn run(self) -> Result<Option<Tally>> {
        let tally = match self {
            Self::ShaderTest(arguments) if arguments.is_worker => {
                return without_tally(shader_test::work(&arguments));
            }
            Self::ShaderTest(arguments) => shader_test::run(&arguments),
            Self::Verdicts { paths } => verdicts::run(&paths),
            Self::Conformance(arguments) => conformance::run(&arguments),
            Self::Vkd3dSuite { folder } => vkd3d_suite::run(&folder),
            Self::SameOutput(arguments) => same_output::run(&arguments),
            Self::Spirv { folders } => folders.iter().map(|folder| corpus::check(folder)).sum(),
            Self::Damaged { folder, rounds } => corpus::check_damaged(&folder, rounds),
            Self::Assembly { folders } => {
                folders.iter().map(|folder| assembly::check(folder)).sum()
            }
            Self::Messages { folder } => messages::run(&folder),
            Self::Compare(arguments) => compare::run(&arguments),
            Self::Dxil(arguments) => dxil::run(&arguments),
            Self::Tokens(arguments) => tokens::run(&arguments),
            Self::Generated(arguments) => generated::run(&arguments),
            Self::LikeFxc { folder } => generated::check_folder(&folder),
            Self::RandomHlsl(arguments) => random_hlsl::run(&arguments),
            Self::Hlsl(arguments) => hlsl::run(&arguments),
            Self::Sources(arguments) => sources::run(&arguments),
            Self::Effects(arguments) => effects::run(&arguments),
            Self::Vkd3d(arguments) => vkd3d::run(&arguments),
            Self::Wgsl(arguments) => wgsl::run(&arguments),
            Self::Bake(arguments) => bake::run(&arguments),
            Self::Growth(arguments) => growth::run(&arguments),
            Self::Dist(arguments) => return without_tally(dist::run(arguments)),
            Self::Bench(arguments) => return without_tally(bench::run(&arguments)),
            Self::Chart => return without_tally(bench::chart::run()),
            Self::Interfaces(arguments) => {
                return without_tally(bench::interfaces::run(&arguments));
            }
            Self::GrowthWorker(arguments) => return without_tally(growth::worker::run(arguments)),
            Self::Pipelines(arguments) => return without_tally(pipelines::run(&arguments)),
        };
        tally.map(Some)
    }
}

/// The outcome of a command that checks nothing.
fn without_tally(result: Result<()>) -> Result<Option<Tally>> {
    result?;
    Ok(None)
}

fn main() -> Result<ExitCode> {
    let command = Command::parse();
    // Its skips stand in a list of their own.
    let shows_skips = !matches!(command, Command::Conformance(_));
    let Some(mut tally) = command.run()? else { return Ok(ExitCode::SUCCESS) };
    if shows_skips {
        tally.skips.sort();
        for skip in &tally.skips {
            println!("skipped {}: {}", skip.subject, skip.reason);
        }
    }
    println!("{tally}");
    Ok(if tally.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
