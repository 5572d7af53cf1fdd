//! The order of a matrix's numbers in an initial value.
//!
//! FXC takes the numbers of the source row by row, and writes them into reflection column by
//! column. A [`Member`] holds the matrix that the source means.

use dxshift_interface::{BaseType, DataType, Member, TypeClass};

/// The words of a row of a constant buffer.
const ROW: usize = 4;

#[derive(Clone, Copy)]
struct Matrix {
    /// Its first word.
    start: usize,
    rows: usize,
    columns: usize,
    is_row_major: bool,
    /// The words of one number.
    width: usize,
}

impl Matrix {
    /// A scalar or a vector is a matrix of one row.
    fn of(ty: &DataType) -> Self {
        Self {
            start: 0,
            rows: ty.rows.clamp(1, 4) as usize,
            columns: ty.columns.clamp(1, 4) as usize,
            is_row_major: ty.class != TypeClass::ColumnMajorMatrix,
            width: if ty.base == BaseType::Double { 2 } else { 1 },
        }
    }

    fn word(self, row: usize, column: usize) -> usize {
        let (vector, lane, lanes) =
            if self.is_row_major { (row, column, self.columns) } else { (column, row, self.rows) };
        self.start + vector * (lanes * self.width).next_multiple_of(ROW) + lane * self.width
    }

    fn end(self) -> usize {
        self.word(self.rows - 1, self.columns - 1) + self.width
    }

    /// Each word's place in the source's matrix, and in FXC's.
    fn places(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows * self.columns).flat_map(move |index| {
            let meant = self.word(index / self.columns, index % self.columns);
            let stored = self.word(index % self.rows, index / self.rows);
            (0..self.width).map(move |half| (meant + half, stored + half))
        })
    }
}

/// The matrices of a type that lie within `room` words, and the words that the type takes.
/// Members that overlap are left out, so no file can ask for more matrices than it has words.
fn matrices(ty: &DataType, room: usize) -> (Vec<Matrix>, usize) {
    let mut own = Vec::new();
    let mut size = 0;
    if matches!(ty.class, TypeClass::Struct | TypeClass::InterfaceClass) {
        for member in &ty.members {
            let offset = member.offset as usize / 4;
            if (size..room).contains(&offset) {
                let (inner, words) = matrices(&member.ty, room - offset);
                own.extend(inner.iter().map(|it| Matrix { start: it.start + offset, ..*it }));
                size = offset + words;
            }
        }
    } else {
        size = Matrix::of(ty).end();
        own.push(Matrix::of(ty));
    }
    let stride = size.next_multiple_of(ROW).max(ROW);
    let count = (ty.elements as usize).min(room.div_ceil(stride)).max(1);
    let all = (0..count).flat_map(|element| {
        own.iter().map(move |it| Matrix { start: it.start + element * stride, ..*it })
    });
    (all.filter(|it| it.end() <= room).collect(), (count - 1) * stride + size)
}

fn places(ty: &DataType, words: usize) -> impl Iterator<Item = (usize, usize)> {
    matrices(ty, words).0.into_iter().flat_map(Matrix::places)
}

/// A member's initial value as reflection stores it.
pub(crate) fn to_stored(member: &Member) -> Option<Vec<u32>> {
    let words = member.default.as_ref()?;
    let mut result = words.clone();
    for (meant, stored) in places(&member.ty, words.len()) {
        result[stored] = words[meant];
    }
    Some(result)
}

/// Gives a member that has just been read the initial value of the source.
pub(crate) fn restore(member: &mut Member) {
    let Some(result) = &mut member.default else { return };
    let words = result.clone();
    for (meant, stored) in places(&member.ty, words.len()) {
        result[meant] = words[stored];
    }
}
