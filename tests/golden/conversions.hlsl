// -T ps_5_0
uint4 main(float2 a : A, nointerpolation int b : B) : SV_Target
{
    return uint4((int)a.x, f32tof16(a.y), asuint((float)b), a.x < a.y);
}
