//! Names, types, constants and metadata operands.

use super::{Printer, put};
use crate::model::{Metadata, MetadataId, Operation, Span, Type, TypeId, ValueId, ValueKind};
use dxshift_interface::{Result, ensure, limits};
use dxshift_ir::{Scalar, eval};

impl Printer<'_> {
    pub(super) fn quoted(&mut self, before: &str, text: &[u8]) {
        put!(self, "{before}\"");
        for &byte in text {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.text.push(byte.into()),
                _ => put!(self, "\\{byte:02X}"),
            }
        }
        self.text.push('"');
    }

    pub(super) fn bare_name(&mut self, name: &[u8]) {
        let is_plain =
            name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte));
        if is_plain && !name.first().is_some_and(u8::is_ascii_digit) {
            self.text.extend(name.iter().map(|&byte| char::from(byte)))
        } else {
            self.quoted("", name)
        }
    }

    pub(super) fn name(&mut self, sigil: char, name: &[u8]) {
        self.text.push(sigil);
        self.bare_name(name);
    }

    fn nested(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.depth += 1;
        ensure!(
            self.depth as usize <= limits::LAYOUT_NESTING,
            Limit,
            "types or constants nest too deeply"
        );
        print(self)?;
        self.depth -= 1;
        self.check_length()
    }

    pub(super) fn braces<T>(
        &mut self,
        packed: bool,
        items: &[T],
        print: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        let space = if items.is_empty() { "" } else { " " };
        put!(self, "{}{space}", if packed { "<{" } else { "{" });
        self.list(items, ", ", print)?;
        put!(self, "{space}{}", if packed { "}>" } else { "}" });
        Ok(())
    }

    pub(super) fn ty(&mut self, ty: TypeId) -> Result<()> {
        self.nested(|printer| printer.type_text(ty))
    }

    fn type_text(&mut self, ty: TypeId) -> Result<()> {
        let module = self.module;
        match module[ty] {
            Type::Void => put!(self, "void"),
            Type::Label => put!(self, "label"),
            Type::Metadata => put!(self, "metadata"),
            Type::Integer(width) => put!(self, "i{width}"),
            Type::Float(16) => put!(self, "half"),
            Type::Float(32) => put!(self, "float"),
            Type::Float(128) => put!(self, "ppc_fp128"),
            Type::Float(_) => put!(self, "double"),
            Type::Pointer(pointee, space) => {
                self.ty(pointee)?;
                if space == 0 { put!(self, "*") } else { put!(self, " addrspace({space})*") }
            }
            Type::Array(element, length) | Type::Vector(element, length) => {
                let [open, close] = self.brackets(ty);
                put!(self, "{open}{length} x ");
                self.ty(element)?;
                self.text.push(close);
            }
            Type::Struct { name: Some(name), .. } | Type::Opaque(name) => {
                self.name('%', module.text(name))
            }
            Type::Struct { members, packed, .. } => {
                self.braces(packed, module.type_list(members), |printer, &member| {
                    printer.ty(member)
                })?;
            }
            Type::Function(result, parameters) => {
                self.ty(result)?;
                put!(self, " (");
                self.list(module.type_list(parameters), ", ", |printer, &parameter| {
                    printer.ty(parameter)
                })?;
                put!(self, ")");
            }
        }
        Ok(())
    }

    fn brackets(&self, ty: TypeId) -> [char; 2] {
        if matches!(self.module[ty], Type::Vector(..)) { ['<', '>'] } else { ['[', ']'] }
    }

    pub(super) fn typed(&mut self, value: ValueId) -> Result<()> {
        self.ty(self.module[value].ty)?;
        self.text.push(' ');
        self.value(value)
    }

    pub(super) fn typed_list(&mut self, values: &[ValueId]) -> Result<()> {
        self.list(values, ", ", |printer, &value| printer.typed(value))
    }

    pub(super) fn value(&mut self, value: ValueId) -> Result<()> {
        self.nested(|printer| printer.value_text(value))
    }

    fn value_text(&mut self, value: ValueId) -> Result<()> {
        let module = self.module;
        let ty = self.module[value].ty;
        let [open, close] = self.brackets(ty);
        match (module[value].kind, module[ty]) {
            (ValueKind::Global(index), _) => match module.globals[index as usize].name {
                name if name.is_empty() => put!(self, "@{}", self.numbers[value.index()]),
                name => self.name('@', module.text(name)),
            },
            (ValueKind::Function(index), _) => {
                self.name('@', module.text(module.functions[index as usize].name))
            }
            (ValueKind::Argument | ValueKind::Result(_), _) => match self.names.get(&value) {
                Some(name) => self.name('%', name),
                None => put!(self, "%{}", self.numbers[value.index()]),
            },
            (ValueKind::Undef, _) => put!(self, "undef"),
            (ValueKind::Null, Type::Integer(_) | Type::Float(_)) => self.number(ty, 0),
            (ValueKind::Null, Type::Pointer(..)) => put!(self, "null"),
            (ValueKind::Null, _) => put!(self, "zeroinitializer"),
            (ValueKind::Integer(bits) | ValueKind::Float(bits), _) => self.number(ty, bits),
            (ValueKind::Aggregate(members), Type::Struct { packed, .. }) => {
                self.braces(packed, module.operands(members), |printer, &member| {
                    printer.typed(member)
                })?;
            }
            (ValueKind::Aggregate(elements), _) => {
                self.text.push(open);
                self.typed_list(module.operands(elements))?;
                self.text.push(close);
            }
            (ValueKind::Data(numbers), _) => {
                let element = module.member_type(ty, 0).unwrap_or(ty);
                let numbers = &module.numbers[numbers.range()];
                if module[element] == Type::Integer(8) && open == '[' {
                    self.quoted("c", &numbers.iter().map(|&byte| byte as u8).collect::<Vec<_>>());
                    return Ok(());
                }
                self.text.push(open);
                self.list(numbers, ", ", |printer, &bits| {
                    printer.ty(element)?;
                    printer.text.push(' ');
                    printer.number(element, bits);
                    Ok(())
                })?;
                self.text.push(close);
            }
            (ValueKind::Expression(operation, operands), _) => {
                let operands = module.operands(operands);
                self.mnemonic(operation, operands);
                put!(self, " (");
                if matches!(operation, Operation::Gep(_)) {
                    self.pointee(operands[0])?;
                    put!(self, ", ");
                }
                self.typed_list(operands)?;
                if matches!(operation, Operation::Cast(_)) {
                    put!(self, " to ");
                    self.ty(ty)?;
                }
                put!(self, ")");
            }
        }
        Ok(())
    }

    pub(super) fn pointee(&mut self, pointer: ValueId) -> Result<()> {
        match self.module.pointee(pointer) {
            Some((ty, _)) => self.ty(ty),
            None => Ok(()),
        }
    }

    fn number(&mut self, ty: TypeId, bits: u64) {
        match self.module[ty] {
            Type::Integer(1) => put!(self, "{}", bits != 0),
            Type::Integer(width) => put!(self, "{}", (bits << (64 - width)) as i64 >> (64 - width)),
            Type::Float(16) => put!(self, "0xH{bits:04X}"),
            Type::Float(128) => put!(self, "0xM{bits:016X}{:016X}", 0),
            ty => {
                let number = eval::to_float(
                    if ty == Type::Float(32) { Scalar::F32 } else { Scalar::F64 },
                    bits,
                );
                let short = format!("{number:.6e}");
                // LLVM prints six decimals if they give the same number again, and else the bits of
                // a double.
                match short.split_once('e') {
                    Some((digits, exponent)) if short.parse() == Ok(number) => {
                        put!(self, "{digits}e{:+03}", exponent.parse().unwrap_or(0))
                    }
                    _ => put!(self, "0x{:X}", number.to_bits()),
                }
            }
        }
    }

    pub(super) fn node(&mut self, operands: Span) -> Result<()> {
        put!(self, "!{{");
        self.list(&self.module.nodes[operands.range()], ", ", |printer, &operand| {
            printer.metadata(operand)
        })?;
        put!(self, "}}");
        Ok(())
    }

    pub(super) fn metadata(&mut self, id: Option<MetadataId>) -> Result<()> {
        match id.map(|id| (self.module[id], self.order.node_numbers[id.index()])) {
            Some((Metadata::String(text), _)) => self.quoted("!", self.module.text(text)),
            Some((Metadata::Value(value), _)) => self.typed(value)?,
            Some((_, Some(number))) => put!(self, "!{number}"),
            _ => put!(self, "null"),
        }
        Ok(())
    }
}
