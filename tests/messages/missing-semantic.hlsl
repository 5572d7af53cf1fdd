// -T ps_4_0
float4 main(float a) : SV_Target { return a; }
