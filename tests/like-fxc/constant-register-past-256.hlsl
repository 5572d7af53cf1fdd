// /T vs_3_0
// Software vertex processing has such registers.
float4 w[512] : register(c1024);
float4 main(float i : TEXCOORD0) : POSITION { return w[i]; }
