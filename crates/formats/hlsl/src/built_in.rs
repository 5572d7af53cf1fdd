//! The names of the types that need no declaration.

use crate::dialect::Dialect;
use crate::object::{ObjectKind, Role};
use crate::symbol::{Symbol, Symbols};
use crate::types::{Base, Numeric};

#[derive(Clone, Copy)]
pub(crate) enum BuiltInType {
    Numeric(Numeric),
    /// `vector` and `matrix`, with what they are without arguments.
    Shape(Numeric),
    Object(&'static ObjectKind),
}

#[derive(Clone, Copy)]
enum Entry {
    Unexamined,
    Nothing,
    Type(BuiltInType),
}

/// What each symbol of one source is, as far as it has been asked for.
#[derive(Default)]
pub(crate) struct BuiltInTypes {
    entries: Vec<Entry>,
}

impl BuiltInTypes {
    pub fn reset(&mut self, symbols: usize) {
        self.entries.clear();
        self.entries.resize(symbols, Entry::Unexamined);
    }

    #[inline]
    pub fn named(
        &mut self,
        name: Symbol,
        symbols: &Symbols,
        dialect: &Dialect,
    ) -> Option<BuiltInType> {
        match self.entries[name.index()] {
            Entry::Type(known) => Some(known),
            Entry::Nothing => None,
            Entry::Unexamined => self.examine(name, &symbols[name], dialect),
        }
    }

    fn examine(&mut self, name: Symbol, text: &str, dialect: &Dialect) -> Option<BuiltInType> {
        let found = exact(text, dialect).or_else(|| in_any_case(text, dialect));
        self.entries[name.index()] = found.map_or(Entry::Nothing, Entry::Type);
        found
    }
}

const VECTOR: Numeric = Numeric::vector(Base::Float, 4);
const MATRIX: Numeric = Numeric::matrix(Base::Float, 4, 4);

fn numeric(name: &str) -> Option<Numeric> {
    let (rest, base) =
        Base::NAMED.iter().find_map(|&(prefix, base)| Some((name.strip_prefix(prefix)?, base)))?;
    match *rest.as_bytes() {
        [] => Some(Numeric::scalar(base)),
        [lanes @ b'1'..=b'4'] => Some(Numeric::vector(base, usize::from(lanes - b'0'))),
        [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            Some(Numeric::matrix(base, rows - b'0', columns - b'0'))
        }
        _ => None,
    }
}

/// The type that has just this name. No global can take it.
pub(crate) fn exact(name: &str, dialect: &Dialect) -> Option<BuiltInType> {
    match name {
        "vector" => return Some(BuiltInType::Shape(VECTOR)),
        "matrix" => return Some(BuiltInType::Shape(MATRIX)),
        _ => {}
    }
    if let Some(numeric) = numeric(name) {
        return Some(BuiltInType::Numeric(numeric));
    }
    let kind = ObjectKind::named(name)?;
    let exists = dialect.has_resource_ranges || !matches!(kind.role, Role::Constants(_));
    exists.then_some(BuiltInType::Object(kind))
}

/// Direct3D 9's effects spelled these in any letter case.
fn in_any_case(name: &str, dialect: &Dialect) -> Option<BuiltInType> {
    const NUMERIC: [(&str, Numeric); 4] = [
        ("float", Numeric::scalar(Base::Float)),
        ("dword", Numeric::scalar(Base::Uint)),
        ("vector", VECTOR),
        ("matrix", MATRIX),
    ];
    match NUMERIC.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some(&(_, numeric)) => Some(BuiltInType::Numeric(numeric)),
        None if dialect.has_legacy_words => {
            ObjectKind::named_in_any_case(name).map(BuiltInType::Object)
        }
        None => None,
    }
}
