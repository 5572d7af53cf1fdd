//! Arrays of descriptors. Each element is a binding of its own, and a computed index picks a case
//! of a switch.

use super::{Emit, Expr};
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, Type, Value};
use naga::{Block, Statement, SwitchCase, SwitchValue};

/// The most cases that one access may grow to.
const CASES: u64 = 128;

impl Emit<'_> {
    /// The element that a handle names, if that is known here.
    pub(super) fn element_of(&self, handle: Value) -> Option<u32> {
        let Some(index) = self.function[handle].args[0].some() else { return Some(0) };
        let chosen =
            || self.chosen.iter().find(|(known, _)| *known == handle).map(|&(_, element)| element);
        self.function.splat_bits(index).map(|bits| bits as u32).or_else(chosen)
    }

    /// Makes an access to resources. Outside an array it gives zero and does nothing.
    pub(super) fn access(&mut self, inst: &Inst) -> Result<Option<Expr>> {
        let handles = self
            .function
            .operands(inst)
            .iter()
            .filter(|&&operand| self.function[operand].op == Op::Handle);
        let mut open = handles.filter(|&&handle| self.element_of(handle).is_none()).peekable();
        let Some(&&handle) = open.peek() else { return self.direct_access(inst) };
        let count = |handle: Value| {
            self.resource(handle).count.filter(|_| !self.resource(handle).heap).unwrap_or(u32::MAX)
        };
        let (cases, elements) =
            (open.map(|&handle| u64::from(count(handle))).product::<u64>(), count(handle));
        self.need(
            cases <= CASES,
            format_args!("computed index into a heap or more than {CASES} descriptors"),
        )?;
        let result = (inst.ty != Type::VOID).then(|| {
            let ty = self.ty(inst.ty);
            self.variable("picked", ty, None)
        });
        let (selector, mut cases) = (self.value(self.function[handle].args[0]), Vec::new());
        let outer = self.take_block();
        for element in 0..=elements {
            self.chosen.push((handle, element));
            let value = if element < elements {
                self.access(inst)?
            } else {
                result.map(|_| self.constant(inst.ty, 0))
            };
            self.chosen.pop();
            result.zip(value).into_iter().for_each(|(result, value)| self.store(result, value));
            let value =
                if element < elements { SwitchValue::U32(element) } else { SwitchValue::Default };
            let body: Block = self.take_block();
            cases.push(SwitchCase { value, body, fall_through: false });
        }
        self.block = outer;
        self.push(Statement::Switch { selector, cases });
        Ok(result.map(|result| self.load(result)))
    }

    fn direct_access(&mut self, inst: &Inst) -> Result<Option<Expr>> {
        use Op::*;
        match inst.op {
            LoadRow => self.load_row(inst).map(Some),
            LoadWord | AtomicWord | BufferWords | IncrementCounter | DecrementCounter => {
                self.read_buffer(inst).map(Some)
            }
            StoreWord => self.store_word(inst).map(|()| None),
            Sample | SampleLevel | SampleGradient | Gather => self.sample(inst).map(Some),
            Fetch | AtomicTexel | TextureSize | TextureLevels | TextureSamples => {
                self.read_texels(inst).map(Some)
            }
            StoreTexel => self.store_texel(inst).map(|()| None),
            op => self.need(false, format_args!("equivalent of {}", op.name())).map(|()| None),
        }
    }
}
