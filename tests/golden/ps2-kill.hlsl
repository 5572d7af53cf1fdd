// -T ps_2_0
samplerCUBE sky;
float4 main(float3 direction : TEXCOORD0) : COLOR
{
    clip(direction.y);
    return texCUBE(sky, direction) * rsqrt(direction.z);
}
