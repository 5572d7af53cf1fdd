//! All that a caller has chained to one call.

use crate::abi::{self, Choice, Source, Target};
use dxshift::StreamOutput;
use dxshift::hlsl::Includer;

pub struct Request<'a> {
    pub bytes: &'a [u8],
    pub source: Source,
    pub target: Target,
    /// Names and values.
    pub choices: &'a [[u32; 2]],
    pub layout: Layout<'a>,
    pub spirv: SpirvTarget<'a>,
    pub tessellation: Option<abi::Tessellation>,
    pub stream_output: StreamOutput,
    pub parameters: Vec<abi::Parameter>,
    pub varying_map: Option<&'a [abi::MappedVarying]>,
    pub legacy: Option<abi::LegacyInfo>,
    pub hlsl: HlslSource,
    /// Whether any structure waits for what a scan finds.
    pub wants_scan: bool,
}

/// Where descriptors go. An empty list asks for numbers in the order of the scan.
#[derive(Default)]
pub struct Layout<'a> {
    pub bindings: &'a [abi::Binding],
    pub pushed: &'a [abi::PushBinding],
    pub pairs: &'a [abi::PairBinding],
    pub counters: &'a [abi::CounterBinding],
    /// One for each of `bindings` and of `counters`, or none.
    pub binding_offsets: &'a [abi::Offset],
    pub counter_offsets: &'a [abi::Offset],
    /// The byte offset and the length of the push constants that offsets can name.
    pub offset_table: (u32, u32),
}

#[derive(Default)]
pub struct SpirvTarget<'a> {
    pub entry: Option<String>,
    pub environment: u32,
    pub extensions: &'a [u32],
    pub dual_source_blending: bool,
    pub swizzles: &'a [u32],
}

#[derive(Default)]
pub struct HlslSource {
    pub entry: Option<String>,
    pub profile: Option<String>,
    pub defines: Vec<(String, String)>,
    pub includer: Option<Includer>,
}

impl Request<'_> {
    /// The last value that the caller gives an option.
    pub fn choice(&self, name: Choice) -> Option<u32> {
        self.choices.iter().rfind(|choice| choice[0] == name as u32).map(|choice| choice[1])
    }

    pub fn has(&self, name: Choice, bits: u32) -> bool {
        self.choice(name).is_some_and(|value| value & bits != 0)
    }

    pub fn api_version(&self) -> u32 {
        self.choice(Choice::ApiVersion).unwrap_or(abi::api::V1_2)
    }
}
