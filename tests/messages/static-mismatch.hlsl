// -T ps_5_0
static float4 f();
float4 f() { return 0; }
float4 main() : SV_Target { return f(); }
