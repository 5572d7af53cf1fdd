//! `fx_2_0`.

use super::Area;
use crate::{Assignment, Effect, Kind, Object, Scalar, Shape, Source, Type, Value, Variable};

const NONE: u32 = u32::MAX;

#[derive(Default)]
struct Early {
    data: Area,
    records: Area,
    last_object: u32,
    /// Shaders, samplers and passes, for each of which the runtime keeps a record.
    blocks: u32,
    /// For each variable, how many objects it has, and their numbers and content.
    objects: Vec<(u32, Area)>,
    state_values: Vec<Area>,
}

fn padded(area: &mut Area, content: &[u8]) -> u32 {
    let start = area.sized(content);
    area.0.resize(area.0.len().next_multiple_of(4), 0);
    start
}

fn terminated(text: &[u8]) -> Vec<u8> {
    [text, &[0]].concat()
}

pub(super) fn write(effect: &Effect) -> Vec<u8> {
    let mut early = Early { data: Area(vec![0; 4]), ..Early::default() };
    for (position, parameter) in (0..).zip(&effect.variables) {
        early.parameter(position, parameter);
    }
    for (position, technique) in (0..).zip(effect.techniques()) {
        let mut records = early.annotations(&technique.annotations);
        for (owner, pass) in (0..).zip(&technique.passes) {
            let (annotations, states) = (
                early.annotations(&pass.annotations),
                early.states([position, owner, NONE], &pass.states),
            );
            records.extend([
                early.name(&pass.name),
                pass.annotations.len() as u32,
                pass.states.len() as u32,
            ]);
            records.extend(annotations.into_iter().chain(states));
            early.blocks += 1;
        }
        let head = [
            early.name(&technique.name),
            technique.annotations.len() as u32,
            technique.passes.len() as u32,
        ];
        early.records.words(&[&head, &records[..]].concat());
    }
    let mut file = Area::default();
    file.words(&[effect.version as u32]);
    file.sized(&early.data.0);
    file.words(&[
        effect.variables.len() as u32,
        effect.techniques().count() as u32,
        early.blocks,
        early.last_object + 1,
    ]);
    file.bytes(&early.records.0);
    file.words(&[
        early.objects.iter().map(|(count, _)| count).sum(),
        early.state_values.len() as u32,
    ]);
    for area in
        early.objects.iter().map(|(_, area)| area).rev().chain(early.state_values.iter().rev())
    {
        file.bytes(&area.0);
    }
    file.0
}

impl Early {
    fn name(&mut self, name: &str) -> u32 {
        padded(&mut self.data, &terminated(name.as_bytes()))
    }

    fn object(&mut self) -> u32 {
        self.last_object += 1;
        self.last_object
    }

    /// Writes a type, and notes where each name and semantic has to be entered.
    fn ty<'a>(
        &mut self,
        ty: &'a Type,
        names: [&'a str; 2],
        blanks: &mut Vec<(usize, &'a str)>,
    ) -> u32 {
        let (base, class, rest) = match &ty.kind {
            Kind::Numeric(it) => {
                let base = if it.scalar == Scalar::Bool {
                    1
                } else {
                    2 + u32::from(it.scalar == Scalar::Float)
                };
                (
                    base,
                    it.shape as u32 - 1,
                    if it.shape == Shape::Vector {
                        vec![it.columns, it.rows]
                    } else {
                        vec![it.rows, it.columns]
                    },
                )
            }
            Kind::Object(object) => (
                4 + Object::EARLY.iter().position(|it| it == object).unwrap_or(1) as u32,
                4,
                Vec::new(),
            ),
            Kind::Struct(members, ..) => (0, 5, vec![members.len() as u32]),
            Kind::Interface => (0, 5, vec![0]),
        };
        let start = self.data.words(&[&[base, class, 0, 0, ty.elements], &rest[..]].concat());
        blanks.extend(
            [8, 12]
                .map(|field| start as usize + field)
                .into_iter()
                .zip(names)
                .filter(|(_, name)| !name.is_empty()),
        );
        if let Kind::Struct(members, ..) = &ty.kind {
            members.iter().for_each(|member| {
                _ = self.ty(&member.ty, [&member.name, &member.semantic], blanks)
            });
        }
        start
    }

    fn fill(&mut self, blanks: Vec<(usize, &str)>) {
        for (place, name) in blanks {
            let offset = self.name(name);
            self.data.0[place..][..4].copy_from_slice(&offset.to_le_bytes());
        }
    }

    /// `position` is that of a parameter.
    fn value(&mut self, position: u32, Variable { ty, value, .. }: &Variable) -> u32 {
        let contents: Vec<Vec<u8>> = match value {
            Value::Numbers(words) => return self.data.words(words),
            Value::Blocks(blocks) => {
                let block = |(element, states): (u32, &Vec<Assignment>)| {
                    [vec![states.len() as u32], self.states([NONE, position, element], states)]
                };
                let words: Vec<_> = (0..).zip(blocks).flat_map(block).flatten().collect();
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
        let (ids, mut area): (Vec<_>, _) =
            (contents.iter().map(|_| self.object()).collect(), Area::default());
        for (&id, content) in ids.iter().zip(&contents) {
            area.words(&[id]);
            padded(&mut area, content);
        }
        self.objects.push((ids.len() as u32, area));
        self.data.words(&ids)
    }

    fn parameter(&mut self, position: u32, parameter: &Variable) {
        let mut blanks = Vec::new();
        let (ty, value) = (
            self.ty(&parameter.ty, [&parameter.name, &parameter.semantic], &mut blanks),
            self.value(position, parameter),
        );
        let annotations = self.annotations(&parameter.annotations);
        self.fill(blanks);
        self.records.words(
            &[
                &[ty, value, parameter.is_shared.into(), parameter.annotations.len() as u32],
                &annotations[..],
            ]
            .concat(),
        );
    }

    fn annotations(&mut self, annotations: &[Variable]) -> Vec<u32> {
        let record = |annotation: &Variable| {
            let (value, mut blanks) = (self.value(NONE, annotation), Vec::new());
            let ty = self.ty(&annotation.ty, [&annotation.name, &annotation.semantic], &mut blanks);
            self.fill(blanks);
            [ty, value]
        };
        annotations.iter().flat_map(record).collect()
    }

    /// `owner` is a technique and a pass, or a parameter and an element.
    fn states(&mut self, owner: [u32; 3], states: &[Assignment]) -> Vec<u32> {
        let record = |(position, Assignment { state, index, ty, source }): (u32, &Assignment)| {
            let words = match (ty.object(), source) {
                (Some(object), _) if object.is_sampler() => vec![0],
                (Some(object), _) => {
                    if object.is_shader() {
                        self.blocks += 1;
                    }
                    vec![self.object()]
                }
                (None, Source::Numbers(numbers)) => numbers.iter().map(|number| number.1).collect(),
                (None, _) => vec![0; ty.words() as usize],
            };
            self.state_value(owner, position, source);
            let value = self.data.words(&words);
            [*state, *index, self.ty(ty, ["", ""], &mut Vec::new()), value]
        };
        (0..).zip(states).flat_map(record).collect()
    }

    fn state_value(
        &mut self,
        [technique, owner, element]: [u32; 3],
        position: u32,
        source: &Source,
    ) {
        let (kind, content) = match source {
            Source::Numbers(_) => return,
            Source::Shader(shader) => (0, shader.code.clone()),
            Source::Computed(code) => (0, code.clone()),
            Source::Variable(name) | Source::ElementAt(name, _) => (1, terminated(name.as_bytes())),
            Source::Element(name, index) => (1, format!("{name}[{index}]\0").into()),
            Source::ComputedElement(name, code) => {
                let (mut selector, mut name) = (Area::default(), terminated(name.as_bytes()));
                name.resize(name.len().next_multiple_of(4), 0);
                selector.sized(&name);
                selector.bytes(code);
                (2, selector.0)
            }
        };
        let area = self.state_values.push_mut(Area::default());
        area.words(&[technique, owner, element, position, kind]);
        padded(area, &content);
    }
}
