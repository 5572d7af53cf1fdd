// -T ps_5_0
float4 main(uint v : V) : SV_Target { return -v; }
