//! Root signatures, as bytes and as text.

#![no_main]

use dxshift_fuzz::routes;

dxshift_fuzz::target!(text, |input| {
    if let Ok(signature) = dxshift::root_signature::read(&routes::signed(input), None) {
        routes::root_signature(&signature);
    }
});
