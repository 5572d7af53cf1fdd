//! The comments before a listing's code, and the smaller parts that they state.

use crate::names::GlobalFlag;
use crate::{Opcode, Program};
use dxshift_container::linkage::{ClassInstance, ClassType, Linkage, SlotRange};
use dxshift_container::{Parts, Tag};
use dxshift_interface::{Error, Feature, Features, Result, error};
use std::ops::Range;

/// A stretch of a listing.
#[derive(Clone, Copy)]
pub(super) struct Comments<'a> {
    text: &'a str,
    base: usize,
}

/// A comment without its slashes.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub text: &'a str,
    offset: usize,
}

impl<'a> Comments<'a> {
    pub fn new(source: &'a str, range: Range<usize>) -> Self {
        Self { base: range.start, text: &source[range] }
    }

    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        let mut end = self.base;
        self.text.split_inclusive(['\n', '\r']).filter_map(move |line| {
            end += line.len();
            let text = line.trim_start().strip_prefix("//")?.trim_start();
            Some(Row { text: text.trim_end(), offset: end - text.len() })
        })
    }

    /// The rows of the first table after `title`, from its rule to the first empty comment.
    pub fn table(self, title: &str) -> Option<impl Iterator<Item = Row<'a>> + use<'a>> {
        let mut rows = self.rows();
        rows.find(|row| row.starts_with(title))?;
        let from_rule = rows.skip_while(|row| !row.text.starts_with("--"));
        Some(from_rule.skip(1).take_while(|row| !row.text.is_empty()))
    }
}

impl Row<'_> {
    /// Whether its first words are these, whatever the blanks and the letter case.
    pub fn starts_with(&self, words: &str) -> bool {
        let mut own = self.text.split_whitespace();
        words.split(' ').all(|word| own.next().is_some_and(|own| own.eq_ignore_ascii_case(word)))
    }

    pub fn malformed(&self, columns: &str) -> Error {
        error!(Invalid, "a row of this table needs: {columns}").at(self.offset)
    }

    /// The numbers in its words from `first` on, with 0xffff for a dash.
    pub fn numbers<const N: usize>(&self, first: usize, columns: &str) -> Result<[u16; N]> {
        let number = |word: &str| {
            if word == "-" {
                Some(u16::MAX)
            } else {
                word.trim_start_matches(char::is_alphabetic).parse().ok()
            }
        };
        let numbers: Option<Vec<_>> =
            self.text.split_whitespace().skip(first).take(N).map(number).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| self.malformed(columns))
    }

    fn name(&self) -> dxshift_interface::Name {
        self.text.split_whitespace().next().unwrap_or_default().into()
    }
}

fn global_flags(program: &Program) -> u32 {
    program
        .instructions
        .iter()
        .filter(|it| it.opcode == Opcode::DclGlobalFlags)
        .fold(0, |all, it| all | it.controls)
}

/// Whether a program of model 4 has something that Direct3D 10 does not know.
pub(super) fn uses_later_tokens(program: &Program) -> bool {
    let known = GlobalFlag::RefactoringAllowed.bit() | GlobalFlag::SkipOptimization.bit();
    global_flags(program) & !known != 0
}

/// The features that the note names, the global flags imply, or the parts state already.
pub(super) fn features(comments: Comments, program: &Program, parts: &Parts) -> Features {
    let stated = parts.get(b"SFI0").and_then(|part| part.first_chunk().copied());
    let mut features = Features(stated.map_or(0, u64::from_le_bytes));
    let flags = global_flags(program);
    for (flag, feature) in GlobalFlag::FEATURES {
        if flag.is_in(flags) {
            features.insert(feature);
        }
    }
    let note = comments
        .rows()
        .skip_while(|row| !row.starts_with("Note: shader requires"))
        .take_while(|row| !row.text.is_empty());
    for feature in note.filter_map(|row| Feature::from_name(row.text)) {
        features.insert(feature);
    }
    features
}

/// The numbers in one column of a row whose columns are parted by bars.
fn cell(row: Row, column: usize) -> Option<Vec<u16>> {
    let text = row.text.split('|').nth(column)?.replace('-', " ");
    text.split_whitespace().map(|word| word.parse().ok()).collect()
}

/// Some interface slots, from their rows `| Type ID | first-last | classes` and
/// `| Table ID | | tables`.
fn slot_range(classes: Row, tables: Row) -> Option<SlotRange> {
    const SLOTS: usize = 2;
    const IDS: usize = 3;
    let slots = cell(classes, SLOTS)?;
    let count = u32::from(slots.last()?.checked_sub(slots[0])?) + 1;
    let tables = cell(tables, IDS)?.into_iter().map(u32::from);
    Some(SlotRange { count, choices: cell(classes, IDS)?.into_iter().zip(tables).collect() })
}

/// Makes the `IFCE` part, unless there is one.
pub(super) fn linkage(comments: Comments, parts: &mut Parts) -> Result<()> {
    if parts.get(b"IFCE").is_some() {
        return Ok(());
    }
    let Some(types) = comments.table("Available Class Types:") else { return Ok(()) };
    let mut linkage = Linkage::default();
    for row in types {
        let sizes = row.numbers(2, "name, id, stride, textures, samplers")?.map(u32::from);
        linkage.types.push(ClassType { name: row.name(), sizes });
    }
    for row in comments.table("Available Class Instances:").into_iter().flatten() {
        let [class, places @ ..] =
            row.numbers::<5>(1, "name, type, buffer, offset, texture, sampler")?.map(u32::from);
        let name = row.name();
        let array = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
        let array = array.and_then(|(name, count)| Some((name, count.parse::<u16>().ok()?)));
        let (name, count) = array.unwrap_or((&name, 1));
        linkage.instances.push(ClassInstance {
            name: name.into(),
            class,
            count: count.into(),
            places,
        });
    }
    let with_title = |title| comments.rows().filter(move |row| row.starts_with(title));
    for (classes, tables) in with_title("| Type ID").zip(with_title("| Table ID")) {
        let Some(range) = slot_range(classes, tables) else {
            return Err(classes.malformed("the slots, and a table for each type"));
        };
        linkage.slots.push(range);
    }
    parts.set(Tag(*b"IFCE"), linkage.to_bytes());
    Ok(())
}
