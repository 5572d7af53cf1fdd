//! The words and numbers of one line.

use anyhow::{Context, Result, anyhow, ensure};

/// What is left of a line.
pub(crate) struct Words<'a>(pub &'a str);

impl<'a> Words<'a> {
    /// Takes a keyword or a piece of punctuation if it comes next.
    pub fn take(&mut self, keyword: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let Some(rest) = self.0.trim_start().strip_prefix(keyword) else { return false };
        // The start of a longer word is no keyword.
        if keyword.ends_with(is_word) && rest.starts_with(is_word) {
            return false;
        }
        self.0 = rest;
        true
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        ensure!(self.take(keyword), "expected {keyword:?} before {:?}", self.0);
        Ok(())
    }

    /// The meaning of the first of these keywords that comes next.
    pub fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(keyword, _)| self.take(keyword));
        found
            .map(|&(_, meaning)| meaning)
            .ok_or_else(|| anyhow!("{:?} is unknown here", self.0.trim()))
    }

    /// The text up to the next blank or punctuation; a comma before it is passed over.
    pub fn word(&mut self) -> &'a str {
        let text = self.0.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let (word, rest) = text.split_at(
            text.find(|c: char| c.is_whitespace() || "(),;]".contains(c)).unwrap_or(text.len()),
        );
        self.0 = rest;
        word
    }

    pub fn has_number(&self) -> bool {
        Words(self.0).word().starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
    }

    /// An integer in C notation, as its low 64 bits.
    pub fn integer(&mut self) -> Result<u64> {
        let word = self.word();
        let digits = word.trim_start_matches(['-', '+']).trim_end_matches(['u', 'U']);
        let magnitude = match digits.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        let magnitude = magnitude.with_context(|| format!("{word:?} is not an integer"))?;
        Ok(if word.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
    }

    pub fn number(&mut self) -> Result<u32> {
        self.integer().map(|integer| integer as u32)
    }

    /// A number as C reads a float, rounded once to the type asked for.
    pub fn float<F: std::str::FromStr>(&mut self) -> Result<F> {
        let is_hex = Words(self.0).word().contains("0x");
        let text =
            if is_hex { (self.integer()? as i64).to_string() } else { self.word().to_owned() };
        text.parse()
            .or_else(|_| text.trim_end_matches('f').parse())
            .map_err(|_| anyhow!("{text:?} is not a number"))
    }

    pub fn floats<const N: usize>(&mut self) -> Result<[f32; N]> {
        let mut floats = [0.0; N];
        for float in &mut floats {
            *float = self.float()?;
        }
        Ok(floats)
    }

    /// The items of a list in parentheses.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.take(")") {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
