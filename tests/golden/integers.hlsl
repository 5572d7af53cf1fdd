// -T ps_5_0
uint4 main(uint2 a : A, int2 b : B) : SV_Target
{
    return uint4(a.x / a.y, b.x >> b.y, countbits(a.x) + firstbithigh(a.y), min(b.x, b.y) * 3);
}
