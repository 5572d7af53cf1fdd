//! Loads and stores of everything but the builder's variables.

use super::place::{Place, Root};
use super::{Lower, Parts};
use crate::fault::{Fault, Result, fail, require};
use crate::layout::{ROW, WORD};
use crate::types::{Base, Numeric, Type};
use dxshift_ir::{Effect, Flags, Inst, Lane, Op, Scalar, Value};
use smallvec::{SmallVec, smallvec};

/// A store is compared with a load that is at most so many instructions before it.
const RECENT_INSTRUCTIONS: usize = 16;

/// One number of a place: its offset in the root's packing, and its position among the place's
/// parts.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub offset: u32,
    pub position: usize,
    base: Base,
}

type Cells = SmallVec<[Cell; 16]>;

impl Lower<'_> {
    /// The scalar that memory holds a number as.
    pub(super) fn stored_scalar(&self, base: Base) -> Scalar {
        self.scalar(if base == Base::Bool { Base::Uint } else { base })
    }

    /// The element of an array that holds a type: the vector that all of it is made of, or else one
    /// word.
    pub(super) fn memory_element(&self, ty: Type, by_lane: bool) -> Option<dxshift_ir::Type> {
        let inner = self.types.innermost(ty).0;
        if let Type::Numeric(numeric) = inner {
            let scalar = self.stored_scalar(numeric.base);
            // Atomics work on single integers.
            let word = if scalar == Scalar::F64 { scalar } else { Scalar::I32 };
            let is_wide = scalar == Scalar::F64 && numeric.columns > 2;
            return Some(if by_lane || is_wide {
                word.times(1)
            } else {
                scalar.times(numeric.columns.into())
            });
        }
        let fields = self
            .types
            .structure(inner)?
            .fields
            .iter()
            .filter(|field| self.types.components(field.ty) > 0);
        let join = |a: Option<dxshift_ir::Type>, b: Option<dxshift_ir::Type>| match (a?, b?) {
            (a, b) if a.scalar() == b.scalar() => Some(if a == b { a } else { a.lane() }),
            (a, b) => (a.scalar().bits() == b.scalar().bits()).then_some(dxshift_ir::Type::I32),
        };
        fields.map(|field| self.memory_element(field.ty, by_lane)).reduce(join)?
    }

    /// The numbers of a place in the order of their offsets. Objects are left to `object`.
    pub(super) fn cells(
        &mut self,
        place: &Place,
        mut object: impl FnMut(&mut Self, u32) -> Result<()>,
    ) -> Result<Cells> {
        let packing = self.packing(place.root);
        let mut cells = Cells::new();
        self.spend(self.types.components(place.ty))?;
        self.types.each_placed::<Box<Fault>>(
            place.ty,
            packing,
            (0, place.offset),
            &mut |leaf, start, offset| {
                let Type::Numeric(leaf) = leaf else { return object(self, start) };
                let picks = place.picked(leaf);
                let offset = |index| offset + packing.offset_of(picks.of, picks.get(index));
                cells.extend((0..leaf.count()).map(|index| Cell {
                    offset: offset(index),
                    position: start as usize + index,
                    base: leaf.base,
                }));
                Ok(())
            },
        )?;
        cells.sort_unstable_by_key(|cell| cell.offset);
        Ok(cells)
    }

    pub(super) fn offset_by(&mut self, dynamic: Value, constant: u32) -> Value {
        let constant = self.b.uint(constant);
        if dynamic.is_some() { self.b.binary(Op::IAdd, dynamic, constant) } else { constant }
    }

    /// A lane of memory as the number that it holds. A double is this lane and the next.
    fn unstored(&mut self, loaded: Value, lane: usize, base: Base) -> Lane {
        let from = self.b.type_of(loaded).scalar();
        let to = self.scalar(base);
        let value = match to {
            _ if from == to => return self.b.lane(loaded, lane),
            Scalar::F64 => {
                let halves = self.b.swizzle(loaded, lane..lane + 2);
                let value = self.b.bitcast(halves, Scalar::F64.times(1));
                return self.b.lane(value, 0);
            }
            Scalar::Bool if self.is_legacy() => self.convert_value(loaded, Base::Float, base),
            _ => self.b.reinterpret(loaded, to),
        };
        self.b.lane(value, lane)
    }

    /// Numbers as the lanes of memory that hold them.
    pub(super) fn stored(&mut self, lanes: &[Lane], to: Scalar) -> Value {
        if to == Scalar::F64
            || !lanes.iter().any(|lane| self.b.type_of(lane.value()).scalar() == Scalar::F64)
        {
            return self.b.cast(lanes, to);
        }
        let doubles = self.b.cast(lanes, Scalar::F64);
        self.b.bitcast(doubles, to.times(2 * lanes.len()))
    }

    /// Runs of cells that one access of up to four words reaches.
    fn runs(cells: &[Cell], has_gaps: bool) -> impl Iterator<Item = &[Cell]> {
        let mut rest = cells;
        std::iter::from_fn(move || {
            let first = *rest.first()?;
            let fits = |(index, cell): (usize, &Cell)| {
                let is_next =
                    has_gaps || cell.offset == first.offset + index as u32 * first.base.bytes();
                is_next
                    && cell.offset + cell.base.bytes() <= first.offset + ROW
                    && cell.base.bytes() == first.base.bytes()
            };
            rest.split_off(..rest.iter().enumerate().take_while(|&cell| fits(cell)).count())
        })
    }

    #[inline(never)]
    pub(super) fn load_outside(&mut self, place: Place) -> Result<Parts> {
        self.load_flagged(place, Flags::empty(), &mut Vec::new())
    }

    /// Also gives each access to a buffer.
    pub(super) fn load_flagged(
        &mut self,
        mut place: Place,
        flags: Flags,
        accesses: &mut Vec<Value>,
    ) -> Result<Parts> {
        let count = self.types.components(place.ty);
        require!(
            count <= dxshift_interface::limits::COMPONENTS as usize,
            self.at,
            Limit,
            "a table of resources is too long to copy"
        );
        let mut parts: Parts = smallvec![Lane::UNDEFINED; count];
        let cells = self.cells(&place, |lower, position| {
            lower.uniform_object(&place, position).map(|lane| parts[position as usize] = lane)
        })?;
        match place.root {
            Root::Memory(object) => {
                let width = self.b.module.objects[object].element.lanes() as u32;
                for element in cells.chunk_by(|a, b| a.offset / width == b.offset / width) {
                    let index = self.offset_by(place.dynamic, element[0].offset / width);
                    let loaded = self.b.load(object, index);
                    for cell in element {
                        parts[cell.position] =
                            self.unstored(loaded, (cell.offset % width) as usize, cell.base);
                    }
                }
            }
            Root::Uniform | Root::View(_) | Root::Instance { .. } if !cells.is_empty() => {
                let (handle, start) = self.constants_of(&mut place)?;
                let kind = |lower: &Self, cell: &Cell| {
                    ((start + cell.offset) / ROW, lower.stored_scalar(cell.base))
                };
                let mut last = None;
                for cell in &cells {
                    let (row, scalar) = kind(self, cell);
                    let loaded = match last {
                        Some((known, loaded)) if known == (row, scalar) => loaded,
                        _ => {
                            let index = self.offset_by(place.dynamic, row);
                            self.load_constants(
                                handle,
                                index,
                                if scalar == Scalar::F64 { Scalar::I32 } else { scalar },
                            )
                        }
                    };
                    last = Some(((row, scalar), loaded));
                    parts[cell.position] = self.unstored(
                        loaded,
                        ((start + cell.offset) % ROW / WORD) as usize,
                        cell.base,
                    );
                }
            }
            Root::Buffer { handle, element } => {
                for run in Self::runs(&cells, true) {
                    let first = run[0].offset;
                    let last = run[run.len() - 1];
                    let ty = Scalar::I32
                        .times(((last.offset + last.base.bytes() - first) / WORD) as usize);
                    let offset = self.offset_by(place.dynamic, first);
                    let loaded = self.b.emit(
                        Inst::new(Op::LoadBuffer, ty, [handle, element, offset]).with_flags(flags),
                    );
                    accesses.extend((!flags.is_empty()).then_some(loaded));
                    for cell in run {
                        parts[cell.position] = self.unstored(
                            loaded,
                            ((cell.offset - first) / WORD) as usize,
                            cell.base,
                        );
                    }
                }
            }
            Root::Texel { handle, coordinate } => {
                let flags = place.ty.numeric().map_or(Flags::empty(), |it| self.narrowing(it.base));
                let texel = self.fetch(handle, coordinate, flags);
                for cell in &cells {
                    parts[cell.position] =
                        self.unstored(texel, (cell.offset * cell.base.words()) as usize, cell.base);
                }
            }
            Root::Vertices { wiring, vertex } => {
                for cell in &cells {
                    parts[cell.position] = self.vertex_input(wiring, vertex, cell.offset);
                }
            }
            _ => {
                for cell in &cells {
                    parts[cell.position] = self.literal(0, cell.base);
                }
            }
        }
        if place.ty.numeric().is_none() {
            self.note_copy(&place, &cells, &parts);
        }
        Ok(parts)
    }

    /// The components of a texel, from the four lanes that an access gives.
    pub(super) fn texel_parts(&mut self, texel: Value, ty: Type) -> Parts {
        let mut components = SmallVec::<[Type; 4]>::new();
        self.types.flatten(ty, &mut components);
        let base = components[0].numeric().map_or(Base::Float, |numeric| numeric.base);
        let lanes = (0..components.len())
            .map(|index| (index * base.words() as usize).min(4 - base.words() as usize));
        let lanes: SmallVec<[usize; 4]> = lanes.collect();
        lanes.into_iter().map(|lane| self.unstored(texel, lane, base)).collect()
    }

    #[inline(never)]
    pub(super) fn store_outside(&mut self, place: Place, parts: &[Lane]) -> Result<()> {
        let cells = self.cells(&place, |_, _| Ok(()))?;
        let lanes = |run: &[Cell]| run.iter().map(|cell| parts[cell.position]).collect::<Parts>();
        match place.root {
            Root::Memory(object) => {
                let dxshift_ir::Object { element, space, .. } = self.b.module.objects[object];
                let is_own = self.model() >= 50
                    || space != dxshift_ir::Space::Shared
                    || place.dynamic.is_some();
                require!(
                    is_own,
                    self.at,
                    SharedStoreIndex,
                    "stores to group-shared memory for {} must be indexed by SV_GroupIndex",
                    self.profile
                );
                let width = element.lanes() as u32;
                for run in cells
                    .chunk_by(|a, b| a.offset + 1 == b.offset && !b.offset.is_multiple_of(width))
                {
                    let lanes = lanes(run);
                    if lanes.iter().any(|&lane| lane != Lane::UNDEFINED) {
                        let index = self.offset_by(place.dynamic, run[0].offset / width);
                        let value = self.stored(&lanes, element.scalar());
                        self.b.store(object, index, (run[0].offset % width) as usize, value);
                    }
                }
            }
            Root::Buffer { handle, element } => {
                for run in Self::runs(&cells, false) {
                    let offset = self.offset_by(place.dynamic, run[0].offset);
                    let value = self.stored(&lanes(run), Scalar::I32);
                    self.b.emit(Inst::new(
                        Op::StoreBuffer,
                        dxshift_ir::Type::VOID,
                        [handle, element, offset, value],
                    ));
                }
            }
            Root::Texel { handle, coordinate } => {
                let resource = self.b.resource(handle);
                let is_whole = cells.len()
                    == usize::from(resource.declared.lanes) / cells[0].base.words() as usize;
                require!(
                    is_whole,
                    self.at,
                    PartialTexelStore,
                    "typed UAV stores must write all declared components"
                );
                if self.holds_already(handle, coordinate, &lanes(&cells)) {
                    return Ok(());
                }
                let given = self.stored(&lanes(&cells), resource.component.into());
                let count = self.b.type_of(given).lanes();
                let value =
                    self.b.swizzle(given, (0..4).map(|lane| if lane < count { lane } else { 0 }));
                self.b.emit(Inst::new(
                    Op::StoreTexel,
                    dxshift_ir::Type::VOID,
                    [handle, coordinate, value],
                ));
            }
            Root::Joined(first) => self.store_joined(first, place, parts)?,
            Root::Nowhere => {}
            // Only a repeated attempt or a method that writes to a constant object comes here.
            _ if self.t.marks.count() > self.frame.marks => {}
            _ => fail!(self.at, NotWritable, "l-value specifies const object"),
        }
        Ok(())
    }

    /// Whether these lanes have just been loaded from the texel, so that FXC would not store them.
    fn holds_already(&self, handle: Value, coordinate: Value, lanes: &[Lane]) -> bool {
        let code = self.b.code();
        let load = lanes[0].value();
        if code[load].op != Op::Fetch {
            return false;
        }
        let access = code.as_texture(&code[load]);
        let mut since = code.insts()[load.index() + 1..].iter();
        (access.texture, access.coordinate) == (handle, coordinate)
            && lanes.iter().enumerate().all(|(at, &lane)| lane == Lane::new(load, at))
            && since.len() < RECENT_INSTRUCTIONS
            && since.all(|inst| inst.effect() == Effect::Pure)
    }

    /// The address of a scalar: an index into an array, or a byte offset into an element of a
    /// buffer.
    pub(super) fn word_address(&mut self, place: &Place, scalar: Numeric) -> Value {
        let picks = place.picked(scalar);
        let packing = self.packing(place.root);
        let offset = place.offset + packing.offset_of(picks.of, picks.get(0));
        self.offset_by(place.dynamic, offset)
    }
}
