//! Types for untyped values, and vectors from merged lanes.
//!
//! Untyped values that flow into one another form a class (union-find). What flows into a class and
//! how it is used are votes. Any outcome is right, because casts keep the bits; a good one needs
//! few casts, and never holds an integer in a float, where a driver might flush it.

use super::Settler;
use crate::{Flags, Lane, Object, Op, Scalar, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Votes: u8 {
        const FROM_FLOAT = 1;
        const FROM_INTEGER = 1 << 1;
        const FROM_BOOL = 1 << 2;
        /// From memory, which may hold anything.
        const FROM_MEMORY = 1 << 3;
        /// From a constant that could be a float or an integer, but not a mask.
        const FROM_NUMBER = 1 << 4;
        const AS_FLOAT = 1 << 5;
        const AS_BITS = 1 << 6;
    }
}

/// Whether these 32 bits are neither a denormal nor a NaN, so that every driver keeps them in a
/// float.
pub(in crate::builder) fn is_plain_float(bits: u64) -> bool {
    let float = f32::from_bits(bits as u32);
    !float.is_nan() && !float.is_subnormal()
}

impl Votes {
    fn of_constant(bits: u64) -> Self {
        match bits as u32 {
            0 => Self::empty(),
            u32::MAX => Self::FROM_BOOL,
            _ if is_plain_float(bits) => Self::FROM_NUMBER,
            _ => Self::FROM_INTEGER,
        }
    }

    fn decide(self) -> Scalar {
        let other_sources =
            Self::FROM_FLOAT | Self::FROM_INTEGER | Self::FROM_MEMORY | Self::FROM_NUMBER;
        let may_be_integer = self.intersects(Self::FROM_INTEGER | Self::FROM_BOOL)
            || self.contains(Self::FROM_MEMORY | Self::AS_BITS);
        if self.contains(Self::FROM_BOOL) && !self.intersects(other_sources) {
            Scalar::Bool
        } else if self.intersects(Self::FROM_FLOAT | Self::AS_FLOAT) && !may_be_integer {
            Scalar::F32
        } else {
            Scalar::I32
        }
    }
}

/// Union-find over the draft's values, followed by the module's objects.
#[derive(Default)]
pub(super) struct Classes {
    /// 0 for the representative of a class.
    parents: Vec<u32>,
    votes: Vec<Votes>,
}

impl Classes {
    fn find(&mut self, mut node: usize) -> usize {
        while let parent @ 1.. = self.parents[node] {
            if let grandparent @ 1.. = self.parents[parent as usize] {
                self.parents[node] = grandparent;
            }
            node = self.parents[node] as usize;
        }
        node
    }

    fn vote(&mut self, node: usize, votes: Votes) {
        let class = self.find(node);
        self.votes[class] |= votes;
    }

    fn unite(&mut self, a: usize, b: usize) {
        let a = self.find(a);
        let b = self.find(b);
        if a != b {
            self.parents[a.max(b)] = a.min(b) as u32;
            self.votes[a.min(b)] = self.votes[a] | self.votes[b];
        }
    }

    fn decide(&mut self, node: usize) -> Scalar {
        let class = self.find(node);
        self.votes[class].decide()
    }
}

impl Settler {
    /// Rewrites the type of each loose value of the draft, and of each untyped object.
    pub(super) fn infer_types(&mut self, loose: &[Value], objects: &mut [Object]) {
        let first_object = self.draft.insts.len();
        let nodes =
            if loose.is_empty() && objects.is_empty() { 0 } else { first_object + objects.len() };
        let mut classes = std::mem::take(&mut self.classes);
        classes.parents.clear();
        classes.parents.resize(nodes, 0);
        classes.votes.clear();
        classes.votes.resize(nodes, Votes::empty());
        for &value in loose {
            self.collect_votes(&mut classes, value, first_object);
        }
        let untyped = |object: &Object| object.element.scalar() == Scalar::Untyped;
        for (index, object) in objects.iter().enumerate().filter(|(_, object)| untyped(object)) {
            let data = object
                .data
                .iter()
                .fold(Votes::FROM_NUMBER, |votes, &bits| votes | Votes::of_constant(bits));
            classes.vote(first_object + index, data);
        }
        for (index, object) in objects.iter_mut().enumerate().filter(|(_, object)| untyped(object))
        {
            object.element = object.element.with_scalar(classes.decide(first_object + index));
        }
        for &value in loose {
            let inst = &mut self.draft.insts[value.index()];
            if inst.ty.scalar() == Scalar::Untyped {
                inst.ty = inst.ty.with_scalar(classes.decide(value.index()));
                if matches!(inst.op, Op::Merge | Op::Param) {
                    *inst = inst.with_flags(Flags::INFERRED);
                }
            }
        }
        self.classes = classes;
    }

    fn collect_votes(&self, classes: &mut Classes, value: Value, first_object: usize) {
        let inst = &self.draft[value];
        let node = value.index();
        let cast_lanes = || (0..inst.ty.lanes()).map(|index| inst.composed(index));
        match (inst.op, inst.ty.scalar()) {
            (Op::Cast, Scalar::Untyped) => {
                for lane in cast_lanes() {
                    self.feed(classes, node, lane);
                }
            }
            (Op::Cast, scalar) => {
                let vote = if scalar == Scalar::F32 { Votes::AS_FLOAT } else { Votes::AS_BITS };
                for lane in cast_lanes() {
                    classes.vote(lane.value().index(), vote);
                }
            }
            (Op::Merge | Op::Param, Scalar::Untyped) => {
                for &lane in self.edges(inst) {
                    self.feed(classes, node, lane);
                }
            }
            (Op::Select, _) => {
                for arm in &inst.args[1..3] {
                    classes.unite(node, arm.index());
                }
            }
            (Op::Load, _) => classes.unite(node, first_object + inst.object()),
            (Op::Store, _) => classes.unite(inst.args[1].index(), first_object + inst.object()),
            _ => classes.vote(node, Votes::FROM_MEMORY),
        }
    }

    /// Notes that `lane` flows into the class of `node`.
    fn feed(&self, classes: &mut Classes, node: usize, lane: Lane) {
        let source = &self.draft[lane.value()];
        let votes = match (source.op, source.ty.scalar()) {
            (_, Scalar::Untyped) => return classes.unite(node, lane.value().index()),
            (_, Scalar::Bool) => Votes::FROM_BOOL,
            (Op::Const | Op::Nop, _) => Votes::of_constant(source.bits()),
            (_, Scalar::F32) => Votes::FROM_FLOAT,
            (Op::Load | Op::LoadBuffer | Op::LoadWord, _) => Votes::FROM_MEMORY,
            _ => Votes::FROM_INTEGER,
        };
        classes.vote(node, votes);
    }

    /// Joins neighbouring merges that some edge fills from one vector.
    pub(super) fn join_merges(&mut self, loose: &[Value]) {
        self.joins_previous.clear();
        self.joins_previous
            .resize(if loose.is_empty() { 0 } else { self.draft.insts.len() }, false);
        // A loop's `Param`s depend on the merges inside it, which come later; hence a second round.
        for _ in 0..2 {
            for &[previous, next] in loose.array_windows() {
                let a = &self.draft[previous];
                let b = &self.draft[next];
                if matches!(a.op, Op::Merge | Op::Param)
                    && (a.op, a.imm, a.ty) == (b.op, b.imm, b.ty)
                {
                    let is_one_vector =
                        |(a, b): (&Lane, &Lane)| match b.value().0.wrapping_sub(a.value().0) {
                            0 => a.index() != b.index(),
                            1 => self.joins_previous[b.value().index()],
                            _ => false,
                        };
                    let joins = self.edges(a).iter().zip(self.edges(b)).any(is_one_vector);
                    self.joins_previous[next.index()] |= joins;
                }
            }
        }
    }
}
