//! What only Shader Models 1 to 3 need: integers in floats, and a register for each constant in use.

use super::Lower;
use super::registers::Taken;
use super::resource::Origin;
use crate::fault::{Result, fail, require};
use crate::layout::Packing;
use crate::tree::{Operator, VariableId};
use crate::types::Base;
use dxshift_interface::{
    Layout, Member, Name, Register, RegisterClass, Resource, ResourceKind, Stage, Variant, format_name,
};
use dxshift_ir::{Builder, Flags, Inst, Op, Pass, Scalar, Usage, Value};

/// Moves each uniform's rows to its registers in the one buffer.
struct Relocation {
    /// The first register for each resource that stands for a uniform.
    firsts: Vec<u32>,
    floats: usize,
}

impl Pass for Relocation {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let (Op::LoadRow, &[handle, row]) = (inst.op, operands) else { return None };
        let row = b.binary_bits(Op::IAdd, row, self.firsts[b.code()[handle].imm as usize].into());
        let floats = b.handle(self.floats, Value::NONE, false);
        Some(b.load_row(floats, row, inst.ty.scalar()))
    }
}

impl Lower<'_> {
    pub(super) fn operate_on_whole_floats(
        &mut self,
        operator: Operator,
        base: Base,
        a: Value,
        b: Value,
    ) -> Result<Value> {
        let (op, flags, _) = operator.op(base);
        if self.b.code()[a].is_constant() && self.b.code()[b].is_constant() && operator.is_bitwise() {
            let [to_integer, to_float] = if base.is_unsigned() {
                [Op::FloatToUint, Op::UintToFloat]
            } else {
                [Op::FloatToSint, Op::SintToFloat]
            };
            let operands = [a, b].map(|value| self.b.convert(to_integer, Flags::GUARDED, value, Scalar::I32));

            let result = self.b.apply(op, flags, operands);
            return Ok(self.b.convert(to_float, Flags::empty(), result, Scalar::F32));
        }
        if operator.is_bitwise() {
            require!(
                self.unroll_enclosing(false),
                self.at,
                3535,
                "bitwise operations are not supported on {}",
                self.profile
            );
            return Ok(a);
        }
        let result = self.operate(operator, Base::Float, a, b)?;
        Ok(match operator {
            Operator::Divide if self.b.code()[result].is_constant() => self.b.unary(Op::Trunc, result),
            // A reciprocal can fall just short, and the quotient of whole numbers is never that close to the next.
            Operator::Divide => {
                let nudged = self.scale(result, 1.0 + 2.0 * f64::from(f32::EPSILON));
                self.b.unary(Op::Trunc, nudged)
            }
            Operator::Remainder => {
                let quotient = self.operate_on_whole_floats(Operator::Divide, base, a, b)?;
                let whole = self.multiply(quotient, b);
                self.subtract(a, whole)
            }
            _ => result,
        })
    }

    /// The rows of each resource up to the last that is read; all of them if one is computed.
    fn rows_read(&self) -> Vec<u32> {
        let (function, mut rows) = (&self.b.module.main, vec![0; self.t.resources.origins.len()]);
        for inst in function.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
            let known = &mut rows[function[inst.args[0]].imm as usize];
            *known =
                function.splat_bits(inst.args[1]).map_or(u32::MAX, |row| (row as u32).saturating_add(1)).max(*known);
        }
        rows
    }

    /// The buffer of all float registers, and the first register of each resource that is a uniform.
    fn place_constants(&self) -> Result<(Resource, Vec<u32>)> {
        let (rows, mut wanted) = (self.rows_read(), Vec::new());
        for (resource, &origin) in self.t.resources.origins.iter().enumerate().filter(|(it, _)| rows[*it] > 0) {
            let Origin::Constants(id) = origin else { continue };
            let count = rows[resource].min(self.types.size(self.program[id].ty, Packing::Registers) / 4);
            let (reservations, at) = (self.reservations_of(id), self.program[id].at);
            let stated = self.reservation(reservations, b'c')?.map(|it| it.index);
            if let Some(other) =
                reservations.iter().filter(|it| it.applies).map(|it| it.letter).find(|_| stated.is_none())
            {
                require!(
                    !matches!(other, b'b' | b'i'),
                    at,
                    Unsupported,
                    "a constant that is only in an '{}' register",
                    char::from(other)
                );
                fail!(at, 4509, "invalid register semantic: a 'c' register is required");
            }
            wanted.push((stated.is_none(), std::cmp::Reverse(count), id, stated, resource));
        }
        wanted.sort_unstable();
        let (mut taken, mut firsts, mut members) = (Taken::default(), vec![0; rows.len()], Vec::new());
        let mut reserved = Taken::default();
        for &id in self.t.uniforms.members.values().flatten() {
            let size = self.types.size(self.program[id].ty, Packing::Registers) / 4;
            self.reservation(self.reservations_of(id), b'c')?.map(|stated| reserved.take(stated.index, size));
        }
        for (_, std::cmp::Reverse(count), id, stated, resource) in wanted {
            let (first, variable) = (stated.unwrap_or_else(|| reserved.take_any(count)), &self.program[id]);
            require!(
                taken.take(first, count),
                variable.at,
                4500,
                "overlapping register semantics: 'c{first}' is taken"
            );
            require!(
                first.saturating_add(count) <= 8192,
                variable.at,
                4507,
                "maximum {} constant register index exceeded",
                self.profile
            );
            firsts[resource] = first;
            let ty = self.program.describe(variable.ty, Packing::Registers, &self.sources.symbols);
            let default = self.default_words(id, Packing::Registers);
            members.push(Member {
                name: self.reflected_name(id),
                offset: 16 * first,
                size: 16 * count,
                ty,
                used: true,
                default,
            });
        }
        members.sort_by_key(|member| member.offset);
        let size = members.last().map_or(0, |last| last.offset + last.size);
        let buffer = Resource::new(ResourceKind::ConstantBuffer, Register::default());
        Ok((
            Resource { name: Name::const_new("floats"), size, layout: Some(Layout { size, members }), ..buffer },
            firsts,
        ))
    }

    /// Gives each sampler and its texture one number. Gives them in the order of those.
    fn place_samplers(&mut self, uniforms: &[VariableId], usage: &[Usage]) -> Result<Vec<usize>> {
        let (mut reserved, mut wanted) = (Taken::default(), Vec::new());
        for &id in uniforms {
            let count = self.types.innermost(self.program[id].ty).1;
            self.reservation(self.reservations_of(id), b's')?.map(|stated| reserved.take(stated.index, count));
        }
        // A texture is declared just before its sampler.
        for (texture, &origin) in self.t.resources.origins.iter().enumerate().filter(|(it, _)| !usage[*it].is_empty()) {
            match origin {
                Origin::Combined(id, step) => wanted.push(((id, None), step, texture)),
                Origin::Pair([(id, step), (other, own)], true) => {
                    let each = self.types.components(self.program[other].ty) as u32;
                    wanted.push(((id, Some(other)), step.saturating_mul(each).saturating_add(own), texture));
                }
                _ => {}
            }
        }
        wanted.sort_unstable();
        let mut groups: Vec<_> = wanted.chunk_by(|a, b| a.0 == b.0).collect();
        groups.sort_by_key(|group| (std::cmp::Reverse(group[group.len() - 1].1), group[0].0.1.is_none()));
        let (mut order, mut taken) = (Vec::new(), Taken::default());
        let most =
            if self.profile.stage == Stage::Vertex && self.profile.variant != Variant::Software { 4 } else { 16 };
        for group in groups {
            let ((id, _), count) = (group[0].0, group[group.len() - 1].1 + 1);
            let (stated, at) = (self.reservation(self.reservations_of(id), b's')?, self.program[id].at);
            require!(
                stated.is_some() || self.reservations_of(id).iter().all(|it| !it.applies),
                at,
                4509,
                "invalid register semantic: an 's' register is required"
            );
            let first = stated.map_or_else(|| reserved.take_any(count), |stated| stated.index);
            require!(
                first.saturating_add(count) <= most,
                at,
                4510,
                "maximum {} sampler register index ({most}) exceeded",
                self.profile
            );
            require!(taken.take(first, count), at, 4500, "overlapping register semantics: 's{first}' is taken");
            for &(_, step, texture) in group {
                let Ok([view, state]) = self.b.module.interface.resources.get_disjoint_mut([texture, texture + 1])
                else {
                    continue;
                };
                if count > 1 {
                    state.name = format_name!("{}[{step}]", state.name);
                }
                view.name = format_name!("{}_texture", state.name);
                (view.register, state.register) = (
                    Register::new(RegisterClass::ShaderResource, first + step),
                    Register::new(RegisterClass::Sampler, first + step),
                );
                order.push((first + step, texture));
            }
        }
        order.sort_unstable();
        Ok(order.into_iter().flat_map(|(_, texture)| [texture, texture + 1]).collect())
    }

    pub(super) fn assign_legacy_registers(&mut self, uniforms: &[VariableId], usage: &[Usage]) -> Result<()> {
        let is_infinite = |inst: &Inst| {
            inst.op == Op::Const && inst.ty.scalar() == Scalar::F32 && !f32::from_bits(inst.bits() as u32).is_finite()
        };
        let is_plain = !self.b.module.main.insts().iter().any(is_infinite) || self.options.ieee_strict;
        require!(is_plain, self.at, 4579, "NaN and infinity literals are not allowed by this shader model");
        let ((buffer, firsts), mut order) = (self.place_constants()?, self.place_samplers(uniforms, usage)?);
        if buffer.size > 0 {
            let floats = self.b.declare_resource(buffer);
            let module = self.b.finish_module();
            self.b.module = self.b.rewrite(module, &mut Relocation { firsts, floats })?;
            order.insert(0, floats);
        }
        self.b.module.reorder_resources(&order);
        Ok(())
    }
}
