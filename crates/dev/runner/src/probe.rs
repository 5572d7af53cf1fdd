//! Probes: the values that a resource must hold.

use crate::script::words::Words;
use crate::script::{Key, Resource, Shape};
use anyhow::{Context, Result, bail, ensure};
use std::ops::Range;

/// One `probe` command.
#[derive(Clone, Debug)]
pub struct Probe {
    pub(crate) key: Key,
    columns: Range<usize>,
    rows: Range<usize>,
    layer: usize,
    /// The bytes of each value, and whether it is a float.
    width: usize,
    is_float: bool,
    expected: Vec<u64>,
    ulps: u64,
}

impl Probe {
    /// Whether it expects only floats from 0 to 1.
    pub(crate) fn is_colour(&self) -> bool {
        self.is_float
            && self.expected.iter().all(|&bits| (0.0..=1.0).contains(&f32::from_bits(bits as u32)))
    }

    pub(crate) fn parse(words: &mut Words) -> Result<Self> {
        let key = if words.0.trim_start().starts_with('(') {
            Key::FIRST_TARGET
        } else {
            Key::parse(words)?
        };
        let (columns, rows, layer) = match words.list(|words| Ok(words.number()? as usize))?[..] {
            [x] => (x..x + 1, 0..1, 0),
            [x, y] => (x..x + 1, y..y + 1, 0),
            [x, y, layer] => (x..x + 1, y..y + 1, layer),
            [left, top, right, bottom] => (left..right, top..bottom, 0),
            _ => bail!("a place has one to four numbers"),
        };
        let types = [
            ("rgba", (4, true)),
            ("f32", (4, true)),
            ("f64", (8, true)),
            ("u32", (4, false)),
            ("i32", (4, false)),
            ("u64", (8, false)),
            ("i64", (8, false)),
        ];
        let (width, is_float) = words.one_of(&types)?;
        let expected = words.list(|words| match (width, is_float) {
            (4, true) => Ok(words.float::<f32>()?.to_bits().into()),
            (_, true) => Ok(words.float::<f64>()?.to_bits()),
            (4, false) => Ok(words.number()?.into()),
            (_, false) => words.integer(),
        })?;
        ensure!(
            !expected.is_empty() && !columns.is_empty() && !rows.is_empty(),
            "the probe checks nothing"
        );
        let ulps = if is_float && words.has_number() { words.integer()? } else { 0 };
        Ok(Self { key, columns, rows, layer, width, is_float, expected, ulps })
    }

    fn matches(&self, expected: u64, found: u64) -> bool {
        let sign = 1 << (8 * self.width - 1);
        // From sign and magnitude to two's complement, where neighbouring floats differ by 1.
        let ordered =
            |bits: u64| if bits & sign == 0 { bits } else { (bits & !sign).wrapping_neg() };
        if self.is_float {
            ordered(expected).abs_diff(ordered(found)) <= self.ulps
        } else {
            expected == found
        }
    }

    fn show(&self, values: &[u64]) -> String {
        let show = |&bits: &u64| match (self.width, self.is_float) {
            (4, true) => format!("{:?}", f32::from_bits(bits as u32)),
            (_, true) => format!("{:?}", f64::from_bits(bits)),
            _ => format!("{bits:#x}"),
        };
        values.iter().map(show).collect::<Vec<_>>().join(", ")
    }

    /// `content` is level 0 of all layers, tightly packed.
    pub(crate) fn check(&self, resource: &Resource, content: &[u8]) -> Result<()> {
        let [width, height, _] = resource.extent.map(|extent| extent as usize);
        let pitch = if resource.shape == Shape::Buffer {
            0
        } else {
            4 * resource.format.lanes as usize * width
        };
        let step = if self.expected.len() == 1 { self.width } else { 16 };
        let value =
            |bytes: &[u8]| bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        for (x, y) in self.rows.clone().flat_map(|y| self.columns.clone().map(move |x| (x, y))) {
            let start = (self.layer * height + y) * pitch + x * step;
            let bytes = content
                .get(start..start + self.width * self.expected.len())
                .context("the place is outside the resource")?;
            let found = bytes.chunks(self.width).map(value);
            if !self
                .expected
                .iter()
                .zip(found.clone())
                .all(|(&expected, found)| self.matches(expected, found))
            {
                bail!(
                    "at ({x}, {y}) expected ({}) but found ({})",
                    self.show(&self.expected),
                    self.show(&found.collect::<Vec<_>>())
                );
            }
        }
        Ok(())
    }
}
