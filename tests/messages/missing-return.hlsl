// -T ps_4_0
float4 main(float a : A) : SV_Target { if (a > 0) return a; }
