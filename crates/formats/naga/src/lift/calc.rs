//! Formulas in prefix notation: `calc!(b, (FAdd (FMul x y) 1))`.
//!
//! A number takes the type of the other operands, and a scalar is spread over their lanes.

use dxshift_ir::{Builder, Flags, Op, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Value(Value),
    Number(f64),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Operand {
            fn from(number: $number) -> Self {
                Self::Number(number.into())
            }
        }
    )*};
}
numbers!(f64, i32, u32);

macro_rules! calc {
    ($b:expr, ($op:ident $($operand:tt)+)) => {{
        let operands = [$($crate::lift::calc::Operand::from(calc!($b, $operand))),+];
        $crate::lift::calc::apply($b, dxshift_ir::Op::$op, operands)
    }};
    ($b:expr, {$operand:expr}) => {
        $operand
    };
    ($b:expr, $operand:expr) => {
        $operand
    };
}
pub(super) use calc;

pub(super) fn apply<const N: usize>(b: &mut Builder, op: Op, operands: [Operand; N]) -> Value {
    // The condition of a choice does not have the type of the result.
    let typed = if op == Op::Select { &operands[1..] } else { &operands[..] };
    let types = typed.iter().filter_map(|operand| match *operand {
        Operand::Value(value) => Some(b.type_of(value)),
        Operand::Number(_) => None,
    });
    let ty = types.max_by_key(|ty| ty.lanes()).unwrap_or(Type::I32);
    let values = operands.map(|operand| match operand {
        Operand::Value(value) => b.broadcast(value, ty.lanes()),
        Operand::Number(number) if ty.scalar().is_float() => b.float(ty, number),
        Operand::Number(number) => b.splat(ty, number as i64 as u64),
    });
    match (op, &values[..]) {
        (Op::Select, &[condition, accept, reject]) => b.select(condition, accept, reject),
        (Op::Dot, _) if ty.lanes() == 1 => b.apply(Op::FMul, Flags::empty(), values),
        (Op::Any | Op::All, _) if ty.lanes() == 1 => values[0],
        _ => b.apply(op, Flags::empty(), values),
    }
}
