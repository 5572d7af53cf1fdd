// -T ps_4_0
float2 main(float4 a : A) : SV_Target { return a; }
