//! The flags that become the library's [`Options`].

use crate::parse_settings;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use dxshift::hlsl::Includer;
use dxshift::spirv::Vulkan;
use dxshift::{
    Bindings, BufferView, Capture, Format, GlslVersion, Guarantees, Options, Parameter,
    ParameterSource, PushConstants, Register, Remap, Stage, TexelFormat,
};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub(crate) type Parsed<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// The flags of `dxshift convert` that say how to translate.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct TranslationFlags {
    /// The format of text inputs [default: from their extensions]
    #[arg(long, value_name = "FORMAT", value_parser = one_of(Format::ALL, Format::name))]
    pub(crate) from: Option<Format>,
    /// The entry point of a source that has several [default: each, in a file of its own]
    #[arg(short = 'E', long, value_name = "ENTRY")]
    pub(crate) entry: Option<String>,
    /// The stage of a GLSL input [default: from its extension or #pragma shader_stage]
    #[arg(long, value_name = "STAGE", value_parser = one_of(Stage::ALL, Stage::name))]
    pub(crate) stage: Option<Stage>,
    /// The profile to compile HLSL for, or to write DXBC or Direct3D 9 bytecode for, as in ps_5_0
    /// or fx_2_0 [default: the lowest that fits]
    #[arg(short = 'T', long)]
    pub(crate) profile: Option<Target>,
    /// Translate a container even if its checksum is wrong
    #[arg(long)]
    pub(crate) ignore_checksum: bool,
    /// Leave out the names of resources and varyings
    #[arg(long)]
    strip_names: bool,
    /// Fit the signature to the stage before or after, which is in this file
    #[arg(long, value_name = "OTHER_STAGE")]
    pub(crate) link: Option<PathBuf>,

    /// The version of GLSL to write [default: auto]
    #[arg(long, help_heading = "GLSL", value_name = "VERSION", value_parser = one_of(GlslVersion::ALL, GlslVersion::name))]
    pub(crate) glsl: Option<GlslVersion>,
    /// For OpenGL, the length of an unbounded array of resources, as in t0=64
    #[arg(long, help_heading = "GLSL", value_name = "REGISTER=LENGTH", value_parser = pair::<Register, u32>)]
    pub(crate) array_length: Vec<(Register, u32)>,

    /// Write a signature even if HLSL's compiler will pack it into other registers
    #[arg(long, help_heading = "HLSL output")]
    pub(crate) repack_signatures: bool,

    /// Let a loop end after 255 rounds, as Direct3D 9 has no longer ones
    #[arg(long, help_heading = "Direct3D 9 output")]
    pub(crate) bounded_loops: bool,

    /// Let globallycoherent resources be coherent only within a thread group
    #[arg(long, help_heading = "WGSL and MSL output")]
    pub(crate) group_coherence: bool,

    /// The shader model to write, from 6.0 to 6.8 [default: the lowest that the shader needs]
    #[arg(long, help_heading = "DXIL", value_name = "MODEL", value_parser = model)]
    pub(crate) shader_model: Option<dxshift::Model>,

    /// The version of Vulkan to write for [default: 1.3]
    #[arg(long, help_heading = "SPIR-V", value_name = "VERSION", value_parser = one_of(Vulkan::ALL, Vulkan::name))]
    pub(crate) vulkan: Option<Vulkan>,
    /// Whether wave code asks for maximal reconvergence and full quads, also in Vulkan GLSL
    /// [default: from Vulkan 1.3 on]
    #[arg(long, help_heading = "SPIR-V", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(crate) reconvergence: Option<bool>,
    /// Leave out the guards that the driver makes needless, also in GLSL
    #[arg(long, help_heading = "SPIR-V", value_name = "GUARANTEE,...", value_delimiter = ',', value_parser = guarantee())]
    pub(crate) assume: Vec<Guarantees>,
    /// Declare how denormals are treated; only some devices accept that
    #[arg(long, help_heading = "SPIR-V")]
    pub(crate) denormal_control: bool,

    /// Read the whole binding layer from a TOML or JSON file; the flags below add to it
    #[arg(long, help_heading = "Bindings", value_name = "FILE")]
    pub(crate) bindings: Option<PathBuf>,
    /// Put a register at a set and binding, as in t0=1:4 or b2,space1=0:7; in Direct3D those are
    /// the space and the number
    #[arg(long, help_heading = "Bindings", value_name = "REGISTER=SET:BINDING", value_parser = remap)]
    pub(crate) bind: Vec<Remap>,
    /// Put a constant buffer into push constants, as in b0 or b1=64
    #[arg(long, help_heading = "Bindings", value_name = "REGISTER[=OFFSET]", value_parser = push_constants)]
    pub(crate) push_constants: Vec<PushConstants>,
    /// Make each pair of a texture and a sampler one descriptor
    #[arg(long, help_heading = "Bindings")]
    pub(crate) combine_samplers: bool,
    /// What raw and structured buffers and counters become [default: storage]
    #[arg(long, help_heading = "Bindings", value_name = "VIEW", value_parser = one_of(BufferView::ALL, BufferView::name))]
    pub(crate) buffers: Option<BufferView>,
    /// State the format of a writable texture or typed buffer, as in u0=rgba8unorm
    #[arg(long, help_heading = "Bindings", value_name = "REGISTER=FORMAT", value_parser = pair::<Register, TexelFormat>)]
    pub(crate) texel_format: Vec<(Register, TexelFormat)>,
    /// State that a texture has a depth format, as in t0; WGSL and MSL have a type of their own for
    /// those
    #[arg(long, help_heading = "Bindings", value_name = "REGISTER")]
    pub(crate) depth_texture: Vec<Register>,
    /// Whether an indexed constant buffer ends at its declared size in WGSL and MSL, and not at 64
    /// KiB [default: true]
    #[arg(long, help_heading = "Bindings", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(crate) declared_buffer_sizes: Option<bool>,
    /// Make colour outputs 0 and 1 the two sources of one target
    #[arg(long, help_heading = "Bindings")]
    pub(crate) dual_source_blending: bool,
    /// Capture lanes of an output, as in TEXCOORD1.xy, or POSITION.xyzw=1 for buffer 1
    #[arg(long, help_heading = "Bindings", value_name = "[STREAM:]SEMANTIC.LANES[=BUFFER]", value_parser = capture)]
    pub(crate) stream_output: Vec<Capture>,
    /// Give pipeline state as numbers, as spec:ID or as REGISTER+OFFSET, as in sample-count=4
    #[arg(long, help_heading = "Bindings", value_name = "NAME=SOURCE", value_parser = parameter)]
    pub(crate) parameter: Vec<(Parameter, ParameterSource)>,

    #[command(flatten)]
    pub(crate) hlsl: crate::hlsl::HlslFlags,
    #[command(flatten)]
    pub(crate) naga: crate::naga::NagaFlags,
    #[command(flatten)]
    pub(crate) legacy: crate::legacy::LegacyFlags,
}

/// What `-T` names.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    Shader(dxshift::Profile),
    Effect(dxshift::effect::Version),
}

impl FromStr for Target {
    type Err = dxshift::Error;

    fn from_str(name: &str) -> dxshift::Result<Self> {
        if name.starts_with("fx_") {
            name.parse().map(Self::Effect)
        } else {
            name.parse().map(Self::Shader)
        }
    }
}

/// Takes `all`, or the name of a guarantee in lower case and with hyphens.
fn guarantee() -> impl TypedValueParser<Value = Guarantees> {
    let names =
        Guarantees::all().iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-"));
    PossibleValuesParser::new(names.chain(["all".to_owned()])).map(|name| {
        Guarantees::from_name(&name.to_uppercase().replace('-', "_")).unwrap_or(Guarantees::all())
    })
}

fn model(text: &str) -> Result<dxshift::Model, &'static str> {
    let numbers = text
        .split_once('.')
        .and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)));
    numbers
        .map(|(major, minor)| dxshift::Model::new(major, minor))
        .ok_or("a shader model looks like 6.2")
}

impl TranslationFlags {
    /// The options. `read` supplies the files that flags name, and `refuse` blames one of them.
    ///
    /// # Errors
    /// If such a file is missing or faulty.
    pub fn to_options<E>(
        &self,
        read: impl Fn(&Path) -> Result<Vec<u8>, E>,
        refuse: impl Fn(&Path, dxshift::Error) -> E,
    ) -> Result<Options, E> {
        self.to_options_with(
            self.hlsl.includer().or(Some(Includer::folders(Vec::new()))),
            read,
            refuse,
        )
    }

    pub(crate) fn to_options_with<E>(
        &self,
        includer: Option<Includer>,
        read: impl Fn(&Path) -> Result<Vec<u8>, E>,
        refuse: impl Fn(&Path, dxshift::Error) -> E,
    ) -> Result<Options, E> {
        let mut options = Options::default();
        options.from = self.from;
        options.entry.clone_from(&self.entry);
        options.stage = self.stage;
        options.ignore_checksum = self.ignore_checksum;
        options.strip_names = self.strip_names;
        options.spirv.vulkan = self.vulkan.unwrap_or_default();
        options.spirv.denormal_control = self.denormal_control;
        options.guarantees = self.assume.iter().copied().collect();
        options.reconvergence = self.reconvergence;
        options.glsl = self.glsl.unwrap_or_default();
        options.array_lengths.extend(self.array_length.iter().copied());
        options.repack_signatures = self.repack_signatures;
        options.bounded_loops = self.bounded_loops;
        options.model = self.shader_model;
        match self.profile {
            Some(Target::Effect(version)) => options.hlsl.effect = Some(version),
            Some(Target::Shader(profile)) => options.profile = Some(profile),
            None => {}
        }
        if let Some(path) = &self.bindings {
            options.bindings =
                parse_settings(path, &read(path)?).map_err(|error| refuse(path, error))?;
        }
        self.add_bindings(&mut options.bindings);
        options.naga_output.depth_textures.extend(&self.depth_texture);
        options.naga_output.declared_buffer_sizes = self.declared_buffer_sizes.unwrap_or(true);
        options.naga_output.group_coherence = self.group_coherence;
        self.naga.apply(&mut options.naga);
        self.legacy.apply(&mut options);
        self.hlsl.apply(&mut options);
        options.hlsl.includer = includer;
        if let Some(path) = &self.link {
            options.link =
                Some(neighbour(path, &read(path)?, &options).map_err(|error| refuse(path, error))?);
        }
        Ok(options)
    }

    fn add_bindings(&self, bindings: &mut Bindings) {
        // The first match counts, and a flag overrides the file.
        bindings.remap.splice(..0, self.bind.iter().copied());
        bindings.push_constants.splice(..0, self.push_constants.iter().copied());
        bindings.combine_samplers |= self.combine_samplers;
        bindings.buffers = self.buffers.unwrap_or(bindings.buffers);
        bindings.formats.extend(self.texel_format.iter().copied());
        bindings.dual_source_blending |= self.dual_source_blending;
        bindings.stream_output.entries.extend(self.stream_output.iter().cloned());
        bindings.parameters.extend(self.parameter.iter().cloned());
    }
}

fn neighbour(
    path: &Path,
    content: &[u8],
    options: &Options,
) -> dxshift::Result<dxshift::Interface> {
    let mut options = options.clone();
    options.entry = None;
    options.stage = None;
    (options.from, options.stage) = told_by_name(path, &options);
    let other = dxshift::reflect(content, &options)?;
    if !options.ignore_checksum
        && let Some(checksum) = other.checksum
    {
        checksum.accept()?;
    }
    Ok(other.interface)
}

/// The format and stage of a text input: what the options state, or else what its name tells.
pub fn told_by_name(path: &Path, stated: &Options) -> (Option<Format>, Option<Stage>) {
    // These extensions are also those of assembly and of bytecode, so it takes a profile to tell.
    const HLSL: [&str; 5] = ["fx", "fxh", "hlsli", "psh", "vsh"];
    let has_profile = stated.profile.is_some() || stated.hlsl.effect.is_some();
    let extension = path.extension().unwrap_or_default();
    let format = match Format::of_path(path) {
        Some(format) => Some(format),
        None if has_profile && HLSL.iter().any(|known| extension.eq_ignore_ascii_case(known)) => {
            Some(Format::Hlsl)
        }
        None if glsl_stage(path).is_some() => Some(Format::Glsl),
        None => None,
    };
    // The stage may also stand before the extension, as in `blur.frag.glsl`.
    let stage = glsl_stage(path).or_else(|| glsl_stage(path.file_stem()?.as_ref()));
    (stated.from.or(format), stated.stage.or(stage))
}

fn glsl_stage(path: &Path) -> Option<Stage> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "vert" => Some(Stage::Vertex),
        "frag" => Some(Stage::Pixel),
        "comp" => Some(Stage::Compute),
        _ => None,
    }
}

/// A parser whose choices show in the help.
pub fn one_of<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = dxshift::Error> + Copy + Send + Sync,
{
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice)))
        .try_map(|choice| choice.parse())
}

/// Parses `KEY=VALUE`.
///
/// # Errors
/// If it has no `=`, or either side is faulty.
pub fn pair<K: FromStr, V: FromStr>(text: &str) -> Parsed<(K, V)>
where
    Box<dyn Error + Send + Sync>: From<K::Err> + From<V::Err>,
{
    let (key, value) = text.split_once('=').ok_or("it has no =")?;
    Ok((key.trim().parse()?, value.trim().parse()?))
}

fn remap(text: &str) -> Parsed<Remap> {
    let (register, slot) = pair::<Register, String>(text)?;
    let (set, binding) =
        slot.split_once(':').ok_or("it has no : between the set and the binding")?;
    Ok(Remap::new(register, set.parse()?, binding.parse()?))
}

fn push_constants(text: &str) -> Parsed<PushConstants> {
    let (register, offset) = if text.contains('=') { pair(text)? } else { (text.parse()?, 0) };
    Ok(PushConstants { register, stage: None, offset, size: None })
}

fn capture(text: &str) -> Parsed<Capture> {
    let (text, buffer) = text.split_once('=').unwrap_or((text, "0"));
    let (stream, text) = text.split_once(':').unwrap_or(("0", text));
    let (semantic, lanes) = text.split_once('.').ok_or("it names no lanes, such as .xyz")?;
    let first = match "xyzw".find(lanes) {
        Some(first) if !lanes.is_empty() => first,
        _ => return Err("the lanes must be neighbours in xyzw".into()),
    };
    let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
    Ok(Capture {
        stream: stream.parse()?,
        semantic: (!name.is_empty()).then(|| name.into()),
        index: if name == semantic { 0 } else { semantic[name.len()..].parse()? },
        first_lane: first as u8,
        lanes: lanes.len() as u8,
        buffer: buffer.parse()?,
    })
}

fn parameter(text: &str) -> Parsed<(Parameter, ParameterSource)> {
    let (parameter, source) = pair::<Parameter, String>(text)?;
    let source = match (source.strip_prefix("spec:"), source.starts_with('b')) {
        (Some(id), _) => ParameterSource::Specialization(id.parse()?),
        (None, true) => {
            let (register, offset) = source.split_once('+').unwrap_or((&source, "0"));
            ParameterSource::Buffer { register: register.parse()?, offset: offset.parse()? }
        }
        (None, false) => ParameterSource::Literal(
            source.split(',').map(|number| number.trim().parse()).collect::<Result<_, _>>()?,
        ),
    };
    Ok((parameter, source))
}
