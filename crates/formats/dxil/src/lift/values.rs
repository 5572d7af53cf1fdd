//! What each LLVM value has become.

use super::Lift;
use crate::model::{Module, Type as LlvmType, TypeId, ValueId, ValueKind};
use dxshift_interface::{Error, Result, bail, ensure, error};
use dxshift_ir::structure::NONE;
use dxshift_ir::{Flags, Op, Scalar, Type, Value, Variable, eval};

/// Constant expressions inside one another.
const EXPRESSION_DEPTH: u32 = 32;
/// Where a struct's flag lies among the variables of its escape.
const FLAG_LANE: usize = 4;

/// What is known about a value before the shader runs, which says what its IR value means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Unset,
    /// A number or boolean.
    Scalar,
    /// The lanes are the members of a struct.
    Lanes,
    /// The lanes are the words of a constant buffer's row.
    Row,
    /// An index into this object.
    Pointer(u16),
    /// An index into this array of resources, and whether it may differ between lanes.
    Handle(u16, bool),
    /// The same for a descriptor heap, before the kind of resource is known.
    Heap(bool),
}

/// A lifted value.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lifted {
    pub form: Form,
    pub value: Value,
    /// The last member of a struct that does not fit the lanes: a status, carry or success.
    pub flag: Value,
}

impl Lifted {
    pub fn new(form: Form, value: Value) -> Self {
        Self { form, value, flag: Value::NONE }
    }
}

impl From<Value> for Lifted {
    fn from(value: Value) -> Self {
        Self::new(Form::Scalar, value)
    }
}

/// The blocks that one block dominates, as a run of the dominator tree's preorder.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    pub first: u32,
    pub count: u32,
}

impl Scope {
    const EVERYWHERE: Self = Self { first: 0, count: NONE };

    /// Whether the block that `inner` starts with lies in this scope.
    #[inline(always)]
    fn holds(self, inner: Self) -> bool {
        inner.first.wrapping_sub(self.first) < self.count
    }
}

/// It keeps the parts of a [`Lifted`] apart. A copy of the whole would read in one piece what has
/// just been written in several, which stalls the processor.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Slot {
    value: Value,
    /// The blocks that may use it.
    scope: Scope,
    form: Form,
    /// Its entry of `escapes` plus 1, or 0.
    escape: u32,
    flag: Value,
}

impl Slot {
    #[inline(always)]
    fn set(&mut self, lifted: Lifted, scope: Scope) {
        self.value = lifted.value;
        self.form = lifted.form;
        self.flag = lifted.flag;
        self.scope = scope;
    }

    #[inline(always)]
    fn lifted(&self) -> Lifted {
        Lifted { form: self.form, value: self.value, flag: self.flag }
    }
}

/// How the IR holds the values of a type.
#[derive(Clone, Copy)]
pub(super) struct Number {
    /// It is absent if they are no numbers or booleans.
    pub scalar: Option<Scalar>,
    /// The bits above the width of an integer, which are zeros. LLVM makes odd widths for tables of
    /// bits.
    pub spare_bits: u8,
    /// Whether it is a `half` of minimum precision.
    pub is_relaxed: bool,
}

impl Number {
    fn of(ty: LlvmType, is_native_16_bit: bool) -> Self {
        let (scalar, width) = match ty {
            LlvmType::Integer(1) => (Scalar::Bool, 1),
            LlvmType::Integer(16) if is_native_16_bit => (Scalar::I16, 16),
            LlvmType::Integer(width @ ..=32) => (Scalar::I32, width),
            LlvmType::Integer(width) => (Scalar::I64, width),
            LlvmType::Float(16) if is_native_16_bit => (Scalar::F16, 16),
            LlvmType::Float(width @ ..=32) => (Scalar::F32, width),
            LlvmType::Float(_) => (Scalar::F64, 64),
            _ => return Self { scalar: None, spare_bits: 0, is_relaxed: false },
        };
        Self {
            scalar: Some(scalar),
            spare_bits: if scalar.is_integer() { (scalar.bits() - width) as u8 } else { 0 },
            is_relaxed: scalar == Scalar::F32 && width == 16,
        }
    }
}

/// A value that is used after the loop that computes it. It passes through variables.
#[derive(Clone, Copy)]
struct Escape {
    /// The outermost loop that it leaves.
    header: u32,
    variable: Option<Variable>,
    /// Four lanes and a flag for a struct; otherwise 1.
    width: usize,
}

#[derive(Default)]
pub(super) struct Values {
    /// For each type.
    numbers: Vec<Number>,
    slots: Vec<Slot>,
    escapes: Vec<Escape>,
    /// Each escape's header and position, sorted.
    by_loop: Vec<(u32, usize)>,
    /// That of the current block.
    pub scope: Scope,
    /// Constant expressions that are being lifted inside one another.
    depth: u32,
}

impl Values {
    pub fn begin_module(&mut self, module: &Module, is_native_16_bit: bool) {
        self.numbers.clear();
        self.numbers.extend(module.types.iter().map(|&ty| Number::of(ty, is_native_16_bit)));
    }

    pub fn reset(&mut self, count: usize) {
        self.slots.clear();
        self.slots.resize(count, Slot::default());
        self.escapes.clear();
        self.scope = Scope::EVERYWHERE;
        self.depth = 0;
    }

    pub fn sort_escapes(&mut self) {
        self.by_loop.clear();
        self.by_loop
            .extend(self.escapes.iter().enumerate().map(|(index, escape)| (escape.header, index)));
        self.by_loop.sort_unstable();
    }
}

#[cold]
pub(super) fn wrong_type() -> Error {
    error!(Invalid, "an operand has the wrong type")
}

impl Lift<'_> {
    /// The IR's type for a number or boolean.
    #[inline]
    pub(super) fn scalar_of(&self, ty: TypeId) -> Option<Scalar> {
        self.tables.values.numbers[ty.index()].scalar
    }

    /// How the IR holds a value.
    #[inline]
    pub(super) fn number_of(&self, value: ValueId) -> Number {
        self.tables.values.numbers[self.module[value].ty.index()]
    }

    /// The type of a result that must be a number or boolean.
    #[inline]
    pub(super) fn result_scalar(&self, result: ValueId) -> Result<Scalar> {
        self.module
            .values
            .get(result.index())
            .and_then(|value| self.scalar_of(value.ty))
            .ok_or_else(wrong_type)
    }

    /// Notes that a value which is computed in the loop `home` is used in `block`.
    pub(super) fn note_use(&mut self, value: ValueId, home: u32, block: u32) {
        let values = &mut self.tables.values;
        let known = values.slots[value.index()].escape.checked_sub(1).map(|index| index as usize);
        let from = known.map_or(home, |index| values.escapes[index].header);
        let Some(header) = self.graph.outermost_left(from, self.graph.loop_of(block)) else {
            return;
        };
        if let Some(index) = known {
            values.escapes[index].header = header;
            return;
        }
        // A file may define constants between the instructions of a loop.
        if !matches!(self.module[value].kind, ValueKind::Result(_)) {
            return;
        }
        let width = if matches!(self.module.type_of(value), LlvmType::Struct { .. }) {
            FLAG_LANE + 1
        } else {
            1
        };
        values.escapes.push(Escape { header, variable: None, width });
        values.slots[value.index()].escape = values.escapes.len() as u32;
    }

    pub(super) fn declare_escapes(&mut self, header: u32) {
        let Values { by_loop, escapes, .. } = &mut self.tables.values;
        let start = by_loop.partition_point(|&(other, _)| other < header);
        for &(_, index) in by_loop[start..].iter().take_while(|&&(other, _)| other == header) {
            escapes[index].variable = Some(self.b.declare(Scalar::I32, escapes[index].width));
        }
    }

    #[inline(always)]
    pub(super) fn define(&mut self, result: ValueId, lifted: Lifted) -> Result<()> {
        let values = &mut self.tables.values;
        let Some(slot) = values.slots.get_mut(result.index()) else { return Ok(()) };
        slot.set(lifted, values.scope);
        match slot.escape {
            0 => Ok(()),
            escape => self.keep(escape, lifted.value, lifted.flag),
        }
    }

    #[inline(never)]
    fn keep(&mut self, escape: u32, value: Value, flag: Value) -> Result<()> {
        let Escape { variable: Some(variable), width, .. } =
            self.tables.values.escapes[escape as usize - 1]
        else {
            return Err(wrong_type());
        };
        for (value, step) in
            [(value, 0), (flag, FLAG_LANE)].into_iter().filter(|(value, _)| value.is_some())
        {
            ensure!(
                step + self.b.type_of(value).lanes() <= width,
                Invalid,
                "a result has the wrong type"
            );
            self.b.write_typed(variable.offset(step), value);
        }
        Ok(())
    }

    /// A number or boolean.
    #[inline(always)]
    pub(super) fn scalar(&mut self, id: ValueId) -> Result<Value> {
        let slot = &self.tables.values.slots[id.index()];
        // `&` in place of `&&` leaves one branch on this hot path.
        if slot.scope.holds(self.tables.values.scope)
            & (slot.escape == 0)
            & (slot.form == Form::Scalar)
        {
            return Ok(slot.value);
        }
        self.scalar_elsewhere(id)
    }

    #[inline(never)]
    fn scalar_elsewhere(&mut self, id: ValueId) -> Result<Value> {
        let lifted = self.lifted_elsewhere(id)?;
        if lifted.form == Form::Scalar { Ok(lifted.value) } else { Err(wrong_type()) }
    }

    /// A number or boolean of one type.
    #[inline(always)]
    pub(super) fn typed(&mut self, id: ValueId, ty: Type) -> Result<Value> {
        let value = self.scalar(id)?;
        if self.b.type_of(value) == ty { Ok(value) } else { Err(wrong_type()) }
    }

    /// Any value.
    #[inline(always)]
    pub(super) fn lifted(&mut self, id: ValueId) -> Result<Lifted> {
        let slot = &self.tables.values.slots[id.index()];
        if slot.scope.holds(self.tables.values.scope) & (slot.escape == 0) {
            return Ok(slot.lifted());
        }
        self.lifted_elsewhere(id)
    }

    /// A constant at its first use, or a value that has left its loop.
    #[inline(never)]
    fn lifted_elsewhere(&mut self, id: ValueId) -> Result<Lifted> {
        let slot = &self.tables.values.slots[id.index()];
        // What is not in scope is a constant at its first use, or else an error.
        if !slot.scope.holds(self.tables.values.scope) {
            let lifted = self.constant(id)?;
            self.tables.values.slots[id.index()].set(lifted, Scope::EVERYWHERE);
            return Ok(lifted);
        }
        let mut lifted = slot.lifted();
        if let Some(variable) = slot
            .escape
            .checked_sub(1)
            .and_then(|at| self.tables.values.escapes[at as usize].variable)
        {
            for (value, step) in [(&mut lifted.value, 0), (&mut lifted.flag, FLAG_LANE)] {
                if value.is_some() {
                    *value = self.b.read(variable.offset(step), self.b.type_of(*value));
                }
            }
        }
        Ok(lifted)
    }

    /// The bits of a constant as the IR's type has them.
    pub(super) fn constant_bits(&self, ty: TypeId, bits: u64) -> u64 {
        match self.module[ty] {
            LlvmType::Float(16) if !self.entry.is_native_16_bit => {
                eval::from_float(Scalar::F32, eval::to_float(Scalar::F16, bits))
            }
            _ => bits,
        }
    }

    fn constant(&mut self, id: ValueId) -> Result<Lifted> {
        let value = self.module[id];
        let bits = match value.kind {
            ValueKind::Integer(bits) | ValueKind::Float(bits) => self.constant_bits(value.ty, bits),
            ValueKind::Null | ValueKind::Undef => 0,
            ValueKind::Global(index) => return self.global(index as usize),
            ValueKind::Expression(operation, operands) => {
                self.tables.values.depth += 1;
                ensure!(
                    self.tables.values.depth <= EXPRESSION_DEPTH,
                    Limit,
                    "constant expressions nest too deeply"
                );
                let operands = self.module.operands(operands);
                let is_constant =
                    |&operand: &ValueId| !matches!(self.module[operand].kind, ValueKind::Result(_));
                ensure!(
                    operands.iter().all(is_constant),
                    Invalid,
                    "a constant is made of something else"
                );
                let lifted = self.compute(operation, id, operands)?;
                self.tables.values.depth -= 1;
                return Ok(lifted);
            }
            ValueKind::Result(_) => bail!(Invalid, "a value is used where it is not defined"),
            _ => return Err(wrong_type()),
        };
        let scalar = self.scalar_of(value.ty).ok_or_else(wrong_type)?;
        Ok(self.b.constant(scalar, bits).into())
    }

    /// `value` as another type of the same class. Integers change their width, or else their class,
    /// by `is_signed`.
    #[inline]
    pub(super) fn coerce(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        if self.b.type_of(value).scalar() == to {
            value
        } else {
            self.change_type(value, to, is_signed)
        }
    }

    fn change_type(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        let ty = self.b.type_of(value);
        let resize = match ty.scalar() {
            Scalar::Bool => {
                let [set, clear] = [if is_signed { u64::MAX } else { 1 }, 0];
                let [set, clear] =
                    [set, clear].map(|bits| self.b.splat(ty.with_scalar(to.as_integer()), bits));
                let number = self.b.select(value, set, clear);
                return self.b.reinterpret(number, to);
            }
            from if to == Scalar::Bool || from.bits() == to.bits() => {
                return self.b.reinterpret(value, to);
            }
            from if from.is_float() && to.is_float() => Op::FloatResize,
            _ if is_signed => Op::SintResize,
            _ => Op::UintResize,
        };
        if resize == Op::FloatResize {
            // Otherwise a driver may drop a rounding to half whose result is widened again.
            let flags = if to == Scalar::F16 { Flags::PRECISE } else { Flags::empty() };
            return self.b.convert(resize, flags, value, to);
        }
        let bits = self.b.reinterpret(value, ty.scalar().as_integer());
        let resized = self.b.convert(resize, Flags::empty(), bits, to.as_integer());
        self.b.reinterpret(resized, to)
    }
}
