//! `cargo xtask hlsl`: the HLSL compiler against FXC, on the rows of a `jobs.tsv`.

use crate::support::{check_all, output_of};
use crate::tally::Tally;
use anyhow::{Context, Result, bail, ensure};
use dxshift::hlsl::{Command, split_arguments};
use dxshift::{Format, Interface, Member, Options, Resource, Side, Varying};
use dxshift_runner::side_by_side::can_run;
use dxshift_runner::tool;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(clap::Parser)]
pub struct Arguments {
    /// A folder with a jobs.tsv, whose outputs are in the folder above
    folder: PathBuf,
    /// Only rows that contain this text
    #[arg(long, default_value = "")]
    only: String,
    /// Also run both results on seeded inputs
    #[arg(long)]
    execute: bool,
    /// Write each result into this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

struct Row<'a> {
    line: &'a str,
    is_accepted: bool,
    /// FXC's result.
    output: &'a str,
    command: Command,
}

#[derive(Default)]
struct Counts {
    /// Passed and all, for acceptance, rejection, interfaces and execution.
    checks: [[usize; 2]; 4],
    /// The logarithm of each ratio of instructions.
    ratios: Vec<f64>,
}

fn row(line: &str) -> Option<Row<'_>> {
    let [file, profile, entry, flags, accepted @ ("yes" | "no"), "fxc", output] =
        line.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    profile.contains("s_").then_some(())?;
    let words = split_arguments(&format!(
        "-T {profile} -E {entry} {} \"{file}\"",
        if flags == "-" { "" } else { flags }
    ));
    // A profile that does not exist is left out, and so is an error too.
    let without_profile = || Command::parse(&words[2..], |_| false).ok();
    let command = Command::parse(&words, |_| false).ok().or_else(without_profile)?;
    Some(Row { line, is_accepted: accepted == "yes", output, command })
}

fn describe_varying(it: &Varying) -> String {
    let Varying { system_value, register, mask, component, min_precision, stream, .. } = it;
    let mode = Some(it.interpolation).filter(|_| it.used != 0);
    format!(
        "{} {system_value:?} {register:?} {mask} {component} {min_precision:?} {stream} {mode:?}",
        it.to_string().to_uppercase()
    )
}

fn describe_member(it: &Member) -> String {
    let members: Vec<_> = it.ty.members.iter().map(describe_member).collect();
    format!(
        "{} {}[{}] at {} of {} = {:?} {members:?}",
        it.ty, it.name, it.ty.elements, it.offset, it.size, it.default
    )
}

fn describe_resource(it: &Resource) -> Vec<String> {
    let Resource { name, register, count, kind, component, comparison, counter, .. } = it;
    let members = it.layout.iter().flat_map(|layout| &layout.members).map(describe_member);
    std::iter::once(format!(
        "{kind} {name} at {register} {count:?} {component} {comparison} {counter}"
    ))
    .chain(members)
    .collect()
}

/// All that a pipeline or an application relies on.
fn describe(interface: &Interface, reference: &Interface) -> Vec<String> {
    let mut lines = vec![format!("{:?}", interface.execution)];
    for &side in Side::ALL {
        // What is not read has no declaration, and in Direct3D 9 no register that matters.
        let is_read = |it: &Varying| {
            reference
                .signature(side)
                .iter()
                .any(|own| own.has_semantic(&it.semantic, it.index) && own.used != 0)
        };
        let is_legacy = interface.model.major < 4;
        let varyings = interface
            .signature(side)
            .iter()
            .filter(|it| is_read(it) || it.register.is_some() && !is_legacy);
        let settled = |it: &Varying| {
            it.clone()
                .with_used(is_read(it).into())
                .with_register(it.register.filter(|_| !is_legacy))
        };
        lines.extend(varyings.map(|it| format!("{side} {}", describe_varying(&settled(it)))));
    }
    lines.extend(interface.resources.iter().flat_map(describe_resource));
    lines.sort();
    lines
}

pub fn compare_interfaces(theirs: &[u8], ours: &[u8]) -> Result<()> {
    let [theirs, ours] = [theirs, ours]
        .map(|code| dxshift::reflect(code, &Options::default()).map(|it| it.interface));
    let theirs = theirs?;
    let ours = ours?;
    let [wanted, found] = [&theirs, &ours].map(|interface| describe(interface, &theirs));
    let only = |these: &[String], others: &[String]| {
        these.iter().filter(|line| !others.contains(line)).take(2).cloned().collect::<Vec<_>>()
    };
    ensure!(
        wanted == found,
        "FXC has {:?}, and we have {:?}",
        only(&wanted, &found),
        only(&found, &wanted)
    );
    Ok(())
}

/// The count at the end of the listing.
fn instructions(code: &[u8]) -> Option<f64> {
    let listing = dxshift::disassemble(code).ok()?;
    listing.rsplit_once("pproximately ")?.1.split(' ').next()?.parse().ok()
}

pub fn execute(theirs: &Path, ours: &[u8]) -> Result<bool> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, ours)?;
    let mut command = tool("timeout");
    command
        .arg("240")
        .arg(crate::support::this_program())
        .args(["compare", "--worker", "--against"])
        .arg(file.path())
        .arg(theirs);
    Ok(!output_of(command.env("LP_NUM_THREADS", "1").env("RUST_BACKTRACE", "0"))?
        .starts_with("skipped"))
}

fn check(arguments: &Arguments, row: &Row, counts: &Mutex<Counts>) -> Result<()> {
    let count = |check: usize, result: Result<()>| {
        let checks =
            &mut counts.lock().unwrap_or_else(std::sync::PoisonError::into_inner).checks[check];
        *checks = [checks[0] + usize::from(result.is_ok()), checks[1] + 1];
        result
    };
    let source = std::fs::read(row.command.input.as_deref().unwrap_or_default())?;
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        dxshift::translate(&source, row.command.format(), &row.command.options)
    }));
    let ours = match result.ok().context("it panics")? {
        result if !row.is_accepted => {
            return count(1, result.map_or(Ok(()), |_| bail!("FXC rejects it")));
        }
        Err(error) => return count(0, Err(error.into())),
        Ok(output) => count(0, Ok(())).map(|()| output.bytes)?,
    };
    if Format::detect(&ours) == Some(Format::Dxbc) {
        dxshift_runner::validate_dxbc(&ours)?;
    }
    let path = Path::new("..").join(row.output);
    // The corpus keeps no two equal files.
    let Ok(theirs) = std::fs::read(&path) else { return Ok(()) };
    if let Some(folder) = &arguments.out {
        std::fs::write(folder.join(path.file_name().unwrap_or_default()), &ours)?;
    }
    if let Some((ours, theirs)) =
        instructions(&ours).zip(instructions(&theirs)).filter(|_| !row.line.contains("-Od"))
    {
        counts
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
            .ratios
            .push((ours / theirs).ln());
    }
    dxshift::translate(&ours, Format::Spirv, &Options::default()).or_else(|error| {
        dxshift::translate(&theirs, Format::Spirv, &Options::default())
            .map_or(Ok(Default::default()), |_| Err(error))
    })?;
    count(2, compare_interfaces(&theirs, &ours))?;
    if arguments.execute && can_run(&dxshift::reflect(&theirs, &Options::default())?.interface) {
        // FXC's Direct3D 9 code loses digits in `lrp` and `atan2`, so its own Shader Model 5 code
        // may decide.
        let referee =
            Path::new("..").join(row.output.replace("d3dbc", "dxbc").replace("ps_3_0", "ps_5_0"));
        let appeal = |error| {
            if referee != path && referee.exists() {
                execute(&referee, &ours)
                    .inspect(|_| println!("{} agrees only with {}", row.output, referee.display()))
            } else {
                Err(error)
            }
        };
        return execute(&path, &ours).or_else(appeal).map_or_else(
            |error| count(3, Err(error)),
            |has_run| if has_run { count(3, Ok(())) } else { Ok(()) },
        );
    }
    Ok(())
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let table = std::fs::read_to_string(arguments.folder.join("jobs.tsv"))?;
    let before = std::env::current_dir()?;
    let rows = table
        .lines()
        .filter(|line| {
            line.contains(&arguments.only) && !(arguments.execute && line.contains("-Od"))
        })
        .filter_map(row)
        .collect::<Vec<_>>();
    let counts = Mutex::default();
    std::env::set_current_dir(&arguments.folder)?;
    let name = |row: &Row| row.line.split('\t').take(3).collect::<Vec<_>>().join(" ");
    let tally = check_all(&rows, |row| Tally::of(name(row), check(arguments, row, &counts)));
    std::env::set_current_dir(before)?;
    let Counts { checks, ratios } =
        counts.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
    for (what, [passed, all]) in
        ["accepted", "rejected", "with FXC's interface", "with FXC's results"]
            .into_iter()
            .zip(checks)
    {
        println!("{passed} of {all} {what}");
    }
    println!(
        "{:.3} times FXC's instructions (geometric mean of {})",
        (ratios.iter().sum::<f64>() / ratios.len() as f64).exp(),
        ratios.len()
    );
    Ok(tally)
}
