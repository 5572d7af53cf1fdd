//! Sampling, texel loads and stores, and queries.

use super::resources::Declared;
use super::values::scalar_of;
use super::{Emit, Expr};
use dxshift_interface::{ResourceKind, Result, Stage, bail};
use dxshift_ir::{Combine, Inst, Op, Scalar, TextureOperands, Type, Value, padded};
use naga::{
    AtomicFunction, BinaryOperator as Binary, Expression, ImageQuery, Literal, MathFunction,
    RelationalFunction, SampleLevel, ScalarKind, Statement, SwizzleComponent,
};

/// The place of one texel.
struct Texel {
    coordinate: Expr,
    array_index: Option<Expr>,
    /// The level or sample.
    level: Option<Expr>,
    exists: Expr,
}

impl Emit<'_> {
    /// The first lanes of a value as a position in a texture. A 1D texture gets a second lane with
    /// `filler`.
    fn position(&mut self, value: Value, kind: ResourceKind, filler: u64) -> Expr {
        let (ty, whole) = (self.function[value].ty, self.value(value));
        let position = self.swizzle(whole, ty.lanes(), 0..kind.dimensions());
        if kind.dimensions() > 1 {
            return position;
        }
        let lanes = vec![position, self.constant(ty.lane(), filler)];
        self.construct(ty.scalar().times(2), lanes)
    }

    fn layer(&mut self, coordinate: Value, kind: ResourceKind) -> Option<Expr> {
        kind.is_array().then(|| {
            let whole = self.value(coordinate);
            self.member(whole, kind.dimensions())
        })
    }

    fn constant_offset(&mut self, offset: Value, kind: ResourceKind) -> Result<Expr> {
        let lanes = kind.dimensions().max(2);
        let mut components = Vec::with_capacity(lanes);
        for lane in 0..lanes {
            let bits = if lane < kind.dimensions() {
                self.function.lane_bits(offset, lane)
            } else {
                Some(0)
            };
            let Some(number) =
                bits.map(|bits| bits as i32).filter(|number| (-8..8).contains(number))
            else {
                bail!(
                    Unsupported,
                    "{} has no texel offsets that are computed or beyond -8..7",
                    self.job.dialect.name()
                )
            };
            components.push(self.add_given(Expression::Literal(Literal::I32(number))));
        }
        let ty = self.vector_type(naga::Scalar::I32, lanes);
        Ok(self.add(Expression::Compose { ty, components }))
    }

    fn sample_level(
        &mut self,
        op: Op,
        access: &TextureOperands,
        is_depth: bool,
    ) -> Result<SampleLevel> {
        let kind = self.resource(access.texture).kind;
        let is_zero = !access.level.is_some() || self.function.splat_bits(access.level) == Some(0);
        self.need(
            op != Op::Sample || self.module.interface.stage == Stage::Pixel,
            "derivatives outside pixel shaders",
        )?;
        self.need(
            !is_depth || is_zero && op != Op::SampleGradient,
            "bias, level or gradients for depth textures",
        )?;
        Ok(match op {
            Op::Sample if is_zero => SampleLevel::Auto,
            Op::Sample => SampleLevel::Bias(self.value(access.level)),
            Op::SampleGradient => {
                let [x, y] = access.gradients().map(|gradient| self.position(gradient, kind, 0));
                SampleLevel::Gradient { x, y }
            }
            _ if is_zero => SampleLevel::Zero,
            _ => SampleLevel::Exact(self.value(access.level)),
        })
    }

    pub(super) fn sample(&mut self, inst: &Inst) -> Result<Expr> {
        let access = TextureOperands::from_list(self.function.operands(inst));
        let (texture, sampler) =
            (self.declared(access.texture, false)?, self.declared(access.sampler, false)?);
        let (kind, gathers) = (self.resource(access.texture).kind, inst.op == Op::Gather);
        self.need(!access.clamp.is_some(), "clamp on the level of detail")?;
        self.need(
            gathers || texture.scalar.kind == ScalarKind::Float,
            "sampling of integer textures",
        )?;
        self.need(
            !(gathers && texture.is_depth && inst.imm != 0),
            "gather of a depth texture's other channels",
        )?;
        // Direct3D rounds the layer. All clamp it to the last one.
        let array_index = self.layer(access.coordinate, kind).map(|layer| {
            let (layer, zero) =
                (self.math(MathFunction::Round, &[layer]), self.constant(Type::F32, 0));
            let layer = self.math(MathFunction::Max, &[layer, zero]);
            self.convert(layer, naga::Scalar::U32)
        });
        let expression = Expression::ImageSample {
            image: texture.global,
            sampler: sampler.global,
            gather: gathers.then_some(SwizzleComponent::XYZW[inst.imm as usize & 3]),
            coordinate: self.position(access.coordinate, kind, 0.5_f32.to_bits().into()),
            array_index,
            offset: access
                .offset
                .some()
                .map(|offset| self.constant_offset(offset, kind))
                .transpose()?,
            level: self.sample_level(inst.op, &access, texture.is_depth)?,
            depth_ref: self.optional(access.reference),
            clamp_to_edge: false,
        };
        let texel = self.add(expression);
        let is_bare_depth = texture.is_depth && !gathers && !access.reference.is_some();
        let texel = if is_bare_depth { self.widen_depth(texel) } else { texel };
        Ok(self.texel_as(texel, texture.scalar, inst.ty))
    }

    fn widen_depth(&mut self, depth: Expr) -> Expr {
        let (zero, one) =
            (self.constant(Type::F32, 0), self.constant(Type::F32, 1_f32.to_bits().into()));
        self.construct(Scalar::F32.times(4), vec![depth, zero, zero, one])
    }

    /// Texels have 32 bits and a sign, where the IR may have fewer bits and has no sign.
    fn texel_as(&mut self, texel: Expr, held: naga::Scalar, ty: Type) -> Expr {
        let texel = self.retype(texel, held, scalar_of(ty.scalar()), ty.lanes());
        self.narrow(texel, ty)
    }

    fn query(&mut self, texture: &Declared, query: ImageQuery) -> Expr {
        self.add(Expression::ImageQuery { image: texture.global, query })
    }

    /// Direct3D ignores what is outside a texture, where the others may pick some other texel.
    fn texel(&mut self, texture: &Declared, access: &TextureOperands) -> Texel {
        let kind = self.resource(access.texture).kind;
        let mut coordinate = self.position(access.coordinate, kind, 0);
        if access.offset.is_some() {
            let offset = self.position(access.offset, kind, 0);
            coordinate = self.binary(Binary::Add, coordinate, offset);
        }
        let (array_index, has_levels) =
            (self.layer(access.coordinate, kind), kind.has_levels() && texture.format.is_none());
        let level = self
            .optional(access.level)
            .or_else(|| (has_levels || kind.is_multisampled()).then(|| self.uint(0)));
        let size = self.query(texture, ImageQuery::Size { level: level.filter(|_| has_levels) });
        let argument = self.binary(Binary::Less, coordinate, size);
        let mut exists =
            self.add(Expression::Relational { fun: RelationalFunction::All, argument });
        let may_be_high =
            access.level.is_some() && self.function.splat_bits(access.level) != Some(0);
        let levels = if has_levels { ImageQuery::NumLevels } else { ImageQuery::NumSamples };
        for (index, count) in
            [(array_index, ImageQuery::NumLayers), (level.filter(|_| may_be_high), levels)]
        {
            if let Some(index) = index {
                let count = self.query(texture, count);
                let is_below = self.binary(Binary::Less, index, count);
                exists = self.binary(Binary::And, exists, is_below);
            }
        }
        Texel { coordinate, array_index, level, exists }
    }

    pub(super) fn read_texels(&mut self, inst: &Inst) -> Result<Expr> {
        let operands = self.function.operands(inst);
        let [handle, first, value, comparand] = padded(operands);
        let (texture, kind) = (self.declared(handle, false)?, self.resource(handle).kind);
        let is_buffer = kind == ResourceKind::TypedBuffer;
        Ok(match inst.op {
            Op::TextureLevels => self.query(&texture, ImageQuery::NumLevels),
            Op::TextureSamples => self.query(&texture, ImageQuery::NumSamples),
            Op::TextureSize if is_buffer => self.typed_length(&texture)?,
            Op::TextureSize => {
                let level =
                    self.optional(first).filter(|_| kind.has_levels() && texture.format.is_none());
                let size = self.query(&texture, ImageQuery::Size { level });
                let mut parts =
                    vec![if kind.dimensions() == 1 { self.member(size, 0) } else { size }];
                parts.extend(kind.is_array().then(|| self.query(&texture, ImageQuery::NumLayers)));
                self.construct(inst.ty, parts)
            }
            Op::AtomicTexel if is_buffer => {
                let (pointers, exists) = self.typed_element(&texture, first)?;
                self.atomic(inst, Some(exists), pointers[0], [value, comparand])?
            }
            Op::AtomicTexel => self.texture_atomic(inst, &texture)?,
            _ if is_buffer => self
                .load_typed(&texture, first)
                .map(|texel| self.texel_as(texel, texture.scalar, inst.ty))?,
            _ => {
                let Texel { coordinate, array_index, level, exists } =
                    self.texel(&texture, &TextureOperands::from_list(operands));
                let (sample, level) =
                    if kind.is_multisampled() { (level, None) } else { (None, level) };
                let texel = self.add(Expression::ImageLoad {
                    image: texture.global,
                    coordinate,
                    array_index,
                    sample,
                    level,
                });
                let texel = if texture.is_depth { self.widen_depth(texel) } else { texel };
                let texel = self.texel_as(texel, texture.scalar, inst.ty);
                let outside = self.texel_outside(handle, &texture, inst.ty);
                self.select(exists, texel, outside)
            }
        })
    }

    /// Outside a texture the lanes of its format are 0, and an alpha that the format lacks is 1 as
    /// ever.
    fn texel_outside(&mut self, handle: Value, texture: &Declared, ty: Type) -> Expr {
        let resource = self.resource(handle);
        let format = texture.format.or_else(|| self.stated_format(resource, resource.register));
        let has_alpha = !texture.is_depth && format.is_none_or(|format| format.lanes() == 4);
        if has_alpha || ty.lanes() < 4 {
            return self.constant(ty, 0);
        }
        let one =
            if ty.scalar().is_float() { dxshift_ir::eval::from_float(ty.scalar(), 1.0) } else { 1 };
        let lanes = [0, 0, 0, one].map(|bits| self.constant(ty.lane(), bits));
        self.construct(ty, lanes.into())
    }

    /// naga's texture atomics give no result and do not exchange.
    fn texture_atomic(&mut self, inst: &Inst, texture: &Declared) -> Result<Expr> {
        self.need(!self.is_wgsl(), "atomics on textures")?;
        let fun = match (inst.atomic(), texture.scalar.kind) {
            (Combine::SMin, ScalarKind::Sint) => Some(AtomicFunction::Min),
            (Combine::SMax, ScalarKind::Sint) => Some(AtomicFunction::Max),
            (Combine::UMin | Combine::UMax, ScalarKind::Sint) | (Combine::Exchange, _) => None,
            (combine, _) => super::atomics::function_of(combine),
        };
        let Some(fun) = fun.filter(|_| !self.is_used(inst)) else {
            bail!(
                Unsupported,
                "{} has no texture atomics that exchange or give a result",
                self.job.dialect.name()
            )
        };
        let access = TextureOperands {
            texture: inst.args[0],
            coordinate: inst.args[1],
            ..Default::default()
        };
        let (Texel { coordinate, array_index, exists, .. }, value) =
            (self.texel(texture, &access), self.value(inst.args[2]));
        let (image, value) =
            (texture.global, self.retype(value, naga::Scalar::U32, texture.scalar, 1));
        self.when(Some(exists), |emit| {
            emit.push(Statement::ImageAtomic { image, coordinate, array_index, fun, value })
        });
        Ok(self.uint(0))
    }

    /// Whether anything takes the result of this texture atomic.
    fn is_used(&mut self, atomic: &Inst) -> bool {
        let function = self.function;
        let used = self.resources.used_atomics.get_or_insert_with(|| {
            let operands = function.insts().iter().flat_map(|inst| function.operands(inst));
            operands
                .filter(|&&operand| function[operand].op == Op::AtomicTexel)
                .map(|&operand| function[operand].origin)
                .collect()
        });
        used.contains(&atomic.origin)
    }

    pub(super) fn store_texel(&mut self, inst: &Inst) -> Result<()> {
        let [handle, coordinate, operand, _] = inst.args;
        let texture = self.declared(handle, false)?;
        let (value, lanes) =
            (self.stored_as(operand, texture.scalar), self.function[operand].ty.lanes());
        let value = self.swizzle(value, lanes, (0..4).map(|lane| lane.min(lanes - 1)));
        if self.resource(handle).kind == ResourceKind::TypedBuffer {
            return self.store_typed(&texture, coordinate, value);
        }
        let access = TextureOperands { texture: handle, coordinate, ..Default::default() };
        let (Texel { coordinate, array_index, exists, .. }, image) =
            (self.texel(&texture, &access), texture.global);
        self.when(Some(exists), |emit| {
            emit.push(Statement::ImageStore { image, coordinate, array_index, value })
        });
        Ok(())
    }
}
