//! WGSL and MSL, as naga's back ends write them.

use super::{Converted, Dialect, Job, convert};
use dxshift_interface::{
    DescriptorKind, Error, Placement, Placements, Result, Slot, Stage, SystemValue, bail, ensure,
    error,
};
use naga::back::{msl, wgsl};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use std::fmt::Write;

/// The buffer slot that holds the sizes of the storage buffers in MSL.
const SIZES_SLOT: u8 = 30;
/// Metal's slots for buffers, without that one; for textures; and for samplers.
const SLOTS: [(u32, &str); 3] = [(SIZES_SLOT as u32, "buffer"), (128, "texture"), (16, "sampler")];

/// What a dialect lacks is refused while the module is made, so whatever naga rejects afterwards is
/// a fault of ours.
fn rejection(dialect: Dialect, cause: &dyn std::error::Error) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(cause), |cause| cause.source())
        .map(ToString::to_string)
        .collect();
    error!(
        Internal,
        "naga rejects the module for {}: {}",
        dialect.name(),
        causes.join(": ").replace('\n', " ")
    )
}

impl Converted {
    /// What naga's validator finds out about the module, which its back ends need.
    pub fn validate(&self, dialect: Dialect) -> Result<ModuleInfo> {
        let capabilities = if dialect == Dialect::Msl {
            msl::supported_capabilities()
        } else {
            Capabilities::all()
        };
        let mut validator = Validator::new(
            ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY,
            capabilities,
        );
        validator
            .subgroup_stages(naga::valid::ShaderStages::all())
            .subgroup_operations(naga::valid::SubgroupOperationSet::all());
        validator.validate(&self.module).map_err(|error| rejection(dialect, error.as_inner()))
    }
}

/// Replaces `bytes` with the module's MSL if that is the dialect, and otherwise with its WGSL.
pub fn write(job: Job, bytes: &mut Vec<u8>, placements: &mut Placements) -> Result<()> {
    let converted = convert(job, placements)?;
    let info = converted.validate(job.dialect)?;
    bytes.clear();
    let mut text = String::from_utf8(std::mem::take(bytes)).unwrap_or_default();
    for note in &converted.notes {
        let _ = writeln!(text, "// Note: {note}.");
    }
    if job.dialect == Dialect::Msl {
        write_msl(job, &converted, &info, &mut text, placements)?;
    } else {
        // naga writes neither of these itself.
        if converted.uses_waves {
            text.push_str("enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n");
        }
        if job.module.interface.stage == Stage::Pixel {
            text.push_str("diagnostic(off, derivative_uniformity);\n");
        }
        let written = wgsl::Writer::new(&mut text, wgsl::WriterFlags::empty())
            .write(&converted.module, &info);
        written.map_err(|error| rejection(job.dialect, &error))?;
    }
    *bytes = text.into_bytes();
    Ok(())
}

fn table_of(descriptor: DescriptorKind) -> usize {
    match descriptor {
        DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => 0,
        DescriptorKind::Sampler => 2,
        _ => 1,
    }
}

/// A remapped register takes its binding. Then each other takes its own number if that is free, and
/// last the rest take the lowest free slots; always in the order of the registers.
fn assign_slots(job: Job, placed: &mut [Placement]) -> Result<()> {
    let (mut taken, mut waiting) = ([0_u128; 3], Vec::from_iter(0..placed.len()));
    waiting.sort_by_key(|&index| placed[index].register);
    for round in 0..3 {
        for index in std::mem::take(&mut waiting) {
            let Placement { register, descriptor, slot, .. } = placed[index];
            let (taken, (count, table)) =
                (&mut taken[table_of(descriptor)], SLOTS[table_of(descriptor)]);
            let is_remapped = job.bindings.remaps(job.module.interface.stage, register);
            let wanted = [slot.binding, register.index, taken.trailing_ones()][round];
            let is_free = wanted < count && *taken & 1 << wanted == 0;
            ensure!(
                is_free || !is_remapped,
                Options,
                "the {table} slot {wanted} of {register} is taken or past the last"
            );
            if is_free && (round > 0 || is_remapped) {
                *taken |= 1 << wanted;
                placed[index].slot = Slot { set: 0, binding: wanted };
            } else if round == 2 {
                bail!(Unsupported, "Metal has only {count} {table} slots");
            } else {
                waiting.push(index);
            }
        }
    }
    Ok(())
}

fn write_msl(
    job: Job,
    converted: &Converted,
    info: &ModuleInfo,
    text: &mut String,
    placements: &mut Placements,
) -> Result<()> {
    assign_slots(job, &mut placements.descriptors)?;
    let target = |(binding, placement): (u32, &Placement)| {
        let slot = |table: usize| {
            (table_of(placement.descriptor) == table).then_some(placement.slot.binding as u8)
        };
        let sampler = slot(2).map(msl::BindSamplerTarget::Resource);
        let target = msl::BindTarget {
            buffer: slot(0),
            texture: slot(1),
            sampler,
            external_texture: None,
            mutable: true,
        };
        (naga::ResourceBinding { group: 0, binding }, target)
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
    entry_points
        .into_iter()
        .try_for_each(|name| name.map(drop).map_err(|error| rejection(job.dialect, &error)))
}
