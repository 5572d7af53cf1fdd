//! Refuses what would exhaust the stack: naga recurses over chains of operators, members and
//! `else if`.

use dxshift_interface::{Result, ensure, error, limits};
use naga::{Module, TypeInner};

/// What each construct takes of the stack, in units of one operator.
const BRACKET: usize = 3;
const ELSE: usize = 3;
const BRACE: usize = 6;
const MOST: usize = BRACKET * limits::SOURCE_NESTING;

/// Upper bounds on depths between one pair of brackets.
#[derive(Default)]
struct Level {
    /// Of the `else`s, the operators, the earlier operands and the last operand of the current
    /// statement.
    branches: usize,
    operators: usize,
    operands: usize,
    operand: usize,
    /// Of all that came before.
    earlier: usize,
}

impl Level {
    fn depth(&self) -> usize {
        self.earlier.max(self.branches + self.operators + self.operands.max(self.operand))
    }

    fn end_expression(&mut self) {
        *self = Self { earlier: self.depth(), branches: self.branches, ..Self::default() };
    }

    fn end_statement(&mut self, rest: &[u8], nests_comments: bool) {
        self.end_expression();
        let goes_on = rest[blank(rest, nests_comments)..].starts_with(b"else");
        self.branches = if goes_on { self.branches + ELSE } else { 0 };
    }
}

/// The length of the spaces and comments at the start.
fn blank(text: &[u8], nests_comments: bool) -> usize {
    let mut at = 0;
    let mut open = 0;
    loop {
        at += match text[at..] {
            [b'/', b'*', ..] if open == 0 || nests_comments => {
                open += 1;
                2
            }
            [b'*', b'/', ..] if open > 0 => {
                open -= 1;
                2
            }
            [b'/', b'/', ..] if open == 0 => {
                text[at..].iter().take_while(|byte| !(b'\n'..=b'\r').contains(byte)).count()
            }
            [byte, ..] if open > 0 || !byte.is_ascii_graphic() => 1,
            _ => return at,
        };
    }
}

/// WGSL's comments nest, and GLSL's do not.
pub(super) fn check_text(text: &str, nests_comments: bool) -> Result<()> {
    const IS_PUNCTUATION: [bool; 256] = {
        let mut table = [false; 256];
        let mut rest = b"()[]{},;.+-*/%&|^<>=!~?".as_slice();
        while let [byte, others @ ..] = rest {
            table[*byte as usize] = true;
            rest = others;
        }
        table
    };
    let text = text.as_bytes();
    let mut at = 0;
    let mut level = Level::default();
    let mut outer = Vec::new();
    let too_deep = |at| error!(Limit, "brackets, operators and `else if` nest too deeply").at(at);
    while let Some(step) = text[at..].iter().position(|&byte| IS_PUNCTUATION[usize::from(byte)]) {
        let byte = text[at + step];
        let start = at + step;
        at = start + 1;
        match byte {
            b'/' if matches!(text.get(at), Some(b'/' | b'*')) => {
                at = start + blank(&text[start..], nests_comments)
            }
            b'.' => level.operand += 1,
            b',' => level.end_expression(),
            b';' => level.end_statement(&text[at..], nests_comments),
            b'(' | b'[' | b'{' => outer.push(std::mem::take(&mut level)),
            b')' | b']' | b'}' => {
                let inner = level.depth();
                level = outer.pop().unwrap_or_default();
                level.operand =
                    level.operand.max(inner) + if byte == b'}' { BRACE } else { BRACKET };
                if byte == b'}' {
                    level.end_statement(&text[at..], nests_comments);
                }
                if level.depth() > MOST {
                    return Err(too_deep(start));
                }
            }
            _ => {
                level.operators += 1;
                level.operands = level.operands.max(level.operand);
                level.operand = 0;
            }
        }
        if outer.len() > limits::SOURCE_NESTING {
            return Err(too_deep(start));
        }
    }
    // A parser has gone all the way down before it misses a closing bracket.
    let unclosed = outer.iter().fold(level.depth(), |depth, level| depth + level.depth() + BRACE);
    if unclosed > MOST { Err(too_deep(text.len())) } else { Ok(()) }
}

pub(super) fn check_types(module: &Module) -> Result<()> {
    let most = limits::LAYOUT_NESTING;
    let mut depths = Vec::new();
    // Each level of nesting is a type of its own, and comes after its parts.
    if module.types.len() <= most {
        return Ok(());
    }
    for (_, ty) in module.types.iter() {
        let depth = match &ty.inner {
            TypeInner::Struct { members, .. } => {
                members.iter().map(|it| depths[it.ty.index()] + 1).max().unwrap_or(1)
            }
            TypeInner::Array { base, .. } => depths[base.index()] + 1,
            _ => 0,
        };
        ensure!(depth <= most, Limit, "types nest deeper than {most}");
        depths.push(depth);
    }
    Ok(())
}
