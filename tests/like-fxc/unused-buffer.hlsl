// /T ps_5_0
// A buffer that is not used keeps its register free.
cbuffer Unused : register(b0) { float a; };
float b;
float4 main() : SV_Target { return b; }
