// /T cs_5_0
// A macro that leads into a circle is not expanded at all.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
static const int A = 1, B = 2;
#define A A + 10
#define B A + 20
[numthreads(1, 1, 1)] void main() {
    results[0] = float4(A, B, D3DX_VERSION, 0);
}
