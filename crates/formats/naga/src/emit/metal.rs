//! Metal's slots, and the options with which naga writes MSL.

use super::text::rejection;
use super::{Converted, Job};
use dxshift_interface::{
    DescriptorKind, Placement, Placements, Result, Slot, SystemValue, bail, ensure,
};
use naga::back::msl;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::ModuleInfo;

/// The buffer slot that holds the sizes of the storage buffers.
const SIZES_SLOT: u8 = 30;

/// One of Metal's argument tables.
struct Table {
    name: &'static str,
    slots: u32,
    /// One bit for each slot.
    taken: u128,
}

impl Table {
    fn new(name: &'static str, slots: u32) -> Self {
        Self { name, slots, taken: 0 }
    }

    /// Gives a slot to a resource, or gives false if it is not free.
    fn try_give(&mut self, slot: u32, placement: &mut Placement) -> bool {
        if slot >= self.slots || self.taken & 1 << slot != 0 {
            return false;
        }
        self.taken |= 1 << slot;
        placement.slot = Slot { set: 0, binding: slot };
        true
    }
}

struct Tables {
    buffers: Table,
    textures: Table,
    samplers: Table,
}

impl Tables {
    fn of(&mut self, descriptor: DescriptorKind) -> &mut Table {
        match descriptor {
            DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => &mut self.buffers,
            DescriptorKind::Sampler => &mut self.samplers,
            _ => &mut self.textures,
        }
    }
}

/// A remapped register takes its binding. Then each other takes its own number if that is free, and
/// last the rest take the lowest free slots; always in the order of the registers.
fn assign_slots(job: Job, placed: &mut [Placement]) -> Result<()> {
    let mut tables = Tables {
        buffers: Table::new("buffer", SIZES_SLOT.into()),
        textures: Table::new("texture", 128),
        samplers: Table::new("sampler", 16),
    };
    let mut in_order = Vec::from_iter(placed);
    in_order.sort_by_key(|placement| placement.register);
    let stage = job.module.interface.stage;
    let (remapped, mut waiting): (Vec<_>, Vec<_>) =
        in_order.into_iter().partition(|placement| job.bindings.remaps(stage, placement.register));
    for placement in remapped {
        let Placement { register, descriptor, slot, .. } = *placement;
        let table = tables.of(descriptor);
        let is_given = table.try_give(slot.binding, placement);
        ensure!(
            is_given,
            Options,
            "the {} slot {} of {register} is taken or past the last",
            table.name,
            slot.binding
        );
    }
    waiting.retain_mut(|it| !tables.of(it.descriptor).try_give(it.register.index, it));
    for placement in waiting {
        let table = tables.of(placement.descriptor);
        if !table.try_give(table.taken.trailing_ones(), placement) {
            bail!(Unsupported, "Metal has only {} {} slots", table.slots, table.name);
        }
    }
    Ok(())
}

fn bind_target(placement: &Placement) -> msl::BindTarget {
    let slot = placement.slot.binding as u8;
    let mut target = msl::BindTarget { mutable: true, ..Default::default() };
    match placement.descriptor {
        DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => target.buffer = Some(slot),
        DescriptorKind::Sampler => target.sampler = Some(msl::BindSamplerTarget::Resource(slot)),
        _ => target.texture = Some(slot),
    }
    target
}

pub(super) fn write_msl(
    job: Job,
    converted: &Converted,
    info: &ModuleInfo,
    text: &mut String,
    placements: &mut Placements,
) -> Result<()> {
    assign_slots(job, &mut placements.descriptors)?;
    // The binding of each variable is the position of its placement.
    let target = |(binding, placement)| {
        (naga::ResourceBinding { group: 0, binding }, bind_target(placement))
    };
    let resources = (0..).zip(&placements.descriptors).map(target).collect();
    let resources = msl::EntryPointResources {
        resources,
        immediates_buffer: None,
        sizes_buffer: Some(SIZES_SLOT),
    };
    let options = msl::Options {
        lang_version: (3, 1),
        per_entry_point_map: [("main".into(), resources)].into(),
        fake_missing_bindings: false,
        // Arrays and buffers have guards of their own.
        bounds_check_policies: BoundsCheckPolicies {
            image_load: BoundsCheckPolicy::Restrict,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let outputs = &job.module.interface.outputs;
    let allow_and_force_point_size =
        outputs.iter().any(|output| output.system_value == Some(SystemValue::PointSize));
    let pipeline = msl::PipelineOptions { allow_and_force_point_size, ..Default::default() };
    let written = msl::Writer::new(text).write(&converted.module, info, &options, &pipeline);
    let entry_points = written.map_err(|error| rejection(job.dialect, &error))?.entry_point_names;
    match entry_points.into_iter().find_map(|name| name.err()) {
        Some(error) => Err(rejection(job.dialect, &error)),
        None => Ok(()),
    }
}
