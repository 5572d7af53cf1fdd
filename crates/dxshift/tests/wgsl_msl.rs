//! WGSL, MSL and naga modules as output. `cargo xtask shader-test --via wgsl` executes the WGSL.

mod common;

use common::text;
use dxshift::{ErrorKind, Format, Options, Remap, TexelFormat, Translator};
use proptest::prelude::*;

fn fixture(name: &str, extension: &str) -> Vec<u8> {
    common::fixtures(extension).into_iter().find(|(found, _)| found == name).unwrap().1
}

fn from_wgsl() -> Options {
    let mut options = Options::default();
    options.from = Some(Format::Wgsl);
    options
}

#[test]
fn a_stage_that_the_target_lacks_is_refused_by_name() {
    for format in [Format::Wgsl, Format::Msl] {
        let error = text(&fixture("patch", "dxbc"), format, &Options::default()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains("hull shader"),
            "{error}"
        );
    }
}

#[test]
fn metal_slots_follow_the_registers_unless_they_are_remapped() {
    let (input, mut options) = (fixture("lights", "d3dbc"), Options::default());
    let msl = text(&input, Format::Msl, &options).unwrap();
    assert!(
        ["booleans [[buffer(2)]]", "sky_texture [[texture(1)]]"]
            .iter()
            .all(|slot| msl.contains(slot)),
        "{msl}"
    );
    options.bindings.remap.push(Remap::new("t0".parse().unwrap(), 0, 1));
    let msl = text(&input, Format::Msl, &options).unwrap();
    assert!(
        msl.contains("albedo_texture [[texture(1)]]") && msl.contains("sky_texture [[texture(0)]]"),
        "{msl}"
    );
}

#[test]
fn a_module_comes_with_its_interface_and_the_hash_of_its_source() {
    let shaders = ["lights", "bones"].map(|name| {
        Translator::new().to_naga(&fixture(name, "d3dbc"), &Options::default()).unwrap()
    });
    assert_eq!(shaders[0].module.global_variables.len(), shaders[0].interface.resources.len());
    assert_ne!(shaders[0].source_hash, shaders[1].source_hash);
}

#[test]
fn placements_report_a_storage_format() {
    let source = "@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn main() { textureStore(image, vec2(0), vec4(1.0)); }";
    let output = dxshift::translate(source.as_bytes(), Format::Wgsl, &from_wgsl()).unwrap();
    assert_eq!(output.placements.descriptors[0].format, Some(TexelFormat::Rgba8Unorm));
}

/// The verdicts are those of section 15.2 of the WGSL specification.
#[test]
fn a_barrier_needs_control_flow_that_is_provably_uniform() {
    let rows = [
        ("if group.x > 0 { workgroupBarrier(); }", true),
        ("if thread > 0 { count = 1; } workgroupBarrier();", true),
        ("for (var i = 0u; i < thread; i++) { count = i; } workgroupBarrier();", true),
        ("if thread > 0 { workgroupBarrier(); }", false),
        ("if count > 0 { workgroupBarrier(); }", false),
        ("if thread > 0 { return; } workgroupBarrier();", false),
        ("for (var i = 0u; i < 4; i++) { workgroupBarrier(); if i == thread { break; } }", false),
        (
            "var n = 0u; for (var i = 0u; i < 4; i++) { if n > 0 { workgroupBarrier(); } n = thread; }",
            false,
        ),
    ];
    for (body, is_uniform) in rows {
        let source = format!(
            "var<workgroup> count: u32; @compute @workgroup_size(4)
            fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {{ {body} }}"
        );
        let refusal = text(source.as_bytes(), Format::Wgsl, &from_wgsl()).err();
        assert_eq!(
            refusal.map(|error| error.message().contains("barriers")),
            (!is_uniform).then_some(true),
            "{body}"
        );
    }
}

fn from_compute_hlsl() -> Options {
    let mut options = Options::default();
    options.from = Some(Format::Hlsl);
    options.profile = Some("cs_5_0".parse().unwrap());
    options
}

/// Reading the WGSL back puts the hiding of precise results under the rule for barriers too.
#[test]
fn a_precise_value_that_is_uniform_can_steer_a_barrier() {
    let source = "RWStructuredBuffer<float> data; float scale;
        [numthreads(64, 1, 1)] void main(uint thread : SV_GroupIndex) {
            precise float own = data[thread] * 3;
            data[thread] = own;
            precise float common = scale * scale;
            if (common > 2) {
                DeviceMemoryBarrierWithGroupSync();
                data[thread] = data[63 - thread];
            }
        }";
    let wgsl = text(source.as_bytes(), Format::Wgsl, &from_compute_hlsl()).unwrap();
    assert_eq!(wgsl.matches(" ^ ").count(), 2, "{wgsl}");
    let read_back = text(wgsl.as_bytes(), Format::Wgsl, &from_wgsl());
    assert!(read_back.is_ok(), "{read_back:?}: {wgsl}");
}

/// A shader that writes a texture, or with `+=` reads it too.
fn texture_shader(texel: &str, assignment: &str) -> String {
    format!(
        "RWTexture2D<{texel}> image;
        [numthreads(1, 1, 1)] void main(uint2 at : SV_DispatchThreadID) {{
            image[at] {assignment} at.x;
        }}"
    )
}

/// The verdicts are those of the WebGPU specification's table of formats.
#[test]
fn wgsl_names_the_feature_that_a_storage_format_needs() {
    let rows: [(&str, &str, &[&str]); 6] = [
        ("float", "+=", &[]),
        ("float2", "=", &[]),
        ("float4", "+=", &["texture-formats-tier2"]),
        ("unorm float", "=", &["texture-formats-tier1"]),
        ("unorm float", "+=", &["texture-formats-tier2"]),
        ("unorm float2", "=", &["texture-formats-tier1"]),
    ];
    for (texel, assignment, expected) in rows {
        let source = texture_shader(texel, assignment);
        let wgsl = text(source.as_bytes(), Format::Wgsl, &from_compute_hlsl()).unwrap();
        let comments = wgsl.lines().take_while(|line| line.starts_with("//"));
        let named: Vec<_> = comments.filter_map(|line| line.split('"').nth(1)).collect();
        assert_eq!(named, expected, "{source}");
    }
}

#[test]
fn only_wgsl_refuses_a_format_that_webgpu_cannot_read_and_write() {
    for texel in ["float2", "unorm float2", "snorm float", "snorm float4"] {
        let source = texture_shader(texel, "+=").into_bytes();
        let mut options = from_compute_hlsl();
        let error = text(&source, Format::Wgsl, &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert!(error.message().contains("--texel-format"), "{error}");
        text(&source, Format::Msl, &options).unwrap();
        Translator::new().to_naga(&source, &options).unwrap();
        options.bindings.formats.insert("u0".parse().unwrap(), TexelFormat::Rgba32Float);
        text(&source, Format::Wgsl, &options).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_files_give_wgsl_that_reads_back_or_an_error(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..3)) {
        let mut options = Options::default();
        options.ignore_checksum = true;
        for (name, mut input) in [common::fixtures("dxbc"), common::fixtures("d3dbc")].concat() {
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut input) = *byte);
            let _ = text(&input, Format::Msl, &options);
            if let Ok(wgsl) = text(&input, Format::Wgsl, &options) {
                prop_assert!(dxshift::naga::naga::front::wgsl::parse_str(&wgsl).is_ok(), "{name}: {wgsl}");
            }
        }
    }
}
