//! Writes the IR as SPIR-V for Vulkan.
//!
//! One walk over the code appends to one buffer for each section of the module. Types, constants
//! and variables are declared when they are first used, so nothing unused is written.
//!
//! The layers, from the bottom:
//!
//! - `sections` holds the words, and `types` and `images` declare each type and constant once.
//! - `descriptors`, `varyings` and `objects` declare the variables.
//! - `code` walks a function, and hands each instruction to the file for its kind.
//! - `entry` writes the entry point and its execution modes around that.
//! - `requirements` reads a finished module, and tells what a device needs to run it.
//!
//! The invariant: whatever writes an instruction also declares its capability, so a module asks for
//! exactly what it uses. No id is 0, so 0 stands for "none" in every table of ids.

mod arithmetic;
mod buffers;
mod builtins;
mod code;
mod descriptors;
mod entry;
mod flow;
mod halves;
mod images;
mod indexing;
mod mesh;
mod objects;
mod position;
mod products;
mod push_constants;
mod rays;
mod requirements;
mod sections;
mod special_floats;
mod texture;
mod types;
mod varyings;
mod wave;

pub use requirements::Requirements;

use dxshift_interface::{Bindings, Guarantees, Placements, Register, Result, coded_enum};
use dxshift_ir::{Denormals, Exits, Function, Lowering, Module, Op, Usage};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What SPIR-V lacks. A module must have been built or rewritten with it.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(
        Exits::ThroughSwitches,
        &[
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
        ],
        &[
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
            TextureSize,
            WaveElect,
            WaveAny,
            WaveAll,
            WaveBallot,
            WaveAllEqual,
            WaveReadFirst,
            WaveReduce,
            WavePrefix,
        ],
    )
    .finding_duplicates()
};

coded_enum! {
    /// A version of Vulkan. It decides the version of SPIR-V, and which features need an extension.
    ///
    /// The versions are a scale: a later one compares as greater.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum Vulkan {
        /// SPIR-V 1.0.
        V1_0 = 0, "1.0";
        /// SPIR-V 1.3.
        V1_1 = 1, "1.1";
        /// SPIR-V 1.5.
        V1_2 = 2, "1.2";
        /// SPIR-V 1.6.
        #[default]
        V1_3 = 3, "1.3";
        /// SPIR-V 1.6.
        V1_4 = 4, "1.4";
    }
}

/// Choices that only SPIR-V has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Options {
    /// The version of Vulkan to write for.
    pub vulkan: Vulkan,
    /// Whether to declare what happens to denormals. Only some devices accept that.
    pub denormal_control: bool,
    /// What to declare instead for 16, 32 and 64 bits, whatever `denormal_control` says.
    pub denormals: [Option<Denormals>; 3],
    /// The name of the entry point, if not `main`.
    pub entry_name: Option<String>,
    /// Whether a discarded pixel ends at once, for devices that cannot keep it as a helper.
    /// Derivatives that follow are then undefined in its neighbours.
    pub discard_terminates: bool,
    /// Whether the device lets domain and geometry shaders give points their size. If that is not
    /// known, only a geometry shader that makes points does.
    pub late_point_size: Option<bool>,
    /// Whether counters are OpenGL's atomic counters, and the byte offset of each whose offset is
    /// not 0.
    pub atomic_counters: Option<BTreeMap<Register, u32>>,
    /// Whether a pixel's position counts from the lower left corner, which only OpenGL allows.
    pub lower_left_origin: bool,
}

/// What to write.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The module, lowered with [`LOWERING`].
    pub module: &'a Module,
    /// Choices that only SPIR-V has.
    pub options: &'a Options,
    /// Where resources and varyings go.
    pub bindings: &'a Bindings,
    /// Whether to name variables.
    pub names: bool,
    /// What the driver does by itself. The module must have been built with the same.
    pub guarantees: Guarantees,
    /// Whether wave code asks for maximal reconvergence and full quads.
    pub reconverges: bool,
}

/// Writes modules, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Writer {
    out: sections::Sections,
    /// The id of each value of the current function, or 0. For an open construct, its depth.
    ids: Vec<u32>,
    usage: Vec<Usage>,
    /// For each value of the current function, whether the position depends on it; or nothing.
    feeds_position: Vec<bool>,
    flow: flow::Flow,
    descriptors: descriptors::Descriptors,
    varyings: varyings::Varyings,
    objects: Vec<objects::ObjectVariable>,
}

/// The state of writing one module. It borrows the tables of the [`Writer`].
struct Emit<'a> {
    out: &'a mut sections::Sections,
    ids: &'a mut Vec<u32>,
    usage: &'a [Usage],
    feeds_position: &'a mut Vec<bool>,
    flow: &'a mut flow::Flow,
    descriptors: &'a mut descriptors::Descriptors,
    varyings: &'a mut varyings::Varyings,
    objects: &'a mut [objects::ObjectVariable],
    job: Job<'a>,
    module: &'a Module,
    function: &'a Function,
    placements: &'a mut Placements,
    /// Whether a barrier orders accesses to buffers and textures.
    has_resource_barrier: bool,
    /// Whether the driver must be told to keep NaN, infinity and the sign of zero.
    needs_special_floats: bool,
    /// The variable for a point size that the shader itself does not write, or 0.
    point_size: u32,
    quads: wave::Quads,
    zero_test: products::ZeroTest,
}

impl Writer {
    /// Replaces `bytes` with the module's SPIR-V, and `placements` with where everything is in it.
    pub fn write(
        &mut self,
        job: Job,
        bytes: &mut Vec<u8>,
        placements: &mut Placements,
    ) -> Result<()> {
        let module = job.module;
        self.out.reset(job.options.vulkan);
        module.find_usage(&mut self.usage);
        self.descriptors.reset(module);
        self.varyings.reset(module);
        self.objects.clear();
        self.objects.resize(module.objects.len(), objects::ObjectVariable::default());
        placements.clear();
        placements.specialization.extend_from_slice(&module.specialization);

        let mut emit = Emit {
            out: &mut self.out,
            ids: &mut self.ids,
            usage: &self.usage,
            feeds_position: &mut self.feeds_position,
            flow: &mut self.flow,
            descriptors: &mut self.descriptors,
            varyings: &mut self.varyings,
            objects: &mut self.objects,
            job,
            module,
            function: &module.main,
            placements,
            has_resource_barrier: false,
            needs_special_floats: !module.properties.has_loose_floats,
            point_size: 0,
            quads: wave::Quads::Unused,
            zero_test: products::ZeroTest::default(),
        };
        let (model, main) = emit.entry_point()?;
        self.out.finish(model, main, job.options.entry_name.as_deref().unwrap_or("main"), bytes)
    }
}
