//! Methods, output arguments and assignments on every kind of place.

use super::dice::Dice;
use super::values::{BUFFERS, EXPRESSIONS};

const HEADER: &str = "\
struct P {
    int2 v; float f; int a[2];
    void bump(int n) { v.y += n; f *= 2; a[1] -= n; }
    int take() { return v.x++; }
};
struct Q { P p; P list[2]; float2x2 m; };
void set(out int x, int n) { x = n; }
void set_float(out float x, int n) { x = n + 0.5; }
int add(inout int x, int n) { x += n; return x; }
void twice(inout int x, inout int y) { x += 1; y *= 3; }
void swap(inout int2 x) { x = x.yx; }
void change(inout P p, int n) { p.a[0] += n; p.bump(2); }
int sum(P p) { return p.v.x + 3 * p.v.y + 5 * p.f + 7 * p.a[0] + 11 * p.a[1]; }
static P kept = { 1, 2, 3, 4, 5 };
groupshared P shared_one;
RWStructuredBuffer<P> stored : register(u1);

int touch(int n) { kept.v.x += n; return kept.v.y++; }
";

const START: &str = "\
P own = { given[1], 7, 1.5, 2, 3 };
P list[2] = { own, kept };
Q q = { own, kept, own, 1, 2, 3, 4 };
int numbers[3] = { 1, 2, 3 };
int i = 4;
shared_one = own;
stored[0] = own;
stored[1] = kept;

";

const END: &str = "\
results[0] = float4(sum(own), sum(kept), sum(shared_one), i);
results[1] = float4(sum(list[0]), sum(list[1]), sum(q.p), sum(q.list[0]) + 2 * sum(q.list[1]));
results[2] = float4(q.m);
results[3] = float4(numbers[0], numbers[1], numbers[2], sum(stored[0]) + 2 * sum(stored[1]));
";

/// 0 or 1, from a literal or from the buffer.
fn index(dice: &mut Dice) -> &'static str {
    dice.pick(&["0", "1", "given[0]", "given[1]"])
}

fn object(dice: &mut Dice) -> String {
    match dice.roll(1..=7) {
        1 => format!("list[{}]", index(dice)),
        3 => format!("stored[{}]", index(dice)),
        2 => format!("q.list[{}]", dice.roll(0..=1)),
        _ => dice.pick(&["own", "kept", "shared_one", "q.p"]).into(),
    }
}

fn number(dice: &mut Dice) -> String {
    match dice.roll(1..=7) {
        1 => "i".into(),
        2 => format!("numbers[{}]", index(dice)),
        3 => format!("q.m{}", dice.pick(&["._12", "[1][0]", "[0].x", "._m11"])),
        _ => format!(
            "{}.{}",
            object(dice),
            dice.pick(&["v.x", "v.yx.x", "v[1]", "f", "a[0]", "a[1]"])
        ),
    }
}

fn value(dice: &mut Dice) -> String {
    match dice.roll(1..=8) {
        1 => format!("{}.take()", object(dice)),
        2 => format!("add({}, 2)", number(dice)),
        3 => "touch(3)".into(),
        4 => format!("{}++", number(dice)),
        5 | 6 => number(dice),
        _ => dice.pick(&["5", "given[3]", "-2"]).into(),
    }
}

fn statement(dice: &mut Dice) -> String {
    let action = match dice.roll(1..=9) {
        1 => format!("{}.bump({})", object(dice), value(dice)),
        2 => format!(
            "{}({}, {})",
            dice.pick(&["set", "set_float", "add"]),
            number(dice),
            value(dice)
        ),
        3 => format!("twice({}, {})", number(dice), number(dice)),
        4 => format!("swap({}.v{})", object(dice), dice.pick(&["", ".yx"])),
        5 => {
            let changed = object(dice);
            let by = value(dice);
            // FXC loses a store to the buffer that stands between the two copies of another element.
            let is_lost = changed.starts_with("stored") && by.contains("stored");
            format!("change({changed}, {})", if is_lost { "5" } else { &by })
        }
        6 => format!("{} = {}", object(dice), object(dice)),
        // FXC fails on a constructor of anything but plain variables.
        7 => format!("int2(own.v.y, i) = int2({}, 9)", value(dice)),
        _ => format!("{} {} {}", number(dice), dice.pick(&["=", "+=", "-="]), value(dice)),
    };
    let around = dice.rarely(
        4,
        &["if (given[1]) ", "if (given[0]) ", "[loop] for (int n = 0; n < given[2]; n++) "],
    );
    // FXC miscompiles a whole copy to group-shared memory in a branch or a loop.
    let is_shared_copy =
        ["change(shared_one", "shared_one ="].iter().any(|it| action.starts_with(it));
    let around = if is_shared_copy { "" } else { around };
    format!("{{ {around}{action}; }}\n")
}

pub fn program(dice: &mut Dice) -> String {
    let mut statements: String = (0..EXPRESSIONS).map(|_| statement(dice)).collect();
    // FXC moves a store to a constant element past one to a computed element, which may be the same.
    if statements.contains("stored[given") {
        statements = statements
            .replace("stored[0]", "stored[given[0]]")
            .replace("stored[1]", "stored[given[1]]");
    }
    format!(
        "// /T cs_5_0\n{BUFFERS}{HEADER}[numthreads(1, 1, 1)] void main() {{\n{START}{statements}{END}}}\n"
    )
}
