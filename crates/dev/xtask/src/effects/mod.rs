//! `cargo xtask effects`: effects against Microsoft's compiler, vkd3d's disassembler and
//! MojoShader's loader.

mod preshaders;

use crate::support::{check_all, files_in, in_project, install_tools, output_of};
use crate::tally::Tally;
use anyhow::{Context, Result, bail, ensure};
use dxshift::effect::{Assignment, Effect, NamedShader, Shader, Source, Value, Version};
use dxshift::hlsl::{Command, split_arguments};
use dxshift::{Format, Options};
use dxshift_effect::states::{State, Takes};
use dxshift_runner::side_by_side::can_run;
use dxshift_runner::{Vulkan, recompile_all, tool};
use std::path::{Path, PathBuf};

#[derive(clap::Args, Default)]
pub struct Arguments {
    /// Tables such as a corpus's hlsl/jobs.tsv, whose effects are checked too
    jobs: Vec<PathBuf>,
}

/// A source and what FXC makes of it.
struct Case {
    name: String,
    arguments: String,
    source: Vec<u8>,
    theirs: Option<Vec<u8>>,
}

/// Each line of `cases.txt`, for each of its profiles.
fn listed_sources() -> Result<Vec<String>> {
    let text = std::fs::read_to_string(in_project("tests/effects/cases.txt"))?;
    let mut sources = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let (profiles, rest) = line.split_once(' ').context("a case has no source")?;
        let (flag, mut source) =
            rest.split_once(' ').filter(|(flag, _)| flag.starts_with('-')).unwrap_or(("", rest));
        let mut shaders = String::new();
        for (name, semantic) in [("PS ", "SV_Target"), ("VS ", "SV_Position")] {
            let Some(rest) = source.strip_prefix(name) else { continue };
            source = rest;
            shaders += &format!("float4 {name}() : {semantic} {{ return 1; }} ");
        }
        for profile in profiles.split(',') {
            // `4` stands for `fx_4_0`, and `41` for `fx_4_1`.
            let major = &profile[..1];
            let minor = profile.len() - 1;
            sources.push(format!("// -T fx_{major}_{minor} {flag}\n{shaders}{source}"));
        }
    }
    Ok(sources)
}

/// An effect that sets a state to each of its named values, and to a plain number or `vector`.
fn state_source(version: Version, state: &State, vector: &str) -> String {
    let name = state.name;
    let index = if name == "DMapOffset" {
        "[256]"
    } else if state.indices > 0 {
        "[0]"
    } else {
        ""
    };
    let plain = if state.takes == Takes::Vector { vector } else { "1" };
    let mut source = format!("// -T {version}\n");
    for (at, value) in state.values().map(|(name, _)| name).chain([plain]).enumerate() {
        source += &match (version, state.block) {
            (Version::V2_0, _) => format!("technique {{ pass {{ {name}{index} = {value}; }} }}"),
            (_, Some(block)) => format!("{block} b{at} {{ {name}{index} = {value}; }};"),
            _ => format!("technique11 {{ pass {{ {name} = {value}; }} }}"),
        };
    }
    source
}

/// The cases of `cases.txt`, each file beside it, and each state.
fn own_cases() -> Result<Vec<Case>> {
    let mut sources = listed_sources()?;
    for path in files_in(&[in_project("tests/effects")], "fx")? {
        sources.push(std::fs::read_to_string(path)?.replacen("// ", "// -Op -T ", 1));
    }
    for (version, vector) in
        [(Version::V2_0, "{1, 2, 3, 4}"), (Version::V5_0, "float4(1, 2, 3, 4)")]
    {
        for state in State::all(version) {
            if !matches!(state.takes, Takes::Object(_)) {
                sources.push(state_source(version, state, vector));
            }
        }
    }
    let case = |(source, theirs): (&String, Result<Vec<u8>>)| Case {
        name: source.chars().take(200).collect::<String>().replace('\n', " "),
        arguments: source.lines().next().unwrap_or_default()["// ".len()..].into(),
        source: source.clone().into(),
        theirs: theirs.ok(),
    };
    Ok(sources.iter().zip(recompile_all(&sources)?).map(case).collect())
}

fn table_cases(table: &Path) -> Result<Vec<Case>> {
    let folder = table.parent().unwrap_or(table);
    let mut cases = Vec::new();
    for line in std::fs::read_to_string(table)?.lines() {
        let [file, profile, _, flags, accepted @ ("yes" | "no"), "fxc", output] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        if profile.starts_with("fx_") {
            let arguments = format!(
                "-T {profile} {} \"{}\"",
                flags.trim_end_matches('-'),
                folder.join(file).display()
            );
            let mut theirs = None;
            if accepted == "yes" {
                theirs =
                    Some(std::fs::read(folder.join("..").join(output)).context(line.to_owned())?);
            }
            cases.push(Case {
                name: format!("{file} {profile}"),
                arguments,
                source: std::fs::read(folder.join(file))?,
                theirs,
            });
        }
    }
    Ok(cases)
}

/// The effect with only the profile of each shader and without the code of its expressions, as
/// lines.
fn outline(file: &[u8]) -> Result<Vec<String>> {
    fn shorten(shader: &mut Shader) {
        let interface = dxshift::reflect(&shader.code, &Options::default()).map(|it| it.interface);
        shader.code = interface
            .map(|it| vec![it.stage as u8, it.model.major, it.model.minor])
            .unwrap_or_default();
    }
    fn simplify(state: &mut Assignment) {
        match &mut state.source {
            Source::Shader(shader) => shorten(shader),
            Source::Computed(code) | Source::ComputedElement(_, code) => code.clear(),
            _ => {}
        }
    }
    let mut effect: Effect = dxshift::effect::read(file, &Options::default())?;
    for variable in &mut effect.variables {
        match &mut variable.value {
            Value::Shaders(shaders) => {
                for shader in shaders {
                    shorten(shader);
                }
            }
            Value::Blocks(blocks) => {
                for state in blocks.iter_mut().flatten() {
                    simplify(state);
                }
            }
            _ => {}
        }
    }
    let passes = effect
        .groups
        .iter_mut()
        .flat_map(|group| &mut group.techniques)
        .flat_map(|technique| &mut technique.passes);
    for state in passes.flat_map(|pass| &mut pass.states) {
        simplify(state);
    }
    Ok(format!("{effect:#?}").lines().map(|line| line.trim().into()).collect())
}

/// The independent programs, each with its arguments and whether it reads `fx_2_0` or the later
/// versions.
const JUDGES: [(&str, &[&str], bool); 3] = [
    ("fxc", &["-dumpbin"], false),
    ("vkd3d-compiler", &["-x", "fx", "-b", "d3d-asm"], true),
    ("mojo-effect", &[], true),
];

/// What a program prints of an effect, without the code of shaders and expressions.
fn as_seen_by(program: &str, arguments: &[&str], file: &[u8]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in"), file)?;
    let listing = output_of(tool(program).args(arguments).arg("in").current_dir(&folder))?;
    let mut lines = Vec::new();
    let mut rest = listing.lines().take_while(|line| *line != "object data {");
    while let Some(line) = rest.next() {
        let (head, code) = line.split_once("eval(").unwrap_or((line, ";"));
        if line.ends_with("asm {") {
            let end = format!("{}}}", &line[..line.len() - line.trim_start().len()]);
            rest.find(|line| line.starts_with(&end));
        } else if !code.ends_with(';') {
            rest.find(|line| line.ends_with(';'));
        }
        lines.push(head.into());
    }
    Ok(lines)
}

fn ensure_equal(theirs: &[String], ours: &[String]) -> Result<()> {
    let Some(at) = (0..theirs.len().max(ours.len())).find(|&at| theirs.get(at) != ours.get(at))
    else {
        return Ok(());
    };
    let around = |lines: &[String]| {
        lines.iter().skip(at.saturating_sub(4)).take(7).cloned().collect::<Vec<_>>().join(" ")
    };
    bail!("FXC has `{}`, and we have `{}`", around(theirs), around(ours))
}

/// Gives our effect if both compilers accept the source.
fn verdict(case: &Case) -> Result<Option<Vec<u8>>> {
    let command =
        Command::parse(&split_arguments(&case.arguments), |path| Path::new(path).exists())?;
    match (dxshift::translate(&case.source, Format::Effect, &command.options), &case.theirs) {
        (Ok(_), None) => bail!("FXC rejects it"),
        (Err(error), Some(_)) => bail!("FXC accepts it: {error}"),
        (ours, _) => Ok(ours.ok().map(|output| output.bytes)),
    }
}

/// Each shader must have the interface and the results of FXC's. A preshader changes the registers.
fn check_shaders(case: &Case) -> Result<Tally> {
    let (Ok(Some(ours)), Some(theirs)) = (verdict(case), &case.theirs) else {
        return Ok(Tally::default());
    };
    let [theirs, ours] =
        [theirs, &ours].map(|file| dxshift::effect::read(file, &Options::default()));
    let check = |theirs: &[u8], ours: &[u8]| -> Result<String> {
        if dxshift::disassemble(theirs)?.contains("preshader") {
            return Ok("skipped: FXC's shader has a preshader".into());
        }
        crate::hlsl::compare_interfaces(theirs, ours)?;
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, theirs)?;
        let has_run = can_run(&dxshift::reflect(theirs, &Options::default())?.interface)
            && crate::hlsl::execute(file.path(), ours)?;
        if !has_run {
            return Ok("skipped: its interface is FXC's, but it gives no result to compare".into());
        }
        Ok("passed".into())
    };
    let tally = |(theirs, ours): (NamedShader, NamedShader)| {
        Tally::of_worker(
            format_args!("{} {}", case.name, theirs.name),
            check(&theirs.shader.code, &ours.shader.code),
        )
    };
    Ok(theirs?.shaders()?.into_iter().zip(ours?.shaders()?).map(tally).sum())
}

fn check(title: &str, cases: &[Case], asks_others: bool) -> Tally {
    let verdicts = check_all(cases, |case| Tally::of(&case.name, verdict(case).map(drop)));
    let contents = check_all(cases, |case| {
        let (Ok(Some(ours)), Some(theirs)) = (verdict(case), &case.theirs) else {
            return Tally::default();
        };
        Tally::of(
            &case.name,
            outline(theirs).and_then(|theirs| ensure_equal(&theirs, &outline(&ours)?)),
        )
    });
    let all = contents.passed + contents.failures.len();
    println!(
        "{title}: {} of {} verdicts agree; {} of {all} effects hold what FXC's do",
        verdicts.passed,
        cases.len(),
        contents.passed
    );
    let ask = |&(program, arguments, is_early): &(&str, &[&str], bool)| {
        let tally = check_all(cases, |case| {
            if case.arguments.contains("fx_2") != is_early {
                return Tally::default();
            }
            let (Ok(Some(ours)), Some(theirs)) = (verdict(case), &case.theirs) else {
                return Tally::default();
            };
            let Ok(expected) = as_seen_by(program, arguments, theirs) else {
                return Tally::skip(
                    &case.name,
                    format_args!("{program} cannot read FXC's own effect"),
                );
            };
            Tally::of(
                format_args!("{} in {program}", case.name),
                as_seen_by(program, arguments, &ours)
                    .and_then(|found| ensure_equal(&expected, &found)),
            )
        });
        println!("{title}, as {program} sees them: {tally}");
        if tally.passed == 0 { Tally::failure(program, "it has read no effect") } else { tally }
    };
    if !asks_others {
        return [verdicts, contents].into_iter().sum();
    }
    let shaders = check_all(cases, |case| {
        check_shaders(case).unwrap_or_else(|error| Tally::of(&case.name, Err(error)))
    });
    println!("{title}, shaders: {shaders}");
    JUDGES.iter().map(ask).chain([verdicts, contents, shaders]).sum()
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    install_tools()?;
    // Unloading the driver under its own threads would crash.
    let vulkan = Box::leak(Box::new(Vulkan::new(false)?));
    let (files, lines): (Vec<_>, Vec<_>) = own_cases()?
        .into_iter()
        .partition(|case| case.source.split(|&byte| byte == b'\n').count() > 2);
    ensure!(!files.is_empty(), "there are no effects to check");
    let mut tallies = vec![
        preshaders::check(vulkan)?,
        preshaders::check_expressions(vulkan)?,
        check("own files", &files, true),
        check("own cases", &lines, false),
    ];
    for table in &arguments.jobs {
        tallies.push(check(&table.display().to_string(), &table_cases(table)?, true));
    }
    Ok(tallies.into_iter().sum())
}
