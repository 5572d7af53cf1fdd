// -T cs_6_3 -enable-16bit-types
RWByteAddressBuffer raw;
[numthreads(1, 1, 1)] void main()
{
    raw.Store<half>(0, raw.Load<half>(2) * 2);
    raw.Store<uint64_t>(8, raw.Load<uint64_t>(16) << 33);
}
