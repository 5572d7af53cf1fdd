//! Errors and warnings whose places are not yet lines of files.

use crate::code::Code;
use crate::token::Token;
use dxshift_interface::{Error, ErrorKind, limits};
use std::fmt;

pub(crate) type Result<T, E = Box<Fault>> = std::result::Result<T, E>;

/// A place among the preprocessed tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct At(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub code: Code,
    pub message: String,
    pub spot: Spot,
}

impl Fault {
    #[cold]
    #[inline(never)]
    pub fn new(spot: Spot, code: Code, message: fmt::Arguments) -> Box<Self> {
        Box::new(Self { kind: code.kind(), code, message: message.to_string(), spot })
    }

    /// Stands for an error that has been reported.
    #[cold]
    pub fn follows() -> Box<Self> {
        Self::new(Spot::Nowhere, Code::Follows, format_args!(""))
    }
}

impl From<Error> for Box<Fault> {
    fn from(error: Error) -> Self {
        let spot =
            error.offset().map_or(Spot::Nowhere, |offset| Spot::Text(offset as u32, offset as u32));
        let code = if error.kind() == ErrorKind::Limit { Code::Limit } else { Code::CannotMap };
        Box::new(Fault { kind: error.kind(), code, message: error.message().into(), spot })
    }
}

/// A [`Fault`] from its place, the name of a [`Code`] or one in braces, and a format string.
macro_rules! fault {
    ($spot:expr, $code:ident, $($message:tt)*) => {
        $crate::fault::fault!($spot, { $crate::code::Code::$code }, $($message)*)
    };
    ($spot:expr, { $code:expr }, $($message:tt)*) => {
        $crate::fault::Fault::new($spot.into(), $code, format_args!($($message)*))
    };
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
    /// Whether a limit has been passed, so that nothing more is read or reported.
    is_stopped: bool,
}

impl Faults {
    const MOST_WARNINGS: usize = 200;

    pub fn clear(&mut self) {
        self.errors.clear();
        self.warnings.clear();
        self.is_stopped = false;
    }

    /// Notes an error from which the run goes on, if it can.
    #[expect(clippy::boxed_local, reason = "faults are made boxed")]
    pub fn note(&mut self, error: Box<Fault>) {
        if self.is_stopped || error.code == Code::Follows {
            return;
        }
        self.is_stopped = error.kind == ErrorKind::Limit || self.errors.len() + 1 >= limits::ERRORS;
        self.errors.push(*error);
    }

    /// Fails once the run cannot go on.
    #[inline]
    pub fn go_on(&self) -> Result<()> {
        if self.is_stopped { Err(Fault::follows()) } else { Ok(()) }
    }

    /// Puts the errors into the order of the source. Those of the preprocessor stay first.
    pub fn sort(&mut self) {
        self.errors.sort_by_key(|error| match error.spot {
            Spot::Token(at) => Some(at),
            Spot::Nowhere | Spot::Text(..) => None,
        });
    }

    /// Inlining and unrolling come by one place many times, and it is reported once.
    #[expect(clippy::boxed_local, reason = "faults are made boxed")]
    pub fn warn(&mut self, warning: Box<Fault>) {
        let is_same = |known: &Fault| known.spot == warning.spot && known.code == warning.code;
        if self.warnings.len() < Self::MOST_WARNINGS && !self.warnings.iter().any(is_same) {
            self.warnings.push(*warning);
        }
    }

    pub fn take_warnings(&mut self, other: &mut Self) {
        for warning in other.warnings.drain(..) {
            self.warn(Box::new(warning));
        }
    }
}
