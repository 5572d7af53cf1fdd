//! The form of the code that HLSL becomes. What it computes is tested in
//! `tests/shaders/hlsl-optimized.shader_test`.

mod common;

use dxshift::Format;
use dxshift::hlsl::{Command, split_arguments};

fn command(flags: &str) -> Command {
    Command::parse(&split_arguments(&format!("{flags} a.hlsl")), |_| false).unwrap()
}

fn translated(source: &str, flags: &str, to: Format) -> String {
    common::text(source.as_bytes(), to, &command(flags).options).unwrap()
}

/// The lines of a listing that are instructions.
fn instructions(listing: &str) -> Vec<String> {
    let is_code = |line: &&str| {
        let others = ["//", "dcl", "def", "ps_", "vs_", "cs_"];
        !line.is_empty() && !others.iter().any(|start| line.starts_with(start))
    };
    listing.lines().map(str::trim).filter(is_code).map(String::from).collect()
}

fn code(source: &str, flags: &str) -> Vec<String> {
    instructions(&translated(source, flags, command(flags).format()))
}

fn count(code: &[String], start: &str) -> usize {
    code.iter().filter(|line| line.starts_with(start)).count()
}

fn pixel_shader(body: &str) -> String {
    format!(
        "Texture2D t; SamplerState s; int n;
        float4 main(float4 v : TEXCOORD) : SV_Target {{ float4 r = v; {body} return r; }}"
    )
}

const CHEAP: &str = "if (v.x > 0) r.x *= v.y;";
const COSTLY: &str = "if (v.x > 0) r += t.SampleLevel(s, v.xy, 0);";
const CASES: &str = "switch (n) { case 0: r.x++; break; case 1: r.y++; break; }";
const TWICE: &str = "for (int i = 0; i < 2; i++) r *= v;";

#[test]
fn attributes_and_flags_decide_what_stays_control_flow() {
    // The last column is whether FXC's code has the construct.
    for (attribute, body, flags, construct, stays) in [
        ("", CHEAP, "/T ps_5_0", "if", false),
        ("[branch]", CHEAP, "/T ps_5_0", "if", true),
        ("[branch]", CHEAP, "/T ps_3_0 /Gec", "if", true),
        ("", CHEAP, "/T ps_5_0 /Gfp", "if", true),
        ("[flatten]", CHEAP, "/T ps_5_0 /Gfp", "if", false),
        ("", COSTLY, "/T ps_5_0", "if", true),
        ("[flatten]", COSTLY, "/T ps_5_0", "if", false),
        ("", COSTLY, "/T ps_5_0 /Gfa", "if", false),
        ("[branch]", COSTLY, "/T ps_5_0 /Gfa", "if", true),
        ("", "if (v.x > 0) r = t.Sample(s, v.xy * v.zw);", "/T ps_5_0", "if", true),
        ("", "if (v.x > 0) r = ddx(v * v);", "/T ps_5_0", "if", false),
        ("[branch]", "if (v.x > 0) r = ddx(v * v);", "/T ps_5_0", "if", true),
        ("[forcecase]", CASES, "/T ps_5_0", "switch", true),
        ("[flatten]", CASES, "/T ps_5_0", "switch", false),
        ("", TWICE, "/T ps_5_0", "loop", false),
        ("[loop]", TWICE, "/T ps_5_0", "loop", true),
        ("", TWICE, "/T ps_5_0 /Gfp", "loop", true),
    ] {
        let code = code(&pixel_shader(&format!("{attribute} {body}")), flags);
        assert_eq!(count(&code, construct), usize::from(stays), "{attribute} {body} {flags}");
    }
}

#[test]
fn a_hint_yields_to_what_must_not_run() {
    let source = "RWBuffer<float> out_; float x;
        [numthreads(1, 1, 1)] void main() { if (x > 0) out_[0] = x; }";
    assert_eq!(count(&code(source, "/T cs_5_0 /Gfa"), "if"), 1);
}

#[test]
fn hints_reach_spirv() {
    // The derivative sends the function through the pass that flattens such branches.
    for rest in ["", "if (v.y > 0) r.y = ddx(v.y * v.y);"] {
        for (attribute, body, word) in [
            ("[branch]", CHEAP, "DontFlatten"),
            ("[forcecase]", CASES, "DontFlatten"),
            ("[loop]", TWICE, "DontUnroll"),
        ] {
            let has_word = |attribute| {
                let source = pixel_shader(&format!("{attribute} {body} {rest}"));
                translated(&source, "/T ps_5_0", Format::Spirv).contains(word)
            };
            assert!(has_word(attribute) && !has_word(""), "{attribute} {rest}");
        }
    }
    let source = pixel_shader(&format!("[flatten] {COSTLY}"));
    assert!(translated(&source, "/T ps_5_0", Format::Spirv).contains(" Flatten"));
}

fn with_struct(body: &str) -> String {
    format!(
        "struct S {{ float4 unread[32]; float4 pick[2][3]; float last; }};
        StructuredBuffer<S> all; RWStructuredBuffer<S> changing : register(u1); S one;
        S get() {{ return all[1]; }}
        float4 choose(S s, uint i) {{ return s.pick[1][i]; }}
        float4 main(uint i : I) : SV_Target {{ {body} }}"
    )
}

#[test]
fn a_copy_of_a_buffer_needs_no_memory() {
    for body in [
        "S s = all[0]; return s.pick[0][i];",
        "S s = one; return s.pick[i][i];",
        "S s; s = all[i]; return s.pick[1][i];",
        "S s = all[0]; s.last = i; s.unread[3] = 0; return s.pick[0][i] * s.last;",
        "S s = get(); return s.pick[0][i];",
        "return choose(all[i], i);",
        "float4 row[3] = all[2].pick[1]; return row[i];",
    ] {
        let source = with_struct(body);
        let listing = translated(&source, "/T ps_5_0", Format::Dxbc);
        assert!(!listing.contains("dcl_indexableTemp"), "{body}");
        assert!(count(&instructions(&listing), "ld_structured") <= 1, "{body}");
        assert!(!translated(&source, "/T ps_5_0", Format::Ir).contains("store "), "{body}");
    }
}

#[test]
fn only_the_indexed_array_of_a_struct_is_in_memory() {
    for body in [
        "S s = changing[0]; changing[0].last = 1; return s.pick[0][i] + s.unread[5];",
        "S s = all[0]; s.pick[1][i] = 7; return s.pick[1][1];",
    ] {
        let listing = translated(&with_struct(body), "/T ps_5_0", Format::Dxbc);
        let arrays: Vec<_> = listing.lines().filter(|it| it.contains("indexableTemp")).collect();
        assert_eq!(arrays, ["dcl_indexableTemp x0[3], 4"], "{body}");
    }
}

#[test]
fn an_inout_array_is_not_copied() {
    let source = "void bump(inout float a[8], uint i) { a[i]++; }
        float4 main(uint2 i : I) : SV_Target {
            float a[8] = (float[8])0; bump(a, i.x); bump(a, i.y); return a[3];
        }";
    assert_eq!(translated(source, "/T ps_5_0", Format::Dxbc).matches("indexableTemp").count(), 1);
}

#[test]
fn equal_loads_are_shared() {
    for first_loop in [
        "[unroll] for (uint i = 0; i < 8; i++) sum += h[i];",
        "[unroll] for (uint i = 0; ; i++) { sum += h[i]; if (i == 7) break; }",
        "[unroll] for (uint i = 0; i < 8; i++) { sum += h[i]; if (i < 9) continue; sum = 0; }",
    ] {
        let source = format!(
            "StructuredBuffer<uint> h;
            float4 main() : SV_Target {{
                float sum = 0, top = 0;
                {first_loop}
                [unroll] for (uint j = 0; j < 8; j++) top += min(h[j], sum - top);
                return top;
            }}"
        );
        assert_eq!(count(&code(&source, "/T ps_5_0"), "ld_structured"), 8, "{first_loop}");
        let ir = translated(&source, "/T ps_5_0", Format::Ir);
        assert_eq!(ir.matches("load_buffer").count(), 8, "{first_loop}");
    }
}

/// Each instruction's name, with the precision of its result.
fn precisions(code: &[String]) -> Vec<String> {
    let describe = |line: &String| {
        let name = line.split([' ', '(']).next().unwrap().trim_end_matches("_indexable");
        let operands = line.split_once(' ').map_or("", |it| it.1).trim_start_matches("null, ");
        let result = operands.split(", ").next().unwrap();
        format!("{name}{}", result.find(" {").map_or("", |start| &result[start..]))
    };
    code.iter().map(describe).filter(|it| !it.starts_with("store") && it != "ret").collect()
}

#[test]
fn minimum_precision_marks_what_may_have_16_bits() {
    // FXC marks these results too, and at times more.
    for (statement, expected) in [
        ("f[0] = halves[k.xx] * h + h;", "ld {min16f}, mad {min16f}"),
        ("f[0] = halves.SampleLevel(s, x.xy, 0) * x;", "sample_l {min16f}, mul"),
        ("f[0] = (min16float4)floats.SampleLevel(s, x.xy, 0) * h;", "sample_l, mul {min16f}"),
        ("f[0] = halves.SampleCmpLevelZero(c, x.xy, 0);", "sample_c_lz"),
        ("f[0] = (min16float4)(x * x) + h;", "mul, add {min16f}"),
        ("f[0] = (min16float4)(x * 0.001) * 2;", "mul, mul {min16f}"),
        ("f[0] = h / 50000;", "div {min16f}"),
        ("f[0] = h.x < h.y ? h : sqrt(h);", "lt, sqrt {min16f}, movc {min16f}"),
        ("f[0] = (min16float4)k * h;", "itof, mul {min16f}"),
        ("f[0] = (min16float4)i * h;", "itof {min16f}, mul {min16f}"),
        ("f[k.x * 3] = h * h;", "imul, mul {min16f}"),
        ("f[0] = rows[k.x * k.y] + h;", "imul, add {min16f}"),
        ("n[0] = (int4)h;", "ftoi"),
        ("n[0] = (min16int4)h + i;", "ftoi {min16i}, iadd {min16i}"),
        ("n[0] = u * u >> 2;", "imul {min16u}, ushr {min16u}"),
        ("n[0] = k << u;", "ishl"),
        ("n[0] = asint((float4)(h * h));", "mul"),
        ("n[0] = sign(h);", "lt, lt, iadd"),
    ] {
        let source = format!(
            "Texture2D<min16float4> halves; Texture2D floats;
            SamplerState s; SamplerComparisonState c; RWBuffer<float4> f; RWBuffer<int4> n;
            min16float4 h; min16int4 i; min16uint4 u; float4 x; int4 k; min16float4 rows[8];
            [numthreads(1, 1, 1)] void main() {{ {statement} }}"
        );
        let options = command("/T cs_5_0").options;
        let bytecode = dxshift::translate(source.as_bytes(), Format::Dxbc, &options).unwrap().bytes;
        let again = common::text(&bytecode, Format::Dxbc, &Default::default()).unwrap();
        for listing in [translated(&source, "/T cs_5_0", Format::Dxbc), again] {
            let mut found = precisions(&instructions(&listing));
            found.retain(|it| !it.starts_with("mov ") && it != "mov");
            assert_eq!(found.join(", "), expected, "{statement}");
            let is_enabled = listing.contains("enableMinimumPrecision");
            assert_eq!(is_enabled, expected.contains('{'), "{statement}");
        }
    }
}

#[test]
fn a_loop_keeps_minimum_precision_only_if_all_its_values_have_it() {
    for (first, expected) in [("0", "mad {min16f}"), ("wide", "mad")] {
        let source = format!(
            "int n; float4 wide;
            float4 main(min16float4 v : V) : SV_Target {{
                float4 sum = {first};
                for (int i = 0; i < n; i++) sum = (min16float4)sum * v + v;
                return sum;
            }}"
        );
        assert!(precisions(&code(&source, "/T ps_5_0")).iter().any(|it| it == expected), "{first}");
    }
}

#[test]
fn precise_reaches_only_what_it_depends_on() {
    let declarations = "float4 a, b, c; int n;
        struct Out { precise float4 exact : SV_Position; float4 free : FREE; };
        precise float4 exactly(float4 x) { return x * b + c; }
        struct Inner { precise float4 exact; };
        float4 member(Inner i) { return i.exact; }
        float4 same(precise float4 x) { return x; }";
    for body in [
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            precise float4 x = a * b + c; p = x; q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            precise float4 x = 0; x.yzw = (a * b + c).xyz; p = x; q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            p = (precise float4)(a * b + c); q = a * a + b; }",
        "void main(out precise float4 p : SV_Position, out float4 q : Q) {
            p = a * b + c; q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) { p = exactly(a); q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            p = same(a * b + c); q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            Inner i; i.exact = a * b + c; p = i.exact; q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            Inner i = { a * b + c }; p = i.exact; q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            p = member((Inner)(a * b + c)); q = a * a + b; }",
        "void main(out float4 p : SV_Position, out float4 q : Q) {
            Inner all[2] = { a, b }; all[1].exact.yz = (a * b + c).xy;
            p = all[1].exact; q = a * a + b; }",
        "Out main() { Out o = { a * b + c, a * a + b }; return o; }",
        "void main(out Out o) { o.exact = a * b + c; o.free = a * a + b; }",
        "Out main() {
            float4 x = 0, y = 0;
            for (int i = 0; i < n; i++) { y = x; x = y * b + c; }
            Out o = { y, a * a + b }; return o; }",
        "Out main() {
            float4 all[4] = { a, b, c, a }; all[n] = a * b + c;
            Out o = { all[n ^ 1], a * a + b }; return o; }",
    ] {
        let code = code(&format!("{declarations} {body}"), "/T vs_5_0");
        let counts = ["mul [precise", "add [precise", "mad "].map(|start| count(&code, start));
        assert_eq!(counts, [1, 1, 1], "{body}: {code:#?}");
    }
}

#[test]
fn common_idioms_are_no_longer_than_with_fxc() {
    // The last column is the number of FXC's instructions.
    for (profile, source, most) in [
        ("vs_2_0", "float4 main(float3 p : POSITION) : POSITION { return float4(p, 1); }", 1),
        ("ps_2_0", "float4 main() : COLOR { return float4(1, 0, 0, 1); }", 1),
        (
            "ps_3_0",
            "sampler s; float4 main(float2 t : TEXCOORD) : COLOR { return tex2D(s, t); }",
            1,
        ),
        ("ps_3_0", "float4 main(float4 a : TEXCOORD) : COLOR { return lerp(a, a.yzwx, a.x); }", 1),
        (
            "vs_2_0",
            "float4 c[80]; float4 main(float4 i : COLOR) : POSITION {
                int4 n = D3DCOLORtoUBYTE4(i); return c[n.x] + c[n.y] + c[n.z]; }",
            5,
        ),
        (
            "vs_5_0",
            "float4x4 a, b; float4 main(float4 p : P) : SV_Position {
                return mul(mul(a, b), p.x * float4(0, 1, 0, 0)); }",
            6,
        ),
        (
            "ps_5_0",
            "float4 main(float4 v : V) : SV_Target { return v.x * 2 + v.y * 3 + v.z * 5; }",
            4,
        ),
        ("ps_5_0", "uint main(uint v : V) : SV_Target { return (v >> 3 & 7) ^ (v & 3) << 9; }", 4),
        (
            "cs_5_0",
            "ByteAddressBuffer b; RWBuffer<uint> o; uint at; [numthreads(1, 1, 1)]
            void main() { o[0] = b.Load(at) ^ b.Load(at + 4) ^ b.Load(at + 8); }",
            5,
        ),
        (
            "cs_5_0",
            "groupshared uint unread[8]; RWBuffer<uint> o; [numthreads(8, 1, 1)]
            void main(uint i : SV_GroupIndex) { unread[i] = i * i; if (i < 8) o[i] = 1; }",
            2,
        ),
    ] {
        let code = code(source, &format!("/T {profile}"));
        assert!(code.len() <= most, "{source}: {code:#?}");
    }
}

#[test]
fn a_colour_and_a_texture_coordinate_share_one_port() {
    let source = "float4 main(float4 c : COLOR, float4 t : TEXCOORD) : COLOR { return c + t; }";
    let code = code(source, "/T ps_2_0");
    assert!(!code.iter().any(|line| line.contains("v0") && line.contains("t0")), "{code:#?}");
}
