//! HLSL, and FXC's command line.

#![no_main]

use dxshift_fuzz::routes;

dxshift_fuzz::target!(text, routes::source);
