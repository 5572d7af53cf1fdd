// /T ps_5_0
// A variable with a register is listed first.
float a;
float b : register(c2);
float4 main() : SV_Target { return a + b; }
