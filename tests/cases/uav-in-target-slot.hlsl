// -T ps_5_1
RWByteAddressBuffer h : register(u0);
float4 main() : SV_Target { h.Store(0,1); return 0; }
