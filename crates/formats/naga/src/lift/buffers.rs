//! Memory that is addressed by byte: uniform buffers, storage buffers and the task payload.

use super::Lift;
use super::calc::calc;
use super::place::{Place, Root};
use super::types::Form;
use dxshift_interface::{Result, bail, ensure};
use dxshift_ir::{Flags, Inst, Op, Scalar, Type, Value};

impl Lift<'_> {
    pub(super) fn load_bytes(&mut self, place: Place, ty: Type) -> Value {
        let scalar = ty.scalar();
        // Its place in a row of four words. A value that lies within one row takes one load.
        let first_word = place.offset as usize / 4 % 4;
        match place.root {
            Root::Storage(handle) => {
                let address = self.address(place);
                self.b.emit(Inst::new(Op::LoadBuffer, ty, [handle, Value::NONE, address]))
            }
            Root::Uniform(handle)
                if scalar.bits() == 32
                    && !place.dynamic.is_some()
                    && first_word + ty.lanes() <= 4 =>
            {
                let row = self.b.uint(place.offset / 16);
                let row = self.accumulate(place.rows, row);
                let row = self.b.load_row(handle, row, scalar);
                self.b.swizzle(row, first_word..first_word + ty.lanes())
            }
            _ => {
                let mut lanes = [Value::NONE; 4];
                for (index, lane) in (0..).zip(&mut lanes[..ty.lanes()]) {
                    let offset = place.offset.wrapping_add(index * scalar.bits() / 8);
                    *lane = self.load_from_words(Place { offset, ..place }, scalar);
                }
                self.b.concatenate(&lanes[..ty.lanes()])
            }
        }
    }

    fn load_from_words(&mut self, place: Place, scalar: Scalar) -> Value {
        let address = self.address(place);
        let word = self.word(place, address);
        match scalar.bits() {
            16 => {
                // The upper half of a word is at byte 2, which is bit 16.
                let shifted = calc!(self.b, (UShr word (Shl (And address 2) 3)));
                let half = self.b.convert(Op::UintResize, Flags::empty(), shifted, Scalar::I16);
                self.b.reinterpret(half, scalar)
            }
            64 => {
                let next = calc!(self.b, (IAdd address 4));
                let words = [word, self.word(place, next)];
                let words = self.b.concatenate(&words);
                self.b.bitcast(words, scalar.times(1))
            }
            _ => self.b.reinterpret(word, scalar),
        }
    }

    fn word(&mut self, place: Place, address: Value) -> Value {
        match place.root {
            Root::Uniform(handle) => {
                let row = calc!(self.b, (UShr address 4));
                let lane = calc!(self.b, (And (UShr address 2) 3));
                let row = self.accumulate(place.rows, row);
                let row = self.b.load_row(handle, row, Scalar::I32);
                self.lane_at(row, lane)
            }
            Root::Payload(object) => {
                let index = self.payload_index(object, address);
                self.b.load(object, index)
            }
            Root::Cells(_) | Root::Storage(_) => self.b.uint(0),
        }
    }

    fn payload_index(&mut self, object: usize, address: Value) -> Value {
        let index = calc!(self.b, (UShr address 2));
        self.within(index, self.b.module.objects[object].length)
    }

    pub(super) fn store_bytes(&mut self, place: Place, value: Value) -> Result<()> {
        let address = self.address(place);
        let ty = self.b.type_of(value);
        match place.root {
            Root::Storage(handle) => {
                self.b.emit(Inst::new(
                    Op::StoreBuffer,
                    Type::VOID,
                    [handle, Value::NONE, address, value],
                ));
            }
            Root::Payload(object) => {
                let is_word = ty.scalar().bits() == 32 || ty == Type::BOOL;
                ensure!(is_word, Unsupported, "a task payload cannot hold {ty}");
                let words = self.b.reinterpret(value, Scalar::I32);
                for lane in 0..ty.lanes() {
                    let address = calc!(self.b, (IAdd address {4 * lane as u32}));
                    let index = self.payload_index(object, address);
                    let word = self.b.extract(words, lane);
                    self.b.store(object, index, 0, word);
                }
            }
            _ => bail!(Invalid, "a uniform buffer is written"),
        }
        Ok(())
    }

    /// The number of elements between a place and the end of its buffer.
    pub(super) fn array_length(&mut self, place: Place) -> Result<Value> {
        let (Root::Storage(handle), Form::Array { stride, .. }) = (place.root, place.form) else {
            bail!(Invalid, "only an array in a storage buffer has a length at run time")
        };
        let words = self.b.emit(Inst::new(Op::BufferWords, Type::I32, [handle]));
        let start = self.address(place);
        Ok(calc!(self.b, (UDiv (ISub (Shl words 2) start) stride)))
    }
}
