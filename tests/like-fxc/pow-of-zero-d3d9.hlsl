// /T ps_2_0
float e;
float4 main() : COLOR { return pow(0, e); }
