// -T cs_5_0
RWStructuredBuffer<uint> O : register(u0);
[numthreads(1, 1, 1)] void main() { bool b = O[1]; b += true; O[0] = b; }
