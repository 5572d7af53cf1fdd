//! `fx_2_0`. Strings and shaders are objects with numbers, whose content follows the techniques;
//! after it comes every state's value that is not a literal.

use super::{Areas, Reading, check_depth, name, until_zero};
use crate::codes::{NONE, early as codes};
use crate::states::State;
use crate::{
    Assignment, Effect, Group, Kind, Member, Numeric, Object, Pass, Scalar, Shader, Shape, Source,
    Technique, Type, Value, Variable, Version,
};
use dxshift_container::Reader;
use dxshift_interface::{Name, Result, bail, ensure, error, limits};
use foldhash::HashMap;

struct Early<'a, 'b> {
    areas: &'b mut Areas<'a>,
    objects: HashMap<u32, &'a [u8]>,
}

pub(super) fn read(areas: &mut Areas) -> Result<Effect> {
    let [size] = areas.next()?;
    areas.take_data(size)?;
    let start = areas.records;
    let mut early = Early { areas, objects: HashMap::default() };
    // The first reading only finds where the objects are.
    early.declarations()?;
    let [objects, values] = early.areas.next()?;
    for _ in 0..objects {
        let [id] = early.areas.next()?;
        let content = early.content()?;
        early.objects.insert(id, content);
    }
    let end = std::mem::replace(&mut early.areas.records, start);
    let mut effect = early.declarations()?;
    early.areas.records = end;
    for _ in 0..values {
        early.state_value(&mut effect)?;
    }
    Ok(effect)
}

impl Reading for Early<'_, '_> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.areas.spend(bytes)
    }
}

/// A numeric type, whose size follows its first five words.
fn numeric(record: &mut Reader, scalar: Scalar, shape: Shape) -> Result<Numeric> {
    let [first, second] = record.words()?;
    let (rows, columns) = if shape == Shape::Vector { (second, first) } else { (first, second) };
    // A state's list of numbers is one column, however long.
    let is_list = columns == 1 && matches!(shape, Shape::RowMajor | Shape::ColumnMajor);
    let most = if is_list { limits::COMPONENTS } else { 4 };
    ensure!(rows <= most && columns <= 4, Invalid, "a type has {rows} rows of {columns} numbers");
    Ok(Numeric { scalar, shape, rows, columns })
}

/// The states of a pass, or of an element of a sampler.
fn states_of(
    effect: &mut Effect,
    technique: u32,
    owner: u32,
    element: u32,
) -> Option<&mut Vec<Assignment>> {
    if technique != NONE {
        // Reading has put all techniques in one group.
        let technique = effect.groups[0].techniques.get_mut(technique as usize)?;
        return Some(&mut technique.passes.get_mut(owner as usize)?.states);
    }
    let Value::Blocks(blocks) = &mut effect.variables.get_mut(owner as usize)?.value else {
        return None;
    };
    blocks.get_mut(if element == NONE { 0 } else { element as usize })
}

impl<'a> Early<'a, '_> {
    /// The bytes that follow their count among the records, which pad them to whole words.
    fn content(&mut self) -> Result<&'a [u8]> {
        let [size] = self.areas.next()?;
        Ok(&self.areas.next_bytes((size as usize).next_multiple_of(4))?[..size as usize])
    }

    fn name(&mut self, offset: u32) -> Result<Name> {
        self.areas.sized(offset).map(name)
    }

    fn declarations(&mut self) -> Result<Effect> {
        let [parameters, techniques, _shaders_samplers_and_passes, _objects] = self.areas.next()?;
        let variables = self.repeat(parameters, |this| {
            let [ty, value, flags, annotations] = this.areas.next()?;
            Ok(Variable {
                is_shared: flags & codes::SHARED != 0,
                annotations: this.annotations(annotations)?,
                ..this.variable(ty, value)?
            })
        })?;
        let techniques = self.repeat(techniques, |this| {
            let [name, annotations, passes] = this.areas.next()?;
            Ok(Technique {
                name: this.name(name)?,
                annotations: this.annotations(annotations)?,
                passes: this.repeat(passes, Self::pass)?,
            })
        })?;
        Ok(Effect {
            version: Version::V2_0,
            buffers: Vec::new(),
            variables,
            groups: vec![Group { techniques, ..Group::default() }],
        })
    }

    fn pass(&mut self) -> Result<Pass> {
        let [name, annotations, states] = self.areas.next()?;
        let name = self.name(name)?;
        let annotations = self.annotations(annotations)?;
        let states = self.repeat(states, |this| {
            let record = this.areas.next()?;
            this.assignment(record)
        })?;
        Ok(Pass { name, annotations, states })
    }

    fn annotations(&mut self, count: u32) -> Result<Vec<Variable>> {
        self.repeat(count, |this| {
            let [ty, value] = this.areas.next()?;
            this.variable(ty, value)
        })
    }

    fn member(&mut self, record: &mut Reader, depth: usize) -> Result<Member> {
        check_depth(depth)?;
        let place = record.offset();
        let [base, class, name, semantic, elements] = record.words()?;
        let kind = match class {
            _ if let Some(&shape) = codes::SHAPES.get(class as usize)
                && let Some(scalar) = codes::scalar(base) =>
            {
                Kind::Numeric(numeric(record, scalar, shape)?)
            }
            codes::OBJECT_CLASS
                if let Some(&object) =
                    Object::EARLY.get(base.wrapping_sub(codes::FIRST_OBJECT) as usize) =>
            {
                Kind::Object(object)
            }
            codes::STRUCT_CLASS => {
                let count = record.word()?;
                let members = self.repeat(count, |this| this.member(record, depth + 1))?;
                Kind::Struct(members, None, Vec::new())
            }
            _ => return Err(error!(Invalid, "there is no type {base} of class {class}").at(place)),
        };
        Ok(Member {
            name: self.name(name)?,
            semantic: self.name(semantic)?,
            offset: 0,
            ty: self.areas.admit(Type { elements, ..kind.into() })?,
        })
    }

    fn variable(&mut self, ty: u32, offset: u32) -> Result<Variable> {
        let Member { name, semantic, ty, .. } = self.member(&mut self.areas.data.at(ty), 0)?;
        let mut data = self.areas.data.at(offset);
        // An object that has no content yet, or none at all, is empty.
        let mut object = |this: &mut Self| {
            let content = this.objects.get(&data.word()?).copied().unwrap_or_default();
            this.spend(content.len())?;
            Ok(content)
        };
        let value = match ty.object() {
            None => Value::Numbers(self.areas.numbers(offset, ty.words())?),
            Some(Object::String) => Value::Strings(
                self.repeat(ty.count(), |this| Ok(until_zero(object(this)?).into()))?,
            ),
            Some(kind) if kind.is_shader() => Value::Shaders(self.repeat(ty.count(), |this| {
                Ok(Shader { code: object(this)?.into(), ..Shader::default() })
            })?),
            Some(kind) if kind.is_sampler() => Value::Blocks(self.repeat(ty.count(), |this| {
                let count = data.word()?;
                this.repeat(count, |this| this.assignment(data.words()?))
            })?),
            Some(_) => Value::None,
        };
        Ok(Variable { name, semantic, ty, value, ..Variable::default() })
    }

    fn assignment(&mut self, [state, index, ty, value]: [u32; 4]) -> Result<Assignment> {
        let ty = self.member(&mut self.areas.data.at(ty), 0)?.ty;
        let numbers = match ty.kind {
            Kind::Numeric(Numeric { scalar, .. }) => {
                let words = self.areas.numbers(value, ty.words())?;
                words.into_iter().map(|bits| (scalar, bits)).collect()
            }
            // An object is `NULL`, unless a value at the end of the file takes its place.
            _ => vec![(Scalar::Int, 0)],
        };
        Ok(Assignment { state, index, ty, source: Source::Numbers(numbers) })
    }

    fn state_value(&mut self, effect: &mut Effect) -> Result<()> {
        let [technique, owner, element, position, kind] = self.areas.next()?;
        let content = self.content()?;
        let states = states_of(effect, technique, owner, element);
        let Some(assignment) = states.and_then(|states| states.get_mut(position as usize)) else {
            bail!(Invalid, "a value belongs to a state that the effect lacks")
        };
        assignment.source = match kind {
            codes::CODE if State::shader_set_by(Version::V2_0, assignment).is_some() => {
                Source::Shader(Shader { code: content.into(), ..Shader::default() })
            }
            codes::CODE => Source::Computed(content.into()),
            codes::VARIABLE => Source::Variable(name(content)),
            codes::COMPUTED_ELEMENT => {
                let mut selector =
                    Reader::new(content, self.areas.records.offset() - content.len());
                let size = selector.word()?;
                let array = selector.bytes(size as usize)?;
                Source::ComputedElement(name(array), selector.rest().into())
            }
            _ => bail!(Invalid, "a state's value is of the unknown kind {kind}"),
        };
        Ok(())
    }
}
