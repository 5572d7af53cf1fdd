//! The form of each operand, and that it names what was declared.

use super::Checker;
use crate::declarations::side_of;
use crate::limits::BUFFER_ROWS;
use crate::names::{GlobalFlag, controls};
use crate::{ALL_LANES, File, Instruction, Kind, Opcode, Operand, Selection};
use dxshift_interface::{MinPrecision, Result, bail, ensure};

/// The swizzles that keep each double whole: `xyzw`, `xyxy`, `zwxy` and `zwzw`.
const DOUBLE_SWIZZLES: [u8; 4] = [0xe4, 0x44, 0x4e, 0xee];
const DOUBLE_MASKS: [u8; 3] = [0b0011, 0b1100, 0b1111];

fn is_writable(file: File) -> bool {
    matches!(file, File::Temp | File::IndexableTemp | File::Output | File::Null)
        || file.system_output().is_some()
}

fn is_one_lane(operand: &Operand) -> bool {
    matches!(operand.selection(), Selection::One(_) | Selection::Scalar | Selection::None)
}

/// Whether the source at `position`, which counts destinations too, must name one lane.
fn takes_one_lane(opcode: Opcode, position: usize) -> bool {
    use Opcode::*;
    let source = position - opcode.destinations();
    match opcode.without_feedback() {
        BreakC | CallC | ContinueC | Discard | If | RetC | Switch | Case | ResInfo | LdRaw
        | StoreRaw => source == 0,
        LdStructured | StoreStructured => source <= 1,
        SampleC | SampleCLz | SampleL | SampleB | Gather4C => source == 3,
        Gather4PoC => source == 4,
        LdMs => source == 2,
        SamplePos | EvalSampleIndex => source == 1,
        _ => false,
    }
}

impl Checker<'_> {
    pub(super) fn check_operands(&self, instruction: &Instruction) -> Result<()> {
        let opcode = instruction.opcode;
        let operands = self.program.operands(instruction);
        for (position, (operand, &kind)) in operands.iter().zip(opcode.operands()).enumerate() {
            let is_destination = position < opcode.destinations();
            if kind == Kind::Object {
                ensure!(
                    !operand.is_modified(),
                    Invalid,
                    "{opcode} has a modifier on {}",
                    operand.file
                );
            } else if is_destination {
                check_destination(opcode, operand, kind)?;
            } else {
                check_source(opcode, operand, kind)?;
                let fits = is_one_lane(operand) || !takes_one_lane(opcode, position);
                ensure!(fits, Invalid, "operand {} of {opcode} must be one lane", position + 1);
            }
            self.check_precision(opcode, operand, kind)?;
            self.check_reference(operand, is_destination)?;
        }
        if instruction.saturates() && opcode.destinations() > 0 {
            let is_float = matches!(opcode.operands()[0], Kind::Float | Kind::Double);
            let is_move = matches!(opcode, Opcode::Mov | Opcode::MovC);
            ensure!(is_float || is_move, Invalid, "{opcode} cannot saturate");
        }
        Ok(())
    }

    fn check_precision(&self, opcode: Opcode, operand: &Operand, kind: Kind) -> Result<()> {
        let Some(precision) = operand.min_precision() else { return Ok(()) };
        ensure!(
            self.has_flag(GlobalFlag::MinimumPrecision),
            Invalid,
            "minimum precision is used, but not enabled"
        );
        let is_float = matches!(precision, MinPrecision::Float16 | MinPrecision::Float10);
        let fits = match kind {
            Kind::Float => is_float,
            Kind::Int | Kind::Uint => !is_float,
            Kind::Double => false,
            Kind::Mask | Kind::Any | Kind::Object => true,
        };
        ensure!(fits, Invalid, "an operand of {opcode} cannot have the precision {precision}");
        Ok(())
    }

    fn check_reference(&self, operand: &Operand, is_destination: bool) -> Result<()> {
        for position in 0..operand.index_count() {
            let Some(relative) = self.program.index(operand, position).relative else { continue };
            let is_allowed =
                matches!(relative.file, File::Temp | File::IndexableTemp) && is_one_lane(relative);
            ensure!(is_allowed, Invalid, "an index is not one lane of an r or x register");
            self.check_reference(relative, false)?;
        }
        let file = operand.file;
        let [first, second, ..] = operand.values;
        match file {
            File::Temp => {
                ensure!(first < self.phase.temps.unwrap_or(0), Invalid, "r{first} is not declared")
            }
            File::IndexableTemp => {
                let Some(&(rows, lanes)) = self.phase.arrays.get(&first) else {
                    bail!(Invalid, "x{first} is not declared")
                };
                ensure!(
                    second < rows || operand.is_relative(1),
                    Invalid,
                    "x{first} has no row {second}"
                );
                let has_lanes = !is_destination || u32::from(operand.mask()) >> lanes == 0;
                ensure!(has_lanes, Invalid, "x{first} has only {lanes} lanes");
            }
            File::ImmediateBuffer => {
                let Some(rows) = self.immediate_rows else { bail!(Invalid, "icb is not declared") };
                ensure!(first < rows || operand.is_relative(0), Invalid, "icb has no row {first}");
            }
            File::ConstantBuffer => self.check_constant(operand)?,
            File::Resource | File::Sampler | File::UnorderedAccess | File::Shared => {
                // Class linkage computes the number of a resource.
                let is_declared =
                    self.resources.contains_key(&(file, first)) || operand.is_relative(0);
                ensure!(is_declared, Invalid, "{file}{first} is not declared");
            }
            File::Stream => {
                ensure!(self.streams.contains(&first), Invalid, "m{first} is not declared")
            }
            _ if side_of(file, false).is_some() => self.check_varying(operand, is_destination)?,
            File::ForkInstanceId | File::JoinInstanceId | File::CycleCounter => {
                self.check_named(operand)?
            }
            _ if file.system_input().or(file.system_output()).is_some() => {
                self.check_named(operand)?
            }
            _ => {}
        }
        Ok(())
    }

    fn check_named(&self, operand: &Operand) -> Result<()> {
        let Some(&declared) = self.phase.named_registers.get(&operand.file) else {
            bail!(Invalid, "{} is not declared", operand.file)
        };
        let is_vector =
            matches!(operand.file, File::ThreadId | File::GroupId | File::ThreadIdInGroup);
        let has_lanes = !is_vector || lanes_named(operand, false) & !declared == 0;
        ensure!(has_lanes, Invalid, "a lane of {} is not declared", operand.file);
        Ok(())
    }

    fn check_constant(&self, operand: &Operand) -> Result<()> {
        let number = operand.values[0];
        if operand.is_relative(0) {
            return Ok(());
        }
        let Some(buffer) = self.resources.get(&(File::ConstantBuffer, number)) else {
            bail!(Invalid, "cb{number} is not declared")
        };
        if operand.is_relative(operand.last_position()) {
            let is_dynamic = buffer.declaration.controls & controls::DYNAMIC != 0;
            ensure!(is_dynamic, Invalid, "cb{number} is indexed, but not declared so");
        } else {
            // A size of 0 stands for the largest.
            let rows = if buffer.size == 0 { BUFFER_ROWS } else { buffer.size };
            let row = operand.last_index();
            ensure!(row < rows, Invalid, "cb{number} has no row {row}");
        }
        Ok(())
    }

    fn check_varying(&self, operand: &Operand, is_destination: bool) -> Result<()> {
        let file = operand.file;
        let register = operand.last_index();
        ensure!(
            is_destination == (file == File::Output),
            Invalid,
            "{file} cannot be used in this direction"
        );
        if operand.index_count() == 2 && !operand.is_relative(0) {
            let vertex = operand.values[0];
            ensure!(
                self.vertices_of(file).is_some_and(|vertices| vertex < vertices),
                Invalid,
                "{file} has no vertex {vertex}"
            );
        }
        if operand.is_relative(operand.last_position()) {
            let covers = |range: &&Instruction| {
                let start = &self.program.operands(range)[0];
                start.file == file
                    && register.wrapping_sub(start.last_index()) < self.program.word(range, 0)
            };
            ensure!(
                self.phase.index_ranges.iter().any(covers),
                Invalid,
                "{file}{register} is in no index range"
            );
            return Ok(());
        }
        let mut declared = 0;
        for varying in
            self.phase.varyings.iter().filter(|it| it.file == file && it.register == register)
        {
            declared |= varying.mask;
        }
        let has_lanes = lanes_named(operand, is_destination) & !declared == 0;
        ensure!(has_lanes, Invalid, "a lane of {file}{register} is not declared");
        Ok(())
    }
}

/// The lanes that an operand names, whether or not the instruction uses them.
fn lanes_named(operand: &Operand, is_destination: bool) -> u8 {
    if is_destination { operand.mask() } else { operand.lanes_read(ALL_LANES) }
}

fn check_destination(opcode: Opcode, operand: &Operand, kind: Kind) -> Result<()> {
    ensure!(
        is_writable(operand.file) && !operand.is_modified(),
        Invalid,
        "{opcode} cannot write to its destination"
    );
    match operand.selection() {
        _ if operand.file == File::Null => {}
        Selection::Mask(mask) if kind == Kind::Double => {
            ensure!(DOUBLE_MASKS.contains(&mask), Invalid, "{opcode} writes half a double");
        }
        Selection::Mask(mask) => ensure!(mask != 0, Invalid, "{opcode} writes no lane"),
        _ => ensure!(
            operand.file.system_output().is_some(),
            Invalid,
            "the destination of {opcode} has no mask"
        ),
    }
    Ok(())
}

fn check_source(opcode: Opcode, operand: &Operand, kind: Kind) -> Result<()> {
    let is_move = matches!(opcode, Opcode::Mov | Opcode::MovC);
    let is_float = matches!(kind, Kind::Float | Kind::Double) || is_move;
    ensure!(
        is_float || !operand.is_absolute(),
        Invalid,
        "{opcode} cannot take the magnitude of an operand"
    );
    let is_signed =
        kind == Kind::Int && !matches!(opcode, Opcode::IShl | Opcode::IShr | Opcode::Switch);
    ensure!(
        is_float || is_signed || !operand.is_negated(),
        Invalid,
        "{opcode} cannot negate an operand"
    );
    if let (Kind::Double, Selection::Swizzle(swizzle)) = (kind, operand.selection()) {
        ensure!(DOUBLE_SWIZZLES.contains(&swizzle), Invalid, "{opcode} reads half a double");
    }
    ensure!(
        operand.file != File::CycleCounter || opcode == Opcode::Mov,
        Invalid,
        "only mov reads the cycle counter"
    );
    Ok(())
}
