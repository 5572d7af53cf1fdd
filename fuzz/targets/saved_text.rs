//! Bytecode that was saved as a C array or as hex text.

#![no_main]

use dxshift_fuzz::routes;

dxshift_fuzz::target!(text, |input| {
    if let Ok(bytecode) = dxshift::bytecode(input, None) {
        routes::bytecode(&bytecode);
    }
});
