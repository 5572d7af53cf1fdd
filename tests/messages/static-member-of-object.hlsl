// -T ps_5_0
struct S { float a; static const float b = 1; };
float4 main() : SV_Target { S s; return s.b; }
