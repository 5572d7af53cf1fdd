// -T cs_5_0
RWBuffer<float> b;
groupshared float g[4]; [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { b[i] = g[i]; }
