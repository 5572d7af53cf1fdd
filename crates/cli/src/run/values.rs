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
/// The registers of buffers and textures.
const VIEWS: &[RegisterClass] = &[RegisterClass::ShaderResource, RegisterClass::UnorderedAccess];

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

/// One value, from the file or from a flag.
struct Given<'a> {
    name: String,
    text: String,
    /// Where a path in the text starts from.
    folder: &'a Path,
}

/// The file's entries and then the flags', which so have the last word.
fn merged<'a>(
    table: BTreeMap<String, Entry>,
    folder: &'a Path,
    flags: &[(String, String)],
) -> Vec<Given<'a>> {
    let text = |entry| match entry {
        Entry::Text(text) => text,
        Entry::Number(number) => number.to_string(),
        Entry::List(numbers) => {
            numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
        }
    };
    let flags = flags.iter().map(|(name, text)| Given {
        name: name.clone(),
        text: text.clone(),
        folder: Path::new(""),
    });
    table
        .into_iter()
        .map(|(name, entry)| Given { name, text: text(entry), folder })
        .chain(flags)
        .collect()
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
    for resource in &interface.resources {
        if !classes.contains(&resource.register.class) {
            continue;
        }
        if let Some(register) = stated
            && covers(resource, register)
        {
            return Ok((register, resource));
        }
        if *resource.name == *name {
            return Ok((resource.register, resource));
        }
    }
    Err(unknown("such resource as", name))
}

/// Whether a register is the resource's own, or that of one of its elements.
fn covers(resource: &Resource, register: Register) -> bool {
    let first = resource.register;
    let Some(element) = register.index.checked_sub(first.index) else { return false };
    let is_alike = register.class == first.class && register.space == first.space;
    is_alike && resource.count.is_none_or(|count| element < count)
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
        if matches!(word, "linear" | "nearest") {
            sampler.linear = [word == "linear"; 3];
        } else if let Ok(address) = word.parse() {
            sampler.address = [address; 3];
        } else if let Ok(comparison) = word.parse() {
            sampler.comparison = comparison;
        } else {
            return Err(Failure::usage(format_args!(
                "{word:?} is no filter, address mode or comparison"
            )));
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
        let file = match &self.values {
            Some(path) => options::read_settings(path)?,
            None => File::default(),
        };
        let folder = self.values.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let mut values = Values { inputs: BTreeMap::new(), resources: defaults(interface)? };
        for given in merged(file.inputs, folder, &self.input) {
            values.set_input(interface, &given)?;
        }
        for given in merged(file.constants, folder, &self.constant) {
            values.set_constant(interface, &given)?;
        }
        for given in merged(file.buffers, folder, &self.buffer) {
            values.set_buffer(interface, &given)?;
        }
        for given in merged(file.textures, folder, &self.texture) {
            let (register, _) = resource(interface, &given.name, VIEWS)?;
            let texture = super::texture::read(&given.folder.join(&given.text))?;
            values.resources.storage.insert(register, texture.into());
        }
        for given in merged(file.samplers, folder, &self.filter) {
            let (register, _) = resource(interface, &given.name, &[RegisterClass::Sampler])?;
            values.resources.samplers.insert(register, sampler(&given.text)?);
        }
        Ok(values)
    }
}

impl Values {
    fn set_input(&mut self, interface: &Interface, given: &Given) -> Result<(), Failure> {
        let element = varying(&interface.inputs, &given.name)?;
        let words = words(&given.text, is_float(interface.inputs[element].component))?;
        let lanes = std::array::from_fn(|lane| words.get(lane).copied().unwrap_or(0));
        self.inputs.insert(element, lanes);
        Ok(())
    }

    fn set_constant(&mut self, interface: &Interface, given: &Given) -> Result<(), Failure> {
        let name = &given.name;
        let missing = || unknown("constant", name);
        let homes = homes_of(interface, name);
        // One set of registers may hold less of the variable than another.
        let room = homes.iter().map(|home| home.words).max().ok_or_else(missing)?;
        for home in homes {
            let words = constant_words(name, &given.text, home.base)?;
            if words.len() > room {
                return Err(Failure::usage(format_args!("{name} holds only {room} numbers")));
            }
            let storage = self.resources.storage.get(&home.register).ok_or_else(missing)?;
            for (step, word) in words.into_iter().take(home.words).enumerate() {
                storage.set_word(home.first + step, word);
            }
        }
        Ok(())
    }

    fn set_buffer(&mut self, interface: &Interface, given: &Given) -> Result<(), Failure> {
        let (register, declared) = resource(interface, &given.name, VIEWS)?;
        let is_typed = declared.kind.has_texels();
        let words = match given.text.strip_prefix('@') {
            Some(path) => {
                let bytes = files::read(&given.folder.join(path))?;
                let (whole_words, _) = bytes.as_chunks();
                whole_words.iter().copied().map(u32::from_le_bytes).collect()
            }
            None => words(&given.text, is_typed && is_float(declared.component))?,
        };
        let lanes = if is_typed { 4 } else { 1 };
        self.resources.storage.insert(register, Storage::buffer(&words, lanes).into());
        Ok(())
    }
}
