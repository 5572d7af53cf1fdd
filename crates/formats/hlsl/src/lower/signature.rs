//! Signatures: from the semantics of parameters to elements, and from elements to registers as FXC
//! packs them.

use super::Lower;
use crate::code::Code;
use crate::fault::{At, Result, fail, require};
use crate::syntax::Modifiers;
use crate::tree::Semantic;
use crate::types::{Base, Numeric, Type};
use dxshift_interface::packing::{FxcPacker, Part};
use dxshift_interface::system_values::Reading;
use dxshift_interface::{ComponentType, Interpolation, Side, Stage, SystemValue, Varying, limits};
use dxshift_ir::VaryingId;

/// An element before it has a register.
pub(super) struct Element {
    pub varying: Varying,
    side: Side,
    reading: Reading,
    pub at: At,
    part: Part,
    is_row_major: bool,
    pub id: VaryingId,
}

impl Element {
    /// Whether it is a system value without a register.
    pub fn is_apart(&self) -> bool {
        self.reading == Reading::Apart
    }
}

/// Where one component of a parameter is: its element and lane.
#[derive(Clone, Copy)]
pub(super) struct Wire {
    pub element: usize,
    pub lane: usize,
    pub base: Base,
}

/// The components of a stream's vertex or of an input vertex, and the stream.
#[derive(Clone, Default)]
pub(super) struct Wiring {
    pub wires: Vec<(VaryingId, usize, Base)>,
    pub stream: u32,
}

/// What holds for all elements of one parameter or field.
#[derive(Clone, Copy)]
pub(super) struct Port<'a> {
    pub side: Side,
    pub stream: u8,
    pub modifiers: Modifiers,
    pub semantic: Option<Semantic>,
    pub name: &'a str,
    pub at: At,
}

fn interpolation(modifiers: Modifiers, base: Base, is_position: bool) -> Interpolation {
    let is_flat = modifiers.contains(Modifiers::NOINTERPOLATION) || !base.is_float();
    let place = [Modifiers::SAMPLE, Modifiers::CENTROID, Modifiers::empty()]
        .iter()
        .position(|&it| modifiers.contains(it));
    use Interpolation::*;
    match is_position || modifiers.contains(Modifiers::NOPERSPECTIVE) {
        _ if is_flat && !is_position => Constant,
        true => [NoPerspectiveSample, NoPerspectiveCentroid, NoPerspective][place.unwrap_or(2)],
        false => [LinearSample, LinearCentroid, Linear][place.unwrap_or(2)],
    }
}

impl Lower<'_> {
    /// Adds the elements of a type, and appends a wire for each of its components.
    pub(super) fn collect(
        &self,
        ty: Type,
        port: Port,
        elements: &mut Vec<Element>,
        wires: &mut Vec<Wire>,
    ) -> Result<()> {
        self.collect_from(ty, port, false, &mut None, elements, wires)
    }

    /// `next` is the index that a semantic of an outer struct has reached.
    fn collect_from(
        &self,
        ty: Type,
        port: Port,
        in_array: bool,
        next: &mut Option<u32>,
        elements: &mut Vec<Element>,
        wires: &mut Vec<Wire>,
    ) -> Result<()> {
        let (inner, length) = self.types.innermost(ty);
        require!(
            !self.types.content(ty).has_objects,
            port.at,
            InputSemantic,
            "'{}': inputs and outputs cannot contain resources",
            port.name
        );
        if self.types.components(ty) == 0 {
            return Ok(());
        }
        let in_array = in_array || inner != ty;
        for _ in 0..length {
            if let Type::Numeric(numeric) = inner {
                self.collect_numeric(numeric, port, in_array, next, elements, wires)?;
            }
            let first = elements.len();
            for field in self.types.fields(inner) {
                let modifiers = field.modifiers | port.modifiers;
                let semantic = port.semantic.or(field.semantic);
                let own = &mut None;
                let port_of_field =
                    Port { modifiers, semantic, name: self.name(field.name), at: field.at, ..port };
                self.collect_from(
                    field.ty,
                    port_of_field,
                    in_array,
                    if port.semantic.is_some() { &mut *next } else { own },
                    elements,
                    wires,
                )?;
            }
            // Each struct starts a new register.
            if let Some(element) = elements.get_mut(first) {
                element.part = Part::InArray;
            }
        }
        Ok(())
    }

    fn collect_numeric(
        &self,
        numeric: Numeric,
        port: Port,
        in_array: bool,
        next: &mut Option<u32>,
        elements: &mut Vec<Element>,
        wires: &mut Vec<Wire>,
    ) -> Result<()> {
        let Some(Semantic { name, at }) = port.semantic else {
            let code =
                if port.side == Side::Input { Code::InputSemantic } else { Code::OutputSemantic };
            fail!(
                port.at,
                { code },
                "{} '{}' missing semantics",
                if port.side == Side::Input { "input parameter" } else { "output" },
                port.name
            )
        };
        require!(
            numeric.base != Base::Double || self.is_legacy(),
            at,
            InvalidSemantic,
            "a double cannot be an input or output"
        );
        let text = self.name(name);
        let (vectors, lanes) = numeric.stored();
        let is_centroid = text.to_ascii_lowercase().ends_with("_centroid");
        let text = &text[..text.len() - usize::from(is_centroid) * "_centroid".len()];
        let stem = text.trim_end_matches(|character: char| character.is_ascii_digit());
        let stated = text[stem.len()..].parse::<u32>().unwrap_or(0);
        let mut own = Vec::new();
        for vector in 0..vectors {
            let index = next.unwrap_or(stated);
            *next = Some(index.wrapping_add(1));
            let component =
                if self.is_legacy() { ComponentType::Float32 } else { numeric.base.component() };
            let mask = (1 << lanes) - 1;
            let min_precision = numeric.base.min_precision().filter(|_| !self.is_legacy());
            let mut varying = Varying::default()
                .with_semantic(stem.into())
                .with_index(index)
                .with_mask(mask)
                .with_component(component)
                .with_min_precision(min_precision)
                .with_stream(port.stream);
            let reading = self.interpret(port.side, &mut varying, at)?;
            let is_position = varying.system_value == Some(SystemValue::Position);

            let base = if self.is_legacy() { Base::Float } else { numeric.base };
            varying.interpolation = interpolation(
                port.modifiers | if is_centroid { Modifiers::CENTROID } else { Modifiers::empty() },
                base,
                is_position,
            );
            let element = Element {
                varying,
                side: port.side,
                reading,
                at,
                part: match vector {
                    _ if in_array => Part::InArray,
                    0 => Part::FirstOfRows(vectors as usize),
                    _ => Part::LaterRow,
                },
                is_row_major: numeric.row_major == Some(true),
                id: VaryingId(0),
            };
            own.push(self.add_element(element, elements)?);
        }
        wires.extend((0..numeric.count()).map(|component| {
            let row = component / usize::from(numeric.columns);
            let column = component % usize::from(numeric.columns);
            let (vector, lane) =
                if numeric.is_column_major() { (column, row) } else { (row, column) };
            Wire { element: own[vector], lane, base: numeric.base }
        }));
        Ok(())
    }

    /// Adds the output that `[clipplanes]` implies for up to four planes.
    pub(super) fn add_clip_distances(
        &self,
        index: u32,
        lanes: usize,
        at: At,
        elements: &mut Vec<Element>,
    ) -> Result<impl Iterator<Item = Wire> + use<>> {
        let varying = Varying::system(SystemValue::ClipDistance)
            .with_index(index)
            .with_mask((1 << lanes) - 1)
            .with_interpolation(Interpolation::Linear);
        let side = Side::Output;
        let reading = Reading::InRegister;
        let id = VaryingId(0);
        let element = self.add_element(
            Element {
                varying,
                side,
                reading,
                at,
                part: Part::FirstOfRows(1),
                is_row_major: false,
                id,
            },
            elements,
        )?;
        Ok((0..lanes).map(move |lane| Wire { element, lane, base: Base::Float }))
    }

    fn add_element(&self, mut element: Element, elements: &mut Vec<Element>) -> Result<usize> {
        self.check_shape(&mut element)?;
        let new = &element.varying;
        let at = element.at;
        let is_twin = |it: &Element| {
            it.side == element.side
                && it.varying.stream == new.stream
                && it.varying.has_semantic(&new.semantic, new.index)
        };
        let Some(twin) = elements.iter().position(is_twin) else {
            require!(
                elements.len() < limits::SIGNATURE_ELEMENTS,
                at,
                Limit,
                "the signatures have more than {} elements",
                limits::SIGNATURE_ELEMENTS
            );
            elements.push(element);
            return Ok(elements.len() - 1);
        };
        let is_read = element.side == Side::Input
            || (element.side, self.profile.stage) == (Side::Patch, Stage::Domain);
        require!(is_read, at, DuplicateOutput, "output {new} used more than once");
        let Element { varying: known, is_row_major, .. } = &mut elements[twin];
        let is_alike = known.component.is_float() == new.component.is_float()
            && *is_row_major == element.is_row_major;
        let agrees = self.is_legacy() || is_alike && known.mask == new.mask;
        require!(
            agrees,
            at,
            DuplicateInput,
            "duplicated input semantics can't change type, size, or layout ('{new}')"
        );
        known.mask |= new.mask;
        Ok(twin)
    }

    /// Checks a system value's type, and gives it the shape that the IR has for it.
    fn check_shape(&self, Element { varying, side, at, reading, .. }: &mut Element) -> Result<()> {
        let Some((value, (component, lanes))) =
            varying.system_value.and_then(|value| Some((value, value.shape()?)))
        else {
            return Ok(());
        };
        let is_read =
            *side == Side::Input || self.profile.stage == Stage::Domain && *side == Side::Patch;
        let may_be_short = varying.lanes() < lanes.into() && value != SystemValue::Position;
        let has_lanes =
            varying.lanes() == lanes.into() || is_read && (may_be_short || self.is_legacy());
        require!(
            has_lanes,
            *at,
            SemanticLanes,
            "{} must have {lanes} component{}",
            value.name(),
            if lanes > 1 { "s" } else { "" }
        );
        let is_free = self.is_legacy()
            || value == SystemValue::IsFrontFace
            || *reading == Reading::Apart && is_read;
        require!(
            is_free || varying.component.is_float() == component.is_float(),
            *at,
            SemanticType,
            "invalid type used for '{}' semantics",
            value.name()
        );
        if *reading == Reading::Apart || value == SystemValue::IsFrontFace {
            varying.component = component;
        }
        varying.mask = (1 << lanes) - 1;
        if !component.is_float() {
            varying.interpolation = Interpolation::Constant;
        }
        Ok(())
    }

    fn place_element(&self, element: &mut Element, packer: &mut FxcPacker) -> Result<()> {
        let varying = &mut element.varying;
        let Some(place) = packer.place(varying, element.part) else {
            fail!(
                element.at,
                Signature,
                "{varying} must come before SV_IsFrontFace and SV_SampleIndex"
            )
        };
        varying.register = Some(place.register as u32);
        varying.mask <<= place.lane;
        Ok(())
    }

    /// Gives the elements their registers, and declares them.
    pub(super) fn declare_elements(&mut self, elements: &mut [Element]) -> Result<()> {
        let new_packer = if self.is_legacy() { FxcPacker::without_sharing } else { FxcPacker::new };
        let mut packers = std::collections::BTreeMap::new();
        for element in elements.iter_mut().filter(|element| !element.is_apart()) {
            if element.varying.system_value == Some(SystemValue::Target) {
                element.varying.register = Some(element.varying.index);
                continue;
            }
            let packer = packers.entry((element.side, element.varying.stream));
            let packer = packer.or_insert_with(|| new_packer(self.profile.stage, element.side));
            self.place_element(element, packer)?;
        }
        let mut order: Vec<_> = elements.iter_mut().collect();
        order.sort_by_key(|it| {
            (
                it.is_apart(),
                it.varying.stream,
                it.varying.register.unwrap_or(u32::MAX),
                it.varying.register.map(|_| it.varying.first_lane()),
                // FXC has one order for these, whatever that of the source.
                it.varying.system_value.map(|value| match value {
                    SystemValue::Coverage if it.side == Side::Output => 0,
                    SystemValue::StencilRef => 2,
                    _ => 1,
                }),
            )
        });
        for element in order {
            let mut varying = element.varying.clone();
            varying.used = varying.mask;
            if (self.profile.stage, element.side) != (Stage::Pixel, Side::Input) {
                varying.interpolation = Interpolation::Undefined;
            }
            if self.is_legacy() && varying.register.is_some() {
                varying.mask = 15;
            }
            // A domain shader's own system values are inputs, though its other parameters are patch
            // constants.
            let side = if element.is_apart() && element.side == Side::Patch {
                Side::Input
            } else {
                element.side
            };
            element.id = self.b.declare_varying(side, varying);
        }
        Ok(())
    }
}
