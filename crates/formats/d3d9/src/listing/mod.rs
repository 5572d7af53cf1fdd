//! The listing of `fxc /dumpbin`.

mod code;
pub(crate) mod constants;

pub use code::general;
pub(crate) use code::register;

use crate::expression::Preshader;
use crate::{ConstantTable, Program};
use dxshift_container::Reader;
use dxshift_interface::Result;

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt($out, format_args!($($format)*));
    }};
}
pub(crate) use put;

/// Prints the shader that `code` is at.
pub fn listing(code: Reader) -> Result<String> {
    listing_with_starts(code, &mut Vec::new())
}

/// The same. `starts` gets each instruction's offset in the file and in the text.
pub fn listing_with_starts(code: Reader, starts: &mut Vec<(u32, usize)>) -> Result<String> {
    let mut program = Program::default();
    program.decode(code)?;
    let mut text = String::with_capacity(512 + 32 * program.instructions.len());
    if let Some((preshader, table)) = Preshader::decode(code, &program)? {
        text += &preshader.listing(table)?;
    }
    if let Some(table) = ConstantTable::find(code, &program) {
        constants::table(&mut text, &table)?;
    }
    code::program(&mut text, &program, starts);
    Ok(text)
}
