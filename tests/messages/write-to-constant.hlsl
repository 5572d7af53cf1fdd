// -T ps_4_0
float4 main() : SV_Target { const float a = 1; a = 2; return a; }
