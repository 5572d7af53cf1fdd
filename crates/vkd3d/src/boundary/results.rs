//! Hands the results of a scan to the caller, and takes them back.

use super::chain::find;
use super::memory::{self, block, block_with, list};
use crate::abi::{self, Chained, Header, List, Structure};
use crate::failure::Result;
use crate::scan::Scan;
use crate::signature::Element;
use std::ffi::{CStr, c_char};

type Signature = List<abi::Element>;

fn empty<T>() -> List<T> {
    List { items: std::ptr::null(), count: 0 }
}

fn list_of<T: Copy>(items: &[T]) -> Result<List<T>> {
    Ok(List { items: block(items)?, count: items.len() as u32 })
}

/// One block, with the names after the elements.
pub fn signature_of(elements: &[Element]) -> Result<Signature> {
    let mut names = Vec::new();
    let convert = |element: &Element| {
        let it = &element.varying;
        let start = size_of::<abi::Element>() * elements.len() + names.len();
        names.extend(it.semantic.bytes().chain([0]));
        abi::Element {
            semantic: std::ptr::without_provenance(start),
            index: it.index,
            stream: it.stream.into(),
            system_value: element.system_value,
            component: element.component(),
            register: it.register.unwrap_or(u32::MAX),
            mask: it.mask.into(),
            used: it.used.into(),
            precision: it.min_precision.map_or(0, |precision| precision as u32),
        }
    };
    let converted: Vec<_> = elements.iter().map(convert).collect();
    if converted.is_empty() {
        return Ok(empty());
    }
    let items = block_with(&converted, &names)?;
    for (index, element) in converted.iter().enumerate() {
        unsafe { (*items.add(index)).semantic = items.byte_add(element.semantic.addr()).cast() };
    }
    Ok(List { items, count: converted.len() as u32 })
}

/// Makes the lists safe to free, whatever becomes of the call.
pub unsafe fn clear(start: *const Header) {
    unsafe {
        find::<List<abi::Descriptor>>(start, Structure::Descriptors)
            .inspect(|place| place.write(empty()));
        find::<List<abi::Pair>>(start, Structure::Pairs).inspect(|place| place.write(empty()));
        find::<[Signature; 3]>(start, Structure::Signatures)
            .inspect(|place| place.write([empty(); 3]));
    }
}

pub unsafe fn fill(start: *const Header, scan: &Scan) -> Result<()> {
    unsafe {
        if let Some(place) = find::<List<_>>(start, Structure::Descriptors) {
            place.write(list_of(&scan.descriptors)?);
        }
        if let Some(place) = find::<List<_>>(start, Structure::Pairs) {
            place.write(list_of(&scan.pairs)?);
        }
        if let Some(place) = find::<[Signature; 3]>(start, Structure::Signatures) {
            for (side, elements) in scan.signatures.0.iter().enumerate() {
                (*place)[side] = signature_of(elements)?;
            }
        }
        find::<abi::Tessellation>(start, Structure::Tessellation)
            .inspect(|place| place.write(scan.tessellation));
        find::<[u32; 3]>(start, Structure::ThreadGroup)
            .inspect(|place| place.write(scan.thread_group));
        find::<[u32; 3]>(start, Structure::Denormals).inspect(|place| place.write(scan.denormals));
    }
    Ok(())
}

unsafe fn release<T>(list: *mut List<T>) {
    unsafe { memory::free(list.replace(empty()).items) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_descriptor_info(
    info: *mut Chained<List<abi::Descriptor>>,
) {
    unsafe { release(&raw mut (*info).body) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_combined_resource_sampler_info(
    info: *mut Chained<List<abi::Pair>>,
) {
    unsafe { release(&raw mut (*info).body) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_signature_info(info: *mut Chained<[Signature; 3]>) {
    for side in 0..3 {
        unsafe { release(&raw mut (*info).body[side]) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_shader_signature(signature: *mut Signature) {
    unsafe { release(signature) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_find_signature_element(
    signature: *const Signature,
    name: *const c_char,
    index: u32,
    stream: u32,
) -> *const abi::Element {
    let name_of = |name| unsafe { CStr::from_ptr(name) }.to_bytes();
    let fits = |it: &&abi::Element| {
        (it.index, it.stream) == (index, stream)
            && name_of(it.semantic).eq_ignore_ascii_case(name_of(name))
    };
    unsafe { list(*signature) }.iter().find(fits).map_or(std::ptr::null(), std::ptr::from_ref)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_build_varying_map(
    outputs: *const Signature,
    inputs: *const Signature,
    count: *mut u32,
    map: *mut abi::MappedVarying,
) {
    unsafe {
        count.write(0);
        for input in list(*inputs).iter().filter(|input| input.system_value == 0) {
            let found =
                vkd3d_shader_find_signature_element(outputs, input.semantic, input.index, 0);
            let output = if found.is_null() {
                (*outputs).count
            } else {
                found.offset_from((*outputs).items) as u32
            };
            map.add(*count as usize).write(abi::MappedVarying {
                output,
                register: input.register,
                mask: input.mask,
            });
            *count += 1;
        }
    }
}
