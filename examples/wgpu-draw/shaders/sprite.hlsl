// fxc /T vs_5_0 /E vertex /Fo sprite.vs.dxbc sprite.hlsl
// fxc /T ps_5_0 /E pixel /Fo sprite.ps.dxbc sprite.hlsl

cbuffer Sprite : register(b0)
{
    float2 corner;
    float2 extent;
    float4 tint;
};
Texture2D picture : register(t0);
SamplerState filter : register(s0);

struct Varyings
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD;
};

Varyings vertex(float2 uv : TEXCOORD)
{
    Varyings result = { corner + uv * extent, 0, 1, uv };
    return result;
}

float4 pixel(Varyings input) : SV_Target
{
    return picture.Sample(filter, input.uv) * tint;
}
