//! Changes one token of a valid program.

use super::dice::Dice;

const STRANGERS: [&str; 32] = [
    "const",
    "static",
    "uniform",
    "extern",
    "shared",
    "groupshared",
    "volatile",
    "inline",
    "precise",
    "in",
    "out",
    "inout",
    "row_major",
    "unorm",
    "unsigned",
    "linear",
    "void",
    "half",
    "double",
    "float3",
    "struct",
    "typedef",
    "0",
    "1.5",
    "\"a\"",
    "=",
    ",",
    ";",
    "[2]",
    "[]",
    "-",
    "++",
];

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The lines that start with `#` or `//` stay as they are.
pub fn mutate(source: &str, dice: &mut Dice) -> String {
    let mut lines: Vec<String> = source.lines().map(str::to_owned).collect();
    let is_code =
        |&index: &usize| !lines[index].is_empty() && !lines[index].starts_with(['#', '/']);
    let code: Vec<usize> = (0..lines.len()).filter(is_code).collect();
    let line = &mut lines[dice.pick(&code)];

    let characters: Vec<char> = line.chars().collect();
    let runs = characters.chunk_by(|&a, &b| is_in_word(a) && is_in_word(b));
    let mut tokens: Vec<String> = runs.map(String::from_iter).collect();
    let visible: Vec<usize> = (0..tokens.len()).filter(|&index| tokens[index] != " ").collect();
    let chosen = dice.pick(&visible);
    let other = tokens[dice.pick(&visible)].clone();
    tokens[chosen] = match dice.roll(1..=5) {
        1 => " ".into(),
        2 => format!(" {other} "),
        3 => format!(" {} ", dice.pick(&STRANGERS)),
        _ => format!(" {} {}", dice.pick(&STRANGERS), tokens[chosen]),
    };
    *line = tokens.concat();
    lines.join("\n") + "\n"
}
