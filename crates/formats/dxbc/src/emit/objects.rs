//! Arrays: local ones are `x` registers, tables share the immediate constant buffer, and
//! group-shared ones are structured `g` registers.

use super::arithmetic::register_bits;
use super::buffers::Address;
use super::{Emit, Instruction, unsupported};
use crate::limits::{BUFFER_ROWS, STRIDE_BYTES};
use crate::{File, Opcode};
use dxshift_interface::{Result, ensure};
use dxshift_ir::view::ObjectAccess;
use dxshift_ir::{Effect, Function, Inst, Module, Object, Op, Space, Value};
use dxshift_registers::{
    Content, Fixed, Home, Kind, Source, Term, Vector, Words, split_product, split_sum,
};
use smallvec::SmallVec;

const TABLE_ROWS: usize = BUFFER_ROWS as usize;
/// The most words in one element of a structured array.
const STRIDE_WORDS: u32 = STRIDE_BYTES / 4;
/// A load looks for its word in so many of the latest loads.
const SEARCHED_LOADS: usize = 8;

/// Where one object is.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub is_used: bool,
    /// The first row of a table, or else the number of the register.
    pub number: u32,
    /// The first lane of a table.
    column: usize,
    /// Whether a table has another one before or after it.
    has_neighbour: bool,
    /// How many elements of a group-shared array are one element of its register.
    pub grouped: u32,
}

/// Neighbouring words of one element of a `g` register.
struct Run {
    memory: Home,
    element: Term,
    first: u32,
    words: Words,
}

#[derive(Default)]
pub(super) struct Objects {
    pub places: Vec<Place>,
    pub immediate_buffer: Vec<[u32; 4]>,
    /// What was read from group-shared memory since anything could change it.
    loaded: SmallVec<[Run; 4]>,
    /// A store that waits for the next one to extend it.
    stored: Option<Run>,
}

/// The 32-bit words of one element.
pub(super) fn words_of(object: &Object) -> u32 {
    object.element.lanes() as u32 * object.element.scalar().bits().div_ceil(32)
}

/// Whether an instruction may run before a store that waits.
#[inline]
pub(super) fn can_pass_store(inst: &Inst) -> bool {
    matches!(inst.effect(), Effect::Pure | Effect::ReadOnly | Effect::Derivative)
}

impl Objects {
    pub fn arrange(module: &Module) -> Result<Self> {
        let mut objects =
            Self { places: vec![Place::default(); module.objects.len()], ..Self::default() };
        if module.objects.is_empty() {
            return Ok(objects);
        }
        for function in module.functions() {
            objects.note_accesses(function);
        }
        let mut locals = 0;
        let mut shared_arrays = 0;
        let mut tables = Vec::new();
        for (index, (object, place)) in module.objects.iter().zip(&mut objects.places).enumerate() {
            if !place.is_used {
                continue;
            }
            let words = words_of(object);
            ensure!(
                words <= 4 || object.space == Space::Shared,
                Unsupported,
                "an element of the array {} takes more than a register",
                object.name
            );
            let divides = place.grouped > 0 && object.length.is_multiple_of(place.grouped);
            place.grouped =
                if divides && place.grouped <= STRIDE_WORDS / words { place.grouped } else { 1 };
            match object.space {
                Space::Constant => tables.push(index),
                Space::Shared => {
                    place.number = shared_arrays;
                    shared_arrays += 1;
                }
                _ => {
                    place.number = locals;
                    locals += 1;
                }
            }
        }
        objects.pack_tables(module, tables)?;
        Ok(objects)
    }

    /// Where all computed indices of an array are multiples of one number, so many elements can be
    /// one element of a `g` register, which saves the multiplication.
    fn note_accesses(&mut self, function: &Function) {
        for inst in function.insts() {
            if !matches!(inst.op, Op::Load | Op::Store | Op::Atomic) {
                continue;
            }
            let place = &mut self.places[inst.object()];
            place.is_used = true;
            if let (Some(computed), _) = split_sum(function, inst.as_object_access().index) {
                let (_, scale) = split_product(function, computed);
                let agrees = place.grouped == 0 || place.grouped == scale;
                place.grouped = if agrees { scale } else { 1 };
            }
        }
    }

    /// The objects that the code accesses, with their places.
    pub fn used<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = (&'a Object, &'a Place)> {
        module.objects.iter().zip(&self.places).filter(|(_, place)| place.is_used)
    }

    /// Tables lie side by side where they can. Each ends with a row of zeros, for indices past its
    /// end.
    fn pack_tables(&mut self, module: &Module, mut tables: Vec<usize>) -> Result<()> {
        tables.sort_by_key(|&index| {
            std::cmp::Reverse((words_of(&module.objects[index]), module.objects[index].length))
        });
        // For each column, its first free row and its last table.
        let mut heights = [0; 4];
        let mut topmost: [Option<usize>; 4] = [None; 4];
        for index in tables {
            let object = &module.objects[index];
            let width = words_of(object) as usize;
            let height_at =
                |column: usize| heights[column..column + width].iter().copied().max().unwrap_or(0);
            let (row, column) =
                (0..=4 - width).map(|column| (height_at(column), column)).min().unwrap_or_default();
            let end = row + object.length as usize;
            ensure!(
                end <= TABLE_ROWS,
                Unsupported,
                "constant tables take more than Shader Model 5's {TABLE_ROWS} rows"
            );
            for top in &mut topmost[column..column + width] {
                if let Some(below) = *top {
                    self.places[below].has_neighbour = true;
                }
                *top = Some(index);
            }
            heights[column..column + width].fill(end + 1);
            self.places[index] =
                Place { number: row as u32, column, has_neighbour: row > 0, ..self.places[index] };
            self.immediate_buffer.resize(self.immediate_buffer.len().max(end), [0; 4]);
            let scalar = object.element.scalar();
            let words = object.data.iter().flat_map(|&bits| {
                let bits = register_bits(scalar, bits);
                [bits as u32, (bits >> 32) as u32]
                    .into_iter()
                    .take(scalar.bits().div_ceil(32) as usize)
            });
            for (at, word) in words.enumerate() {
                self.immediate_buffer[row + at / width][column + at % width] = word;
            }
        }
        Ok(())
    }
}

impl Emit<'_> {
    pub(super) fn object(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let object = &self.module.objects[inst.object()];
        let place = self.objects.places[inst.object()];
        let ObjectAccess { index, value: stored, .. } = inst.as_object_access();
        let words = words_of(object) as usize;
        let first_word = if inst.op == Op::Store {
            inst.first_lane() * words / object.element.lanes()
        } else {
            0
        };
        match (object.space, inst.op) {
            (Space::Constant, Op::Load) => {
                let (mut base, mut relative) = self.index(index);
                if place.has_neighbour {
                    // An index past the end must meet the row of zeros, and not the next table.
                    let limited =
                        self.apply_bits(Opcode::UMin, self.selector.vector(index), object.length);
                    base = 0;
                    relative = limited[0].cell();
                }
                let buffer = Fixed::new(File::ImmediateBuffer as u8);
                let row =
                    self.selector.fixed(buffer.indexed(base.wrapping_add(place.number), relative));
                self.selector.define(value, &Vector::register(row, place.column, words));
            }
            (Space::Local, Op::Load | Op::Store) => {
                let (base, relative) = self.index(index);
                let array = self.array(File::IndexableTemp, inst.object());
                let row = self.selector.fixed(array.indexed(base, relative));
                if inst.op == Op::Store {
                    self.selector.store(
                        Kind::Effect,
                        row,
                        first_word,
                        self.selector.vector(stored),
                    );
                } else {
                    let source = Source::lanewise(Vector::register(row, 0, words));
                    let loaded = self.selector.result(
                        Instruction::new(Opcode::Mov, Kind::Load),
                        words,
                        &[source],
                    );
                    self.selector.define(value, &loaded);
                }
            }
            (Space::Shared, _) => self.shared(value, inst, first_word as u32)?,
            _ => return Err(unsupported(inst)),
        }
        Ok(())
    }

    /// The register of an array whose stores can go if nothing loads them.
    fn array(&mut self, file: File, object: usize) -> Fixed {
        let temp = *self.contents.entry(object).or_insert_with(|| self.selector.code.temp_number());
        let content = Content { temp, keeps_lanes: file == File::IndexableTemp };
        let array = Fixed { content: Some(content), ..Fixed::new(file as u8) };
        array.indexed(self.objects.places[object].number, None)
    }

    /// The element of a `g` register that holds an element of its array, and the place within it.
    fn shared_element(&mut self, index: Value, grouped: u32) -> (Term, u32) {
        let (computed, base) = split_sum(self.function, index);
        let element = match computed.map(|lane| split_product(self.function, lane)) {
            None => Term::literal(base / grouped),
            Some(_) if grouped == 1 => self.first_term(index),
            Some((factor, scale)) if scale == grouped && base < grouped => self.term(factor),
            Some((factor, scale)) if scale == grouped => {
                self.apply_bits(Opcode::IAdd, self.term(factor).into(), base / grouped)[0]
            }
            // Reshaping has merged the product with something else, but it is still a multiple.
            Some(_) => {
                let product = computed.map_or(Term::default(), |lane| self.term(lane));
                let sum = self.apply_bits(Opcode::IAdd, product.into(), base);
                self.divide(false, sum, Term::literal(grouped).into())[0]
            }
        };
        (element, base % grouped)
    }

    fn shared(&mut self, value: Value, inst: &Inst, first_word: u32) -> Result<()> {
        let words = words_of(&self.module.objects[inst.object()]);
        let place = self.objects.places[inst.object()];
        let access = inst.as_object_access();
        let array = self.array(File::Shared, inst.object());
        let memory = self.selector.fixed(array);
        let (element, within) = self.shared_element(access.index, place.grouped);
        let first = within * words + first_word;
        let stride = place.grouped * words;
        match inst.op {
            Op::Load => {
                let loaded: Words = (first..first + words)
                    .map(|word| self.shared_word(memory, element, word, stride))
                    .collect();
                self.selector.define(value, &loaded);
            }
            Op::Store => {
                if let Some(run) = &mut self.objects.stored
                    && run.memory == memory
                    && run.element == element
                    && run.first + run.words.len() as u32 == first
                {
                    run.words.extend_from_slice(self.selector.words(access.value));
                } else {
                    self.finish_shared_store();
                    let words = self.selector.words(access.value).into();
                    self.objects.stored = Some(Run { memory, element, first, words });
                }
                if !self.is_followed_by_store(value) {
                    self.finish_shared_store();
                }
            }
            _ => {
                let place = [element, Term::literal(4 * first)];
                let old =
                    self.atomic(inst, memory, place[..].into(), access.comparand, access.value)?;
                self.selector.define(value, &old);
            }
        }
        Ok(())
    }

    /// Whether the next thing that a store cannot pass is another one. Only then is waiting worth
    /// keeping its address alive.
    fn is_followed_by_store(&self, store: Value) -> bool {
        let mut later = self.function.insts()[store.index() + 1..].iter();
        later.find(|inst| !can_pass_store(inst)).is_some_and(|inst| inst.op == Op::Store)
    }

    /// Reads the words after this one too, for the loads that follow. Those that none needs are
    /// dropped later.
    fn shared_word(&mut self, memory: Home, element: Term, word: u32, stride: u32) -> Term {
        let within = |run: &Run| run.words.get(word.checked_sub(run.first)? as usize).copied();
        let latest = self.objects.loaded.iter().rev().take(SEARCHED_LOADS);
        let mut runs = latest.filter(|run| run.memory == memory && run.element == element);
        if let Some(known) = runs.find_map(within) {
            return known;
        }
        let address = Address { element: Some(element), offset: Term::literal(4 * word) };
        let loaded =
            self.load_words(Kind::Load, memory, address, (stride - word).min(4) as usize, None);
        self.objects.loaded.push(Run { memory, element, first: word, words: loaded[..].into() });
        loaded[0]
    }

    fn finish_shared_store(&mut self) {
        let Some(Run { memory, element, first, words }) = self.objects.stored.take() else {
            return;
        };
        for (words, first) in words.chunks(4).zip((first..).step_by(4)) {
            let address = Address { element: Some(element), offset: Term::literal(4 * first) };
            self.store_words(memory, address, words.into());
        }
    }

    /// Ends the runs of accesses to group-shared memory that `next` does not go on with.
    #[inline]
    pub(super) fn finish_shared_accesses(&mut self, next: &Inst) {
        let is_shared = matches!(next.op, Op::Load | Op::Store)
            && self.module.objects[next.object()].space == Space::Shared;
        if !(is_shared && next.op == Op::Store) && self.objects.stored.is_some() {
            self.finish_shared_store();
        }
        if !(is_shared && next.op == Op::Load) {
            self.objects.loaded.clear();
        }
    }
}
