// -T cs_5_0
RWBuffer<uint> o;
[numthreads(4, 1, 1)] void main(uint t : SV_GroupIndex) { o[0] = t; }
