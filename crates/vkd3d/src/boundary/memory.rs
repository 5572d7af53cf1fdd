//! Borrowing the caller's memory, and giving it blocks that it may pass to `free`.

use crate::abi;
use crate::failure::{Code, Messages, Result, require};
use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A null pointer is an empty list.
pub unsafe fn slice<'a, T>(items: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count) if count > 0 && !items.is_null() => unsafe {
            std::slice::from_raw_parts(items, count)
        },
        _ => &[],
    }
}

pub unsafe fn list<'a, T>(list: abi::List<T>) -> &'a [T] {
    unsafe { slice(list.items, list.count) }
}

pub unsafe fn bytes<'a>(code: *const abi::Code) -> Result<&'a [u8]> {
    require!(!code.is_null(), "the code is null");
    let abi::Code { bytes, size } = unsafe { *code };
    require!(isize::try_from(size).is_ok(), "no code has {size} bytes");
    Ok(unsafe { slice(bytes, size) })
}

pub unsafe fn text(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// A block with these items, and then `tail` and a NUL.
pub fn block_with<T: Copy>(items: &[T], tail: &[u8]) -> Result<*mut T> {
    let size = size_of_val(items);
    // SAFETY: the block is aligned for any C type, and has room for all that is written.
    unsafe {
        let block = libc::malloc(size + tail.len() + 1).cast::<u8>();
        if block.is_null() {
            return Err(Code::OutOfMemory.because("there is no memory left"));
        }
        block.cast::<T>().copy_from_nonoverlapping(items.as_ptr(), items.len());
        block.add(size).copy_from_nonoverlapping(tail.as_ptr(), tail.len());
        block.add(size + tail.len()).write(0);
        Ok(block.cast())
    }
}

/// A block with these items, or null for none.
pub fn block<T: Copy>(items: &[T]) -> Result<*const T> {
    if items.is_empty() {
        Ok(std::ptr::null())
    } else {
        block_with(items, &[]).map(<*mut T>::cast_const)
    }
}

pub unsafe fn free<T>(block: *const T) {
    unsafe { libc::free(block.cast_mut().cast()) }
}

pub unsafe fn hand_over(code: &[u8], out: *mut abi::Code) -> Result<()> {
    require!(!out.is_null(), "there is no place for the code");
    unsafe { out.write(abi::Code { bytes: block_with(code, &[])?, size: code.len() }) };
    Ok(())
}

/// Runs one call. No panic leaves it, and `out` gets its messages.
pub unsafe fn guarded(
    out: *mut *mut c_char,
    call: impl FnOnce(&mut Messages) -> Result<()>,
) -> c_int {
    let mut messages = Messages::new();
    let result = catch_unwind(AssertUnwindSafe(|| call(&mut messages)));
    let result = result
        .unwrap_or_else(|_| Err(Code::Internal.because("dxshift has met a fault of its own")));
    let code = result
        .inspect_err(|failure| messages.add_error(&failure.error))
        .map_or_else(|it| it.code as c_int, |()| 0);
    if !out.is_null() {
        unsafe { out.write(block(messages.text.as_bytes()).unwrap_or_default().cast_mut().cast()) };
    }
    code
}
