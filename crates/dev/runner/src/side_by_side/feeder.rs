//! The vertex shader that hands a pixel shader its seeded inputs.

use super::seeds::Seeds;
use super::trial::Setting;
use crate::{Backend, Shader};
use anyhow::Result;
use dxshift::{Bindings, Location, Model, Side, Stage, SystemValue};
use dxshift_ir::{Builder, Op, Scalar, Value, eval};

/// One triangle that covers the target, with some perspective.
const CORNERS: [[f32; 4]; 3] =
    [[-1.0, -1.0, 0.25, 1.0], [4.5, -1.5, 0.75, 1.5], [-1.25, 3.75, 1.0, 1.25]];

/// The values at those corners that give about (u, v, 0, 1).
const PICTURE: [[f32; 4]; 3] = [[0.0, 0.0, 0.0, 1.0], [2.0, 0.0, 0.0, 1.0], [0.0, 2.0, 0.0, 1.0]];

fn by_corner(b: &mut Builder, scalar: Scalar, corners: [Vec<u64>; 3]) -> Value {
    let vertex = b.system_value(SystemValue::VertexId);
    let [first, second, third] = corners.map(|it| b.constants(scalar, &it));
    let is_first = b.binary_bits(Op::IEq, vertex, 0);
    let is_second = b.binary_bits(Op::IEq, vertex, 1);
    let other = b.select(is_second, second, third);
    b.select(is_first, first, other)
}

pub(super) fn feeder(backend: &dyn Backend, pixel: &Shader, setting: &Setting) -> Result<Shader> {
    let mut b = Builder::default();
    let mut bindings = Bindings::default();
    b.set_target(&dxshift_spirv::LOWERING, &bindings.parameters);
    b.begin_module();
    b.module.interface.stage = Stage::Vertex;
    b.module.interface.model = Model::new(5, 0);
    b.begin_function(0);
    let position = b.system_varying(Side::Output, SystemValue::Position);
    let corner = by_corner(
        &mut b,
        Scalar::F32,
        CORNERS.map(|it| it.map(|lane| lane.to_bits().into()).into()),
    );
    b.store_varying(position, 0, corner, Value::NONE);
    for (element, input) in pixel.interface.inputs.iter().enumerate() {
        let placed = pixel
            .output
            .placements
            .varyings
            .iter()
            .find(|at| at.side == Side::Input && at.element == element);
        let is_distance = matches!(
            input.system_value,
            Some(SystemValue::ClipDistance | SystemValue::CullDistance)
        );
        if placed.is_none() && !is_distance {
            continue;
        }
        let semantic = input.semantic.clone();
        let index = input.index;
        let scalar = Scalar::from(input.component);
        if let Some(at) = placed {
            bindings.locations.push(Location {
                side: Side::Output,
                semantic,
                index,
                location: at.location,
            });
        }
        let lane = |corner: usize, lane: usize| {
            let mut seeds = Seeds::new(
                setting.seed,
                (input.semantic.to_ascii_lowercase(), index, corner, lane),
            );
            let number = if is_distance { seeds.float().abs() } else { seeds.float() };
            let number = if setting.picture.is_some() { PICTURE[corner][lane] } else { number };
            if scalar.is_float() {
                eval::from_float(scalar, number.into())
            } else {
                seeds.word(Some(false)).into()
            }
        };
        let value = by_corner(
            &mut b,
            scalar,
            [0, 1, 2].map(|corner| (0..input.lanes()).map(|at| lane(corner, at)).collect()),
        );
        let output = b.declare_varying(Side::Output, input.clone().with_used(input.mask));
        b.store_varying(output, 0, value, Value::NONE);
    }
    b.ret();
    b.module.main = b.finish_function()?;
    backend.prepare(b.finish_module(), &bindings)
}
