//! Sampling, texel loads and stores, and queries.

use super::resources::Declared;
use super::values::scalar_of;
use super::{Emit, Expr};
use dxshift_interface::{ResourceKind, Result, Stage, bail};
use dxshift_ir::view::{AtomicTexel, StoreTexel, TextureSize};
use dxshift_ir::{Combine, Inst, Op, Scalar, TextureOperands, Type, Value};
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
        let ty = self.function[value].ty;
        let whole = self.value(value);
        let position = self.swizzle(whole, ty.lanes(), 0..kind.dimensions());
        if kind.dimensions() > 1 {
            return position;
        }
        let lanes = vec![position, self.constant(ty.lane(), filler)];
        self.construct(ty.scalar().times(2), lanes)
    }

    fn layer(&mut self, coordinate: Value, kind: ResourceKind) -> Option<Expr> {
        if !kind.is_array() {
            return None;
        }
        let whole = self.value(coordinate);
        Some(self.member(whole, kind.dimensions()))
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
        let access = self.function.as_texture(inst);
        let texture = self.declared(access.texture)?;
        let sampler = self.declared(access.sampler)?;
        let kind = self.resource(access.texture).kind;
        let gathers = inst.op == Op::Gather;
        self.need(!access.clamp.is_some(), "clamp on the level of detail")?;
        self.need(
            gathers || texture.scalar.kind == ScalarKind::Float,
            "sampling of integer textures",
        )?;
        self.need(
            !(gathers && texture.is_depth && inst.channel() != 0),
            "gather of a depth texture's other channels",
        )?;
        // Direct3D rounds the layer. All clamp it to the last one.
        let array_index = self.layer(access.coordinate, kind).map(|layer| {
            let layer = self.math(MathFunction::Round, &[layer]);
            let zero = self.constant(Type::F32, 0);
            let layer = self.math(MathFunction::Max, &[layer, zero]);
            self.convert(layer, naga::Scalar::U32)
        });
        let expression = Expression::ImageSample {
            image: texture.global,
            sampler: sampler.global,
            gather: gathers.then(|| SwizzleComponent::XYZW[inst.channel() as usize & 3]),
            coordinate: self.position(access.coordinate, kind, 0.5_f32.to_bits().into()),
            array_index,
            offset: match access.offset.some() {
                Some(offset) => Some(self.constant_offset(offset, kind)?),
                None => None,
            },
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
        let zero = self.constant(Type::F32, 0);
        let one = self.constant(Type::F32, 1_f32.to_bits().into());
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
        let array_index = self.layer(access.coordinate, kind);
        let has_levels = kind.has_levels() && texture.format.is_none();
        let mut level = self.optional(access.level);
        if level.is_none() && (has_levels || kind.is_multisampled()) {
            level = Some(self.uint(0));
        }
        let size =
            self.query(texture, ImageQuery::Size { level: if has_levels { level } else { None } });
        let argument = self.binary(Binary::Less, coordinate, size);
        let mut exists =
            self.add(Expression::Relational { fun: RelationalFunction::All, argument });
        if let Some(layer) = array_index {
            exists = self.and_is_below(exists, layer, texture, ImageQuery::NumLayers);
        }
        // Every texture has a first level or sample.
        let may_be_high =
            access.level.is_some() && self.function.splat_bits(access.level) != Some(0);
        if may_be_high && let Some(level) = level {
            let count = if has_levels { ImageQuery::NumLevels } else { ImageQuery::NumSamples };
            exists = self.and_is_below(exists, level, texture, count);
        }
        Texel { coordinate, array_index, level, exists }
    }

    /// `condition & (index < count)`.
    fn and_is_below(
        &mut self,
        condition: Expr,
        index: Expr,
        texture: &Declared,
        count: ImageQuery,
    ) -> Expr {
        let count = self.query(texture, count);
        let is_below = self.binary(Binary::Less, index, count);
        self.binary(Binary::And, condition, is_below)
    }

    /// The number of levels or samples.
    pub(super) fn texture_count(&mut self, inst: &Inst) -> Result<Expr> {
        let texture = self.declared(inst.as_on_resource().handle)?;
        let query = if inst.op == Op::TextureLevels {
            ImageQuery::NumLevels
        } else {
            ImageQuery::NumSamples
        };
        Ok(self.query(&texture, query))
    }

    pub(super) fn texture_size(&mut self, inst: &Inst) -> Result<Expr> {
        let TextureSize { handle, level } = inst.as_texture_size();
        let texture = self.declared(handle)?;
        let kind = self.resource(handle).kind;
        if kind == ResourceKind::TypedBuffer {
            return self.typed_length(&texture);
        }
        let has_levels = kind.has_levels() && texture.format.is_none();
        let level = if has_levels { self.optional(level) } else { None };
        let size = self.query(&texture, ImageQuery::Size { level });
        // A 1D texture is declared as 2D, so its height is dropped.
        let mut parts = vec![if kind.dimensions() == 1 { self.member(size, 0) } else { size }];
        if kind.is_array() {
            parts.push(self.query(&texture, ImageQuery::NumLayers));
        }
        Ok(self.construct(inst.ty, parts))
    }

    pub(super) fn fetch(&mut self, inst: &Inst) -> Result<Expr> {
        let access = self.function.as_texture(inst);
        let texture = self.declared(access.texture)?;
        let kind = self.resource(access.texture).kind;
        if kind == ResourceKind::TypedBuffer {
            let texel = self.load_typed(&texture, access.coordinate)?;
            return Ok(self.texel_as(texel, texture.scalar, inst.ty));
        }
        let Texel { coordinate, array_index, level, exists } = self.texel(&texture, &access);
        let (sample, level) = if kind.is_multisampled() { (level, None) } else { (None, level) };
        let image = texture.global;
        let texel =
            self.add(Expression::ImageLoad { image, coordinate, array_index, sample, level });
        let texel = if texture.is_depth { self.widen_depth(texel) } else { texel };
        let texel = self.texel_as(texel, texture.scalar, inst.ty);
        let outside = self.texel_outside(access.texture, &texture, inst.ty);
        Ok(self.select(exists, texel, outside))
    }

    pub(super) fn atomic_texel(&mut self, inst: &Inst) -> Result<Expr> {
        let AtomicTexel { handle, coordinate, value, comparand } = inst.as_atomic_texel();
        let texture = self.declared(handle)?;
        if self.resource(handle).kind != ResourceKind::TypedBuffer {
            return self.texture_atomic(inst, &texture);
        }
        let (words, exists) = self.typed_element(&texture, coordinate)?;
        self.atomic(inst, Some(exists), words[0], value, comparand)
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
        let fun = if self.is_used(inst) { None } else { fun };
        let Some(fun) = fun else {
            bail!(
                Unsupported,
                "{} has no texture atomics that exchange or give a result",
                self.job.dialect.name()
            )
        };
        let AtomicTexel { handle, coordinate, value, .. } = inst.as_atomic_texel();
        let access = TextureOperands { texture: handle, coordinate, ..Default::default() };
        let Texel { coordinate, array_index, exists, .. } = self.texel(texture, &access);
        let value = self.value(value);
        let image = texture.global;
        let value = self.retype(value, naga::Scalar::U32, texture.scalar, 1);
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

    pub(super) fn store_texel(&mut self, store: StoreTexel) -> Result<()> {
        let StoreTexel { handle, coordinate, value: operand, .. } = store;
        let texture = self.declared(handle)?;
        let value = self.stored_as(operand, texture.scalar);
        let lanes = self.function[operand].ty.lanes();
        // A store takes four lanes, whatever the format has.
        let value = self.swizzle(value, lanes, (0..4).map(|lane| lane.min(lanes - 1)));
        if self.resource(handle).kind == ResourceKind::TypedBuffer {
            return self.store_typed(&texture, coordinate, value);
        }
        let access = TextureOperands { texture: handle, coordinate, ..Default::default() };
        let Texel { coordinate, array_index, exists, .. } = self.texel(&texture, &access);
        let image = texture.global;
        self.when(Some(exists), |emit| {
            emit.push(Statement::ImageStore { image, coordinate, array_index, value })
        });
        Ok(())
    }
}
