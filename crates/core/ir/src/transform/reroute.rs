//! Moves lanes from the elements of one signature to those of another.

use crate::view::StoreVarying;
use crate::{Builder, Inst, Lane, Module, Op, Pass, Value, VaryingId};
use dxshift_interface::{Result, Side, Stage};

/// Lanes of an old element that go to, or come from, a new one.
#[derive(Clone, Copy)]
pub struct Route {
    /// The element that the code names.
    pub old: VaryingId,
    /// The first lane, counted from that element's own first.
    pub old_lane: usize,
    /// The element of the new signature.
    pub new: VaryingId,
    /// The first lane there.
    pub new_lane: usize,
    /// The number of lanes.
    pub lanes: usize,
}

/// Replaces every access to the chosen sides by accesses along routes. Lanes without a route read
/// as zero and are not written; new output lanes without a route are written as zero.
pub struct Reroute {
    /// The signatures that change.
    pub sides: Vec<Side>,
    /// One lane may have several.
    pub routes: Vec<Route>,
}

impl Reroute {
    /// `module` has the new signatures already, and code that names the old ones.
    pub fn run(mut self, b: &mut Builder, module: Module) -> Result<Module> {
        b.rewrite(module, &mut self)
    }

    fn routes_from(&self, old: VaryingId) -> impl Iterator<Item = &Route> {
        self.routes.iter().filter(move |route| route.old == old)
    }

    fn store_zeros(&self, b: &mut Builder, side: Side) {
        for index in 0..b.module.interface.signature(side).len() {
            let id = VaryingId::new(side, index);
            let ty = b.module.varying_type(id);
            let is_routed = |lane: usize| {
                self.routes.iter().any(|route| {
                    route.new == id
                        && (route.new_lane..route.new_lane + route.lanes).contains(&lane)
                })
            };
            for lane in (0..ty.lanes()).filter(|&lane| !is_routed(lane)) {
                let zero = b.splat(ty.lane(), 0);
                b.store_varying(id, lane, zero, Value::NONE);
            }
        }
    }
}

impl Pass for Reroute {
    fn begin(&mut self, b: &mut Builder, is_patch_function: bool) {
        let side = if is_patch_function { Side::Patch } else { Side::Output };
        if self.sides.contains(&side)
            && !matches!(b.module.interface.stage, Stage::Geometry | Stage::Mesh)
        {
            self.store_zeros(b, side);
        }
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let is_access = inst.loads_varying() || inst.op == Op::StoreVarying;
        let is_moved = is_access && self.sides.contains(&inst.varying().side());
        match inst.op {
            // Outputs are undefined after each vertex, so each needs its zeros.
            Op::EmitVertex if self.sides.contains(&Side::Output) => {
                self.store_zeros(b, Side::Output);
            }
            Op::StoreVarying if is_moved => {
                let StoreVarying { value, vertex } = StoreVarying::from_list(operands);
                let first = inst.first_lane();
                let count = b.type_of(value).lanes();
                for route in self.routes_from(inst.varying()) {
                    let stored = first.max(route.old_lane)
                        ..(first + count).min(route.old_lane + route.lanes);
                    if !stored.is_empty() {
                        let part = b.swizzle(value, stored.start - first..stored.end - first);
                        let part = b.reinterpret(part, b.module.varying_type(route.new).scalar());
                        b.store_varying(
                            route.new,
                            route.new_lane + stored.start - route.old_lane,
                            part,
                            vertex,
                        );
                    }
                }
                return Some(Value::NONE);
            }
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset if is_moved => {
                let mut lanes = [Lane::UNDEFINED; 4];
                for route in self.routes_from(inst.varying()) {
                    let load = Inst {
                        ty: b.module.varying_type(route.new),
                        ..inst.with_varying(route.new)
                    };
                    let load = b.with_operands(load, operands);
                    let loaded = b.emit(load);
                    for at in 0..route.lanes {
                        lanes[route.old_lane + at] = b.lane(loaded, route.new_lane + at);
                    }
                }
                return Some(b.cast(&lanes[..inst.ty.lanes()], inst.ty.scalar()));
            }
            _ => {}
        }
        None
    }
}

impl Route {
    /// An element that stays as it is.
    pub fn whole(old: VaryingId, new: VaryingId, lanes: usize) -> Self {
        Self { old, old_lane: 0, new, new_lane: 0, lanes }
    }
}
