//! `fx_4_0`, `fx_4_1` and `fx_5_0`.

use super::Area;
use crate::{
    Assignment, Buffer, Effect, Instance, Kind, Object, Shader, Shape, Source, Technique, Type,
    Value, Variable, Version,
};
use foldhash::HashMap;

const NONE: u32 = u32::MAX;

#[derive(Default)]
struct Later<'a> {
    version: Version,
    data: Area,
    records: Area,
    strings: HashMap<&'a [u8], u32>,
    /// By type and the code of its object.
    types: HashMap<(&'a Type, u32), u32>,
}

pub(super) fn write(effect: &Effect) -> Vec<u8> {
    let mut later = Later { version: effect.version, data: Area(vec![0; 4]), ..Later::default() };
    let (mut header, is_interface) =
        (vec![effect.version as u32], |it: &&Variable| it.ty.kind == Kind::Interface);
    for is_shared in [false, true] {
        let buffers = effect.buffers.iter().filter(|buffer| buffer.is_shared == is_shared);
        let objects =
            effect.variables.iter().filter(|it| it.is_shared == is_shared && !is_interface(it));
        let numbers = buffers.clone().map(|buffer| buffer.variables.len()).sum();
        header.extend(
            [buffers.clone().count(), numbers, objects.clone().count()].map(|count| count as u32),
        );
        buffers.for_each(|buffer| later.buffer(buffer));
        objects.for_each(|object| later.object(object));
    }
    let interfaces = effect.variables.iter().filter(is_interface);
    interfaces.clone().for_each(|interface| later.interface(interface));
    for group in &effect.groups {
        if effect.version == Version::V5_0 {
            later.head(&group.name, &[group.techniques.len() as u32], &group.annotations);
        }
        group.techniques.iter().for_each(|technique| later.technique(technique));
    }

    let elements = |test: &dyn Fn(&Type) -> bool| -> u32 {
        effect.parameters().filter(|it| !it.is_shared && test(&it.ty)).map(|it| it.ty.count()).sum()
    };
    let objects = |test: &dyn Fn(Object) -> bool| elements(&|ty| ty.object().is_some_and(test));
    let states =
        effect.techniques().flat_map(|technique| &technique.passes).flat_map(|pass| &pass.states);
    let inline = states.filter(|state| matches!(state.source, Source::Shader(_))).count() as u32;
    header.extend([effect.techniques().count() as u32, later.data.0.len() as u32]);
    header.extend([objects(&|it| it == Object::String), objects(&Object::is_resource)]);
    let kinds = [
        Object::DepthStencilState,
        Object::BlendState,
        Object::RasterizerState,
        Object::Sampler,
        Object::RenderTargetView,
        Object::DepthStencilView,
    ];
    header.extend(kinds.map(|kind| objects(&|it| it == kind)));
    header.extend([objects(&Object::is_shader) + inline, inline]);
    if effect.version == Version::V5_0 {
        header.extend([
            effect.groups.len() as u32,
            objects(&Object::is_writable),
            interfaces.count() as u32,
        ]);
        header
            .extend([elements(&|ty| ty.kind == Kind::Interface), elements(&implements_interface)]);
    }
    let mut file = Area::default();
    file.words(&header);
    [file.0, later.data.0, later.records.0].concat()
}

fn implements_interface(ty: &Type) -> bool {
    matches!(&ty.kind, Kind::Struct(_, base, interfaces) if !interfaces.is_empty() || base.as_deref().is_some_and(implements_interface))
}

/// The code of an object's type, which also tells how much its shaders are created with.
fn object_code(object: Object, value: &Value) -> u32 {
    let shaders = if let Value::Shaders(shaders) = value { &shaders[..] } else { &[] };
    match Object::EXTENDED.iter().position(|&kind| kind == object) {
        Some(step) if shaders.iter().any(Shader::is_extended) => {
            Object::FIRST_EXTENDED + step as u32
        }
        Some(_) if shaders.iter().any(|shader| !shader.streams.is_empty()) => {
            Object::STREAMING_SHADER
        }
        _ => object as u32,
    }
}

impl<'a> Later<'a> {
    fn string(&mut self, text: &'a [u8]) -> u32 {
        *self.strings.entry(text).or_insert_with(|| self.data.bytes(&[text, &[0]].concat()))
    }

    fn name(&mut self, name: &'a str) -> u32 {
        if name.is_empty() { 0 } else { self.string(name.as_bytes()) }
    }

    fn ty(&mut self, ty: &'a Type, value: &Value) -> u32 {
        let key = (ty, ty.object().map_or(0, |object| object_code(object, value)));
        if let Some(&offset) = self.types.get(&key) {
            return offset;
        }
        let mut words =
            vec![self.name(&ty.name), 0, ty.elements, ty.size, ty.stride, 4 * ty.words()];
        words[1] = match &ty.kind {
            Kind::Numeric(it) => {
                let (shape, by_column) = (
                    it.shape.min(Shape::RowMajor) as u32,
                    u32::from(it.shape == Shape::ColumnMajor),
                );
                words.push(
                    shape
                        | (it.scalar as u32) << 3
                        | it.rows << 8
                        | it.columns << 11
                        | by_column << 14,
                );
                1
            }
            Kind::Object(_) => {
                words.push(key.1);
                2
            }
            Kind::Struct(members, base, interfaces) => {
                words.push(members.len() as u32);
                for member in members {
                    words.extend([
                        self.name(&member.name),
                        self.name(&member.semantic),
                        member.offset,
                        self.ty(&member.ty, &Value::None),
                    ]);
                }
                if self.version == Version::V5_0 {
                    words.extend([
                        base.as_ref().map_or(0, |base| self.ty(base, &Value::None)),
                        interfaces.len() as u32,
                    ]);
                    words.extend(
                        interfaces.iter().map(|interface| self.ty(interface, &Value::None)),
                    );
                }
                3
            }
            Kind::Interface => 4,
        };
        *self.types.entry(key).or_insert(self.data.words(&words))
    }

    /// A variable's name and type. FXC writes the type first.
    fn declared(&mut self, variable: &'a Variable) -> [u32; 2] {
        let ty = self.ty(&variable.ty, &variable.value);
        [self.name(&variable.name), ty]
    }

    /// The words that stand for a value in a record.
    fn value(&mut self, Variable { ty, value, .. }: &'a Variable) -> Vec<u32> {
        match value {
            Value::None if ty.object().is_some() => Vec::new(),
            Value::None => vec![0],
            Value::Numbers(words) => vec![self.data.words(words)],
            Value::Strings(strings) => strings.iter().map(|text| self.string(text)).collect(),
            Value::Instances(instances) => vec![self.instances(instances)],
            Value::Blocks(blocks) => blocks
                .iter()
                .flat_map(|states| [vec![states.len() as u32], self.states(states)])
                .flatten()
                .collect(),
            Value::Shaders(shaders) => {
                let words = match ty.object().map_or(0, |object| object_code(object, value)) {
                    Object::STREAMING_SHADER => 2,
                    Object::FIRST_EXTENDED.. => 9,
                    _ => 1,
                };
                shaders
                    .iter()
                    .flat_map(|shader| self.shader(shader).into_iter().take(words))
                    .collect()
            }
        }
    }

    fn instances(&mut self, instances: &'a [Instance]) -> u32 {
        let words: Vec<_> = instances
            .iter()
            .flat_map(|(name, index)| [self.name(name), index.unwrap_or(NONE)])
            .collect();
        if words.is_empty() { 0 } else { self.data.words(&words) }
    }

    /// The record of `fx_5_0`, which the earlier ones are the start of.
    fn shader(
        &mut self,
        Shader { code, streams, rasterized_stream, bindings }: &'a Shader,
    ) -> [u32; 9] {
        let code = if code.is_empty() { 0 } else { self.data.sized(code) };
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|stream| streams.get(stream).map_or(0, |name| self.name(name)));
        [
            code,
            a,
            b,
            c,
            d,
            streams.len() as u32,
            *rasterized_stream,
            bindings.len() as u32,
            self.instances(bindings),
        ]
    }

    fn annotations(&mut self, annotations: &'a [Variable]) {
        self.records.words(&[annotations.len() as u32]);
        for annotation in annotations {
            let words = [&self.declared(annotation)[..], &self.value(annotation)].concat();
            self.records.words(&words);
        }
    }

    fn head(&mut self, name: &'a str, words: &[u32], annotations: &'a [Variable]) {
        let name = self.name(name);
        self.records.words(&[&[name], words].concat());
        self.annotations(annotations);
    }

    fn variable(&mut self, variable: &'a Variable, words: &[u32]) {
        self.records.words(words);
        if !variable.is_shared {
            self.annotations(&variable.annotations);
        }
    }

    fn buffer(&mut self, buffer: &'a Buffer) {
        let flags = u32::from(buffer.is_texture) | u32::from(buffer.is_single) << 1;
        let words = [
            self.name(&buffer.name),
            buffer.size,
            flags,
            buffer.variables.len() as u32,
            buffer.register.unwrap_or(NONE),
        ];
        self.records.words(&words);
        if !buffer.is_shared {
            self.annotations(&buffer.annotations);
        }
        for it in &buffer.variables {
            let ([name, ty], semantic, value) =
                (self.declared(it), self.name(&it.semantic), self.value(it));
            self.variable(
                it,
                &[
                    name,
                    ty,
                    semantic,
                    it.offset,
                    value.first().copied().unwrap_or(0),
                    u32::from(it.is_placed) << 2,
                ],
            );
        }
    }

    fn object(&mut self, it: &'a Variable) {
        let ([name, ty], semantic, value) =
            (self.declared(it), self.name(&it.semantic), self.value(it));
        self.variable(
            it,
            &[&[name, ty, semantic, it.register.unwrap_or(NONE)], &value[..]].concat(),
        );
    }

    fn interface(&mut self, it: &'a Variable) {
        let words = [&self.declared(it)[..], &self.value(it), &[0]].concat();
        self.variable(it, &words);
    }

    fn technique(&mut self, technique: &'a Technique) {
        self.head(&technique.name, &[technique.passes.len() as u32], &technique.annotations);
        for pass in &technique.passes {
            self.head(&pass.name, &[pass.states.len() as u32], &pass.annotations);
            let states = self.states(&pass.states);
            self.records.words(&states);
        }
    }

    fn states(&mut self, states: &'a [Assignment]) -> Vec<u32> {
        states
            .iter()
            .flat_map(|it| [[it.state, it.index], self.source(&it.source)])
            .flatten()
            .collect()
    }

    /// The kind of a state's value, and its offset.
    fn source(&mut self, source: &'a Source) -> [u32; 2] {
        let (kind, words) = match source {
            Source::Numbers(numbers) => (
                1,
                [numbers.len() as u32]
                    .into_iter()
                    .chain(numbers.iter().flat_map(|&(scalar, bits)| [scalar as u32, bits]))
                    .collect(),
            ),
            Source::Variable(name) => return [2, self.name(name)],
            Source::Element(name, index) => (3, vec![self.name(name), *index]),
            Source::ElementAt(name, index) => (4, vec![self.name(name), self.name(index)]),
            Source::ComputedElement(name, code) => {
                (5, vec![self.name(name), self.data.sized(code)])
            }
            Source::Computed(code) => return [6, self.data.sized(code)],
            Source::Shader(shader) if shader.is_extended() => (8, self.shader(shader).into()),
            Source::Shader(shader) => (7, self.shader(shader)[..2].into()),
        };
        [kind, self.data.words(&words)]
    }
}
