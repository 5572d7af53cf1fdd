// /T ps_5_0
cbuffer C { float4 a; float4 b; };
float4 main() : SV_Target { float4 dead = b * 2; return a; }
