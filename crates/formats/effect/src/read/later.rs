//! `fx_4_0`, `fx_4_1` and `fx_5_0`.

use super::{Areas, Reading, check_depth, until_zero};
use crate::codes::{NONE, later as codes};
use crate::{
    Assignment, Buffer, Effect, Group, Instance, Kind, Member, Object, Pass, Scalar, Shader,
    Source, Technique, Type, Value, Variable, Version,
};
use dxshift_container::Reader;
use dxshift_interface::{Name, Result, bail, ensure, error};

/// The words of the header after the version, without those that only `fx_5_0` has.
const HEADER_WORDS: usize = 18;

fn stated(number: u32) -> Option<u32> {
    (number != NONE).then_some(number)
}

pub(super) fn read(areas: &mut Areas, version: Version) -> Result<Effect> {
    // The other counts only help the runtime to allocate.
    let [buffers, _, objects, shared_buffers, _, shared_objects, techniques, size, ..] =
        areas.next::<HEADER_WORDS>()?;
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
            Ok(Group {
                name: this.name(name)?,
                annotations: this.annotations(version)?,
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
        self.spend(text.len())?;
        Ok(text.into())
    }

    fn name(&mut self, offset: u32) -> Result<Name> {
        self.string(offset).map(|text| super::name(&text))
    }

    /// The members, the base and the interfaces of a struct or class.
    fn structure(
        &mut self,
        version: Version,
        record: &mut Reader,
        count: u32,
        depth: usize,
    ) -> Result<Kind> {
        let inner = |this: &mut Self, offset| this.ty(version, offset, depth + 1).map(|(ty, _)| ty);
        let members = self.repeat(count, |this| {
            let [name, semantic, offset, ty] = record.words()?;
            Ok(Member {
                name: this.name(name)?,
                semantic: this.name(semantic)?,
                offset,
                ty: inner(this, ty)?,
            })
        })?;
        let [base, count] = if version == Version::V5_0 { record.words()? } else { [0; 2] };
        let base = self.optional(base, inner)?.map(Box::new);
        let interfaces = self.repeat(count, |this| inner(this, record.word()?))?;
        Ok(Kind::Struct(members, base, interfaces))
    }

    /// The item at an offset, unless that is 0.
    fn optional<T>(
        &mut self,
        offset: u32,
        read: impl FnOnce(&mut Self, u32) -> Result<T>,
    ) -> Result<Option<T>> {
        if offset == 0 {
            return Ok(None);
        }
        self.spend(super::ITEM_BYTES)?;
        read(self, offset).map(Some)
    }

    /// A type, and the code of its object, which tells how its value is stored.
    fn ty(&mut self, version: Version, offset: u32, depth: usize) -> Result<(Type, u32)> {
        check_depth(depth)?;
        let mut record = self.data.at(offset);
        let place = record.offset();
        let [name, class, elements, size, stride, _packed_size] = record.words()?;
        let code = if class == codes::INTERFACE_CLASS { 0 } else { record.word()? };
        let kind = match class {
            codes::NUMERIC_CLASS => codes::numeric(code).map(Kind::Numeric),
            codes::OBJECT_CLASS => Object::of_later_code(code).map(Kind::Object),
            codes::STRUCT_CLASS => Some(self.structure(version, &mut record, code, depth)?),
            codes::INTERFACE_CLASS => Some(Kind::Interface),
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
        let strings = self.repeat(ty.count(), |this| {
            let [offset] = this.next()?;
            this.string(offset)
        })?;
        Ok(Value::Strings(strings))
    }

    fn annotations(&mut self, version: Version) -> Result<Vec<Variable>> {
        let [count] = self.next()?;
        self.repeat(count, |this| {
            let [name, ty] = this.next()?;
            let name = this.name(name)?;
            let (ty, _) = this.ty(version, ty, 0)?;
            let value = match ty.object() {
                Some(Object::String) => this.strings(&ty)?,
                Some(_) => bail!(Invalid, "the annotation {name:?} is an object"),
                None => {
                    let [offset] = this.next()?;
                    this.default_value(offset, &ty)?
                }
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
        let name = self.name(name)?;
        let annotations = self.own_annotations(version, is_shared)?;
        let variables = self.repeat(count, |this| {
            let [name, ty, semantic, offset, value, flags] = this.next()?;
            let name = this.name(name)?;
            let semantic = this.name(semantic)?;
            let (ty, _) = this.ty(version, ty, 0)?;
            let value = this.default_value(value, &ty)?;
            let annotations = this.own_annotations(version, is_shared)?;
            Ok(Variable {
                name,
                semantic,
                ty,
                offset,
                is_placed: flags & codes::PLACED != 0,
                register: None,
                is_shared,
                annotations,
                value,
            })
        })?;
        Ok(Buffer {
            name,
            size,
            is_texture: flags & codes::TEXTURE_BUFFER != 0,
            is_single: flags & codes::SINGLE_BUFFER != 0,
            is_shared,
            register: stated(register),
            annotations,
            variables,
        })
    }

    /// The states of one state object.
    fn block(&mut self) -> Result<Vec<Assignment>> {
        let [count] = self.next()?;
        self.repeat(count, Self::assignment)
    }

    /// The next shader of a variable. The code of its type tells how long its record is.
    fn next_shader(&mut self, type_code: u32) -> Result<Shader> {
        match type_code {
            Object::STREAMING_SHADER => {
                let record = self.next()?;
                self.shader(record)
            }
            Object::FIRST_EXTENDED.. => {
                let record = self.next()?;
                self.extended_shader(record)
            }
            _ => {
                let [code] = self.next()?;
                self.shader([code, 0])
            }
        }
    }

    fn object(&mut self, version: Version, is_shared: bool) -> Result<Variable> {
        let [name, ty, semantic, register] = self.next()?;
        let name = self.name(name)?;
        let semantic = self.name(semantic)?;
        let (ty, code) = self.ty(version, ty, 0)?;
        let Some(object) = ty.object() else {
            bail!(Invalid, "{name:?} is among the objects, but its type is not")
        };
        let value = match object {
            _ if is_shared => Value::None,
            Object::String => self.strings(&ty)?,
            _ if object.is_block() => Value::Blocks(self.repeat(ty.count(), Self::block)?),
            _ if object.is_shader() => {
                Value::Shaders(self.repeat(ty.count(), |this| this.next_shader(code))?)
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
        let name = self.name(name)?;
        let (ty, _) = self.ty(version, ty, 0)?;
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
            let [name, index] = data.words()?;
            Ok((this.name(name)?, stated(index)))
        })
    }

    fn shader(&mut self, [code, stream]: [u32; 2]) -> Result<Shader> {
        let streams = self.optional(stream, Self::name)?.into_iter().collect();
        Ok(Shader { code: self.sized(code)?.into(), streams, ..Shader::default() })
    }

    fn extended_shader(&mut self, record: [u32; codes::EXTENDED_SHADER_WORDS]) -> Result<Shader> {
        let [code, streams @ .., count, rasterized_stream, bindings, offset] = record;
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
        let name = self.name(name)?;
        let annotations = self.annotations(version)?;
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
            codes::NUMBERS => {
                let count = data.word()?;
                Source::Numbers(self.repeat(count, |_| {
                    let [code, bits] = data.words()?;
                    let Some(scalar) = Scalar::from_code(code) else {
                        bail!(Invalid, "a number has the unknown type {code}")
                    };
                    Ok((scalar, bits))
                })?)
            }
            codes::VARIABLE => Source::Variable(self.name(offset)?),
            codes::ELEMENT => Source::Element(self.name(data.word()?)?, data.word()?),
            codes::ELEMENT_AT => {
                Source::ElementAt(self.name(data.word()?)?, self.name(data.word()?)?)
            }
            codes::COMPUTED_ELEMENT => {
                Source::ComputedElement(self.name(data.word()?)?, self.sized(data.word()?)?.into())
            }
            codes::COMPUTED => Source::Computed(self.sized(offset)?.into()),
            codes::SHADER => Source::Shader(self.shader(data.words()?)?),
            codes::EXTENDED_SHADER => Source::Shader(self.extended_shader(data.words()?)?),
            _ => bail!(Invalid, "a state's value is of the unknown kind {kind}"),
        };
        Ok(Assignment { state, index, ty: Type::default(), source })
    }
}
