//! The `dxshift` command line.

mod asm;
mod batch;
mod convert;
mod depfile;
mod disasm;
mod excerpt;
mod extract;
mod failure;
mod files;
mod fxc;
mod guard;
mod inspect;
mod ledger;
mod manual;
mod options;
mod parts;
mod rootsig;
mod run;
mod slice;

use clap::{CommandFactory, Parser, Subcommand};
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
    /// Compile HLSL with FXC's own flags; `dxshift fxc /?` lists them
    Fxc,
    /// List bytecode as Microsoft's compilers do
    Disasm(disasm::Arguments),
    /// Show a shader's signatures, resources and features, and where they land in the output
    Inspect(inspect::Arguments),
    /// Assemble listings of Direct3D 9 bytecode and DXBC
    Asm(asm::Arguments),
    /// Find the shaders and effects inside any files
    Extract(extract::Arguments),
    /// List, extract, add, replace and strip a container's parts
    #[command(subcommand)]
    Parts(parts::Command),
    /// Print, compile and convert root signatures
    Rootsig(rootsig::Arguments),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages
    Man {
        /// Where they go, as in ~/.local/share/man/man1
        folder: std::path::PathBuf,
    },
    /// Run a shader on the CPU: print its outputs, or bake it into a picture
    Run(run::Arguments),
    /// Cut a program out of a shader: up to an instruction, with a register replaced, or for some
    /// outputs
    Slice(slice::Arguments),
}

fn main() -> ExitCode {
    if let Some(arguments) = fxc::arguments() {
        return fxc::run(arguments);
    }
    let result = match Cli::parse().command {
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Fxc => return fxc::run(std::iter::empty()),
        Command::Disasm(arguments) => disasm::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Asm(arguments) => asm::run(&arguments),
        Command::Extract(arguments) => extract::run(&arguments),
        Command::Parts(command) => parts::run(&command),
        Command::Rootsig(arguments) => rootsig::run(&arguments),
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man { folder } => manual::pages(Cli::command(), &folder),
        Command::Run(arguments) => run::run(&arguments),
        Command::Slice(arguments) => slice::run(&arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.exit(),
    }
}
