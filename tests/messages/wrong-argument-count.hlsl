// -T ps_4_0
float twice(float a) { return 2 * a; }
float4 main() : SV_Target { return twice(1, 2); }
