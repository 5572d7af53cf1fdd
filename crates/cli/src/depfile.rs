//! Depfiles.

/// A file's name as Make and Ninja read it.
fn escaped(name: &str, is_target: bool) -> Result<String, String> {
    if name.contains(['\n', '\r', '\t']) || name.ends_with('\\') {
        return Err(format!("a depfile cannot name {name:?}"));
    }
    let mut text = String::new();
    let mut backslashes = 0;
    for character in name.chars() {
        match character {
            ' ' | '#' | ':' | '=' => text.extend(std::iter::repeat_n('\\', backslashes + 1)),
            '|' if !is_target => text.extend(std::iter::repeat_n('\\', backslashes + 1)),
            '%' if is_target => text.extend(std::iter::repeat_n('\\', backslashes + 1)),
            // Make looks for the start of a recipe twice, and halves the backslashes each time.
            ';' => text.extend(std::iter::repeat_n('\\', 3 * backslashes + 3)),
            '$' => text.push('$'),
            _ => {}
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        text.push(character);
    }
    Ok(text)
}

/// The rule that makes the targets depend on the input and on all that it included.
pub fn make_rule(targets: &[&str], input: &str, includes: &[String]) -> Result<String, String> {
    let targets: Vec<_> =
        targets.iter().map(|target| escaped(target, true)).collect::<Result<_, _>>()?;
    let sources = std::iter::once(input)
        .filter(|&input| input != "-")
        .chain(includes.iter().map(String::as_str));
    let sources: String = sources
        .map(|source| Ok(format!(" \\\n  {}", escaped(source, false)?)))
        .collect::<Result<_, String>>()?;
    Ok(format!("{}:{sources}\n", targets.join(" ")))
}
