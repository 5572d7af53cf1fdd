// fx_5_0
interface Light { float3 shine(float3 normal); };
class Sun : Light { float3 direction; float3 shine(float3 normal) { return saturate(dot(normal, direction)); } };
struct Material { float3 albedo : DIFFUSE; int layers[2]; row_major float2x2 turn; };

cbuffer Frame : register(b2) <string group = "frame";> {
    float4x4 view_projection : VIEWPROJECTION;
    Material material;
    uint stencil = 3;
    uint references[3];
}
tbuffer Bones { float4 bones[8]; }
float4 tint <string label = "Tint"; float2 range = {0, 4};> = {1, 0.5, 0.25, 1};
int style;
Sun sun;
Light light = sun;
string title = "scene";
Texture2D image : DIFFUSE;
RWStructuredBuffer<uint> counts;

SamplerState picker { Filter = MIN_MAG_MIP_LINEAR; AddressU = Clamp; BorderColor = float4(1, 0, 0, 1); MaxLOD = 4; };
BlendState blends[2] { { BlendEnable[0] = TRUE; SrcBlend = SRC_ALPHA; }, { RenderTargetWriteMask[1] = 7; } };
DepthStencilState depth { DepthFunc = LESS_EQUAL; StencilEnable = true; StencilReadMask = 0x0f; };
RasterizerState raster { CullMode = None; DepthBias = -4; };

struct Vertex { float4 position : SV_Position; float2 uv : TEXCOORD; };

Vertex place(float4 position : POSITION, uint bone : BONE) {
    Vertex vertex = {mul(position + bones[bone], view_projection), mul(position.xy, material.turn)};
    return vertex;
}

float4 paint(Vertex vertex, uniform float gain) : SV_Target {
    return image.Sample(picker, vertex.uv) * tint * gain;
}

[numthreads(8, 1, 1)]
void count(uint id : SV_DispatchThreadID) { counts[id] += stencil; }

VertexShader placer = CompileShader(vs_5_0, place());
PixelShader painters[2] = {CompileShader(ps_5_0, paint(1)), CompileShader(ps_4_0, paint(tint.w * 2))};
GeometryShader capturer = ConstructGSWithSO(placer, "SV_Position.xyz; TEXCOORD.xy");

fxgroup Main <int order = 1;> {
    technique11 Draw <bool is_opaque = true;> {
        pass First {
            SetVertexShader(placer);
            SetGeometryShader(NULL);
            SetPixelShader(painters[style]);
            SetBlendState(blends[style + 1], tint * 0.5, 0xffffffff);
            SetDepthStencilState(depth, references[1]);
            SetRasterizerState(raster);
        }
        pass { SetGeometryShader(capturer); SetDepthStencilState(NULL, stencil); }
    }
}

technique11 Count { pass { SetComputeShader(CompileShader(cs_5_0, count())); } }
