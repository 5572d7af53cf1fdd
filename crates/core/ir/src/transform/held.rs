//! Remembers what a shader stores to an output, for a pass that needs it at the end.

use crate::view::StoreVarying;
use crate::{Builder, Inst, Scalar, Type, Value, Variable, VaryingId};
use dxshift_interface::{ComponentType, Side, Varying};

/// An output of 32-bit floats, with four variables that follow its stores.
#[derive(Clone, Copy)]
pub struct Held {
    id: VaryingId,
    lanes: usize,
    variables: Variable,
}

impl Held {
    /// The first such output of stream 0 that passes `test`.
    pub fn find(outputs: &[Varying], test: impl Fn(&Varying) -> bool) -> Option<Self> {
        let fits = |output: &Varying| {
            output.component == ComponentType::Float32 && output.stream == 0 && test(output)
        };
        let index = outputs.iter().position(fits)?;
        let id = VaryingId::new(Side::Output, index);
        Some(Self { id, lanes: outputs[index].lanes(), variables: Variable::default() })
    }

    /// Lanes that the output lacks are 1, as a colour without alpha is opaque.
    pub fn declare(&mut self, b: &mut Builder) {
        self.variables = b.declare(Scalar::F32, 4);
        let one = b.float(Type::F32, 1.0);
        for lane in self.lanes..4 {
            b.write(self.variables.offset(lane), one);
        }
    }

    /// Looks at a `StoreVarying`.
    pub fn note(&self, b: &mut Builder, store: &Inst, operands: &[Value]) {
        if store.varying() == self.id {
            let StoreVarying { value, .. } = StoreVarying::from_list(operands);
            b.write(self.variables.offset(store.first_lane()), value);
        }
    }

    /// All four lanes as they are now.
    pub fn read(&self, b: &mut Builder) -> Value {
        b.read(self.variables, Scalar::F32.times(4))
    }

    /// One lane as it is now.
    pub fn lane(&self, b: &mut Builder, lane: usize) -> Value {
        b.read(self.variables.offset(lane), Type::F32)
    }

    /// Stores over what the shader stored, from the first lane on.
    pub fn replace(&self, b: &mut Builder, value: Value) {
        let value = b.swizzle(value, 0..self.lanes.min(b.type_of(value).lanes()));
        b.store_varying(self.id, 0, value, Value::NONE);
    }
}
