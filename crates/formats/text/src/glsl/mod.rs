//! GLSL for OpenGL, OpenGL ES and Vulkan.

mod access;
mod binding_points;
mod builtins;
mod entry;
mod idioms;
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

use crate::names::Identifier;
use crate::pieces::put;
use crate::{Job, Printer, Writer};
use dxshift_interface::{
    BufferView, Interface, Placements, Register, Result, Side, Slot, Stage, ensure,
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
    /// What the version has without extensions.
    features: version::Features,
    extensions: Vec<&'static str>,
    placements: Placements,
    /// For each resource, the first view that has been declared, with its name.
    first_views: Vec<Option<(resources::View, Identifier)>>,
    /// The name of each further view. Few resources have any.
    further_views: HashMap<(usize, resources::View), Identifier>,
    binding_points: binding_points::BindingPoints,
    /// The slot of each register that has one, with its sampler if it is combined.
    slots: HashMap<(Register, Option<Register>), Slot>,
    /// Each located varying that has been declared, by id.
    varyings: Vec<Option<varyings::Located>>,
    /// Whether a `Discard` only sets a variable, which is tested at the end.
    defers_discard: bool,
}

type Emit<'a> = Printer<'a, Glsl>;

impl Glsl {
    /// Forgets the last module, and keeps the allocations.
    fn reset(&mut self, version: Version, interface: &Interface) {
        self.version = version;
        self.features = version::Features::of(version);
        self.extensions.clear();
        self.first_views.clear();
        self.first_views.resize(interface.resources.len(), None);
        self.further_views.clear();
        self.binding_points.clear();
        self.slots.clear();
        let longest = interface.inputs.len().max(interface.outputs.len());
        let longest = longest.max(interface.signature(Side::Patch).len());
        self.varyings.clear();
        // An id has two bits for its side.
        self.varyings.resize(4 * longest, None);
        self.defers_discard = false;
    }
}

impl Writer {
    /// Replaces `bytes` with the GLSL of a module that was built with [`LOWERING`], and
    /// `placements` with where everything is in it.
    ///
    /// # Errors
    /// If the module uses something that the version lacks.
    pub fn write_glsl(
        &mut self,
        job: Job,
        version: Version,
        bytes: &mut Vec<u8>,
        placements: &mut Placements,
    ) -> Result<()> {
        let bindings = job.bindings;
        let is_plain =
            bindings.push_constants.is_empty() && bindings.buffers == BufferView::Storage;
        ensure!(
            is_plain,
            Unsupported,
            "push constants and buffers as texels cannot be written as GLSL"
        );
        let interface = &job.module.interface;
        placements.varyings.reserve(interface.inputs.len() + interface.outputs.len());
        placements.descriptors.reserve(interface.resources.len());
        if version == Version::Vulkan {
            placements.specialization.clone_from(&job.module.specialization);
        }
        let mut language = std::mem::take(&mut self.glsl);
        language.reset(version, interface);
        language.placements = std::mem::take(placements);

        let mut p = Printer::new(language, job, &mut self.allocations);
        p.declare(|p| {
            p.declare_stage();
            p.declare_buffers();
            p.declare_objects();
        });
        p.entry_point();
        let result = p.finish(Emit::preamble, bytes, &mut self.allocations);
        *placements = std::mem::take(&mut p.language.placements);
        self.glsl = p.language;
        result
    }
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
    fn preamble(&mut self) {
        let version = self.language.version;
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
    }

    fn stage(&self) -> Stage {
        self.module.interface.stage
    }

    fn is_vulkan(&self) -> bool {
        self.language.version == Version::Vulkan
    }

    fn has(&self, feature: Feature) -> bool {
        self.language.features.contains(feature)
    }

    /// Asks for the extensions that add a feature to the version, or refuses the module.
    #[inline]
    fn need(&mut self, feature: Feature) {
        // Vulkan can demote, but only through the extension.
        if !self.has(feature) || feature == Feature::Demote {
            self.need_extensions(feature);
        }
    }

    #[inline(never)]
    fn need_extensions(&mut self, feature: Feature) {
        let version = self.language.version;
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
