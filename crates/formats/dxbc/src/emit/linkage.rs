//! Class linkage. A call through an interface is a switch until it is encoded. Then each of its
//! cases becomes a function body, which shares the temporaries of its caller.

use super::resources::{PLACE, ROW};
use super::tokens::indexed;
use super::{Instruction, Phase, Program};
use crate::encode::{Argument, Encoder};
use crate::names::controls;
use crate::{File, Opcode, token};
use dxshift_ir::{Linkage, Linked};
use dxshift_registers::{Code, Fixed, Home, Kind};
use std::ops::Range;

/// One call through an interface. The ranges are of instructions.
struct Call {
    interface: usize,
    /// From the call to the end of its last case.
    whole: Range<usize>,
    /// The code for each class.
    bodies: Vec<Range<usize>>,
    first_body: u32,
    /// Its place in each of the interface's tables.
    site: u32,
    is_indexed: bool,
}

/// The calls of a function, in its order.
pub(super) struct Calls(Vec<Call>);

/// The row of an interface's tables that a call reads.
fn slot_of<'a>(code: &'a Code<Opcode>, call: &Instruction) -> Option<&'a Fixed> {
    let Home::Fixed(id) = code.sources(call)[0].home else { return None };
    Some(&code.fixed[id as usize])
}

/// Finds the cases of the switch at `start`, and gives the place after its end.
fn find_bodies(code: &Code<Opcode>, start: usize, bodies: &mut [Range<usize>]) -> usize {
    let mut depth = 0;
    let mut open: Option<usize> = None;
    for (position, instruction) in code.instructions.iter().enumerate().skip(start + 1) {
        match instruction.kind {
            Kind::Case | Kind::EndSwitch if depth == 0 => {
                if let Some(class) = open.take() {
                    bodies[class].end = position;
                }
                if instruction.kind == Kind::EndSwitch {
                    return position + 1;
                } else if instruction.opcode == Opcode::Case {
                    let class = code.sources(instruction)[0].lanes[0] as usize;
                    bodies[class].start = position + 1;
                    open = Some(class);
                }
            }
            Kind::Switch => depth += 1,
            Kind::EndSwitch => depth -= 1,
            _ => {}
        }
    }
    code.instructions.len()
}

impl Calls {
    pub fn of(linkage: &Linkage, phase: &Phase) -> Self {
        let code = &phase.code;
        let mut calls = Vec::new();
        let mut sites = vec![0; linkage.interfaces.len()];
        let mut first_body = 0;
        for (start, instruction) in code.instructions.iter().enumerate() {
            if instruction.opcode == Opcode::InterfaceCall
                && let Some(slot) = slot_of(code, instruction)
                && let Some(Linked::Tables(interface)) = linkage.roles[slot.indices[PLACE] as usize]
            {
                let classes = linkage.interfaces[interface].classes;
                let mut bodies = vec![0..0; classes as usize];
                let whole = start..find_bodies(code, start, &mut bodies);
                let is_indexed = slot.relative[ROW].is_some();
                calls.push(Call {
                    interface,
                    whole,
                    bodies,
                    first_body,
                    site: sites[interface],
                    is_indexed,
                });
                sites[interface] += 1;
                first_body += classes;
            }
        }
        Self(calls)
    }

    /// How many of the function's instructions are not encoded: the default of each call, and the
    /// end of its switch. A label stands for each case.
    pub fn left_out(&self) -> u32 {
        let within = |call: &Call| call.bodies.iter().map(|body| body.len() + 1).sum::<usize>();
        self.0.iter().map(|call| (call.whole.len() - 1).saturating_sub(within(call)) as u32).sum()
    }

    pub fn declare(&self, out: &mut Encoder, linkage: &Linkage) {
        for body in 0..self.0.last().map_or(0, |last| last.first_body + last.bodies.len() as u32) {
            out.declaration(Opcode::DclFunctionBody, 0, None, &[body]);
        }
        let mut calls_of = vec![Vec::new(); linkage.interfaces.len()];
        for call in &self.0 {
            calls_of[call.interface].push(call);
        }
        for (interface, calls) in linkage.interfaces.iter().zip(&calls_of) {
            for class in 0..interface.classes {
                let mut words = vec![interface.first_table + class, calls.len() as u32];
                words.extend(calls.iter().map(|call| call.first_body + class));
                out.declaration(Opcode::DclFunctionTable, 0, None, &words);
            }
        }
        for (interface, calls) in linkage.interfaces.iter().zip(&calls_of) {
            let counts = token::INTERFACE_LENGTH.put(interface.slots) | interface.classes;
            let mut words = vec![interface.first_slot, calls.len() as u32, counts];
            words.extend(interface.first_table..interface.first_table + interface.classes);
            let controls =
                if calls.iter().any(|call| call.is_indexed) { controls::DYNAMIC } else { 0 };
            out.declaration(Opcode::DclInterface, controls, None, &words);
        }
    }
}

impl Program<'_> {
    /// The operand for a resource that stands for something else.
    pub(super) fn linked_register(
        &self,
        linkage: &Linkage,
        role: Linked,
        file: File,
        fixed: &Fixed,
    ) -> Argument {
        let row = |argument, first| {
            indexed(argument, fixed.indices[ROW].wrapping_add(first), fixed.relative[ROW])
        };
        match role {
            Linked::Tables(interface) => {
                // The second index counts from the interface's first slot.
                row(
                    Argument::register(File::Interface, linkage.interfaces[interface].first_slot),
                    0,
                )
            }
            Linked::Instances(interface) => {
                row(Argument::new(File::This), linkage.interfaces[interface].first_slot)
            }
            Linked::AnyRegister => {
                let element = super::resources::ELEMENT;
                let register =
                    indexed(Argument::new(file), fixed.indices[element], fixed.relative[element]);
                if file == File::ConstantBuffer { row(register, 0) } else { register }
            }
        }
    }

    /// Encodes a function, and after it the bodies that it calls.
    pub(super) fn code_with_calls(&self, out: &mut Encoder, phase: &Phase, calls: &Calls) {
        self.stretch(out, phase, calls, 0..phase.code.instructions.len());
        for call in &calls.0 {
            for (body, number) in call.bodies.iter().zip(call.first_body..) {
                out.instruction(
                    Opcode::Label,
                    0,
                    &[Argument::register(File::FunctionBody, number)],
                );
                self.stretch(out, phase, calls, body.clone());
                let last = phase.code.instructions[body.clone()].last();
                if !last
                    .is_some_and(|last| last.kind == Kind::Break && last.opcode == Opcode::Break)
                {
                    out.instruction(Opcode::Ret, 0, &[]);
                }
            }
        }
    }

    fn stretch(&self, out: &mut Encoder, phase: &Phase, calls: &Calls, mut rest: Range<usize>) {
        let code = &phase.code;
        // The loops and switches that are open within the stretch.
        let mut depth = 0;
        while let Some(position) = rest.next() {
            let mut instruction = code.instructions[position];
            if let Ok(call) = calls.0.binary_search_by_key(&position, |call| call.whole.start)
                && let Some(slot) = slot_of(code, &instruction)
            {
                let call = &calls.0[call];
                let start = out.begin(Opcode::InterfaceCall, 0, &[]);
                out.words.push(call.site);
                out.operand(&self.register(slot));
                out.end(start);
                rest.start = call.whole.end;
                continue;
            }
            match instruction.kind {
                Kind::Loop | Kind::Switch => depth += 1,
                Kind::EndLoop | Kind::EndSwitch => depth -= 1,
                // What leaves the case leaves the body.
                Kind::Break if depth == 0 => {
                    instruction.kind = Kind::Return;
                    if instruction.opcode == Opcode::Break {
                        instruction.opcode = Opcode::Ret;
                    }
                }
                _ => {}
            }
            self.instruction(out, code, &instruction);
        }
    }
}
