//! Random expressions. None has a side effect.

use super::Generator;
use super::forms::{Base, forms};

/// Integers at which something often goes wrong.
const EDGES: [u32; 10] =
    [0, 1, 31, 32, 255, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0xffff_ffff];

/// A vector that a name leads to.
#[derive(Clone)]
pub(super) struct Variable {
    /// `[?N]` stands for an index below N, and `[!N]` for one that is a literal in a target.
    pub path: String,
    pub base: Base,
    pub lanes: usize,
    pub is_writable: bool,
}

impl Generator {
    pub(super) fn below(&mut self, count: usize) -> usize {
        self.state = crate::next_random(self.state);
        (self.state >> 33) as usize % count
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub(super) fn base(&mut self) -> Base {
        use Base::*;
        self.pick(if self.model < 4 {
            &[Float, Float, Float, Bool]
        } else {
            &[Int, Int, Uint, Uint, Float, Float, Bool]
        })
    }

    pub(super) fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Variable {
        let fitting: Vec<_> = self.variables.iter().filter(|it| fits(it)).cloned().collect();
        // The later of two favours locals.
        fitting[self.below(fitting.len()).max(self.below(fitting.len()))].clone()
    }

    /// A path with its indices chosen.
    pub(super) fn element(&mut self, path: &str, is_target: bool, depth: usize) -> String {
        let mut parts = path.split('[');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let Some(length) =
                part.strip_prefix(['?', '!']).map(|rest| usize::from(rest.as_bytes()[0] - b'0'))
            else {
                text += &format!("[{part}");
                continue;
            };
            let may_compute =
                depth > 0 && !(is_target && (self.model < 4 || part.starts_with('!')));
            let is_computed = may_compute && self.below(2) == 0;
            let index = if !is_computed {
                self.below(length).to_string()
            } else if self.model < 4 {
                format!("(int)clamp({}, 0, {})", self.small(1, 0), length - 1)
            } else {
                format!("(uint){} % {length}", self.value(Base::Uint, 1, depth - 1))
            };
            text += &format!("[{index}{}", &part[2..]);
        }
        text
    }

    /// Some lanes of a variable. Those of a target are all different.
    pub(super) fn place(
        &mut self,
        variable: &Variable,
        lanes: usize,
        is_target: bool,
        depth: usize,
    ) -> String {
        if lanes == 1 && variable.lanes > 1 && self.below(4) == 0 {
            return self.element(
                &format!("{}[!{}]", variable.path, variable.lanes),
                is_target,
                depth,
            );
        }
        let text = self.element(&variable.path, is_target, depth);
        let mut letters = vec!['x', 'y', 'z', 'w'];
        letters.truncate(variable.lanes);
        let letter = |_| {
            let at = self.below(letters.len());
            if is_target { letters.remove(at) } else { letters[at] }
        };
        format!("{text}.{}", (0..lanes).map(letter).collect::<String>())
    }

    fn literal(&mut self, base: Base) -> String {
        match base {
            Base::Bool => self.pick(&["false", "true"]).into(),
            Base::Float if self.below(2) == 0 => {
                self.pick(&["0.0", "1.0", "-1.0", "0.5", "2.0"]).into()
            }
            Base::Float => format!("{:?}", self.below(65) as f32 / 4.0 - 8.0),
            _ if self.below(3) == 0 => format!("{:#x}u", self.pick(&EDGES)),
            _ => (self.below(20) as i32 - if base == Base::Int { 8 } else { 0 }).to_string(),
        }
    }

    /// A float that may be multiplied or stored.
    pub(super) fn small(&mut self, lanes: usize, depth: usize) -> String {
        if depth > 0 && self.below(3) > 0 {
            format!("SMALL({})", self.value(Base::Float, lanes, depth))
        } else {
            self.leaf(Base::Float, lanes, depth)
        }
    }

    /// Something that a variable of this type may hold.
    pub(super) fn storable(&mut self, base: Base, lanes: usize, depth: usize) -> String {
        if base == Base::Float { self.small(lanes, depth) } else { self.value(base, lanes, depth) }
    }

    fn leaf(&mut self, base: Base, lanes: usize, depth: usize) -> String {
        if self.below(5) == 0 {
            let literals: Vec<_> = (0..lanes).map(|_| self.literal(base)).collect();
            return format!("{}{lanes}({})", base.name(), literals.join(", "));
        }
        let variable = self.variable(|it| it.base == base);
        self.place(&variable, lanes, false, depth)
    }

    pub(super) fn value(&mut self, base: Base, lanes: usize, depth: usize) -> String {
        let ty = format!("{}{lanes}", base.name());
        match self.below(10) {
            choice if depth == 0 || choice < 2 => return self.leaf(base, lanes, depth),
            2 if lanes > 1 => {
                let first = 1 + self.below(lanes - 1);
                let [a, b] = [first, lanes - first].map(|lanes| self.value(base, lanes, depth - 1));
                return format!("{ty}({a}, {b})");
            }
            _ => {}
        }
        let mut form =
            self.pick(&forms(base, self.model)).replace('@', &ty).replace('#', &lanes.to_string());
        if lanes == 1 {
            for name in ["PICK", "BOTH", "EITHER"] {
                form = form.replace(name, &format!("{name}1"));
            }
        }
        let mut parts = form.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for (kind, rest) in parts.map(|part| part.split_at(1)) {
            let stated = rest.chars().next().and_then(|digit| digit.to_digit(5));
            let lanes = stated.map_or(lanes, |it| it as usize);
            text += &match kind {
                "k" => self.below(32).to_string(),
                "s" => self.small(lanes, depth - 1),
                "i" => self.value(Base::Int, lanes, depth - 1),
                "u" => self.value(Base::Uint, lanes, depth - 1),
                "f" => self.value(Base::Float, lanes, depth - 1),
                "b" => self.value(Base::Bool, lanes, depth - 1),
                _ => self.value(base, lanes, depth - 1),
            };
            text += if stated.is_some() { &rest[1..] } else { rest };
        }
        text
    }
}
