// -T ps_4_1
Texture2DMS<float, 4> samples;
Texture3D<uint2> volume;
float3 main(int3 at : AT) : SV_Target
{
    uint3 size;
    volume.GetDimensions(size.x, size.y, size.z);
    return float3(samples.Load(at.xy, at.z), volume.Load(int4(at, 1)).y, size.z);
}
