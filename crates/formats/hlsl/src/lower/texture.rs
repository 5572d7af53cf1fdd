//! Sampling and texel loads, through methods and through Direct3D 9's intrinsics.

use super::{Call, Lower, Parts};
use crate::fault::{Result, fault, require};
use crate::method::Argument;
use crate::types::{Base, Type};
use dxshift_interface::{ResourceKind, Stage};
use dxshift_ir::{Flags, Inst, Lane, Op, Scalar, TextureOperands, Value};
use smallvec::SmallVec;

/// The arguments of a method, by what they are for.
pub(super) type Arguments = SmallVec<[(Argument, Parts, Base); 4]>;

impl Lower<'_> {
    /// The low `bits` bits of each lane as a signed number.
    pub(super) fn sign_extend(&mut self, value: Value, bits: u64) -> Value {
        let raised = self.b.binary_bits(Op::Shl, value, 32 - bits);
        self.b.binary_bits(Op::SShr, raised, 32 - bits)
    }

    /// Notes an operation that reads neighbouring pixels, which need to be in the same iteration.
    pub(super) fn note_gradient(&mut self) -> Result<()> {
        require!(
            self.profile.stage == Stage::Pixel,
            self.at,
            CannotMap,
            "cannot map a gradient to the {} instruction set",
            self.profile
        );

        if self.is_legacy() {
            self.unroll_for_gradient();
        } else {
            self.frame.has_looped_gradient |= !self.rolled.is_empty();
        }
        Ok(())
    }

    pub(super) fn fetch(&mut self, texture: Value, coordinate: Value, flags: Flags) -> Value {
        let resource = self.b.resource(texture);
        let has_level = resource.kind.is_texture() && !resource.is_writable();
        let level = if has_level { self.b.uint(0) } else { Value::NONE };
        self.b.texture(
            Op::Fetch,
            flags,
            0,
            &TextureOperands { texture, coordinate, level, ..Default::default() },
        )
    }

    fn offset(&mut self, offset: Value, op: Op) -> Result<Value> {
        if self.t.marks.offsets.contains(&self.at) {
            self.warn(fault!(
                self.at,
                UnrolledForOffset,
                "texture access must have a literal offset, forcing the loop to unroll"
            ));
        }
        let code = self.b.code();
        let lanes = self.b.type_of(offset).lanes();
        if code.splat_bits(offset) == Some(0) {
            return Ok(Value::NONE);
        }
        self.require_model(40, "a texel offset")?;
        let is_small = |lane| {
            code.lane_bits(offset, lane).is_some_and(|bits| (-8..8).contains(&(bits as i32)))
        };
        if (0..lanes).all(is_small) {
            return Ok(offset);
        } else if op == Op::Gather && self.model() >= 50 {
            return Ok(self.sign_extend(offset, 6));
        }
        require!(
            !code[offset].is_constant(),
            self.at,
            TexelOffset,
            "offset texture instructions must take an offset from -8 to 7"
        );
        require!(
            self.unroll_enclosing(true),
            self.at,
            TexelOffset,
            "offset texture instructions must take an offset that is a literal"
        );
        self.t.marks.offsets.insert(self.at);
        Ok(Value::NONE)
    }

    /// Gives the result, and whether it met only mapped tiles if `flags` ask for that.
    pub(super) fn access(
        &mut self,
        object: Lane,
        op: Op,
        channel: u8,
        arguments: &Arguments,
        flags: Flags,
        ty: Type,
    ) -> Result<(Parts, Value)> {
        let mut operands = TextureOperands::default();
        let mut offsets = SmallVec::<[Value; 4]>::new();
        if !self.is_legacy() {
            operands.texture = self.handle(object)?;
        }
        for (argument, parts, base) in arguments {
            let is_number = !matches!(
                argument,
                Argument::Sampler | Argument::Comparer | Argument::TexelAndLevel
            );
            let value = if is_number { self.vector(parts, *base) } else { Value::NONE };
            match argument {
                Argument::Sampler if self.is_legacy() => {
                    [operands.texture, operands.sampler] =
                        self.combined(parts[0], Some(object), None)?;
                }
                Argument::Sampler | Argument::Comparer => {
                    operands.sampler = self.handle(parts[0])?;
                }
                Argument::Coordinate | Argument::Direction | Argument::Texel => {
                    operands.coordinate = value;
                }
                Argument::Level | Argument::Number => operands.level = value,
                Argument::Reference => operands.reference = value,
                Argument::Clamp => {
                    operands.clamp = Some(value)
                        .filter(|&clamp| self.number_of(clamp) != Some(0.0))
                        .unwrap_or_default();
                }
                Argument::Gradient if operands.gradient_x.is_some() => operands.gradient_y = value,
                Argument::Gradient => operands.gradient_x = value,
                Argument::Offset => offsets.push(value),
                Argument::TexelAndLevel => {
                    let (position, level) = parts.split_at(parts.len() - 1);
                    operands.coordinate = self.vector(position, *base);
                    operands.level = self.vector(level, *base);
                }
                _ => {}
            }
        }
        if op == Op::SampleLevel && !operands.level.is_some() {
            operands.level = self.b.float(dxshift_ir::Type::F32, 0.0);
        }
        let is_integer = !self.b.resource(operands.texture).component.is_float();
        require!(
            !is_integer || matches!(op, Op::Fetch | Op::Gather | Op::QueryLevel),
            self.at,
            SampleOfIntegers,
            "cannot sample from non-floating point texture formats"
        );
        let gives_texel = op != Op::QueryLevel && !operands.reference.is_some();
        let narrowing = match ty.numeric() {
            Some(texel) if gives_texel => self.narrowing(texel.base),
            _ => Flags::empty(),
        };
        let mut results = SmallVec::<[Value; 4]>::new();
        let mut is_resident = self.b.boolean(true);
        for index in 0..offsets.len().max(1) {
            operands.offset =
                offsets.get(index).map_or(Ok(Value::NONE), |&offset| self.offset(offset, op))?;
            let result = self.sample(
                op,
                if op == Op::Gather { channel.into() } else { 0 },
                flags | narrowing,
                operands,
            )?;
            if !flags.is_empty() {
                let own = self.b.emit(Inst::new(Op::IsResident, dxshift_ir::Type::BOOL, [result]));
                is_resident = self.b.binary(Op::And, own, is_resident);
            }
            results.push(result);
        }
        let texel = match *results {
            [only] if op == Op::QueryLevel => self.b.extract(only, channel.into()),
            [only] => only,
            // With four offsets, each gathers its own corner.
            _ => self.b.compose(
                &results
                    .iter()
                    .enumerate()
                    .map(|(lane, &result)| self.b.lane(result, lane))
                    .collect::<Parts>(),
            ),
        };
        Ok((self.texel_parts(texel, ty), is_resident))
    }

    fn sample(
        &mut self,
        op: Op,
        channel: u32,
        flags: Flags,
        mut operands: TextureOperands,
    ) -> Result<Value> {
        if op.effect() == dxshift_ir::Effect::Derivative {
            self.note_gradient()?;
        }
        if self.is_legacy() {
            let since = match op {
                Op::SampleLevel => 30,
                Op::SampleGradient if self.profile.stage == Stage::Pixel => 21,
                Op::Sample => 10,
                _ => 40,
            };
            self.require_model(since, op.name())?;
        }
        // Direct3D 9 has no 1D textures, and FXC repeats the coordinate.
        if self.b.resource(operands.texture).kind == ResourceKind::Texture2D {
            let vectors =
                [&mut operands.coordinate, &mut operands.gradient_x, &mut operands.gradient_y]
                    .into_iter();
            for value in vectors.filter(|value| value.is_some()) {
                *value = self.b.broadcast(*value, 2);
            }
        }
        Ok(self.b.texture(op, flags, channel, &operands))
    }
}

/// `tex2D` and its kin.
pub(crate) fn legacy_texture(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let is_allowed = lower.is_legacy() || lower.options.backward_compatible;
    require!(
        is_allowed,
        lower.at,
        LegacyIntrinsic,
        "DX9-style intrinsics are disabled when not in dx9 compatibility mode"
    );
    let (kind, form) = match call.name.as_bytes()[3] {
        b'1' => (ResourceKind::Texture1D, &call.name[5..]),
        b'2' => (ResourceKind::Texture2D, &call.name[5..]),
        b'3' => (ResourceKind::Texture3D, &call.name[5..]),
        _ => (ResourceKind::TextureCube, &call.name[7..]),
    };
    let [texture, sampler] = lower.combined(call.parts[0][0], None, Some(kind))?;
    let coordinate = lower.vector(&call.parts[1][..kind.dimensions()], Base::Float);
    let mut operands = TextureOperands { texture, sampler, coordinate, ..Default::default() };
    let last = lower.vector(&call.parts[1][call.parts[1].len() - 1..], Base::Float);
    let mut op = Op::Sample;
    match form {
        _ if call.parts.len() == 4 => {
            op = Op::SampleGradient;
            operands.set_gradients([2, 3].map(|index| call.value(lower, index)));
        }
        "bias" => operands.level = last,
        "lod" => (op, operands.level) = (Op::SampleLevel, last),
        "proj" => {
            let divisor = lower.b.broadcast(last, kind.dimensions());
            operands.coordinate = lower.b.binary(Op::FDiv, coordinate, divisor);
        }
        _ => {}
    }
    if kind == ResourceKind::Texture1D && !lower.is_legacy() {
        let [half, zero] = [0.5, 0.0].map(|number| lower.b.float(Scalar::F32.times(1), number));
        operands.coordinate = lower.b.concatenate(&[operands.coordinate, half]);
        operands.set_gradients(
            operands
                .gradients()
                .map(|it| if it.is_some() { lower.b.concatenate(&[it, zero]) } else { it }),
        );
    }
    lower.sample(op, 0, Flags::empty(), operands).map(|texel| lower.parts(texel))
}
