//! `dxshift completions` and `dxshift man`.

use crate::failure::Failure;
use crate::files;
use clap::Command;
use std::path::Path;

pub fn completions(mut command: Command, shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "dxshift", &mut script);
    files::print(std::io::stdout().lock(), &script)
}

/// Writes a page for the command and for each one under it.
pub fn pages(command: Command, folder: &Path) -> Result<(), Failure> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let mut pending = vec![&command];
    while let Some(command) = pending.pop() {
        let page = clap_mangen::Man::new(command.clone());
        let mut text = Vec::new();
        let path = folder.join(page.get_filename());
        page.render(&mut text).map_err(|error| Failure::file(&path, "cannot write", error))?;
        files::write(&path, &text)?;
        pending.extend(command.get_subcommands());
    }
    Ok(())
}
