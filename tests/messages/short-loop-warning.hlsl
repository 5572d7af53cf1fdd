// -T ps_5_0
float4 main(float4 v : V) : SV_Target { for (int i = 0; i < 1; i++) v *= v; return v; }
