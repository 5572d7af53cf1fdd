//! Draws triangles: runs the two stages, tests the depth and writes the targets.

use super::triangle::{Triangle, Vertex, system_output};
use super::{Cpu, comparison_of, lack};
use crate::Call;
use crate::script::{Draw, Key, Kind, Resource, Topology};
use anyhow::Result;
use dxshift::cpu::{Machine, Program, Resources, Storage, in_parallel};
use dxshift::{Interface, Interpolation, SystemValue, Varying};

const BATCH: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct BoundProgram<'a> {
    pub program: &'a Program,
    pub resources: &'a Resources,
}

/// What all triangles of a draw share.
struct Pipeline<'a> {
    call: &'a Call<'a>,
    vertex: &'a Interface,
    pixel: &'a Interface,
    /// For each lane of each input, the output and the lane that feed it.
    sources: Vec<[Option<(usize, usize)>; 4]>,
    targets: Vec<(Key, &'a Resource, &'a Storage)>,
}

impl Pipeline<'_> {
    fn first_word(resource: &Resource, layer: u32, [x, y]: [u32; 2]) -> usize {
        (resource.format.lanes * ((layer * resource.extent[1] + y) * resource.extent[0] + x))
            as usize
    }

    /// Tests a depth, and stores it if it passes.
    fn test_depth(&self, triangle: &Triangle, place: [u32; 2], depth: f32) -> bool {
        let Some((_, resource, storage)) =
            self.targets.iter().find(|(key, ..)| key.kind == Kind::Depth)
        else {
            return true;
        };
        let word = Self::first_word(resource, triangle.layer, place);
        let state = self.call.state;
        let depth = depth.clamp(0.0, 1.0);
        let old = f32::from_bits(storage.word(word));
        let passes = comparison_of(state.depth).holds(depth, old)
            && state.depth_bounds.is_none_or(|[least, most]| (least..=most).contains(&old));
        storage.set_word(word, if passes { depth } else { old }.to_bits());
        passes
    }

    fn input(
        &self,
        triangle: &Triangle,
        element: usize,
        [x, y]: [u32; 2],
        weights: [f64; 3],
    ) -> Option<[u32; 4]> {
        let input = &self.pixel.inputs[element];
        let mode =
            if input.component.is_float() { input.interpolation } else { Interpolation::Constant };
        Some(match input.system_value {
            Some(SystemValue::Position) => {
                let [z, w] = triangle.depth(weights);
                [x as f32 + 0.5, y as f32 + 0.5, z as f32, w as f32].map(f32::to_bits)
            }
            Some(SystemValue::IsFrontFace) => {
                [if triangle.determinant > 0.0 { u32::MAX } else { 0 }; 4]
            }
            Some(SystemValue::PrimitiveId) => [triangle.number; 4],
            Some(SystemValue::Coverage) => [1; 4],
            Some(SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount) => return None,
            _ => self.sources[element].map(|source| {
                source.map_or(0, |source| triangle.interpolate(weights, source, mode))
            }),
        })
    }

    fn finish(&self, machine: &Machine, at: usize, triangle: &Triangle, place: [u32; 2]) {
        let output = |value, index| {
            system_output(self.pixel, value)
                .find(|(_, it)| it.index == index && it.used != 0)
                .map(|(element, it)| (machine.output(element, at), it))
        };
        let own = [SystemValue::Depth, SystemValue::DepthGreaterEqual, SystemValue::DepthLessEqual]
            .into_iter()
            .find_map(|it| output(it, 0));
        let depth = own.map_or_else(
            || triangle.depth(triangle.weights(place))[0] as f32,
            |(words, _)| f32::from_bits(words[0]),
        );
        let is_masked =
            output(SystemValue::Coverage, 0).is_some_and(|(words, _)| words[0] & 1 == 0);
        if is_masked
            || !self.pixel.execution.early_depth_stencil && !self.test_depth(triangle, place, depth)
        {
            return;
        }
        for (key, resource, storage) in
            self.targets.iter().filter(|(key, ..)| key.kind == Kind::Target)
        {
            let Some((mut words, varying)) = output(SystemValue::Target, key.slot) else {
                continue;
            };
            if self.call.state.dual_source
                && let Some((factors, _)) = output(SystemValue::Target, 1)
            {
                words = [0, 1, 2, 3].map(|lane| {
                    (f32::from_bits(words[lane]) * f32::from_bits(factors[lane])).to_bits()
                });
            }
            let first = Self::first_word(resource, triangle.layer, place);
            let lanes = varying.lanes().min(resource.format.lanes as usize);
            for (at, &word) in (first..).zip(&words[..lanes]) {
                storage.set_word(at, word);
            }
        }
    }

    /// Shades the two rows from `top` on.
    fn shade(&self, machine: &mut Machine, triangle: &Triangle, top: u32) -> dxshift::Result<()> {
        let mut pixels = Vec::new();
        let mut helpers = Vec::new();
        for left in (triangle.area[0] & !1..triangle.area[2]).step_by(2) {
            let quad = [0, 1, 2, 3]
                .map(|at| [left + at % 2, top + at / 2])
                .map(|place| (place, triangle.weights(place)));
            let is_outside = quad.map(|(place, weights)| {
                let passes = || {
                    !self.pixel.execution.early_depth_stencil
                        || self.test_depth(triangle, place, triangle.depth(weights)[0] as f32)
                };
                !(triangle.covers(self.vertex, place, weights) && passes())
            });
            if is_outside.contains(&false) {
                pixels.extend(quad);
                helpers.extend(is_outside);
            }
        }
        for (pixels, helpers) in pixels.chunks(BATCH).zip(helpers.chunks(BATCH)) {
            for (at, &(place, weights)) in pixels.iter().enumerate() {
                for element in 0..self.pixel.inputs.len() {
                    if let Some(words) = self.input(triangle, element, place, weights) {
                        machine.set_input(element, at, words);
                    }
                }
            }
            machine.run(helpers, None)?;
            for (at, &(place, _)) in
                pixels.iter().enumerate().filter(|&(at, _)| !machine.is_helper(at))
            {
                self.finish(machine, at, triangle, place);
            }
        }
        Ok(())
    }
}

impl Cpu {
    fn vertices(
        &self,
        call: &Call,
        BoundProgram { program, resources }: BoundProgram,
        count: u32,
        instance: u32,
    ) -> Result<Vec<Vertex>> {
        let mut machine = Machine::new(program, resources, count as usize)?;
        let interface = program.interface();
        let state = call.state;
        for (position, attribute) in state.layout.iter().enumerate() {
            let Some(element) = interface
                .inputs
                .iter()
                .position(|it| it.has_semantic(&attribute.semantic, attribute.index))
            else {
                continue;
            };
            let words = |before: usize| {
                state.layout[..before]
                    .iter()
                    .filter(|it| it.slot == attribute.slot)
                    .map(|it| it.format.lanes)
                    .sum::<u32>()
            };
            let (_, storage) = self.stored(Key { kind: Kind::Vertices, slot: attribute.slot })?;
            let one =
                if interface.inputs[element].component.is_float() { 1_f32.to_bits() } else { 1 };
            // What the lanes hold that the format lacks.
            let missing = [0, 0, 0, one];
            for at in 0..count {
                let first = (state.first[0] + at) * words(state.layout.len()) + words(position);
                let lane = |lane| {
                    if lane < attribute.format.lanes {
                        storage.word((first + lane) as usize)
                    } else {
                        missing[lane as usize]
                    }
                };
                machine.set_input(element, at as usize, [0, 1, 2, 3].map(lane));
            }
        }
        for at in 0..count {
            let values = [
                SystemValue::VertexId,
                SystemValue::InstanceId,
                SystemValue::StartVertex,
                SystemValue::StartInstance,
            ];
            for (value, number) in
                values.into_iter().zip([at, instance, state.first[0], state.first[1]])
            {
                machine.set_system_value(value, at as usize, [number; 4]);
            }
        }
        machine.run(&vec![false; count as usize], None)?;
        Ok((0..count as usize)
            .map(|at| {
                (0..interface.outputs.len()).map(|element| machine.output(element, at)).collect()
            })
            .collect())
    }

    pub(super) fn draw(
        &self,
        call: &Call,
        draw: Draw,
        vertex: BoundProgram,
        pixel: BoundProgram,
    ) -> Result<()> {
        let targets =
            self.resources.iter().filter(|(key, _)| matches!(key.kind, Kind::Target | Kind::Depth));
        let targets: Vec<_> =
            targets.map(|(key, (resource, storage))| (*key, resource, &**storage)).collect();
        let is_strip = draw.topology == Topology::TriangleStrip;
        if !is_strip && draw.topology != Topology::Triangles
            || call.state.views != 0
            || targets.iter().any(|(_, it, _)| it.samples > 1)
        {
            return Err(lack("points, patches, views or multisampling"));
        }
        let size =
            [0, 1].map(|axis| targets.iter().map(|(_, it, _)| it.extent[axis]).min().unwrap_or(0));
        let source = |input: &Varying, lane: usize| {
            let feeds = |it: &Varying| {
                (it.register.is_some() && it.register == input.register)
                    && it.span() >> lane & 1 != 0
            };
            let is_same = |it: &Varying| {
                it.system_value.is_some()
                    && (it.system_value, it.index) == (input.system_value, input.index)
            };
            let outputs = &vertex.program.interface().outputs;
            let same = outputs
                .iter()
                .position(is_same)
                .map(|element| (element, lane - input.first_lane()));
            same.or_else(|| {
                outputs
                    .iter()
                    .position(feeds)
                    .map(|element| (element, lane - outputs[element].first_lane()))
            })
        };
        let sources = pixel
            .program
            .interface()
            .inputs
            .iter()
            .map(|it| [0, 1, 2, 3].map(|lane| source(it, it.first_lane() + lane)))
            .collect();
        let pipeline = Pipeline {
            call,
            vertex: vertex.program.interface(),
            pixel: pixel.program.interface(),
            sources,
            targets,
        };
        // A pixel has only the first sample.
        if call.state.sample_mask.is_some_and(|mask| mask & 1 == 0) {
            return Ok(());
        }
        for instance in 0..draw.instances {
            let vertices = self.vertices(call, vertex, draw.vertices, instance)?;
            for (number, corners) in
                (0..).zip(vertices.array_windows().step_by(if is_strip { 1 } else { 3 }))
            {
                let [a, b, c] = corners;
                // Every second triangle of a strip is turned, so that all face one way.
                let corners = if is_strip && number % 2 == 1 { [a, c, b] } else { [a, b, c] };
                let Some(triangle) = Triangle::new(call, pipeline.vertex, corners, number, size)
                else {
                    continue;
                };
                let rows = (triangle.area[1] & !1..triangle.area[3]).step_by(2);
                in_parallel((pixel.program, pixel.resources, BATCH), rows, |machine, top| {
                    pipeline.shade(machine, &triangle, top)
                })?;
            }
        }
        Ok(())
    }
}
