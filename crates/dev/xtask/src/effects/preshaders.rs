//! Executes the programs that an effect would run on the CPU.

use crate::support::{in_project, output_of};
use crate::tally::Tally;
use anyhow::{Context, Result, ensure};
use dxshift::Options;
use dxshift::effect::Source;
use dxshift::hlsl::Command;
use dxshift_runner::side_by_side::{Subject, compare};
use dxshift_runner::{Vulkan, tool};
use std::path::Path;

const SEEDS: u64 = 9;

fn fxc(source: &Path, flags: &[String]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    output_of(tool("fxc").args(flags).arg(source).args(["-Fo", "out"]).current_dir(&folder))?;
    Ok(std::fs::read(folder.path().join("out"))?)
}

fn ensure_same(vulkan: &mut Vulkan, reference: &[u8], candidate: &[u8]) -> Result<()> {
    let options = Options::default();
    let comparison = compare(
        vulkan,
        &[Subject::of(reference, &options)?, Subject::of(candidate, &options)?],
        0..SEEDS,
    )?;
    ensure!(comparison.different == 0 && comparison.written > 0, "{comparison}");
    Ok(())
}

/// A shader with a preshader must draw what its source draws without one, with the parameters in
/// the same registers.
pub fn check(vulkan: &mut Vulkan) -> Result<Tally> {
    let theirs = in_project("tests/effects/preshaders.fx");
    let mut tally =
        check_effect(vulkan, &theirs, &fxc(&theirs, &["-T", "fx_2_0"].map(String::from))?)?;

    let ours = in_project("tests/effects/too-long.hlsl");
    let command = Command::parse(&["-T", "fx_2_0"], |_| false)?;
    let compiled = dxshift::translate(&std::fs::read(&ours)?, command.format(), &command.options)?;
    tally += check_effect(vulkan, &ours, &compiled.bytes)?;
    Ok(tally)
}

fn check_effect(vulkan: &mut Vulkan, source: &Path, compiled: &[u8]) -> Result<Tally> {
    let options = Options::default();
    let flags = ["-T", "fx_2_0"].map(String::from);
    let effect = dxshift::effect::read(compiled, &options)?;
    let mut check = |named: &dxshift::effect::NamedShader| {
        ensure!(
            dxshift::disassemble(&named.shader.code)?.contains("preshader"),
            "it has no preshader"
        );
        let resources = dxshift::reflect(&named.shader.code, &options)?.interface.resources;
        let members = &resources[0].layout.as_ref().context("it has no layout")?.members;
        let defines = effect.variables.iter().map(|it| {
            match members.iter().find(|member| member.name == it.name) {
                Some(member) => format!("-DAT_{}=:register(c{})", it.name, member.offset / 16),
                None => format!("-DAT_{}=:UNUSED", it.name),
            }
        });
        let flags: Vec<_> =
            flags.iter().cloned().chain(["-Op".into(), "-DPLACED".into()]).chain(defines).collect();
        let plain = dxshift::effect::read(&fxc(source, &flags)?, &options)?;
        let same = plain
            .shaders()?
            .into_iter()
            .find(|it| it.name == named.name)
            .context("the pass is gone")?;
        ensure_same(vulkan, &same.shader.code, &named.shader.code)
    };
    Ok(effect.shaders()?.iter().map(|named| Tally::of(&named.name, check(named))).sum())
}

/// Each expression of a pass as a texture shader, which is the same but for its first word.
fn expressions(file: &[u8]) -> Result<Vec<Vec<u8>>> {
    let effect = dxshift::effect::read(file, &Options::default())?;
    let states =
        effect.techniques().flat_map(|technique| &technique.passes).flat_map(|pass| &pass.states);
    let mark = dxshift_d3d9::expression::TEXTURE_SHADER.to_le_bytes();
    let mut shaders = Vec::new();
    for state in states {
        if let Source::Computed(code) = &state.source {
            shaders.push([&mark, &code[mark.len()..]].concat());
        }
    }
    Ok(shaders)
}

/// The expressions that dxshift compiles must give what FXC's give.
pub fn check_expressions(vulkan: &mut Vulkan) -> Result<Tally> {
    let source = in_project("tests/effects/expressions.fx");
    let flags = ["-T", "fx_2_0"].map(String::from);
    let options = dxshift::hlsl::Command::parse(&flags, |_| false)?.options;
    let ours = expressions(
        &dxshift::translate(&std::fs::read(&source)?, dxshift::Format::Effect, &options)?.bytes,
    )?;
    let theirs = expressions(&fxc(&source, &flags)?)?;
    ensure!(
        !theirs.is_empty() && theirs.len() == ours.len(),
        "the compilers make different numbers of expressions"
    );
    let pairs = theirs.iter().zip(&ours).enumerate();
    Ok(pairs
        .map(|(at, (theirs, ours))| {
            Tally::of(format_args!("expression {at}"), ensure_same(vulkan, theirs, ours))
        })
        .sum())
}
