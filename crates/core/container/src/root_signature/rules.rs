//! What Direct3D demands of a root signature, alone and beside a shader.

use super::{
    DATA_FLAGS, DATA_STATIC, DESCRIPTORS_VOLATILE, Parameter, Range, RootSignature, StaticSampler,
    UNBOUNDED, Visibility, names,
};
use dxshift_interface::{
    Interface, Register, RegisterClass, Resource, Result, Stage, bail, ensure, error,
};
use std::ops::RangeInclusive;

const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;
const LOD_BIASES: RangeInclusive<f32> = -16.0..=15.99;

/// Registers that one item binds.
struct Bound {
    register: Register,
    last: u32,
    visibility: Visibility,
    /// The number of the parameter; samplers follow the parameters.
    item: usize,
}

impl Bound {
    fn is_in_space_of(&self, register: Register) -> bool {
        self.register.class == register.class && self.register.space == register.space
    }

    fn is_seen_by(&self, stages: Visibility) -> bool {
        self.visibility == Visibility::All || self.visibility == stages
    }
}

/// The last of `count` numbers, unless there are none or it does not fit.
fn last_of(first: u32, count: u32) -> Option<u32> {
    if count == UNBOUNDED { Some(u32::MAX) } else { first.checked_add(count.checked_sub(1)?) }
}

fn check_table(ranges: &[Range]) -> Result<()> {
    let is_sampler = |range: &Range| range.register.class == RegisterClass::Sampler;
    let mut next = Some(0);
    for range @ &Range { register, count, flags, offset } in ranges {
        ensure!(
            is_sampler(range) == is_sampler(&ranges[0]),
            Invalid,
            "a table mixes samplers with other descriptors"
        );
        ensure!(
            last_of(register.index, count).is_some(),
            Invalid,
            "{register} cannot have {count} descriptors"
        );
        let first = if offset == UNBOUNDED { next } else { Some(offset) };
        let Some(last) = first.and_then(|first| last_of(first, count)) else {
            bail!(Invalid, "the range of {register} lies past the end of any table")
        };
        next = last.checked_add(1);
        // A sampler has no data, and data cannot be static behind a descriptor that is volatile.
        let most_data_flags = if is_sampler(range) { 0 } else { 1 };
        let contradiction = DESCRIPTORS_VOLATILE | DATA_STATIC;
        let fits = (flags & DATA_FLAGS).count_ones() <= most_data_flags
            && flags & contradiction != contradiction;
        ensure!(fits, Invalid, "the flags of {register} do not go together");
    }
    Ok(())
}

fn check_parameter(parameter: &Parameter) -> Result<()> {
    match parameter {
        Parameter::Table(ranges) => check_table(ranges)?,
        Parameter::Descriptor { register, flags } => {
            let fits = flags & !DATA_FLAGS == 0 && flags.count_ones() <= 1;
            ensure!(
                fits,
                Invalid,
                "{register} is a root descriptor, which takes one DATA flag at most"
            );
        }
        Parameter::Constants { .. } => {}
    }
    Ok(())
}

fn check_sampler_codes(sampler: &StaticSampler) -> Result<()> {
    let is_known = names::filter_name(sampler.filter).is_some()
        && sampler.address.iter().all(|&mode| names::ADDRESS_MODES.name(mode).is_some())
        && names::COMPARISONS.name(sampler.comparison).is_some()
        && names::BORDER_COLOURS.name(sampler.border_colour).is_some()
        && names::SAMPLER_FLAGS.has_flags(sampler.flags);
    ensure!(
        is_known,
        Invalid,
        "the static sampler at {} has a state that is unknown",
        sampler.register
    );
    Ok(())
}

fn check_sampler(sampler: &StaticSampler) -> Result<()> {
    ensure!(
        LOD_BIASES.contains(&sampler.lod_bias),
        Invalid,
        "mipLODBias must be from -16 to 15.99"
    );
    ensure!(sampler.max_anisotropy <= 16, Invalid, "maxAnisotropy must be from 0 to 16");
    ensure!(
        sampler.min_lod.is_finite() && sampler.max_lod.is_finite(),
        Invalid,
        "minLOD and maxLOD must be finite"
    );
    Ok(())
}

impl RootSignature {
    fn bindings(&self) -> Vec<Bound> {
        let mut all = Vec::new();
        let mut add = |register: Register, count, visibility, item| {
            all.push(Bound {
                register,
                last: last_of(register.index, count).unwrap_or(register.index),
                visibility,
                item,
            });
        };
        for (item, &(ref parameter, visibility)) in self.parameters.iter().enumerate() {
            match parameter {
                Parameter::Table(ranges) => {
                    for range in ranges {
                        add(range.register, range.count, visibility, item);
                    }
                }
                Parameter::Constants { register, .. } | Parameter::Descriptor { register, .. } => {
                    add(*register, 1, visibility, item);
                }
            }
        }
        for (item, it) in (self.parameters.len()..).zip(&self.samplers) {
            add(it.register, 1, it.visibility, item);
        }
        all
    }

    /// Checks what Microsoft's compilers demand of the text of a root signature.
    pub fn check(&self) -> Result<()> {
        ensure!(
            names::ROOT_FLAGS.has_flags(self.flags),
            Invalid,
            "the root flags {:#x} are unknown",
            self.flags
        );
        for (parameter, _) in &self.parameters {
            let Parameter::Table(ranges) = parameter else { continue };
            ensure!(!ranges.is_empty(), Invalid, "a table has no range");
            for Range { register, flags, .. } in ranges {
                ensure!(
                    names::RANGE_FLAGS.has_flags(*flags),
                    Invalid,
                    "the flags of {register} are unknown"
                );
            }
        }
        for sampler in &self.samplers {
            check_sampler_codes(sampler)?;
        }
        self.check_rules(&vec![0; self.parameters.len() + self.samplers.len()])
    }

    /// `places` holds the byte at which each parameter, and then each sampler, is stated.
    pub(super) fn check_rules(&self, places: &[usize]) -> Result<()> {
        let parameters = self.parameters.iter().map(|(parameter, _)| check_parameter(parameter));
        for (result, &place) in
            parameters.chain(self.samplers.iter().map(check_sampler)).zip(places)
        {
            result.map_err(|error| error.at(place))?;
        }
        let mut bindings = self.bindings();
        bindings.sort_by_key(|bound| {
            (bound.register.class, bound.register.space, bound.register.index)
        });
        // For each visibility, the binding that reaches furthest so far.
        let mut furthest = [None::<&Bound>; Visibility::ALL.len()];
        for bound @ Bound { register, .. } in &bindings {
            if register.space >= FIRST_RESERVED_SPACE {
                return Err(
                    error!(Invalid, "space {} is reserved", register.space).at(places[bound.item])
                );
            }
            let overlaps = |other: &&&Bound| {
                other.is_in_space_of(*register)
                    && other.last >= register.index
                    && (bound.visibility == Visibility::All || other.is_seen_by(bound.visibility))
            };
            if let Some(other) = furthest.iter().flatten().find(overlaps) {
                return Err(error!(Invalid, "{register} is bound twice")
                    .at(places[bound.item.max(other.item)]));
            }
            furthest[bound.visibility as usize] = Some(bound);
        }
        Ok(())
    }

    /// Checks that it binds every resource of a shader, in a way that suits the resource. What a
    /// shader takes straight from a descriptor heap needs no binding.
    pub fn check_shader(&self, interface: &Interface) -> Result<()> {
        let (own, denied) = match interface.stage {
            Stage::Vertex => (Visibility::Vertex, names::deny::VERTEX),
            Stage::Hull => (Visibility::Hull, names::deny::HULL),
            Stage::Domain => (Visibility::Domain, names::deny::DOMAIN),
            Stage::Geometry => (Visibility::Geometry, names::deny::GEOMETRY),
            Stage::Pixel => (Visibility::Pixel, names::deny::PIXEL),
            Stage::Amplification => (Visibility::Amplification, names::deny::AMPLIFICATION),
            Stage::Mesh => (Visibility::Mesh, names::deny::MESH),
            _ => (Visibility::All, 0),
        };
        let bindings = self.bindings();
        for resource @ Resource { register, name, .. } in
            interface.resources.iter().filter(|it| !it.heap)
        {
            let last = resource
                .count
                .and_then(|count| last_of(register.index, count))
                .unwrap_or(register.index);
            let covers = |bound: &&Bound| {
                bound.is_in_space_of(*register)
                    && bound.register.index <= register.index
                    && last <= bound.last
                    && bound.is_seen_by(own)
            };
            let bound = if self.flags & denied == 0 { bindings.iter().find(covers) } else { None };
            let Some(bound) = bound else {
                bail!(
                    Invalid,
                    "the root signature does not bind {name} ({register}) for this stage"
                )
            };
            let is_in_root =
                matches!(self.parameters.get(bound.item), Some((Parameter::Descriptor { .. }, _)));
            let needs_table = resource.kind.has_texels();
            ensure!(
                !is_in_root || !needs_table,
                Invalid,
                "{name} ({register}) has texels, so it must be in a table"
            );
        }
        Ok(())
    }
}
