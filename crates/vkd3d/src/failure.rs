//! Result codes and messages.

use dxshift::{Diagnostic, Error, ErrorKind, Severity, printable};
use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Internal = -1,
    OutOfMemory = -2,
    InvalidArgument = -3,
    InvalidShader = -4,
    NotImplemented = -5,
}

#[derive(Debug)]
pub struct Failure {
    pub code: Code,
    pub error: Error,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Code {
    pub fn because(self, message: impl std::fmt::Display) -> Failure {
        Failure { code: self, error: Error::new(ErrorKind::Options, message) }
    }

    pub fn from(self) -> impl Fn(Error) -> Failure {
        move |error| Failure { code: self, error }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Internal => Code::Internal,
            ErrorKind::Unsupported if error.diagnostics().is_empty() => Code::NotImplemented,
            _ => Code::InvalidShader,
        };
        Self { code, error }
    }
}

/// Fails with `INVALID_ARGUMENT` unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::failure::Code::InvalidArgument.because(format_args!($($message)*)));
        }
    };
}
pub(crate) use require;

/// The lines that a call leaves for its caller.
pub struct Messages {
    pub source_name: String,
    /// 0 for nothing, 1 for errors, and more for warnings too.
    pub level: u32,
    pub text: String,
}

impl Messages {
    pub fn new() -> Self {
        Self { source_name: String::new(), level: 1, text: String::new() }
    }

    pub fn add(&mut self, diagnostic: &Diagnostic) {
        let is_error = diagnostic.severity == Severity::Error;
        if self.level < if is_error { 1 } else { 2 } {
            return;
        }
        let file = diagnostic.place.as_ref().map_or(&self.source_name, |place| &place.file);
        self.text += &printable(if file.is_empty() { "<anonymous>" } else { file });
        let _ = diagnostic
            .place
            .as_ref()
            .map(|place| write!(self.text, ":{}:{}", place.line, place.column));
        let letter = if is_error { 'E' } else { 'W' };
        let message = printable(&diagnostic.message);
        let _ = writeln!(self.text, ": {letter}{:04}: {message}", diagnostic.code);
    }

    pub fn add_error(&mut self, error: &Error) {
        for diagnostic in error.diagnostics().iter() {
            self.add(diagnostic);
        }
        if error.diagnostics().is_empty() {
            let place =
                error.offset().map(|offset| format!(" (at byte {offset})")).unwrap_or_default();
            let message = format!("{}{place}", error.message());
            self.add(&Diagnostic::new(Severity::Error, 0, message));
        }
    }
}
