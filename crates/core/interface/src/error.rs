//! The one error type.

use crate::{Diagnostic, Severity};
use std::fmt;

/// The result of anything that reads or writes a shader.
pub type Result<T, E = Error> = std::result::Result<T, E>;

crate::coded_enum! {
    /// Why an input was refused.
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum ErrorKind {
        /// The input is in no format that this build reads.
        UnknownFormat = 0, "not a shader";
        /// The input ends before its own sizes say it does.
        Truncated = 1, "truncated";
        /// The container's checksum does not match its content.
        Checksum = 2, "wrong checksum";
        /// The input breaks a rule of its format.
        Invalid = 3, "invalid shader";
        /// The input is valid, but the target cannot express it.
        Unsupported = 4, "unsupported";
        /// The input passes one of the [`limits`](crate::limits).
        Limit = 5, "too large";
        /// The options are malformed or do not fit the shader.
        Options = 6, "bad options";
        /// A fault in dxshift, and not in the input or the options. Please report it.
        Internal = 7, "internal error";
    }
}

/// What went wrong, and where in the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    offset: Option<usize>,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// An error that has no place yet.
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            offset: None,
            diagnostics: Vec::new(),
        }))
    }

    #[doc(hidden)]
    pub fn unknown_name(name: &str, choices: &[&str]) -> Self {
        crate::error!(Options, "{name:?} is not one of: {}", choices.join(", "))
    }

    /// Places the error at a byte of the input, unless it has a closer place already.
    #[cold]
    #[must_use]
    pub fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Adds all that a compiler has said about the source.
    #[must_use]
    pub fn with_diagnostics(mut self, diagnostics: Vec<Diagnostic>) -> Self {
        self.0.diagnostics = diagnostics;
        self
    }

    /// For HLSL, every error and warning with its file and line. The first error is this one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the cause and place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The byte of the input at which it is wrong.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(first) = self.diagnostics().iter().find(|it| it.severity == Severity::Error) {
            return first.fmt(formatter);
        }
        write!(formatter, "{}: {}", self.kind(), self.message())?;
        if let Some(offset) = self.offset() {
            write!(formatter, " (at byte {offset})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`] from an [`ErrorKind`] variant and a format string.
#[doc(hidden)]
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)*))
    };
}

/// Returns an [`Error`].
#[doc(hidden)]
#[macro_export]
macro_rules! bail {
    ($($error:tt)*) => {
        return Err($crate::error!($($error)*))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        if !$condition {
            $crate::bail!($($error)*);
        }
    };
}
