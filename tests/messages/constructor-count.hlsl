// -T ps_4_0
float4 main() : SV_Target { return float4(1, 2, 3); }
