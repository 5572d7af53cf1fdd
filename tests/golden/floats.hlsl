// -T ps_4_0
float4 main(float4 a : TEXCOORD0, float4 b : TEXCOORD1) : SV_Target
{
    return float4(saturate(a.x * b.x + a.y), dot(a.xyz, b.xyz), min(sqrt(a.w), exp2(b.w)), frac(a.z) / sin(b.y));
}
