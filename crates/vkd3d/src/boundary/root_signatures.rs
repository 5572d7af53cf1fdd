//! Root signatures as C structures.

use super::memory::{self, block, guarded, hand_over, slice};
use crate::abi::{self, CLASSES, RootContent, RootParameter, RootTable, descriptor_type};
use crate::compile::signed;
use crate::failure::{Code, Failure, Result, require};
use dxshift::root_signature::{
    self, Parameter, Range, RootSignature, StaticSampler, Version, Visibility,
};
use dxshift::{Register, RegisterClass};
use std::ffi::{c_char, c_int};

const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
/// The classes of root descriptors, from this type of parameter on.
const DESCRIPTORS: (u32, [RegisterClass; 3]) = (
    2,
    [RegisterClass::ConstantBuffer, RegisterClass::ShaderResource, RegisterClass::UnorderedAccess],
);

fn unknown(what: &str, code: u32) -> Failure {
    Code::InvalidArgument.because(format_args!("the {what} {code} is unknown"))
}

fn version_of(code: u32) -> Result<Version> {
    Version::from_code(code)
        .filter(|&version| version != Version::V1_2)
        .ok_or_else(|| unknown("root signature version", code))
}

fn visibility_of(code: u32) -> Result<Visibility> {
    Visibility::from_code(code).ok_or_else(|| unknown("visibility", code))
}

unsafe fn read_parameter(
    parameter: &RootParameter,
    has_flags: bool,
) -> Result<(Parameter, Visibility)> {
    let word = |index: usize| unsafe { parameter.content.words[index] };
    let register = |class| Register { class, index: word(0), space: word(1) };
    let range = |words: &[u32]| {
        let class =
            *CLASSES.get(words[0] as usize).ok_or_else(|| unknown("range type", words[0]))?;
        let (flags, offset) = if has_flags { (words[4], words[5]) } else { (0, words[4]) };
        Ok(Range {
            register: Register { class, index: words[2], space: words[3] },
            count: words[1],
            flags,
            offset,
        })
    };
    let read = match parameter.kind {
        TABLE => {
            let RootTable { count, ranges } = unsafe { parameter.content.table };
            // The words of one range.
            let width = if has_flags { 6 } else { 5 };
            Parameter::Table(
                unsafe { slice(ranges, count as usize * width) }
                    .chunks(width)
                    .map(range)
                    .collect::<Result<_>>()?,
            )
        }
        CONSTANTS => Parameter::Constants {
            register: register(RegisterClass::ConstantBuffer),
            count: word(2),
        },
        kind => {
            let class = DESCRIPTORS
                .1
                .get((kind - DESCRIPTORS.0) as usize)
                .ok_or_else(|| unknown("parameter type", kind))?;
            Parameter::Descriptor {
                register: register(*class),
                flags: if has_flags { word(2) } else { 0 },
            }
        }
    };
    Ok((read, visibility_of(parameter.visibility)?))
}

fn read_sampler(
    &abi::StaticSampler {
        filter,
        address,
        lod_bias,
        max_anisotropy,
        comparison,
        border_colour,
        min_lod,
        max_lod,
        index,
        space,
        visibility,
    }: &abi::StaticSampler,
) -> Result<StaticSampler> {
    let register = Register { class: RegisterClass::Sampler, space, index };
    let visibility = visibility_of(visibility)?;
    Ok(StaticSampler {
        register,
        visibility,
        filter,
        address,
        lod_bias,
        max_anisotropy,
        comparison,
        border_colour,
        min_lod,
        max_lod,
        flags: 0,
    })
}

unsafe fn read(given: *const abi::RootSignature) -> Result<RootSignature> {
    let version = version_of(unsafe { (*given).version })?;
    unsafe {
        let it = (*given).description;
        let parameters = slice(it.parameters, it.parameter_count)
            .iter()
            .map(|it| read_parameter(it, version != Version::V1_0));
        let samplers = slice(it.samplers, it.sampler_count).iter().map(read_sampler);
        Ok(RootSignature {
            version,
            flags: it.flags,
            parameters: parameters.collect::<Result<_>>()?,
            samplers: samplers.collect::<Result<_>>()?,
        })
    }
}

fn write_parameter(
    (parameter, visibility): &(Parameter, Visibility),
    has_flags: bool,
) -> Result<RootParameter> {
    let words =
        |register: &Register, last| RootContent { words: [register.index, register.space, last] };
    let (kind, content) = match parameter {
        Parameter::Table(ranges) => {
            let words = ranges.iter().flat_map(|&Range { register, count, flags, offset }| {
                [descriptor_type(register.class), count, register.index, register.space]
                    .into_iter()
                    .chain(has_flags.then_some(flags))
                    .chain([offset])
            });
            (
                TABLE,
                RootContent {
                    table: RootTable {
                        count: ranges.len() as u32,
                        ranges: block(&words.collect::<Vec<_>>())?,
                    },
                },
            )
        }
        Parameter::Constants { register, count } => (CONSTANTS, words(register, *count)),
        Parameter::Descriptor { register, flags } => {
            let step = DESCRIPTORS.1.iter().position(|&class| class == register.class).unwrap_or(0);
            (DESCRIPTORS.0 + step as u32, words(register, *flags))
        }
    };
    Ok(RootParameter { kind, content, visibility: *visibility as u32 })
}

fn write_sampler(
    &StaticSampler {
        register,
        visibility,
        filter,
        address,
        lod_bias,
        max_anisotropy,
        comparison,
        border_colour,
        min_lod,
        max_lod,
        ..
    }: &StaticSampler,
) -> abi::StaticSampler {
    let Register { index, space, .. } = register;
    let visibility = visibility as u32;
    abi::StaticSampler {
        filter,
        address,
        lod_bias,
        max_anisotropy,
        comparison,
        border_colour,
        min_lod,
        max_lod,
        index,
        space,
        visibility,
    }
}

fn written(signature: &RootSignature) -> Result<abi::RootSignature> {
    let has_flags = version_of(signature.version as u32)? != Version::V1_0;
    let parameters = signature
        .parameters
        .iter()
        .map(|it| write_parameter(it, has_flags))
        .collect::<Result<Vec<_>>>()?;
    let samplers: Vec<_> = signature.samplers.iter().map(write_sampler).collect();
    let description = abi::RootDescription {
        parameter_count: parameters.len() as u32,
        parameters: block(&parameters)?,
        sampler_count: samplers.len() as u32,
        samplers: block(&samplers)?,
        flags: signature.flags,
    };
    Ok(abi::RootSignature { version: signature.version as u32, description })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_root_signature(
    code: *const abi::Code,
    out: *mut abi::RootSignature,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        guarded(messages, |_| {
            out.write_bytes(0, 1);
            let part = signed(memory::bytes(code)?)?.find(&[b"RTS0"]);
            let part = part.ok_or_else(|| {
                Code::InvalidArgument.because("the container has no root signature")
            })?;
            let signature = RootSignature::from_bytes(part.data, part.offset)
                .map_err(Code::InvalidArgument.from())?;
            written(&signature).map(|signature| out.write(signature))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_serialize_root_signature(
    given: *const abi::RootSignature,
    out: *mut abi::Code,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        guarded(messages, |_| {
            let signature = read(given)?;
            // The runtime checks the rest when it creates the object.
            for (parameter, _) in &signature.parameters {
                let Parameter::Table(ranges) = parameter else { continue };
                let is_sampler = |range: &Range| range.register.class == RegisterClass::Sampler;
                require!(
                    ranges.iter().all(is_sampler) || !ranges.iter().any(is_sampler),
                    "a table mixes samplers with other descriptors"
                );
            }
            hand_over(&root_signature::to_container(&signature), out)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_convert_root_signature(
    out: *mut abi::RootSignature,
    version: u32,
    given: *const abi::RootSignature,
) -> c_int {
    unsafe {
        guarded(std::ptr::null_mut(), |_| {
            let signature = read(given)?;
            let version = version_of(version)?;
            require!(signature.version != version, "the root signature has that version already");
            written(&signature.converted(version)?).map(|signature| out.write(signature))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_root_signature(signature: *mut abi::RootSignature) {
    unsafe {
        let it = (*signature).description;
        for table in slice(it.parameters, it.parameter_count)
            .iter()
            .filter(|parameter| parameter.kind == TABLE)
        {
            memory::free(table.content.table.ranges);
        }
        memory::free(it.parameters);
        memory::free(it.samplers);
        signature.write_bytes(0, 1);
    }
}
