//! Nodes of debug information. Their fields are listed in the order of the record, and enums as
//! numbers.

use super::{Printer, put};
use crate::model::{Metadata, MetadataId, Module};
use dxshift_interface::Result;

/// The name of a kind of node, and its fields after the first. A field with `!` names metadata.
fn shape(code: u32) -> (&'static str, &'static str) {
    match code {
        7 => ("Location", "line column scope !inlinedAt"),
        13 => ("Subrange", "count lowerBound"),
        14 => ("Enumerator", "value !name"),
        15 => ("BasicType", "tag !name size align encoding"),
        16 => ("File", "!filename !directory"),
        17 => (
            "DerivedType",
            "tag !name !file line !scope !baseType size align offset flags !extraData",
        ),
        18 => (
            "CompositeType",
            "tag !name !file line !scope !baseType size align offset flags !elements \
             runtimeLang !vtableHolder !templateParams !identifier",
        ),
        19 => ("SubroutineType", "flags !types"),
        20 => (
            "CompileUnit",
            "language !file !producer isOptimized !flags runtimeVersion !splitDebugFilename \
             emissionKind !enums !retainedTypes !subprograms !globals !imports dwoId",
        ),
        21 => (
            "Subprogram",
            "!scope !name !linkageName !file line !type isLocal isDefinition scopeLine \
             !containingType virtuality virtualIndex flags isOptimized !function \
             !templateParams !declaration !variables",
        ),
        22 => ("LexicalBlock", "!scope !file line column"),
        23 => ("LexicalBlockFile", "!scope !file discriminator"),
        24 => ("Namespace", "!scope !file !name line"),
        25 => ("TemplateTypeParameter", "!name !type"),
        26 => ("TemplateValueParameter", "tag !name !type !value"),
        27 => (
            "GlobalVariable",
            "!scope !name !linkageName !file line !type isLocal isDefinition !variable \
             !declaration",
        ),
        28 => ("LocalVariable", "tag !scope !name !file line !type arg flags"),
        29 => ("Expression", ""),
        31 => ("ImportedEntity", "tag !scope !entity line !name"),
        _ => ("Node", ""),
    }
}

/// Each field's name, its number, and the metadata that it names.
fn fields(
    module: &Module,
    code: u32,
    record: &[u64],
) -> impl Iterator<Item = (&'static str, u64, Option<MetadataId>)> {
    let (_, names) = shape(code);
    let names = names.split_whitespace().chain(std::iter::repeat(""));
    names.zip(record.iter().skip(1)).map(|(name, &number)| {
        let is_reference =
            name.starts_with('!') && (1..=module.metadata.len() as u64).contains(&number);
        (name.trim_start_matches('!'), number, is_reference.then(|| MetadataId(number as u32 - 1)))
    })
}

pub(super) fn references(module: &Module, code: u32, record: &[u64]) -> Vec<MetadataId> {
    fields(module, code, record).filter_map(|(.., reference)| reference).collect()
}

impl Printer<'_> {
    pub(super) fn debug_node(&mut self, code: u32, record: &[u64]) -> Result<()> {
        let module = self.module;
        let (kind, _) = shape(code);
        if record.first() == Some(&1) {
            put!(self, "distinct ");
        }
        put!(self, "!DI{kind}(");
        let stated = fields(module, code, record)
            .filter(|&(name, number, _)| number != 0 || name.is_empty());
        self.list(stated, ", ", |printer, (name, number, reference)| {
            if !name.is_empty() {
                put!(printer, "{name}: ");
            }
            match reference.map(|reference| module[reference]) {
                Some(Metadata::String(text)) => printer.quoted("", module.text(text)),
                Some(_) => printer.metadata(reference)?,
                None => put!(printer, "{number}"),
            }
            Ok(())
        })?;
        put!(self, ")");
        Ok(())
    }
}
