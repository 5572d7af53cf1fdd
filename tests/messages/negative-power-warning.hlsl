// -T ps_5_0
float4 main(float4 v : V) : SV_Target { return pow(v, 2.2); }
