//! Arrays of descriptors. Each element is a binding of its own, and a computed index picks a case
//! of a switch.

use super::{Emit, Expr};
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, Type, Value};
use naga::{Statement, SwitchCase, SwitchValue};

/// The most cases that one access may grow to.
const CASES: u64 = 128;

impl Emit<'_> {
    /// The element that a handle names, if that is known here.
    pub(super) fn element_of(&self, handle: Value) -> Option<u32> {
        let Some(index) = self.function[handle].as_handle().index.some() else { return Some(0) };
        if let Some(known) = self.function.splat_bits(index) {
            return Some(known as u32);
        }
        self.chosen.iter().find(|(chosen, _)| *chosen == handle).map(|&(_, element)| element)
    }

    /// The length of the array that a handle indexes. One without a bound counts as the longest.
    fn array_length(&self, handle: Value) -> u32 {
        let resource = self.resource(handle);
        if resource.heap { u32::MAX } else { resource.count.unwrap_or(u32::MAX) }
    }

    /// Makes an access to resources. Outside an array it gives zero and does nothing.
    pub(super) fn access(&mut self, inst: &Inst) -> Result<Option<Expr>> {
        let is_unsettled = |&operand: &Value| {
            self.function[operand].op == Op::Handle && self.element_of(operand).is_none()
        };
        let mut unsettled =
            self.function.operands(inst).iter().copied().filter(is_unsettled).peekable();
        let Some(&handle) = unsettled.peek() else { return self.direct_access(inst) };
        // A texture and its sampler make a switch within a switch.
        let cases: u64 = unsettled.map(|handle| u64::from(self.array_length(handle))).product();
        self.need(
            cases <= CASES,
            format_args!("computed index into a heap or more than {CASES} descriptors"),
        )?;
        self.switch_on_handle(inst, handle)
    }

    fn switch_on_handle(&mut self, inst: &Inst, handle: Value) -> Result<Option<Expr>> {
        let mut result = None;
        if inst.ty != Type::VOID {
            let ty = self.ty(inst.ty);
            result = Some(self.variable("picked", ty, None));
        }
        let selector = self.value(self.function[handle].as_handle().index);
        let outer = self.take_block();
        let mut cases = Vec::new();
        for element in 0..self.array_length(handle) {
            self.chosen.push((handle, element));
            let value = self.access(inst)?;
            self.chosen.pop();
            if let (Some(result), Some(value)) = (result, value) {
                self.store(result, value);
            }
            cases.push(self.end_case(SwitchValue::U32(element)));
        }
        if let Some(result) = result {
            let zero = self.constant(inst.ty, 0);
            self.store(result, zero);
        }
        cases.push(self.end_case(SwitchValue::Default));
        self.block = outer;
        self.push(Statement::Switch { selector, cases });
        Ok(result.map(|result| self.load(result)))
    }

    fn end_case(&mut self, value: SwitchValue) -> SwitchCase {
        SwitchCase { value, body: self.take_block(), fall_through: false }
    }

    fn direct_access(&mut self, inst: &Inst) -> Result<Option<Expr>> {
        use Op::*;
        let result = match inst.op {
            LoadRow => self.load_row(inst)?,
            LoadWord => self.load_word(inst)?,
            AtomicWord => self.atomic_word(inst)?,
            BufferWords => self.buffer_words(inst.as_on_resource().handle)?,
            IncrementCounter | DecrementCounter => self.step_counter(inst)?,
            Sample | SampleLevel | SampleGradient | Gather => self.sample(inst)?,
            Fetch => self.fetch(inst)?,
            AtomicTexel => self.atomic_texel(inst)?,
            TextureSize => self.texture_size(inst)?,
            TextureLevels | TextureSamples => self.texture_count(inst)?,
            StoreWord => {
                self.store_word(inst.as_word_access())?;
                return Ok(None);
            }
            StoreTexel => {
                self.store_texel(inst.as_store_texel())?;
                return Ok(None);
            }
            op => return Err(self.no_equivalent(op)),
        };
        Ok(Some(result))
    }
}
