//! The states of `fx_2_0`. The values are those of `d3d9types.h`.

use super::Takes::{self, Bool, Float, Int, Matrix, Registers, Vector};
use super::{State, state};
use crate::{Object, Scalar};

const ANY: u32 = u32::MAX;
/// The sixteen of pixel shaders, and from 256 on those of displacement maps and vertex shaders.
const SAMPLERS: u32 = 261;
const FLOATS: Takes = Registers(Scalar::Float);
const BLENDS: &str = "\
    ZERO=0x1 ONE SRCCOLOR INVSRCCOLOR SRCALPHA INVSRCALPHA DESTALPHA INVDESTALPHA DESTCOLOR \
    INVDESTCOLOR SRCALPHASAT BOTHSRCALPHA BOTHINVSRCALPHA BLENDFACTOR INVBLENDFACTOR";
const ALPHA_BLENDS: &str = "\
    ZERO=0x1 ONE SRCALPHA=0x5 INVSRCALPHA DESTALPHA INVDESTALPHA SRCALPHASAT=0xb BLENDFACTOR=0xe \
    INVBLENDFACTOR";
const BLEND_OPERATIONS: &str = "ADD=0x1 SUBTRACT REVSUBTRACT MIN MAX";
const COMPARISONS: &str = "NEVER=0x1 LESS EQUAL LESSEQUAL GREATER NOTEQUAL GREATEREQUAL ALWAYS";
const FOG_MODES: &str = "NONE EXP EXP2 LINEAR";
const STENCIL_OPERATIONS: &str = "KEEP=0x1 ZERO REPLACE INCRSAT DECRSAT INVERT INCR DECR";
const WRAPS: &str = "U=0x1 V W=0x4 COORD0=0x1 COORD1 COORD2=0x4 COORD3=0x8";
const SOURCES: &str = "MATERIAL COLOR1 COLOR2";
const CHANNELS: &str = "RED=0x1 GREEN BLUE=0x4 ALPHA=0x8";
const DEGREES: &str = "LINEAR=0x1 QUADRATIC CUBIC QUINTIC=0x5";
const STAGE_OPERATIONS: &str = "\
    DISABLE=0x1 SELECTARG1 SELECTARG2 MODULATE MODULATE2X MODULATE4X ADD ADDSIGNED ADDSIGNED2X \
    SUBTRACT ADDSMOOTH BLENDDIFFUSEALPHA BLENDTEXTUREALPHA BLENDFACTORALPHA BLENDTEXTUREALPHAPM \
    BLENDCURRENTALPHA PREMODULATE MODULATEALPHA_ADDCOLOR MODULATECOLOR_ADDALPHA \
    MODULATEINVALPHA_ADDCOLOR MODULATEINVCOLOR_ADDALPHA BUMPENVMAP BUMPENVMAPLUMINANCE \
    DOTPRODUCT3 MULTIPLYADD LERP";
const ARGUMENTS: &str = "DIFFUSE CURRENT TEXTURE TFACTOR SPECULAR TEMP CONSTANT COMPLEMENT=0x10 \
    ALPHAREPLICATE=0x20";
const COORDINATES: &str = "PASSTHRU CAMERASPACENORMAL=0x10000 CAMERASPACEPOSITION=0x20000 \
    CAMERASPACEREFLECTIONVECTOR=0x30000 SPHEREMAP=0x40000";
const FORMATS: &str = "\
    XYZ=0x2 XYZRHW=0x4 XYZB1=0x6 XYZB2=0x8 XYZB3=0xa XYZB4=0xc XYZB5=0xe XYZW=0x4002 NORMAL=0x10 \
    PSIZE=0x20 DIFFUSE=0x40 SPECULAR=0x80 TEX0=0x0 TEX1=0x100 TEX2=0x200 TEX3=0x300 TEX4=0x400 \
    TEX5=0x500 TEX6=0x600 TEX7=0x700 TEX8=0x800 LASTBETA_UBYTE4=0x1000 LASTBETA_D3DCOLOR=0x8000";
const ADDRESS_MODES: &str = "WRAP=0x1 MIRROR CLAMP BORDER MIRRORONCE";
const FILTERS: &str = "NONE POINT LINEAR ANISOTROPIC PYRAMIDALQUAD=0x6 GAUSSIANQUAD";
const PLANES: &str = "CLIPPLANE0=0x1 CLIPPLANE1=0x2 CLIPPLANE2=0x4 CLIPPLANE3=0x8 CLIPPLANE4=0x10 \
    CLIPPLANE5=0x20";

pub(super) static STATES: [State; 179] = [
    state("ZEnable", Int, 0, "FALSE TRUE USEW"),
    state("FillMode", Int, 0, "POINT=0x1 WIREFRAME SOLID"),
    state("ShadeMode", Int, 0, "FLAT=0x1 GOURAUD PHONG"),
    state("ZWriteEnable", Bool, 0, ""),
    state("AlphaTestEnable", Bool, 0, ""),
    state("LastPixel", Bool, 0, ""),
    state("SrcBlend", Int, 0, BLENDS),
    state("DestBlend", Int, 0, BLENDS),
    state("CullMode", Int, 0, "NONE=0x1 CW CCW"),
    state("ZFunc", Int, 0, COMPARISONS),
    state("AlphaRef", Int, 0, ""),
    state("AlphaFunc", Int, 0, COMPARISONS),
    state("DitherEnable", Bool, 0, ""),
    state("AlphaBlendEnable", Bool, 0, ""),
    state("FogEnable", Bool, 0, ""),
    state("SpecularEnable", Bool, 0, ""),
    state("FogColor", Int, 0, ""),
    state("FogTableMode", Int, 0, FOG_MODES),
    state("FogStart", Float, 0, ""),
    state("FogEnd", Float, 0, ""),
    state("FogDensity", Float, 0, ""),
    state("RangeFogEnable", Bool, 0, ""),
    state("StencilEnable", Bool, 0, ""),
    state("StencilFail", Int, 0, STENCIL_OPERATIONS),
    state("StencilZFail", Int, 0, STENCIL_OPERATIONS),
    state("StencilPass", Int, 0, STENCIL_OPERATIONS),
    state("StencilFunc", Int, 0, COMPARISONS),
    state("StencilRef", Int, 0, ""),
    state("StencilMask", Int, 0, ""),
    state("StencilWriteMask", Int, 0, ""),
    state("TextureFactor", Int, 0, ""),
    state("Wrap0", Int, 0, WRAPS),
    state("Wrap1", Int, 0, WRAPS),
    state("Wrap2", Int, 0, WRAPS),
    state("Wrap3", Int, 0, WRAPS),
    state("Wrap4", Int, 0, WRAPS),
    state("Wrap5", Int, 0, WRAPS),
    state("Wrap6", Int, 0, WRAPS),
    state("Wrap7", Int, 0, WRAPS),
    state("Wrap8", Int, 0, WRAPS),
    state("Wrap9", Int, 0, WRAPS),
    state("Wrap10", Int, 0, WRAPS),
    state("Wrap11", Int, 0, WRAPS),
    state("Wrap12", Int, 0, WRAPS),
    state("Wrap13", Int, 0, WRAPS),
    state("Wrap14", Int, 0, WRAPS),
    state("Wrap15", Int, 0, WRAPS),
    state("Clipping", Bool, 0, ""),
    state("Lighting", Bool, 0, ""),
    state("Ambient", Int, 0, ""),
    state("FogVertexMode", Int, 0, FOG_MODES),
    state("ColorVertex", Bool, 0, ""),
    state("LocalViewer", Bool, 0, ""),
    state("NormalizeNormals", Bool, 0, ""),
    state("DiffuseMaterialSource", Int, 0, SOURCES),
    state("SpecularMaterialSource", Int, 0, SOURCES),
    state("AmbientMaterialSource", Int, 0, SOURCES),
    state("EmissiveMaterialSource", Int, 0, SOURCES),
    state("VertexBlend", Int, 0, "DISABLE 1WEIGHTS 2WEIGHTS 3WEIGHTS TWEENING=0xff 0WEIGHTS"),
    state("ClipPlaneEnable", Int, 0, PLANES),
    state("PointSize", Float, 0, ""),
    state("PointSize_Min", Float, 0, ""),
    state("PointSize_Max", Float, 0, ""),
    state("PointSpriteEnable", Bool, 0, ""),
    state("PointScaleEnable", Bool, 0, ""),
    state("PointScale_A", Float, 0, ""),
    state("PointScale_B", Float, 0, ""),
    state("PointScale_C", Float, 0, ""),
    state("MultiSampleAntialias", Bool, 0, ""),
    state("MultiSampleMask", Int, 0, ""),
    state("PatchEdgeStyle", Int, 0, "DISCRETE CONTINUOUS"),
    state("DebugMonitorToken", Int, 0, ""),
    state("IndexedVertexBlendEnable", Bool, 0, ""),
    state("ColorWriteEnable", Int, 0, CHANNELS),
    state("TweenFactor", Float, 0, ""),
    state("BlendOp", Int, 0, BLEND_OPERATIONS),
    state("PositionDegree", Int, 0, DEGREES),
    state("NormalDegree", Int, 0, DEGREES),
    state("ScissorTestEnable", Bool, 0, ""),
    state("SlopeScaleDepthBias", Float, 0, ""),
    state("AntialiasedLineEnable", Bool, 0, ""),
    state("MinTessellationLevel", Float, 0, ""),
    state("MaxTessellationLevel", Float, 0, ""),
    state("AdaptiveTess_X", Float, 0, ""),
    state("AdaptiveTess_Y", Float, 0, ""),
    state("AdaptiveTess_Z", Float, 0, ""),
    state("AdaptiveTess_W", Float, 0, ""),
    state("EnableAdaptiveTessellation", Bool, 0, ""),
    state("TwoSidedStencilMode", Bool, 0, ""),
    state("CCW_StencilFail", Int, 0, STENCIL_OPERATIONS),
    state("CCW_StencilZFail", Int, 0, STENCIL_OPERATIONS),
    state("CCW_StencilPass", Int, 0, STENCIL_OPERATIONS),
    state("CCW_StencilFunc", Int, 0, COMPARISONS),
    state("ColorWriteEnable1", Int, 0, CHANNELS),
    state("ColorWriteEnable2", Int, 0, CHANNELS),
    state("ColorWriteEnable3", Int, 0, CHANNELS),
    state("BlendFactor", Int, 0, ""),
    state("SRGBWriteEnable", Bool, 0, ""),
    state("DepthBias", Float, 0, ""),
    state("SeparateAlphaBlendEnable", Bool, 0, ""),
    state("SrcBlendAlpha", Int, 0, ALPHA_BLENDS),
    state("DestBlendAlpha", Int, 0, ALPHA_BLENDS),
    state("BlendOpAlpha", Int, 0, BLEND_OPERATIONS),
    state("ColorOp", Int, 8, STAGE_OPERATIONS),
    state("ColorArg0", Int, 8, ARGUMENTS),
    state("ColorArg1", Int, 8, ARGUMENTS),
    state("ColorArg2", Int, 8, ARGUMENTS),
    state("AlphaOp", Int, 8, STAGE_OPERATIONS),
    state("AlphaArg0", Int, 8, ARGUMENTS),
    state("AlphaArg1", Int, 8, ARGUMENTS),
    state("AlphaArg2", Int, 8, ARGUMENTS),
    state("ResultArg", Int, 8, ARGUMENTS),
    state("BumpEnvMat00", Float, 8, ""),
    state("BumpEnvMat01", Float, 8, ""),
    state("BumpEnvMat10", Float, 8, ""),
    state("BumpEnvMat11", Float, 8, ""),
    state("TexCoordIndex", Int, 8, COORDINATES),
    state("BumpEnvLScale", Float, 8, ""),
    state("BumpEnvLOffset", Float, 8, ""),
    state("TextureTransformFlags", Int, 8, "DISABLE COUNT1 COUNT2 COUNT3 COUNT4 PROJECTED=0x100"),
    state("Constant", Int, 8, ""),
    state("PatchSegments", Float, 0, ""),
    state("FVF", Int, 0, FORMATS),
    state("ProjectionTransform", Matrix, 0, ""),
    state("ViewTransform", Matrix, 0, ""),
    state("WorldTransform", Matrix, 256, ""),
    state("TextureTransform", Matrix, 8, ""),
    state("MaterialDiffuse", Vector, 0, ""),
    state("MaterialAmbient", Vector, 0, ""),
    state("MaterialSpecular", Vector, 0, ""),
    state("MaterialEmissive", Vector, 0, ""),
    state("MaterialPower", Float, 0, ""),
    state("LightType", Int, ANY, "POINT=0x1 SPOT DIRECTIONAL"),
    state("LightDiffuse", Vector, ANY, ""),
    state("LightSpecular", Vector, ANY, ""),
    state("LightAmbient", Vector, ANY, ""),
    state("LightPosition", Vector, ANY, ""),
    state("LightDirection", Vector, ANY, ""),
    state("LightRange", Float, ANY, ""),
    state("LightFalloff", Float, ANY, ""),
    state("LightAttenuation0", Float, ANY, ""),
    state("LightAttenuation1", Float, ANY, ""),
    state("LightAttenuation2", Float, ANY, ""),
    state("LightTheta", Float, ANY, ""),
    state("LightPhi", Float, ANY, ""),
    state("LightEnable", Bool, ANY, ""),
    state("VertexShader", Takes::Object(Object::VertexShader), 0, ""),
    state("PixelShader", Takes::Object(Object::PixelShader), 0, ""),
    state("VertexShaderConstantF", FLOATS, ANY, ""),
    state("VertexShaderConstantB", Registers(Scalar::Bool), ANY, ""),
    state("VertexShaderConstantI", Registers(Scalar::Int), ANY, ""),
    state("VertexShaderConstant", FLOATS, ANY, ""),
    state("VertexShaderConstant1", FLOATS, ANY, ""),
    state("VertexShaderConstant2", FLOATS, ANY, ""),
    state("VertexShaderConstant3", FLOATS, ANY, ""),
    state("VertexShaderConstant4", FLOATS, ANY, ""),
    state("PixelShaderConstantF", FLOATS, ANY, ""),
    state("PixelShaderConstantB", Registers(Scalar::Bool), ANY, ""),
    state("PixelShaderConstantI", Registers(Scalar::Int), ANY, ""),
    state("PixelShaderConstant", FLOATS, ANY, ""),
    state("PixelShaderConstant1", FLOATS, ANY, ""),
    state("PixelShaderConstant2", FLOATS, ANY, ""),
    state("PixelShaderConstant3", FLOATS, ANY, ""),
    state("PixelShaderConstant4", FLOATS, ANY, ""),
    state("Texture", Takes::Object(Object::Texture), SAMPLERS, "").of(Object::Sampler),
    state("AddressU", Int, SAMPLERS, ADDRESS_MODES).of(Object::Sampler),
    state("AddressV", Int, SAMPLERS, ADDRESS_MODES).of(Object::Sampler),
    state("AddressW", Int, SAMPLERS, ADDRESS_MODES).of(Object::Sampler),
    state("BorderColor", Int, SAMPLERS, "").of(Object::Sampler),
    state("MagFilter", Int, SAMPLERS, FILTERS).of(Object::Sampler),
    state("MinFilter", Int, SAMPLERS, FILTERS).of(Object::Sampler),
    state("MipFilter", Int, SAMPLERS, FILTERS).of(Object::Sampler),
    state("MipMapLodBias", Float, SAMPLERS, "").of(Object::Sampler),
    state("MaxMipLevel", Int, SAMPLERS, "").of(Object::Sampler),
    state("MaxAnisotropy", Int, SAMPLERS, "").of(Object::Sampler),
    state("SRGBTexture", Bool, SAMPLERS, "").of(Object::Sampler),
    state("ElementIndex", Int, SAMPLERS, "").of(Object::Sampler),
    state("DMapOffset", Int, SAMPLERS, "").of(Object::Sampler),
    state("Sampler", Takes::Object(Object::Sampler), SAMPLERS, ""),
];
