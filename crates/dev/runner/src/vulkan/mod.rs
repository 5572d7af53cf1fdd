//! The Vulkan backend.
//!
//! Each image stays in the general layout, and each submission is waited for. A process runs one
//! file, so objects are not destroyed one by one: they end with it.
#![expect(unsafe_code, reason = "this is the Vulkan boundary")]

mod descriptors;
mod device;
mod pipeline;
mod resources;
mod scene;
mod timing;

use crate::script::{Draw, Key, Resource, Topology, Work};
use crate::{Backend, Call};
use anyhow::{Context, Result};
use device::Device;
use resources::Stored;
use std::collections::BTreeMap;
pub(crate) use {pipeline::colour_output, resources::seen_as};

/// Runs SPIR-V on the first device that the Vulkan loader offers.
pub struct Vulkan {
    device: Device,
    resources: BTreeMap<Key, Stored>,
}

impl Vulkan {
    /// Opens the device with all its features. With `validate`, a message of the validation layer
    /// fails its step.
    pub fn new(validate: bool) -> Result<Self> {
        Ok(Self { device: Device::new(validate)?, resources: BTreeMap::new() })
    }

    /// The shortest of `runs` draws, after one that makes a lazy driver compile.
    pub(crate) fn time_draw(&self, call: &Call, runs: usize) -> Result<std::time::Duration> {
        let Work::Draw(draw) = call.work else { anyhow::bail!("only a draw can be timed") };
        self.draw(call, &self.bind(call)?, draw, 1 + runs)
    }

    fn stored(&self, key: Key) -> Result<&Stored> {
        self.resources.get(&key).with_context(|| format!("there is no resource {key:?}"))
    }
}

impl Backend for Vulkan {
    fn create(&mut self, key: Key, resource: &Resource) -> Result<()> {
        self.resources.insert(key, self.device.store(key.kind, resource)?);
        Ok(())
    }

    fn forget(&mut self) {
        self.resources.clear();
    }

    fn clear(&mut self, key: Key, value: [f32; 4]) -> Result<()> {
        self.device.clear(self.stored(key)?, value)
    }

    fn copy(&mut self, from: Key, to: Key) -> Result<()> {
        self.device.copy(self.stored(from)?, self.stored(to)?)
    }

    fn run(&mut self, call: &Call) -> Result<()> {
        let bound = self.bind(call)?;
        let draw = match call.work {
            Work::Dispatch(groups)
                if call.shaders[0].interface.stage == dxshift::Stage::Compute =>
            {
                return self.dispatch(call, &bound, groups);
            }
            // A mesh shader makes its own vertices.
            Work::Dispatch(_) => Draw { topology: Topology::Triangles, vertices: 0, instances: 0 },
            Work::Draw(draw) => draw,
        };
        self.draw(call, &bound, draw, 1)?;
        Ok(())
    }

    fn read(&mut self, key: Key) -> Result<Vec<u8>> {
        self.device.read(self.stored(key)?)
    }
}
