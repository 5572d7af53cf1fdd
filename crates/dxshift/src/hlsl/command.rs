//! FXC's command line.

use super::Includer;
use crate::container::PartGroup;
use crate::root_signature::Version;
use crate::{Format, Options, Result};
use dxshift_interface::{bail, error};
use std::path::PathBuf;

/// What a [`Command`] does with its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// Compiles a shader.
    #[default]
    Compile,
    /// `/T rootsig_1_1`: compiles the root signature in the macro that `/E` names.
    CompileRootSignature(Version),
    /// `/P`.
    Preprocess,
    /// `/dumpbin`: the input is bytecode.
    Load,
    /// `/extractrootsignature`.
    ExtractRootSignature,
    /// `/?` or `/help`.
    Help,
}

/// One call of FXC.
///
/// ```
/// let words = dxshift::hlsl::split_arguments("/T ps_5_0 -EMain /DX=1 \"my file.hlsl\"");
/// let command = dxshift::hlsl::Command::parse(&words, |_| false)?;
/// assert_eq!((command.options.entry.as_deref(), command.input.as_deref()), (Some("Main"), Some("my file.hlsl")));
/// # Ok::<(), dxshift::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Command {
    /// What to do.
    pub task: Task,
    /// The input file. Of several it is the last, and the others are read before it.
    pub input: Option<String>,
    /// The options for [`translate`](crate::translate). Includes come from files.
    pub options: Options,
    /// `/Fo`, or the file after `/P`.
    pub object: Option<String>,
    /// `/Fc` or `/Fx`.
    pub listing: Option<String>,
    /// `/Fh`.
    pub header: Option<String>,
    /// `/Vn`: the name of the header's array.
    pub variable: Option<String>,
    /// `/Fe`.
    pub messages: Option<String>,
    /// `--depfile`.
    pub depfile: Option<String>,
    /// `/Qstrip_…`.
    pub strip: Vec<PartGroup>,
    /// `/setrootsignature`.
    pub set_root_signature: Option<String>,
    /// `/verifyrootsignature`.
    pub verify_root_signature: Option<String>,
    /// `/Fd`.
    pub debug: Option<String>,
    /// `/setprivate`.
    pub set_private: Option<String>,
    /// `/getprivate`.
    pub get_private: Option<String>,
    /// `/matchUAVs` or `/mergeUAVs`: the shader whose views belong in `options.hlsl.view_registers`.
    pub template: Option<String>,
    /// `/nologo`.
    pub is_quiet: bool,
    /// `/no-warnings`.
    pub hides_warnings: bool,
}

/// Flags that are accepted and change nothing.
const WITHOUT_EFFECT: [&str; 18] = [
    "Od",
    "O0",
    "O1",
    "O2",
    "O3",
    "Op",
    "Zi",
    "Zss",
    "Zsb",
    "Vd",
    "Gpp",
    "Cc",
    "Ni",
    "No",
    "Lx",
    "Vi",
    "res_may_alias",
    "all_resources_bound",
];

/// Flags with a value. Where one starts with another, the longer comes first.
const WITH_VALUE: [&str; 21] = [
    "setprivate",
    "getprivate",
    "matchUAVs",
    "mergeUAVs",
    "setrootsignature",
    "verifyrootsignature",
    "force_rootsig_ver",
    "rootsig-define",
    "-depfile",
    "Fo",
    "Fc",
    "Fx",
    "Fh",
    "Fe",
    "Fd",
    "Vn",
    "T",
    "E",
    "D",
    "I",
    "P",
];

/// Build scripts for Windows part folders with backslashes.
fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}

/// Cuts a response file or a command line into arguments. Quotes group, and `#` starts a comment
/// line.
pub fn split_arguments(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mut is_quoted = false;
        let parts = line.split(|character: char| {
            is_quoted ^= character == '"';
            character.is_whitespace() && !is_quoted
        });
        words.extend(parts.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")));
    }
    words
}

impl Command {
    /// Reads arguments. One that starts with `/` is a flag unless `is_file` knows it as a file.
    ///
    /// # Errors
    /// If a flag is unknown or lacks its value.
    pub fn parse(arguments: &[impl AsRef<str>], is_file: impl Fn(&str) -> bool) -> Result<Self> {
        let mut command = Self::default();
        let mut folders = Vec::new();
        let mut rest = arguments.iter().map(AsRef::as_ref);
        while let Some(argument) = rest.next() {
            let is_path = argument == "-" || argument.starts_with('/') && is_file(argument);
            let flag = if is_path { None } else { argument.strip_prefix(['/', '-']) };
            let Some(flag) = flag else {
                let path = if is_file(argument) { argument.into() } else { with_slashes(argument) };
                command.options.hlsl.first_includes.extend(command.input.replace(path));
                continue;
            };
            if command.switch(flag) {
                continue;
            }
            let Some((name, joined)) =
                WITH_VALUE.iter().find_map(|name| Some((*name, flag.strip_prefix(name)?)))
            else {
                bail!(Options, "{argument:?} is neither an option nor a file")
            };
            // Only a long option, which starts with a second dash, may have `=` before its value.
            let joined = if name.starts_with('-') {
                joined.strip_prefix('=').unwrap_or(joined)
            } else {
                joined
            };
            let value = if joined.is_empty() { rest.next() } else { Some(joined) };
            match (name, value.ok_or_else(|| error!(Options, "{argument} needs a value"))?) {
                ("I", folder) => folders.push(PathBuf::from(with_slashes(folder))),
                (name, value) => command.set(name, value)?,
            }
        }
        // An include is looked for beside the last file, while these paths start at the current folder.
        for path in &mut command.options.hlsl.first_includes {
            let absolute =
                std::path::absolute(&path).map_err(|error| error!(Options, "{path}: {error}"))?;
            *path = absolute.to_string_lossy().into_owned();
        }
        command.options.from = Some(Format::Hlsl);
        command.options.hlsl.file_name = command.input.clone().unwrap_or_default();
        command.options.hlsl.includer = Some(Includer::folders(folders));
        Ok(command)
    }

    /// The format that FXC writes for the profile.
    pub fn format(&self) -> Format {
        match self.options.profile {
            _ if self.options.hlsl.effect.is_some() => Format::Effect,
            Some(profile) if profile.model.major < 4 => Format::D3dbc,
            _ => Format::Dxbc,
        }
    }

    fn switch(&mut self, flag: &str) -> bool {
        let hlsl = &mut self.options.hlsl;
        match flag.to_ascii_lowercase().as_str() {
            "zpr" => {
                hlsl.row_major = true;
                hlsl.column_major = false;
            }
            "zpc" => {
                hlsl.row_major = false;
                hlsl.column_major = true;
            }
            "gec" => hlsl.backward_compatible = true,
            "ges" => hlsl.strict = true,
            "gis" => hlsl.ieee_strict = true,
            "gfa" => hlsl.avoid_flow_control = true,
            "gfp" => hlsl.prefer_flow_control = true,
            "gch" => hlsl.child_effect = true,
            "gdp" => hlsl.variable_state_objects = true,
            "wx" => hlsl.warnings_are_errors = true,
            "enable_unbounded_descriptor_tables" => hlsl.unbounded_descriptor_tables = true,
            "nologo" => self.is_quiet = true,
            "no-warnings" => self.hides_warnings = true,
            "dumpbin" => self.task = Task::Load,
            "extractrootsignature" => self.task = Task::ExtractRootSignature,
            "?" | "h" | "help" | "-help" => self.task = Task::Help,
            "qstrip_reflect" => self.strip.push(PartGroup::Reflection),
            "qstrip_debug" => self.strip.push(PartGroup::Debug),
            "qstrip_priv" => self.strip.push(PartGroup::Private),
            "qstrip_rootsignature" => self.strip.push(PartGroup::RootSignature),
            _ => return WITHOUT_EFFECT.iter().any(|known| known.eq_ignore_ascii_case(flag)),
        }
        true
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let hlsl = &mut self.options.hlsl;
        let text = Some(value.to_owned());
        let path = Some(with_slashes(value));
        match (name, Version::of_profile(value)) {
            ("T", Some(version)) => self.task = Task::CompileRootSignature(version),
            ("T", _) if let Some(version) = crate::effect::Version::from_name(value) => {
                hlsl.effect = Some(version)
            }
            ("T", _) => self.options.profile = Some(value.to_ascii_lowercase().parse()?),
            ("force_rootsig_ver", Some(version)) => {
                hlsl.root_signature_1_0 = version == Version::V1_0
            }
            ("force_rootsig_ver", _) => {
                bail!(Options, "{value:?} is not rootsig_1_0 or rootsig_1_1")
            }
            ("rootsig-define", _) => hlsl.root_signature_macro = text,
            ("E", _) => self.options.entry = text,
            ("D", _) => hlsl.define(value),
            ("P", _) => {
                self.task = Task::Preprocess;
                self.object = path;
            }
            ("Fo", _) => self.object = path,
            ("Fc" | "Fx", _) => self.listing = path,
            ("Fh", _) => self.header = path,
            ("Fe", _) => self.messages = path,
            ("Fd", _) => self.debug = path,
            ("setprivate", _) => self.set_private = path,
            ("getprivate", _) => self.get_private = path,
            ("matchUAVs" | "mergeUAVs", _) => {
                hlsl.matches_views = name == "matchUAVs";
                self.template = path;
            }
            ("Vn", _) => self.variable = text,
            ("-depfile", _) => self.depfile = path,
            ("setrootsignature", _) => self.set_root_signature = path,
            ("verifyrootsignature", _) => self.verify_root_signature = path,
            _ => {}
        }
        Ok(())
    }
}
