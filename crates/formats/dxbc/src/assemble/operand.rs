//! Registers and literals.

use super::Parser;
use crate::encode::{Argument, IN_ORDER};
use crate::limits::TEMPS;
use crate::{ALL_LANES, File, Kind, Selection};
use dxshift_container::cursor::float;
use dxshift_interface::{MinPrecision, Result, error};

/// How deep relative indices may stand inside one another.
const INDEX_NESTING: u32 = 2;

/// Where an operand stands, which decides what its lanes mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Destination,
    Source(Kind),
    Declared,
    /// Inside this many indices.
    Index(u32),
    /// That of an `fcall`, whose last index is not its own.
    Interface,
}

/// What a register names if it has no letters.
fn implied_lanes(file: File, role: Role) -> Selection {
    use File::*;
    match (file, role) {
        (Temp | Input | Output | IndexableTemp, Role::Destination | Role::Declared) => {
            Selection::Mask(ALL_LANES)
        }
        (
            Temp | Input | IndexableTemp | ConstantBuffer | ImmediateBuffer | Resource,
            Role::Source(_),
        ) => Selection::Swizzle(IN_ORDER),
        (
            InputCoverage | InnerCoverage | Depth | DepthGreaterEqual | DepthLessEqual | StencilRef,
            _,
        ) => Selection::Scalar,
        (PrimitiveId | OutputControlPointId | OutputCoverage, Role::Declared) => Selection::None,
        (PrimitiveId | OutputControlPointId | OutputCoverage, _) => Selection::Scalar,
        _ => Selection::None,
    }
}

/// A register's name: its file, and its first index if the name holds that.
pub(super) fn register_name(word: &str) -> Option<(File, Option<u32>)> {
    let name = word.trim_end_matches(|character: char| character.is_ascii_digit());
    let digits = &word[name.len()..];
    let number = if digits.is_empty() { None } else { Some(digits.parse().ok()?) };
    match File::from_name(name)? {
        // `l(1)` is a literal, and `l1` a label.
        File::Immediate32 if number.is_some() => Some((File::Label, number)),
        file => Some((file, number)),
    }
}

/// The numbers of indices that a file can have.
fn index_counts(file: File) -> std::ops::RangeInclusive<u32> {
    use File::*;
    match file {
        Temp | ImmediateBuffer | Label | Stream | Shared | FunctionBody | FunctionTable
        | PatchConstant | This => 1..=1,
        Input | Output | Sampler | Resource | UnorderedAccess | Interface | FunctionInput
        | FunctionOutput => 1..=2,
        IndexableTemp | InputControlPoint | OutputControlPoint => 2..=2,
        ConstantBuffer => 2..=3,
        _ => 0..=0,
    }
}

impl Parser<'_> {
    pub(super) fn operand(&mut self, role: Role) -> Result<Argument> {
        let takes_modifiers = matches!(role, Role::Source(_) | Role::Index(_));
        let is_negated = takes_modifiers && self.text.take(b'-');
        let is_absolute = takes_modifiers && self.text.take(b'|');
        let place = self.text.offset();
        let (file, number) = self.text.name("a register", register_name)?;
        let mut operand = match (file, role) {
            (File::Immediate32, Role::Source(kind)) => {
                self.literals(matches!(kind, Kind::Float | Kind::Double))?
            }
            (File::Immediate32, Role::Index(_)) => self.literals(false)?,
            (File::Immediate64, Role::Source(_)) if number.is_none() => self.doubles()?,
            (File::Immediate32 | File::Immediate64, _) => {
                return Err(error!(Invalid, "a literal cannot stand here").at(place));
            }
            _ => self.register(file, number, role).map_err(|error| error.at(place))?,
        };
        if is_absolute {
            self.text.expect(b'|')?;
            operand = operand.absolute();
        }
        while self.text.take(b'{') {
            operand = self.note(operand)?;
        }
        Ok(if is_negated { operand.negated() } else { operand })
    }

    /// What stands in braces after an operand.
    fn note(&mut self, operand: Argument) -> Result<Argument> {
        let precision = |word: &str| {
            if word == "def32" { Some(None) } else { MinPrecision::from_name(word).map(Some) }
        };
        let operand = if self.text.take_word("nonuniform") {
            operand.non_uniform()
        } else {
            operand.with_precision(self.text.name("a precision such as min16f", precision)?)
        };
        // What an operand is converted to follows from the destination, so no token holds it.
        if self.text.take_word("as") {
            self.text.name("a precision such as min16f", precision)?;
        }
        self.text.expect(b'}')?;
        Ok(operand)
    }

    fn register(&mut self, file: File, number: Option<u32>, role: Role) -> Result<Argument> {
        if file == File::Temp {
            let number = number.filter(|number| *number < TEMPS);
            let number = number
                .ok_or_else(|| error!(Invalid, "an r register needs a number below {TEMPS}"))?;
            self.temps.used = self.temps.used.max(number + 1);
        }
        let mut operand =
            number.map_or(Argument::new(file), |number| Argument::register(file, number));
        let depth = if let Role::Index(depth) = role { depth } else { 0 };
        while (role != Role::Interface || operand.index_count() < 2) && self.text.take(b'[') {
            operand = self.index(operand, depth)?;
        }
        if !index_counts(file).contains(&operand.index_count()) {
            return Err(error!(
                Invalid,
                "{file} cannot have {} numbers and indices",
                operand.index_count()
            ));
        }
        let lanes = match role {
            Role::Destination | Role::Declared => self.text.mask()?.map(Selection::Mask),
            _ => self.text.swizzle()?.map(|(lanes, count)| {
                if count == 1 { Selection::One(lanes) } else { Selection::Swizzle(lanes) }
            }),
        };
        Ok(operand.with_selection(lanes.unwrap_or(implied_lanes(file, role))))
    }

    /// A sum of numbers and one register, up to its closing bracket.
    fn index(&mut self, operand: Argument, depth: u32) -> Result<Argument> {
        let mut base = 0_u32;
        let mut relative = None;
        loop {
            if relative.is_none()
                && depth < INDEX_NESTING
                && self.text.peek().is_some_and(|it| it.is_ascii_alphabetic())
            {
                relative = Some(self.operand(Role::Index(depth + 1))?);
            } else {
                base = base.wrapping_add(self.text.literal(false)?);
            }
            if !self.text.take(b'+') && self.text.peek() != Some(b'-') {
                break;
            }
        }
        self.text.expect(b']')?;
        match relative {
            _ if !operand.has_room_for(relative.as_ref()) => {
                Err(error!(Invalid, "a register has too many indices"))
            }
            Some(relative) => Ok(operand.indexed_by(base, &relative)),
            None => Ok(operand.indexed(base)),
        }
    }

    /// One to four values in parentheses, and their number.
    fn values<T: Copy + Default>(
        &mut self,
        most: usize,
        value: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<([T; 4], usize)> {
        let mut values = [T::default(); 4];
        let mut count = 0;
        self.text.expect(b'(')?;
        while count == 0 || (count < most && self.text.take(b',')) {
            values[count] = value(self)?;
            count += 1;
        }
        self.text.expect(b')')?;
        Ok((values, count))
    }

    fn literals(&mut self, is_float: bool) -> Result<Argument> {
        let (values, count) = self.values(4, |parser| parser.text.literal(is_float))?;
        Ok(if count == 1 { Argument::literal(values[0]) } else { Argument::literals(values) })
    }

    fn doubles(&mut self) -> Result<Argument> {
        let ([x, y, ..], count) = self.values(2, |parser| {
            parser.text.require("a number", |ahead| {
                let sign = if ahead.minus() { 1 << 63 } else { 0 };
                let numeral = ahead.numeral();
                match numeral.strip_prefix("0x") {
                    Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits ^ sign),
                    None => float::<f64>(numeral.trim_end_matches('l'))
                        .map(|value| value.abs().to_bits() | sign),
                }
            })
        })?;
        let scalar =
            Argument::new(File::Immediate64).scalar().with_words(&[x as u32, (x >> 32) as u32]);
        Ok(if count == 1 { scalar } else { Argument::doubles([x, y]) })
    }
}
