//! What went wrong, as one line and an exit status.

use crate::excerpt::excerpt;
use anstyle::{AnsiColor, Style};
use dxshift::{Diagnostic, Severity, SourcePlace};
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

#[derive(Debug)]
pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// One file failed. A batch counts these by their cause.
    File { cause: &'static str, line: String, excerpt: String },
    /// Files of a batch failed, and have been reported.
    Reported,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn file(path: &Path, cause: &'static str, detail: impl Display) -> Self {
        Self::File {
            cause,
            line: format!("{}: {cause}: {detail}", path.display()),
            excerpt: String::new(),
        }
    }

    pub fn shader(path: &Path, error: &dxshift::Error) -> Self {
        let kind = error.kind();
        let hint = if kind == dxshift::ErrorKind::Checksum {
            "; --ignore-checksum translates it anyway"
        } else {
            ""
        };
        Self::File {
            cause: kind.name(),
            line: format!("{}: {error}{hint}", path.display()),
            excerpt: String::new(),
        }
    }

    /// The same; but if the input is text, with the line and a caret under the place.
    pub fn source(
        path: &Path,
        error: &dxshift::Error,
        input: &[u8],
        options: &dxshift::Options,
    ) -> Self {
        Self::with_excerpt(path, error, dxshift_driver::place_in_source(error, input, options))
    }

    /// The same for assembly and the other texts that stand for bytecode.
    pub fn text(path: &Path, error: &dxshift::Error, input: &[u8]) -> Self {
        Self::with_excerpt(path, error, dxshift_driver::place_in_assembly(error, input))
    }

    fn with_excerpt(path: &Path, error: &dxshift::Error, place: Option<SourcePlace>) -> Self {
        if let Some(failure) = Self::diagnosed(path, error) {
            return failure;
        }
        let Some(place) = place else { return Self::shader(path, error) };
        let SourcePlace { line, column, .. } = place;
        Self::File {
            cause: error.kind().name(),
            line: format!(
                "{}:{line}:{column}: {}: {}",
                path.display(),
                error.kind(),
                error.message()
            ),
            excerpt: excerpt(&place),
        }
    }

    /// All errors and warnings of a compilation, the first error first.
    fn diagnosed(path: &Path, error: &dxshift::Error) -> Option<Self> {
        let first = error.diagnostics().iter().position(|it| it.severity == Severity::Error)?;
        let (warnings, errors) = error.diagnostics().split_at(first);
        let others = errors[1..]
            .iter()
            .chain(warnings)
            .map(|it| format!("{}: {}\n{}", it.severity, headline(it), details(it)));
        let line = if errors[0].place.is_some() {
            headline(&errors[0])
        } else {
            format!("{}: {}", path.display(), headline(&errors[0]))
        };
        Some(Self::File {
            cause: error.kind().name(),
            line,
            excerpt: details(&errors[0]) + &others.collect::<String>(),
        })
    }

    /// What went wrong, without the source's line.
    pub fn line(&self) -> &str {
        if let Self::Usage(line) | Self::File { line, .. } = self { line } else { "" }
    }

    /// The heading under which a batch counts it.
    pub fn cause(&self) -> &'static str {
        match self {
            Self::File { cause, .. } => cause,
            Self::Usage(_) | Self::Reported => "wrong call",
        }
    }

    /// The same as a fault of the call, for a file that an option names.
    pub fn into_usage(self) -> Self {
        if let Self::File { line, .. } = self { Self::Usage(line) } else { self }
    }

    pub fn print(&self) {
        if let Self::Usage(line) | Self::File { line, .. } = self {
            say("error", AnsiColor::Red, line);
        }
        if let Self::File { excerpt, .. } = self {
            let _ = std::io::stderr().write_all(excerpt.as_bytes());
        }
    }

    pub fn exit(self) -> ExitCode {
        self.print();
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

fn headline(diagnostic: &Diagnostic) -> String {
    let place =
        diagnostic.place.as_ref().map(|it| format!("{}:{}:{}: ", it.file, it.line, it.column));
    let code = (diagnostic.code != 0).then(|| format!(" (X{})", diagnostic.code));
    dxshift::printable(&format!(
        "{}{}{}",
        place.unwrap_or_default(),
        diagnostic.message,
        code.unwrap_or_default()
    ))
    .into_owned()
}

/// A diagnostic's line of source, and its notes with theirs.
fn details(diagnostic: &Diagnostic) -> String {
    let mut text = match &diagnostic.place {
        Some(place) => excerpt(place),
        None => String::new(),
    };
    for note in &diagnostic.notes {
        text += &format!("note: {}\n{}", headline(note), details(note));
    }
    text
}

pub fn print_warnings(warnings: &[Diagnostic]) {
    for warning in warnings {
        say("warning", AnsiColor::Yellow, &headline(warning));
        let _ = std::io::stderr().write_all(details(warning).as_bytes());
    }
}

pub fn warn_of_checksum(path: &Path, input: &[u8]) {
    if let Some(Err(error)) = dxshift::checksum(input).map(dxshift::Checksum::accept) {
        warn(path, error);
    }
}

pub fn warn(path: &Path, message: impl Display) {
    say("warning", AnsiColor::Yellow, &format!("{}: {message}", path.display()));
}

/// Runs every job, so that one that fails does not cost the others, and gives the last failure
/// unprinted.
pub fn all(results: impl Iterator<Item = Result<(), Failure>>) -> Result<(), Failure> {
    let mut last = Ok(());
    for failure in results.filter_map(Result::err) {
        if let Err(earlier) = &last {
            Failure::print(earlier);
        }
        last = Err(failure);
    }
    last
}

fn say(level: &str, colour: AnsiColor, line: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(
        anstream::stderr().lock(),
        "{style}{level}{style:#}: {}",
        dxshift::printable(line)
    );
}
