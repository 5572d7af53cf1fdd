// /T cs_4_0
// Model 4 has no instructions for these.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
[numthreads(1, 1, 1)] void main() {
    uint word = given[5] * 12345, zero = given[0];
    results[0] = float4(countbits(word), reversebits(word) >> 8, firstbitlow(word * 8), firstbithigh(word >> 9));
    results[1] = float4(firstbitlow(zero), firstbithigh(zero), firstbithigh(given[5]), firstbithigh(given[4]));
    results[2] = f32tof16(float4(asfloat(given[11]), 1e-6 * given[1], 1e6 * given[1], 0.1 * given[1]));
    results[3] = f16tof32(uint4(0x3555, 0x8003, 0xfc00, 0x7bff) * given[1]);
}
