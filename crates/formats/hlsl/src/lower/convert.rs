//! Conversions between types, and literals.

use super::{Lower, Parts};
use crate::fault::Result;
use crate::types::{Base, Numeric, Type};
use dxshift_ir::{Flags, Lane, Op, Scalar, Value, eval};
use smallvec::{SmallVec, smallvec};

impl Lower<'_> {
    pub(super) fn literal(&mut self, bits: u64, base: Base) -> Lane {
        let scalar = self.scalar(base);
        let bits = match scalar {
            _ if base.is_float() => eval::from_float(scalar, f64::from_bits(bits)),
            Scalar::F32 | Scalar::F64 => eval::from_float(scalar, bits as i64 as f64),
            _ => bits,
        };
        Lane::new(self.b.constant(scalar, bits), 0)
    }

    pub fn convert_value(&mut self, value: Value, from: Base, to: Base) -> Value {
        // Sixteen bits are enough only if they hold the operand too.
        let is_narrow = from == Base::Bool || from.min_precision().is_some();
        self.computing_in(if is_narrow { to } else { from }, |lower| {
            lower.converted(value, from, to)
        })
    }

    fn converted(&mut self, value: Value, from: Base, to: Base) -> Value {
        let given = self.b.type_of(value);
        let wanted = self.scalar(to);
        let op = match (given.scalar(), wanted) {
            (Scalar::Bool, Scalar::Bool) | (Scalar::I32, Scalar::I32) => return value,
            (Scalar::Bool, _) => {
                let one = if wanted.is_float() { eval::from_float(wanted, 1.0) } else { 1 };
                let [one, zero] =
                    [one, 0].map(|bits| self.b.splat(given.with_scalar(wanted), bits));
                return self.b.select(value, one, zero);
            }
            (Scalar::I32, Scalar::Bool) => return self.b.binary_bits(Op::INe, value, 0),
            (_, Scalar::Bool) => return self.is_not_zero(value),
            (Scalar::F32, Scalar::F32) | (Scalar::F64, Scalar::F64)
                if from.is_float() && to.is_integer() =>
            {
                return self.b.unary(Op::Trunc, value);
            }
            (Scalar::I32, _) => {
                if from.is_unsigned() {
                    Op::UintToFloat
                } else {
                    Op::SintToFloat
                }
            }
            (_, Scalar::I32) => {
                if to.is_unsigned() {
                    Op::FloatToUint
                } else {
                    Op::FloatToSint
                }
            }
            _ => Op::FloatResize,
        };
        self.b.convert(
            op,
            if op.has_guard() { Flags::GUARDED } else { Flags::empty() },
            value,
            wanted,
        )
    }

    fn is_not_zero(&mut self, value: Value) -> Value {
        let inst = self.b.code()[value];
        if inst.op == Op::Select {
            let flag = inst.as_select();
            if self.number_of(flag.if_true) == Some(1.0)
                && self.number_of(flag.if_false) == Some(0.0)
            {
                return flag.condition;
            }
        }
        self.b.binary_bits(Op::FNe, value, 0)
    }

    fn convert_lanes(&mut self, mut lanes: Parts, from: Base, to: Numeric) -> Result<Parts> {
        if self.is_wide {
            lanes = self.rounded_to_convert(lanes, from, to.base);
        }
        if self.scalar(from) == self.scalar(to.base) && !(from.is_float() && to.base.is_integer()) {
            return Ok(lanes);
        }
        self.lanewise(to, &[&lanes], &mut |lower, [value, ..]| {
            Ok(lower.convert_value(value, from, to.base))
        })
    }

    pub(super) fn convert(&mut self, mut parts: Parts, from: Type, to: Type) -> Result<Parts> {
        match (from, to) {
            (Type::Numeric(from), Type::Numeric(to)) if from.count() == 1 => {
                let lane = self.convert_lanes(parts, from.base, Numeric::scalar(to.base))?[0];
                Ok(smallvec![lane; to.count()])
            }
            (Type::Numeric(from), Type::Numeric(to)) => {
                if from.is_matrix() && to.is_matrix() {
                    parts = parts
                        .chunks(from.columns.into())
                        .flat_map(|row| &row[..to.columns.into()])
                        .copied()
                        .collect();
                }
                parts.truncate(to.count());
                self.convert_lanes(parts, from.base, to)
            }
            (Type::Null, Type::Numeric(to)) if to.count() > 1 => {
                let lane = self.convert(parts, from, to.base.into())?[0];
                Ok(smallvec![lane; to.count()])
            }
            _ if self.types.same(from, to) || self.types.is_interface(to) => Ok(parts),
            (Type::Numeric(scalar), _) if scalar.count() == 1 => {
                let count = self.types.components(to);
                self.convert_components(
                    smallvec![parts[0]; count],
                    &vec![scalar.base.into(); count],
                    to,
                )
            }
            _ => {
                let mut given = Vec::new();
                self.types.flatten(from, &mut given);
                self.convert_components(parts, &given, to)
            }
        }
    }

    /// Gives lanes, whose types are `given`, the types of the components of `to`.
    pub(super) fn convert_components(
        &mut self,
        mut parts: Parts,
        given: &[Type],
        to: Type,
    ) -> Result<Parts> {
        let mut leaves = SmallVec::<[Type; 4]>::new();
        self.types.each_leaf(to, &mut |leaf| leaves.push(leaf));
        let mut position = 0;
        for leaf in leaves {
            let end = position + self.types.components(leaf);
            for run in given[position..end].chunk_by(|a, b| a == b).flat_map(|run| run.chunks(4)) {
                let lanes = &mut parts[position..][..run.len()];
                match (run[0], leaf) {
                    (Type::Numeric(from), Type::Numeric(to)) if from.base != to.base => {
                        let converted = self.convert_lanes(
                            Parts::from_slice(lanes),
                            from.base,
                            Numeric::vector(to.base, run.len()),
                        )?;
                        lanes.copy_from_slice(&converted);
                    }
                    (Type::Null, Type::Numeric(to)) => lanes.fill(self.literal(0, to.base)),
                    _ => {}
                }
                position += run.len();
            }
        }
        parts.truncate(position);
        self.spend(position).map(|()| parts)
    }
}
