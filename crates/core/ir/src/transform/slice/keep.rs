//! What reaches some outputs.

use super::{check_stage, free_coordinate, prune::prune, reorder_inputs, target};
use crate::view::StoreVarying;
use crate::{Builder, Inst, Module, Op, Pass, Scalar, Value, Variable, VaryingId};
use dxshift_interface::{
    Interpolation, Result, Side, Stage, SystemValue, Varying, ensure, lane_letters, lanes_of,
};

/// Gathers the chosen lanes of the old outputs, and stores the new outputs at the end.
struct Keep {
    /// For each new output, its old place and the lanes that stay, counted from its first.
    outputs: Vec<(usize, u8)>,
    variables: Vec<Variable>,
}

impl Keep {
    fn run(b: &mut Builder, module: Module, outputs: Vec<(usize, u8)>) -> Result<Module> {
        b.rewrite(module, &mut Self { outputs, variables: Vec::new() })
    }

    /// Sets some lanes of a new output to those of (0, 0, 0, 1).
    fn fill(&self, b: &mut Builder, new: usize, lanes: u8) {
        let ty = b.module.varying_type(VaryingId::new(Side::Output, new)).lane();
        for lane in lanes_of(lanes) {
            let number: u8 = if lane == 3 { 1 } else { 0 };
            let value = if ty.scalar().is_float() {
                b.float(ty, number.into())
            } else {
                b.splat(ty, number.into())
            };
            b.write(self.variables[new].offset(lane), value);
        }
    }
}

impl Pass for Keep {
    fn begin(&mut self, b: &mut Builder, _: bool) {
        for new in 0..self.outputs.len() {
            let scalar = b.module.varying_type(VaryingId::new(Side::Output, new)).scalar();
            self.variables.push(b.declare(scalar, 4));
            self.fill(b, new, 15);
        }
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        if inst.op == Op::Return {
            for (new, &first) in self.variables.iter().enumerate() {
                // Left as they are, the other lanes would keep alive every loop that has carried
                // them.
                self.fill(b, new, 15 & !self.outputs[new].1);
                let id = VaryingId::new(Side::Output, new);
                let value = b.read(first, b.module.varying_type(id));
                b.store_varying(id, 0, value, Value::NONE);
            }
        }
        if inst.op != Op::StoreVarying {
            return None;
        }
        let StoreVarying { value, .. } = StoreVarying::from_list(operands);
        let stored = inst.first_lane()..inst.first_lane() + b.type_of(value).lanes();
        for (&(old, lanes), first) in self.outputs.iter().zip(&self.variables) {
            if old != inst.varying().index() {
                continue;
            }
            for lane in lanes_of(lanes).filter(|lane| stored.contains(lane)) {
                b.set(first.offset(lane), b.lane(value, lane - stored.start));
            }
        }
        Some(Value::NONE)
    }
}

/// Only what reaches the chosen outputs: each a place in the signature, with lanes counted from its
/// first.
///
/// Their other lanes are those of (0, 0, 0, 1), and so is the position of a vertex shader that is
/// not chosen. Other outputs, discards and writes to resources go.
pub fn keep(b: &mut Builder, mut module: Module, chosen: &[(usize, u8)]) -> Result<Module> {
    check_stage(&module)?;
    let old = std::mem::take(&mut module.interface.outputs);
    let mut outputs = Vec::new();
    for (place, output) in old.into_iter().enumerate() {
        let lanes = chosen.iter().filter(|it| it.0 == place).fold(0, |all, it| all | it.1);
        let unwritten = lanes & !(output.used >> output.first_lane());
        ensure!(
            unwritten == 0,
            Options,
            "the shader does not write {output}.{}",
            lane_letters(unwritten)
        );
        if lanes != 0 || output.system_value == Some(SystemValue::Position) {
            let used = output.mask;
            module.interface.outputs.push(output.with_used(used));
            outputs.push((place, lanes));
        }
    }
    let module = Keep::run(b, module, outputs)?;
    prune(b, module, |inst| inst.op == Op::StoreVarying)
}

/// Makes a pixel shader of a vertex shader, whose outputs at these places become its targets.
///
/// Inputs that it does not read go. Those that a pixel shader cannot have become free `TEXCOORD`s;
/// it gives their old and new forms too.
pub fn vertex_as_pixel(
    b: &mut Builder,
    mut module: Module,
    outputs: &[usize],
) -> Result<(Module, Vec<[Varying; 2]>)> {
    const TARGETS: usize = dxshift_interface::limits::TARGETS as usize;
    let interface = &mut module.interface;
    ensure!(
        interface.stage == Stage::Vertex,
        Options,
        "only a vertex shader can be turned into a pixel shader"
    );
    ensure!(outputs.len() <= TARGETS, Options, "a pixel shader has at most {TARGETS} targets");
    let as_target = |(&old, index): (&usize, u32)| {
        target(index).with_component(interface.outputs[old].component)
    };
    interface.outputs = outputs.iter().zip(0..).map(as_target).collect();
    interface.stage = Stage::Pixel;
    let mut module = Keep::run(b, module, outputs.iter().map(|&old| (old, 15)).collect())?;

    let loads = module.main.insts().iter().filter(|inst| inst.loads_varying());
    let mut read: Vec<_> = loads.map(|inst| inst.varying().index()).collect();
    read.sort_unstable();
    read.dedup();
    reorder_inputs(&mut module, &read);
    for input in &mut module.interface.inputs {
        input.register = None;
    }
    let mut renamed = Vec::new();
    for at in 0..read.len() {
        let old = module.interface.inputs[at].clone();
        if old.system_value.is_some() || old.has_semantic("POSITION", 0) {
            let Varying { semantic, index, .. } = free_coordinate(&module.interface);
            module.interface.inputs[at] =
                old.clone().with_semantic(semantic).with_index(index).with_system_value(None);
            renamed.push([old, module.interface.inputs[at].clone()]);
        }
    }
    for (input, register) in module.interface.inputs.iter_mut().zip(0..) {
        let is_float = Scalar::from(input.component).is_float();
        input.interpolation =
            if is_float { Interpolation::Linear } else { Interpolation::Constant };
        input.register = Some(register);
    }
    Ok((module, renamed))
}
