//! DXIL output through the public API. `cargo xtask conformance` validates and runs it.

mod common;

use dxshift::{Checksum, ErrorKind, Format, Model, Options};

#[test]
fn output_is_signed_and_keeps_the_stage_and_registers() {
    let options = Options::default();
    for (name, input) in common::fixtures("dxbc") {
        let output = dxshift::translate(&input, Format::Dxil, &options).unwrap();
        let [before, after] =
            [&input, &output.bytes].map(|bytes| dxshift::reflect(bytes, &options).unwrap());
        assert_eq!(after.checksum, Some(Checksum::Correct), "{name}");
        assert_eq!(after.interface.stage, before.interface.stage, "{name}");
        for resource in &after.interface.resources {
            assert!(
                before.interface.resources.iter().any(|it| it.register == resource.register),
                "{name}"
            );
        }
    }
}

#[test]
fn a_model_outside_the_range_is_refused() {
    let mut options = Options::default();
    options.model = Some(Model::new(5, 1));
    let error = dxshift::translate(include_bytes!("../examples/tint.dxbc"), Format::Dxil, &options)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options);
}
