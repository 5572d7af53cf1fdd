//! The caller's callbacks for included files.

use super::{chain, memory};
use crate::abi;
use dxshift::hlsl::{Include, IncludedFile, Includer};
use std::ffi::{CString, c_void};
use std::io::{Error, ErrorKind, Result};
use std::sync::Mutex;

pub struct Includes {
    open: abi::OpenInclude,
    close: Option<abi::CloseInclude>,
    context: *mut c_void,
    /// The files that include the latest one, and that one. The caller finds a parent by its
    /// address.
    nested: Vec<abi::Code>,
}

// SAFETY: the compiler calls back only on the caller's thread, and only during the call.
unsafe impl Send for Includes {}

impl Includes {
    pub unsafe fn new(info: &abi::PreprocessInfo) -> Option<Self> {
        Some(Self {
            open: info.open?,
            close: info.close,
            context: info.context,
            nested: Vec::new(),
        })
    }

    pub fn includer(self) -> Includer {
        let includes = Mutex::new(self);
        Includer::new(move |include| includes.lock().map_err(|_| ErrorKind::Other)?.read(include))
    }

    fn close_to(&mut self, depth: usize) {
        for code in self.nested.drain(depth.min(self.nested.len())..).rev() {
            self.close.inspect(|close| unsafe { close(&code, self.context) });
        }
    }

    fn read(&mut self, include: Include) -> Result<IncludedFile> {
        self.close_to(include.parents.len().saturating_sub(1));
        let name = CString::new(include.name)?;
        let mut code = abi::Code { bytes: std::ptr::null(), size: 0 };
        let parent = self.nested.last().map_or(std::ptr::null(), |parent| parent.bytes.cast());
        if unsafe {
            (self.open)(name.as_ptr(), !include.is_system, parent, self.context, &mut code)
        } < 0
        {
            return Err(ErrorKind::NotFound.into());
        }
        self.nested.push(code);
        let content =
            unsafe { memory::bytes(&code) }.map_err(|failure| Error::other(failure.error))?;
        Ok(IncludedFile {
            name: include.name.into(),
            content: chain::without_terminator(content).into(),
        })
    }
}

impl Drop for Includes {
    fn drop(&mut self) {
        self.close_to(0);
    }
}
