//! Finds a cut in the listing.

use crate::input::Input;
use crate::listing::{self, Line};
use crate::{Format, Result};
use dxshift_interface::{bail, ensure, error};
use dxshift_ir::CutLane;

/// Some lanes after one instruction of bytecode, named as [`disassemble`](crate::disassemble) shows
/// them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cut {
    /// One to four lanes: `r0.zxy`, `r1`, `r0.x,r2.zw`, or for DXIL `%12,%15`.
    pub lanes: String,
    /// The number of the instruction's line, or a start of its text that no other has.
    /// For DXIL it is by default the last definition of the values.
    pub after: Option<String>,
    /// Whether the registers of DXBC hold signed integers, which are converted to floats and back.
    pub holds_integers: bool,
}

/// Listings pad in their own ways.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn instruction<'a>(lines: &'a [Line], name: &str) -> Result<&'a Line> {
    if let Ok(number) = name.parse::<usize>() {
        let line = lines.iter().find(|line| line.number == number);
        return line
            .ok_or_else(|| error!(Options, "line {number} of the listing is no instruction"));
    }
    let wanted = squeezed(name);
    let mut found: Vec<_> =
        lines.iter().filter(|line| squeezed(&line.text).starts_with(&wanted)).collect();
    if found.iter().any(|line| squeezed(&line.text) == wanted) {
        found.retain(|line| squeezed(&line.text) == wanted);
    }
    match found[..] {
        [line] => Ok(line),
        [] => bail!(Options, "no instruction of the listing starts with {name:?}"),
        _ => {
            let numbers: Vec<_> =
                found.iter().take(8).map(|line| line.number.to_string()).collect();
            bail!(
                Options,
                "{} instructions start with {name:?}; give a line, such as {}",
                found.len(),
                numbers.join(", ")
            )
        }
    }
}

impl Cut {
    /// These lanes, with no instruction yet.
    pub fn new(lanes: impl Into<String>) -> Self {
        Self { lanes: lanes.into(), after: None, holds_integers: false }
    }

    /// Sets the instruction.
    #[must_use]
    pub fn after(self, instruction: impl ToString) -> Self {
        Self { after: Some(instruction.to_string()), ..self }
    }

    pub(super) fn find(&self, input: &Input) -> Result<(dxshift_ir::Cut, Line)> {
        let format = input.format;
        ensure!(
            matches!(format, Format::D3dbc | Format::Dxbc | Format::Dxil),
            Options,
            "a cut is named in the listing of a Direct3D shader's bytecode; convert the {format} first"
        );
        let lines = listing::lines(input)?;
        let mut lanes = Vec::new();
        let mut last_definition = None;
        for name in self.lanes.split(',').map(str::trim) {
            if format == Format::Dxil {
                let definition = lines
                    .iter()
                    .position(|line| line.text.split_once(" = ").is_some_and(|it| it.0 == name));
                let definition = definition
                    .ok_or_else(|| error!(Options, "the listing defines no value {name:?}"))?;
                lanes.push(CutLane {
                    register: name.into(),
                    origin: lines[definition].origin,
                    lane: 0,
                });
                last_definition = last_definition.max(Some(definition));
            } else {
                let (register, letters) = name.split_once('.').unwrap_or((name, "xyzw"));
                let named = |lane| CutLane { register: register.into(), origin: 0, lane };
                lanes.extend(super::lanes(letters)?.into_iter().map(named));
            }
        }
        ensure!(
            lanes.len() <= 4,
            Options,
            "a cut has at most four lanes, and {} has {}",
            self.lanes,
            lanes.len()
        );
        let line = match (&self.after, last_definition) {
            (Some(name), _) => instruction(&lines, name)?,
            (None, Some(definition)) => &lines[definition],
            (None, None) => {
                bail!(Options, "a cut in registers needs the instruction that it comes after")
            }
        };
        Ok((
            dxshift_ir::Cut { origin: line.origin, lanes, holds_integers: self.holds_integers },
            line.clone(),
        ))
    }
}
