//! The record of one instruction. Its operands go to the module's pool as they are read.

use super::{State, alignment_of, coded, signed, split, too_short};
use crate::bitcode::{explicit_type, function as record};
use crate::model::{
    Atomic, Binary, Cast, Instruction, Operation, Predicate, Span, Type, TypeId, Value, ValueId,
    ValueKind,
};
use dxshift_interface::{Result, bail, ensure, error, limits};

/// What a call needs to know about the type of its function.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signature {
    result: Option<TypeId>,
    parameters: Span,
    /// Whether all parameters are known to be values, and not metadata.
    takes_only_values: bool,
}

/// The parameters of a function are searched only up to this number, since many functions may
/// share a long list.
const MOST_PARAMETERS: usize = 32;

/// The fields of an instruction that are still unread.
#[derive(Clone)]
struct Fields<'f> {
    rest: &'f [u64],
    /// The number of the instruction's result, from which operands count back.
    next_value: u32,
}

impl Fields<'_> {
    #[inline(always)]
    fn next(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(too_short)
    }

    #[inline]
    fn flags(&self) -> u8 {
        self.rest.first().map_or(0, |&flags| flags as u8)
    }
}

impl State<'_> {
    /// Reads an operand whose type the instruction implies.
    #[inline(always)]
    fn operand(&mut self, fields: &mut Fields<'_>) -> Result<ValueId> {
        let number = fields.next_value.wrapping_sub(fields.next()? as u32);
        let value = ValueId(self.values.position(number));
        self.module.operands.push(value);
        Ok(value)
    }

    /// Reads an operand and gives its type, which follows it if it is not defined yet.
    #[inline(always)]
    fn typed_operand(&mut self, fields: &mut Fields<'_>) -> Result<TypeId> {
        let value = self.operand(fields)?;
        match self.module.values.get(value.index()) {
            Some(value) => Ok(value.ty),
            None => self.type_id(fields.next()?),
        }
    }

    pub(super) fn signature_of(&self, function: TypeId) -> Option<Signature> {
        let module = &*self.module;
        let Type::Function(result, parameters) = module[function] else { return None };
        let is_value = |&ty: &TypeId| !matches!(module[ty], Type::Metadata);
        Some(Signature {
            result: (!matches!(module[result], Type::Void)).then_some(result),
            parameters,
            takes_only_values: parameters.len() <= MOST_PARAMETERS
                && module.type_list(parameters).iter().all(is_value),
        })
    }

    #[inline]
    fn target(&mut self, field: u64, blocks: u64) -> Result<()> {
        ensure!(field < blocks, Invalid, "block {field} does not exist");
        self.module.operands.push(ValueId(field as u32));
        Ok(())
    }

    #[inline]
    fn member(&self, aggregate: TypeId, index: u64) -> Result<TypeId> {
        self.module
            .member_type(aggregate, index)
            .ok_or_else(|| error!(Invalid, "a type has no member {index}"))
    }

    fn pointee(&self, pointer: TypeId) -> Result<(TypeId, u32)> {
        let Type::Pointer(pointee, space) = self.module[pointer] else {
            bail!(Invalid, "an operand is not a pointer")
        };
        Ok((pointee, space))
    }

    fn boolean(&mut self) -> TypeId {
        let boolean = self.boolean.unwrap_or_else(|| self.add_type(Type::Integer(1)));
        *self.boolean.insert(boolean)
    }

    #[inline(always)]
    pub(super) fn instruction(
        &mut self,
        code: u32,
        fields: &[u64],
        blocks: u64,
        offset: usize,
    ) -> Result<Operation> {
        let start = self.module.operands.len();
        let fields = &mut Fields {
            rest: fields,
            next_value: self.module.values.len() as u32 - self.values.shift,
        };
        let (operation, ty) = match code {
            record::BINARY => {
                let ty = self.typed_operand(fields)?;
                self.operand(fields)?;
                let binary = coded(fields.next()?, Binary::from_code)?;
                (Operation::Binary(binary, fields.flags()), Some(ty))
            }
            record::CALL => self.call(fields)?,
            record::EXTRACT_VALUE => {
                let mut ty = self.typed_operand(fields)?;
                for &index in fields.rest {
                    ty = self.member(ty, index)?;
                    self.module.operands.push(ValueId(index as u32));
                }
                if let [member] = *fields.rest {
                    let aggregate = self.module.operands[start];
                    match self.module.values.get_mut(aggregate.index()) {
                        Some(aggregate) => aggregate.note_extraction(member as u32),
                        None => self.tables.early_extractions.push((aggregate, member as u32)),
                    }
                }
                (Operation::ExtractValue, Some(ty))
            }
            record::CAST => {
                self.typed_operand(fields)?;
                let ty = self.type_id(fields.next()?)?;
                (Operation::Cast(coded(fields.next()?, Cast::from_code)?), Some(ty))
            }
            record::COMPARE => {
                let compared = self.typed_operand(fields)?;
                let boolean = self.boolean();
                self.operand(fields)?;
                let ty = match self.module[compared] {
                    Type::Vector(_, length) => self.add_type(Type::Vector(boolean, length)),
                    _ => boolean,
                };
                let predicate = coded(fields.next()?, Predicate::from_code)?;
                (Operation::Compare(predicate, fields.flags()), Some(ty))
            }
            record::SELECT => {
                let ty = self.typed_operand(fields)?;
                self.operand(fields)?;
                self.typed_operand(fields)?;
                // The record has the condition last, and the model has it first.
                if let [a, b, condition] = &mut self.module.operands[start..] {
                    [*a, *b, *condition] = [*condition, *a, *b];
                }
                (Operation::Select, Some(ty))
            }
            record::PHI => {
                let ty = self.type_id(fields.next()?)?;
                // A phi may name a later value, so its distances have signs.
                for &[distance, block] in fields.rest.as_chunks().0 {
                    let value =
                        self.value_id(u64::from(fields.next_value).wrapping_sub(signed(distance)));
                    self.module.operands.push(value);
                    self.target(block, blocks)?;
                }
                (Operation::Phi, Some(ty))
            }
            record::BRANCH => {
                let targets = fields.rest.split_off(..fields.rest.len().min(2)).unwrap_or_default();
                if targets.is_empty() {
                    return Err(too_short());
                }
                // The condition follows the two targets in the record, and precedes them in the
                // model.
                if targets.len() == 2 {
                    self.operand(fields)?;
                }
                for &target in targets {
                    self.target(target, blocks)?;
                }
                (Operation::Branch, None)
            }
            // A copy lets the fields of the other instructions stay in registers.
            _ => self.rare_instruction(code, &mut fields.clone(), blocks)?,
        };
        let module = &mut *self.module;
        let mut result = ValueId::NONE;
        if let Some(ty) = ty {
            result = ValueId(module.values.len() as u32);
            module.values.push(Value::new(ty, ValueKind::Result(module.instructions.len() as u32)));
        }
        let operands = Span { start: start as u32, end: module.operands.len() as u32 };
        module.instructions.push(Instruction {
            operation,
            result,
            operands,
            offset: offset as u32,
        });
        ensure!(
            module.instructions.len() <= limits::INSTRUCTIONS,
            Limit,
            "there are too many instructions"
        );
        Ok(operation)
    }

    #[inline(always)]
    fn call(&mut self, fields: &mut Fields<'_>) -> Result<(Operation, Option<TypeId>)> {
        let attributes = fields.next()?;
        if fields.next()? & explicit_type::CALL != 0 {
            fields.next()?;
        }
        let callee = self.operand(fields)?;
        // Its type says which arguments are metadata, so it cannot be taken on trust.
        let callee = self.module.values.get(callee.index());
        let callee = callee.ok_or_else(|| error!(Invalid, "a callee is not defined"))?;
        let signature = match callee.kind {
            ValueKind::Function(index) => self.tables.signatures[index as usize],
            _ => self
                .signature_of(self.pointee(callee.ty)?.0)
                .ok_or_else(|| error!(Invalid, "what is called is not a function"))?,
        };
        ensure!(
            fields.rest.len() == signature.parameters.len(),
            Invalid,
            "a call has the wrong number of arguments"
        );
        let next_value = fields.next_value;
        let numbers = fields.rest.iter().map(|&distance| next_value.wrapping_sub(distance as u32));
        if signature.takes_only_values {
            // A copy stays in registers.
            let mut values = self.values;
            for number in numbers {
                self.module.operands.push(ValueId(values.position(number)));
            }
            self.values.needed = values.needed;
        } else {
            self.mixed_arguments(numbers, signature.parameters);
        }
        Ok((Operation::Call(attributes as u16), signature.result))
    }

    #[cold]
    fn mixed_arguments(&mut self, numbers: impl Iterator<Item = u32>, parameters: Span) {
        let module = &mut *self.module;
        for (number, ty) in numbers.zip(&module.type_lists[parameters.range()]) {
            let is_metadata = matches!(module.types[ty.index()], Type::Metadata);
            let numbering = if is_metadata { &mut self.metadata } else { &mut self.values };
            module.operands.push(ValueId(numbering.position(number)));
        }
    }

    #[inline(never)]
    fn rare_instruction(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        blocks: u64,
    ) -> Result<(Operation, Option<TypeId>)> {
        Ok(match code {
            record::GEP => {
                let in_bounds = fields.next()? != 0;
                let _indexed_type = fields.next()?;
                let pointer = self.typed_operand(fields)?;
                let (mut ty, space) = self.pointee(pointer)?;
                // The first index steps over whole pointees.
                if !fields.rest.is_empty() {
                    self.typed_operand(fields)?;
                }
                while !fields.rest.is_empty() {
                    self.typed_operand(fields)?;
                    // Only a struct needs its index, and there it is a constant.
                    let index = match self.module.operands.last() {
                        Some(&index) if index.index() < self.module.values.len() => {
                            self.module.bits(index)
                        }
                        _ => None,
                    };
                    ty = self.member(ty, index.unwrap_or(u64::MAX))?;
                }
                (Operation::Gep(in_bounds), Some(self.pointer_to(ty, space)))
            }
            record::LOAD => {
                let pointer = self.typed_operand(fields)?;
                let &[.., alignment, volatile] = fields.rest else { return Err(too_short()) };
                let (ty, _) = self.pointee(pointer)?;
                (Operation::Load(alignment_of(alignment), volatile != 0), Some(ty))
            }
            record::STORE => {
                self.typed_operand(fields)?;
                self.typed_operand(fields)?;
                let ([alignment, volatile], _) = split(fields.rest)?;
                (Operation::Store(alignment_of(alignment), volatile != 0), None)
            }
            record::ALLOCA => {
                let ([ty, _, count, alignment], _) = split(fields.rest)?;
                let ty = self.type_id(ty)?;
                let count = self.value_id(count);
                self.module.operands.push(count);
                let pointer = if alignment & explicit_type::ALLOCA != 0 {
                    self.pointer_to(ty, 0)
                } else {
                    ty
                };
                (Operation::Alloca(alignment_of(alignment)), Some(pointer))
            }
            record::ATOMIC => {
                self.module.has_atomics = true;
                let pointer = self.typed_operand(fields)?;
                self.operand(fields)?;
                let atomic = coded(fields.next()?, Atomic::from_code)?;
                let (ty, _) = self.pointee(pointer)?;
                (Operation::Atomic(atomic), Some(ty))
            }
            record::COMPARE_EXCHANGE => {
                self.module.has_atomics = true;
                self.typed_operand(fields)?;
                let members = [self.typed_operand(fields)?, self.boolean()];
                self.operand(fields)?;
                let members = Span::push(&mut self.module.type_lists, members);
                let pair = self.add_type(Type::Struct { name: None, members, packed: false });
                (Operation::CompareExchange, Some(pair))
            }
            record::INSERT_VALUE => {
                let ty = self.typed_operand(fields)?;
                self.typed_operand(fields)?;
                self.module.operands.extend(fields.rest.iter().map(|&index| ValueId(index as u32)));
                (Operation::InsertValue, Some(ty))
            }
            record::EXTRACT_ELEMENT => {
                let vector = self.typed_operand(fields)?;
                self.typed_operand(fields)?;
                (Operation::ExtractElement, Some(self.member(vector, 0)?))
            }
            record::INSERT_ELEMENT => {
                let vector = self.typed_operand(fields)?;
                self.operand(fields)?;
                self.typed_operand(fields)?;
                (Operation::InsertElement, Some(vector))
            }
            record::SHUFFLE => {
                let vector = self.typed_operand(fields)?;
                self.operand(fields)?;
                let mask = self.typed_operand(fields)?;
                let Type::Vector(_, length) = self.module[mask] else {
                    bail!(Invalid, "a mask is not a vector")
                };
                let element = self.member(vector, 0)?;
                (Operation::Shuffle, Some(self.add_type(Type::Vector(element, length))))
            }
            record::SWITCH => {
                let _selector_type = fields.next()?;
                self.operand(fields)?;
                self.target(fields.next()?, blocks)?;
                // The cases name their constants by number, not by distance.
                for &[constant, target] in fields.rest.as_chunks().0 {
                    let constant = self.value_id(constant);
                    self.module.operands.push(constant);
                    self.target(target, blocks)?;
                }
                (Operation::Switch, None)
            }
            record::RETURN => {
                if !fields.rest.is_empty() {
                    self.typed_operand(fields)?;
                }
                (Operation::Return, None)
            }
            record::UNREACHABLE => (Operation::Unreachable, None),
            _ => bail!(Invalid, "instruction record {code} is not allowed in DXIL"),
        })
    }
}
