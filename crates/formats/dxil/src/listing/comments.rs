//! The comments that name an operation and describe a resource.

use super::{Printer, put};
use crate::model::{ValueId, ValueKind};
use crate::numbers::property;
use crate::opcode::Opcode;
use dxshift_interface::ResourceKind;

impl Printer<'_> {
    /// Adds the comment on a call to an operation. It gives up at whatever is malformed.
    pub(super) fn explain(&mut self, operands: &[ValueId]) -> Option<()> {
        let module = self.module;
        let ValueKind::Function(callee) = module[operands[0]].kind else { return None };
        let argument =
            |position: usize| operands.get(position).filter(|id| id.index() < module.values.len());
        if !module.text(module.functions[callee as usize].name).starts_with(b"dx.op.") {
            return None;
        }
        let opcode = Opcode::from_code(module.bits(*argument(1)?)? as u32)?;
        put!(self, "  ; {}({})", opcode.name(), opcode.parameters());
        if let (Opcode::AnnotateHandle, ValueKind::Aggregate(words)) =
            (opcode, module[*argument(3)?].kind)
        {
            let &[basic, detail] = module.operands(words) else { return None };
            self.annotation(module.bits(basic)?, module.bits(detail)?);
        }
        Some(())
    }

    fn annotation(&mut self, basic: u64, detail: u64) {
        const COMPONENTS: &str = "invalid I1 I16 U16 I32 U32 I64 U64 F16 F32 F64 \
            SNormF16 UNormF16 SNormF32 UNormF32 SNormF64 UNormF64 PackedS8x32 PackedU8x32";
        let has = |bit: u32| basic as u32 & bit != 0;
        let is_coherent = has(property::GLOBALLY_COHERENT);
        let has_extra = has(property::COMPARISON_OR_COUNTER);
        let access = if has(property::RASTERIZER_ORDERED) {
            "ROV"
        } else if has(property::WRITABLE) {
            "RW"
        } else {
            ""
        };
        put!(self, "  resource: {}", if is_coherent { "globallycoherent " } else { "" });
        match ResourceKind::from_code(basic as u32 & property::KIND) {
            None => put!(self, "TBuffer"),
            Some(ResourceKind::ConstantBuffer) => put!(self, "CBuffer"),
            Some(ResourceKind::Sampler) => {
                put!(self, "Sampler{}State", if has_extra { "Comparison" } else { "" })
            }
            Some(ResourceKind::AccelerationStructure) => put!(self, "RTAccelerationStructure"),
            Some(kind @ ResourceKind::RawBuffer) => put!(self, "{access}{kind}"),
            Some(kind @ ResourceKind::StructuredBuffer) => {
                put!(
                    self,
                    "{access}{kind}<stride={detail}{}>",
                    if has_extra { ", counter" } else { "" }
                );
            }
            Some(kind) if kind.has_texels() => {
                put!(self, "{access}{}{kind}<", if kind.is_texture() { "" } else { "Typed" });
                if let lanes @ 2.. = detail >> 8 & 0xff {
                    put!(self, "{lanes}x");
                }
                put!(
                    self,
                    "{}>",
                    COMPONENTS.split_whitespace().nth(detail as usize & 0xff).unwrap_or("invalid")
                );
            }
            Some(kind) => {
                put!(self, "{kind}<{}>", if detail == 0 { "MinMip" } else { "MipRegionUsed" })
            }
        }
    }
}
