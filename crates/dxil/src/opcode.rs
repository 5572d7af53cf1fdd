//! The table of `dx.op` operations, up to Shader Model 6.8.

use dxshift_ir::Op;

/// The attribute that an operation's declaration has beside `nounwind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purity {
    /// None.
    Writes,
    /// `readnone`.
    ReadNone,
    /// `readonly`.
    ReadOnly,
    /// `noduplicate`.
    NoDuplicate,
    /// `noreturn`.
    NoReturn,
}

macro_rules! opcodes {
    ($($variant:ident = $code:literal, $name:literal, $class:literal, $purity:ident $(, $op:ident)?;)*) => {
        /// The first argument of a call to a `dx.op` function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode {
            $(#[doc = concat!("`", $name, "`.")] $variant = $code,)*
        }

        impl Opcode {
            /// Every operation.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// The operation with this number.
            #[inline]
            pub const fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The name in listings.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What follows `dx.op.` in the name of its function.
            pub const fn class(self) -> &'static str {
                match self {
                    $(Self::$variant => $class,)*
                }
            }

            /// The attribute of its function.
            pub const fn purity(self) -> Purity {
                match self {
                    $(Self::$variant => Purity::$purity,)*
                }
            }

            /// The IR operation that takes the same operands in the same order.
            #[inline]
            pub const fn op(self) -> Option<Op> {
                match self {
                    $($(Self::$variant => Some(Op::$op),)?)*
                    _ => None,
                }
            }
        }
    };
}

opcodes! {
    // variant = number, name, class, attribute, IR operation
    TempRegLoad = 0, "TempRegLoad", "tempRegLoad", ReadOnly;
    TempRegStore = 1, "TempRegStore", "tempRegStore", Writes;
    MinPrecXRegLoad = 2, "MinPrecXRegLoad", "minPrecXRegLoad", ReadOnly;
    MinPrecXRegStore = 3, "MinPrecXRegStore", "minPrecXRegStore", Writes;
    LoadInput = 4, "LoadInput", "loadInput", ReadNone;
    StoreOutput = 5, "StoreOutput", "storeOutput", Writes;
    FAbs = 6, "FAbs", "unary", ReadNone, FAbs;
    Saturate = 7, "Saturate", "unary", ReadNone, Saturate;
    IsNaN = 8, "IsNaN", "isSpecialFloat", ReadNone, IsNan;
    IsInf = 9, "IsInf", "isSpecialFloat", ReadNone, IsInf;
    IsFinite = 10, "IsFinite", "isSpecialFloat", ReadNone;
    IsNormal = 11, "IsNormal", "isSpecialFloat", ReadNone;
    Cos = 12, "Cos", "unary", ReadNone, Cos;
    Sin = 13, "Sin", "unary", ReadNone, Sin;
    Tan = 14, "Tan", "unary", ReadNone, Tan;
    Acos = 15, "Acos", "unary", ReadNone, Acos;
    Asin = 16, "Asin", "unary", ReadNone, Asin;
    Atan = 17, "Atan", "unary", ReadNone, Atan;
    Hcos = 18, "Hcos", "unary", ReadNone, Cosh;
    Hsin = 19, "Hsin", "unary", ReadNone, Sinh;
    Htan = 20, "Htan", "unary", ReadNone, Tanh;
    Exp = 21, "Exp", "unary", ReadNone, Exp2;
    Frc = 22, "Frc", "unary", ReadNone, Fract;
    Log = 23, "Log", "unary", ReadNone, Log2;
    Sqrt = 24, "Sqrt", "unary", ReadNone, Sqrt;
    Rsqrt = 25, "Rsqrt", "unary", ReadNone, InverseSqrt;
    RoundNe = 26, "Round_ne", "unary", ReadNone, RoundEven;
    RoundNi = 27, "Round_ni", "unary", ReadNone, Floor;
    RoundPi = 28, "Round_pi", "unary", ReadNone, Ceil;
    RoundZ = 29, "Round_z", "unary", ReadNone, Trunc;
    Bfrev = 30, "Bfrev", "unary", ReadNone, ReverseBits;
    Countbits = 31, "Countbits", "unaryBits", ReadNone, CountBits;
    FirstbitLo = 32, "FirstbitLo", "unaryBits", ReadNone, LowestBit;
    FirstbitHi = 33, "FirstbitHi", "unaryBits", ReadNone, LeadingBit;
    FirstbitSHi = 34, "FirstbitSHi", "unaryBits", ReadNone, LeadingSignedBit;
    FMax = 35, "FMax", "binary", ReadNone, FMax;
    FMin = 36, "FMin", "binary", ReadNone, FMin;
    IMax = 37, "IMax", "binary", ReadNone, SMax;
    IMin = 38, "IMin", "binary", ReadNone, SMin;
    UMax = 39, "UMax", "binary", ReadNone, UMax;
    UMin = 40, "UMin", "binary", ReadNone, UMin;
    IMul = 41, "IMul", "binaryWithTwoOuts", ReadNone;
    UMul = 42, "UMul", "binaryWithTwoOuts", ReadNone;
    UDiv = 43, "UDiv", "binaryWithTwoOuts", ReadNone;
    UAddc = 44, "UAddc", "binaryWithCarryOrBorrow", ReadNone;
    USubb = 45, "USubb", "binaryWithCarryOrBorrow", ReadNone;
    FMad = 46, "FMad", "tertiary", ReadNone, FMad;
    Fma = 47, "Fma", "tertiary", ReadNone, Fma;
    IMad = 48, "IMad", "tertiary", ReadNone, IMad;
    UMad = 49, "UMad", "tertiary", ReadNone, IMad;
    Msad = 50, "Msad", "tertiary", ReadNone, Msad;
    Ibfe = 51, "Ibfe", "tertiary", ReadNone;
    Ubfe = 52, "Ubfe", "tertiary", ReadNone;
    Bfi = 53, "Bfi", "quaternary", ReadNone;
    Dot2 = 54, "Dot2", "dot2", ReadNone;
    Dot3 = 55, "Dot3", "dot3", ReadNone;
    Dot4 = 56, "Dot4", "dot4", ReadNone;
    CreateHandle = 57, "CreateHandle", "createHandle", ReadOnly;
    CBufferLoad = 58, "CBufferLoad", "cbufferLoad", ReadOnly;
    CBufferLoadLegacy = 59, "CBufferLoadLegacy", "cbufferLoadLegacy", ReadOnly;
    Sample = 60, "Sample", "sample", ReadOnly;
    SampleBias = 61, "SampleBias", "sampleBias", ReadOnly;
    SampleLevel = 62, "SampleLevel", "sampleLevel", ReadOnly;
    SampleGrad = 63, "SampleGrad", "sampleGrad", ReadOnly;
    SampleCmp = 64, "SampleCmp", "sampleCmp", ReadOnly;
    SampleCmpLevelZero = 65, "SampleCmpLevelZero", "sampleCmpLevelZero", ReadOnly;
    TextureLoad = 66, "TextureLoad", "textureLoad", ReadOnly;
    TextureStore = 67, "TextureStore", "textureStore", Writes;
    BufferLoad = 68, "BufferLoad", "bufferLoad", ReadOnly;
    BufferStore = 69, "BufferStore", "bufferStore", Writes;
    BufferUpdateCounter = 70, "BufferUpdateCounter", "bufferUpdateCounter", Writes;
    CheckAccessFullyMapped = 71, "CheckAccessFullyMapped", "checkAccessFullyMapped", ReadOnly;
    GetDimensions = 72, "GetDimensions", "getDimensions", ReadOnly;
    TextureGather = 73, "TextureGather", "textureGather", ReadOnly;
    TextureGatherCmp = 74, "TextureGatherCmp", "textureGatherCmp", ReadOnly;
    Texture2DMSGetSamplePosition = 75, "Texture2DMSGetSamplePosition", "texture2DMSGetSamplePosition", ReadOnly;
    RenderTargetGetSamplePosition = 76, "RenderTargetGetSamplePosition", "renderTargetGetSamplePosition", ReadOnly;
    RenderTargetGetSampleCount = 77, "RenderTargetGetSampleCount", "renderTargetGetSampleCount", ReadOnly;
    AtomicBinOp = 78, "AtomicBinOp", "atomicBinOp", Writes;
    AtomicCompareExchange = 79, "AtomicCompareExchange", "atomicCompareExchange", Writes;
    Barrier = 80, "Barrier", "barrier", NoDuplicate;
    CalculateLOD = 81, "CalculateLOD", "calculateLOD", ReadOnly;
    Discard = 82, "Discard", "discard", Writes;
    DerivCoarseX = 83, "DerivCoarseX", "unary", ReadNone;
    DerivCoarseY = 84, "DerivCoarseY", "unary", ReadNone;
    DerivFineX = 85, "DerivFineX", "unary", ReadNone;
    DerivFineY = 86, "DerivFineY", "unary", ReadNone;
    EvalSnapped = 87, "EvalSnapped", "evalSnapped", ReadNone;
    EvalSampleIndex = 88, "EvalSampleIndex", "evalSampleIndex", ReadNone;
    EvalCentroid = 89, "EvalCentroid", "evalCentroid", ReadNone;
    SampleIndex = 90, "SampleIndex", "sampleIndex", ReadNone;
    Coverage = 91, "Coverage", "coverage", ReadNone;
    InnerCoverage = 92, "InnerCoverage", "innerCoverage", ReadNone;
    ThreadId = 93, "ThreadId", "threadId", ReadNone;
    GroupId = 94, "GroupId", "groupId", ReadNone;
    ThreadIdInGroup = 95, "ThreadIdInGroup", "threadIdInGroup", ReadNone;
    FlattenedThreadIdInGroup = 96, "FlattenedThreadIdInGroup", "flattenedThreadIdInGroup", ReadNone;
    EmitStream = 97, "EmitStream", "emitStream", Writes;
    CutStream = 98, "CutStream", "cutStream", Writes;
    EmitThenCutStream = 99, "EmitThenCutStream", "emitThenCutStream", Writes;
    GSInstanceID = 100, "GSInstanceID", "gsInstanceID", ReadNone;
    MakeDouble = 101, "MakeDouble", "makeDouble", ReadNone;
    SplitDouble = 102, "SplitDouble", "splitDouble", ReadNone;
    LoadOutputControlPoint = 103, "LoadOutputControlPoint", "loadOutputControlPoint", ReadNone;
    LoadPatchConstant = 104, "LoadPatchConstant", "loadPatchConstant", ReadNone;
    DomainLocation = 105, "DomainLocation", "domainLocation", ReadNone;
    StorePatchConstant = 106, "StorePatchConstant", "storePatchConstant", Writes;
    OutputControlPointID = 107, "OutputControlPointID", "outputControlPointID", ReadNone;
    PrimitiveID = 108, "PrimitiveID", "primitiveID", ReadNone;
    CycleCounterLegacy = 109, "CycleCounterLegacy", "cycleCounterLegacy", Writes;
    WaveIsFirstLane = 110, "WaveIsFirstLane", "waveIsFirstLane", Writes;
    WaveGetLaneIndex = 111, "WaveGetLaneIndex", "waveGetLaneIndex", ReadOnly;
    WaveGetLaneCount = 112, "WaveGetLaneCount", "waveGetLaneCount", ReadNone;
    WaveAnyTrue = 113, "WaveAnyTrue", "waveAnyTrue", Writes;
    WaveAllTrue = 114, "WaveAllTrue", "waveAllTrue", Writes;
    WaveActiveAllEqual = 115, "WaveActiveAllEqual", "waveActiveAllEqual", Writes;
    WaveActiveBallot = 116, "WaveActiveBallot", "waveActiveBallot", Writes;
    WaveReadLaneAt = 117, "WaveReadLaneAt", "waveReadLaneAt", Writes;
    WaveReadLaneFirst = 118, "WaveReadLaneFirst", "waveReadLaneFirst", Writes;
    WaveActiveOp = 119, "WaveActiveOp", "waveActiveOp", Writes;
    WaveActiveBit = 120, "WaveActiveBit", "waveActiveBit", Writes;
    WavePrefixOp = 121, "WavePrefixOp", "wavePrefixOp", Writes;
    QuadReadLaneAt = 122, "QuadReadLaneAt", "quadReadLaneAt", Writes;
    QuadOp = 123, "QuadOp", "quadOp", Writes;
    BitcastI16toF16 = 124, "BitcastI16toF16", "bitcastI16toF16", ReadNone;
    BitcastF16toI16 = 125, "BitcastF16toI16", "bitcastF16toI16", ReadNone;
    BitcastI32toF32 = 126, "BitcastI32toF32", "bitcastI32toF32", ReadNone;
    BitcastF32toI32 = 127, "BitcastF32toI32", "bitcastF32toI32", ReadNone;
    BitcastI64toF64 = 128, "BitcastI64toF64", "bitcastI64toF64", ReadNone;
    BitcastF64toI64 = 129, "BitcastF64toI64", "bitcastF64toI64", ReadNone;
    LegacyF32ToF16 = 130, "LegacyF32ToF16", "legacyF32ToF16", ReadNone;
    LegacyF16ToF32 = 131, "LegacyF16ToF32", "legacyF16ToF32", ReadNone;
    LegacyDoubleToFloat = 132, "LegacyDoubleToFloat", "legacyDoubleToFloat", ReadNone;
    LegacyDoubleToSInt32 = 133, "LegacyDoubleToSInt32", "legacyDoubleToSInt32", ReadNone;
    LegacyDoubleToUInt32 = 134, "LegacyDoubleToUInt32", "legacyDoubleToUInt32", ReadNone;
    WaveAllBitCount = 135, "WaveAllBitCount", "waveAllOp", Writes;
    WavePrefixBitCount = 136, "WavePrefixBitCount", "wavePrefixOp", Writes;
    AttributeAtVertex = 137, "AttributeAtVertex", "attributeAtVertex", ReadNone;
    ViewID = 138, "ViewID", "viewID", ReadNone;
    RawBufferLoad = 139, "RawBufferLoad", "rawBufferLoad", ReadOnly;
    RawBufferStore = 140, "RawBufferStore", "rawBufferStore", Writes;
    InstanceID = 141, "InstanceID", "instanceID", ReadNone;
    InstanceIndex = 142, "InstanceIndex", "instanceIndex", ReadNone;
    HitKind = 143, "HitKind", "hitKind", ReadNone;
    RayFlags = 144, "RayFlags", "rayFlags", ReadNone;
    DispatchRaysIndex = 145, "DispatchRaysIndex", "dispatchRaysIndex", ReadNone;
    DispatchRaysDimensions = 146, "DispatchRaysDimensions", "dispatchRaysDimensions", ReadNone;
    WorldRayOrigin = 147, "WorldRayOrigin", "worldRayOrigin", ReadNone;
    WorldRayDirection = 148, "WorldRayDirection", "worldRayDirection", ReadNone;
    ObjectRayOrigin = 149, "ObjectRayOrigin", "objectRayOrigin", ReadNone;
    ObjectRayDirection = 150, "ObjectRayDirection", "objectRayDirection", ReadNone;
    ObjectToWorld = 151, "ObjectToWorld", "objectToWorld", ReadNone;
    WorldToObject = 152, "WorldToObject", "worldToObject", ReadNone;
    RayTMin = 153, "RayTMin", "rayTMin", ReadNone;
    RayTCurrent = 154, "RayTCurrent", "rayTCurrent", ReadOnly;
    IgnoreHit = 155, "IgnoreHit", "ignoreHit", NoReturn;
    AcceptHitAndEndSearch = 156, "AcceptHitAndEndSearch", "acceptHitAndEndSearch", NoReturn;
    TraceRay = 157, "TraceRay", "traceRay", Writes;
    ReportHit = 158, "ReportHit", "reportHit", Writes;
    CallShader = 159, "CallShader", "callShader", Writes;
    CreateHandleForLib = 160, "CreateHandleForLib", "createHandleForLib", ReadOnly;
    PrimitiveIndex = 161, "PrimitiveIndex", "primitiveIndex", ReadNone;
    Dot2AddHalf = 162, "Dot2AddHalf", "dot2AddHalf", ReadNone;
    Dot4AddI8Packed = 163, "Dot4AddI8Packed", "dot4AddPacked", ReadNone;
    Dot4AddU8Packed = 164, "Dot4AddU8Packed", "dot4AddPacked", ReadNone;
    WaveMatch = 165, "WaveMatch", "waveMatch", Writes;
    WaveMultiPrefixOp = 166, "WaveMultiPrefixOp", "waveMultiPrefixOp", Writes;
    WaveMultiPrefixBitCount = 167, "WaveMultiPrefixBitCount", "waveMultiPrefixBitCount", Writes;
    SetMeshOutputCounts = 168, "SetMeshOutputCounts", "setMeshOutputCounts", Writes;
    EmitIndices = 169, "EmitIndices", "emitIndices", Writes;
    GetMeshPayload = 170, "GetMeshPayload", "getMeshPayload", ReadOnly;
    StoreVertexOutput = 171, "StoreVertexOutput", "storeVertexOutput", Writes;
    StorePrimitiveOutput = 172, "StorePrimitiveOutput", "storePrimitiveOutput", Writes;
    DispatchMesh = 173, "DispatchMesh", "dispatchMesh", Writes;
    WriteSamplerFeedback = 174, "WriteSamplerFeedback", "writeSamplerFeedback", Writes;
    WriteSamplerFeedbackBias = 175, "WriteSamplerFeedbackBias", "writeSamplerFeedbackBias", Writes;
    WriteSamplerFeedbackLevel = 176, "WriteSamplerFeedbackLevel", "writeSamplerFeedbackLevel", Writes;
    WriteSamplerFeedbackGrad = 177, "WriteSamplerFeedbackGrad", "writeSamplerFeedbackGrad", Writes;
    AllocateRayQuery = 178, "AllocateRayQuery", "allocateRayQuery", Writes;
    RayQueryTraceRayInline = 179, "RayQuery_TraceRayInline", "rayQuery_TraceRayInline", Writes;
    RayQueryProceed = 180, "RayQuery_Proceed", "rayQuery_Proceed", Writes;
    RayQueryAbort = 181, "RayQuery_Abort", "rayQuery_Abort", Writes;
    RayQueryCommitNonOpaqueTriangleHit = 182, "RayQuery_CommitNonOpaqueTriangleHit", "rayQuery_CommitNonOpaqueTriangleHit", Writes;
    RayQueryCommitProceduralPrimitiveHit = 183, "RayQuery_CommitProceduralPrimitiveHit", "rayQuery_CommitProceduralPrimitiveHit", Writes;
    RayQueryCommittedStatus = 184, "RayQuery_CommittedStatus", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateType = 185, "RayQuery_CandidateType", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateObjectToWorld3x4 = 186, "RayQuery_CandidateObjectToWorld3x4", "rayQuery_StateMatrix", ReadOnly;
    RayQueryCandidateWorldToObject3x4 = 187, "RayQuery_CandidateWorldToObject3x4", "rayQuery_StateMatrix", ReadOnly;
    RayQueryCommittedObjectToWorld3x4 = 188, "RayQuery_CommittedObjectToWorld3x4", "rayQuery_StateMatrix", ReadOnly;
    RayQueryCommittedWorldToObject3x4 = 189, "RayQuery_CommittedWorldToObject3x4", "rayQuery_StateMatrix", ReadOnly;
    RayQueryCandidateProceduralPrimitiveNonOpaque = 190, "RayQuery_CandidateProceduralPrimitiveNonOpaque", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateTriangleFrontFace = 191, "RayQuery_CandidateTriangleFrontFace", "rayQuery_StateScalar", ReadOnly;
    RayQueryCommittedTriangleFrontFace = 192, "RayQuery_CommittedTriangleFrontFace", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateTriangleBarycentrics = 193, "RayQuery_CandidateTriangleBarycentrics", "rayQuery_StateVector", ReadOnly;
    RayQueryCommittedTriangleBarycentrics = 194, "RayQuery_CommittedTriangleBarycentrics", "rayQuery_StateVector", ReadOnly;
    RayQueryRayFlags = 195, "RayQuery_RayFlags", "rayQuery_StateScalar", ReadOnly;
    RayQueryWorldRayOrigin = 196, "RayQuery_WorldRayOrigin", "rayQuery_StateVector", ReadOnly;
    RayQueryWorldRayDirection = 197, "RayQuery_WorldRayDirection", "rayQuery_StateVector", ReadOnly;
    RayQueryRayTMin = 198, "RayQuery_RayTMin", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateTriangleRayT = 199, "RayQuery_CandidateTriangleRayT", "rayQuery_StateScalar", ReadOnly;
    RayQueryCommittedRayT = 200, "RayQuery_CommittedRayT", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateInstanceIndex = 201, "RayQuery_CandidateInstanceIndex", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateInstanceID = 202, "RayQuery_CandidateInstanceID", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateGeometryIndex = 203, "RayQuery_CandidateGeometryIndex", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidatePrimitiveIndex = 204, "RayQuery_CandidatePrimitiveIndex", "rayQuery_StateScalar", ReadOnly;
    RayQueryCandidateObjectRayOrigin = 205, "RayQuery_CandidateObjectRayOrigin", "rayQuery_StateVector", ReadOnly;
    RayQueryCandidateObjectRayDirection = 206, "RayQuery_CandidateObjectRayDirection", "rayQuery_StateVector", ReadOnly;
    RayQueryCommittedInstanceIndex = 207, "RayQuery_CommittedInstanceIndex", "rayQuery_StateScalar", ReadOnly;
    RayQueryCommittedInstanceID = 208, "RayQuery_CommittedInstanceID", "rayQuery_StateScalar", ReadOnly;
    RayQueryCommittedGeometryIndex = 209, "RayQuery_CommittedGeometryIndex", "rayQuery_StateScalar", ReadOnly;
    RayQueryCommittedPrimitiveIndex = 210, "RayQuery_CommittedPrimitiveIndex", "rayQuery_StateScalar", ReadOnly;
    RayQueryCommittedObjectRayOrigin = 211, "RayQuery_CommittedObjectRayOrigin", "rayQuery_StateVector", ReadOnly;
    RayQueryCommittedObjectRayDirection = 212, "RayQuery_CommittedObjectRayDirection", "rayQuery_StateVector", ReadOnly;
    GeometryIndex = 213, "GeometryIndex", "geometryIndex", ReadNone;
    RayQueryCandidateInstanceContributionToHitGroupIndex = 214, "RayQuery_CandidateInstanceContributionToHitGroupIndex", "rayQuery_StateScalar", ReadOnly;
    RayQueryCommittedInstanceContributionToHitGroupIndex = 215, "RayQuery_CommittedInstanceContributionToHitGroupIndex", "rayQuery_StateScalar", ReadOnly;
    AnnotateHandle = 216, "AnnotateHandle", "annotateHandle", ReadNone;
    CreateHandleFromBinding = 217, "CreateHandleFromBinding", "createHandleFromBinding", ReadNone;
    CreateHandleFromHeap = 218, "CreateHandleFromHeap", "createHandleFromHeap", ReadNone;
    Unpack4x8 = 219, "Unpack4x8", "unpack4x8", ReadNone;
    Pack4x8 = 220, "Pack4x8", "pack4x8", ReadNone;
    IsHelperLane = 221, "IsHelperLane", "isHelperLane", ReadOnly;
    QuadVote = 222, "QuadVote", "quadVote", Writes;
    TextureGatherRaw = 223, "TextureGatherRaw", "textureGatherRaw", ReadOnly;
    SampleCmpLevel = 224, "SampleCmpLevel", "sampleCmpLevel", ReadOnly;
    TextureStoreSample = 225, "TextureStoreSample", "textureStoreSample", Writes;
    AllocateNodeOutputRecords = 238, "AllocateNodeOutputRecords", "allocateNodeOutputRecords", Writes;
    GetNodeRecordPtr = 239, "GetNodeRecordPtr", "getNodeRecordPtr", ReadNone;
    IncrementOutputCount = 240, "IncrementOutputCount", "incrementOutputCount", Writes;
    OutputComplete = 241, "OutputComplete", "outputComplete", Writes;
    GetInputRecordCount = 242, "GetInputRecordCount", "getInputRecordCount", ReadOnly;
    FinishedCrossGroupSharing = 243, "FinishedCrossGroupSharing", "finishedCrossGroupSharing", Writes;
    BarrierByMemoryType = 244, "BarrierByMemoryType", "barrierByMemoryType", NoDuplicate;
    BarrierByMemoryHandle = 245, "BarrierByMemoryHandle", "barrierByMemoryHandle", NoDuplicate;
    BarrierByNodeRecordHandle = 246, "BarrierByNodeRecordHandle", "barrierByNodeRecordHandle", NoDuplicate;
    CreateNodeOutputHandle = 247, "CreateNodeOutputHandle", "createNodeOutputHandle", ReadNone;
    IndexNodeHandle = 248, "IndexNodeHandle", "indexNodeHandle", ReadNone;
    AnnotateNodeHandle = 249, "AnnotateNodeHandle", "annotateNodeHandle", ReadNone;
    CreateNodeInputRecordHandle = 250, "CreateNodeInputRecordHandle", "createNodeInputRecordHandle", ReadNone;
    AnnotateNodeRecordHandle = 251, "AnnotateNodeRecordHandle", "annotateNodeRecordHandle", ReadNone;
    NodeOutputIsValid = 252, "NodeOutputIsValid", "nodeOutputIsValid", ReadOnly;
    GetRemainingRecursionLevels = 253, "GetRemainingRecursionLevels", "getRemainingRecursionLevels", ReadOnly;
    SampleCmpGrad = 254, "SampleCmpGrad", "sampleCmpGrad", ReadOnly;
    SampleCmpBias = 255, "SampleCmpBias", "sampleCmpBias", ReadOnly;
    StartVertexLocation = 256, "StartVertexLocation", "startVertexLocation", ReadNone;
    StartInstanceLocation = 257, "StartInstanceLocation", "startInstanceLocation", ReadNone;
}
