//! WGSL and MSL, as naga's back ends write them.

use super::metal::write_msl;
use super::{Converted, Dialect, Job, convert, webgpu_features};
use dxshift_interface::{Error, Placements, Result, Stage, error};
use naga::back::{msl, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

/// What a dialect lacks is refused while the module is made, so whatever naga rejects afterwards is
/// a fault of ours.
pub(super) fn rejection(dialect: Dialect, cause: &dyn std::error::Error) -> Error {
    let causes = crate::with_causes(cause).replace('\n', " ");
    error!(Internal, "naga rejects the module for {}: {causes}", dialect.name())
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
        text.extend(["// Note: ", note, ".\n"]);
    }
    if job.dialect == Dialect::Msl {
        write_msl(job, &converted, &info, &mut text, placements)?;
    } else {
        for feature in webgpu_features(job.module, placements) {
            text.extend(["// The device needs the feature \"", feature, "\".\n"]);
        }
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
