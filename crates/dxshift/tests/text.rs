//! HLSL and GLSL output. `shader-test --via` executes it.

mod common;

use common::text;
use dxshift::{ErrorKind, Format, GlslVersion, Options};
use proptest::prelude::*;

#[test]
fn hlsl_reads_like_its_source() {
    let hlsl =
        text(include_bytes!("../examples/tint.dxbc"), Format::Hlsl, &Options::default()).unwrap();
    assert!(hlsl.starts_with("// -T ps_5_0 -E main\n"), "{hlsl}");
    for part in [
        "float cutoff : packoffset(c0.w);",
        "albedo : register(t0);",
        "float4(v0.xyz * tint, v0.w)",
    ] {
        assert!(hlsl.contains(part), "{hlsl}");
    }
}

#[test]
fn a_version_refuses_what_it_lacks() {
    let (_, compute) =
        common::fixtures("dxbc").into_iter().find(|(name, _)| name == "histogram").unwrap();
    let mut options = Options::default();
    assert!(text(&compute, Format::Glsl, &options).unwrap().starts_with("#version 450\n"));
    options.glsl = GlslVersion::Es300;
    let error = text(&compute, Format::Glsl, &options).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unsupported && error.message().contains("compute shader"),
        "{error}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_files_give_plain_text_or_an_error(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let mut options = Options::default();
        options.ignore_checksum = true;
        for (_, mut input) in common::fixtures("dxbc") {
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut input) = *byte);
            for source in [Format::Hlsl, Format::Glsl].into_iter().filter_map(|to| text(&input, to, &options).ok()) {
                prop_assert!(source.is_ascii() && source.matches('{').count() == source.matches('}').count(), "{source}");
            }
        }
    }
}
