//! The WebAssembly module of the npm package: the C API, and the little more that JavaScript needs
//! to call it.

#![cfg(any(target_family = "wasm", clippy))]
#![allow(unsafe_code)]

use dxshift::{Error, ErrorKind, Format};
use dxshift_capi::{Answer, Call, DxshiftFile, DxshiftOptions, DxshiftResult, dxshift_options_new};
use rspirv::binary::Disassemble;
use std::alloc::Layout;
use std::ffi::{c_char, c_void};

#[link(wasm_import_module = "host")]
#[expect(improper_ctypes, reason = "JavaScript only hands the pointer back")]
unsafe extern "C" {
    fn supply(
        context: *mut c_void,
        name: *const c_char,
        parent: *const c_char,
        file: *mut DxshiftFile,
    );
}

fn layout(size: usize) -> Option<Layout> {
    Layout::array::<u32>(size / 4 + 1).ok()
}

/// Room for `size` bytes and a zero, aligned for pointers; or null.
#[unsafe(no_mangle)]
pub extern "C" fn web_allocate(size: usize) -> *mut u8 {
    layout(size).map_or(std::ptr::null_mut(), |layout| unsafe { std::alloc::alloc(layout) })
}

/// # Safety
/// `memory` comes from [`web_allocate`] with this `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn web_free(memory: *mut u8, size: usize) {
    if let Some(layout) = layout(size) {
        unsafe { std::alloc::dealloc(memory, layout) }
    }
}

/// Options whose files come from JavaScript.
///
/// # Safety
/// As for [`dxshift_options_new`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn web_options_new(
    flags: *const *const c_char,
    count: usize,
) -> *mut DxshiftOptions {
    unsafe { dxshift_options_new(flags, count, Some(supply), std::ptr::null_mut()) }
}

/// Lists SPIR-V too, because a browser has no `spirv-dis` at hand.
///
/// # Safety
/// As for [`dxshift_capi::dxshift_disassemble`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn web_disassemble(
    input: *const c_void,
    size: usize,
    name: *const c_char,
    options: *const DxshiftOptions,
) -> *mut DxshiftResult {
    let list = |call: Call| {
        if Format::detect(call.input) != Some(Format::Spirv) {
            return call.disassemble();
        }
        let module = rspirv::dr::load_bytes(call.input)
            .map_err(|error| Error::new(ErrorKind::Invalid, error))?;
        Ok(Answer::new(module.disassemble().as_bytes(), Vec::new()))
    };
    unsafe { Call::answer(input, size, name, options, list) }
}

/// The tables of `dxshift inspect`, as JSON.
///
/// # Safety
/// As for [`dxshift_capi::dxshift_reflect`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn web_describe(
    input: *const c_void,
    size: usize,
    name: *const c_char,
    to: *const c_char,
    options: *const DxshiftOptions,
) -> *mut DxshiftResult {
    unsafe {
        Call::answer(input, size, name, options, |call| {
            call.inspect(to, |it| serde_json::to_vec(&it.tables()))
        })
    }
}
