// -T ps_6_0
cbuffer C : register(b0) { min16float4 tint; min16int k; };
float4 main() : SV_Target { return tint + k; }
