//! The records of types, attributes, constants, metadata and symbols.

use super::stream::Stream;
use super::{Extent, State, coded, signed, split, too_short};
use crate::bitcode::{attribute, constant, metadata, symbol, types};
use crate::model::{
    Attribute, AttributeGroup, Binary, Cast, Metadata, Operation, Predicate, Span, Type, TypeId,
    Value, ValueId, ValueKind,
};
use crate::opcode::OPERATION_PREFIX;
use dxshift_interface::{Result, bail, ensure, error};
use std::mem::take;

impl State<'_> {
    #[inline]
    pub(super) fn type_record(&mut self, code: u32, stream: &mut Stream) -> Result<()> {
        if code == types::STRUCT_NAME {
            self.name = self.description(stream);
            return Ok(());
        }
        let ty = match (code, stream.fields()) {
            (types::COUNT, _) => return Ok(()),
            (types::VOID, _) => Type::Void,
            (types::LABEL, _) => Type::Label,
            (types::METADATA, _) => Type::Metadata,
            (types::HALF, _) => Type::Float(16),
            (types::FLOAT, _) => Type::Float(32),
            (types::DOUBLE, _) => Type::Float(64),
            // DXC leaves this in some folded constants, and the validator lets it pass.
            (types::DOUBLE_PAIR, _) => Type::Float(128),
            (types::INTEGER, &[width @ 1..=64]) => Type::Integer(width as u32),
            (types::OPAQUE, _) => Type::Opaque(take(&mut self.name)),
            // A struct may point to itself, so this one reference can lie ahead.
            (types::POINTER, &[pointee, space]) => {
                Type::Pointer(TypeId(pointee as u32), space as u32)
            }
            (types::ARRAY, &[length @ ..=0xffff_ffff, element]) => {
                Type::Array(self.type_id(element)?, length as u32)
            }
            (types::VECTOR, &[length @ 1..=1024, element]) => {
                Type::Vector(self.type_id(element)?, length as u32)
            }
            (types::STRUCT | types::NAMED_STRUCT, [packed, members @ ..]) => Type::Struct {
                name: if code == types::NAMED_STRUCT { Some(take(&mut self.name)) } else { None },
                members: self.type_list(members)?,
                packed: *packed != 0,
            },
            (types::FUNCTION, [_variadic, result, parameters @ ..]) => {
                Type::Function(self.type_id(*result)?, self.type_list(parameters)?)
            }
            _ => bail!(Invalid, "type record {code} is malformed or not allowed in DXIL"),
        };
        self.add_type(ty);
        Ok(())
    }

    fn type_list(&mut self, fields: &[u64]) -> Result<Span> {
        let start = self.module.type_lists.len() as u32;
        for &field in fields {
            let ty = self.type_id(field)?;
            self.module.type_lists.push(ty);
        }
        Ok(Span { start, end: self.module.type_lists.len() as u32 })
    }

    /// Checks the references that lay ahead, and notes the types that instructions give without
    /// naming them.
    pub(super) fn index_types(&mut self) -> Result<()> {
        for index in 0..self.module.types.len() {
            match self.module.types[index] {
                Type::Integer(1) => self.boolean = Some(TypeId(index as u32)),
                Type::Pointer(pointee, space) => {
                    let is_named = |ty: &Type| {
                        matches!(ty, Type::Struct { name: Some(_), .. } | Type::Opaque(_))
                    };
                    let is_known = pointee.index() < index
                        || self.module.types.get(pointee.index()).is_some_and(is_named);
                    ensure!(is_known, Invalid, "type {} is not defined", pointee.0);
                    *self.known_pointer(pointee, space) = Some(TypeId(index as u32));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn attribute_record(&mut self, code: u32, fields: &[u64]) -> Result<()> {
        if code == attribute::LIST {
            self.module
                .attribute_lists
                .push(Span::push(&mut self.module.numbers, fields.iter().copied()));
        } else if code == attribute::GROUP {
            let ([id, slot], mut rest) = split(fields)?;
            let start = self.module.attributes.len() as u32;
            while !rest.is_empty() {
                // Each attribute starts with a field that says what it consists of.
                let attribute;
                (attribute, rest) = match rest {
                    [attribute::FLAG, key, rest @ ..] => (Attribute::Flag(*key as u32), rest),
                    [attribute::NUMBER, key, value, rest @ ..] => {
                        (Attribute::Number(*key as u32, *value), rest)
                    }
                    [kind @ (attribute::KEY | attribute::KEY_AND_VALUE), rest @ ..] => {
                        let (key, rest) = self.terminated(rest)?;
                        let (value, rest) = if *kind == attribute::KEY_AND_VALUE {
                            self.terminated(rest)?
                        } else {
                            (Span::default(), rest)
                        };
                        (Attribute::Text(key, value), rest)
                    }
                    _ => bail!(Invalid, "an attribute is malformed"),
                };
                self.module.attributes.push(attribute);
            }
            let attributes = Span { start, end: self.module.attributes.len() as u32 };
            self.module.attribute_groups.push(AttributeGroup {
                id: id as u32,
                slot: slot as u32,
                attributes,
            });
        }
        Ok(())
    }

    /// A string that ends with zero, and the fields after it.
    fn terminated<'f>(&mut self, fields: &'f [u64]) -> Result<(Span, &'f [u64])> {
        let length = fields.iter().position(|&field| field == 0).ok_or_else(too_short)?;
        Ok((self.text(&fields[..length]), &fields[length + 1..]))
    }

    #[inline]
    pub(super) fn constant_record(&mut self, code: u32, fields: &[u64]) -> Result<()> {
        if let (constant::SET_TYPE, &[ty]) = (code, fields) {
            self.constant_type = Some(self.type_id(ty)?);
            return Ok(());
        }
        // Until a record says otherwise, constants are 32-bit integers.
        let default = || {
            self.module
                .types
                .iter()
                .position(|ty| *ty == Type::Integer(32))
                .map(|at| TypeId(at as u32))
        };
        let ty = self
            .constant_type
            .or_else(default)
            .ok_or_else(|| error!(Invalid, "a constant has no type"))?;
        self.constant_type = Some(ty);
        let low_bits = |bits: u64, width: u32| bits & u64::MAX >> (64 - width);
        let kind = match (code, fields, self.module[ty]) {
            (constant::NULL, ..) => ValueKind::Null,
            (constant::UNDEF, ..) => ValueKind::Undef,
            (constant::INTEGER, &[value], Type::Integer(width)) => {
                ValueKind::Integer(low_bits(signed(value), width))
            }
            (constant::FLOAT, &[high, _], Type::Float(128)) => ValueKind::Float(high),
            (constant::FLOAT, &[bits], Type::Float(width)) => {
                ValueKind::Float(low_bits(bits, width))
            }
            (constant::AGGREGATE, ..) => {
                ValueKind::Aggregate(self.constant_operands(fields.iter().copied()))
            }
            (constant::DATA | constant::STRING | constant::C_STRING, ..) => {
                let terminator = (code == constant::C_STRING).then_some(0);
                ValueKind::Data(Span::push(
                    &mut self.module.numbers,
                    fields.iter().copied().chain(terminator),
                ))
            }
            (constant::BINARY, &[operation, a, b, ref flags @ ..], _) => {
                let flags = flags.first().map_or(0, |&flags| flags as u8);
                self.expression(
                    Operation::Binary(coded(operation, Binary::from_code)?, flags),
                    [a, b],
                )
            }
            (constant::CAST, &[cast, _, value], _) => {
                self.expression(Operation::Cast(coded(cast, Cast::from_code)?), [value])
            }
            (constant::COMPARE, &[_, a, b, predicate], _) => self
                .expression(Operation::Compare(coded(predicate, Predicate::from_code)?, 0), [a, b]),
            (constant::SELECT, &[condition, a, b], _) => {
                self.expression(Operation::Select, [condition, a, b])
            }
            (constant::GEP | constant::IN_BOUNDS_GEP, [_, _, ..], _) => {
                // Pairs of type and value, perhaps after the type that is indexed.
                let operands = fields[fields.len() % 2 + 1..].iter().step_by(2).copied();
                self.expression(Operation::Gep(code == constant::IN_BOUNDS_GEP), operands)
            }
            _ => bail!(Invalid, "constant record {code} is malformed or not allowed in DXIL"),
        };
        self.module.values.push(Value::new(ty, kind));
        Ok(())
    }

    fn constant_operands(&mut self, numbers: impl IntoIterator<Item = u64>) -> Span {
        let values = numbers.into_iter().map(|number| ValueId(self.values.position(number as u32)));
        Span::push(&mut self.module.operands, values)
    }

    fn expression(
        &mut self,
        operation: Operation,
        numbers: impl IntoIterator<Item = u64>,
    ) -> ValueKind {
        ValueKind::Expression(operation, self.constant_operands(numbers))
    }

    #[inline]
    pub(super) fn metadata_record(&mut self, code: u32, stream: &mut Stream) -> Result<()> {
        let item = match code {
            metadata::STRING => Metadata::String(stream.text(0, &mut self.module.text)),
            metadata::NAME => {
                self.name = stream.text(0, &mut self.module.text);
                return Ok(());
            }
            metadata::KIND => {
                if self.extent == Extent::Code
                    && let Some(record) = stream.postpone()
                {
                    self.tables.postponed_kinds.push(record);
                    return Ok(());
                }
                return self.kind_record(stream);
            }
            _ => {
                let fields = stream.fields();
                match code {
                    metadata::VALUE => {
                        let ([_ty, number], _) = split(fields)?;
                        Metadata::Value(self.value_id(number))
                    }
                    metadata::NODE => Metadata::Node(self.node(fields, 0)),
                    metadata::DISTINCT_NODE => Metadata::Distinct(self.node(fields, 0)),
                    metadata::NAMED_NODE => {
                        let nodes = self.node(fields, 1);
                        self.module.named_metadata.push((take(&mut self.name), nodes));
                        return Ok(());
                    }
                    _ => Metadata::Debug(
                        code,
                        Span::push(&mut self.module.numbers, fields.iter().copied()),
                    ),
                }
            }
        };
        self.module.metadata.push(item);
        Ok(())
    }

    fn kind_record(&mut self, stream: &mut Stream) -> Result<()> {
        let [kind] = stream.first_fields()?;
        let name = stream.text(1, &mut self.module.text);
        self.module.metadata_kinds.push((kind as u32, name));
        Ok(())
    }

    pub(super) fn read_postponed_kinds(&mut self, stream: &mut Stream) -> Result<()> {
        for index in 0..self.tables.postponed_kinds.len() {
            stream.resume(self.tables.postponed_kinds[index], |stream| self.kind_record(stream))?;
        }
        self.tables.postponed_kinds.clear();
        Ok(())
    }

    /// The operands of a node count from 1, as 0 is null. Those of a named node count from 0, and
    /// get a `bias` of 1.
    fn node(&mut self, fields: &[u64], bias: u64) -> Span {
        // A copy stays in registers.
        let mut numbering = self.metadata;
        let operands = fields.iter().map(|field| numbering.metadata_id(field.wrapping_add(bias)));
        let operands = Span::push(&mut self.module.nodes, operands);
        self.metadata = numbering;
        operands
    }

    /// The opcode tells operations apart, so the code does not depend on the rest of their names.
    fn symbol_name(&mut self, stream: &mut Stream) -> Span {
        let text = &mut self.module.text;
        let start = stream.text_start(1, OPERATION_PREFIX.len(), text);
        if self.extent == Extent::Code && text[start.range()].starts_with(OPERATION_PREFIX) {
            stream.skip_record();
            return start;
        }
        Span { start: start.start, end: stream.text(1, text).end }
    }

    pub(super) fn symbol_record(&mut self, code: u32, stream: &mut Stream) -> Result<()> {
        let [number] = stream.first_fields()?;
        let name = self.symbol_name(stream);
        if code == symbol::VALUE {
            let value = self.value_id(number);
            match self.module.values.get(value.index()).map(|value| value.kind) {
                Some(ValueKind::Global(index)) => self.module.globals[index as usize].name = name,
                Some(ValueKind::Function(index)) => {
                    self.module.functions[index as usize].name = name
                }
                _ => self.module.value_names.push((value, name)),
            }
        } else if let (symbol::BLOCK, Some(function)) = (code, self.current_function()) {
            let blocks = self.module.functions[function].blocks;
            ensure!(
                number < blocks.len() as u64,
                Invalid,
                "block {number} has a name but does not exist"
            );
            self.module.block_names.push((blocks.start + number as u32, name));
        }
        Ok(())
    }
}
