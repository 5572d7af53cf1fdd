//! `fx_2_0`.

use super::Area;
use crate::codes::{NONE, early as codes};
use crate::{
    Assignment, Effect, Kind, Numeric, Object, Scalar, Shape, Source, Technique, Type, Value,
    Variable,
};

/// The bytes at which a type has the offsets of its name and of its semantic.
const NAME_AT: usize = 8;
const SEMANTIC_AT: usize = 12;

/// A name whose offset has yet to be entered at a byte of the data. FXC writes names after values.
struct Blank<'a> {
    place: usize,
    name: &'a str,
}

/// The numbers and the content of one variable's objects.
struct Objects {
    count: u32,
    area: Area,
}

/// What a state belongs to.
#[derive(Clone, Copy)]
enum Owner {
    Pass { technique: u32, pass: u32 },
    Sampler { parameter: u32, element: u32 },
}

#[derive(Default)]
struct Early {
    data: Area,
    records: Area,
    last_object: u32,
    /// Shaders, samplers and passes, for each of which the runtime keeps a record.
    blocks: u32,
    objects: Vec<Objects>,
    state_values: Vec<Area>,
}

fn padded(area: &mut Area, content: &[u8]) -> u32 {
    let start = area.sized(content);
    area.pad();
    start
}

fn terminated(text: &[u8]) -> Vec<u8> {
    [text, &[0]].concat()
}

/// The type, the class and the size of a number, vector or matrix.
fn numeric_words(Numeric { scalar, shape, rows, columns }: Numeric) -> (u32, u32, Vec<u32>) {
    let base = match scalar {
        Scalar::Bool => codes::BOOL,
        Scalar::Int | Scalar::Uint => codes::INT,
        Scalar::Float => codes::FLOAT,
    };
    // Every shape is in the list.
    let class = codes::SHAPES.iter().position(|&known| known == shape).unwrap_or_default();
    let size = if shape == Shape::Vector { vec![columns, rows] } else { vec![rows, columns] };
    (base, class as u32, size)
}

/// An object that `fx_2_0` lacks is a plain texture there.
fn object_code(object: Object) -> u32 {
    let find = |wanted| Object::EARLY.iter().position(|&known| known == wanted);
    codes::FIRST_OBJECT + find(object).or(find(Object::Texture)).unwrap_or_default() as u32
}

pub(super) fn write(effect: &Effect) -> Vec<u8> {
    let mut early = Early { data: Area::with_empty_item(), ..Early::default() };
    for (position, parameter) in (0..).zip(&effect.variables) {
        early.parameter(position, parameter);
    }
    for (position, technique) in (0..).zip(effect.techniques()) {
        early.technique(position, technique);
    }
    let mut file = Area::default();
    file.words(&[effect.version as u32]);
    file.sized(&early.data.bytes);
    file.words(&[
        effect.variables.len() as u32,
        effect.techniques().count() as u32,
        early.blocks,
        early.last_object + 1,
    ]);
    file.bytes(&early.records.bytes);
    let object_count = early.objects.iter().map(|objects| objects.count).sum();
    file.words(&[object_count, early.state_values.len() as u32]);
    // FXC writes both lists from the last to the first.
    for objects in early.objects.iter().rev() {
        file.bytes(&objects.area.bytes);
    }
    for value in early.state_values.iter().rev() {
        file.bytes(&value.bytes);
    }
    file.bytes
}

impl Early {
    fn name(&mut self, name: &str) -> u32 {
        padded(&mut self.data, &terminated(name.as_bytes()))
    }

    fn technique(&mut self, position: u32, technique: &Technique) {
        let mut records = self.annotations(&technique.annotations);
        for (number, pass) in (0..).zip(&technique.passes) {
            let annotations = self.annotations(&pass.annotations);
            let states =
                self.states(Owner::Pass { technique: position, pass: number }, &pass.states);
            let name = self.name(&pass.name);
            records.extend([name, pass.annotations.len() as u32, pass.states.len() as u32]);
            records.extend(annotations);
            records.extend(states);
            self.blocks += 1;
        }
        let name = self.name(&technique.name);
        self.records.words(&[
            name,
            technique.annotations.len() as u32,
            technique.passes.len() as u32,
        ]);
        self.records.words(&records);
    }

    /// Gives the next object its number.
    fn object(&mut self) -> u32 {
        self.last_object += 1;
        self.last_object
    }

    /// Writes a type, and notes where each name and semantic has to be entered.
    fn ty<'a>(
        &mut self,
        ty: &'a Type,
        name: &'a str,
        semantic: &'a str,
        blanks: &mut Vec<Blank<'a>>,
    ) -> u32 {
        let (base, class, rest) = match &ty.kind {
            Kind::Numeric(numeric) => numeric_words(*numeric),
            Kind::Object(object) => (object_code(*object), codes::OBJECT_CLASS, Vec::new()),
            Kind::Struct(members, ..) => {
                (codes::VOID, codes::STRUCT_CLASS, vec![members.len() as u32])
            }
            Kind::Interface => (codes::VOID, codes::STRUCT_CLASS, vec![0]),
        };
        let start = self.data.words(&[base, class, 0, 0, ty.elements]);
        self.data.words(&rest);
        for (field, name) in [(NAME_AT, name), (SEMANTIC_AT, semantic)] {
            if !name.is_empty() {
                blanks.push(Blank { place: start as usize + field, name });
            }
        }
        if let Kind::Struct(members, ..) = &ty.kind {
            for member in members {
                self.ty(&member.ty, &member.name, &member.semantic, blanks);
            }
        }
        start
    }

    fn fill(&mut self, blanks: Vec<Blank>) {
        for Blank { place, name } in blanks {
            let offset = self.name(name);
            self.data.bytes[place..][..4].copy_from_slice(&offset.to_le_bytes());
        }
    }

    /// `position` is that of a parameter.
    fn value(&mut self, position: u32, Variable { ty, value, .. }: &Variable) -> u32 {
        let contents: Vec<Vec<u8>> = match value {
            Value::Numbers(words) => return self.data.words(words),
            Value::Blocks(blocks) => {
                let mut words = Vec::new();
                for (element, states) in (0..).zip(blocks) {
                    words.push(states.len() as u32);
                    words.extend(
                        self.states(Owner::Sampler { parameter: position, element }, states),
                    );
                }
                self.blocks += ty.count();
                return self.data.words(&words);
            }
            Value::Strings(strings) => strings.iter().map(|text| terminated(text)).collect(),
            Value::Shaders(shaders) => {
                self.blocks += ty.count();
                shaders.iter().map(|shader| shader.code.clone()).collect()
            }
            _ if ty.object().is_some() => vec![Vec::new(); ty.count() as usize],
            _ => return self.data.words(&vec![0; ty.words() as usize]),
        };
        let mut ids = Vec::new();
        let mut area = Area::default();
        for content in &contents {
            let id = self.object();
            ids.push(id);
            area.words(&[id]);
            padded(&mut area, content);
        }
        self.objects.push(Objects { count: ids.len() as u32, area });
        self.data.words(&ids)
    }

    fn parameter(&mut self, position: u32, parameter: &Variable) {
        let mut blanks = Vec::new();
        let ty = self.ty(&parameter.ty, &parameter.name, &parameter.semantic, &mut blanks);
        let value = self.value(position, parameter);
        let annotations = self.annotations(&parameter.annotations);
        self.fill(blanks);
        let flags = if parameter.is_shared { codes::SHARED } else { 0 };
        self.records.words(&[ty, value, flags, parameter.annotations.len() as u32]);
        self.records.words(&annotations);
    }

    fn annotations(&mut self, annotations: &[Variable]) -> Vec<u32> {
        let mut records = Vec::new();
        for annotation in annotations {
            let value = self.value(NONE, annotation);
            let mut blanks = Vec::new();
            let ty = self.ty(&annotation.ty, &annotation.name, &annotation.semantic, &mut blanks);
            self.fill(blanks);
            records.extend([ty, value]);
        }
        records
    }

    fn states(&mut self, owner: Owner, states: &[Assignment]) -> Vec<u32> {
        let mut records = Vec::new();
        for (position, Assignment { state, index, ty, source }) in (0..).zip(states) {
            let words = match (ty.object(), source) {
                (Some(object), _) if object.is_sampler() => vec![0],
                (Some(object), _) => {
                    if object.is_shader() {
                        self.blocks += 1;
                    }
                    vec![self.object()]
                }
                (None, Source::Numbers(numbers)) => numbers.iter().map(|&(_, bits)| bits).collect(),
                (None, _) => vec![0; ty.words() as usize],
            };
            self.state_value(owner, position, source);
            let value = self.data.words(&words);
            records.extend([*state, *index, self.ty(ty, "", "", &mut Vec::new()), value]);
        }
        records
    }

    fn state_value(&mut self, owner: Owner, position: u32, source: &Source) {
        let (kind, content) = match source {
            Source::Numbers(_) => return,
            Source::Shader(shader) => (codes::CODE, shader.code.clone()),
            Source::Computed(code) => (codes::CODE, code.clone()),
            Source::Variable(name) | Source::ElementAt(name, _) => {
                (codes::VARIABLE, terminated(name.as_bytes()))
            }
            Source::Element(name, index) => (codes::VARIABLE, format!("{name}[{index}]\0").into()),
            Source::ComputedElement(name, code) => {
                // Here the size of the name counts its padding.
                let mut name = terminated(name.as_bytes());
                name.resize(name.len().next_multiple_of(4), 0);
                let mut selector = Area::default();
                selector.sized(&name);
                selector.bytes(code);
                (codes::COMPUTED_ELEMENT, selector.bytes)
            }
        };
        let area = self.state_values.push_mut(Area::default());
        area.words(&match owner {
            Owner::Pass { technique, pass } => [technique, pass, NONE],
            Owner::Sampler { parameter, element } => [NONE, parameter, element],
        });
        area.words(&[position, kind]);
        padded(area, &content);
    }
}
