// -T cs_6_0
RWStructuredBuffer<uint> numbers;
[numthreads(32, 1, 1)] void main(uint id : SV_DispatchThreadID)
{
    uint own = numbers[id];
    numbers[id] = WavePrefixSum(own) + WaveActiveMax(own) + WaveActiveBallot(own > 3).x;
}
