//! `cargo xtask conformance`: everything that needs the reference tools. Each check is another of
//! our command lines.

use crate::refusals::Refusals;
use crate::support::{in_project, install_tools};
use crate::tally::Tally;
use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::time::Instant;

/// The passes over `tests/shaders`.
const SHADER_TESTS: &[&str] = &[
    "--model 3 --validate",
    "--model 5 --validate",
    "--model 5 --validate --alternative",
    "--model 6 --validate",
    "--model 3 --compiler dxshift",
    "--model 5 --compiler dxshift",
    "--model 3 --via d3dbc",
    "--model 6 --via d3dbc",
    "--model 3 --via glsl --opengl",
    "--model 5 --via glsl --opengl",
];

/// The ways by which `tests/shaders` runs at each of the three models.
const DETOURS: [&str; 6] = ["dxbc", "dxil", "hlsl", "glsl", "wgsl", "cpu"];

/// The profiles that FXC has dropped or that no driver here runs, each with the model of the tests
/// for it.
const SMALL_PROFILES: [(u8, &str); 6] = [
    (3, "ps_1_1"),
    (3, "ps_1_3"),
    (3, "ps_1_4"),
    (5, "ps_4_0_level_9_1"),
    (5, "ps_4_0_level_9_3"),
    (5, "vs_4_0_level_9_1"),
];

/// What `FIXTURES` stands for below.
const FIXTURES: &str = "tests/fixtures tests/golden tests/cases";

const OTHER_CHECKS: &[&str] = &[
    "spirv FIXTURES",
    "damaged tests/fixtures --rounds 40",
    "assembly FIXTURES",
    "dxil FIXTURES tests/wgsl",
    "tokens FIXTURES tests/wgsl",
    "sources FIXTURES --to hlsl",
    "sources FIXTURES --to hlsl --compiler dxshift",
    "sources FIXTURES --to glsl",
    "sources FIXTURES --to glsl --glsl vulkan",
    "sources FIXTURES --to wgsl",
    "sources FIXTURES --to msl",
    "compare FIXTURES --via dxbc",
    "compare FIXTURES --via dxil",
    "compare FIXTURES --via hlsl",
    "compare FIXTURES --via glsl",
    "wgsl tests/wgsl",
    "wgsl tests/wgsl --via dxil",
    "effects",
    "vkd3d",
    "verdicts tests/shaders",
    "messages tests/messages",
    "like-fxc tests/like-fxc",
    "generated declarations",
    "generated signatures",
    "generated values",
    "generated places",
    "generated profiles",
    "generated macros",
    "generated mutations",
    "shader-test tests/cases/centroid-position.shader_test --model 5 --validate",
    "shader-test tests/cases/centroid-position.shader_test --model 6 --validate",
    "shader-test tests/cases/centroid-position.shader_test --via glsl",
    "shader-test tests/cases/centroid-position.shader_test --via glsl --opengl",
    "shader-test tests/cases/centroid-position.shader_test --via wgsl",
    "shader-test tests/shaders/wide-words.shader_test --model 6 --validate --alternative",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of outside bytecode, which is also translated and validated
    corpus: Vec<String>,
    /// Run only the checks whose command line holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = "")]
    only: String,
    /// Write what is skipped to tests/refusals.txt, instead of comparing it with that list
    #[arg(long)]
    update: bool,
}

fn own_checks() -> Vec<String> {
    let mut checks: Vec<String> = OTHER_CHECKS.iter().map(|&check| check.into()).collect();
    for flags in SHADER_TESTS {
        checks.push(format!("shader-test tests/shaders {flags}"));
    }
    for detour in DETOURS {
        for model in [3, 5, 6] {
            checks.push(format!("shader-test tests/shaders --model {model} --via {detour}"));
        }
    }
    for (model, profile) in SMALL_PROFILES {
        let file = "tests/shaders/small-profiles.shader_test";
        checks.push(format!("shader-test {file} --model {model} --profile {profile}"));
    }
    checks
}

/// Runs one of our own command lines.
pub fn run_check(words: &[&str]) -> Result<Tally> {
    let start = Instant::now();
    let line = words.join(" ");
    let command = crate::Command::try_parse_from(["xtask"].iter().chain(words))?;
    let tally =
        command.run().with_context(|| line.clone())?.context("the command checks nothing")?;
    println!("== {line}: {tally}, in {} s", start.elapsed().as_secs());
    Ok(tally)
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    install_tools()?;
    crate::support::output_of(&mut std::process::Command::new(in_project("tools/setup-chromium")))?;
    let mut total = Tally::default();
    for folder in &arguments.corpus {
        for command in ["assembly", "tokens", "spirv", "dxil", "damaged"] {
            total += run_check(&[command, folder])?;
        }
    }

    std::env::set_current_dir(in_project(""))?;
    let checks = own_checks();
    let mut refusals = Refusals::read()?;
    let chosen: Vec<_> = checks.iter().filter(|check| check.contains(&arguments.only)).collect();
    ensure!(!chosen.is_empty(), "no check holds {:?}", arguments.only);
    let mut outcomes = Vec::new();
    for check in chosen {
        let tally = run_check(&check.replace("FIXTURES", FIXTURES).split(' ').collect::<Vec<_>>())?;
        if tally.passed == 0 && tally.skips.is_empty() && tally.failures.is_empty() {
            total += Tally::failure(check, "it found nothing to check");
        }
        outcomes.push((check.clone(), tally));
    }
    // A check that is gone skips nothing any more.
    outcomes.extend(refusals.others(&checks).into_iter().map(|check| (check, Tally::default())));
    for (check, tally) in outcomes {
        if arguments.update {
            refusals.set(&check, &tally.skips);
        } else {
            total += refusals.compare(&check, &tally.skips);
        }
        total += tally;
    }
    if arguments.update {
        refusals.write()?;
    }
    Ok(total)
}
