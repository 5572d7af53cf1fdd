//! Inline ray queries.

use super::Lift;
use crate::opcode::Opcode;
use dxshift_interface::{ResourceKind, Result, bail, ensure};
use dxshift_ir::{Inst, Object, Op, Scalar, Space, Type, Value};

impl Lift<'_> {
    /// A query is named by its number, which the code may store and choose between.
    pub(super) fn allocate_query(&mut self) -> Result<Value> {
        let object = self.b.declare_object(Object::new("", Space::RayQuery, Type::I32, 1));
        self.queries.push((object as u16, self.immediate(0)?));
        Ok(self.b.uint(self.queries.len() as u32 - 1))
    }

    pub(super) fn ray_query(&mut self, opcode: Opcode) -> Result<Value> {
        let number = self.integer(0)?;
        ensure!(!self.queries.is_empty(), Invalid, "a ray query is used before any is made");
        if let Some(known) = self.b.code().lane_bits(number, 0) {
            return self.use_query(opcode, known as usize % self.queries.len());
        }
        let result = self.b.declare(Scalar::I32, 1);
        let mut ty = Type::VOID;
        self.b.begin_switch(number);
        for query in 0..self.queries.len() {
            // The first query is the default, so that every number names one.
            if query == 0 {
                self.b.begin_case(&[], true);
            } else {
                self.b.begin_case(&[query as u32], false);
            }
            let value = self.use_query(opcode, query)?;
            ty = self.b.type_of(value);
            if ty != Type::VOID {
                self.b.write_typed(result, value);
            }
        }
        self.b.end();
        Ok(if ty == Type::VOID { Value::NONE } else { self.b.read(result, ty) })
    }

    fn use_query(&mut self, opcode: Opcode, query: usize) -> Result<Value> {
        let (object, fixed_flags) = self.queries[query];
        let inst = match opcode {
            Opcode::RayQueryTraceRayInline => {
                let scene = self.handle(1)?;
                let flags = self.integer(2)?;
                let point = Scalar::F32.times(3);
                let kind = self.b.resource(scene).kind;
                ensure!(
                    kind == ResourceKind::AccelerationStructure,
                    Invalid,
                    "a ray cannot be traced through a {kind}"
                );
                let flags = self.b.binary_bits(Op::Or, flags, fixed_flags.into());
                let mask = self.integer(3)?;
                let origin = self.vector(4, point)?;
                let nearest = self.argument_as(7, Type::F32)?;
                let direction = self.vector(8, point)?;
                let farthest = self.argument_as(11, Type::F32)?;
                let operands = [scene, flags, mask, origin, nearest, direction, farthest];
                self.b.with_operands(Inst::new(Op::RayStart, Type::VOID, []), &operands)
            }
            Opcode::RayQueryProceed => Inst::new(Op::RayProceed, Type::BOOL, []),
            Opcode::RayQueryAbort => Inst::new(Op::RayAbort, Type::VOID, []),
            Opcode::RayQueryCommitNonOpaqueTriangleHit => Inst::new(Op::RayCommit, Type::VOID, []),
            Opcode::RayQueryCommitProceduralPrimitiveHit => {
                Inst::new(Op::RayCommit, Type::VOID, [self.argument_as(1, Type::F32)?])
            }
            _ => return self.read_query(opcode, object),
        };
        Ok(self.b.emit(inst.with_object(object.into())))
    }

    fn read_query(&mut self, opcode: Opcode, object: u16) -> Result<Value> {
        let Some((property, is_committed)) = crate::rays::property_of(opcode) else {
            bail!(Unsupported, "the operation {} cannot be translated", opcode.name());
        };
        let ty = property.ty();
        let column = if property.is_matrix() { self.immediate(2)? } else { 0 };
        ensure!(column < 4, Invalid, "a transform has no column {column}");
        let operands =
            [self.b.uint(property as u32), self.b.boolean(is_committed), self.b.uint(column)];
        let whole = self.b.emit(Inst::new(Op::RayRead, ty, operands).with_object(object.into()));
        // DXIL reads one lane at a time, and the lane may be computed.
        let mut chosen = self.b.extract(whole, 0);
        for lane in 1..ty.lanes() {
            let wanted = self.integer(1)?;
            let is_chosen = self.b.binary_bits(Op::IEq, wanted, lane as u64);
            let value = self.b.extract(whole, lane);
            chosen = self.b.select(is_chosen, value, chosen);
        }
        Ok(chosen)
    }
}
