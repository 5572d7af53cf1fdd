//! `cargo xtask interfaces`: times every route through each way of calling dxshift.

use super::{Table, library_driver, measure, release, set_name};
use crate::dist::{self, target_folder};
use crate::support::{files_in, geometric_mean, in_project, install_tools, output_of};
use anyhow::Result;
use dxshift_runner::tool;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const INPUTS: [&str; 5] = ["d3dbc", "dxbc", "dxil", "hlsl", "wgsl"];
const TARGETS: [&str; 8] = ["spirv", "dxil", "dxbc", "d3dbc", "glsl", "hlsl", "wgsl", "msl"];
/// A batch names each file this often, so that the start of the process counts for little.
const COPIES: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of shaders; each gives its own rows. The browser is timed if `crates/web/build` has
    /// run.
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// The most files to take from a folder, evenly spread
    #[arg(long, default_value_t = 40)]
    files: usize,
}

/// A shader, with its profile if it is HLSL.
struct Job {
    content: Vec<u8>,
    profile: Option<String>,
}

/// HLSL names its profile on its first line or in the folder's `jobs.tsv`, and its entry point is
/// `main`.
fn jobs_in(folder: &Path, extension: &str) -> Result<Vec<Job>> {
    if extension == "hlsl"
        && let Ok(rows) = fs::read_to_string(folder.join("jobs.tsv"))
    {
        let job = |row: &str| {
            let [file, profile, entry, "-", "yes", "fxc", _] =
                row.split('\t').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let first_lines = format!("// -T {profile} -E main\n#define {entry} main\n");
            let content = [first_lines.into_bytes(), fs::read(folder.join(file)).ok()?].concat();
            profile.contains("s_").then(|| Job { content, profile: Some(profile.into()) })
        };
        return Ok(rows.lines().filter_map(job).collect());
    }
    let job = |path| {
        let content = fs::read(path)?;
        let profile = content
            .strip_prefix(b"// -T ")
            .and_then(|rest| rest.split(|&byte| byte == b' ').next());
        Ok(Job { profile: profile.map(|profile| String::from_utf8_lossy(profile).into()), content })
    };
    files_in(&[folder], extension)?.into_iter().map(job).collect()
}

struct Interfaces {
    library: PathBuf,
    c_api: PathBuf,
    vkd3d: PathBuf,
    command_line: PathBuf,
}

impl Interfaces {
    fn build() -> Result<Self> {
        let prefix = std::path::absolute(target_folder().join("dist"))?;
        let c_api = prefix.with_file_name("release/c-api-driver.so");
        let library = library_driver()?;
        let command_line = release("dxshift-cli", "dxshift")?;
        let mut compile = Command::new("cc");
        compile
            .args(["-O2", "-shared", "-fPIC", "-o"])
            .arg(&c_api)
            .arg(in_project("crates/dev/peer/c-api.c"));
        compile.arg("-I").arg(prefix.join("include")).arg("-I").arg(in_project("tools/peers-src"));
        compile.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(prefix.join("lib"));
        output_of(compile.arg(dist::dxshift("release", &prefix)?))?;
        Ok(Self {
            library,
            c_api,
            vkd3d: dist::vkd3d("release", prefix.join("lib"))?,
            command_line,
        })
    }

    /// The times of the Rust library, the C API, libvkd3d-shader and the browser package.
    fn call(&self, target: &str, folder: &Path) -> Result<[Table; 4]> {
        let [mut library, mut c_api, mut vkd3d, mut browser] = [const { Table::new() }; 4];
        measure(tool("peers").arg(&self.library).arg(target).arg(folder), &mut library)?;
        measure(tool("peers").arg(&self.c_api).arg(target).arg(folder), &mut c_api)?;
        if !matches!(target, "dxil" | "hlsl" | "wgsl") {
            measure(
                tool("peers").args(["vkd3d", target]).arg(folder).arg("--lib").arg(&self.vkd3d),
                &mut vkd3d,
            )?;
        }
        if target_folder().join("dist/web").exists() {
            let script = in_project("crates/web/test/time.js");
            measure(
                Command::new("node")
                    .env_remove("LD_LIBRARY_PATH")
                    .arg(script)
                    .arg(target)
                    .arg(folder),
                &mut browser,
            )?;
        }
        // Only `tools/peers` puts the profile after the name.
        let by_file = |table: Table| {
            table
                .into_iter()
                .map(|(label, time)| (label.split(':').take(1).collect(), time))
                .collect()
        };
        Ok([library, c_api, vkd3d, browser].map(by_file))
    }

    /// The microseconds that `convert` takes on one thread, at best.
    fn convert(&self, input: &Path, profile: Option<&str>, target: &str) -> Result<f64> {
        let mut best = f64::INFINITY;
        for _ in 0..3 {
            let out = tempfile::tempdir()?;
            let mut command = Command::new(&self.command_line);
            command
                .env_remove("LD_LIBRARY_PATH")
                .args(["convert", "-j1", "--to", target])
                .arg(input);
            if let Some(profile) = profile {
                command.args(["-T", profile]);
            }
            command.arg("-o").arg(out.path().join("out"));
            let start = Instant::now();
            output_of(&mut command)?;
            best = best.min(start.elapsed().as_secs_f64() * 1e6);
        }
        Ok(best)
    }

    /// What the command line adds to the library's time for a file: alone, and in a batch.
    fn overheads(&self, accepted: &[(&Path, &Job, f64)], target: &str) -> Result<[f64; 2]> {
        let scratch = tempfile::tempdir()?;
        let mut batches = BTreeMap::new();
        let mut alone = 0.0;
        let mut together = 0.0;
        for (index, &(path, job, library)) in accepted.iter().enumerate() {
            let profile = job.profile.as_deref();
            let folder = scratch.path().join(job.profile.as_deref().unwrap_or("all"));
            alone += self.convert(path, profile, target)? - library;
            together -= library;
            fs::create_dir_all(&folder)?;
            for copy in 0..COPIES {
                let name = folder.join(format!("{index}-{copy}"));
                fs::copy(path, name.with_extension(path.extension().unwrap_or_default()))?;
            }
            batches.insert(folder, profile);
        }
        for (folder, profile) in batches {
            together += self.convert(&folder, profile, target)? / COPIES as f64;
        }
        Ok([alone, together].map(|sum| sum / accepted.len() as f64))
    }

    fn row(
        &self,
        staged: &[(PathBuf, &Job)],
        folder: &Path,
        target: &str,
    ) -> Result<Option<String>> {
        let [library, c_api, vkd3d, browser] = self.call(target, folder)?;
        let time = |table: &Table, path: &Path| Some(table.get(path.to_str()?)?.microseconds);
        // The library's driver picks one of several entry points, where the others need its name.
        let is_plain = |(path, _): &&(PathBuf, &Job)| time(&c_api, path).is_some();
        let accepted: Vec<_> = staged
            .iter()
            .filter(is_plain)
            .filter_map(|(path, job)| Some((&**path, *job, time(&library, path)?)))
            .collect();
        let Some(typical) = geometric_mean(accepted.iter().map(|&(_, _, time)| time)) else {
            return Ok(None);
        };
        let factors = [c_api, vkd3d, browser].map(|table| {
            let factor = geometric_mean(
                accepted.iter().filter_map(|&(path, _, ours)| Some(time(&table, path)? / ours)),
            );
            factor.map_or(String::new(), |factor| format!("{factor:.2}x"))
        });
        let [alone, together] = self.overheads(&accepted, target)?;
        Ok(Some(format!(
            "{} | {typical:.1} | {} | {alone:+.0} | {together:+.0}",
            accepted.len(),
            factors.join(" | ")
        )))
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    install_tools()?;
    let interfaces = Interfaces::build()?;
    println!(
        "| set | route | files | library, µs | C API | libvkd3d-shader | browser \
         | one file, µs | batch, µs |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    for (folder, extension) in
        arguments.folders.iter().flat_map(|folder| INPUTS.map(|extension| (folder, extension)))
    {
        let jobs = jobs_in(folder, extension)?;
        let scratch = tempfile::tempdir()?;
        let sample =
            jobs.iter().step_by(jobs.len().div_ceil(arguments.files.max(1)).max(1)).enumerate();
        let staged: Vec<_> = sample
            .map(|(index, job)| (scratch.path().join(format!("{index}.{extension}")), job))
            .collect();
        if staged.is_empty() {
            continue;
        }
        for (path, job) in &staged {
            fs::write(path, &job.content)?;
        }
        for target in TARGETS {
            if let Some(row) = interfaces.row(&staged, scratch.path(), target)? {
                println!("| {} | {extension} to {target} | {row} |", set_name(folder));
            }
        }
    }
    Ok(())
}
