//! Signatures from a listing's tables, or from its declarations where it has none.

use super::tables::{Comments, Row};
use crate::declarations::completed;
use crate::listing::signature::{TITLES, system_name};
use crate::names::SystemName;
use crate::{ALL_LANES, File, Opcode, Program, sides_of};
use dxshift_container::Parts;
use dxshift_container::signature::{self, Form};
use dxshift_interface::{
    ComponentType, Domain, Features, Interface, MinPrecision, Result, Side, Stage, SystemValue,
    Varying, ensure, limits,
};

pub(super) fn assemble(
    comments: Comments,
    program: &Program,
    features: Features,
    parts: &mut Parts,
) -> Result<()> {
    let mut interface = Interface::default();
    interface.stage = program.stage;
    interface.model = program.model;
    interface.features = features;
    let domain = program.instructions.iter().find(|it| it.opcode == Opcode::DclTessDomain);
    interface.execution.domain = domain.and_then(|it| Domain::from_code(it.controls));
    let mut stated = Vec::new();
    for &side in sides_of(program.stage) {
        let title = format!("{} signature:", TITLES[side as usize]);
        *interface.signature_mut(side) = match comments.table(&title) {
            Some(rows) => {
                let rows = rows
                    .take_while(|row| !row.starts_with(&format!("no {}", TITLES[side as usize])));
                rows.map(|row| element(row, interface.execution.domain)).collect::<Result<_>>()?
            }
            None if signature::tags(side).iter().any(|tag| parts.get(tag).is_some()) => continue,
            None => declared(program, side),
        };
        stated.push(side);
    }
    for side in stated {
        let elements = interface.signature(side);
        let form = Form::of(&interface, side);
        let most = limits::SIGNATURE_ELEMENTS;
        ensure!(elements.len() <= most, Limit, "a signature has more than {most} elements");
        parts.put(
            signature::tags(side),
            form.tag(side),
            signature::write(elements, &interface, side, form),
        );
    }
    Ok(())
}

/// Takes the words that are lanes, such as `xy w`.
fn lanes<'a>(words: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>) -> u8 {
    let is_lanes = |word: &&str| word.trim_matches(['x', 'y', 'z', 'w']).is_empty();
    let mut mask = 0;
    while let Some(word) = words.next_if(is_lanes) {
        for lane in word.chars().filter_map(|letter| "xyzw".find(letter)) {
            mask |= 1 << lane;
        }
    }
    mask
}

fn element(row: Row, domain: Option<Domain>) -> Result<Varying> {
    read_element(row.text, domain).ok_or_else(|| {
        row.malformed("name, index, mask, register, system value, format, used lanes")
    })
}

/// What the SysValue column means, which may be no system value.
fn meaning_of(column: &str, index: u32, domain: Option<Domain>) -> Option<Option<SystemValue>> {
    let mut meanings = [None].into_iter().chain(SystemValue::ALL.iter().copied().map(Some));
    meanings.find(|&value| system_name(value, index, domain).eq_ignore_ascii_case(column))
}

fn read_element(text: &str, domain: Option<Domain>) -> Option<Varying> {
    let mut words = text.split_whitespace().peekable();
    let name = words.next()?;
    let (stream, name) = name.split_once(':').unwrap_or(("m0", name));
    let mut element = Varying::default();
    element.stream = stream.strip_prefix('m')?.parse().ok()?;
    if usize::from(element.stream) >= limits::STREAMS {
        return None;
    }
    element.semantic = name.into();
    element.index = words.next()?.parse().ok()?;
    let has_register = words.next_if_eq(&"N/A").is_none();
    element.mask = if has_register { lanes(&mut words) } else { 1 };
    let register = words.next()?;
    let meaning = words.next()?;
    let format = words.next()?;
    element.register = if has_register { Some(register.parse().ok()?) } else { None };
    element.system_value = meaning_of(meaning, element.index, domain)?;
    element.min_precision = MinPrecision::from_name(format);
    element.component = match element.min_precision {
        Some(MinPrecision::Sint16) => ComponentType::Sint32,
        Some(MinPrecision::Uint16) => ComponentType::Uint32,
        Some(_) => ComponentType::Float32,
        None => ComponentType::from_name(format)?,
    };
    element.used = if words.peek() == Some(&"YES") { 1 } else { lanes(&mut words) };
    Some(element)
}

/// Every plain register is a `TEXCOORD` or an `SV_Target` of floats, with its own number.
fn declared(program: &Program, side: Side) -> Vec<Varying> {
    let mut elements = Vec::<Varying>::new();
    let mut is_patch_phase = false;
    let mut stream = 0;
    for instruction in &program.instructions {
        is_patch_phase |= instruction.opcode.is_patch_phase();
        let [operand] = program.operands(instruction) else { continue };
        if instruction.opcode == Opcode::DclStream {
            stream = operand.values[0] as u8 & 3;
        }
        if !instruction.opcode.declares_varying() {
            continue;
        }
        let own_side = match operand.file {
            File::Input | File::InputControlPoint => Side::Input,
            File::Output if is_patch_phase => Side::Patch,
            File::PatchConstant if program.stage == Stage::Domain => Side::Patch,
            file if file == File::Output || file.system_output().is_some() => Side::Output,
            _ => continue,
        };
        if own_side != side {
            continue;
        }
        let register = operand.last_index();
        let mask = operand.mask();
        let named =
            SystemName::from_code(program.word(instruction, 0)).and_then(SystemName::system_value);
        let is_target = (program.stage, side) == (Stage::Pixel, Side::Output);
        let mut element = match named.or(is_target.then_some((SystemValue::Target, register))) {
            Some((value, index)) => Varying::system(value).with_index(index),
            None => Varying::default().with_semantic("TEXCOORD".into()).with_index(register),
        };
        element.register = Some(register);
        element.mask = mask;
        element.used = mask;
        if element.system_value == Some(SystemValue::Position) && side == Side::Input {
            element.mask = ALL_LANES;
        }
        if let Some(value) = operand.file.system_output() {
            element = Varying::system(value);
        }
        element.stream = if side == Side::Output { stream } else { 0 };
        let is_same = |other: &&mut Varying| {
            (other.register, other.system_value, other.stream)
                == (element.register, element.system_value, element.stream)
        };
        // One element past the limit is kept, so that the caller sees the excess.
        let has_room = elements.len() <= limits::SIGNATURE_ELEMENTS;
        match elements.iter_mut().find(is_same) {
            Some(other) => {
                other.mask |= mask;
                other.used = other.mask;
            }
            None if has_room => elements.push(completed(element, &elements)),
            None => break,
        }
    }
    elements
}
