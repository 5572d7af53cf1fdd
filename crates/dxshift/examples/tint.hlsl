// -T ps_5_0 -E main
Texture2D albedo : register(t0);
SamplerState filter : register(s0);

cbuffer Material : register(b0)
{
    float3 tint;
    float cutoff;
};

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target
{
    float4 colour = albedo.Sample(filter, uv);
    clip(colour.a - cutoff);
    return float4(colour.rgb * tint, colour.a);
}
