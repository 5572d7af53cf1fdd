//! The content of an `RTS0` part.

use super::names::{CLASSES, range_type};
use super::{Parameter, Range, RootSignature, StaticSampler, Version, Visibility};
use crate::Reader;
use dxshift_interface::{Register, RegisterClass, Result, bail, ensure, error};

const HEADER_WORDS: usize = 6;
const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
/// The classes of root descriptors, whose codes follow that of constants.
const DESCRIPTORS: [RegisterClass; 3] =
    [RegisterClass::ConstantBuffer, RegisterClass::ShaderResource, RegisterClass::UnorderedAccess];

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
    let (register, flags) =
        (register(class, &mut record)?, if has_flags { record.word()? } else { 0 });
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
    let parameter = match (kind, DESCRIPTORS.get(kind.wrapping_sub(CONSTANTS + 1) as usize)) {
        (TABLE, _) => {
            let [count, offset] = body.words()?;
            ensure!(
                count as usize <= *room,
                Invalid,
                "the tables have more ranges than the part can hold"
            );
            *room -= count as usize;
            let records = body.at(offset).records(count, 20 + 4 * usize::from(has_flags))?;
            let read = |record: Reader| {
                range(record, has_flags).map_err(|error| error.at(record.offset()))
            };
            Parameter::Table(records.map(read).collect::<Result<_>>()?)
        }
        (CONSTANTS, _) => Parameter::Constants {
            register: register(RegisterClass::ConstantBuffer, &mut body)?,
            count: body.word()?,
        },
        (_, Some(&class)) => {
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
        let (mut room, is_1_2) = (part.len() / 20, version == Version::V1_2);
        let parameters = data.at(parameters).records(parameter_count, 12)?.map(|record| {
            parameter(record, version > Version::V1_0, &mut room)
                .map_err(|error| error.at(record.offset()))
        });
        let samplers = data.at(samplers).records(sampler_count, 52 + 4 * usize::from(is_1_2))?;
        let samplers = samplers
            .map(|record| sampler(record, is_1_2).map_err(|error| error.at(record.offset())));
        Ok(Self {
            version,
            flags,
            parameters: parameters.collect::<Result<_>>()?,
            samplers: samplers.collect::<Result<_>>()?,
        })
    }

    /// The content of an `RTS0` part, laid out as Direct3D lays it out.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (count, has_flags) = (self.parameters.len(), self.version > Version::V1_0);
        let mut words = vec![self.version as u32, count as u32, 4 * HEADER_WORDS as u32];
        words.extend([self.samplers.len() as u32, 0, self.flags]);
        words.resize(HEADER_WORDS + 3 * count, 0);
        for (at, (parameter, visibility)) in self.parameters.iter().enumerate() {
            let offset = 4 * words.len() as u32;
            let kind = match *parameter {
                Parameter::Table(ref ranges) => {
                    words.extend([ranges.len() as u32, offset + 8]);
                    for &Range { register, count, flags, offset } in ranges {
                        words.extend([
                            range_type(register.class) as u32,
                            count,
                            register.index,
                            register.space,
                        ]);
                        words.extend(has_flags.then_some(flags).into_iter().chain([offset]));
                    }
                    TABLE
                }
                Parameter::Constants { register, count } => {
                    words.extend([register.index, register.space, count]);
                    CONSTANTS
                }
                Parameter::Descriptor { register, flags } => {
                    words.extend(
                        [register.index, register.space]
                            .into_iter()
                            .chain(has_flags.then_some(flags)),
                    );
                    CONSTANTS
                        + 1
                        + DESCRIPTORS.iter().position(|&class| class == register.class).unwrap_or(0)
                            as u32
                }
            };
            words[HEADER_WORDS + 3 * at..][..3].copy_from_slice(&[
                kind,
                *visibility as u32,
                offset,
            ]);
        }
        words[4] = 4 * words.len() as u32;
        for it in &self.samplers {
            words.extend([it.filter].into_iter().chain(it.address));
            words.extend([
                it.lod_bias.to_bits(),
                it.max_anisotropy,
                it.comparison,
                it.border_colour,
            ]);
            words.extend([
                it.min_lod.to_bits(),
                it.max_lod.to_bits(),
                it.register.index,
                it.register.space,
            ]);
            words.extend(
                [it.visibility as u32]
                    .into_iter()
                    .chain((self.version == Version::V1_2).then_some(it.flags)),
            );
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
