// -T ps_5_0
extern float f() { return 1; }
float4 main() : SV_Target { return 0; }
