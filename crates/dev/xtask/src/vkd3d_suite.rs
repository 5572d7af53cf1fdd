//! `cargo xtask vkd3d-suite`: vkd3d's own shader tests, whose failures must be exactly those of a
//! committed list.

use crate::conformance::run_check;
use crate::support::{in_project, install_tools};
use crate::tally::Tally;
use anyhow::{Context, Result};
use std::collections::BTreeMap;

const DIFFERENCES: &str = "tests/vkd3d-differences.txt";

/// The flags of each pass, and its probes that are known to fail, as `FILE:LINE`, with their
/// reasons.
fn known_differences(text: &str) -> Result<Vec<(&str, BTreeMap<String, &str>)>> {
    let mut passes: Vec<(_, BTreeMap<_, _>)> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(flags) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            passes.push((flags, BTreeMap::new()));
            continue;
        }
        let malformed =
            || format!("{DIFFERENCES}: {line:?} is not FILE LINE...: REASON under a pass");
        let (place, reason) = line.split_once(": ").with_context(malformed)?;
        let (file, numbers) = place.split_once(' ').with_context(malformed)?;
        let (_, probes) = passes.last_mut().with_context(malformed)?;
        for number in numbers.split(' ') {
            probes.insert(format!("{file}.shader_test:{number}"), reason);
        }
    }
    Ok(passes)
}

pub fn run(folder: &str) -> Result<Tally> {
    install_tools()?;
    let text = std::fs::read_to_string(in_project(DIFFERENCES))?;
    let mut total = Tally::default();
    for (flags, mut known) in known_differences(&text)? {
        let words: Vec<_> = ["shader-test", folder].into_iter().chain(flags.split(' ')).collect();
        let tally = run_check(&words)?;
        total += Tally::passes(tally.passed);
        for probe in
            tally.failures.into_iter().chain(tally.skips.into_iter().map(|skip| skip.subject))
        {
            let name = probe.rsplit('/').next().unwrap_or(&probe);
            total += match known.remove(name) {
                Some(reason) => Tally::skip(format_args!("{name} with {flags}"), reason),
                None => Tally::failure(
                    name,
                    format_args!("with {flags}, {DIFFERENCES} does not list it"),
                ),
            };
        }
        for probe in known.keys() {
            total += Tally::failure(
                probe,
                format_args!("with {flags} it holds, but {DIFFERENCES} lists it"),
            );
        }
    }
    Ok(total)
}
