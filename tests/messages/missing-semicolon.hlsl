// -T ps_4_0
float4 main() : SV_Target { float a = 1 return a; }
