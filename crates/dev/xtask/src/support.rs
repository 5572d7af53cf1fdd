//! What the commands share.

use crate::tally::Tally;
use anyhow::{Context, Result, ensure};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

/// A path in the project.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap_or(Path::new(".")).join(path)
}

/// A path that starts this program, also after a build has replaced its file.
pub fn this_program() -> PathBuf {
    format!("/proc/{}/exe", std::process::id()).into()
}

/// A command that runs this program with the reference tools, and ends it after `seconds`.
pub fn timed_worker(seconds: u32) -> Command {
    let mut command = dxshift_runner::tool("timeout");
    command.arg(seconds.to_string()).arg(this_program());
    command
}

/// Installs the reference tools, which takes no time once they are there, and starts this program
/// again in their environment if it is not in that yet.
pub fn install_tools() -> Result<()> {
    let status =
        Command::new("bash").arg(in_project("tools/setup")).stdout(std::io::stderr()).status()?;
    ensure!(status.success(), "tools/setup failed");
    if std::env::var_os("VK_ADD_LAYER_PATH")
        .is_some_and(|path| dxshift_runner::tools_folder().join("layers") == path)
    {
        return Ok(());
    }
    // `exec` returns only if it fails.
    let mut again = dxshift_runner::tool(std::env::current_exe()?);
    Err(again.args(std::env::args_os().skip(1)).exec().into())
}

/// Runs a command that must succeed, and gives its standard output.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {command:?}"))?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    ensure!(
        output.status.success(),
        "{}: {}{}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim(),
        text.trim()
    );
    Ok(text)
}

/// Runs a command that must succeed, and whose output does not matter.
pub fn succeed(command: &mut Command) -> Result<()> {
    output_of(command)?;
    Ok(())
}

/// The named files, and those with `extension` in the named folders; sorted.
pub fn files_in(paths: &[impl AsRef<Path>], extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in paths
        .iter()
        .flat_map(|path| walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name())
    {
        let entry = entry?;
        if entry.file_type().is_file()
            && (entry.depth() == 0 || entry.path().extension() == Some(extension.as_ref()))
        {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// The named files, and the bytecode in the named folders.
pub fn bytecode_in(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let lists = ["d3dbc", "dxbc", "dxil"].map(|extension| files_in(paths, extension));
    let mut files = lists.into_iter().collect::<Result<Vec<_>>>()?.concat();
    files.sort();
    files.dedup();
    Ok(files)
}

/// Checks each item, on all cores.
pub fn check_all<T: Sync>(items: &[T], check: impl Fn(&T) -> Tally + Sync) -> Tally {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)))
            .map(&check)
            .sum::<Tally>()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..std::thread::available_parallelism().map_or(1, usize::from))
            .map(|_| scope.spawn(work))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .sum()
    })
}

/// There is none of no numbers.
pub fn geometric_mean(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = numbers.map(f64::ln).collect();
    if logarithms.is_empty() {
        return None;
    }
    Some((logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}
