//! One run of one translation: makes its resources, runs it, and reads back all that it can write.

use super::seeds::{self, Seed, Seeds};
use crate::script::{
    Address, Attribute, Compare, Draw, Format, Key, Kind, Number, Resource, Sampler, State,
    Topology, Work,
};
use crate::{Backend, Call, Shader, words_of};
use anyhow::{Context, Result};
use dxshift::{
    Capture, ComponentType, Interface, Model, Register, RegisterClass, Side, Stage, SystemValue,
};
use std::collections::BTreeMap;

const GROUPS: [u32; 3] = [2, 2, 1];
const VERTICES: u32 = 64;
/// How many descriptors of an array get a resource.
const ELEMENTS: u32 = 16;

/// The words of one thing that a shader can write.
pub(super) struct Written {
    pub before: Vec<u32>,
    pub after: Vec<u32>,
    /// What declares the types of the words.
    pub declared: dxshift::Resource,
    /// The words of each texel.
    pub lanes: usize,
    /// Those among them that count.
    pub mask: u8,
}

/// What both translations share.
pub(super) struct Setting<'a> {
    pub seed: Seed,
    /// The reference's interface, whose layouts choose the types of seeded words.
    pub reference: &'a Interface,
    /// The registers that one of the translations sees as single 32-bit lanes.
    pub narrow: &'a [Register],
    pub captures: &'a [Capture],
    /// Whether samplers blend two mip levels, and do not take the nearest.
    pub blends_levels: bool,
    /// The width and height of a picture as `dxshift run` bakes it: textures have one level, and
    /// inputs are (u, v, 0, 1).
    pub picture: Option<u32>,
}

fn declaration(interface: &Interface, register: Register) -> Option<&dxshift::Resource> {
    let class = if register.class == RegisterClass::Counter {
        RegisterClass::UnorderedAccess
    } else {
        register.class
    };
    interface.resources.iter().find(|it| {
        let step = register.index.checked_sub(it.register.index);
        (it.register.class, it.register.space) == (class, register.space)
            && step.is_some_and(|step| step < it.count.unwrap_or(u32::MAX))
    })
}

fn texels(component: ComponentType) -> dxshift::Resource {
    dxshift::Resource::new(dxshift::ResourceKind::Texture2D, Register::default())
        .with_component(component)
}

/// A run that is ready.
pub(super) struct Scene {
    shaders: Vec<Shader>,
    state: State,
    work: Work,
    watched: Vec<(String, Key, Written)>,
}

impl Scene {
    pub fn call(&self) -> Call<'_> {
        Call {
            shaders: &self.shaders,
            model: Model::new(5, 0),
            state: &self.state,
            work: self.work,
        }
    }
}

pub(super) struct Trial<'a> {
    backend: &'a mut dyn Backend,
    setting: &'a Setting<'a>,
    state: State,
    watched: Vec<(String, Key, Written)>,
}

impl Trial<'_> {
    fn watch(
        &mut self,
        name: String,
        key: Key,
        resource: &Resource,
        declared: dxshift::Resource,
        mask: u8,
    ) -> Result<()> {
        let lanes = resource.format.lanes as usize;
        self.watched.push((
            name,
            key,
            Written { before: words_of(&resource.data), after: Vec::new(), declared, lanes, mask },
        ));
        self.backend.create(key, resource)
    }

    fn add_sampler(&mut self, interface: &Interface, register: Register) {
        let comparison = declaration(interface, register)
            .is_some_and(|it| it.comparison)
            .then_some(Compare::Less);
        let address =
            [[Address::Wrap, Address::Mirror, Address::Clamp][register.index as usize % 3]; 3];
        self.state.samplers.insert(
            register.index,
            Sampler { linear: [true, true, self.setting.blends_levels], address, comparison },
        );
    }

    /// The backend knows no spaces, so each descriptor gets a register of its own.
    fn bind(&mut self, shader: &Shader) -> Result<Shader> {
        let mut renumbered = shader.clone();
        let setting = self.setting;
        let mut slot = 1;
        renumbered.interface.resources.clear();
        for placement in &mut renumbered.output.placements.descriptors {
            let first = placement.register;
            let count = placement.count.unwrap_or(ELEMENTS);
            let registers = (0..count.min(ELEMENTS))
                .map(|step| Register { index: first.index + step, ..first });
            if let Some(sampler) = placement.sampler {
                self.add_sampler(&shader.interface, sampler);
            }
            if first.class == RegisterClass::Sampler {
                for sampler in registers {
                    self.add_sampler(&shader.interface, sampler);
                }
                continue;
            }
            if first.space == Register::HEAP_SPACE {
                anyhow::bail!(dxshift::Error::new(
                    dxshift::ErrorKind::Unsupported,
                    "nothing here fills a descriptor heap"
                ));
            }
            let own = declaration(&shader.interface, first)
                .with_context(|| format!("{first} is not declared"))?;
            let mut declared = declaration(setting.reference, first).unwrap_or(own).clone();
            // Direct3D 9 keeps floats in its first file of constants, whatever their type in the
            // source.
            let is_legacy =
                setting.reference.model.major < 4 && first.class == RegisterClass::ConstantBuffer;
            if is_legacy || first.class == RegisterClass::Counter {
                let component = if is_legacy && first.index == 0 {
                    ComponentType::Float32
                } else {
                    ComponentType::Uint32
                };
                declared = texels(component).with_kind(dxshift::ResourceKind::TypedBuffer);
            }
            let lanes = if setting.narrow.contains(&first) || first.class == RegisterClass::Counter
            {
                1
            } else {
                4
            };
            for (slot, register) in (slot..).zip(registers) {
                let resource = seeds::resource(
                    &declared,
                    lanes,
                    setting.picture.is_none(),
                    Seeds::new(setting.seed, register),
                );
                let key = Key { kind: Kind::of(first.class), slot };
                if key.kind == Kind::Writable && resource.samples == 1 {
                    self.watch(register.to_string(), key, &resource, declared.clone(), 0b1111)?;
                } else {
                    self.backend.create(key, &resource)?;
                }
                if resource.samples > 1 {
                    self.backend.clear(key, [1.0, 2.0, 3.0, register.index as f32])?;
                }
            }
            placement.register = Register::new(first.class, slot);
            renumbered
                .interface
                .resources
                .push(own.clone().with_register(placement.register).with_count(Some(count)));
            slot += count;
        }
        Ok(renumbered)
    }

    fn add_targets(&mut self) -> Result<()> {
        let extent = self.setting.picture.unwrap_or(seeds::EXTENT);
        self.backend.create(
            Key::FIRST_TARGET,
            &seeds::target(seeds::format(4, ComponentType::Float32), extent),
        )?;
        for output in self.setting.reference.outputs.iter().filter(|output| output.used != 0) {
            let (key, format) = match output.system_value {
                Some(SystemValue::Target) => (
                    Key { kind: Kind::Target, slot: output.index },
                    seeds::format(4, output.component),
                ),
                Some(
                    SystemValue::Depth
                    | SystemValue::DepthGreaterEqual
                    | SystemValue::DepthLessEqual,
                ) => {
                    (Key { kind: Kind::Depth, slot: 0 }, Format { lanes: 1, number: Number::Depth })
                }
                _ => continue,
            };
            self.watch(
                output.to_string(),
                key,
                &seeds::target(format, extent),
                texels(output.component),
                output.used,
            )?;
        }
        Ok(())
    }

    fn add_vertices(&mut self, shader: &Shader) -> Result<()> {
        for (slot, placed) in
            (0..).zip(shader.output.placements.varyings.iter().filter(|at| at.side == Side::Input))
        {
            let input = &shader.interface.inputs[placed.element];
            let format = seeds::format(4, input.component);
            let semantic = input.semantic.to_ascii_lowercase().to_string();
            let data = Seeds::new(self.setting.seed, (&semantic, input.index))
                .bytes(4 * VERTICES, |_| Some(input.component.is_float()));
            self.backend
                .create(Key { kind: Kind::Vertices, slot }, &seeds::buffer(format, data))?;
            self.state.layout.push(Attribute { slot, format, semantic, index: input.index });
        }
        self.state.captures = self.setting.captures.to_vec();
        let room = vec![0; 16 * VERTICES as usize * self.state.captures.len().max(1)];
        self.backend.create(
            Key { kind: Kind::Writable, slot: 0 },
            &seeds::buffer(seeds::format(1, ComponentType::Uint32), room),
        )
    }

    pub fn prepare(backend: &mut dyn Backend, shader: &Shader, setting: &Setting) -> Result<Scene> {
        backend.forget();
        let mut trial = Trial { backend, setting, state: State::default(), watched: Vec::new() };
        let mut shaders = vec![trial.bind(shader)?];
        let stage = shader.interface.stage;
        let work = match stage {
            Stage::Compute => Work::Dispatch(GROUPS),
            Stage::Pixel => {
                shaders.insert(0, super::feeder::feeder(trial.backend, shader, setting)?);
                trial.add_targets()?;
                Work::Draw(Draw { topology: Topology::Triangles, vertices: 3, instances: 1 })
            }
            _ => {
                trial.add_targets()?;
                trial.add_vertices(shader)?;
                Work::Draw(Draw { topology: Topology::Points, vertices: VERTICES, instances: 1 })
            }
        };
        Ok(Scene { shaders, state: trial.state, work, watched: trial.watched })
    }
}

/// Parts the captured vertices into their outputs.
fn captured(
    backend: &mut dyn Backend,
    setting: &Setting,
    results: &mut BTreeMap<String, Written>,
) -> Result<()> {
    let all = words_of(&backend.read(Key { kind: Kind::Writable, slot: 0 })?);
    let captures = setting.captures;
    let stride = captures.iter().map(|capture| usize::from(capture.lanes)).sum::<usize>();
    let mut offset = 0;
    for capture in captures {
        let lanes = usize::from(capture.lanes);
        let semantic = capture.semantic.as_deref().unwrap_or_default();
        let output = setting
            .reference
            .outputs
            .iter()
            .find(|output| output.has_semantic(semantic, capture.index));
        let output = output.context("a capture has no output")?;
        let after: Vec<_> = all
            .chunks(stride)
            .take(VERTICES as usize)
            .flat_map(|it| &it[offset..][..lanes])
            .copied()
            .collect();
        let before = vec![0; after.len()];
        let mask = output.used >> output.first_lane();
        results.insert(
            output.to_string(),
            Written { before, after, declared: texels(output.component), lanes, mask },
        );
        offset += lanes;
    }
    Ok(())
}

/// Runs a shader, and gives what it can have written, by name.
pub(super) fn run(
    backend: &mut dyn Backend,
    shader: &Shader,
    setting: &Setting,
) -> Result<BTreeMap<String, Written>> {
    let scene = Trial::prepare(backend, shader, setting)?;
    backend.run(&scene.call())?;
    let mut results = BTreeMap::new();
    if shader.interface.stage == Stage::Vertex {
        captured(backend, setting, &mut results)?;
    }
    for (name, key, written) in scene.watched {
        results.insert(name, Written { after: words_of(&backend.read(key)?), ..written });
    }
    Ok(results)
}
