//! HLSL that is an effect.

#![no_main]

use dxshift_fuzz::routes;

dxshift_fuzz::target!(text, |input| {
    if input.starts_with(b"// -T fx_") {
        routes::source(input);
    }
});
