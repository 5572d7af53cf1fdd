// -T ps_5_0
float4 main(int a : A, uint b : B) : SV_Target { return a < b; }
