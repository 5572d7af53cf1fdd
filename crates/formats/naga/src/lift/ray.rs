//! Ray queries. As in wgpu, a query that is used out of turn does nothing and reports no hit.

use super::calc::calc;
use super::place::{Place, Root};
use super::types::Form;
use super::variables::Keeping;
use super::{Lift, Term};
use dxshift_interface::{Result, bail};
use dxshift_ir::{Inst, Object, Op, RayProperty, Space, Type, Value, Variable};
use naga::{Expression, Handle, RayQueryFunction};

/// What a query has been through.
const UNUSED: u32 = 0;
const STARTED: u32 = 1;
const AT_CANDIDATE: u32 = 2;
const FINISHED: u32 = 3;

/// naga's `RAY_QUERY_INTERSECTION` kinds.
const NO_HIT: u32 = 0;
const TRIANGLE: u32 = 1;
const BOX: u32 = 3;
/// Direct3D's kinds of a candidate.
const CANDIDATE_TRIANGLE: u32 = 0;
const CANDIDATE_PROCEDURAL: u32 = 1;

struct Query<'a> {
    object: usize,
    /// Where its state is kept.
    place: Place<'a>,
    /// What that holds now.
    state: Value,
}

/// One leaf of a `RayIntersection`.
struct Leaf {
    property: RayProperty,
    column: u32,
    variable: Variable,
}

impl<'a> Lift<'a> {
    /// The query's place holds its state; its offset, which a scalar has no use for, names its
    /// object.
    pub(super) fn declare_query(&mut self, name: &str) -> Result<Place<'a>> {
        let state = self.declare_cells(name, Form::Leaf(Type::I32), Keeping::Private(1, None))?;
        self.zero(state)?;
        Ok(Place {
            offset: self.b.declare_object(Object::new(name, Space::RayQuery, Type::I32, 1)) as u32,
            ..state
        })
    }

    fn query_at(&mut self, pointer: Handle<Expression>) -> Result<Query<'a>> {
        let place = self.place(pointer)?;
        let Root::Cells(cell) = place.root else {
            bail!(Invalid, "a ray query is not a local variable")
        };
        let object = place.offset as usize;
        let place = Place { offset: 0, ..place };
        Ok(Query { object, place, state: self.load_cell(cell, place) })
    }

    fn set_state(&mut self, state: Place<'a>, to: u32) -> Result<()> {
        let value = self.b.uint(to);
        self.store(state, Term::Value(value))
    }

    fn read_query(
        &mut self,
        object: usize,
        property: RayProperty,
        is_committed: bool,
        column: u32,
    ) -> Value {
        let operands =
            [self.b.uint(property as u32), self.b.boolean(is_committed), self.b.uint(column)];
        self.b.emit(Inst::new(Op::RayRead, property.ty(), operands).with_object(object))
    }

    pub(super) fn ray_query(
        &mut self,
        query: Handle<Expression>,
        function: &RayQueryFunction,
    ) -> Result<()> {
        let Query { object, place, state } = self.query_at(query)?;
        let (commits, distance) = match *function {
            RayQueryFunction::Begin => return self.set_state(place, UNUSED),
            RayQueryFunction::Initialize { acceleration_structure, descriptor } => {
                let scene = self.value(acceleration_structure)?;
                let ray = self.term(descriptor)?;
                let &[flags, mask, nearest, farthest, origin, direction] = self.leaves_of(&ray)
                else {
                    bail!(Invalid, "a ray has six members")
                };
                let start = Inst::new(Op::RayStart, Type::VOID, []).with_object(object);
                let start = self.b.with_operands(
                    start,
                    &[scene, flags, mask, origin, nearest, direction, farthest],
                );
                self.b.emit(start);
                return self.set_state(place, STARTED);
            }
            RayQueryFunction::Proceed { result } => {
                let is_running = calc!(self.b, (ULt (ISub state STARTED) {FINISHED - STARTED}));
                self.b.begin_if(is_running);
                let found =
                    self.b.emit(Inst::new(Op::RayProceed, Type::BOOL, []).with_object(object));
                let next = calc!(self.b, (Select found AT_CANDIDATE FINISHED));
                self.store(place, Term::Value(next))?;
                self.b.end();
                let found = calc!(self.b, (IEq {self.query_at(query)?.state} AT_CANDIDATE));
                self.define(result, Term::Value(found));
                return Ok(());
            }
            RayQueryFunction::GenerateIntersection { hit_t } => (true, self.value(hit_t)?),
            RayQueryFunction::ConfirmIntersection => (true, Value::NONE),
            RayQueryFunction::Terminate => (false, Value::NONE),
        };
        let has_candidate = calc!(self.b, (IEq state AT_CANDIDATE));
        self.b.begin_if(has_candidate);
        if commits {
            let kind = self.read_query(object, RayProperty::Kind, false, 0);
            let wanted = if distance.is_some() { CANDIDATE_PROCEDURAL } else { CANDIDATE_TRIANGLE };
            let fits = calc!(self.b, (IEq kind wanted));
            self.b.begin_if(fits);
            self.b.emit(Inst::new(Op::RayCommit, Type::VOID, [distance]).with_object(object));
            self.b.end();
        } else {
            self.b.emit(Inst::new(Op::RayAbort, Type::VOID, []).with_object(object));
        }
        self.b.end();
        Ok(())
    }

    /// A `RayIntersection`. What the kind of hit does not have is zero.
    pub(super) fn intersection(
        &mut self,
        query: Handle<Expression>,
        is_committed: bool,
    ) -> Result<Term> {
        use RayProperty::*;
        let Query { object, state, .. } = self.query_at(query)?;
        let singles = [
            Kind,
            Distance,
            InstanceId,
            InstanceIndex,
            HitGroupOffset,
            GeometryIndex,
            PrimitiveIndex,
            Barycentrics,
            IsFrontFace,
        ];
        let columns = [ObjectToWorld, WorldToObject]
            .into_iter()
            .flat_map(|matrix| (0..4).map(move |column| (matrix, column)));
        let first = self.b.variable_mark();
        let mut leaves = Vec::new();
        for (property, column) in singles.into_iter().map(|property| (property, 0)).chain(columns) {
            let variable = self.b.declare(property.ty().scalar(), property.ty().lanes());
            leaves.push(Leaf { property, column, variable });
        }
        let ready_state = if is_committed { FINISHED } else { AT_CANDIDATE };
        let is_ready = calc!(self.b, (IEq state ready_state));
        self.b.begin_if(is_ready);
        let mut kind = self.read_query(object, Kind, is_committed, 0);
        // For a committed hit, naga's numbers are Direct3D's.
        if !is_committed {
            kind = calc!(self.b, (Select (IEq kind CANDIDATE_TRIANGLE) TRIANGLE BOX));
        }
        self.b.write(leaves[0].variable, kind);

        let needs_triangle = |leaf: &&Leaf| {
            matches!(leaf.property, Barycentrics | IsFrontFace)
                || leaf.property == Distance && !is_committed
        };
        let (of_triangle, of_any_hit): (Vec<_>, Vec<_>) =
            leaves[1..].iter().partition(needs_triangle);
        let is_hit = calc!(self.b, (INe kind NO_HIT));
        self.read_leaves_if(is_hit, object, is_committed, &of_any_hit);
        let is_triangle = calc!(self.b, (IEq kind TRIANGLE));
        self.read_leaves_if(is_triangle, object, is_committed, &of_triangle);
        self.b.end();

        let values: Vec<_> =
            leaves.iter().map(|leaf| self.b.read(leaf.variable, leaf.property.ty())).collect();
        self.b.release(first);
        Ok(self.composite(&values))
    }

    fn read_leaves_if(
        &mut self,
        condition: Value,
        object: usize,
        is_committed: bool,
        leaves: &[&Leaf],
    ) {
        self.b.begin_if(condition);
        for leaf in leaves {
            let value = self.read_query(object, leaf.property, is_committed, leaf.column);
            self.b.write(leaf.variable, value);
        }
        self.b.end();
    }
}
