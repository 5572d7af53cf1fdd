//! What a shader is given: inputs, constants, buffers, textures and samplers.

use crate::failure::Failure;
use crate::{files, options};
use dxshift::cpu::{Resources, Sampler, Storage};
use dxshift::{BaseType, ComponentType, Interface, Register, RegisterClass, Resource, Varying};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The words of the largest constant buffer.
const CONSTANT_WORDS: usize = 4 * 4096;

#[derive(clap::Args)]
pub struct ValueFlags {
    /// Read all of these from a TOML or JSON file; the flags add to it
    #[arg(long, help_heading = "Values", value_name = "FILE")]
    values: Option<PathBuf>,
    /// An input, as in TEXCOORD1=0.5,1 [default: zeros; in a picture (u, v, 0, 1)]
    #[arg(long, help_heading = "Values", value_name = "SEMANTIC=NUMBERS", value_parser = options::pair::<String, String>)]
    input: Vec<(String, String)>,
    /// A constant by its name or row, as in tint=1,0.5,0 or c3=1,2,3,4 or b1[2]=7
    #[arg(long, help_heading = "Values", value_name = "NAME=NUMBERS", value_parser = options::pair::<String, String>)]
    constant: Vec<(String, String)>,
    /// A buffer by its name or register, as in u0=1,2,3.5 or t1=@data.bin
    #[arg(long, help_heading = "Values", value_name = "NAME=NUMBERS", value_parser = options::pair::<String, String>)]
    buffer: Vec<(String, String)>,
    /// A texture by its name or register, from a PNG, DDS or EXR file
    #[arg(long, help_heading = "Values", value_name = "NAME=FILE", value_parser = options::pair::<String, String>)]
    texture: Vec<(String, String)>,
    /// A filter, address mode and comparison, as in s0=nearest,clamp,less [default:
    /// linear,wrap,less-equal]
    #[arg(long, help_heading = "Values", value_name = "NAME=WORDS", value_parser = options::pair::<String, String>)]
    filter: Vec<(String, String)>,
}

/// A value in a file: what a flag takes, or a list of numbers.
#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Text(String),
    Number(serde_json::Number),
    List(Vec<serde_json::Number>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    inputs: BTreeMap<String, Entry>,
    constants: BTreeMap<String, Entry>,
    buffers: BTreeMap<String, Entry>,
    textures: BTreeMap<String, Entry>,
    samplers: BTreeMap<String, Entry>,
}

pub struct Values {
    /// By their place in the signature.
    pub inputs: BTreeMap<usize, [u32; 4]>,
    pub resources: Resources,
}

/// The file's entries and then the flags', each with the folder that its paths start from.
fn merged<'a>(
    table: BTreeMap<String, Entry>,
    folder: &'a Path,
    flags: &[(String, String)],
) -> Vec<(String, String, &'a Path)> {
    let text = |entry| match entry {
        Entry::Text(text) => text,
        Entry::Number(number) => number.to_string(),
        Entry::List(numbers) => {
            numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
        }
    };
    let flags = flags.iter().map(|(name, text)| (name.clone(), text.clone(), Path::new("")));
    table.into_iter().map(|(name, entry)| (name, text(entry), folder)).chain(flags).collect()
}

/// Hex numbers are bits. Whole numbers are integers, unless only floats are wanted.
fn words(text: &str, is_float: bool) -> Result<Vec<u32>, Failure> {
    let word = |number: &str| {
        if let Some(digits) = number.strip_prefix("0x") {
            return u32::from_str_radix(digits, 16).ok();
        }
        if !is_float {
            let integer =
                number.parse().ok().or_else(|| number.parse().ok().map(i32::cast_unsigned));
            if integer.is_some() {
                return integer;
            }
        }
        number.parse().ok().map(f32::to_bits)
    };
    let not_a_number = |number| Failure::usage(format_args!("{number:?} is not a number"));
    text.split(',')
        .map(str::trim)
        .map(|number| word(number).ok_or_else(|| not_a_number(number)))
        .collect()
}

/// The words of a constant of this type. A minimum precision takes 32 bits in a constant buffer.
fn constant_words(name: &str, text: &str, base: BaseType) -> Result<Vec<u32>, Failure> {
    use BaseType::*;
    let is_bits = text.split(',').all(|number| number.trim().starts_with("0x"));
    match base {
        Bool | Int | Uint | Min12Int | Min16Int | Min16Uint => words(text, false),
        Double | Int64 | Uint64 | Int16 | Uint16 | Float16 if !is_bits => Err(Failure::usage(
            format_args!("{name} holds numbers of the type {base}; give its 32-bit words in hex"),
        )),
        _ => words(text, true),
    }
}

pub fn is_float(component: ComponentType) -> bool {
    use ComponentType::*;
    matches!(component, Float16 | Float32 | Float64 | Unorm | Snorm)
}

/// Finds a semantic, whose index may be left out if it is 0.
pub fn varying(signature: &[Varying], name: &str) -> Result<usize, Failure> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let found = signature
        .iter()
        .position(|it| it.has_semantic(stem, name[stem.len()..].parse().unwrap_or(0)));
    found.ok_or_else(|| unknown("semantic", name))
}

fn unknown(what: &str, name: &str) -> Failure {
    Failure::usage(format_args!(
        "the shader has no {what} {name}; `dxshift inspect` lists what it has"
    ))
}

fn resource<'a>(
    interface: &'a Interface,
    name: &str,
    classes: &[RegisterClass],
) -> Result<(Register, &'a Resource), Failure> {
    let stated = name.parse::<Register>().ok();
    let find = |it: &'a Resource| {
        let covers = |register: &Register| {
            let step = register.index.checked_sub(it.register.index);
            Register { index: it.register.index, ..*register } == it.register
                && step.is_some_and(|step| it.count.is_none_or(|count| step < count))
        };
        Some((stated.filter(covers).or((*it.name == *name).then_some(it.register))?, it))
    };
    interface
        .resources
        .iter()
        .filter(|it| classes.contains(&it.register.class))
        .find_map(find)
        .ok_or_else(|| unknown("such resource as", name))
}

/// Words of a constant buffer that hold a constant.
struct Home {
    register: Register,
    first: usize,
    words: usize,
    base: BaseType,
}

/// Where a constant is. Direct3D 9 may keep one variable in several sets of registers.
fn homes_of(interface: &Interface, name: &str) -> Vec<Home> {
    let mut homes = Vec::new();
    for buffer in
        interface.resources.iter().filter(|it| it.register.class == RegisterClass::ConstantBuffer)
    {
        let members = buffer.layout.iter().flat_map(|layout| &layout.members);
        homes.extend(members.filter(|member| *member.name == *name).map(|member| Home {
            register: buffer.register,
            first: member.offset as usize / 4,
            words: member.size as usize / 4,
            base: member.ty.base,
        }));
    }
    if homes.is_empty() {
        homes.extend(row_named(interface, name));
    }
    homes
}

/// A row of floats such as `c3`, or one of any numbers such as `b1[2]`.
fn row_named(interface: &Interface, name: &str) -> Option<Home> {
    let (buffer, row, base) = match name.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        Some((buffer, row)) => (buffer, row, BaseType::Int),
        None => ("b0", name.strip_prefix('c')?, BaseType::Float),
    };
    let (register, _) = resource(interface, buffer, &[RegisterClass::ConstantBuffer]).ok()?;
    Some(Home {
        register,
        first: 4 * usize::from(row.parse::<u16>().ok()?),
        words: CONSTANT_WORDS,
        base,
    })
}

fn sampler(text: &str) -> Result<Sampler, Failure> {
    let mut sampler = Sampler::default();
    for word in "linear,wrap".split(',').chain(text.split_terminator(',')).map(str::trim) {
        match (word, word.parse(), word.parse()) {
            ("linear" | "nearest", ..) => sampler.linear = [word == "linear"; 3],
            (_, Ok(address), _) => sampler.address = [address; 3],
            (.., Ok(comparison)) => sampler.comparison = comparison,
            _ => {
                return Err(Failure::usage(format_args!(
                    "{word:?} is no filter, address mode or comparison"
                )));
            }
        }
    }
    Ok(sampler)
}

/// The initial values in the source, and the default samplers.
fn defaults(interface: &Interface) -> Result<Resources, Failure> {
    let mut resources = Resources::default();
    for resource in &interface.resources {
        if resource.register.class == RegisterClass::Sampler {
            resources.samplers.insert(resource.register, sampler("")?);
        } else if resource.register.class == RegisterClass::ConstantBuffer {
            let storage = Storage::buffer(&vec![0; CONSTANT_WORDS], 4);
            for member in resource.layout.iter().flat_map(|layout| &layout.members) {
                for (at, &word) in
                    (member.offset as usize / 4..).zip(member.default.iter().flatten())
                {
                    storage.set_word(at, word);
                }
            }
            resources.storage.insert(resource.register, storage.into());
        } else if resource.counter {
            resources.storage.insert(resource.register.counter(), Storage::buffer(&[0], 1).into());
        }
    }
    Ok(resources)
}

impl ValueFlags {
    pub fn values(&self, interface: &Interface) -> Result<Values, Failure> {
        const VIEWS: &[RegisterClass] =
            &[RegisterClass::ShaderResource, RegisterClass::UnorderedAccess];
        let file: File =
            self.values.as_deref().map(options::read_settings).transpose()?.unwrap_or_default();
        let folder = self.values.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let mut inputs = BTreeMap::new();
        let mut resources = defaults(interface)?;
        for (name, text, _) in merged(file.inputs, folder, &self.input) {
            let element = varying(&interface.inputs, &name)?;
            let words = words(&text, is_float(interface.inputs[element].component))?;
            inputs
                .insert(element, std::array::from_fn(|lane| words.get(lane).copied().unwrap_or(0)));
        }
        for (name, text, _) in merged(file.constants, folder, &self.constant) {
            let homes = homes_of(interface, &name);
            let room = homes
                .iter()
                .map(|home| home.words)
                .max()
                .ok_or_else(|| unknown("constant", &name))?;
            for home in homes {
                let words = constant_words(&name, &text, home.base)?;
                if words.len() > room {
                    return Err(Failure::usage(format_args!("{name} holds only {room} numbers")));
                }
                let storage = resources
                    .storage
                    .get(&home.register)
                    .ok_or_else(|| unknown("constant", &name))?;
                for (step, word) in words.into_iter().take(home.words).enumerate() {
                    storage.set_word(home.first + step, word);
                }
            }
        }
        for (name, text, folder) in merged(file.buffers, folder, &self.buffer) {
            let (register, declared) = resource(interface, &name, VIEWS)?;
            let words = match text.strip_prefix('@') {
                Some(path) => files::read(&folder.join(path))?
                    .as_chunks()
                    .0
                    .iter()
                    .map(|word| u32::from_le_bytes(*word))
                    .collect(),
                None => words(&text, declared.kind.has_texels() && is_float(declared.component))?,
            };
            resources.storage.insert(
                register,
                Storage::buffer(&words, if declared.kind.has_texels() { 4 } else { 1 }).into(),
            );
        }
        for (name, path, folder) in merged(file.textures, folder, &self.texture) {
            resources.storage.insert(
                resource(interface, &name, VIEWS)?.0,
                super::texture::read(&folder.join(path))?.into(),
            );
        }
        for (name, text, _) in merged(file.samplers, folder, &self.filter) {
            resources
                .samplers
                .insert(resource(interface, &name, &[RegisterClass::Sampler])?.0, sampler(&text)?);
        }
        Ok(Values { inputs, resources })
    }
}
