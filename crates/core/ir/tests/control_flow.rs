//! Seeded random structured programs must compute the same as their IR, under every rule for exits.

use dxshift_interface::{ComponentType, Side, Varying};
use dxshift_ir::{
    Builder, Denormals, Exits, Label, Lowering, Module, Op, Scalar, Type, Value, Variable, eval,
};
use proptest::prelude::*;

const VARIABLES: usize = 4;
/// Iterations of all loops together.
const FUEL: u32 = 12;
static LOWERINGS: [Lowering; 3] = [
    Lowering::NONE,
    Lowering::new(Exits::ThroughSwitches, &[], &[]),
    Lowering::new(Exits::Innermost, &[], &[]),
];

#[derive(Clone, Debug)]
enum Statement {
    /// `a = 3 * b + literal`, or the literal alone if there is no `b`.
    Assign(usize, Option<usize>, u32),
    Swap,
    If(usize, Vec<Statement>, Vec<Statement>),
    Loop(Vec<Statement>),
    Block(Vec<Statement>),
    Switch(usize, Vec<Vec<Statement>>),
    /// Leaves the construct this many levels out, or continues it if it is a loop and the flag is
    /// set.
    Jump(usize, bool),
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let variable = || 0..VARIABLES;
    let leaf = prop_oneof![
        4 => (variable(), proptest::option::weighted(0.8, variable()), 0..7_u32).prop_map(|(a, b, literal)| Statement::Assign(a, b, literal)),
        1 => Just(Statement::Swap),
        2 => (variable(), 0..4_usize, any::<bool>()).prop_map(|(a, out, continues)| Statement::If(a, vec![Statement::Jump(out, continues)], vec![])),
        1 => (0..4_usize, any::<bool>()).prop_map(|(out, continues)| Statement::Jump(out, continues)),
    ];
    let list = |inner: BoxedStrategy<Statement>| prop::collection::vec(inner, 0..5);
    let statement = leaf.prop_recursive(6, 200, 4, move |inner| {
        prop_oneof![
            (variable(), list(inner.clone()), list(inner.clone()))
                .prop_map(|(a, then, otherwise)| Statement::If(a, then, otherwise)),
            list(inner.clone()).prop_map(Statement::Loop),
            list(inner.clone()).prop_map(Statement::Block),
            (variable(), prop::collection::vec(list(inner), 1..3))
                .prop_map(|(a, cases)| Statement::Switch(a, cases)),
        ]
    });
    list(statement.boxed())
}

/// Runs the program itself. Gives the jump that is under way, with the depth of its goal.
fn interpret(
    body: &[Statement],
    state: &mut [u32; VARIABLES + 1],
    depth: usize,
) -> Option<(usize, bool)> {
    let passes = |jump: Option<(usize, bool)>| jump.filter(|&(goal, _)| goal < depth);
    body.iter().find_map(|statement| match statement {
        &Statement::Assign(a, b, literal) => {
            state[a] = b.map_or(0, |b| state[b].wrapping_mul(3)).wrapping_add(literal);
            None
        }
        Statement::Swap => {
            state.swap(0, 1);
            None
        }
        Statement::If(a, then, otherwise) => {
            interpret(if state[*a] & 1 != 0 { then } else { otherwise }, state, depth)
        }
        Statement::Block(body) => passes(interpret(body, state, depth + 1)),
        Statement::Switch(a, cases) => {
            passes(interpret(cases.get(state[*a] as usize & 3)?, state, depth + 1))
        }
        Statement::Loop(body) => loop {
            state[VARIABLES] = state[VARIABLES].checked_sub(1)?;
            match interpret(body, state, depth + 1) {
                Some(jump) if jump != (depth, true) => break passes(Some(jump)),
                _ => {}
            }
        },
        &Statement::Jump(out, continues) => {
            depth.checked_sub(out + 1).map(|goal| (goal, continues))
        }
    })
}

fn build(b: &mut Builder, body: &[Statement], first: Variable, open: &mut Vec<(Label, bool)>) {
    for statement in body {
        let read = |b: &mut Builder, variable: usize, op: Op, literal: u64| {
            let value = b.read(first.offset(variable), Type::I32);
            b.binary_bits(op, value, literal)
        };
        let inside =
            |b: &mut Builder, open: &mut Vec<_>, construct: (Label, bool), body: &[Statement]| {
                open.push(construct);
                build(b, body, first, open);
                open.pop();
            };
        match statement {
            &Statement::Assign(a, source, literal) => {
                let product = read(b, source.unwrap_or(0), Op::IMul, source.map_or(0, |_| 3));
                let sum = b.binary_bits(Op::IAdd, product, literal.into());
                b.write(first.offset(a), sum);
            }
            Statement::Swap => {
                // As a vector operation, so that merges have lanes to join.
                let pair = b.read(first, Scalar::I32.times(2));
                let inverted = b.binary_bits(Op::Xor, pair, 5);
                let swapped = b.swizzle(inverted, [1, 0]);
                let restored = b.binary_bits(Op::Xor, swapped, 5);
                b.write(first, restored);
            }
            Statement::If(a, then, otherwise) => {
                let bit = read(b, *a, Op::And, 1);
                let is_odd = b.reinterpret(bit, Scalar::Bool);
                b.begin_if(is_odd);
                build(b, then, first, open);
                b.begin_else();
                build(b, otherwise, first, open);
                b.end();
            }
            Statement::Block(body) => {
                let label = b.begin_block();
                inside(b, open, (label, false), body);
                b.end();
            }
            Statement::Switch(a, cases) => {
                let selector = read(b, *a, Op::And, 3);
                let label = b.begin_switch(selector);
                for (literal, case) in (0..).zip(cases) {
                    b.begin_case(&[literal], false);
                    inside(b, open, (label, false), case);
                }
                b.end();
            }
            Statement::Loop(body) => {
                let label = b.begin_loop((0..=VARIABLES).map(|variable| first.offset(variable)));
                let is_empty = read(b, VARIABLES, Op::IEq, 0);
                b.begin_if(is_empty);
                b.exit(label);
                b.end();
                let fuel = read(b, VARIABLES, Op::ISub, 1);
                b.write(first.offset(VARIABLES), fuel);
                inside(b, open, (label, true), body);
                b.end();
            }
            &Statement::Jump(out, continues) => match open.iter().rev().nth(out) {
                Some(&(label, true)) if continues => b.continue_loop(label),
                Some(&(label, _)) => b.exit(label),
                None => {}
            },
        }
    }
}

fn module(b: &mut Builder, body: &[Statement], scalar: Scalar) -> Module {
    b.begin_module();
    let varying = Varying::default().with_mask(15).with_component(ComponentType::Uint32);
    let [input, output] =
        [Side::Input, Side::Output].map(|side| b.declare_varying(side, varying.clone()));
    b.begin_function(0);
    let first = b.declare(scalar, VARIABLES + 1);
    let loaded = b.load_varying(input, Value::NONE);
    let fuel = b.uint(FUEL);
    b.write(first, loaded);
    b.write(first.offset(VARIABLES), fuel);
    build(b, body, first, &mut Vec::new());
    let result = b.read(first, Scalar::I32.times(4));
    b.store_varying(output, 0, result, Value::NONE);
    b.module.main = b.finish_function().unwrap();
    b.finish_module()
}

/// Runs the IR, and checks that no jump goes further than `exits` allows.
fn execute(module: &Module, input: [u32; 4], exits: Exits) -> [u32; 4] {
    let function = &module.main;
    let mut values = vec![[0_u64; 4]; function.insts().len()];
    let mut at = 0;
    // A constant is visible even where the arm that holds it did not run.
    for (value, inst) in function.iter().filter(|(_, inst)| inst.is_constant()) {
        for (lane, bits) in values[value.index()][..inst.ty.lanes()].iter_mut().enumerate() {
            *bits = function.lane_bits(value, lane).unwrap();
        }
    }
    let is_around = |inner: usize, opener: usize| {
        function.insts()[opener].op.opens() && function.insts()[opener].partner().index() > inner
    };
    let arms = |opener: usize| {
        (opener..function.insts()[opener].partner().index()).filter(move |&at| {
            matches!(function.insts()[at].op, Op::Else | Op::Case)
                && !(opener + 1..at).any(|inner| is_around(at, inner))
        })
    };
    loop {
        let inst = &function.insts()[at];
        let operands: Vec<_> =
            function.operands(inst).iter().map(|operand| values[operand.index()]).collect();
        let operand = |index: usize| operands.get(index).copied().unwrap_or_default();
        match inst.op {
            _ if inst.is_constant() => {}
            Op::Compose => {
                values[at] = [0, 1, 2, 3].map(|lane| operand(lane)[inst.composed(lane).index()])
            }
            Op::LoadVarying => values[at] = input.map(u64::from),
            Op::StoreVarying => return operand(0).map(|lane| lane as u32),
            Op::If if operand(0)[0] == 0 => at = arms(at).next().unwrap(),
            Op::Switch => {
                let chosen = arms(at).find(|&case| {
                    function
                        .case_literals(&function.insts()[case])
                        .any(|it| u64::from(it) == operand(0)[0])
                });
                at = chosen
                    .or(arms(at).find(|&case| function.insts()[case].is_default_case()))
                    .unwrap();
            }
            Op::Loop | Op::Continue | Op::Exit => {
                let opener = if inst.op == Op::Loop { at } else { inst.partner().index() };
                let may_cross_switch = inst.op == Op::Continue
                    || exits == Exits::ThroughSwitches && function.insts()[opener].op == Op::Loop;
                for crossed in (opener + 1..at)
                    .filter(|&inner| is_around(at, inner))
                    .map(|inner| function.insts()[inner].op)
                {
                    assert!(
                        exits == Exits::Any
                            || crossed == Op::If
                            || crossed != Op::Loop && may_cross_switch
                    );
                }
                at = if inst.op == Op::Exit {
                    function.insts()[opener].partner().index()
                } else {
                    opener
                };
                values[at + 1..][..operands.len()].copy_from_slice(&operands);
            }
            op if op.is_lanewise() => {
                let context = eval::Context {
                    result: inst.ty.scalar(),
                    operand: function[function.operands(inst)[0]].ty.scalar(),
                    denormals: Denormals::Flush,
                };
                values[at] = [0, 1, 2, 3].map(|lane| {
                    eval::lane(op, context, [0, 1, 2, 3].map(|index| operand(index)[lane]))
                });
            }
            Op::Nop | Op::If | Op::Block | Op::Param | Op::Merge => {}
            op => panic!("{op:?} was reached"),
        }
        at += 1;
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn ir_computes_what_the_program_does(body in statements(), inputs in any::<[[u32; 4]; 3]>(), is_untyped: bool) {
        let mut b = Builder::default();
        let scalar = if is_untyped { Scalar::Untyped } else { Scalar::I32 };
        let plain = module(&mut b, &body, scalar);
        for (lowering, exits) in LOWERINGS.iter().zip([Exits::Any, Exits::ThroughSwitches, Exits::Innermost]) {
            b.set_target(lowering, &Default::default());
            for module in [module(&mut b, &body, scalar), b.rewrite(plain.clone(), &mut ()).unwrap()] {
                prop_assert_eq!(dxshift_ir::verify(&module), Ok(()));
                for input @ [x, y, z, w] in inputs {
                    let mut state = [x, y, z, w, FUEL];
                    interpret(&body, &mut state, 0);
                    prop_assert_eq!(execute(&module, input, exits), &state[..VARIABLES], "{}", module);
                }
            }
        }
    }
}
