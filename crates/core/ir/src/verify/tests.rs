//! The verifier must notice a wrong operand or immediate anywhere.

use super::verify;
use crate::{
    Barrier, Builder, Combine, Flags, Inst, Module, Object, Op, Scalar, Shape, Space,
    TextureOperands, Type, Value,
};
use dxshift_interface::{
    Register, RegisterClass, Resource, ResourceKind, Side, Stage, SystemValue,
};

fn handle(b: &mut Builder, kind: ResourceKind, class: RegisterClass) -> Value {
    let index = b.module.interface.resources.len() as u32;
    let resource =
        b.declare_resource(Resource::new(kind, Register::new(class, index)).with_size(16));
    b.handle(resource, Value::NONE, false)
}

/// A compute shader with one access of each family. Its first value is a double, which no operand is.
fn accesses() -> Module {
    let mut b = Builder::default();
    b.begin_module();
    b.module.interface.stage = Stage::Compute;
    b.begin_function(0);
    let double = b.float(Scalar::F64.times(1), 1.0);
    let doubles = b.declare_object(Object::new("doubles", Space::Shared, Scalar::F64.times(1), 1));
    let words = b.declare_object(Object::new("words", Space::Shared, Type::I32, 4));
    let thread = b.system_value(SystemValue::GroupIndex);
    b.store(doubles, thread, 0, double);

    let constants = handle(&mut b, ResourceKind::ConstantBuffer, RegisterClass::ConstantBuffer);
    let row = b.load_row(constants, thread, Scalar::F32);
    let mut access = TextureOperands {
        texture: handle(&mut b, ResourceKind::Texture2D, RegisterClass::ShaderResource),
        sampler: handle(&mut b, ResourceKind::Sampler, RegisterClass::Sampler),
        coordinate: b.swizzle(row, 0..2),
        offset: b.constants(Scalar::I32, &[1, 2]),
        ..TextureOperands::default()
    };
    access.set_gradients([b.swizzle(row, 2..4); 2]);
    let texel = b.texture(Op::SampleGradient, Flags::empty(), 0, &access);
    let image = handle(&mut b, ResourceKind::Texture1D, RegisterClass::UnorderedAccess);
    b.emit(Inst::new(Op::StoreTexel, Type::VOID, [image, thread, texel]));

    let sum = b.emit(Inst::new(Op::WaveReduce, Type::I32, [thread]).with_combine(Combine::Add));
    let old = b.atomic(words, thread, Combine::CompareExchange, sum, thread);
    let buffer = handle(&mut b, ResourceKind::StructuredBuffer, RegisterClass::UnorderedAccess);
    let exchange = Inst::new(Op::AtomicBuffer, Type::I32, []).with_atomic(Combine::CompareExchange);
    let exchange = b.with_operands(exchange, &[buffer, thread, sum, old, thread]);
    b.emit(exchange);
    b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_barrier(Barrier::THREADS));
    b.module.main = b.finish_function().unwrap();
    assert_eq!(b.module.interface.signature(Side::Input).len(), 1);
    b.finish_module()
}

#[test]
fn every_operation_is_described_by_its_shape_or_by_a_view() {
    for &op in Op::ALL {
        let needs_view = matches!(op.shape(), Shape::Resource | Shape::Other);
        assert_eq!(op.signature().is_some(), needs_view, "{op:?}");
    }
}

#[test]
fn each_operand_of_a_wrong_type_is_found() {
    let module = accesses();
    let double = Value(1);
    assert_eq!(module.main[double].ty.scalar(), Scalar::F64);
    let mut tried = 0;
    for (value, inst) in module.main.iter() {
        for (position, &operand) in module.main.operands(inst).iter().enumerate() {
            if operand == double {
                continue;
            }
            let mut broken = module.clone();
            if inst.count() == Inst::POOLED {
                broken.main.pool[inst.args[0].index() + position] = double;
            } else {
                broken.main.insts[value.index()].args[position] = double;
            }
            assert!(verify(&broken).is_err(), "operand {position} of {}", inst.op.name());
            tried += 1;
        }
    }
    assert!(tried > 30);
}

#[test]
fn each_immediate_out_of_range_is_found() {
    let module = accesses();
    for (value, inst) in module.main.iter().skip(1) {
        let mut broken = module.clone();
        broken.main.insts[value.index()].imm = 1 << 20;
        assert!(verify(&broken).is_err(), "{}", inst.op.name());
    }
}
