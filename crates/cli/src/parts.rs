//! `dxshift parts`.

use crate::failure::{Failure, warn_of_checksum};
use crate::files;
use dxshift::container::{PartGroup, Parts, Tag};
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each part's name and size
    List {
        /// The container; `-` is standard input
        input: PathBuf,
    },
    /// Write one part's content
    Extract {
        #[command(flatten)]
        files: Files,
        /// Its four-letter name
        part: Tag,
    },
    /// Add a part that the container lacks
    Add(Content),
    /// Replace a part's content
    Replace(Content),
    /// Remove parts
    Strip {
        #[command(flatten)]
        files: Files,
        /// Four-letter names, or: reflection, debug, private, root-signature
        #[arg(required = true, value_name = "PART", value_parser = tags)]
        parts: Vec<Vec<Tag>>,
    },
    /// Store the right checksum, as every edit does
    Sign(Files),
}

#[derive(clap::Args)]
pub struct Files {
    /// The container; `-` is standard input
    input: PathBuf,
    /// The output file, or `-`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct Content {
    #[command(flatten)]
    files: Files,
    /// The part's four-letter name
    part: Tag,
    /// The file with its content, or a container that has such a part
    content: PathBuf,
}

fn tags(name: &str) -> dxshift::Result<Vec<Tag>> {
    match name.parse::<PartGroup>() {
        Ok(group) => Ok(group.tags().iter().map(|tag| Tag(**tag)).collect()),
        Err(error) => name.parse().map(|tag| vec![tag]).or(Err(error)),
    }
}

fn with_parts<T>(
    path: &Path,
    work: impl FnOnce(Parts) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let input = files::read(path)?;
    let container = files::bytecode(path, &input, None)?;
    warn_of_checksum(path, &container);
    work(Parts::of(&container).map_err(|error| Failure::shader(path, &error))?)
}

impl Files {
    fn edit(&self, edit: impl FnOnce(Parts) -> Result<Vec<u8>, Failure>) -> Result<(), Failure> {
        files::write(&self.output, &with_parts(&self.input, edit)?)
    }

    fn lacks(&self, part: Tag) -> Failure {
        Failure::file(&self.input, "no such part", part)
    }
}

impl Content {
    fn put(&self, replaces: bool) -> Result<(), Failure> {
        let Self { files, part, content } = self;

        let content = files::read(content)?;
        let content = Parts::of(&content)
            .ok()
            .and_then(|other| other.get(&part.0).map(<[u8]>::to_vec))
            .unwrap_or(content);
        files.edit(|mut parts| match (parts.get(&part.0), replaces) {
            (None, true) => Err(files.lacks(*part)),
            (Some(_), false) => Err(Failure::file(
                &files.input,
                "the part is there",
                format_args!("replace {part} instead"),
            )),
            _ => {
                parts.set(*part, content);
                Ok(parts.to_bytes())
            }
        })
    }
}

pub fn run(command: &Command) -> Result<(), Failure> {
    match command {
        Command::List { input } => with_parts(input, |parts| {
            let lines: String =
                parts.iter().map(|(tag, data)| format!("{tag} {:>10}\n", data.len())).collect();
            files::print(std::io::stdout().lock(), lines.as_bytes())
        }),
        Command::Extract { files, part } => {
            files.edit(|parts| Ok(parts.get(&part.0).ok_or_else(|| files.lacks(*part))?.to_vec()))
        }
        Command::Add(content) => content.put(false),
        Command::Replace(content) => content.put(true),
        Command::Strip { files, parts: names } => files.edit(|mut parts| {
            parts.remove(&names.iter().flatten().map(|tag| &tag.0).collect::<Vec<_>>());
            Ok(parts.to_bytes())
        }),
        Command::Sign(files) => files.edit(|parts| Ok(parts.to_bytes())),
    }
}
