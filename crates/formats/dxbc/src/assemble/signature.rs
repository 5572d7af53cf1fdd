//! Signatures from a listing's tables, or from its declarations where it has none.

use super::tables::{Comments, Row};
use crate::declarations::completed;
use crate::listing::signature::{TITLES, system_name};
use crate::names::SystemName;
use crate::{File, Opcode, Program};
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
    let mut interface = Interface::default()
        .with_stage(program.stage)
        .with_model(program.model)
        .with_features(features);
    let domain = program.instructions.iter().find(|it| it.opcode == Opcode::DclTessDomain);
    interface.execution.domain = domain.and_then(|it| Domain::from_code(it.controls));
    let sides = match program.stage {
        Stage::Hull => &[Side::Input, Side::Output, Side::Patch][..],
        Stage::Domain => &[Side::Input, Side::Patch, Side::Output],
        _ => &[Side::Input, Side::Output],
    };
    let mut stated = Vec::new();
    for &side in sides {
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
        let (elements, form, most) =
            (interface.signature(side), Form::of(&interface, side), limits::SIGNATURE_ELEMENTS);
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
    let letters = std::iter::from_fn(|| {
        words.next_if(|word| word.trim_matches(['x', 'y', 'z', 'w']).is_empty())
    });
    letters
        .flat_map(str::chars)
        .fold(0, |mask, letter| mask | "xyzw".find(letter).map_or(0, |lane| 1 << lane))
}

fn element(row: Row, domain: Option<Domain>) -> Result<Varying> {
    let read = || {
        let mut words = row.text.split_whitespace().peekable();
        let name = words.next()?;
        let (stream, name) = name.split_once(':').unwrap_or(("m0", name));
        let stream = stream.strip_prefix('m')?.parse().ok().filter(|stream| *stream < 4)?;
        let mut element = Varying::default()
            .with_semantic(name.into())
            .with_stream(stream)
            .with_index(words.next()?.parse().ok()?);
        let has_register = words.next_if_eq(&"N/A").is_none();
        element.mask = if has_register { lanes(&mut words) } else { 1 };
        let (register, meaning, format) = (words.next()?, words.next()?, words.next()?);
        element.register = if has_register { Some(register.parse().ok()?) } else { None };
        element.system_value = [None]
            .into_iter()
            .chain(SystemValue::ALL.iter().copied().map(Some))
            .find(|&system_value| {
                system_name(
                    &Varying::default().with_system_value(system_value).with_index(element.index),
                    domain,
                )
                .eq_ignore_ascii_case(meaning)
            })?;
        element.min_precision = MinPrecision::from_name(format);
        element.component = match element.min_precision {
            Some(MinPrecision::Sint16) => ComponentType::Sint32,
            Some(MinPrecision::Uint16) => ComponentType::Uint32,
            Some(_) => ComponentType::Float32,
            None => ComponentType::from_name(format)?,
        };
        element.used = if words.peek() == Some(&"YES") { 1 } else { lanes(&mut words) };
        Some(element)
    };
    read().ok_or_else(|| {
        row.malformed("name, index, mask, register, system value, format, used lanes")
    })
}

/// Every plain register is a `TEXCOORD` or an `SV_Target` of floats, with its own number.
fn declared(program: &Program, side: Side) -> Vec<Varying> {
    let (mut elements, mut is_patch_phase, mut stream) = (Vec::<Varying>::new(), false, 0);
    for instruction in &program.instructions {
        is_patch_phase |= matches!(instruction.opcode, Opcode::HsForkPhase | Opcode::HsJoinPhase);
        let [operand] = program.operands(instruction) else { continue };
        if instruction.opcode == Opcode::DclStream {
            stream = operand.values[0] as u8 & 3;
        }
        let own_side = match operand.file {
            _ if !(Opcode::DclInput..=Opcode::DclOutputSiv).contains(&instruction.opcode) => {
                continue;
            }
            File::Input | File::InputControlPoint => Side::Input,
            File::Output if is_patch_phase => Side::Patch,
            File::PatchConstant if program.stage == Stage::Domain => Side::Patch,
            file if file == File::Output || file.system_output().is_some() => Side::Output,
            _ => continue,
        };
        let (register, mask) = (operand.values[operand.index_count().max(1) - 1], operand.mask());
        let named =
            SystemName::from_code(program.word(instruction, 0)).and_then(SystemName::system_value);
        let is_target = (program.stage, side) == (Stage::Pixel, Side::Output);
        let mut element = match named.or(is_target.then_some((SystemValue::Target, register))) {
            Some((value, index)) => Varying::system(value).with_index(index),
            None => Varying::default().with_semantic("TEXCOORD".into()).with_index(register),
        };
        (element.register, element.mask, element.used) = (Some(register), mask, mask);
        if element.system_value == Some(SystemValue::Position) && side == Side::Input {
            element.mask = 15;
        }
        element = operand.file.system_output().map_or(element, Varying::system);
        element.stream = if side == Side::Output { stream } else { 0 };
        let is_same = |other: &&mut Varying| {
            (other.register, other.system_value, other.stream)
                == (element.register, element.system_value, element.stream)
        };
        let has_room = elements.len() <= limits::SIGNATURE_ELEMENTS;
        match elements.iter_mut().find(is_same) {
            _ if own_side != side => {}
            Some(other) => (other.mask, other.used) = (other.mask | mask, other.mask | mask),
            None if has_room => elements.push(completed(element, &elements)),
            None => break,
        }
    }
    elements
}
