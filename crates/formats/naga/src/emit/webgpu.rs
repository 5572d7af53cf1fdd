//! The optional features of WebGPU that a shader needs.

use dxshift_interface::{DescriptorKind, Placements, Side, Stage, SystemValue, TexelFormat};
use dxshift_ir::{Inst, Module, Op, Usage};
use std::collections::{BTreeMap, BTreeSet};

/// Which devices allow a storage texture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Support {
    All,
    WithFeature(&'static str),
    None,
}

const TIER_1: Support = Support::WithFeature("texture-formats-tier1");
const TIER_2: Support = Support::WithFeature("texture-formats-tier2");

/// The columns for storage in the WebGPU specification's table of plain and packed colour formats.
pub(super) fn storage_support(format: TexelFormat, usage: Usage) -> Support {
    use TexelFormat::*;
    let (one_way, both_ways) = match format {
        R32Float | R32Uint | R32Sint => (Support::All, Support::All),
        Rgba32Float | Rgba32Uint | Rgba32Sint => (Support::All, TIER_2),
        Rgba16Float | Rgba16Uint | Rgba16Sint => (Support::All, TIER_2),
        Rgba8Unorm | Rgba8Uint | Rgba8Sint => (Support::All, TIER_2),
        Rg32Float | Rg32Uint | Rg32Sint | Rgba8Snorm => (Support::All, Support::None),
        R16Float | R16Uint | R16Sint | R8Unorm | R8Uint | R8Sint => (TIER_1, TIER_2),
        _ => (TIER_1, Support::None),
    };
    if usage.contains(Usage::READ | Usage::WRITE) { both_ways } else { one_way }
}

/// The names of the features that a device needs for the WGSL of a module, in alphabetical order.
///
/// `placements` are those that [`write`](super::write) gave. The interface would not do in place of
/// the module, because it does not tell whether a texture is both read and written.
pub fn webgpu_features(module: &Module, placements: &Placements) -> Vec<&'static str> {
    let mut features = texture_features(module, placements);
    features.extend(module.main.insts().iter().filter_map(|inst| feature_of(module, inst)));
    // Only the two sources of a blend share a location.
    let first_targets =
        placements.varyings.iter().filter(|it| it.side == Side::Output && it.location == 0);
    if module.interface.stage == Stage::Pixel && first_targets.count() > 1 {
        features.insert("dual-source-blending");
    }
    features.into_iter().collect()
}

fn feature_of(module: &Module, inst: &Inst) -> Option<&'static str> {
    match inst.op {
        Op::LoadVarying | Op::StoreVarying => match module.varying(inst.varying()).system_value? {
            SystemValue::ClipDistance if inst.op == Op::StoreVarying => Some("clip-distances"),
            SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount => Some("subgroups"),
            _ => None,
        },
        Op::QuadReadLane | Op::QuadSwap => Some("subgroups"),
        op => op.is_wave().then_some("subgroups"),
    }
}

fn texture_features(module: &Module, placements: &Placements) -> BTreeSet<&'static str> {
    let mut features = BTreeSet::new();
    let descriptors = placements.descriptors.iter();
    let mut images =
        descriptors.filter(|it| it.descriptor == DescriptorKind::StorageImage).peekable();
    if images.peek().is_none() {
        return features;
    }
    let mut usages = Vec::new();
    module.find_usage(&mut usages);
    let mut by_register = BTreeMap::new();
    for (resource, usage) in module.interface.resources.iter().zip(usages) {
        if resource.is_writable() && resource.kind.is_texture() && !usage.is_empty() {
            by_register.insert((resource.register.space, resource.register.index), usage);
        }
    }
    for image in images {
        // Each element of an array has a placement, at or after its resource's register.
        let resource =
            by_register.range(..=(image.register.space, image.register.index)).next_back();
        if let (Some(format), Some((_, &usage))) = (image.format, resource)
            && let Support::WithFeature(feature) = storage_support(format, usage)
        {
            features.insert(feature);
        }
    }
    features
}
