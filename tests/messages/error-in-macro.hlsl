// -T ps_4_0
#define SCALED(x) (x * gain)
float4 main() : SV_Target { return SCALED(2); }
