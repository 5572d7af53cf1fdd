//! Textures.

use super::calc::calc;
use super::{Lift, types};
use dxshift_interface::{
    Register, RegisterClass, Resource, ResourceKind, Result, TexelFormat, bail,
};
use dxshift_ir::{Flags, Inst, Op, Scalar, TextureOperands, Type, Value};
use naga::{
    Expression, Handle, ImageClass, ImageDimension, ImageQuery, SampleLevel, Statement, TypeInner,
};

type Operand = Handle<Expression>;

/// A texture, without its register's place.
pub(super) fn resource(
    dimension: ImageDimension,
    is_array: bool,
    class: ImageClass,
) -> Result<Resource> {
    use ResourceKind::*;
    let (scalar, is_multisampled, format) = match class {
        ImageClass::Sampled { kind, multi } => (naga::Scalar { kind, width: 4 }, multi, None),
        ImageClass::Depth { multi } => (naga::Scalar::F32, multi, None),
        ImageClass::Storage { format, .. } => (format.into(), false, Some(format)),
        ImageClass::External => bail!(Unsupported, "external textures cannot be translated"),
    };
    let kind = match (dimension, is_array) {
        (ImageDimension::D1, false) => Texture1D,
        (ImageDimension::D1, true) => Texture1DArray,
        (ImageDimension::D2, false) if is_multisampled => Texture2DMs,
        (ImageDimension::D2, true) if is_multisampled => Texture2DMsArray,
        (ImageDimension::D2, false) => Texture2D,
        (ImageDimension::D2, true) => Texture2DArray,
        (ImageDimension::D3, _) => Texture3D,
        (ImageDimension::Cube, false) => TextureCube,
        (ImageDimension::Cube, true) => TextureCubeArray,
    };
    let class = if format.is_some() {
        RegisterClass::UnorderedAccess
    } else {
        RegisterClass::ShaderResource
    };
    let mut resource = Resource::new(kind, Register::new(class, 0));
    resource.component = types::component(scalar);
    // Both have WebGPU's names.
    resource.format = format.and_then(|format| TexelFormat::from_name(&format!("{format:?}")));
    Ok(resource)
}

impl Lift<'_> {
    /// A position followed by its layer.
    fn coordinate(&mut self, position: Value, layer: Option<Operand>) -> Result<Value> {
        let Some(layer) = layer else { return Ok(position) };
        let layer = if self.b.type_of(position).scalar().is_float() {
            self.float(layer)?
        } else {
            self.index(layer)?
        };
        Ok(self.b.concatenate(&[position, layer]))
    }

    fn texel_coordinate(&mut self, position: Operand, layer: Option<Operand>) -> Result<Value> {
        let position = self.index(position)?;
        self.coordinate(position, layer)
    }

    fn float(&mut self, operand: Operand) -> Result<Value> {
        let converted = self.convert(operand, naga::Scalar::F32)?;
        self.leaf(converted, 0)
    }

    /// A depth texture gives one lane.
    fn texel(&mut self, image: Operand, texel: Value) -> Value {
        let is_depth =
            matches!(self.type_of(image), TypeInner::Image { class: ImageClass::Depth { .. }, .. });
        if is_depth { self.b.extract(texel, 0) } else { texel }
    }

    fn texture_size(&mut self, texture: Value, level: Value) -> Value {
        let resource = self.b.resource(texture);
        let ty = Scalar::I32.times(resource.kind.size_lanes());
        let has_levels = resource.kind.has_levels();
        let level = if has_levels && !resource.is_writable() {
            level.some().unwrap_or_else(|| self.b.uint(0))
        } else {
            Value::NONE
        };
        let inst = self.b.with_operands(Inst::new(Op::TextureSize, ty, []), &[texture, level]);
        self.b.emit(inst)
    }

    pub(super) fn read_image(&mut self, expression: &Expression) -> Result<Value> {
        match *expression {
            Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
                let texture = self.value(image)?;
                let coordinate = self.texel_coordinate(coordinate, array_index)?;
                let level = match sample.or(level) {
                    Some(level) => self.index(level)?,
                    None => Value::NONE,
                };
                let operands = TextureOperands { texture, coordinate, level, ..Default::default() };
                let texel = self.b.texture(Op::Fetch, Flags::empty(), 0, &operands);
                Ok(self.texel(image, texel))
            }
            Expression::ImageQuery { image, query } => self.query(image, query),
            _ => self.sample(expression),
        }
    }

    fn query(&mut self, image: Operand, query: ImageQuery) -> Result<Value> {
        let texture = self.value(image)?;
        let kind = self.b.resource(texture).kind;
        Ok(match query {
            ImageQuery::Size { level } => {
                let level = self.optional(level)?;
                let size = self.texture_size(texture, level);
                // In naga the layers are a query of their own.
                let lanes = if kind.is_array() { kind.size_lanes() - 1 } else { kind.size_lanes() };
                self.b.swizzle(size, 0..lanes)
            }
            ImageQuery::NumLayers => {
                let size = self.texture_size(texture, Value::NONE);
                self.b.extract(size, kind.size_lanes() - 1)
            }
            ImageQuery::NumLevels => {
                self.b.emit(Inst::new(Op::TextureLevels, Type::I32, [texture]))
            }
            ImageQuery::NumSamples => {
                self.b.emit(Inst::new(Op::TextureSamples, Type::I32, [texture]))
            }
        })
    }

    fn sample(&mut self, expression: &Expression) -> Result<Value> {
        let Expression::ImageSample {
            image,
            sampler,
            gather,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            clamp_to_edge,
        } = *expression
        else {
            bail!(Invalid, "the expression does not sample")
        };
        let texture = self.value(image)?;
        let mut position = self.value(coordinate)?;
        if clamp_to_edge {
            let size = self.texture_size(texture, Value::NONE);
            let size = self.b.convert(Op::UintToFloat, Flags::empty(), size, Scalar::F32);
            let margin = calc!(self.b, (FDiv 0.5 size));
            position = calc!(self.b, (FMin (FMax position margin) (FSub 1 margin)));
        }
        let mut operands = TextureOperands {
            texture,
            sampler: self.value(sampler)?,
            coordinate: self.coordinate(position, array_index)?,
            offset: self.optional(offset)?,
            reference: self.optional(depth_ref)?,
            ..Default::default()
        };
        if let Some(channel) = gather {
            return Ok(self.b.texture(Op::Gather, Flags::empty(), channel as u32, &operands));
        }
        let (op, level) = match level {
            SampleLevel::Auto => (Op::Sample, Value::NONE),
            SampleLevel::Bias(bias) => (Op::Sample, self.value(bias)?),
            SampleLevel::Zero => (Op::SampleLevel, self.b.float(Type::F32, 0.0)),
            SampleLevel::Exact(level) => (Op::SampleLevel, self.float(level)?),
            SampleLevel::Gradient { x, y } => {
                operands.set_gradients([self.value(x)?, self.value(y)?]);
                (Op::SampleGradient, Value::NONE)
            }
        };
        operands.level = level;
        let texel = self.b.texture(op, Flags::empty(), 0, &operands);
        Ok(self.texel(image, texel))
    }

    pub(super) fn write_image(&mut self, statement: &Statement) -> Result<()> {
        match *statement {
            Statement::ImageStore { image, coordinate, array_index, value } => {
                let operands = [
                    self.value(image)?,
                    self.texel_coordinate(coordinate, array_index)?,
                    self.value(value)?,
                ];
                self.b.emit(Inst::new(Op::StoreTexel, Type::VOID, operands));
            }
            Statement::ImageAtomic { image, coordinate, array_index, fun, value } => {
                let (combine, value, _) = self.atomic_operands(fun, value)?;
                let operands =
                    [self.value(image)?, self.texel_coordinate(coordinate, array_index)?, value];
                self.b.emit(
                    Inst::new(Op::AtomicTexel, self.b.type_of(value), operands)
                        .with_atomic(combine),
                );
            }
            _ => bail!(Invalid, "the statement does not write a texture"),
        }
        Ok(())
    }
}
