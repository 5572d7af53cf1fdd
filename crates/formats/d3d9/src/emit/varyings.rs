//! Inputs and outputs, which get their registers from their semantics.

use super::arithmetic::number;
use super::limits::Limits;
use super::{Emit, Instruction};
use crate::operand::special;
use crate::semantic::{COLOURS, COORDINATES};
use crate::{ALL_LANES, File, Opcode, Semantic, Usage, first_lanes, token};
use dxshift_interface::{
    Interface, Interpolation, Result, Side, Stage, SystemValue, Varying, bail, ensure,
};
use dxshift_ir::{Inst, Op, Value};
use dxshift_registers::{Home, Kind, Modifier, Selector, Source, Term, Traits, Vector};

/// The `v` registers of a vertex shader.
pub(super) const INPUT_REGISTERS: u32 = 16;
/// The registers of `ps_3_0` for inputs, and of `vs_3_0` for outputs besides the point size.
const MODEL_3_INPUTS: usize = 10;
const MODEL_3_OUTPUTS: usize = 11;
/// The render targets from model 2 on.
const TARGETS: u32 = 4;

/// Where one varying is.
#[derive(Clone, Copy)]
pub(super) struct Port {
    pub file: File,
    pub number: u32,
    /// The lanes of the register that it may take.
    pub mask: u8,
    /// What its `dcl` states, in the profiles where it has one.
    pub semantic: Option<Semantic>,
    pub is_centroid: bool,
}

/// For each element, its place; none if the profile has no such thing.
pub(super) struct Varyings {
    pub inputs: Vec<Option<Port>>,
    pub outputs: Vec<Option<Port>>,
}

impl Port {
    pub fn new(file: File, number: u32) -> Self {
        Self { file, number, mask: ALL_LANES, semantic: None, is_centroid: false }
    }

    fn masked(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    fn declared(self, semantic: Semantic) -> Self {
        Self { semantic: Some(semantic), ..self }
    }

    /// Whether it holds one number, which has to be written to all lanes.
    fn is_scalar(&self) -> bool {
        match self.file {
            File::Depth => true,
            File::Rasterizer => self.number != special::POSITION,
            File::Output => self.semantic == Some(Semantic(Usage::PointSize, 0)),
            _ => false,
        }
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
    (varying.index < token::USAGE_INDICES).then_some(Semantic(usage, varying.index))
}

/// The lanes that an element uses, counted from its first.
fn used_lanes(varying: &Varying) -> u8 {
    let used = varying.used & varying.mask;
    let lanes = if used == 0 { varying.mask } else { used };
    lanes >> varying.first_lane()
}

fn vertex_input(varying: &Varying, place: usize) -> Option<Port> {
    let semantic @ Semantic(usage, _) = semantic_of(varying)?;
    if matches!(usage, Usage::TessFactor | Usage::PositionT) {
        return None;
    }
    // An element keeps its register only if it starts there.
    let number = match varying.register {
        Some(register) if varying.mask & 1 != 0 => register,
        _ => place as u32,
    };
    Some(Port::new(File::Input, number).declared(semantic))
}

fn vertex_output(varying: &Varying, limits: &Limits) -> Option<Port> {
    let semantic @ Semantic(usage, index) = semantic_of(varying)?;
    let used = used_lanes(varying);
    if limits.is_model_3() {
        // `number_registers` chooses the number.
        let port = Port::new(File::Output, 0).declared(semantic);
        let is_whole = matches!((usage, index), (Usage::Position | Usage::PointSize, 0));
        return Some(if is_whole { port } else { port.masked(used) });
    }
    Some(match (usage, index) {
        (Usage::Position, 0) => Port::new(File::Rasterizer, special::POSITION),
        (Usage::Fog, 0) => Port::new(File::Rasterizer, special::FOG).masked(used),
        (Usage::PointSize, 0) => Port::new(File::Rasterizer, special::POINT_SIZE).masked(used),
        (Usage::Colour, 0..COLOURS) => Port::new(File::VertexColour, index).masked(used),
        (Usage::TexCoord, 0..COORDINATES) => {
            // Its lanes may have no gaps.
            let last = (used | 1).ilog2() as usize;
            Port::new(File::Output, index).masked(first_lanes(last + 1))
        }
        _ => return None,
    })
}

fn pixel_input(varying: &Varying, limits: &Limits) -> Option<Port> {
    let is_model_3 = limits.is_model_3();
    match varying.system_value {
        Some(SystemValue::Position) if is_model_3 => {
            return Some(Port::new(File::Pixel, special::POSITION).masked(0b0011));
        }
        Some(SystemValue::IsFrontFace) if is_model_3 => {
            return Some(Port::new(File::Pixel, special::FACE));
        }
        Some(_) => return None,
        None => {}
    }
    let semantic @ Semantic(usage, index) = semantic_of(varying)?;
    let port = match (usage, index) {
        (Usage::PointSize | Usage::TessFactor | Usage::PositionT | Usage::Sample, _) => {
            return None;
        }
        (Usage::Position, 0) => return None,
        // `number_registers` chooses the number.
        _ if is_model_3 => Port::new(File::Input, 0).declared(semantic),
        (Usage::Colour, 0..COLOURS) => Port::new(File::Input, index),
        (Usage::TexCoord, 0..COORDINATES) => Port::new(File::Texture, index),
        _ => return None,
    };
    Some(port.masked(used_lanes(varying)))
}

fn pixel_output(varying: &Varying, limits: &Limits) -> Option<Port> {
    let is_model_1 = limits.version.major == 1;
    let targets = if is_model_1 { 1 } else { TARGETS };
    match varying.system_value? {
        SystemValue::Target if varying.index < targets => {
            Some(Port::new(File::Colour, varying.index))
        }
        SystemValue::Depth if !is_model_1 => {
            Some(Port::new(File::Depth, 0).masked(used_lanes(varying)))
        }
        _ => None,
    }
}

fn port(varying: &Varying, side: Side, place: usize, limits: &Limits) -> Option<Port> {
    let mut port = match (limits.version.stage, side) {
        (Stage::Vertex, Side::Input) => vertex_input(varying, place),
        (Stage::Vertex, _) => vertex_output(varying, limits),
        (_, Side::Input) => pixel_input(varying, limits),
        _ => pixel_output(varying, limits),
    }?;
    // DXIL gives a position an interpolation, which says nothing.
    let is_any = varying.system_value == Some(SystemValue::Position) || port.file == File::Pixel;
    if !is_any && !is_smooth(varying) {
        return None;
    }
    // Before model 3, colours are taken at the centroid without being asked.
    let is_stated = port.file == File::Texture || (port.file == File::Input && limits.is_model_3());
    port.is_centroid = is_stated && varying.interpolation == Interpolation::LinearCentroid;
    Some(port)
}

/// Numbers the registers of model 3. Elements share one only if there are too few.
fn number_registers(ports: &mut [Option<Port>], side: Side, limits: &Limits) -> Result<()> {
    let (file, most) = match side {
        Side::Input => (File::Input, MODEL_3_INPUTS),
        _ if ports.iter().flatten().any(Port::is_scalar) => (File::Output, MODEL_3_OUTPUTS + 1),
        _ => (File::Output, MODEL_3_OUTPUTS),
    };
    let mut ports: Vec<&mut Port> =
        ports.iter_mut().flatten().filter(|port| port.file == file).collect();
    let shares = ports.len() > most;
    let mut taken = Vec::<u8>::new();
    for port in &mut ports {
        let shared = taken.iter().position(|mask| shares && mask & port.mask == 0);
        let number = shared.unwrap_or(taken.len());
        taken.resize(taken.len().max(number + 1), 0);
        taken[number] |= port.mask;
        port.number = number as u32;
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
        let [mut inputs, mut outputs] = [Side::Input, Side::Output].map(|side| {
            let elements = interface.signature(side).iter().enumerate();
            elements.map(|(place, varying)| port(varying, side, place, limits)).collect::<Vec<_>>()
        });
        if limits.is_model_3() && limits.is_pixel() {
            if inputs.iter().flatten().count() > MODEL_3_INPUTS {
                for (port, varying) in inputs.iter_mut().zip(&interface.inputs) {
                    port.take_if(|_| varying.used == 0);
                }
            }
            number_registers(&mut inputs, Side::Input, limits)?;
        } else if limits.is_model_3() {
            number_registers(&mut outputs, Side::Output, limits)?;
        }
        Ok(Self { inputs, outputs })
    }
}

impl Emit<'_> {
    pub(super) fn port(&self, inst: &Inst) -> Result<Port> {
        let id = inst.varying();
        let profile = self.limits.profile;
        let varying = self.module.varying(id);
        let port = match id.side() {
            Side::Input => self.registers.varyings.inputs[id.index()],
            Side::Output => self.registers.varyings.outputs[id.index()],
            _ => None,
        };
        match port {
            Some(port) if port.number >= INPUT_REGISTERS => {
                bail!(Unsupported, "{profile} has only {INPUT_REGISTERS} input registers")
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
        let face = Vector::from(Term::new(self.register(File::Pixel, special::FACE), 0));
        let [yes, no] = [true, false].map(|holds| self.limits.truth(holds).into());
        let compare = |selector: &mut Selector<Opcode>| {
            selector.lanewise(Opcode::Cmp, Modifier::FLOAT, [face, yes, no])
        };
        self.selector.remembered(Some(Opcode::Cmp), face, compare)[0]
    }

    /// `vPos` is half a pixel less than the position, so a shader that subtracts that gets it as it
    /// is.
    pub(super) fn difference(&mut self, minuend: Value, a: Vector, b: Vector) -> Vector {
        if !self.limits.is_pixel() || !self.is_input(minuend, SystemValue::Position) {
            return self.apply(Opcode::Add, [a, b.negated()]);
        }
        let corner = self.register(File::Pixel, special::POSITION);
        let general = self.apply(Opcode::Add, [a, b.negated()]);
        Vector::from_fn(a.len(), |at| match self.function.lane(minuend, at).index() {
            lane @ 0..2 if b[at] == Term::float(0.5) => Term::new(corner, lane as u32),
            _ => general[at],
        })
    }

    pub(super) fn load(&mut self, inst: &Inst) -> Result<Vector> {
        let port = self.port(inst)?;
        let loaded = Vector::register(self.register(port.file, port.number), 0, inst.ty.lanes());
        Ok(match (port.file, port.number) {
            (File::Pixel, special::POSITION) => {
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
                let copy =
                    self.selector.result(instruction, 3, &[Source::whole(loaded.resized(3))]);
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
        let ports = self.registers.varyings.outputs.iter().flatten();
        let written =
            ports.filter(|it| it.file == File::Colour).fold(0_u32, |all, it| all | 1 << it.number);
        let demanded = match (self.limits.is_pixel(), self.limits.version.major) {
            (true, 2) => (written | 1).ilog2() + 1,
            (true, 3) => 1,
            _ => 0,
        };
        for number in (0..demanded).filter(|number| written >> number & 1 == 0) {
            // From Direct3D 10 on, a target without an output keeps its content.
            let is_undefined = self.module.properties.leaves_targets_undefined;
            let profile = self.limits.profile;
            ensure!(is_undefined, Unsupported, "{profile} cannot leave colour {number} unwritten");
            let home = self.register(File::Colour, number);
            self.move_out(home, Source::whole(Vector::splat(Term::float(0.0), 4)));
        }
        Ok(())
    }

    fn move_out(&mut self, home: Home, source: Source) {
        self.selector
            .push(Instruction::new(Opcode::Mov, Kind::Effect).to(home, ALL_LANES), &[source]);
    }

    /// Reshaping has left one store for each output, of all its lanes.
    pub(super) fn store(&mut self, inst: &Inst) -> Result<()> {
        let port = self.port(inst)?;
        let home = self.register(port.file, port.number);
        let is_pixel_one = self.limits.version.is_pixel_one();
        // The device limits these to 0..=1 itself.
        let is_limited = is_pixel_one
            || matches!(
                (port.file, port.number),
                (File::VertexColour, _) | (File::Rasterizer, special::FOG) | (File::Depth, _)
            );
        let stored = inst.as_store_varying().value;
        let value = if is_limited {
            self.inside(Op::Saturate, stored)
        } else {
            self.selector.vector(stored)
        };
        let mut terms: [Term; 4] =
            std::array::from_fn(|lane| value.get(lane).copied().unwrap_or_default());
        let mut mask = port.mask;
        if is_pixel_one {
            terms = terms.map(|term| {
                term.bits().map_or(term, |bits| Term::float(f32::from_bits(bits).clamp(0.0, 1.0)))
            });
        }
        if port.is_scalar() {
            terms = [value[0]; 4];
            mask = ALL_LANES;
        }
        if !self.limits.is_pixel() || self.limits.version.major != 2 {
            let kind = if is_pixel_one { Kind::Effect } else { Kind::Output };
            self.selector.copy(kind, home, mask, terms);
            return Ok(());
        }
        // In model 2, one plain `mov` writes each output.
        let source = match port.file {
            File::Depth => {
                Source::whole(Vector::splat(self.selector.gather(value, Modifier::empty())[0], 4))
            }
            _ => self.selector.whole(terms[..].into(), Modifier::FLOAT),
        };
        self.move_out(home, source);
        Ok(())
    }
}
