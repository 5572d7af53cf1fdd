//! `cargo xtask dist`: the C libraries, with the header and pkg-config file of our own.

use crate::support::{in_project, output_of};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const VKD3D: &str = "libvkd3d-shader.so.1";
const DXSHIFT: &str = concat!("libdxshift.so.", env!("CARGO_PKG_VERSION_MAJOR"));
/// What Rust's standard library needs on Linux.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-lm", "-ldl"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The libraries to build
    #[arg(default_values = ["dxshift", "vkd3d"])]
    libraries: Vec<Library>,
    /// Cargo's profile
    #[arg(long, default_value = "release")]
    profile: String,
    /// Where include/ and lib/ go [default: target/dist]
    #[arg(long)]
    folder: Option<PathBuf>,
}

#[derive(Clone, clap::ValueEnum)]
enum Library {
    Dxshift,
    Vkd3d,
}

pub fn target_folder() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| in_project("target"), PathBuf::from)
}

/// Builds a package as a static library, and gives its path.
fn archive(package: &str, profile: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    match (package, profile) {
        // With the same features as this program, its dependencies are not built again.
        ("dxshift-vkd3d", "quick") => cargo.args(["build", "--package", env!("CARGO_PKG_NAME")]),
        // Cargo leaves out link-time optimization if it also makes an rlib.
        _ => cargo.args(["rustc", "--crate-type", "staticlib"]),
    };
    cargo.current_dir(in_project("")).args(["--quiet", "--profile", profile, "--package", package]);
    ensure!(cargo.status()?.success(), "{package} does not build");
    let folder = target_folder().join(if profile == "dev" { "debug" } else { profile });
    Ok(folder.join(format!("lib{}.a", package.replace('-', "_"))))
}

/// Links an archive into a shared library that exports the functions of a version script.
fn link(archive: &Path, script: &str, folder: &Path, name: &str) -> Result<PathBuf> {
    let functions = script
        .split_whitespace()
        .filter_map(|word| word.strip_suffix(';'))
        .filter(|word| word.contains('_'));
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, script)?;
    fs::create_dir_all(folder)?;
    let mut link = Command::new("cc");
    link.args([
        "-shared",
        "-s",
        "-Wl,--gc-sections",
        "-Wl,--no-undefined",
        &format!("-Wl,-soname,{name}"),
    ]);
    link.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(file.path());
    link.args(functions.map(|function| format!("-Wl,--require-defined={function}")));
    output_of(link.arg(archive).args(SYSTEM_LIBRARIES).arg("-o").arg(folder.join(name)))?;
    Ok(folder.join(name))
}

/// Links `libvkd3d-shader.so.1` into a folder under the target folder, and gives its path.
pub fn vkd3d(profile: &str, folder: impl AsRef<Path>) -> Result<PathBuf> {
    let script = fs::read_to_string(in_project("crates/vkd3d/exports.map"))?;
    link(&archive("dxshift-vkd3d", profile)?, &script, &target_folder().join(folder), VKD3D)
}

/// Fills a prefix with the C API, and gives the path of its shared library.
pub fn dxshift(profile: &str, prefix: &Path) -> Result<PathBuf> {
    let archive = archive("dxshift-capi", profile)?;
    let lib = prefix.join("lib");
    let header = fs::read_to_string(in_project("crates/capi/include/dxshift.h"))?;
    let words = header.split([' ', '*']).filter(|word| word.starts_with("dxshift_"));
    let functions: String =
        words.filter_map(|word| Some(format!("{}; ", word.split_once('(')?.0))).collect();
    let library = link(&archive, &format!("{{ global: {functions} local: *; }};"), &lib, DXSHIFT)?;
    output_of(Command::new("ln").args(["-sf", DXSHIFT]).arg(lib.join("libdxshift.so")))?;
    fs::copy(archive, lib.join("libdxshift.a"))?;

    let version = env!("CARGO_PKG_VERSION");
    let private = SYSTEM_LIBRARIES.join(" ");
    let description = format!(
        "prefix=${{pcfiledir}}/../..\n\nName: dxshift\n\
         Description: Compiles and translates Direct3D shaders\n\
         Version: {version}\nCflags: -I${{prefix}}/include\n\
         Libs: -L${{prefix}}/lib -ldxshift\nLibs.private: {private}\n"
    );
    for (folder, name, content) in
        [("include", "dxshift.h", header), ("lib/pkgconfig", "dxshift.pc", description)]
    {
        fs::create_dir_all(prefix.join(folder))?;
        fs::write(prefix.join(folder).join(name), content)?;
    }
    Ok(library)
}

pub fn run(Arguments { libraries, profile, folder }: Arguments) -> Result<()> {
    let prefix = std::path::absolute(folder.unwrap_or_else(|| target_folder().join("dist")))?;
    for library in libraries {
        let built = match library {
            Library::Dxshift => dxshift(&profile, &prefix),
            Library::Vkd3d => vkd3d(&profile, prefix.join("lib")),
        };
        println!("{}", built?.display());
    }
    Ok(())
}
