// -T cs_5_0
Buffer<uint> indices : register(t0);     // R32_UINT
RWBuffer<uint> result : register(u0);    // R32_UINT
[numthreads(64,1,1)] void main(uint id : SV_DispatchThreadID) { result[id] = indices[id] + 1; }
