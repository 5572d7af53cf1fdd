// -T cs_6_6
uint index;
[numthreads(1, 1, 1)] void main()
{
    RWBuffer<uint> target = ResourceDescriptorHeap[index];
    target[0] = 1;
}
