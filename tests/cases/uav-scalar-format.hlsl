// -T cs_5_0
RWTexture2D<unorm float> ao : register(u0);   // R8_UNORM
RWTexture2D<float> hiz : register(u1);        // R16_FLOAT
[numthreads(8,8,1)] void main(uint2 id : SV_DispatchThreadID) { ao[id] = ao[id] * 0.5; hiz[id] = hiz[id] + 1; }
