//! Fixed-function state in the last stage before the rasterizer.

use super::held::Held;
use crate::{Builder, Inst, Module, Op, Pass, Type, Value, VaryingId};
use dxshift_interface::limits::DISTANCE_LANES;
use dxshift_interface::{
    FixedFunction, Parameter, Result, Side, Stage, SystemValue, Varying, ensure,
};

pub(super) fn apply(b: &mut Builder, mut module: Module, state: &FixedFunction) -> Result<Module> {
    let interface = &mut module.interface;
    let declared = interface.outputs.len();
    // Direct3D 9 shaders have their fog output already.
    let fog = state.add_fog_varying(interface).filter(|&place| place == declared);
    if fog.is_none() && state.clip_planes == 0 && !state.point_size && !state.half_pixel_offset {
        return Ok(module);
    }
    let outputs = &mut interface.outputs;
    let find = |test: &dyn Fn(&Varying) -> bool| Held::find(&outputs[..declared], test);
    // Without a fog output, Direct3D 9 takes the alpha of the specular colour.
    let fog_source = find(&|output| output.has_semantic("FOG", 0)).map(|held| (held, 0));
    let fog_source = fog_source
        .or_else(|| find(&|output| output.has_semantic("COLOR", 1)).map(|held| (held, 3)));
    let own_size = find(&|output| {
        output.system_value == Some(SystemValue::PointSize) || output.has_semantic("PSIZE", 0)
    });
    let position = find(&|output| output.system_value == Some(SystemValue::Position));

    let is_distance = |output: &&Varying| output.system_value.is_some_and(SystemValue::is_distance);
    let own_distances = outputs.iter().filter(is_distance);
    let total = own_distances.clone().map(Varying::lanes).sum::<usize>()
        + state.clip_planes.count_ones() as usize;
    ensure!(
        total <= DISTANCE_LANES,
        Options,
        "the clip planes and the shader's own distances are more than {DISTANCE_LANES}"
    );
    let first_index = own_distances.map(|output| output.index.saturating_add(1)).max().unwrap_or(0);
    let is_on = |plane: &usize| state.clip_planes >> plane & 1 != 0;
    let planes: Vec<_> = (0..Parameter::CLIP_PLANES.len())
        .filter(is_on)
        .map(|plane| Parameter::CLIP_PLANES[plane])
        .collect();
    let first_distance = outputs.len();
    for (step, group) in (0..).zip(planes.chunks(4)) {
        let index = first_index.saturating_add(step);
        let mask = (1 << group.len()) - 1;
        outputs.push(
            Varying::system(SystemValue::ClipDistance)
                .with_index(index)
                .with_mask(mask)
                .with_used(mask),
        );
    }
    let fog = fog.map(|place| VaryingId::new(Side::Output, place));
    b.rewrite(
        module,
        &mut Vertex { state, position, own_size, fog, fog_source, planes, first_distance },
    )
}

struct Vertex<'a> {
    state: &'a FixedFunction,
    position: Option<Held>,
    own_size: Option<Held>,
    fog: Option<VaryingId>,
    /// The output that holds the fog factor, and its lane.
    fog_source: Option<(Held, usize)>,
    planes: Vec<Parameter>,
    first_distance: usize,
}

impl Vertex<'_> {
    fn held(&mut self) -> impl Iterator<Item = &mut Held> {
        self.position
            .iter_mut()
            .chain(&mut self.own_size)
            .chain(self.fog_source.iter_mut().map(|(held, _)| held))
    }

    fn finish_vertex(&mut self, b: &mut Builder) {
        if let Some(held) = self.position {
            let position = held.read(b);
            self.clip(b, position);
            if self.state.half_pixel_offset {
                let moved = move_half_a_pixel(b, position);
                held.replace(b, moved);
            }
        }
        if self.state.point_size {
            let size = match self.own_size {
                Some(held) => held.lane(b, 0),
                None => b.parameter(Parameter::PointSize),
            };
            let range = b.parameter(Parameter::PointSizeRange);
            let least = b.extract(range, 0);
            let most = b.extract(range, 1);
            let size = b.binary(Op::FMax, size, least);
            let size = if least == most { most } else { b.binary(Op::FMin, size, most) };
            let output = b.system_varying(Side::Output, SystemValue::PointSize);
            b.store_varying(output, 0, size, Value::NONE);
        }
        if let Some(output) = self.fog {
            let factor = match self.fog_source {
                Some((held, lane)) => held.lane(b, lane),
                None => b.float(Type::F32, 1.0),
            };
            let factor = b.broadcast(factor, 4);
            b.store_varying(output, 0, factor, Value::NONE);
        }
    }

    fn clip(&self, b: &mut Builder, position: Value) {
        for (step, group) in self.planes.chunks(4).enumerate() {
            let mut distances = [Value::NONE; 4];
            for (distance, &plane) in distances.iter_mut().zip(group) {
                let plane = b.parameter(plane);
                *distance = b.binary(Op::Dot, position, plane);
            }
            let distances = b.concatenate(&distances[..group.len()]);
            b.store_varying(
                VaryingId::new(Side::Output, self.first_distance + step),
                0,
                distances,
                Value::NONE,
            );
        }
    }
}

/// Clip space is two units wide, so half a pixel is `w / width`. Its `y` points up.
fn move_half_a_pixel(b: &mut Builder, position: Value) -> Value {
    let w = b.swizzle(position, [3, 3]);
    let size = b.parameter(Parameter::ViewportSize);
    let step = b.binary(Op::FDiv, w, size);
    let [x, y] = [(0, Op::FAdd), (1, Op::FSub)].map(|(lane, op)| {
        let old = b.extract(position, lane);
        let step = b.extract(step, lane);
        b.binary(op, old, step)
    });
    let rest = b.swizzle(position, [2, 3]);
    b.concatenate(&[x, y, rest])
}

impl Pass for Vertex<'_> {
    fn begin(&mut self, b: &mut Builder, _: bool) {
        for held in self.held() {
            held.declare(b);
        }
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        match inst.op {
            Op::StoreVarying => {
                for held in self.held() {
                    held.note(b, inst, operands);
                }
                // The size that counts is stored at the end.
                let is_size =
                    b.module.varying(inst.varying()).system_value == Some(SystemValue::PointSize);
                return (is_size && self.state.point_size).then_some(Value::NONE);
            }
            // Only stream 0 is rasterized.
            Op::EmitVertex if inst.stream() == 0 => self.finish_vertex(b),
            Op::Return if b.module.interface.stage != Stage::Geometry => self.finish_vertex(b),
            _ => {}
        }
        None
    }
}
