// /T ps_5_1
uint1x4 before;
Buffer<float2> buffers[1] : register(vs, t0);
float after;
float4 main() : SV_Target { return after; }
