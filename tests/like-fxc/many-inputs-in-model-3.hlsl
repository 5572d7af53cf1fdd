// /T ps_3_0
// Inputs that are not read make room for the others.
float4 main(float4 first[8] : TEXCOORD0, float4 second[4] : COLOR0) : COLOR { return first[7] + second[3]; }
