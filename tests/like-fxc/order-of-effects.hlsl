// /T cs_5_0
// Methods, arguments and initializers that write.
StructuredBuffer<int> given : register(t0);
RWStructuredBuffer<float4> results : register(u0);
struct Counter { int value; void count() { value++; } };
static int global = 1;
int bump() { return ++global; }
static int unused = bump();
int change(inout int a) { a += 1; return 5; }
int join(inout int a, int b) { return 100 * a + b; }
[numthreads(1, 1, 1)] void main() {
    Counter counters[2] = { 1, 2 };
    counters[given[0]].count();
    int a = given[1];
    results[0] = float4(counters[0].value, global, join(a, change(a)), join(global, bump()));
    float2 low, high;
    float4(low, high) = float4(given[0], given[1], given[2], given[3]);
    results[1] = float4(high, low);
}
