//! The commands of a `[test]` section, and the state that they set.

use super::qualifiers::Qualifiers;
use super::words::Words;
use super::{Action, Attribute, Code, Key, Kind, Planner, Resource, Sampler, Source, Step, Work};
use crate::probe::Probe;
use anyhow::{Context, Result};
use dxshift::{Capture, Model, Stage};
use std::collections::BTreeMap;

const QUAD_SHADER: &str =
    "float4 main(float4 position : position) : sv_position { return position; }\n";
const UNWRITTEN_UNIFORM: u32 = 0x7f7f_7f7f;

/// A comparison. Its number is its code in Vulkan. OpenGL and Direct3D count in the same order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Compare {
    Never = 0,
    Less = 1,
    Equal = 2,
    LessEqual = 3,
    Greater = 4,
    NotEqual = 5,
    GreaterEqual = 6,
    #[default]
    Always = 7,
}

impl Compare {
    pub(super) fn parse(words: &mut Words) -> Result<Self> {
        use Compare::*;
        words.one_of(&[
            ("less equal", LessEqual),
            ("not equal", NotEqual),
            ("greater equal", GreaterEqual),
            ("never", Never),
            ("less", Less),
            ("equal", Equal),
            ("greater", Greater),
            ("always", Always),
        ])
    }
}

/// How vertices make primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// A list of points.
    Points,
    /// A list of triangles.
    Triangles,
    /// A strip of triangles.
    TriangleStrip,
    /// Patches of this many control points.
    Patches(u32),
}

/// The arguments of a draw.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// How vertices make primitives.
    pub topology: Topology,
    /// The number of vertices.
    pub vertices: u32,
    /// The number of instances.
    pub instances: u32,
}

/// How the fog factor is computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fog {
    /// By the vertex shader.
    Vertex,
    /// Linearly between a start and an end.
    Linear([f32; 2]),
    /// Exponentially with a density.
    Exp(f32),
    /// The same with the square.
    Exp2(f32),
}

/// What lasts from one command to the next, apart from resources and shaders.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// The words of every constant buffer.
    pub uniforms: Vec<u32>,
    /// The samplers by register.
    pub samplers: BTreeMap<u32, Sampler>,
    /// The input layout.
    pub layout: Vec<Attribute>,
    /// The depth test.
    pub depth: Compare,
    /// The range of the depth bounds test, if it is on.
    pub depth_bounds: Option<[f32; 2]>,
    /// The sample mask, if it is set.
    pub sample_mask: Option<u32>,
    /// Left, top, width and height of each viewport that is set.
    pub viewports: BTreeMap<u32, [f32; 4]>,
    /// The first vertex and the first instance of draws.
    pub first: [u32; 2],
    /// Whether target 0 becomes colour output 0 times colour output 1.
    pub dual_source: bool,
    /// One bit for each view that a draw renders, or 0 without view instancing.
    pub views: u32,
    /// Whether each stage is linked with its neighbour.
    pub link: bool,
    /// What is captured, with the `uav` that receives it as the buffer.
    pub captures: Vec<Capture>,
    /// The alpha test and its reference.
    pub alpha_test: (Compare, f32),
    /// Whether colours are shaded flat.
    pub flat_shading: bool,
    /// The user clip planes that are on.
    pub clip_planes: BTreeMap<u32, [f32; 4]>,
    /// The point size with its least and largest value, if it is set.
    pub point_size: Option<[f32; 3]>,
    /// Whether point sprites are on.
    pub point_sprite: bool,
    /// The fog, if it is on.
    pub fog: Option<Fog>,
    /// Whether fog takes z as the distance, and not w.
    pub fog_is_orthographic: bool,
    /// The colour of fog.
    pub fog_colour: [f32; 4],
    /// The options for Direct3D 9 bytecode.
    pub d3d9: dxshift::d3d9::Options,
    /// The parameters that are set by name.
    pub parameters: BTreeMap<dxshift::Parameter, Vec<f32>>,
}

impl Planner {
    pub(super) fn command(&mut self, line: usize, words: &mut Words, model: Model) -> Result<()> {
        if !Qualifiers::parse(words)?.allows(model) {
            return Ok(());
        }
        let action = if words.take("draw") {
            let draw = self.draw(line, words)?;
            self.ensure_target(line);
            let mut stages: Vec<_> = self
                .shaders
                .keys()
                .copied()
                .filter(|stage| stage.pipeline_order().is_some())
                .collect();
            stages.sort_by_key(|stage| stage.pipeline_order());
            self.run(&stages, model, Work::Draw(draw))?
        } else if words.take("dispatch mesh") {
            self.ensure_target(line);
            let mut stages = vec![Stage::Amplification, Stage::Mesh, Stage::Pixel];
            stages.retain(|stage| self.shaders.contains_key(stage));
            self.run(
                &stages,
                model,
                Work::Dispatch([words.number()?, words.number()?, words.number()?]),
            )?
        } else if words.take("dispatch") {
            self.run(
                &[Stage::Compute],
                model,
                Work::Dispatch([words.number()?, words.number()?, words.number()?]),
            )?
        } else if words.take("clear") {
            let key = Key::parse(words)?;
            self.ensure_target(line);
            Action::Clear(
                key,
                if key.kind == Kind::Depth { [words.float()?; 4] } else { words.floats()? },
            )
        } else if words.take("copy") {
            Action::Copy(Key::parse(words)?, Key::parse(words)?)
        } else if words.take("probe") {
            Action::Probe(Probe::parse(words)?)
        } else {
            return self.state.parse_line(words);
        };
        self.steps.push(Step { line, action });
        Ok(())
    }

    fn ensure_target(&mut self, line: usize) {
        if !self.has_target {
            self.create(line, Key::FIRST_TARGET, Resource::new(Kind::Target));
        }
    }

    fn run(&self, stages: &[Stage], model: Model, work: Work) -> Result<Action> {
        let source = |&stage: &Stage| {
            let code = self
                .shaders
                .get(&stage)
                .with_context(|| format!("there is no {stage} shader"))?
                .clone();
            Ok(Source { stage, model, code, options: self.options })
        };
        Ok(Action::Run(
            stages.iter().map(source).collect::<Result<_>>()?,
            Box::new(self.state.clone()),
            work,
        ))
    }

    fn draw(&mut self, line: usize, words: &mut Words) -> Result<Draw> {
        if words.take("quad") {
            // One triangle that covers the whole target.
            let data = [-2_f32, -2.0, -2.0, 4.0, 4.0, -2.0].map(f32::to_le_bytes).concat();
            self.create(
                line,
                Key { kind: Kind::Vertices, slot: 0 },
                Resource { data, ..Resource::new(Kind::Vertices) },
            );
            self.state.layout = vec![Attribute::parse(&mut Words("0 r32g32-float position"))?];
            self.shaders.entry(Stage::Vertex).or_insert_with(|| Code::Hlsl(QUAD_SHADER.into()));
            return Ok(Draw { topology: Topology::Triangles, vertices: 3, instances: 1 });
        }
        let topology = if words.has_number() {
            let points = words.number()?;
            words.expect("control point patch list")?;
            Topology::Patches(points)
        } else {
            words.one_of(&[
                ("triangle list", Topology::Triangles),
                ("triangle strip", Topology::TriangleStrip),
                ("point list", Topology::Points),
            ])?
        };
        Ok(Draw {
            topology,
            vertices: words.number()?,
            instances: if words.has_number() { words.number()? } else { 1 },
        })
    }
}

impl State {
    fn parse_line(&mut self, words: &mut Words) -> Result<()> {
        let on_or_off = [("on", true), ("off", false)];
        match words.word() {
            "uniform" => self.uniform(words)?,
            "depth" => self.depth = Compare::parse(words)?,
            "depth-bounds" => self.depth_bounds = Some(words.floats()?),
            "sample" if words.take("mask") => self.sample_mask = Some(words.number()?),
            "viewport" => {
                let index = words.number()?;
                let area = words.list(Words::float)?;
                self.viewports
                    .insert(index, area.try_into().ok().context("a viewport has four numbers")?);
            }
            "first" => {
                self.first = [
                    words.expect("vertex").and(words.number())?,
                    words.expect("instance").and(words.number())?,
                ];
            }
            "dual-source" => self.dual_source = words.one_of(&on_or_off)?,
            "views" => self.views = words.number()?,
            "link" => self.link = words.one_of(&on_or_off)?,
            "capture" if words.take("off") => self.captures.clear(),
            "capture" => {
                let buffer = Key::parse(words)?.slot as u8;
                let stream = words.number()? as u8;
                let semantic = Some(words.word().into());
                let index = words.number()?;
                let first_lane = words.number()? as u8;
                let lanes = words.number()? as u8;
                self.captures.push(Capture { stream, semantic, index, first_lane, lanes, buffer });
            }
            "alpha" if words.take("test") => {
                self.alpha_test =
                    (Compare::parse(words)?, if words.has_number() { words.float()? } else { 0.0 });
            }
            "shade" if words.take("mode") => {
                self.flat_shading = words.one_of(&[("flat", true), ("linear", false)])?;
            }
            "clip-plane" => {
                let index = words.number()?;
                if words.take("disable") {
                    self.clip_planes.remove(&index);
                } else {
                    self.clip_planes.insert(index, words.floats()?);
                }
            }
            "point-size" => self.point_size = Some(words.floats()?),
            "point-sprite" => self.point_sprite = words.one_of(&on_or_off)?,
            "fog-colour" => self.fog_colour = words.floats()?,
            "float-mode" => self.d3d9.float_mode = words.word().parse()?,
            "texture" => {
                let sampler = self.d3d9.samplers.entry(words.number()?).or_default();
                sampler.dimension = Some(words.word().parse()?);
                sampler.projected = words.take("projected");
            }
            "parameter" => {
                let parameter = words.word().parse()?;
                self.parameters.insert(parameter, words.list(Words::float)?);
            }
            "fog" => self.fog(words)?,
            unknown => anyhow::bail!("the command {unknown:?} is unknown"),
        }
        Ok(())
    }

    fn fog(&mut self, words: &mut Words) -> Result<()> {
        let mode = words.word();
        self.fog_is_orthographic = words
            .one_of(&[("ortho", true), ("non-ortho", false)])
            .unwrap_or(self.fog_is_orthographic);
        self.fog = match mode {
            "disable" => None,
            "none" => Some(Fog::Vertex),
            "linear" => Some(Fog::Linear(words.floats()?)),
            "exp" => Some(Fog::Exp(words.float()?)),
            "exp2" => Some(Fog::Exp2(words.float()?)),
            _ => anyhow::bail!("the fog mode {mode:?} is unknown"),
        };
        Ok(())
    }

    fn uniform(&mut self, words: &mut Words) -> Result<()> {
        let offset = words.number()? as usize;
        let ty = words.word();
        // The width is the words of each number.
        let (count, width) = match ty {
            "float" | "int" | "uint" => (1, 1),
            "float4" | "int4" | "uint4" => (4, 1),
            "double2" | "int64_t2" | "uint64_t2" => (2, 2),
            _ => anyhow::bail!("the type {ty:?} is unknown"),
        };
        let end = (offset + count * width).next_multiple_of(4);
        self.uniforms.resize(self.uniforms.len().max(end), UNWRITTEN_UNIFORM);
        for slot in self.uniforms[offset..].chunks_mut(width).take(count) {
            let bits = match ty {
                "float" | "float4" => words.float::<f32>()?.to_bits().into(),
                "double2" => words.float::<f64>()?.to_bits(),
                _ if words.has_number() => words.integer()?,
                _ => 0,
            };
            slot.copy_from_slice(&[bits as u32, (bits >> 32) as u32][..width]);
        }
        Ok(())
    }
}
