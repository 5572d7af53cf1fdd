//! `cargo xtask hlsl`: the HLSL compiler against FXC, on the rows of a `jobs.tsv`.

use crate::support::{check_all, output_of, timed_worker};
use crate::tally::Tally;
use anyhow::{Context, Result, anyhow, ensure};
use dxshift::hlsl::{Command, split_arguments};
use dxshift::{Format, Interface, Member, Options, Resource, ResourceKind, Side, Varying};
use dxshift_runner::side_by_side::can_run;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const SECONDS_FOR_ONE_RUN: u32 = 240;
/// No shader should have more than so many times FXC's instructions.
const TOLERATED_RATIO: f64 = 1.2;

#[derive(clap::Parser)]
pub struct Arguments {
    /// Folders with a jobs.tsv, or such tables. Their outputs are beside them or in the folder above
    #[arg(required = true)]
    tables: Vec<PathBuf>,
    /// Only rows that contain this text
    #[arg(long, default_value = "")]
    only: String,
    /// Also run both results on seeded inputs
    #[arg(long)]
    execute: bool,
    /// Also fail where the tables of the listing differ only in their order or their marks of use
    #[arg(long = "tables")]
    tables_too: bool,
    /// Write each result into this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// List so many of the shaders that are longest beside FXC's
    #[arg(long, default_value_t = 5)]
    worst: usize,
}

struct Row<'a> {
    line: &'a str,
    is_accepted: bool,
    /// FXC's result.
    output: &'a str,
    command: Command,
}

#[derive(Default)]
struct Score {
    passed: usize,
    all: usize,
}

impl Score {
    /// Counts a result, and passes it on.
    fn count<T>(&mut self, result: Result<T>) -> Result<T> {
        self.all += 1;
        if result.is_ok() {
            self.passed += 1;
        }
        result
    }
}

#[derive(Default)]
struct Counts {
    accepted: Score,
    rejected: Score,
    interfaces: Score,
    tables: Score,
    results: Score,
    lengths: Vec<Lengths>,
}

/// The instructions of one shader.
struct Lengths {
    ours: f64,
    theirs: f64,
    /// FXC's result.
    path: PathBuf,
}

impl Lengths {
    fn ratio(&self) -> f64 {
        self.ours / self.theirs
    }
}

fn row(line: &str) -> Option<Row<'_>> {
    let [file, profile, entry, flags, accepted @ ("yes" | "no"), "fxc", output] =
        line.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    // Effects and root signatures are no shaders.
    if !profile.contains("s_") {
        return None;
    }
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
    let mode = (it.used != 0).then_some(it.interpolation);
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
            let mut settled = it.clone();
            // Only whether it is read matters, and not in which lanes.
            settled.used = if is_read(it) { 0b1 } else { 0 };
            if is_legacy {
                settled.register = None;
            }
            settled
        };
        lines.extend(varyings.map(|it| format!("{side} {}", describe_varying(&settled(it)))));
    }
    // The registers of `#pragma def` hold no variable.
    let is_empty = |it: &&Resource| {
        it.layout.as_ref().is_none_or(|layout| layout.members.is_empty())
            && it.kind == ResourceKind::ConstantBuffer
    };
    let resources =
        interface.resources.iter().filter(|it| !(interface.model.major < 4 && is_empty(it)));
    lines.extend(resources.flat_map(describe_resource));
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

/// The comments before the code of a listing: its buffers, bindings and signatures.
pub fn tables(code: &[u8]) -> Result<Vec<String>> {
    let listing = dxshift::disassemble(code)?;
    let comments = listing.lines().map_while(|line| line.trim_start().strip_prefix("//"));
    let rows = comments.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "));
    Ok(rows.filter(|row| !row.is_empty() && !row.starts_with("Generated by")).collect())
}

/// Unlike [`compare_interfaces`], this asks for the same order and the same marks of use.
pub fn compare_tables(theirs: &[u8], ours: &[u8]) -> Result<()> {
    compare_rows(&tables(theirs)?, &tables(ours)?)
}

pub fn compare_rows(theirs: &[String], ours: &[String]) -> Result<()> {
    let same = theirs.iter().zip(ours).take_while(|(a, b)| a == b).count();
    let row = |rows: &[String]| rows.get(same).cloned().unwrap_or_default();
    ensure!(theirs == ours, "FXC lists {:?}, and we list {:?}", row(theirs), row(ours));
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
    let mut command = timed_worker(SECONDS_FOR_ONE_RUN);
    command.args(["compare", "--worker", "--against"]).arg(file.path()).arg(theirs);
    let verdict = output_of(command.env("LP_NUM_THREADS", "1").env("RUST_BACKTRACE", "0"))?;
    Ok(!verdict.starts_with("skipped"))
}

/// FXC's Direct3D 9 code loses digits in `lrp` and `atan2`, so its own Shader Model 5 code may
/// decide.
fn execute_with_referee(row: &Row, theirs: &Path, ours: &[u8]) -> Result<bool> {
    let result = execute(theirs, ours);
    let referee =
        Path::new("..").join(row.output.replace("d3dbc", "dxbc").replace("ps_3_0", "ps_5_0"));
    if result.is_ok() || referee == theirs || !referee.exists() {
        return result;
    }
    let has_run = execute(&referee, ours)?;
    println!("{} agrees only with {}", row.output, referee.display());
    Ok(has_run)
}

fn check(arguments: &Arguments, row: &Row, counts: &Mutex<Counts>) -> Result<()> {
    let counts = || counts.lock().unwrap_or_else(PoisonError::into_inner);
    let source = std::fs::read(row.command.input.as_deref().unwrap_or_default())?;
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        dxshift::translate(&source, row.command.format(), &row.command.options)
    }));
    let result = result.ok().context("it panics")?;
    if !row.is_accepted {
        let verdict = if result.is_ok() { Err(anyhow!("FXC rejects it")) } else { Ok(()) };
        return counts().rejected.count(verdict);
    }
    let ours = counts().accepted.count(result.map_err(Into::into))?.bytes;
    if Format::detect(&ours) == Some(Format::Dxbc) {
        dxshift_runner::validate_dxbc(&ours)?;
    }
    let is_beside = Path::new(row.output).exists();
    let path = Path::new(if is_beside { "." } else { ".." }).join(row.output);
    // The corpus keeps no two equal files.
    let Ok(theirs) = std::fs::read(&path) else { return Ok(()) };
    if let Some(folder) = &arguments.out {
        std::fs::write(folder.join(path.file_name().unwrap_or_default()), &ours)?;
    }
    if !row.line.contains("-Od")
        && let Some(our_count) = instructions(&ours)
        && let Some(their_count) = instructions(&theirs)
    {
        let path = path.canonicalize()?;
        counts().lengths.push(Lengths { ours: our_count, theirs: their_count, path });
    }
    // Our code must translate wherever FXC's does.
    let options = Options::default();
    if let Err(error) = dxshift::translate(&ours, Format::Spirv, &options)
        && dxshift::translate(&theirs, Format::Spirv, &options).is_ok()
    {
        return Err(error.into());
    }
    let same_interface = compare_interfaces(&theirs, &ours);
    let same_tables = counts().tables.count(compare_tables(&theirs, &ours));
    counts().interfaces.count(same_interface)?;
    if arguments.tables_too {
        same_tables?;
    }
    if arguments.execute && can_run(&dxshift::reflect(&theirs, &options)?.interface) {
        let has_run = execute_with_referee(row, &path, &ours);
        // A run that is skipped counts neither way.
        if !matches!(has_run, Ok(false)) {
            counts().results.count(has_run)?;
        }
    }
    Ok(())
}

fn check_table(arguments: &Arguments, path: &Path, counts: &Mutex<Counts>) -> Result<Tally> {
    let path = if path.is_dir() { path.join("jobs.tsv") } else { path.to_owned() };
    let path = path.canonicalize().with_context(|| path.display().to_string())?;
    let table = std::fs::read_to_string(&path)?;
    let rows = table
        .lines()
        .filter(|line| {
            line.contains(&arguments.only) && !(arguments.execute && line.contains("-Od"))
        })
        .filter_map(row)
        .collect::<Vec<_>>();
    let before = std::env::current_dir()?;
    std::env::set_current_dir(path.parent().context("a table is in no folder")?)?;
    let name = |row: &Row| row.line.split('\t').take(3).collect::<Vec<_>>().join(" ");
    let tally = check_all(&rows, |row| Tally::of(name(row), check(arguments, row, counts)));
    std::env::set_current_dir(before)?;
    Ok(tally)
}

fn print_lengths(mut lengths: Vec<Lengths>, listed: usize) {
    let logarithms: f64 = lengths.iter().map(|it| it.ratio().ln()).sum();
    println!(
        "{:.3} times FXC's instructions (geometric mean of {})",
        (logarithms / lengths.len() as f64).exp(),
        lengths.len()
    );
    let too_long = lengths.iter().filter(|it| it.ratio() > TOLERATED_RATIO).count();
    println!("{too_long} above {TOLERATED_RATIO} times; the worst are:");
    lengths.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()).then_with(|| a.path.cmp(&b.path)));
    for it in lengths.iter().take(listed) {
        println!("  {:.2}: {} against {} in {}", it.ratio(), it.ours, it.theirs, it.path.display());
    }
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let counts = Mutex::default();
    let mut tally = Tally::default();
    for table in &arguments.tables {
        tally += check_table(arguments, table, &counts)?;
    }
    let Counts { accepted, rejected, interfaces, tables, results, lengths } =
        counts.into_inner().unwrap_or_else(PoisonError::into_inner);
    for (what, Score { passed, all }) in [
        ("accepted", accepted),
        ("rejected", rejected),
        ("with FXC's interface", interfaces),
        ("with every table of FXC's listing", tables),
        ("with FXC's results", results),
    ] {
        println!("{passed} of {all} {what}");
    }
    print_lengths(lengths, arguments.worst);
    Ok(tally)
}
