//! The evaluator gives Direct3D's results, and each expansion computes what the evaluator does.

use dxshift_interface::{ComponentType, Side, Varying};
use dxshift_ir::{
    Builder, Denormals, Exits, Flags, Inst, Lowering, Op, Scalar, Shape, Value, eval,
};
use proptest::prelude::*;

const LACKED: [Op; 6] = [
    Op::LeadingBit,
    Op::LeadingSignedBit,
    Op::UExtractBits,
    Op::SExtractBits,
    Op::InsertBits,
    Op::Msad,
];
const GUARDED: [Op; 9] = [
    Op::UDiv,
    Op::URem,
    Op::Shl,
    Op::UShr,
    Op::SShr,
    Op::Fract,
    Op::FloatToSint,
    Op::FloatToUint,
    Op::PackHalf,
];
static LOWERING: Lowering = Lowering::new(Exits::Any, &LACKED, &GUARDED);

fn context(op: Op) -> eval::Context {
    let scalar = |is_float| if is_float { Scalar::F32 } else { Scalar::I32 };
    let is_float = matches!(op.shape(), Shape::Float(_));
    eval::Context {
        result: scalar(is_float),
        operand: scalar(is_float || op.shape() == Shape::Conversion),
        denormals: Denormals::Flush,
    }
}

/// Expands `op` on inputs, then folds the expansion by putting constants in their place.
fn expanded(op: Op, operands: [u32; 4]) -> u64 {
    struct Substitute([u32; 4]);
    impl dxshift_ir::Pass for Substitute {
        fn visit(&mut self, b: &mut Builder, inst: &Inst, _: &[Value]) -> Option<Value> {
            assert!(!LOWERING.lacks(inst));
            (inst.op == Op::LoadVarying)
                .then(|| b.constant(inst.ty.scalar(), self.0[inst.varying().index()].into()))
        }
    }
    let mut b = Builder::default();
    let context = context(op);
    let varying = |scalar: Scalar| {
        Varying::default().with_mask(1).with_component(if scalar.is_float() {
            ComponentType::Float32
        } else {
            ComponentType::Uint32
        })
    };
    b.set_target(&LOWERING, &Default::default());
    b.begin_function(0);
    let mut inputs = [Value::NONE; 4];
    let count = if let Shape::Integer(count) = op.shape() { count.into() } else { 1 };
    for input in &mut inputs[..count] {
        let id = b.declare_varying(Side::Input, varying(context.operand));
        *input = b.load_varying(id, Value::NONE);
    }
    let result = b.emit(
        Inst::from_array(op, context.result.times(1), inputs, count).with_flags(Flags::GUARDED),
    );
    let output = b.declare_varying(Side::Output, varying(context.result));
    b.store_varying(output, 0, result, Value::NONE);
    b.module.main = b.finish_function().unwrap();
    let module = b.finish_module();
    let folded = b.rewrite(module, &mut Substitute(operands)).unwrap().main;
    let store = folded.insts().iter().find(|inst| inst.op == Op::StoreVarying).unwrap();
    folded.splat_bits(store.as_store_varying().value).unwrap()
}

/// The rows come from section 22 of the Direct3D 11.3 Functional Specification.
#[test]
fn evaluator_gives_the_specified_edge_cases() {
    const NAN: u32 = 0x7fc0_0000;
    let float = f32::to_bits;
    let rows = [
        (Op::UDiv, [7, 0, 0, 0], u32::MAX),
        (Op::Shl, [1, 33, 0, 0], 2),
        (Op::LeadingBit, [1, 0, 0, 0], 31),
        (Op::LeadingSignedBit, [u32::MAX, 0, 0, 0], u32::MAX),
        (Op::UExtractBits, [0xf000_0000, 28, 8, 0], 15),
        (Op::UExtractBits, [0xffff_ffff, 0, 32, 0], 0),
        (Op::SExtractBits, [0x80, 4, 4, 0], -8_i32 as u32),
        (Op::InsertBits, [0, 0xff, 28, 8], 0xf000_0000),
        (Op::FMin, [NAN, float(2.0), 0, 0], float(2.0)),
        (Op::Saturate, [NAN, 0, 0, 0], 0),
        (Op::FMul, [0x8000_0001, float(1e30), 0, 0], float(-0.0)),
        (Op::Fract, [float(-1e-30), 0, 0, 0], 0x3f7f_ffff),
        (Op::FloatToSint, [float(3e9), 0, 0, 0], i32::MAX as u32),
        (Op::FloatToUint, [NAN, 0, 0, 0], 0),
        (Op::PackHalf, [float(1e10), 0, 0, 0], 0x7bff),
    ];
    for (op, operands, expected) in rows {
        assert_eq!(
            eval::lane(op, context(op), operands.map(u64::from)),
            expected.into(),
            "{op:?} of {operands:x?}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn expansions_equal_the_evaluator(operands in prop::array::uniform4(prop_oneof![
        any::<u32>(), 0..40_u32, 0x3200_0000..0x5000_0000_u32, prop::sample::select(&[u32::MAX, 1 << 31, 0x7f80_0000, 0xcf00_0000, 0x4f80_0000][..]),
    ])) {
        for op in LACKED.into_iter().chain(GUARDED) {
            let expected = eval::lane(op, context(op), operands.map(u64::from));
            let found = expanded(op, operands);
            // The sign of a NaN is free.
            let free = if op == Op::PackHalf && f32::from_bits(operands[0]).is_nan() { 0x8000 } else { 0 };
            prop_assert_eq!(found | free, expected | free, "{:?}", op);
        }
    }
}
