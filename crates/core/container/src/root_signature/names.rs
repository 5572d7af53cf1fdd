//! The names of codes and flags in the text.

use dxshift_interface::RegisterClass;

/// Names that share a prefix.
pub(super) struct Names(pub &'static str, pub &'static [(&'static str, u32)]);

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

pub(super) const ROOT_FLAGS: Names = Names(
    "",
    &[
        ("ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", 0x1),
        ("DENY_VERTEX_SHADER_ROOT_ACCESS", 0x2),
        ("DENY_HULL_SHADER_ROOT_ACCESS", 0x4),
        ("DENY_DOMAIN_SHADER_ROOT_ACCESS", 0x8),
        ("DENY_GEOMETRY_SHADER_ROOT_ACCESS", 0x10),
        ("DENY_PIXEL_SHADER_ROOT_ACCESS", 0x20),
        ("ALLOW_STREAM_OUTPUT", 0x40),
        ("LOCAL_ROOT_SIGNATURE", 0x80),
        ("DENY_AMPLIFICATION_SHADER_ROOT_ACCESS", 0x100),
        ("DENY_MESH_SHADER_ROOT_ACCESS", 0x200),
        ("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", 0x400),
        ("SAMPLER_HEAP_DIRECTLY_INDEXED", 0x800),
    ],
);
pub(super) const RANGE_FLAGS: Names = Names(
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
    Names("", &[("UINT_BORDER_COLOR", 1), ("NON_NORMALIZED_COORDINATES", 2)]);
pub(super) const ADDRESS_MODES: Names = Names(
    "TEXTURE_ADDRESS_",
    &[("WRAP", 1), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRROR_ONCE", 5)],
);
pub(super) const COMPARISONS: Names = Names(
    "COMPARISON_",
    &[
        ("NEVER", 1),
        ("LESS", 2),
        ("EQUAL", 3),
        ("LESS_EQUAL", 4),
        ("GREATER", 5),
        ("NOT_EQUAL", 6),
        ("GREATER_EQUAL", 7),
        ("ALWAYS", 8),
    ],
);
pub(super) const BORDER_COLOURS: Names = Names(
    "STATIC_BORDER_COLOR_",
    &[
        ("TRANSPARENT_BLACK", 0),
        ("OPAQUE_BLACK", 1),
        ("OPAQUE_WHITE", 2),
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
    ("ANISOTROPIC", 0x55),
];
/// Where a filter's code holds its index in [`FILTERS`].
pub(super) const REDUCTION_SHIFT: u32 = 7;
pub(super) const FILTERS: [Names; 4] = [
    Names("FILTER_", FILTER_SHAPES),
    Names("FILTER_COMPARISON_", FILTER_SHAPES),
    Names("FILTER_MINIMUM_", FILTER_SHAPES),
    Names("FILTER_MAXIMUM_", FILTER_SHAPES),
];

pub(super) fn filter_name(code: u32) -> Option<String> {
    FILTERS.get((code >> REDUCTION_SHIFT) as usize)?.name(code % (1 << REDUCTION_SHIFT))
}

impl Names {
    /// Whether each bit that is set has a name.
    pub fn has_flags(&self, bits: u32) -> bool {
        self.unnamed(bits) == 0
    }

    fn unnamed(&self, bits: u32) -> u32 {
        self.1.iter().fold(bits, |rest, row| rest & !row.1)
    }

    pub fn code(&self, name: &str) -> Option<u32> {
        let (prefix, rest) = name.split_at_checked(self.0.len())?;
        let is_it = |row: &&(&str, u32)| {
            prefix.eq_ignore_ascii_case(self.0) && rest.eq_ignore_ascii_case(row.0)
        };
        self.1.iter().find(is_it).map(|row| row.1)
    }

    pub fn name(&self, code: u32) -> Option<String> {
        self.1.iter().find(|row| row.1 == code).map(|row| format!("{}{}", self.0, row.0))
    }

    /// The names of the bits that are set, and then the number of any others.
    pub fn flags(&self, bits: u32) -> String {
        let others = self.unnamed(bits);
        let known = self.1.iter().filter(|row| bits & row.1 != 0).map(|row| row.0.to_owned());
        known.chain((others != 0).then(|| others.to_string())).collect::<Vec<_>>().join(" | ")
    }
}
