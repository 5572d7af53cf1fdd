//! The signature parts: `ISGN`, `OSGN`, `PCSG` and their later forms.

use crate::{Container, GAP, Part, Reader, Tag};
use dxshift_interface::system_values::Reading;
use dxshift_interface::{
    ComponentType, Domain, Feature, Interface, MinPrecision, Result, Side, Stage, SystemValue,
    Varying, ensure, error, limits,
};

const NO_REGISTER: u32 = u32::MAX;
const ALL_LANES: u8 = 0b1111;
const HEADER_BYTES: usize = 8;

/// The `D3D_NAME`s of tessellation factors, which depend on the domain.
mod factor {
    pub const QUAD_EDGE: u32 = 11;
    pub const QUAD_INSIDE: u32 = 12;
    pub const TRIANGLE_EDGE: u32 = 13;
    pub const TRIANGLE_INSIDE: u32 = 14;
    pub const LINE_DETAIL: u32 = 15;
    pub const LINE_DENSITY: u32 = 16;
}

/// Which fields the records of a part have beside the six that all have.
#[derive(Clone, Copy)]
struct Fields {
    /// It comes first.
    has_stream: bool,
    /// It comes last.
    has_precision: bool,
}

impl Fields {
    /// The last letter of a part's name tells.
    fn of(Tag([.., last]): Tag) -> Self {
        Self { has_stream: matches!(last, b'1' | b'5'), has_precision: last == b'1' }
    }

    /// Their places among all eight fields.
    fn range(self) -> std::ops::Range<usize> {
        let first = if self.has_stream { 0 } else { 1 };
        let end = if self.has_precision { 8 } else { 7 };
        first..end
    }
}

/// Whether the stage writes this signature. Its records then state the lanes that are never
/// written.
fn is_written(stage: Stage, side: Side) -> bool {
    side == Side::Output || side == Side::Patch && stage != Stage::Domain
}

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
    let fields = Fields::of(part.tag);
    let [count, start] = part.reader().words()?;
    let most = limits::SIGNATURE_ELEMENTS;
    ensure!(count as usize <= most, Limit, "a signature has {count} elements; the limit is {most}");
    for mut record in part.reader().at(start).records(count, 4 * fields.range().len())? {
        let offset = record.offset();
        let mut element = read_element(&mut record, fields).map_err(|error| error.at(offset))?;
        if is_written(stage, side) {
            element.used = !element.used & ALL_LANES;
        }
        if stage == Stage::Pixel && side == Side::Output && element.system_value.is_none() {
            element.system_value = Some(pixel_output(&element.semantic));
        }
        elements.push(element);
    }
    Ok(())
}

fn read_element(record: &mut Reader, fields: Fields) -> Result<Varying> {
    let stream = if fields.has_stream { record.word()? } else { 0 };
    let [name, index, system_value, component, register, masks] = record.words()?;
    let precision = if fields.has_precision { record.word()? } else { 0 };
    ensure!(stream < limits::STREAMS as u32, Invalid, "a signature element is in stream {stream}");
    let component = match component {
        0 => ComponentType::Float32,
        code => ComponentType::from_code(code)
            // Only texels have these two.
            .filter(|component| !matches!(component, ComponentType::Unorm | ComponentType::Snorm))
            .ok_or_else(|| error!(Invalid, "a signature element has the unknown type {code}"))?,
    };
    let [mask, used, ..] = masks.to_le_bytes();
    let mut element = Varying::default();
    element.semantic = record.name_at(name)?;
    element.index = index;
    element.system_value = system_value_of(system_value)?;
    element.register = (register != NO_REGISTER).then_some(register);
    element.mask = mask & ALL_LANES;
    element.used = used & ALL_LANES;
    element.component = component;
    element.min_precision = MinPrecision::from_code(precision);
    element.stream = stream as u8;
    Ok(element)
}

/// The system value for a `D3D_NAME`, which tells tessellation factors apart by domain.
fn system_value_of(code: u32) -> Result<Option<SystemValue>> {
    match code {
        0 => Ok(None),
        factor::QUAD_EDGE | factor::TRIANGLE_EDGE | factor::LINE_DETAIL | factor::LINE_DENSITY => {
            Ok(Some(SystemValue::TessFactor))
        }
        factor::QUAD_INSIDE | factor::TRIANGLE_INSIDE => Ok(Some(SystemValue::InsideTessFactor)),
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
            (Self::Precisions | Self::Dxil, Side::Input) => b"ISG1",
            (Self::Precisions | Self::Dxil, Side::Output) => b"OSG1",
            (Self::Precisions | Self::Dxil, Side::Patch) => b"PSG1",
            (Self::Streams, Side::Output) => b"OSG5",
            (_, Side::Input) => b"ISGN",
            (_, Side::Output) => b"OSGN",
            (_, Side::Patch) => b"PCSG",
        })
    }
}

/// The content of a signature part with these elements. `interface` gives the stage and the domain.
pub fn write(elements: &[Varying], interface: &Interface, side: Side, form: Form) -> Vec<u8> {
    let is_written = is_written(interface.stage, side);
    let is_unmarked = form != Form::Dxil && (interface.stage, side) == (Stage::Pixel, Side::Output);
    let fields = Fields::of(form.tag(side)).range();
    let names_start = HEADER_BYTES + 4 * fields.len() * elements.len();
    let mut records = Vec::<[u32; 8]>::with_capacity(elements.len());
    let mut names = Vec::new();
    for element in elements {
        let earlier =
            elements.iter().zip(&records).find(|(other, _)| other.semantic == element.semantic);
        // Elements with one semantic share its name.
        let name = match earlier {
            Some((_, &[_, name, ..])) => name,
            None => {
                let offset = names_start + names.len();
                names.extend(element.semantic.bytes().chain([0]));
                offset as u32
            }
        };
        let used = if is_written { !element.used & ALL_LANES } else { element.used };
        records.push([
            element.stream.into(),
            name,
            element.index,
            if is_unmarked { 0 } else { name_code(element, interface.execution.domain) },
            element.component as u32,
            element.register.unwrap_or(NO_REGISTER),
            u32::from_le_bytes([element.mask, used, 0, 0]),
            element.min_precision.map_or(0, |precision| precision as u32),
        ]);
    }
    if form == Form::Dxil {
        records.sort_by_key(|&[stream, name, _, _, _, register, ..]| (stream, register, name));
    } else {
        names.resize(names.len().next_multiple_of(4), GAP);
    }
    let words = records.iter().flat_map(|record| &record[fields.clone()]);
    [elements.len() as u32, HEADER_BYTES as u32]
        .iter()
        .chain(words)
        .flat_map(|word| word.to_le_bytes())
        .chain(names)
        .collect()
}

/// The `D3D_NAME` of an element, which tells tessellation factors apart by domain.
pub fn name_code(element: &Varying, domain: Option<Domain>) -> u32 {
    match (element.system_value, domain) {
        (Some(SystemValue::TessFactor), Some(Domain::Isoline)) if element.index == 0 => {
            factor::LINE_DENSITY
        }
        (Some(SystemValue::TessFactor), Some(Domain::Isoline)) => factor::LINE_DETAIL,
        (Some(SystemValue::TessFactor), Some(Domain::Triangle)) => factor::TRIANGLE_EDGE,
        (Some(SystemValue::InsideTessFactor), Some(Domain::Triangle)) => factor::TRIANGLE_INSIDE,
        (Some(value), _) if value.has_d3d_name() => value as u32,
        _ => 0,
    }
}
