//! Files of settings.

use dxshift::{Error, ErrorKind, Result};
use std::path::Path;

/// Parses a JSON file if its extension says so, and a TOML file otherwise.
///
/// # Errors
/// If it is faulty, or does not describe a `T`.
pub fn parse_settings<T: serde::de::DeserializeOwned>(path: &Path, content: &[u8]) -> Result<T> {
    let (text, ..) = encoding_rs::UTF_8.decode(content);
    let text = text.trim_end_matches(['\0', '\x1a']);
    let parsed = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    {
        serde_json::from_str(text).map_err(|error| (error.to_string(), error.line()))
    } else {
        toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            (format!("{} at line {line}", error.message()), line)
        })
    };
    parsed.map_err(|(message, line)| {
        let hint =
            text.lines().nth(line.saturating_sub(1)).and_then(|line| line.chars().find_map(unseen));
        let hint = hint.map(|hint| format!("; that line holds {hint}")).unwrap_or_default();
        Error::new(ErrorKind::Options, message + &hint)
    })
}

/// A likely cause of a fault, which an editor does not show.
fn unseen(character: char) -> Option<&'static str> {
    match character {
        '\0' => Some("a NUL, as UTF-32 does, or UTF-16 without a byte order mark"),
        '\u{a0}' => Some("a no-break space"),
        '\u{200b}' => Some("a zero-width space"),
        '\u{feff}' => Some("a byte order mark"),
        char::REPLACEMENT_CHARACTER => Some("a byte that is not UTF-8"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    #[test]
    fn a_file_is_read_as_it_was_saved_or_the_cause_is_named() {
        for (name, text) in [("a.toml", "# note\n gain = 2\n"), ("a.json", "{\n \"gain\": 2}\n")] {
            let parse =
                |bytes: &[u8]| super::parse_settings::<BTreeMap<String, u32>>(name.as_ref(), bytes);
            let wide =
                |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
            let marked = format!("\u{feff}{text}");
            let padded = format!("{text}\x1a");
            let windows = text.replace('\n', "\r\n");
            for bytes in [marked.as_bytes(), &wide(&marked), padded.as_bytes(), windows.as_bytes()]
            {
                assert_eq!(parse(bytes).unwrap()["gain"], 2);
            }
            assert!(parse(&wide(text)).unwrap_err().message().contains("UTF-16"));
            let pasted = text.replace("\n ", "\n\u{a0}");
            assert!(parse(pasted.as_bytes()).unwrap_err().message().contains("no-break space"));
        }
    }
}
