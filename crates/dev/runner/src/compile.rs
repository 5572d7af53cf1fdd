//! HLSL to bytecode. Microsoft's results are cached beside the reference tools.

use crate::script::{Code, CompileOptions, Source, State};
use anyhow::{Context, Result, bail, ensure};
use dxshift::{Profile, ResourceKind, Stage, d3d9::Dimension};
use md5::{Digest, Md5};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Who compiles the HLSL of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// FXC up to Shader Model 5.1, and DXC from 6.0 on.
    Microsoft,
    /// dxshift itself.
    Dxshift,
}

/// A command that runs `program` with the reference tools on its path and their drivers selected.
pub fn tool(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("bash");
    let environment = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tools/env");
    command.args(["-c", r#". "$0" && exec "$@""#, environment]).arg(program);
    command
}

/// Where the reference tools are installed.
pub fn tools_folder() -> PathBuf {
    let default = || std::env::home_dir().unwrap_or_default().join(".cache/dxshift-tools");
    std::env::var_os("DXSHIFT_TOOLS").map_or_else(default, PathBuf::from)
}

fn cache() -> PathBuf {
    tools_folder().join("shader-test-cache")
}

fn arguments(source: &Source) -> String {
    if matches!(source.code, Code::Assembly(_)) {
        return "/assemble".into();
    }
    flags(Some(source.stage), source.model, source.options)
}

/// Without a stage, the source is an effect.
fn flags(stage: Option<Stage>, model: dxshift::Model, options: CompileOptions) -> String {
    let flags = [
        (options.row_major == Some(true), "-Zpr"),
        (options.row_major == Some(false), "-Zpc"),
        (options.backward_compatible && model < dxshift::Model::new(5, 1), "-Gec"),
        (options.unbounded_arrays && model.major < 6, "-enable_unbounded_descriptor_tables"),
        (options.native_16_bit && model.major >= 6, "-enable-16bit-types"),
        (model.major >= 6, "-Qstrip_reflect -Qstrip_debug -flegacy-macro-expansion"),
        (model.major >= 6 && !options.unbounded_arrays, "-flegacy-resource-reservation"),
    ];
    let flags: Vec<_> =
        flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag).collect();
    format!(
        "-T {}_{}_{} -E main {}",
        stage.map_or("fx", Stage::prefix),
        model.major,
        model.minor,
        flags.join(" ")
    )
}

/// The cache's file for the bytecode. A rejection's messages are beside it, with the extension
/// `txt`.
fn cached(source: &Source, hlsl: &str) -> PathBuf {
    cached_with(&arguments(source), hlsl)
}

fn cached_with(arguments: &str, hlsl: &str) -> PathBuf {
    let digest = Md5::new().chain_update(arguments).chain_update(hlsl).finalize();
    cache().join(format!("{:032x}.bin", u128::from_be_bytes(digest.into())))
}

/// Runs Microsoft's compilers on those of the sources that the cache lacks, in one batch each.
pub fn precompile<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Result<()> {
    let mut jobs = Batches::default();
    for source in sources {
        let (Code::Hlsl(hlsl) | Code::Assembly(hlsl)) = &source.code else { continue };
        let batch = if source.model.major >= 6 { &mut jobs.dxc } else { &mut jobs.fxc };
        batch.insert(cached(source, hlsl), (arguments(source), hlsl));
    }
    fill_cache(jobs)
}

#[derive(Default)]
struct Batches<'a> {
    fxc: Jobs<'a>,
    dxc: Jobs<'a>,
}

/// Each file of the cache, with the arguments and the source that it is made from.
type Jobs<'a> = BTreeMap<PathBuf, (String, &'a String)>;

/// Runs those of the jobs for FXC and for DXC that have no result yet.
fn fill_cache(batches: Batches) -> Result<()> {
    for (compiler, mut jobs) in [("fxc", batches.fxc), ("dxc", batches.dxc)] {
        jobs.retain(|path, _| !path.exists() && !path.with_extension("txt").exists());
        if !jobs.is_empty() {
            batch(compiler, &jobs)?;
        }
    }
    Ok(())
}

fn batch(compiler: &str, jobs: &Jobs) -> Result<()> {
    fs::create_dir_all(cache())?;
    let scratch = tempfile::tempdir_in(cache())?;
    let mut list = String::new();
    for (line, (arguments, hlsl)) in (1..).zip(jobs.values()) {
        fs::write(scratch.path().join(format!("{line}.hlsl")), hlsl)?;
        list += &format!("{arguments} {line}.hlsl -Fo {line}.bin\n");
    }
    fs::write(scratch.path().join("jobs"), list)?;
    let output = tool(compiler).args(["--batch", "jobs"]).current_dir(&scratch).output()?;
    let verdicts = String::from_utf8_lossy(&output.stdout);
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(
        verdicts.lines().count() == jobs.len(),
        "{compiler} did not run; is tools/setup done?\n{messages}"
    );
    for ((line, path), verdict) in (1..).zip(jobs.keys()).zip(verdicts.lines()) {
        let prefix = format!("{line}: ");
        match verdict.split('\t').nth(1) {
            Some("ok") => fs::rename(scratch.path().join(format!("{line}.bin")), path)?,
            Some("fail") => {
                let own: Vec<_> =
                    messages.lines().filter_map(|message| message.strip_prefix(&prefix)).collect();
                fs::write(path.with_extension("txt"), own.join(" "))?;
            }
            _ => eprintln!("{compiler}: {verdict}"),
        }
    }
    Ok(())
}

impl Compiler {
    /// The bytecode of a source. For Microsoft's compilers, [`precompile`] must have seen it.
    pub(crate) fn compile(self, source: &Source) -> Result<Vec<u8>> {
        match (&source.code, self) {
            (Code::Bytecode(bytes), _) => Ok(bytes.clone()),
            (Code::Text(_, text), _) => Ok(text.clone().into_bytes()),
            (Code::Glslang(glsl), _) => glslang(glsl.as_bytes(), source.stage),
            (Code::Hlsl(hlsl), Self::Microsoft) | (Code::Assembly(hlsl), _) => {
                read_cached(&cached(source, hlsl))
            }
            (Code::Hlsl(hlsl), Self::Dxshift) => {
                compile_with_dxshift(hlsl, Some(source.stage), source.model, source.options)
            }
        }
    }
}

/// Compiles a shader, or without a stage an effect, with the flags that FXC would get.
pub fn compile_with_dxshift(
    hlsl: &str,
    stage: Option<Stage>,
    model: dxshift::Model,
    options: CompileOptions,
) -> Result<Vec<u8>> {
    compile_with_flags(hlsl, &flags(stage, model, options))
}

/// Compiles with dxshift, from FXC's command line.
pub fn compile_with_flags(hlsl: &str, flags: &str) -> Result<Vec<u8>> {
    let command = dxshift::hlsl::Command::parse(&dxshift::hlsl::split_arguments(flags), |_| false)?;
    let code = dxshift::translate(hlsl.as_bytes(), command.format(), &command.options)?.bytes;
    if command.format() == dxshift::Format::Dxbc {
        validate_dxbc(&code)?;
    }
    Ok(code)
}

/// Holds a container to the rules of Direct3D 11's runtime. The error is never taken for a refusal.
pub fn validate_dxbc(code: &[u8]) -> Result<()> {
    let verdict = dxshift_container::Container::parse(code)
        .and_then(|container| dxshift_dxbc::validate(&container));
    verdict.map_err(|error| anyhow::anyhow!("Direct3D 11 would refuse it: {error}"))
}

/// Compiles with dxshift for a smaller profile than the test's.
pub(crate) fn for_profile(
    source: &Source,
    hlsl: &str,
    profile: Profile,
    state: &State,
) -> Result<Vec<u8>> {
    if profile.model.major == 1
        && state.uniforms.iter().any(|&bits| f32::from_bits(bits).abs() > 1.0)
    {
        bail!(dxshift::Error::new(
            dxshift::ErrorKind::Unsupported,
            "its constants are only from -1 to 1"
        ));
    }
    let code = compile_with_flags(hlsl, &format!("{} -T {profile}", arguments(source)))?;
    // Microsoft's assembler validates the Direct3D 9 program.
    let listing = dxshift::disassemble(&code)?;
    let program = listing
        .split("Level9 shader bytecode:")
        .last()
        .and_then(|rest| rest.split("approximately").next());
    let checked =
        Source { code: Code::Assembly(program.unwrap_or_default().into()), ..source.clone() };
    precompile([&checked])?;
    Compiler::Microsoft.compile(&checked)?;
    if profile.model.major == 4 {
        return crate::level9::unwrap(&code);
    }
    // `ps_1_x` leaves the kinds of its textures to the device, and here to the test's own profile.
    let mut options = dxshift::Options::default();
    for texture in
        dxshift::reflect(&Compiler::Dxshift.compile(source)?, &options)?.interface.resources
    {
        let dimension = match texture.kind {
            ResourceKind::Texture3D => Dimension::Volume,
            ResourceKind::TextureCube => Dimension::Cube,
            _ => continue,
        };
        options.d3d9.samplers.entry(texture.register.index).or_default().dimension =
            Some(dimension);
    }
    Ok(if options.d3d9.samplers.is_empty() {
        code
    } else {
        dxshift::translate(&code, dxshift::Format::D3dbc, &options)?.bytes
    })
}

/// Compiles dxshift's HLSL with the arguments on its first line.
pub fn recompile(hlsl: Vec<u8>) -> Result<Vec<u8>> {
    recompile_all(&[String::from_utf8(hlsl)?])?.remove(0)
}

/// The same for many sources, in one batch for each compiler.
pub fn recompile_all(sources: &[String]) -> Result<Vec<Result<Vec<u8>>>> {
    let mut paths = Vec::new();
    let mut jobs = Batches::default();
    for hlsl in sources {
        let arguments = hlsl
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("// "))
            .context("it states no arguments")?;
        paths.push(cached_with(arguments, hlsl));
        let batch = if arguments.contains("s_6_") { &mut jobs.dxc } else { &mut jobs.fxc };
        batch.insert(cached_with(arguments, hlsl), (arguments.into(), hlsl));
    }
    fill_cache(jobs)?;
    Ok(paths.iter().map(|path| read_cached(path)).collect())
}

/// Vulkan GLSL to SPIR-V.
pub fn glslang(glsl: &[u8], stage: Stage) -> Result<Vec<u8>> {
    // glslang takes the stage from the extension.
    let extension = match stage {
        Stage::Pixel => "frag",
        Stage::Vertex => "vert",
        Stage::Geometry => "geom",
        Stage::Hull => "tesc",
        Stage::Domain => "tese",
        Stage::Compute => "comp",
        _ => bail!("GLSL has no such stage"),
    };
    let name = format!("shader.{extension}");
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(&name), glsl)?;
    let output = tool("glslang")
        .args(["--target-env", "vulkan1.1", &name, "-o", "out"])
        .current_dir(&folder)
        .output()?;
    ensure!(
        output.status.success(),
        "glslang rejects it: {}",
        String::from_utf8_lossy(&output.stdout)
    );
    Ok(fs::read(folder.path().join("out"))?)
}

fn read_cached(path: &Path) -> Result<Vec<u8>> {
    match fs::read_to_string(path.with_extension("txt")) {
        Ok(messages) => bail!("Microsoft's compiler rejects it: {messages}"),
        Err(_) => fs::read(path).context("Microsoft's compiler gave no result"),
    }
}
