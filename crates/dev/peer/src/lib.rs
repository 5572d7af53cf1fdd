//! Exports `peer_translate` of `tools/peers-src/peer.h`, so that `tools/peers` times dxshift as it
//! times the others: through the public API, with default options, keeping only allocations.
//! The environment variable `DXSHIFT_PEER_MODE` may be `one-call`, for another `Mode`, or
//! `assume-all`, for all guarantees of a device.
#![expect(unsafe_code, reason = "this is the C boundary")]

use dxshift::{Format, Guarantees, Options, Result, Translator};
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

/// How the library is called.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Through one `Translator` for all shaders.
    Warm,
    /// Through `dxshift::translate`.
    OneCall,
}

struct Context {
    mode: Mode,
    translator: Translator,
    options: Options,
}

thread_local! {
    /// There is none if the mode is unknown.
    static CONTEXT: RefCell<Option<Context>> = RefCell::new(Context::new());
}

impl Context {
    fn new() -> Option<Self> {
        let mut options = Options::default();
        let mode = match std::env::var("DXSHIFT_PEER_MODE").as_deref() {
            Ok("warm") | Err(_) => Mode::Warm,
            Ok("one-call") => Mode::OneCall,
            Ok("assume-all") => {
                options.guarantees = Guarantees::all();
                Mode::Warm
            }
            Ok(_) => return None,
        };
        Some(Self { mode, translator: Translator::new(), options })
    }

    /// Text is HLSL if there is a profile, and otherwise WGSL, of which the first entry point
    /// counts.
    fn translate(&mut self, input: &[u8], to: Format, emit: impl Fn(&[u8])) -> Result<()> {
        let Self { mode, translator, options } = self;
        let is_hlsl = options.profile.is_some() || options.hlsl.effect.is_some();
        options.from = Some(if is_hlsl { Format::Hlsl } else { Format::Wgsl });
        let parsed = if is_hlsl { None } else { dxshift::naga::parse(input, options)? };
        match parsed {
            Some(parsed) => {
                options.entry = parsed.source().entry_points().next().map(|(name, _)| name.into());
                if *mode == Mode::OneCall {
                    *translator = Translator::new();
                }
                emit(&translator.translate_naga(parsed.source(), to, options)?.bytes);
            }
            None if *mode == Mode::OneCall => emit(&dxshift::translate(input, to, options)?.bytes),
            None => emit(&translator.translate(input, to, options)?.bytes),
        }
        Ok(())
    }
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
    let code = |result: Result<()>| if result.is_ok() { OK } else { FAIL };
    match target.to_str().ok().and_then(Format::from_name) {
        Some(format) if format.can_write() => CONTEXT.with_borrow_mut(|context| {
            let Some(context) = context else { return UNUSABLE };
            let options = &mut context.options;
            options.profile = text(job.profile).and_then(|profile| profile.parse().ok());
            options.hlsl.effect = text(job.profile).and_then(dxshift::effect::Version::from_name);
            options.entry =
                if options.profile.is_some() { text(job.entry).map(str::to_owned) } else { None };
            code(context.translate(input, format, emit))
        }),
        None if target == c"asm" => {
            code(dxshift::disassemble(input).map(|listing| emit(listing.as_bytes())))
        }
        _ => UNUSABLE,
    }
}
