//! One small input for each kind of fault that fuzzing has found, and inputs past each limit.

use dxshift::{Error, ErrorKind, Format, Options};

const MAIN: &str = "float4 main(float4 x : TEXCOORD) : SV_Target";

fn compile(source: &str, profile: &str) -> Result<Vec<u8>, Error> {
    let mut options = Options::default();
    (options.from, options.profile, options.hlsl.effect) =
        (Some(Format::Hlsl), profile.parse().ok(), profile.parse().ok());
    let to = if options.hlsl.effect.is_some() { Format::Effect } else { Format::Dxbc };
    let source = source.replace("MAIN", MAIN);
    dxshift::translate(source.as_bytes(), to, &options).map(|output| output.bytes)
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, kind: ErrorKind, cause: &str) {
    let Err(error) = result else { panic!("it is accepted, but should fail with {cause:?}") };
    assert!(error.kind() == kind && error.message().contains(cause), "{error}");
}

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn a_method_with_two_bodies_is_an_error() {
    let source = "struct S { float f() { return 1; } float f() { return 2; } }; MAIN { return x; }";
    assert_refused(compile(source, "ps_5_0"), ErrorKind::Invalid, "redefinition");
}

#[test]
fn null_fills_a_vector_with_zeros() {
    assert_eq!(compile("MAIN { return NULL; }", "ps_5_0").unwrap(), compile("MAIN { return 0; }", "ps_5_0").unwrap());
}

#[test]
fn types_that_grow_faster_than_their_text_hit_a_limit() {
    let chain = repeated(50, |at| format!("struct S{} : S{at} {{ }};", at + 1));
    assert_refused(
        compile(&format!("struct S0 {{ float v; }}; {chain} S50 s;"), "fx_5_0"),
        ErrorKind::Limit,
        "members",
    );
    assert_refused(compile("Texture2D t[2000000000];", "fx_5_0"), ErrorKind::Limit, "");
    let (base, derived) =
        (repeated(600, |at| format!("float f{at};")), repeated(600, |at| format!("struct D{at} : B {{ }};")));
    assert_refused(compile(&format!("struct B {{ {base} }}; {derived}"), "ps_5_0"), ErrorKind::Limit, "inherit");
    let methods = repeated(1025, |at| format!("float f{at}();"));
    assert_refused(compile(&format!("struct S {{ {methods} }};"), "ps_5_0"), ErrorKind::Limit, "methods");
}

#[test]
fn an_effect_cannot_state_a_huge_array_in_a_few_bytes() {
    for (source, version) in [("Texture2D t[77];", "fx_5_0"), ("cbuffer B { float4 v[77]; }", "fx_4_0")] {
        let (mut bytes, mut options) = (compile(source, version).unwrap(), Options::default());
        let count = bytes.windows(4).position(|word| word == 77_u32.to_le_bytes()).unwrap();
        let counts: Vec<_> = (count..bytes.len() - 4).filter(|&at| bytes[at..at + 4] == 77_u32.to_le_bytes()).collect();
        counts.into_iter().for_each(|at| bytes[at + 3] = 0x40);
        options.ignore_checksum = true;
        assert_refused(dxshift::effect::read(&bytes, &options), ErrorKind::Limit, "elements");
    }
}

#[test]
fn a_global_is_found_behind_any_number_of_locals() {
    let hidden = "static float g = 2; MAIN { float g = 3; { float g = 4; return x * ::g; } }";
    assert_eq!(compile(hidden, "ps_5_0").unwrap(), compile("MAIN { return x * 2; }", "ps_5_0").unwrap());
}

#[test]
fn every_writer_refuses_an_interface_that_its_stage_cannot_have() {
    let cases = [
        ("ps_5_0\ndcl_output o0.x\nmov o0.x, vThreadID.x\nret", "cannot have the input"),
        ("vs_5_0\ndcl_output o0.x\nmov o0.x, vPrim\nret", "cannot have the input"),
        ("cs_5_0\ndcl_thread_group 0, 1, 1\nret", "thread group"),
        ("ds_5_0\ndcl_input_control_point_count 3\nret", "no domain"),
        ("vs_5_0\ndcl_output_siv o0.xy, rendertarget_array_index\nmov o0.xy, l(0, 0, 0, 0)\nret", "more lanes"),
    ];
    for (listing, cause) in cases {
        for to in [Format::Spirv, Format::Dxil, Format::Dxbc, Format::Hlsl, Format::Glsl] {
            assert_refused(dxshift::translate(listing.as_bytes(), to, &Options::default()), ErrorKind::Invalid, cause);
        }
    }
}

#[test]
fn dxil_refuses_a_position_that_shares_its_register() {
    let listing = "vs_4_0\ndcl_output o0.xy\ndcl_output_siv o0.zw, position\nmov o0.xyzw, l(0, 0, 0, 1)\nret";
    let result = dxshift::translate(listing.as_bytes(), Format::Dxil, &Options::default());
    assert_refused(result, ErrorKind::Unsupported, "does not fit");
}
