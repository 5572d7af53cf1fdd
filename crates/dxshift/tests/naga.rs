//! Input through naga.

use dxshift::naga::{BindTarget, SamplerHeap};
use dxshift::{ErrorKind, Format, Options};
use proptest::prelude::*;

const MEMORY: &str = include_str!("../../../tests/wgsl/memory.wgsl");

fn wgsl(entry: Option<&str>) -> Options {
    let mut options = Options::default();
    (options.from, options.entry) = (Some(Format::Wgsl), entry.map(Into::into));
    options
}

#[test]
fn entry_points_are_listed_and_must_be_chosen() {
    let listed = dxshift::reflect(MEMORY.as_bytes(), &wgsl(None)).unwrap().entry_points;
    let names: Vec<_> = listed.iter().map(|entry| entry.name.as_str()).collect();
    assert_eq!(names, ["variables", "workgroup_memory", "control_flow"]);
    for entry in [None, Some("main")] {
        let error = dxshift::translate(MEMORY.as_bytes(), Format::Spirv, &wgsl(entry)).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Options && error.message().contains("control_flow"),
            "{error}"
        );
    }
}

#[test]
fn a_pipeline_chooses_the_registers() {
    let source =
        "@group(1) @binding(0) var image: texture_2d<f32>; @group(1) @binding(1) var how: sampler;
        @group(1) @binding(2) var<storage> places: array<vec2f>;
        @vertex fn main(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {
            return textureSampleLevel(image, how, places[at], 0);
        }";
    let (mut options, register) = (wgsl(None), |text: &str| text.parse().unwrap());
    let registers = |options: &Options| -> Vec<String> {
        let resources = dxshift::reflect(source.as_bytes(), options).unwrap().interface.resources;
        resources.iter().map(|resource| resource.register.to_string()).collect()
    };
    assert_eq!(registers(&options), ["t0,space1", "s1,space1", "t2,space1"]);
    options
        .naga
        .binding_map
        .insert((1, 2), BindTarget { register: 7, dynamic_offset: Some(5), ..Default::default() });
    options.naga.dynamic_offsets.insert(1, register("b3"));
    options.naga.special_constants = Some(register("b4"));
    let index_buffers = [(1, register("t9"))].into();
    options.naga.sampler_heap = Some(SamplerHeap {
        standard: register("s0"),
        comparison: register("s0,space1"),
        index_buffers,
    });
    assert_eq!(registers(&options), ["t0,space1", "s0", "t9", "t7", "b4", "b3"]);
}

/// The register of the special constants in `vs_5_0`, beside uniform buffers at these bindings.
fn special_constants(bindings: &[u32], more: &str) -> dxshift::Result<String> {
    let declare = |at| format!("@group(0) @binding({at}) var<uniform> buffer{at}: vec4f;");
    let buffers: String = bindings.iter().map(declare).collect();
    let source = format!(
        "{buffers} {more}
        @vertex fn main(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {{
            return vec4f(f32(at));
        }}"
    );
    let mut options = wgsl(None);
    options.profile = Some("vs_5_0".parse().unwrap());
    let output = dxshift::translate(source.as_bytes(), Format::Dxbc, &options)?;
    match output.supplied[0].place {
        dxshift::SuppliedIn::Buffer { register, .. } => Ok(register.to_string()),
        place => panic!("{place:?}"),
    }
}

#[test]
fn the_special_constants_take_a_free_register() {
    assert_eq!(special_constants(&[], "").unwrap(), "b1");
    assert_eq!(special_constants(&[0], "").unwrap(), "b13");
    assert_eq!(special_constants(&[13], "").unwrap(), "b12");
    assert_eq!(special_constants(&[13], "var<immediate> tint: vec4f;").unwrap(), "b11");
    let error = special_constants(&Vec::from_iter(0..14), "").unwrap_err();
    assert!(error.message().contains("--special-constants"), "{error}");
}

#[test]
fn an_error_counts_its_byte_from_after_a_byte_order_mark() {
    let source = "\u{feff}@compute @workgroup_size(1) fn main() { let a = missing; }";
    let error = dxshift::translate(source.as_bytes(), Format::Spirv, &wgsl(None)).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Invalid, source[3..].find("missing")));
}

/// The IR of a compute shader with two storage buffers of one large type.
fn with_large_buffers(body: &str) -> dxshift::Result<String> {
    let source = format!(
        "struct Large {{ count: u32, rows: array<array<vec4f, 1000>, 200> }}
        @group(0) @binding(0) var<storage, read_write> first: Large;
        @group(0) @binding(1) var<storage, read_write> second: Large;
        @compute @workgroup_size(1) fn main() {{ {body} }}"
    );
    let output = dxshift::translate(source.as_bytes(), Format::Ir, &wgsl(None))?;
    Ok(String::from_utf8(output.bytes).unwrap())
}

#[test]
fn a_large_copy_is_a_loop_for_each_array() {
    let ir = with_large_buffers("first = second;").unwrap();
    assert_eq!(ir.matches(": loop").count(), 2, "{ir}");
    assert_eq!(ir.matches("store_buffer").count(), 2, "{ir}");
}

#[test]
fn a_large_value_that_outlives_a_write_hits_a_limit() {
    let swap = "let old = first; first = second; second = old;";
    let error = with_large_buffers(swap).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    assert!(error.message().contains("16384"), "{error}");
}

#[test]
fn calls_that_double_at_each_level_hit_a_limit() {
    let functions: String =
        (0..40).map(|level| format!("fn f{level}() {{ f{0}(); f{0}(); }}", level + 1)).collect();
    let source = functions
        + "fn f40() { var a: array<u32, 64>; } @compute @workgroup_size(1) fn main() { f0(); }";
    assert_eq!(
        dxshift::translate(source.as_bytes(), Format::Spirv, &wgsl(None)).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// A word replaced by another of the file often leaves it valid. Debug builds verify the IR.
    #[test]
    fn damaged_sources_give_output_or_a_placed_error(from: prop::sample::Index, to: prop::sample::Index) {
        let mut words: Vec<_> = MEMORY.split(' ').collect();
        *to.get_mut(&mut words) = *from.get(&words);
        let source = words.join(" ");
        if let Err(error) = dxshift::translate(source.as_bytes(), Format::Spirv, &wgsl(Some("variables"))) {
            prop_assert!(error.offset().unwrap_or(0) <= source.len(), "{error}");
        }
    }
}
