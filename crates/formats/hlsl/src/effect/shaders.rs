//! The shaders of variables and passes.

use super::Build;
use crate::check::Stated;
use crate::fault::{At, Result, fail, fault, require};
use crate::lower::Entry;
use crate::syntax::{Operand, Span};
use crate::tree::{ExpressionId, FunctionId, Storage, Variable, VariableId};
use crate::types::Base;
use dxshift_d3d9::expression::Split;
use dxshift_effect::{Object, Shader, Version};
use dxshift_interface::{ErrorKind, Model, Name, Profile, Stage};
use dxshift_ir::Module;

impl Build<'_, '_> {
    fn holds(&self, profile: Profile) -> bool {
        let models = match self.job.version {
            Version::V2_0 => Model::new(1, 1)..=Model::new(3, 0),
            Version::V4_0 => Model::new(4, 0)..=Model::new(4, 0),
            Version::V4_1 => Model::new(4, 0)..=Model::new(4, 1),
            Version::V5_0 => Model::new(4, 0)..=Model::new(5, 0),
        };
        models.contains(&profile.model) && profile.stage != Stage::Library
    }

    fn is_foreign(&self, stated: &Stated) -> bool {
        match stated {
            Stated::Compile { profile, .. } => !self.holds(*profile),
            Stated::Assembly(_) => !self.is_early(),
            Stated::Streaming(shader, _) | Stated::Bound(shader, _) => self.is_foreign(shader),
            _ => false,
        }
    }

    /// One element of a shader variable. It is empty if it serves the techniques of another
    /// version.
    pub(super) fn element(
        &mut self,
        id: VariableId,
        value: Operand,
        object: Object,
    ) -> Result<Shader> {
        let at = self.start_of(value);
        let stated = self.stated(value, &|_| None)?;
        require!(
            !matches!(stated, Stated::Expression(_)),
            at,
            NotLiteral,
            "a shader's initial value must be a literal expression"
        );
        if self.is_foreign(&stated) {
            self.foreign.insert(id);
            return Ok(Shader::default());
        }
        self.shader_for(stated, object, at)
    }

    pub(super) fn shader_for(&mut self, stated: Stated, object: Object, at: At) -> Result<Shader> {
        let shader = self.shader(stated, at)?;
        let stage = if shader.streams.is_empty() { shader.stage() } else { Some(Stage::Geometry) };
        let is_its = |stage: Stage| object.name().to_ascii_lowercase().starts_with(stage.name());
        require!(
            stage.is_none_or(is_its),
            at,
            Conversion,
            "a {object} cannot be a {} shader",
            stage.unwrap_or_default()
        );
        self.spend(shader.code.len(), at).map(|()| shader)
    }

    fn shader(&mut self, stated: Stated, at: At) -> Result<Shader> {
        let code = match stated {
            Stated::Null | Stated::Code(_) => Vec::new(),
            Stated::Compile { function, profile, arguments, tokens } => {
                let key: String = tokens.tokens().map(|at| format!("{} ", self.text(at))).collect();
                if !self.compiled.contains_key(&key) {
                    let code = self.compile(function, profile, &arguments, at)?;
                    self.compiled.insert(key.clone(), code);
                }
                self.compiled[&key].clone()
            }
            Stated::Assembly(tokens) => self.assemble(tokens, at)?,
            Stated::Expression(value) => return self.earlier_shader(value, at),
            Stated::Streaming(shader, rest) => {
                return self
                    .shader(*shader, at)
                    .and_then(|shader| self.streaming(shader, &rest, at));
            }
            Stated::Bound(shader, instances) => {
                require!(
                    self.job.version == Version::V5_0,
                    at,
                    Effect,
                    "{} has no BindInterfaces",
                    self.job.version
                );
                let shader = self.shader(*shader, at)?;
                return Ok(Shader {
                    bindings: instances
                        .into_iter()
                        .map(|it| self.instance(it))
                        .collect::<Result<_>>()?,
                    ..shader
                });
            }
        };
        Ok(Shader { code, ..Shader::default() })
    }

    pub(super) fn require_held(&self, id: VariableId, at: At) -> Result<()> {
        let version = self.job.version;
        let name = self.c.program[id].name;
        require!(
            !self.foreign.contains(&id),
            at,
            ForeignShader,
            "{version} cannot hold the shader '{}'",
            self.name(name)
        );
        Ok(())
    }

    fn earlier_shader(&mut self, value: ExpressionId, at: At) -> Result<Shader> {
        let Some((id, index)) = self.reference(value) else {
            fail!(at, Conversion, "this is not a shader")
        };
        self.require_held(id, at)?;
        let element = index.map_or(Ok(Some(0)), |index| self.known_index(id, index))?;
        let shader =
            element.and_then(|element| self.shaders.get(&id)?.get(element as usize).cloned());
        shader.ok_or_else(|| {
            fault!(
                at,
                NotLiteral,
                "this must be a shader that is declared before, with a literal index"
            )
        })
    }

    fn streaming(&mut self, shader: Shader, arguments: &[ExpressionId], at: At) -> Result<Shader> {
        let feeds = matches!(shader.stage(), Some(Stage::Vertex | Stage::Domain | Stage::Geometry))
            && !self.is_early();
        require!(
            feeds,
            at,
            Effect,
            "only a vertex, domain or geometry shader of model 4 or later has stream output"
        );
        require!(
            arguments.len() == 1 || self.job.version == Version::V5_0,
            at,
            Effect,
            "{} has only one stream",
            self.job.version
        );
        let declaration =
            |&value: &ExpressionId| Ok(Name::from_utf8_lossy(&self.strings(value)?.concat()));
        let streams = arguments.iter().take(4).map(declaration).collect::<Result<_>>()?;
        let rasterized = arguments.get(4).map(|&value| self.with_base(value, Base::Int));
        let Some(rasterized) = rasterized
            .map_or(Ok(Some(vec![0])), |value| self.numbers(value))?
            .and_then(|it| it.first().copied())
        else {
            fail!(at, NotLiteral, "the stream that is rasterized must be a literal")
        };
        Ok(Shader { streams, rasterized_stream: rasterized, ..shader })
    }

    fn compile(
        &mut self,
        function: FunctionId,
        mut profile: Profile,
        arguments: &[ExpressionId],
        at: At,
    ) -> Result<Vec<u8>> {
        let version = self.job.version;
        let is_lenient = self.job.options.backward_compatible;
        require!(
            self.holds(profile),
            at,
            ForeignShader,
            "{version} cannot hold a shader of {profile}"
        );
        if (profile.stage, profile.model.major) == (Stage::Pixel, 1) {
            require!(
                is_lenient,
                at,
                EarlyPixelShader,
                "ps_1_x is no longer supported; /Gec compiles it as ps_2_0"
            );
            self.c.faults.warn(fault!(
                at,
                EarlyPixelShaderReplaced,
                "ps_1_x is no longer supported; using ps_2_0"
            ));
            profile.model = Model::new(2, 0);
        }
        if !std::mem::replace(&mut self.has_shader, true) && !is_lenient {
            self.refuse_halves(profile)?;
        }
        self.b.set_target(self.job.lowering, &Default::default());
        self.lower(Some(profile)).entry_point(Entry { function, arguments: Some(arguments) })?;
        self.c.faults.take_warnings(&mut self.c.lowering.faults);
        let mut module = self.b.finish_module();
        // In `fx_2_0` every parameter has a value, which is zero unless it is given.
        let layouts = module.interface.resources.iter_mut().filter_map(|it| it.layout.as_mut());
        for member in layouts.flat_map(|layout| &mut layout.members).filter(|_| self.is_early()) {
            member.default.get_or_insert_with(|| vec![0; member.size as usize / 4]);
        }
        // Direct3D 9's runtime finds a sampler's states by its name, and would not know such a
        // pair.
        let is_pair = self.is_early()
            && module.interface.resources.iter().any(|resource| resource.name.contains('+'));
        require!(
            !is_pair,
            at,
            Effect,
            "in fx_2_0, a sampler names its texture in its state, and is read with tex2D and its kin"
        );
        let offset = self.c.sources.tokens[at.0 as usize].offset as usize;
        Ok(self.write(module, profile).map_err(|error| error.at(offset))?)
    }

    /// A shader of `fx_2_0` gets a preshader only if it does not fit without one, as many runtimes
    /// cannot run those.
    fn write(&mut self, module: Module, profile: Profile) -> dxshift_interface::Result<Vec<u8>> {
        let spare = self.is_early().then(|| module.clone());
        let written = (self.job.write)(self.b, module, profile);
        if let (Err(error), Some(module)) = (&written, spare)
            && error.kind() == ErrorKind::Unsupported
            && let Some(split) = Split::of(self.b, module)?
        {
            return split.write(|shader| (self.job.write)(self.b, shader, profile));
        }
        written
    }

    fn refuse_halves(&self, profile: Profile) -> Result<()> {
        let program = &self.c.program;
        let is_half = |it: &&Variable| {
            let is_loose = it.storage == Storage::Uniform && it.buffer.is_none();
            is_loose && it.ty.numeric().is_some_and(|it| it.base == Base::Half)
        };
        let Some(half) = program.globals.iter().map(|&id| &program[id]).find(is_half) else {
            return Ok(());
        };
        fail!(
            half.at,
            HalfGlobal,
            "'{}': global variables cannot use the 'half' type in {profile}; /Gec makes it a float",
            self.name(half.name)
        )
    }

    fn assemble(&self, tokens: Span, at: At) -> Result<Vec<u8>> {
        require!(self.is_early(), at, AssemblyVersion, "only fx_2_0 takes assembly");
        let mut text = String::new();
        let mut starts = Vec::new();
        for token in &self.c.sources.tokens[tokens.start.0 as usize..tokens.end.0 as usize] {
            text.extend(
                [(token.starts_line, '\n'), (token.follows_space, ' ')]
                    .into_iter()
                    .find(|gap| gap.0)
                    .map(|gap| gap.1),
            );
            starts.push(text.len());
            text += token.text(&self.c.sources.text);
        }
        dxshift_d3d9::assemble::assemble(&text, &[]).map_err(|error| {
            let passed = starts.partition_point(|&start| start <= error.offset().unwrap_or(0));
            fault!(
                At(tokens.start.0 + passed.saturating_sub(1) as u32),
                Assembly,
                "{}",
                error.message()
            )
        })
    }
}
