//! The signatures of Direct3D 9 bytecode, with vkd3d's numbering.

use crate::signature::{Element, Signatures};
use dxshift::{Interface, Side, Stage, SystemValue};
use dxshift_d3d9::{File, Opcode, Operand, Program, Semantic, Usage, Version};

/// The semantic and the number of a register that needs no declaration.
fn implied(version: Version, register: Operand) -> Option<(&'static str, u32, u32)> {
    let number = u32::from(register.number);
    Some(match (version.stage, register.file) {
        (Stage::Vertex, File::Input) => {
            let Semantic(usage, index) = Semantic::of_vertex_input(number);
            (usage.name(), index, number)
        }
        (_, File::Input | File::VertexColour) => ("COLOR", number, 8 + number),
        (_, File::Texture | File::Output) => ("TEXCOORD", number, number),
        (_, File::Rasterizer) => {
            (*["POSITION", "FOG", "PSIZE"].get(number as usize)?, 0, 10 + number)
        }
        (_, File::Colour) => ("COLOR", number, number),
        (_, File::Depth) => ("DEPTH", 0, 0),
        (_, File::Pixel) => (*["VPOS", "VFACE"].get(number as usize)?, 0, number),
        _ => return None,
    })
}

struct Collector {
    version: Version,
    signatures: Signatures,
    /// The register of each element.
    registers: [Vec<(File, u16)>; 2],
}

fn side_of(file: File) -> Side {
    if matches!(file, File::Input | File::Texture | File::Pixel) {
        Side::Input
    } else {
        Side::Output
    }
}

impl Collector {
    fn add(&mut self, register: Operand, (semantic, index, number): (&str, u32, u32), mask: u8) {
        let side = side_of(register.file);
        let mut element = Element::plain(semantic, index, number, mask);
        let value = match (self.version.stage, side, semantic) {
            (Stage::Vertex, Side::Output, "POSITION") | (_, _, "VPOS") => {
                Some(SystemValue::Position)
            }
            (_, _, "VFACE") => Some(SystemValue::IsFrontFace),
            (Stage::Pixel, Side::Output, "COLOR") => Some(SystemValue::Target),
            (Stage::Pixel, Side::Output, _) => Some(SystemValue::Depth),
            _ => None,
        };
        element.system_value = value.map_or(0, |it| it as u32);
        element.varying.used = 0;
        self.signatures[side].push(element);
        self.registers[side as usize].push((register.file, register.number));
    }

    fn declare(&mut self, register: Operand, word: u32) {
        let has_semantic = match register.file {
            File::Input => self.version.stage == Stage::Vertex || self.version.major == 3,
            file => file == File::Output,
        };
        let stated = if has_semantic { Semantic::from_word(word) } else { None };
        let stated = stated
            .map(|Semantic(usage, index)| (Usage::name(usage), index, register.number.into()));
        if let Some(semantic) = stated.or_else(|| implied(self.version, register)) {
            let is_scalar = semantic.0 == "VFACE";
            self.add(register, semantic, if is_scalar { 1 } else { register.mask() });
        }
    }

    fn note(&mut self, register: Operand, mut lanes: u8) {
        let Some(semantic) = implied(self.version, register) else { return };
        let side = side_of(register.file);
        // These have one lane, whatever the mask says.
        if matches!(semantic.0, "FOG" | "DEPTH" | "VFACE")
            || (semantic.0, side) == ("PSIZE", Side::Output)
        {
            lanes = 1;
        }
        let is_declared = match (self.version.stage, side) {
            (Stage::Pixel, Side::Output) => false,
            (_, Side::Input) => self.version.major > 1,
            _ => self.version.major == 3,
        };
        let has_own_lanes = is_declared
            && (self.version.major == 3 || self.version.stage == Stage::Vertex)
            && register.file != File::Pixel;
        let key = (register.file, register.number);
        if !is_declared && !self.registers[side as usize].contains(&key) {
            self.add(register, semantic, 0);
        }
        for (element, _) in self.signatures[side]
            .iter_mut()
            .zip(&self.registers[side as usize])
            .filter(|it| *it.1 == key)
        {
            if !has_own_lanes {
                element.varying.mask |= lanes;
            }
            element.varying.used |= lanes;
        }
    }
}

pub fn signatures(program: &Program) -> Signatures {
    let version = program.version;
    let mut collector =
        Collector { version, signatures: Signatures::default(), registers: Default::default() };
    for instruction in &program.instructions {
        let opcode = instruction.opcode;
        let destination = instruction.destination;
        if opcode == Opcode::Dcl {
            collector.declare(destination, instruction.words()[0]);
        }
        if opcode.is_declaration() {
            continue;
        }
        // The `t` registers of `ps_1_1` to `ps_1_3` hold coordinates only until their stage has
        // run.
        let is_stage = opcode.slots(version).1 > 0 || opcode == Opcode::TexKill;
        let is_temporary = |it: &Operand| it.file == File::Texture && version.has_texture_stages();
        if (opcode.has_destination() || opcode == Opcode::TexKill)
            && (is_stage || !is_temporary(&destination))
        {
            collector.note(destination, destination.mask());
        }
        for source in
            instruction.sources[..opcode.sources(version)].iter().filter(|it| !is_temporary(it))
        {
            collector.note(
                *source,
                (0..4).fold(0, |lanes, position| lanes | 1 << source.lane(position)),
            );
        }
    }
    // Its colour is whatever `r0` holds at the end.
    if version.is_pixel_one() {
        collector.note(Operand { file: File::Colour, ..Operand::default() }, 15);
    }
    // A gap in a mask is closed, unless another element may be there.
    for (elements, registers) in collector.signatures.0.iter_mut().zip(&collector.registers) {
        for (element, register) in elements.iter_mut().zip(registers) {
            let is_alone = registers.iter().filter(|&other| other == register).count() == 1;
            if is_alone && element.varying.mask != 0 {
                element.varying.mask = element.varying.span();
            }
            element.varying.used &= element.varying.mask;
        }
    }
    collector.signatures
}

/// A vertex shader before model 3 always gives a diffuse colour.
pub fn add_colour(signatures: &mut Signatures, interface: &Interface) {
    if interface.stage != Stage::Vertex || interface.model.major >= 3 {
        return;
    }
    let outputs = &mut signatures[Side::Output];
    match outputs.iter_mut().find(|it| it.varying.has_semantic("COLOR", 0)) {
        Some(colour) => {
            colour.varying.mask = 15;
            colour.varying.used = 15;
        }
        None => outputs.push(Element::plain("COLOR", 0, 8, 15)),
    }
}
