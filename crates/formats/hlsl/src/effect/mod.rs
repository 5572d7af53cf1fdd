//! Compiles an effect. The source is checked once; then each state gets its value, and each shader
//! is lowered.

mod parameters;
mod shaders;
mod states;
mod types;

use crate::check::{Evaluate, Stated};
use crate::fault::{At, Result, Spot, fail, require};
use crate::symbol::Symbol;
use crate::syntax::Operand;
use crate::tree::{self, ExpressionId, VariableId};
use crate::types::Base;
use crate::{Compiler, Options, lower};
use dxshift_effect::{Effect, Group, Pass, Shader, Technique, Version};
use dxshift_interface::{Model, Name, Profile, Stage};
use dxshift_ir::{Builder, Lowering, Module};
use foldhash::{HashMap, HashSet};

/// Turns a module into the bytecode of a profile.
pub type WriteShader<'a> =
    dyn FnMut(&mut Builder, Module, Profile) -> dxshift_interface::Result<Vec<u8>> + 'a;

/// An effect to compile.
pub struct EffectJob<'a> {
    /// The main file.
    pub source: &'a [u8],
    /// The profile.
    pub version: Version,
    /// Everything else.
    pub options: &'a Options,
    /// What the writer of its shaders lacks.
    pub lowering: &'static Lowering,
    /// That writer.
    pub write: &'a mut WriteShader<'a>,
}

struct Build<'a, 'b> {
    c: &'b mut Compiler,
    b: &'b mut Builder,
    job: EffectJob<'a>,
    /// The shaders of each variable so far.
    shaders: HashMap<VariableId, Vec<Shader>>,
    /// The variables with a shader that only another version can hold.
    foreign: HashSet<VariableId>,
    /// The bytecode for the text of each `compile`, as passes often repeat one.
    compiled: HashMap<String, Vec<u8>>,
    /// The bytes of the shaders and values so far.
    bytes: usize,
    /// Whether a shader has been compiled, and so the globals have been found fit for one.
    has_shader: bool,
}

impl Compiler {
    /// Compiles an effect with all its shaders. It changes the builder's target.
    ///
    /// # Errors
    /// With a diagnostic for each error and warning.
    pub fn compile_effect(
        &mut self,
        job: EffectJob,
        b: &mut Builder,
    ) -> dxshift_interface::Result<Effect> {
        let options = job.options;
        let mut effect = Effect { version: job.version, ..Effect::default() };
        b.set_target(&Lowering::NONE, &Default::default());
        let result = self.parse(job.source, None, options, b).and_then(|()| {
            let mut build = Build {
                c: self,
                b,
                job,
                shaders: HashMap::default(),
                foreign: HashSet::default(),
                compiled: HashMap::default(),
                bytes: 0,
                has_shader: false,
            };
            build.parameters(&mut effect).and_then(|()| build.groups(&mut effect))
        });
        self.conclude(result, options).map(|()| effect)
    }
}

impl Build<'_, '_> {
    fn is_early(&self) -> bool {
        self.job.version == Version::V2_0
    }

    fn name(&self, symbol: Symbol) -> Name {
        self.c.sources.symbols[symbol].into()
    }

    fn text(&self, at: At) -> &str {
        self.c.sources.text_at(at)
    }

    fn spend(&mut self, bytes: usize, at: At) -> Result<()> {
        self.bytes += bytes;
        let most = dxshift_interface::limits::INPUT_BYTES;
        require!(self.bytes <= most, at, Limit, "the effect takes more than {most} bytes");
        Ok(())
    }

    /// `code` knows the names of the state's values.
    fn stated(&mut self, value: Operand, code: &dyn Fn(&str) -> Option<u32>) -> Result<Stated> {
        self.c.checking(self.job.options, self.b, |checker| checker.stated(value, code))
    }

    /// A number or vector with another type of numbers.
    fn with_base(&mut self, value: ExpressionId, base: Base) -> ExpressionId {
        self.c.checking(self.job.options, self.b, |checker| checker.with_base(value, base))
    }

    /// The first token of a value.
    fn start_of(&self, value: Operand) -> At {
        self.c.syntax.tree[value].span.start
    }

    /// Without a profile, it is one with the effect's arithmetic and no limits.
    fn lower(&mut self, profile: Option<Profile>) -> lower::Lower<'_> {
        let own = Profile::new(Stage::Vertex, Model::new(if self.is_early() { 3 } else { 5 }, 0));
        let Compiler {
            program: tree::Program { variables, buffers, reserving, .. },
            sources,
            lowering,
            ..
        } = &mut *self.c;
        let mut choose = |decorations: &mut tree::Decorations| {
            for it in decorations.reservations.iter_mut().filter(|it| it.target != Symbol::NONE) {
                let target = &sources.symbols[it.target];
                let applies = profile.is_some_and(|profile| {
                    profile.stage.prefix() == target || target.parse() == Ok(profile)
                });
                lowering.is_laid_out &= std::mem::replace(&mut it.applies, applies) == applies;
            }
        };
        for id in reserving.iter() {
            if let Some(it) = &mut variables[id.0 as usize].decorations {
                choose(it);
            }
        }
        for buffer in buffers.iter_mut() {
            choose(&mut buffer.decorations);
        }
        let context = lower::Context {
            program: &self.c.program,
            sources: &self.c.sources,
            options: self.job.options,
        };
        lower::Lower::new(context, &mut self.c.lowering, self.b, profile.unwrap_or(own))
    }

    /// The bits of each number of an expression, as a literal holds them, if literals decide it.
    fn constant(&mut self, value: ExpressionId) -> Result<Option<Vec<u64>>> {
        if let tree::Node::Literal(bits) = self.c.program[value].node {
            return Ok(Some(vec![bits; self.c.program.types.components(self.c.program[value].ty)]));
        }
        self.b.set_target(&Lowering::NONE, &Default::default());
        let Compiler { sources, lowering, program, .. } = &mut *self.c;
        lower::Evaluator { sources, options: self.job.options, tables: lowering, b: self.b }
            .constant(program, value)
    }

    fn groups(&mut self, effect: &mut Effect) -> Result<()> {
        let version = self.job.version;
        let mut loose = Group::default();
        let mut position = None;
        for it in std::mem::take(&mut self.c.program.techniques) {
            let keyword = self.c.sources.tokens[it.keyword.0 as usize].symbol;
            match keyword {
                Symbol::FXGROUP | Symbol::TECHNIQUE11 if self.is_early() => {
                    fail!(it.keyword, Syntax, "{version} has no {}", self.text(it.keyword))
                }
                Symbol::FXGROUP => {
                    require!(
                        !it.children.is_empty(),
                        it.keyword,
                        Syntax,
                        "a group needs a technique"
                    );
                    if version == Version::V5_0 {
                        let name = self.name(it.name);
                        let annotations = self.annotations(&it.annotations)?;
                        let techniques = it
                            .children
                            .iter()
                            .map(|child| self.technique(child))
                            .collect::<Result<_>>()?;
                        effect.groups.push(Group { name, annotations, techniques });
                    }
                }
                // Each version passes over the techniques of the others.
                Symbol::TECHNIQUE11 if version != Version::V5_0 => {}
                _ if matches!(keyword, Symbol::TECHNIQUE10 | Symbol::TECHNIQUE11)
                    == self.is_early() => {}
                _ => {
                    position.get_or_insert(effect.groups.len());
                    loose.techniques.push(self.technique(&it)?);
                }
            }
        }
        require!(
            !self.is_early() || !loose.techniques.is_empty(),
            Spot::Nowhere,
            Effect,
            "an effect of {version} needs a technique"
        );
        if let Some(position) = position.or((version != Version::V5_0).then_some(0)) {
            effect.groups.insert(position, loose);
        }
        Ok(())
    }

    fn technique(&mut self, it: &tree::Technique) -> Result<Technique> {
        let name = self.name(it.name);
        let annotations = self.annotations(&it.annotations)?;
        let pass = |it: &tree::Technique| {
            Ok(Pass {
                name: self.name(it.name),
                annotations: self.annotations(&it.annotations)?,
                states: self.block(&it.states, None)?,
            })
        };
        Ok(Technique {
            name,
            annotations,
            passes: it.children.iter().map(pass).collect::<Result<_>>()?,
        })
    }
}
