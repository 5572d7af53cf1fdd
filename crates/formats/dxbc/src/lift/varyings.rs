//! Inputs and outputs. Outputs are kept in variables, and stored when the invocation ends or emits.

use super::Lift;
use super::arithmetic::derivative_of;
use crate::declarations::{side_of, stream_of};
use crate::{ALL_LANES, File, Instruction, Opcode, Operand, first_lanes};
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::{
    Result, Side, Stage, SystemValue, Varying, bail, ensure, lanes_of, limits,
};
use dxshift_ir::{Inst, Lane, Lanes, Op, Scalar, Type, Value, VaryingId};
use std::ops::Range;

/// A pixel shader has this many targets. Its outputs without a register get the rows after them.
const TARGETS: usize = limits::TARGETS as usize;
const COVERAGE_ROW: usize = TARGETS;
const STENCIL_ROW: usize = TARGETS + 1;
const DEPTH_ROW: usize = TARGETS + 2;
/// `eval_snapped` reads so many low bits of each offset, as a signed number.
const SNAPPED_OFFSET_BITS: u64 = 4;

fn pixel_row(value: SystemValue) -> usize {
    match value {
        SystemValue::Coverage => COVERAGE_ROW,
        SystemValue::StencilRef => STENCIL_ROW,
        _ => DEPTH_ROW,
    }
}

impl Lift<'_> {
    pub(super) fn check_signatures(&mut self) -> Result<()> {
        let interface = &self.b.module.interface;
        for &side in Side::ALL {
            let is_target = (interface.stage, side) == (Stage::Pixel, Side::Output);
            let registers = if is_target { TARGETS } else { REGISTERS } as u32;
            for varying in interface.signature(side) {
                ensure!(
                    varying.register.unwrap_or(0) < registers,
                    Invalid,
                    "{varying} is past the last {side} register"
                );
                ensure!(
                    Scalar::from(varying.component).bits() == 32,
                    Invalid,
                    "{varying} is a {}",
                    varying.component
                );
            }
        }
        Ok(())
    }

    /// The rows of variables that outputs need.
    pub(super) fn output_registers(&self) -> usize {
        match self.program.stage {
            Stage::Compute => 0,
            Stage::Pixel => DEPTH_ROW + 1,
            _ => REGISTERS,
        }
    }

    /// The row of variables that a destination with a constant index names.
    pub(super) fn output_register(&self, operand: &Operand) -> Option<usize> {
        let is_pixel = self.program.stage == Stage::Pixel;
        let (row, rows) = match operand.file {
            File::Output if is_pixel => (operand.values[0] as usize, TARGETS),
            File::Output => (operand.values[0] as usize, self.output_registers()),
            file if is_pixel => (pixel_row(file.system_output()?), self.output_registers()),
            _ => return None,
        };
        (row < rows).then_some(row)
    }

    fn output_side(&self) -> Side {
        if self.phase_instance.is_some() { Side::Patch } else { Side::Output }
    }

    /// The signature that is loaded once, at the start: in uniform control flow, as derivatives
    /// need.
    fn preloaded_side(&self) -> Option<Side> {
        match self.program.stage {
            Stage::Vertex | Stage::Pixel => Some(Side::Input),
            Stage::Domain => Some(Side::Patch),
            _ => None,
        }
    }

    pub(super) fn load_inputs(&mut self) {
        let Some(side) = self.preloaded_side() else { return };
        for index in 0..self.b.module.interface.signature(side).len() {
            let id = VaryingId::new(side, index);
            let varying = self.b.module.varying(id);
            let Some(register) = varying.register else { continue };
            let span = varying.span();
            if self.declarations.declared[side as usize][register as usize] & span != 0 {
                let value = self.b.load_varying(id, Value::NONE);
                for (index, lane) in lanes_of(span).enumerate() {
                    self.inputs[register as usize][lane] = Lane::new(value, index);
                }
            }
        }
    }

    /// Applies `op` to each element of one register.
    fn load_register(&mut self, side: Side, register: usize, op: Op, operand: Value) -> [Lane; 4] {
        let mut row = [Lane::UNDEFINED; 4];
        for index in 0..self.b.module.interface.signature(side).len() {
            let id = VaryingId::new(side, index);
            let varying = self.b.module.varying(id);
            if varying.register == Some(register as u32) {
                let span = varying.span();
                let load = Inst::new(op, self.b.module.varying_type(id), [operand]);
                let value = self.b.emit(load.with_varying(id));
                for (index, lane) in lanes_of(span).enumerate() {
                    row[lane] = Lane::new(value, index);
                }
            }
        }
        row
    }

    /// The registers that a computed index can reach, with their lanes.
    fn index_range(&self, side: Side) -> impl Iterator<Item = (usize, u8)> + use<> {
        let ranges = self.declarations.indexable[side as usize];
        let declared = self.declarations.declared[side as usize];
        // Without any index range, an index may reach every declared register.
        let is_stated = ranges.iter().any(|&mask| mask != 0);
        (0..REGISTERS)
            .filter(move |&row| ranges[row] != 0 || !is_stated)
            .map(move |row| (row, ranges[row] | declared[row]))
    }

    /// The register that an operand's last index names, chosen among the index ranges if it is
    /// computed.
    fn indexed_row(
        &mut self,
        operand: &Operand,
        side: Side,
        mut row_at: impl FnMut(&mut Self, usize) -> [Lane; 4],
    ) -> Result<[Lane; 4]> {
        let position = operand.last_position();
        if !operand.is_relative(position) {
            let register = operand.values[position] as usize;
            ensure!(
                register < REGISTERS,
                Invalid,
                "{}{register} is past the last register",
                operand.file
            );
            return Ok(row_at(self, register));
        }
        let index = self.index(operand, position)?;
        let read = operand.lanes_read(ALL_LANES);
        let mut row = [Lane::UNDEFINED; 4];
        for (register, mask) in self.index_range(side).filter(|(_, mask)| mask & read != 0) {
            let is_chosen = self.b.binary_bits(Op::IEq, index, register as u64);
            let candidate = row_at(self, register);
            row = self.select_row(is_chosen, mask & read, candidate, row);
        }
        Ok(row)
    }

    pub(super) fn varying_row(&mut self, operand: &Operand) -> Result<[Lane; 4]> {
        let side = side_of(operand.file, self.phase_instance.is_some()).unwrap_or(Side::Input);
        if Some(side) == self.preloaded_side() {
            return self.indexed_row(operand, side, |lift, register| lift.inputs[register]);
        }
        if side == self.output_side() && operand.file != File::OutputControlPoint {
            let rows = self.output_registers();
            let row_at = |lift: &mut Self, row| {
                if row < rows { lift.variable_row(lift.outputs, row) } else { Default::default() }
            };
            return self.indexed_row(operand, side, row_at);
        }
        let (Some(vertices), 2) =
            (self.b.module.interface.vertex_count(side), operand.index_count())
        else {
            bail!(Invalid, "{} cannot be read like this here", operand.file)
        };
        let vertex = self.index(operand, 0)?;
        if self.b.code().splat_bits(vertex).unwrap_or(0) >= vertices.into() {
            return Ok(Default::default());
        }
        self.indexed_row(operand, side, |lift, register| {
            lift.load_register(side, register, Op::LoadVarying, vertex)
        })
    }

    pub(super) fn evaluate_input(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand],
    ) -> Result<()> {
        let destination = &operands[0];
        let input = &operands[1];
        ensure!(
            input.file == File::Input,
            Invalid,
            "{} needs an input register",
            instruction.opcode
        );
        let (op, place) = match instruction.opcode {
            Opcode::EvalCentroid => (Op::AtCentroid, Value::NONE),
            Opcode::EvalSampleIndex => (Op::AtSample, self.source(&operands[2], 1, Scalar::I32)?),
            _ => {
                let offset = self.source(&operands[2], first_lanes(2), Scalar::I32)?;
                (Op::AtOffset, self.sign_extend(offset, SNAPPED_OFFSET_BITS))
            }
        };
        let row = self.indexed_row(input, Side::Input, |lift, register| {
            lift.load_register(Side::Input, register, op, place)
        })?;
        if destination.mask() == 0 {
            return Ok(());
        }
        let lanes = Lanes::from_mask(destination.mask(), |position| row[input.lane(position)]);
        let value = self.b.cast(&lanes, Scalar::F32);
        let value = self.modify(input, value);
        self.write_result(instruction, destination, value)
    }

    /// The low `bits` bits of each lane as a signed number.
    pub(super) fn sign_extend(&mut self, value: Value, bits: u64) -> Value {
        let raised = self.b.binary_bits(Op::Shl, value, 32 - bits);
        self.b.binary_bits(Op::SShr, raised, 32 - bits)
    }

    /// Direct3D allows derivatives of inputs inside branches. Computing them, or the coordinates of
    /// a sample, at the start keeps them right; value numbering finds them again where they are
    /// used.
    pub(super) fn hoist_derivatives(&mut self, code: Range<usize>) -> Result<()> {
        if self.program.stage != Stage::Pixel {
            return Ok(());
        }
        let instructions = &self.program.instructions[code];
        let branches = |at: &Instruction| {
            matches!(
                at.opcode,
                Opcode::If | Opcode::Loop | Opcode::Switch | Opcode::RetC | Opcode::CallC
            )
        };
        for instruction in instructions.iter().skip_while(|instruction| !branches(instruction)) {
            let opcode = instruction.opcode;
            let is_sample = matches!(opcode, Opcode::Sample | Opcode::SampleB | Opcode::SampleC);
            if !is_sample && derivative_of(opcode).is_none() {
                continue;
            }
            let operands = self.program.operands(instruction);
            if operands[1].file != File::Input
                || operands[1].relative != 0
                || operands[0].mask() == 0
            {
                continue;
            }
            self.enter(instruction, operands);
            if !is_sample {
                self.derivative(opcode, operands)?;
            } else if let Some(class) = operands[2].file.class()
                && let Ok(place) = self.declarations.resource(class, operands[2].values[0])
            {
                let lanes = self.b.module.interface.resources[place].kind.coordinate_lanes();
                self.source(&operands[1], first_lanes(lanes), Scalar::F32)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_output(&mut self, destination: &Operand, lanes: Lanes) -> Result<()> {
        let mask = destination.mask();
        if destination.file == File::Output && destination.is_relative(0) {
            // Each register that the index can reach keeps its lanes unless it is the chosen one.
            let index = self.index(destination, 0)?;
            let rows = self.output_registers();
            let mut written = [Lane::UNDEFINED; 4];
            lanes.spread(mask, |position, lane| written[position] = lane);
            for (register, _) in self
                .index_range(self.output_side())
                .filter(|&(row, lanes)| row < rows && lanes & mask != 0)
            {
                let is_chosen = self.b.binary_bits(Op::IEq, index, register as u64);
                let kept = self.variable_row(self.outputs, register);
                let row = self.select_row(is_chosen, mask, written, kept);
                let lanes = Lanes::from_mask(mask, |lane| row[lane]);
                self.b.set_row(self.outputs.offset(4 * register), mask, lanes);
            }
            return Ok(());
        }
        let Some(register) = self.output_register(destination) else {
            bail!(Invalid, "{}{} cannot be written", destination.file, destination.values[0]);
        };
        self.b.set_row(self.outputs.offset(4 * register), mask, lanes);
        Ok(())
    }

    /// The row of variables that holds an output, unless the output is to be left untouched.
    fn stored_row(&self, side: Side, varying: &Varying) -> Option<usize> {
        let Some(register) = varying.register else {
            let is_written = self.program.stage == Stage::Pixel && varying.used != 0;
            return if is_written { varying.system_value.map(pixel_row) } else { None };
        };
        let is_declared =
            self.declarations.declared[side as usize][register as usize] & varying.span() != 0;
        // The next stage may read a plain output that is not declared, so it has to exist.
        (is_declared || varying.system_value.is_none()).then_some(register as usize)
    }

    fn store_outputs(&mut self, stream: u32) {
        let side = self.output_side();
        for index in 0..self.b.module.interface.signature(side).len() {
            let id = VaryingId::new(side, index);
            let varying = self.b.module.varying(id);
            if u32::from(varying.stream) == stream
                && let Some(row) = self.stored_row(side, varying)
            {
                let first = self.outputs.offset(4 * row + varying.first_lane());
                let value = self.b.read(first, self.b.module.varying_type(id));
                self.b.store_varying(id, 0, value, Value::NONE);
            }
        }
    }

    pub(super) fn finish_invocation(&mut self) {
        if self.b.is_reachable() && !matches!(self.program.stage, Stage::Geometry | Stage::Compute)
        {
            self.store_outputs(0);
        }
        self.b.ret();
    }

    /// A hull shader without a control point phase copies each register.
    pub(super) fn pass_control_points(&mut self) -> Result<()> {
        let own = self.b.system_value(SystemValue::OutputControlPointId);
        for index in 0..self.b.module.interface.outputs.len() {
            let id = VaryingId::new(Side::Output, index);
            let output = self.b.module.varying(id);
            let Some(register) = output.register else { continue };
            let span = output.span();
            let row = self.load_register(Side::Input, register as usize, Op::LoadVarying, own);
            let lanes = Lanes::from_mask(span, |lane| row[lane]);
            let value = self.b.cast(&lanes, self.b.module.varying_type(id).scalar());
            self.b.store_varying(id, 0, value, Value::NONE);
        }
        self.b.check()
    }

    pub(super) fn emit(&mut self, instruction: &Instruction, operands: &[Operand]) -> Result<()> {
        let opcode = instruction.opcode;
        ensure!(
            self.program.stage == Stage::Geometry,
            Invalid,
            "{opcode} is in a {} shader",
            self.program.stage
        );
        let stream = match operands.first() {
            Some(operand) => stream_of(operand)?,
            None => 0,
        };
        if !matches!(opcode, Opcode::Cut | Opcode::CutStream) {
            self.store_outputs(stream);
            self.b.emit(Inst::new(Op::EmitVertex, Type::VOID, []).with_stream(stream));
        }
        if !matches!(opcode, Opcode::Emit | Opcode::EmitStream) {
            self.b.emit(Inst::new(Op::EndPrimitive, Type::VOID, []).with_stream(stream));
        }
        Ok(())
    }
}
