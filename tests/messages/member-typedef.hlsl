// -T ps_5_0
struct S { float4 a; typedef float T; };
float4 main() : SV_Target { return 0; }
