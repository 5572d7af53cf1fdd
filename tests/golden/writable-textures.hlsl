// -T cs_5_0
Buffer<float2> source;
RWTexture2D<float4> target;
[numthreads(8, 8, 1)] void main(uint2 id : SV_DispatchThreadID) { target[id] = source[id.x].xyxy; }
