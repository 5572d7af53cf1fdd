// -T ps_5_0
Texture2D<float> depths;
SamplerComparisonState closer;
float4 main(float3 uv : UV) : SV_Target
{
    return depths.GatherCmp(closer, uv.xy, uv.z) * depths.SampleCmpLevelZero(closer, uv.xy, uv.z);
}
