//! A module as the text that `dxc -dumpbin` prints: LLVM 3.7's assembly, with a comment on each
//! operation.

mod code;
mod comments;
mod debug;
mod order;
mod values;

use crate::bitcode::attribute::ALIGN;
use crate::model::{Attribute, Metadata, Module, Type, ValueId};
use dxshift_interface::{Interface, Result, Side, ensure, lane_letters, limits, printable};
use foldhash::HashMap;

/// Appends to the text of a printer, which cannot fail.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $printer.text, format_args!($($format)*));
    }};
}
use put;

/// The slot of the attributes that belong to a function itself.
const FUNCTION_SLOT: u32 = u32::MAX;

struct Printer<'m> {
    module: &'m Module,
    text: String,
    starts: Vec<(u32, usize)>,
    order: order::Order,
    /// The number of each argument, result or global that has no name.
    numbers: Vec<u32>,
    names: HashMap<ValueId, &'m [u8]>,
    block_numbers: Vec<u32>,
    block_names: HashMap<u32, &'m [u8]>,
    /// The text of the attributes in each slot of each list.
    attributes: HashMap<(u32, u32), String>,
    /// The texts of function attributes, in the order of their numbers.
    groups: Vec<String>,
    group_numbers: HashMap<String, usize>,
    /// Types and constants inside one another.
    depth: u32,
}

/// The listing of a module, after comments on its interface.
pub fn listing(module: &Module, interface: &Interface) -> Result<String> {
    listing_with_starts(module, interface, &mut Vec::new())
}

/// The same. `starts` gets each instruction's offset in the file and in the text.
pub fn listing_with_starts(
    module: &Module,
    interface: &Interface,
    starts: &mut Vec<(u32, usize)>,
) -> Result<String> {
    let mut printer = Printer {
        module,
        text: String::new(),
        starts: Vec::new(),
        order: order::Order::of(module),
        numbers: vec![0; module.values.len()],
        names: module.value_names.iter().map(|&(value, name)| (value, module.text(name))).collect(),
        block_numbers: vec![0; module.blocks.len()],
        block_names: module
            .block_names
            .iter()
            .map(|&(block, name)| (block, module.text(name)))
            .collect(),
        attributes: HashMap::default(),
        groups: Vec::new(),
        group_numbers: HashMap::default(),
        depth: 0,
    };
    printer.interface(interface);
    printer.read_attributes()?;
    printer.module()?;
    *starts = printer.starts;
    Ok(printer.text)
}

fn attribute_name(code: u32) -> &'static str {
    const NAMES: &str = "none align alwaysinline byval inlinehint inreg minsize naked nest noalias \
        nobuiltin nocapture noduplicate noimplicitfloat noinline nonlazybind noredzone \
        noreturn nounwind optsize readnone readonly returned returns_twice signext \
        alignstack ssp sspreq sspstrong sret sanitize_address sanitize_thread \
        sanitize_memory uwtable zeroext builtin cold optnone inalloca nonnull jumptable \
        dereferenceable dereferenceable_or_null convergent safestack argmemonly";
    NAMES.split_whitespace().nth(code as usize).unwrap_or("unknown")
}

impl Printer<'_> {
    fn check_length(&self) -> Result<()> {
        ensure!(
            self.text.len() <= limits::INPUT_BYTES,
            Limit,
            "the listing passes {} bytes",
            limits::INPUT_BYTES
        );
        Ok(())
    }

    fn interface(&mut self, interface: &Interface) {
        put!(
            self,
            ";\n; {}_{}_{}\n",
            interface.stage.prefix(),
            interface.model.major,
            interface.model.minor
        );
        for feature in interface.features.iter() {
            put!(self, "; Requires: {feature}\n");
        }
        for &side in Side::ALL.iter().filter(|&&side| !interface.signature(side).is_empty()) {
            put!(
                self,
                ";\n; {side} signature:\n;\n\
                 ; Name                 Index   Mask Register    Format   Used\n"
            );
            for it in interface.signature(side) {
                let register = it.register.map_or("N/A".into(), |register| register.to_string());
                let name = printable(&it.semantic);
                let mask = lane_letters(it.mask);
                let used = lane_letters(it.used);
                put!(
                    self,
                    "; {name:<20} {:>5} {mask:>6} {register:>8} {:>9} {used:>6}\n",
                    it.index,
                    it.component
                );
            }
        }
        if !interface.resources.is_empty() {
            put!(
                self,
                ";\n; Resource Bindings:\n;\n; {:<30} {:>20} {:>14}     Count\n",
                "Name",
                "Type",
                "HLSL Bind"
            );
        }
        for it in &interface.resources {
            let count = it.count.map_or("unbounded".into(), |count| count.to_string());
            put!(
                self,
                "; {:<30} {:>20} {:>14} {count:>9}\n",
                printable(&it.name),
                it.kind,
                it.register.to_string()
            );
        }
        put!(self, ";\n");
    }

    /// Makes the text of every group. It is printed past the end of the listing, which is then cut
    /// back.
    fn read_attributes(&mut self) -> Result<()> {
        let module = self.module;
        let start = self.text.len();
        let groups: HashMap<_, _> =
            module.attribute_groups.iter().map(|group| (u64::from(group.id), group)).collect();
        for (list, number) in module.attribute_lists.iter().zip(1..) {
            for group in module.numbers[list.range()].iter().filter_map(|id| groups.get(id)) {
                let own = self.text.len();
                self.list(
                    &module.attributes[group.attributes.range()],
                    " ",
                    |printer, attribute| {
                        match *attribute {
                            Attribute::Flag(code) => put!(printer, "{}", attribute_name(code)),
                            Attribute::Number(ALIGN, alignment) => {
                                put!(printer, "align {alignment}")
                            }
                            Attribute::Number(code, value) => {
                                put!(printer, "{}({value})", attribute_name(code))
                            }
                            Attribute::Text(key, value) => {
                                printer.quoted("", module.text(key));
                                if !value.is_empty() {
                                    printer.quoted("=", module.text(value));
                                }
                            }
                        }
                        Ok(())
                    },
                )?;
                self.attributes.insert((number, group.slot), self.text[own..].into());
            }
        }
        self.text.truncate(start);
        Ok(())
    }

    /// Prints the attributes in one slot of a list, after a space.
    fn slot_attributes(&mut self, list: u32, slot: u32) {
        if let Some(text) = self.attributes.get(&(list, slot)) {
            put!(self, " {text}");
        }
    }

    fn group_number(&mut self, list: u32) -> Option<usize> {
        let text = self.attributes.get(&(list, FUNCTION_SLOT))?;
        Some(*self.group_numbers.entry(text.clone()).or_insert_with(|| {
            self.groups.push(text.clone());
            self.groups.len() - 1
        }))
    }

    /// Prints the number of the function attributes of a list, if it has any.
    fn group_reference(&mut self, list: u32) {
        if let Some(number) = self.group_number(list) {
            put!(self, " #{number}");
        }
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut print: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text += separator;
            }
            print(self, item)?;
            self.check_length()?;
        }
        Ok(())
    }

    /// Prints lines after an empty one, unless there are none.
    fn section<T>(
        &mut self,
        items: &[T],
        mut print: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        if !items.is_empty() {
            self.text.push('\n');
        }
        for item in items {
            print(self, item)?;
            self.text.push('\n');
            self.check_length()?;
        }
        Ok(())
    }

    fn module(&mut self) -> Result<()> {
        let module = self.module;
        self.quoted("target datalayout = ", module.text(module.data_layout));
        self.quoted("\ntarget triple = ", module.text(module.triple));
        self.text.push('\n');
        self.section(&self.order.structs.clone(), |printer, &ty| {
            printer.ty(ty)?;
            put!(printer, " = type ");
            if let Type::Struct { members, packed, .. } = module[ty] {
                return printer.braces(packed, module.type_list(members), |printer, &member| {
                    printer.ty(member)
                });
            }
            put!(printer, "opaque");
            Ok(())
        })?;
        let unnamed = module.globals.iter().filter(|global| global.name.is_empty());
        for (global, number) in unnamed.zip(0..) {
            self.numbers[global.value.index()] = number;
        }
        self.section(&module.globals, Self::global)?;
        // The groups of functions are numbered before those of calls.
        for function in &module.functions {
            self.group_number(function.attributes);
        }
        self.list(&module.functions, "", Self::function)?;
        let groups = std::mem::take(&mut self.groups);
        self.section(&groups.iter().enumerate().collect::<Vec<_>>(), |printer, (number, text)| {
            put!(printer, "attributes #{number} = {{ {text} }}");
            Ok(())
        })?;
        self.section(&module.named_metadata, |printer, &(name, nodes)| {
            printer.name('!', module.text(name));
            put!(printer, " = ");
            printer.node(nodes)
        })?;
        self.section(&self.order.nodes.clone(), |printer, &node| {
            printer.metadata(Some(node))?;
            put!(printer, " = ");
            if matches!(module[node], Metadata::Distinct(_)) {
                put!(printer, "distinct ");
            }
            match module[node] {
                Metadata::Node(operands) | Metadata::Distinct(operands) => printer.node(operands),
                Metadata::Debug(code, fields) => {
                    printer.debug_node(code, &module.numbers[fields.range()])
                }
                _ => Ok(()),
            }
        })
    }

    fn global(&mut self, global: &crate::model::Global) -> Result<()> {
        self.value(global.value)?;
        let is_external = global.initializer.is_none() && global.linkage == 0;
        put!(self, " = {}{}", if is_external { "external " } else { "" }, linkage(global.linkage));
        if global.unnamed_address {
            put!(self, "unnamed_addr ");
        }
        if let Type::Pointer(_, space @ 1..) = self.module.type_of(global.value) {
            put!(self, "addrspace({space}) ");
        }
        self.text += if global.constant { "constant " } else { "global " };
        self.ty(global.ty)?;
        if let Some(initializer) = global.initializer {
            self.text.push(' ');
            self.value(initializer)?;
        }
        self.alignment(global.alignment);
        Ok(())
    }

    fn alignment(&mut self, alignment: u8) {
        if alignment != 0 {
            put!(self, ", align {}", 1_u64 << (alignment - 1));
        }
    }
}

fn linkage(code: u32) -> &'static str {
    match code {
        2 => "appending ",
        3 => "internal ",
        9 => "private ",
        12 => "available_externally ",
        16 => "weak ",
        17 => "weak_odr ",
        18 => "linkonce ",
        19 => "linkonce_odr ",
        _ => "",
    }
}
