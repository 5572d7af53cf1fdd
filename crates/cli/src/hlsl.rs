//! The flags for HLSL input, and depfiles.

use dxshift::Options;
use dxshift::hlsl::Includer;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "HLSL")]
pub struct HlslFlags {
    /// Define a macro; without a text it is 1
    #[arg(short = 'D', long, value_name = "NAME[=TEXT]")]
    define: Vec<String>,
    /// Look for included files in this folder too
    #[arg(short = 'I', long, value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Store matrices by row unless they say otherwise (FXC's /Zpr)
    #[arg(long)]
    row_major: bool,
    /// Allow tex2D, Direct3D 9's semantics and writes to globals in later models (FXC's /Gec)
    #[arg(long)]
    backward_compatible: bool,
    /// Make all float arithmetic precise (FXC's /Gis)
    #[arg(long)]
    ieee_strict: bool,
    /// Allow arrays of resources without a length
    #[arg(long)]
    unbounded_descriptor_tables: bool,
    /// Treat warnings as errors (FXC's /WX)
    #[arg(long)]
    deny_warnings: bool,
}

impl HlslFlags {
    pub fn apply(&self, options: &mut Options) {
        let hlsl = &mut options.hlsl;
        self.define.iter().for_each(|definition| hlsl.define(definition));
        hlsl.includer = Some(Includer::folders(self.include.clone()));
        (hlsl.row_major, hlsl.backward_compatible) = (self.row_major, self.backward_compatible);
        (hlsl.ieee_strict, hlsl.warnings_are_errors) = (self.ieee_strict, self.deny_warnings);
        hlsl.unbounded_descriptor_tables = self.unbounded_descriptor_tables;
    }
}

/// A file's name as Make and Ninja read it.
fn escaped(name: &str) -> Result<String, String> {
    if name.contains(['\n', '\r', '\t']) || name.ends_with('\\') {
        return Err(format!("a depfile cannot name {name:?}"));
    }
    let (mut text, mut backslashes) = (String::new(), 0);
    for character in name.chars() {
        match character {
            ' ' | '#' | ':' => text.extend(std::iter::repeat_n('\\', backslashes + 1)),
            '$' => text.push('$'),
            _ => {}
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        text.push(character);
    }
    Ok(text)
}

/// The rule that makes the targets depend on the input and on all that it included.
pub fn make_rule(targets: &[&str], input: &str, includes: &[String]) -> Result<String, String> {
    let targets: Vec<_> = targets.iter().map(|target| escaped(target)).collect::<Result<_, _>>()?;
    let sources = std::iter::once(input).filter(|&input| input != "-").chain(includes.iter().map(String::as_str));
    let sources: String =
        sources.map(|source| Ok(format!(" \\\n  {}", escaped(source)?))).collect::<Result<_, String>>()?;
    Ok(format!("{}:{sources}\n", targets.join(" ")))
}
