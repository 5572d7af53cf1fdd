//! DXBC assembly.

#![no_main]

use dxshift_fuzz::routes;

dxshift_fuzz::target!(text, routes::assembly);
