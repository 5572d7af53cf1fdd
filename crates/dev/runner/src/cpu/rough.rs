//! Makes a program as inexact as a device may be.

use dxshift_ir::{Builder, Inst, Module, Op, Pass, Scalar, Value};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The relative error of a function that devices approximate. Direct3D allows `exp`, `log` and
/// `rcp` this much.
const APPROXIMATED: f64 = 1.0 / (1 << 21) as f64;
/// One unit in the last place, for arithmetic that a device may fuse or reorder.
const ROUNDED: f64 = 1.0 / (1 << 23) as f64;

/// Scales the result of each inexact instruction by a seeded factor.
struct Rough(DefaultHasher);

impl Pass for Rough {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let error = match inst.op {
            _ if inst.ty.scalar() != Scalar::F32 => return None,
            Exp2 | Log2 | Reciprocal | InverseSqrt | Sqrt | FDiv | Sin | Cos | Atan => APPROXIMATED,
            Sample | SampleLevel | SampleGradient => APPROXIMATED,
            FAdd | FSub | FMul | FMad | Dot | LegacyMul | LegacyMad | LegacyDot => ROUNDED,
            _ => return None,
        };
        let copy = b.with_operands(*inst, operands);
        let exact = b.emit(copy);
        let factor = |lane| {
            self.0.write_usize(lane);
            u64::from(((1.0 + error * ((self.0.finish() % 3) as f64 - 1.0)) as f32).to_bits())
        };
        let factors =
            b.constants(Scalar::F32, &(0..inst.ty.lanes()).map(factor).collect::<Vec<_>>());
        Some(b.binary(FMul, exact, factors))
    }
}

pub(super) fn roughen(module: Module, seed: impl Hash) -> dxshift::Result<Module> {
    let mut pass = Rough(DefaultHasher::new());
    seed.hash(&mut pass.0);
    Builder::default().rewrite(module, &mut pass)
}
