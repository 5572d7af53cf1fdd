// /T cs_5_0
// Intrinsics where a plain formula gives NaN.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
[numthreads(1, 1, 1)] void main() {
    float zero = given[0], negative = asfloat(given[11]);
    results[0] = float4(abs(atan2(zero, zero)) < 4, lit(zero, 1, 8).z, pow(negative, -1), pow(negative, -3));
    int rounds = 0;
    for (float x = asfloat(0x7fc00000); !(x > 3) && rounds < 5; x++) rounds++;
    results[1] = rounds;
}
