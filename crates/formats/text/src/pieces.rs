//! The things that [`put!`] writes.

use crate::names::Identifier;
use crate::plan::Entry;
use crate::{Language, Printer};
use dxshift_interface::Name;
use dxshift_ir::{Lane, Scalar, Type, Value};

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
    #[inline(always)]
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.out.push(self);
    }
}

impl Piece for Name {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.out.push(&self);
    }
}

impl Piece for Identifier {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.names.write(self, &mut p.out);
    }
}

impl Piece for u32 {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        p.out.push_number(self);
    }
}

/// The shortest digits that give the number back. It is finite.
impl Piece for f32 {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        // Most constants are small whole numbers, whose digits need no search.
        let whole = self as u16;
        if f32::from(whole).to_bits() == self.to_bits() {
            return put!(p, u32::from(whole), ".0");
        }
        p.out.push(zmij::Buffer::new().format_finite(self));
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

/// How tightly an expression binds. This is a scale, from the loosest to the tightest.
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

/// The value with whichever sign it has.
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

    /// Ready for a swizzle to follow, which may be empty.
    pub fn before(self, swizzle: &str) -> Self {
        if swizzle.is_empty() { self } else { self.tight() }
    }

    pub fn shrinking_if(self, may_shrink: bool) -> Self {
        Self { may_shrink, ..self }
    }

    pub fn shrinking(self) -> Self {
        self.shrinking_if(true)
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
        p.variable(self.0);
    }
}

/// The swizzle that takes `count` lanes from `first` on out of `lanes`. It is empty if it would
/// take all.
pub(crate) fn swizzle(first: usize, count: usize, lanes: usize) -> &'static str {
    const RUNS: [&str; 4] = [".xyzw", ".yzw", ".zw", ".w"];
    if count >= lanes { "" } else { RUNS[first & 3].get(..=count).unwrap_or_default() }
}

/// Any choice of one to four lanes, as its text.
#[derive(Clone, Copy)]
pub(crate) struct Swizzle {
    /// A byte for each lane, the first lowest.
    letters: u32,
    count: u8,
}

impl Swizzle {
    const LETTERS: [u8; 4] = *b"xyzw";

    /// These lanes of a vector whose `x` is the lane `first` of their value.
    #[inline(always)]
    pub fn of(lanes: &[Lane], first: usize) -> Self {
        let mut letters = 0;
        for lane in lanes.iter().rev() {
            letters = letters << 8 | u32::from(Self::LETTERS[(lane.index() - first) & 3]);
        }
        Self { letters, count: lanes.len() as u8 }
    }

    /// Whether it would take all lanes of a vector in order.
    #[inline(always)]
    pub fn takes_all(self, lanes: usize) -> bool {
        let in_order = u32::from_le_bytes(Self::LETTERS) & u32::MAX >> (32 - 8 * lanes);
        self.letters == in_order
    }
}

impl Piece for Swizzle {
    #[inline(always)]
    fn put<L: Language>(self, p: &mut Printer<L>) {
        let text = u64::from(self.letters) << 8 | u64::from(b'.');
        p.out.push_padded(&text.to_le_bytes(), usize::from(self.count) + 1);
    }
}

/// A type, and whether its integers are signed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Typed {
    pub ty: Type,
    pub is_signed: bool,
}

impl Typed {
    pub fn new(ty: Type, is_signed: bool) -> Self {
        Self { ty, is_signed }
    }

    pub fn signed(ty: Type) -> Self {
        Self::new(ty, true)
    }

    pub fn unsigned(ty: Type) -> Self {
        Self::new(ty, false)
    }

    pub fn of(component: dxshift_interface::ComponentType, lanes: usize) -> Self {
        Self::new(Scalar::from(component).times(lanes), component.is_signed_integer())
    }

    pub fn scalar(self) -> Scalar {
        self.ty.scalar()
    }

    pub fn lanes(self) -> usize {
        self.ty.lanes()
    }

    pub fn with_lanes(self, lanes: usize) -> Self {
        Self::new(self.scalar().times(lanes), self.is_signed)
    }
}

impl Piece for Typed {
    fn put<L: Language>(self, p: &mut Printer<L>) {
        L::need_scalar(p, self.scalar());
        L::type_name(p, self);
    }
}

impl<L: Language> Printer<'_, L> {
    #[inline(always)]
    pub(crate) fn variable(&mut self, value: Value) {
        let Entry { is_counter, number, .. } = self.plan[value.index()];
        self.out.bytes.push(if is_counter { b'i' } else { b'v' });
        self.out.push_number(number);
    }

    pub(crate) fn indent(&mut self) {
        /// Deeper code is not indented further, so that the text grows in step with the shader.
        const SPACES: [u8; 80] = [b' '; 80];
        self.out.push_start_of(&SPACES, SPACES.len().min(4 * (self.open.len() + 1)));
    }

    /// Writes items with commas between them.
    pub(crate) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                put!(self, ", ");
            }
            write(self, item);
        }
    }
}
