//! HLSL that recompiles as a replacement for its source.

mod access;
mod entry;
mod members;
mod packing;
mod rays;
mod resources;
mod signature;
mod structured;
mod texture;

use crate::glsl::Feature;
use crate::pieces::{Typed, put_line};
use crate::{Job, Language, Printer};
use dxshift_interface::{Member, Model, Name, Resource, ResourceKind, Result, Stage};
use dxshift_ir::{Exits, Function, Inst, Lane, Lowering, Op, Value};
use foldhash::{HashMap, HashSet};
use std::rc::Rc;

/// What HLSL lacks. Its compilers make Direct3D's instructions, so it has every guard.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(
        Exits::Innermost,
        &[LeadingBit, LeadingSignedBit, UExtractBits, SExtractBits, InsertBits, Msad, Parameter],
        &[],
    )
};

#[derive(Default)]
pub(crate) struct Hlsl {
    /// The lowest model that the source and the text allow.
    model: Model,
    has_16_bits: bool,
    /// Each element of each signature.
    elements: [Vec<signature::Element>; 3],
    /// The variable that the current function returns.
    result: Option<&'static str>,
    /// By resource.
    structured: Vec<structured::Structured>,
    /// The latest struct of each name in reflection, or else of each first member's name.
    structs: HashMap<Name, (Vec<Member>, Rc<members::Packed>)>,
    declared_structs: HashSet<Name>,
    /// The last access to the element that each count of each function stands for.
    last_accesses: HashMap<(*const Function, Value), Value>,
}

type Emit<'a> = Printer<'a, Hlsl>;

/// Replaces `bytes` with the HLSL of a module that was built with [`LOWERING`].
///
/// # Errors
/// If the module uses something that this writer has no form for.
pub fn write(job: Job, bytes: &mut Vec<u8>) -> Result<()> {
    let interface = &job.module.interface;
    // Before model 3 the pipeline still applies fog. FXC has no flow control in those pixel
    // shaders.
    let is_flow_constant = |it: &Resource| {
        it.kind == ResourceKind::ConstantBuffer && matches!(it.register.index, 1 | 2)
    };
    let has_flow = || {
        interface.resources.iter().any(is_flow_constant)
            || job.module.main.insts().iter().any(|inst| inst.op == Op::Loop)
    };
    let needs_model_3 = || match interface.stage {
        Stage::Pixel => has_flow() || interface.inputs.iter().any(|it| it.system_value.is_some()),
        _ => interface.resources.iter().any(|it| it.kind.is_texture()),
    };
    let model = if interface.model.major < 3 && needs_model_3() {
        Model::new(3, 0)
    } else {
        interface.model
    };
    let mut p = Printer::new(Hlsl { model, ..Hlsl::default() }, job);
    p.declare(|p| {
        p.declare_resources();
        p.declare_objects();
        p.declare_signatures();
    });
    p.entry_point();
    let Hlsl { model, has_16_bits, .. } = p.language;
    let flags = [
        (model.major >= 6, " -HV 2018"),
        (has_16_bits, " -enable-16bit-types"),
        (model.major < 4 && job.module.functions().any(may_cancel), " -Gis"),
        (
            model.major >= 6 && job.module.denormals == dxshift_ir::Denormals::Preserve,
            " -denorm preserve",
        ),
        (
            model.major < 6 && interface.resources.iter().any(|it| it.count.is_none()),
            " -enable_unbounded_descriptor_tables",
        ),
    ];
    let flags: String =
        flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag).collect();
    let version =
        if model.major < 3 { "2_a".into() } else { format!("{}_{}", model.major, model.minor) };
    p.finish(&format!("// -T {}_{version} -E main{flags}\n\n", interface.stage.prefix()), bytes)
}

/// Whether a value is both a factor and a divisor. Unless it is strict, FXC makes `x * rcp(x)` 1,
/// where Direct3D 9 gives 0 for 0.
fn may_cancel(function: &Function) -> bool {
    let lanes =
        |value: Value| (0..function[value].ty.lanes()).map(move |at| function.lane(value, at));
    let operands = |ops: &'static [Op]| {
        let insts = function.insts().iter().filter(move |inst| ops.contains(&inst.op));
        insts
            .flat_map(|inst| function.operands(inst).iter().take(2))
            .flat_map(move |&operand| lanes(operand))
    };
    let divisors: HashSet<_> = operands(&[Op::Reciprocal]).collect();
    operands(&[Op::LegacyMul, Op::LegacyMad, Op::LegacyDot])
        .any(|factor| divisors.contains(&factor))
}

impl Emit<'_> {
    fn need_model(&mut self, major: u8, minor: u8) {
        self.language.model = self.language.model.max(Model::new(major, minor));
    }

    fn stage(&self) -> Stage {
        self.module.interface.stage
    }
}

impl Language for Hlsl {
    const IS_GLSL: bool = false;

    fn access(p: &mut Emit, value: Value, inst: &Inst) {
        p.access(value, inst);
    }

    fn statement(p: &mut Emit, value: Value, inst: &Inst) -> bool {
        p.effect(value, inst)
    }

    fn member_type(p: &Emit, inst: &Inst) -> Option<Typed> {
        p.member_runs(inst)
            .and_then(|runs| if let [only] = &runs[..] { Some(only.ty) } else { None })
    }

    fn is_split(p: &Emit, inst: &Inst) -> bool {
        inst.flags().is_empty() && p.member_runs(inst).is_some_and(|runs| runs.len() > 1)
    }

    fn split_lanes(p: &mut Emit, lanes: &[Lane], ty: Typed) {
        p.load_members(lanes, ty);
    }

    fn is_statement(inst: &Inst) -> bool {
        matches!(
            inst.op,
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::BufferWords
        ) || inst.flags().contains(dxshift_ir::Flags::SPARSE)
    }

    fn leave(p: &mut Emit, is_last: bool) {
        match p.language.result {
            Some(result) => put_line!(p, "return ", result, ";"),
            None if is_last => {}
            None => put_line!(p, "return;"),
        }
    }

    fn need(p: &mut Emit, feature: Feature) {
        if matches!(feature, Feature::Bits16) {
            p.language.has_16_bits = true;
            p.need_model(6, 2);
        }
    }

    fn has(_: &Emit, _: Feature) -> bool {
        true
    }
}
