//! Macros and conditions, whose outcome is a number that the program stores.

use super::dice::Dice;
use super::values::{BUFFERS, EXPRESSIONS};

const NAMES: [&str; 4] = ["A", "B", "AB", "BA"];
const PREDEFINED: [&str; 6] = [
    "__LINE__",
    "D3DX_VERSION",
    "defined(DIRECT3D)",
    "defined D3DX",
    "defined(__FILE__)",
    "defined(__cplusplus)",
];
const OPERATORS: [&str; 12] =
    ["+", "-", "*", "<", ">=", "==", "!=", "&&", "||", "/ 2 +", "+ -", "* !"];

/// The names stand for these where no macro has them.
const HEADER: &str = "\
static const int A = 100, B = 200, AB = 300, BA = 400;
int F(int x) { return 1000 + x; }
int G(int x, int y) { return x - y; }
#define JOIN(x, y) x##y
";

/// Only the deepest sums call macros, and none is a macro's body: FXC may never come back from
/// recursion through arguments.
fn term(dice: &mut Dice, parameters: &[&'static str], depth: u32) -> String {
    let inner = |dice: &mut Dice| sum(dice, parameters, depth - 1);
    match dice.roll(if depth == 0 { 1..=4 } else { 1..=8 }) {
        1 | 2 if !parameters.is_empty() => dice.pick(parameters).into(),
        1 => dice.pick(&["1", "2", "7", "(int)010", "(int)0x1f", "(int)__LINE__"]).into(),
        2..=4 => dice.pick(&NAMES).into(),
        5 if parameters.is_empty() && depth > 1 => {
            format!("F{}({})", dice.rarely(4, &[" "]), inner(dice))
        }
        6 if parameters.is_empty() && depth > 1 => format!("G({}, {})", inner(dice), inner(dice)),
        7 if depth > 1 => format!("JOIN({})", dice.pick(&["A, B", "B, A", "1, 2"])),
        _ => format!("({})", inner(dice)),
    }
}

fn sum(dice: &mut Dice, parameters: &[&'static str], depth: u32) -> String {
    let first = term(dice, parameters, depth);
    if dice.one_in(2) {
        return first;
    }
    format!("{first} {} {}", dice.pick(&["+", "-"]), term(dice, parameters, depth))
}

fn condition(dice: &mut Dice) -> String {
    let operand = |dice: &mut Dice| match dice.roll(1..=4) {
        1 => dice.pick(&PREDEFINED).to_owned(),
        2 => format!("defined({})", dice.pick(&NAMES)),
        _ => dice
            .pick(&["0", "1", "3", "UNKNOWN", "0x10", "5u", "true", "(2 > 1 ? 4 : 0)"])
            .to_owned(),
    };
    format!("{} {} {}", operand(dice), dice.pick(&OPERATORS), operand(dice))
}

fn directive(dice: &mut Dice) -> String {
    let name = dice.pick(&NAMES);
    match dice.roll(1..=8) {
        7 => format!(
            "#{} {name}\n{}#else\n{}#endif\n",
            dice.pick(&["ifdef", "ifndef"]),
            directive(dice),
            directive(dice)
        ),
        8 => format!("#if 0\n#if {name} ( ?\n#else\nit's /* \n#endif */\n#endif\n#endif\n"),
        1 => format!("#undef {name}\n"),
        2 => format!("#undef F\n#define F(x) {}\n", sum(dice, &["x"], 1)),
        3 => format!("#undef G\n#define G(x, y) {} \\\n + y\n", sum(dice, &["x", "y"], 1)),
        4 => format!(
            "#if {}\n{}#elif {}\n{}#endif\n",
            condition(dice),
            directive(dice),
            condition(dice),
            "#undef A\n"
        ),
        _ => format!("#undef {name}\n# define {name} {} // a comment\n", sum(dice, &[], 1)),
    }
}

pub fn program(dice: &mut Dice) -> String {
    let mut lines = String::new();
    for index in 0..EXPRESSIONS {
        lines += &directive(dice);
        lines += &directive(dice);
        lines += &format!("results[{index}] = {};\n", sum(dice, &[], 2));
    }
    format!("// /T cs_5_0\n{BUFFERS}{HEADER}[numthreads(1, 1, 1)] void main() {{\n{lines}}}\n")
}
