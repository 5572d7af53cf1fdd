//! DXBC, with its signatures and reflection.

#![no_main]

use dxshift::Format;
use dxshift_fuzz::routes;

dxshift_fuzz::target!(binary, |input| routes::bytecode_in(input, &[Format::Dxbc]));
