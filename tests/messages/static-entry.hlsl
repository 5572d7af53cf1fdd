// -T ps_5_0
static float4 main() : SV_Target { return 0; }
