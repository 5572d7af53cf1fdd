//! The `dxshift` command line.

mod batch;
mod convert;
mod disasm;
mod failure;
mod files;
mod inspect;
mod legacy;
mod options;
mod report;

use clap::{Parser, Subcommand};
use failure::Failure;
use std::process::ExitCode;

/// Translates Direct3D shaders.
#[derive(Parser)]
#[command(
    name = "dxshift",
    version,
    after_help = "Exit status: 0 if all went well, 1 if an input failed, 2 for a wrong call."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Translate shaders to another format
    Convert(convert::Arguments),
    /// List bytecode as Microsoft's compilers do
    Disasm(disasm::Arguments),
    /// Show a shader's signatures, resources and features, and where they land in the output
    Inspect(inspect::Arguments),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Disasm(arguments) => disasm::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
    };
    result.map_or_else(Failure::exit, |()| ExitCode::SUCCESS)
}
