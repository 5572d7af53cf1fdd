//! `cargo xtask conformance`: everything that needs the reference tools.

use crate::support::{Tally, in_project, install_tools};
use crate::{corpus, dxil, shader_test};
use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;

/// The passes over the project's own shader tests.
const PASSES: &[&[&str]] = &[
    &["--model", "3", "--validate"],
    &["--model", "5", "--validate"],
    &["--model", "5", "--validate", "--alternative"],
    &["--model", "3", "--via", "wgsl"],
    &["--model", "5", "--via", "wgsl"],
    &["--model", "6", "--validate"],
    &["--model", "3", "--via", "d3dbc"],
    &["--model", "6", "--via", "d3dbc"],
    &["--model", "3", "--via", "dxbc"],
    &["--model", "5", "--via", "dxbc"],
    &["--model", "6", "--via", "dxbc"],
    &["--model", "3", "--via", "dxil"],
    &["--model", "5", "--via", "dxil"],
    &["--model", "6", "--via", "dxil"],
    &["--model", "3", "--via", "hlsl"],
    &["--model", "6", "--via", "hlsl"],
    &["--model", "3", "--via", "glsl"],
    &["--model", "6", "--via", "glsl"],
    &["--model", "6", "--via", "wgsl"],
    &["--model", "5", "--via", "hlsl"],
    &["--model", "5", "--via", "glsl"],
    &["--model", "3", "--via", "glsl", "--opengl"],
    &["--model", "5", "--via", "glsl", "--opengl"],
    &["--model", "3", "--via", "cpu"],
    &["--model", "5", "--via", "cpu"],
    &["--model", "6", "--via", "cpu"],
];

/// The passes in which dxshift compiles the HLSL.
const OWN_PASSES: &[&[&str]] =
    &[&["--model", "3", "--compiler", "dxshift"], &["--model", "5", "--compiler", "dxshift"]];
/// It refuses class linkage.
const ONLY_FOR_MICROSOFT: &str = "class-linkage.shader_test";

/// The files that the passes with some flag leave out; each says why.
const LEFT_OUT: [(&str, &str); 2] = [("wgsl", "precise.shader_test"), ("--opengl", "unbound.shader_test")];

/// The ways that the fixtures are compared with their direct translation.
const COMPARISONS: &[&[&str]] = &[&["--via", "dxil"], &["--via", "hlsl"], &["--via", "glsl"]];

/// The profiles that FXC has dropped or that no driver here runs, each with the model of the tests for it.
const SMALL_PROFILES: [(&str, &str); 6] = [
    ("3", "ps_1_1"),
    ("3", "ps_1_3"),
    ("3", "ps_1_4"),
    ("5", "ps_4_0_level_9_1"),
    ("5", "ps_4_0_level_9_3"),
    ("5", "vs_4_0_level_9_1"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of outside shaders: their bytecode is translated and validated, and their .shader_test files are run
    corpus: Vec<PathBuf>,
}

fn shader_tests(paths: &[PathBuf], flags: &[&str]) -> Result<Tally> {
    let paths = paths.iter().map(|path| path.as_os_str());
    let words = std::iter::once("shader-test".as_ref()).chain(paths).chain(flags.iter().map(AsRef::as_ref));
    let tally = shader_test::run(&shader_test::Arguments::try_parse_from(words)?)?;
    println!("shader tests with {}: {} probes hold", flags.join(" "), tally.passed);
    Ok(tally)
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    install_tools()?;
    let mut tallies =
        vec![corpus::check(&in_project("tests/fixtures"))?, corpus::check_damaged(&in_project("tests/fixtures"), 40)?];
    tallies.push(dxil::check(&in_project("tests/fixtures"), false)?);
    tallies.push(dxil::check(&in_project("tests/wgsl"), false)?);
    tallies.push(crate::effects::run(&Default::default())?);
    tallies.push(crate::vkd3d::run(&Default::default())?);
    tallies.push(crate::tokens::check(&in_project("tests/fixtures"), false)?);
    tallies.push(crate::tokens::check(&in_project("tests/wgsl"), false)?);
    for via in [None, Some(dxshift::Format::Dxil)] {
        tallies.push(crate::wgsl::run(&crate::wgsl::Arguments {
            paths: vec![in_project("tests/wgsl")],
            via,
            worker: None,
        })?);
    }
    for language in ["--to=hlsl", "--to=glsl"] {
        let words = [PathBuf::from("sources"), in_project("tests/fixtures"), language.into()];
        tallies.push(crate::sources::run(&crate::sources::Arguments::try_parse_from(words)?)?);
    }
    for flags in COMPARISONS {
        let fixtures = in_project("tests/fixtures");
        let words = ["compare".as_ref(), fixtures.as_os_str()].into_iter().chain(flags.iter().map(AsRef::as_ref));
        tallies.push(crate::compare::run(&crate::compare::Arguments::try_parse_from(words)?)?);
    }
    let mut tests = crate::support::files_in(&[in_project("tests/shaders")], "shader_test")?;
    for flags in PASSES {
        let is_in = |path: &&PathBuf| !LEFT_OUT.iter().any(|(flag, name)| flags.contains(flag) && path.ends_with(name));
        tallies.push(shader_tests(&tests.iter().filter(is_in).cloned().collect::<Vec<_>>(), flags)?);
    }
    tests.retain(|path| !path.ends_with(ONLY_FOR_MICROSOFT));
    tallies.push(crate::verdicts::run(&tests)?);
    for flags in OWN_PASSES {
        tallies.push(shader_tests(&tests, flags)?);
    }
    let wide = in_project("tests/shaders/wide-words.shader_test");
    tallies.push(shader_tests(&[wide], &["--model", "6", "--validate", "--alternative"])?);
    for (model, profile) in SMALL_PROFILES {
        let test = in_project("tests/shaders/small-profiles.shader_test");
        tallies.push(shader_tests(&[test], &["--model", model, "--profile", profile])?);
    }
    for folder in &arguments.corpus {
        tallies.push(crate::assembly::check(folder)?);
        tallies.push(crate::tokens::check(folder, false)?);
        tallies.extend([corpus::check(folder)?, dxil::check(folder, false)?, corpus::check_damaged(folder, 2)?]);
        if !crate::support::files_in(&[folder], "shader_test")?.is_empty() {
            tallies.push(shader_tests(std::slice::from_ref(folder), PASSES[0])?);
        }
    }
    Ok(tallies.into_iter().sum())
}
