//! Signatures as DXIL wants them. Registers are kept wherever the validator allows.

use super::Emit;
use super::survey::Survey;
use crate::numbers::SYSTEM_VALUES;
use dxshift_container::signature;
use dxshift_interface::limits::{REGISTERS, STREAMS};
use dxshift_interface::packing::Occupancy;
use dxshift_interface::system_values::Role;
use dxshift_interface::{
    ComponentType, Interpolation, MinPrecision, Name, Result, Side, Stage, SystemValue, Varying,
    ensure,
};
use dxshift_ir::Module;
use smallvec::{SmallVec, smallvec};

pub(super) struct Element {
    pub name: Name,
    /// The semantic index of each row.
    pub indices: SmallVec<[u32; 4]>,
    pub system_value: Option<SystemValue>,
    role: Role,
    pub component: ComponentType,
    pub min_precision: Option<MinPrecision>,
    pub interpolation: Interpolation,
    /// The first register, if it has one.
    pub row: Option<u32>,
    pub column: u8,
    pub columns: u8,
    pub stream: u8,
    /// The columns that the code reads or writes, counted from the element's first.
    pub used: u8,
}

impl Element {
    /// DXIL's number for its system value, or 0.
    pub fn kind(&self) -> u8 {
        SYSTEM_VALUES
            .iter()
            .position(|&kind| Some(kind) == self.system_value)
            .map_or(0, |index| index as u8 + 1)
    }

    /// The component type, with a minimum precision as the 16-bit type that stands for it.
    pub fn stored_component(&self) -> ComponentType {
        match self.min_precision {
            Some(MinPrecision::Float16 | MinPrecision::Float10) => ComponentType::Float16,
            Some(MinPrecision::Sint16) => ComponentType::Sint16,
            Some(MinPrecision::Uint16) => ComponentType::Uint16,
            None => self.component,
        }
    }

    fn rows(&self) -> std::ops::Range<u32> {
        self.row.map_or(0..0, |row| row..row + self.indices.len() as u32)
    }

    fn shares_register_with(&self, other: &Self) -> bool {
        self.stream == other.stream && self.rows().any(|row| other.rows().contains(&row))
    }
}

/// Where a varying is: an element, and a row of it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub element: usize,
    pub row: u32,
}

pub(super) struct Signature {
    pub elements: Vec<Element>,
    /// For each varying of the module.
    pub places: Vec<Option<Place>>,
}

fn describe_element(
    stage: Stage,
    side: Side,
    varying: &Varying,
    survey: &Survey,
) -> Option<Element> {
    // The validator goes by the name, also where the source marks no system value.
    let named =
        SystemValue::from_name(&varying.semantic).filter(|value| value.name().starts_with("SV_"));
    let value = varying.system_value.or(named);
    let role = match value.map(|value| Role::of(stage, side, value)) {
        Some(Role::Absent)
            if varying.register.is_some()
                && (varying.system_value.is_none() || value == Some(SystemValue::PointSize)) =>
        {
            Role::Plain
        }
        Some(Role::Absent) => return None,
        role => role.unwrap_or(Role::Plain),
    };
    let system_value = if role == Role::Plain { None } else { value };
    let name = match (system_value, named) {
        (Some(value), _) => value.name().into(),
        (None, Some(value)) if Role::of(stage, side, value) == Role::Absent => {
            // With its prefix, the validator would take it for the system value.
            varying.semantic["SV_".len()..].into()
        }
        (None, Some(value)) => value.name().into(),
        (None, None) => varying.semantic.clone(),
    };
    // A system value dictates its type, but a float keeps the width that it has.
    let component = match system_value.and_then(SystemValue::shape) {
        Some((dictated, _)) if !(dictated.is_float() && varying.component.is_float()) => dictated,
        _ => varying.component,
    };
    let is_position = system_value == Some(SystemValue::Position);
    let row = match system_value {
        Some(SystemValue::Target) => Some(varying.index),
        _ if role == Role::Unpacked => None,
        _ => varying.register,
    };
    let suits = |precision: &MinPrecision| {
        matches!(precision, MinPrecision::Float16 | MinPrecision::Float10) == component.is_float()
    };
    Some(Element {
        name,
        indices: smallvec![varying.index],
        system_value,
        role,
        component,
        min_precision: if survey.has_native_16_bit {
            None
        } else {
            varying.min_precision.filter(suits)
        },
        interpolation: varying.interpolation,
        row,
        column: if role == Role::Unpacked { 0 } else { varying.first_lane() as u8 },
        columns: if is_position { 4 } else { varying.lanes() as u8 },
        stream: varying.stream,
        used: 0,
    })
}

impl Signature {
    pub fn describe(module: &Module, side: Side, survey: &Survey) -> Result<Self> {
        let stage = module.interface.stage;
        let mut signature = Self { elements: Vec::new(), places: Vec::new() };
        for varying in module.interface.signature(side) {
            let place = describe_element(stage, side, varying, survey)
                .map(|element| signature.add(element));
            signature.places.push(place);
        }
        signature.assign_missing_rows();
        if stage == Stage::Mesh {
            signature.close_gaps();
        }
        signature.order_columns();
        signature.settle_interpolation(stage, side);
        let fits = signature.elements.iter().all(|element| element.rows().end <= REGISTERS as u32);
        ensure!(fits, Unsupported, "DXIL has only {REGISTERS} {side} registers");
        signature.check_overlaps(side)?;
        Ok(signature)
    }

    pub fn has(&self, value: SystemValue) -> bool {
        self.elements.iter().any(|element| element.system_value == Some(value))
    }

    /// An element may be wider here than in its source, as a position always has four lanes.
    fn check_overlaps(&self, side: Side) -> Result<()> {
        let mut taken = Occupancy::default();
        for element in &self.elements {
            let fits = element.column + element.columns <= 4;
            let mask = ((1_u32 << element.columns) - 1) << element.column;
            let name = element.name.escape_debug();
            for row in element.rows() {
                ensure!(
                    fits && taken.claim(element.stream, row, mask as u8),
                    Unsupported,
                    "in DXIL the {side} {name} does not fit its register"
                );
            }
        }
        Ok(())
    }

    /// The factors of one kind are the rows of one element.
    fn add(&mut self, element: Element) -> Place {
        let same = self.elements.iter().position(|other| {
            other.role == Role::TessFactor && other.system_value == element.system_value
        });
        let Some(index) = same else {
            self.elements.push(element);
            return Place { element: self.elements.len() - 1, row: 0 };
        };
        // No domain has more than four factors of a kind.
        let row = element.indices[0] % 4;
        let count = self.elements[index].indices.len().max(row as usize) + 1;
        self.elements[index].indices = (0..count as u32).collect();
        Place { element: index, row }
    }

    /// The registers that one stream takes.
    pub fn vectors(&self, stream: u8) -> u32 {
        self.elements
            .iter()
            .filter(|element| element.stream == stream)
            .map(|element| element.rows().end)
            .max()
            .unwrap_or(0)
    }

    fn assign_missing_rows(&mut self) {
        for index in 0..self.elements.len() {
            if self.elements[index].row.is_none() && self.elements[index].role != Role::Unpacked {
                self.elements[index].row = Some(self.vectors(self.elements[index].stream));
            }
        }
    }

    /// A mesh shader is linked by semantic, and its two signatures share the registers.
    fn close_gaps(&mut self) {
        let taken = self
            .elements
            .iter()
            .flat_map(Element::rows)
            .fold(0_u64, |taken, row| taken | 1_u64.unbounded_shl(row));
        for row in self.elements.iter_mut().filter_map(|element| element.row.as_mut()) {
            // A register's new number is how many are taken below it.
            *row = (taken & !u64::MAX.unbounded_shl(*row)).count_ones();
        }
    }

    /// FXC's order within a register is not always the validator's: it puts tessellation factors
    /// first.
    fn order_columns(&mut self) {
        let is_misplaced = |a: &Element, b: &Element| {
            a.shares_register_with(b) && a.column < b.column && a.role.rank() > b.role.rank()
        };
        // Only the registers that hold a misplaced element are laid out anew.
        let mut order: Vec<usize> = (0..self.elements.len()).collect();
        order.retain(|&index| {
            let own = &self.elements[index];
            let all = &self.elements;
            all.iter()
                .filter(|other| other.shares_register_with(own))
                .any(|a| all.iter().any(|b| is_misplaced(a, b) || is_misplaced(b, a)))
        });
        order.sort_by_key(|&index| (self.elements[index].role.rank(), self.elements[index].column));
        let mut filled = [[0; REGISTERS]; STREAMS];
        for index in order {
            let element = &mut self.elements[index];
            let Some(rows) = filled[usize::from(element.stream) % STREAMS]
                .get_mut(element.rows().start as usize..element.rows().end as usize)
            else {
                continue;
            };
            element.column = rows.iter().copied().max().unwrap_or(0);
            rows.fill(element.column + element.columns);
        }
    }

    /// Only a pixel shader's source states modes, but DXIL wants one for each register between
    /// stages.
    fn settle_interpolation(&mut self, stage: Stage, side: Side) {
        let has_none = matches!(
            (stage, side),
            (Stage::Vertex, Side::Input)
                | (Stage::Pixel, Side::Output)
                | (Stage::Hull | Stage::Domain, Side::Patch)
        );
        if has_none {
            for element in &mut self.elements {
                element.interpolation = Interpolation::Undefined;
            }
            return;
        }
        let own_mode = |element: &Element| match element.interpolation {
            _ if element.role == Role::Unpacked && stage == Stage::Geometry => {
                Interpolation::Undefined
            }
            _ if !element.component.is_float() || side == Side::Patch => Interpolation::Constant,
            mode if element.system_value == Some(SystemValue::Position) => {
                mode.without_perspective()
            }
            mode => mode,
        };
        let modes: Vec<_> = self.elements.iter().map(own_mode).collect();
        for (index, &own) in modes.iter().enumerate() {
            let Element { stream, row, .. } = self.elements[index];
            let neighbours = self
                .elements
                .iter()
                .zip(&modes)
                .filter(|(other, _)| row.is_some() && other.stream == stream && other.row == row)
                .map(|(_, &mode)| mode);
            // An integer makes its whole register constant.
            let stated = neighbours
                .chain([own])
                .filter(|&mode| mode != Interpolation::Undefined)
                .min_by_key(|mode| mode.is_interpolated());
            let needs_none = row.is_none() && stage == Stage::Geometry;
            self.elements[index].interpolation =
                stated.unwrap_or(if needs_none { own } else { Interpolation::Linear });
        }
    }
}

impl Emit<'_> {
    /// The content of an `ISG1`, `OSG1` or `PSG1` part.
    pub(super) fn signature_part(&self, side: Side) -> Vec<u8> {
        let mut rows = Vec::new();
        for element in &self.signatures[side as usize].elements {
            for (step, &index) in (0..).zip(&element.indices) {
                let mut row = Varying::default();
                row.semantic = element.name.clone();
                row.index = index;
                row.system_value = element.system_value;
                row.register = element.row.map(|first| first + step);
                row.mask = ((1_u8 << element.columns) - 1) << element.column;
                row.used = element.used << element.column;
                row.component = element.stored_component();
                row.min_precision = match element.min_precision {
                    Some(MinPrecision::Float10) => Some(MinPrecision::Float16),
                    precision => precision,
                };
                row.stream = element.stream;
                row.interpolation = element.interpolation;
                rows.push(row);
            }
        }
        signature::write(&rows, &self.module.interface, side, signature::Form::Dxil)
    }
}
