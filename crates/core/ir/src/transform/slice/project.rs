//! The program up to a cut.

use super::{last_cut, plain, prune::prune, target};
use crate::{
    Builder, Effect, Function, Inst, Module, Op, Pass, Scalar, Type, Value, Variable, VaryingId,
};
use dxshift_interface::{Result, Side, Stage, SystemValue, Varying};

/// A cut inside a construct does not return, which not every target could. What follows it only
/// loses its effects.
#[derive(Default)]
struct Project {
    colour: Variable,
    is_before_cut: Variable,
}

fn origin(b: &mut Builder) -> Value {
    b.constants(Scalar::F32, &[0, 0, 0, 1_f32.to_bits().into()])
}

fn discard(b: &mut Builder, condition: Value) {
    if b.code().splat_bits(condition) != Some(0) {
        b.emit(Inst::new(Op::Discard, Type::VOID, [condition]));
    }
}

fn writes_resource(inst: &Inst) -> bool {
    inst.op.accesses_resource() && inst.effect() == Effect::Write
}

impl Project {
    fn store_outputs(&self, b: &mut Builder, is_before_cut: Value) {
        let colour = b.read(self.colour, Scalar::F32.times(4));
        let last = b.module.interface.outputs.len() - 1;
        if b.module.interface.stage == Stage::Pixel {
            discard(b, is_before_cut);
        } else {
            let position = origin(b);
            b.store_varying(VaryingId::new(Side::Output, 0), 0, position, Value::NONE);
        }
        b.store_varying(VaryingId::new(Side::Output, last), 0, colour, Value::NONE);
    }
}

fn emit_if(b: &mut Builder, condition: Value, inst: &Inst, operands: &[Value]) -> Value {
    let has_result = inst.ty != Type::VOID;
    let result = b.declare(inst.ty.scalar(), 1);
    b.begin_if(condition);
    let copy = b.with_operands(*inst, operands);
    let value = b.emit(copy);
    if has_result {
        b.write(result, value);
    }
    b.end();
    let value = if has_result { b.read(result, inst.ty) } else { Value::NONE };
    b.release(result);
    value
}

impl Pass for Project {
    fn begin(&mut self, b: &mut Builder, _: bool) {
        self.colour = b.declare(Scalar::F32, 4);
        self.is_before_cut = b.declare(Scalar::Bool, 1);
        let colour = origin(b);
        let yes = b.boolean(true);
        b.write(self.colour, colour);
        b.write(self.is_before_cut, yes);
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let is_before_cut = b.read(self.is_before_cut, Type::BOOL);
        match (inst.op, operands) {
            (Op::Probe, &[value]) => {
                let lane = self.colour.offset(inst.cut_lane());
                let old = b.read(lane, Type::F32);
                let new = b.select(is_before_cut, value, old);
                b.write(lane, new);
                return Some(value);
            }
            (Op::Probe, _) => {
                let no = b.boolean(false);
                b.write(self.is_before_cut, no);
            }
            (Op::Discard, &[condition]) => {
                let condition = b.binary(Op::And, condition, is_before_cut);
                discard(b, condition);
            }
            (Op::StoreVarying, _) => {}
            (Op::Return, _) => {
                self.store_outputs(b, is_before_cut);
                return None;
            }
            _ if writes_resource(inst) => return Some(emit_if(b, is_before_cut, inst, operands)),
            _ => return None,
        }
        Some(Value::NONE)
    }
}

/// Ends a function after an instruction, or after the outermost construct that holds it.
fn truncate(function: &mut Function, last: Value) {
    let outermost = function
        .iter()
        .find(|&(value, inst)| inst.op.opens() && value < last && inst.partner() > last);
    let last = outermost.map_or(last, |(_, opener)| opener.partner());
    function.insts.truncate(last.index() + 1 + function.results(last).len());
    function.insts.push(Inst::new(Op::Return, Type::VOID, []));
}

/// The program up to the first time that it gets to the cut, whose lanes fill its colour from (0,
/// 0, 0, 1) on.
///
/// A pixel that never gets there is discarded. A vertex shader's position is (0, 0, 0, 1).
pub fn project(b: &mut Builder, mut module: Module) -> Result<Module> {
    let last = last_cut(&module)?;
    truncate(&mut module.main, last);
    let position = Varying::system(SystemValue::Position).with_register(Some(0));
    let is_pixel = module.interface.stage == Stage::Pixel;
    module.interface.outputs =
        if is_pixel { vec![target(0)] } else { vec![position, plain("COLOR", 0, 8)] };
    let module = b.rewrite(module, &mut Project::default())?;
    prune(b, module, |inst| {
        matches!(inst.op, Op::StoreVarying | Op::Discard) || writes_resource(inst)
    })
}
