//! The committed list of what the conformance checks skip, and why. One skip more or one fewer is a
//! failure.

use crate::support::in_project;
use crate::tally::{Skip, Tally};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};

const PATH: &str = "tests/refusals.txt";
const PREAMBLE: &str = "\
# What each check of `cargo xtask conformance` skips: how many times, in which file, and why.
# A skip that is not here fails the run, and so does a line here that no longer holds.
# `cargo xtask conformance --update` writes this file again. Read its diff: \
each line is a limit of the product.
";

/// The lines of each check.
pub struct Refusals(BTreeMap<String, BTreeSet<String>>);

/// A line for each file and reason. Probes are counted by file, so that an edit elsewhere in it
/// changes no line.
fn lines_of(skips: &[Skip]) -> BTreeSet<String> {
    let mut counts = BTreeMap::new();
    for Skip { subject, reason } in skips {
        let file = match subject.rsplit_once(':') {
            Some((file, line)) if line.parse::<u32>().is_ok() => file,
            _ => subject.trim_end(),
        };
        let name = file.rsplit('/').next().unwrap_or(file);
        *counts.entry((name, reason)).or_insert(0) += 1;
    }
    counts
        .into_iter()
        .map(|((name, reason), count)| format!("{name} ({count}): {reason}"))
        .collect()
}

impl Refusals {
    pub fn read() -> Result<Self> {
        Self::parse(&std::fs::read_to_string(in_project(PATH)).context(PATH)?)
    }

    fn parse(text: &str) -> Result<Self> {
        let mut checks = BTreeMap::<_, BTreeSet<_>>::new();
        let mut current = None;
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(check) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                current = Some(check);
                continue;
            }
            let check = current
                .with_context(|| format!("{PATH}: {line:?} stands before the first check"))?;
            checks.entry(check.to_owned()).or_default().insert(line.to_owned());
        }
        Ok(Self(checks))
    }

    /// A failure for each line that the run and the list do not share.
    pub fn compare(&self, check: &str, skips: &[Skip]) -> Tally {
        let found = lines_of(skips);
        let listed = self.0.get(check).cloned().unwrap_or_default();
        let mut tally = Tally::default();
        for line in found.difference(&listed) {
            tally += Tally::failure(check, format_args!("{PATH} does not list {line}"));
        }
        for line in listed.difference(&found) {
            tally +=
                Tally::failure(check, format_args!("{PATH} lists what did not happen: {line}"));
        }
        tally
    }

    /// The checks in the list that are not among these.
    pub fn others(&self, checks: &[String]) -> Vec<String> {
        self.0.keys().filter(|listed| !checks.contains(listed)).cloned().collect()
    }

    pub fn set(&mut self, check: &str, skips: &[Skip]) {
        self.0.insert(check.to_owned(), lines_of(skips));
    }

    pub fn write(&self) -> Result<()> {
        let mut text = String::from(PREAMBLE);
        for (check, lines) in self.0.iter().filter(|(_, lines)| !lines.is_empty()) {
            text += &format!("\n[{check}]\n");
            for line in lines {
                text += &format!("{line}\n");
            }
        }
        std::fs::write(in_project(PATH), text).context(PATH)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_skip_more_or_fewer_is_a_failure() {
        let list =
            Refusals::parse("# A comment.\n[a check]\na.shader_test (2): no waves\n").unwrap();
        let skip =
            |subject: &str, reason: &str| Skip { subject: subject.into(), reason: reason.into() };
        let listed =
            [skip("tests/a.shader_test:3", "no waves"), skip("tests/a.shader_test:9", "no waves")];
        let holds = |check, skips: &[Skip]| list.compare(check, skips).failures.is_empty();

        assert!(holds("a check", &listed));
        assert!(!holds("a check", &listed[..1]));
        assert!(!holds("a check", &[]));
        assert!(!holds(
            "a check",
            &[&listed[..], &[skip("tests/a.shader_test:12", "no waves")]].concat()
        ));
        assert!(!holds(
            "a check",
            &[listed[0].clone(), skip("tests/a.shader_test:9", "no doubles")]
        ));
        assert!(!holds("another check", &listed));
    }
}
