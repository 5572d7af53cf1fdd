// -T ps_4_0
float4 main(float2 a : A) : SV_Target { return a; }
