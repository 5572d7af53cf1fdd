// -T cs_5_0
RWStructuredBuffer<uint> totals;
groupshared uint most;
[numthreads(16, 1, 1)] void main(uint thread : SV_GroupIndex)
{
    most = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedMax(most, thread);
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(totals[0], most);
}
