// /T cs_5_0
// Whole groups return, so the barrier holds.
RWBuffer<uint> o; uint n; groupshared uint g[4];
[numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex) {
    if (any(id >= uint3(16, 16, 16))) return;
    uint at = 0;
    while (at < n) { g[t] = at; GroupMemoryBarrierWithGroupSync(); at += min(4, n - at); GroupMemoryBarrierWithGroupSync(); }
    o[id.x] = at;
}
