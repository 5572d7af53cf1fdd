// /T vs_1_1
float4 main(float4 a : POSITION, float4 b : NORMAL) : POSITION { return pow(a, 40) + pow(b, 40); }
