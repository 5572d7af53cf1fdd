//! HLSL that recompiles as a replacement for its source.

mod access;
mod attributes;
mod entry;
mod idioms;
mod language;
mod legacy;
mod members;
mod packing;
mod rays;
mod resources;
mod signature;
mod spelling;
mod structured;
mod target;
mod texture;
mod vocabulary;
mod wave;

pub(crate) use vocabulary::VOCABULARY;

use crate::pieces::put;
use crate::{Job, Printer, Writer};
use dxshift_interface::{Member, Model, Name, Result, Stage};
use dxshift_ir::{Denormals, Exits, Function, Lowering, Op, Value};
use foldhash::{HashMap, HashSet};
use std::rc::Rc;
use target::Target;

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
    target: Target,
    /// The target's model, or a later one that something in the text needs.
    needed_model: Model,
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

impl Writer {
    /// Replaces `bytes` with the HLSL of a module that was built with [`LOWERING`].
    ///
    /// # Errors
    /// If the module uses something that this writer has no form for.
    pub fn write_hlsl(&mut self, job: Job, bytes: &mut Vec<u8>) -> Result<()> {
        let target = Target::choose(job.module);
        let language = Hlsl { target, needed_model: target.model, ..Hlsl::default() };
        let mut p = Printer::new(language, job, &mut self.allocations);
        p.declare(|p| {
            p.declare_resources();
            p.declare_objects();
            p.declare_signatures();
        });
        p.entry_point();
        let arguments = p.compiler_arguments();
        p.finish(|p| put!(p, arguments.as_str()), bytes, &mut self.allocations)
    }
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
    /// The first line, which tells how to compile the rest.
    fn compiler_arguments(&self) -> String {
        let module = self.module;
        let Model { major, minor, .. } = self.language.needed_model;
        let stage = self.stage().prefix();
        let mut line = if major < 3 {
            format!("// -T {stage}_2_a -E main")
        } else {
            format!("// -T {stage}_{major}_{minor} -E main")
        };
        if major >= 6 {
            // In later versions `?:`, `&&` and `||` take no vectors.
            line += " -HV 2018";
        }
        if self.language.has_16_bits {
            line += " -enable-16bit-types";
        }
        if major < 4 && module.functions().any(may_cancel) {
            line += " -Gis";
        }
        if major >= 6 && module.denormals == Denormals::Preserve {
            line += " -denorm preserve";
        }
        if major < 6 && module.interface.resources.iter().any(|it| it.count.is_none()) {
            line += " -enable_unbounded_descriptor_tables";
        }
        line + "\n\n"
    }

    fn need_model(&mut self, major: u8, minor: u8) {
        self.language.needed_model = self.language.needed_model.max(Model::new(major, minor));
    }

    fn is_legacy(&self) -> bool {
        self.language.target.is_legacy()
    }

    fn stage(&self) -> Stage {
        self.module.interface.stage
    }
}
