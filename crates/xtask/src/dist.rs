//! `cargo xtask dist`: the C libraries, in `target/dist`.

use crate::support::{in_project, output_of};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::Command;

const VKD3D: &str = "libvkd3d-shader.so.1";
/// What Rust's standard library needs on Linux.
const SYSTEM_LIBRARIES: [&str; 4] = ["-lgcc_s", "-lpthread", "-lm", "-ldl"];

pub fn target_folder() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| in_project("target"), PathBuf::from)
}

/// Builds a package, and gives the folder of its files.
pub fn build(package: &str, profile: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(in_project("")).args(["build", "--quiet", "--profile", profile, "--package", package]);
    // With the same features as this program, its dependencies are not built again.
    cargo.args(if profile == "quick" { &["--package", env!("CARGO_PKG_NAME")][..] } else { &[] });
    ensure!(cargo.status()?.success(), "{package} does not build");
    Ok(target_folder().join(profile))
}

/// Links `libvkd3d-shader.so.1` into a folder under the target folder, and gives its path.
pub fn vkd3d(profile: &str, folder: &str) -> Result<PathBuf> {
    let (archive, folder) = (build("dxshift-vkd3d", profile)?.join("libdxshift_vkd3d.a"), target_folder().join(folder));
    std::fs::create_dir_all(&folder)?;
    let mut link = Command::new("cc");
    link.args(["-shared", "-s", "-Wl,--gc-sections", "-Wl,--no-undefined", &format!("-Wl,-soname,{VKD3D}")]);
    link.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(in_project("crates/vkd3d/exports.map"));
    link.args(exports()?.iter().map(|name| format!("-Wl,--require-defined={name}")));
    output_of(link.arg(archive).args(SYSTEM_LIBRARIES).arg("-o").arg(folder.join(VKD3D)))?;
    Ok(folder.join(VKD3D))
}

fn exports() -> Result<Vec<String>> {
    let script = std::fs::read_to_string(in_project("crates/vkd3d/exports.map"))?;
    Ok(script.split([' ', '\n', ';']).filter(|word| word.starts_with("vkd3d_")).map(Into::into).collect())
}

pub fn run() -> Result<()> {
    println!("{}", vkd3d("release", "dist/lib")?.display());
    Ok(())
}
