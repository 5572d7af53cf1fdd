// -T ps_5_0
struct S { static float b; }; float4 main() : SV_Target { return S::b; }
