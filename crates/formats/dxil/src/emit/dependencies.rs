//! Which inputs each output depends on. The runtime sizes its storage for view instancing from
//! this.
//!
//! It is an upper bound: a vector counts as a whole, and whatever passes through memory, a loop or
//! a branch depends on all that the function reads.

use super::Emit;
use dxshift_interface::{Side, Stage, SystemValue, limits};
use dxshift_ir::{Effect, Function, Inst, Op, VaryingId};

/// What a value depends on. A mask has one bit for each scalar, four for each register.
#[derive(Clone, Copy, Default)]
struct Sources {
    inputs: u128,
    /// The patch constants that a domain shader reads.
    patch: u128,
    view: bool,
}

impl std::ops::BitOrAssign for Sources {
    fn bitor_assign(&mut self, other: Self) {
        self.inputs |= other.inputs;
        self.patch |= other.patch;
        self.view |= other.view;
    }
}

/// The group of patch constants and of a mesh shader's primitives. Each stream is a group before
/// it.
pub(super) const PATCH: usize = limits::STREAMS;
/// The scalars of a group, with room for a store that starts in its last one.
const GROUP_SCALARS: usize = 4 * limits::REGISTERS + 4;

/// The sources of each scalar of each group of outputs.
#[derive(Default)]
pub(super) struct Dependencies {
    groups: [Vec<Sources>; PATCH + 1],
}

impl Dependencies {
    fn mask(
        &self,
        group: usize,
        outputs: u32,
        test: impl Fn(&Sources) -> bool,
    ) -> impl Iterator<Item = u32> {
        let is_set = move |scalar: u32| self.groups[group].get(scalar as usize).is_some_and(&test);
        (0..outputs.div_ceil(32)).map(move |word| {
            (0..32).filter(|bit| is_set(32 * word + bit)).fold(0, |bits, bit| bits | 1 << bit)
        })
    }

    /// The mask of the first `outputs` scalars of a group that depend on the view id.
    pub fn on_view(&self, group: usize, outputs: u32) -> impl Iterator<Item = u32> {
        self.mask(group, outputs, |sources| sources.view)
    }

    /// For each of the first `inputs` scalars of `side`, the mask of the scalars of a group that
    /// depend on it.
    pub fn table(
        &self,
        side: Side,
        inputs: u32,
        group: usize,
        outputs: u32,
    ) -> impl Iterator<Item = u32> {
        (0..inputs).flat_map(move |input| {
            self.mask(group, outputs, move |sources| {
                let scalars = if side == Side::Patch { sources.patch } else { sources.inputs };
                scalars >> input & 1 != 0
            })
        })
    }
}

impl Emit<'_> {
    /// The stream of a varying, and the number of its first scalar.
    fn first_scalar(&self, id: VaryingId) -> Option<(usize, u32)> {
        let signature = &self.signatures[id.side() as usize];
        let place = signature.places[id.index()]?;
        let element = &signature.elements[place.element];
        Some((element.stream.into(), 4 * (element.row? + place.row) + u32::from(element.column)))
    }

    fn read_by(&self, inst: &Inst) -> Sources {
        let mut sources = Sources::default();
        if !inst.loads_varying() || inst.varying().side() == Side::Output {
            return sources;
        }
        let id = inst.varying();
        sources.view = self.module.varying(id).system_value == Some(SystemValue::ViewId);
        if let Some((_, first)) = self.first_scalar(id) {
            let scalars = ((1_u128 << inst.ty.lanes()) - 1) << first;
            if id.side() == Side::Patch {
                sources.patch = scalars;
            } else {
                sources.inputs = scalars;
            }
        }
        sources
    }

    fn trace(&self, function: &Function, everything: Sources, dependencies: &mut Dependencies) {
        let mut sources: Vec<Sources> = Vec::with_capacity(function.insts().len());
        let mut has_branched = false;
        for inst in function.insts() {
            has_branched |= inst.op.opens();
            let is_opaque = matches!(inst.effect(), Effect::Mutable | Effect::Control)
                || inst.op == Op::LoadVarying && inst.varying().side() == Side::Output;
            let mut own = if is_opaque { everything } else { self.read_by(inst) };
            for operand in function.operands(inst) {
                own |= sources.get(operand.index()).copied().unwrap_or_default();
            }
            sources.push(own);
            if inst.op == Op::StoreVarying
                && let Some((stream, first)) = self.first_scalar(inst.varying())
            {
                if has_branched {
                    own |= everything;
                }
                let is_patch = inst.varying().side() == Side::Patch;
                let group = &mut dependencies.groups
                    [if is_patch { PATCH } else { stream % limits::STREAMS }];
                group.resize(GROUP_SCALARS, Sources::default());
                let lanes = function[inst.as_store_varying().value].ty.lanes();
                for scalar in &mut group[first as usize + inst.first_lane()..][..lanes] {
                    *scalar |= own;
                }
            }
        }
    }

    pub(super) fn dependencies(&self) -> Dependencies {
        let mut dependencies = Dependencies::default();
        // These stages have no outputs.
        if matches!(self.module.interface.stage, Stage::Compute | Stage::Amplification) {
            return dependencies;
        }
        let mut everything = Sources::default();
        for inst in self.module.functions().flat_map(Function::insts) {
            everything |= self.read_by(inst);
        }
        for function in self.module.functions() {
            self.trace(function, everything, &mut dependencies);
        }
        dependencies
    }
}
