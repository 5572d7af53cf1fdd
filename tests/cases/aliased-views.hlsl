// -T cs_6_2 -enable-16bit-types
RWByteAddressBuffer b : register(u0);
[numthreads(1,1,1)] void main() { uint before = b.Load(0); b.Store<uint16_t>(0, 7); b.Store(4, before + b.Load(0)); }
