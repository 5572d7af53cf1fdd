//! Which inputs each output depends on. The runtime sizes its storage for view instancing from
//! this.
//!
//! It is an upper bound: a vector counts as a whole, and whatever passes through memory, a loop or
//! a branch depends on all that the function reads.

use super::Emit;
use dxshift_interface::{Side, Stage, SystemValue, lanes_of};
use dxshift_ir::{Effect, Function, Inst, Op, VaryingId};

/// Scalars of the inputs and of a domain shader's patch constants, four for each register; and the
/// view id.
#[derive(Clone, Copy, Default)]
struct Sources {
    scalars: [u128; 2],
    view: bool,
}

impl std::ops::BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            scalars: [0, 1].map(|side| self.scalars[side] | other.scalars[side]),
            view: self.view | other.view,
        }
    }
}

/// The sources of each scalar of each stream, and then of the patch constants.
pub(super) struct Dependencies([Vec<Sources>; 5]);

/// The index in [`Dependencies`] of patch constants and of a mesh shader's primitives.
pub(super) const PATCH: usize = 4;

impl Dependencies {
    fn mask(
        &self,
        group: usize,
        outputs: u32,
        test: impl Fn(&Sources) -> bool,
    ) -> impl Iterator<Item = u32> {
        let is_set = move |scalar: u32| self.0[group].get(scalar as usize).is_some_and(&test);
        (0..outputs.div_ceil(32)).map(move |word| {
            (0..32).fold(0, |bits, bit| bits | u32::from(is_set(32 * word + bit)) << bit)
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
        let side = usize::from(side == Side::Patch);
        (0..inputs).flat_map(move |input| {
            self.mask(group, outputs, move |sources| sources.scalars[side] >> input & 1 != 0)
        })
    }
}

impl Emit<'_> {
    /// The stream of a varying, and the number of its first scalar.
    fn first_scalar(&self, id: VaryingId) -> Option<(usize, u32)> {
        let (signature, place) = (
            &self.signatures[id.side() as usize],
            self.signatures[id.side() as usize].places[id.index()]?,
        );
        let element = &signature.elements[place.element];
        Some((element.stream.into(), 4 * (element.row? + place.row) + u32::from(element.column)))
    }

    fn read_by(&self, inst: &Inst) -> Sources {
        let is_load =
            matches!(inst.op, Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset);
        if !is_load || inst.varying().side() == Side::Output {
            return Sources::default();
        }
        let (id, lanes) = (inst.varying(), (1_u128 << inst.ty.lanes()) - 1);
        let mut sources = Sources {
            view: self.module.varying(id).system_value == Some(SystemValue::ViewId),
            ..Sources::default()
        };
        sources.scalars[usize::from(id.side() == Side::Patch)] =
            self.first_scalar(id).map_or(0, |(_, first)| lanes << first);
        sources
    }

    fn trace(&self, function: &Function, everything: Sources, dependencies: &mut Dependencies) {
        let (mut sources, mut has_branched) = (Vec::with_capacity(function.insts().len()), false);
        for inst in function.insts() {
            has_branched |= inst.op.opens();
            let is_opaque = matches!(inst.effect(), Effect::Mutable | Effect::Control)
                || inst.op == Op::LoadVarying && inst.varying().side() == Side::Output;
            let own = if is_opaque { everything } else { self.read_by(inst) };
            let own = function.operands(inst).iter().fold(own, |all, operand| {
                all | sources.get(operand.index()).copied().unwrap_or_default()
            });
            sources.push(own);
            if let Some((stream, first)) =
                (inst.op == Op::StoreVarying).then(|| self.first_scalar(inst.varying())).flatten()
            {
                let group = &mut dependencies.0
                    [if inst.varying().side() == Side::Patch { PATCH } else { stream & 3 }];
                group.resize(128 + 4, Sources::default());
                for lane in lanes_of((1 << function[inst.args[0]].ty.lanes()) - 1) {
                    let scalar = &mut group[first as usize + inst.first_lane() + lane];
                    *scalar =
                        *scalar | own | if has_branched { everything } else { Sources::default() };
                }
            }
        }
    }

    pub(super) fn dependencies(&self) -> Dependencies {
        let mut dependencies = Dependencies(Default::default());
        if !matches!(self.module.interface.stage, Stage::Compute | Stage::Amplification) {
            let reads =
                self.module.functions().flat_map(Function::insts).map(|inst| self.read_by(inst));
            let everything = reads.fold(Sources::default(), |all, read| all | read);
            self.module
                .functions()
                .for_each(|function| self.trace(function, everything, &mut dependencies));
        }
        dependencies
    }
}
