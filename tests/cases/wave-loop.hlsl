// -T cs_6_0
RWStructuredBuffer<uint> o : register(u0);
[numthreads(64,1,1)] void main(uint i : SV_GroupIndex) { uint k = o[i], r; for (;;) { if (WaveReadLaneFirst(k) == k) { r = WaveActiveSum(1u); break; } } o[i] = r; }
