//! Constant, raw and structured buffers, counters and atomics.

use super::Lift;
use super::values::{Form, Lifted, wrong_type};
use crate::model::{TypeId, ValueId};
use crate::numbers::STATUS;
use crate::opcode::Opcode;
use dxshift_interface::{ResourceKind, Result, ensure, error, lane_runs};
use dxshift_ir::{Combine, Flags, Inst, Op, Scalar, Type, Value};

impl Lift<'_> {
    /// The type of the members of the struct that a call gives.
    pub(super) fn member_type(&self, result: ValueId) -> Option<TypeId> {
        self.module.member_type(self.module.values.get(result.index())?.ty, 0)
    }

    /// The same as the IR has it.
    pub(super) fn member_scalar(&self, result: ValueId) -> Result<Scalar> {
        self.member_type(result).and_then(|member| self.scalar_of(member)).ok_or_else(wrong_type)
    }

    /// The members that are extracted from the struct that a call gives.
    pub(super) fn used_members(&self, result: ValueId) -> u8 {
        let extracted = self.module.values.get(result.index()).map_or(0, |value| value.extracted);
        let is_merged = self.tables.flow.merged_structs.binary_search(&result).is_ok();
        if is_merged { extracted | 0b1111 } else { extracted }
    }

    pub(super) fn sparse_flag(&self, result: ValueId) -> Flags {
        if self.used_members(result) >> STATUS & 1 != 0 { Flags::SPARSE } else { Flags::empty() }
    }

    /// What an access read, with its status if `flags` asked for that.
    pub(super) fn with_status(&mut self, access: Value, flags: Flags) -> Lifted {
        let mut lifted = Lifted::new(Form::Lanes, access);
        if flags.contains(Flags::SPARSE) {
            lifted.flag = self.b.emit(Inst::new(Op::IsResident, Type::BOOL, [access]));
        }
        lifted
    }

    pub(super) fn load_row(&mut self, result: ValueId) -> Result<Lifted> {
        let scalar =
            if self.member_scalar(result)? == Scalar::F32 { Scalar::F32 } else { Scalar::I32 };
        let handle = self.handle(0)?;
        let row = self.integer(1)?;
        Ok(Lifted::new(Form::Row, self.b.load_row(handle, row, scalar)))
    }

    /// One number at a byte offset of a constant buffer.
    pub(super) fn load_constant(&mut self, result: ValueId) -> Result<Value> {
        let handle = self.handle(0)?;
        let offset = self.integer(1)?;
        let scalar = self.result_scalar(result)?;
        let mut word = self.constant_word(handle, offset);
        if scalar.bits() == 64 {
            let next = self.b.binary_bits(Op::IAdd, offset, 4);
            let halves = [word, self.constant_word(handle, next)];
            let halves = self.b.concatenate(&halves);
            return Ok(self.b.bitcast(halves, scalar.times(1)));
        }
        if scalar.bits() == 16 {
            let byte = self.b.binary_bits(Op::And, offset, 2);
            let bit = self.b.binary_bits(Op::Shl, byte, 3);
            word = self.b.binary(Op::UShr, word, bit);
        }
        Ok(self.coerce(word, scalar, false))
    }

    /// The word that holds a byte of a constant buffer, which the IR reads only by rows of 16
    /// bytes.
    fn constant_word(&mut self, handle: Value, offset: Value) -> Value {
        let row = self.b.binary_bits(Op::UShr, offset, 4);
        let within = self.b.binary_bits(Op::And, offset, 12);
        let row = self.b.load_row(handle, row, Scalar::I32);
        let mut chosen = self.b.extract(row, 0);
        for lane in 1..4 {
            let is_chosen = self.b.binary_bits(Op::IEq, within, 4 * lane as u64);
            let word = self.b.extract(row, lane);
            chosen = self.b.select(is_chosen, word, chosen);
        }
        chosen
    }

    /// What a buffer holds for a number: an integer, if the target sees words.
    fn stored_scalar(&self, scalar: Scalar) -> Scalar {
        if self.b.expands(Op::LoadBuffer) { scalar.as_integer() } else { scalar }
    }

    /// The element and the byte offset, from the two arguments at `position`.
    fn address(&mut self, handle: Value, position: usize) -> Result<[Value; 2]> {
        let first = self.integer(position)?;
        let is_structured = self.b.resource(handle).kind == ResourceKind::StructuredBuffer;
        Ok(if is_structured { [first, self.integer(position + 1)?] } else { [Value::NONE, first] })
    }

    pub(super) fn load_buffer(&mut self, result: ValueId) -> Result<Lifted> {
        let handle = self.handle(0)?;
        if self.b.resource(handle).kind == ResourceKind::TypedBuffer {
            let coordinate = self.integer(1)?;
            return Ok(self.fetch(result, handle, coordinate, Value::NONE, Value::NONE));
        }
        let [element, offset] = self.address(handle, 1)?;
        let flags = self.sparse_flag(result);
        // It reads from the first lane to the last one that is used.
        let lanes = (self.used_members(result) & 0b1111 | 1).ilog2() as usize + 1;
        let ty = self.stored_scalar(self.member_scalar(result)?).times(lanes);
        let loaded =
            self.b.emit(Inst::new(Op::LoadBuffer, ty, [handle, element, offset]).with_flags(flags));
        Ok(self.with_status(loaded, flags))
    }

    pub(super) fn store_buffer(&mut self) -> Result<Value> {
        const VALUES: usize = 3;
        const MASK: usize = VALUES + 4;
        let handle = self.handle(0)?;
        if self.b.resource(handle).kind == ResourceKind::TypedBuffer {
            let coordinate = self.integer(1)?;
            return self.store_texel(handle, coordinate, VALUES, Value::NONE);
        }
        let [element, offset] = self.address(handle, 1)?;
        let first = self.argument(VALUES)?;
        let ty = self.b.type_of(first);
        let stored = self.stored_scalar(ty.scalar());
        for run in lane_runs(self.immediate(MASK)? as u8) {
            let mut words = [Value::NONE; 4];
            for lane in run.clone() {
                let value = self.argument_as(VALUES + lane, ty)?;
                let value = self.with_sign(value, self.arguments[VALUES], true);
                words[lane] = self.coerce(value, stored, true);
            }
            let offset = self.b.binary_bits(
                Op::IAdd,
                offset,
                run.start as u64 * u64::from(stored.bits() / 8),
            );
            let value = self.b.concatenate(&words[run]);
            self.b.emit(Inst::new(Op::StoreBuffer, Type::VOID, [handle, element, offset, value]));
        }
        Ok(Value::NONE)
    }

    pub(super) fn update_counter(&mut self) -> Result<Value> {
        let handle = self.handle(0)?;
        let is_up = self.immediate(1)? as i8 > 0;
        let resource = self.b.code()[handle].resource();
        self.b.module.interface.resources[resource].counter = true;
        let op = if is_up { Op::IncrementCounter } else { Op::DecrementCounter };
        Ok(self.b.emit(Inst::new(op, Type::I32, [handle])))
    }

    pub(super) fn resource_atomic(&mut self, opcode: Opcode) -> Result<Value> {
        let mut handle = self.handle(0)?;
        let value = self.argument(5)?;
        let ty = self.b.type_of(value);
        let kind = self.b.resource(handle).kind;
        ensure!(
            matches!(ty.scalar(), Scalar::I32 | Scalar::I64),
            Invalid,
            "an atomic cannot work on {ty}"
        );
        // The three coordinates follow the operation, or else precede the comparand.
        let (combine, position, comparand) = if opcode == Opcode::AtomicBinOp {
            let combine = Combine::from_code(self.immediate(1)?)
                .filter(|&combine| !matches!(combine, Combine::CompareExchange | Combine::Mul));
            (
                combine.ok_or_else(|| error!(Invalid, "an atomic operation is unknown"))?,
                2,
                Value::NONE,
            )
        } else {
            (Combine::CompareExchange, 1, self.argument_as(4, ty)?)
        };
        let atomic = |op| Inst::new(op, ty, []).with_atomic(combine);
        if kind.has_bytes() {
            let [element, offset] = self.address(handle, position)?;
            let inst = self.b.with_operands(
                atomic(Op::AtomicBuffer),
                &[handle, element, offset, value, comparand],
            );
            return Ok(self.b.emit(inst));
        }
        if ty.scalar() == Scalar::I64 {
            handle = self.wide_handle(handle);
        }
        let coordinate = self.vector(position, Scalar::I32.times(kind.coordinate_lanes()))?;
        let inst =
            self.b.with_operands(atomic(Op::AtomicTexel), &[handle, coordinate, value, comparand]);
        Ok(self.b.emit(inst))
    }
}
