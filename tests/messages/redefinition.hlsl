// -T ps_4_0
float a;
int a;
float4 main() : SV_Target { return a; }
