//! Reads the structures that a caller has chained.

use super::Info;
use super::includes::Includes;
use super::memory::{self, list, slice, text};
use crate::abi::{self, Chained, Header, Source, Structure, Target};
use crate::failure::{Code, Messages, Result, require};
use crate::request::{HlslSource, Layout, Request, SpirvTarget};
use dxshift::{Capture, StreamOutput};

/// A chain that is longer has a cycle.
const LINKS: usize = 1024;
const RESULTS: [Structure; 6] = [
    Structure::Descriptors,
    Structure::Signatures,
    Structure::Pairs,
    Structure::Tessellation,
    Structure::ThreadGroup,
    Structure::Denormals,
];

/// What follows the header of the first structure of a type. It may not be initialized.
pub unsafe fn find<T>(start: *const Header, kind: Structure) -> Option<*mut T> {
    let links = std::iter::successors(Some(start).filter(|it| !it.is_null()), |&link| {
        Some(unsafe { (*link).next }).filter(|it| !it.is_null())
    });
    let found = links.take(LINKS).skip(1).find(|&link| unsafe { (*link).kind } == kind as u32)?;
    Some(unsafe { &raw mut (*found.cast::<Chained<T>>().cast_mut()).body })
}

/// Direct3D 9 has no sizes, so callers may say `SIZE_MAX`.
unsafe fn legacy_size(tokens: *const u32) -> usize {
    const END: u32 = 0xffff;
    const COMMENT: u32 = 0xfffe;
    /// The opcode, and the bit that tells an operand from an instruction.
    const KIND: u32 = 0x8000_ffff;
    /// `def` has a register and four numbers, and those may look like any token.
    const DEF_TOKENS: usize = 6;

    let token = |index: usize| unsafe { tokens.add(index).read_unaligned() };
    // The version token ends in the major and minor version. From 2.0 on, instructions state
    // their lengths.
    let has_lengths = token(0) >> 8 & 0xff > 1;
    let mut index = 1;
    while token(0) >> 17 == 0x7fff && index < dxshift::limits::INPUT_BYTES / 4 {
        index += match token(index) {
            END => return 4 * (index + 1),
            comment if comment & KIND == COMMENT => 1 + (comment >> 16) as usize,
            instruction if has_lengths => 1 + (instruction >> 24 & 15) as usize,
            definition if definition & KIND == dxshift_d3d9::Opcode::Def as u32 => DEF_TOKENS,
            _ => 1,
        };
    }
    4
}

unsafe fn source_bytes<'a>(mut code: abi::Code, source: Source) -> Result<&'a [u8]> {
    if source == Source::D3dbc && code.size > dxshift::limits::INPUT_BYTES && !code.bytes.is_null()
    {
        code.size = unsafe { legacy_size(code.bytes.cast()) };
    }
    let bytes = unsafe { memory::bytes(&code) }?;
    Ok(if source == Source::Hlsl { without_terminator(bytes) } else { bytes })
}

/// A text's size may count its NUL. That of UTF-16 stays.
pub fn without_terminator(text: &[u8]) -> &[u8] {
    let is_utf_16 = text.starts_with(&[0xff, 0xfe]);
    if is_utf_16 { text } else { text.strip_suffix(&[0]).unwrap_or(text) }
}

unsafe fn layout<'a>(start: *const Header) -> Layout<'a> {
    unsafe {
        let Some(info) = find::<abi::InterfaceInfo>(start, Structure::Interface).map(|it| *it)
        else {
            return Layout::default();
        };
        let offsets = find::<abi::OffsetInfo>(start, Structure::Offsets).map(|it| *it);
        Layout {
            bindings: list(info.bindings),
            pushed: list(info.pushed),
            pairs: list(info.pairs),
            counters: list(info.counters),
            binding_offsets: offsets.map_or(&[], |it| slice(it.bindings, info.bindings.count)),
            counter_offsets: offsets.map_or(&[], |it| slice(it.counters, info.counters.count)),
            offset_table: offsets.map_or((0, 0), |it| (it.table_offset, it.table_count)),
        }
    }
}

unsafe fn stream_output(info: abi::FeedbackInfo) -> StreamOutput {
    let capture = |it: &abi::Captured| Capture {
        stream: it.stream.try_into().unwrap_or(u8::MAX),
        semantic: unsafe { text(it.semantic) }.map(Into::into),
        index: it.index,
        first_lane: it.first_lane,
        lanes: it.lanes,
        buffer: it.buffer,
    };
    unsafe {
        StreamOutput::default()
            .with_entries(list(info.elements).iter().map(capture).collect())
            .with_strides(list(info.strides).into())
            .with_rasterized_stream(0)
    }
}

unsafe fn parameters(start: *const Header, spirv: Option<abi::SpirvInfo>) -> Vec<abi::Parameter> {
    if let Some(info) = unsafe { find::<abi::List<abi::Parameter>>(start, Structure::Parameters) } {
        let abi::List { items, count } = unsafe { *info };
        // Only the words that the types select are initialized.
        let read = |index| unsafe {
            let own = items.add(index);
            let name = (*own).name;
            let source = (*own).source;
            let data_type = (*own).data_type;
            let words = match (source, data_type) {
                (1, 3) => 4,
                (3, _) => 3,
                _ => 1,
            };
            let value =
                std::array::from_fn(|word| if word < words { (*own).value[word] } else { 0 });
            abi::Parameter { name, source, data_type, alignment: [], value }
        };
        return (0..count as usize).map(read).collect();
    }
    let widen = |&abi::OldParameter { name, source, data_type, value }: &_| abi::Parameter {
        name,
        source,
        data_type,
        alignment: [],
        value: [value, 0, 0, 0],
    };
    spirv
        .map_or(&[][..], |it| unsafe { slice(it.parameters, it.parameter_count) })
        .iter()
        .map(widen)
        .collect()
}

unsafe fn hlsl_source(start: *const Header) -> HlslSource {
    let mut source = HlslSource::default();
    let mut includes = None;
    unsafe {
        if let Some(info) = find::<abi::HlslInfo>(start, Structure::Hlsl) {
            source.entry = text((*info).entry);
            source.profile = text((*info).profile);
        }
        if let Some(info) = find::<abi::PreprocessInfo>(start, Structure::Preprocess).map(|it| *it)
        {
            let define =
                |it: &abi::Macro| Some((text(it.name)?, text(it.text).unwrap_or_default()));
            source.defines = list(info.macros).iter().filter_map(define).collect();
            includes = Includes::new(&info);
        }
    }
    source.includer = Some(
        includes
            .map_or_else(|| dxshift::hlsl::Includer::folders(vec![".".into()]), Includes::includer),
    );
    source
}

/// Included files stay open until the request is dropped. A call that writes no code takes any
/// target, as callers leave their last one there; a scan asks only whether it is `NONE`.
pub unsafe fn read<'a>(
    info: *const Info,
    has_target: bool,
    messages: &mut Messages,
) -> Result<Request<'a>> {
    require!(
        !info.is_null() && unsafe { (*info).header.kind } == Structure::Compile as u32,
        "the first structure is not a vkd3d_shader_compile_info"
    );
    let start = info.cast::<Header>();
    let info = unsafe { (*info).body };
    messages.level = info.log_level;
    messages.source_name = unsafe { text(info.source_name) }.unwrap_or_default();
    let target = Target::from_code(info.target_type).or((!has_target).then_some(Target::Assembly));
    let (Some(source), Some(target)) = (Source::from_code(info.source_type), target) else {
        return Err(
            Code::InvalidArgument.because("the source type or the target type is not offered")
        );
    };
    unsafe {
        let spirv = match target {
            Target::Spirv => find::<abi::SpirvInfo>(start, Structure::Spirv).map(|it| *it),
            _ => None,
        };
        Ok(Request {
            bytes: source_bytes(info.source, source)?,
            source,
            target,
            choices: slice(info.options, info.option_count),
            layout: layout(start),
            spirv: spirv.map_or_else(SpirvTarget::default, |it| SpirvTarget {
                entry: text(it.entry),
                environment: it.environment,
                extensions: list(it.extensions),
                dual_source_blending: it.dual_source_blending != 0,
                swizzles: list(it.swizzles),
            }),
            tessellation: find::<abi::Tessellation>(start, Structure::Domain).map(|it| *it),
            stream_output: find::<abi::FeedbackInfo>(start, Structure::Feedback)
                .map(|it| stream_output(*it))
                .unwrap_or_default(),
            parameters: parameters(start, spirv),
            varying_map: find::<abi::List<abi::MappedVarying>>(start, Structure::VaryingMap)
                .map(|it| list(*it)),
            legacy: find::<abi::LegacyInfo>(start, Structure::Legacy).map(|it| *it),
            hlsl: if source == Source::Hlsl { hlsl_source(start) } else { HlslSource::default() },
            wants_scan: RESULTS.into_iter().any(|kind| find::<u32>(start, kind).is_some()),
        })
    }
}
