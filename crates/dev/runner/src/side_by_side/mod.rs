//! Runs two translations of one compute, pixel or vertex shader on the same seeded constants,
//! buffers, textures and inputs, and compares all that they write.
//!
//! ```no_run
//! use dxshift_runner::Vulkan;
//! use dxshift_runner::side_by_side::{Subject, compare};
//!
//! let theirs = std::fs::read("fxc.dxbc")?;
//! let ours = std::fs::read("ours.dxbc")?;
//! let options = Default::default();
//! let subjects = [Subject::of(&theirs, &options)?, Subject::of(&ours, &options)?];
//! println!("{}", compare(&mut Vulkan::new(false)?, &subjects, 0..3)?);
//! # anyhow::Ok(())
//! ```
//!
//! Resources meet by register and varyings by semantic. Seeded numbers can make a shader run for
//! very long, so callers use a process of its own with a time limit, and `LP_NUM_THREADS=1` to fix
//! the order of groups.

mod feeder;
mod seeds;
mod timing;
mod trial;

pub use timing::time_picture;

use crate::{Backend, Cpu, Shader};
use anyhow::{Result, ensure};
use dxshift::{Capture, Feature, Format, Interface, Options, Output, Register, Stage};
use seeds::Seed;
use std::collections::BTreeMap;
use std::fmt;
use trial::{Setting, Written};

/// How far floats may be apart, relative to the larger one, because fusing and reordering round
/// differently.
const TOLERANCE: f32 = 1e-3;
/// Sums that cancel lose their relative precision, so floats count as at least this large.
const FLOOR: f32 = 0.05;

/// Where results differ, the reference runs again with its floats moved by these shares. The last
/// is for halves.
const NUDGES: [f32; 7] = [1e-6, -1e-6, 1e-5, -1e-5, 1e-4, -1e-4, 2e-3];

/// Against a device, the CPU is the one that runs again: this often, with a device's errors as
/// well.
const ROUGH_RUNS: usize = 240;

// The places of the two sides in each pair.
const REFERENCE: usize = 0;
const CANDIDATE: usize = 1;

type Translate<'a> = dyn Fn(&[Capture]) -> Result<Output> + 'a;

/// One of the two translations.
pub struct Subject<'a> {
    /// What it shows outside.
    pub interface: Interface,
    /// Gives its SPIR-V, in which these outputs of a vertex shader are captured.
    pub translate: Box<Translate<'a>>,
}

impl<'a> Subject<'a> {
    /// dxshift's SPIR-V for any input that it reads.
    pub fn of(input: &'a [u8], options: &'a Options) -> Result<Self> {
        let translate = move |captures: &[Capture]| {
            let mut options = options.clone();
            options.bindings.stream_output.entries = captures.to_vec();
            Ok(dxshift::translate(input, Format::Spirv, &options)?)
        };
        Ok(Self {
            interface: dxshift::reflect(input, options)?.interface,
            translate: Box::new(translate),
        })
    }

    /// The SPIR-V that dxil-spirv makes under `tools/peers` for a compute or pixel shader with this
    /// interface.
    pub fn foreign(interface: Interface, spirv: &[u8]) -> Result<Self> {
        let output = crate::foreign::place(&interface, spirv)?;
        Ok(Self { interface, translate: Box::new(move |_| Ok(output.clone())) })
    }
}

/// How the two translations compare. All counts are of 32-bit words.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Words that either of them changed. If there are none, the comparison shows nothing.
    pub written: usize,
    /// Floats that differ within the tolerance.
    pub rounded: usize,
    /// Words that differ by no more than one side does from itself when it runs again on barely
    /// changed floats.
    pub unstable: usize,
    /// Words that differ.
    pub different: usize,
    /// Where the first of those is, and its two values.
    pub first_difference: Option<String>,
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { written, rounded, unstable, different, first_difference } = self;
        write!(
            formatter,
            "{different} of {written} written words differ \
             ({rounded} by rounding, {unstable} unstable)"
        )?;
        if let Some(first) = first_difference {
            write!(formatter, "; {first}")?;
        }
        Ok(())
    }
}

/// The distance between two words, if they are floats. Without a type, that is told by a size that
/// is usual for floats.
fn distance(words: [u32; 2], is_float: Option<bool>) -> Option<f32> {
    let [a, b] = words.map(f32::from_bits);
    let looks_float = |it: f32| it == 0.0 || (1e-12..1e20).contains(&it.abs());
    let are_nan = a.is_nan() && b.is_nan() && is_float != Some(false);
    if are_nan {
        Some(0.0)
    } else {
        Some((a - b).abs())
            .filter(|it| it.is_finite() && is_float.unwrap_or(looks_float(a) && looks_float(b)))
    }
}

impl Comparison {
    /// Compares one resource or output. `again` holds the further runs of one `side`.
    fn add(
        &mut self,
        place: &str,
        reference: &Written,
        candidate: &[u32],
        side: usize,
        again: &[&[u32]],
    ) {
        let Written { lanes, mask, .. } = *reference;
        for at in (0..reference.after.len()).filter(|at| mask >> (at % lanes) & 1 != 0) {
            let words = [reference.after[at], candidate[at]];
            if words != [reference.before[at]; 2] {
                self.written += 1;
            }
            if words[0] == words[1] {
                continue;
            }
            let is_float = seeds::is_float(&reference.declared, at as u32);
            let apart = distance(words, is_float);
            let size = f32::from_bits(words[0]).abs().max(FLOOR);
            let moves_as_far = |again: &&[u32]| {
                again[at] != words[side]
                    && match (distance([words[side], again[at]], is_float), apart) {
                        (Some(moved), Some(apart)) => 2.0 * moved >= apart,
                        (moved, _) => moved.is_none(),
                    }
            };
            if apart.is_some_and(|apart| apart <= TOLERANCE * size) {
                self.rounded += 1;
            } else if again.iter().any(moves_as_far) {
                self.unstable += 1;
            } else {
                let [expected, found] =
                    words.map(|word| format!("{word:#x} ({:e})", f32::from_bits(word)));
                self.first_difference.get_or_insert_with(|| {
                    format!("{place}, word {at}: {found} is not {expected}")
                });
                self.different += 1;
            }
        }
    }
}

/// Whether [`compare`] can run a shader.
pub fn can_run(interface: &Interface) -> bool {
    let has_heap =
        interface.resources.iter().any(|it| it.heap || it.register.space == Register::HEAP_SPACE);
    matches!(interface.stage, Stage::Compute | Stage::Pixel | Stage::Vertex)
        && !has_heap
        && !interface.features.contains(Feature::TiledResources)
}

/// Each 32-bit output that a vertex shader writes.
fn captures(interface: &Interface) -> Vec<Capture> {
    let written = interface
        .outputs
        .iter()
        .filter(|it| interface.stage == Stage::Vertex && it.used & it.mask != 0);
    let capture = |output: &dxshift::Varying| {
        let lanes = ((output.used & output.mask) >> output.first_lane()).ilog2() as u8 + 1;
        Capture {
            semantic: Some(output.semantic.clone()),
            index: output.index,
            lanes,
            ..Capture::default()
        }
    };
    written.filter(|it| dxshift_ir::Scalar::from(it.component).bits() == 32).map(capture).collect()
}

/// Runs a reference and a candidate once for each seed. Three seeds in a row cover the three kinds
/// of content.
pub fn compare(
    backend: &mut dyn Backend,
    subjects: &[Subject; 2],
    seeds: std::ops::Range<u64>,
) -> Result<Comparison> {
    compare_across(backend, None, subjects, seeds)
}

/// The same for a candidate from [`Cpu::load`].
pub fn compare_with_cpu(
    device: &mut dyn Backend,
    subjects: &[Subject; 2],
    seeds: std::ops::Range<u64>,
) -> Result<Comparison> {
    compare_across(device, Some(Cpu::default()), subjects, seeds)
}

fn compare_across(
    backend: &mut dyn Backend,
    mut cpu: Option<Cpu>,
    subjects: &[Subject; 2],
    seeds: std::ops::Range<u64>,
) -> Result<Comparison> {
    let reference = &subjects[0].interface;
    ensure!(
        can_run(reference),
        "only compute, pixel and vertex shaders without descriptor heaps or tiled resources \
         can be compared"
    );
    let captures = &captures(reference);
    let shader = |it: &Subject| {
        anyhow::Ok(Shader { interface: it.interface.clone(), output: (it.translate)(captures)? })
    };
    let shaders = [shader(&subjects[0])?, shader(&subjects[1])?];
    let mut comparison = Comparison::default();
    let placements = shaders.iter().flat_map(|shader| &shader.output.placements.descriptors);
    let narrow: &Vec<_> =
        &placements.filter(|at| at.format.is_some()).map(|at| at.register).collect();
    let has_halves = [Feature::Native16Bit, Feature::MinimumPrecision]
        .into_iter()
        .any(|it| reference.features.contains(it));
    // Direct3D lets a device approximate the level of detail, and lavapipe does; it is exact where
    // the nearest level changes.
    let blends_levels = cpu.is_none();
    let moved = if cpu.is_some() { CANDIDATE } else { REFERENCE };
    // Small integers would be denormals to it, and Vulkan leaves open what is sampled at the
    // infinities that follow.
    let has_only_floats = cpu.is_some() && Cpu::has_only_float_constants(&shaders[CANDIDATE])?;
    for seed in seeds.map(|seed| if has_only_floats && seed % 3 == 1 { 3 * seed } else { seed }) {
        let mut run = |side: usize, shader: &Shader, nudge| {
            let backend: &mut dyn Backend = match &mut cpu {
                Some(cpu) if side == CANDIDATE => cpu,
                _ => &mut *backend,
            };
            trial::run(
                backend,
                shader,
                &Setting {
                    seed: Seed { number: seed, nudge },
                    reference,
                    narrow,
                    captures,
                    blends_levels,
                    picture: None,
                },
            )
        };
        let expected = run(REFERENCE, &shaders[REFERENCE], 0.0)?;
        let found = run(CANDIDATE, &shaders[CANDIDATE], 0.0)?;
        let mut again = Vec::new();
        let nudges = if has_halves { &NUDGES[..] } else { &NUDGES[..NUDGES.len() - 1] };
        let most_runs = if moved == CANDIDATE { ROUGH_RUNS } else { nudges.len() };
        let mut nudges = nudges.iter().cycle().take(most_runs);
        comparison = loop {
            let mut next = comparison.clone();
            for (name, written) in &expected {
                let candidate = found.get(name).map_or(&written.before, |it| &it.after);
                let again: Vec<_> =
                    again.iter().map(|run: &BTreeMap<_, Written>| &run[name].after[..]).collect();
                next.add(&format!("seed {seed}, {name}"), written, candidate, moved, &again);
            }
            // Further runs can only excuse differences, so they end when this seed has none left.
            if next.different <= comparison.different {
                break next;
            }
            let Some(&nudge) = nudges.next() else { break next };
            let rough = if moved == CANDIDATE {
                Some(Cpu::roughen(&shaders[CANDIDATE], (seed, again.len()))?)
            } else {
                None
            };
            again.push(run(moved, rough.as_ref().unwrap_or(&shaders[REFERENCE]), nudge)?);
        };
        for (name, written) in
            found.iter().filter(|(name, it)| !expected.contains_key(*name) && it.after != it.before)
        {
            comparison
                .first_difference
                .get_or_insert_with(|| format!("seed {seed}: only the candidate writes {name}"));
            comparison.different +=
                written.after.iter().zip(&written.before).filter(|(a, b)| a != b).count();
        }
    }
    Ok(comparison)
}
