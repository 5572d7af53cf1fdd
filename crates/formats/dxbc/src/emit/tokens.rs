//! Encodes allocated instructions.

use super::declarations::{dimension_of, return_type_of};
use super::resources::NON_UNIFORM;
use super::{Instruction, Phase, Program};
use crate::encode::{self, Argument, Encoder};
use crate::names::controls;
use crate::{File, Kind, Opcode};
use dxshift_interface::{MinPrecision, Model, ResourceKind};
use dxshift_registers::{
    self as registers, Cell, Code, Destination, Fixed, Home, Modifier, Source, Traits,
};

/// In an instruction's controls, above those of the bytecode: four bits for each texel offset.
pub(super) const OFFSETS_SHIFT: u32 = 16;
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

fn indexed(argument: Argument, base: u32, relative: Option<Cell>) -> Argument {
    relative
        .map_or_else(|| argument.indexed(base), |cell| argument.indexed_by(base, &lane_of(cell)))
}

fn file_of(fixed: &Fixed) -> File {
    File::from_code(fixed.file.into()).unwrap_or(File::Null)
}

/// Whether a file has one lane, which its operands do not name.
fn is_scalar(file: File) -> bool {
    matches!(file, File::PrimitiveId | File::OutputControlPointId) || file.system_output().is_some()
}

impl Program<'_> {
    fn register(&self, fixed: &Fixed) -> Argument {
        let (file, [first, element, row]) = (file_of(fixed), fixed.indices);
        if file.class().is_none() {
            let plain =
                Argument::new(file).with_precision(MinPrecision::from_code(fixed.detail.into()));
            return (0..fixed.count.into()).fold(plain, |argument, at| {
                indexed(argument, fixed.indices[at], fixed.relative[at])
            });
        }
        let number =
            self.module.interface.resources[first as usize].register.index.wrapping_add(element);
        let mut argument = match self.has_ranges() {
            true => indexed(
                Argument::register(file, self.survey.resources[first as usize].id),
                number,
                fixed.relative[1],
            ),
            false => Argument::register(file, number),
        };
        if file == File::ConstantBuffer {
            argument = indexed(argument, row, fixed.relative[2]);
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
            Home::Temp(number) if mask != 0 => Argument::temp(number).masked(mask),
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
        let read = source.read(instruction.destination.mask).max(1);
        let (first, is_single) =
            (source.lanes[read.trailing_zeros() as usize], read.is_power_of_two());
        let at = |position: usize, unread: u32| {
            if read >> position & 1 != 0 { source.lanes[position] } else { unread }
        };
        let register = match source.home {
            Home::Literal if kind == Kind::Double => {
                return Argument::doubles(
                    [u64::from(source.lanes[0]) | u64::from(source.lanes[1]) << 32; 2],
                );
            }
            Home::Literal if is_single => return Argument::literal(first),
            Home::Literal => {
                return Argument::literals([0, 1, 2, 3].map(|position| at(position, 0)));
            }
            Home::Temp(number) => Argument::temp(number),
            Home::Fixed(id) => self.register(&code.fixed[id as usize]),
        };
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
        let offsets = instruction.controls >> OFFSETS_SHIFT & 0xfff;
        let offsets = if offsets == 0 {
            0
        } else {
            encode::texel_offsets([0, 4, 8].map(|shift| (offsets >> shift) as i32))
        };
        let states_shape = self.profile.model == Model::new(5, 0)
            && !matches!(instruction.opcode, Opcode::Lod | Opcode::SampleInfo | Opcode::SamplePos);
        let mut read =
            code.sources(instruction).iter().filter(|source| states_shape && source.positions == 0);
        let resource = read.find_map(|source| match source.home {
            Home::Fixed(id)
                if matches!(
                    file_of(&code.fixed[id as usize]),
                    File::Resource | File::UnorderedAccess
                ) =>
            {
                Some(&self.module.interface.resources[code.fixed[id as usize].indices[0] as usize])
            }
            _ => None,
        });
        let Some(resource) = resource else { return [offsets, 0, 0] };
        let stride =
            if resource.kind == ResourceKind::StructuredBuffer { resource.size } else { 0 };
        [
            offsets,
            encode::resource_shape(dimension_of(resource.kind), stride),
            encode::return_types(0x1111 * return_type_of(resource) as u32),
        ]
    }

    pub(super) fn code(&self, out: &mut Encoder, phase: &Phase) {
        let code = &phase.code;
        for instruction in &code.instructions {
            let (opcode, traits) =
                (final_opcode(instruction, self.profile.model), instruction.traits);
            let kinds = opcode.operands();
            if matches!(opcode, Opcode::EmitStream | Opcode::CutStream) {
                out.instruction(
                    opcode,
                    0,
                    &[Argument::register(File::Stream, instruction.controls)],
                );
                continue;
            }
            let mut controls = instruction.controls & 0xffff;
            if opcode.has_test() && !traits.contains(Traits::NOT) {
                controls |= controls::NOT_ZERO;
            }
            if traits.contains(Traits::SATURATE) {
                controls |= controls::SATURATE;
            }
            if traits.contains(Traits::PRECISE)
                && self.profile.model.major >= 5
                && opcode.destinations() > 0
            {
                controls |= u32::from(instruction.destination.mask) << controls::PRECISE_SHIFT;
            }
            let extensions = if kinds.contains(&Kind::Object) {
                self.extensions(code, instruction)
            } else {
                [0; 3]
            };
            let (start, sources) =
                (out.begin(opcode, controls, &extensions), code.sources(instruction));
            let (destinations, source_kinds) = kinds.split_at(kinds.len() - sources.len());
            let null = Argument::new(File::Null);
            match destinations.len() {
                0 => {}
                1 => out.operand(&self.destination(code, instruction.destination)),
                _ => {
                    let status = instruction
                        .status
                        .map(|cell| Argument::temp(cell.temp()).masked(1 << cell.lane()));
                    let mut both =
                        [self.destination(code, instruction.destination), status.unwrap_or(null)];
                    both.rotate_left(usize::from(instruction.controls & SECOND_RESULT != 0));
                    both.iter().for_each(|destination| out.operand(destination));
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
}
