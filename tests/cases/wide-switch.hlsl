// -T cs_6_0
RWStructuredBuffer<uint64_t> keys;
RWStructuredBuffer<uint> result;
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex)
{
    switch (keys[i]) {
    case 1: result[i] = 10; break;
    case 0x100000001ull: result[i] = result[i] + 20; break;
    case 0xffffffffffffffffull: result[i] = result[i] * 30; break;
    default: break;
    }
}
