//! `cargo xtask generated`: seeded programs that dxshift and FXC must treat alike.
//!
//! Each is held to FXC's verdict and to every table of FXC's listing. Those that compute values
//! also run on the CPU.

mod declarations;
mod dice;
mod macros;
mod mutations;
mod places;
mod profiles;
mod signatures;
mod values;

use crate::hlsl::compare_tables;
use crate::support::files_in;
use crate::tally::Tally;
use anyhow::{Context, Result, bail};
use dice::Dice;
use dxshift::hlsl::{Command, split_arguments};
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// So many programs go to FXC at once.
const BATCH: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// Uniforms, buffers and resources, with their layouts and registers
    Declarations,
    /// The inputs and outputs of entry points
    Signatures,
    /// Operators, casts and intrinsics on every mix of types, folded and at run time
    Values,
    /// Methods, output arguments and assignments on every kind of place
    Places,
    /// Short programs under each profile
    Profiles,
    /// Macros and conditions
    Macros,
    /// The programs of the other kinds with one token changed; only the verdict counts
    Mutations,
}

#[derive(clap::Args)]
pub struct Arguments {
    kind: Kind,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many programs to try
    #[arg(long, default_value_t = 200)]
    count: u64,
    /// Write each program that fails into this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

/// A source whose first line is a comment with FXC's flags.
fn program(kind: Kind, dice: &mut Dice) -> String {
    match kind {
        Kind::Declarations => declarations::program(dice),
        Kind::Signatures => signatures::program(dice),
        Kind::Values => values::program(dice),
        Kind::Places => places::program(dice),
        Kind::Profiles => profiles::program(dice),
        Kind::Macros => macros::program(dice),
        Kind::Mutations => {
            let kind = dice.pick(&[
                Kind::Declarations,
                Kind::Signatures,
                Kind::Values,
                Kind::Places,
                Kind::Profiles,
            ]);
            mutations::mutate(&program(kind, dice), dice)
        }
    }
}

/// FXC has crashed, or its own validator has refused its code.
fn has_broken_down(error: &anyhow::Error) -> bool {
    let message = format!("{error:#}");
    ["internal error", "error X8000", "gave no result"].iter().any(|sign| message.contains(sign))
}

/// FXC takes `++` on a struct and `*=` on a constant, and computes nothing that is defined.
fn is_meaningless(error: &dxshift::Error) -> bool {
    let message = error.to_string();
    ["counted up or down", "a constant cannot be changed"].iter().any(|sign| message.contains(sign))
}

/// Gives the reason if there is nothing to compare with.
fn check(kind: Kind, source: &str, theirs: Result<Vec<u8>>) -> Result<Option<&'static str>> {
    let flags = source.lines().next().and_then(|line| line.strip_prefix("// "));
    let command =
        Command::parse(&split_arguments(flags.context("it states no flags")?), |_| false)?;
    let ours = dxshift::translate(source.as_bytes(), command.format(), &command.options);
    match (theirs, ours) {
        (_, Err(error)) if error.kind() == dxshift::ErrorKind::Internal => Err(error.into()),
        (Err(_), Err(_)) => Ok(None),
        (Err(error), Ok(_)) if has_broken_down(&error) => Ok(Some("FXC breaks down")),
        (Err(error), Ok(_)) if format!("{error:#}").contains("error X5608") => {
            Ok(Some("only FXC's code is too long for the profile"))
        }
        (Ok(_), Err(error)) if is_meaningless(&error) => Ok(Some("FXC takes what has no meaning")),
        (Err(error), Ok(_)) => bail!("only FXC rejects it: {error:#}"),
        (Ok(_), Err(error)) => bail!("only dxshift rejects it: {error}"),
        (Ok(theirs), Ok(ours)) => match kind {
            Kind::Declarations => declarations::compare(&theirs, &ours.bytes),
            Kind::Signatures => compare_tables(&theirs, &ours.bytes),
            Kind::Values | Kind::Places | Kind::Macros => {
                values::compare(source, &theirs, &ours.bytes)
            }
            Kind::Profiles => {
                let outcome = profiles::compare(&theirs, &ours.bytes);
                if outcome.is_err()
                    && profiles::compare(&profiles::plain_code(source)?, &ours.bytes).is_ok()
                {
                    return Ok(Some("FXC's result differs from its own with /Od"));
                }
                outcome
            }
            Kind::Mutations => Ok(()),
        }
        .map(|()| None),
    }
}

fn tally_of(subject: impl Display, outcome: Result<Option<&str>>) -> Tally {
    match outcome {
        Ok(Some(reason)) => Tally::skip(subject, reason),
        outcome => Tally::of(subject, outcome.map(drop)),
    }
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let &Arguments { kind, first, count, .. } = arguments;
    let seeds: Vec<u64> = (first..first + count).collect();
    let mut tally = Tally::default();
    let mut accepted = 0;
    for seeds in seeds.chunks(BATCH) {
        let sources: Vec<_> =
            seeds.iter().map(|&seed| program(kind, &mut Dice::new(seed))).collect();
        let results = dxshift_runner::recompile_all(&sources)?;
        accepted += results.iter().flatten().count();
        for ((seed, source), theirs) in seeds.iter().zip(&sources).zip(results) {
            let outcome = check(kind, source, theirs);
            if outcome.is_err()
                && let Some(folder) = &arguments.out
            {
                std::fs::create_dir_all(folder)?;
                std::fs::write(folder.join(format!("{seed}.hlsl")), source)?;
            }
            tally += tally_of(format!("seed {seed}"), outcome);
        }
    }
    println!("FXC accepts {accepted} of {count}");
    Ok(tally)
}

/// `cargo xtask like-fxc`: the same for the sources in a folder. What a source declares tells
/// whether it computes values.
pub fn check_folder(folder: &Path) -> Result<Tally> {
    let paths = files_in(&[folder], "hlsl")?;
    let sources = paths.iter().map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let mut tally = Tally::default();
    for ((path, source), theirs) in
        paths.iter().zip(&sources).zip(dxshift_runner::recompile_all(&sources)?)
    {
        let kind = if source.contains(values::BUFFERS) {
            Kind::Values
        } else if source.contains(profiles::ENTRY) {
            Kind::Profiles
        } else {
            Kind::Signatures
        };
        let outcome = theirs.and_then(|theirs| check(kind, source, Ok(theirs)));
        tally += tally_of(path.display(), outcome);
    }
    Ok(tally)
}
