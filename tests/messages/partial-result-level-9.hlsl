// -T ps_4_0_level_9_1
float4 main() : SV_Target { float4 s; s.x = 1; return s; }
