//! The table of `dx.op` operations, up to Shader Model 6.8.

use dxshift_ir::Op;

/// What the name of each operation's function starts with.
pub(crate) const OPERATION_PREFIX: &[u8; 6] = b"dx.op.";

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

impl Opcode {
    /// Whether it works across the lanes of a wave or a quad.
    pub fn is_wave(self) -> bool {
        self.class().starts_with("wave") || self.class().starts_with("quad")
    }
}

macro_rules! opcodes {
    ($(
        $variant:ident = $code:literal, $name:literal, $class:literal, $parameters:literal,
        $purity:ident $(, $op:ident)?;
    )*) => {
        /// The first argument of a call to a `dx.op` function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

            /// The names of its arguments in listings.
            pub const fn parameters(self) -> &'static str {
                match self {
                    $(Self::$variant => $parameters,)*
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
    // variant = number, name, class, parameters, attribute, IR operation
    TempRegLoad = 0, "TempRegLoad", "tempRegLoad", "index", ReadOnly;
    TempRegStore = 1, "TempRegStore", "tempRegStore", "index,value", Writes;
    MinPrecXRegLoad = 2, "MinPrecXRegLoad", "minPrecXRegLoad", "regIndex,index,component", ReadOnly;
    MinPrecXRegStore = 3, "MinPrecXRegStore", "minPrecXRegStore", "regIndex,index,component,value",
        Writes;
    LoadInput = 4, "LoadInput", "loadInput", "inputSigId,rowIndex,colIndex,gsVertexAxis", ReadNone;
    StoreOutput = 5, "StoreOutput", "storeOutput", "outputSigId,rowIndex,colIndex,value", Writes;
    FAbs = 6, "FAbs", "unary", "value", ReadNone, FAbs;
    Saturate = 7, "Saturate", "unary", "value", ReadNone, Saturate;
    IsNaN = 8, "IsNaN", "isSpecialFloat", "value", ReadNone, IsNan;
    IsInf = 9, "IsInf", "isSpecialFloat", "value", ReadNone, IsInf;
    IsFinite = 10, "IsFinite", "isSpecialFloat", "value", ReadNone;
    IsNormal = 11, "IsNormal", "isSpecialFloat", "value", ReadNone;
    Cos = 12, "Cos", "unary", "value", ReadNone, Cos;
    Sin = 13, "Sin", "unary", "value", ReadNone, Sin;
    Tan = 14, "Tan", "unary", "value", ReadNone, Tan;
    Acos = 15, "Acos", "unary", "value", ReadNone, Acos;
    Asin = 16, "Asin", "unary", "value", ReadNone, Asin;
    Atan = 17, "Atan", "unary", "value", ReadNone, Atan;
    Hcos = 18, "Hcos", "unary", "value", ReadNone, Cosh;
    Hsin = 19, "Hsin", "unary", "value", ReadNone, Sinh;
    Htan = 20, "Htan", "unary", "value", ReadNone, Tanh;
    Exp = 21, "Exp", "unary", "value", ReadNone, Exp2;
    Frc = 22, "Frc", "unary", "value", ReadNone, Fract;
    Log = 23, "Log", "unary", "value", ReadNone, Log2;
    Sqrt = 24, "Sqrt", "unary", "value", ReadNone, Sqrt;
    Rsqrt = 25, "Rsqrt", "unary", "value", ReadNone, InverseSqrt;
    RoundNe = 26, "Round_ne", "unary", "value", ReadNone, RoundEven;
    RoundNi = 27, "Round_ni", "unary", "value", ReadNone, Floor;
    RoundPi = 28, "Round_pi", "unary", "value", ReadNone, Ceil;
    RoundZ = 29, "Round_z", "unary", "value", ReadNone, Trunc;
    Bfrev = 30, "Bfrev", "unary", "value", ReadNone, ReverseBits;
    Countbits = 31, "Countbits", "unaryBits", "value", ReadNone, CountBits;
    FirstbitLo = 32, "FirstbitLo", "unaryBits", "value", ReadNone, LowestBit;
    FirstbitHi = 33, "FirstbitHi", "unaryBits", "value", ReadNone, LeadingBit;
    FirstbitSHi = 34, "FirstbitSHi", "unaryBits", "value", ReadNone, LeadingSignedBit;
    FMax = 35, "FMax", "binary", "a,b", ReadNone, FMax;
    FMin = 36, "FMin", "binary", "a,b", ReadNone, FMin;
    IMax = 37, "IMax", "binary", "a,b", ReadNone, SMax;
    IMin = 38, "IMin", "binary", "a,b", ReadNone, SMin;
    UMax = 39, "UMax", "binary", "a,b", ReadNone, UMax;
    UMin = 40, "UMin", "binary", "a,b", ReadNone, UMin;
    IMul = 41, "IMul", "binaryWithTwoOuts", "a,b", ReadNone;
    UMul = 42, "UMul", "binaryWithTwoOuts", "a,b", ReadNone;
    UDiv = 43, "UDiv", "binaryWithTwoOuts", "a,b", ReadNone;
    UAddc = 44, "UAddc", "binaryWithCarryOrBorrow", "a,b", ReadNone;
    USubb = 45, "USubb", "binaryWithCarryOrBorrow", "a,b", ReadNone;
    FMad = 46, "FMad", "tertiary", "a,b,c", ReadNone, FMad;
    Fma = 47, "Fma", "tertiary", "a,b,c", ReadNone, Fma;
    IMad = 48, "IMad", "tertiary", "a,b,c", ReadNone, IMad;
    UMad = 49, "UMad", "tertiary", "a,b,c", ReadNone, IMad;
    Msad = 50, "Msad", "tertiary", "a,b,c", ReadNone, Msad;
    Ibfe = 51, "Ibfe", "tertiary", "a,b,c", ReadNone;
    Ubfe = 52, "Ubfe", "tertiary", "a,b,c", ReadNone;
    Bfi = 53, "Bfi", "quaternary", "width,offset,value,replacedValue", ReadNone;
    Dot2 = 54, "Dot2", "dot2", "ax,ay,bx,by", ReadNone;
    Dot3 = 55, "Dot3", "dot3", "ax,ay,az,bx,by,bz", ReadNone;
    Dot4 = 56, "Dot4", "dot4", "ax,ay,az,aw,bx,by,bz,bw", ReadNone;
    CreateHandle = 57, "CreateHandle", "createHandle",
        "resourceClass,rangeId,index,nonUniformIndex", ReadOnly;
    CBufferLoad = 58, "CBufferLoad", "cbufferLoad", "handle,byteOffset,alignment", ReadOnly;
    CBufferLoadLegacy = 59, "CBufferLoadLegacy", "cbufferLoadLegacy", "handle,regIndex", ReadOnly;
    Sample = 60, "Sample", "sample",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,clamp", ReadOnly;
    SampleBias = 61, "SampleBias", "sampleBias",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,bias,clamp", ReadOnly;
    SampleLevel = 62, "SampleLevel", "sampleLevel",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,LOD", ReadOnly;
    SampleGrad = 63, "SampleGrad", "sampleGrad",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,ddx0,ddx1,ddx2,ddy0,\
         ddy1,ddy2,clamp", ReadOnly;
    SampleCmp = 64, "SampleCmp", "sampleCmp",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,compareValue,clamp",
        ReadOnly;
    SampleCmpLevelZero = 65, "SampleCmpLevelZero", "sampleCmpLevelZero",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,compareValue", ReadOnly;
    TextureLoad = 66, "TextureLoad", "textureLoad",
        "srv,mipLevelOrSampleCount,coord0,coord1,coord2,offset0,offset1,offset2", ReadOnly;
    TextureStore = 67, "TextureStore", "textureStore",
        "srv,coord0,coord1,coord2,value0,value1,value2,value3,mask", Writes;
    BufferLoad = 68, "BufferLoad", "bufferLoad", "srv,index,wot", ReadOnly;
    BufferStore = 69, "BufferStore", "bufferStore",
        "uav,coord0,coord1,value0,value1,value2,value3,mask", Writes;
    BufferUpdateCounter = 70, "BufferUpdateCounter", "bufferUpdateCounter", "uav,inc", Writes;
    CheckAccessFullyMapped = 71, "CheckAccessFullyMapped", "checkAccessFullyMapped", "status",
        ReadOnly;
    GetDimensions = 72, "GetDimensions", "getDimensions", "handle,mipLevel", ReadOnly;
    TextureGather = 73, "TextureGather", "textureGather",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,channel", ReadOnly;
    TextureGatherCmp = 74, "TextureGatherCmp", "textureGatherCmp",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,channel,compareValue", ReadOnly;
    Texture2DMSGetSamplePosition = 75, "Texture2DMSGetSamplePosition",
        "texture2DMSGetSamplePosition", "srv,index", ReadOnly;
    RenderTargetGetSamplePosition = 76, "RenderTargetGetSamplePosition",
        "renderTargetGetSamplePosition", "index", ReadOnly;
    RenderTargetGetSampleCount = 77, "RenderTargetGetSampleCount", "renderTargetGetSampleCount", "",
        ReadOnly;
    AtomicBinOp = 78, "AtomicBinOp", "atomicBinOp",
        "handle,atomicOp,offset0,offset1,offset2,newValue", Writes;
    AtomicCompareExchange = 79, "AtomicCompareExchange", "atomicCompareExchange",
        "handle,offset0,offset1,offset2,compareValue,newValue", Writes;
    Barrier = 80, "Barrier", "barrier", "barrierMode", NoDuplicate;
    CalculateLOD = 81, "CalculateLOD", "calculateLOD",
        "handle,sampler,coord0,coord1,coord2,clamped", ReadOnly;
    Discard = 82, "Discard", "discard", "condition", Writes;
    DerivCoarseX = 83, "DerivCoarseX", "unary", "value", ReadNone;
    DerivCoarseY = 84, "DerivCoarseY", "unary", "value", ReadNone;
    DerivFineX = 85, "DerivFineX", "unary", "value", ReadNone;
    DerivFineY = 86, "DerivFineY", "unary", "value", ReadNone;
    EvalSnapped = 87, "EvalSnapped", "evalSnapped",
        "inputSigId,inputRowIndex,inputColIndex,offsetX,offsetY", ReadNone;
    EvalSampleIndex = 88, "EvalSampleIndex", "evalSampleIndex",
        "inputSigId,inputRowIndex,inputColIndex,sampleIndex", ReadNone;
    EvalCentroid = 89, "EvalCentroid", "evalCentroid", "inputSigId,inputRowIndex,inputColIndex",
        ReadNone;
    SampleIndex = 90, "SampleIndex", "sampleIndex", "", ReadNone;
    Coverage = 91, "Coverage", "coverage", "", ReadNone;
    InnerCoverage = 92, "InnerCoverage", "innerCoverage", "", ReadNone;
    ThreadId = 93, "ThreadId", "threadId", "component", ReadNone;
    GroupId = 94, "GroupId", "groupId", "component", ReadNone;
    ThreadIdInGroup = 95, "ThreadIdInGroup", "threadIdInGroup", "component", ReadNone;
    FlattenedThreadIdInGroup = 96, "FlattenedThreadIdInGroup", "flattenedThreadIdInGroup", "",
        ReadNone;
    EmitStream = 97, "EmitStream", "emitStream", "streamId", Writes;
    CutStream = 98, "CutStream", "cutStream", "streamId", Writes;
    EmitThenCutStream = 99, "EmitThenCutStream", "emitThenCutStream", "streamId", Writes;
    GSInstanceID = 100, "GSInstanceID", "gsInstanceID", "", ReadNone;
    MakeDouble = 101, "MakeDouble", "makeDouble", "lo,hi", ReadNone;
    SplitDouble = 102, "SplitDouble", "splitDouble", "value", ReadNone;
    LoadOutputControlPoint = 103, "LoadOutputControlPoint", "loadOutputControlPoint",
        "inputSigId,row,col,index", ReadNone;
    LoadPatchConstant = 104, "LoadPatchConstant", "loadPatchConstant", "inputSigId,row,col",
        ReadNone;
    DomainLocation = 105, "DomainLocation", "domainLocation", "component", ReadNone;
    StorePatchConstant = 106, "StorePatchConstant", "storePatchConstant",
        "outputSigID,row,col,value", Writes;
    OutputControlPointID = 107, "OutputControlPointID", "outputControlPointID", "", ReadNone;
    PrimitiveID = 108, "PrimitiveID", "primitiveID", "", ReadNone;
    CycleCounterLegacy = 109, "CycleCounterLegacy", "cycleCounterLegacy", "", Writes;
    WaveIsFirstLane = 110, "WaveIsFirstLane", "waveIsFirstLane", "", Writes;
    WaveGetLaneIndex = 111, "WaveGetLaneIndex", "waveGetLaneIndex", "", ReadOnly;
    WaveGetLaneCount = 112, "WaveGetLaneCount", "waveGetLaneCount", "", ReadNone;
    WaveAnyTrue = 113, "WaveAnyTrue", "waveAnyTrue", "cond", Writes;
    WaveAllTrue = 114, "WaveAllTrue", "waveAllTrue", "cond", Writes;
    WaveActiveAllEqual = 115, "WaveActiveAllEqual", "waveActiveAllEqual", "value", Writes;
    WaveActiveBallot = 116, "WaveActiveBallot", "waveActiveBallot", "cond", Writes;
    WaveReadLaneAt = 117, "WaveReadLaneAt", "waveReadLaneAt", "value,lane", Writes;
    WaveReadLaneFirst = 118, "WaveReadLaneFirst", "waveReadLaneFirst", "value", Writes;
    WaveActiveOp = 119, "WaveActiveOp", "waveActiveOp", "value,op,sop", Writes;
    WaveActiveBit = 120, "WaveActiveBit", "waveActiveBit", "value,op", Writes;
    WavePrefixOp = 121, "WavePrefixOp", "wavePrefixOp", "value,op,sop", Writes;
    QuadReadLaneAt = 122, "QuadReadLaneAt", "quadReadLaneAt", "value,quadLane", Writes;
    QuadOp = 123, "QuadOp", "quadOp", "value,op", Writes;
    BitcastI16toF16 = 124, "BitcastI16toF16", "bitcastI16toF16", "value", ReadNone;
    BitcastF16toI16 = 125, "BitcastF16toI16", "bitcastF16toI16", "value", ReadNone;
    BitcastI32toF32 = 126, "BitcastI32toF32", "bitcastI32toF32", "value", ReadNone;
    BitcastF32toI32 = 127, "BitcastF32toI32", "bitcastF32toI32", "value", ReadNone;
    BitcastI64toF64 = 128, "BitcastI64toF64", "bitcastI64toF64", "value", ReadNone;
    BitcastF64toI64 = 129, "BitcastF64toI64", "bitcastF64toI64", "value", ReadNone;
    LegacyF32ToF16 = 130, "LegacyF32ToF16", "legacyF32ToF16", "value", ReadNone;
    LegacyF16ToF32 = 131, "LegacyF16ToF32", "legacyF16ToF32", "value", ReadNone;
    LegacyDoubleToFloat = 132, "LegacyDoubleToFloat", "legacyDoubleToFloat", "value", ReadNone;
    LegacyDoubleToSInt32 = 133, "LegacyDoubleToSInt32", "legacyDoubleToSInt32", "value", ReadNone;
    LegacyDoubleToUInt32 = 134, "LegacyDoubleToUInt32", "legacyDoubleToUInt32", "value", ReadNone;
    WaveAllBitCount = 135, "WaveAllBitCount", "waveAllOp", "value", Writes;
    WavePrefixBitCount = 136, "WavePrefixBitCount", "wavePrefixOp", "value", Writes;
    AttributeAtVertex = 137, "AttributeAtVertex", "attributeAtVertex",
        "inputSigId,inputRowIndex,inputColIndex,VertexID", ReadNone;
    ViewID = 138, "ViewID", "viewID", "", ReadNone;
    RawBufferLoad = 139, "RawBufferLoad", "rawBufferLoad", "srv,index,elementOffset,mask,alignment",
        ReadOnly;
    RawBufferStore = 140, "RawBufferStore", "rawBufferStore",
        "uav,index,elementOffset,value0,value1,value2,value3,mask,alignment", Writes;
    InstanceID = 141, "InstanceID", "instanceID", "", ReadNone;
    InstanceIndex = 142, "InstanceIndex", "instanceIndex", "", ReadNone;
    HitKind = 143, "HitKind", "hitKind", "", ReadNone;
    RayFlags = 144, "RayFlags", "rayFlags", "", ReadNone;
    DispatchRaysIndex = 145, "DispatchRaysIndex", "dispatchRaysIndex", "col", ReadNone;
    DispatchRaysDimensions = 146, "DispatchRaysDimensions", "dispatchRaysDimensions", "col",
        ReadNone;
    WorldRayOrigin = 147, "WorldRayOrigin", "worldRayOrigin", "col", ReadNone;
    WorldRayDirection = 148, "WorldRayDirection", "worldRayDirection", "col", ReadNone;
    ObjectRayOrigin = 149, "ObjectRayOrigin", "objectRayOrigin", "col", ReadNone;
    ObjectRayDirection = 150, "ObjectRayDirection", "objectRayDirection", "col", ReadNone;
    ObjectToWorld = 151, "ObjectToWorld", "objectToWorld", "row,col", ReadNone;
    WorldToObject = 152, "WorldToObject", "worldToObject", "row,col", ReadNone;
    RayTMin = 153, "RayTMin", "rayTMin", "", ReadNone;
    RayTCurrent = 154, "RayTCurrent", "rayTCurrent", "", ReadOnly;
    IgnoreHit = 155, "IgnoreHit", "ignoreHit", "", NoReturn;
    AcceptHitAndEndSearch = 156, "AcceptHitAndEndSearch", "acceptHitAndEndSearch", "", NoReturn;
    TraceRay = 157, "TraceRay", "traceRay",
        "AccelerationStructure,RayFlags,InstanceInclusionMask,RayContributionToHitGroupIndex,\
         MultiplierForGeometryContributionToShaderIndex,MissShaderIndex,Origin_X,Origin_Y,\
         Origin_Z,TMin,Direction_X,Direction_Y,Direction_Z,TMax,payload", Writes;
    ReportHit = 158, "ReportHit", "reportHit", "THit,HitKind,Attributes", Writes;
    CallShader = 159, "CallShader", "callShader", "ShaderIndex,Parameter", Writes;
    CreateHandleForLib = 160, "CreateHandleForLib", "createHandleForLib", "Resource", ReadOnly;
    PrimitiveIndex = 161, "PrimitiveIndex", "primitiveIndex", "", ReadNone;
    Dot2AddHalf = 162, "Dot2AddHalf", "dot2AddHalf", "acc,ax,ay,bx,by", ReadNone;
    Dot4AddI8Packed = 163, "Dot4AddI8Packed", "dot4AddPacked", "acc,a,b", ReadNone;
    Dot4AddU8Packed = 164, "Dot4AddU8Packed", "dot4AddPacked", "acc,a,b", ReadNone;
    WaveMatch = 165, "WaveMatch", "waveMatch", "value", Writes;
    WaveMultiPrefixOp = 166, "WaveMultiPrefixOp", "waveMultiPrefixOp",
        "value,mask0,mask1,mask2,mask3,op,sop", Writes;
    WaveMultiPrefixBitCount = 167, "WaveMultiPrefixBitCount", "waveMultiPrefixBitCount",
        "value,mask0,mask1,mask2,mask3", Writes;
    SetMeshOutputCounts = 168, "SetMeshOutputCounts", "setMeshOutputCounts",
        "numVertices,numPrimitives", Writes;
    EmitIndices = 169, "EmitIndices", "emitIndices",
        "PrimitiveIndex,VertexIndex0,VertexIndex1,VertexIndex2", Writes;
    GetMeshPayload = 170, "GetMeshPayload", "getMeshPayload", "", ReadOnly;
    StoreVertexOutput = 171, "StoreVertexOutput", "storeVertexOutput",
        "outputSigId,rowIndex,colIndex,value,vertexIndex", Writes;
    StorePrimitiveOutput = 172, "StorePrimitiveOutput", "storePrimitiveOutput",
        "outputSigId,rowIndex,colIndex,value,primitiveIndex", Writes;
    DispatchMesh = 173, "DispatchMesh", "dispatchMesh",
        "threadGroupCountX,threadGroupCountY,threadGroupCountZ,payload", Writes;
    WriteSamplerFeedback = 174, "WriteSamplerFeedback", "writeSamplerFeedback",
        "feedbackTex,sampledTex,sampler,c0,c1,c2,c3,clamp", Writes;
    WriteSamplerFeedbackBias = 175, "WriteSamplerFeedbackBias", "writeSamplerFeedbackBias",
        "feedbackTex,sampledTex,sampler,c0,c1,c2,c3,bias,clamp", Writes;
    WriteSamplerFeedbackLevel = 176, "WriteSamplerFeedbackLevel", "writeSamplerFeedbackLevel",
        "feedbackTex,sampledTex,sampler,c0,c1,c2,c3,lod", Writes;
    WriteSamplerFeedbackGrad = 177, "WriteSamplerFeedbackGrad", "writeSamplerFeedbackGrad",
        "feedbackTex,sampledTex,sampler,c0,c1,c2,c3,ddx0,ddx1,ddx2,ddy0,ddy1,ddy2,clamp", Writes;
    AllocateRayQuery = 178, "AllocateRayQuery", "allocateRayQuery", "constRayFlags", Writes;
    RayQueryTraceRayInline = 179, "RayQuery_TraceRayInline", "rayQuery_TraceRayInline",
        "rayQueryHandle,accelerationStructure,rayFlags,instanceInclusionMask,origin_X,origin_Y,\
         origin_Z,tMin,direction_X,direction_Y,direction_Z,tMax", Writes;
    RayQueryProceed = 180, "RayQuery_Proceed", "rayQuery_Proceed", "rayQueryHandle", Writes;
    RayQueryAbort = 181, "RayQuery_Abort", "rayQuery_Abort", "rayQueryHandle", Writes;
    RayQueryCommitNonOpaqueTriangleHit = 182, "RayQuery_CommitNonOpaqueTriangleHit",
        "rayQuery_CommitNonOpaqueTriangleHit", "rayQueryHandle", Writes;
    RayQueryCommitProceduralPrimitiveHit = 183, "RayQuery_CommitProceduralPrimitiveHit",
        "rayQuery_CommitProceduralPrimitiveHit", "rayQueryHandle,t", Writes;
    RayQueryCommittedStatus = 184, "RayQuery_CommittedStatus", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCandidateType = 185, "RayQuery_CandidateType", "rayQuery_StateScalar", "rayQueryHandle",
        ReadOnly;
    RayQueryCandidateObjectToWorld3x4 = 186, "RayQuery_CandidateObjectToWorld3x4",
        "rayQuery_StateMatrix", "rayQueryHandle,row,col", ReadOnly;
    RayQueryCandidateWorldToObject3x4 = 187, "RayQuery_CandidateWorldToObject3x4",
        "rayQuery_StateMatrix", "rayQueryHandle,row,col", ReadOnly;
    RayQueryCommittedObjectToWorld3x4 = 188, "RayQuery_CommittedObjectToWorld3x4",
        "rayQuery_StateMatrix", "rayQueryHandle,row,col", ReadOnly;
    RayQueryCommittedWorldToObject3x4 = 189, "RayQuery_CommittedWorldToObject3x4",
        "rayQuery_StateMatrix", "rayQueryHandle,row,col", ReadOnly;
    RayQueryCandidateProceduralPrimitiveNonOpaque = 190,
        "RayQuery_CandidateProceduralPrimitiveNonOpaque", "rayQuery_StateScalar", "rayQueryHandle",
        ReadOnly;
    RayQueryCandidateTriangleFrontFace = 191, "RayQuery_CandidateTriangleFrontFace",
        "rayQuery_StateScalar", "rayQueryHandle", ReadOnly;
    RayQueryCommittedTriangleFrontFace = 192, "RayQuery_CommittedTriangleFrontFace",
        "rayQuery_StateScalar", "rayQueryHandle", ReadOnly;
    RayQueryCandidateTriangleBarycentrics = 193, "RayQuery_CandidateTriangleBarycentrics",
        "rayQuery_StateVector", "rayQueryHandle,component", ReadOnly;
    RayQueryCommittedTriangleBarycentrics = 194, "RayQuery_CommittedTriangleBarycentrics",
        "rayQuery_StateVector", "rayQueryHandle,component", ReadOnly;
    RayQueryRayFlags = 195, "RayQuery_RayFlags", "rayQuery_StateScalar", "rayQueryHandle", ReadOnly;
    RayQueryWorldRayOrigin = 196, "RayQuery_WorldRayOrigin", "rayQuery_StateVector",
        "rayQueryHandle,component", ReadOnly;
    RayQueryWorldRayDirection = 197, "RayQuery_WorldRayDirection", "rayQuery_StateVector",
        "rayQueryHandle,component", ReadOnly;
    RayQueryRayTMin = 198, "RayQuery_RayTMin", "rayQuery_StateScalar", "rayQueryHandle", ReadOnly;
    RayQueryCandidateTriangleRayT = 199, "RayQuery_CandidateTriangleRayT", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCommittedRayT = 200, "RayQuery_CommittedRayT", "rayQuery_StateScalar", "rayQueryHandle",
        ReadOnly;
    RayQueryCandidateInstanceIndex = 201, "RayQuery_CandidateInstanceIndex", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCandidateInstanceID = 202, "RayQuery_CandidateInstanceID", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCandidateGeometryIndex = 203, "RayQuery_CandidateGeometryIndex", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCandidatePrimitiveIndex = 204, "RayQuery_CandidatePrimitiveIndex",
        "rayQuery_StateScalar", "rayQueryHandle", ReadOnly;
    RayQueryCandidateObjectRayOrigin = 205, "RayQuery_CandidateObjectRayOrigin",
        "rayQuery_StateVector", "rayQueryHandle,component", ReadOnly;
    RayQueryCandidateObjectRayDirection = 206, "RayQuery_CandidateObjectRayDirection",
        "rayQuery_StateVector", "rayQueryHandle,component", ReadOnly;
    RayQueryCommittedInstanceIndex = 207, "RayQuery_CommittedInstanceIndex", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCommittedInstanceID = 208, "RayQuery_CommittedInstanceID", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCommittedGeometryIndex = 209, "RayQuery_CommittedGeometryIndex", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCommittedPrimitiveIndex = 210, "RayQuery_CommittedPrimitiveIndex",
        "rayQuery_StateScalar", "rayQueryHandle", ReadOnly;
    RayQueryCommittedObjectRayOrigin = 211, "RayQuery_CommittedObjectRayOrigin",
        "rayQuery_StateVector", "rayQueryHandle,component", ReadOnly;
    RayQueryCommittedObjectRayDirection = 212, "RayQuery_CommittedObjectRayDirection",
        "rayQuery_StateVector", "rayQueryHandle,component", ReadOnly;
    GeometryIndex = 213, "GeometryIndex", "geometryIndex", "", ReadNone;
    RayQueryCandidateInstanceContributionToHitGroupIndex = 214,
        "RayQuery_CandidateInstanceContributionToHitGroupIndex", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    RayQueryCommittedInstanceContributionToHitGroupIndex = 215,
        "RayQuery_CommittedInstanceContributionToHitGroupIndex", "rayQuery_StateScalar",
        "rayQueryHandle", ReadOnly;
    AnnotateHandle = 216, "AnnotateHandle", "annotateHandle", "res,props", ReadNone;
    CreateHandleFromBinding = 217, "CreateHandleFromBinding", "createHandleFromBinding",
        "bind,index,nonUniformIndex", ReadNone;
    CreateHandleFromHeap = 218, "CreateHandleFromHeap", "createHandleFromHeap",
        "index,samplerHeap,nonUniformIndex", ReadNone;
    Unpack4x8 = 219, "Unpack4x8", "unpack4x8", "unpackMode,pk", ReadNone;
    Pack4x8 = 220, "Pack4x8", "pack4x8", "packMode,x,y,z,w", ReadNone;
    IsHelperLane = 221, "IsHelperLane", "isHelperLane", "", ReadOnly;
    QuadVote = 222, "QuadVote", "quadVote", "cond,op", Writes;
    TextureGatherRaw = 223, "TextureGatherRaw", "textureGatherRaw",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1", ReadOnly;
    SampleCmpLevel = 224, "SampleCmpLevel", "sampleCmpLevel",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,compareValue,lod",
        ReadOnly;
    TextureStoreSample = 225, "TextureStoreSample", "textureStoreSample",
        "srv,coord0,coord1,coord2,value0,value1,value2,value3,mask,sampleIdx", Writes;
    AllocateNodeOutputRecords = 238, "AllocateNodeOutputRecords", "allocateNodeOutputRecords",
        "output,numRecords,perThread", Writes;
    GetNodeRecordPtr = 239, "GetNodeRecordPtr", "getNodeRecordPtr", "recordhandle,arrayIndex",
        ReadNone;
    IncrementOutputCount = 240, "IncrementOutputCount", "incrementOutputCount",
        "output,count,perThread", Writes;
    OutputComplete = 241, "OutputComplete", "outputComplete", "output", Writes;
    GetInputRecordCount = 242, "GetInputRecordCount", "getInputRecordCount", "input", ReadOnly;
    FinishedCrossGroupSharing = 243, "FinishedCrossGroupSharing", "finishedCrossGroupSharing",
        "input", Writes;
    BarrierByMemoryType = 244, "BarrierByMemoryType", "barrierByMemoryType",
        "MemoryTypeFlags,SemanticFlags", NoDuplicate;
    BarrierByMemoryHandle = 245, "BarrierByMemoryHandle", "barrierByMemoryHandle",
        "object,SemanticFlags", NoDuplicate;
    BarrierByNodeRecordHandle = 246, "BarrierByNodeRecordHandle", "barrierByNodeRecordHandle",
        "object,SemanticFlags", NoDuplicate;
    CreateNodeOutputHandle = 247, "CreateNodeOutputHandle", "createNodeOutputHandle", "MetadataIdx",
        ReadNone;
    IndexNodeHandle = 248, "IndexNodeHandle", "indexNodeHandle", "NodeOutputHandle,ArrayIndex",
        ReadNone;
    AnnotateNodeHandle = 249, "AnnotateNodeHandle", "annotateNodeHandle", "node,props", ReadNone;
    CreateNodeInputRecordHandle = 250, "CreateNodeInputRecordHandle", "createNodeInputRecordHandle",
        "MetadataIdx", ReadNone;
    AnnotateNodeRecordHandle = 251, "AnnotateNodeRecordHandle", "annotateNodeRecordHandle",
        "noderecord,props", ReadNone;
    NodeOutputIsValid = 252, "NodeOutputIsValid", "nodeOutputIsValid", "output", ReadOnly;
    GetRemainingRecursionLevels = 253, "GetRemainingRecursionLevels", "getRemainingRecursionLevels",
        "", ReadOnly;
    SampleCmpGrad = 254, "SampleCmpGrad", "sampleCmpGrad",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,compareValue,ddx0,ddx1,\
         ddx2,ddy0,ddy1,ddy2,clamp", ReadOnly;
    SampleCmpBias = 255, "SampleCmpBias", "sampleCmpBias",
        "srv,sampler,coord0,coord1,coord2,coord3,offset0,offset1,offset2,compareValue,bias,\
         clamp", ReadOnly;
    StartVertexLocation = 256, "StartVertexLocation", "startVertexLocation", "", ReadNone;
    StartInstanceLocation = 257, "StartInstanceLocation", "startInstanceLocation", "", ReadNone;
}
