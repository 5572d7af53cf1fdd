//! The content of an `RTS0` part.

use super::names::{CLASSES, range_type};
use super::{Parameter, Range, RootSignature, StaticSampler, Version, Visibility};
use crate::Reader;
use dxshift_interface::{Register, RegisterClass, Result, bail, ensure, error};

/// The words of each kind of record. The flags of a range or a sampler are one more.
const HEADER_WORDS: usize = 6;
const PARAMETER_WORDS: usize = 3;
const RANGE_WORDS: usize = 5;
const SAMPLER_WORDS: usize = 13;
/// The word of the header that has the offset of the samplers.
const SAMPLERS_FIELD: usize = 4;

/// `D3D12_ROOT_PARAMETER_TYPE`.
const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
const CONSTANT_BUFFER: u32 = 2;
const SHADER_RESOURCE: u32 = 3;
const UNORDERED_ACCESS: u32 = 4;

fn record_bytes(words: usize, has_flags: bool) -> usize {
    if has_flags { 4 * (words + 1) } else { 4 * words }
}

fn visibility(code: u32) -> Result<Visibility> {
    Visibility::from_code(code)
        .ok_or_else(|| error!(Invalid, "the shader visibility {code} is unknown"))
}

fn register(class: RegisterClass, record: &mut Reader) -> Result<Register> {
    record.words().map(|[index, space]| Register { class, space, index })
}

fn range(mut record: Reader, has_flags: bool) -> Result<Range> {
    let [kind, count] = record.words()?;
    let Some(&(class, _)) = CLASSES.get(kind as usize) else {
        bail!(Invalid, "the range type {kind} is unknown")
    };
    let register = register(class, &mut record)?;
    let flags = if has_flags { record.word()? } else { 0 };
    Ok(Range { register, count, flags, offset: record.word()? })
}

/// `room` is the number of ranges that the part can still hold, so that tables cannot multiply by
/// sharing them.
fn parameter(
    mut record: Reader,
    has_flags: bool,
    room: &mut usize,
) -> Result<(Parameter, Visibility)> {
    let [kind, stages, offset] = record.words()?;
    let mut body = record.at(offset);
    let parameter = match kind {
        TABLE => {
            let [count, offset] = body.words()?;
            ensure!(
                count as usize <= *room,
                Invalid,
                "the tables have more ranges than the part can hold"
            );
            *room -= count as usize;
            let records = body.at(offset).records(count, record_bytes(RANGE_WORDS, has_flags))?;
            let read = |record: Reader| {
                range(record, has_flags).map_err(|error| error.at(record.offset()))
            };
            Parameter::Table(records.map(read).collect::<Result<_>>()?)
        }
        CONSTANTS => Parameter::Constants {
            register: register(RegisterClass::ConstantBuffer, &mut body)?,
            count: body.word()?,
        },
        CONSTANT_BUFFER | SHADER_RESOURCE | UNORDERED_ACCESS => {
            let class = match kind {
                CONSTANT_BUFFER => RegisterClass::ConstantBuffer,
                SHADER_RESOURCE => RegisterClass::ShaderResource,
                _ => RegisterClass::UnorderedAccess,
            };
            let register = register(class, &mut body)?;
            Parameter::Descriptor { register, flags: if has_flags { body.word()? } else { 0 } }
        }
        _ => bail!(Invalid, "the root parameter type {kind} is unknown"),
    };
    Ok((parameter, visibility(stages)?))
}

fn sampler(mut record: Reader, has_flags: bool) -> Result<StaticSampler> {
    let [filter, u, v, w, lod_bias, max_anisotropy, comparison, border_colour, min_lod, max_lod] =
        record.words()?;
    let [lod_bias, min_lod, max_lod] = [lod_bias, min_lod, max_lod].map(f32::from_bits);
    Ok(StaticSampler {
        register: register(RegisterClass::Sampler, &mut record)?,
        visibility: visibility(record.word()?)?,
        flags: if has_flags { record.word()? } else { 0 },
        filter,
        address: [u, v, w],
        lod_bias,
        max_anisotropy,
        comparison,
        border_colour,
        min_lod,
        max_lod,
    })
}

/// Appends the body of a parameter, and gives its type.
fn put_parameter(parameter: &Parameter, has_flags: bool, words: &mut Vec<u32>) -> u32 {
    match *parameter {
        Parameter::Table(ref ranges) => {
            // The ranges follow these two words.
            let first_range = 4 * (words.len() + 2);
            words.extend([ranges.len() as u32, first_range as u32]);
            for &Range { register, count, flags, offset } in ranges {
                let kind = range_type(register.class) as u32;
                words.extend([kind, count, register.index, register.space]);
                if has_flags {
                    words.push(flags);
                }
                words.push(offset);
            }
            TABLE
        }
        Parameter::Constants { register, count } => {
            words.extend([register.index, register.space, count]);
            CONSTANTS
        }
        Parameter::Descriptor { register, flags } => {
            words.extend([register.index, register.space]);
            if has_flags {
                words.push(flags);
            }
            match register.class {
                RegisterClass::ShaderResource => SHADER_RESOURCE,
                RegisterClass::UnorderedAccess => UNORDERED_ACCESS,
                _ => CONSTANT_BUFFER,
            }
        }
    }
}

fn put_sampler(sampler: &StaticSampler, has_flags: bool, words: &mut Vec<u32>) {
    words.push(sampler.filter);
    words.extend(sampler.address);
    words.extend([
        sampler.lod_bias.to_bits(),
        sampler.max_anisotropy,
        sampler.comparison,
        sampler.border_colour,
        sampler.min_lod.to_bits(),
        sampler.max_lod.to_bits(),
        sampler.register.index,
        sampler.register.space,
        sampler.visibility as u32,
    ]);
    if has_flags {
        words.push(sampler.flags);
    }
}

impl RootSignature {
    /// Reads the content of an `RTS0` part that lies at byte `offset` of its file.
    pub fn from_bytes(part: &[u8], offset: usize) -> Result<Self> {
        let data = Reader::new(part, offset);
        let [version, parameter_count, parameters, sampler_count, samplers, flags] =
            data.at(0).words()?;
        let Some(version) = Version::from_code(version) else {
            return Err(
                error!(Invalid, "the root signature version {version} is unknown").at(offset)
            );
        };
        let mut room = part.len() / (4 * RANGE_WORDS);
        let has_sampler_flags = version.has_sampler_flags();
        let parameters =
            data.at(parameters).records(parameter_count, 4 * PARAMETER_WORDS)?.map(|record| {
                parameter(record, version.has_descriptor_flags(), &mut room)
                    .map_err(|error| error.at(record.offset()))
            });
        let samplers = data
            .at(samplers)
            .records(sampler_count, record_bytes(SAMPLER_WORDS, has_sampler_flags))?;
        let samplers = samplers.map(|record| {
            sampler(record, has_sampler_flags).map_err(|error| error.at(record.offset()))
        });
        Ok(Self {
            version,
            flags,
            parameters: parameters.collect::<Result<_>>()?,
            samplers: samplers.collect::<Result<_>>()?,
        })
    }

    /// The content of an `RTS0` part, laid out as Direct3D lays it out.
    pub fn to_bytes(&self) -> Vec<u8> {
        let count = self.parameters.len();
        let mut words = vec![self.version as u32, count as u32, 4 * HEADER_WORDS as u32];
        words.extend([self.samplers.len() as u32, 0, self.flags]);
        // The records of all parameters come first, and each points to its body after them.
        words.resize(HEADER_WORDS + PARAMETER_WORDS * count, 0);
        for (index, (parameter, visibility)) in self.parameters.iter().enumerate() {
            let offset = 4 * words.len() as u32;
            let kind = put_parameter(parameter, self.version.has_descriptor_flags(), &mut words);
            let record = &mut words[HEADER_WORDS + PARAMETER_WORDS * index..][..PARAMETER_WORDS];
            record.copy_from_slice(&[kind, *visibility as u32, offset]);
        }
        words[SAMPLERS_FIELD] = 4 * words.len() as u32;
        for sampler in &self.samplers {
            put_sampler(sampler, self.version.has_sampler_flags(), &mut words);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
