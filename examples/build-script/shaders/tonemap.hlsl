#include "colour.hlsli"

Texture2D<float3> scene : register(t0);

float4 main(float4 position : SV_Position) : SV_Target
{
    float3 colour = EXPOSURE * scene[position.xy];
    return float4(colour / (1 + luminance(colour)), 1);
}
