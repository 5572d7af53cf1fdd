//! Where `#include` finds its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

/// One `#include`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Include<'a> {
    /// The text between the quotes or angle brackets.
    pub name: &'a str,
    /// Whether it is in angle brackets.
    pub is_system: bool,
    /// The names of the open files, from the main one to the one that asks.
    pub parents: &'a [String],
}

/// The answer to an [`Include`].
#[derive(Clone, Debug)]
pub struct IncludedFile {
    /// Its name in messages, in `parents` and for `#pragma once`.
    pub name: String,
    /// Its bytes.
    pub content: Vec<u8>,
}

/// A callback that supplies included files.
#[derive(Clone)]
pub struct Includer(Arc<Callback>);

type Callback = dyn Fn(Include) -> io::Result<IncludedFile> + Send + Sync;

impl Includer {
    /// Takes the files from `callback`.
    pub fn new(
        callback: impl Fn(Include) -> io::Result<IncludedFile> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(callback))
    }

    /// Reads files as FXC does on Windows: beside each open file from the innermost on, and then in
    /// `folders`. Backslashes part folders, and letter case matters only where two names differ in
    /// nothing else.
    pub fn folders(folders: Vec<PathBuf>) -> Self {
        Self::new(move |include| {
            let name = include.name.replace('\\', "/");
            let beside =
                include.parents.iter().rev().filter_map(|parent| Path::new(parent).parent());
            let mut places =
                beside.chain(folders.iter().map(PathBuf::as_path)).chain([Path::new("")]);
            let found = places
                .find_map(|place| find(place, Path::new(&name)).filter(|path| path.is_file()));
            let path = found.ok_or(io::ErrorKind::NotFound)?;
            let mut content = Vec::new();
            let most = dxshift_interface::limits::INPUT_BYTES as u64 + 1;
            io::Read::read_to_end(&mut io::Read::take(fs::File::open(&path)?, most), &mut content)?;
            Ok(IncludedFile { name: path.to_string_lossy().into_owned(), content })
        })
    }

    /// Asks the callback.
    ///
    /// # Errors
    /// Those of the callback.
    pub fn open(&self, include: Include) -> io::Result<IncludedFile> {
        (self.0)(include)
    }
}

fn find(folder: &Path, name: &Path) -> Option<PathBuf> {
    name.components().try_fold(folder.to_path_buf(), |mut path, part| {
        use std::path::Component::{CurDir, Normal, ParentDir};
        // One spelling for each file keeps `#pragma once` right. A link's parent is not the folder
        // before it.
        let goes_up = part == ParentDir
            && matches!(path.components().next_back(), Some(Normal(_)))
            && !path.is_symlink();
        if goes_up || part == CurDir {
            _ = goes_up && path.pop();
            return Some(path);
        }
        if path.join(part).exists() {
            return Some(path.join(part));
        }
        let wanted = part.as_os_str().to_string_lossy().to_lowercase();
        let entries =
            fs::read_dir(Path::new(".").join(&path)).ok()?.flatten().map(|entry| entry.file_name());
        entries
            .filter(|entry| entry.to_string_lossy().to_lowercase() == wanted)
            .min()
            .map(|entry| path.join(entry))
    })
}

impl PartialEq for Includer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Includer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Includer").finish_non_exhaustive()
    }
}
