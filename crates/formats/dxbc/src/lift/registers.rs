//! Reading and writing operands.

use super::{Indexable, Lift};
use crate::limits::{BUFFER_ROWS, ROW_BYTES};
use crate::{ALL_LANES, File, Instruction, Operand, first_lanes, token};
use dxshift_interface::{Result, bail, ensure, format_name, lane_letters, lane_runs, lanes_of};
use dxshift_ir::{Inst, Lane, Lanes, Object, Op, Scalar, Type, Value, Variable};

impl Lift<'_> {
    /// All lanes of a value, followed by undefined ones.
    #[inline]
    pub(super) fn row_of(&self, value: Value) -> [Lane; 4] {
        let count = self.b.type_of(value).lanes();
        std::array::from_fn(|index| {
            if index < count { self.b.untyped_lane(value, index) } else { Lane::UNDEFINED }
        })
    }

    /// An operand's index at `position`.
    #[inline]
    pub(super) fn index(&mut self, operand: &Operand, position: usize) -> Result<Value> {
        self.index_from(operand, position, 0)
    }

    /// An operand's index at `position`, counted from `first`.
    pub(super) fn index_from(
        &mut self,
        operand: &Operand,
        position: usize,
        first: u32,
    ) -> Result<Value> {
        let index = self.program.index(operand, position);
        let base = self.b.uint(index.base.wrapping_sub(first));
        let Some(relative) = index.relative else { return Ok(base) };
        let computed = self.source(relative, 1, Scalar::I32)?;
        Ok(self.b.emit(Inst::new(Op::IAdd, Type::I32, [computed, base])))
    }

    /// The first variable of an `r` register.
    #[inline]
    pub(super) fn temp(&self, operand: &Operand) -> Variable {
        self.temps.offset(4 * operand.values[0] as usize)
    }

    pub(super) fn indexable(&self, operand: &Operand) -> Result<Indexable> {
        let Some(&array) = self.tables.indexables.get(&operand.values[0]) else {
            bail!(Invalid, "x{} is used but not declared", operand.values[0]);
        };
        Ok(array)
    }

    /// The lanes that an operand gives for the positions in `mask`, before its modifiers.
    /// What has no type of its own is loaded as `preferred`.
    #[inline(always)]
    pub(super) fn source_lanes(
        &mut self,
        operand: &Operand,
        mask: u8,
        preferred: Scalar,
    ) -> Result<Lanes> {
        if operand.file == File::Temp {
            let first = self.temp(operand);
            return Ok(Lanes::from_mask(mask, |position| {
                self.b.get(first.offset(operand.lane(position)))
            }));
        }
        let mut row = [Lane::UNDEFINED; 4];
        self.read_row(operand, mask, preferred, &mut row)?;
        Ok(Lanes::from_mask(mask, |position| row[operand.lane(position)]))
    }

    /// Fills the lanes of `row` that an operand reads for `mask`.
    #[inline(never)]
    fn read_row(
        &mut self,
        operand: &Operand,
        mask: u8,
        preferred: Scalar,
        row: &mut [Lane; 4],
    ) -> Result<()> {
        if !matches!(operand.file, File::Immediate32 | File::Immediate64) {
            *row = self.row(operand, mask, preferred)?;
            return Ok(());
        }
        let scalar = if preferred == Scalar::F32 { preferred } else { Scalar::I32 };
        // A literal often repeats a number, and then the constant need not be looked up again.
        let mut last_bits = 0;
        let mut constant = Lane::UNDEFINED;
        for lane in lanes_of(mask).map(|position| operand.lane(position)) {
            let bits = operand.values[lane];
            if bits != last_bits || constant == Lane::UNDEFINED {
                last_bits = bits;
                constant = Lane::new(self.b.constant(scalar, bits.into()), 0);
            }
            row[lane] = constant;
        }
        Ok(())
    }

    /// All lanes of a register that is neither a temporary nor a literal.
    fn row(&mut self, operand: &Operand, mask: u8, preferred: Scalar) -> Result<[Lane; 4]> {
        let value = match operand.file {
            File::ConstantBuffer => return self.constant_row(operand, preferred),
            File::Input
            | File::InputControlPoint
            | File::OutputControlPoint
            | File::PatchConstant
            | File::Output => {
                return self.varying_row(operand);
            }
            File::IndexableTemp => match self.indexable(operand)? {
                Indexable::Variables(_, rows) if operand.values[1] >= rows => {
                    return Ok(Default::default());
                }
                Indexable::Variables(first, _) => {
                    return Ok(self.variable_row(first, operand.values[1] as usize));
                }
                Indexable::Object(object) => {
                    let index = self.index(operand, 1)?;
                    self.b.load(object, index)
                }
            },
            File::ImmediateBuffer => return self.immediate_row(operand, mask),
            File::This => {
                let slot = self.index(operand, 0)?;
                self.class_instance(slot)?
            }
            File::ForkInstanceId | File::JoinInstanceId => {
                self.b.uint(self.phase_instance.unwrap_or(0))
            }
            File::CycleCounter => self.b.emit(Inst::new(Op::Clock, Scalar::I32.times(2), [])),
            file => match file.system_input() {
                Some(system_value) => self.b.system_value(system_value),
                None => bail!(Invalid, "{file} cannot be read as a value"),
            },
        };
        let row = self.row_of(value);
        // A scalar system value answers to every lane of a swizzle.
        Ok(if self.b.type_of(value).lanes() == 1 && operand.file != File::IndexableTemp {
            [row[0]; 4]
        } else {
            row
        })
    }

    pub(super) fn variable_row(&self, first: Variable, register: usize) -> [Lane; 4] {
        self.b.get_row(first.offset(4 * register))
    }

    /// FXC packs unrelated arrays into the lanes of `icb`. Apart, they are smaller and each has its
    /// own type.
    fn immediate_row(&mut self, operand: &Operand, mask: u8) -> Result<[Lane; 4]> {
        let read = operand.lanes_read(mask);
        let table = *self.immediate_tables[usize::from(read)].get_or_insert_with(|| {
            // Past its end a table reads as zero anyway.
            let last = self
                .immediate_buffer
                .iter()
                .rposition(|row| lanes_of(read).any(|lane| row[lane] != 0));
            let rows = &self.immediate_buffer[..last.map_or(0, |last| last + 1)];
            let data =
                rows.iter().flat_map(|row| lanes_of(read).map(|lane| row[lane].into())).collect();
            let element = Scalar::Untyped.times(read.count_ones() as usize);
            let name = format_name!("icb_{}", lane_letters(read));
            self.b.declare_object(Object::table(name, element, data))
        });
        let index = self.index(operand, 0)?;
        let mut row = [Lane::UNDEFINED; 4];
        let loaded = self.b.load(table, index);
        self.b.untyped_lanes(loaded).spread(read, |lane, value| row[lane] = value);
        Ok(row)
    }

    fn constant_row(&mut self, operand: &Operand, preferred: Scalar) -> Result<[Lane; 4]> {
        let row_position = if self.program.has_ranges() { 2 } else { 1 };
        let row = if operand.relative == 0 {
            self.b.uint(operand.values[row_position])
        } else {
            self.index(operand, row_position)?
        };
        let scalar = if preferred == Scalar::Bool { Scalar::I32 } else { preferred };
        if operand.is_relative(0) {
            return self.chosen_constant_row(operand, row);
        }
        let handle = self.handle(operand)?;
        Ok(self.load_row(handle, row, scalar))
    }

    pub(super) fn load_row(&mut self, handle: Value, row: Value, scalar: Scalar) -> [Lane; 4] {
        if let Some(row) = self.b.code().splat_bits(row) {
            if row >= BUFFER_ROWS.into() {
                return Default::default();
            }
            // Games read past the declared size, and get what is bound there.
            let place = self.b.code()[handle].resource();
            let size = &mut self.b.module.interface.resources[place].size;
            *size = (*size).max(ROW_BYTES * (row as u32 + 1));
        }
        let loaded = self.b.load_row(handle, row, scalar);
        std::array::from_fn(|index| Lane::new(loaded, index))
    }

    /// An operand as a value with one lane of `scalar` for each position in `mask`, which is not
    /// empty.
    #[inline(always)]
    pub(super) fn source(&mut self, operand: &Operand, mask: u8, scalar: Scalar) -> Result<Value> {
        // Most code is scalar, and then the operand is at hand already.
        if operand.file == File::Temp && operand.extension == 0 && mask.is_power_of_two() {
            let lane = operand.lane(mask.trailing_zeros() as usize);
            let held = self.b.get(self.temp(operand).offset(lane)).value();
            if self.b.type_of(held) == scalar.times(1) {
                return Ok(held);
            }
        }
        self.gathered_source(operand, mask, scalar)
    }

    #[inline(never)]
    fn gathered_source(&mut self, operand: &Operand, mask: u8, scalar: Scalar) -> Result<Value> {
        if operand.file == File::Immediate32
            && token::LANE_COUNT.get(operand.token) == token::ONE_LANE
            && operand.extension == 0
            && scalar != Scalar::Bool
        {
            let ty = scalar.times(mask.count_ones() as usize);
            return Ok(self.b.splat(ty, operand.values[0].into()));
        }
        let lanes = self.source_lanes(operand, mask, scalar)?;
        let value = self.b.cast_lanes(lanes, scalar);
        Ok(if operand.is_modified() { self.modify(operand, value) } else { value })
    }

    /// An operand as doubles. `mask` has a bit for each: the one in `xy`, and the one in `zw`.
    pub(super) fn double_source(&mut self, operand: &Operand, mask: u8) -> Result<Value> {
        let halves = self.source_lanes(operand, ALL_LANES, Scalar::I32)?;
        let doubles = Lanes::from_mask(mask, |pair| {
            let bits = self.b.cast(&halves[2 * pair..][..2], Scalar::I32);
            let double = self.b.bitcast(bits, Scalar::F64.times(1));
            self.b.lane(double, 0)
        });
        let value = self.b.compose(&doubles);
        Ok(self.modify(operand, value))
    }

    pub(super) fn modify(&mut self, operand: &Operand, mut value: Value) -> Value {
        let negate = match self.b.type_of(value).scalar() {
            Scalar::Bool => return value,
            Scalar::I32 => Op::INeg,
            _ => Op::FNeg,
        };
        // Only floats have the modifier for the magnitude.
        if negate == Op::FNeg && operand.is_absolute() {
            value = self.b.unary(Op::FAbs, value);
        }
        if operand.is_negated() { self.b.unary(negate, value) } else { value }
    }

    /// Writes the result of an instruction: a scalar, or one lane for each lane of the destination.
    #[inline]
    pub(super) fn write_result(
        &mut self,
        instruction: &Instruction,
        destination: &Operand,
        mut value: Value,
    ) -> Result<()> {
        let ty = self.b.type_of(value);
        if instruction.saturates() && ty.scalar().is_float() {
            value = self.b.unary(Op::Saturate, value);
        }
        if ty.scalar() == Scalar::F64 {
            return self.write_doubles(destination, value);
        }
        self.write(destination, self.b.untyped_lanes(value))
    }

    fn write_doubles(&mut self, destination: &Operand, value: Value) -> Result<()> {
        let mut halves = [Lane::UNDEFINED; 4];
        let pairs = lanes_of(super::arithmetic::double_mask(destination.mask()));
        for (index, pair) in pairs.enumerate() {
            let double = self.b.extract(value, index);
            let bits = self.b.bitcast(double, Scalar::I32.times(2));
            halves[2 * pair..][..2].copy_from_slice(&self.row_of(bits)[..2]);
        }
        self.write(destination, Lanes::from_mask(destination.mask(), |position| halves[position]))
    }

    /// Writes the lanes of `row` that the swizzle of `selector` picks for the destination.
    pub(super) fn write_swizzled(
        &mut self,
        instruction: &Instruction,
        destination: &Operand,
        row: [Lane; 4],
        selector: &Operand,
    ) -> Result<()> {
        let lanes = Lanes::from_mask(destination.mask(), |position| row[selector.lane(position)]);
        self.write_moved(instruction, destination, lanes)
    }

    /// Writes lanes that keep their bits, unless the instruction saturates them.
    #[inline(always)]
    pub(super) fn write_moved(
        &mut self,
        instruction: &Instruction,
        destination: &Operand,
        lanes: Lanes,
    ) -> Result<()> {
        if instruction.saturates() && !lanes.is_empty() {
            let value = self.b.cast_lanes(lanes, Scalar::F32);
            return self.write_result(instruction, destination, value);
        }
        self.write(destination, lanes)
    }

    /// Writes one lane for each lane of the destination, or one lane to all of them.
    #[inline(always)]
    pub(super) fn write(&mut self, destination: &Operand, lanes: Lanes) -> Result<()> {
        match destination.file {
            _ if destination.mask() == 0 => {}
            File::Temp => self.b.set_row(self.temp(destination), destination.mask(), lanes),
            File::Null => {}
            file => {
                let lanes = Lanes::from_fn(destination.mask().count_ones() as usize, |at| {
                    lanes[at.min(lanes.len() - 1)]
                });
                return if file == File::IndexableTemp {
                    self.write_indexable(destination, lanes)
                } else {
                    self.write_output(destination, lanes)
                };
            }
        }
        Ok(())
    }

    fn write_indexable(&mut self, destination: &Operand, lanes: Lanes) -> Result<()> {
        let row = destination.values[1];
        match self.indexable(destination)? {
            Indexable::Variables(_, rows) if row >= rows => {}
            Indexable::Variables(first, _) => {
                self.b.set_row(first.offset(4 * row as usize), destination.mask(), lanes)
            }
            Indexable::Object(object) => {
                let index = self.index(destination, 1)?;
                let element = self.b.module.objects[object].element;
                let fits = destination.mask() <= first_lanes(element.lanes());
                ensure!(
                    fits,
                    Invalid,
                    "x{} has only {} lanes",
                    destination.values[0],
                    element.lanes()
                );
                let mut lanes = &lanes[..];
                for run in lane_runs(destination.mask()) {
                    let (stored, rest) = lanes.split_at(run.len());
                    let value = self.b.cast(stored, element.scalar());
                    self.b.store(object, index, run.start, value);
                    lanes = rest;
                }
            }
        }
        Ok(())
    }
}
