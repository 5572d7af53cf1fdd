//! HLSL and GLSL output. `shader-test --via` executes it.

mod common;

use common::text;
use dxshift::{ErrorKind, Format, GlslVersion, Options, Parameter, ParameterSource};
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

#[test]
fn glsl_without_a_base_vertex_subtracts_the_parameter() {
    let source = b"float4 main(uint vertex : SV_VertexID, uint instance : SV_InstanceID)
        : SV_Position { return float4(vertex, instance, 0, 1); }";
    let mut options = Options::default();
    options.from = Some(Format::Hlsl);
    options.profile = Some("vs_5_0".parse().unwrap());
    let rows: [(GlslVersion, &[Parameter]); 5] = [
        (GlslVersion::V330, &[Parameter::FirstVertex]),
        (GlslVersion::V440, &[Parameter::FirstVertex]),
        (GlslVersion::Es320, &[Parameter::FirstVertex]),
        // `gl_BaseVertex` is 0 for `glDrawArrays`.
        (GlslVersion::V450, &[Parameter::FirstVertex]),
        (GlslVersion::Vulkan, &[]),
    ];
    for (version, expected) in rows {
        options.glsl = version;
        let output = dxshift::translate(source, Format::Glsl, &options).unwrap();
        let supplied: Vec<_> = output.supplied.iter().map(|it| it.parameter).collect();
        assert_eq!(supplied, expected, "{version}");
        let glsl = String::from_utf8(output.bytes).unwrap();
        let has_base = matches!(version, GlslVersion::V450 | GlslVersion::Vulkan);
        assert_eq!(glsl.contains("gl_BaseVertex"), has_base, "{glsl}");
    }

    options.glsl = GlslVersion::V330;
    options.bindings.parameters.insert(Parameter::FirstVertex, ParameterSource::Literal(vec![5.0]));
    let glsl = text(source, Format::Glsl, &options).unwrap();
    assert!(glsl.contains("uint(gl_VertexID) - 5u"), "{glsl}");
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
