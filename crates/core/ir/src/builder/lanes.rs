//! Taking vectors apart and putting lanes together.
//!
//! A [`Lane`] costs no instruction, so moves and swizzles cost none until their result is used.

use super::Builder;
use crate::{Flags, Lane, Lanes, Op, Scalar, Type, Value};

impl Builder {
    /// Lane `index` of a value.
    #[inline]
    pub fn lane(&self, value: Value, index: usize) -> Lane {
        self.code.lane(value, index)
    }

    /// [`lane`](Self::lane) for each lane of a value. The last one fills the rest.
    #[inline(always)]
    pub fn lanes(&self, value: Value) -> Lanes {
        let inst = &self.code[value];
        if inst.op == Op::Compose {
            return Lanes::from_fn(inst.ty.lanes(), |index| inst.composed(index));
        }
        Lanes::from_fn(inst.ty.lanes(), |index| Lane::new(value, index))
    }

    /// Lane `index` of a value, traced through bit casts and masks, to keep in an untyped variable.
    #[inline]
    pub fn untyped_lane(&self, value: Value, index: usize) -> Lane {
        let mut lane = Lane::new(value, index);
        loop {
            let inst = &self.code[lane.value()];
            lane = match inst.op {
                Op::Compose => inst.composed(lane.index()),
                Op::Cast if inst.ty.scalar() != Scalar::Bool => inst.composed(lane.index()),
                Op::Mask if inst.ty.scalar() == Scalar::I32 => {
                    Lane::new(inst.args[0], lane.index())
                }
                Op::Bitcast if self.type_of(inst.args[0]).lanes() == inst.ty.lanes() => {
                    Lane::new(inst.args[0], lane.index())
                }
                _ => return lane,
            };
        }
    }

    /// [`untyped_lane`](Self::untyped_lane) for each lane of a value. The last one fills the rest.
    #[inline(always)]
    pub fn untyped_lanes(&self, value: Value) -> Lanes {
        let inst = &self.code[value];
        if matches!(inst.op, Op::Compose | Op::Cast | Op::Mask | Op::Bitcast) {
            return Lanes::from_fn(inst.ty.lanes(), |index| self.untyped_lane(value, index));
        }
        Lanes::from_fn(inst.ty.lanes(), |index| Lane::new(value, index))
    }

    /// The vector of these lanes, which all have one type.
    #[inline(always)]
    pub fn compose(&mut self, lanes: &[Lane]) -> Value {
        let Lanes { all: [a, b, c, d], count } = Lanes::from(lanes);
        self.compose_four(a, b, c, d, count)
    }

    #[inline(never)]
    fn compose_four(&mut self, a: Lane, b: Lane, c: Lane, d: Lane, count: usize) -> Value {
        let lanes = Lanes { all: [a, b, c, d], count };
        let sources = lanes.all.map(|lane| &self.code[lane.value()]);
        let ty = sources[0].ty;
        let flags = sources.iter().fold(Flags::CONSTANT, |flags, source| flags & source.flags());
        self.gather(lanes, ty, flags)
    }

    /// `first` is the type of the first lane's value. The result is constant if all lanes are,
    /// which `flags` says.
    #[inline(always)]
    fn gather(&mut self, lanes: Lanes, first: Type, flags: Flags) -> Value {
        let inst = lanes.gather(Op::Compose, first.scalar());
        // All lanes of one value in their order are that value.
        let in_order = 0b11_10_01_00 & ((1 << (2 * lanes.count)) - 1);
        if (inst.ty == first) & (inst.imm == in_order) & lanes.have_one_source() {
            return lanes.all[0].value();
        }
        self.number(inst.with_flags(flags))
    }

    /// The lanes of `value` at these positions.
    pub fn swizzle(&mut self, value: Value, positions: impl IntoIterator<Item = usize>) -> Value {
        let mut lanes = [Lane::UNDEFINED; 4];
        let mut count = 0;
        for (lane, position) in lanes.iter_mut().zip(positions) {
            *lane = self.lane(value, position);
            count += 1;
        }
        self.compose(&lanes[..count])
    }

    /// One lane as a scalar.
    pub fn extract(&mut self, value: Value, index: usize) -> Value {
        self.compose(&[self.lane(value, index)])
    }

    /// A scalar in each of `lanes` lanes. A vector stays as it is.
    pub fn broadcast(&mut self, value: Value, lanes: usize) -> Value {
        if self.type_of(value).lanes() > 1 || lanes == 1 {
            value
        } else {
            self.swizzle(value, (0..lanes).map(|_| 0))
        }
    }

    /// All lanes of these values, at most four, as one vector.
    pub fn concatenate(&mut self, values: &[Value]) -> Value {
        let mut lanes = [Lane::UNDEFINED; 4];
        let mut count = 0;
        for &value in values {
            for index in 0..self.type_of(value).lanes() {
                lanes[count] = self.lane(value, index);
                count += 1;
            }
        }
        self.compose(&lanes[..count])
    }

    /// Reads lanes of any types as `to`, the way Direct3D reads a register.
    ///
    /// The bits are kept, a boolean is all ones or zero, and as a boolean any set bit is true.
    #[inline(always)]
    pub fn cast(&mut self, lanes: &[Lane], to: Scalar) -> Value {
        self.cast_lanes(Lanes::from(lanes), to)
    }

    /// [`cast`](Self::cast) without a slice in between.
    #[inline(always)]
    pub fn cast_lanes(&mut self, lanes: Lanes, to: Scalar) -> Value {
        let wanted = to.times(1);
        let [a, b, c, d] = lanes.all;
        if lanes.count == 1 && self.type_of(a.value()) == wanted && to != Scalar::Untyped {
            return a.value();
        }
        self.cast_four(a, b, c, d, lanes.count as u8, to)
    }

    #[inline(never)]
    fn cast_four(&mut self, a: Lane, b: Lane, c: Lane, d: Lane, count: u8, to: Scalar) -> Value {
        let lanes = Lanes { all: [a, b, c, d], count: count.into() };
        let sources = lanes.all.map(|lane| &self.code[lane.value()]);
        let mut fits = to != Scalar::Untyped;
        let mut flags = Flags::CONSTANT;
        for source in sources {
            fits &= source.ty.lane() == to.times(1);
            flags &= source.flags();
        }
        if fits { self.gather(lanes, sources[0].ty, flags) } else { self.cast_foreign(&lanes, to) }
    }

    #[inline(never)]
    fn cast_foreign(&mut self, lanes: &[Lane], to: Scalar) -> Value {
        let scalar_of = |builder: &Self, lane: &Lane| builder.type_of(lane.value()).scalar();
        // What has no type yet is converted when the function is settled.
        if to == Scalar::Untyped
            || lanes.iter().any(|lane| scalar_of(self, lane) == Scalar::Untyped)
        {
            return self.number(Lanes::from(lanes).gather(Op::Cast, to));
        }
        let from = scalar_of(self, &lanes[0]);
        if lanes
            .iter()
            .all(|lane| scalar_of(self, lane) == from && self.known_bits(*lane).is_none())
        {
            let value = self.compose(lanes);
            return self.reinterpret(value, to);
        }
        let mut converted = [Lane::UNDEFINED; 4];
        for (index, &lane) in lanes.iter().enumerate() {
            converted[index] = match self.known_bits(lane) {
                _ if index > 0 && lane == lanes[index - 1] => converted[index - 1],
                Some(bits) if to == Scalar::Bool => Lane::new(self.boolean(bits != 0), 0),
                Some(bits) => Lane::new(self.constant(to, bits), 0),
                None => {
                    let whole = self.reinterpret(lane.value(), to);
                    self.lane(whole, lane.index())
                }
            };
        }
        self.compose(&converted[..lanes.len()])
    }

    /// The bits that a constant or undefined lane reads as.
    #[inline]
    pub fn known_bits(&self, lane: Lane) -> Option<u64> {
        let inst = &self.code[lane.value()];
        match inst.op {
            Op::Const if inst.ty.scalar() == Scalar::Bool => Some(inst.bits().wrapping_neg()),
            // An undefined lane is a lane of the `Nop`, whose bits are 0.
            Op::Const | Op::Nop => Some(inst.bits()),
            _ => None,
        }
    }

    /// [`cast`](Self::cast) for a whole value whose type is known.
    pub fn reinterpret(&mut self, value: Value, to: Scalar) -> Value {
        let ty = self.type_of(value);
        match (ty.scalar(), to) {
            (from, to) if from == to => value,
            (Scalar::Bool, _) => {
                let mask = self.convert(Op::Mask, Flags::empty(), value, to.as_integer());
                self.bitcast(mask, ty.with_scalar(to))
            }
            (from, Scalar::Bool) => {
                let bits = self.bitcast(value, ty.with_scalar(from.as_integer()));
                self.binary_bits(Op::INe, bits, 0)
            }
            _ => self.bitcast(value, ty.with_scalar(to)),
        }
    }

    /// [`select`](Self::select) between lanes of any types. The result may be untyped.
    pub fn select_lanes(&mut self, condition: Value, a: &[Lane], b: &[Lane]) -> Value {
        let mut variable = a.iter().chain(b).filter(|lane| self.known_bits(**lane).is_none());
        let first =
            variable.next().map_or(Scalar::Untyped, |lane| self.type_of(lane.value()).scalar());
        let fits = |lane: &Lane| match self.known_bits(*lane) {
            Some(bits) if first == Scalar::F32 => super::settle::is_plain_float(bits),
            Some(_) => first == Scalar::I32,
            None => self.type_of(lane.value()).scalar() == first,
        };
        let scalar = if a.iter().chain(b).all(fits) { first } else { Scalar::Untyped };
        let a = self.cast(a, scalar);
        let b = self.cast(b, scalar);
        self.select(condition, a, b)
    }
}
