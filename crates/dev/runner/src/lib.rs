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
    let mut best = std::time::Duration::MAX;
    for _ in 0..runs {
        let start = std::time::Instant::now();
        run()?;
        best = best.min(start.elapsed());
    }
    Ok(best)
}

/// The little-endian words of some bytes, without a rest.
fn words_of(bytes: &[u8]) -> Vec<u32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

/// One step of Knuth's linear congruential generator from MMIX. Its high bits are the good ones.
fn next_random(state: u64) -> u64 {
    state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407)
}
