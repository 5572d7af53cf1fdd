//! HLSL that recompiles as a replacement for its source.

mod access;
mod entry;
mod resources;
mod signature;
mod texture;

use crate::glsl::Feature;
use crate::pieces::put_line;
use crate::{Job, Language, Printer};
use dxshift_interface::{Model, Result, Stage};
use dxshift_ir::{Exits, Inst, Lowering, Op, Value};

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
}

type Emit<'a> = Printer<'a, Hlsl>;

/// Replaces `bytes` with the HLSL of a module that was built with [`LOWERING`].
///
/// # Errors
/// If the module uses something that this writer has no form for.
pub fn write(job: Job, bytes: &mut Vec<u8>) -> Result<()> {
    let interface = &job.module.interface;
    let model = if interface.model.major < 4 { Model::new(3, 0) } else { interface.model };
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
        (model.major >= 6 && job.module.denormals == dxshift_ir::Denormals::Preserve, " -denorm preserve"),
        (
            model.major < 6 && interface.resources.iter().any(|it| it.count.is_none()),
            " -enable_unbounded_descriptor_tables",
        ),
    ];
    let flags: String = flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag).collect();
    p.finish(&format!("// -T {}_{}_{} -E main{flags}\n\n", interface.stage.prefix(), model.major, model.minor), bytes)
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

    fn is_statement(inst: &Inst) -> bool {
        matches!(inst.op, Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::BufferWords)
            || inst.flags.contains(dxshift_ir::Flags::SPARSE)
    }

    fn leave(p: &mut Emit, is_last: bool) {
        match p.language.result {
            Some(result) => put_line!(p, "return ", result, ";"),
            None if is_last => {}
            None => put_line!(p, "return;"),
        }
    }

    fn need(p: &mut Emit, feature: Feature) {
        if let Feature::Bits16 = feature {
            p.language.has_16_bits = true;
            p.need_model(6, 2);
        }
    }

    fn has(_: &Emit, _: Feature) -> bool {
        true
    }
}
