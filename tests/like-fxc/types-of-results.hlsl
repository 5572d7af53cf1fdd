// /T cs_5_0
// The types of intrinsics, shifts and typed constants.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
static const float A = 0.29;
[numthreads(1, 1, 1)] void main() {
    bool b = given[1] == 1;
    int zero = given[0], negative = -64 * given[1];
    uint three = given[3];
    results[0] = float4(10 * (max(b, b) / 2), firstbitlow(zero) < 0, firstbithigh(zero) > 4, min(firstbitlow(zero), 31));
    results[1] = float4(negative >> three, negative >> 3u, -64 >> three, (int)(A * 100));
    results[2] = float4((int)(0.3f / 0.1f), round(2.5), round(-1.5), round(asfloat(given[11])));
}
