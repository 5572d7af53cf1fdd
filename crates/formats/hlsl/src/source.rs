//! The text of all files, and the lines that offsets in it are on.

use crate::fault::{At, Spot};
use crate::symbol::Symbols;
use crate::token::Token;
use dxshift_interface::SourcePlace;
use std::cell::OnceCell;
use std::ops::Range;

/// The characters of a line that a diagnostic holds on each side of its place.
const REACH: usize = 100;

pub(crate) struct File {
    pub name: String,
    pub range: Range<usize>,
    /// The offset of its `#include`.
    pub included_at: Option<u32>,
    /// Each `#line`: the offset from which it holds, the number of that line, and the name.
    pub renamings: Vec<(usize, u32, String)>,
    line_starts: OnceCell<Vec<usize>>,
}

/// What the preprocessor has read and made.
#[derive(Default)]
pub(crate) struct Sources {
    /// Every file in the order of reading, the main one first, and the text of pasted tokens.
    pub text: String,
    pub files: Vec<File>,
    pub symbols: Symbols,
    /// The preprocessed source. The last token is an end.
    pub tokens: Vec<Token>,
    /// The text of each `#pragma` after that word, with the number of tokens before it.
    pub pragmas: Vec<(usize, Range<usize>)>,
    /// Each `#pragma pack_matrix`: the token from which it holds, and whether it says `row_major`.
    pub packings: Vec<(usize, bool)>,
}

impl Sources {
    pub fn reset(&mut self) {
        self.text.clear();
        self.files.clear();
        self.symbols.reset();
        self.tokens.clear();
        self.pragmas.clear();
    }

    #[inline]
    pub fn text_at(&self, at: At) -> &str {
        self.tokens[at.0 as usize].text(&self.text)
    }

    /// Whether the last `#pragma pack_matrix` before a token says `row_major`.
    #[inline]
    pub fn matrix_order_before(&self, at: At) -> Option<bool> {
        let passed = self.packings.partition_point(|pragma| pragma.0 < at.0 as usize);
        self.packings[..passed].last().map(|pragma| pragma.1)
    }

    pub fn append(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        self.text.push('\n');
        start..start + text.len()
    }

    /// Adds a file in UTF-8, or in UTF-16 with a byte order mark.
    pub fn add_file(
        &mut self,
        name: String,
        content: &[u8],
        included_at: Option<u32>,
    ) -> Range<usize> {
        let range = self.append(&encoding_rs::UTF_8.decode(content).0);
        self.end_lines_with_feeds(range.start);
        self.files.push(File {
            name,
            range: range.clone(),
            included_at,
            renamings: Vec::new(),
            line_starts: OnceCell::new(),
        });
        range
    }

    /// Turns each carriage return that ends a line alone into a line feed.
    fn end_lines_with_feeds(&mut self, mut position: usize) {
        while let Some(start) =
            memchr::memchr(b'\r', &self.text.as_bytes()[position..]).map(|at| position + at)
        {
            position = start + self.text[start..].bytes().take_while(|&byte| byte == b'\r').count();
            if !self.text[position..].starts_with('\n') {
                self.text.replace_range(start..position, &"\n".repeat(position - start));
            }
        }
    }

    pub fn file_index(&self, offset: usize) -> Option<usize> {
        let index = self.files.partition_point(|file| file.range.start <= offset).checked_sub(1)?;
        (offset <= self.files[index].range.end).then_some(index)
    }

    /// The file's name, the line's number and the line's start.
    pub fn line_of(&self, offset: usize) -> Option<(&str, u32, usize)> {
        let file = &self.files[self.file_index(offset)?];
        let starts = file.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text[file.range.clone()].as_bytes());
            std::iter::once(0)
                .chain(ends.map(|end| end + 1))
                .map(|start| file.range.start + start)
                .collect()
        });
        let line = |offset| starts.partition_point(|&start| start <= offset);
        let (name, number) =
            match file.renamings[..file.renamings.partition_point(|it| it.0 <= offset)].last() {
                Some((from, number, name)) => {
                    (name, number.wrapping_add((line(offset) - line(*from)) as u32))
                }
                None => (&file.name, line(offset) as u32),
            };
        Some((name, number, starts[line(offset) - 1]))
    }

    pub fn place(&self, offset: u32) -> Option<SourcePlace> {
        let (file, line, start) = self.line_of(offset as usize)?;
        let before = self.text.get(start..offset as usize)?;
        let after = self.text.get(offset as usize..)?;
        let column = before.chars().count();
        Some(
            SourcePlace::default()
                .with_file(file.into())
                .with_line(line)
                .with_column(column as u32 + 1)
                .with_columns(column as u32 + 1..column as u32 + 2)
                .with_before(before.chars().skip(column.saturating_sub(REACH)).collect())
                .with_after(
                    after
                        .chars()
                        .take(REACH)
                        .take_while(|character| !matches!(character, '\r' | '\n'))
                        .collect(),
                ),
        )
    }

    /// The offsets of a place and of its text.
    pub fn offsets(&self, spot: Spot) -> Option<(u32, u32)> {
        match spot {
            Spot::Nowhere => None,
            Spot::Token(at) => {
                self.tokens.get(at.0 as usize).map(|token| (token.offset, token.spelled))
            }
            Spot::Text(offset, spelled) => Some((offset, spelled)),
        }
    }

    /// The words of each `#pragma` that starts with `name`, with the number of tokens before it.
    pub fn pragmas_named<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = (usize, impl Iterator<Item = &'a str>)> {
        self.pragmas.iter().filter_map(move |(position, range)| {
            let is_gap = |character: char| !character.is_ascii_alphanumeric() && character != '_';
            let mut words = self.text[range.clone()].split(is_gap).filter(|word| !word.is_empty());
            (words.next()? == name).then_some((*position, words))
        })
    }
}
