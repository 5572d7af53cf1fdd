//! Runs vertex, pixel and compute shaders of every input format on the CPU.
//!
//! ```
//! use dxshift::cpu::{self, Resources, Storage};
//!
//! let program = cpu::program(include_bytes!("../../examples/tint.dxbc"), &Default::default())?;
//! let mut resources = Resources::default();
//! let grey = Storage::texture([1, 1, 1], 1, 1, 4, &[0.5_f32.to_bits(); 4])?;
//! resources.storage.insert("t0".parse()?, grey.into());
//! resources.storage.insert("b0".parse()?, Storage::buffer(&[0.25_f32.to_bits(); 4], 4).into());
//! let picture = cpu::bake(&program, &resources, [2, 2], 0, |_, [u, v]| [u, v, 0.0, 1.0].map(f32::to_bits))?;
//! assert_eq!(picture[3], Some([0.125, 0.125, 0.125, 0.5].map(f32::to_bits)));
//! # Ok::<(), dxshift::Error>(())
//! ```

mod trace;

pub use trace::Trace;

use crate::{Options, Result, Translator};
pub use dxshift_exec::{
    Address, Comparison, Machine, Pixel, Program, Resources, Sampler, Step, Storage, bake,
    bake_with, dispatch, in_parallel,
};
use dxshift_ir::{Builder, Module};

/// Reads a shader, and makes it ready to run. A parameter without a source has its default.
///
/// # Errors
/// As for [`translate`](crate::translate), and if the shader is of another stage.
pub fn program(input: &[u8], mut options: &Options) -> Result<Program> {
    let mut translator = Translator::new();
    let module = translator.inspect(input, &mut options)?;
    prepare(&mut translator.builder, module, options)
}

/// Expands what the interpreter lacks.
fn prepare(b: &mut Builder, module: Module, options: &Options) -> Result<Program> {
    b.set_target(&dxshift_exec::LOWERING, &options.bindings.parameters);
    Program::new(b.rewrite(module, &mut ())?)
}
