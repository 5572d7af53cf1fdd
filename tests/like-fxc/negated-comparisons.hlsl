// /T cs_5_0
// A `!` turns a comparison round, which shows with NaN, but not in the condition of a loop.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
[numthreads(1, 1, 1)] void main() {
    float nan = asfloat(0x7fc00000 + given[1]), one = given[1];
    int rounds = 0;
    [loop] while (!(nan > one)) { if (++rounds > 3) break; }
    results[0] = float4(!(nan < one), !(nan >= one), !(nan == one), rounds);
}
