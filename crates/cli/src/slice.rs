//! `dxshift slice`.

use crate::failure::{self, Failure};
use crate::files;
use crate::options::{self, TranslationFlags};
use dxshift::Format;
use dxshift::slice::{self, Cut, Slice, Transform};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("transform").required(true))]
pub struct Arguments {
    /// A vertex or pixel shader; `-` is standard input
    shader: PathBuf,
    /// The output file, or `-`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The output format [default: from OUT's extension]
    #[arg(long, value_name = "FORMAT", value_parser = options::one_of(Format::ALL, Format::name))]
    to: Option<Format>,
    /// The program up to the cut, with these lanes as its colour, as in r0.zxy or %12,%15
    #[arg(long, value_name = "LANES", group = "transform")]
    project: Option<String>,
    /// The whole program, with these lanes taken from a new input from the cut on
    #[arg(long, value_name = "LANES", group = "transform")]
    replace: Option<String>,
    /// Only what reaches these outputs, as in TEXCOORD1.xy,COLOR
    #[arg(long, value_name = "OUTPUTS", group = "transform", value_delimiter = ',')]
    keep: Vec<String>,
    /// The instruction before the cut: its line in `dxshift disasm`, or the start of its text
    #[arg(long, value_name = "INSTRUCTION", conflicts_with = "keep")]
    after: Option<String>,
    /// The registers of the cut hold integers
    #[arg(long, conflicts_with = "keep")]
    integers: bool,
    /// Turn a vertex shader into a pixel shader, which `dxshift run` can bake
    #[arg(long)]
    as_pixel: bool,
    #[command(flatten)]
    flags: TranslationFlags,
}

impl Arguments {
    fn slice(&self) -> Slice {
        let cut = |lanes: &String| {
            let mut cut = Cut::new(lanes);
            cut.after = self.after.clone();
            cut.holds_integers = self.integers;
            cut
        };
        let mut slice = Slice::new(match (&self.project, &self.replace) {
            (Some(lanes), _) => Transform::Project(cut(lanes)),
            (_, Some(lanes)) => Transform::Replace(cut(lanes)),
            _ => Transform::Keep(self.keep.clone()),
        });
        slice.as_pixel = self.as_pixel;
        slice
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let path = &arguments.shader;
    let out = &arguments.output;
    let to = options::output_format(arguments.to, out)?;

    let (options, input) = arguments.flags.open(path, to)?;
    let output = slice::slice(&input, &arguments.slice(), to, &options);
    let output = output.map_err(|error| Failure::source(path, &error, &input, &options))?;
    failure::print_warnings(&output.warnings);

    files::write(out, &output.bytes)?;
    // It names the inputs that are new.
    files::print(
        std::io::stderr().lock(),
        (slice::derivation(&output.bytes).unwrap_or_default() + "\n").as_bytes(),
    )
}
