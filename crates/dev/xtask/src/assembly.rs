//! Checks that listing and assembling loses nothing.

use crate::support::{check_all, files_in};
use crate::tally::Tally;
use anyhow::{Result, ensure};
use dxshift::container::Parts;
use std::path::Path;

/// What a listing must keep: the code of a container, or the tokens of Direct3D 9 without their
/// comments.
fn tokens(shader: &[u8]) -> Result<Vec<u8>> {
    if let Ok(parts) = Parts::of(shader) {
        return Ok([b"SHDR", b"SHEX", b"RTS0"]
            .into_iter()
            .find_map(|tag| parts.get(tag))
            .unwrap_or_default()
            .into());
    }
    let mut program = dxshift_d3d9::Program::default();
    program.decode(dxshift_container::Reader::new(shader, 0))?;
    let is_code = |at: &usize| {
        !program.comments.iter().any(|comment| (comment.start - 4..comment.end).contains(at))
    };
    Ok((0..program.end).filter(is_code).map(|at| shader[at]).collect())
}

pub fn check(folder: &Path) -> Result<Tally> {
    let files = [
        files_in(&[folder], "d3dbc")?,
        files_in(&[folder], "dxbc")?,
        files_in(&[folder], "rootsig")?,
    ]
    .concat();
    let tally = check_all(&files, |path| {
        let check = || {
            let original = std::fs::read(path)?;
            let again = dxshift::assemble(dxshift::disassemble(&original)?.as_bytes(), None)?;
            ensure!(tokens(&again)? == tokens(&original)?, "its listing assembles to other tokens");
            Ok(())
        };
        Tally::of(path.display(), check())
    });
    println!(
        "{}: {} of {} listings assemble to the same tokens",
        folder.display(),
        tally.passed,
        files.len()
    );
    Ok(tally)
}
