//! Turns a panic into the failure of one file.

use crate::failure::Failure;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

thread_local! {
    /// While a job runs on this thread, what its panic said.
    static REPORT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// A panic in a job is kept for its failure. Any other is printed as usual.
fn install_hook() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        REPORT.with_borrow_mut(|report| match report {
            Some(report) => *report = info.to_string().replace('\n', " "),
            None => usual(info),
        });
    }));
}

/// Runs the job for one file. If it panics, the outer result is the failure, and its state must be
/// thrown away.
pub fn guarded<T>(path: &Path, job: impl FnOnce() -> T) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    REPORT.set(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(job));
    let report = REPORT.take().unwrap_or_default();
    result.map_err(|_| Failure::file(path, dxshift::ErrorKind::Internal.name(), report))
}
