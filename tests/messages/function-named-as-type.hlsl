// -T ps_5_0
void float3(int a) {}
float4 main() : SV_Target { return 0; }
