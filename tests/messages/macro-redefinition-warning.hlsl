// -T ps_4_0
#define GAIN 1
#define GAIN 2
float4 main() : SV_Target { return GAIN; }
