//! The code that gives edge cases Direct3D's result: where SPIR-V has it, and where it need not.
//! What it computes is tested in `tests/shaders`.

mod common;

use dxshift::{Format, Guarantees, Options};

fn compiled(profile: &str, source: &str, to: Format) -> Vec<u8> {
    let mut options = Options::default();
    options.from = Some(Format::Hlsl);
    options.profile = Some(profile.parse().unwrap());
    dxshift::translate(source.as_bytes(), to, &options).unwrap().bytes
}

/// The DXBC of a pixel shader that returns an expression.
fn pixel_shader(expression: &str) -> Vec<u8> {
    let source = format!(
        "float x; uint n, m; StructuredBuffer<float3> all;
        static const float table[5] = {{ 3, 1, 4, 1, 5 }};
        float main(float4 position : SV_Position) : SV_Target {{ return {expression}; }}"
    );
    compiled("ps_5_0", &source, Format::Dxbc)
}

fn assembled(listing: &str) -> Vec<u8> {
    dxshift::assemble(listing.as_bytes(), None).unwrap()
}

fn spirv_for(bytecode: &[u8], guarantees: Guarantees) -> String {
    let mut options = Options::default();
    options.guarantees = guarantees;
    common::text(bytecode, Format::Spirv, &options).unwrap()
}

fn spirv(bytecode: &[u8]) -> String {
    spirv_for(bytecode, Guarantees::empty())
}

#[test]
fn each_guarantee_removes_its_own_guard_and_no_other_does() {
    let product = assembled("ps_2_0\ndcl t0\nmul r0, t0, c0\nmov oC0, r0");
    let vertex = compiled("vs_5_0", "float4 main() : SV_Position { return 0; }", Format::Dxbc);
    let cases = [
        (Guarantees::SATURATING_CONVERSIONS, pixel_shader("(uint)x + n"), "OpSelect"),
        (Guarantees::MASKED_SHIFTS, pixel_shader("n << m"), "OpBitwiseAnd"),
        (Guarantees::DIVISION_BY_ZERO, pixel_shader("n / m"), "OpSelect"),
        (Guarantees::ROBUST_BUFFERS, pixel_shader("all[n].x"), "UMin"),
        (Guarantees::ROBUST_ARRAYS, pixel_shader("table[n]"), "UMin"),
        (Guarantees::LEGACY_PRODUCT, product, "OpSelect"),
        (Guarantees::FRACTION_BELOW_ONE, pixel_shader("frac(x)"), "OpSelect"),
        (Guarantees::WIDE_ANGLES, pixel_shader("sin(x)"), "RoundEven"),
        (Guarantees::HALF_TOWARD_ZERO, pixel_shader("f32tof16(x)"), "UnpackHalf2x16"),
        (Guarantees::SPECIAL_FLOATS, pixel_shader("x * x"), "SignedZeroInfNanPreserve"),
        (Guarantees::DEFAULT_POINT_SIZE, vertex, "PointSize"),
    ];
    assert_eq!(cases.iter().map(|case| case.0).collect::<Guarantees>(), Guarantees::all());
    for (guarantee, bytecode, guard) in cases {
        assert!(spirv_for(&bytecode, !guarantee).contains(guard), "{guarantee:?}");
        assert!(!spirv_for(&bytecode, guarantee).contains(guard), "{guarantee:?}");
    }
}

#[test]
fn a_guard_that_cannot_fire_is_left_out() {
    for (expression, guard) in [
        ("(uint)position.x + n", "OpSelect"),
        ("(int)(saturate(x) * 255) + (int)n", "OpSelect"),
        ("n / ((m & 7) + 1)", "OpSelect"),
        ("all[n >> 8].x", "UMin"),
        ("table[n & 3]", "UMin"),
        ("frac(abs(x))", "OpSelect"),
        ("sin(saturate(x))", "RoundEven"),
    ] {
        assert!(!spirv(&pixel_shader(expression)).contains(guard), "{expression}");
    }
}

#[test]
fn special_floats_are_asked_for_where_the_source_promises_or_names_them() {
    let asks = |bytecode: &[u8]| spirv(bytecode).contains("SignedZeroInfNanPreserve");
    let dxil = |expression: &str| {
        let source = format!("float x; float main() : SV_Target {{ {expression}; }}");
        compiled("ps_5_0", &source, Format::Dxil)
    };
    assert!(asks(&pixel_shader("x * x")));
    assert!(!asks(&assembled("ps_2_0\ndcl t0\nmul r0, t0, c0\nmov oC0, r0")));
    assert!(!asks(&dxil("return x * x")));
    for names_them in [
        "return isnan(x)",
        "return isinf(x)",
        "return min(x, 1.#INF)",
        "precise float y = x * x; return y",
    ] {
        assert!(asks(&dxil(names_them)), "{names_them}");
    }
}

/// The operations of a vertex shader whose position is `r0` after this code.
fn position_arithmetic(code: &str) -> Vec<&'static str> {
    let listing = format!(
        "vs_5_0
        dcl_globalFlags refactoringAllowed
        dcl_constantbuffer CB0[2], immediateIndexed
        dcl_input v0.x
        dcl_output_siv o0.xyzw, position
        dcl_temps 1
        {code}
        mov o0.xyzw, r0.xxxx
        ret"
    );
    let text = spirv(&assembled(&listing));
    let name_in = |line: &str| ["Fma", "OpFMul", "OpFAdd"].into_iter().find(|it| line.contains(it));
    text.lines().filter_map(name_in).collect()
}

#[test]
fn a_position_is_fused_alike_from_mad_and_from_mul_and_add() {
    let fused = position_arithmetic("mad r0.x, v0.x, cb0[0].x, cb0[1].x");
    let apart = position_arithmetic("mul r0.x, v0.x, cb0[0].x\nadd r0.x, cb0[1].x, r0.x");
    assert_eq!(fused, ["Fma"]);
    // The product by itself is left without a use.
    assert_eq!(apart, ["OpFMul", "Fma"]);
}

fn glsl(source: &str) -> String {
    let mut options = Options::default();
    options.glsl = "vulkan".parse().unwrap();
    options.from = Some(Format::Hlsl);
    options.profile = Some("ps_5_0".parse().unwrap());
    let output = dxshift::translate(source.as_bytes(), Format::Glsl, &options).unwrap();
    String::from_utf8(output.bytes).unwrap()
}

#[test]
fn glsl_converts_no_negative_fraction_to_an_unsigned_integer() {
    let converting = |number: &str| {
        glsl(&format!("float x; uint main() : SV_Target {{ return (uint)({number}); }}"))
    };
    assert!(converting("saturate(x) * 3 - 0.5").contains("uint(nmax("));
    assert!(!converting("saturate(x) * 3").contains("uint(nmax("));
}

#[test]
fn a_glsl_constructor_narrows_no_literal() {
    let returning = |last: &str| {
        glsl(&format!(
            "float4 main(min16float h : H) : SV_Target {{
                min16float m = h * h; return float4(m, m * m, 0, {last}); }}"
        ))
    };
    assert!(returning("1").contains("mediump float"));
    assert!(!returning("100000").contains("mediump float"));
}
