//! Seeded random HLSL programs.
//!
//! Every value is defined and every number is whole and small, so two right compilers agree exactly.

use std::fmt::Write as _;

/// The profiles that [`program`] writes for.
pub const PROFILES: [&str; 4] = ["cs_5_0", "ps_5_0", "ps_4_0", "ps_3_0"];

/// A name, its type, and the lanes of one element.
#[derive(Clone)]
struct Variable {
    text: String,
    lanes: usize,
    /// The elements of an array or the rows of a matrix; 0 for neither.
    length: usize,
    is_writable: bool,
}

struct Generator {
    state: u64,
    /// Whether there are only floats, and no computed addresses to write to.
    is_legacy: bool,
    variables: Vec<Variable>,
    functions: usize,
    names: usize,
    loops: usize,
    /// FXC gets a `return` wrong in a `switch` in a loop.
    looped_switches: usize,
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % count
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn base(&mut self) -> &'static str {
        if self.is_legacy { "float" } else { self.pick(&["int", "int", "uint"]) }
    }

    /// `lanes` lanes of a variable. Those of a target are all different.
    fn place(&mut self, lanes: usize, is_target: bool, depth: usize) -> String {
        let fitting: Vec<_> =
            self.variables.iter().filter(|it| !is_target || it.is_writable && it.lanes >= lanes).cloned().collect();
        let Variable { mut text, lanes: own, length, .. } = fitting[self.below(fitting.len())].clone();
        let may_compute = depth > 0 && !self.is_legacy && (!is_target || text.starts_with('v'));
        match length {
            0 => {}
            _ if may_compute && self.below(2) == 0 => {
                text = format!("{text}[(uint)({}) % {length}]", self.value(1, depth - 1))
            }
            _ => text = format!("{text}[{}]", self.below(length)),
        }
        let mut letters: Vec<_> = "xyzw"[..own].chars().collect();
        let mut letter = |_| {
            let at = self.below(letters.len());
            if is_target { letters.remove(at) } else { letters[at] }
        };
        format!("{text}.{}", (0..lanes).map(&mut letter).collect::<String>())
    }

    fn test(&mut self, lanes: usize, depth: usize) -> String {
        let (a, operator, b) =
            (self.value(lanes, depth), self.pick(&["<", "<=", ">", ">=", "==", "!="]), self.value(lanes, depth));
        match self.below(6) {
            0 if depth > 0 => {
                format!("({a} {operator} {b} {} {})", self.pick(&["&&", "||"]), self.test(lanes, depth - 1))
            }
            1 => format!("!({a} {operator} {b})"),
            2 if lanes == 1 && depth > 0 => format!("{}({})", self.pick(&["any", "all"]), self.test(3, depth - 1)),
            _ => format!("({a} {operator} {b})"),
        }
    }

    fn value(&mut self, lanes: usize, depth: usize) -> String {
        let (base, inner) = (self.base(), depth.saturating_sub(1));
        let next = |this: &mut Self| this.value(lanes, inner);
        match if depth == 0 { self.below(4) } else { self.below(15) } {
            0 => format!("({base}{lanes}){}", self.below(9)),
            1..=3 => self.place(lanes, false, depth),
            4..=6 if self.is_legacy => format!("({} {} {})", next(self), self.pick(&["+", "-"]), next(self)),
            4..=6 => format!("({} {} {})", next(self), self.pick(&["+", "-", "*", "^", "&", "|"]), next(self)),
            7 if self.is_legacy => format!("(clamp({}, -4, 4) * clamp({}, -4, 4))", next(self), next(self)),
            7 => format!("({} {} ({} & 7 | 1))", next(self), self.pick(&["/", "%", "<<", ">>"]), next(self)),
            8 => format!("({} ? {} : {})", self.test(lanes, inner), next(self), next(self)),
            9 => format!("{}({}, {})", self.pick(&["min", "max"]), next(self), next(self)),
            10 if lanes > 1 => format!("{base}{lanes}({}, {})", self.value(lanes - 1, inner), self.value(1, inner)),
            11 => format!("({base}{lanes}){}", self.test(lanes, inner)),
            12 => format!("({base}{lanes})dot({}, {base}3(1, 2, 1))", self.value(3, inner)),
            13 => format!("({base}{lanes})mul(({base}4){}, ({base}4x4)uniforms)", self.test(4, inner)),
            _ => format!("(-{})", next(self)),
        }
    }

    fn declare(&mut self, out: &mut String, prefix: &str, depth: usize) {
        let (base, lanes, kind) = (self.base(), 1 + self.below(4), self.below(5));
        let length = if kind < 2 { 2 + self.below(3) } else { 0 };
        self.names += 1;
        let text = format!("{}{}", if kind == 0 { 'm' } else { 'v' }, self.names);
        let values: Vec<_> = (0..length.max(1)).map(|_| self.value(lanes, depth)).collect();
        let declarator = match kind {
            0 => format!("{base}{length}x{lanes} {text}"),
            1 => format!("{base}{lanes} {text}[{length}]"),
            _ => format!("{base}{lanes} {text}"),
        };
        let _ = writeln!(out, "{prefix}{declarator} = {{ {} }};", values.join(", "));
        self.variables.push(Variable { text, lanes, length, is_writable: true });
    }

    fn repetition(&mut self, out: &mut String, depth: usize) {
        self.names += 1;
        let (counter, most) = (format!("i{}", self.names), 1 + self.below(4));
        let limit =
            if self.below(2) == 0 { most.to_string() } else { format!("(int)min({}, {most})", self.value(1, 0)) };
        let attribute = if limit.len() == 1 { self.pick(&["", "[unroll] ", "[loop] "]) } else { "[loop] " };
        let _ = write!(
            out,
            "int {counter}n = {limit}; {attribute}for (int {counter} = 0; {counter} < {counter}n; {counter}++) "
        );
        self.variables.push(Variable { text: counter, lanes: 1, length: 0, is_writable: false });
        self.loops += 1;
        self.block(out, depth);
        self.loops -= 1;
        self.variables.pop();
    }

    fn statement(&mut self, out: &mut String, depth: usize) {
        let lanes = 1 + self.below(4);
        let line = match self.below(if depth == 0 { 8 } else { 14 }) {
            0 => return self.declare(out, "", 1),
            1 if self.functions > 0 => {
                let (function, changed, value) = (self.below(self.functions), self.place(4, true, 0), self.value(2, 1));
                format!("{{ Number2 result = f{function}({changed}, {value}); {} = result; }}", self.place(2, true, 0))
            }
            2 if self.loops > 0 => format!("if ({}) {};", self.test(1, 0), self.pick(&["break", "continue"])),
            3 if self.below(2) == 0 && (self.loops == 0 || !self.is_legacy) && self.looped_switches == 0 => {
                format!("if ({}) return {};", self.test(1, 1), self.value(2, 1))
            }
            4 => format!("{}{};", self.place(lanes, true, 1), self.pick(&["++", "--"])),
            8..=10 => {
                let _ = write!(out, "if ({}) ", self.test(1, 1));
                self.block(out, depth - 1);
                if self.below(2) == 0 {
                    out.push_str("else ");
                    self.block(out, depth - 1);
                }
                return;
            }
            11 if !self.is_legacy => {
                let (_, loops) =
                    (writeln!(out, "switch ((uint)({}) % 5) {{", self.value(1, 1)), std::mem::take(&mut self.loops));
                self.looped_switches += loops;
                for label in ["case 1: case 3:", "default:", "case 0:"] {
                    out.push_str(label);
                    self.block(out, depth - 1);
                    out.push_str("break;\n");
                }
                (self.loops, self.looped_switches) = (loops, self.looped_switches - loops);
                "}".into()
            }
            12 | 13 if self.loops < 2 => return self.repetition(out, depth - 1),
            _ if self.is_legacy => {
                format!("{} = clamp({}, -99, 99);", self.place(lanes, true, 1), self.value(lanes, 2))
            }
            _ => format!(
                "{} {} {};",
                self.place(lanes, true, 1),
                self.pick(&["=", "+=", "^=", "-="]),
                self.value(lanes, 2)
            ),
        };
        let _ = writeln!(out, "{line}");
    }

    fn block(&mut self, out: &mut String, depth: usize) {
        let known = self.variables.len();
        out.push_str("{\n");
        (0..1 + self.below(3)).for_each(|_| self.statement(out, depth));
        out.push_str("}\n");
        self.variables.truncate(known);
    }

    fn function(&mut self, out: &mut String) {
        let (known, variable) = (self.variables.len(), |text: &str, lanes| Variable {
            text: text.into(),
            lanes,
            length: 0,
            is_writable: true,
        });
        let _ =
            writeln!(out, "Number2 f{}(inout Number4 a, Number2 b) {{\nPair p = {{ b, a, a.wzyx }};", self.functions);
        self.variables.extend([
            variable("a", 4),
            variable("b", 2),
            variable("p.first", 2),
            Variable { length: 2, ..variable("p.rest", 4) },
        ]);
        (0..if self.is_legacy { 3 } else { 5 }).for_each(|_| self.statement(out, 2));
        let _ = writeln!(out, "return {} + p.first + p.rest[1].xy;\n}}", self.value(2, 2));
        self.variables.truncate(known);
        self.functions += 1;
    }
}

/// A program with one constant buffer of 16 floats. It writes `SV_Target` from `TEXCOORD0`, or 128 integers to `u0`.
pub fn program(seed: u64, profile: &str) -> String {
    let is_legacy = profile == "ps_3_0";
    let mut generator = Generator {
        state: seed,
        is_legacy,
        variables: Vec::new(),
        functions: 0,
        names: 0,
        loops: 0,
        looped_switches: 0,
    };
    let number = if is_legacy { "float" } else { "int" };
    let mut out = format!(
        "typedef {number}2 Number2; typedef {number}4 Number4;\nstruct Pair {{ Number2 first; Number4 rest[2]; }};\n"
    );
    out +=
        "float4x4 given; static Number4 uniforms[4] = (Number4[4])floor(frac(given) * 8); static Number4 state = 1;\n";
    generator.variables.push(Variable { text: "uniforms".into(), lanes: 4, length: 4, is_writable: false });
    generator.variables.push(Variable { text: "state".into(), lanes: 4, length: 0, is_writable: true });
    (0..if is_legacy { 2 } else { 3 }).for_each(|_| generator.function(&mut out));
    let body = format!(
        "Number2 last = f{}(a, a.zw + 1); a = a * 3 + state + last.xyyx + mul(a > 2, ({number}4x4)uniforms);",
        generator.functions - 1
    );
    out + &match profile {
        "cs_5_0" => format!(
            "RWStructuredBuffer<int4> results;\n[numthreads(32, 1, 1)] void main(uint id : SV_GroupIndex) {{ int4 a = id % int4(2, 3, 5, 7); {body} results[id] = a; }}\n"
        ),
        _ => {
            let result = if is_legacy { "a" } else { "a % 251" };
            format!(
                "float4 main(float4 t : TEXCOORD0) : SV_Target {{ Number4 a = floor(t * 7.01); {body} return {result}; }}\n"
            )
        }
    }
}
