// -T ps_5_0
struct S { struct T { float x; } b; };
float4 main() : SV_Target { return 0; }
