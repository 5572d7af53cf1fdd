//! The search for shaders inside any file.

#![no_main]

use dxshift::{Format, Scanner};

dxshift_fuzz::target!(binary, |input| {
    for found in Scanner::new().scan(input).flatten() {
        assert_eq!(Format::detect(&found.bytes), Some(found.format));
    }
});
