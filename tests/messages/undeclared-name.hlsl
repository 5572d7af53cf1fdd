// -T ps_4_0
float4 main() : SV_Target { return tint; }
