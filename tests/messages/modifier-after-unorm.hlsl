// -T ps_5_0
unorm const float a;
float4 main() : SV_Target { return a; }
