//! `cargo xtask verdicts`: the compile pass of `.shader_test` files, with dxshift's own compiler.

use crate::support::files_in;
use crate::tally::Tally;
use anyhow::{Result, bail, ensure};
use dxshift::ErrorKind;
use dxshift_runner::script::{Check, Verdict, verdicts};
use std::path::PathBuf;

fn kind_of(error: &anyhow::Error) -> Option<ErrorKind> {
    error.downcast_ref().map(dxshift::Error::kind)
}

fn check_preprocessed(verdict: &Verdict) -> Result<()> {
    let output = dxshift::hlsl::preprocess(verdict.source.as_bytes(), &Default::default())?;
    let text = String::from_utf8(output.bytes)?;
    let passes = text.contains("pass") && !text.contains("fail");
    ensure!(passes || !verdict.is_accepted, "it gives {text:?}");
    Ok(())
}

fn check(verdict: &Verdict) -> Result<()> {
    let result = match verdict.check {
        Check::Compile(stage, model, options) => {
            dxshift_runner::compile_with_dxshift(&verdict.source, stage, model, options).map(drop)
        }
        Check::Preprocess => check_preprocessed(verdict),
    };
    match result {
        Ok(()) if !verdict.is_accepted => bail!("it is not rejected"),
        // A fault of ours is no rejection.
        Err(error)
            if !verdict.is_accepted
                && kind_of(&error).is_some_and(|kind| kind != ErrorKind::Internal) =>
        {
            Ok(())
        }
        result => result,
    }
}

pub fn run(paths: &[PathBuf]) -> Result<Tally> {
    let mut tallies = Vec::new();
    for path in files_in(paths, "shader_test")? {
        for verdict in verdicts(&String::from_utf8_lossy(&std::fs::read(&path)?))? {
            let model = if let Check::Compile(_, model, _) = verdict.check {
                format!(" at {model}")
            } else {
                String::new()
            };
            tallies.push(match check(&verdict) {
                Err(error) if kind_of(&error) == Some(ErrorKind::Unsupported) => Tally::refusal(
                    format_args!("{}:{}", path.display(), verdict.line),
                    &error.downcast()?,
                ),
                result => {
                    Tally::of(format_args!("{}:{}{model}", path.display(), verdict.line), result)
                }
            });
        }
    }
    Ok(tallies.into_iter().sum())
}
