// -T vs_5_0
float4 main(float3 a : A) : SV_Position
{
    precise float sum = a.x * a.y + a.z;
    return float4(sum, 0, 0, 1);
}
