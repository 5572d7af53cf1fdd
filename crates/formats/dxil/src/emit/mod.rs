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
mod narrowing;
mod objects;
mod pipeline_state;
mod rays;
mod signature;
mod survey;
mod texture;
mod varyings;
mod vectors;
mod wave;

use crate::model::{Attribute, TypeId, ValueId};
use crate::{Encoder, program};
use assembly::{Assembly, VOID, type_of};
use dxshift_container::Tag;
use dxshift_interface::{Error, Model, Result, Side, ensure, error};
use dxshift_ir::{Denormals, Exits, Function, Inst, Lowering, Module, Op, Usage, Value};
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
    out: Assembly,
    encoder: Encoder,
    /// The scalar for each lane of each value of the current function.
    lanes: Vec<[ValueId; 4]>,
    /// The lanes of each value that something uses.
    used: Vec<u8>,
    usage: Vec<Usage>,
    flow: flow::Flow,
}

/// The state of writing one module. It borrows the tables of the [`Writer`].
struct Emit<'a> {
    out: &'a mut Assembly,
    encoder: &'a mut Encoder,
    lanes: &'a mut Vec<[ValueId; 4]>,
    used: &'a mut Vec<u8>,
    usage: &'a [Usage],
    flow: &'a mut flow::Flow,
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
    /// The integer sums and products of the current function that have minimum precision.
    short_integers: Vec<ValueId>,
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
        self.out.reset();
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
            out: &mut self.out,
            encoder: &mut self.encoder,
            lanes: &mut self.lanes,
            used: &mut self.used,
            usage: &self.usage,
            flow: &mut self.flow,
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
            short_integers: Vec::new(),
            flags: flags::Flags::empty(),
        };
        let main = emit.define("main", &module.main)?;
        let patch =
            module.patch.as_ref().map(|patch| emit.define("patch_constants", patch)).transpose()?;
        let flags = emit.shader_flags();
        let dependencies = emit.dependencies();
        emit.metadata(main, patch, flags, &dependencies)?;
        Ok(emit.container(flags, &dependencies))
    }
}

impl<'a> Emit<'a> {
    fn define(&mut self, name: &str, function: &'a Function) -> Result<ValueId> {
        let out = &mut *self.out;
        let mut attributes = Vec::new();
        if self.module.denormals == Denormals::Preserve {
            attributes.push(Attribute::Text(out.text("fp32-denorm-mode"), out.text("preserve")));
        }
        if self.module.interface.execution.waves_include_helpers {
            attributes.push(Attribute::Text(out.text(crate::entry::HELPER_LANES), out.text("")));
        }
        let list = if attributes.is_empty() { 0 } else { out.attribute_list(attributes) };
        let index = out.function(name, VOID, &[], list);
        self.function = function;
        self.out.module.functions[index].blocks = self.code()?;
        Ok(self.out.module.functions[index].value)
    }

    /// The scalar for one lane of a value. A constant is made at its first use.
    #[inline]
    fn lane(&mut self, value: Value, lane: usize) -> ValueId {
        // The mask spares a bounds check.
        match self.lanes[value.index()][lane & 3] {
            ValueId::NONE => self.constant_lane(value, lane & 3),
            known => known,
        }
    }

    #[inline(never)]
    fn constant_lane(&mut self, value: Value, lane: usize) -> ValueId {
        let ty = type_of(self.function[value].ty.scalar());
        let out = &mut *self.out;
        let constant = match self.function.lane_bits(value, lane) {
            Some(bits) => out.constant(ty, bits),
            None => out.undef(ty),
        };
        self.lanes[value.index()][lane] = constant;
        constant
    }

    /// A scalar integer operand, which is 0 if it is absent.
    fn lane_or_zero(&mut self, value: Value) -> ValueId {
        if value.is_some() { self.lane(value, 0) } else { self.out.int(0) }
    }

    /// The first `N` lanes of an operand, with `undef` of `ty` where it has none.
    fn padded<const N: usize>(&mut self, value: Value, ty: TypeId) -> [ValueId; N] {
        let count = if value.is_some() { self.function[value].ty.lanes() } else { 0 };
        std::array::from_fn(
            |lane| if lane < count { self.lane(value, lane) } else { self.out.undef(ty) },
        )
    }

    /// Gives each used lane of `value` the scalar that `make` makes for it.
    #[inline]
    fn each_lane(&mut self, value: Value, mut make: impl FnMut(&mut Self, usize) -> ValueId) {
        for lane in dxshift_interface::lanes_of(self.used[value.index()]) {
            self.lanes[value.index()][lane] = make(self, lane);
        }
    }

    fn container(
        &mut self,
        flags: flags::Flags,
        dependencies: &dependencies::Dependencies,
    ) -> Vec<u8> {
        let stage = self.module.interface.stage;
        let bitcode = self.encoder.encode(&self.out.module);
        let code = program::part(stage, self.model, bitcode);
        // The digest follows a word of flags, none of which is set.
        let hash = [&[0; 4][..], &dxshift_container::md5(bitcode)].concat();
        self.add_layouts();
        let declarations = self.encoder.encode_declarations(&self.out.module);
        let statistics = program::part(stage, self.model, declarations);
        let [inputs, outputs, patch] =
            [Side::Input, Side::Output, Side::Patch].map(|side| self.signature_part(side));
        let features = flags.features().0.to_le_bytes();
        let state = self.pipeline_state(dependencies);

        let mut parts: Vec<(Tag, &[u8])> =
            vec![(Tag(*b"SFI0"), &features), (Tag(*b"ISG1"), &inputs), (Tag(*b"OSG1"), &outputs)];
        if !self.signatures[Side::Patch as usize].elements.is_empty() {
            parts.push((Tag(*b"PSG1"), &patch));
        }
        parts.push((Tag(*b"PSV0"), &state));
        if !self.module.root_signature.is_empty() {
            parts.push((Tag(*b"RTS0"), &self.module.root_signature));
        }
        parts.push((Tag(*b"STAT"), &statistics));
        parts.push((Tag(*b"HASH"), &hash));
        parts.push((Tag(*b"DXIL"), &code));
        dxshift_container::assemble(&parts)
    }
}
