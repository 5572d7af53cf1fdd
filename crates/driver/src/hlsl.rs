//! The flags for HLSL input.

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
    /// The folders of `-I`, if there are any.
    pub fn includer(&self) -> Option<Includer> {
        (!self.include.is_empty()).then(|| Includer::folders(self.include.clone()))
    }

    /// Each flag, and whether it is given.
    pub fn given(&self) -> [(&'static str, bool); 7] {
        [
            ("-D", !self.define.is_empty()),
            ("-I", !self.include.is_empty()),
            ("--row-major", self.row_major),
            ("--backward-compatible", self.backward_compatible),
            ("--ieee-strict", self.ieee_strict),
            ("--unbounded-descriptor-tables", self.unbounded_descriptor_tables),
            ("--deny-warnings", self.deny_warnings),
        ]
    }

    pub fn apply(&self, options: &mut Options) {
        let hlsl = &mut options.hlsl;
        for definition in &self.define {
            hlsl.define(definition);
        }
        hlsl.row_major = self.row_major;
        hlsl.backward_compatible = self.backward_compatible;
        hlsl.ieee_strict = self.ieee_strict;
        hlsl.warnings_are_errors = self.deny_warnings;
        hlsl.unbounded_descriptor_tables = self.unbounded_descriptor_tables;
    }
}
