//! What a shader shows outside: its stage, signatures, resources and constant layouts, and the
//! binding layer that says where each of them lands in a target.
//!
//! Errors and limits live here too, because every other crate needs them.

mod binding;
mod coded;
mod diagnostic;
mod error;
mod execution;
mod features;
mod fixed_function;
mod guarantees;
mod layout;
pub mod limits;
pub mod packing;
mod parameter;
mod profile;
mod register;
mod resource;
mod setters;
mod signature;
mod stage;
pub mod system_values;

pub use binding::*;
pub use diagnostic::*;
pub use error::*;
pub use execution::*;
pub use features::*;
pub use fixed_function::*;
pub use guarantees::*;
pub use layout::*;
pub use parameter::*;
pub use profile::*;
pub use register::*;
pub use resource::*;
pub use signature::*;
pub use stage::*;

use serde::{Deserialize, Serialize};

/// A string that needs no allocation while it is short, as most names in shaders are.
pub type Name = compact_str::CompactString;
#[doc(hidden)]
pub use compact_str::format_compact as format_name;
#[doc(hidden)]
pub use serde as __serde;

/// Text from a file with its control characters escaped, so that it cannot leave its line or drive
/// a terminal.
pub fn printable(text: &str) -> std::borrow::Cow<'_, str> {
    let is_unsafe =
        |character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Everything that a pipeline needs to know about one entry point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interface {
    /// The pipeline stage.
    pub stage: Stage,
    /// The shader model of the source.
    pub model: Model,
    /// The input signature, followed by the system values that have no register.
    pub inputs: Vec<Varying>,
    /// The output signature.
    pub outputs: Vec<Varying>,
    /// Patch constants of a hull or domain shader, or the per-primitive outputs of a mesh shader.
    pub patch: Vec<Varying>,
    /// Buffers, textures and samplers.
    pub resources: Vec<Resource>,
    /// Thread group size, tessellation and geometry state.
    pub execution: Execution,
    /// The optional Direct3D features that the shader needs.
    pub features: Features,
}

impl Interface {
    /// One of the three signatures.
    pub fn signature(&self, side: Side) -> &[Varying] {
        match side {
            Side::Input => &self.inputs,
            Side::Output => &self.outputs,
            Side::Patch => &self.patch,
        }
    }

    /// One of the three signatures, to change it.
    pub fn signature_mut(&mut self, side: Side) -> &mut Vec<Varying> {
        match side {
            Side::Input => &mut self.inputs,
            Side::Output => &mut self.outputs,
            Side::Patch => &mut self.patch,
        }
    }

    /// How many vertices a signature holds at once, if it is an array of vertices.
    pub fn vertex_count(&self, side: Side) -> Option<u32> {
        match (self.stage, side) {
            (Stage::Hull | Stage::Domain | Stage::Geometry, Side::Input) => {
                Some(self.execution.input_vertices)
            }
            (Stage::Hull | Stage::Mesh, Side::Output) => Some(self.execution.output_vertices),
            (Stage::Mesh, Side::Patch) => Some(self.execution.output_primitives),
            _ => None,
        }
    }

    /// Whether its varyings meet those of its neighbour by semantic, as in Direct3D 9, and not by
    /// register and lane. Each then has a whole register.
    pub fn links_by_semantic(&self) -> bool {
        self.model.major < 4
    }

    /// Whether fixed-function fog applies to it. Direct3D 9 leaves fog to a `ps_3_0` itself.
    pub fn takes_fog(&self) -> bool {
        (self.stage, self.model.major) != (Stage::Pixel, 3)
    }

    /// Whether a pixel shader runs once for each sample.
    pub fn runs_per_sample(&self) -> bool {
        let asks =
            |input: &Varying| input.interpolation.is_per_sample() || input.declares_sample_index();
        self.stage == Stage::Pixel && self.inputs.iter().any(asks)
    }

    /// Whether it bounds its depth by that of a position at the pixel's centre, which Direct3D does
    /// not allow.
    pub fn has_conservative_depth_at_centre(&self) -> bool {
        use SystemValue::{DepthGreaterEqual, DepthLessEqual, Position};
        let is_at_centre = |input: &Varying| {
            input.system_value == Some(Position) && !input.interpolation.is_centroid()
        };
        self.outputs
            .iter()
            .any(|output| matches!(output.system_value, Some(DepthGreaterEqual | DepthLessEqual)))
            && self.inputs.iter().any(is_at_centre)
            && !self.runs_per_sample()
    }

    /// Whether a `u` register has the number of a render target, or a lower one. Before Shader
    /// Model 5.1 they share their slots.
    pub fn has_view_in_target_slot(&self) -> bool {
        let targets =
            self.outputs.iter().filter(|output| output.system_value == Some(SystemValue::Target));
        let last_target = targets.map(|target| target.index).max();
        self.resources
            .iter()
            .any(|resource| resource.is_writable() && Some(resource.register.index) <= last_target)
    }

    /// Forgets everything but the allocations.
    pub fn clear(&mut self) {
        self.inputs.clear();
        self.outputs.clear();
        self.patch.clear();
        self.resources.clear();
        self.execution = Execution::default();
        self.features = Features::empty();
    }
}
