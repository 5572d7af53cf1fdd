//! The functions on whole containers.

use super::memory::{self, block, guarded, hand_over, slice};
use super::results::signature_of;
use crate::abi;
use crate::compile::signed;
use crate::failure::{Code, Result};
use dxshift::{Side, Stage};
use dxshift_container::{Container, Reader, Tag, assemble_unpadded};
use std::ffi::{c_char, c_int};

const IGNORE_CHECKSUM: u32 = 1;

fn describe(container: &Container) -> Result<abi::ContainerInfo> {
    let section = |part: dxshift_container::Part| abi::Section {
        tag: part.tag.0,
        data: abi::Code { bytes: part.data.as_ptr(), size: part.data.len() },
    };
    let sections: Vec<_> = container.parts().map(section).collect();
    let [tag, checksum @ .., version] = Reader::new(container.bytes(), 0).words::<6>()?;
    let size = container.bytes().len();
    let section_count = sections.len();
    Ok(abi::ContainerInfo {
        tag: tag.to_le_bytes(),
        checksum,
        version,
        size,
        section_count,
        sections: block(&sections)?,
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_dxbc(
    code: *const abi::Code,
    flags: u32,
    out: *mut abi::ContainerInfo,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        guarded(messages, |_| {
            out.write_bytes(0, 1);
            let bytes = memory::bytes(code)?;
            let container = match flags & IGNORE_CHECKSUM {
                0 => signed(bytes)?,
                _ => Container::parse(bytes).map_err(Code::InvalidArgument.from())?,
            };
            describe(&container).map(|info| out.write(info))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_dxbc(info: *mut abi::ContainerInfo) {
    unsafe { memory::free((*info).sections) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_serialize_dxbc(
    count: usize,
    sections: *const abi::Section,
    out: *mut abi::Code,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        guarded(messages, |_| {
            let parts =
                slice(sections, count).iter().map(|it| Ok((Tag(it.tag), memory::bytes(&it.data)?)));
            hand_over(&assemble_unpadded(&parts.collect::<Result<Vec<_>>>()?), out)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_input_signature(
    code: *const abi::Code,
    out: *mut abi::List<abi::Element>,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        guarded(messages, |_| {
            out.write_bytes(0, 1);
            let elements = crate::signature::read(
                &signed(memory::bytes(code)?)?,
                Stage::Vertex,
                Side::Input,
                None,
            )?;
            signature_of(&elements).map(|signature| out.write(signature))
        })
    }
}
