//! What an effect needs besides its shaders: the layout of its buffers, and the expressions of its
//! states.

use super::resource::Origin;
use super::{Lower, Purpose};
use crate::fault::{Result, require};
use crate::layout::{Packing, ROW, WORD};
use crate::tree::{ExpressionId, VariableId};
use crate::types::{Base, Numeric, Type};
use dxshift_interface::{ComponentType, Layout, Member, Side, Varying, limits};
use dxshift_ir::{Scalar, Value, VaryingId};
use foldhash::HashMap;

/// Each attempt finds at least one mark, and an expression has few loops and arrays.
const ATTEMPTS: usize = 8;

impl Lower<'_> {
    /// The offset of each numeric uniform in its buffer, in bytes.
    pub fn uniform_offsets(&mut self) -> Result<HashMap<VariableId, u32>> {
        self.lay_out_uniforms(&[]).map(|()| self.t.uniforms.offsets.clone())
    }

    /// Fills the builder's module with an expression. Each uniform that it reads is a buffer of its
    /// own, and each register of its value is an output.
    pub fn state_expression(&mut self, value: ExpressionId) -> Result<()> {
        self.lay_out_uniforms(&[])?;
        self.purpose = Purpose::State;
        self.t.marks = Default::default();
        for attempt in 1.. {
            let marks = self.t.marks.count();
            let result = self.attempt_state(value);
            if marks == self.t.marks.count() {
                result?;
                break;
            }
            require!(
                attempt < ATTEMPTS,
                self.at,
                Limit,
                "unrolling does not settle within {ATTEMPTS} attempts"
            );
        }
        let packing = if self.is_legacy() { Packing::Registers } else { Packing::Rows };
        for (resource, &origin) in self.t.resources.origins.iter().enumerate() {
            let Origin::Constants(id, _) = origin else { continue };
            let ty = self.program[id].ty;
            let name = self.reflected_name(id);
            let default = self.default_words(id, packing);
            let size = self.types.size(ty, packing);
            let ty = self.program.describe(ty, packing, &self.sources.symbols);
            let members = vec![
                Member::default()
                    .with_name(name)
                    .with_offset(0)
                    .with_size(size)
                    .with_ty(ty)
                    .with_used(true)
                    .with_default(default),
            ];
            self.b.module.interface.resources[resource].layout =
                Some(Layout::default().with_size(size).with_members(members));
        }
        Ok(())
    }

    fn attempt_state(&mut self, value: ExpressionId) -> Result<()> {
        self.begin_attempt();
        self.begin_function(0);
        self.locate(self.program[value].at, Base::Int);
        self.start_globals()?;
        let parts = self.expression(value)?;
        let ty = self.program[value].ty;
        // The runtime takes a matrix by column, however its variable is stored.
        let ty =
            ty.numeric().map_or(ty, |numeric| Numeric { row_major: Some(false), ..numeric }.into());
        let rows = self.types.size(ty, Packing::Registers) / ROW;
        let most = limits::SIGNATURE_ELEMENTS;
        require!(
            rows as usize <= most,
            self.at,
            Limit,
            "a state's value takes more than {most} registers"
        );
        let is_float = self.is_legacy()
            || self.types.innermost(ty).0.numeric().is_some_and(|it| it.base.is_float());
        let component = if is_float { ComponentType::Float32 } else { ComponentType::Uint32 };
        for row in 0..rows {
            self.b.declare_varying(
                Side::Output,
                Varying::default()
                    .with_index(row)
                    .with_register(Some(row))
                    .with_mask(15)
                    .with_used(15)
                    .with_component(component),
            );
        }
        self.types.each_placed(
            ty,
            Packing::Registers,
            (0, 0),
            &mut |leaf: Type, first, offset| {
                let numeric = leaf.numeric().unwrap_or(Numeric::scalar(Base::Float));
                for index in 0..numeric.count() as u32 {
                    let lane = parts[(first + index) as usize];
                    let at =
                        ((offset + Packing::Registers.offset_of(numeric, index)) / WORD) as usize;
                    let number = self.b.cast(&[lane], self.scalar(numeric.base));
                    let number = if is_float {
                        self.convert_value(number, numeric.base, Base::Float)
                    } else {
                        self.b.reinterpret(number, Scalar::I32)
                    };
                    self.b.store_varying(
                        VaryingId::new(Side::Output, at / 4),
                        at % 4,
                        number,
                        Value::NONE,
                    );
                }
                self.b.check()
            },
        )?;
        self.b.module.main = self.b.finish_function()?;
        Ok(())
    }
}
