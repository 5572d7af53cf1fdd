//! The fixtures: shaders of our own, compiled by `tests/fixtures/build`.

use std::path::Path;

/// The name and content of each fixture with this extension, in order.
pub fn fixtures(extension: &str) -> Vec<(String, Vec<u8>)> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some(extension.as_ref()));
    let mut all: Vec<_> =
        paths.map(|path| (path.file_stem().unwrap().display().to_string(), std::fs::read(path).unwrap())).collect();
    all.sort();
    assert!(!all.is_empty());
    all
}
