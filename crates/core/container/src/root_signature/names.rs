//! The names of codes and flags in the text.

use dxshift_interface::RegisterClass;
use std::fmt::Display;

/// Names that share a prefix.
pub(super) struct Names {
    prefix: &'static str,
    /// Each name after the prefix, with its code.
    codes: &'static [(&'static str, u32)],
}

/// The defaults of a static sampler.
pub(super) const ANISOTROPIC: u32 = 0x55;
pub(super) const WRAP: u32 = 1;
pub(super) const LESS_EQUAL: u32 = 4;
pub(super) const OPAQUE_WHITE: u32 = 2;

/// The classes in the order of `D3D12_DESCRIPTOR_RANGE_TYPE`, with their keywords.
pub(super) const CLASSES: [(RegisterClass, &str); 4] = [
    (RegisterClass::ShaderResource, "SRV"),
    (RegisterClass::UnorderedAccess, "UAV"),
    (RegisterClass::ConstantBuffer, "CBV"),
    (RegisterClass::Sampler, "Sampler"),
];

pub(super) fn range_type(class: RegisterClass) -> usize {
    CLASSES.iter().position(|(own, _)| *own == class).unwrap_or(0)
}

pub(super) fn keyword(class: RegisterClass) -> &'static str {
    let (_, keyword) = CLASSES[range_type(class)];
    keyword
}

/// The root flags that keep one stage from all parameters.
pub(super) mod deny {
    pub const VERTEX: u32 = 0x2;
    pub const HULL: u32 = 0x4;
    pub const DOMAIN: u32 = 0x8;
    pub const GEOMETRY: u32 = 0x10;
    pub const PIXEL: u32 = 0x20;
    pub const AMPLIFICATION: u32 = 0x100;
    pub const MESH: u32 = 0x200;
}

pub(super) const ROOT_FLAGS: Names = Names::new(
    "",
    &[
        ("ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", 0x1),
        ("DENY_VERTEX_SHADER_ROOT_ACCESS", deny::VERTEX),
        ("DENY_HULL_SHADER_ROOT_ACCESS", deny::HULL),
        ("DENY_DOMAIN_SHADER_ROOT_ACCESS", deny::DOMAIN),
        ("DENY_GEOMETRY_SHADER_ROOT_ACCESS", deny::GEOMETRY),
        ("DENY_PIXEL_SHADER_ROOT_ACCESS", deny::PIXEL),
        ("ALLOW_STREAM_OUTPUT", 0x40),
        ("LOCAL_ROOT_SIGNATURE", 0x80),
        ("DENY_AMPLIFICATION_SHADER_ROOT_ACCESS", deny::AMPLIFICATION),
        ("DENY_MESH_SHADER_ROOT_ACCESS", deny::MESH),
        ("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", 0x400),
        ("SAMPLER_HEAP_DIRECTLY_INDEXED", 0x800),
    ],
);
pub(super) const RANGE_FLAGS: Names = Names::new(
    "",
    &[
        ("DESCRIPTORS_VOLATILE", super::DESCRIPTORS_VOLATILE),
        ("DATA_VOLATILE", super::DATA_VOLATILE),
        ("DATA_STATIC_WHILE_SET_AT_EXECUTE", super::DATA_STATIC_AT_EXECUTE),
        ("DATA_STATIC", super::DATA_STATIC),
        ("DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS", 0x10000),
    ],
);
pub(super) const SAMPLER_FLAGS: Names =
    Names::new("", &[("UINT_BORDER_COLOR", 1), ("NON_NORMALIZED_COORDINATES", 2)]);
pub(super) const ADDRESS_MODES: Names = Names::new(
    "TEXTURE_ADDRESS_",
    &[("WRAP", WRAP), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRROR_ONCE", 5)],
);
pub(super) const COMPARISONS: Names = Names::new(
    "COMPARISON_",
    &[
        ("NEVER", 1),
        ("LESS", 2),
        ("EQUAL", 3),
        ("LESS_EQUAL", LESS_EQUAL),
        ("GREATER", 5),
        ("NOT_EQUAL", 6),
        ("GREATER_EQUAL", 7),
        ("ALWAYS", 8),
    ],
);
pub(super) const BORDER_COLOURS: Names = Names::new(
    "STATIC_BORDER_COLOR_",
    &[
        ("TRANSPARENT_BLACK", 0),
        ("OPAQUE_BLACK", 1),
        ("OPAQUE_WHITE", OPAQUE_WHITE),
        ("OPAQUE_BLACK_UINT", 3),
        ("OPAQUE_WHITE_UINT", 4),
    ],
);

const FILTER_SHAPES: &[(&str, u32)] = &[
    ("MIN_MAG_MIP_POINT", 0x0),
    ("MIN_MAG_POINT_MIP_LINEAR", 0x1),
    ("MIN_POINT_MAG_LINEAR_MIP_POINT", 0x4),
    ("MIN_POINT_MAG_MIP_LINEAR", 0x5),
    ("MIN_LINEAR_MAG_MIP_POINT", 0x10),
    ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x11),
    ("MIN_MAG_LINEAR_MIP_POINT", 0x14),
    ("MIN_MAG_MIP_LINEAR", 0x15),
    ("MIN_MAG_ANISOTROPIC_MIP_POINT", 0x54),
    ("ANISOTROPIC", ANISOTROPIC),
];
/// Where a filter's code holds its index in [`FILTERS`].
pub(super) const REDUCTION_SHIFT: u32 = 7;
pub(super) const FILTERS: [Names; 4] = [
    Names::new("FILTER_", FILTER_SHAPES),
    Names::new("FILTER_COMPARISON_", FILTER_SHAPES),
    Names::new("FILTER_MINIMUM_", FILTER_SHAPES),
    Names::new("FILTER_MAXIMUM_", FILTER_SHAPES),
];

pub(super) fn filter_name(code: u32) -> Option<String> {
    FILTERS.get((code >> REDUCTION_SHIFT) as usize)?.name(code % (1 << REDUCTION_SHIFT))
}

impl Names {
    const fn new(prefix: &'static str, codes: &'static [(&'static str, u32)]) -> Self {
        Self { prefix, codes }
    }

    /// One of the names, for a message.
    pub fn example(&self) -> impl Display {
        let (name, _) = self.codes[0];
        std::fmt::from_fn(move |formatter| write!(formatter, "{}{name}", self.prefix))
    }

    /// Whether each bit that is set has a name.
    pub fn has_flags(&self, bits: u32) -> bool {
        self.unnamed(bits) == 0
    }

    fn unnamed(&self, bits: u32) -> u32 {
        self.codes.iter().fold(bits, |rest, (_, bit)| rest & !bit)
    }

    pub fn code(&self, name: &str) -> Option<u32> {
        let (prefix, rest) = name.split_at_checked(self.prefix.len())?;
        let &(_, code) = self.codes.iter().find(|(own, _)| rest.eq_ignore_ascii_case(own))?;
        prefix.eq_ignore_ascii_case(self.prefix).then_some(code)
    }

    pub fn name(&self, code: u32) -> Option<String> {
        let (name, _) = self.codes.iter().find(|&&(_, own)| own == code)?;
        Some(format!("{}{name}", self.prefix))
    }

    /// The names of the bits that are set, and then the number of any others.
    pub fn flags(&self, bits: u32) -> String {
        let named = self.codes.iter().filter(|(_, bit)| bits & bit != 0);
        let mut terms: Vec<_> = named.map(|(name, _)| name.to_string()).collect();
        let others = self.unnamed(bits);
        if others != 0 {
            terms.push(others.to_string());
        }
        terms.join(" | ")
    }
}
