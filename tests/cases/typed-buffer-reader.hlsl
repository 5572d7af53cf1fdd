// -T cs_5_0
RWBuffer<uint> result : register(u0);
[numthreads(64,1,1)] void main(uint id : SV_DispatchThreadID) { result[id] += 1; }
