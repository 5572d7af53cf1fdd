//! Matrices, which are lists of columns.

use super::calc::{apply, calc};
use super::{Lift, Term};
use dxshift_ir::{Op, Value};
use smallvec::SmallVec;

type Values = SmallVec<[Value; 4]>;

impl Lift<'_> {
    fn columns(&self, matrix: Term) -> Values {
        self.leaves_of(&matrix).into()
    }

    /// An operator with a matrix on at least one side.
    pub(super) fn matrix_operator(&mut self, op: Op, left: Term, right: Term) -> Term {
        let a = self.columns(left);
        let b = self.columns(right);
        let is_scalar = |values: &Values| self.b.type_of(values[0]).lanes() == 1;
        if op != Op::FMul || is_scalar(&a) || is_scalar(&b) {
            return self.map_leaves(if a.len() > 1 { left } else { right }, |lift, index, _| {
                apply(lift.b, op, [&a, &b].map(|side| side[index.min(side.len() - 1)].into()))
            });
        }
        if let Term::Value(row) = left {
            let lanes: Values = b.iter().map(|&column| calc!(self.b, (Dot row column))).collect();
            return Term::Value(self.b.concatenate(&lanes));
        }
        self.map_leaves(right, |lift, _, factors| {
            let first = calc!(lift.b, (FMul {a[0]} {lift.b.extract(factors, 0)}));
            (1..a.len()).fold(
                first,
                |sum, index| calc!(lift.b, (FMad {a[index]} {lift.b.extract(factors, index)} sum)),
            )
        })
    }

    pub(super) fn transpose(&mut self, matrix: Term) -> Term {
        let columns = self.columns(matrix);
        let rows: Values = (0..self.b.type_of(columns[0]).lanes())
            .map(|row| {
                let lanes: SmallVec<[_; 4]> =
                    columns.iter().map(|&column| self.b.lane(column, row)).collect();
                self.b.compose(&lanes)
            })
            .collect();
        self.composite(&rows)
    }

    pub(super) fn outer_product(&mut self, column: Value, row: Value) -> Term {
        let lanes = 0..self.b.type_of(row).lanes();
        let columns: Values =
            lanes.map(|lane| calc!(self.b, (FMul column {self.b.extract(row, lane)}))).collect();
        self.composite(&columns)
    }

    pub(super) fn determinant(&mut self, matrix: Term) -> Value {
        let columns = self.columns(matrix);
        self.minor(&columns, (1 << columns.len()) - 1)
    }

    /// The determinant of the rows in the mask. Value numbering shares the smaller minors.
    fn minor(&mut self, columns: &[Value], rows: u8) -> Value {
        let mut sum = Value::NONE;
        for (place, row) in dxshift_interface::lanes_of(rows).enumerate() {
            let mut product = self.b.extract(columns[0], row);
            if columns.len() > 1 {
                product =
                    calc!(self.b, (FMul product {self.minor(&columns[1..], rows & !(1 << row))}));
            }
            sum = if place == 0 {
                product
            } else {
                // The signs of the cofactors alternate.
                let op = if place % 2 == 0 { Op::FAdd } else { Op::FSub };
                self.b.binary(op, sum, product)
            };
        }
        sum
    }

    pub(super) fn inverse(&mut self, matrix: Term) -> Term {
        let columns = self.columns(matrix);
        let scale = calc!(self.b, (FDiv 1 {self.determinant(matrix)}));
        self.map_leaves(matrix, |lift, row, _| {
            let cofactors: Values = (0..columns.len())
                .map(|column| {
                    let mut others = columns.clone();
                    others.remove(column);
                    let minor = lift.minor(&others, ((1 << columns.len()) - 1) & !(1 << row));
                    if (row + column) % 2 == 0 { minor } else { calc!(lift.b, (FNeg minor)) }
                })
                .collect();
            calc!(lift.b, (FMul {lift.b.concatenate(&cofactors)} scale))
        })
    }
}
