//! Constant, raw, structured and typed buffers, and specialization constants.

use super::resources::Declared;
use super::values::{literal_of, scalar_of};
use super::{Dialect, Emit, Expr, NOWHERE};
use dxshift_interface::{Parameter, Register, RegisterClass, Result, TexelFormat, bail, error};
use dxshift_ir::view::{LoadRow, WordAccess};
use dxshift_ir::{Inst, Op, Scalar, Type, Value};
use naga::{AtomicFunction, BinaryOperator as Binary, Expression, MathFunction};

/// In MSL, the buffer whose words stand in for the specialization constants. Direct3D has no such
/// register.
const PARAMETERS: Register = Register::new(RegisterClass::ConstantBuffer, 14);

impl Emit<'_> {
    pub(super) fn load_row(&mut self, inst: &Inst) -> Result<Expr> {
        let LoadRow { handle, row } = inst.as_load_row();
        let Declared { global, scalar, rows, .. } = self.declared(handle)?;
        let (pointer, exists) = self.element(global, row, rows);
        let row = self.load(pointer);
        let row = self.retype(row, scalar, scalar_of(inst.ty.scalar()), 4);
        Ok(self.or_zero(exists, row, inst.ty))
    }

    pub(super) fn specialization_constant(&mut self, inst: &Inst) -> Result<Expr> {
        let id = inst.spec_id();
        let default = inst.as_spec_constant().default;
        let scalar = inst.ty.scalar();
        if self.job.dialect == Dialect::Msl {
            let has_id = |&(parameter, first): &(Parameter, u32)| {
                (id.wrapping_sub(first) as usize) < parameter.default_bits().len()
            };
            let is_parameter = self.module.specialization.iter().any(has_id);
            return if is_parameter {
                self.parameter_in_buffer(id, scalar)
            } else {
                Ok(self.value(default))
            };
        }
        if let Some(&known) = self.resources.overrides.get(&id) {
            return Ok(known);
        }
        let short_id = u16::try_from(id)
            .map_err(|_| error!(Options, "the id {id} is too large for an override"))?;
        let default = self.function.splat_bits(default).unwrap_or(0);
        // The largest float has no literal, and its neighbour serves as well.
        let default = literal_of(scalar, default).or(literal_of(scalar, default.saturating_sub(1)));
        let ty = self.ty(inst.ty);
        let module = &mut self.out.module;
        let init = default
            .map(|literal| module.global_expressions.append(Expression::Literal(literal), NOWHERE));
        let parameter = self
            .module
            .specialization
            .iter()
            .filter(|(_, first)| *first <= id)
            .max_by_key(|(_, first)| *first);
        let name =
            parameter.map_or("constant", |(parameter, _)| parameter.name()).replace('-', "_");
        let constant = module
            .overrides
            .append(naga::Override { name: Some(name), id: Some(short_id), ty, init }, NOWHERE);
        let constant = self.add_given(Expression::Override(constant));
        Ok(*self.resources.overrides.entry(id).or_insert(constant))
    }

    fn parameter_in_buffer(&mut self, id: u32, scalar: Scalar) -> Result<Expr> {
        let buffer = match self.resources.parameters {
            Some(buffer) => buffer,
            None => {
                let last = self.module.specialization.iter().map(|(parameter, first)| {
                    first.saturating_add(parameter.default_bits().len() as u32)
                });
                let words = last.max().unwrap_or(1);
                let variable = self.uniform_variable(Scalar::I32, words.div_ceil(4));
                self.bind("parameters", PARAMETERS, variable, None)?
            }
        };
        self.resources.parameters = Some(buffer);
        let row = self.member(buffer, id as usize / 4);
        let word = self.member(row, id as usize % 4);
        let word = self.load(word);
        Ok(self.retype(word, naga::Scalar::U32, scalar_of(scalar), 1))
    }

    /// The pointer to a word. Direct3D ignores what is outside a buffer, where the others pick some
    /// other word.
    fn word(&mut self, base: Expr, index: Expr, exists: Expr) -> Expr {
        let first = self.uint(0);
        let index = self.select(exists, index, first);
        self.add(Expression::Access { base, index })
    }

    /// The pointer to the word of an access, and whether the buffer has it.
    fn checked_word(&mut self, access: WordAccess, ty: Type) -> Result<(Expr, Expr)> {
        self.need(ty.scalar().bits() <= 32, "64-bit buffer accesses")?;
        let base = self.declared(access.handle)?.global;
        let mut index = self.value(access.index);
        if ty.scalar() == Scalar::I16 {
            index = self.binary_bits(Binary::ShiftRight, index, Type::I32, 1);
        }
        let length = self.add(Expression::ArrayLength(base));
        let exists = self.binary(Binary::Less, index, length);
        Ok((self.word(base, index, exists), exists))
    }

    pub(super) fn buffer_words(&mut self, handle: Value) -> Result<Expr> {
        let buffer = self.declared(handle)?;
        Ok(self.add(Expression::ArrayLength(buffer.global)))
    }

    pub(super) fn load_word(&mut self, inst: &Inst) -> Result<Expr> {
        let access = inst.as_word_access();
        let (pointer, exists) = self.checked_word(access, inst.ty)?;
        let mut word = self.load(pointer);
        if inst.ty.scalar() == Scalar::I16 {
            let shift = self.shift_of_half(access.index);
            word = self.binary(Binary::ShiftRight, word, shift);
        }
        let word = self.narrow(word, inst.ty);
        Ok(self.or_zero(Some(exists), word, inst.ty))
    }

    pub(super) fn atomic_word(&mut self, inst: &Inst) -> Result<Expr> {
        let access = inst.as_word_access();
        let (pointer, exists) = self.checked_word(access, inst.ty)?;
        self.atomic(inst, Some(exists), pointer, access.value, access.comparand)
    }

    /// An increment gives the old count, and a decrement the new one.
    pub(super) fn step_counter(&mut self, inst: &Inst) -> Result<Expr> {
        let counter = self.declared_counter(inst.as_on_resource().handle)?.global;
        let one = self.uint(1);
        let pointer = self.member(counter, 0);
        if inst.op == Op::IncrementCounter {
            return Ok(self.plain_atomic(pointer, AtomicFunction::Add, one));
        }
        let old = self.plain_atomic(pointer, AtomicFunction::Subtract, one);
        Ok(self.binary(Binary::Subtract, old, one))
    }

    pub(super) fn store_word(&mut self, access: WordAccess) -> Result<()> {
        let ty = self.function[access.value].ty;
        let (pointer, exists) = self.checked_word(access, ty)?;
        let value = self.value(access.value);
        if ty == Type::I32 {
            self.when(Some(exists), |emit| emit.store(pointer, value));
            return Ok(());
        }
        // Another thread may be storing the other half of the word.
        let shift = self.shift_of_half(access.index);
        let upper_half = self.uint(0xffff_0000);
        let kept = self.binary(Binary::ShiftRight, upper_half, shift);
        let placed = self.binary(Binary::ShiftLeft, value, shift);
        self.when(Some(exists), |emit| {
            emit.plain_atomic(pointer, AtomicFunction::And, kept);
            emit.plain_atomic(pointer, AtomicFunction::InclusiveOr, placed);
        });
        Ok(())
    }

    /// The lowest bit of a 16-bit access within its word.
    fn shift_of_half(&mut self, index: Value) -> Expr {
        let index = self.value(index);
        let half = self.binary_bits(Binary::And, index, Type::I32, 1);
        self.binary_bits(Binary::ShiftLeft, half, Type::I32, 4)
    }

    /// The words of one element of a typed buffer, which is a storage buffer here.
    fn element_words(&self, buffer: &Declared) -> Result<usize> {
        use TexelFormat::*;
        Ok(match buffer.format {
            Some(R32Float | R32Uint | R32Sint | Rgba8Unorm | Rgba8Snorm) => 1,
            Some(Rg32Float | Rg32Uint | Rg32Sint) => 2,
            Some(Rgb32Float | Rgb32Uint | Rgb32Sint) => 3,
            Some(Rgba32Float | Rgba32Uint | Rgba32Sint) | None => 4,
            Some(format) => {
                bail!(
                    Unsupported,
                    "{} has no typed buffers of the format {format}",
                    self.job.dialect.name()
                )
            }
        })
    }

    pub(super) fn typed_length(&mut self, buffer: &Declared) -> Result<Expr> {
        let words = self.element_words(buffer)?;
        let length = self.add(Expression::ArrayLength(buffer.global));
        Ok(if words == 1 {
            length
        } else {
            self.binary_bits(Binary::Divide, length, Type::I32, words as u64)
        })
    }

    /// The pointers to the words of an element, and whether the buffer has it.
    pub(super) fn typed_element(
        &mut self,
        buffer: &Declared,
        index: Value,
    ) -> Result<(Vec<Expr>, Expr)> {
        let words = self.element_words(buffer)?;
        let length = self.typed_length(buffer)?;
        let index = self.value(index);
        let exists = self.binary(Binary::Less, index, length);
        let zero = self.uint(0);
        let index = self.select(exists, index, zero);
        let first = if words == 1 {
            index
        } else {
            self.binary_bits(Binary::Multiply, index, Type::I32, words as u64)
        };
        let pointer = |step: u64| {
            let index = if step == 0 {
                first
            } else {
                self.binary_bits(Binary::Add, first, Type::I32, step)
            };
            self.add(Expression::Access { base: buffer.global, index })
        };
        Ok(((0..words as u64).map(pointer).collect(), exists))
    }

    /// Four lanes of the buffer's own scalar.
    pub(super) fn load_typed(&mut self, buffer: &Declared, index: Value) -> Result<Expr> {
        let (pointers, exists) = self.typed_element(buffer, index)?;
        let load = |pointer| {
            let word = self.load(pointer);
            self.or_zero(Some(exists), word, Type::I32)
        };
        let mut words: Vec<_> = pointers.into_iter().map(load).collect();
        match buffer.format {
            Some(TexelFormat::Rgba8Unorm) => {
                return Ok(self.math(MathFunction::Unpack4x8unorm, &words));
            }
            Some(TexelFormat::Rgba8Snorm) => {
                return Ok(self.math(MathFunction::Unpack4x8snorm, &words));
            }
            _ => {}
        }
        // The lanes that the format lacks are 0, and alpha is 1.
        let one = if buffer.scalar == naga::Scalar::F32 { 1_f32.to_bits() } else { 1 };
        words.extend([0, 0, 0, one][words.len()..].iter().map(|&bits| self.uint(bits)));
        let bits = self.construct(Scalar::I32.times(4), words);
        Ok(self.retype(bits, naga::Scalar::U32, buffer.scalar, 4))
    }

    pub(super) fn store_typed(
        &mut self,
        buffer: &Declared,
        index: Value,
        texel: Expr,
    ) -> Result<()> {
        let (pointers, exists) = self.typed_element(buffer, index)?;
        let (bits, lanes) = match buffer.format {
            Some(TexelFormat::Rgba8Unorm) => (self.math(MathFunction::Pack4x8unorm, &[texel]), 1),
            Some(TexelFormat::Rgba8Snorm) => (self.math(MathFunction::Pack4x8snorm, &[texel]), 1),
            _ => (self.retype(texel, buffer.scalar, naga::Scalar::U32, 4), 4),
        };
        self.when(Some(exists), |emit| {
            for (lane, pointer) in pointers.into_iter().enumerate() {
                let word = emit.swizzle(bits, lanes, lane..lane + 1);
                emit.store(pointer, word);
            }
        });
        Ok(())
    }
}
