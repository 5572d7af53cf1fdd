//! The text form of a module.

use crate::immediate::Immediate;
use crate::{Flags, Function, Inst, Module, Op, Scalar, Type, Value, eval};
use dxshift_interface::{Side, lane_letters};
use std::fmt::{self, Formatter};

/// Deeper constructs are not indented further, so that the text grows in step with the code.
const MOST_INDENTS: usize = 32;

impl fmt::Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let interface = &self.interface;
        writeln!(out, "{} shader, model {}", interface.stage, interface.model)?;
        if interface.stage.has_thread_groups() {
            writeln!(out, "thread group {:?}", interface.execution.thread_group)?;
        }
        for &side in Side::ALL {
            for (index, varying) in interface.signature(side).iter().enumerate() {
                write!(out, "{side}{index}: {varying}, {}", varying.component)?;
                if let Some(register) = varying.register {
                    write!(out, ", register {register}")?;
                }
                writeln!(out, ", {}", lane_letters(varying.mask))?;
            }
        }
        for (index, resource) in interface.resources.iter().enumerate() {
            writeln!(
                out,
                "resource{index}: {:?}, {} at {}",
                resource.name, resource.kind, resource.register
            )?;
        }
        for (index, object) in self.objects.iter().enumerate() {
            write!(
                out,
                "object{index}: {:?}, {:?} {}[{}]",
                object.name, object.space, object.element, object.length
            )?;
            if object.data.is_empty() {
                writeln!(out)?;
            } else {
                writeln!(out, " = {:x?}", object.data)?;
            }
        }
        write!(out, "\nmain:\n{}", self.main)?;
        if let Some(patch) = &self.patch {
            write!(out, "\npatch:\n{patch}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut depth = 1_usize;
        for (value, inst) in
            self.iter().filter(|(_, inst)| inst.op != Op::Nop && !inst.is_constant())
        {
            if inst.op == Op::End {
                depth -= 1;
            }
            let indent = if matches!(inst.op, Op::Else | Op::Case) { depth - 1 } else { depth };
            write!(out, "{:1$}", "", 2 * indent.min(MOST_INDENTS))?;
            if inst.op.opens() {
                write!(out, "@{}: ", value.0)?;
                depth += 1;
            } else if inst.ty != Type::VOID {
                write!(out, "{value:?}: {} = ", inst.ty)?;
            }
            out.write_str(inst.op.name())?;
            for (name, _) in inst.flags().difference(Flags::MUTABLE).iter_names() {
                write!(out, ".{}", name.to_ascii_lowercase())?;
            }
            self.write_immediate(out, inst)?;
            for (index, &operand) in self.operands(inst).iter().enumerate() {
                out.write_str(if index == 0 { " " } else { ", " })?;
                if inst.op == Op::Compose && self[operand].ty.lanes() > 1 {
                    write!(out, "{:?}", inst.composed(index))?
                } else {
                    self.write_operand(out, operand)?
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

impl Function {
    fn write_immediate(&self, out: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
        match inst.op.immediate() {
            // The indentation shows what an opener and its `End` belong to.
            Immediate::Partner if inst.op.terminates() => write!(out, " @{}", inst.partner().0),
            Immediate::Unused | Immediate::Partner | Immediate::Lanes | Immediate::CutLane => {
                Ok(())
            }
            Immediate::IsDefault => {
                for literal in self.case_literals(inst) {
                    write!(out, " {literal}")?;
                }
                out.write_str(if inst.is_default_case() { " default" } else { "" })
            }
            Immediate::Varying => write!(out, " {}", inst.varying()),
            Immediate::VaryingLane => write!(out, " {}+{}", inst.varying(), inst.first_lane()),
            Immediate::Object => write!(out, " object{}", inst.object()),
            Immediate::ObjectLane => write!(out, " object{}+{}", inst.object(), inst.first_lane()),
            Immediate::ObjectAtomic => write!(out, " {} object{}", inst.atomic(), inst.object()),
            Immediate::Atomic => write!(out, " {}", inst.atomic()),
            Immediate::Resource => write!(out, " resource{}", inst.resource()),
            Immediate::Parameter => write!(out, " {}", inst.parameter()),
            Immediate::Fineness => write!(out, " {}", inst.fineness()),
            Immediate::Combine => write!(out, " {}", inst.combine()),
            Immediate::Barrier => {
                for (name, _) in inst.barrier().iter_names() {
                    write!(out, " {}", name.to_ascii_lowercase())?;
                }
                Ok(())
            }
            Immediate::Channel | Immediate::SpecId | Immediate::Stream | Immediate::Direction => {
                write!(out, " #{}", inst.imm)
            }
        }
    }

    fn write_operand(&self, out: &mut Formatter<'_>, operand: Value) -> fmt::Result {
        let inst = &self[operand];
        let scalar = inst.ty.scalar();
        let bits = inst.bits();
        match inst.op {
            Op::Const if scalar == Scalar::Bool => write!(out, "{}", bits != 0),
            Op::Const if scalar.is_integer() => write!(out, "{}", eval::to_signed(scalar, bits)),
            Op::Const if eval::to_float(scalar, bits).is_nan() => write!(out, "nan:{bits:#x}"),
            Op::Const if scalar == Scalar::F32 => write!(out, "{:?}", f32::from_bits(bits as u32)),
            Op::Const => write!(out, "{:?}", eval::to_float(scalar, bits)),
            Op::Compose if inst.is_constant() => {
                for (index, &lane) in self.operands(inst).iter().enumerate() {
                    out.write_str(if index == 0 { "(" } else { ", " })?;
                    self.write_operand(out, lane)?;
                }
                out.write_str(")")
            }
            _ => write!(out, "{operand:?}"),
        }
    }
}
