//! Random statements and functions.

use super::Generator;
use super::forms::Base;
use super::values::Variable;

/// The members of `Record`. `Whole` is `int`, or `float` in Shader Model 3.
pub(super) const RECORD: &str =
    "struct Record { Whole2 first; float3 rest[2]; row_major float2x2 grid; };\n";

impl Generator {
    pub(super) fn whole(&self) -> Base {
        if self.model < 4 { Base::Float } else { Base::Int }
    }

    pub(super) fn add(
        &mut self,
        path: impl Into<String>,
        base: Base,
        lanes: usize,
        is_writable: bool,
    ) {
        self.variables.push(Variable { path: path.into(), base, lanes, is_writable });
    }

    fn add_record(&mut self, path: &str) {
        let members = [
            ("first", self.whole(), 2),
            ("rest[!2]", Base::Float, 3),
            ("grid[!2]", Base::Float, 2),
        ];
        for (name, base, lanes) in members {
            self.add(format!("{path}.{name}"), base, lanes, true);
        }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn test(&mut self, depth: usize) -> String {
        self.value(Base::Bool, 1, depth)
    }

    fn record(&mut self) -> String {
        let first = self.storable(self.whole(), 2, 1);
        let rest = self.small(3, 1);
        format!("{first}, {rest}, {}, {}", self.small(3, 0), self.small(4, 0))
    }

    /// A whole record in scope.
    fn some_record(&mut self, is_target: bool) -> String {
        let path = self.variable(|it| it.path.ends_with(".first")).path;
        self.element(path.trim_end_matches(".first"), is_target, 1)
    }

    fn declaration(&mut self) -> String {
        let base = self.base();
        let lanes = 1 + self.below(4);
        let length = 2 + self.below(3);
        let name = self.name();
        let ty = base.name();
        let (declarator, indices, count) = match self.below(9) {
            0 => (format!("{ty}{length}x{lanes} {name}"), format!("[!{length}]"), length),
            1 | 2 => (format!("{ty}{lanes} {name}[{length}]"), format!("[?{length}]"), length),
            3 => {
                (format!("{ty}{lanes} {name}[2][{length}]"), format!("[?2][?{length}]"), 2 * length)
            }
            4 => {
                let text = format!(
                    "Record {name}[2] = {{ {}, {} }};",
                    self.record(),
                    self.some_record(false)
                );
                self.add_record(&format!("{name}[!2]"));
                return text;
            }
            _ => (format!("{ty}{lanes} {name}"), String::new(), 1),
        };
        let values: Vec<_> = (0..count).map(|_| self.storable(base, lanes, 2 / count)).collect();
        self.add(name + &indices, base, lanes, true);
        format!("{declarator} = {{ {} }};", values.join(", "))
    }

    fn assignment(&mut self) -> String {
        let variable = self.variable(|it| it.is_writable);
        let base = variable.base;
        let lanes = 1 + self.below(variable.lanes);
        let target = self.place(&variable, lanes, true, 1);
        let value = self.storable(base, lanes, 2);
        let forms: &[_] = match base {
            Base::Float | Base::Bool => &["T = V;", "T = V;", "note(V);", "note(T = V);"],
            _ if self.below(2) == 0 => &["T = V;", "T += V;", "T -= V;", "T ^= V;", "note(V);"],
            _ => &[
                "T *= V | 1;",
                "T >>= V & 3;",
                "T <<= V & 3;",
                "T |= V;",
                "T /= V & 3 | 1;",
                "note(T++);",
                "note(--T);",
            ],
        };
        let part = |letter| match letter {
            'T' => target.clone(),
            'V' => value.clone(),
            _ => String::from(letter),
        };
        self.pick(forms).chars().map(part).collect()
    }

    /// Compilers differ where an argument is a global that the function changes too, so none is.
    fn call(&mut self) -> String {
        let function = self.below(self.functions);
        let whole = self.whole();
        let name = self.name();
        let changed = self.variable(|it| {
            it.path.starts_with(['a', 'v']) && it.is_writable && (it.base, it.lanes) == (whole, 4)
        });
        let arguments =
            [self.place(&changed, 4, true, 0), self.some_record(false), self.small(2, 1)]
                .join(", ");
        self.calls += 1;
        self.add(name.clone(), Base::Float, 2, true);
        format!(
            "float2 {name}; {{ Whole2 result = f{function}({arguments}, {name}); note(result); }}"
        )
    }

    fn repetition(&mut self, depth: usize) -> String {
        let counter = self.name();
        let most = 1 + self.below(4);
        let known = self.variables.len();
        let (limit, attribute) = match self.below(2) {
            0 => (most.to_string(), self.pick(&["", "[unroll]", "[loop]"])),
            _ => {
                (format!("(int)min(abs({}), {most})", self.small(1, 0)), self.pick(&["", "[loop]"]))
            }
        };
        self.add(format!("((Whole){counter})"), self.whole(), 1, false);
        self.loops += 1;
        let body = self.block(depth);
        self.loops -= 1;
        self.variables.truncate(known);
        let start = format!("int {counter} = 0");
        let end = format!("{counter}n");
        let text = match self.below(if self.model < 4 { 1 } else { 6 }) {
            0..=2 => format!("{attribute} for ({start}; {counter} < {end}; {counter}++) {body}"),
            3 => format!("{start}; {attribute} while ({counter}++ < {end}) {body}"),
            4 => format!("{start}; {attribute} do {body} while (++{counter} < {end});"),
            _ => format!(
                "{start}; [loop] for (;;) {{ note({counter}); \
                 if (++{counter} > {end}) break; {body} }}"
            ),
        };
        format!("int {end} = {limit}; {text}")
    }

    fn selection(&mut self, depth: usize) -> String {
        let mut text = format!("switch ((int){} % 5) {{\n", self.value(Base::Int, 1, 1));
        let was_in_switch = std::mem::replace(&mut self.is_in_looped_switch, self.loops > 0);
        for label in ["case 1: case -3:", "default:", "case 0:", "case 2: case 4:"] {
            if label == "case 0:" || self.below(4) > 0 {
                text += &format!("{label} {} break;\n", self.block(depth));
            }
        }
        self.is_in_looped_switch = was_in_switch;
        text + "}"
    }

    fn leaving(&mut self) -> String {
        let may_return = !self.is_in_looped_switch && (self.loops == 0 || self.model >= 4);
        let jump = match self.below(4) {
            0 | 1 if self.loops > 0 && !self.is_in_looped_switch => {
                self.pick(&["break", "continue"]).into()
            }
            2 if self.is_pixel && self.below(4) == 0 => {
                return format!("if ({} > 6) discard;", self.small(1, 0));
            }
            _ if may_return => format!("return {}", self.storable(self.whole(), 2, 1)),
            _ => "break".into(),
        };
        let last = if self.below(2) == 0 { self.assignment() } else { String::new() };
        format!("if ({}) {{ {last} {jump}; }}", self.test(2))
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 10 } else { 17 }) {
            0 | 1 => self.declaration(),
            2 | 3 if self.functions > 0 && self.calls < 2 && self.loops < 2 => self.call(),
            4 => self.leaving(),
            5 if self.loops > 0 => self.leaving(),
            6 if self.below(2) == 0 => {
                format!("{} = {};", self.some_record(true), self.some_record(false))
            }
            10..=12 => {
                let attribute = self.pick(&["", "", "[branch] "]);
                let test = self.test(2);
                let text = format!("{attribute}if ({test}) {}", self.block(depth - 1));
                if self.below(2) == 0 {
                    format!("{text} else {}", self.block(depth - 1))
                } else {
                    text
                }
            }
            13 if self.model >= 4 => self.selection(depth - 1),
            14..=16 if self.loops < 2 => self.repetition(depth - 1),
            _ => self.assignment(),
        }
    }

    /// Statements, and then a note of some variables that end there, so that they matter.
    fn statements(&mut self, count: usize, depth: usize, known: usize) -> String {
        let mut text: String = (0..count).map(|_| self.statement(depth) + "\n").collect();
        for at in known..self.variables.len() {
            let variable = self.variables[at].clone();
            if self.model >= 4 || self.below(2) == 0 {
                text += &format!("note({});\n", self.place(&variable, variable.lanes, false, 1));
            }
        }
        text
    }

    fn block(&mut self, depth: usize) -> String {
        let known = self.variables.len();
        let count = 1 + self.below(3);
        let text = self.statements(count, depth, known);
        self.variables.truncate(known);
        format!("{{\n{text}}}")
    }

    pub(super) fn function(&mut self) -> String {
        let known = self.variables.len();
        let whole = self.whole();
        self.add("a", whole, 4, true);
        self.add("b", Base::Float, 2, true);
        self.add("c", Base::Float, 2, true);
        self.add_record("r");
        self.calls = 0;
        let first = if self.functions > 0 { self.call() } else { String::new() };
        let body = self.statements(if self.model < 4 { 3 } else { 5 }, 2, known + 3);
        let number = self.functions;
        let result = self.storable(whole, 2, 2);
        self.variables.truncate(known);
        self.functions += 1;
        format!(
            "Whole2 f{number}(inout Whole4 a, Record r, float2 b, out float2 c) {{\n\
             c = b.yx; {first}\n{body}return {result};\n}}\n"
        )
    }
}
