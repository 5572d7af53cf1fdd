//! Compiled effects and texture shaders.

#![no_main]

use dxshift::Format;
use dxshift_fuzz::routes;

dxshift_fuzz::target!(binary, |input| {
    routes::bytecode_in(input, &[Format::Effect, Format::TextureShader]);
    routes::effect(&routes::signed(input));
});
