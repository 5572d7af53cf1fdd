// /T cs_5_0
// The indices of a target come before its value, and those of an output after the call.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
static int shifted;
void spread(out float a, float b, out float c) { a = b; c = 2 * b; }
void add(inout float a, float b) { a += b; }
void shift(inout float a) { a += 10; shifted = 2; }
[numthreads(1, 1, 1)] void main() {
    float a[4] = { 1, 2, 3, 4 }, b[4] = a, c[4] = a, d[4] = a;
    int i = 0, j = 0, k = 0;
    a[i++] = a[i];
    a[i] += ++i + 10;
    spread(b[j++], j + 10, b[j]);
    add(c[k++], k + 10);
    shift(d[shifted]);
    results[0] = (float4)a;
    results[1] = (float4)b;
    results[2] = (float4)c;
    results[3] = (float4)d;
}
