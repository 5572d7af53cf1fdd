//! Shaders of our own, compiled by `tests/fixtures/build`, and ways to look at what they become.

#![allow(dead_code, reason = "each test program uses some of this")]

use dxshift::{Format, Options};
use rspirv::binary::Disassemble;
use std::path::{Path, PathBuf};

/// A path in the project's folder `tests`.
pub fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(path)
}

/// The name and content of each file with this extension in one folder of `tests`, in order.
pub fn files(folder: &str, extension: &str) -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(in_tests(folder)).unwrap();
    let paths = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some(extension.as_ref()));
    let mut all: Vec<_> = paths
        .map(|path| (path.file_stem().unwrap().display().to_string(), std::fs::read(path).unwrap()))
        .collect();
    all.sort();
    assert!(!all.is_empty());
    all
}

/// The same for the fixtures.
pub fn fixtures(extension: &str) -> Vec<(String, Vec<u8>)> {
    files("fixtures", extension)
}

/// The compiler's command that stands in the first line of a source.
pub fn stated_command(source: &[u8]) -> dxshift::hlsl::Command {
    let flags =
        str::from_utf8(source).unwrap().lines().next().unwrap().strip_prefix("// ").unwrap();
    dxshift::hlsl::Command::parse(&dxshift::hlsl::split_arguments(flags), |_| false).unwrap()
}

/// A translation as text. DXBC must pass the rules of Direct3D 11.
pub fn text(input: &[u8], to: Format, options: &Options) -> dxshift::Result<String> {
    let bytes = dxshift::translate(input, to, options)?.bytes;
    if to == Format::Dxbc {
        dxshift_dxbc::validate(&dxshift_container::Container::parse(&bytes).unwrap()).unwrap();
    }
    Ok(match to {
        Format::Spirv => rspirv::dr::load_bytes(&bytes).unwrap().disassemble(),
        _ if to.is_text() => String::from_utf8(bytes).unwrap(),
        _ => dxshift::disassemble(&bytes).unwrap(),
    })
}
