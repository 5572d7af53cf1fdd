//! Signatures as DXIL wants them. Registers are kept wherever the validator allows.

use super::Emit;
use super::survey::Survey;
use crate::entry::SYSTEM_VALUES;
use dxshift_container::signature;
use dxshift_interface::limits::REGISTERS;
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
    let system_value = value.filter(|_| role != Role::Plain);
    let name = match (system_value, named) {
        (Some(value), _) => value.name().into(),
        (None, Some(value)) if Role::of(stage, side, value) == Role::Absent => {
            varying.semantic[3..].into()
        }
        (None, Some(value)) => value.name().into(),
        (None, None) => varying.semantic.clone(),
    };
    let shape = system_value
        .and_then(SystemValue::shape)
        .filter(|shape| shape.0.is_float() != varying.component.is_float() || !shape.0.is_float());
    let is_position = system_value == Some(SystemValue::Position);
    let component = shape.map_or(varying.component, |(component, _)| component);
    let suits = |precision: &MinPrecision| {
        matches!(precision, MinPrecision::Float16 | MinPrecision::Float10) == component.is_float()
    };
    Some(Element {
        name,
        indices: smallvec![varying.index],
        system_value,
        role,
        component,
        min_precision: varying.min_precision.filter(suits).filter(|_| !survey.has_native_16_bit),
        interpolation: varying.interpolation,
        row: if system_value == Some(SystemValue::Target) {
            Some(varying.index)
        } else {
            varying.register.filter(|_| role != Role::Unpacked)
        },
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
        signature.check_overlaps(side).map(|()| signature)
    }

    /// An element may be wider here than in its source, as a position always has four lanes.
    fn check_overlaps(&self, side: Side) -> Result<()> {
        let mut taken = [[0_u32; REGISTERS]; 4];
        for element in &self.elements {
            let (mask, name) =
                (((1 << element.columns) - 1) << element.column, element.name.escape_debug());
            for row in element.rows() {
                let taken = &mut taken[usize::from(element.stream & 3)][row as usize];
                ensure!(
                    mask < 16 && *taken & mask == 0,
                    Unsupported,
                    "in DXIL the {side} {name} does not fit its register"
                );
                *taken |= mask;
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
        let count = self.elements[index].indices.len().max(element.indices[0] as usize % 4) + 1;
        self.elements[index].indices = (0..count as u32).collect();
        Place { element: index, row: element.indices[0] % 4 }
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
            *row = (taken & !u64::MAX.unbounded_shl(*row)).count_ones();
        }
    }

    /// FXC's order within a register is not always the validator's: it puts tessellation factors
    /// first.
    fn order_columns(&mut self) {
        let is_misplaced = |a: &Element, b: &Element| {
            a.stream == b.stream
                && a.rows().any(|row| b.rows().contains(&row))
                && a.column < b.column
                && a.role.rank() > b.role.rank()
        };
        let mut order: Vec<usize> = (0..self.elements.len()).collect();
        order.retain(|&index| {
            let (own, all) = (&self.elements[index], &self.elements);
            let shares_row = |other: &&Element| {
                other.stream == own.stream && other.rows().any(|row| own.rows().contains(&row))
            };
            all.iter()
                .filter(shares_row)
                .any(|a| all.iter().any(|b| is_misplaced(a, b) || is_misplaced(b, a)))
        });
        order.sort_by_key(|&index| (self.elements[index].role.rank(), self.elements[index].column));
        let mut filled = [[0; REGISTERS]; 4];
        for index in order {
            let element = &mut self.elements[index];
            let Some(rows) = filled[usize::from(element.stream & 3)]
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
        let own = |element: &Element| match element.interpolation {
            _ if has_none || element.role == Role::Unpacked && stage == Stage::Geometry => {
                Interpolation::Undefined
            }
            _ if !element.component.is_float() || side == Side::Patch => Interpolation::Constant,
            mode if element.system_value == Some(SystemValue::Position) => {
                mode.without_perspective()
            }
            mode => mode,
        };
        let modes: Vec<_> = self
            .elements
            .iter()
            .map(|element| (element.stream, element.row, own(element)))
            .collect();
        for (element, &(stream, row, mode)) in
            self.elements.iter_mut().zip(&modes).filter(|_| !has_none)
        {
            let neighbours = modes
                .iter()
                .filter(|other| row.is_some() && (other.0, other.1) == (stream, row))
                .map(|other| other.2);
            // An integer makes its whole register constant.
            let stated = neighbours
                .chain([mode])
                .filter(|&mode| mode != Interpolation::Undefined)
                .min_by_key(|mode| mode.is_interpolated());
            element.interpolation =
                stated.unwrap_or(if row.is_none() && stage == Stage::Geometry {
                    mode
                } else {
                    Interpolation::Linear
                });
        }
        self.elements
            .iter_mut()
            .filter(|_| has_none)
            .for_each(|element| element.interpolation = Interpolation::Undefined);
    }
}

impl Emit<'_> {
    /// The content of an `ISG1`, `OSG1` or `PSG1` part.
    pub(super) fn signature_part(&self, side: Side) -> Vec<u8> {
        let rows = self.signatures[side as usize].elements.iter().flat_map(|element| {
            (0..).zip(&element.indices).map(|(step, &index)| {
                Varying::default()
                    .with_semantic(element.name.clone())
                    .with_index(index)
                    .with_system_value(element.system_value)
                    .with_register(element.row.map(|row| row + step))
                    .with_mask(((1_u8 << element.columns) - 1) << element.column)
                    .with_used(element.used << element.column)
                    .with_component(element.stored_component())
                    .with_min_precision(element.min_precision.map(|precision| {
                        if precision == MinPrecision::Float10 {
                            MinPrecision::Float16
                        } else {
                            precision
                        }
                    }))
                    .with_stream(element.stream)
                    .with_interpolation(element.interpolation)
            })
        });
        signature::write(
            &rows.collect::<Vec<_>>(),
            &self.module.interface,
            side,
            signature::Form::Dxil,
        )
    }
}
