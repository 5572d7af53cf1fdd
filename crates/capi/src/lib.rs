//! The C API of dxshift. `include/dxshift.h` is made from this crate by cbindgen, and `docs/c.md`
//! is the guide.
//!
//! `options` parses flags, `call` does the work, and `result` owns all that C gets back. No panic
//! crosses the boundary, and no result is null.

#![allow(unsafe_code)]

mod call;
mod options;
mod result;

pub use call::Call;
pub use options::*;
pub use result::*;

use std::ffi::{c_char, c_void};

/// The library's version, as in "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn dxshift_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Translates or compiles a shader to the format `to`: "spirv", "dxil", "dxbc", "d3dbc", "glsl",
/// "hlsl", "wgsl", "msl", "fxo" or "ir".
///
/// Bytecode and assembly are told by their content, and a source by `--from` or the extension of
/// `name`, which also names it in messages. `name` and `options` may be null. The result is never
/// null.
///
/// # Safety
/// `input` points to `size` bytes, strings end with a zero, and `options` has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_translate(
    input: *const c_void,
    size: usize,
    name: *const c_char,
    to: *const c_char,
    options: *const DxshiftOptions,
) -> *mut DxshiftResult {
    unsafe { Call::answer(input, size, name, options, |call| call.translate(call::format(to)?)) }
}

/// Gives the JSON of `dxshift inspect --json`: the stage, signatures, resources and layouts, and
/// where each lands in the format `to`.
///
/// # Safety
/// As for `dxshift_translate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_reflect(
    input: *const c_void,
    size: usize,
    name: *const c_char,
    to: *const c_char,
    options: *const DxshiftOptions,
) -> *mut DxshiftResult {
    unsafe { Call::answer(input, size, name, options, |call| call.inspect(to, serde_json::to_vec)) }
}

/// Lists bytecode as Microsoft's compilers do. HLSL is first compiled for its profile.
///
/// # Safety
/// As for `dxshift_translate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_disassemble(
    input: *const c_void,
    size: usize,
    name: *const c_char,
    options: *const DxshiftOptions,
) -> *mut DxshiftResult {
    unsafe { Call::answer(input, size, name, options, Call::disassemble) }
}

/// Assembles a listing of Direct3D 9 bytecode or DXBC, instruction for instruction.
///
/// # Safety
/// As for `dxshift_translate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_assemble(
    input: *const c_void,
    size: usize,
    name: *const c_char,
) -> *mut DxshiftResult {
    unsafe { Call::answer(input, size, name, std::ptr::null(), Call::assemble) }
}
