//! `cargo xtask verdicts`: the compile pass of `.shader_test` files, with dxshift's own compiler.

use crate::support::{Tally, files_in};
use anyhow::{Result, bail, ensure};
use dxshift_runner::script::{Check, Verdict, verdicts};
use std::path::PathBuf;

fn check(verdict: &Verdict) -> Result<()> {
    let result = match verdict.check {
        Check::Compile(stage, model, options) => {
            dxshift_runner::compile_with_dxshift(&verdict.source, stage, model, options).map(drop)
        }
        Check::Preprocess => dxshift::hlsl::preprocess(verdict.source.as_bytes(), &Default::default())
            .map_err(Into::into)
            .and_then(|output| {
                let text = String::from_utf8(output.bytes)?;
                ensure!(!verdict.is_accepted || text.contains("pass") && !text.contains("fail"), "it gives {text:?}");
                Ok(())
            }),
    };
    match result {
        Ok(()) if !verdict.is_accepted => bail!("it is not rejected"),
        result => result.or_else(|error| if verdict.is_accepted { Err(error) } else { Ok(()) }),
    }
}

pub fn run(paths: &[PathBuf]) -> Result<Tally> {
    let mut tallies = Vec::new();
    for path in files_in(paths, "shader_test")? {
        for verdict in verdicts(&String::from_utf8_lossy(&std::fs::read(&path)?))? {
            let model =
                if let Check::Compile(_, model, _) = verdict.check { format!(" at {model}") } else { String::new() };
            tallies.push(Tally::of(format_args!("{}:{}{model}", path.display(), verdict.line), check(&verdict)));
        }
    }
    Ok(tallies.into_iter().sum())
}
