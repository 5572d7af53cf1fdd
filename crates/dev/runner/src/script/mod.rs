//! Reads a test file into the steps of one execution pass.

mod commands;
mod qualifiers;
mod resources;
mod verdicts;
pub(crate) mod words;

pub use commands::{Compare, Draw, Fog, State, Topology};
pub use resources::{Address, Attribute, Format, Key, Kind, Number, Resource, Sampler, Shape};

pub use verdicts::{Check, Verdict, verdicts};

use crate::probe::Probe;
use anyhow::{Context, Result, bail};
use dxshift::{Model, Stage};
use qualifiers::{MODELS, Qualifiers};
use std::collections::BTreeMap;
use words::Words;

/// One shader, with all that decides its bytecode.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// Its stage.
    pub stage: Stage,
    /// The model to compile it for.
    pub model: Model,
    /// HLSL, or finished bytecode.
    pub code: Code,
    /// The compile options in force.
    pub options: CompileOptions,
}

/// The body of a shader section.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// HLSL whose entry point is `main`.
    Hlsl(String),
    /// Direct3D 9 assembly, which FXC assembles.
    Assembly(String),
    /// WGSL or GLSL, which dxshift reads itself.
    Text(dxshift::Format, String),
    /// GLSL that glslang compiles to SPIR-V first.
    Glslang(String),
    /// The bytes of a hex section.
    Bytecode(Vec<u8>),
}

/// What `[require]` says about compiling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CompileOptions {
    /// Whether matrices are row-major, if that is stated.
    pub row_major: Option<bool>,
    /// `/Gec`.
    pub backward_compatible: bool,
    /// `/enable_unbounded_descriptor_tables`.
    pub unbounded_arrays: bool,
    /// `-enable-16bit-types`.
    pub native_16_bit: bool,
}

/// One thing to do, with the line that asks for it.
#[derive(Clone, Debug)]
pub struct Step {
    /// The line of the file.
    pub line: usize,
    /// What to do.
    pub action: Action,
}

/// What a [`Step`] does.
#[derive(Clone, Debug)]
pub enum Action {
    /// Creates or replaces a resource.
    Create(Key, Resource),
    /// Fills a target with a colour, or with the depth in the first lane.
    Clear(Key, [f32; 4]),
    /// Copies the first resource over the second.
    Copy(Key, Key),
    /// Runs shaders, which are in pipeline order.
    Run(Vec<Source>, Box<State>, Work),
    /// Checks a resource.
    Probe(Probe),
}

/// What a run does with its shaders.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    /// A draw.
    Draw(Draw),
    /// A dispatch of this many groups.
    Dispatch([u32; 3]),
}

struct Section<'a> {
    line: usize,
    header: &'a str,
    body: Vec<(usize, &'a str)>,
}

fn sections(text: &str) -> Result<Vec<Section<'_>>> {
    let mut sections: Vec<Section> = Vec::new();
    for (line, text) in
        (1..).zip(text.lines()).filter(|(_, text)| !text.is_empty() && !text.starts_with('%'))
    {
        match (text.strip_prefix('['), sections.last_mut()) {
            (Some(header), _) => sections.push(Section { line, header, body: Vec::new() }),
            (None, Some(section)) => section.body.push((line, text)),
            (None, None) => bail!("line {line}: text outside any section"),
        }
    }
    Ok(sections)
}

impl Section<'_> {
    /// Runs `parse` on each line that is not blank.
    fn each_line(&self, mut parse: impl FnMut(usize, &mut Words) -> Result<()>) -> Result<()> {
        for &(line, text) in &self.body {
            if !text.trim().is_empty() {
                parse(line, &mut Words(text)).with_context(|| format!("line {line}: {text}"))?;
            }
        }
        Ok(())
    }

    fn code(&self, qualifiers: &Qualifiers) -> Result<Code> {
        if !qualifiers.is_hex() {
            let text = self.body.iter().flat_map(|(_, text)| [text, "\n"]).collect();
            return Ok(if qualifiers.is_assembly() {
                Code::Assembly(text)
            } else {
                Code::Hlsl(text)
            });
        }
        let words = self
            .body
            .iter()
            .flat_map(|(_, text)| text.split('%').next().unwrap_or_default().split_whitespace());
        let words = words.map(|word| u32::from_str_radix(word, 16).map(u32::to_le_bytes));
        Ok(Code::Bytecode(words.collect::<Result<Vec<_>, _>>()?.concat()))
    }
}

/// The state of reading a file.
struct Planner {
    /// The models of this pass.
    pass: Vec<Model>,
    /// The lowest of those that `[require]` allows.
    model: Option<Model>,
    options: CompileOptions,
    shaders: BTreeMap<Stage, Code>,
    /// The models for which the latest shader does not compile.
    rejected: Vec<Model>,
    has_target: bool,
    state: State,
    steps: Vec<Step>,
}

/// The steps of the execution pass for shader model 3, 5 or 6.
pub fn plan(text: &str, major: u8) -> Result<Vec<Step>> {
    // A pass holds the models 2 and 3, 4 and 5, or 6.
    let pass: Vec<_> = MODELS.into_iter().filter(|model| model.major / 2 == major / 2).collect();
    let mut planner = Planner {
        model: pass.first().copied(),
        pass,
        options: CompileOptions::default(),
        shaders: BTreeMap::new(),
        rejected: Vec::new(),
        has_target: false,
        state: State::default(),
        steps: Vec::new(),
    };
    for section in sections(text)? {
        planner
            .section(&section)
            .with_context(|| format!("the section at line {}", section.line))?;
    }
    Ok(planner.steps)
}

impl Planner {
    fn section(&mut self, section: &Section) -> Result<()> {
        let mut header = Words(section.header);
        let stage = Stage::ALL.iter().find(|stage| header.take(&format!("{stage} shader")));
        if stage.is_some() || header.take("effect") {
            let language = header
                .one_of(&["wgsl", "glslang", "glsl", "listing"].map(|name| (name, name)))
                .ok();
            let qualifiers = Qualifiers::parse(&mut header)?;
            self.rejected = MODELS.into_iter().filter(|&model| qualifiers.rejects(model)).collect();
            if let Some(&stage) = stage {
                let code = match (language, section.code(&qualifiers)?) {
                    (Some("glslang"), Code::Hlsl(text)) => Code::Glslang(text),
                    (Some("listing"), Code::Hlsl(text)) => {
                        Code::Bytecode(dxshift::assemble(text.as_bytes(), None)?)
                    }
                    (Some(name), Code::Hlsl(text)) => Code::Text(name.parse()?, text),
                    (_, code) => code,
                };
                self.shaders.insert(stage, code);
            }
        } else if header.take("require") {
            let Requirements { models, options } = Requirements::parse(section)?;
            self.model = models.into_iter().find(|model| self.pass.contains(model));
            self.options = options;
        } else if header.take("sampler") {
            let mut sampler = Sampler::default();
            section.each_line(|_, words| sampler.parse_line(words))?;
            self.state.samplers.insert(header.number()?, sampler);
        } else if header.take("input layout") {
            self.state.layout.clear();
            section.each_line(|_, words| {
                self.state.layout.push(Attribute::parse(words)?);
                Ok(())
            })?;
        } else if header.take("test") {
            if let Some(model) = self.model.filter(|model| !self.rejected.contains(model)) {
                section.each_line(|line, words| self.command(line, words, model))?;
            }
        } else if header.take("preproc") {
            header.take("fail");
        } else {
            let key = Key::parse(&mut header)?;
            let mut resource = Resource::new(key.kind);
            section.each_line(|_, words| resource.parse_line(words))?;
            if self.model.is_some() {
                self.create(section.line, key, resource);
            }
        }
        header.expect("]")
    }

    fn create(&mut self, line: usize, key: Key, resource: Resource) {
        self.has_target |= key == Key::FIRST_TARGET || key.kind == Kind::Depth;
        self.steps.push(Step { line, action: Action::Create(key, resource) });
    }
}

/// What a `[require]` section allows and asks for.
struct Requirements {
    models: Vec<Model>,
    options: CompileOptions,
}

impl Requirements {
    fn parse(section: &Section) -> Result<Self> {
        // Every driver that the tests run on has these.
        const CAPABILITIES: [&str; 12] = [
            "float64",
            "int64",
            "wave-ops",
            "rov",
            "geometry-shader",
            "tessellation-shader",
            "depth-bounds",
            "rt-vp-array-index",
            "clip-planes",
            "point-size",
            "fog",
            "format",
        ];
        let mut models = MODELS.to_vec();
        let mut options = CompileOptions::default();
        section.each_line(|_, words| {
            if words.take("shader model") {
                let is_lower_bound = words.one_of(&[(">=", true), ("<", false)])?;
                let bound = qualifiers::model(words.word())?;
                models.retain(|&model| (model >= bound) == is_lower_bound);
            } else if words.take("options:") {
                words.take("none");
                options.row_major = words.take("row-major").then_some(true);
                if words.take("column-major") {
                    options.row_major = Some(false);
                }
                options.backward_compatible = words.take("backcompat");
                options.unbounded_arrays = words.take("unbounded-descriptor-arrays");
            } else if words.take("native-16-bit") {
                options.native_16_bit = true;
            } else if words.one_of(&CAPABILITIES.map(|name| (name, name)))? == "fog" {
                models.retain(|model| model.major < 4);
            }
            Ok(())
        })?;
        Ok(Self { models, options })
    }
}
