//! Draws, with the state that `docs/glsl-hlsl.md` asks for.

use super::calls::call;
use super::resources::{self, FLOAT, Stored, formats};
use super::{OpenGl, gl};
use crate::Call;
use crate::script::{Draw, Key, Kind, Resource, Topology};
use crate::vulkan::{colour_output, seen_as};
use anyhow::Result;
use dxshift::{Domain, Side, Stage, TessellatorOutput};

const FRAMEBUFFER: u32 = 0x8d40;
const COLOUR_ATTACHMENT: u32 = 0x8ce0;
const DEPTH_ATTACHMENT: u32 = 0x8d00;
const POINT_SPRITE_ORIGIN: u32 = 0x8ca0;
const LOWER_LEFT: u32 = 0x8ca1;
const UPPER_LEFT: u32 = 0x8ca2;
const ZERO_TO_ONE: u32 = 0x935f;
const CLOCKWISE: u32 = 0x900;
const TRANSFORM_FEEDBACK_BUFFER: u32 = 0x8c8e;
const PATCH_VERTICES: u32 = 0x8e72;
const DEPTH_TEST: u32 = 0xb71;
const DEPTH_BOUNDS_TEST: u32 = 0x8890;
const BLEND: u32 = 0xbe2;
const SAMPLE_MASK: u32 = 0x8e51;
const PROGRAM_POINT_SIZE: u32 = 0x8642;
const SEAMLESS_CUBES: u32 = 0x884f;
const CLIP_DISTANCE: u32 = 0x3000;
/// The rows up to which a subpixel would show in interpolated values.
const SMALL_TARGET: f32 = 64.0;
const POINTS: u32 = 0;
const LINES: u32 = 1;
const TRIANGLES: u32 = 4;

fn switch(capability: u32, is_on: bool) {
    // SAFETY: the argument is an integer.
    unsafe { if is_on { call!(glEnable(capability)) } else { call!(glDisable(capability)) } }
}

fn framebuffer(attachments: &[(u32, u32)]) -> u32 {
    let mut name = 0_u32;
    // SAFETY: one name is asked for.
    unsafe {
        call!(glCreateFramebuffers(1, &raw mut name));
        for &(point, texture) in attachments {
            call!(glNamedFramebufferTexture(name, point, texture, 0));
        }
    }
    name
}

/// A texture with the mean of each texel's samples.
pub(super) fn resolve(stored: &Stored) -> Result<u32> {
    const COLOUR: u32 = 0x4000;
    let resolved = resources::store(&Resource { samples: 1, ..stored.description.clone() })?.name;
    let [from, to] = [stored.name, resolved].map(|it| framebuffer(&[(COLOUR_ATTACHMENT, it)]));
    let [width, height, _] = stored.description.extent;
    // SAFETY: all arguments are integers.
    unsafe {
        call!(glBlitNamedFramebuffer(
            from,
            to,
            0,
            0,
            width,
            height,
            0,
            0,
            width,
            height,
            COLOUR,
            gl::NEAREST
        ));
    };
    Ok(resolved)
}

/// What reaches stream output.
fn captured_primitive(call: &Call, draw: Draw) -> u32 {
    let stage = |stage| {
        call.shaders
            .iter()
            .map(|it| &it.interface)
            .find(|it| it.stage == stage)
            .map(|it| &it.execution)
    };
    match (stage(Stage::Geometry).and_then(|it| it.topology), stage(Stage::Hull)) {
        (Some(dxshift::Topology::PointList), _) => POINTS,
        (Some(dxshift::Topology::LineStrip), _) => LINES,
        (None, Some(hull)) if hull.tessellator_output == Some(TessellatorOutput::Point) => POINTS,
        (None, Some(hull)) if hull.domain == Some(Domain::Isoline) => LINES,
        (None, None) if draw.topology == Topology::Points => POINTS,
        _ => TRIANGLES,
    }
}

impl OpenGl {
    fn set_targets(&self, call: &Call) {
        let mut attachments = Vec::new();
        let mut buffers = [0; 8];
        let mut size = [u32::MAX; 2];
        for (key, stored) in
            self.resources.iter().filter(|(key, _)| matches!(key.kind, Kind::Target | Kind::Depth))
        {
            let resource = &stored.description;
            let output =
                if key.kind == Kind::Target { colour_output(call, key.slot) } else { None };
            let point = if key.kind == Kind::Depth {
                DEPTH_ATTACHMENT
            } else {
                COLOUR_ATTACHMENT + key.slot
            };
            attachments.push((
                point,
                output
                    .map_or(stored.name, |it| stored.view(seen_as(resource.format, it.component))),
            ));
            size = [0, 1].map(|axis| size[axis].min(resource.extent[axis]));
            if let Some(output) = output.filter(|it| it.index == 0 || !call.state.dual_source) {
                let [r, g, b, a] = [0, 1, 2, 3].map(|lane| output.mask >> lane & 1);
                buffers[key.slot as usize] = point;
                // SAFETY: all arguments are integers.
                unsafe { call!(glColorMaski(key.slot, r, g, b, a)) };
            }
        }
        let centre = if call.model.major < 4 { 0.5 } else { 0.0 };
        // SAFETY: as many buffers are passed as are counted.
        unsafe {
            call!(glBindFramebuffer(FRAMEBUFFER, framebuffer(&attachments)));
            call!(glDrawBuffers(
                buffers.iter().rposition(|&it| it != 0).unwrap_or(0) as i32 + 1,
                buffers.as_ptr()
            ));
            for index in 0..16_u32 {
                let [x, y, width, height] = call.state.viewports.get(&index).copied().unwrap_or([
                    0.0,
                    0.0,
                    size[0] as f32,
                    size[1] as f32,
                ]);
                // llvmpipe gives a centre on an edge to the triangle above. This lets a quad reach
                // the first row.
                let lift = if centre != 0.0 && height > SMALL_TARGET { 1.0 / 256.0 } else { 0.0 };
                call!(glViewportIndexedf(
                    index,
                    x + centre,
                    y + centre - lift,
                    width,
                    height + lift
                ));
            }
        }
    }

    fn set_vertices(&self, call: &Call) -> Result<()> {
        let shader = &call.shaders[0];
        let mut array = 0_u32;
        let mut strides = [0_u32; 32];
        // SAFETY: one name is asked for, and the other arguments are integers.
        unsafe {
            call!(glCreateVertexArrays(1, &raw mut array));
            call!(glBindVertexArray(array));
            for element in &call.state.layout {
                let stride = &mut strides[element.slot as usize];
                let offset = *stride;
                *stride += 4 * element.format.lanes;
                let placed =
                    shader.output.placements.varyings.iter().filter(|at| at.side == Side::Input);
                let mut inputs =
                    placed.map(|at| (at.location, &shader.interface.inputs[at.element]));
                let Some((location, input)) =
                    inputs.find(|(_, it)| it.has_semantic(&element.semantic, element.index))
                else {
                    continue;
                };
                match formats(seen_as(element.format, input.component)) {
                    [.., FLOAT] => call!(glVertexAttribFormat(
                        location,
                        element.format.lanes,
                        FLOAT,
                        0_u8,
                        offset
                    )),
                    [.., ty] => {
                        call!(glVertexAttribIFormat(location, element.format.lanes, ty, offset));
                    }
                }
                call!(glVertexAttribBinding(location, element.slot));
                call!(glEnableVertexAttribArray(location));
            }
            for (slot, stride) in (0..).zip(strides).filter(|(_, stride)| *stride != 0) {
                // A shader cannot tell OpenGL's first vertex from its own number, so the buffers
                // start there instead.
                let name = self.stored(Key { kind: Kind::Vertices, slot })?.name;
                let start = call.state.first[0] * stride;
                call!(glBindVertexBuffer(slot, name, start as usize, stride));
            }
        }
        Ok(())
    }

    pub(super) fn draw(&self, call: &Call, draw: Draw) -> Result<()> {
        let state = call.state;
        self.set_targets(call);
        self.set_vertices(call)?;
        for it in [DEPTH_TEST, SAMPLE_MASK, PROGRAM_POINT_SIZE, SEAMLESS_CUBES] {
            switch(it, true);
        }
        switch(BLEND, state.dual_source);
        let last = call
            .shaders
            .iter()
            .rfind(|it| it.interface.stage != Stage::Pixel)
            .map_or(&[][..], |it| &it.interface.outputs);
        let own =
            last.iter().filter(|it| it.system_value == Some(dxshift::SystemValue::ClipDistance));
        let distances = own.map(dxshift::Varying::lanes).sum::<usize>() + state.clip_planes.len();
        for plane in 0..8 {
            switch(CLIP_DISTANCE + plane, (plane as usize) < distances);
        }
        // SAFETY: the arguments have the types of OpenGL's parameters, and none is a pointer.
        unsafe {
            call!(glClipControl(UPPER_LEFT, ZERO_TO_ONE));
            call!(glFrontFace(CLOCKWISE));
            call!(glPointParameteri(POINT_SPRITE_ORIGIN, LOWER_LEFT));
            call!(glProvokingVertex(gl::FIRST_VERTEX_CONVENTION));
            call!(glDepthFunc(gl::NEVER + state.depth as u32));
            call!(glSampleMaski(0, state.sample_mask.unwrap_or(u32::MAX)));
            // Factors of the second source forbid several targets, even without blending.
            let [colour, alpha] =
                if state.dual_source { [gl::SRC1_COLOR, gl::SRC1_ALPHA] } else { [gl::ONE; 2] };
            call!(glBlendFuncSeparate(colour, 0, alpha, 0));
            if let Some([least, most]) = state.depth_bounds {
                switch(DEPTH_BOUNDS_TEST, true);
                call!(glDepthBoundsEXT(f64::from(least), f64::from(most)));
            }
            let mode: u32 = match draw.topology {
                Topology::Points => POINTS,
                Topology::Triangles => TRIANGLES,
                Topology::TriangleStrip => gl::TRIANGLE_STRIP,
                Topology::Patches(points) => {
                    call!(glPatchParameteri(PATCH_VERTICES, points));
                    gl::PATCHES
                }
            };
            for slot in state.captures.iter().map(|capture| u32::from(capture.buffer)) {
                call!(glBindBufferBase(
                    TRANSFORM_FEEDBACK_BUFFER,
                    slot,
                    self.stored(Key { kind: Kind::Writable, slot })?.name
                ));
            }
            if !state.captures.is_empty() {
                call!(glBeginTransformFeedback(captured_primitive(call, draw)));
            }
            call!(glDrawArraysInstancedBaseInstance(
                mode,
                0,
                draw.vertices,
                draw.instances,
                state.first[1]
            ));
            if !state.captures.is_empty() {
                call!(glEndTransformFeedback());
            }
            if state.depth_bounds.is_some() {
                switch(DEPTH_BOUNDS_TEST, false);
            }
        }
        Ok(())
    }
}
