//! Clears up after allocation: copies that do nothing, the arms that they leave empty, and jumps
//! that are all that an `if` holds.

use crate::{ALL_LANES, Code, Destination, Instruction, Kind, Opcode, Source, Traits};
use dxshift_interface::lanes_of;

pub(crate) fn run<O: Opcode>(code: &mut Code<O>) {
    let mut kept = Vec::with_capacity(code.instructions.len());
    for index in 0..code.instructions.len() {
        let instruction = code.instructions[index];
        match instruction.kind {
            Kind::Removed => {}
            Kind::Copy => copy(code, &mut kept, instruction),
            Kind::Output => write_output(code, &mut kept, instruction),
            Kind::Else | Kind::EndIf => close_arm(&mut kept, instruction),
            _ => kept.push(instruction),
        }
    }
    code.instructions = kept;
}

/// Drops the lanes that a copy leaves as they are, and joins the rest to the copy before it.
fn copy<O: Opcode>(code: &mut Code<O>, kept: &mut Vec<Instruction<O>>, mut copy: Instruction<O>) {
    let source = code.sources(&copy)[0];
    if source.home == copy.destination.home {
        for lane in lanes_of(ALL_LANES) {
            if source.lanes[lane] as usize == lane {
                copy.destination.mask &= !(1 << lane);
            }
        }
    }
    if copy.destination.mask == 0 {
        return;
    }
    if let Some(last) = kept.last_mut()
        && repeat_result(code, last, &copy)
    {
        return;
    }
    let can_join = |last: &mut Instruction<O>| {
        !code.is_rigid
            && last.kind == Kind::Copy
            && last.destination.home == copy.destination.home
            && code.sources(last)[0].home == source.home
            && !reads_result_of(code, &copy, last)
    };
    match kept.pop_if(can_join) {
        Some(last) => kept.push(code.widened(last, &copy)),
        None => kept.push(copy),
    }
}

/// If `copy` only repeats the one lane that `last` computes in the same register, lets that write
/// those lanes too.
fn repeat_result<O: Opcode>(
    code: &mut Code<O>,
    last: &mut Instruction<O>,
    copy: &Instruction<O>,
) -> bool {
    let source = code.sources(copy)[0];
    let Destination { home, mask } = last.destination;
    let is_repeated = home == copy.destination.home
        && home == source.home
        && mask.is_power_of_two()
        && source.lanes_read(copy.destination.mask) == mask;
    let can_repeat = last.kind == Kind::Lanewise || last.kind == Kind::Pure && last.opcode.is_dot();
    if !is_repeated || !can_repeat {
        return false;
    }
    for source in code.sources_mut(last).iter_mut().filter(|source| source.positions == 0) {
        source.lanes = [source.lanes[mask.trailing_zeros() as usize]; 4];
    }
    last.destination.mask |= copy.destination.mask;
    true
}

fn reads_result_of<O: Opcode>(
    code: &Code<O>,
    reader: &Instruction<O>,
    writer: &Instruction<O>,
) -> bool {
    let mut reads_any = false;
    code.for_each_read(reader, |cell| reads_any |= writer.written().any(|written| written == cell));
    reads_any
}

/// Neighbours that do the same to other lanes of one output become one.
fn write_output<O: Opcode>(
    code: &mut Code<O>,
    kept: &mut Vec<Instruction<O>>,
    own: Instruction<O>,
) {
    let shape =
        |it: &Instruction<O>| (it.opcode, it.kind, it.traits, it.controls, it.destination.home);
    let is_alike = |(a, b): (&Source, &Source)| {
        a.home == b.home && a.modifier == b.modifier && a.positions == 0 && b.positions == 0
    };
    let can_join = |last: &mut Instruction<O>| {
        shape(last) == shape(&own)
            && code.sources(last).iter().zip(code.sources(&own)).all(is_alike)
    };
    match kept.pop_if(can_join) {
        Some(last) => kept.push(code.widened(last, &own)),
        None => kept.push(own),
    }
}

fn close_arm<O: Opcode>(kept: &mut Vec<Instruction<O>>, closer: Instruction<O>) {
    if closer.kind == Kind::EndIf {
        kept.pop_if(|last| last.kind == Kind::Else);
    }
    let can_turn =
        |test: &Instruction<O>| test.kind == Kind::If && !test.traits.contains(Traits::ONE_WAY);
    let is_plain_jump = |jump: &Instruction<O>| jump.kind.is_jump() && jump.source_count == 0;
    match (&mut kept[..], closer.kind) {
        // The first arm is empty, so the second takes its place.
        ([.., test], Kind::Else) if can_turn(test) => test.traits ^= Traits::NOT,
        ([.., test], Kind::EndIf) if test.kind == Kind::If => {
            kept.pop();
        }
        // The test becomes a conditional jump.
        ([.., test, jump], Kind::EndIf) if can_turn(test) && is_plain_jump(jump) => {
            test.kind = jump.kind;
            kept.pop();
        }
        _ => kept.push(closer),
    }
}
