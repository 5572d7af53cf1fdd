//! Going on past panics, so that one run finds many.

use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

/// The folder that `FINDINGS` names.
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = std::env::var_os("FINDINGS")?;
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(|it| format!("{}-{}", it.file().rsplit("crates/").next().unwrap(), it.line()));
        *LATEST.lock().unwrap() =
            (place.unwrap_or_default(), panic.payload_as_str().unwrap_or_default().into());
    }));
    Some(folder.into())
});
/// The place and the message of the latest panic.
static LATEST: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

/// Runs `check`. If `FINDINGS` names a folder, the smallest input for each kind of panic goes
/// there.
pub fn watch(input: &[u8], check: fn(&[u8])) {
    let Some(folder) = &*FOLDER else { return check(input) };
    if std::panic::catch_unwind(|| check(input)).is_ok() {
        return;
    }
    let (place, message) = &*LATEST.lock().unwrap();
    let words = message.split(|it: char| !it.is_ascii_alphanumeric());
    let words =
        words.filter(|word| word.len() > 1 && !word.contains(|it: char| it.is_ascii_digit()));
    let name =
        [place.replace(['/', '.'], "-")].into_iter().chain(words.take(12).map(str::to_owned));
    let path =
        folder.join(name.collect::<Vec<_>>().join("-").chars().take(200).collect::<String>());
    if path.metadata().ok().is_none_or(|earlier| earlier.len() > input.len() as u64) {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(&path, input).unwrap();
        std::fs::write(path.with_extension("txt"), message).unwrap();
    }
}
