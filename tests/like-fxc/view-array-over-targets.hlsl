// /T ps_5_0
RWBuffer<float> views[2] : register(u0);
float4 main() : SV_Target { return views[1][0]; }
