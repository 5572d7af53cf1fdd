//! The outcome of checks.

use anyhow::Result;
use std::fmt;

/// A check that was not made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skip {
    /// What was to be checked.
    pub subject: String,
    pub reason: String,
}

/// Checks that passed, failed or were skipped. Each skip has its reason, so that
/// [`crate::refusals`] can count it.
#[derive(Clone, Default)]
pub struct Tally {
    pub passed: usize,
    /// The subject of each failure.
    pub failures: Vec<String>,
    pub skips: Vec<Skip>,
}

impl Tally {
    pub fn passes(count: usize) -> Self {
        Self { passed: count, ..Self::default() }
    }

    /// Prints one failure, and counts it.
    pub fn failure(subject: impl fmt::Display, reason: impl fmt::Display) -> Self {
        println!("FAILED {subject}: {reason}");
        Self { failures: vec![subject.to_string()], ..Self::default() }
    }

    pub fn skip(subject: impl fmt::Display, reason: impl fmt::Display) -> Self {
        let skip = Skip { subject: subject.to_string(), reason: reason.to_string() };
        Self { skips: vec![skip], ..Self::default() }
    }

    /// One check. A failure is printed.
    pub fn of(subject: impl fmt::Display, result: Result<()>) -> Self {
        match result {
            Ok(()) => Self::passes(1),
            Err(error) => Self::failure(subject, format_args!("{error:#}")),
        }
    }

    /// A shader that dxshift did not translate: a skip, unless dxshift is at fault.
    pub fn refusal(subject: impl fmt::Display, error: &dxshift::Error) -> Self {
        match error.kind() {
            dxshift::ErrorKind::Internal => Self::failure(subject, error),
            kind => Self::skip(subject, format_args!("{kind}: {}", error.message())),
        }
    }

    /// What a worker process says: `skipped: REASON`, or anything else if it passed.
    pub fn of_worker(subject: impl fmt::Display, verdict: Result<String>) -> Self {
        match verdict.as_deref().ok().and_then(|verdict| verdict.strip_prefix("skipped: ")) {
            Some(reason) => Self::skip(subject, reason.trim_end()),
            None => Self::of(subject, verdict.map(drop)),
        }
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failures.extend(other.failures);
        self.skips.extend(other.skips);
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total += part;
        }
        total
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} passed, {} failed, {} skipped",
            self.passed,
            self.failures.len(),
            self.skips.len()
        )
    }
}
