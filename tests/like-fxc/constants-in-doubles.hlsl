// /T cs_5_0
// A constant expression is rounded once, and before it becomes an integer or a double.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
static const float GROUND = 6360000.0, TOP = GROUND + 0.3, PART = 0.29;
static const float2 PAIR = float2(GROUND, 1) + 0.3;
static const float LIST[2] = { 6360000.3, 1 };
static const int COUNT = 0.7 / 0.1;
[numthreads(1, 1, 1)] void main() {
    float ground = GROUND;
    float sized[COUNT];
    results[0] = float4((int)(0.6 / 0.2), (int)(PART * 100), floor(PART * 100), sized.Length);
    results[1] = float4(TOP - GROUND, PAIR.x - GROUND, LIST[0] - GROUND, (ground + 0.3) - ground);
    results[2] = float4(frac(sin(12.9898) * 43758.5453), length(float2(TOP, 0)) - GROUND,
        mad(TOP, 1, 0) - GROUND, asfloat(asuint(TOP)) - GROUND);
    double one = given[1];
    results[3] = float4((one * 0.1 - one * 0.1L) * 1e9, trunc(2.99999999), (int)16777217.0 % 2, 0);
}
