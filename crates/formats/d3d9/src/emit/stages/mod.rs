//! `ps_1_1` to `ps_1_4`, whose few instructions come in a fixed order and have fixed registers.
//!
//! The code is selected as for `ps_2_0`. What it has beyond these profiles is then rewritten or
//! refused.

mod allocate;
mod forms;
mod order;

use super::constants::Constants;
use super::limits::Limits;
use super::{Instruction, ports, swizzles};
use crate::Opcode;
use dxshift_interface::{Result, ensure};
use dxshift_registers::{Code, Kind, Modifier};

/// Far more instructions than can fit. It keeps the searches below short.
const LONGEST: usize = 128;
/// In an instruction's controls: the power of two by which the result is scaled.
pub(super) const SCALE_SHIFT: u32 = 24;
/// In a source's [`Modifier`], above the bits that it names: the code of a modifier of these
/// profiles.
pub(super) const MODIFIER_SHIFT: u32 = 4;

fn special(modifier: crate::Modifier) -> Modifier {
    Modifier::from_bits_retain((modifier as u8) << MODIFIER_SHIFT)
}

fn is_stage(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Tex | Opcode::TexCoord | Opcode::TexKill)
}

/// Turns simplified code into allocated code.
pub(super) fn finish(
    code: &mut Code<Opcode>,
    limits: &Limits,
    constants: &mut Constants,
) -> Result<()> {
    code.instructions.retain(|instruction| instruction.kind != Kind::Removed);
    let count = code.instructions.len();
    let profile = limits.profile;
    ensure!(
        count <= LONGEST,
        Unsupported,
        "the shader takes {count} instructions; {profile} has {} slots for arithmetic",
        order::SLOTS
    );
    forms::fold(code, limits);
    forms::rewrite(code, limits)?;
    swizzles::settle(code, limits);
    forms::limit_literals(code, limits)?;
    ports::settle(code, limits, constants)?;
    order::arrange(code, limits)?;
    allocate::run(code, limits)?;
    order::pair(code, limits)
}
