// -T ps_5_0
const float scale = 2;
float4 main(float4 v : V) : SV_Target { return v * scale; }
