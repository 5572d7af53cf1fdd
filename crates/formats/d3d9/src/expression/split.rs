//! Moves what a shader computes from its constants alone into a preshader, which an effect runs on
//! the CPU whenever one of them changes.

use super::emit::{LOWERING, write_preshader};
use crate::declarations::Bank;
use crate::encode::Encoder;
use crate::{ROW_BYTES, bytes_of};
use dxshift_interface::{
    Layout, Member, Register, Resource, ResourceKind, Result, Side, Varying, limits,
};
use dxshift_ir::{Builder, Function, Inst, Lane, Module, Op, Pass, Scalar, Value};
use std::collections::HashMap;
use std::ops::Range;

/// A shader, and the preshader that fills some of its registers.
pub struct Split {
    /// The shader.
    pub shader: Module,
    /// The content of its `PRES` comment.
    preshader: Vec<u8>,
}

fn rows_of(member: &Member) -> Range<u32> {
    member.offset / ROW_BYTES..(member.offset + member.size).div_ceil(ROW_BYTES)
}

/// The float constants of a shader.
struct Constants<'a> {
    code: &'a Function,
    resource: usize,
    /// In the order of their registers.
    members: &'a [Member],
}

impl Constants<'_> {
    /// The variable and the row that an instruction loads, if that is one fixed float register.
    fn loaded_by(&self, inst: &Inst) -> Option<(usize, u32)> {
        if inst.op != Op::LoadRow || self.code.resource_of(inst) != self.resource {
            return None;
        }
        let row = self.code.splat_bits(inst.as_load_row().row)? as u32;
        let member = self.members.iter().position(|member| rows_of(member).contains(&row))?;
        Some((member, row))
    }

    /// For each value, whether a preshader can compute it.
    fn computable(&self) -> Vec<bool> {
        use Op::*;
        let mut can = vec![false; self.code.insts().len()];
        for (value, inst) in self.code.iter() {
            let is_known = matches!(
                inst.op,
                Const
                    | Compose
                    | Select
                    | Dot
                    | FAdd
                    | FSub
                    | FMul
                    | FMad
                    | FDiv
                    | FNeg
                    | FAbs
                    | FMin
                    | FMax
            ) || matches!(
                inst.op,
                Saturate
                    | Reciprocal
                    | Sqrt
                    | InverseSqrt
                    | Exp2
                    | Log2
                    | Sin
                    | Cos
                    | Floor
                    | Fract
            ) || matches!(inst.op, FLt | FGe | FEq | FNe | And | Or | Not);
            let has_floats = matches!(inst.ty.scalar(), Scalar::F32 | Scalar::Bool);
            can[value.index()] = self.loaded_by(inst).is_some()
                || is_known
                    && has_floats
                    && self.code.operands(inst).iter().all(|operand| can[operand.index()]);
        }
        can
    }

    /// The values that the preshader hands over, and for each value whether the shader still needs it.
    fn border(&self) -> (Vec<Value>, Vec<bool>) {
        let can = self.computable();
        let mut stays = vec![false; can.len()];
        let mut handed = Vec::new();
        for (value, inst) in self.code.iter().rev() {
            if !stays[value.index()] && can[value.index()] {
                continue;
            }
            // These cost the shader nothing.
            let is_free = matches!(inst.op, Op::Const | Op::Compose | Op::LoadRow | Op::FNeg);
            let has_room = handed.len() < limits::SIGNATURE_ELEMENTS;
            if can[value.index()] && !is_free && inst.ty.scalar() == Scalar::F32 && has_room {
                handed.push(value);
                continue;
            }
            stays[value.index()] = true;
            for operand in self.code.operands(inst).iter().filter(|_| inst.op != Op::Case) {
                stays[operand.index()] = true;
            }
        }
        handed.reverse();
        (handed, stays)
    }

    /// The variables that the shader still reads.
    fn remaining(&self, stays: &[bool]) -> Vec<Member> {
        let loads = self.code.iter().filter(|(value, inst)| {
            stays[value.index()]
                && inst.op == Op::LoadRow
                && self.code.resource_of(inst) == self.resource
        });
        // A computed row may be of any variable.
        let read: Vec<Option<usize>> =
            loads.map(|(_, load)| Some(self.loaded_by(load)?.0)).collect();
        let is_read = |index| read.contains(&None) || read.contains(&Some(index));
        let members = self.members.iter().enumerate();
        members.filter(|&(index, _)| is_read(index)).map(|(_, member)| member.clone()).collect()
    }

    /// A module in which each variable is a buffer, and each handed value an output.
    fn preshader(&self, handed: &[Value], first: u32) -> Result<Module> {
        let mut needed = vec![false; self.code.insts().len()];
        for value in handed {
            needed[value.index()] = true;
        }
        for (value, inst) in self.code.iter().rev() {
            if needed[value.index()] && inst.op != Op::LoadRow {
                for operand in self.code.operands(inst) {
                    needed[operand.index()] = true;
                }
            }
        }

        let mut b = Builder::default();
        b.set_target(&LOWERING, &Default::default());
        b.begin_module();
        b.begin_function(0);
        let mut buffers = HashMap::new();
        let mut copies = vec![Value::NONE; needed.len()];
        for (value, inst) in self.code.iter().filter(|(value, _)| needed[value.index()]) {
            copies[value.index()] = if let Some((index, row)) = self.loaded_by(inst) {
                let member = &self.members[index];
                let buffer = *buffers.entry(index).or_insert_with(|| {
                    let layout =
                        Layout::default().with_members(vec![member.clone().with_offset(0)]);
                    let buffer = Resource::new(ResourceKind::ConstantBuffer, Register::default());
                    b.declare_resource(buffer.with_layout(Some(layout)))
                });
                let handle = b.handle(buffer, Value::NONE, false);
                let row = b.uint(row - rows_of(member).start);
                b.load_row(handle, row, Scalar::F32)
            } else if inst.op == Op::Const {
                b.constant(inst.ty.scalar(), inst.bits())
            } else if inst.op == Op::Compose {
                let lanes = (0..inst.ty.lanes()).map(|index| inst.composed(index));
                let lanes: Vec<Lane> =
                    lanes.map(|lane| b.lane(copies[lane.value().index()], lane.index())).collect();
                b.compose(&lanes)
            } else {
                let operands: Vec<_> =
                    self.code.operands(inst).iter().map(|it| copies[it.index()]).collect();
                let copy = b.with_operands(Inst::new(inst.op, inst.ty, []), &operands);
                b.emit(copy)
            };
        }
        for (&value, register) in handed.iter().zip(first..) {
            let output = Varying::default()
                .with_index(register)
                .with_register(Some(register))
                .with_mask(0b1111);
            let output = b.declare_varying(Side::Output, output);
            for lane in 0..self.code[value].ty.lanes() {
                let number = b.extract(copies[value.index()], lane);
                b.store_varying(output, lane, number, Value::NONE);
            }
        }
        b.module.main = b.finish_function()?;
        Ok(b.finish_module())
    }
}

/// Reads the handed values from their registers.
struct Handover<'a> {
    resource: usize,
    handed: &'a [Value],
    first: u32,
    current: Value,
}

impl Pass for Handover<'_> {
    fn enter(&mut self, value: Value) {
        self.current = value;
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, _: &[Value]) -> Option<Value> {
        let place = self.handed.binary_search(&self.current).ok()?;
        let handle = b.handle(self.resource, Value::NONE, false);
        let row = b.uint(self.first + place as u32);
        let register = b.load_row(handle, row, Scalar::F32);
        Some(b.swizzle(register, 0..inst.ty.lanes()))
    }
}

impl Split {
    /// Splits a module that is lowered for Direct3D 9, if anything can move.
    pub fn of(b: &mut Builder, mut module: Module) -> Result<Option<Self>> {
        let resources = &module.interface.resources;
        let Some(resource) = resources.iter().position(|it| it.register == Bank::Float.register())
        else {
            return Ok(None);
        };
        let members = resources[resource].layout.as_ref().map_or(&[][..], |layout| &layout.members);
        let constants = Constants { code: &module.main, resource, members };
        let (handed, stays) = constants.border();
        if handed.is_empty() {
            return Ok(None);
        }
        let remaining = constants.remaining(&stays);
        // The outputs take the first gap that is wide enough.
        let count = handed.len() as u32;
        let mut first = 0;
        for rows in remaining.iter().map(rows_of) {
            if rows.start < first + count {
                first = rows.end;
            }
        }
        let preshader =
            write_preshader(&constants.preshader(&handed, first)?, first..first + count)?;

        let buffer = &mut module.interface.resources[resource];
        buffer.size = buffer.size.max(ROW_BYTES * (first + count));
        buffer.layout = Some(Layout::default().with_size(buffer.size).with_members(remaining));
        let shader = b.rewrite(
            module,
            &mut Handover { resource, handed: &handed, first, current: Value::NONE },
        )?;
        Ok(Some(Self { shader, preshader }))
    }

    /// Takes the shader to `write`, and puts the preshader after the constant table of the result.
    pub fn write(self, write: impl FnOnce(Module) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let mut code = write(self.shader)?;
        // The version comes first, and then the token of the table's comment with its length.
        let table_words = usize::from(u16::from_le_bytes([code[6], code[7]]));
        let end = 4 * (2 + table_words);
        let mut comment = Encoder::default();
        comment.comment(*b"PRES", &self.preshader)?;
        code.splice(end..end, bytes_of(&comment.words));
        Ok(code)
    }
}
