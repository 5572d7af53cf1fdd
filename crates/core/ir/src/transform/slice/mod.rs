//! Cuts programs out of a vertex or pixel shader.
//!
//! [`project`] and [`replace`] take a module that was read with a [`Cut`](crate::Cut).

mod keep;
mod project;
mod prune;

pub use keep::{keep, vertex_as_pixel};
pub use project::project;

use crate::{Builder, Inst, Module, Op, Pass, Value, VaryingId};
use dxshift_interface::{
    Interface, Interpolation, Name, Result, Side, Stage, SystemValue, Varying, ensure,
};

const COORDINATE: &str = "TEXCOORD";

fn check_stage(module: &Module) -> Result<()> {
    let stage = module.interface.stage;
    ensure!(
        matches!(stage, Stage::Vertex | Stage::Pixel),
        Unsupported,
        "{stage} shaders cannot be sliced"
    );
    Ok(())
}

/// The last place at which the cut is made.
fn last_cut(module: &Module) -> Result<Value> {
    check_stage(module)?;
    let last = module
        .main
        .iter()
        .rfind(|(_, inst)| inst.op == Op::Probe && !inst.as_probe().value.is_some());
    Ok(last
        .ok_or_else(|| dxshift_interface::error!(Options, "the shader never gets to the cut"))?
        .0)
}

fn plain(semantic: &'static str, index: u32, register: u32) -> Varying {
    let semantic = Name::const_new(semantic);
    let register = Some(register);
    Varying::default()
        .with_semantic(semantic)
        .with_index(index)
        .with_register(register)
        .with_mask(15)
        .with_used(15)
}

fn target(index: u32) -> Varying {
    plain(SystemValue::Target.name(), index, index).with_system_value(Some(SystemValue::Target))
}

/// An input with the first `TEXCOORD` that is free.
fn free_coordinate(interface: &Interface) -> Varying {
    let Interface { inputs, stage, .. } = interface;
    // In Direct3D 9 the semantic fixes the register.
    let is_fixed = *stage == Stage::Pixel && interface.links_by_semantic();
    let is_taken = |index: &u32| {
        inputs.iter().any(|it| {
            it.has_semantic(COORDINATE, *index) || is_fixed && it.register == Some(*index)
        })
    };
    let index = (0..).find(|index| !is_taken(index)).unwrap_or_default();
    let next =
        inputs.iter().filter_map(|it| it.register).max().map_or(0, |last| last.saturating_add(1));
    let interpolation =
        if *stage == Stage::Pixel { Interpolation::Linear } else { Interpolation::Undefined };
    plain(COORDINATE, index, if is_fixed { index } else { next }).with_interpolation(interpolation)
}

/// Puts the inputs in a new order. `order` has the old place of each that stays.
fn reorder_inputs(module: &mut Module, order: &[usize]) {
    let old = std::mem::take(&mut module.interface.inputs);
    module.interface.inputs.extend(order.iter().map(|&from| old[from].clone()));
    for inst in module.main.insts.iter_mut().filter(|inst| inst.loads_varying()) {
        let place = order.iter().position(|&from| from == inst.varying().index());
        *inst = inst.with_varying(VaryingId::new(Side::Input, place.unwrap_or_default()));
    }
}

struct Replace(VaryingId);

impl Pass for Replace {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        match (inst.op, operands) {
            (Op::Probe, []) => Some(Value::NONE),
            (Op::Probe, _) => {
                let input = b.load_varying(self.0, Value::NONE);
                Some(b.extract(input, inst.cut_lane()))
            }
            _ => None,
        }
    }
}

/// The whole program, in which the `lanes` lanes of the cut come from a new input. Gives that input
/// too.
pub fn replace(b: &mut Builder, mut module: Module, lanes: usize) -> Result<(Module, Varying)> {
    last_cut(&module)?;
    let used = (1 << lanes) - 1;
    let interface = &module.interface;
    let input = free_coordinate(interface)
        .with_used(used)
        .with_mask(if interface.links_by_semantic() { 0b1111 } else { used });
    let id = VaryingId::new(Side::Input, interface.inputs.len());
    module.interface.inputs.push(input.clone());
    let mut module = b.rewrite(module, &mut Replace(id))?;
    let mut order: Vec<_> = (0..=id.index()).collect();
    order.sort_by_key(|&at| module.interface.inputs[at].register.is_none());
    reorder_inputs(&mut module, &order);
    Ok((module, input))
}
