//! Arrays, buffers, counters and atomics.

use crate::arithmetic::split;
use crate::{Machine, Storage, kernels};
use dxshift_ir::{Combine, Inst, Op, Scalar, Space, Value, eval};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Makes the atomics of all threads take turns.
pub(crate) fn atomically() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Storage {
    /// An element of the array of `scalar`s that starts at word 0.
    fn number(&self, scalar: Scalar, index: usize) -> u64 {
        match scalar.bits() {
            16 => u64::from(self.word(index / 2) >> (16 * (index % 2)) & 0xffff),
            64 => u64::from(self.word(2 * index)) | u64::from(self.word(2 * index + 1)) << 32,
            _ => self.word(index).into(),
        }
    }

    fn set_number(&self, scalar: Scalar, index: usize, bits: u64) {
        match scalar.bits() {
            16 => {
                let (_turn, shift) = (atomically(), 16 * (index % 2));
                self.set_word(
                    index / 2,
                    self.word(index / 2) & !(0xffff << shift) | (bits as u32) << shift,
                );
            }
            64 => (0..2)
                .for_each(|half| self.set_word(2 * index + half, (bits >> (32 * half)) as u32)),
            _ => self.set_word(index, bits as u32),
        }
    }
}

impl<'a> Machine<'a> {
    /// What an invocation's handle names.
    #[inline]
    pub(crate) fn storage(&self, handle: Value, at: usize) -> Option<&'a Storage> {
        self.bound[self.function[handle].imm as usize]
            .storage
            .get(&self.word(handle, 0, at))
            .copied()
    }

    /// Two values as an atomic or a wave operation combines them.
    pub(crate) fn combine(
        &self,
        combine: Combine,
        scalar: Scalar,
        [old, new, comparand]: [u64; 3],
    ) -> u64 {
        let [integer, float] = match combine {
            Combine::Exchange => return new,
            Combine::CompareExchange => return if old == comparand { new } else { old },
            Combine::Add => [Op::IAdd, Op::FAdd],
            Combine::Mul => [Op::IMul, Op::FMul],
            Combine::And => [Op::And; 2],
            Combine::Or => [Op::Or; 2],
            Combine::Xor => [Op::Xor; 2],
            Combine::SMin => [Op::SMin, Op::FMin],
            Combine::SMax => [Op::SMax, Op::FMax],
            Combine::UMin => [Op::UMin, Op::FMin],
            Combine::UMax => [Op::UMax, Op::FMax],
        };
        eval::lane(
            if scalar.is_float() { float } else { integer },
            self.context(scalar, scalar),
            [old, new, 0, 0],
        )
    }

    /// Changes one number of a buffer or texture for an invocation, and gives what it was.
    pub(crate) fn update(&self, inst: &Inst, storage: &Storage, index: usize, at: usize) -> u64 {
        let (_turn, scalar, [.., operand, comparand]) = (atomically(), inst.ty.scalar(), inst.args);
        let old = storage.number(scalar, index);
        if !self.is_helper[at] {
            let operands = [old, self.get(operand, 0, at), self.get(comparand, 0, at)];
            storage.set_number(scalar, index, self.combine(inst.atomic(), scalar, operands));
        }
        old
    }

    pub(crate) fn access_object(&mut self, value: Value, inst: &Inst) {
        let (object, [index, operand, comparand, _]) =
            (&self.program.module.objects[inst.object()], inst.args);
        let (lanes, length, is_local) =
            (object.element.lanes(), object.length as usize, object.space == Space::Local);
        let (width, mut numbers) = (self.width, std::mem::take(&mut self.objects[inst.object()]));
        let place = |element: u32, lane: usize, at: usize| {
            let number = lanes * element as usize + lane;
            ((element as usize) < length).then_some(if is_local {
                number * width + at
            } else {
                number
            })
        };
        let is_narrow = object.element.scalar().bits() <= 32;
        if inst.op == Op::Load && is_narrow {
            for lane in 0..lanes {
                let (to, from) = (self.place(value, lane), self.place(index, 0));
                let (results, plane) = split(&mut self.planes, to, width);
                let (stride, step) = if is_local { (width, 1) } else { (1, 0) };
                kernels::load(
                    results,
                    plane(from),
                    &numbers[(lane * stride).min(numbers.len())..],
                    [lanes * stride, step],
                );
            }
        } else if inst.op == Op::Store
            && is_narrow
            && is_local
            && self.function[index].is_constant()
        {
            for lane in 0..self.function[operand].ty.lanes() {
                let Some(first) = place(self.word(index, 0, 0), inst.first_lane() + lane, 0) else {
                    break;
                };
                kernels::store(
                    &mut numbers[first..][..width],
                    &self.planes[self.place(operand, lane)..],
                    &self.active,
                );
            }
        } else {
            let count =
                if inst.op == Op::Store { self.function[operand].ty.lanes() } else { lanes };
            let first = if inst.op == Op::Store { inst.first_lane() } else { 0 };
            self.fill(value, |m, at| {
                std::array::from_fn(|lane| {
                    let Some(place) =
                        place(m.word(index, 0, at), first + lane, at).filter(|_| lane < count)
                    else {
                        return 0;
                    };
                    let (old, given) = (numbers[place], m.get(operand, lane, at));
                    numbers[place] = match inst.op {
                        Op::Store => given,
                        Op::Atomic => m.combine(
                            inst.atomic(),
                            inst.ty.scalar(),
                            [old, given, m.get(comparand, 0, at)],
                        ),
                        _ => old,
                    };
                    old
                })
            });
        }
        self.objects[inst.object()] = numbers;
    }

    pub(crate) fn access_buffer(&mut self, value: Value, inst: &Inst) {
        let [handle, index, stored, _] = inst.args;
        let is_plain_load =
            matches!(inst.op, Op::LoadRow | Op::LoadWord) && inst.ty.scalar().bits() == 32;
        if is_plain_load && !self.function[handle].args[0].is_some() {
            let (storage, lanes, from) =
                (self.storage(handle, 0), inst.ty.lanes(), self.place(index, 0));
            let is_uniform = self.function[index].is_constant()
                || kernels::is_uniform(&self.planes[from..][..self.width]);
            for lane in 0..lanes {
                let (to, stride) =
                    (self.place(value, lane), if inst.op == Op::LoadRow { 4 } else { 1 });
                let (results, plane) = split(&mut self.planes, to, self.width);
                let word = |index: u32| {
                    storage.map_or(0, |it| it.word((index as usize).saturating_mul(stride) | lane))
                };
                match is_uniform {
                    true => results.fill(word(plane(from)[0])),
                    false => results
                        .iter_mut()
                        .zip(plane(from))
                        .for_each(|(result, &index)| *result = word(index)),
                }
            }
            return;
        }
        self.fill(value, |m, at| {
            let (Some(storage), index) = (m.storage(handle, at), m.word(index, 0, at) as usize)
            else {
                return [0; 4];
            };
            match inst.op {
                Op::LoadRow => [0, 1, 2, 3].map(|lane| storage.word(4 * index + lane).into()),
                Op::LoadWord => [storage.number(inst.ty.scalar(), index); 4],
                Op::AtomicWord => [m.update(inst, storage, index, at); 4],
                Op::BufferWords => [storage.words.len() as u64; 4],
                _ => {
                    if !m.is_helper[at] {
                        storage.set_number(
                            m.function[stored].ty.scalar(),
                            index,
                            m.get(stored, 0, at),
                        );
                    }
                    [0; 4]
                }
            }
        });
    }

    pub(crate) fn count(&mut self, value: Value, inst: &Inst) {
        let (_turn, handle) = (atomically(), inst.args[0]);
        self.fill(value, |m, at| {
            let counter =
                m.bound[m.function[handle].imm as usize].counters.get(&m.word(handle, 0, at));
            let Some(counter) = counter.filter(|_| !m.is_helper[at]) else { return [0; 4] };
            let (old, goes_up) = (counter.word(0), inst.op == Op::IncrementCounter);
            counter.set_word(0, if goes_up { old.wrapping_add(1) } else { old.wrapping_sub(1) });
            [if goes_up { old } else { counter.word(0) }.into(); 4]
        });
    }
}
