// /T ps_5_0
// Layouts are listed in the order of the source.
cbuffer Late : register(b2) { float4 a; };
cbuffer Early : register(b0) { float4 b; };
float4 main() : SV_Target { return a + b; }
