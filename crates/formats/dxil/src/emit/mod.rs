//! Writes the IR as a signed DXIL container.
//!
//! [`survey`] picks the shader model. One walk over the code then makes scalar instructions for the
//! lanes that are used, and notes what it meets. The metadata, the signatures, `PSV0` and `SFI0`
//! all come from that one description, because the validator compares them with one another.

mod arithmetic;
mod assembly;
mod buffers;
mod dependencies;
mod flags;
mod flow;
mod handles;
mod layouts;
mod mesh;
mod metadata;
mod objects;
mod pipeline_state;
mod rays;
mod signature;
mod survey;
mod texture;
mod varyings;
mod wave;

use crate::Encoder;
use crate::model::{Attribute, ValueId};
use assembly::{Assembly, VOID, type_of};
use dxshift_container::Tag;
use dxshift_interface::{Error, Model, Result, Side, ensure, error};
use dxshift_ir::{Denormals, Exits, Function, Inst, Lowering, Module, Op, Usage, Value};
use md5::{Digest, Md5};
use signature::Signature;

/// What DXIL lacks. A module must have been built or rewritten with it.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(
        Exits::Any,
        &[LegacyMul, LegacyMad, LegacyDot, HighestBit, HighestSignedBit, Parameter, SpecConstant],
        &[UDiv, URem, SDiv, SRem, Shl, UShr, SShr, FloatToSint, FloatToUint],
    )
};

/// The validator version that the output declares: the first that knows Shader Model 6.8.
const VALIDATOR: [u32; 2] = [1, 8];

/// What to write.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The module, lowered with [`LOWERING`].
    pub module: &'a Module,
    /// The shader model, from 6.0 to 6.8; by default the lowest that the module needs.
    pub model: Option<Model>,
}

/// Writes modules, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Writer {
    a: Assembly,
    encoder: Encoder,
    /// The scalar for each lane of each value of the current function.
    lanes: Vec<[ValueId; 4]>,
    /// The lanes of each value that something uses.
    used: Vec<u8>,
    usage: Vec<Usage>,
    flow: flow::Flow,
}

/// The state of writing one module.
struct Emit<'a> {
    w: &'a mut Writer,
    module: &'a Module,
    function: &'a Function,
    survey: survey::Survey,
    model: Model,
    signatures: [Signature; 3],
    /// For each resource, its number within its class.
    range_ids: Vec<u32>,
    /// The pointer to each object that has one yet.
    objects: Vec<ValueId>,
    /// For each access that reports its status, its struct.
    statuses: Vec<(Value, ValueId)>,
    /// Each declared resource, and the entry of the module's nodes that holds its symbol.
    symbols: Vec<(usize, usize)>,
    /// The resources that 64-bit atomics act on.
    wide_atomics: Vec<usize>,
    /// Shader flags that only the code itself shows.
    flags: flags::Flags,
}

/// The error for an operation that DXIL does not have.
fn unsupported(inst: &Inst) -> Error {
    error!(Unsupported, "DXIL has no {} on {}", inst.op.name(), inst.ty)
}

impl Writer {
    /// Gives the bytes of the container.
    pub fn write(&mut self, job: Job) -> Result<Vec<u8>> {
        let module = job.module;
        ensure!(
            module.captured.is_empty(),
            Options,
            "Direct3D takes stream output from the pipeline, not from the shader"
        );
        self.a.reset();
        module.find_usage(&mut self.usage);
        let survey = survey::survey(module, &self.usage)?;
        let model = job.model.unwrap_or(survey.model);
        ensure!(
            (Model::new(6, 0)..=Model::new(6, 8)).contains(&model),
            Options,
            "DXIL is written for models 6.0 to 6.8, not {model}"
        );
        ensure!(
            model >= survey.model,
            Unsupported,
            "{} needs Shader Model {}, not {model}",
            survey.reason,
            survey.model
        );
        let signatures = [Side::Input, Side::Output, Side::Patch]
            .map(|side| Signature::describe(module, side, &survey));
        let [inputs, outputs, patch] = signatures;
        let mut emit = Emit {
            w: self,
            module,
            function: &module.main,
            survey,
            model,
            signatures: [inputs?, outputs?, patch?],
            range_ids: handles::range_ids(&module.interface.resources),
            objects: vec![ValueId::NONE; module.objects.len()],
            statuses: Vec::new(),
            symbols: Vec::new(),
            wide_atomics: Vec::new(),
            flags: flags::Flags::empty(),
        };
        let main = emit.define("main", &module.main)?;
        let patch =
            module.patch.as_ref().map(|patch| emit.define("patch_constants", patch)).transpose()?;
        let (flags, dependencies) = (emit.shader_flags(), emit.dependencies());
        emit.metadata(main, patch, flags, &dependencies)?;
        Ok(emit.container(job, flags, &dependencies))
    }
}

impl<'a> Emit<'a> {
    fn define(&mut self, name: &str, function: &'a Function) -> Result<ValueId> {
        let a = &mut self.w.a;
        let preserves = self.module.denormals == Denormals::Preserve;
        let mode =
            preserves.then(|| Attribute::Text(a.text("fp32-denorm-mode"), a.text("preserve")));
        let includes_helpers = self.module.interface.execution.waves_include_helpers;
        let helpers = includes_helpers
            .then(|| Attribute::Text(a.text(crate::entry::HELPER_LANES), a.text("")));
        let attributes =
            mode.or(helpers).map_or(0, |_| a.attribute_list(mode.into_iter().chain(helpers)));
        let index = a.function(name, VOID, &[], attributes);
        self.function = function;
        self.w.a.module.functions[index].blocks = self.code()?;
        Ok(self.w.a.module.functions[index].value)
    }

    /// The scalar for one lane of a value. A constant is made at its first use.
    #[inline]
    fn lane(&mut self, value: Value, lane: usize) -> ValueId {
        match self.w.lanes[value.index()][lane & 3] {
            ValueId::NONE => self.constant_lane(value, lane & 3),
            known => known,
        }
    }

    #[inline(never)]
    fn constant_lane(&mut self, value: Value, lane: usize) -> ValueId {
        let (ty, a) = (type_of(self.function[value].ty.scalar()), &mut self.w.a);
        let constant = match self.function.lane_bits(value, lane) {
            Some(bits) => a.constant(ty, bits),
            None => a.undef(ty),
        };
        self.w.lanes[value.index()][lane] = constant;
        constant
    }

    /// The first `N` lanes of an operand, with `undef` of `ty` where it has none.
    fn padded<const N: usize>(&mut self, value: Value, ty: crate::model::TypeId) -> [ValueId; N] {
        let count = if value.is_some() { self.function[value].ty.lanes() } else { 0 };
        std::array::from_fn(
            |lane| if lane < count { self.lane(value, lane) } else { self.w.a.undef(ty) },
        )
    }

    /// Gives each used lane of `value` the scalar that `make` makes for it.
    #[inline]
    fn each_lane(&mut self, value: Value, mut make: impl FnMut(&mut Self, usize) -> ValueId) {
        for lane in dxshift_interface::lanes_of(self.w.used[value.index()]) {
            self.w.lanes[value.index()][lane] = make(self, lane);
        }
    }

    fn container(
        &mut self,
        job: Job,
        flags: flags::Flags,
        dependencies: &dependencies::Dependencies,
    ) -> Vec<u8> {
        let (stage, model) = (self.module.interface.stage, self.model);
        let program = |bitcode: &[u8]| {
            let version = (stage as u32) << 16 | u32::from(model.major << 4 | model.minor);
            let (size, magic) = (bitcode.len() as u32, u32::from_le_bytes(*b"DXIL"));
            [
                [version, 6 + size / 4, magic, 0x100 | u32::from(model.minor), 16, size]
                    .map(u32::to_le_bytes)
                    .as_flattened(),
                bitcode,
            ]
            .concat()
        };

        let bitcode = self.w.encoder.encode(&self.w.a.module);
        let (code, hash) = (program(bitcode), [&[0; 4][..], &Md5::digest(bitcode)].concat());
        self.add_layouts();
        let statistics = program(self.w.encoder.encode_declarations(&self.w.a.module));
        let [inputs, outputs, patch] =
            [Side::Input, Side::Output, Side::Patch].map(|side| self.signature_part(side));
        let (features, state) =
            (flags.features().0.to_le_bytes(), self.pipeline_state(dependencies));
        let has_patch = !self.signatures[Side::Patch as usize].elements.is_empty();
        let parts = [
            (b"SFI0", Some(&features[..])),
            (b"ISG1", Some(&inputs)),
            (b"OSG1", Some(&outputs)),
            (b"PSG1", has_patch.then_some(&patch)),
            (b"PSV0", Some(&state)),
            (b"RTS0", Some(&job.module.root_signature[..]).filter(|part| !part.is_empty())),
            (b"STAT", Some(&statistics)),
            (b"HASH", Some(&hash)),
            (b"DXIL", Some(&code)),
        ];
        dxshift_container::assemble(
            &parts
                .into_iter()
                .filter_map(|(tag, data)| Some((Tag(*tag), data?)))
                .collect::<Vec<_>>(),
        )
    }
}
