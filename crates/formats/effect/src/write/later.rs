//! `fx_4_0`, `fx_4_1` and `fx_5_0`.

use super::Area;
use crate::codes::{NONE, later as codes};
use crate::{
    Assignment, Buffer, Effect, Instance, Kind, Member, Object, Shader, Source, Technique, Type,
    Value, Variable, Version,
};
use foldhash::HashMap;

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
    let mut later =
        Later { version: effect.version, data: Area::with_empty_item(), ..Later::default() };
    for is_shared in [false, true] {
        for buffer in effect.buffers_where(is_shared) {
            later.buffer(buffer);
        }
        for object in effect.objects_where(is_shared) {
            later.object(object);
        }
    }
    for interface in effect.interfaces() {
        later.interface(interface);
    }
    for group in &effect.groups {
        if effect.version == Version::V5_0 {
            later.head(&group.name, &[group.techniques.len() as u32], &group.annotations);
        }
        for technique in &group.techniques {
            later.technique(technique);
        }
    }
    let mut file = Area::default();
    file.words(&header(effect, later.data.bytes.len() as u32));
    [file.bytes, later.data.bytes, later.records.bytes].concat()
}

/// `SBinaryHeader`, or `SBinaryHeader5`: mostly counts, from which the runtime allocates.
fn header(effect: &Effect, data_bytes: u32) -> Vec<u32> {
    let mut header = vec![effect.version as u32];
    for is_shared in [false, true] {
        let buffers = effect.buffers_where(is_shared);
        let numbers = buffers.clone().map(|buffer| buffer.variables.len()).sum();
        let counts = [buffers.count(), numbers, effect.objects_where(is_shared).count()];
        header.extend(counts.map(|count| count as u32));
    }
    let elements = |test: &dyn Fn(&Type) -> bool| -> u32 {
        effect.parameters().filter(|it| !it.is_shared && test(&it.ty)).map(|it| it.ty.count()).sum()
    };
    let objects = |test: &dyn Fn(Object) -> bool| elements(&|ty| ty.object().is_some_and(test));
    let states =
        effect.techniques().flat_map(|technique| &technique.passes).flat_map(|pass| &pass.states);
    let inline = states.filter(|state| matches!(state.source, Source::Shader(_))).count() as u32;
    header.extend([effect.techniques().count() as u32, data_bytes]);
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
            effect.interfaces().count() as u32,
            elements(&|ty| ty.kind == Kind::Interface),
            elements(&implements_interface),
        ]);
    }
    header
}

fn implements_interface(ty: &Type) -> bool {
    let Kind::Struct(_, base, interfaces) = &ty.kind else { return false };
    !interfaces.is_empty() || base.as_deref().is_some_and(implements_interface)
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

    /// What follows the common words of a struct's or class's type.
    fn structure(
        &mut self,
        members: &'a [Member],
        base: Option<&'a Type>,
        interfaces: &'a [Type],
    ) -> Vec<u32> {
        let mut words = vec![members.len() as u32];
        for member in members {
            words.extend([
                self.name(&member.name),
                self.name(&member.semantic),
                member.offset,
                self.ty(&member.ty, &Value::None),
            ]);
        }
        if self.version == Version::V5_0 {
            words.push(base.map_or(0, |base| self.ty(base, &Value::None)));
            words.push(interfaces.len() as u32);
            for interface in interfaces {
                words.push(self.ty(interface, &Value::None));
            }
        }
        words
    }

    fn ty(&mut self, ty: &'a Type, value: &Value) -> u32 {
        let code = ty.object().map_or(0, |object| object_code(object, value));
        if let Some(&offset) = self.types.get(&(ty, code)) {
            return offset;
        }
        let name = self.name(&ty.name);
        let (class, rest) = match &ty.kind {
            Kind::Numeric(numeric) => (codes::NUMERIC_CLASS, vec![codes::numeric_code(*numeric)]),
            Kind::Object(_) => (codes::OBJECT_CLASS, vec![code]),
            Kind::Struct(members, base, interfaces) => {
                (codes::STRUCT_CLASS, self.structure(members, base.as_deref(), interfaces))
            }
            Kind::Interface => (codes::INTERFACE_CLASS, Vec::new()),
        };
        let packed_size = 4 * ty.words();
        let offset = self.data.words(&[name, class, ty.elements, ty.size, ty.stride, packed_size]);
        self.data.words(&rest);
        self.types.insert((ty, code), offset);
        offset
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
            Value::Blocks(blocks) => {
                let mut words = Vec::new();
                for states in blocks {
                    words.push(states.len() as u32);
                    words.extend(self.states(states));
                }
                words
            }
            Value::Shaders(shaders) => {
                let words = match ty.object().map_or(0, |object| object_code(object, value)) {
                    Object::STREAMING_SHADER => codes::STREAMING_SHADER_WORDS,
                    Object::FIRST_EXTENDED.. => codes::EXTENDED_SHADER_WORDS,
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
    ) -> [u32; codes::EXTENDED_SHADER_WORDS] {
        let code = if code.is_empty() { 0 } else { self.data.sized(code) };
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|stream| streams.get(stream).map_or(0, |name| self.name(name)));
        let stream_count = streams.len() as u32;
        let offset = self.instances(bindings);
        [code, a, b, c, d, stream_count, *rasterized_stream, bindings.len() as u32, offset]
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
        // What lives in a pool has its annotations there.
        if !variable.is_shared {
            self.annotations(&variable.annotations);
        }
    }

    fn buffer(&mut self, buffer: &'a Buffer) {
        let mut flags = 0;
        if buffer.is_texture {
            flags |= codes::TEXTURE_BUFFER;
        }
        if buffer.is_single {
            flags |= codes::SINGLE_BUFFER;
        }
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
        for variable in &buffer.variables {
            let [name, ty] = self.declared(variable);
            let semantic = self.name(&variable.semantic);
            let value = self.value(variable).first().copied().unwrap_or(0);
            let flags = if variable.is_placed { codes::PLACED } else { 0 };
            self.variable(variable, &[name, ty, semantic, variable.offset, value, flags]);
        }
    }

    fn object(&mut self, object: &'a Variable) {
        let [name, ty] = self.declared(object);
        let semantic = self.name(&object.semantic);
        let mut words = vec![name, ty, semantic, object.register.unwrap_or(NONE)];
        words.extend(self.value(object));
        self.variable(object, &words);
    }

    fn interface(&mut self, interface: &'a Variable) {
        let flags = 0;
        let words = [&self.declared(interface)[..], &self.value(interface), &[flags]].concat();
        self.variable(interface, &words);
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
        let mut words = Vec::new();
        for assignment in states {
            words.extend([assignment.state, assignment.index]);
            words.extend(self.source(&assignment.source));
        }
        words
    }

    /// The kind of a state's value, and its offset.
    fn source(&mut self, source: &'a Source) -> [u32; 2] {
        let (kind, words) = match source {
            Source::Numbers(numbers) => {
                let mut words = vec![numbers.len() as u32];
                words.extend(numbers.iter().flat_map(|&(scalar, bits)| [scalar as u32, bits]));
                (codes::NUMBERS, words)
            }
            Source::Variable(name) => return [codes::VARIABLE, self.name(name)],
            Source::Element(name, index) => (codes::ELEMENT, vec![self.name(name), *index]),
            Source::ElementAt(name, index) => {
                (codes::ELEMENT_AT, vec![self.name(name), self.name(index)])
            }
            Source::ComputedElement(name, code) => {
                (codes::COMPUTED_ELEMENT, vec![self.name(name), self.data.sized(code)])
            }
            Source::Computed(code) => return [codes::COMPUTED, self.data.sized(code)],
            Source::Shader(shader) if shader.is_extended() => {
                (codes::EXTENDED_SHADER, self.shader(shader).into())
            }
            Source::Shader(shader) => {
                (codes::SHADER, self.shader(shader)[..codes::STREAMING_SHADER_WORDS].into())
            }
        };
        [kind, self.data.words(&words)]
    }
}
