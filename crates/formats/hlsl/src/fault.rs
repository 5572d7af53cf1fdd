//! Errors and warnings whose places are not yet lines of files.

use crate::token::Token;
use dxshift_interface::{Error, ErrorKind};
use std::fmt;

pub(crate) type Result<T, E = Box<Fault>> = std::result::Result<T, E>;

/// A place among the preprocessed tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct At(pub u32);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spot {
    Nowhere,
    Token(At),
    /// Offsets of the place and of its text, which differ within a macro.
    Text(u32, u32),
}

impl From<At> for Spot {
    fn from(at: At) -> Self {
        Self::Token(at)
    }
}

impl From<Token> for Spot {
    fn from(token: Token) -> Self {
        Self::Text(token.offset, token.spelled)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: ErrorKind,
    /// FXC's number.
    pub code: u16,
    pub message: String,
    pub spot: Spot,
}

impl Fault {
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, spot: Spot, code: u16, message: fmt::Arguments) -> Box<Self> {
        Box::new(Self { kind, code, message: message.to_string(), spot })
    }
}

impl From<Error> for Box<Fault> {
    fn from(error: Error) -> Self {
        let spot =
            error.offset().map_or(Spot::Nowhere, |offset| Spot::Text(offset as u32, offset as u32));
        let code = if error.kind() == ErrorKind::Limit { 3531 } else { 4532 };
        Box::new(Fault { kind: error.kind(), code, message: error.message().into(), spot })
    }
}

/// A [`Fault`] from its place, FXC's number or `Limit` or `Unsupported`, and a format string.
macro_rules! fault {
    ($spot:expr, Limit, $($message:tt)*) => { $crate::fault::fault!(@Limit, $spot, 3531, $($message)*) };
    ($spot:expr, Unsupported, $($message:tt)*) => { $crate::fault::fault!(@Unsupported, $spot, 3500, $($message)*) };
    (@$kind:ident, $spot:expr, $code:expr, $($message:tt)*) => {
        $crate::fault::Fault::new(dxshift_interface::ErrorKind::$kind, $spot.into(), $code, format_args!($($message)*))
    };
    ($spot:expr, $code:expr, $($message:tt)*) => { $crate::fault::fault!(@Invalid, $spot, $code, $($message)*) };
}

macro_rules! fail {
    ($($fault:tt)*) => { return Err($crate::fault::fault!($($fault)*)) };
}

macro_rules! require {
    ($condition:expr, $($fault:tt)*) => {
        if !$condition {
            $crate::fault::fail!($($fault)*);
        }
    };
}

pub(crate) use {fail, fault, require};

/// What one run has to say.
#[derive(Default)]
pub(crate) struct Faults {
    pub errors: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

impl Faults {
    const MOST_WARNINGS: usize = 200;

    /// Notes an error from which the run goes on.
    #[expect(clippy::boxed_local, reason = "faults are made boxed")]
    pub fn soft_error(&mut self, error: Box<Fault>) {
        if self.errors.len() < dxshift_interface::limits::ERRORS {
            self.errors.push(*error);
        }
    }

    #[expect(clippy::boxed_local, reason = "faults are made boxed")]
    pub fn warn(&mut self, warning: Box<Fault>) {
        if self.warnings.len() < Self::MOST_WARNINGS {
            self.warnings.push(*warning);
        }
    }
}
