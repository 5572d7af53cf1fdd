//! Options, and the callback that supplies files.

use crate::call::{items, text};
use dxshift::hlsl::IncludedFile;
use dxshift::{Error, ErrorKind};
use dxshift_driver::{Reader, parse_flags};
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Parsed flags. They never change, so any number of threads can use them at once.
pub struct DxshiftOptions(pub(crate) dxshift::Result<dxshift::Options>);

/// Where a `DxshiftRead` puts its answer.
pub struct DxshiftFile(Option<IncludedFile>);

/// Supplies the file `name` by calling `dxshift_file_set`; if it does not, the file is missing.
///
/// `parent` is the file with the `#include`, or null for a file that a flag names. The callback
/// runs on the thread that called dxshift, and must return.
pub type DxshiftRead = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        name: *const c_char,
        parent: *const c_char,
        file: *mut DxshiftFile,
    ),
>;

struct Context(*mut c_void);

// SAFETY: the caller of `dxshift_options_new` vouches for the threads that it uses the options on.
unsafe impl Send for Context {}
unsafe impl Sync for Context {}

fn reader(read: DxshiftRead, context: Context) -> Option<Reader> {
    let read = read?;
    Some(Arc::new(move |name, parent| {
        // This captures the whole `Context`; its pointer alone is neither `Send` nor `Sync`.
        let context = &context;
        let mut file = DxshiftFile(None);
        let c_name = std::ffi::CString::new(name).ok()?;
        let parent = parent.map(crate::result::c_string);
        let parent = parent.as_ref().map_or(std::ptr::null(), |parent| parent.as_ptr());
        unsafe { read(context.0, c_name.as_ptr(), parent, &mut file) };
        let mut supplied = file.0?;
        if supplied.name.is_empty() {
            supplied.name = name.into();
        }
        Some(supplied)
    }))
}

/// Parses `count` flags of `dxshift convert`, as in {"-T", "ps_5_0", "-DFOG=1", "--bind=t0=1:4"}.
///
/// All files come from `read`. If it is null they come from the file system, but `#include` works
/// only after `-I`. The options are never null: if the flags are wrong, each call that uses them
/// fails with the reason.
///
/// # Safety
/// `flags` points to `count` strings that end with a zero. `read` and `context` work until the
/// options are freed, on each thread that uses them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_options_new(
    flags: *const *const c_char,
    count: usize,
    read: DxshiftRead,
    context: *mut c_void,
) -> *mut DxshiftOptions {
    let parsed = catch_unwind(AssertUnwindSafe(|| {
        let flags: Option<Vec<_>> = unsafe { items(flags, count) }.and_then(|flags| {
            flags.iter().map(|&flag| unsafe { text(flag) }.map(String::from)).collect()
        });
        parse_flags(
            flags.ok_or(Error::new(ErrorKind::Options, "a flag is null"))?,
            reader(read, Context(context)),
        )
    }));
    let parsed =
        parsed.unwrap_or_else(|_| Err(Error::new(ErrorKind::Options, crate::result::PANIC)));
    Box::into_raw(Box::new(DxshiftOptions(parsed)))
}

/// Frees options. Null is allowed.
///
/// # Safety
/// They come from `dxshift_options_new`, and no call uses them any more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_options_free(options: *mut DxshiftOptions) {
    if !options.is_null() {
        drop(unsafe { Box::from_raw(options) });
    }
}

/// Copies the content of a file. `path` names it in messages, for `#pragma once` and as a `parent`;
/// null stands for the name that was asked for.
///
/// # Safety
/// `file` is the argument of a running `DxshiftRead`, and `data` points to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dxshift_file_set(
    file: *mut DxshiftFile,
    path: *const c_char,
    data: *const c_void,
    size: usize,
) {
    if let (Some(file), Some(content)) = unsafe { (file.as_mut(), items(data.cast::<u8>(), size)) }
    {
        // One byte past the limit is enough for the compiler to refuse it.
        let content = content[..size.min(dxshift::limits::INPUT_BYTES + 1)].to_vec();
        file.0 =
            Some(IncludedFile { name: unsafe { text(path) }.unwrap_or_default().into(), content });
    }
}
