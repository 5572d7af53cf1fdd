//! Inputs and outputs, which get their registers from their semantics.

use super::arithmetic::number;
use super::limits::Limits;
use super::{Emit, Instruction};
use crate::{File, Opcode, Semantic, Usage};
use dxshift_interface::{
    Interface, Interpolation, Result, Side, Stage, SystemValue, Varying, bail, ensure,
};
use dxshift_ir::{Inst, Op, Value};
use dxshift_registers::{Kind, Modifier, Source, Term, Traits, Vector};

/// The registers of `ps_3_0` for inputs, and of `vs_3_0` for outputs.
const MODEL_3_REGISTERS: [usize; 2] = [10, 12];

/// Where one varying is.
#[derive(Clone, Copy)]
pub(super) struct Port {
    pub file: File,
    pub number: u32,
    /// The lanes of the register that it may take.
    pub mask: u8,
    /// The lane of the register that its first lane is in.
    pub first_lane: usize,
    /// What its `dcl` states, in the profiles where it has one.
    pub semantic: Option<Semantic>,
    pub is_centroid: bool,
}

/// By side, for each element, its place; none if the profile has no such thing.
pub(super) struct Varyings {
    pub ports: [Vec<Option<Port>>; 2],
}

impl Port {
    pub fn new(file: File, number: u32) -> Self {
        Self { file, number, mask: 15, first_lane: 0, semantic: None, is_centroid: false }
    }

    /// Whether it holds one number, which has to be written to all lanes.
    fn is_scalar(&self) -> bool {
        self.file == File::Depth
            || self.file == File::Rasterizer && self.number > 0
            || self.file == File::Output && self.semantic == Some(Semantic(Usage::PointSize, 0))
    }
}

fn is_smooth(varying: &Varying) -> bool {
    matches!(
        varying.interpolation,
        Interpolation::Undefined | Interpolation::Linear | Interpolation::LinearCentroid
    )
}

fn semantic_of(varying: &Varying) -> Option<Semantic> {
    let usage = match varying.system_value {
        Some(SystemValue::Position) => Usage::Position,
        Some(SystemValue::PointSize) => Usage::PointSize,
        Some(_) => return None,
        None if varying.semantic.eq_ignore_ascii_case(SystemValue::Position.name()) => {
            Usage::Position
        }
        // Sources with numbered varyings name them so.
        None if varying.semantic == "LOC" => Usage::TexCoord,
        None => Usage::from_name(&varying.semantic)?,
    };
    (varying.index < 16).then_some(Semantic(usage, varying.index))
}

/// The lanes that an element uses, counted from its first.
fn used_lanes(varying: &Varying) -> u8 {
    (if varying.used & varying.mask == 0 { varying.mask } else { varying.used & varying.mask })
        >> varying.first_lane()
}

fn port(varying: &Varying, side: Side, place: usize, limits: &Limits) -> Option<Port> {
    let (semantic, is_model_3) = (semantic_of(varying), limits.is_model_3());
    let declared = |file, number| {
        Some(Port {
            semantic: Some(semantic?),
            mask: used_lanes(varying),
            ..Port::new(file, number)
        })
    };
    let (file, number) = match (limits.version.stage, side, varying.system_value, semantic) {
        (
            Stage::Vertex,
            Side::Input,
            _,
            Some(Semantic(Usage::TessFactor | Usage::PositionT, _)),
        ) => return None,
        (
            Stage::Pixel,
            Side::Input,
            _,
            Some(Semantic(
                Usage::PointSize | Usage::TessFactor | Usage::PositionT | Usage::Sample,
                _,
            )),
        ) => {
            return None;
        }
        (Stage::Vertex, Side::Input, ..) => {
            return Some(Port {
                mask: 15,
                ..declared(
                    File::Input,
                    varying.register.filter(|_| varying.mask & 1 != 0).unwrap_or(place as u32),
                )?
            });
        }
        (Stage::Vertex, _, _, Some(Semantic(Usage::Position | Usage::PointSize, 0)))
            if is_model_3 =>
        {
            return Some(Port { mask: 15, ..declared(File::Output, 0)? });
        }
        (Stage::Vertex, ..) if is_model_3 => return declared(File::Output, 0),
        (Stage::Vertex, _, _, Some(Semantic(usage, index))) => match (usage, index) {
            (Usage::Position, 0) => return Some(Port::new(File::Rasterizer, 0)),
            (Usage::Fog, 0) => (File::Rasterizer, 1),
            (Usage::PointSize, 0) => (File::Rasterizer, 2),
            (Usage::Colour, 0 | 1) => (File::VertexColour, index),
            // Its lanes may have no gaps.
            (Usage::TexCoord, 0..8) => {
                let mask = (2 << (used_lanes(varying) | 1).ilog2()) - 1;
                return Some(Port { mask, ..Port::new(File::Output, index) });
            }
            _ => return None,
        },
        (_, Side::Output, Some(SystemValue::Target), _)
            if varying.index < if limits.version.major == 1 { 1 } else { 4 } =>
        {
            return Some(Port::new(File::Colour, varying.index));
        }
        (_, Side::Output, Some(SystemValue::Depth), _) if limits.version.major > 1 => {
            (File::Depth, 0)
        }
        (_, Side::Output, ..) => return None,
        (_, _, Some(SystemValue::Position), _) if is_model_3 => {
            return Some(Port { mask: 0b11, ..Port::new(File::Pixel, 0) });
        }
        (_, _, Some(SystemValue::IsFrontFace), _) if is_model_3 => {
            return Some(Port::new(File::Pixel, 1));
        }
        (.., Some(Semantic(Usage::Position, 0))) => return None,
        (_, _, None, _) if is_model_3 => return declared(File::Input, 0),
        (.., Some(Semantic(Usage::Colour, index @ (0 | 1)))) => (File::Input, index),
        (.., Some(Semantic(Usage::TexCoord, index @ 0..8))) => (File::Texture, index),
        _ => return None,
    };
    Some(Port { mask: used_lanes(varying), ..Port::new(file, number) })
}

/// Numbers the registers of model 3. Elements share one only if there are too few.
fn number_registers(ports: &mut [Option<Port>], side: Side, limits: &Limits) -> Result<()> {
    let (file, most) =
        ([File::Input, File::Output][side as usize], MODEL_3_REGISTERS[side as usize]);
    let mut ports: Vec<&mut Port> =
        ports.iter_mut().flatten().filter(|port| port.file == file).collect();
    let (shares, mut taken) = (ports.len() > most, Vec::<u8>::new());
    for port in &mut ports {
        let shared = taken.iter().position(|mask| shares && mask & port.mask == 0);
        let number = shared.unwrap_or(taken.len());
        taken.resize(taken.len().max(number + 1), 0);
        (port.number, taken[number]) = (number as u32, taken[number] | port.mask);
    }
    ensure!(
        taken.len() <= most,
        Unsupported,
        "the shader needs {} {side} registers; {} has {most}",
        taken.len(),
        limits.profile
    );
    Ok(())
}

impl Varyings {
    pub fn arrange(interface: &Interface, limits: &Limits) -> Result<Self> {
        let mut ports = [Side::Input, Side::Output].map(|side| {
            let place = |(place, varying): (usize, &Varying)| {
                // DXIL gives a position an interpolation, which says nothing.
                let is_any = varying.system_value == Some(SystemValue::Position);
                let port = port(varying, side, place, limits)
                    .filter(|port| is_any || is_smooth(varying) || port.file == File::Pixel)?;
                // Before model 3, colours are taken at the centroid without being asked.
                let is_stated =
                    port.file == File::Texture || port.file == File::Input && limits.is_model_3();
                Some(Port {
                    is_centroid: varying.interpolation == Interpolation::LinearCentroid
                        && is_stated,
                    ..port
                })
            };
            interface.signature(side).iter().enumerate().map(place).collect::<Vec<_>>()
        });
        if limits.is_model_3() {
            let side = if limits.is_pixel() { Side::Input } else { Side::Output };
            number_registers(&mut ports[side as usize], side, limits)?;
        }
        Ok(Self { ports })
    }
}

impl Emit<'_> {
    pub(super) fn port(&self, inst: &Inst) -> Result<Port> {
        let (id, profile) = (inst.varying(), self.limits.profile);
        let varying = self.module.varying(id);
        match self
            .registers
            .varyings
            .ports
            .get(id.side() as usize)
            .and_then(|ports| ports[id.index()])
        {
            Some(port) if port.number >= 16 => {
                bail!(Unsupported, "{profile} has only 16 input registers")
            }
            Some(port) => Ok(port),
            None if varying.system_value.is_none() && !is_smooth(varying) => {
                bail!(
                    Unsupported,
                    "{profile} has no {} {varying} with the interpolation \"{}\"",
                    id.side(),
                    varying.interpolation
                )
            }
            None => bail!(Unsupported, "{profile} has no {} {varying}", id.side()),
        }
    }

    fn is_input(&self, value: Value, wanted: SystemValue) -> bool {
        (0..self.function[value].ty.lanes()).all(|at| {
            let inst = &self.function[self.function.lane(value, at).value()];
            inst.op == Op::LoadVarying
                && self.module.varying(inst.varying()).system_value == Some(wanted)
        })
    }

    pub(super) fn is_face(&self, value: Value) -> bool {
        self.is_input(value, SystemValue::IsFrontFace)
    }

    /// Whether the front is seen. Only `cmp` may read `vFace`.
    pub(super) fn face(&mut self) -> Term {
        let (face, truths) = (
            Term::new(self.register(File::Pixel, 1), 0),
            [true, false].map(|holds| self.truth(holds)),
        );
        self.s.remembered(Some(Opcode::Cmp), face.into(), |s| {
            s.lanewise(
                Opcode::Cmp,
                Modifier::FLOAT,
                [face.into(), truths[0].into(), truths[1].into()],
            )
        })[0]
    }

    /// `vPos` is half a pixel less than the position, so a shader that subtracts that gets it as it
    /// is.
    pub(super) fn difference(&mut self, inst: &Inst, a: Vector, b: Vector) -> Vector {
        if !self.limits.is_pixel() || !self.is_input(inst.args[0], SystemValue::Position) {
            return self.apply(Opcode::Add, [a, b.negated()]);
        }
        let (corner, general) =
            (self.register(File::Pixel, 0), self.apply(Opcode::Add, [a, b.negated()]));
        Vector::from_fn(a.len(), |at| match self.function.lane(inst.args[0], at).index() {
            lane @ 0..2 if b[at] == Term::float(0.5) => Term::new(corner, lane as u32),
            _ => general[at],
        })
    }

    pub(super) fn load(&mut self, inst: &Inst) -> Result<Vector> {
        let port = self.port(inst)?;
        let loaded = Vector::register(
            self.register(port.file, port.number),
            port.first_lane,
            inst.ty.lanes(),
        );
        Ok(match (port.file, port.number) {
            (File::Pixel, 0) => {
                // `z` and `w` stay lanes of `vPos`, which are refused if something reads them.
                let centre =
                    self.apply(Opcode::Add, [loaded.resized(2), number(0.5, loaded.resized(2))]);
                Vector::from_fn(loaded.len(), |at| *centre.get(at).unwrap_or(&loaded[at]))
            }
            (File::Pixel, _) => {
                let face = self.face().into();
                self.select(face, number(-1.0, face), number(0.0, face))
            }
            // `ps_1_x` computes only with a copy, which has no `w`.
            (File::Texture, _) if self.limits.version.major == 1 => {
                let instruction =
                    Instruction::new(Opcode::TexCoord, Kind::Pure).with(Traits::WHOLE);
                let copy = self.s.result(instruction, 3, &[Source::whole(loaded.resized(3))]);
                Vector::from_fn(loaded.len(), |at| *copy.get(at).unwrap_or(&loaded[at]))
            }
            // The other lanes of the register may belong to another input.
            _ if self.limits.is_model_3() => loaded
                .map(|term| if port.mask >> term.lane & 1 != 0 { term } else { Term::float(0.0) }),
            _ => loaded,
        })
    }

    /// Direct3D 9 demands the first colour of every pixel shader, and in model 2 all before the
    /// last.
    pub(super) fn complete_outputs(&mut self) -> Result<()> {
        let ports = self.registers.varyings.ports[Side::Output as usize].iter().flatten();
        let written =
            ports.filter(|it| it.file == File::Colour).fold(0_u32, |all, it| all | 1 << it.number);
        let demanded = match (self.limits.is_pixel(), self.limits.version.major) {
            (true, 2) => (written | 1).ilog2() + 1,
            (true, 3) => 1,
            _ => 0,
        };
        for number in (0..demanded).filter(|number| written >> number & 1 == 0) {
            // From Direct3D 10 on, a target without an output keeps its content.
            let (is_undefined, profile) =
                (self.module.properties.leaves_targets_undefined, self.limits.profile);
            ensure!(is_undefined, Unsupported, "{profile} cannot leave colour {number} unwritten");
            let (home, black) =
                (self.register(File::Colour, number), Vector::splat(Term::float(0.0), 4));
            self.s.push(
                Instruction::new(Opcode::Mov, Kind::Effect).to(home, 15),
                &[Source::whole(black)],
            );
        }
        Ok(())
    }

    /// Reshaping has left one store for each output, of all its lanes.
    pub(super) fn store(&mut self, inst: &Inst) -> Result<()> {
        let port = self.port(inst)?;
        let home = self.register(port.file, port.number);
        let is_limited = self.limits.version.is_pixel_one()
            || matches!(
                (port.file, port.number),
                (File::VertexColour, _) | (File::Rasterizer, 1) | (File::Depth, _)
            );
        let value = if is_limited {
            self.inside(Op::Saturate, inst.args[0])
        } else {
            self.s.vector(inst.args[0])
        };
        let mut terms: [Term; 4] = std::array::from_fn(|lane| {
            lane.checked_sub(port.first_lane)
                .and_then(|at| value.get(at).copied())
                .unwrap_or_default()
        });
        let mut mask = port.mask;
        if self.limits.version.is_pixel_one() {
            terms = terms.map(|term| {
                term.bits().map_or(term, |bits| Term::float(f32::from_bits(bits).clamp(0.0, 1.0)))
            });
        }
        if port.is_scalar() {
            (terms, mask) = ([value[0]; 4], 15);
        }
        if !self.limits.is_pixel() || self.limits.version.major != 2 {
            self.s.copy(
                if self.limits.version.is_pixel_one() { Kind::Effect } else { Kind::Output },
                home,
                mask,
                terms,
            );
            return Ok(());
        }
        // In model 2, one plain `mov` writes each output.
        let source: Source = match port.file {
            File::Depth => {
                Source::whole(Vector::splat(self.s.gather(value, Modifier::empty())[0], 4))
            }
            _ => self.s.whole(terms[..].into(), Modifier::FLOAT),
        };
        self.s.push(Instruction::new(Opcode::Mov, Kind::Effect).to(home, 15), &[source]);
        Ok(())
    }
}
