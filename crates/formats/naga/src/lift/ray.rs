//! Ray queries. As in wgpu, a query that is used out of turn does nothing and reports no hit.

use super::calc::calc;
use super::place::{Place, Root};
use super::types::Form;
use super::variables::Keeping;
use super::{Lift, Term};
use dxshift_interface::{Result, bail};
use dxshift_ir::{Inst, Object, Op, RayProperty, Space, Type, Value};
use naga::{Expression, Handle, RayQueryFunction};

/// What a query has been through.
const UNUSED: u32 = 0;
const STARTED: u32 = 1;
const AT_CANDIDATE: u32 = 2;
const FINISHED: u32 = 3;

impl<'a> Lift<'a> {
    /// The query's place holds its state; its offset, which a scalar has no use for, names its
    /// object.
    pub(super) fn declare_query(&mut self, name: &str) -> Result<Place<'a>> {
        let state = self.declare_cells(name, Form::Leaf(Type::I32), Keeping::Private(1, None))?;
        self.zero(state);
        Ok(Place {
            offset: self.b.declare_object(Object::new(name, Space::RayQuery, Type::I32, 1)) as u32,
            ..state
        })
    }

    fn query_at(&mut self, pointer: Handle<Expression>) -> Result<(u32, Place<'a>, Value)> {
        let place = self.place(pointer)?;
        let (Root::Cells(cell), state) = (place.root, Place { offset: 0, ..place }) else {
            bail!(Invalid, "a ray query is not a local variable")
        };
        Ok((place.offset, state, self.load_cell(cell, state)))
    }

    fn set_state(&mut self, state: Place<'a>, to: u32) -> Result<()> {
        let value = self.b.uint(to);
        self.store(state, Term::Value(value))
    }

    fn read_query(
        &mut self,
        object: u32,
        property: RayProperty,
        is_committed: bool,
        column: u32,
    ) -> Value {
        let operands =
            [self.b.uint(property as u32), self.b.boolean(is_committed), self.b.uint(column)];
        self.b.emit(Inst::new(Op::RayRead, property.ty(), operands).with_imm(object))
    }

    pub(super) fn ray_query(
        &mut self,
        query: Handle<Expression>,
        function: &RayQueryFunction,
    ) -> Result<()> {
        let (object, place, state) = self.query_at(query)?;
        let (commits, distance) = match *function {
            RayQueryFunction::Begin => return self.set_state(place, UNUSED),
            RayQueryFunction::Initialize { acceleration_structure, descriptor } => {
                let (scene, ray) = (self.value(acceleration_structure)?, self.term(descriptor)?);
                let &[flags, mask, nearest, farthest, origin, direction] = self.leaves_of(&ray)
                else {
                    bail!(Invalid, "a ray has six members")
                };
                let start = Inst::new(Op::RayStart, Type::VOID, []).with_imm(object);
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
                let found = self.b.emit(Inst::new(Op::RayProceed, Type::BOOL, []).with_imm(object));
                let next = calc!(self.b, (Select found AT_CANDIDATE FINISHED));
                self.store(place, Term::Value(next))?;
                self.b.end();
                let found = calc!(self.b, (IEq {self.query_at(query)?.2} AT_CANDIDATE));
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
            let fits = calc!(self.b, (IEq kind {u32::from(distance.is_some())}));
            self.b.begin_if(fits);
            self.b.emit(Inst::new(Op::RayCommit, Type::VOID, [distance]).with_imm(object));
            self.b.end();
        } else {
            self.b.emit(Inst::new(Op::RayAbort, Type::VOID, []).with_imm(object));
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
        let (object, _, state) = self.query_at(query)?;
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
        let members: Vec<_> = (singles.into_iter().map(|property| (property, 0)).chain(columns))
            .map(|(property, column)| {
                (property, column, self.b.declare(property.ty().scalar(), property.ty().lanes()))
            })
            .collect();
        let is_ready =
            calc!(self.b, (IEq state {if is_committed { FINISHED } else { AT_CANDIDATE }}));
        self.b.begin_if(is_ready);
        let kind = self.read_query(object, Kind, is_committed, 0);
        let kind = if is_committed { kind } else { calc!(self.b, (Select (IEq kind 0) 1 3)) };
        self.b.write(members[0].2, kind);
        for only_triangles in [false, true] {
            let applies = if only_triangles {
                calc!(self.b, (IEq kind 1))
            } else {
                calc!(self.b, (INe kind 0))
            };
            self.b.begin_if(applies);
            for &(property, column, variable) in &members[1..] {
                if only_triangles
                    == (matches!(property, Barycentrics | IsFrontFace)
                        || property == Distance && !is_committed)
                {
                    let value = self.read_query(object, property, is_committed, column);
                    self.b.write(variable, value);
                }
            }
            self.b.end();
        }
        self.b.end();
        let leaves: Vec<_> = members
            .into_iter()
            .map(|(property, _, variable)| self.b.read(variable, property.ty()))
            .collect();
        self.b.release(first);
        Ok(self.composite(&leaves))
    }
}
