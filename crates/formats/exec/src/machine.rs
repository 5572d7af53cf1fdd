//! The state of a batch of invocations.

use crate::flow::Frame;
use crate::{Program, Resources, Sampler, Storage};
use dxshift_interface::{Register, Resource, Result, Side, SystemValue, ensure};
use dxshift_ir::{Function, Inst, Object, Op, Scalar, Space, Value, VaryingId, eval};
use std::collections::BTreeMap;
use std::ops::Range;

/// The most words that the values and arrays of one batch may take.
const WORDS: usize = 1 << 28;

/// One instruction that the first invocation has run.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The instruction. Its origin is the byte of the input that it came from.
    #[doc(hidden)]
    pub inst: &'a Inst,
    /// The bits of each lane of its result, or of what it stores, probes or tests.
    pub lanes: &'a [u64],
    /// The type of those.
    #[doc(hidden)]
    pub scalar: Scalar,
}

/// What the elements of one declaration are bound to.
pub(crate) struct Bound<'a> {
    pub storage: BTreeMap<u32, &'a Storage>,
    pub counters: BTreeMap<u32, &'a Storage>,
    pub samplers: BTreeMap<u32, &'a Sampler>,
}

/// Runs one batch after another. In a pixel shader, each four invocations in a row are a quad:
/// top left, top right, bottom left and bottom right.
pub struct Machine<'a> {
    pub(crate) program: &'a Program,
    pub(crate) function: &'a Function,
    /// The invocations of a batch.
    pub(crate) width: usize,
    pub(crate) planes: Vec<u32>,
    /// The lanes of each array; each of a local one once for each invocation.
    pub(crate) objects: Vec<Vec<u64>>,
    pub(crate) bound: Vec<Bound<'a>>,
    pub(crate) active: Vec<bool>,
    pub(crate) is_helper: Vec<bool>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) scratch: Vec<u32>,
    pub(crate) taps: [crate::plain_sampling::Taps; 2],
    pub(crate) texels: Vec<[f32; 4]>,
}

/// What is bound to a range of registers, each with its place in that range.
fn elements<T>(
    all: &BTreeMap<Register, T>,
    first: Register,
    count: Option<u32>,
) -> impl Iterator<Item = (u32, &T)> {
    let last = Register {
        index: first.index.saturating_add(count.unwrap_or(u32::MAX).saturating_sub(1)),
        ..first
    };
    all.range(first..=last).map(move |(register, content)| (register.index - first.index, content))
}

impl<'a> Bound<'a> {
    fn of(resource: &Resource, resources: &'a Resources) -> Self {
        let storage = |first| {
            elements(&resources.storage, first, resource.count)
                .map(|(place, storage)| (place, &**storage))
                .collect()
        };
        Self {
            storage: storage(resource.register),
            counters: storage(resource.register.counter()),
            samplers: elements(&resources.samplers, resource.register, resource.count).collect(),
        }
    }
}

/// The numbers that an array takes in a batch of `width` invocations.
fn numbers_of(object: &Object, width: usize) -> usize {
    let copies = if object.space == Space::Local { width } else { 1 };
    (object.length as usize * object.element.lanes()).saturating_mul(copies)
}

impl<'a> Machine<'a> {
    /// A machine for batches of `width` invocations, rounded up to whole quads.
    ///
    /// # Errors
    /// If the batch would take too much memory.
    pub fn new(program: &'a Program, resources: &'a Resources, width: usize) -> Result<Self> {
        let module = &program.module;
        let width = width.clamp(1, WORDS).next_multiple_of(4);
        let words = module
            .objects
            .iter()
            .map(|object| numbers_of(object, width))
            .fold(program.planes.saturating_mul(width), usize::saturating_add);
        ensure!(
            words <= WORDS,
            Limit,
            "{width} invocations of the shader take more than {WORDS} words"
        );
        let first_content = |object: &Object| match object.space {
            Space::Constant => object.data.clone(),
            _ => vec![0; numbers_of(object, width)],
        };
        let mut machine = Self {
            program,
            function: &module.main,
            width,
            planes: vec![0; program.planes * width],
            objects: module.objects.iter().map(first_content).collect(),
            bound: module.interface.resources.iter().map(|it| Bound::of(it, resources)).collect(),
            active: vec![false; width],
            is_helper: vec![false; width],
            frames: Vec::new(),
            scratch: Vec::new(),
            taps: Default::default(),
            texels: Vec::new(),
        };
        // Constants keep their planes, so they are filled once for all batches.
        for (value, inst) in module.main.iter().filter(|(_, inst)| inst.op == Op::Const) {
            for at in 0..width {
                machine.set(value, 0, at, inst.bits());
            }
        }
        let wave_size = program.wave_size();
        for at in 0..width {
            machine.set_system_value(SystemValue::WaveLaneIndex, at, [(at % wave_size) as u32; 4]);
            machine.set_system_value(SystemValue::WaveLaneCount, at, [wave_size as u32; 4]);
        }
        Ok(machine)
    }

    /// Gives one invocation the input at this place in the signature. 16-bit inputs are given with
    /// 32 bits.
    #[inline]
    pub fn set_input(&mut self, element: usize, invocation: usize, words: [u32; 4]) {
        self.set_inputs(element, invocation..invocation + 1, |_| words);
    }

    #[inline]
    pub(crate) fn set_inputs(
        &mut self,
        element: usize,
        invocations: Range<usize>,
        words: impl Fn(usize) -> [u32; 4],
    ) {
        let id = VaryingId::new(Side::Input, element);
        let scalar = self.program.module.varying_type(id).scalar();
        let first = self.program.varying_plane(id);
        let planes = &mut self.planes[first * self.width..][..4 * self.width];
        let mask = scalar.all_ones() as u32;
        let (x, rest) = planes.split_at_mut(self.width);
        let (y, rest) = rest.split_at_mut(self.width);
        let (z, w) = rest.split_at_mut(self.width);
        for at in invocations.clone() {
            [x[at], y[at], z[at], w[at]] = words(at);
        }
        if scalar.bits() >= 32 {
            return;
        }
        for word in [x, y, z, w].into_iter().flat_map(|plane| &mut plane[invocations.clone()]) {
            *word = if scalar == Scalar::F16 {
                eval::from_float(scalar, f32::from_bits(*word).into()) as u32
            } else {
                *word & mask
            };
        }
    }

    /// The same for a system value, if the shader has it.
    pub fn set_system_value(&mut self, value: SystemValue, invocation: usize, words: [u32; 4]) {
        for (element, input) in self.program.interface().inputs.iter().enumerate() {
            if input.system_value == Some(value) {
                let own = std::array::from_fn(|lane| words[(input.first_lane() + lane) % 4]);
                self.set_input(element, invocation, own);
            }
        }
    }

    /// What one invocation left in the output at this place in the signature, with 32 bits in each
    /// lane.
    #[inline]
    pub fn output(&self, element: usize, invocation: usize) -> [u32; 4] {
        let id = VaryingId::new(Side::Output, element);
        let component = self.program.module.varying(id).component;
        let first = self.program.varying_plane(id);
        let word = |lane: usize| self.planes[(first + lane) * self.width + invocation];
        let words = [word(0), word(1), word(2), word(3)];
        match component.into() {
            Scalar::F16 => {
                words.map(|word| (eval::to_float(Scalar::F16, word.into()) as f32).to_bits())
            }
            Scalar::I16 if component.is_signed_integer() => words.map(|word| word as i16 as u32),
            _ => words,
        }
    }

    /// Whether a pixel was a helper from the start, or has been discarded.
    pub fn is_helper(&self, invocation: usize) -> bool {
        self.is_helper[invocation]
    }

    /// Runs as many invocations as `helpers` has entries; those that are true run as helper lanes.
    /// `trace` sees each step of the first.
    ///
    /// # Errors
    /// If it passes the program's step limit.
    pub fn run(&mut self, helpers: &[bool], trace: Option<&mut dyn FnMut(Step)>) -> Result<()> {
        let count = helpers.len().min(self.width);
        self.active[..count].fill(true);
        self.active[count..].fill(false);
        self.is_helper[..count].copy_from_slice(&helpers[..count]);
        self.is_helper[count..].fill(true);
        let first = self.program.varying_plane(VaryingId::new(Side::Output, 0));
        let planes = 4 * self.program.interface().outputs.len();
        self.planes[first * self.width..][..planes * self.width].fill(0);
        // What a shader reads before it writes must not depend on the batch before.
        for (numbers, object) in self.objects.iter_mut().zip(&self.program.module.objects) {
            if object.space != Space::Constant {
                numbers.fill(0);
            }
        }
        self.execute(trace)
    }

    /// Where the plane of one lane of a value starts.
    #[inline]
    pub(crate) fn place(&self, value: Value, lane: usize) -> usize {
        self.program.places[value.index()][lane & 3] as usize * self.width
    }

    #[inline]
    fn is_wide(&self, value: Value) -> bool {
        self.function[value].ty.scalar().bits() == 64
    }

    /// One lane of a value of at most 32 bits. An absent operand is 0.
    #[inline]
    pub(crate) fn word(&self, value: Value, lane: usize, at: usize) -> u32 {
        self.planes[self.place(value, lane) + at]
    }

    #[inline]
    pub(crate) fn float(&self, value: Value, lane: usize, at: usize) -> f32 {
        f32::from_bits(self.word(value, lane, at))
    }

    #[inline]
    pub(crate) fn get(&self, value: Value, lane: usize, at: usize) -> u64 {
        let place = self.place(value, lane) + at;
        let low = u64::from(self.planes[place]);
        if self.is_wide(value) {
            low | u64::from(self.planes[place + self.width]) << 32
        } else {
            low
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, value: Value, lane: usize, at: usize, bits: u64) {
        let place = self.place(value, lane) + at;
        self.planes[place] = bits as u32;
        if self.is_wide(value) {
            self.planes[place + self.width] = (bits >> 32) as u32;
        }
    }

    /// Gives each active invocation the lanes that `compute` makes for it.
    #[inline]
    pub(crate) fn fill(
        &mut self,
        value: Value,
        mut compute: impl FnMut(&mut Self, usize) -> [u64; 4],
    ) {
        let lanes = if self.function[value].ty.scalar() == Scalar::Void {
            0
        } else {
            self.function[value].ty.lanes()
        };
        for at in 0..self.width {
            if self.active[at] {
                let result = compute(self, at);
                for (lane, &bits) in result[..lanes].iter().enumerate() {
                    self.set(value, lane, at, bits);
                }
            }
        }
    }

    /// All lanes of a value; those that it lacks are 0.
    #[inline]
    pub(crate) fn lanes(&self, value: Value, at: usize) -> [u64; 4] {
        let count = self.function[value].ty.lanes();
        [0, 1, 2, 3].map(|lane| if lane < count { self.get(value, lane, at) } else { 0 })
    }

    #[inline]
    pub(crate) fn context(&self, result: Scalar, operand: Scalar) -> eval::Context {
        eval::Context { result, operand, denormals: self.program.module.denormals }
    }
}
