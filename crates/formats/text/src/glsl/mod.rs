//! GLSL for OpenGL, OpenGL ES and Vulkan.

mod access;
mod binding_points;
mod builtins;
mod entry;
mod language;
mod resources;
mod spelling;
mod texture;
mod varyings;
mod version;
mod vocabulary;
mod wave;

use version::Feature;
pub use version::Version;
pub(crate) use vocabulary::VOCABULARY;

use crate::pieces::put;
use crate::{Job, Printer};
use dxshift_interface::{
    BufferView, Name, Placements, Register, Result, Side, Slot, Stage, ensure,
};
use dxshift_ir::{Exits, Lowering, Op};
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
    binding_points: binding_points::BindingPoints,
    /// The resources that have a view.
    viewed: foldhash::HashSet<usize>,
    /// The slot of each register that has one, with its sampler if it is combined.
    slots: HashMap<(Register, Option<Register>), Slot>,
    /// The name of each located varying that has been declared, by id.
    varyings: Vec<Option<Name>>,
    /// Whether a `Discard` only sets a variable, which is tested at the end.
    defers_discard: bool,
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
        // An id has two bits for its side.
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
    let preamble = p.preamble();
    *placements = std::mem::take(&mut p.language.placements);
    if p.is_vulkan() {
        placements.specialization.clone_from(&job.module.specialization);
    }
    p.finish(&preamble, bytes)
}

/// glslang's name for a stage.
fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Pixel => "frag",
        Stage::Vertex => "vert",
        Stage::Geometry => "geom",
        Stage::Hull => "tesc",
        Stage::Domain => "tese",
        Stage::Compute => "comp",
        _ => "",
    }
}

impl Emit<'_> {
    /// The first lines. They are written last, when the extensions are known.
    fn preamble(&mut self) -> String {
        let version = self.language.version;
        let start = self.out.len();
        put!(self, "#version ", version.number(), if version.is_es() { " es\n" } else { "\n" });
        put!(self, "// -S ", stage_name(self.stage()));
        put!(self, if self.is_vulkan() { " --target-env vulkan1.3\n" } else { "\n" });
        for extension in std::mem::take(&mut self.language.extensions) {
            put!(self, "#extension ", extension, " : require\n");
        }
        if version.is_es() {
            put!(self, "precision highp float;\nprecision highp int;\n");
        }
        put!(self, "\n");
        self.out.split_off(start)
    }

    fn stage(&self) -> Stage {
        self.module.interface.stage
    }

    fn is_vulkan(&self) -> bool {
        self.language.version == Version::Vulkan
    }

    fn has(&self, feature: Feature) -> bool {
        feature.is_in(self.language.version)
    }

    /// Asks for the extensions that add a feature to the version, or refuses the module.
    fn need(&mut self, feature: Feature) {
        let version = self.language.version;
        // Vulkan can demote, but only through the extension.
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
