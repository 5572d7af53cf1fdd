//! What went wrong, as one line and an exit status.

use anstyle::{AnsiColor, Style};
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

#[derive(Debug)]
pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// One file failed. A batch counts these by their cause.
    File { cause: &'static str, line: String },
    /// Files of a batch failed, and have been reported.
    Reported,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn file(path: &Path, cause: &'static str, detail: impl Display) -> Self {
        Self::File { cause, line: format!("{}: {cause}: {detail}", path.display()) }
    }

    pub fn shader(path: &Path, error: &dxshift::Error) -> Self {
        let kind = error.kind();
        let hint = if kind == dxshift::ErrorKind::Checksum { "; --ignore-checksum translates it anyway" } else { "" };
        Self::File { cause: kind.name(), line: format!("{}: {error}{hint}", path.display()) }
    }

    /// The same as a fault of the call, for a file that an option names.
    pub fn into_usage(self) -> Self {
        if let Self::File { line, .. } = self { Self::Usage(line) } else { self }
    }

    pub fn print(&self) {
        if let Self::Usage(line) | Self::File { line, .. } = self {
            say("error", AnsiColor::Red, line);
        }
    }

    pub fn exit(self) -> ExitCode {
        self.print();
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

pub fn warn_of_checksum(path: &Path, input: &[u8]) {
    if let Some(Err(error)) = dxshift::checksum(input).map(dxshift::Checksum::accept) {
        say("warning", AnsiColor::Yellow, &format!("{}: {error}", path.display()));
    }
}

fn say(level: &str, colour: AnsiColor, line: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(anstream::stderr().lock(), "{style}{level}{style:#}: {}", dxshift::printable(line));
}
