//! Probes: what a reader of bytecode leaves in the code when its registers are watched.
//!
//! Moves make no instruction and dead code is dropped, so only a reader can tell what a register
//! holds after one of its instructions.

use super::{Builder, Variable};
use crate::{Flags, Inst, Lane, Op, Scalar, Type, Value};
use dxshift_interface::{Name, error, lane_letters};

/// Where a reader of bytecode puts [`Op::Probe`]s.
#[derive(Clone, Debug, Default)]
pub enum Watch {
    /// Nowhere.
    #[default]
    Nothing,
    /// One without an operand before each instruction, and after it one for each lane that it
    /// wrote.
    Results,
    /// One that hands on a float for each lane of the cut, and then one without an operand.
    Cut(Cut),
}

/// Some lanes, after one instruction of the input.
#[derive(Clone, Debug)]
pub struct Cut {
    /// The byte at which the instruction starts.
    pub origin: u32,
    /// One to four lanes.
    pub lanes: Vec<CutLane>,
    /// Whether untyped registers hold integers, and not floats.
    pub holds_integers: bool,
}

/// One lane of a register, or of a value of DXIL.
#[derive(Clone, Debug)]
pub struct CutLane {
    /// Its name in the listing.
    pub register: Name,
    /// For a value, the byte of the instruction that defines it.
    pub origin: u32,
    /// The lane.
    pub lane: usize,
}

impl Builder {
    /// Whether the reader has to call the other methods for watching.
    #[inline]
    pub fn is_watching(&self) -> bool {
        !matches!(self.watch, Watch::Nothing)
    }

    /// The cut, if there is one.
    pub fn cut(&self) -> Option<&Cut> {
        if let Watch::Cut(cut) = &self.watch { Some(cut) } else { None }
    }

    /// Notes that an instruction of the input begins.
    pub fn watch_instruction(&mut self) {
        if matches!(self.watch, Watch::Results) {
            self.emit(Inst::new(Op::Probe, Type::VOID, []));
        }
    }

    /// Notes one lane that the current instruction has written.
    pub fn watch_result(&mut self, lane: Lane) {
        if matches!(self.watch, Watch::Results) && lane != Lane::UNDEFINED {
            let value = self.cast(&[lane], self.type_of(lane.value()).scalar());
            self.emit(Inst::new(Op::Probe, Type::VOID, [value]));
        }
    }

    /// Finds the variables of the cut, before any code. `find` gives the first of a register.
    pub fn find_cut_registers(&mut self, find: impl Fn(&str) -> Option<Variable>) {
        for CutLane { register, lane, .. } in
            self.cut().map(|cut| cut.lanes.clone()).unwrap_or_default()
        {
            match find(&register) {
                Some(first) => self.cut_variables.push(first.offset(lane)),
                None => {
                    return self.refuse(error!(
                        Options,
                        "{register} is no temporary or output of the shader"
                    ));
                }
            }
        }
    }

    /// Makes the cut in those variables, if it lies after the instruction at `origin`.
    pub fn cut_registers(&mut self, origin: u32) {
        let Some(cut) = self.cut().filter(|cut| cut.origin == origin && self.reachable).cloned()
        else {
            return;
        };
        self.origin = origin;
        for (position, (variable, named)) in
            self.cut_variables.clone().into_iter().zip(&cut.lanes).enumerate()
        {
            if self.get(variable) == Lane::UNDEFINED {
                let letter = lane_letters(1 << named.lane);
                return self.refuse(error!(
                    Options,
                    "{}.{letter} is not written before the cut", named.register
                ));
            }
            let scalar = match self.variables.slots[variable.index()].scalar {
                Scalar::Untyped if cut.holds_integers => Scalar::I32,
                Scalar::Untyped => Scalar::F32,
                own => own,
            };
            let value = self.read(variable, scalar.times(1));
            let value = self.cut_lane(position, value);
            self.write(variable, value);
        }
        self.end_cut();
    }

    /// Hands a scalar through the probe of one lane of the cut.
    pub fn cut_lane(&mut self, position: usize, value: Value) -> Value {
        let scalar = self.type_of(value).scalar();
        let float = match scalar {
            Scalar::F32 => value,
            Scalar::Bool => {
                let [one, zero] = [1.0, 0.0].map(|number| self.float(Type::F32, number));
                self.select(value, one, zero)
            }
            _ if scalar.is_float() => {
                self.convert(Op::FloatResize, Flags::empty(), value, Scalar::F32)
            }
            _ => self.convert(Op::SintToFloat, Flags::empty(), value, Scalar::F32),
        };
        let probed = self.emit(Inst::new(Op::Probe, Type::F32, [float]).with_imm(position as u32));
        match scalar {
            Scalar::F32 => probed,
            Scalar::Bool => self.binary_float(Op::FNe, probed, 0.0),
            _ if scalar.is_float() => self.convert(Op::FloatResize, Flags::empty(), probed, scalar),
            _ => self.convert(Op::FloatToSint, Flags::GUARDED, probed, scalar),
        }
    }

    /// Marks the place of the cut, after its lanes.
    pub fn end_cut(&mut self) {
        self.emit(Inst::new(Op::Probe, Type::VOID, []));
    }
}
