// -T ps_4_0
float down(float a) { return down(a - 1); }
float4 main() : SV_Target { return down(3); }
