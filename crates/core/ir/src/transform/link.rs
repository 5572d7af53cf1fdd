//! Fits a shader to its neighbour in a pipeline. As in Direct3D, they meet by register and lane;
//! or by semantic, if one of them comes from Direct3D 9.

use super::reroute::{Reroute, Route};
use crate::{Builder, Module, Op, Scalar, VaryingId};
use dxshift_interface::{Interface, Result, Side, Stage, Varying, bail, lane_runs};

/// Fits `module` to `other`, the stage before or after it.
///
/// The earlier stage takes on the later one's input signature: extra outputs are dropped, and
/// missing ones are zero. The later stage only stops reading what the earlier one does not write.
/// The inputs of a Direct3D 9 pixel shader take the locations from 0 on.
pub fn link(b: &mut Builder, mut module: Module, other: &Interface) -> Result<Module> {
    let stage = module.interface.stage;
    let is_earlier = match (stage.pipeline_order(), other.stage.pipeline_order()) {
        (Some(own), Some(others)) if own != others => own < others,
        _ => bail!(Options, "{stage} shaders cannot be linked with {} shaders", other.stage),
    };
    if matches!(stage, Stage::Mesh | Stage::Amplification) {
        return Ok(module);
    }
    if other.stage == Stage::Mesh {
        follow_mesh(&mut module.interface, other)?;
        return Ok(module);
    }
    let by_semantic = module.interface.links_by_semantic() || other.links_by_semantic();
    if by_semantic && !is_earlier {
        compact(&mut module.interface);
        return Ok(module);
    }
    let other = &mut std::borrow::Cow::Borrowed(other);
    if by_semantic {
        compact(other.to_mut());
    }
    let (own_side, other_side) =
        if is_earlier { (Side::Output, Side::Input) } else { (Side::Input, Side::Output) };
    let mut pairs = vec![(own_side, other_side)];
    if matches!((stage, other.stage), (Stage::Hull, Stage::Domain) | (Stage::Domain, Stage::Hull)) {
        pairs.push((Side::Patch, Side::Patch));
    }
    let mut reroute =
        Reroute { sides: pairs.iter().map(|&(own, _)| own).collect(), routes: Vec::new() };
    for (side, other_side) in pairs {
        let old = std::mem::take(module.interface.signature_mut(side));
        let mut fit =
            Fit { side, by_semantic, old: &old, new: Vec::new(), routes: &mut reroute.routes };
        if is_earlier {
            fit.adopt_inputs(&module, other.stage, other.signature(other_side));
        } else {
            fit.drop_unwritten(other.signature(other_side));
        }
        *module.interface.signature_mut(side) = fit.new;
    }
    for captured in &mut module.captured {
        // An output's first route leads to the copy that was kept of it.
        captured.varying = reroute
            .routes
            .iter()
            .find(|route| route.old == captured.varying)
            .map_or(captured.varying, |route| route.new);
    }
    reroute.run(b, module)
}

/// The location of what a mesh shader writes for each primitive. Those follow the registers of its
/// vertices, unless they are numbered together, as in WGSL.
pub fn primitive_location(mesh: &Interface, register: u32) -> u32 {
    let is_numbered = |it: &Varying| {
        it.system_value.is_some() || it.register.is_some_and(|own| it.has_semantic("LOC", own))
    };
    let is_apart = |it: &Varying| mesh.outputs.iter().all(|other| other.register != it.register);
    if mesh.outputs.iter().chain(&mesh.patch).all(is_numbered)
        && mesh.patch.iter().filter(|it| it.register.is_some()).all(is_apart)
    {
        return register;
    }
    mesh.outputs
        .iter()
        .filter_map(|output| output.register)
        .max()
        .map_or(register, |last| register.saturating_add(last + 1))
}

/// A pixel shader meets a mesh shader by semantic.
fn follow_mesh(pixel: &mut Interface, mesh: &Interface) -> Result<()> {
    for input in pixel.inputs.iter_mut().filter(|input| input.system_value.is_none()) {
        let mut outputs =
            mesh.outputs.iter().map(|it| (it, false)).chain(mesh.patch.iter().map(|it| (it, true)));
        let found = outputs.find(|(it, _)| {
            it.has_semantic(&input.semantic, input.index) && it.lanes() >= input.lanes()
        });
        let Some((output @ &Varying { register: Some(register), .. }, is_per_primitive)) = found
        else {
            bail!(Options, "the mesh shader does not write {input}");
        };
        let register = if is_per_primitive { primitive_location(mesh, register) } else { register };
        let old_lane = input.first_lane();
        input.register = Some(register);
        input.mask = input.mask >> old_lane << output.first_lane();
        input.used = input.used >> old_lane << output.first_lane();
        if is_per_primitive {
            pixel.execution.per_primitive_inputs |= 1_u64.unbounded_shl(register);
        }
    }
    Ok(())
}

/// Numbers the inputs from 0 on, if they meet by semantic and so may have any location.
fn compact(later: &mut Interface) {
    if later.links_by_semantic() {
        let registers = later.inputs.iter_mut().filter_map(|input| input.register.as_mut());
        for (register, location) in registers.zip(0..) {
            *register = location;
        }
    }
}

struct Fit<'a> {
    by_semantic: bool,
    side: Side,
    old: &'a [Varying],
    new: Vec<Varying>,
    routes: &'a mut Vec<Route>,
}

/// The lanes of a register that both elements occupy.
fn overlap(output: &Varying, input: &Varying) -> u8 {
    let same_width = Scalar::from(output.component).bits() == Scalar::from(input.component).bits();
    let meet = output.register.is_some()
        && output.register == input.register
        && output.stream == 0
        && same_width;
    if meet { output.span() & input.span() } else { 0 }
}

impl Fit<'_> {
    fn add(&mut self, varying: Varying) -> VaryingId {
        self.new.push(varying);
        VaryingId::new(self.side, self.new.len() - 1)
    }

    fn keep(&mut self, index: usize, varying: Varying) {
        let lanes = varying.lanes();
        let new = self.add(varying);
        self.routes.push(Route::whole(VaryingId::new(self.side, index), new, lanes));
    }

    fn adopt_inputs(&mut self, module: &Module, later_stage: Stage, inputs: &[Varying]) {
        let old = self.old;
        for (index, output) in old.iter().enumerate() {
            let id = VaryingId::new(self.side, index);
            let mut patch_code = module.patch.iter().flat_map(|function| function.insts());
            if output.system_value.is_some() || output.stream != 0 {
                self.keep(index, output.clone());
            } else if module.captured.iter().any(|captured| captured.varying == id)
                || patch_code.any(|inst| inst.op == Op::LoadVarying && inst.varying() == id)
            {
                // It is captured, or a hull shader reads it back, whatever the next stage needs.
                self.keep(
                    index,
                    output
                        .clone()
                        .with_register(None)
                        .with_mask(output.mask >> output.first_lane()),
                );
            }
        }
        let is_supplied = |input: &Varying| {
            input.system_value.is_some()
                && (later_stage == Stage::Pixel
                    || old.iter().any(|output| output.system_value == input.system_value))
        };
        for input in inputs.iter().filter(|input| input.register.is_some() && !is_supplied(input)) {
            let new = self
                .add(input.clone().with_used(input.mask).with_interpolation(Default::default()));
            if self.by_semantic {
                let found =
                    old.iter().position(|output| output.has_semantic(&input.semantic, input.index));
                self.routes.extend(found.map(|index| {
                    Route::whole(
                        VaryingId::new(self.side, index),
                        new,
                        old[index].lanes().min(input.lanes()),
                    )
                }));
                continue;
            }
            for (index, output) in old.iter().enumerate() {
                self.routes.extend(lane_runs(overlap(output, input)).map(|run| Route {
                    old: VaryingId::new(self.side, index),
                    old_lane: run.start - output.first_lane(),
                    new,
                    new_lane: run.start - input.first_lane(),
                    lanes: run.len(),
                }));
            }
        }
    }

    fn drop_unwritten(&mut self, outputs: &[Varying]) {
        for (index, input) in self.old.iter().enumerate() {
            let written =
                outputs.iter().fold(0, |written, output| written | overlap(output, input));
            if input.system_value.is_some() || input.register.is_none() {
                self.keep(index, input.clone());
            } else if written == 0 {
                // It stays declared, because the locations of patch constants follow the last
                // input.
                self.add(input.clone().with_used(0));
            } else {
                let mask = input.span() & (u8::MAX >> written.leading_zeros());
                self.keep(index, input.clone().with_mask(mask).with_used(input.used & mask));
            }
        }
    }
}
