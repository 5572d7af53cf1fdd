//! Signatures: from the semantics of parameters to elements, and from elements to registers as FXC packs them.

use super::Lower;
use super::semantic::Reading;
use crate::fault::{At, Result, fail, require};
use crate::tree::{Modifiers, Semantic};
use crate::types::{Base, Numeric, Type};
use dxshift_interface::{ComponentType, Interpolation, Side, Stage, SystemValue, Varying, limits};
use dxshift_ir::VaryingId;

/// An element before it has a register.
pub(super) struct Element {
    pub varying: Varying,
    side: Side,
    reading: Reading,
    pub at: At,
    /// Whether it is a later row of the array or matrix that the element before it is in.
    continues: bool,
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
    /// The element of the array of structs that it is in.
    pub repeat: u32,
}

fn interpolation(modifiers: Modifiers, base: Base, is_position: bool) -> Interpolation {
    let is_flat = modifiers.contains(Modifiers::NOINTERPOLATION) || !base.is_float();
    let place =
        [Modifiers::SAMPLE, Modifiers::CENTROID, Modifiers::empty()].iter().position(|&it| modifiers.contains(it));
    use Interpolation::*;
    match is_position || modifiers.contains(Modifiers::NOPERSPECTIVE) {
        _ if is_flat && !is_position => Constant,
        true => [NoPerspectiveSample, NoPerspectiveCentroid, NoPerspective][place.unwrap_or(2)],
        false => [LinearSample, LinearCentroid, Linear][place.unwrap_or(2)],
    }
}

/// The lanes of a register that are taken, and what may share it.
#[derive(Clone, Copy, Default)]
struct Row {
    lanes: usize,
    kind: Option<(Interpolation, u8, bool)>,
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
        self.collect_from(ty, port, &mut None, elements, wires)
    }

    /// `next` is the index that a semantic of an outer struct has reached.
    fn collect_from(
        &self,
        ty: Type,
        port: Port,
        next: &mut Option<u32>,
        elements: &mut Vec<Element>,
        wires: &mut Vec<Wire>,
    ) -> Result<()> {
        let (inner, length) = self.types.innermost(ty);
        require!(
            !self.types.content(ty).has_objects,
            port.at,
            3502,
            "'{}': inputs and outputs cannot contain resources",
            port.name
        );
        if self.types.components(ty) == 0 {
            return Ok(());
        }
        for index in 0..length {
            let repeat = port.repeat.saturating_mul(length).saturating_add(index);
            if let Type::Numeric(numeric) = inner {
                self.collect_numeric(numeric, Port { repeat, ..port }, index > 0, next, elements, wires)?;
            }
            for field in self.types.fields(inner) {
                let outer = port.modifiers & Modifiers::INTERPOLATION;
                let modifiers = if outer.is_empty() { field.modifiers } else { outer };
                let semantic = port.semantic.or(field.semantic);
                let (own, port_of_field) = (
                    &mut None,
                    Port { modifiers, semantic, name: self.name(field.name), at: field.at, repeat, ..port },
                );
                let port_of_field =
                    if port.semantic.is_some() { Port { repeat: port.repeat, ..port_of_field } } else { port_of_field };
                self.collect_from(
                    field.ty,
                    port_of_field,
                    if port.semantic.is_some() { &mut *next } else { own },
                    elements,
                    wires,
                )?;
            }
        }
        Ok(())
    }

    fn collect_numeric(
        &self,
        numeric: Numeric,
        port: Port,
        continues: bool,
        next: &mut Option<u32>,
        elements: &mut Vec<Element>,
        wires: &mut Vec<Wire>,
    ) -> Result<()> {
        let Some(Semantic { name, at }) = port.semantic else {
            let code = if port.side == Side::Input { 3502 } else { 3503 };
            fail!(
                port.at,
                code,
                "{} '{}' missing semantics",
                if port.side == Side::Input { "input parameter" } else { "output" },
                port.name
            )
        };
        require!(numeric.base != Base::Double || self.is_legacy, at, 4502, "a double cannot be an input or output");
        let (text, (vectors, lanes)) = (self.name(name), numeric.stored());
        let stem = text.trim_end_matches(|character: char| character.is_ascii_digit());
        let stated = text[stem.len()..].parse::<u32>().unwrap_or(0);
        let mut own = Vec::new();
        for vector in 0..vectors {
            let index = next.unwrap_or(stated.wrapping_add(port.repeat.wrapping_mul(vectors)));
            *next = Some(index.wrapping_add(1));
            let component = if self.is_legacy { ComponentType::Float32 } else { numeric.base.component() };
            let (mask, min_precision) = ((1 << lanes) - 1, numeric.base.min_precision().filter(|_| !self.is_legacy));
            let mut varying = Varying {
                semantic: stem.into(),
                index,
                mask,
                component,
                min_precision,
                stream: port.stream,
                ..Varying::default()
            };
            let reading = self.interpret(port.side, &mut varying, at)?;
            let is_position = varying.system_value == Some(SystemValue::Position);
            let is_centroid = self.is_legacy && text.to_ascii_lowercase().ends_with("_centroid");
            let base = if self.is_legacy { Base::Float } else { numeric.base };
            varying.interpolation = interpolation(
                port.modifiers | if is_centroid { Modifiers::CENTROID } else { Modifiers::empty() },
                base,
                is_position,
            );
            let element =
                Element { varying, side: port.side, reading, at, continues: continues || vector > 0, id: VaryingId(0) };
            own.push(self.add_element(element, elements)?);
        }
        wires.extend((0..numeric.count()).map(|component| {
            let (row, column) = (component / usize::from(numeric.columns), component % usize::from(numeric.columns));
            let (vector, lane) = if numeric.is_column_major() { (column, row) } else { (row, column) };
            Wire { element: own[vector], lane, base: numeric.base }
        }));
        Ok(())
    }

    fn add_element(&self, mut element: Element, elements: &mut Vec<Element>) -> Result<usize> {
        self.check_shape(&mut element)?;
        let (new, at) = (&element.varying, element.at);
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
        let is_read = element.side == Side::Input || (element.side, self.profile.stage) == (Side::Patch, Stage::Domain);
        require!(is_read, at, 4503, "output {new} used more than once");
        let known = &mut elements[twin].varying;
        let agrees = self.is_legacy || known.component == new.component && known.mask == new.mask;
        require!(agrees, at, 3536, "duplicated input semantics can't change type, size, or layout ('{new}')");
        known.mask |= new.mask;
        Ok(twin)
    }

    /// Checks a system value's type, and gives it the shape that the IR has for it.
    fn check_shape(&self, Element { varying, side, at, reading, .. }: &mut Element) -> Result<()> {
        let Some((value, (component, lanes))) = varying.system_value.and_then(|value| Some((value, value.shape()?)))
        else {
            return Ok(());
        };
        let is_read = *side == Side::Input || self.profile.stage == Stage::Domain && *side == Side::Patch;
        let has_lanes =
            varying.lanes() == lanes.into() || is_read && (varying.lanes() < lanes.into() || self.is_legacy);
        require!(
            has_lanes,
            *at,
            4540,
            "{} must have {lanes} component{}",
            value.name(),
            if lanes > 1 { "s" } else { "" }
        );
        let is_free = self.is_legacy || value == SystemValue::IsFrontFace || *reading == Reading::Apart && is_read;
        require!(
            is_free || varying.component.is_float() == component.is_float(),
            *at,
            4555,
            "invalid type used for '{}' semantics",
            value.name()
        );
        if *reading == Reading::Apart || value == SystemValue::IsFrontFace {
            (varying.component, varying.min_precision) = (component, None);
        }
        varying.mask = (1 << lanes) - 1;
        if !component.is_float() {
            varying.interpolation = Interpolation::Constant;
        }
        Ok(())
    }

    /// Puts the rows of one array or matrix, or a single element, at the first place that has room.
    fn place_group(&self, group: &mut [Element], rows: &mut Vec<Row>) {
        let (first, stage) = (&group[0], self.profile.stage);
        let (lanes, value) = (first.varying.lanes(), first.varying.system_value);
        let is_distance = matches!(value, Some(SystemValue::ClipDistance | SystemValue::CullDistance));
        let is_factor = matches!(value, Some(SystemValue::TessFactor | SystemValue::InsideTessFactor));
        let mode = if first.side == Side::Patch { Interpolation::Undefined } else { first.varying.interpolation };
        let kind = Some((mode, first.varying.min_precision.map_or(0, |it| it as u8), is_distance));
        let shares = !self.is_legacy && (stage, first.side) != (Stage::Vertex, Side::Input) && !is_factor;
        let fits = |row: &Row| row.kind.is_none() || shares && row.kind == kind && row.lanes + lanes <= 4;
        let start =
            (0..=rows.len()).find(|&start| rows[start..].iter().take(group.len()).all(fits)).unwrap_or(rows.len());
        rows.resize(rows.len().max(start + group.len()), Row::default());
        let rows = &mut rows[start..][..group.len()];
        let lane = rows.iter().map(|row| row.lanes).max().unwrap_or(0);
        for ((element, row), register) in group.iter_mut().zip(rows).zip(start as u32..) {
            *row = Row { lanes: lane + lanes, kind };
            (element.varying.register, element.varying.mask) = (Some(register), element.varying.mask << lane);
        }
    }

    /// Gives the elements their registers, and declares them.
    pub(super) fn declare_elements(&mut self, elements: &mut [Element]) -> Result<()> {
        let mut rows = std::collections::BTreeMap::<_, Vec<Row>>::new();
        for generated in [false, true] {
            for group in elements.chunk_by_mut(|_, next| next.continues) {
                let Element { side, reading, varying: Varying { stream, system_value, .. }, .. } = group[0];
                if system_value == Some(SystemValue::Target) {
                    group.iter_mut().for_each(|it| it.varying.register = Some(it.varying.index));
                } else if reading != Reading::Apart && (reading == Reading::Generated) == generated {
                    self.place_group(group, rows.entry((side, stream)).or_default());
                }
            }
        }
        let mut order: Vec<_> = elements.iter_mut().collect();
        order.sort_by_key(|it| {
            (
                it.is_apart(),
                it.varying.stream,
                it.varying.register.unwrap_or(u32::MAX),
                it.varying.register.map(|_| it.varying.first_lane()),
            )
        });
        for element in order {
            let mut varying = element.varying.clone();
            varying.used = varying.mask;
            if (self.profile.stage, element.side) != (Stage::Pixel, Side::Input) {
                varying.interpolation = Interpolation::Undefined;
            }
            if self.is_legacy && varying.register.is_some() {
                varying.mask = 15;
            }
            // A domain shader's own system values are inputs, though its other parameters are patch constants.
            let side = if element.is_apart() && element.side == Side::Patch { Side::Input } else { element.side };
            element.id = self.b.declare_varying(side, varying);
        }
        Ok(())
    }
}
