//! The structs of the signatures.
//!
//! HLSL cannot name a register. Its compilers put each element in the first register that has room and
//! the same interpolation; so the order and the interpolation modes steer each to where it was.

use super::Emit;
use super::packing::{self, Shape};
use crate::pieces::{Typed, put};
use dxshift_interface::{Domain, Interpolation, MinPrecision, Name, Side, Stage, SystemValue, Varying, format_name};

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

/// The modes that tell registers apart, with their keywords.
const MODES: [(Interpolation, &str); 7] = [
    (Interpolation::Linear, ""),
    (Interpolation::Constant, "nointerpolation "),
    (Interpolation::LinearCentroid, "centroid "),
    (Interpolation::NoPerspective, "noperspective "),
    (Interpolation::NoPerspectiveCentroid, "noperspective centroid "),
    (Interpolation::LinearSample, "sample "),
    (Interpolation::NoPerspectiveSample, "noperspective sample "),
];

pub(super) fn is_factor(varying: &Varying) -> bool {
    matches!(varying.system_value, Some(SystemValue::TessFactor | SystemValue::InsideTessFactor))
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
        members.retain(|&at| signature[at].stream == stream && !self.is_parameter(side, &signature[at]));
        members.sort_by_key(|&at| (signature[at].register.unwrap_or(u32::MAX), signature[at].first_lane()));
        members
    }

    /// Declares the members in the order of the source, with arrays, if that puts them all where they were.
    fn use_arrays(&mut self, side: Side, members: &mut Vec<usize>) -> bool {
        let (signature, mut declared) = (self.module.interface.signature(side), members.clone());
        declared.sort_unstable();
        let groups = packing::arrays(signature, &declared);
        let shapes = match self.module.interface.model.major {
            ..6 => packing::shapes_for_fxc(signature, side, &groups),
            _ => packing::lands_in_place(signature, &groups).then(|| {
                groups.iter().map(|group| if group.len() > 1 { Shape::Array } else { Shape::Single }).collect()
            }),
        };
        let (Some(shapes), elements) = (shapes, &mut self.language.elements[side as usize]) else { return false };
        for (group, shape) in groups.iter().zip(shapes) {
            let first = elements[group[0]].clone();
            if is_factor(&signature[group[0]]) {
                // Only a factor that is no array can join a register.
                elements[group[0]].row = first.row.filter(|_| first.rows > 1 || signature[group[0]].first_lane() == 0);
            } else if shape != Shape::Single {
                for (row, &at) in group.iter().enumerate() {
                    elements[at] = Element {
                        row: Some(row),
                        rows: group.len(),
                        is_matrix: shape == Shape::Matrix,
                        ..first.clone()
                    };
                }
            }
        }
        *members = groups.iter().map(|group| group[0]).collect();
        true
    }

    fn steer(&mut self, side: Side, members: &[usize]) {
        let (signature, stage) = (self.module.interface.signature(side), self.stage());
        let is_interpolated = (stage, side) == (Stage::Pixel, Side::Input);

        let elements = &mut self.language.elements[side as usize];
        // The mode, the free lanes and the last element of each earlier register.
        let mut earlier: Vec<(Interpolation, usize, usize)> = Vec::new();
        for row in members.chunk_by(|&a, &b| signature[a].register == signature[b].register) {
            let varyings = || row.iter().map(|&at| &signature[at]);
            let stated =
                varyings().map(|it| it.interpolation).find(|mode| is_interpolated && *mode != Interpolation::Undefined);
            let stated = stated.or(varyings().any(|it| !it.component.is_float()).then_some(Interpolation::Constant));
            let is_plain = varyings().all(|it| it.system_value.is_none());
            let shortest = varyings().filter(|it| it.system_value.is_none()).map(Varying::lanes).min().unwrap_or(5);
            let attracts = |other: &(Interpolation, usize, usize), mode| other.0 == mode && other.1 >= shortest;
            let choices = MODES[..if side == Side::Patch || !is_plain { 1 } else { 5 }].iter().map(|(mode, _)| *mode);
            let free = choices.into_iter().find(|&mode| !earlier.iter().any(|other| attracts(other, mode)));
            let mode = stated.or(free).unwrap_or(Interpolation::Linear);
            for other in earlier.iter_mut().filter(|other| attracts(other, mode) && side != Side::Patch) {
                elements[other.2].lanes += std::mem::take(&mut other.1);
            }
            row.iter().for_each(|&at| elements[at].mode = mode);
            let last = row[row.len() - 1];
            earlier.extend(is_plain.then(|| (mode, 4 - signature[last].first_lane() - signature[last].lanes(), last)));
        }
    }

    pub(super) fn declare_signatures(&mut self) {
        for &side in Side::ALL {
            let (signature, mut names) = (self.module.interface.signature(side), crate::names::Names::default());
            let elements = signature.iter().map(|varying| {
                let bare = varying.semantic.get(..3).filter(|it| it.eq_ignore_ascii_case("SV_")).map_or(0, str::len);
                let mut wish = varying.semantic[bare..].to_ascii_lowercase();
                if varying.index != 0 {
                    wish += &format_name!("{}", varying.index);
                }
                let name = match self.is_parameter(side, varying) {
                    true => self.names.unique(&wish),
                    false if varying.system_value == Some(SystemValue::TessFactor) => "EdgeFactors".into(),
                    false if is_factor(varying) => "InsideFactors".into(),
                    false => names.unique(&wish),
                };
                let lanes = match (varying.system_value, self.module.interface.execution.domain) {
                    (Some(SystemValue::DomainLocation), Some(Domain::Isoline | Domain::Quad)) => 2,
                    _ if side == Side::Output && self.is_legacy() && varying.has_semantic("FOG", 0) => 1,
                    _ => varying.lanes(),
                };
                let rows = signature
                    .iter()
                    .filter(|other| is_factor(other) && other.system_value == varying.system_value)
                    .count();
                Element {
                    name,
                    mode: varying.interpolation,
                    lanes,
                    row: is_factor(varying).then_some(varying.index as usize),
                    rows,
                    is_matrix: false,
                }
            });
            self.language.elements[side as usize] = elements.collect();
            for stream in 0..4 {
                self.declare_struct(side, stream);
            }
        }
    }

    pub(super) fn has_struct(&self, side: Side, stream: u8) -> bool {
        let (stage, emits) = (self.stage(), |inst: &dxshift_ir::Inst| {
            inst.op == dxshift_ir::Op::EmitVertex && inst.imm == stream.into()
        });
        let is_arrayed =
            side == Side::Input && stream == 0 && matches!(stage, Stage::Geometry | Stage::Hull | Stage::Domain);
        let is_emitted = (stage, side) == (Stage::Geometry, Side::Output) && self.module.main.insts().iter().any(emits);
        is_arrayed
            || is_emitted
            || (side, stream) == (Side::Output, 0) && self.is_legacy()
            || !self.members(side, stream).is_empty()
    }

    /// Shader Model 3 demands a position, or the first colour and all before the last.
    fn declare_demanded_outputs(&mut self) {
        let is_demanded = |it: &&Varying| matches!(it.system_value, Some(SystemValue::Position | SystemValue::Target));
        let written = self.module.interface.outputs.iter().filter(is_demanded).map(|it| it.index);
        let semantic = if self.stage() == Stage::Pixel { " : COLOR" } else { " : POSITION" };
        for index in (0..=written.clone().max().unwrap_or(0)).filter(|&index| written.clone().all(|it| it != index)) {
            let suffix = ["", "1", "2", "3"][index as usize & 3];
            put!(self, "    float4 Unwritten", suffix, semantic, suffix, ";\n");
        }
    }

    fn declare_struct(&mut self, side: Side, stream: u8) {
        if !self.has_struct(side, stream) {
            return;
        }
        let (signature, mut members) = (self.module.interface.signature(side), self.members(side, stream));

        put!(self, "\nstruct ", ["Input", "Output", "Patch"][side as usize], stream_suffix(stream), " {\n");
        let is_outermost = matches!((self.stage(), side), (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output));
        let is_packed = !is_outermost && !self.is_legacy();
        let needs_steering = is_packed && !self.use_arrays(side, &mut members);
        if needs_steering {
            self.steer(side, &members);
        }
        let (keeps_gaps, mut next) = (side != Side::Patch && needs_steering, 0);
        if side == Side::Output && self.is_legacy() {
            self.declare_demanded_outputs();
        }
        for at in members.into_iter().filter(|&at| !is_factor(&signature[at]) || signature[at].index == 0) {
            let register = signature[at].register.filter(|_| keeps_gaps).map_or(0, |register| register.min(32));
            for gap in next..register {
                put!(self, "    float4 Gap", gap, " : LOC", gap, ";\n");
            }
            next = next.max(register + 1);
            put!(self, "    ");
            self.declare_element(side, at);
            put!(self, ";\n");
        }
        put!(self, "};\n");
    }

    pub(super) fn declare_element(&mut self, side: Side, at: usize) {
        let signature = self.module.interface.signature(side);
        let (varying, Element { name, mut mode, lanes, row, rows, is_matrix }) =
            (&signature[at], self.language.elements[side as usize][at].clone());
        if varying.system_value == Some(SystemValue::Position) && self.is_parameter(side, varying) {
            mode = Interpolation::Undefined;
        }
        let is_implied =
            !varying.component.is_float() && self.stage() != Stage::Pixel || self.is_legacy() || is_factor(varying);
        let is_rasterized = side != Side::Patch
            && (self.stage(), side) != (Stage::Vertex, Side::Input)
            && (self.stage(), side) != (Stage::Pixel, Side::Output);
        let keyword = MODES.iter().find(|it| it.0 == mode && is_rasterized && !is_implied).map_or("", |it| it.1);
        put!(self, if varying.system_value.is_some() && !varying.component.is_float() { "" } else { keyword });
        let columns = if is_matrix { 1 } else { lanes };
        put!(self, if is_matrix { "row_major " } else { "" });
        match (varying.system_value, varying.min_precision) {
            (Some(SystemValue::IsFrontFace), _) => put!(self, if self.is_legacy() { "float" } else { "bool" }),
            (Some(SystemValue::Position), _) if self.is_legacy() && side == Side::Input => put!(self, "float2"),
            (_, None) => put!(self, Typed::of(varying.component, columns)),
            (_, Some(precision)) => {
                let name = match precision {
                    MinPrecision::Float16 => "min16float",
                    MinPrecision::Float10 => "min10float",
                    MinPrecision::Sint16 => "min16int",
                    MinPrecision::Uint16 => "min16uint",
                };
                put!(self, name, ["", "2", "3", "4"][(columns - 1) & 3]);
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
        let is_identifier = varying.semantic.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && varying.semantic.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match varying.system_value {
            Some(Position) if self.is_legacy() => return if side == Side::Input { "VPOS" } else { "POSITION" },
            Some(IsFrontFace) if self.is_legacy() => return "VFACE",
            Some(Target) if self.is_legacy() => return "COLOR",
            Some(Depth) if self.is_legacy() => return "DEPTH",
            Some(PointSize) => return "PSIZE",
            Some(value @ (PointCoordinate | GroupCount)) => self.lack(value),
            Some(StartVertex | StartInstance) => self.need_model(6, 8),
            Some(ViewId | Barycentrics) => self.need_model(6, 1),
            // The source's own spelling is kept, unless it is one of Direct3D 9's.
            Some(value) if !varying.semantic.eq_ignore_ascii_case(value.name()) => return value.name(),
            _ if !is_identifier => self.lack(format_args!("the semantic {varying}")),
            _ => {}
        }
        &varying.semantic
    }
}

pub(super) fn stream_suffix(stream: u8) -> &'static str {
    ["", "1", "2", "3"][usize::from(stream & 3)]
}
