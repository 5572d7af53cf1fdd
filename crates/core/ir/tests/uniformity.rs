//! Where invocations meet again, under the rule of Direct3D and under that of WGSL.

use dxshift_interface::{Stage, SystemValue};
use dxshift_ir::{Barrier, Builder, Inst, Op, Rejoin, Type, Uniformity, Value, Varies};

/// Conditions that differ between the threads of a group, and that do not.
#[derive(Clone, Copy)]
struct Conditions {
    varying: Value,
    uniform: Value,
}

fn barrier(b: &mut Builder) {
    b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_barrier(Barrier::THREADS));
}

fn when(b: &mut Builder, condition: Value, jump: impl FnOnce(&mut Builder)) {
    b.begin_if(condition);
    jump(b);
    b.end();
}

/// Whether the one barrier of a program is divergent for Direct3D, and for WGSL.
fn verdicts(program: impl FnOnce(&mut Builder, Conditions)) -> [bool; 2] {
    let mut b = Builder::default();
    b.begin_module();
    b.module.interface.stage = Stage::Compute;
    b.begin_function(0);
    let [varying, uniform] = [SystemValue::GroupIndex, SystemValue::ViewId].map(|value| {
        let number = b.system_value(value);
        b.binary_bits(Op::IEq, number, 1)
    });
    program(&mut b, Conditions { varying, uniform });
    let function = b.finish_function().unwrap();
    let varies = |_, inst: &Inst| {
        let is_thread = inst.op == Op::LoadVarying && inst.varying().index() == 0;
        if is_thread { Varies::ALWAYS } else { Varies::WithOperands }
    };
    let (barrier, _) = function.iter().find(|(_, inst)| inst.op == Op::Barrier).unwrap();
    [Rejoin::AtTarget, Rejoin::AfterClosedConstruct]
        .map(|rejoin| Uniformity::of(&function, rejoin, varies).is_divergent(barrier))
}

#[test]
fn a_branch_is_as_divergent_as_its_condition() {
    assert_eq!(verdicts(|b, it| when(b, it.varying, barrier)), [true, true]);
    assert_eq!(verdicts(|b, it| when(b, it.uniform, barrier)), [false, false]);
}

#[test]
fn threads_that_return_never_come_back() {
    let program = |b: &mut Builder, it: Conditions| {
        when(b, it.varying, Builder::ret);
        barrier(b);
    };
    assert_eq!(verdicts(program), [true, true]);
}

#[test]
fn threads_that_break_miss_the_next_round_and_meet_after_the_loop() {
    let in_loop = |b: &mut Builder, it: Conditions| {
        let repeat = b.begin_loop([]);
        barrier(b);
        when(b, it.varying, |b| b.exit(repeat));
        b.end();
    };
    assert_eq!(verdicts(in_loop), [true, true]);
    let after_loop = |b: &mut Builder, it: Conditions| {
        let repeat = b.begin_loop([]);
        when(b, it.varying, |b| b.exit(repeat));
        b.end();
        barrier(b);
    };
    assert_eq!(verdicts(after_loop), [false, false]);
}

#[test]
fn only_direct3d_promises_that_threads_meet_after_a_continue() {
    let program = |b: &mut Builder, it: Conditions| {
        let repeat = b.begin_loop([]);
        barrier(b);
        when(b, it.uniform, |b| b.exit(repeat));
        when(b, it.varying, |b| b.continue_loop(repeat));
        b.end();
    };
    assert_eq!(verdicts(program), [false, true]);
}

#[test]
fn for_wgsl_any_return_keeps_the_threads_of_a_block_apart() {
    let program = |b: &mut Builder, it: Conditions| {
        let block = b.begin_block();
        when(b, it.uniform, Builder::ret);
        when(b, it.varying, |b| b.exit(block));
        b.end();
        barrier(b);
    };
    assert_eq!(verdicts(program), [false, true]);
}
