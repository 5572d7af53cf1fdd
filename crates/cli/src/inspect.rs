//! `dxshift inspect`.

use crate::failure::{Failure, warn_of_checksum};
use crate::files;
use crate::options::{self, TranslationFlags};
use anstyle::Style;
use dxshift::slice::{self, Uses};
use dxshift::{Format, Reflection, printable};
use dxshift_driver::{Inspection, Table};
use std::path::{Path, PathBuf};

/// A longer cell does not widen its column for the other rows.
const WIDEST_COLUMN: usize = 64;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shader; `-` is standard input
    input: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Show only what can reach each output: inputs, constants and textures
    #[arg(long)]
    uses: bool,
    /// Write the source files that a debug build embeds into this folder
    #[arg(long, value_name = "FOLDER")]
    extract_source: Option<PathBuf>,
    /// The output format to report places in
    #[arg(long, value_name = "FORMAT", default_value_t = Format::Spirv, value_parser = options::one_of(Format::ALL, Format::name))]
    to: Format,
    #[command(flatten)]
    flags: TranslationFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let path = &arguments.input;
    let format = arguments.to;
    let (mut options, input) = arguments.flags.open(path, format)?;
    let input = files::bytecode(path, &input, options.from)?;
    let reflection = dxshift::reflect(&input, &options)
        .map_err(|error| Failure::source(path, &error, &input, &options))?;
    warn_of_checksum(path, &input);
    if let Some(folder) = &arguments.extract_source {
        extract_source(path, &reflection, folder)?;
    }
    if arguments.uses {
        options.ignore_checksum = true;
        let uses = slice::uses(&input, &options)
            .map_err(|error| Failure::source(path, &error, &input, &options))?;
        return arguments.print(&uses, uses.iter().map(uses_table).collect());
    }
    let inspection = Inspection::new(reflection, &input, format, options);
    arguments.print(&inspection, inspection.tables())
}

impl Arguments {
    fn print(&self, report: &impl serde::Serialize, tables: Vec<Table>) -> Result<(), Failure> {
        let failure = |error| Failure::file(&self.input, "cannot write", error);
        let text = if self.json {
            serde_json::to_string_pretty(report).map_err(failure)? + "\n"
        } else {
            tables.iter().map(aligned).collect::<Vec<_>>().join("\n")
        };
        files::print(anstream::stdout().lock(), text.as_bytes())
    }
}

fn uses_table(uses: &Uses) -> Table {
    let row = |(kind, names): (&str, &Vec<String>)| {
        vec![
            kind.into(),
            if names.is_empty() { "none".into() } else { printable(&names.join(", ")).into() },
        ]
    };
    let rows =
        [("inputs", &uses.inputs), ("constants", &uses.constants), ("resources", &uses.resources)]
            .map(row);
    Table { title: printable(&uses.result).into(), header: Vec::new(), rows: rows.into() }
}

fn aligned(Table { title, header, rows }: &Table) -> String {
    let mut rows: Vec<_> = rows.iter().collect();
    if !header.is_empty() {
        rows.insert(0, header);
    }
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, |row| row.len())).map(width).collect();
    let bold = Style::new().bold();
    let dim = Style::new().dimmed();
    let lines = rows.iter().enumerate().map(|(index, row)| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        let style = if index == 0 && !header.is_empty() { dim } else { Style::new() };
        format!("  {style}{}{style:#}\n", cells.join("  ").trim_end())
    });
    format!("{bold}{title}{bold:#}\n{}", lines.collect::<String>())
}

/// The names come from the file, so only harmless characters are kept and none leads out of the
/// folder.
fn extract_source(path: &Path, reflection: &Reflection, folder: &Path) -> Result<(), Failure> {
    if reflection.sources.is_empty() {
        return Err(Failure::file(path, "cannot extract source", "the shader embeds none"));
    }
    let mut taken = std::collections::HashSet::new();
    for (index, source) in reflection.sources.iter().enumerate() {
        let parts =
            source.name.split(['/', '\\']).filter(|part| !part.trim_matches(['.', ' ']).is_empty());
        let mut name: PathBuf = parts
            .map(|part| part.replace(|c: char| !c.is_alphanumeric() && !"-_. ".contains(c), "_"))
            .collect();
        while name.as_os_str().is_empty() || !taken.insert(name.clone()) {
            name.as_mut_os_string().push(format!("_{index}"));
        }
        files::write(&folder.join(name), source.text.as_bytes())?;
    }
    Ok(())
}
