//! Accesses that a target lacks, in terms of simpler ones.

use super::Builder;
use crate::view::{BufferAccess, SamplePosition, TextureSize};
use crate::{Inst, Object, Op, Scalar, Type, Value, eval};
use dxshift_interface::{Guarantees, Parameter};

/// Direct3D's standard patterns for 1, 2, 4, 8 and 16 samples, in sixteenths of a pixel.
#[rustfmt::skip]
const SAMPLE_PATTERNS: [[i8; 2]; 31] = [
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];
const SAMPLE_PATTERNS_NAME: &str = "sample_positions";

impl Builder {
    pub(super) fn expand_access(&mut self, inst: Inst) -> Value {
        match inst.op {
            Op::LoadBuffer => self.load_words(&inst),
            Op::StoreBuffer => {
                self.store_words(self.code.as_buffer_access(&inst));
                Value::NONE
            }
            Op::AtomicBuffer => {
                let access = self.code.as_buffer_access(&inst);
                let index = self.word_index(access, inst.ty);
                let operands = [access.handle, index, access.value, access.comparand];
                self.emit(Inst::new(Op::AtomicWord, inst.ty, operands).with_atomic(inst.atomic()))
            }
            Op::TextureSize => self.guarded_size(&inst),
            Op::SamplePosition => {
                let SamplePosition { handle, sample } = inst.as_sample_position();
                self.standard_sample_position(handle, sample)
            }
            op if op.is_wave() => self.expand_wave(inst),
            _ => self.no_expansion(inst),
        }
    }

    fn load_words(&mut self, load: &Inst) -> Value {
        let access = self.code.as_buffer_access(load);
        let word = load.ty.scalar().as_integer().times(1);
        let first = self.word_index(access, word);
        let mut words = [Value::NONE; 4];
        let words = &mut words[..load.ty.lanes()];
        for (step, loaded) in words.iter_mut().enumerate() {
            let index = self.binary_bits(Op::IAdd, first, step as u64);
            *loaded = self.emit(
                Inst::new(Op::LoadWord, word, [access.handle, index]).with_flags(load.flags()),
            );
        }
        let bits = self.concatenate(words);
        self.bitcast(bits, load.ty)
    }

    fn store_words(&mut self, access: BufferAccess) {
        let bits = self.reinterpret(access.value, self.type_of(access.value).scalar().as_integer());
        let ty = self.type_of(bits);
        let first = self.word_index(access, ty.lane());
        for step in 0..ty.lanes() {
            let index = self.binary_bits(Op::IAdd, first, step as u64);
            let word = self.extract(bits, step);
            self.emit(Inst::new(Op::StoreWord, Type::VOID, [access.handle, index, word]));
        }
    }

    fn guarded_size(&mut self, query: &Inst) -> Value {
        let TextureSize { handle, level } = query.as_texture_size();
        let size = self.emit(Inst::new(Op::TextureSize, query.ty, [handle, level]));
        // Every texture has its first level.
        if !level.is_some() || self.code.splat_bits(level) == Some(0) {
            return size;
        }
        let levels = self.emit(Inst::new(Op::TextureLevels, Type::I32, [handle]));
        let exists = self.binary(Op::ULt, level, levels);
        let zero = self.splat(query.ty, 0);
        self.select(exists, size, zero)
    }

    /// The position of an access in an array of `word`s.
    fn word_index(&mut self, access: BufferAccess, word: Type) -> Value {
        let BufferAccess { handle, mut element, offset, .. } = access;
        let word_bytes = u64::from(word.scalar().bits() / 8);
        let within = self.binary_bits(Op::UShr, offset, word_bytes.ilog2().into());
        if !element.is_some() {
            return within;
        }
        let stride = u64::from(self.resource(handle).size).max(1);
        // Without this limit, the address of an element far out of range would wrap around into
        // range.
        let last = (1 << 32) / stride - 1;
        let is_robust = self.guarantees().contains(Guarantees::ROBUST_BUFFERS);
        if !is_robust && u64::from(self.integer_range(element).unsigned_high()) > last {
            element = self.at_most(element, last as u32);
        }
        let start = self.binary_bits(Op::IMul, element, stride / word_bytes);
        self.binary(Op::IAdd, start, within)
    }

    fn standard_sample_position(&mut self, handle: Value, sample: Value) -> Value {
        let known =
            self.module.objects.iter().position(|object| object.name == SAMPLE_PATTERNS_NAME);
        let table = known.unwrap_or_else(|| {
            let lanes = SAMPLE_PATTERNS.as_flattened().iter();
            let data = lanes
                .map(|&sixteenths| eval::from_float(Scalar::F32, f64::from(sixteenths) / 16.0))
                .collect();
            self.declare_object(Object::table(SAMPLE_PATTERNS_NAME, Scalar::F32.times(2), data))
        });
        let count = match handle.some() {
            Some(handle) => self.emit(Inst::new(Op::TextureSamples, Type::I32, [handle])),
            None => self.parameter(Parameter::SampleCount),
        };
        // The pattern for n samples starts at row n - 1, and row 0 is the centre.
        let first = self.binary_bits(Op::ISub, count, 1);
        let exists = self.binary(Op::ULt, sample, count);
        let row = self.binary(Op::IAdd, first, sample);
        let centre = self.uint(0);
        let row = self.select(exists, row, centre);
        self.load(table, row)
    }
}
