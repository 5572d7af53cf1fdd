//! `fx_4_0`, `fx_4_1` and `fx_5_0`.

use super::{Areas, check_depth, until_zero};
use crate::{
    Assignment, Buffer, Effect, Group, Instance, Kind, Member, Numeric, Object, Pass, Scalar,
    Shader, Shape, Source, Technique, Type, Value, Variable, Version,
};
use dxshift_interface::{Name, Result, bail, ensure, error};

fn stated(number: u32) -> Option<u32> {
    (number != u32::MAX).then_some(number)
}

pub(super) fn read(areas: &mut Areas, version: Version) -> Result<Effect> {
    let [buffers, _, objects, shared_buffers, _, shared_objects, techniques, size, ..] =
        areas.next::<18>()?;
    let [groups, _, interfaces, ..] = if version == Version::V5_0 { areas.next()? } else { [0; 5] };
    areas.take_data(size)?;
    let mut effect = Effect { version, ..Effect::default() };
    for (is_shared, buffers, objects) in
        [(false, buffers, objects), (true, shared_buffers, shared_objects)]
    {
        effect.buffers.extend(areas.repeat(buffers, |this| this.buffer(version, is_shared))?);
        effect.variables.extend(areas.repeat(objects, |this| this.object(version, is_shared))?);
    }
    effect.variables.extend(areas.repeat(interfaces, |this| this.interface(version))?);
    effect.groups = match version {
        Version::V5_0 => areas.repeat(groups, |this| {
            let [name, count] = this.next()?;
            let (name, annotations) = (this.name(name)?, this.annotations(version)?);
            Ok(Group {
                name,
                annotations,
                techniques: this.repeat(count, |this| this.technique(version))?,
            })
        })?,
        _ => vec![Group {
            techniques: areas.repeat(techniques, |this| this.technique(version))?,
            ..Group::default()
        }],
    };
    Ok(effect)
}

impl Areas<'_> {
    fn string(&mut self, offset: u32) -> Result<Vec<u8>> {
        let rest = self.data.at(offset).rest();
        let text = until_zero(rest);
        if text.len() == rest.len() {
            return Err(error!(Invalid, "a string runs past the end of the effect's data")
                .at(self.data.at(offset).offset()));
        }
        self.spend(text.len()).map(|()| text.into())
    }

    fn name(&mut self, offset: u32) -> Result<Name> {
        self.string(offset).map(|text| super::name(&text))
    }

    /// A type, and the code of its object, which tells how its value is stored.
    fn ty(&mut self, version: Version, offset: u32, depth: usize) -> Result<(Type, u32)> {
        check_depth(depth)?;
        let mut record = self.data.at(offset);
        let (place, [name, class, elements, size, stride, _packed_size]) =
            (record.offset(), record.words()?);
        let code = if class == 4 { 0 } else { record.word()? };
        let inner = |this: &mut Self, offset| this.ty(version, offset, depth + 1).map(|(ty, _)| ty);
        let kind = match class {
            1 => Shape::from_code(code & 7).zip(Scalar::from_code(code >> 3 & 31)).map(
                |(shape, scalar)| {
                    let shape = if shape == Shape::RowMajor && code >> 14 & 1 != 0 {
                        Shape::ColumnMajor
                    } else {
                        shape
                    };
                    Kind::Numeric(Numeric {
                        scalar,
                        shape,
                        rows: code >> 8 & 7,
                        columns: code >> 11 & 7,
                    })
                },
            ),
            2 if code == Object::STREAMING_SHADER => Some(Kind::Object(Object::GeometryShader)),
            2 => {
                let extended = Object::EXTENDED
                    .get(code.wrapping_sub(Object::FIRST_EXTENDED) as usize)
                    .copied();
                extended
                    .or(Object::from_code(code).filter(|object| *object < Object::Sampler1D))
                    .map(Kind::Object)
            }
            3 => {
                let members = self.repeat(code, |this| {
                    let [name, semantic, offset, ty] = record.words()?;
                    Ok(Member {
                        name: this.name(name)?,
                        semantic: this.name(semantic)?,
                        offset,
                        ty: inner(this, ty)?,
                    })
                })?;
                let [base, count] = if version == Version::V5_0 { record.words()? } else { [0; 2] };
                let base =
                    self.repeat((base != 0).into(), |this| inner(this, base))?.pop().map(Box::new);
                Some(Kind::Struct(
                    members,
                    base,
                    self.repeat(count, |this| inner(this, record.word()?))?,
                ))
            }
            4 => Some(Kind::Interface),
            _ => None,
        };
        let kind = kind.ok_or_else(|| {
            error!(Invalid, "there is no type {code:#x} of class {class}").at(place)
        })?;
        let name = self.name(name)?;
        Ok((self.admit(Type { name, kind, elements, size, stride })?, code))
    }

    fn default_value(&mut self, offset: u32, ty: &Type) -> Result<Value> {
        if offset == 0 {
            Ok(Value::None)
        } else {
            self.numbers(offset, ty.words()).map(Value::Numbers)
        }
    }

    fn strings(&mut self, ty: &Type) -> Result<Value> {
        self.repeat(ty.count(), |this| this.next().and_then(|[offset]| this.string(offset)))
            .map(Value::Strings)
    }

    fn annotations(&mut self, version: Version) -> Result<Vec<Variable>> {
        let [count] = self.next()?;
        self.repeat(count, |this| {
            let [name, ty] = this.next()?;
            let (name, (ty, _)) = (this.name(name)?, this.ty(version, ty, 0)?);
            let value = match ty.object() {
                Some(Object::String) => this.strings(&ty)?,
                Some(_) => bail!(Invalid, "the annotation {name:?} is an object"),
                None => this.next().and_then(|[offset]| this.default_value(offset, &ty))?,
            };
            Ok(Variable { name, ty, value, ..Variable::default() })
        })
    }

    /// What lives in a pool has its annotations and values there.
    fn own_annotations(&mut self, version: Version, is_shared: bool) -> Result<Vec<Variable>> {
        if is_shared { Ok(Vec::new()) } else { self.annotations(version) }
    }

    fn buffer(&mut self, version: Version, is_shared: bool) -> Result<Buffer> {
        let [name, size, flags, count, register] = self.next()?;
        let (name, annotations) = (self.name(name)?, self.own_annotations(version, is_shared)?);
        let variables = self.repeat(count, |this| {
            let [name, ty, semantic, offset, value, flags] = this.next()?;
            let (name, semantic, (ty, _)) =
                (this.name(name)?, this.name(semantic)?, this.ty(version, ty, 0)?);
            let (value, annotations) =
                (this.default_value(value, &ty)?, this.own_annotations(version, is_shared)?);
            Ok(Variable {
                name,
                semantic,
                ty,
                offset,
                is_placed: flags & 4 != 0,
                register: None,
                is_shared,
                annotations,
                value,
            })
        })?;
        let (is_texture, is_single) = (flags & 1 != 0, flags & 2 != 0);
        Ok(Buffer {
            name,
            size,
            is_texture,
            is_single,
            is_shared,
            register: stated(register),
            annotations,
            variables,
        })
    }

    fn object(&mut self, version: Version, is_shared: bool) -> Result<Variable> {
        let [name, ty, semantic, register] = self.next()?;
        let (name, semantic, (ty, code)) =
            (self.name(name)?, self.name(semantic)?, self.ty(version, ty, 0)?);
        ensure!(
            ty.object().is_some(),
            Invalid,
            "{name:?} is among the objects, but its type is not"
        );
        let value = match ty.object().filter(|_| !is_shared) {
            Some(Object::String) => self.strings(&ty)?,
            Some(object) if object.is_block() => {
                Value::Blocks(self.repeat(ty.count(), |this| {
                    this.next().and_then(|[count]| this.repeat(count, Self::assignment))
                })?)
            }
            Some(object) if object.is_shader() => {
                Value::Shaders(self.repeat(ty.count(), |this| match code {
                    Object::STREAMING_SHADER => this.next().and_then(|record| this.shader(record)),
                    Object::FIRST_EXTENDED.. => {
                        this.next().and_then(|record| this.extended_shader(record))
                    }
                    _ => this.next().and_then(|[code]| this.shader([code, 0])),
                })?)
            }
            _ => Value::None,
        };
        let annotations = self.own_annotations(version, is_shared)?;
        Ok(Variable {
            name,
            semantic,
            ty,
            register: stated(register),
            is_shared,
            annotations,
            value,
            ..Variable::default()
        })
    }

    fn interface(&mut self, version: Version) -> Result<Variable> {
        let [name, ty, value, _flags] = self.next()?;
        let (name, (ty, _)) = (self.name(name)?, self.ty(version, ty, 0)?);
        ensure!(
            ty.kind == Kind::Interface,
            Invalid,
            "{name:?} is among the interfaces, but its type is not"
        );
        let value = if value == 0 {
            Value::None
        } else {
            Value::Instances(self.instances(value, ty.count())?)
        };
        Ok(Variable {
            name,
            ty,
            value,
            annotations: self.annotations(version)?,
            ..Variable::default()
        })
    }

    fn instances(&mut self, offset: u32, count: u32) -> Result<Vec<Instance>> {
        let mut data = self.data.at(offset);
        self.repeat(count, |this| {
            data.words().and_then(|[name, index]| Ok((this.name(name)?, stated(index))))
        })
    }

    fn shader(&mut self, [code, stream]: [u32; 2]) -> Result<Shader> {
        let streams = self.repeat((stream != 0).into(), |this| this.name(stream))?;
        Ok(Shader { code: self.sized(code)?.into(), streams, ..Shader::default() })
    }

    fn extended_shader(
        &mut self,
        [code, streams @ .., count, rasterized_stream, bindings, offset]: [u32; 9],
    ) -> Result<Shader> {
        let streams = streams
            .into_iter()
            .take(count as usize)
            .map(|stream| self.name(stream))
            .collect::<Result<_>>()?;
        Ok(Shader {
            code: self.sized(code)?.into(),
            streams,
            rasterized_stream,
            bindings: self.instances(offset, bindings)?,
        })
    }

    fn technique(&mut self, version: Version) -> Result<Technique> {
        let [name, count] = self.next()?;
        let (name, annotations) = (self.name(name)?, self.annotations(version)?);
        let passes = self.repeat(count, |this| {
            let [name, count] = this.next()?;
            Ok(Pass {
                name: this.name(name)?,
                annotations: this.annotations(version)?,
                states: this.repeat(count, Self::assignment)?,
            })
        })?;
        Ok(Technique { name, annotations, passes })
    }

    fn assignment(&mut self) -> Result<Assignment> {
        let [state, index, kind, offset] = self.next()?;
        let mut data = self.data.at(offset);
        let source = match kind {
            1 => {
                let count = data.word()?;
                Source::Numbers(self.repeat(count, |_| {
                    let [code, bits] = data.words()?;
                    Ok((
                        Scalar::from_code(code).ok_or_else(|| {
                            error!(Invalid, "a number has the unknown type {code}")
                        })?,
                        bits,
                    ))
                })?)
            }
            2 => Source::Variable(self.name(offset)?),
            3 => Source::Element(self.name(data.word()?)?, data.word()?),
            4 => Source::ElementAt(self.name(data.word()?)?, self.name(data.word()?)?),
            5 => {
                Source::ComputedElement(self.name(data.word()?)?, self.sized(data.word()?)?.into())
            }
            6 => Source::Computed(self.sized(offset)?.into()),
            7 => Source::Shader(self.shader(data.words()?)?),
            8 => Source::Shader(self.extended_shader(data.words()?)?),
            _ => bail!(Invalid, "a state's value is of the unknown kind {kind}"),
        };
        Ok(Assignment { state, index, ty: Type::default(), source })
    }
}
