//! Direct3D 9 bytecode, with its constant table and preshader.

#![no_main]

use dxshift::Format;
use dxshift_fuzz::routes;

dxshift_fuzz::target!(binary, |input| routes::bytecode_in(input, &[Format::D3dbc]));
