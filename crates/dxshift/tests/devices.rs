//! Output that validators and lavapipe accept either way, and that a real driver or runtime takes
//! only in one form.

mod common;

use common::{in_tests, stated_command};
use dxshift::spirv::{Requirements, Vulkan};
use dxshift::{
    Feature, Format, GlslVersion, MinPrecision, Model, Options, Output, Parameter, Register, Remap,
    Side,
};
use dxshift::{SuppliedIn, TexelFormat};

fn case(name: &str) -> Vec<u8> {
    std::fs::read(in_tests(name))
        .or_else(|_| std::fs::read(in_tests(&format!("cases/{name}"))))
        .unwrap()
}

fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn output(name: &str, to: Format, options: &Options) -> Output {
    dxshift::translate(&case(name), to, options).unwrap()
}

fn text(name: &str, to: Format) -> String {
    common::text(&case(name), to, &Options::default()).unwrap()
}

fn refusal(name: &str, to: Format, options: &Options) -> String {
    dxshift::translate(&case(name), to, options).unwrap_err().message().into()
}

fn register(name: &str) -> Register {
    name.parse().unwrap()
}

fn features(name: &str, options: &Options) -> Vec<String> {
    Requirements::of(&output(name, Format::Spirv, options).bytes).device_features
}

#[test]
fn views_of_one_binding_are_aliased() {
    assert_eq!(text("aliased-views.dxil", Format::Spirv).matches(" Aliased").count(), 2);
    assert!(!text("golden/buffers.dxbc", Format::Spirv).contains("Aliased"));
}

#[test]
fn a_conservative_depth_gets_a_centroid_position() {
    assert!(
        text("conservative-depth.asm", Format::Dxbc)
            .contains("noperspective centroid v0.z, position")
    );
    assert!(text("conservative-depth.asm", Format::Hlsl).contains("centroid"));
}

#[test]
fn a_compute_shader_of_model_4_has_no_flag_for_buffers() {
    let source = case("cs-4-0-flag.hlsl");
    let listing = common::text(&source, Format::Dxbc, &stated_command(&source).options).unwrap();
    assert!(
        listing.contains("cs_4_0") && !listing.to_lowercase().contains("structuredbuffers"),
        "{listing}"
    );
}

#[test]
fn rare_semantics_of_direct3d_9_stay_within_16_locations() {
    let locations = |to, options: &Options| {
        let varyings = output("d3d9-high-locations.d3dbc", to, options).placements.varyings;
        varyings
            .iter()
            .filter(|it| it.side == Side::Output)
            .map(|it| it.location)
            .collect::<std::collections::BTreeSet<_>>()
    };
    for to in [Format::Spirv, Format::Wgsl, Format::Glsl] {
        let found = locations(to, &Options::default());
        assert!(found.len() == 15 && found.last() == Some(&15), "{to}: {found:?}");
    }
    assert_eq!(
        locations(Format::Spirv, &with(|it| it.d3d9.wide_locations = true)).last(),
        Some(&29)
    );
}

#[test]
fn a_loop_that_direct3d_9_would_cut_short_is_refused() {
    assert!(
        refusal("d3d9-loop-255.dxbc", Format::D3dbc, &Options::default())
            .contains("--bounded-loops")
    );
    output("d3d9-loop-255.dxbc", Format::D3dbc, &with(|it| it.bounded_loops = true));
    assert!(text("golden/loops.dxbc", Format::D3dbc).contains("rep"));
}

#[test]
fn an_indexed_constant_buffer_has_its_declared_size() {
    assert!(text("indexed-cbuffer.dxbc", Format::Wgsl).contains("array<vec4<f32>, 12>"));
    assert!(text("indexed-cbuffer.dxbc", Format::Msl).contains("[12]"));
    let whole = with(|it| it.naga_output.declared_buffer_sizes = false);
    assert!(
        common::text(&case("indexed-cbuffer.dxbc"), Format::Wgsl, &whole)
            .unwrap()
            .contains(", 4096>")
    );
}

#[test]
fn integers_of_minimum_precision_do_not_become_native() {
    let written = output("min16int-becomes-native.dxil", Format::Dxil, &Options::default()).bytes;
    let interface = dxshift::reflect(&written, &Options::default()).unwrap().interface;
    assert!(
        interface.model == Model::new(6, 0) && !interface.features.contains(Feature::Native16Bit)
    );
    assert_eq!(interface.outputs[1].min_precision, Some(MinPrecision::Float16));
    assert!(
        text("min16int-becomes-native.dxil", Format::Hlsl)
            .starts_with("// -T vs_6_0 -E main -HV 2018\n")
    );
    assert!(text("min16int-becomes-native.dxil", Format::Dxbc).contains("min16f"));
}

#[test]
fn the_device_features_are_listed() {
    assert!(features("narrower-input.dxbc", &Options::default()).contains(&"maintenance4".into()));
    let ordered = features("rov-early-return.dxbc", &Options::default());
    for feature in [
        "fragmentShaderPixelInterlock",
        "fragmentStoresAndAtomics",
        "robustImageAccess2",
        "nullDescriptor",
    ] {
        assert!(ordered.contains(&feature.into()), "{ordered:?}");
    }
    assert_eq!(features("golden/floats.dxbc", &with(|it| it.spirv.vulkan = Vulkan::V1_0)), [""; 0]);
}

#[test]
fn a_wave_size_needs_subgroup_size_control() {
    let requirements = |name: &str, vulkan| {
        let options = with(|it| it.spirv.vulkan = vulkan);
        let interface = dxshift::reflect(&case(name), &options).unwrap().interface;
        Requirements::of_shader(&output(name, Format::Spirv, &options).bytes, &interface)
    };
    let feature = String::from("subgroupSizeControl");
    let extension = String::from("VK_EXT_subgroup_size_control");

    let core = requirements("wave-size-range.dxil", Vulkan::V1_3);
    assert!(core.device_features.contains(&feature));
    assert!(!core.device_extensions.contains(&extension));
    let earlier = requirements("wave-size-range.dxil", Vulkan::V1_2);
    assert!(earlier.device_features.contains(&feature));
    assert!(earlier.device_extensions.contains(&extension));
    assert!(!requirements("wave-loop.dxil", Vulkan::V1_3).device_features.contains(&feature));
}

#[test]
fn inner_coverage_needs_its_property() {
    let options = with(|it| {
        it.from = Some(Format::Hlsl);
        it.profile = Some("ps_5_0".parse().unwrap());
    });
    let source = b"uint main(uint inner : SV_InnerCoverage) : SV_Target { return inner; }";
    let output = dxshift::translate(source, Format::Spirv, &options).unwrap();
    let features = Requirements::of(&output.bytes).device_features;
    assert!(features.contains(&"fullyCoveredFragmentShaderInputVariable".into()));
}

#[test]
fn an_interlock_ends_once_and_outside_all_branches() {
    let listing = text("rov-early-return.dxbc", Format::Spirv);
    let main = listing.rsplit(" OpFunction ").next().unwrap();
    assert_eq!(listing.matches("OpEndInvocationInterlockEXT").count(), 1);
    assert!(
        main.contains("OpBeginInvocation")
            && main.contains("OpEndInvocation")
            && !main.contains("Branch"),
        "{main}"
    );
}

#[test]
fn a_default_format_has_the_declared_lanes() {
    let formats = |name: &str, to, options: &Options| -> Vec<_> {
        output(name, to, options).placements.descriptors.iter().filter_map(|it| it.format).collect()
    };
    for options in [Options::default(), with(|it| it.strip_names = true)] {
        assert_eq!(
            formats("typed-buffer-reader.dxbc", Format::Wgsl, &options),
            [TexelFormat::R32Uint]
        );
        assert_eq!(
            formats("typed-buffer-scalar.dxbc", Format::Msl, &options),
            [TexelFormat::R32Uint; 2]
        );
    }
    let dxil =
        output("golden/writable-textures.dxbc", Format::Dxil, &with(|it| it.strip_names = false))
            .bytes;
    let placements =
        dxshift::translate(&dxil, Format::Wgsl, &Options::default()).unwrap().placements;
    let through_dxil: Vec<_> = placements.descriptors.iter().filter_map(|it| it.format).collect();
    assert_eq!(through_dxil, [TexelFormat::Rg32Float, TexelFormat::Rgba32Float]);

    let stripped =
        output("typed-buffer-scalar.dxbc", Format::Dxbc, &with(|it| it.strip_names = true)).bytes;
    let error = dxshift::translate(&stripped, Format::Wgsl, &Options::default()).unwrap_err();
    assert!(error.message().contains("--texel-format"), "{error}");
    for to in [Format::Spirv, Format::Glsl] {
        assert_eq!(formats("uav-scalar-format.dxbc", to, &Options::default()), []);
    }
}

#[test]
fn a_view_in_the_slot_of_a_target_takes_model_5_1() {
    assert!(text("uav-in-target-slot.dxbc", Format::Dxbc).contains("ps_5_1"));
    let older = with(|it| it.profile = "ps_5_0".parse().ok());
    assert!(refusal("uav-in-target-slot.dxbc", Format::Dxbc, &older).contains("render target"));
}

#[test]
fn wave_code_asks_for_reconvergence() {
    let asks = |options: &Options| {
        features("wave-loop.dxil", options).contains(&"shaderMaximalReconvergence".into())
    };
    assert!(text("wave-loop.dxil", Format::Spirv).contains("MaximallyReconvergesKHR"));
    assert!(
        !asks(&with(|it| it.spirv.vulkan = Vulkan::V1_2))
            && !asks(&with(|it| it.reconvergence = Some(false)))
    );
    assert!(asks(&with(|it| (it.spirv.vulkan, it.reconvergence) = (Vulkan::V1_1, Some(true)))));
    let glsl = common::text(
        &case("wave-loop.dxil"),
        Format::Glsl,
        &with(|it| it.glsl = GlslVersion::Vulkan),
    )
    .unwrap();
    assert!(glsl.contains("void main() [[maximally_reconverges]]"), "{glsl}");
}

#[test]
fn a_range_of_wave_sizes_stays_one() {
    assert!(text("wave-size-range.dxil", Format::Hlsl).contains("[WaveSize(16, 64)]"));
    let written = output("wave-size-range.dxil", Format::Dxil, &Options::default()).bytes;
    let range = dxshift::reflect(&written, &Options::default())
        .unwrap()
        .interface
        .execution
        .wave_size_range
        .unwrap();
    assert_eq!((range.least, range.most, range.preferred), (16, 64, None));
}

#[test]
fn registers_move_in_direct3d_output() {
    let source =
        b"@group(1) @binding(0) var<uniform> c: vec4f; @fragment fn main() -> @location(0) vec4f { return c; }";
    let mut options = with(|it| it.from = Some(Format::Wgsl));
    options.bindings.remap.push(Remap::new(register("b0,space1"), 0, 1));
    for (to, model) in [(Format::Dxbc, Model::new(4, 0)), (Format::Dxil, Model::new(6, 0))] {
        let written = dxshift::translate(source, to, &options).unwrap().bytes;
        let interface = dxshift::reflect(&written, &Options::default()).unwrap().interface;
        assert_eq!((interface.resources[0].register, interface.model), (register("b1"), model));
    }
    let clash = with(|it| it.bindings.remap.push(Remap::new(register("t1"), 0, 0)));
    assert!(refusal("golden/texel-loads.dxbc", Format::Dxbc, &clash).contains("overlap"));
}

#[test]
fn the_vertex_index_needs_no_late_model() {
    let source = b"@group(0) @binding(0) var<uniform> c: vec4f;
        @vertex fn main(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f { return c * f32(i); }";
    let translate = |to, model| {
        let options = with(|it| (it.from, it.model) = (Some(Format::Wgsl), model));
        let output = dxshift::translate(source, to, &options).unwrap();
        let supplied: Vec<_> = output.supplied.iter().map(|it| (it.parameter, it.place)).collect();
        (dxshift::reflect(&output.bytes, &Options::default()).unwrap().interface.model, supplied)
    };
    let in_buffer = |name| {
        vec![(Parameter::FirstVertex, SuppliedIn::Buffer { register: register(name), offset: 0 })]
    };
    assert_eq!(translate(Format::Dxil, None), (Model::new(6, 0), in_buffer("b1,space1")));
    assert_eq!(translate(Format::Dxbc, None), (Model::new(4, 1), in_buffer("b13")));
    assert_eq!(translate(Format::Dxil, Some(Model::new(6, 8))), (Model::new(6, 8), vec![]));
}

#[test]
fn a_texture_of_one_sample_is_not_multisampled() {
    assert!(text("one-sample.dxbc", Format::Spirv).contains("2D 0 0 0 1"));
    assert!(text("one-sample.dxbc", Format::Wgsl).contains("texture_2d<f32>"));
    assert!(text("one-sample.dxbc", Format::Hlsl).contains("Texture2DMS"));
}

#[test]
fn the_streams_of_a_geometry_shader_count_together_in_dxil() {
    assert!(
        refusal("two-streams.dxbc", Format::Dxil, &Options::default()).contains("2048 numbers")
    );
    assert!(text("two-streams.dxbc", Format::Hlsl).contains("[maxvertexcount(32)]"));
}

#[test]
fn opengl_is_told_what_it_cannot_know() {
    assert!(refusal("golden/domain.dxbc", Format::Glsl, &Options::default()).contains("--link"));
    assert!(
        refusal("unbounded-array.dxbc", Format::Glsl, &Options::default())
            .contains("--array-length")
    );
    let stated = with(|it| it.array_lengths.extend([(register("t0"), 20)]));
    assert_eq!(
        output("unbounded-array.dxbc", Format::Glsl, &stated).placements.descriptors[0].count,
        Some(20)
    );

    let supplied = |name| output(name, Format::Glsl, &Options::default()).supplied;
    assert_eq!(supplied("golden/sampling.dxbc")[0].parameter, Parameter::UnboundTextures);
    assert_eq!(supplied("golden/shadows.dxbc"), []);
}

#[test]
fn a_member_after_a_struct_goes_by_its_last_number() {
    let source = case("min16-after-struct.hlsl");
    let layout = |input: &[u8], options: &Options| {
        let layout = dxshift::reflect(input, options).unwrap().interface.resources[0]
            .layout
            .clone()
            .unwrap();
        layout.members.iter().map(|member| member.offset).collect::<Vec<_>>()
    };
    assert_eq!(
        layout(&source, &stated_command(&source).options),
        layout(&case("min16-after-struct.dxbc"), &Options::default())
    );
}

#[test]
fn a_huge_value_meets_a_limit_at_once() {
    let source = b"struct S { a: array<vec4f, 10000000> }
        @group(0) @binding(0) var<storage, read_write> a: S;
        @group(0) @binding(1) var<storage, read_write> b: S;
        @compute @workgroup_size(1) fn main() { let old = a; a = b; b = old; }";
    let error = dxshift::translate(source, Format::Spirv, &with(|it| it.from = Some(Format::Wgsl)))
        .unwrap_err();
    assert!(
        error.kind() == dxshift::ErrorKind::Limit && error.message().contains("10000000"),
        "{error}"
    );
}
