//! Direct3D 9 assembly. Only its seeds set it apart from `dxbc_assembly`.

#![no_main]

use dxshift_fuzz::routes;

dxshift_fuzz::target!(text, routes::assembly);
