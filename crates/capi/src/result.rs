//! What a call gives back.

use dxshift::{Diagnostic, Error, ErrorKind, Severity, SourcePlace};
use std::ffi::{CString, c_char, c_void};

pub(crate) const PANIC: &str = "dxshift has a fault; please report it with this input";

/// How a call ended.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DxshiftStatus {
    /// There is output.
    Ok,
    /// The input is in no format that dxshift reads.
    UnknownFormat,
    /// The input ends before its own sizes say it does.
    Truncated,
    /// The container's checksum does not match its content.
    Checksum,
    /// The input breaks a rule of its format.
    Invalid,
    /// The input is valid, but the target cannot express it.
    Unsupported,
    /// The input passes a limit on size or nesting.
    Limit,
    /// The flags or arguments are wrong, or do not fit the shader.
    Options,
    /// dxshift has a fault. Later calls are not affected.
    Internal,
}

/// How much a diagnostic matters.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DxshiftSeverity {
    /// There is no output.
    Error,
    /// There is output, but perhaps not what was meant.
    Warning,
    /// It explains the error or warning before it.
    Note,
}

/// One message with its place.
#[repr(C)]
pub struct DxshiftDiagnostic {
    /// How much it matters.
    pub severity: DxshiftSeverity,
    /// FXC's number for it, or 0.
    pub code: u32,
    /// What is wrong.
    pub message: *const c_char,
    /// The name of the input, or of an included file.
    pub file: *const c_char,
    /// The line, from 1 on; 0 if it has none.
    pub line: u32,
    /// The character within the line, from 1 on; 0 if it has none.
    pub column: u32,
    /// The byte of the input, for an error that has no line; otherwise -1.
    pub offset: i32,
}

/// The output or the errors of a call. All that it points to lasts until `dxshift_result_free`, and
/// all text is UTF-8.
#[repr(C)]
pub struct DxshiftResult {
    /// How the call ended.
    pub status: DxshiftStatus,
    /// The output, aligned for `uint32_t` and followed by a zero, so that text is a C string. After
    /// a failure it is empty.
    pub data: *const c_void,
    /// The bytes of the output, without that zero.
    pub size: usize,
    /// All diagnostics in FXC's form, each on a line; empty if there are none.
    pub messages: *const c_char,
    /// The errors and warnings. A failure has at least one error.
    pub diagnostics: *const DxshiftDiagnostic,
    /// Their number.
    pub diagnostic_count: usize,
}

/// A result, and after it all that it points to.
#[repr(C)]
struct Owner {
    result: DxshiftResult,
    words: Vec<u32>,
    diagnostics: Vec<DxshiftDiagnostic>,
    strings: Vec<CString>,
}

#[doc(hidden)]
pub struct Answer {
    words: Vec<u32>,
    size: usize,
    diagnostics: Vec<Diagnostic>,
}

impl Answer {
    pub fn new(bytes: &[u8], diagnostics: Vec<Diagnostic>) -> Self {
        let (whole, rest) = bytes.as_chunks();
        // The last word holds the zero that ends the output, even if no bytes are left for it.
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        let words = whole.iter().chain([&last]).map(|word| u32::from_ne_bytes(*word)).collect();
        Self { words, size: bytes.len(), diagnostics }
    }
}

#[doc(hidden)]
pub enum Fault {
    Refused(Option<SourcePlace>, Error),
    Panic,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Refused(None, error)
    }
}

impl Fault {
    fn status(&self) -> DxshiftStatus {
        let Self::Refused(_, error) = self else { return DxshiftStatus::Internal };
        match error.kind() {
            ErrorKind::UnknownFormat => DxshiftStatus::UnknownFormat,
            ErrorKind::Truncated => DxshiftStatus::Truncated,
            ErrorKind::Checksum => DxshiftStatus::Checksum,
            ErrorKind::Unsupported => DxshiftStatus::Unsupported,
            ErrorKind::Limit => DxshiftStatus::Limit,
            ErrorKind::Options => DxshiftStatus::Options,
            ErrorKind::Internal => DxshiftStatus::Internal,
            _ => DxshiftStatus::Invalid,
        }
    }

    fn offset(&self) -> Option<usize> {
        match self {
            Self::Refused(None, error) if error.diagnostics().is_empty() => error.offset(),
            _ => None,
        }
    }

    fn diagnostics(self, name: &str) -> Vec<Diagnostic> {
        let (place, message) = match self {
            Self::Refused(_, error) if !error.diagnostics().is_empty() => {
                return error.diagnostics().to_vec();
            }
            Self::Refused(Some(place), error) => {
                (Some(place.with_file(name.into())), error.message().into())
            }
            Self::Refused(None, error) => (None, error.to_string()),
            Self::Panic => (None, PANIC.into()),
        };
        vec![Diagnostic::new(Severity::Error, 0, message).with_place(place)]
    }
}

/// A zero in a shader's text must not end a message early.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

impl DxshiftResult {
    pub(crate) fn new(name: &str, outcome: Result<Answer, Fault>) -> *mut Self {
        let (status, offset, answer) = match outcome {
            Ok(answer) => (DxshiftStatus::Ok, None, answer),
            Err(fault) => {
                (fault.status(), fault.offset(), Answer::new(&[], fault.diagnostics(name)))
            }
        };
        let mut strings = Vec::new();
        let mut messages = String::new();
        let mut keep = |text: &str| {
            if text.is_empty() { c"".as_ptr() } else { strings.push_mut(c_string(text)).as_ptr() }
        };
        let all = answer.diagnostics.iter().flat_map(|it| std::iter::once(it).chain(&it.notes));
        let diagnostics = all.map(|it| {
            let file = if it.place.is_some() {
                String::new()
            } else {
                format!("{}: ", dxshift::printable(name))
            };
            messages += &format!("{file}{it}\n");
            DxshiftDiagnostic {
                severity: match it.severity {
                    Severity::Error => DxshiftSeverity::Error,
                    Severity::Warning => DxshiftSeverity::Warning,
                    Severity::Note => DxshiftSeverity::Note,
                },
                code: it.code.into(),
                message: keep(&it.message),
                file: keep(it.place.as_ref().map_or(name, |place| &place.file)),
                line: it.place.as_ref().map_or(0, |place| place.line),
                column: it.place.as_ref().map_or(0, |place| place.column),
                offset: offset.and_then(|offset| offset.try_into().ok()).unwrap_or(-1),
            }
        });
        let diagnostics: Vec<_> = diagnostics.collect();
        let result = Self {
            status,
            data: answer.words.as_ptr().cast(),
            size: answer.size,
            messages: keep(&messages),
            diagnostics: diagnostics.as_ptr(),
            diagnostic_count: diagnostics.len(),
        };
        // Moving a vector leaves its content in place, so the pointers stay valid.
        Box::into_raw(Box::new(Owner { result, words: answer.words, diagnostics, strings })).cast()
    }
}

/// Frees a result. Null is allowed.
///
/// # Safety
/// It comes from this library, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_result_free(result: *mut DxshiftResult) {
    if !result.is_null() {
        drop(unsafe { Box::from_raw(result.cast::<Owner>()) });
    }
}
