//! Arrays, buffers, counters and atomics.

use crate::arithmetic::split;
use crate::{Machine, Storage, kernels};
use dxshift_ir::view::{ObjectAccess, WordAccess};
use dxshift_ir::{Combine, Inst, Object, Op, Scalar, Space, Value, eval};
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
                // Another thread may be writing the other half of the word.
                let _turn = atomically();
                let shift = 16 * (index % 2);
                let kept = self.word(index / 2) & !(0xffff << shift);
                self.set_word(index / 2, kept | (bits as u32) << shift);
            }
            64 => {
                self.set_word(2 * index, bits as u32);
                self.set_word(2 * index + 1, (bits >> 32) as u32);
            }
            _ => self.set_word(index, bits as u32),
        }
    }
}

/// How the numbers of an array lie in a batch.
#[derive(Clone, Copy)]
struct Layout {
    length: usize,
    lanes: usize,
    /// The distance from one lane to the next, and from one invocation's copy to the next.
    stride: usize,
    step: usize,
}

impl Layout {
    /// Each lane of a local array is a run with one number for each invocation.
    #[inline]
    fn of(object: &Object, width: usize) -> Self {
        let (stride, step) = if object.space == Space::Local { (width, 1) } else { (1, 0) };
        Self { length: object.length as usize, lanes: object.element.lanes(), stride, step }
    }

    /// Where one lane of an element is for an invocation, unless it lies past the end.
    #[inline]
    fn place(self, element: u32, lane: usize, at: usize) -> Option<usize> {
        let element = element as usize;
        (element < self.length)
            .then(|| (self.lanes * element + lane) * self.stride + at * self.step)
    }
}

impl<'a> Machine<'a> {
    /// What an invocation's handle names.
    #[inline]
    pub(crate) fn storage(&self, handle: Value, at: usize) -> Option<&'a Storage> {
        self.bound[self.function[handle].resource()].storage.get(&self.word(handle, 0, at)).copied()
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
        let op = if scalar.is_float() { float } else { integer };
        eval::lane(op, self.context(scalar, scalar), [old, new, 0, 0])
    }

    /// Changes one number of a buffer or texture for an invocation, and gives what it was.
    pub(crate) fn update(&self, inst: &Inst, storage: &Storage, index: usize, at: usize) -> u64 {
        let (operand, comparand) = if inst.op == Op::AtomicTexel {
            let access = inst.as_atomic_texel();
            (access.value, access.comparand)
        } else {
            let access = inst.as_word_access();
            (access.value, access.comparand)
        };
        let scalar = inst.ty.scalar();
        let _turn = atomically();
        let old = storage.number(scalar, index);
        if !self.is_helper[at] {
            let operands = [old, self.get(operand, 0, at), self.get(comparand, 0, at)];
            storage.set_number(scalar, index, self.combine(inst.atomic(), scalar, operands));
        }
        old
    }

    pub(crate) fn access_object(&mut self, value: Value, inst: &Inst) {
        let object = &self.program.module.objects[inst.object()];
        let layout = Layout::of(object, self.width);
        let index = inst.as_object_access().index;
        let is_narrow = object.element.scalar().bits() <= 32;
        let is_own_run = object.space == Space::Local && self.function[index].is_constant();
        match inst.op {
            Op::Load if is_narrow => self.load_planes(value, inst, layout),
            Op::Store if is_narrow && is_own_run => self.store_planes(inst, layout),
            _ => self.access_one_by_one(value, inst, layout),
        }
    }

    fn load_planes(&mut self, value: Value, inst: &Inst, layout: Layout) {
        let Layout { lanes, stride, step, .. } = layout;
        let numbers = &self.objects[inst.object()];
        let indices = self.place(inst.as_object_access().index, 0);
        for lane in 0..lanes {
            let to = self.place(value, lane);
            let (results, plane) = split(&mut self.planes, to, self.width);
            let from_lane = &numbers[(lane * stride).min(numbers.len())..];
            kernels::load(results, plane(indices), from_lane, [lanes * stride, step]);
        }
    }

    /// A store to a constant element of a local array.
    fn store_planes(&mut self, inst: &Inst, layout: Layout) {
        let ObjectAccess { index, value, .. } = inst.as_object_access();
        let element = self.word(index, 0, 0);
        for lane in 0..self.function[value].ty.lanes() {
            let Some(first) = layout.place(element, inst.first_lane() + lane, 0) else { return };
            let from = &self.planes[self.place(value, lane)..];
            let to = &mut self.objects[inst.object()][first..][..self.width];
            kernels::store(to, from, &self.active);
        }
    }

    fn access_one_by_one(&mut self, value: Value, inst: &Inst, layout: Layout) {
        let ObjectAccess { index, value: operand, comparand } = inst.as_object_access();
        let (first, count) = match inst.op {
            Op::Store => (inst.first_lane(), self.function[operand].ty.lanes()),
            _ => (0, layout.lanes),
        };
        let mut numbers = std::mem::take(&mut self.objects[inst.object()]);
        self.fill(value, |machine, at| {
            let element = machine.word(index, 0, at);
            let mut result = [0; 4];
            for (lane, old) in result[..count].iter_mut().enumerate() {
                let Some(place) = layout.place(element, first + lane, at) else { break };
                *old = numbers[place];
                let given = machine.get(operand, lane, at);
                if inst.op == Op::Store {
                    numbers[place] = given;
                } else if inst.op == Op::Atomic {
                    let operands = [*old, given, machine.get(comparand, 0, at)];
                    numbers[place] = machine.combine(inst.atomic(), inst.ty.scalar(), operands);
                }
            }
            result
        });
        self.objects[inst.object()] = numbers;
    }

    /// Whether a handle has no index, and so names the same for all invocations.
    #[inline]
    pub(crate) fn is_fixed(&self, handle: Value) -> bool {
        !self.function[handle].as_handle().index.is_some()
    }

    pub(crate) fn access_buffer(&mut self, value: Value, inst: &Inst) {
        let WordAccess { handle, index, value: stored, .. } = match inst.op {
            Op::LoadRow => {
                let load = inst.as_load_row();
                WordAccess { handle: load.handle, index: load.row, ..Default::default() }
            }
            Op::BufferWords => {
                WordAccess { handle: inst.as_on_resource().handle, ..Default::default() }
            }
            _ => inst.as_word_access(),
        };
        let is_load = matches!(inst.op, Op::LoadRow | Op::LoadWord);
        if is_load && inst.ty.scalar().bits() == 32 && self.is_fixed(handle) {
            return self.load_words(value, inst, handle, index);
        }
        self.fill(value, |machine, at| {
            let Some(storage) = machine.storage(handle, at) else { return [0; 4] };
            let index = machine.word(index, 0, at) as usize;
            match inst.op {
                Op::LoadRow => [0, 1, 2, 3].map(|lane| storage.word(4 * index + lane).into()),
                Op::LoadWord => [storage.number(inst.ty.scalar(), index); 4],
                Op::AtomicWord => [machine.update(inst, storage, index, at); 4],
                Op::BufferWords => [storage.words.len() as u64; 4],
                _ if machine.is_helper[at] => [0; 4],
                _ => {
                    let scalar = machine.function[stored].ty.scalar();
                    storage.set_number(scalar, index, machine.get(stored, 0, at));
                    [0; 4]
                }
            }
        });
    }

    /// Loads rows or 32-bit words of one buffer, for whole planes.
    #[inline]
    fn load_words(&mut self, value: Value, inst: &Inst, handle: Value, index: Value) {
        let storage = self.storage(handle, 0);
        let indices = self.place(index, 0);
        let is_uniform = self.function[index].is_constant()
            || kernels::is_uniform(&self.planes[indices..][..self.width]);
        let stride = if inst.op == Op::LoadRow { 4 } else { 1 };
        for lane in 0..inst.ty.lanes() {
            let to = self.place(value, lane);
            let (results, plane) = split(&mut self.planes, to, self.width);
            // Unlike a sum, `|` cannot overflow after the product has saturated.
            let word = |index: u32| {
                storage.map_or(0, |it| it.word((index as usize).saturating_mul(stride) | lane))
            };
            if is_uniform {
                results.fill(word(plane(indices)[0]));
            } else {
                for (result, &index) in results.iter_mut().zip(plane(indices)) {
                    *result = word(index);
                }
            }
        }
    }

    pub(crate) fn count(&mut self, value: Value, inst: &Inst) {
        let handle = inst.as_on_resource().handle;
        let _turn = atomically();
        self.fill(value, |machine, at| {
            let counters = &machine.bound[machine.function[handle].resource()].counters;
            let Some(counter) = counters.get(&machine.word(handle, 0, at)) else { return [0; 4] };
            if machine.is_helper[at] {
                return [0; 4];
            }
            // An increment gives the old value, and a decrement the new one.
            let old = counter.word(0);
            let goes_up = inst.op == Op::IncrementCounter;
            let new = if goes_up { old.wrapping_add(1) } else { old.wrapping_sub(1) };
            counter.set_word(0, new);
            [u64::from(if goes_up { old } else { new }); 4]
        });
    }
}
