//! The context, and calls into it.

use anyhow::{Context, Result, ensure};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::OnceLock;

type Lookup = unsafe extern "C" fn(*const c_char) -> *const c_void;
static LOOKUP: OnceLock<Lookup> = OnceLock::new();

/// The address of a function of EGL or OpenGL, whose name ends with a zero.
pub(super) fn address(name: &str) -> *const c_void {
    let name = CStr::from_bytes_with_nul(name.as_bytes()).expect("the macro ends the name");
    // SAFETY: `open` has stored `eglGetProcAddress`, whose library is never unloaded.
    let address = unsafe { LOOKUP.get().expect("the context is open")(name.as_ptr()) };
    assert!(!address.is_null(), "the driver has no {name:?}");
    address
}

/// Calls a function whose parameters have the types of the arguments. The caller answers for that.
macro_rules! call {
    (@type $argument:expr) => { _ };
    ($name:ident($($argument:expr),* $(,)?) $(-> $result:ty)?) => {{
        let address = $crate::opengl::calls::address(concat!(stringify!($name), "\0"));
        let function: unsafe extern "C" fn($(call!(@type $argument)),*) $(-> $result)? = std::mem::transmute(address);
        function($($argument),*)
    }};
}
pub(super) use call;

/// Makes a robust OpenGL 4.6 context without a window current.
pub(super) fn open() -> Result<()> {
    const SURFACELESS: u32 = 0x31dd;
    const OPENGL_API: u32 = 0x30a2;
    /// The major version, the minor version and robust access, each after its key; then the end.
    const WANTED: [i32; 7] = [0x3098, 4, 0x30fb, 6, 0x31b2, 1, 0x3038];
    type Handle = *const c_void;
    // SAFETY: these are EGL's signatures, and the library stays loaded.
    unsafe {
        let library = Box::leak(Box::new(
            libloading::Library::new("libEGL.so.1").context("cannot load EGL")?,
        ));
        let lookup = *library.get::<Lookup>(b"eglGetProcAddress")?;
        LOOKUP.get_or_init(|| lookup);
        let none: Handle = null();
        let display = call!(eglGetPlatformDisplay(SURFACELESS, none, none) -> Handle);
        let has_started =
            call!(eglInitialize(display, none, none) -> u32) & call!(eglBindAPI(OPENGL_API) -> u32);
        let context = call!(eglCreateContext(display, none, none, WANTED.as_ptr()) -> Handle);
        let is_current =
            has_started & call!(eglMakeCurrent(display, none, none, context) -> u32) != 0;
        ensure!(is_current && !context.is_null(), "there is no OpenGL 4.6 context");
    }
    Ok(())
}

/// Reports the first error since the last call.
pub(super) fn check() -> Result<()> {
    // SAFETY: it has no parameters.
    let error = unsafe { call!(glGetError() -> u32) };
    ensure!(error == 0, "OpenGL reports the error {error:#x}");
    Ok(())
}
