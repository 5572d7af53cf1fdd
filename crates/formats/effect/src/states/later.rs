//! The states of `fx_4_0` and later. The values are those of `d3d10.h`.

use super::Takes::{self, Bool, Byte, Float, Int, Vector};
use super::{State, state};
use crate::Object;

const BLENDS: &str = "\
    ZERO=0x1 ONE SRC_COLOR INV_SRC_COLOR SRC_ALPHA INV_SRC_ALPHA DEST_ALPHA INV_DEST_ALPHA \
    DEST_COLOR INV_DEST_COLOR SRC_ALPHA_SAT BLEND_FACTOR=0xe INV_BLEND_FACTOR SRC1_COLOR \
    INV_SRC1_COLOR SRC1_ALPHA INV_SRC1_ALPHA";
const BLEND_OPERATIONS: &str = "ADD=0x1 SUBTRACT REV_SUBTRACT MIN MAX";
const COMPARISONS: &str = "NEVER=0x1 LESS EQUAL LESS_EQUAL GREATER NOT_EQUAL GREATER_EQUAL ALWAYS";
const STENCIL_OPERATIONS: &str = "KEEP=0x1 ZERO REPLACE INCR_SAT DECR_SAT INVERT INCR DECR";
const ADDRESS_MODES: &str = "WRAP=0x1 MIRROR CLAMP BORDER MIRROR_ONCE";
const FILTERS: &str = "\
    MIN_MAG_MIP_POINT=0x0 MIN_MAG_POINT_MIP_LINEAR=0x1 MIN_POINT_MAG_LINEAR_MIP_POINT=0x4 \
    MIN_POINT_MAG_MIP_LINEAR=0x5 MIN_LINEAR_MAG_MIP_POINT=0x10 \
    MIN_LINEAR_MAG_POINT_MIP_LINEAR=0x11 MIN_MAG_LINEAR_MIP_POINT=0x14 MIN_MAG_MIP_LINEAR=0x15 \
    ANISOTROPIC=0x55 COMPARISON_MIN_MAG_MIP_POINT=0x80 COMPARISON_MIN_MAG_POINT_MIP_LINEAR=0x81 \
    COMPARISON_MIN_POINT_MAG_LINEAR_MIP_POINT=0x84 COMPARISON_MIN_POINT_MAG_MIP_LINEAR=0x85 \
    COMPARISON_MIN_LINEAR_MAG_MIP_POINT=0x90 COMPARISON_MIN_LINEAR_MAG_POINT_MIP_LINEAR=0x91 \
    COMPARISON_MIN_MAG_LINEAR_MIP_POINT=0x94 COMPARISON_MIN_MAG_MIP_LINEAR=0x95 \
    COMPARISON_ANISOTROPIC=0xd5 TEXT_1BIT=0x80000000";

pub(super) static STATES: [State; 59] = [
    state("RasterizerState", Takes::Object(Object::RasterizerState), 0, ""),
    state("DepthStencilState", Takes::Object(Object::DepthStencilState), 0, ""),
    state("BlendState", Takes::Object(Object::BlendState), 0, ""),
    state("RenderTargetView", Takes::Object(Object::RenderTargetView), 8, ""),
    state("DepthStencilView", Takes::Object(Object::DepthStencilView), 8, ""),
    state("GenerateMips", Takes::Object(Object::Texture), 0, ""),
    state("VertexShader", Takes::Object(Object::VertexShader), 0, ""),
    state("PixelShader", Takes::Object(Object::PixelShader), 0, ""),
    state("GeometryShader", Takes::Object(Object::GeometryShader), 0, ""),
    state("DS_StencilRef", Int, 0, ""),
    state("AB_BlendFactor", Vector, 0, ""),
    state("AB_SampleMask", Int, 0, ""),
    state("FillMode", Int, 0, "WIREFRAME=0x2 SOLID").of(Object::RasterizerState),
    state("CullMode", Int, 0, "NONE=0x1 FRONT BACK").of(Object::RasterizerState),
    state("FrontCounterClockwise", Bool, 0, "").of(Object::RasterizerState),
    state("DepthBias", Int, 0, "").of(Object::RasterizerState),
    state("DepthBiasClamp", Float, 0, "").of(Object::RasterizerState),
    state("SlopeScaledDepthBias", Float, 0, "").of(Object::RasterizerState),
    state("DepthClipEnable", Bool, 0, "").of(Object::RasterizerState),
    state("ScissorEnable", Bool, 0, "").of(Object::RasterizerState),
    state("MultisampleEnable", Bool, 0, "").of(Object::RasterizerState),
    state("AntialiasedLineEnable", Bool, 0, "").of(Object::RasterizerState),
    state("DepthEnable", Bool, 0, "").of(Object::DepthStencilState),
    state("DepthWriteMask", Int, 0, "ZERO ALL").of(Object::DepthStencilState),
    state("DepthFunc", Int, 0, COMPARISONS).of(Object::DepthStencilState),
    state("StencilEnable", Bool, 0, "").of(Object::DepthStencilState),
    state("StencilReadMask", Byte, 0, "").of(Object::DepthStencilState),
    state("StencilWriteMask", Byte, 0, "").of(Object::DepthStencilState),
    state("FrontFaceStencilFail", Int, 0, STENCIL_OPERATIONS).of(Object::DepthStencilState),
    state("FrontFaceStencilDepthFail", Int, 0, STENCIL_OPERATIONS).of(Object::DepthStencilState),
    state("FrontFaceStencilPass", Int, 0, STENCIL_OPERATIONS).of(Object::DepthStencilState),
    state("FrontFaceStencilFunc", Int, 0, COMPARISONS).of(Object::DepthStencilState),
    state("BackFaceStencilFail", Int, 0, STENCIL_OPERATIONS).of(Object::DepthStencilState),
    state("BackFaceStencilDepthFail", Int, 0, STENCIL_OPERATIONS).of(Object::DepthStencilState),
    state("BackFaceStencilPass", Int, 0, STENCIL_OPERATIONS).of(Object::DepthStencilState),
    state("BackFaceStencilFunc", Int, 0, COMPARISONS).of(Object::DepthStencilState),
    state("AlphaToCoverageEnable", Bool, 0, "").of(Object::BlendState),
    state("BlendEnable", Bool, 8, "").of(Object::BlendState),
    state("SrcBlend", Int, 8, BLENDS).of(Object::BlendState),
    state("DestBlend", Int, 8, BLENDS).of(Object::BlendState),
    state("BlendOp", Int, 8, BLEND_OPERATIONS).of(Object::BlendState),
    state("SrcBlendAlpha", Int, 8, BLENDS).of(Object::BlendState),
    state("DestBlendAlpha", Int, 8, BLENDS).of(Object::BlendState),
    state("BlendOpAlpha", Int, 8, BLEND_OPERATIONS).of(Object::BlendState),
    state("RenderTargetWriteMask", Byte, 8, "").of(Object::BlendState),
    state("Filter", Int, 0, FILTERS).of(Object::Sampler),
    state("AddressU", Int, 0, ADDRESS_MODES).of(Object::Sampler),
    state("AddressV", Int, 0, ADDRESS_MODES).of(Object::Sampler),
    state("AddressW", Int, 0, ADDRESS_MODES).of(Object::Sampler),
    state("MipLODBias", Float, 0, "").of(Object::Sampler),
    state("MaxAnisotropy", Int, 0, "").of(Object::Sampler),
    state("ComparisonFunc", Int, 0, COMPARISONS).of(Object::Sampler),
    state("BorderColor", Vector, 0, "").of(Object::Sampler),
    state("MinLOD", Float, 0, "").of(Object::Sampler),
    state("MaxLOD", Float, 0, "").of(Object::Sampler),
    state("Texture", Takes::Object(Object::Texture), 0, "").of(Object::Sampler),
    state("HullShader", Takes::Object(Object::HullShader), 0, ""),
    state("DomainShader", Takes::Object(Object::DomainShader), 0, ""),
    state("ComputeShader", Takes::Object(Object::ComputeShader), 0, ""),
];
