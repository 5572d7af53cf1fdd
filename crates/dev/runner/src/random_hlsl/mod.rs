//! Seeded random HLSL programs.
//!
//! Every value is defined and no float is ever rounded, so two right compilers agree exactly.

mod forms;
mod routes;
mod statements;
mod values;

pub use routes::{Report, Trial};

use forms::Base;

/// The profiles that [`program`] writes for.
pub const PROFILES: [&str; 4] = ["cs_5_0", "ps_5_0", "ps_4_0", "ps_3_0"];

#[derive(Default)]
struct Generator {
    state: u64,
    model: u8,
    is_pixel: bool,
    variables: Vec<values::Variable>,
    functions: usize,
    /// The calls in this function.
    calls: usize,
    names: usize,
    loops: usize,
    /// In a `switch` in a loop, FXC gets a `return` wrong and refuses a `continue`.
    is_in_looped_switch: bool,
}

/// `note` mixes a value into the result.
const FLOATS: &str = "\
typedef float Whole; typedef float2 Whole2; typedef float4 Whole4;
static float4 sum = 1;
#define note(x) sum = SMALL(sum.yzwx + widen(x))
float4 widen(float1 x) { return x.x; } float4 widen(float2 x) { return x.xyxy; }
float4 widen(float3 x) { return x.xyzx; } float4 widen(float4 x) { return x; }
";

const INTEGERS: &str = "\
typedef int Whole; typedef int2 Whole2; typedef int4 Whole4;
static uint4 sum = 1, bits = asuint(given[1]) * 0x9e3779b1u;
static int4 ints[2] = { asint(given[2]) << 9, (int4)floats[3] };
#define note(x) mix(widen((x) * 5))
void mix(uint4 x) { sum = sum.yzwx * 3 + x; }
uint4 widen(int1 x) { return x.x; } uint4 widen(int2 x) { return x.xyxy; }
uint4 widen(int3 x) { return x.xyzx; } uint4 widen(int4 x) { return x; }
";

const GLOBALS: &str = "\
float4 given[4];
static const float4 floats[4] = (float4[4])(floor(frac(float4x4(given[0], given[1], given[2], given[3])) * 32) / 4 - 3);
static const float2 table[3] = { 1.5, -2, 0, 7, 0.25, 3 };
static bool3 flags = floats[0].yzw > 0;
";

/// A program with one constant buffer of 16 floats. It writes `SV_Target` from `TEXCOORD0`, or 128
/// integers to `u0`.
pub fn program(seed: u64, profile: &str) -> String {
    let model = profile.as_bytes()[3] - b'0';
    let is_pixel = profile.starts_with("ps");
    let model = if model == 5 && seed % 16 >= 12 { forms::WITH_DOUBLES } else { model };
    let mut generator = Generator { state: seed, model, is_pixel, ..Generator::default() };
    let mut out =
        [forms::MACROS, GLOBALS, if model < 4 { FLOATS } else { INTEGERS }, statements::RECORD]
            .concat();
    generator.add("floats[?4]", Base::Float, 4, false);
    generator.add("table[?3]", Base::Float, 2, false);
    generator.add("flags", Base::Bool, 3, true);
    if model >= 4 {
        generator.add("ints[?2]", Base::Int, 4, true);
        generator.add("bits", Base::Uint, 4, true);
    }
    if !is_pixel {
        out += "RWStructuredBuffer<int4> results; groupshared uint2 own[32][2]; static uint id;\n";
        generator.add("own[id][?2]", Base::Uint, 2, true);
        generator.add("results[id]", Base::Int, 4, true);
    }
    for _ in 0..if model < 4 { 2 } else { 3 } {
        out += &generator.function();
    }
    let body = format!(
        "Record r = {{ a.wz, a.xyz - 2, a.wyx / 2.0, a.yzxw }}; float2 c;\n\
         Whole2 last = f{}(a, r, a.zw - 1.5, c); note(last); note(a); note(c); note(flags);",
        generator.functions - 1
    );
    out + &match (is_pixel, model) {
        (false, _) => format!(
            "[numthreads(32, 1, 1)] void main(uint index : SV_GroupIndex) {{\n\
             id = index; int4 a = id % uint4(2, 3, 5, 7); bits *= id; own[id][0] = id; own[id][1] = bits.xy;\n\
             {body}\nresults[id] += sum + bits + ints[id % 2] + uint4(own[id][0], own[id][1]);\n}}\n"
        ),
        (true, ..4) => {
            format!(
                "float4 main(float4 t : TEXCOORD0) : SV_Target {{\nfloat4 a = floor(t * 7.01);\n{body}\nreturn sum;\n}}\n"
            )
        }
        (true, _) => format!(
            "float4 main(float4 t : TEXCOORD0) : SV_Target {{\nint4 a = floor(t * 7.01); bits *= a.yxwz;\n{body}\n\
             return (sum + bits + ints[a.x & 1]) % 65521;\n}}\n"
        ),
    }
}
