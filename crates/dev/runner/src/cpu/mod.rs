//! The backend that runs shaders with dxshift's own interpreter.

mod raster;
mod rough;
mod triangle;

use crate::script::{self, Key, Kind, Number, Resource, Shape, Work};
use crate::{Backend, Call, Shader};
use anyhow::{Context, Result};
use dxshift::cpu::{Address, Comparison, Program, Resources, Sampler, Storage};
use dxshift::{
    DescriptorKind, Error, ErrorKind, Options, Output, Placement, Register, RegisterClass, Side,
    Stage, VaryingPlacement,
};
use raster::BoundProgram;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

/// How many descriptors an unbounded array gets.
const UNBOUNDED: u32 = 16;

thread_local! {
    /// A shader for this backend has no code but its place in this list.
    static PROGRAMS: RefCell<Vec<Rc<Program>>> = RefCell::default();
}

/// Runs vertex, pixel and compute shaders, and draws triangles.
#[derive(Default)]
pub struct Cpu {
    resources: BTreeMap<Key, (Resource, Arc<Storage>)>,
}

fn lack(what: &str) -> anyhow::Error {
    Error::new(ErrorKind::Unsupported, format_args!("the CPU does not run {what}")).into()
}

fn program_of(shader: &Shader) -> Result<Rc<Program>> {
    let index = usize::from_le_bytes(
        shader.output.bytes[..].try_into().context("the shader is not for the CPU")?,
    );
    Ok(PROGRAMS.with_borrow(|programs| programs[index].clone()))
}

/// A shader that has a placement for each resource, in order, and then for each counter.
fn shader_of(program: Program) -> Shader {
    let interface = program.interface().clone();
    let mut output = Output::default();
    let counters = interface
        .resources
        .iter()
        .filter(|it| it.counter)
        .map(|it| (it.register.counter(), it.count));
    for (register, count) in
        interface.resources.iter().map(|it| (it.register, it.count)).chain(counters)
    {
        let descriptor = DescriptorKind::StorageBuffer;
        let slot = Default::default();
        output.placements.descriptors.push(
            Placement::new(register, descriptor, slot).with_first_element(0).with_count(count),
        );
    }
    let plain = interface.inputs.iter().enumerate().filter(|(_, it)| it.system_value.is_none());
    output.placements.varyings = plain
        .map(|(element, it)| VaryingPlacement {
            side: Side::Input,
            element,
            location: it.register.unwrap_or(0),
        })
        .collect();
    output.bytes = PROGRAMS.with_borrow_mut(|programs| {
        programs.push(program.into());
        (programs.len() - 1).to_le_bytes().into()
    });
    Shader { interface, output }
}

fn comparison_of(compare: script::Compare) -> Comparison {
    match compare {
        script::Compare::Never => Comparison::Never,
        script::Compare::Less => Comparison::Less,
        script::Compare::Equal => Comparison::Equal,
        script::Compare::LessEqual => Comparison::LessEqual,
        script::Compare::Greater => Comparison::Greater,
        script::Compare::NotEqual => Comparison::NotEqual,
        script::Compare::GreaterEqual => Comparison::GreaterEqual,
        script::Compare::Always => Comparison::Always,
    }
}

fn sampler_of(sampler: script::Sampler) -> Sampler {
    let address = sampler.address.map(|address| match address {
        script::Address::Wrap => Address::Wrap,
        script::Address::Mirror => Address::Mirror,
        script::Address::MirrorOnce => Address::MirrorOnce,
        script::Address::Clamp => Address::Clamp,
        script::Address::Border => Address::Border,
    });
    Sampler {
        linear: sampler.linear,
        address,
        comparison: comparison_of(sampler.comparison.unwrap_or_default()),
        ..Sampler::default()
    }
}

impl Cpu {
    /// Makes any input ready for this backend.
    pub fn load(input: &[u8], options: &Options) -> Result<Shader> {
        Ok(shader_of(dxshift::cpu::program(input, options)?))
    }

    pub(crate) fn has_only_float_constants(shader: &Shader) -> Result<bool> {
        let is_float = |inst: &dxshift_ir::Inst| {
            inst.op != dxshift_ir::Op::LoadRow || inst.ty.scalar().is_float()
        };
        Ok(program_of(shader)?.code().insts().iter().all(is_float))
    }

    /// The same shader, with seeded errors of the size that a device may make.
    pub(crate) fn roughen(shader: &Shader, seed: impl std::hash::Hash) -> Result<Shader> {
        Ok(shader_of(Program::new(rough::roughen(program_of(shader)?.module().clone(), seed)?)?))
    }

    /// The shortest of `runs` bakes of a draw's pixel shader.
    pub(crate) fn time_bake(
        &self,
        call: &Call,
        extent: u32,
        runs: usize,
    ) -> Result<std::time::Duration> {
        let shader = call.shaders.last().context("there is no pixel shader")?;
        let program = program_of(shader)?;
        let input = |_, [u, v]: [f32; 2]| [u, v, 0.0, 1.0].map(f32::to_bits);
        let resources = self.bind(call, shader, &program);
        crate::shortest_time(runs, || {
            dxshift::cpu::bake(&program, &resources, [extent; 2], 0, input)?;
            Ok(())
        })
    }

    fn stored(&self, key: Key) -> Result<&(Resource, Arc<Storage>)> {
        self.resources.get(&key).with_context(|| format!("there is no resource {key:?}"))
    }

    fn bind(&self, call: &Call, shader: &Shader, program: &Program) -> Resources {
        let mut bound = Resources::default();
        let uniforms = Arc::new(Storage::buffer(&call.state.uniforms, 4));
        let declared = &program.interface().resources;
        let counters = declared.iter().filter(|it| it.counter).map(|it| it.register.counter());
        for (first, placement) in declared
            .iter()
            .map(|it| it.register)
            .chain(counters)
            .zip(&shader.output.placements.descriptors)
        {
            for step in 0..placement.count.unwrap_or(UNBOUNDED) {
                let register = Register { index: first.index + step, ..first };
                let slot = placement.register.index + step;
                let own = self
                    .resources
                    .get(&Key { kind: Kind::of(first.class), slot })
                    .map(|(_, storage)| storage);
                if first.class == RegisterClass::Sampler {
                    bound.samplers.insert(
                        register,
                        sampler_of(call.state.samplers.get(&slot).copied().unwrap_or_default()),
                    );
                } else if let Some(storage) =
                    own.or((first.class == RegisterClass::ConstantBuffer).then_some(&uniforms))
                {
                    bound.storage.insert(register, storage.clone());
                }
            }
        }
        bound
    }
}

impl Backend for Cpu {
    fn create(&mut self, key: Key, resource: &Resource) -> Result<()> {
        let mut words = crate::words_of(&resource.data);
        let lanes = resource.format.lanes as usize;
        let storage = if resource.shape == Shape::Buffer {
            if words.is_empty() {
                words.resize(lanes * resource.extent[0] as usize, 0);
            }
            Storage::buffer(&words, lanes)
        } else {
            Storage::texture(resource.extent, resource.layers, resource.levels, lanes, &words)?
        };
        self.resources.insert(key, (resource.clone(), storage.into()));
        Ok(())
    }

    fn forget(&mut self) {
        self.resources.clear();
    }

    fn prepare(&self, module: dxshift_ir::Module, _: &dxshift::Bindings) -> Result<Shader> {
        Ok(shader_of(Program::new(module)?))
    }

    fn clear(&mut self, key: Key, value: [f32; 4]) -> Result<()> {
        let (resource, storage) = self.stored(key)?;
        let is_integer = matches!(resource.format.number, Number::Sint | Number::Uint);
        let texel = value.map(|lane| if is_integer { lane as i32 as u32 } else { lane.to_bits() });
        for at in 0..storage.words().len() {
            storage.set_word(at, texel[at % resource.format.lanes as usize]);
        }
        Ok(())
    }

    fn copy(&mut self, from: Key, to: Key) -> Result<()> {
        let (_, target) = self.stored(to)?;
        let (_, source) = self.stored(from)?;
        for (at, word) in source.words().enumerate() {
            target.set_word(at, word);
        }
        Ok(())
    }

    fn run(&mut self, call: &Call) -> Result<()> {
        let stage =
            |shader| program_of(shader).map(|program| (self.bind(call, shader, &program), program));
        let stages = call.shaders.iter().map(stage).collect::<Result<Vec<_>>>()?;
        match (call.work, &stages[..]) {
            (Work::Dispatch(groups), [(resources, program)])
                if program.interface().stage == Stage::Compute =>
            {
                Ok(dxshift::cpu::dispatch(program, resources, groups)?)
            }
            (Work::Draw(draw), [(vertex_resources, vertex), (pixel_resources, pixel)])
                if call.state.captures.is_empty() =>
            {
                let vertex = BoundProgram { program: vertex, resources: vertex_resources };
                let pixel = BoundProgram { program: pixel, resources: pixel_resources };
                self.draw(call, draw, vertex, pixel)
            }
            _ => Err(lack("stream output, or a draw without a pixel shader")),
        }
    }

    fn read(&mut self, key: Key) -> Result<Vec<u8>> {
        Ok(self.stored(key)?.1.words().flat_map(u32::to_le_bytes).collect())
    }
}
