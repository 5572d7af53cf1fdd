//! GLSL for OpenGL, OpenGL ES and Vulkan.

mod access;
mod entry;
mod resources;
mod texture;
mod varyings;
mod version;

pub(crate) use version::Feature;
pub use version::Version;

use crate::pieces::{put, put_line};
use crate::{Job, Language, Printer};
use dxshift_interface::{BufferView, Name, Placements, Result, Side, Stage, ensure};
use dxshift_ir::{Exits, Inst, Lowering, Op, Value};
use foldhash::HashMap;

/// What GLSL lacks.
pub const LOWERING: Lowering = {
    use Op::*;
    let operations = &[
        LeadingBit,
        LeadingSignedBit,
        UExtractBits,
        SExtractBits,
        InsertBits,
        Msad,
        Parameter,
        SamplePosition,
        LoadBuffer,
        StoreBuffer,
        AtomicBuffer,
        WaveMatch,
        WaveMultiPrefix,
    ];
    let guards = &[
        Sin,
        Cos,
        Fract,
        UDiv,
        URem,
        SDiv,
        SRem,
        Shl,
        UShr,
        SShr,
        FloatToSint,
        FloatToUint,
        PackHalf,
        TextureSize,
        WaveElect,
        WaveAny,
        WaveAll,
        WaveBallot,
        WaveAllEqual,
        WaveReadFirst,
        WaveReduce,
        WavePrefix,
    ];
    Lowering::new(Exits::Innermost, operations, guards)
};

#[derive(Default)]
pub(crate) struct Glsl {
    version: Version,
    extensions: Vec<&'static str>,
    placements: Placements,
    /// The name of each view of a resource that has been declared.
    views: HashMap<(usize, resources::View), Name>,
    /// OpenGL's binding points that are taken, each with its kind.
    taken: foldhash::HashSet<(u8, u32)>,
    /// For each kind and first spare point, where the search for a free one goes on.
    searched: HashMap<(u8, u32), u32>,
    /// The resources that have a view.
    viewed: foldhash::HashSet<usize>,
    /// The slot of each register that has one, with its sampler if it is combined.
    slots: HashMap<
        (dxshift_interface::Register, Option<dxshift_interface::Register>),
        dxshift_interface::Slot,
    >,
    /// The name of each located varying that has been declared, by id.
    varyings: Vec<Option<Name>>,
}

type Emit<'a> = Printer<'a, Glsl>;

/// Replaces `bytes` with the GLSL of a module that was built with [`LOWERING`], and `placements`
/// with where everything is in it.
///
/// # Errors
/// If the module uses something that the version lacks.
pub fn write(
    job: Job,
    version: Version,
    bytes: &mut Vec<u8>,
    placements: &mut Placements,
) -> Result<()> {
    let bindings = job.bindings;
    let is_plain = bindings.push_constants.is_empty() && bindings.buffers == BufferView::Storage;
    ensure!(
        is_plain,
        Unsupported,
        "push constants and buffers as texels cannot be written as GLSL"
    );
    let longest =
        Side::ALL.iter().map(|&side| job.module.interface.signature(side).len()).max().unwrap_or(0);
    let language = Glsl {
        version,
        placements: std::mem::take(placements),
        varyings: vec![None; 4 * longest],
        ..Glsl::default()
    };
    let mut p = Printer::new(language, job);
    p.declare(|p| {
        p.declare_stage();
        p.declare_buffers();
        p.declare_objects();
    });
    p.entry_point();
    let stage =
        ["frag", "vert", "geom", "tesc", "tese", "comp"].get(p.stage() as usize).unwrap_or(&"");
    let (profile, target) = (
        if version.is_es() { " es" } else { "" },
        if p.is_vulkan() { " --target-env vulkan1.3" } else { "" },
    );
    let start = p.out.len();
    put!(&mut p, "#version ", version.number(), profile, "\n// -S ", *stage, target, "\n");
    let mut preamble = p.out.split_off(start);
    preamble.extend(
        p.language.extensions.iter().flat_map(|name| ["#extension ", name, " : require\n"]),
    );
    preamble +=
        if version.is_es() { "precision highp float;\nprecision highp int;\n\n" } else { "\n" };
    *placements = std::mem::take(&mut p.language.placements);
    if p.is_vulkan() {
        placements.specialization.clone_from(&job.module.specialization);
    }
    p.finish(&preamble, bytes)
}

impl Emit<'_> {
    fn stage(&self) -> Stage {
        self.module.interface.stage
    }

    fn is_vulkan(&self) -> bool {
        self.language.version == Version::Vulkan
    }

    fn has(&self, feature: Feature) -> bool {
        feature.is_in(self.language.version)
    }

    fn need(&mut self, feature: Feature) {
        let version = self.language.version;
        if feature.is_in(version) && feature != Feature::Demote {
            return;
        }
        if version.is_es() || feature.extensions().next().is_none() {
            return self.lack(format_args!("in version {}, {}", version.number(), feature.name()));
        }
        for extension in feature.extensions() {
            if !self.language.extensions.contains(&extension) {
                self.language.extensions.push(extension);
            }
        }
    }
}

impl Language for Glsl {
    const IS_GLSL: bool = true;

    fn access(p: &mut Emit, value: Value, inst: &Inst) {
        p.access(value, inst);
    }

    fn statement(p: &mut Emit, value: Value, inst: &Inst) -> bool {
        p.effect(value, inst)
    }

    fn is_statement(inst: &Inst) -> bool {
        inst.flags().contains(dxshift_ir::Flags::SPARSE)
    }

    fn leave(p: &mut Emit, is_last: bool) {
        if p.defers_discard {
            put_line!(p, "if (is_discarded) discard;");
        }
        if !is_last {
            put_line!(p, "return;");
        }
    }

    fn need(p: &mut Emit, feature: Feature) {
        p.need(feature);
    }

    fn has(p: &Emit, feature: Feature) -> bool {
        p.has(feature)
    }
}
