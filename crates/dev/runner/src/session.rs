//! Carries out the steps of one file.

use crate::Route;
use crate::script::{Action, Key, Kind, Resource, Shape, State, Step, Work};
use anyhow::Result;
use dxshift::{Interface, Model, Output, ResourceKind};
use std::collections::BTreeMap;

/// One translated stage.
#[derive(Clone)]
pub struct Shader {
    /// What its bytecode shows outside.
    pub interface: Interface,
    /// Its translation.
    pub output: Output,
}

/// One draw or dispatch.
pub struct Call<'a> {
    /// The stages, in pipeline order.
    pub shaders: &'a [Shader],
    /// The current model.
    pub model: Model,
    /// The state that commands have set.
    pub state: &'a State,
    /// What to do.
    pub work: Work,
}

/// Something that holds resources and runs shaders. Each call has finished when it returns.
pub trait Backend {
    /// Creates or replaces a resource.
    fn create(&mut self, key: Key, resource: &Resource) -> Result<()>;
    /// Makes a shader of a module that was lowered for SPIR-V.
    fn prepare(&self, module: dxshift_ir::Module, bindings: &dxshift::Bindings) -> Result<Shader> {
        let mut output = Output::default();
        let options = &Default::default();
        let job = dxshift_spirv::Job {
            guarantees: Default::default(),
            module: &module,
            options,
            bindings,
            names: false,
            reconverges: true,
        };
        dxshift_spirv::Writer::default().write(job, &mut output.bytes, &mut output.placements)?;
        Ok(Shader { interface: module.interface, output })
    }
    /// Drops all resources.
    fn forget(&mut self);
    /// Fills a target with a colour, or with the depth in the first lane.
    fn clear(&mut self, key: Key, value: [f32; 4]) -> Result<()>;
    /// Copies one whole resource over another.
    fn copy(&mut self, from: Key, to: Key) -> Result<()>;
    /// Draws or dispatches.
    fn run(&mut self, call: &Call) -> Result<()>;
    /// Level 0 of all layers, resolved and tightly packed.
    fn read(&mut self, key: Key) -> Result<Vec<u8>>;
}

/// What became of one probe.
#[derive(Debug)]
pub enum Outcome {
    /// It holds.
    Passed,
    /// It does not hold, or the run before it failed.
    Failed(String),
    /// The route's format lacks a feature that the run before it needs.
    Skipped(String),
}

/// The state of running one file.
pub struct Session<'a> {
    backend: &'a mut dyn Backend,
    route: Route,
    resources: BTreeMap<Key, Resource>,
    /// The resource that was read last, while nothing has changed since.
    content: Option<(Key, Vec<u8>)>,
    /// Why the latest run, or a step since, failed.
    failure: Option<anyhow::Error>,
}

impl<'a> Session<'a> {
    /// A session without resources.
    pub fn new(backend: &'a mut dyn Backend, route: Route) -> Self {
        Self { backend, route, resources: BTreeMap::new(), content: None, failure: None }
    }

    /// Carries out one step, and gives the outcome if it is a probe.
    pub fn step(&mut self, step: &Step) -> Option<Outcome> {
        let result = match &step.action {
            Action::Probe(probe) => return Some(self.probe(probe)),
            Action::Create(key, resource) => {
                self.resources.insert(*key, resource.clone());
                self.backend.create(*key, resource)
            }
            Action::Clear(key, value) => self.backend.clear(*key, *value),
            Action::Copy(from, to) => self.backend.copy(*from, *to),
            Action::Run(sources, state, work) => {
                self.failure = None;
                let targets = self
                    .resources
                    .iter()
                    .filter(|(key, _)| matches!(key.kind, Kind::Target | Kind::Depth));
                let samples = targets.map(|(_, target)| target.samples).max().unwrap_or(1);
                let shaders = self.route.translate(sources, state, samples, &self.resources);
                shaders.and_then(|shaders| {
                    self.turn_buffers_into_textures(&shaders)?;
                    self.backend.run(&Call {
                        shaders: &shaders,
                        model: sources[0].model,
                        state,
                        work: *work,
                    })
                })
            }
        };
        self.content = None;
        if let Err(error) = result {
            self.failure = Some(error.context(format!("line {}", step.line)));
        }
        None
    }

    /// The content of a resource, unless the latest run failed.
    pub(crate) fn finish(self, key: Key) -> Result<Vec<u8>> {
        match self.failure {
            Some(error) => Err(error),
            None => self.backend.read(key),
        }
    }

    /// Some tests bind a buffer where their shader has a texture. It becomes one row of texels.
    fn turn_buffers_into_textures(&mut self, shaders: &[Shader]) -> Result<()> {
        for declared in shaders
            .iter()
            .flat_map(|it| &it.interface.resources)
            .filter(|it| it.kind == ResourceKind::Texture2D)
        {
            let key =
                Key { kind: Kind::of(declared.register.class), slot: declared.register.index };
            if let Some(resource) =
                self.resources.get_mut(&key).filter(|it| it.shape == Shape::Buffer)
            {
                resource.shape = Shape::Plain;
                resource.data = self.backend.read(key)?;
                self.backend.create(key, resource)?;
            }
        }
        Ok(())
    }

    fn probe(&mut self, probe: &crate::probe::Probe) -> Outcome {
        if let Some(error) = &self.failure {
            // Microsoft's bytecode to SPIR-V is the route that has every feature.
            let is_detour = self.route.via.is_some()
                || self.route.profile.is_some()
                || self.route.compiler == crate::Compiler::Dxshift
                || self.route.variant == Some(crate::Variant::Cpu);
            return match error.downcast_ref::<dxshift::Error>() {
                Some(refusal) if is_detour && refusal.kind() == dxshift::ErrorKind::Unsupported => {
                    Outcome::Skipped(refusal.message().into())
                }
                _ => Outcome::Failed(format!("{error:#}")),
            };
        }
        if self.route.profile.is_some_and(|profile| profile.model.major == 1) && !probe.is_colour()
        {
            return Outcome::Skipped("its results are only from 0 to 1".into());
        }
        match self.check(probe) {
            Ok(()) => Outcome::Passed,
            Err(error) => Outcome::Failed(format!("{error:#}")),
        }
    }

    fn check(&mut self, probe: &crate::probe::Probe) -> Result<()> {
        let content = match self.content.take() {
            Some((key, content)) if key == probe.key => content,
            _ => self.backend.read(probe.key)?,
        };
        let verdict = probe.check(&self.resources[&probe.key], &content);
        self.content = Some((probe.key, content));
        verdict
    }
}
