//! One triangle on the screen. It works in homogeneous coordinates, so nothing is clipped (Olano
//! and Greer, 1997).

use crate::Call;
use dxshift::{Interface, Interpolation, SystemValue, Varying};

/// The words of each output.
pub(super) type Vertex = Vec<[u32; 4]>;

pub(super) struct Triangle<'a> {
    corners: [&'a Vertex; 3],
    positions: [[f64; 4]; 3],
    /// For each corner, the line that gives its weight divided by `w`.
    edges: [[f64; 3]; 3],
    /// Twice the area, times all `w`. It is positive for a front face.
    pub determinant: f64,
    pub number: u32,
    pub layer: u32,
    /// Left, top, right and bottom.
    pub area: [u32; 4],
}

pub(super) fn system_output(
    interface: &Interface,
    value: SystemValue,
) -> impl Iterator<Item = (usize, &Varying)> {
    interface.outputs.iter().enumerate().filter(move |(_, it)| it.system_value == Some(value))
}

impl<'a> Triangle<'a> {
    pub fn new(
        call: &Call,
        interface: &Interface,
        corners: [&'a Vertex; 3],
        number: u32,
        size: [u32; 2],
    ) -> Option<Self> {
        let first = |value| {
            system_output(interface, value).next().map(|(element, _)| corners.map(|it| it[element]))
        };
        let [layer, viewport] =
            [SystemValue::RenderTargetArrayIndex, SystemValue::ViewportArrayIndex]
                .map(|it| first(it).map_or(0, |it| it[0][0]));
        let whole = [0.0, 0.0, size[0] as f32, size[1] as f32];
        let [left, top, width, height] =
            call.state.viewports.get(&viewport).unwrap_or(&whole).map(f64::from);
        // Direct3D 9 has the centres of its pixels at whole coordinates.
        let centre = if call.model.major < 4 { 0.5 } else { 0.0 };
        let positions = first(SystemValue::Position)?.map(|words| {
            let [x, y, z, w] = words.map(|word| f64::from(f32::from_bits(word)));
            [
                (x + w) * width / 2.0 + (left + centre) * w,
                (w - y) * height / 2.0 + (top + centre) * w,
                z,
                w,
            ]
        });
        let edges = [[1, 2], [2, 0], [0, 1]].map(|pair| {
            let [[ax, ay, _, aw], [bx, by, _, bw]] = pair.map(|corner| positions[corner]);
            [ay * bw - aw * by, aw * bx - ax * bw, ax * by - ay * bx]
        });
        let determinant = edges[0][0] * positions[0][0]
            + edges[0][1] * positions[0][1]
            + edges[0][2] * positions[0][3];
        let mut distances = system_output(interface, SystemValue::CullDistance);
        let is_culled = distances.any(|(at, it)| {
            (0..it.lanes()).any(|lane| corners.iter().all(|it| f32::from_bits(it[at][lane]) < 0.0))
        });
        let area =
            [left, top, left + width, top + height].map(|edge| (edge + centre - 0.5).ceil() as u32);
        let area = [0, 1, 2, 3].map(|side| area[side].min(size[side % 2]));
        let edges = edges.map(|edge| edge.map(|factor| factor * determinant.signum()));
        (determinant != 0.0 && !is_culled).then_some(Self {
            corners,
            positions,
            edges,
            determinant,
            number,
            layer,
            area,
        })
    }

    pub fn weights(&self, [x, y]: [u32; 2]) -> [f64; 3] {
        self.edges.map(|[a, b, c]| a * (f64::from(x) + 0.5) + b * (f64::from(y) + 0.5) + c)
    }

    fn mix(weights: [f64; 3], values: [f64; 3]) -> f64 {
        (weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2])
            / (weights[0] + weights[1] + weights[2])
    }

    /// The depth and `w`.
    pub fn depth(&self, weights: [f64; 3]) -> [f64; 2] {
        let [z, w] = [2, 3].map(|lane| Self::mix(weights, self.positions.map(|it| it[lane])));
        [z / w, w]
    }

    pub fn interpolate(
        &self,
        mut weights: [f64; 3],
        (element, lane): (usize, usize),
        mode: Interpolation,
    ) -> u32 {
        let words = self.corners.map(|it| it[element][lane]);
        if mode == Interpolation::Constant || words == [words[0]; 3] {
            return words[0];
        }
        if mode.is_no_perspective() {
            weights = [0, 1, 2].map(|corner| weights[corner] * self.positions[corner][3]);
        }
        (Self::mix(weights, words.map(|word| f32::from_bits(word).into())) as f32).to_bits()
    }

    /// A pixel on an edge belongs to the triangle if that is a top or left one.
    pub fn covers(&self, interface: &Interface, [x, y]: [u32; 2], weights: [f64; 3]) -> bool {
        let is_inside = |(weight, [a, b, _]): (f64, [f64; 3])| {
            weight > 0.0 || weight == 0.0 && (a > 0.0 || a == 0.0 && b > 0.0)
        };
        let is_clipped = |(element, it): (usize, &Varying)| {
            (0..it.lanes()).any(|lane| {
                f32::from_bits(self.interpolate(weights, (element, lane), Interpolation::Linear))
                    < 0.0
            })
        };
        (self.area[0]..self.area[2]).contains(&x)
            && (self.area[1]..self.area[3]).contains(&y)
            && weights.into_iter().zip(self.edges).all(is_inside)
            && (0.0..=1.0).contains(&(self.depth(weights)[0] as f32))
            && !system_output(interface, SystemValue::ClipDistance).any(is_clipped)
    }
}
