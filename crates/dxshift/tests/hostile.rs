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
    assert_eq!(
        compile("MAIN { return NULL; }", "ps_5_0").unwrap(),
        compile("MAIN { return 0; }", "ps_5_0").unwrap()
    );
}

#[test]
fn types_that_grow_faster_than_their_text_hit_a_limit() {
    let chain = repeated(50, |at| format!("struct S{} : S{at} {{ }};", at + 1));
    assert_refused(
        compile(&format!("struct S0 {{ float v; }}; {chain} S50 s;"), "fx_5_0"),
        ErrorKind::Limit,
        "members",
    );
    assert_refused(compile("Texture2D t[60000][60000];", "fx_5_0"), ErrorKind::Limit, "");
    let (base, derived) = (
        repeated(600, |at| format!("float f{at};")),
        repeated(600, |at| format!("struct D{at} : B {{ }};")),
    );
    assert_refused(
        compile(&format!("struct B {{ {base} }}; {derived}"), "ps_5_0"),
        ErrorKind::Limit,
        "inherit",
    );
    let methods = repeated(1025, |at| format!("float f{at}();"));
    assert_refused(
        compile(&format!("struct S {{ {methods} }};"), "ps_5_0"),
        ErrorKind::Limit,
        "methods",
    );
}

#[test]
fn an_effect_cannot_state_a_huge_array_in_a_few_bytes() {
    for (source, version) in
        [("Texture2D t[77];", "fx_5_0"), ("cbuffer B { float4 v[77]; }", "fx_4_0")]
    {
        let (mut bytes, mut options) = (compile(source, version).unwrap(), Options::default());
        let count = bytes.windows(4).position(|word| word == 77_u32.to_le_bytes()).unwrap();
        let counts: Vec<_> = (count..bytes.len() - 4)
            .filter(|&at| bytes[at..at + 4] == 77_u32.to_le_bytes())
            .collect();
        counts.into_iter().for_each(|at| bytes[at + 3] = 0x40);
        options.ignore_checksum = true;
        assert_refused(dxshift::effect::read(&bytes, &options), ErrorKind::Limit, "elements");
    }
}

#[test]
fn a_list_of_numbers_in_a_state_is_one_long_column() {
    for count in [5_u32, 8] {
        let list = repeated(count as usize - 1, |at| format!("{at}, "));
        let bytes = compile(
            &format!("technique {{ pass {{ PixelShaderConstant[0] = {{ {list} 1 }}; }} }}"),
            "fx_2_0",
        )
        .unwrap();
        // As FXC writes it: float, by column, no name, no semantic, no elements, and the rows and
        // columns.
        let record = [3, 3, 0, 0, 0, count, 1].map(u32::to_le_bytes);
        assert!(bytes.windows(28).any(|it| it == record.as_flattened()));
        assert_eq!(dxshift::effect::read(&bytes, &Options::default()).unwrap().to_bytes(), bytes);
    }
}

#[test]
fn a_global_is_found_behind_any_number_of_locals() {
    let hidden = "static float g = 2; MAIN { float g = 3; { float g = 4; return x * ::g; } }";
    assert_eq!(
        compile(hidden, "ps_5_0").unwrap(),
        compile("MAIN { return x * 2; }", "ps_5_0").unwrap()
    );
}

#[test]
fn every_writer_refuses_an_interface_that_its_stage_cannot_have() {
    let cases = [
        ("ps_5_0\ndcl_output o0.x\nmov o0.x, vThreadID.x\nret", "cannot have the input"),
        ("vs_5_0\ndcl_output o0.x\nmov o0.x, vPrim\nret", "cannot have the input"),
        ("cs_5_0\ndcl_thread_group 0, 1, 1\nret", "thread group"),
        ("ds_5_0\ndcl_input_control_point_count 3\nret", "no domain"),
        (
            "vs_5_0\ndcl_output_siv o0.xy, rendertarget_array_index\nmov o0.xy, l(0, 0, 0, 0)\nret",
            "more lanes",
        ),
    ];
    for (listing, cause) in cases {
        for to in [Format::Spirv, Format::Dxil, Format::Dxbc, Format::Hlsl, Format::Glsl] {
            assert_refused(
                dxshift::translate(listing.as_bytes(), to, &Options::default()),
                ErrorKind::Invalid,
                cause,
            );
        }
    }
}

fn convert(input: impl AsRef<[u8]>, to: Format) -> Result<Vec<u8>, Error> {
    let mut options = Options::default();
    options.ignore_checksum = true;
    dxshift::translate(input.as_ref(), to, &options).map(|output| output.bytes)
}

fn listing(input: impl AsRef<[u8]>, to: Format) -> String {
    dxshift::disassemble(&convert(input, to).unwrap()).unwrap()
}

/// A listing whose output signature has these rows.
fn with_outputs(rows: &str, code: &str) -> String {
    let head =
        "// Output signature:\n//\n// Name Index Mask Register SysValue Format Used\n// ---- -----";
    format!(
        "{head}\n{}//\n{code}\nret",
        repeated(rows.lines().count(), |at| format!("// {}\n", rows.lines().nth(at).unwrap()))
    )
}

#[test]
fn a_system_value_has_one_place_and_one_type() {
    let cases = [
        ("SV_VertexID 0 x 0 VERTID uint x", "vs_5_0", "cannot have the output"),
        ("SV_Target 9 xyzw 0 TARGET float xyzw", "ps_5_0", "there is no SV_Target9"),
        ("SV_Target 0 zw 0 TARGET float zw", "ps_5_0", "start of its own register"),
        (
            "SV_Position 0 xyzw 0 POS float xyzw\nSV_Position 0 xyzw 1 POS float xyzw",
            "vs_5_0",
            "twice",
        ),
        ("SV_ClipDistance 0 x 0 CLIPDST uint x", "vs_5_0", "cannot be a uint"),
        ("A 0 xy 0 NONE float xy\nB 0 yz 0 NONE float yz", "vs_5_0", "overlaps"),
    ];
    for (rows, profile, cause) in cases {
        assert_refused(
            convert(with_outputs(rows, profile), Format::Spirv),
            ErrorKind::Invalid,
            cause,
        );
    }
}

#[test]
fn microsofts_formats_refuse_what_only_their_tools_reject() {
    let long = format!("{} 0 x 0 NONE float x", "A".repeat(65));
    let patch = "hs_5_0\nhs_decls\ndcl_tessellator_domain domain_tri\ndcl_tessellator_partitioning partitioning_integer\n\
                 dcl_tessellator_output_primitive output_point";
    let cases = [
        (with_outputs("A 0 x 0 NONE float x\na 0 x 1 NONE float x", "vs_5_0"), "two outputs"),
        (
            with_outputs("SV_Position 8 xyzw 0 NONE float xyzw", "vs_5_0"),
            "there is no SV_Position8",
        ),
        (with_outputs(&long, "vs_5_0"), "cannot have the output"),
        ("vs_3_0\ndcl_position v1\ndcl_position o0\nadd o0, v0, v1".into(), "two inputs"),
        ("vs_5_0\ndcl_resource_structured t0, 4096\nret".into(), "4096 bytes"),
        ("cs_5_0\ndcl_thread_group 1, 1, 65\nret".into(), "thread group"),
        (
            format!("{patch}\ndcl_input_control_point_count 3\ndcl_output_control_point_count 3"),
            "each SV_TessFactor",
        ),
    ];
    for (input, cause) in cases {
        convert(&input, Format::Spirv).unwrap();
        for to in [Format::Dxil, Format::Hlsl] {
            let error = convert(&input, to).unwrap_err();
            assert!(error.message().contains(cause), "{error}");
        }
    }
}

#[test]
fn a_root_signature_that_no_longer_fits_is_not_passed_on() {
    let source = "float4 c; [RootSignature(\"CBV(b0)\")] MAIN { return c; }";
    let shader = compile(source, "ps_5_1").unwrap();
    let mut parts = dxshift::container::Parts::of(&shader).unwrap();
    convert(parts.to_bytes(), Format::Dxil).unwrap();
    let other = dxshift::root_signature::read(b"CBV(b1)", None).unwrap();
    parts.set(dxshift::container::Tag(*b"RTS0"), other.to_bytes());
    assert_refused(convert(parts.to_bytes(), Format::Dxil), ErrorKind::Invalid, "does not bind");
}

#[test]
fn declarations_without_a_signature_give_a_whole_one() {
    let code = "vs_5_0\ndcl_output_siv o0.xy, position\ndcl_output_siv o1.x, clip_distance\n\
                dcl_output_siv o2.x, clip_distance\nret";
    let interface = dxshift::reflect(&convert(code, Format::Dxil).unwrap(), &Options::default())
        .unwrap()
        .interface;
    assert_eq!(
        interface.outputs.iter().map(|it| (it.index, it.mask)).collect::<Vec<_>>(),
        [(0, 15), (0, 1), (1, 1)]
    );
}

#[test]
fn direct3d_9_output_keeps_the_rules_of_its_validator() {
    assert!(listing("ps_2_0\nmov oDepth, c0.x", Format::D3dbc).contains("mov oC0, "));
    assert!(listing("ps_2_0\nmov oC2, c0", Format::D3dbc).contains("mov oC1, "));
    assert!(listing("vs_2_0\nmov oPos, c0\nmov oT0.y, c1", Format::D3dbc).contains("mov oT0.x"));
    let depth = convert("ps_4_0\ndcl_output oDepth\nmov oDepth, l(0.5)\nret", Format::D3dbc);
    assert_refused(depth, ErrorKind::Unsupported, "colour 0 unwritten");
    let mixed =
        listing("ps_3_0\ncmp oC0, c0_abs, c0.y, c0.x\nadd oC1, c1_abs, c1.y", Format::D3dbc);
    assert!(!mixed.contains("c0_abs") && !mixed.contains("c1_abs"), "{mixed}");
    let size = convert("ps_3_0\ndcl_psize v0\nmov oC0, v0", Format::D3dbc);
    assert_refused(size, ErrorKind::Unsupported, "no input PSIZE0");
    let twice = convert(
        "vs_3_0\ndcl_position v0\ndcl_normal v0\ndcl_position o0\nmov o0, v0",
        Format::Spirv,
    );
    assert_refused(twice, ErrorKind::Invalid, "two usages");
}

#[test]
fn hlsl_for_direct3d_9_gets_a_profile_with_its_constants() {
    assert!(convert("ps_2_0\nmov oC0, c40", Format::Hlsl).unwrap().starts_with(b"// -T ps_3_0"));
    assert_refused(
        convert("ps_2_0\nmov oC0, c224", Format::Hlsl),
        ErrorKind::Unsupported,
        "225 constants",
    );
}

#[test]
fn an_endless_loop_in_a_branch_seems_to_end_in_dxil() {
    let code = "ps_5_0\ndcl_input_ps constant v0.x\ndcl_output o0.x\nif_nz v0.x\nloop\nendloop\nendif\nmov o0.x, l(1)\nret";
    assert!(listing(code, Format::Dxil).contains("dx.break.cond"));
}

#[test]
fn a_long_chain_of_else_if_fits_the_token_formats() {
    let chain = repeated(250, |at| format!("if (x.x > {at}) x *= {at}; else "));
    compile(&format!("MAIN {{ {chain} x = 0; return x; }}"), "ps_5_0").unwrap();
}

#[test]
fn long_chains_in_wgsl_are_refused_before_they_exhaust_the_stack() {
    let translate = |declarations: &str, body: &str| {
        let head = "@fragment fn main(@location(0) x: vec4f) -> @location(0) vec4f";
        let mut options = Options::default();
        options.from = Some(Format::Wgsl);
        dxshift::translate(
            format!("{declarations} {head} {{ {body} }}").as_bytes(),
            Format::Dxil,
            &options,
        )
    };
    let bodies = [
        format!("return x{};", " + x".repeat(20_000)),
        format!("return x{};", ".xyzw".repeat(20_000)),
        format!("return {}x;", "- ".repeat(20_000)),
        format!("return {}x{};", "(".repeat(50), format!("{})", " * x".repeat(400)).repeat(50)),
        format!("return {}", format!("({}", "- ".repeat(400)).repeat(50)),
        format!("{} {{}} return x;", "if x.x > 0 { discard; } /* or */ else ".repeat(5000)),
    ];
    bodies
        .iter()
        .for_each(|body| assert_refused(translate("", body), ErrorKind::Limit, "nest too deeply"));
    let structs = repeated(100, |at| format!("struct S{} {{ inner: S{at} }}", at + 1));
    assert_refused(
        translate(&format!("alias S0 = f32; {structs}"), "return x;"),
        ErrorKind::Limit,
        "types nest",
    );
    let (rule, statements) =
        ("-".repeat(2000), "if x.x > 0 { discard; } else { _ = x + x; }".repeat(400));
    translate(&format!("/* /* */ {rule} */ // {rule}\n"), &format!("{statements} return x;"))
        .unwrap();
}

#[test]
fn dxbc_refuses_an_index_that_folds_to_one_past_its_array() {
    let code = |index: i32| {
        let declarations =
            "cs_5_1\ndcl_uav_raw U0[2:5], space=0\ndcl_temps 1\ndcl_thread_group 1, 1, 1";
        format!("{declarations}\nmov r0.x, l({index})\nstore_raw U0[r0.x + 2].x, l(0), l(1)\nret")
    };
    assert!(listing(code(3), Format::Dxbc).contains("store_raw u5.x"));
    for index in [4, -1] {
        assert_refused(
            convert(code(index), Format::Dxbc),
            ErrorKind::Unsupported,
            "past the array",
        );
    }
}

#[test]
fn a_distance_must_be_a_float() {
    let source = "float4 main(int distance : SV_CullDistance) : SV_Target { return distance; }";
    assert_refused(compile(source, "ps_5_0"), ErrorKind::Invalid, "must be float");
    compile(&source.replace("int", "half"), "ps_5_0").unwrap();
}

#[test]
fn an_object_of_an_effect_must_have_the_type_of_one() {
    let (mut bytes, mut options) =
        (compile("Texture2D t[77];", "fx_4_0").unwrap(), Options::default());
    // A type's class stands before its number of elements.
    let class =
        bytes.windows(8).position(|it| it == [2, 77].map(u32::to_le_bytes).as_flattened()).unwrap();
    (bytes[class], options.ignore_checksum) = (4, true);
    assert_refused(
        dxshift::effect::read(&bytes, &options),
        ErrorKind::Invalid,
        "among the objects",
    );
}

#[test]
fn damaged_reflection_does_not_change_the_type_of_texels() {
    let mut bytes =
        compile("Texture2D t : register(t77); MAIN { return t[x.xy]; }", "ps_5_0").unwrap();
    // A binding's kind, return type, dimension, samples and register; the kind 1 is a tbuffer.
    let record = [2, 5, 4, u32::MAX, 77].map(u32::to_le_bytes);
    let kind = bytes.windows(20).position(|it| it == record.as_flattened()).unwrap();
    bytes[kind] = 1;
    assert!(listing(bytes, Format::Dxbc).contains("(float,float,float,float) t77"));
}
