//! The names that mean something in HLSL, or in the text that we write for it.

use crate::names::Vocabulary;

pub(crate) const VOCABULARY: Vocabulary = Vocabulary {
    words: "\
        appendstructuredbuffer asdouble asfloat asint asuint blendstate byteaddressbuffer cbuffer \
        center clip column_major compile compile_fragment compileshader computeshader \
        constantbuffer consumestructuredbuffer countbits ddx ddy decl depthstencilstate \
        depthstencilview domainshader dword export firstbithigh firstbitlow frac from_bits \
        fxgroup geometryshader globallycoherent groupshared hullshader indices inputpatch \
        is_below join_double line lineadj linear linestream mad matrix min10float min12int \
        min16float min16int min16uint nointerpolation outputpatch packoffset pass payload \
        pixelfragment pixelshader point pointstream primitives rasterizerstate raydesc rayquery \
        register rendertargetview reversebits round_even rsqrt snorm split_double stateblock \
        stateblock_state stream string structuredbuffer tbuffer technique tex to_bits triangle \
        triangleadj trianglestream unorm vector vertexfragment vertexshader",
    families: "\
        ddx_ ddy_ Interlocked Quad RasterizerOrdered RW Sampler tex1D tex2D tex3D texCUBE Texture \
        Wave",
};
