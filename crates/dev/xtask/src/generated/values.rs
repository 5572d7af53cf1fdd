//! Operators, casts, overloads and intrinsics on every mix of types, from literals and from a buffer.

use super::dice::Dice;
use anyhow::{Context, Result, bail};
use dxshift::cpu::{self, Resources, Storage};

pub const EXPRESSIONS: usize = 4;
/// The buffer that operands are read from.
const INTEGERS: [i32; 8] = [0, 1, 2, 3, -1, -7, 33, 100];
/// They lie after the integers.
const FLOATS: [f32; 8] = [0.0, 1.0, 0.5, -2.5, 3.0, 0.25, -0.75, 7.5];

const LITERALS: [&str; 18] = [
    "0", "1", "2", "(-3)", "7", "33", "1u", "5u", "0x10", "true", "false", "0.5", "2.0", "(-1.5)",
    "1.5f", "0.25h", "3.0f", "2l",
];
const BASES: [&str; 5] = ["bool", "int", "uint", "half", "float"];
const ARITHMETIC: [&str; 13] =
    ["+", "-", "*", "/", "%", "<", "<=", ">", "==", "!=", "&&", "||", ">="];
const BITWISE: [&str; 5] = ["&", "|", "^", "<<", ">>"];
const UNARY_FUNCTIONS: [&str; 16] = [
    "abs",
    "sign",
    "saturate",
    "floor",
    "ceil",
    "round",
    "trunc",
    "frac",
    "any",
    "all",
    "exp2",
    "length",
    "countbits",
    "firstbitlow",
    "firstbithigh",
    "reversebits",
];
const BINARY_FUNCTIONS: [&str; 7] = ["min", "max", "dot", "mul", "step", "ldexp", "distance"];
const TERNARY_FUNCTIONS: [&str; 3] = ["clamp", "lerp", "mad"];

/// What [`compare`] binds.
pub const BUFFERS: &str = "\
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
";

/// `kind` tells which overload a value takes, and the last two lanes whether it is whole or signed.
const HEADER: &str = "\
float kind(int x) { return 1; } float kind(float x) { return 2; } float kind(bool x) { return 3; }
#define SHOW(i, e) results[i] = float4((e).x, kind((e).x), ((e) * 0 + 1).x / 2, ((e) * 0 - 1).x < 0)
";

fn leaf(dice: &mut Dice) -> String {
    let integer = dice.index(INTEGERS.len());
    let float = INTEGERS.len() + dice.index(FLOATS.len());
    match dice.roll(1..=8) {
        1 => format!("given[{integer}]"),
        2 => format!("asuint(given[{}])", integer % 4),
        3 => format!("asfloat(given[{float}])"),
        4 => format!("(given[{integer}] > 1)"),
        _ => dice.pick(&LITERALS).into(),
    }
}

fn expression(dice: &mut Dice, depth: u32) -> String {
    if depth == 0 {
        return leaf(dice);
    }
    let [a, b, c] = std::array::from_fn(|_| {
        let inner = dice.roll(0..=depth - 1);
        expression(dice, inner)
    });
    // A float is no operand of these, and a negative one has no unsigned value.
    let whole = |dice: &mut Dice, operand: &str| match dice.roll(1..=3) {
        1 => format!("(int){operand}"),
        2 => format!("(uint)(int){operand}"),
        _ => dice.pick(&["1", "(-8)", "3u", "true", "34"]).to_owned(),
    };
    // FXC folds a negation, `trunc` and `lerp` of 2^31 and more to other values than it computes.
    let may_be_huge = ["uint", "(-8)", "bit", "u)", "0x"].iter().any(|sign| a.contains(sign));
    let small = if may_be_huge { leaf(dice) } else { a.clone() };
    match dice.roll(1..=11) {
        1..=3 => match dice.pick(&ARITHMETIC) {
            // A divisor is never 0.
            operator @ ("/" | "%") => {
                format!(
                    "({a} {operator} {})",
                    dice.pick(&["2", "(-4)", "4u", "0.5", "given[2]", "true"])
                )
            }
            // FXC gets an unsigned constant less a negative one wrong.
            "-" => format!("({a} - {})", dice.pick(&["2", "3u", "0.5", "given[5]", "true"])),
            operator => format!("({a} {operator} {b})"),
        },
        4 => {
            let left = whole(dice, &a);
            match (dice.pick(&BITWISE), whole(dice, &b)) {
                // FXC takes the result of some shifts by a constant outside 0 to 31 for 0.
                ("<<", count) if count.contains('-') || count == "34" => format!("({left} << 24)"),
                (operator, right) => format!("({left} {operator} {right})"),
            }
        }
        5 => match dice.pick(&["-", "!", "+"]) {
            "-" => format!("(-{small})"),
            operator => format!("({operator}{a})"),
        },
        6 => format!("({a} ? {b} : {c})"),
        7 => match dice.pick(&BASES) {
            "uint" => format!("((uint)(int){a})"),
            base => format!("(({base}{}){a})", dice.pick(&["", "2"])),
        },
        8 | 9 => match dice.pick(&UNARY_FUNCTIONS) {
            name if name.contains("bit") => format!("{name}({})", whole(dice, &a)),
            "exp2" => format!("exp2(clamp({a}, 0, 4))"),
            "trunc" => format!("trunc({small})"),
            name => format!("{name}({a})"),
        },
        10 => match dice.pick(&BINARY_FUNCTIONS) {
            "ldexp" => format!("ldexp({a}, 2)"),
            name => format!("{name}({a}, {b})"),
        },
        _ => match dice.pick(&TERNARY_FUNCTIONS) {
            // FXC folds limits that are the wrong way round otherwise than it computes with them.
            "clamp" => format!("clamp({a}, min(abs({b}), 1), max(abs({c}), 2))"),
            "lerp" => format!("lerp({small}, {b}, {c})"),
            name => format!("{name}({a}, {b}, {c})"),
        },
    }
}

/// A vector or a matrix of numbers of any type, some of them known only at run time.
fn compound(dice: &mut Dice, shape: &str) -> String {
    let sizes = shape.split('x').map(|size| size.parse::<usize>().unwrap_or(1));
    let numbers: Vec<_> = (0..sizes.product()).map(|_| leaf(dice)).collect();
    let base = dice.pick(&["bool", "int", "int", "half", "float", "float"]);
    format!("{base}{shape}({})", numbers.join(", "))
}

/// One number out of an operation on vectors and matrices, whose shapes need not agree.
fn of_compounds(dice: &mut Dice) -> String {
    let [a, b] = std::array::from_fn(|_| {
        let shape = dice.pick(&["2", "3", "4"]);
        compound(dice, shape)
    });
    let [m, n] = std::array::from_fn(|_| {
        let shape = dice.pick(&["2x2", "2x3", "3x2", "3x3"]);
        compound(dice, shape)
    });
    let operator = dice.pick(&["+", "*", "<", "==", "&&"]);
    let scalar = leaf(dice);
    match dice.roll(1..=12) {
        1 => format!("({a} {operator} {b}).y"),
        2 => format!("({m} {operator} {n})._21"),
        3 => format!("({scalar} {operator} {m})[1].y"),
        4 => format!("mul({a}, {m}).y"),
        5 => format!("mul({m}, {a})[1]"),
        6 => format!("mul({m}, transpose({n}))._m01"),
        7 => format!("determinant({})", compound(dice, "3x3")),
        8 => format!("{}({a}, {b})", dice.pick(&["dot", "mul"])),
        9 => format!("{}({a}, {b}).y", dice.pick(&["min", "max", "step", "reflect"])),
        10 => format!("((float4){}).z", compound(dice, "2x2")),
        11 => format!("({a} ? {scalar} : {b}).y"),
        _ => format!("{}({m}._12_21)", dice.pick(&["any", "all", "length"])),
    }
}

fn of_doubles(dice: &mut Dice) -> String {
    let [a, b] = std::array::from_fn(|_| leaf(dice));
    let wide = dice.pick(&["1.5L", "(double)given[4]", "(double)asfloat(given[11])"]);
    let value = match dice.roll(1..=4) {
        1 => format!("{wide} {} {a}", dice.pick(&["+", "*", "<", "=="])),
        2 => format!("{a} ? {wide} : {b}"),
        3 => format!("{}({wide}, {a})", dice.pick(&["min", "max"])),
        _ => format!("{}({wide})", dice.pick(&["abs", "saturate", "-", "!"])),
    };
    format!("(({})({value}))", dice.pick(&["float", "int", "bool"]))
}

pub fn program(dice: &mut Dice) -> String {
    let lines: String = (0..EXPRESSIONS)
        .map(|index| {
            let value = match dice.roll(1..=12) {
                1..=3 => of_compounds(dice),
                4 => of_doubles(dice),
                choice => expression(dice, 1 + choice % 2),
            };
            format!("SHOW({index}, {value});\n")
        })
        .collect();
    format!("// /T cs_5_0\n{BUFFERS}{HEADER}[numthreads(1, 1, 1)] void main() {{\n{lines}}}\n")
}

fn results(code: &[u8]) -> Result<Vec<f32>> {
    let program = cpu::program(code, &Default::default())?;
    let given: Vec<u32> =
        INTEGERS.map(i32::cast_unsigned).into_iter().chain(FLOATS.map(f32::to_bits)).collect();
    let mut resources = Resources::default();
    resources.storage.insert("t0".parse()?, Storage::buffer(&given, 1).into());
    resources.storage.insert("u0".parse()?, Storage::buffer(&[0; 4 * EXPRESSIONS], 4).into());
    resources.storage.insert("u1".parse()?, Storage::buffer(&[0; 10], 1).into());
    cpu::dispatch(&program, &resources, [1; 3])?;
    let written = resources.storage.get(&"u0".parse()?).context("the results are gone")?;
    Ok(written.words().map(f32::from_bits).collect())
}

pub fn compare(source: &str, theirs: &[u8], ours: &[u8]) -> Result<()> {
    let theirs = results(theirs)?;
    let ours = results(ours)?;
    let agree = |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= 1e-5 * a.abs();
    for (index, (theirs, ours)) in theirs.chunks(4).zip(ours.chunks(4)).enumerate() {
        if !theirs.iter().zip(ours).all(agree) {
            let shown = source.lines().find(|line| line.starts_with(&format!("SHOW({index},")));
            bail!(
                "for result {index} FXC gives {theirs:?}, and dxshift {ours:?} {}",
                shown.unwrap_or_default()
            );
        }
    }
    Ok(())
}
