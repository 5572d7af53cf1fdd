//! The signature parts: `ISGN`, `OSGN`, `PCSG` and their later forms.

use crate::{Container, Part, Reader, Tag};
use dxshift_interface::system_values::Reading;
use dxshift_interface::{
    ComponentType, Domain, Feature, Interface, MinPrecision, Result, Side, Stage, SystemValue,
    Varying, ensure, error, limits,
};

const NO_REGISTER: u32 = u32::MAX;

/// The part that holds one signature.
pub fn find<'a>(container: &Container<'a>, side: Side) -> Option<Part<'a>> {
    container.find(tags(side))
}

/// The names that the part of one signature can have.
pub fn tags(side: Side) -> &'static [&'static [u8; 4]] {
    match side {
        Side::Input => &[b"ISGN", b"ISG1"],
        Side::Output => &[b"OSGN", b"OSG5", b"OSG1"],
        Side::Patch => &[b"PCSG", b"PSG1"],
    }
}

/// Reads all three signatures into `interface`, whose stage must be set.
pub fn read_all(container: &Container, interface: &mut Interface) -> Result<()> {
    let stage = interface.stage;
    for &side in Side::ALL {
        if let Some(part) = find(container, side) {
            read(part, stage, side, interface.signature_mut(side))
                .map_err(|error| error.at(part.offset))?;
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
        let mut element = read_element(&mut record, has_stream, has_precision)
            .map_err(|error| error.at(offset))?;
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
            // Only texels have these two.
            .filter(|component| !matches!(component, ComponentType::Unorm | ComponentType::Snorm))
            .ok_or_else(|| error!(Invalid, "a signature element has the unknown type {code}"))?,
    };
    Ok(Varying::default()
        .with_semantic(record.name_at(name)?)
        .with_index(index)
        .with_system_value(system_value_of(system_value)?)
        .with_register((register != NO_REGISTER).then_some(register))
        .with_mask(masks as u8 & 15)
        .with_used((masks >> 8) as u8 & 15)
        .with_component(component)
        .with_min_precision(MinPrecision::from_code(precision))
        .with_stream(stream as u8))
}

/// The system value for a `D3D_NAME`, which tells tessellation factors apart by domain.
fn system_value_of(code: u32) -> Result<Option<SystemValue>> {
    match code {
        0 => Ok(None),
        11 | 13 | 15 | 16 => Ok(Some(SystemValue::TessFactor)),
        12 | 14 => Ok(Some(SystemValue::InsideTessFactor)),
        _ => match SystemValue::from_code(code) {
            Some(value) if value.has_d3d_name() => Ok(Some(value)),
            _ => Err(error!(Invalid, "a signature element has the unknown system value {code}")),
        },
    }
}

/// FXC marks no system value on a pixel shader's outputs, so the semantic decides.
fn pixel_output(semantic: &str) -> SystemValue {
    match SystemValue::from_name(semantic) {
        Some(value) if Reading::of(Stage::Pixel, Side::Output, value).is_some() => value,
        _ if semantic.eq_ignore_ascii_case("DEPTH") => SystemValue::Depth,
        _ => SystemValue::Target,
    }
}

/// Which fields the records of a signature part have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// `ISGN`, `OSGN` and `PCSG`.
    Plain,
    /// `OSG5`, the outputs of a geometry shader from Shader Model 5 on.
    Streams,
    /// `ISG1`, `OSG1` and `PSG1`, which add minimum precisions.
    Precisions,
    /// The same parts beside DXIL: sorted by register, and with a pixel shader's outputs marked.
    Dxil,
}

impl Form {
    /// The form in which FXC stores one of an interface's signatures.
    pub fn of(interface: &Interface, side: Side) -> Self {
        let has_precision = |element: &Varying| element.min_precision.is_some();
        if interface.features.contains(Feature::MinimumPrecision)
            || interface.signature(side).iter().any(has_precision)
        {
            Self::Precisions
        } else if (interface.stage, side) == (Stage::Geometry, Side::Output)
            && interface.model.major >= 5
        {
            Self::Streams
        } else {
            Self::Plain
        }
    }

    /// The name of the part.
    pub fn tag(self, side: Side) -> Tag {
        Tag(*match (self, side) {
            (Self::Precisions | Self::Dxil, _) => [b"ISG1", b"OSG1", b"PSG1"][side as usize],
            (Self::Streams, Side::Output) => b"OSG5",
            _ => [b"ISGN", b"OSGN", b"PCSG"][side as usize],
        })
    }
}

/// The content of a signature part with these elements. `interface` gives the stage and the domain.
pub fn write(elements: &[Varying], interface: &Interface, side: Side, form: Form) -> Vec<u8> {
    let is_written =
        side == Side::Output || side == Side::Patch && interface.stage != Stage::Domain;
    let is_unmarked = form != Form::Dxil && (interface.stage, side) == (Stage::Pixel, Side::Output);
    let fields = usize::from(form.tag(side).0[3].is_ascii_alphabetic())
        ..7 + usize::from(form >= Form::Precisions);
    let names_start = 8 + 4 * fields.len() * elements.len();
    let (mut records, mut names) = (Vec::<[u32; 8]>::with_capacity(elements.len()), Vec::new());
    for element in elements {
        let earlier =
            elements.iter().zip(&records).find(|(other, _)| other.semantic == element.semantic);
        let name = earlier.map(|(_, record)| record[1]).unwrap_or_else(|| {
            let offset = names_start + names.len();
            names.extend(element.semantic.bytes().chain([0]));
            offset as u32
        });
        records.push([
            element.stream.into(),
            name,
            element.index,
            if is_unmarked { 0 } else { name_code(element, interface.execution.domain) },
            element.component as u32,
            element.register.unwrap_or(NO_REGISTER),
            u32::from(element.mask)
                | u32::from(if is_written { !element.used & 15 } else { element.used }) << 8,
            element.min_precision.map_or(0, |precision| precision as u32),
        ]);
    }
    if form == Form::Dxil {
        records.sort_by_key(|record| (record[0], record[5], record[1]));
    } else {
        names.resize(names.len().next_multiple_of(4), 0xab);
    }
    let words = records.iter().flat_map(|record| &record[fields.clone()]);
    [elements.len() as u32, 8]
        .iter()
        .chain(words)
        .flat_map(|word| word.to_le_bytes())
        .chain(names)
        .collect()
}

/// The `D3D_NAME` of an element, which tells tessellation factors apart by domain.
pub fn name_code(element: &Varying, domain: Option<Domain>) -> u32 {
    match (element.system_value, domain) {
        (Some(SystemValue::TessFactor), Some(Domain::Isoline)) => 16 - element.index.min(1),
        (
            Some(value @ (SystemValue::TessFactor | SystemValue::InsideTessFactor)),
            Some(Domain::Triangle),
        ) => value as u32 + 2,
        (Some(value), _) if value.has_d3d_name() => value as u32,
        _ => 0,
    }
}
