//! Passes that run on request. Each works for every source and target.

mod capture;
mod centroid;
mod fixed_pixel;
mod fixed_vertex;
mod gradients;
mod held;
mod link;
mod precise;
mod reroute;
pub mod slice;
mod system_values;
mod textures;

pub use capture::capture;
pub use centroid::emulate_centroid_position;
pub use gradients::flatten_gradient_branches;
pub use held::Held;
pub use link::{link, primitive_location};
pub use precise::{relax_precise, require_precise};
pub use reroute::{Reroute, Route};
pub use system_values::{complete_base_vertex, emulate_system_values};
pub use textures::{single_samples_as_plain, zero_unbound_textures};

use crate::{Builder, Module};
use dxshift_interface::{FixedFunction, Result, Stage};

/// Makes a pixel shader, or the stage before it, take over its part of the fixed-function state.
pub fn fixed_function(b: &mut Builder, module: Module, state: &FixedFunction) -> Result<Module> {
    match module.interface.stage {
        Stage::Pixel => fixed_pixel::apply(b, module, state),
        Stage::Vertex | Stage::Domain | Stage::Geometry => fixed_vertex::apply(b, module, state),
        Stage::Mesh => dxshift_interface::bail!(
            Unsupported,
            "a mesh shader cannot take over fixed-function state"
        ),
        _ => Ok(module),
    }
}
