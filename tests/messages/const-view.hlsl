// -T cs_5_0
const RWBuffer<float> b;
[numthreads(1, 1, 1)] void main() { b[0] = 1; }
