// /T cs_5_0
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
groupshared float2 start = { 2, 3 };
typedef volatile float Plain;
[numthreads(1, 1, 1)] void main() {
    start.y += given[1];
    results[0] = float4(start, (Plain)given[2], (volatile int)given[3]);
}
