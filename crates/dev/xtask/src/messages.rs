//! `cargo xtask messages`: holds the expected messages of our HLSL compiler to FXC's.
//!
//! Beside each source is a snapshot of what dxshift says. FXC must give the same verdict, and the
//! code and the line of our first message must be among its own.

use crate::support::files_in;
use crate::tally::Tally;
use anyhow::{Context, Result, ensure};
use dxshift::hlsl::{Command, split_arguments};
use dxshift_runner::tool;
use std::path::Path;

fn check(path: &Path) -> Result<()> {
    let source = std::fs::read_to_string(path)?;
    let flags = source
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("// "))
        .context("it states no flags")?;
    let words = split_arguments(flags);
    let command = Command::parse(&words, |_| false)?;
    let ours = dxshift::translate(source.as_bytes(), command.format(), &command.options);
    let theirs = tool("fxc").args(&words).arg(path).output()?;
    let said = String::from_utf8_lossy(&theirs.stderr);
    ensure!(theirs.status.success() == ours.is_ok(), "FXC's verdict is another: {said}");

    let messages = match &ours {
        Ok(output) => &output.warnings[..],
        Err(error) => error.diagnostics(),
    };
    let first = messages.iter().find(|it| ours.is_ok() || it.severity == dxshift::Severity::Error);
    let first = first.context("dxshift says nothing")?;
    let code = format!("{} X{}:", first.severity, first.code);
    let line = first.place.as_ref().map(|place| format!("({},", place.line));
    // FXC gives some messages no place.
    let is_same = |message: &str| {
        message.contains(&code)
            && (message.starts_with(&code) || line.as_ref().is_some_and(|it| message.contains(it)))
    };
    ensure!(said.lines().any(is_same), "dxshift says \"{first}\", and FXC: {said}");
    Ok(())
}

pub fn run(folder: &Path) -> Result<Tally> {
    Ok(files_in(&[folder], "hlsl")?.iter().map(|path| Tally::of(path.display(), check(path))).sum())
}
