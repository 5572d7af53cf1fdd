//! Any container: its table, editing it, and its reflection parts.

#![no_main]

use dxshift::container::{PartGroup, Parts};
use dxshift_fuzz::routes;

dxshift_fuzz::target!(binary, |input| {
    let input = &routes::signed(input);
    let _ = dxshift::reflect(input, &Default::default());
    if let Ok(mut parts) = Parts::of(input) {
        parts.remove(PartGroup::Reflection.tags());
        assert_eq!(dxshift::checksum(&parts.to_bytes()), Some(dxshift::Checksum::Correct));
    }
});
