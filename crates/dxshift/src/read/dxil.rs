//! Shader Model 6 input.

use super::Detail;
use crate::{Reflection, Result};
use dxshift_container::Container;
use dxshift_dxil::{Lifter, Program};
use dxshift_ir::Builder;

pub(super) fn lift(lifter: &mut Lifter, container: &Container, _detail: Detail, b: &mut Builder) -> Result<()> {
    lifter.lift(container, &Program::of(container)?, b)
}

pub(super) fn reflect(lifter: &mut Lifter, container: &Container, reflection: &mut Reflection) -> Result<()> {
    lifter.read_interface(container, &Program::of(container)?, &mut reflection.interface)
}
