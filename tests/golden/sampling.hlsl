// -T ps_4_1
Texture2DArray layers;
SamplerState smooth;
float4 main(float3 uv : UV) : SV_Target
{
    return layers.SampleBias(smooth, uv, 1, int2(1, -2)) + layers.SampleLevel(smooth, uv, 2)
        + layers.SampleGrad(smooth, uv, ddx(uv.xy), ddy(uv.xy));
}
