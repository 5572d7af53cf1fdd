// -T ps_5_0
float4 main(int a : A) : SV_Target { return a / 3; }
