//! `fx_2_0`. Strings and shaders are objects with numbers, whose content follows the techniques;
//! after it comes every state's value that is not a literal.

use super::{Areas, check_depth, name, until_zero};
use crate::states::{State, Takes};
use crate::{
    Assignment, Effect, Group, Kind, Member, Numeric, Object, Pass, Scalar, Shader, Shape, Source,
    Technique, Type, Value, Variable, Version,
};
use dxshift_container::Reader;
use dxshift_interface::{Name, Result, bail, ensure, error};
use foldhash::HashMap;

struct Early<'a, 'b> {
    areas: &'b mut Areas<'a>,
    objects: HashMap<u32, &'a [u8]>,
}

pub(super) fn read(areas: &mut Areas) -> Result<Effect> {
    let [size] = areas.next()?;
    areas.take_data(size)?;
    let (start, mut early) = (areas.records, Early { areas, objects: HashMap::default() });
    // The first reading only finds where the objects are.
    early.declarations()?;
    let [objects, values] = early.areas.next()?;
    for _ in 0..objects {
        let ([id], content) = (early.areas.next()?, early.content()?);
        early.objects.insert(id, content);
    }
    let end = std::mem::replace(&mut early.areas.records, start);
    let mut effect = early.declarations()?;
    early.areas.records = end;
    (0..values).try_for_each(|_| early.state_value(&mut effect))?;
    Ok(effect)
}

impl<'a> Early<'a, '_> {
    fn repeat<T>(
        &mut self,
        count: u32,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| self.areas.spend(super::ITEM_BYTES).and_then(|()| read(self))).collect()
    }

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
                is_shared: flags & 1 != 0,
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
        let (name, annotations) = (self.name(name)?, self.annotations(annotations)?);
        Ok(Pass {
            name,
            annotations,
            states: self.repeat(states, |this| {
                this.areas.next().and_then(|record| this.assignment(record))
            })?,
        })
    }

    fn annotations(&mut self, count: u32) -> Result<Vec<Variable>> {
        self.repeat(count, |this| {
            this.areas.next().and_then(|[ty, value]| this.variable(ty, value))
        })
    }

    fn member(&mut self, record: &mut Reader, depth: usize) -> Result<Member> {
        check_depth(depth)?;
        let (place, [base, class, name, semantic, elements]) = (record.offset(), record.words()?);
        let scalar = [Scalar::Bool, Scalar::Int, Scalar::Float].get(base.wrapping_sub(1) as usize);
        let kind = match (class, scalar, Object::EARLY.get(base.wrapping_sub(4) as usize)) {
            (0..=3, Some(&scalar), _) => {
                let (shape, [first, second]) = (Shape::ALL[class as usize], record.words()?);
                let (rows, columns) =
                    if shape == Shape::Vector { (second, first) } else { (first, second) };
                // A state's list of numbers is one column, however long.
                let most = if columns == 1 && class >= 2 {
                    dxshift_interface::limits::COMPONENTS
                } else {
                    4
                };
                ensure!(
                    rows <= most && columns <= 4,
                    Invalid,
                    "a type has {rows} rows of {columns} numbers"
                );
                Kind::Numeric(Numeric { scalar, shape, rows, columns })
            }
            (4, _, Some(&object)) => Kind::Object(object),
            (5, ..) => {
                let count = record.word()?;
                Kind::Struct(
                    self.repeat(count, |this| this.member(record, depth + 1))?,
                    None,
                    Vec::new(),
                )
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
        let (Member { name, semantic, ty, .. }, mut data) =
            (self.member(&mut self.areas.data.at(ty), 0)?, self.areas.data.at(offset));
        let mut object = |this: &mut Self| {
            let content = this.objects.get(&data.word()?).copied().unwrap_or_default();
            this.areas.spend(content.len()).map(|()| content)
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
            Kind::Numeric(Numeric { scalar, .. }) => self
                .areas
                .numbers(value, ty.words())?
                .into_iter()
                .map(|bits| (scalar, bits))
                .collect(),
            _ => vec![(Scalar::Int, 0)],
        };
        Ok(Assignment { state, index, ty, source: Source::Numbers(numbers) })
    }

    fn state_value(&mut self, effect: &mut Effect) -> Result<()> {
        let ([technique, owner, element, position, kind], content) =
            (self.areas.next()?.map(|word| word as usize), self.content()?);
        let states = match effect.groups[0].techniques.get_mut(technique) {
            Some(technique) => technique.passes.get_mut(owner).map(|pass| &mut pass.states),
            None => {
                match effect.variables.get_mut(owner).filter(|_| technique as u32 == u32::MAX) {
                    Some(Variable { value: Value::Blocks(blocks), .. }) => {
                        blocks.get_mut(if element as u32 == u32::MAX { 0 } else { element })
                    }
                    _ => None,
                }
            }
        };
        let Some(assignment) = states.and_then(|states| states.get_mut(position)) else {
            bail!(Invalid, "a value belongs to a state that the effect lacks")
        };
        let takes =
            State::all(Version::V2_0).get(assignment.state as usize).map(|state| state.takes);
        assignment.source = match kind {
            0 if matches!(takes, Some(Takes::Object(object)) if object.is_shader()) => {
                Source::Shader(Shader { code: content.into(), ..Shader::default() })
            }
            0 => Source::Computed(content.into()),
            1 => Source::Variable(name(content)),
            2 => {
                let mut selector =
                    Reader::new(content, self.areas.records.offset() - content.len());
                let array = selector.word().and_then(|size| selector.bytes(size as usize))?;
                Source::ComputedElement(name(array), selector.rest().into())
            }
            _ => bail!(Invalid, "a state's value is of the unknown kind {kind}"),
        };
        Ok(())
    }
}
