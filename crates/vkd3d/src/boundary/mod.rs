//! The exported functions. Each trusts its pointers as far as vkd3d's header says, and nothing
//! else.

mod chain;
mod containers;
mod includes;
mod memory;
mod results;
mod root_signatures;

use crate::abi::{self, Chained, Source};
use crate::compile::Job;
use crate::failure::{Messages, Result, require};
use dxshift::Translator;
use memory::{guarded, hand_over};
use std::ffi::{c_char, c_int, c_void};

type Info = Chained<abi::CompileInfo>;

unsafe fn run(
    info: *const Info,
    out: Option<*mut abi::Code>,
    messages: &mut Messages,
) -> Result<()> {
    let request = unsafe { chain::read(info, out.is_some(), messages) }?;
    let source = request.source;
    let target = request.target;
    let is_offered = source.targets().contains(&(target as u32)) || out.is_none();
    require!(is_offered, "{source} cannot be compiled to {target}");
    let mut job = Job { request: &request, messages, scan: None };
    Translator::with_spare(|translator| {
        let code = job.run(translator, out.is_some())?;
        match out {
            Some(out) => unsafe { hand_over(&code, out) },
            None => Ok(()),
        }
    })?;
    match job.scan {
        Some(scan) => unsafe { results::fill(info.cast(), &scan) },
        None => Ok(()),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_compile(
    info: *const Info,
    out: *mut abi::Code,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        guarded(messages, |messages| {
            results::clear(info.cast());
            run(info, Some(out), messages)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_scan(info: *const Info, messages: *mut *mut c_char) -> c_int {
    unsafe {
        guarded(messages, |messages| {
            results::clear(info.cast());
            run(info, None, messages)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_preprocess(
    info: *const Info,
    out: *mut abi::Code,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        guarded(messages, |messages| {
            let request = chain::read(info, false, messages)?;
            hand_over(&Job { request: &request, messages, scan: None }.preprocess()?, out)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_get_version(major: *mut u32, minor: *mut u32) -> *const c_char {
    for (place, number) in
        [(major, abi::VERSION.0), (minor, abi::VERSION.1)].into_iter().filter(|it| !it.0.is_null())
    {
        unsafe { place.write(number) };
    }
    concat!("vkd3d-shader 2.1 (dxshift ", env!("CARGO_PKG_VERSION"), ")\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_get_supported_source_types(count: *mut u32) -> *const u32 {
    use Source::*;
    static CODES: [u32; 6] =
        [Dxbc as u32, Hlsl as u32, D3dbc as u32, Dxil as u32, Effect as u32, TextureShader as u32];
    unsafe { count.write(CODES.len() as u32) };
    CODES.as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_get_supported_target_types(
    source: u32,
    count: *mut u32,
) -> *const u32 {
    let targets = Source::from_code(source).map(Source::targets);
    unsafe { count.write(targets.map_or(0, <[_]>::len) as u32) };
    targets.map_or(std::ptr::null(), <[_]>::as_ptr)
}

/// This library keeps no log: all that it has to say is in the messages of a call.
#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_set_log_callback(_: *const c_void) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_messages(messages: *mut c_char) {
    unsafe { memory::free(messages) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_shader_code(code: *mut abi::Code) {
    if !code.is_null() {
        unsafe { memory::free((*code).bytes) }
    }
}
