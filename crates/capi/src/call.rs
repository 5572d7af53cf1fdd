//! One call from C: its arguments as Rust's types, and the work.

use crate::{Answer, DxshiftOptions, DxshiftResult, Fault};
use dxshift::{Error, ErrorKind, Format, Options, Translator};
use dxshift_driver::{Inspection, place_in_assembly, place_in_source, told_by_name};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// # Safety
/// `text` is null or ends with a zero.
pub unsafe fn text<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    if text.is_null() {
        return None;
    }
    Some(unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// # Safety
/// `data` is null or points to `size` items.
pub unsafe fn items<'a, T>(data: *const T, size: usize) -> Option<&'a [T]> {
    // C may pass null for an empty list, which a slice cannot hold.
    if size == 0 {
        return Some(&[]);
    }
    if data.is_null() {
        return None;
    }
    Some(unsafe { std::slice::from_raw_parts(data, size) })
}

/// # Safety
/// As for [`text`].
pub unsafe fn format(name: *const c_char) -> dxshift::Result<Format> {
    unsafe { text(name) }.unwrap_or_default().parse()
}

/// An input with its options. It is public for the WebAssembly module, which has functions of its
/// own.
#[doc(hidden)]
pub struct Call<'a> {
    pub input: &'a [u8],
    options: Options,
}

impl Call<'_> {
    /// # Safety
    /// As for [`dxshift_translate`](crate::dxshift_translate).
    pub unsafe fn answer(
        input: *const c_void,
        size: usize,
        name: *const c_char,
        options: *const DxshiftOptions,
        work: impl FnOnce(Self) -> Result<Answer, Fault>,
    ) -> *mut DxshiftResult {
        let name = unsafe { text(name) }.unwrap_or(Cow::Borrowed("shader"));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let input = unsafe { items(input.cast(), size) };
            let input = input.ok_or_else(|| Error::new(ErrorKind::Options, "the input is null"))?;
            let mut options = match unsafe { options.as_ref() } {
                Some(DxshiftOptions(parsed)) => parsed.clone()?,
                None => Options::default(),
            };
            (options.from, options.stage) = told_by_name(name.as_ref().as_ref(), &options);
            options.hlsl.file_name = name.to_string();
            work(Self { input, options })
        }));
        DxshiftResult::new(&name, outcome.unwrap_or(Err(Fault::Panic)))
    }

    fn bytecode(&self) -> Result<Cow<'_, [u8]>, Fault> {
        dxshift::bytecode(self.input, self.options.from).map_err(|error| self.in_assembly(error))
    }

    fn in_assembly(&self, error: Error) -> Fault {
        Fault::Refused(place_in_assembly(&error, self.input), error)
    }

    fn in_source(&self, error: Error) -> Fault {
        Fault::Refused(place_in_source(&error, self.input, &self.options), error)
    }

    pub(crate) fn translate(self, to: Format) -> Result<Answer, Fault> {
        let input = self.bytecode()?;
        let answer = Translator::with_spare(|translator| {
            let output = translator.translate(&input, to, &self.options)?;
            Ok(Answer::new(&output.bytes, output.warnings.clone()))
        });
        answer.map_err(|error| self.in_source(error))
    }

    /// # Safety
    /// `to` is null or ends with a zero.
    pub unsafe fn inspect(
        self,
        to: *const c_char,
        json: impl FnOnce(&Inspection) -> serde_json::Result<Vec<u8>>,
    ) -> Result<Answer, Fault> {
        let to = unsafe { format(to) }?;
        let input = self.bytecode()?;
        let reflection =
            dxshift::reflect(&input, &self.options).map_err(|error| self.in_source(error))?;
        let json = json(&Inspection::new(reflection, &input, to, self.options.clone()));
        Ok(Answer::new(&json.map_err(|error| Error::new(ErrorKind::Internal, error))?, Vec::new()))
    }

    pub fn disassemble(self) -> Result<Answer, Fault> {
        let input = self.bytecode()?;
        if self.options.from != Some(Format::Hlsl) || Format::detect(&input).is_some() {
            return Ok(Answer::new(dxshift::disassemble(&input)?.as_bytes(), Vec::new()));
        }
        let format = match self.options.profile.map(|profile| profile.model.major) {
            _ if self.options.hlsl.effect.is_some() => Format::Effect,
            Some(..4) => Format::D3dbc,
            Some(6..) => Format::Dxil,
            _ => Format::Dxbc,
        };
        let output = dxshift::translate(&input, format, &self.options)
            .map_err(|error| self.in_source(error))?;
        Ok(Answer::new(dxshift::disassemble(&output.bytes)?.as_bytes(), output.warnings))
    }

    pub(crate) fn assemble(self) -> Result<Answer, Fault> {
        let bytes = dxshift::assemble(self.input, None).map_err(|error| self.in_assembly(error))?;
        Ok(Answer::new(&bytes, Vec::new()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        let null = std::ptr::null::<u8>();
        let result = unsafe {
            Call::answer(null.cast(), 0, null.cast(), null.cast(), |_| panic!("on purpose"))
        };
        assert_eq!(unsafe { (*result).status }, crate::DxshiftStatus::Internal);
        unsafe { crate::dxshift_result_free(result) };
    }
}
