//! The structs of the signatures.

use super::Emit;
pub(super) use super::packing::is_factor;
use super::packing::{self, Member, Shape};
use super::spelling::lanes_suffix;
use crate::names::Names;
use crate::pieces::{Typed, put};
use dxshift_interface::{
    Domain, Interpolation, MinPrecision, Name, Side, Stage, SystemValue, Varying, error,
    format_name,
};
use dxshift_ir::{Inst, Op};

/// How a varying is declared.
#[derive(Clone, Default)]
pub(super) struct Element {
    pub name: Name,
    pub mode: Interpolation,
    /// It has more lanes than the varying if nothing else keeps the next one out of its register.
    pub lanes: usize,
    /// Its place in the array that it is declared with, and the length of that.
    pub row: Option<usize>,
    pub rows: usize,
    pub is_matrix: bool,
}

fn interpolation_keywords(mode: Interpolation) -> &'static str {
    match mode {
        Interpolation::Constant => "nointerpolation ",
        Interpolation::LinearCentroid => "centroid ",
        Interpolation::NoPerspective => "noperspective ",
        Interpolation::NoPerspectiveCentroid => "noperspective centroid ",
        Interpolation::LinearSample => "sample ",
        Interpolation::NoPerspectiveSample => "noperspective sample ",
        _ => "",
    }
}

/// The function that gives a system value which has no semantic.
pub(super) fn intrinsic(varying: &Varying) -> Option<&'static str> {
    match varying.system_value? {
        SystemValue::WaveLaneIndex => Some("WaveGetLaneIndex()"),
        SystemValue::WaveLaneCount => Some("WaveGetLaneCount()"),
        _ => None,
    }
}

impl Emit<'_> {
    /// Whether it is a parameter of the entry point, and not a member of a struct.
    pub(super) fn is_parameter(&self, side: Side, varying: &Varying) -> bool {
        let is_arrayed = self.module.interface.vertex_count(side).is_some();
        side == Side::Input
            && (varying.register.is_none() && varying.system_value.is_some()
                || is_arrayed && varying.system_value == Some(SystemValue::PrimitiveId))
    }

    /// The members of a signature's struct, in the order of their registers.
    pub(super) fn members(&self, side: Side, stream: u8) -> Vec<usize> {
        let signature = self.module.interface.signature(side);
        let mut members: Vec<_> = (0..signature.len()).collect();
        members.retain(|&at| {
            signature[at].stream == stream && !self.is_parameter(side, &signature[at])
        });
        members.sort_by_key(|&at| {
            (signature[at].register.unwrap_or(u32::MAX), signature[at].first_lane())
        });
        members
    }

    /// The members with which the compiler gives each of these varyings its old register, in a
    /// signature that is packed.
    fn arrange(&mut self, side: Side, places: &[usize]) -> Option<Vec<Member>> {
        let interface = &self.module.interface;
        let signature = interface.signature(side);
        let (mut packed, apart): (Vec<_>, Vec<_>) =
            places.iter().partition(|&&at| signature[at].register.is_some());
        packed.sort_unstable();
        let Some(mut members) = packing::arrange(self.language.target, interface, side, &packed)
        else {
            if !self.job.repack_signatures {
                let advice = "--repack-signatures lets its compiler move them";
                self.refuse(error!(
                    Unsupported,
                    "no HLSL keeps the registers of the {side} signature; {advice}"
                ));
            }
            return None;
        };
        members.extend(self.as_they_are(side, &apart));
        Some(members)
    }

    /// A member for each varying, but one for all tessellation factors of a kind.
    fn as_they_are(&self, side: Side, places: &[usize]) -> Vec<Member> {
        let signature = self.module.interface.signature(side);
        let elements = &self.language.elements[side as usize];
        let firsts =
            places.iter().filter(|&&at| !is_factor(&signature[at]) || signature[at].index == 0);
        let member = |&at: &usize| {
            let shape = if is_factor(&signature[at]) { Shape::Array } else { Shape::Single };
            Member::Varyings {
                rows: vec![at],
                shape,
                mode: elements[at].mode,
                lanes: elements[at].lanes,
            }
        };
        firsts.map(member).collect()
    }

    /// Makes the varyings `rows` the parts of one member.
    fn join(
        &mut self,
        side: Side,
        rows: &[usize],
        shape: Shape,
        mode: Interpolation,
        lanes: usize,
    ) {
        let signature = self.module.interface.signature(side);
        let elements = &mut self.language.elements[side as usize];
        let first =
            Element { mode, lanes, is_matrix: shape == Shape::Matrix, ..elements[rows[0]].clone() };
        // Factors know their rows already.
        let count = if is_factor(&signature[rows[0]]) { first.rows } else { rows.len() };
        for (row, &at) in rows.iter().enumerate() {
            elements[at] = Element {
                row: (shape != Shape::Single).then_some(row),
                rows: count,
                ..first.clone()
            };
        }
    }

    pub(super) fn declare_signatures(&mut self) {
        for &side in Side::ALL {
            let mut names = Names::default();
            let signature = self.module.interface.signature(side).iter();
            let elements = signature.map(|varying| self.element_for(side, varying, &mut names));
            self.language.elements[side as usize] = elements.collect();
            for stream in 0..4 {
                self.declare_struct(side, stream);
            }
        }
    }

    /// How a varying is declared until it is joined with others. `names` are those of its struct.
    fn element_for(&mut self, side: Side, varying: &Varying, names: &mut Names) -> Element {
        let interface = &self.module.interface;
        let has_prefix = varying.semantic.get(..3).is_some_and(|it| it.eq_ignore_ascii_case("SV_"));
        let bare = if has_prefix { &varying.semantic[3..] } else { &varying.semantic[..] };
        let mut wish = bare.to_ascii_lowercase();
        if varying.index != 0 {
            wish += &format_name!("{}", varying.index);
        }
        let name = match varying.system_value {
            _ if self.is_parameter(side, varying) => self.names.unique(&wish),
            Some(SystemValue::TessFactor) => "EdgeFactors".into(),
            Some(SystemValue::InsideTessFactor) => "InsideFactors".into(),
            _ => names.unique(&wish),
        };
        let lanes = match (varying.system_value, interface.execution.domain) {
            (Some(SystemValue::DomainLocation), Some(Domain::Isoline | Domain::Quad)) => 2,
            _ if side == Side::Output && self.is_legacy() && varying.has_semantic("FOG", 0) => 1,
            _ => varying.lanes(),
        };
        let is_sibling =
            |other: &&Varying| is_factor(other) && other.system_value == varying.system_value;
        Element {
            name,
            mode: varying.interpolation,
            lanes,
            row: is_factor(varying).then_some(varying.index as usize),
            rows: interface.signature(side).iter().filter(is_sibling).count(),
            is_matrix: false,
        }
    }

    pub(super) fn has_struct(&self, side: Side, stream: u8) -> bool {
        let stage = self.stage();
        let emits = |inst: &Inst| inst.op == Op::EmitVertex && inst.stream() == u32::from(stream);
        let is_arrayed = side == Side::Input
            && stream == 0
            && matches!(stage, Stage::Geometry | Stage::Hull | Stage::Domain);
        let is_emitted = (stage, side) == (Stage::Geometry, Side::Output)
            && self.module.main.insts().iter().any(emits);
        is_arrayed
            || is_emitted
            || (side, stream) == (Side::Output, 0) && self.is_legacy()
            || !self.members(side, stream).is_empty()
    }

    /// Shader Model 3 demands a position, or the first colour and all before the last.
    fn declare_demanded_outputs(&mut self) {
        let is_demanded = |it: &&Varying| {
            matches!(it.system_value, Some(SystemValue::Position | SystemValue::Target))
        };
        let written = self.module.interface.outputs.iter().filter(is_demanded).map(|it| it.index);
        let semantic = if self.stage() == Stage::Pixel { " : COLOR" } else { " : POSITION" };
        for index in (0..=written.clone().max().unwrap_or(0))
            .filter(|&index| written.clone().all(|it| it != index))
        {
            let suffix = ["", "1", "2", "3"][index as usize & 3];
            put!(self, "    float4 Unwritten", suffix, semantic, suffix, ";\n");
        }
    }

    fn declare_struct(&mut self, side: Side, stream: u8) {
        if !self.has_struct(side, stream) {
            return;
        }
        let name = match side {
            Side::Input => "Input",
            Side::Output => "Output",
            Side::Patch => "Patch",
        };
        put!(self, "\nstruct ", name, stream_suffix(stream), " {\n");
        if side == Side::Output && self.is_legacy() {
            self.declare_demanded_outputs();
        }
        let places = self.members(side, stream);
        let is_outermost = matches!(
            (self.stage(), side),
            (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output)
        );
        let arranged =
            if is_outermost || self.is_legacy() { None } else { self.arrange(side, &places) };
        for member in arranged.unwrap_or_else(|| self.as_they_are(side, &places)) {
            match member {
                Member::Filler(register) => {
                    put!(self, "    float4 Gap", register, " : LOC", register, ";\n")
                }
                Member::Varyings { rows, shape, mode, lanes } => {
                    self.join(side, &rows, shape, mode, lanes);
                    put!(self, "    ");
                    self.declare_element(side, rows[0]);
                    put!(self, ";\n");
                }
            }
        }
        put!(self, "};\n");
    }

    pub(super) fn declare_element(&mut self, side: Side, at: usize) {
        let signature = self.module.interface.signature(side);
        let varying = &signature[at];
        let Element { name, mut mode, lanes, row, rows, is_matrix } =
            self.language.elements[side as usize][at].clone();
        if varying.system_value == Some(SystemValue::Position) && self.is_parameter(side, varying) {
            mode = Interpolation::Undefined;
        }
        // An integer is never interpolated, and only a pixel shader's own inputs have to say so.
        let is_implied = !varying.component.is_float()
            && (self.stage() != Stage::Pixel || varying.system_value.is_some())
            || self.is_legacy()
            || is_factor(varying);
        let is_rasterized = side != Side::Patch
            && (self.stage(), side) != (Stage::Vertex, Side::Input)
            && (self.stage(), side) != (Stage::Pixel, Side::Output);
        if is_rasterized && !is_implied {
            put!(self, interpolation_keywords(mode));
        }
        if is_matrix {
            put!(self, "row_major ");
        }
        let columns = if is_matrix { 1 } else { lanes };
        match (varying.system_value, varying.min_precision) {
            (Some(SystemValue::IsFrontFace), _) => {
                put!(self, if self.is_legacy() { "float" } else { "bool" })
            }
            (Some(SystemValue::Position), _) if self.is_legacy() && side == Side::Input => {
                put!(self, "float2")
            }
            (_, None) => put!(self, Typed::of(varying.component, columns)),
            (_, Some(precision)) => {
                let name = match precision {
                    MinPrecision::Float16 => "min16float",
                    MinPrecision::Float10 => "min10float",
                    MinPrecision::Sint16 => "min16int",
                    MinPrecision::Uint16 => "min16uint",
                };
                put!(self, name, lanes_suffix(columns));
            }
        }
        if is_matrix {
            put!(self, rows, "x", lanes);
        }
        put!(self, " ", name);
        if row.is_some() && !is_matrix {
            put!(self, "[", rows, "]");
        }
        let semantic = self.semantic(side, varying);
        put!(self, " : ", semantic);
        if varying.index != 0 {
            put!(self, varying.index);
        }
    }

    fn semantic<'v>(&mut self, side: Side, varying: &'v Varying) -> &'v str {
        use SystemValue::*;
        let is_identifier = varying
            .semantic
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && varying.semantic.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match varying.system_value {
            Some(Position) if self.is_legacy() => {
                return if side == Side::Input { "VPOS" } else { "POSITION" };
            }
            Some(IsFrontFace) if self.is_legacy() => return "VFACE",
            Some(Target) if self.is_legacy() => return "COLOR",
            Some(Depth) if self.is_legacy() => return "DEPTH",
            Some(PointSize) => return "PSIZE",
            Some(value @ (PointCoordinate | GroupCount)) => self.lack(value),
            Some(StartVertex | StartInstance) => self.need_model(6, 8),
            Some(ViewId | Barycentrics) => self.need_model(6, 1),
            // The source's own spelling is kept, unless it is one of Direct3D 9's.
            Some(value) if !varying.semantic.eq_ignore_ascii_case(value.name()) => {
                return value.name();
            }
            _ if !is_identifier => self.lack(format_args!("the semantic {varying}")),
            _ => {}
        }
        &varying.semantic
    }
}

pub(super) fn stream_suffix(stream: u8) -> &'static str {
    ["", "1", "2", "3"][usize::from(stream & 3)]
}
