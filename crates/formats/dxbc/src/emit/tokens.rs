//! Encodes allocated instructions.

use super::declarations::{dimension_of, return_type_of};
use super::resources::{ELEMENT, NON_UNIFORM, PLACE, ROW};
use super::{Instruction, Phase, Program};
use crate::encode::{self, Argument, Encoder};
use crate::names::controls;
use crate::token::Field;
use crate::{File, Kind, Opcode};
use dxshift_interface::{Model, Resource, ResourceKind};
use dxshift_registers::{
    self as registers, Cell, Code, Destination, Fixed, Home, Modifier, Source, Traits,
};

/// The part of an instruction's controls that the bytecode has too.
const OWN_CONTROLS: Field = Field::new(0, 16);
/// Above that: the texel offsets.
pub(super) const OFFSETS: [Field; 3] = [Field::new(16, 4), Field::new(20, 4), Field::new(24, 4)];
/// In the controls of an instruction with two results: the one that it has.
pub(super) const FIRST_RESULT: u32 = 0;
pub(super) const SECOND_RESULT: u32 = 1 << 31;

/// The opcode that an instruction is written with.
pub(super) fn final_opcode(instruction: &Instruction, model: Model) -> Opcode {
    use Opcode::*;
    match (instruction.opcode, instruction.kind) {
        (If, registers::Kind::Break) => BreakC,
        (If, registers::Kind::Continue) => ContinueC,
        (If, registers::Kind::Return) => RetC,
        (Emit, _) if model.major >= 5 => EmitStream,
        (Cut, _) if model.major >= 5 => CutStream,
        (opcode, _) if instruction.destination.mask != 0 => opcode,
        // Nothing reads the result.
        (ImmAtomicIAdd, _) => AtomicIAdd,
        (ImmAtomicAnd, _) => AtomicAnd,
        (ImmAtomicOr, _) => AtomicOr,
        (ImmAtomicXor, _) => AtomicXor,
        (ImmAtomicCmpExch, _) => AtomicCmpStore,
        (ImmAtomicIMax, _) => AtomicIMax,
        (ImmAtomicIMin, _) => AtomicIMin,
        (ImmAtomicUMax, _) => AtomicUMax,
        (ImmAtomicUMin, _) => AtomicUMin,
        (opcode, _) => opcode,
    }
}

fn lane_of(cell: Cell) -> Argument {
    Argument::temp(cell.temp()).select(cell.lane() as u8)
}

pub(super) fn indexed(argument: Argument, base: u32, relative: Option<Cell>) -> Argument {
    match relative {
        Some(cell) => argument.indexed_by(base, &lane_of(cell)),
        None => argument.indexed(base),
    }
}

fn file_of(fixed: &Fixed) -> File {
    File::from_code(fixed.file.into()).unwrap_or(File::Null)
}

/// Whether a file has one lane, which its operands do not name.
fn is_scalar(file: File) -> bool {
    matches!(file, File::PrimitiveId | File::OutputControlPointId) || file.system_output().is_some()
}

impl Program<'_> {
    pub(super) fn register(&self, fixed: &Fixed) -> Argument {
        let file = file_of(fixed);
        if file.class().is_none() {
            let mut argument = Argument::new(file).with_precision(fixed.precision);
            for at in 0..fixed.count.into() {
                argument = indexed(argument, fixed.indices[at], fixed.relative[at]);
            }
            return argument;
        }
        let place = fixed.indices[PLACE] as usize;
        if let Some(linkage) = &self.module.linkage
            && let Some(role) = self.module.linked(place)
        {
            return self.linked_register(linkage, role, file, fixed);
        }
        let first = self.module.interface.resources[place].register.index;
        let number = first.wrapping_add(fixed.indices[ELEMENT]);
        let mut argument = if self.has_ranges() {
            let range = Argument::register(file, self.survey.resources[place].id);
            indexed(range, number, fixed.relative[ELEMENT])
        } else {
            Argument::register(file, number)
        };
        if file == File::ConstantBuffer {
            argument = indexed(argument, fixed.indices[ROW], fixed.relative[ROW]);
        }
        if fixed.detail == NON_UNIFORM { argument.non_uniform() } else { argument }
    }

    #[inline]
    fn destination(
        &self,
        code: &Code<Opcode>,
        Destination { home, mask }: Destination,
    ) -> Argument {
        match home {
            Home::Temp(number) if mask != 0 => {
                Argument::temp(number).with_precision(code.precision(home)).masked(mask)
            }
            Home::Fixed(id) if is_scalar(file_of(&code.fixed[id as usize])) => {
                self.register(&code.fixed[id as usize]).scalar()
            }
            Home::Fixed(id) => self.register(&code.fixed[id as usize]).masked(mask),
            _ => Argument::new(File::Null),
        }
    }

    #[inline]
    fn source(
        &self,
        code: &Code<Opcode>,
        instruction: &Instruction,
        source: &Source,
        kind: Kind,
    ) -> Argument {
        // An instruction whose result is not needed has no mask, but still reads a lane.
        let read = source.read(instruction.destination.mask).max(1);
        let first = source.lanes[read.trailing_zeros() as usize];
        let is_single = read.is_power_of_two();
        let at = |position: usize, unread: u32| {
            if read >> position & 1 != 0 { source.lanes[position] } else { unread }
        };
        let register = match source.home {
            Home::Literal if kind == Kind::Double => {
                let bits = u64::from(source.lanes[0]) | u64::from(source.lanes[1]) << 32;
                return Argument::doubles([bits; 2]);
            }
            Home::Literal if is_single => return Argument::literal(first),
            Home::Literal => {
                return Argument::literals([0, 1, 2, 3].map(|position| at(position, 0)));
            }
            Home::Temp(number) => {
                Argument::temp(number).with_precision(code.precision(source.home))
            }
            Home::Fixed(id) => self.register(&code.fixed[id as usize]),
        };
        // As with FXC, a position that is not read repeats the first that is.
        let swizzle = || {
            (0..4).fold(0, |swizzle, position| {
                swizzle | (at(position, first) as u8 & 3) << (2 * position)
            })
        };
        let mut argument = match source.home {
            Home::Fixed(_) if kind == Kind::Object => {
                let gathers = instruction.opcode.name().starts_with("gather");
                return match source.positions {
                    0 => register.swizzled(swizzle()),
                    _ if gathers => register.select(first as u8),
                    _ => register,
                };
            }
            Home::Fixed(_) if is_scalar(register.file()) => register.scalar(),
            _ if is_single => register.select(first as u8),
            _ => register.swizzled(swizzle()),
        };
        if source.modifier.contains(Modifier::ABSOLUTE) {
            argument = argument.absolute();
        }
        // `ineg` is the copy of a negated integer.
        let is_negated = source.modifier.intersects(Modifier::NEGATE | Modifier::NEGATE_INTEGER);
        let is_copy =
            instruction.opcode == Opcode::INeg && instruction.kind != registers::Kind::Lanewise;
        if is_negated && !is_copy { argument.negated() } else { argument }
    }

    /// The texel offsets and, as FXC states them in model 5.0, the resource's shape and return
    /// type.
    fn extensions(&self, code: &Code<Opcode>, instruction: &Instruction) -> [u32; 3] {
        let offsets = OFFSETS.map(|field| field.get_signed(instruction.controls));
        let offsets = if offsets == [0; 3] { 0 } else { encode::texel_offsets(offsets) };
        let states_shape = self.profile.model == Model::new(5, 0)
            && !matches!(instruction.opcode, Opcode::Lod | Opcode::SampleInfo | Opcode::SamplePos);
        let resource = if states_shape { self.resource_read(code, instruction) } else { None };
        let Some(resource) = resource else { return [offsets, 0, 0] };
        let stride =
            if resource.kind == ResourceKind::StructuredBuffer { resource.size } else { 0 };
        [
            offsets,
            encode::resource_shape(dimension_of(resource.kind), stride),
            encode::return_types(return_type_of(resource).in_all_lanes()),
        ]
    }

    /// The texture or buffer whose swizzle picks the lanes of an instruction's result.
    fn resource_read(&self, code: &Code<Opcode>, instruction: &Instruction) -> Option<&Resource> {
        code.sources(instruction).iter().find_map(|source| {
            let Home::Fixed(id) = source.home else { return None };
            let fixed = &code.fixed[id as usize];
            let is_view = matches!(file_of(fixed), File::Resource | File::UnorderedAccess);
            let place = fixed.indices[PLACE] as usize;
            (is_view && source.positions == 0).then(|| &self.module.interface.resources[place])
        })
    }

    #[inline]
    fn controls(&self, opcode: Opcode, instruction: &Instruction) -> u32 {
        let traits = instruction.traits;
        let mut controls = OWN_CONTROLS.get(instruction.controls);
        if opcode.has_test() && !traits.contains(Traits::NOT) {
            controls |= controls::NOT_ZERO;
        }
        if traits.contains(Traits::SATURATE) {
            controls |= controls::SATURATE;
        }
        let can_be_precise = self.profile.model.major >= 5 && opcode.destinations() > 0;
        if traits.contains(Traits::PRECISE) && can_be_precise {
            controls |= u32::from(instruction.destination.mask) << controls::PRECISE_SHIFT;
        }
        controls
    }

    pub(super) fn code(&self, out: &mut Encoder, phase: &Phase) {
        for instruction in &phase.code.instructions {
            self.instruction(out, &phase.code, instruction);
        }
    }

    #[inline]
    pub(super) fn instruction(
        &self,
        out: &mut Encoder,
        code: &Code<Opcode>,
        instruction: &Instruction,
    ) {
        let opcode = final_opcode(instruction, self.profile.model);
        let kinds = opcode.operands();
        if matches!(opcode, Opcode::EmitStream | Opcode::CutStream) {
            let stream = Argument::register(File::Stream, instruction.controls);
            return out.instruction(opcode, 0, &[stream]);
        }
        let extensions =
            if kinds.contains(&Kind::Object) { self.extensions(code, instruction) } else { [0; 3] };
        let start = out.begin(opcode, self.controls(opcode, instruction), &extensions);
        let sources = code.sources(instruction);
        // The memory of an atomic is a destination in the bytecode, but a source here.
        let (destinations, source_kinds) = kinds.split_at(kinds.len() - sources.len());
        match destinations.len() {
            0 => {}
            1 => out.operand(&self.destination(code, instruction.destination)),
            _ => {
                let result = self.destination(code, instruction.destination);
                let other = match instruction.status {
                    Some(cell) => Argument::temp(cell.temp()).masked(1 << cell.lane()),
                    None => Argument::new(File::Null),
                };
                let is_second = instruction.controls & SECOND_RESULT != 0;
                let (first, second) = if is_second { (&other, &result) } else { (&result, &other) };
                out.operand(first);
                out.operand(second);
            }
        }
        for (source, &kind) in sources.iter().zip(source_kinds) {
            out.operand(&self.source(code, instruction, source, kind));
        }
        // Drivers know this instruction only as FXC writes it.
        if opcode == Opcode::SamplePos {
            let texture = self.source(code, instruction, &sources[0], source_kinds[0]);
            out.words.extend(encode::padding(opcode, extensions, Some(texture.file())));
        }
        out.end(start);
    }
}
