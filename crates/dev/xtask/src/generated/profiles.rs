//! Short programs that every profile can express, each under one of them.

use super::dice::Dice;
use anyhow::{Context, Result, ensure};
use dxshift::SystemValue;
use dxshift::cpu::{self, Machine, Resources};

const PROFILES: [&str; 18] = [
    "vs_1_1",
    "vs_2_0",
    "vs_2_a",
    "vs_3_0",
    "ps_2_0",
    "ps_2_a",
    "ps_2_b",
    "ps_3_0",
    "vs_4_0_level_9_1",
    "vs_4_0_level_9_3",
    "ps_4_0_level_9_1",
    "ps_4_0_level_9_3",
    "vs_4_0",
    "ps_4_0",
    "vs_4_1",
    "ps_4_1",
    "vs_5_0",
    "ps_5_1",
];

/// What [`compare`] gives its input to.
pub const ENTRY: &str = "float4 main(float4 v : TEXCOORD)";

/// No sum or product of these lies so near a whole number that rounding could decide a result.
const INPUTS: [[f32; 4]; 2] = [[0.3125, -1.75, 2.625, 0.0], [-0.4375, 1.0, -3.25, 5.5]];

const LEAVES: [&str; 10] = [
    "v",
    "v.wzyx",
    "v.yyxz",
    "v.zzzz",
    "float4(1, -2, 0.75, 3)",
    "(float4)2",
    "r",
    "r.ywxx",
    "s",
    "s.zxyw",
];

/// Steps whose results are not exact, so that they come last. Each reads values that stay live.
const ENDINGS: [&str; 9] = [
    "r += sin(s) + s;",
    "sincos(r.y, s.w, s.x); r += s;",
    "r.xyz += cross(s.xyz, r.wzy);",
    "r.zwx += normalize(abs(s.ywz) + 1);",
    "r += mul(s, float4x4(r, v, s.yxwz, v.zzxy));",
    "r += pow(abs(s) + 1, 0.5) + s;",
    "r.y += pow(abs(s.w) + 1, 1.5) + s.w;",
    "r.yx += rsqrt(abs(s.xw) + 1) * s.zz;",
    "r += s;",
];

const UNARY: [&str; 11] = [
    "abs",
    "saturate",
    "floor",
    "ceil",
    "frac",
    "sign",
    "trunc",
    "round",
    "-",
    "(float4)(int4)",
    "(float4)(bool4)",
];

fn expression(dice: &mut Dice, depth: u32) -> String {
    if depth == 0 {
        return dice.pick(&LEAVES).into();
    }
    let [a, b, c] = std::array::from_fn(|_| {
        let inner = dice.roll(0..=depth - 1);
        expression(dice, inner)
    });
    match dice.roll(1..=9) {
        1 | 2 => format!("({a} {} {b})", dice.pick(&["+", "-", "*"])),
        3 => format!("(float4)({a} {} {b})", dice.pick(&["<", ">=", "==", "!=", "&&", "||"])),
        4 => format!("({a} > 0.25 ? {b} : {c})"),
        5 | 6 => format!("{}({a})", dice.pick(&UNARY)),
        7 => format!("(float4){}({a}, {b})", dice.pick(&["min", "max", "step", "dot"])),
        8 => format!(
            "(float4)((int4){a} {} {})",
            dice.pick(&["/", "%", "*"]),
            dice.pick(&["2", "4", "-2"])
        ),
        _ => format!("lerp({a}, {b}, {c})"),
    }
}

fn statement(dice: &mut Dice) -> String {
    let first = expression(dice, 1);
    let second = expression(dice, 2);
    let target = dice.pick(&["r", "s"]);
    match dice.roll(1..=5) {
        1 => format!("if (v.x > 0) {target} = {second}; else r.xy += 1;"),
        2 => format!("for (int i = 0; i < 2; i++) {target}.zw += i * {first}.xy;"),
        3 => format!("{target}.{} = ({second}).xyz;", dice.pick(&["xyz", "wxy", "zyw"])),
        _ => format!("{target} = {second};"),
    }
}

pub fn program(dice: &mut Dice) -> String {
    let profile = dice.pick(&PROFILES);
    let output = if profile.starts_with("ps") { "SV_Target" } else { "SV_Position" };
    let mut lines = vec![
        format!("// /T {profile}\n{ENTRY} : {output} {{"),
        "float4 r = v, s = v.ywzx;".to_owned(),
        format!("{} = {};", dice.pick(&["r", "s"]), expression(dice, 1)),
    ];
    for _ in 0..dice.roll(1..=2) {
        lines.push(statement(dice));
    }
    lines.push(dice.pick(&ENDINGS).to_owned());
    lines.join("\n") + "\nreturn r; }\n"
}

fn result(code: &[u8], input: [f32; 4]) -> Result<[f32; 4]> {
    let interface = dxshift::reflect(code, &Default::default())?.interface;
    let program = cpu::program(code, &Default::default())?;
    let resources = Resources::default();
    let mut machine = Machine::new(&program, &resources, 1)?;
    if let Some(element) = interface.inputs.iter().position(|it| it.has_semantic("TEXCOORD", 0)) {
        machine.set_input(element, 0, input.map(f32::to_bits));
    }
    machine.run(&[false], None)?;
    let is_result = |it: &dxshift::Varying| {
        matches!(it.system_value, Some(SystemValue::Position | SystemValue::Target))
    };
    let output = interface.outputs.iter().position(is_result).context("it has no output")?;
    Ok(machine.output(output, 0).map(f32::from_bits))
}

/// FXC's code for the same source in model 5, not optimized. It decides where FXC's optimizer is
/// in doubt.
pub fn plain_code(source: &str) -> Result<Vec<u8>> {
    let stage = if source.contains("SV_Target") { "ps" } else { "vs" };
    let source = format!("// /T {stage}_5_0 /Od\n{source}");
    dxshift_runner::recompile_all(&[source])?.pop().context("FXC gave no result")?
}

pub fn compare(theirs: &[u8], ours: &[u8]) -> Result<()> {
    for input in INPUTS {
        let theirs = result(theirs, input)?;
        let ours = result(ours, input)?;
        let agree = theirs.iter().zip(ours).all(|(a, b)| (a - b).abs() <= 1e-4 * a.abs().max(1.0));
        ensure!(agree, "for {input:?} FXC gives {theirs:?}, and dxshift {ours:?}");
    }
    Ok(())
}
