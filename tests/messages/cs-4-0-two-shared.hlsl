// -T cs_4_0
RWStructuredBuffer<float> o; groupshared float g[64]; groupshared float2 h[64];
[numthreads(64,1,1)] void main(uint i : SV_GroupIndex) { g[i] = o[i]; h[i] = i; GroupMemoryBarrierWithGroupSync(); o[i] = g[63-i] + h[i^1].y; }
