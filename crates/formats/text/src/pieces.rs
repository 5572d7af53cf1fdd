//! The things that [`put!`] writes.

use crate::glsl::Feature;
use crate::{Language, Printer};
use dxshift_interface::Name;
use dxshift_ir::{Scalar, Type, Value};

/// Writes each piece in turn.
macro_rules! put {
    ($printer:expr, $($piece:expr),+ $(,)?) => {{
        $(let piece = $piece; $crate::pieces::Piece::put(piece, $printer);)+
    }};
}
/// Writes the pieces as one indented line.
macro_rules! line {
    ($printer:expr, $($piece:expr),+ $(,)?) => {{
        $printer.indent();
        $crate::pieces::put!($printer, $($piece),+, "\n");
    }};
}
pub(crate) use {line as put_line, put};

pub(crate) trait Piece {
    fn put<L: Language>(self, p: &mut Printer<L>);
}

impl Piece for &str {
    #[inline]
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.out.push_str(self);
    }
}

impl Piece for Name {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.out.push_str(&self);
    }
}

impl Piece for u32 {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        if self >= 10 {
            (self / 10).put(p);
        }
        p.out.push(char::from(b'0' + (self % 10) as u8));
    }
}

/// The shortest digits that give the number back. It is finite.
impl Piece for f32 {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.out.push_str(zmij::Buffer::new().format_finite(self));
    }
}

impl Piece for usize {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        (self as u32).put(p);
    }
}

impl Piece for std::fmt::Arguments<'_> {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        // Writing to a string cannot fail.
        let _ = std::fmt::Write::write_fmt(&mut p.out, self);
    }
}

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Choice,
    /// `&&` and `||`, which get parentheses when they are mixed.
    Logic,
    Comparison,
    /// Shifts and bitwise operators. They always get parentheses within another operator.
    Bits,
    Sum,
    Product,
    Prefix,
    Postfix,
}

/// A value as an expression.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub value: Value,
    /// Whether an integer must be signed or unsigned.
    pub is_signed: Option<bool>,
    /// The loosest binding that needs no parentheses here.
    pub binding: Binding,
    /// Whether a vector of equal lanes may be written as a scalar.
    pub may_shrink: bool,
}

pub(crate) fn any(value: Value) -> Operand {
    Operand { value, is_signed: None, binding: Binding::Choice, may_shrink: false }
}

pub(crate) fn signed_if(is_signed: bool, value: Value) -> Operand {
    Operand { is_signed: Some(is_signed), ..any(value) }
}

pub(crate) fn int(value: Value) -> Operand {
    signed_if(true, value)
}

pub(crate) fn uint(value: Value) -> Operand {
    signed_if(false, value)
}

impl Operand {
    pub fn at(self, binding: Binding) -> Self {
        Self { binding, ..self }
    }

    pub fn tight(self) -> Self {
        self.at(Binding::Postfix)
    }
}

impl Piece for Operand {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.operand(self);
    }
}

impl Piece for Value {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.operand(any(self));
    }
}

/// A further argument, with its comma, unless it is absent.
pub(crate) struct Also(pub Operand);

impl Piece for Also {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        if self.0.value.is_some() {
            put!(p, ", ", self.0);
        }
    }
}

/// The name of the variable that holds a value.
#[derive(Clone, Copy)]
pub(crate) struct Variable(pub Value);

impl Piece for Variable {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        let entry = p.plan[self.0.index()];
        put!(p, if entry.is_counter { "i" } else { "v" }, entry.number);
    }
}

/// The swizzle that takes `count` lanes from `first` on out of `lanes`. It is empty if it would
/// take all.
pub(crate) fn swizzle(first: usize, count: usize, lanes: usize) -> &'static str {
    const RUNS: [&str; 4] = [".xyzw", ".yzw", ".zw", ".w"];
    if count >= lanes { "" } else { RUNS[first & 3].get(..=count).unwrap_or_default() }
}

/// A type, and whether its integers are signed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Typed(pub Type, pub bool);

impl Typed {
    pub fn of(component: dxshift_interface::ComponentType, lanes: usize) -> Self {
        Self(Scalar::from(component).times(lanes), component.is_signed_integer())
    }

    pub fn lanes(self, lanes: usize) -> Self {
        Self(self.0.scalar().times(lanes), self.1)
    }
}

impl Piece for Typed {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        let (scalar, glsl_vector) = match (self.0.scalar(), self.1 || p.is_legacy()) {
            (Scalar::Bool, _) => ("bool", "bvec"),
            (Scalar::I16, true) => ("int16_t", "i16vec"),
            (Scalar::I16, false) => ("uint16_t", "u16vec"),
            (Scalar::I64, true) => ("int64_t", "i64vec"),
            (Scalar::I64, false) => ("uint64_t", "u64vec"),
            (Scalar::F16, _) => ("float16_t", "f16vec"),
            (Scalar::F32, _) => ("float", "vec"),
            (Scalar::F64, _) => ("double", "dvec"),
            (_, true) => ("int", "ivec"),
            (_, false) => ("uint", "uvec"),
        };
        p.need_scalar(self.0.scalar());
        match self.0.lanes() {
            1 => put!(p, scalar),
            lanes => put!(p, if L::IS_GLSL { glsl_vector } else { scalar }, lanes),
        }
    }
}

impl<L: Language> Printer<'_, L> {
    #[inline]
    pub(crate) fn need_scalar(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::I16 | Scalar::F16 => L::need(self, Feature::Bits16),
            Scalar::I64 => L::need(self, Feature::Int64),
            Scalar::F64 => L::need(self, Feature::Doubles),
            _ => {}
        }
    }

    pub(crate) fn indent(&mut self) {
        /// Deeper code is not indented further, so that the text grows in step with the shader.
        const SPACES: &str =
            "                                                                                ";
        self.out.push_str(&SPACES[..SPACES.len().min(4 * (self.open.len() + 1))]);
    }

    /// Writes items with commas between them.
    pub(crate) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            put!(self, if index == 0 { "" } else { ", " });
            write(self, item);
        }
    }

    /// Writes something of type `from` as the same bits of type `to`, which has as many lanes.
    pub(crate) fn reinterpret(&mut self, from: Typed, to: Typed, write: impl FnOnce(&mut Self)) {
        let (source, target) = (from.0.scalar(), to.0.scalar());
        if source == target && (from.1 == to.1 || !target.is_integer()) {
            return write(self);
        }
        let (float, is_signed) = if source.is_float() { (source, to.1) } else { (target, from.1) };
        let integer = if is_signed { ["int", "Int"] } else { ["uint", "Uint"] };
        let (name, title, width) = match float {
            Scalar::F16 => ("float16", "Float16", "16"),
            Scalar::F32 => ("float", "Float", ""),
            _ => ("double", "Double", "64"),
        };
        match (L::IS_GLSL, source.is_float()) {
            _ if source == target => put!(self, to),
            (true, true) => put!(self, name, "BitsTo", integer[1], width),
            (true, false) => put!(self, integer[0], width, "BitsTo", title),
            (false, true) => put!(self, "as", integer[0], width),
            (false, false) => put!(self, "as", name),
        }
        put!(self, "(");
        write(self);
        put!(self, ")");
    }
}
