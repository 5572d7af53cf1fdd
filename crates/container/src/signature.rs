//! The signature parts: `ISGN`, `OSGN`, `PCSG` and their later forms.

use crate::{Container, Part, Reader};
use dxshift_interface::{
    ComponentType, Interface, MinPrecision, Result, Side, Stage, SystemValue, Varying, ensure, error, limits,
};

const NO_REGISTER: u32 = u32::MAX;

/// The part that holds one signature.
pub fn find<'a>(container: &Container<'a>, side: Side) -> Option<Part<'a>> {
    container.find(match side {
        Side::Input => &[b"ISGN", b"ISG1"],
        Side::Output => &[b"OSGN", b"OSG5", b"OSG1"],
        Side::Patch => &[b"PCSG", b"PSG1"],
    })
}

/// Reads all three signatures into `interface`, whose stage must be set.
pub fn read_all(container: &Container, interface: &mut Interface) -> Result<()> {
    let stage = interface.stage;
    for &side in Side::ALL {
        if let Some(part) = find(container, side) {
            read(part, stage, side, interface.signature_mut(side)).map_err(|error| error.at(part.offset))?;
        }
    }
    Ok(())
}

/// Appends the elements of one signature part.
pub fn read(part: Part, stage: Stage, side: Side, elements: &mut Vec<Varying>) -> Result<()> {
    let has_precision = part.tag.0[3] == b'1';
    let has_stream = has_precision || part.tag.0[3] == b'5';
    let [count, start] = part.reader().words()?;
    let most = limits::SIGNATURE_ELEMENTS;
    ensure!(count as usize <= most, Limit, "a signature has {count} elements; the limit is {most}");
    let size = 24 + 4 * (usize::from(has_stream) + usize::from(has_precision));
    let is_written = side == Side::Output || side == Side::Patch && stage != Stage::Domain;
    for mut record in part.reader().at(start).records(count, size)? {
        let offset = record.offset();
        let mut element = read_element(&mut record, has_stream, has_precision).map_err(|error| error.at(offset))?;
        if is_written {
            // Outputs store the lanes that are never written.
            element.used = !element.used & 15;
        }
        if stage == Stage::Pixel && side == Side::Output && element.system_value.is_none() {
            element.system_value = Some(pixel_output(&element.semantic));
        }
        elements.push(element);
    }
    Ok(())
}

fn read_element(record: &mut Reader, has_stream: bool, has_precision: bool) -> Result<Varying> {
    let stream = if has_stream { record.word()? } else { 0 };
    let [name, index, system_value, component, register, masks] = record.words()?;
    let precision = if has_precision { record.word()? } else { 0 };
    ensure!(stream < 4, Invalid, "a signature element is in stream {stream}");
    let component = match component {
        0 => ComponentType::Float32,
        code => ComponentType::from_code(code)
            .filter(|component| *component <= ComponentType::Float64)
            .ok_or_else(|| error!(Invalid, "a signature element has the unknown type {code}"))?,
    };
    Ok(Varying {
        semantic: record.name_at(name)?,
        index,
        system_value: system_value_of(system_value)?,
        register: (register != NO_REGISTER).then_some(register),
        mask: masks as u8 & 15,
        used: (masks >> 8) as u8 & 15,
        component,
        min_precision: MinPrecision::from_code(precision),
        stream: stream as u8,
        ..Varying::default()
    })
}

/// The system value for a `D3D_NAME`, which tells tessellation factors apart by domain.
fn system_value_of(code: u32) -> Result<Option<SystemValue>> {
    match code {
        0 => Ok(None),
        11 | 13 | 15 | 16 => Ok(Some(SystemValue::TessFactor)),
        12 | 14 => Ok(Some(SystemValue::InsideTessFactor)),
        _ => match SystemValue::from_code(code).filter(|value| *value <= SystemValue::InnerCoverage) {
            None => Err(error!(Invalid, "a signature element has the unknown system value {code}")),
            known => Ok(known),
        },
    }
}

/// FXC marks no system value on a pixel shader's outputs, so the semantic decides.
fn pixel_output(semantic: &str) -> SystemValue {
    match SystemValue::from_name(semantic) {
        Some(value) if (SystemValue::Target..=SystemValue::StencilRef).contains(&value) => value,
        _ if semantic.eq_ignore_ascii_case("DEPTH") => SystemValue::Depth,
        _ => SystemValue::Target,
    }
}
