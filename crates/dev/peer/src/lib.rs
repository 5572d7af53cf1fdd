//! Exports `peer_translate` of `tools/peers-src/peer.h`, so that `tools/peers` times dxshift as it
//! times the others: through the public API, with default options, keeping only allocations.
#![expect(unsafe_code, reason = "this is the C boundary")]

use dxshift::{Format, Options, Output, Result, Translator};
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};

const OK: c_int = 0;
const FAIL: c_int = 1;
const UNUSABLE: c_int = 2;

/// `struct peer_job`.
#[repr(C)]
pub struct Job {
    data: *const u8,
    size: usize,
    target: *const c_char,
    profile: *const c_char,
    entry: *const c_char,
    lib: *const c_char,
    emit: unsafe extern "C" fn(*const u8, usize),
}

thread_local! {
    static CONTEXT: RefCell<(Translator, Options)> = RefCell::default();
}

/// Text is HLSL if there is a profile, and otherwise WGSL, of which the first entry point counts.
fn translate<'a>(
    translator: &'a mut Translator,
    input: &[u8],
    to: Format,
    options: &mut Options,
) -> Result<&'a Output> {
    if options.profile.is_some() || options.hlsl.effect.is_some() {
        options.from = Some(Format::Hlsl);
        return translator.translate(input, to, options);
    }
    options.from = Some(Format::Wgsl);
    let Some(parsed) = dxshift::naga::parse(input, options)? else {
        return translator.translate(input, to, options);
    };
    options.entry = parsed.source().entry_points().next().map(|(name, _)| name.into());
    translator.translate_naga(parsed.source(), to, options)
}

/// Translates one input.
///
/// # Safety
/// The pointers in `job` must be valid as `peer.h` describes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn peer_translate(job: &Job) -> c_int {
    // SAFETY: the caller passes `size` bytes.
    let input = unsafe { std::slice::from_raw_parts(job.data, job.size) };
    // SAFETY: the target is zero-terminated.
    let target = unsafe { CStr::from_ptr(job.target) };
    let text = |text: *const c_char| {
        if text.is_null() {
            return None;
        }
        // SAFETY: the profile and the entry point are null or zero-terminated.
        unsafe { CStr::from_ptr(text) }.to_str().ok()
    };
    // SAFETY: `emit` reads exactly the bytes that it is given.
    let emit = |bytes: &[u8]| unsafe { (job.emit)(bytes.as_ptr(), bytes.len()) };
    let result = match target.to_str().ok().and_then(Format::from_name) {
        Some(format) if format.can_write() => CONTEXT.with_borrow_mut(|(translator, options)| {
            options.profile = text(job.profile).and_then(|profile| profile.parse().ok());
            options.hlsl.effect = text(job.profile).and_then(dxshift::effect::Version::from_name);
            options.entry =
                if options.profile.is_some() { text(job.entry).map(str::to_owned) } else { None };
            translate(translator, input, format, options).map(|output| emit(&output.bytes))
        }),
        None if target == c"asm" => {
            dxshift::disassemble(input).map(|listing| emit(listing.as_bytes()))
        }
        _ => return UNUSABLE,
    };
    if result.is_ok() { OK } else { FAIL }
}
