//! Whatever a program computes lies in the range that the builder gives for it.

use dxshift_interface::{ComponentType, Side, Varying};
use dxshift_ir::{Builder, Denormals, Flags, Inst, Op, Scalar, Shape, Value, eval};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const OPERATIONS: &[Op] = {
    use Op::*;
    &[
        IAdd,
        ISub,
        IMul,
        IMad,
        Shl,
        UShr,
        SShr,
        And,
        Or,
        Xor,
        UMin,
        UMax,
        SMin,
        SMax,
        UDiv,
        URem,
        CountBits,
        PackHalf,
        FloatToSint,
        FloatToUint,
        SintToFloat,
        UintToFloat,
        Saturate,
        FNeg,
        FAbs,
        FAdd,
        FSub,
        FMul,
        LegacyMul,
        FMad,
        LegacyMad,
        FDiv,
        Reciprocal,
        FMin,
        FMax,
        Floor,
        Ceil,
        Trunc,
        RoundEven,
        Fract,
        Sqrt,
        Exp2,
    ]
};

/// The bits at which ranges tend to go wrong.
fn word() -> impl Strategy<Value = u32> {
    let floats =
        [0.0, 1.0, 0.5, 255.0, 1e-40, 1e-38, 3e38, 2_147_483_648.0, f32::INFINITY, f32::NAN];
    let float = (prop::sample::select(floats.to_vec()), any::<bool>())
        .prop_map(|(number, negate)| if negate { -number } else { number }.to_bits());
    let edge = prop::sample::select(vec![0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX]);
    prop_oneof![0..34_u32, float, edge, any::<u32>()]
}

/// The types of an operation's operands and result, and the number of the operands.
fn signature(op: Op) -> (Scalar, Scalar, usize) {
    match op.shape() {
        Shape::Float(count) => (Scalar::F32, Scalar::F32, count.into()),
        Shape::Integer(count) | Shape::Logic(count) => (Scalar::I32, Scalar::I32, count.into()),
        _ if matches!(op, Op::SintToFloat | Op::UintToFloat) => (Scalar::I32, Scalar::F32, 1),
        _ => (Scalar::F32, Scalar::I32, 1),
    }
}

/// Values, each with the bits that it has in one run.
#[derive(Default)]
struct Run {
    b: Builder,
    values: Vec<(Value, u64)>,
}

impl Run {
    fn new(inputs: [u32; 2], constants: [u32; 4]) -> Self {
        let mut run = Self::default();
        run.b.begin_function(0);
        for (component, bits) in
            [ComponentType::Float32, ComponentType::Uint32].into_iter().zip(inputs)
        {
            let varying = Varying::default().with_mask(1).with_component(component);
            let id = run.b.declare_varying(Side::Input, varying);
            run.values.push((run.b.load_varying(id, Value::NONE), bits.into()));
        }
        for bits in constants {
            for scalar in [Scalar::F32, Scalar::I32] {
                run.values.push((run.b.constant(scalar, bits.into()), bits.into()));
            }
        }
        run
    }

    /// Applies an operation to earlier values, which `picks` count from the latest.
    fn step(&mut self, op: Op, picks: [usize; 3]) -> (Value, u64) {
        let (operand, result, count) = signature(op);
        let mut candidates = self.values.clone();
        candidates.retain(|&(value, _)| self.b.type_of(value).scalar() == operand);
        candidates.reverse();
        let mut operands = [Value::NONE; 4];
        let mut bits = [0; 4];
        for position in 0..count {
            (operands[position], bits[position]) = candidates[picks[position] % candidates.len()];
        }
        let guard = if op.has_guard() { Flags::GUARDED } else { Flags::empty() };
        let inst = Inst::from_array(op, result.times(1), operands, count).with_flags(guard);
        let context = eval::Context { result, operand, denormals: Denormals::Flush };
        let outcome = (self.b.emit(inst), eval::lane(op, context, bits));
        self.values.push(outcome);
        outcome
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn results_lie_in_their_ranges(
        inputs in [word(), word()],
        constants in [word(), word(), word(), word()],
        steps in prop::collection::vec(
            (prop::sample::select(OPERATIONS), [0..3_usize, 0..9_usize, 0..9_usize]),
            1..24,
        ),
    ) {
        let mut run = Run::new(inputs, constants);
        for (op, picks) in steps {
            let (value, bits) = run.step(op, picks);
            if run.b.type_of(value).scalar() == Scalar::I32 {
                let range = run.b.integer_range(value);
                prop_assert!(range.contains((bits as i32).into()), "{op:?}: {bits:#x} {range:?}");
                continue;
            }
            let range = run.b.float_range(value);
            let number = eval::to_float(Scalar::F32, bits);
            let is_inside = (range.low..=range.high).contains(&number);
            prop_assert!(is_inside || number.is_nan() && range.may_be_nan, "{op:?}: {number} {range:?}");
        }
    }
}

#[test]
fn masks_and_clamps_give_tight_ranges() {
    let mut run = Run::new([0, 0], [0; 4]);
    let [(float, _), (integer, _), ..] = run.values[..] else { unreachable!() };
    let masked = run.b.binary_bits(Op::And, integer, 31);
    let raised = run.b.binary_bits(Op::IAdd, masked, 1);
    let range = run.b.integer_range(raised);
    assert_eq!((range.low, range.high), (1, 32));

    assert!(run.b.float_range(float).may_be_nan);
    let unit = run.b.unary(Op::Saturate, float);
    let scaled = run.b.binary_float(Op::FMul, unit, 255.0);
    let byte = run.b.convert(Op::FloatToUint, Flags::empty(), scaled, Scalar::I32);
    assert_eq!(run.b.integer_range(byte).unsigned_high(), 255);
}
