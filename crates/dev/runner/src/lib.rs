//! Runs `.shader_test` files: compiles their shaders, translates them with dxshift, executes them
//! and checks the probes. `docs/testing.md` describes the format.
//!
//! [`script::plan`] turns a file into plain [`Step`](script::Step)s for one shader model. A
//! [`Session`] carries those out on a [`Backend`].

mod compile;
mod cpu;
mod foreign;
mod legacy;
mod level9;
mod opengl;
mod probe;
pub mod random_hlsl;
pub mod script;
mod session;
pub mod side_by_side;
mod translate;
mod vulkan;
mod wgsl;

pub use compile::{
    Compiler, compile_with_dxshift, compile_with_flags, glslang, precompile, recompile,
    recompile_all, tool, tools_folder, validate_dxbc,
};
pub use cpu::Cpu;
pub use opengl::OpenGl;
pub use session::{Backend, Call, Outcome, Session, Shader};
pub use translate::{Route, Variant};
pub use vulkan::Vulkan;

/// The shortest time of some runs.
fn shortest_time(
    runs: usize,
    mut run: impl FnMut() -> anyhow::Result<()>,
) -> anyhow::Result<std::time::Duration> {
    (0..runs).try_fold(std::time::Duration::MAX, |best, _| {
        let start = std::time::Instant::now();
        run().map(|()| best.min(start.elapsed()))
    })
}
