//! The listing of `fxc /dumpbin`.

mod code;
mod constants;

use crate::{ConstantTable, Program};
use dxshift_container::Reader;
use dxshift_interface::Result;

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{ let _ = std::fmt::Write::write_fmt($out, format_args!($($format)*)); }};
}
use put;

/// Prints the shader that `code` is at.
pub fn listing(code: Reader) -> Result<String> {
    let mut program = Program::default();
    program.decode(code)?;
    let mut text = String::with_capacity(512 + 32 * program.instructions.len());
    if let Some(table) = ConstantTable::find(code, &program) {
        constants::table(&mut text, &table)?;
    }
    code::program(&mut text, &program);
    Ok(text)
}
