//! What only Shader Models 1 to 3 need: integers in floats, and a register for each constant in
//! use.

use super::Lower;
use super::range::Ranges;
use super::resource::Origin;
use super::taken::Taken;
use crate::check::convert_literal;
use crate::fault::{Result, require};
use crate::layout::{Packing, ROW};
use crate::syntax::Operator;
use crate::tree::VariableId;
use crate::types::{Base, Type};
use dxshift_interface::{
    BaseType, Layout, Member, Name, Register, RegisterClass, Resource, ResourceKind, Stage,
    Variant, format_name,
};
use dxshift_ir::{Builder, Flags, Inst, Op, Pass, Scalar, Usage, Value};
use std::cmp::Reverse;

/// The kinds of constant register. Each is a buffer, with its code as the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Bank {
    Float,
    Integer,
    Boolean,
}

impl Bank {
    const ALL: [(Self, u8, &str); 3] = [
        (Self::Float, b'c', "floats"),
        (Self::Integer, b'i', "integers"),
        (Self::Boolean, b'b', "booleans"),
    ];
}

/// What the constant table calls a sampler whose declaration names no dimension.
fn sampler_type(texture: ResourceKind) -> BaseType {
    match texture {
        ResourceKind::Texture3D => BaseType::Sampler3D,
        ResourceKind::TextureCube => BaseType::SamplerCube,
        _ => BaseType::Sampler2D,
    }
}

/// Moves each uniform's rows to its registers: the buffer and the first register for each resource
/// that is one.
struct Relocation(Vec<(usize, u32)>);

impl Pass for Relocation {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let (Op::LoadRow, &[handle, row]) = (inst.op, operands) else { return None };
        let (buffer, first) = self.0[b.code()[handle].resource()];
        let buffer = b.handle(buffer, Value::NONE, false);
        let row = b.binary_bits(Op::IAdd, row, first.into());
        Some(b.load_row(buffer, row, inst.ty.scalar()))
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
        if self.b.code()[a].is_constant() && self.b.code()[b].is_constant() && operator.is_bitwise()
        {
            let [to_integer, to_float] = if base.is_unsigned() {
                [Op::FloatToUint, Op::UintToFloat]
            } else {
                [Op::FloatToSint, Op::SintToFloat]
            };
            let operands =
                [a, b].map(|value| self.b.convert(to_integer, Flags::GUARDED, value, Scalar::I32));

            let result = self.b.apply(op, flags, operands);
            return Ok(self.b.convert(to_float, Flags::empty(), result, Scalar::F32));
        }
        if operator.is_bitwise() {
            require!(
                self.unroll_enclosing(false),
                self.at,
                BitwiseInProfile,
                "bitwise operations are not supported on {}",
                self.profile
            );
            return Ok(a);
        }
        let result = self.operate(operator, Base::Float, a, b)?;
        Ok(match operator {
            Operator::Divide if self.b.code()[result].is_constant() => {
                self.b.unary(Op::Trunc, result)
            }
            // A reciprocal can fall just short, and the quotient of whole numbers is never that
            // close to the next.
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

    /// The rows of each resource up to the last that is read; all of them if one is computed
    /// without a limit.
    fn rows_read(&self) -> Vec<u32> {
        let function = &self.b.module.main;
        let mut rows = vec![0; self.t.resources.origins.len()];
        for inst in function.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
            let known = &mut rows[function.resource_of(inst)];
            let ranges = Ranges::of_finished(function, &self.b.module.interface);
            *known = ranges.count_up_to(inst.as_load_row().row).max(*known);
        }
        rows
    }

    /// The registers of a uniform, without the unused ones at its end.
    fn registers_of(&self, id: VariableId, bank: Bank, rows_read: u32) -> u32 {
        let ty = self.program[id].ty;
        match bank {
            Bank::Float => rows_read.min(self.types.size(ty, Packing::Registers) / ROW),
            Bank::Integer | Bank::Boolean => rows_read.min(self.types.components(ty) as u32),
        }
    }

    /// The four words of each register of a uniform's initial value.
    fn default_registers(&self, id: VariableId, bank: Bank) -> Option<Vec<u32>> {
        if bank == Bank::Float {
            return self.default_words(id, Packing::Registers);
        }
        let mut types = Vec::new();
        self.types.flatten(self.program[id].ty, &mut types);
        let register = |(&bits, ty): (&u64, Type)| {
            let base = ty.numeric().map_or(Base::Int, |numeric| numeric.base);
            // A loop starts at 0 and steps by 1.
            [convert_literal(bits, base, Base::Int) as u32, 0, (bank == Bank::Integer).into(), 0]
        };
        Some(self.t.uniforms.defaults.get(&id)?.iter().zip(types).flat_map(register).collect())
    }

    /// The registers of one kind that `#pragma def (TARGET, REGISTER, …)` keeps from the uniforms.
    /// Pixel shaders before model 3 ignore it.
    fn defined_registers(&self, letter: u8) -> impl Iterator<Item = u32> {
        self.sources.pragmas_named("def").filter_map(move |(_, mut words)| {
            let target = words.next()?;
            let is_named =
                target == self.profile.stage.prefix() || target.parse() == Ok(self.profile);
            let applies = is_named && (self.profile.stage == Stage::Vertex || self.model() >= 30);
            let number = words.next()?.strip_prefix(char::from(letter))?.parse().ok()?;
            applies.then_some(number)
        })
    }

    /// Declares the buffer of one kind of register, and notes where its uniforms are.
    fn place_constants(
        &mut self,
        (bank, letter, name): (Bank, u8, &'static str),
        uniforms: &[VariableId],
        rows: &[u32],
        places: &mut [(usize, u32)],
    ) -> Result<Option<usize>> {
        let mut wanted = Vec::new();
        let kind = char::from(letter);
        for (resource, &origin) in
            self.t.resources.origins.iter().enumerate().filter(|(it, _)| rows[*it] > 0)
        {
            let Origin::Constants(id, own) = origin else { continue };
            let stated = self.reservation(self.reservations_of(id), letter)?.map(|it| it.index);
            let is_elsewhere = own == bank
                && stated.is_none()
                && self.reservations_of(id).iter().any(|it| it.applies);
            require!(
                !is_elsewhere,
                self.program[id].at,
                RegisterClass,
                "invalid register semantic: a '{kind}' register is required too"
            );
            wanted.extend((own == bank).then(|| {
                (
                    stated.is_none(),
                    Reverse(self.registers_of(id, bank, rows[resource])),
                    id,
                    stated,
                    resource,
                )
            }));
        }
        if wanted.is_empty() {
            return Ok(None);
        }
        wanted.sort_unstable();
        let mut taken = Taken::default();
        let mut reserved = Taken::default();
        for register in self.defined_registers(letter) {
            reserved.take(register, 1);
        }
        let mut members = Vec::new();
        for &id in
            uniforms.iter().filter(|&&id| self.types.content(self.program[id].ty).has_numbers)
        {
            self.reservation(self.reservations_of(id), letter)?
                .map(|stated| reserved.take(stated.index, self.registers_of(id, bank, u32::MAX)));
        }
        for (_, Reverse(count), id, stated, resource) in wanted {
            let first = stated.unwrap_or_else(|| reserved.take_any(count));
            let variable = &self.program[id];
            require!(
                taken.take(first, count),
                variable.at,
                OverlappingRegisters,
                "overlapping register semantics: '{kind}{first}' is taken"
            );
            require!(
                first.saturating_add(count) <= 4096,
                variable.at,
                TooManyConstants,
                "maximum {} constant register index exceeded",
                self.profile
            );
            places[resource] = (self.b.module.interface.resources.len(), first);
            let ty = self.program.describe(variable.ty, Packing::Registers, &self.sources.symbols);
            let default = self.default_registers(id, bank);
            members.push(
                Member::default()
                    .with_name(self.reflected_name(id))
                    .with_offset(16 * first)
                    .with_size(16 * count)
                    .with_ty(ty)
                    .with_used(true)
                    .with_default(default),
            );
        }
        members.sort_by_key(|member| member.offset);
        let size = members.last().map_or(0, |last| last.offset + last.size);
        let buffer = Resource::new(
            ResourceKind::ConstantBuffer,
            Register::new(RegisterClass::ConstantBuffer, bank as u32),
        );
        Ok(Some(
            self.b.declare_resource(
                buffer
                    .with_name(Name::const_new(name))
                    .with_size(size)
                    .with_layout(Some(Layout::default().with_size(size).with_members(members))),
            ),
        ))
    }

    /// Gives each sampler and its texture one number. Gives them in the order of those.
    fn place_samplers(&mut self, uniforms: &[VariableId], usage: &[Usage]) -> Result<Vec<usize>> {
        let mut reserved = Taken::default();
        let mut wanted = Vec::new();
        for &id in uniforms {
            let count = self.types.innermost(self.program[id].ty).1;
            self.reservation(self.reservations_of(id), b's')?
                .map(|stated| reserved.take(stated.index, count));
        }
        // A texture is declared just before its sampler.
        for (texture, &origin) in
            self.t.resources.origins.iter().enumerate().filter(|(it, _)| !usage[*it].is_empty())
        {
            match origin {
                Origin::Combined(id, step) => wanted.push(((id, None), step, texture)),
                Origin::Pair([(id, step), (other, own)], true) => {
                    let each = self.types.components(self.program[other].ty) as u32;
                    wanted.push((
                        (id, Some(other)),
                        step.saturating_mul(each).saturating_add(own),
                        texture,
                    ));
                }
                _ => {}
            }
        }
        wanted.sort_unstable();
        let mut groups: Vec<_> = wanted.chunk_by(|a, b| a.0 == b.0).collect();
        groups.sort_by_key(|group| (Reverse(group[group.len() - 1].1), group[0].0.1.is_none()));
        let mut order = Vec::new();
        let mut taken = Taken::default();
        let most =
            if self.profile.stage == Stage::Vertex && self.profile.variant != Variant::Software {
                4
            } else {
                16
            };
        for group in groups {
            let (id, _) = group[0].0;
            let count = group[group.len() - 1].1 + 1;
            let stated = self.reservation(self.reservations_of(id), b's')?;
            let at = self.program[id].at;
            require!(
                stated.is_some() || self.reservations_of(id).iter().all(|it| !it.applies),
                at,
                RegisterClass,
                "invalid register semantic: an 's' register is required"
            );
            let first = stated.map_or_else(|| reserved.take_any(count), |stated| stated.index);
            require!(
                first.saturating_add(count) <= most,
                at,
                TooManySamplers,
                "maximum {} sampler register index ({most}) exceeded",
                self.profile
            );
            require!(
                taken.take(first, count),
                at,
                OverlappingRegisters,
                "overlapping register semantics: 's{first}' is taken"
            );
            // A sampler that is paired with a texture object is listed with the type of that.
            let listed = self.program[group[0].0.1.unwrap_or(id)].ty;
            let is_declared = self.types.innermost_object(listed).is_some();
            let variable = is_declared.then(|| {
                let mut ty =
                    self.program.describe(listed, Packing::Registers, &self.sources.symbols);
                ty.elements = ty.elements.max(count);
                Member::default()
                    .with_offset(ROW * first)
                    .with_size(ROW * count)
                    .with_ty(ty)
                    .with_used(true)
            });
            for &(_, step, texture) in group {
                let Ok([view, state]) =
                    self.b.module.interface.resources.get_disjoint_mut([texture, texture + 1])
                else {
                    continue;
                };
                if let Some(variable) = &variable {
                    let mut member = variable.clone().with_name(state.name.clone());
                    if member.ty.base == BaseType::Sampler {
                        member.ty.base = sampler_type(view.kind);
                    }
                    state.layout = Some(Layout::default().with_members(vec![member]));
                }
                if count > 1 {
                    state.name = format_name!("{}[{step}]", state.name);
                }
                view.name = format_name!("{}_texture", state.name);
                view.register = Register::new(RegisterClass::ShaderResource, first + step);
                state.register = Register::new(RegisterClass::Sampler, first + step);
                order.push((first + step, texture));
            }
        }
        order.sort_unstable();
        Ok(order.into_iter().flat_map(|(_, texture)| [texture, texture + 1]).collect())
    }

    pub(super) fn assign_legacy_registers(
        &mut self,
        uniforms: &[VariableId],
        usage: &[Usage],
    ) -> Result<()> {
        let is_infinite = |inst: &Inst| {
            inst.op == Op::Const
                && inst.ty.scalar() == Scalar::F32
                && !f32::from_bits(inst.bits() as u32).is_finite()
        };
        let is_plain =
            !self.b.module.main.insts().iter().any(is_infinite) || self.options.ieee_strict;
        require!(
            is_plain,
            self.at,
            SpecialFloatLiteral,
            "NaN and infinity literals are not allowed by this shader model"
        );
        let rows = self.rows_read();
        let mut order = Vec::new();
        let mut places = vec![(0, 0); rows.len()];
        for bank in Bank::ALL {
            order.extend(self.place_constants(bank, uniforms, &rows, &mut places)?);
        }
        if !order.is_empty() {
            let module = self.b.finish_module();
            self.b.module = self.b.rewrite(module, &mut Relocation(places))?;
        }
        order.extend(self.place_samplers(uniforms, usage)?);
        self.b.module.reorder_resources(&order);
        Ok(())
    }
}
