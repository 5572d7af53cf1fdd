//! What a compiler says about places in source files.

use std::fmt;
use std::ops::Range;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// There is no output.
    Error,
    /// There is output, but perhaps not what was meant.
    Warning,
    /// It explains the diagnostic that holds it.
    Note,
}

/// A place in a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePlace {
    /// The file's name, as `#include` or `#line` gave it.
    pub file: String,
    /// The line, from 1 on.
    pub line: u32,
    /// The character within the line, from 1 on.
    pub column: u32,
    /// The characters of the line that the message concerns, such as a whole expression. They
    /// include `column`.
    pub columns: Range<u32>,
    /// The end of the line's text before the place.
    pub before: String,
    /// The start of the line's text from the place on.
    pub after: String,
}

/// One message. It prints as FXC prints it: `file(line,column): error X1234: text`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// FXC's number for it, or 0.
    pub code: u16,
    /// What is wrong.
    pub message: String,
    /// Where, unless it concerns the whole shader.
    pub place: Option<SourcePlace>,
    /// The macro and the includes that led there.
    pub notes: Vec<Diagnostic>,
}

impl Diagnostic {
    /// A message without a place.
    pub fn new(severity: Severity, code: u16, message: String) -> Self {
        Self { severity, code, message, place: None, notes: Vec::new() }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(SourcePlace { file, line, column, .. }) = &self.place {
            write!(formatter, "{}({line},{column}): ", crate::printable(file))?;
        }
        write!(formatter, "{}", self.severity)?;
        if self.code != 0 {
            write!(formatter, " X{}", self.code)?;
        }
        write!(formatter, ": {}", crate::printable(&self.message))
    }
}
