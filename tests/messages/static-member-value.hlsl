// -T ps_5_0
struct S { static float b = 3; };
float4 main() : SV_Target { return 0; }
