//! The numbers of DXIL's metadata and constant arguments, which reading and writing share.

use dxshift_interface::{RegisterClass, SystemValue};

/// The classes of registers, by DXIL's numbers.
pub(crate) const CLASSES: [RegisterClass; 4] = [
    RegisterClass::ShaderResource,
    RegisterClass::UnorderedAccess,
    RegisterClass::ConstantBuffer,
    RegisterClass::Sampler,
];

/// The system values, by DXIL's numbers from 1 on.
pub(crate) const SYSTEM_VALUES: [SystemValue; 32] = {
    use SystemValue::*;
    [
        VertexId,
        InstanceId,
        Position,
        RenderTargetArrayIndex,
        ViewportArrayIndex,
        ClipDistance,
        CullDistance,
        OutputControlPointId,
        DomainLocation,
        PrimitiveId,
        GsInstanceId,
        SampleIndex,
        IsFrontFace,
        Coverage,
        InnerCoverage,
        Target,
        Depth,
        DepthLessEqual,
        DepthGreaterEqual,
        StencilRef,
        DispatchThreadId,
        GroupId,
        GroupIndex,
        GroupThreadId,
        TessFactor,
        InsideTessFactor,
        ViewId,
        Barycentrics,
        ShadingRate,
        CullPrimitive,
        StartVertex,
        StartInstance,
    ]
};

/// The address space of group-shared memory.
pub(crate) const SHARED_SPACE: u32 = 3;
/// The member of a resource access that tells whether its tiles are mapped.
pub(crate) const STATUS: u32 = 4;
/// What a mesh shader produces.
pub(crate) const MESH_LINES: u32 = 1;
pub(crate) const MESH_TRIANGLES: u32 = 2;

/// The types of the components of varyings, texels and constants.
pub(crate) mod component {
    pub const INVALID: u32 = 0;
    pub const BOOL: u32 = 1;
    pub const I16: u32 = 2;
    pub const U16: u32 = 3;
    pub const I32: u32 = 4;
    pub const U32: u32 = 5;
    pub const I64: u32 = 6;
    pub const U64: u32 = 7;
    pub const F16: u32 = 8;
    pub const F32: u32 = 9;
    pub const F64: u32 = 10;
    pub const SNORM_F16: u32 = 11;
    pub const UNORM_F16: u32 = 12;
    pub const SNORM_F32: u32 = 13;
    pub const UNORM_F32: u32 = 14;
    pub const SNORM_F64: u32 = 15;
    pub const UNORM_F64: u32 = 16;
    pub const PACKED_S8: u32 = 17;
    pub const PACKED_U8: u32 = 18;
}

/// The tags of an entry point's properties.
pub(crate) mod entry_tag {
    pub const FLAGS: u32 = 0;
    pub const GEOMETRY: u32 = 1;
    pub const DOMAIN: u32 = 2;
    pub const HULL: u32 = 3;
    pub const THREADS: u32 = 4;
    pub const MESH: u32 = 9;
    pub const AMPLIFICATION: u32 = 10;
    pub const WAVE_SIZE: u32 = 11;
    pub const WAVE_SIZE_RANGE: u32 = 23;
}

/// The tags in the last field of a signature's element.
pub(crate) mod element_tag {
    pub const STREAM: u32 = 0;
    pub const USED_LANES: u32 = 3;
}

/// The tags in the last field of a resource's record.
pub(crate) mod resource_tag {
    pub const COMPONENT: u32 = 0;
    pub const STRIDE: u32 = 1;
    pub const WIDE_ATOMICS: u32 = 3;
}

/// The tags in the annotation of a struct's field.
pub(crate) mod field_tag {
    pub const MATRIX: u32 = 2;
    pub const OFFSET: u32 = 3;
    pub const NAME: u32 = 6;
    pub const COMPONENT: u32 = 7;
    pub const USED: u32 = 9;
}

/// The orientations of a matrix in such an annotation.
pub(crate) mod orientation {
    pub const ROW_MAJOR: u32 = 1;
    pub const COLUMN_MAJOR: u32 = 2;
}

/// The bits of the first word of `dx.types.ResourceProperties`.
pub(crate) mod property {
    pub const KIND: u32 = 0xff;
    pub const ALIGNMENT: u32 = 0xf00;
    pub const WRITABLE: u32 = 1 << 12;
    pub const RASTERIZER_ORDERED: u32 = 1 << 13;
    pub const GLOBALLY_COHERENT: u32 = 1 << 14;
    pub const COMPARISON_OR_COUNTER: u32 = 1 << 15;
}

/// How `WaveActiveOp` and `WavePrefixOp` combine their lanes, and how they read integers.
pub(crate) mod wave_op {
    pub const SUM: u32 = 0;
    pub const PRODUCT: u32 = 1;
    pub const MIN: u32 = 2;
    pub const MAX: u32 = 3;

    pub const SIGNED: u32 = 0;
    pub const UNSIGNED: u32 = 1;
}

/// How `WaveActiveBit` combines its lanes.
pub(crate) mod wave_bit {
    pub const AND: u32 = 0;
    pub const OR: u32 = 1;
    pub const XOR: u32 = 2;
}

/// How `WaveMultiPrefixOp` combines its lanes.
pub(crate) mod multi_prefix {
    pub const SUM: u32 = 0;
    pub const AND: u32 = 1;
    pub const OR: u32 = 2;
    pub const XOR: u32 = 3;
    pub const PRODUCT: u32 = 4;
}

/// The names and numbers of the metadata on instructions.
pub(crate) mod attachment {
    pub const PRECISE: &str = "dx.precise";
    /// The kind of a branch's hints, and also the second operand of their node.
    pub const BRANCH_HINTS: &str = "dx.controlflow.hints";
    pub const BRANCH: u32 = 1;
    pub const FLATTEN: u32 = 2;
    /// The kind of a loop's hints, which lie on its back edge.
    pub const LOOP_HINTS: &str = "llvm.loop";
    pub const DO_NOT_UNROLL: &str = "llvm.loop.unroll.disable";
    pub const UNROLL: &str = "llvm.loop.unroll.full";
}
