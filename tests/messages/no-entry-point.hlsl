// -T ps_4_0
float4 shade() : SV_Target { return 0; }
