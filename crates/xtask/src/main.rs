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
mod growth;
mod hlsl;
mod listings;
mod pipelines;
mod random_hlsl;
mod shader_test;
mod sources;
mod support;
mod tokens;
mod verdicts;
mod vkd3d;
mod wgsl;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Command {
    /// Run .shader_test files on a Vulkan driver
    ShaderTest(shader_test::Arguments),
    /// Check that dxshift accepts and rejects the HLSL of .shader_test files as they say
    Verdicts {
        /// Files, or folders of them
        #[arg(required = true)]
        paths: Vec<std::path::PathBuf>,
    },
    /// Install the reference tools and check dxshift against them
    Conformance(conformance::Arguments),
    /// Run bytecode on seeded inputs, directly and by another way, and compare what it writes
    Compare(compare::Arguments),
    /// Check DXIL output with Microsoft's validator, and against the peers
    Dxil(dxil::Arguments),
    /// Check DXBC and Direct3D 9 output with FXC, and against the peers
    Tokens(tokens::Arguments),
    /// Compare the results of seeded random HLSL programs, with each compiler and down each route
    RandomHlsl(random_hlsl::Arguments),
    /// Compare the HLSL compiler with FXC on the rows of a jobs.tsv
    Hlsl(hlsl::Arguments),
    /// Check HLSL, GLSL or WGSL output with its own compiler
    Sources(sources::Arguments),
    /// Time dxshift against its peers, and print the table of docs/performance.md
    Bench(bench::peers::Arguments),
    /// Time every route through the library, both C APIs, the browser package and the command line
    Interfaces(bench::interfaces::Arguments),
    /// Draw the chart of docs/performance.md from its first table
    Chart,
    /// Run WGSL compute shaders through dxshift and through naga's own SPIR-V writer, and compare their buffers
    Wgsl(wgsl::Arguments),
    /// Check effects against Microsoft's compiler
    Effects(effects::Arguments),
    /// Build the C libraries into target/dist
    Dist(dist::Arguments),
    /// Run clients of libvkd3d-shader on dxshift's library
    Vkd3d(vkd3d::Arguments),
    /// Show what ten times the instructions, branches and so on cost, as the tables of docs/performance.md
    Growth(growth::Arguments),
    #[command(hide = true)]
    GrowthWorker(growth::worker::Arguments),
    /// Time pictures that are baked on the CPU against those that the driver draws
    Bake(bake::Arguments),
    /// Time how long the Vulkan driver takes to build compute pipelines from each folder's SPIR-V
    Pipelines(pipelines::Arguments),
}

fn main() -> anyhow::Result<std::process::ExitCode> {
    let tally = match Command::parse() {
        Command::ShaderTest(arguments) if arguments.is_worker => {
            return shader_test::work(&arguments).map(|()| 0.into());
        }
        Command::ShaderTest(arguments) => shader_test::run(&arguments)?,
        Command::Verdicts { paths } => verdicts::run(&paths)?,
        Command::Conformance(arguments) => conformance::run(&arguments)?,
        Command::Compare(arguments) => compare::run(&arguments)?,
        Command::Dxil(arguments) => dxil::run(&arguments)?,
        Command::Tokens(arguments) => tokens::run(&arguments)?,
        Command::RandomHlsl(arguments) => random_hlsl::run(&arguments)?,
        Command::Hlsl(arguments) => hlsl::run(&arguments)?,
        Command::Sources(arguments) => sources::run(&arguments)?,
        Command::Effects(arguments) => effects::run(&arguments)?,
        Command::Dist(arguments) => return dist::run(arguments).map(|()| 0.into()),
        Command::Vkd3d(arguments) => vkd3d::run(&arguments)?,
        Command::Wgsl(arguments) => wgsl::run(&arguments)?,
        Command::Bake(arguments) => bake::run(&arguments)?,
        Command::Bench(arguments) => return bench::peers::run(&arguments).map(|()| 0.into()),
        Command::Chart => return bench::chart::run().map(|()| 0.into()),
        Command::Interfaces(arguments) => return bench::interfaces::run(&arguments).map(|()| 0.into()),
        Command::Growth(arguments) => growth::run(&arguments)?,
        Command::GrowthWorker(arguments) => return growth::worker::run(arguments).map(|()| 0.into()),
        Command::Pipelines(arguments) => return pipelines::run(&arguments).map(|()| 0.into()),
    };
    println!("{tally}");
    Ok(u8::from(tally.failed > 0).into())
}
