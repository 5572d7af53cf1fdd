//! dxshift behind the C interface of `libvkd3d-shader.so.1`. `docs/vkd3d.md` is the manual, and
//! vkd3d's own header documents each function.
//!
//! `boundary` turns the caller's structures into a `Request` and results into
//! `malloc` blocks. All the rest is safe code.

mod abi;
mod bindings;
#[expect(unsafe_code, reason = "it is the C boundary")]
mod boundary;
mod compile;
mod environment;
mod failure;
mod fog;
mod legacy;
mod parameters;
mod request;
mod scan;
mod signature;
mod translation;
mod varyings;
