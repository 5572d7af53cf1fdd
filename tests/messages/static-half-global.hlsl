// -T cs_5_0
static const half3x3 m = { 1, 0, 0, 0, 1, 0, 0, 0, 1 };
RWBuffer<float3> o;
[numthreads(1, 1, 1)] void main() { o[0] = mul(m, float3(1, 2, 3)); }
