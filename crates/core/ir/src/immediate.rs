//! The one number that an instruction holds beside its operands.
//!
//! The table of operations says what it means. Each meaning has a method that reads it, and one
//! that sets it; debug builds check that the operation has that meaning.

use crate::{Barrier, Combine, Fineness, Inst, Lane, QuadDirection, Value, VaryingId};
use dxshift_interface::Parameter;

/// What the number in an instruction means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Immediate {
    Unused,
    /// Two bits for each lane of the result, which choose a lane of the operand.
    Lanes,
    Partner,
    IsDefault,
    Varying,
    /// A varying, and the first lane that is stored.
    VaryingLane,
    Object,
    /// An object, and the first lane that is stored.
    ObjectLane,
    /// An object, and what the atomic does.
    ObjectAtomic,
    Atomic,
    Resource,
    Combine,
    Fineness,
    Barrier,
    Channel,
    Stream,
    Parameter,
    SpecId,
    Direction,
    CutLane,
}

/// Stores and atomics keep their second number above this bit.
const DETAIL_SHIFT: u32 = 24;
const TARGET_MASK: u32 = (1 << DETAIL_SHIFT) - 1;

/// The number, which must have one of these meanings.
macro_rules! read {
    ($inst:expr, $($meaning:ident)|+) => {{
        debug_assert!(matches!($inst.op.immediate(), $(Immediate::$meaning)|+), "{:?}", $inst.op);
        $inst.imm
    }};
}

impl Inst {
    /// What a `Compose` puts in lane `index`.
    #[inline]
    pub fn composed(&self, index: usize) -> Lane {
        let index = index & 3;
        Lane::new(self.args[index], (read!(self, Lanes) >> (2 * index)) as usize)
    }

    /// The opener that an `End`, `Exit` or `Continue` names, or the `End` of an opener.
    #[inline]
    pub fn partner(&self) -> Value {
        Value(read!(self, Partner))
    }

    /// Whether a `Case` is the default.
    #[inline]
    pub fn is_default_case(&self) -> bool {
        read!(self, IsDefault) != 0
    }

    /// The varying that it accesses.
    #[inline]
    pub fn varying(&self) -> VaryingId {
        VaryingId(read!(self, Varying | VaryingLane) & TARGET_MASK)
    }

    /// The position among the module's objects of the array or ray query that it accesses.
    #[inline]
    pub fn object(&self) -> usize {
        (read!(self, Object | ObjectLane | ObjectAtomic) & TARGET_MASK) as usize
    }

    /// The first lane that a store writes.
    #[inline]
    pub fn first_lane(&self) -> usize {
        (read!(self, VaryingLane | ObjectLane) >> DETAIL_SHIFT) as usize
    }

    /// What an atomic does.
    #[inline]
    pub fn atomic(&self) -> Combine {
        let code = read!(self, Atomic | ObjectAtomic) >> DETAIL_SHIFT;
        Combine::from_code(code).unwrap_or(Combine::Add)
    }

    /// The position among the module's resources of the one that a `Handle` names.
    #[inline]
    pub fn resource(&self) -> usize {
        read!(self, Resource) as usize
    }

    /// How a wave operation combines the values of its lanes.
    #[inline]
    pub fn combine(&self) -> Combine {
        Combine::from_code(read!(self, Combine)).unwrap_or(Combine::Add)
    }

    /// Which pixels a derivative compares.
    #[inline]
    pub fn fineness(&self) -> Fineness {
        Fineness::from_code(read!(self, Fineness)).unwrap_or(Fineness::Any)
    }

    /// What a `Barrier` waits for.
    #[inline]
    pub fn barrier(&self) -> Barrier {
        Barrier::from_bits_truncate(read!(self, Barrier))
    }

    /// The channel that a `Gather` reads; 0 is red.
    #[inline]
    pub fn channel(&self) -> u32 {
        read!(self, Channel)
    }

    /// The stream of an `EmitVertex` or `EndPrimitive`.
    #[inline]
    pub fn stream(&self) -> u32 {
        read!(self, Stream)
    }

    /// The pipeline state that a `Parameter` gives.
    pub fn parameter(&self) -> Parameter {
        Parameter::from_code(read!(self, Parameter)).unwrap_or(Parameter::SampleCount)
    }

    /// The id of a `SpecConstant`.
    #[inline]
    pub fn spec_id(&self) -> u32 {
        read!(self, SpecId)
    }

    /// The neighbour that a `QuadSwap` reads.
    pub fn direction(&self) -> QuadDirection {
        QuadDirection::from_code(read!(self, Direction)).unwrap_or(QuadDirection::X)
    }

    /// The lane of the cut that a `Probe` hands on.
    pub fn cut_lane(&self) -> usize {
        read!(self, CutLane) as usize
    }
}

/// Each gives the instruction with what the method of the same name reads.
impl Inst {
    /// Sets the number as it is stored.
    #[inline]
    #[must_use]
    pub(crate) const fn with_imm(self, imm: u32) -> Self {
        Self { imm, ..self }
    }

    /// Sets the varying or object, with the first lane of a store or the operation of an atomic.
    #[inline]
    #[must_use]
    pub(crate) const fn with_target(self, target: u32, detail: u32) -> Self {
        self.with_imm(target | detail << DETAIL_SHIFT)
    }

    /// Takes over the number of an instruction in which it means the same.
    #[inline]
    #[must_use]
    pub const fn with_immediate_of(self, other: &Self) -> Self {
        self.with_imm(other.imm)
    }

    /// Sets [`varying`](Self::varying). A store keeps its first lane.
    #[inline]
    #[must_use]
    pub const fn with_varying(self, varying: VaryingId) -> Self {
        self.with_target(varying.0, self.imm >> DETAIL_SHIFT)
    }

    /// Sets [`object`](Self::object). A store keeps its first lane, and an atomic its operation.
    #[inline]
    #[must_use]
    pub const fn with_object(self, object: usize) -> Self {
        self.with_target(object as u32, self.imm >> DETAIL_SHIFT)
    }

    /// Sets [`atomic`](Self::atomic).
    #[inline]
    #[must_use]
    pub const fn with_atomic(self, combine: Combine) -> Self {
        self.with_target(self.imm & TARGET_MASK, combine as u32)
    }

    /// Sets [`combine`](Self::combine).
    #[inline]
    #[must_use]
    pub const fn with_combine(self, combine: Combine) -> Self {
        self.with_imm(combine as u32)
    }

    /// Sets [`barrier`](Self::barrier).
    #[inline]
    #[must_use]
    pub const fn with_barrier(self, barrier: Barrier) -> Self {
        self.with_imm(barrier.bits())
    }

    /// Sets [`stream`](Self::stream).
    #[inline]
    #[must_use]
    pub const fn with_stream(self, stream: u32) -> Self {
        self.with_imm(stream)
    }

    /// Sets [`spec_id`](Self::spec_id).
    #[inline]
    #[must_use]
    pub const fn with_spec_id(self, id: u32) -> Self {
        self.with_imm(id)
    }

    /// Sets [`fineness`](Self::fineness).
    #[inline]
    #[must_use]
    pub const fn with_fineness(self, fineness: Fineness) -> Self {
        self.with_imm(fineness as u32)
    }

    /// Sets [`direction`](Self::direction).
    #[inline]
    #[must_use]
    pub const fn with_direction(self, direction: QuadDirection) -> Self {
        self.with_imm(direction as u32)
    }

    /// Whether the number is one that its meaning allows. `module` has what it may name.
    pub(crate) fn has_valid_immediate(&self, module: &crate::Module) -> bool {
        let target = self.imm & TARGET_MASK;
        let detail = self.imm >> DETAIL_SHIFT;
        let varying = VaryingId(target);
        let is_varying = varying.index() < module.interface.signature(varying.side()).len();
        let is_object = (target as usize) < module.objects.len();
        let is_atomic = Combine::from_code(detail).is_some_and(|combine| combine != Combine::Mul);
        match self.op.immediate() {
            Immediate::Unused => self.imm == 0,
            Immediate::Lanes => self.imm >> (2 * self.ty.lanes()) == 0,
            // The verifier checks partners together with the nesting.
            Immediate::Partner | Immediate::SpecId => true,
            Immediate::IsDefault => self.imm <= 1,
            Immediate::Varying => is_varying && detail == 0,
            Immediate::VaryingLane => is_varying && detail < 4,
            Immediate::Object => is_object && detail == 0,
            Immediate::ObjectLane => is_object && detail < 4,
            Immediate::ObjectAtomic => is_object && is_atomic,
            Immediate::Atomic => target == 0 && is_atomic,
            Immediate::Resource => (self.imm as usize) < module.interface.resources.len(),
            Immediate::Combine => Combine::from_code(self.imm)
                .is_some_and(|it| !matches!(it, Combine::Exchange | Combine::CompareExchange)),
            Immediate::Fineness => Fineness::from_code(self.imm).is_some(),
            Immediate::Barrier => Barrier::from_bits(self.imm).is_some_and(|it| !it.is_empty()),
            Immediate::Channel | Immediate::Stream | Immediate::CutLane => self.imm < 4,
            Immediate::Parameter => Parameter::from_code(self.imm).is_some(),
            Immediate::Direction => QuadDirection::from_code(self.imm).is_some(),
        }
    }
}
